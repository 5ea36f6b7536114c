/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_IRQ_H
#define ACCELQ_DPU_IRQ_H

struct dpu_core;
struct dpu_device;
struct platform_device;

int dpu_irq_init(struct dpu_device *dpu, struct platform_device *pdev);
void dpu_irq_disable(struct dpu_core *core);
void dpu_irq_enable(struct dpu_core *core);

#endif /* ACCELQ_DPU_IRQ_H */
