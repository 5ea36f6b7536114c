/* SPDX-License-Identifier: MIT */
/* A program is code and weights that the driver has accepted, and the layout of its tensors. */
#ifndef LIBSCHED_CORE_PROGRAM_H
#define LIBSCHED_CORE_PROGRAM_H

#include <stdbool.h>

#include "libsched/core/device.h"

struct program;

/* An input or output starts @offset bytes into one of the program's regions. */
struct tensor_layout {
	struct accelq_tensor_info info;
	unsigned int region;
	uint32_t offset;
};

/**
 * struct program_desc - what program_load() needs; none of it is kept
 * @args: This is the request to the driver. Each run gets a buffer for each input or output region.
 * @working_regions: This is the mask of the input and output regions in which the code also works,
 *	between the tensors.
 * @overhang: The code may read, and discard, this many bytes on either side of an input.
 * @tensors: This holds the inputs and then the outputs, each ordered by region and offset.
 * @num_inputs: This many of @tensors are inputs.
 * @num_outputs: This many of @tensors are outputs.
 */
struct program_desc {
	struct accelq_load_args args;
	unsigned int working_regions;
	uint32_t overhang;
	const struct tensor_layout *tensors;
	unsigned int num_inputs;
	unsigned int num_outputs;
};

int program_load(struct accelq_device *device, const struct program_desc *desc,
		 struct program **program);

/* A program must outlive its runs. NULL is accepted. */
void program_free(struct program *program);

/* Describes a tensor, where the outputs are counted after the inputs. */
const struct accelq_tensor_info *program_tensor(const struct program *program, unsigned int index);

struct accelq_device *program_device(const struct program *program);
unsigned int program_num_calls(const struct program *program);

#endif
