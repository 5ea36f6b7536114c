/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_DPU_REQUEST_H
#define LIBSCHED_DPU_REQUEST_H

#include "libsched/dpu/cut.h"
#include "libsched/model/file.h"

/* Describes a subgraph to the cutter, and places its spill area. The caller adds the times. */
struct cut_request dpu_cut_request(const struct model_dpu *dpu);

#endif
