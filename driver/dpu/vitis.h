/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_VITIS_H
#define ACCELQ_DPU_VITIS_H

#include "driver/dpu/dpu.h"

extern const struct dpu_flow dpu_vitis_flow;

#endif /* ACCELQ_DPU_VITIS_H */
