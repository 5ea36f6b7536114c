/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_BANKS_H
#define ACCELQ_DPU_BANKS_H

struct dpu_device;

int dpu_banks_init(struct dpu_device *dpu);

#endif /* ACCELQ_DPU_BANKS_H */
