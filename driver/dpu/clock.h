/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_CLOCK_H
#define ACCELQ_DPU_CLOCK_H

#include <linux/types.h>

struct dpu_device;

int dpu_clocks_enable(struct dpu_device *dpu);
u32 dpu_clocks_mhz(const struct dpu_device *dpu, u32 synthesised_mhz);

#endif /* ACCELQ_DPU_CLOCK_H */
