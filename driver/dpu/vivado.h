/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_VIVADO_H
#define ACCELQ_DPU_VIVADO_H

#include "driver/dpu/dpu.h"

extern const struct dpu_flow dpu_vivado_flow;

#endif /* ACCELQ_DPU_VIVADO_H */
