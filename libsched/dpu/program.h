/* SPDX-License-Identifier: MIT */
/* From a DPU subgraph to a program in the driver. */
#ifndef LIBSCHED_DPU_PROGRAM_H
#define LIBSCHED_DPU_PROGRAM_H

#include "libsched/core/program.h"
#include "libsched/dpu/cut.h"
#include "libsched/dpu/fit.h"

/*
 * Fits a subgraph to a device as a load does, and refuses the code that the driver would. It needs
 * only the device's figures, in which a fingerprint of 0 stands for the subgraph's own.
 */
int dpu_program_rehearse(const struct model_dpu *dpu, const struct accelq_info_args *device,
			 struct dpu_fit **fit);

/* Describes a tensor, where the outputs are counted after the inputs. */
struct tensor_layout dpu_tensor_layout(const struct model_dpu *dpu, size_t index);

/* Cuts a fitted subgraph into calls of @max_call_us. It needs only the device's figures. */
int dpu_program_cut(const struct model_dpu *dpu, const struct accelq_info_args *device,
		    uint32_t max_call_us, struct cut **cut);

/*
 * Loads a subgraph in the calls that @options ask for: cut by us, or the compiler's own layers.
 * The name in @options is the one that the driver is to show, and may not be NULL.
 */
int dpu_program_load(struct accelq_device *device, const struct model_dpu *dpu,
		     const struct accelq_model_options *options, struct program **program);

#endif
