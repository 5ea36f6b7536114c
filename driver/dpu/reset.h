/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_RESET_H
#define ACCELQ_DPU_RESET_H

struct dpu_core;

int dpu_core_reset(struct dpu_core *core);

#endif /* ACCELQ_DPU_RESET_H */
