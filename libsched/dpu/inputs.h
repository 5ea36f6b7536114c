/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_DPU_INPUTS_H
#define LIBSCHED_DPU_INPUTS_H

#include "isa/isa.h"
#include "libsched/dpu/fit.h"

/* Takes the inputs out of every region that the code writes. The code is for @target. */
int dpu_protect_inputs(struct dpu_fit *fit, const struct dpu_target *target, bool vendor_only);

#endif
