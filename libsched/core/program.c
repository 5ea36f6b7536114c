// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "libsched/core/internal.h"

static int copy_layout(struct program *program, const struct program_desc *desc)
{
	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++) {
		const struct accelq_region_desc *region = &desc->args.regions[r];

		if (region->kind == ACCELQ_REGION_INPUT || region->kind == ACCELQ_REGION_OUTPUT)
			program->buffer_sizes[r] = region->size;
	}
	for (unsigned int i = 0; i < program->num_tensors; i++) {
		program->tensors[i] = desc->tensors[i];
		program->tensors[i].info.name = strdup(desc->tensors[i].info.name);
		if (!program->tensors[i].info.name)
			return error_errno(-ENOMEM, "cannot describe the tensors");
	}
	return 0;
}

int program_load(struct accelq_device *device, const struct program_desc *desc,
		 struct program **program)
{
	unsigned int num_tensors = desc->num_inputs + desc->num_outputs;
	struct program *made = calloc(1, sizeof(*made) + num_tensors * sizeof(made->tensors[0]));
	struct accelq_load_args args = desc->args;
	int ret;

	if (!made)
		return error_errno(-ENOMEM, "cannot describe the model");

	made->device = device_get(device);
	made->num_calls = args.num_calls ?: 1;
	made->working_regions = desc->working_regions;
	made->overhang = desc->overhang;
	made->num_inputs = desc->num_inputs;
	made->num_tensors = num_tensors;
	ret = copy_layout(made, desc) ?: device_create(device, ACCELQ_IOCTL_LOAD, &args);
	if (ret < 0) {
		program_free(made);
		return ret;
	}
	made->handle = ret;
	*program = made;
	return 0;
}

void program_free(struct program *program)
{
	if (!program)
		return;

	for (unsigned int i = 0; i < program->num_tensors; i++)
		free((void *)program->tensors[i].info.name);
	device_destroy(program->device, program->handle);
	accelq_close(program->device);
	free(program);
}

const struct accelq_tensor_info *program_tensor(const struct program *program, unsigned int index)
{
	return &program->tensors[index].info;
}

struct accelq_device *program_device(const struct program *program)
{
	return program->device;
}

unsigned int program_num_calls(const struct program *program)
{
	return program->num_calls;
}
