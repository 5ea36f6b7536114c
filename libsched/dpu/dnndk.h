/* SPDX-License-Identifier: MIT */
/* From the code of DNNDK's compiler to ISA0. */
#ifndef LIBSCHED_DPU_DNNDK_H
#define LIBSCHED_DPU_DNNDK_H

#include "libsched/model/file.h"

/*
 * Rewrites the code of each DNNDK kernel in a file that has just been read, so that all of the
 * file has the encoding MODEL_NATIVE. Returns 0, or a negative errno with the cause in error_get().
 */
int dpu_rewrite_dnndk(struct model_file *file);

#endif
