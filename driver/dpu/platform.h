/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_PLATFORM_H
#define ACCELQ_DPU_PLATFORM_H

#include <linux/platform_device.h>

extern struct platform_driver dpu_driver;

#endif /* ACCELQ_DPU_PLATFORM_H */
