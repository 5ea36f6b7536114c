/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_POLL_H
#define ACCELQ_DPU_POLL_H

#include <linux/types.h>

struct accelq_device;
struct dpu_core;

int dpu_poll_init(struct dpu_core *core);
void dpu_poll_start(struct accelq_device *adev, unsigned int c, u64 code, const u64 *bases,
		    unsigned long regions);
bool dpu_poll_ack(struct accelq_device *adev, unsigned int c);
void dpu_poll_stop(struct dpu_core *core);

#endif /* ACCELQ_DPU_POLL_H */
