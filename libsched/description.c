// SPDX-License-Identifier: MIT
/* This file reads a model's inputs and outputs from its file alone, as a load would show them. */
#include <stdlib.h>

#include "libsched/base/error.h"
#include "libsched/dpu/program.h"
#include "libsched/model.h"

/**
 * struct description - what stands behind the user's description
 * @shown: This is the part that the user sees.
 * @file: This holds the names of the DPU's tensors.
 * @graph: This holds the names of the CPU's tensors, or is NULL.
 * @tensors: This holds the inputs, and then the outputs.
 * @pointers: Each of these points at one of @tensors.
 */
struct description {
	struct accelq_description shown;
	struct model_file *file;
	struct graph *graph;
	struct accelq_tensor_info *tensors;
	const struct accelq_tensor_info **pointers;
};

static int fill(struct description *made, const struct accelq_model_options *options)
{
	const struct model_dpu *dpu = &made->file->dpus[options->subgraph];
	struct accelq_model_info info = { .num_inputs = dpu->n_inputs,
					  .num_outputs = dpu->n_outputs };
	unsigned int count;
	int err = 0;

	if (options->flags & ACCELQ_MODEL_GRAPH)
		err = graph_outline(made->file, &info, &made->graph);
	if (err)
		return err;

	count = info.num_inputs + info.num_outputs;
	made->tensors = calloc(count, sizeof(*made->tensors));
	made->pointers = calloc(count, sizeof(void *));
	if (!made->tensors || !made->pointers)
		return error_errno(-ENOMEM, "cannot describe the model");

	for (unsigned int i = 0; i < count; i++) {
		made->tensors[i] = made->graph ? graph_outline_tensor(made->graph, made->file, i) :
						 dpu_tensor_layout(dpu, i).info;
		made->pointers[i] = &made->tensors[i];
	}
	made->shown = (struct accelq_description){ .fingerprint = dpu->fingerprint,
						   .num_subgraphs = made->file->n_dpus,
						   .num_inputs = info.num_inputs,
						   .num_outputs = info.num_outputs,
						   .inputs = made->pointers,
						   .outputs = made->pointers + info.num_inputs };
	return 0;
}

int accelq_describe(const char *path, const struct accelq_model_options *options,
		    struct accelq_description **description)
{
	static const struct accelq_model_options defaults;
	struct description *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return error_errno(-ENOMEM, "cannot describe the model");

	options = options ?: &defaults;
	err = model_file_open(path, &made->file);
	if (err) {
		free(made);
		return err;
	}

	err = model_check_options(options, made->file) ?: fill(made, options);
	if (err) {
		accelq_description_free(&made->shown);
		return error_set(err, "%s: %s", path, error_get());
	}
	*description = &made->shown;
	return 0;
}

void accelq_description_free(struct accelq_description *description)
{
	struct description *made = (struct description *)description;

	if (!made)
		return;

	free(made->pointers);
	free(made->tensors);
	graph_free(made->graph);
	model_file_free(made->file);
	free(made);
}
