/* SPDX-License-Identifier: MIT */
/* Rewrites code for another DPU of the same size. docs/isa.md has the rules. */
#ifndef LIBSCHED_DPU_CONVERT_H
#define LIBSCHED_DPU_CONVERT_H

#include "isa/isa.h"
#include "libsched/base/arena.h"
#include "libsched/model/file.h"

/*
 * Replaces @code, which was compiled for @from, with code in @arena that numbers the banks as @to
 * does and has its instruction set. That is ISA1, unless both have ISA0. Whether @to has the
 * features that the code uses is left to the caller.
 */
int dpu_convert(const struct dpu_target *from, const struct dpu_target *to, struct arena *arena,
		struct model_code *code);

#endif
