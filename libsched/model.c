// SPDX-License-Identifier: MIT
/* Models: one DPU subgraph of a file, or its whole graph. The file is not kept. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/defaults.h"
#include "libsched/graph.h"
#include "libsched/private.h"
#include "libsched/xmodel.h"

struct accelq_model *model_create(struct accelq_device *device, const struct xmodel *file,
				  size_t num_inputs, size_t num_outputs)
{
	struct accelq_model *model =
		calloc(1, sizeof(*model) + (num_inputs + num_outputs) * sizeof(model->tensors[0]));

	if (!model)
		return NULL;

	model->refs = 1;
	model->device = device;
	device->refs++;
	model->info.fingerprint = file->dpus[0].fingerprint;
	model->info.num_subgraphs = file->n_dpus;
	model->info.num_inputs = num_inputs;
	model->info.num_outputs = num_outputs;
	return model;
}

static int describe_tensor(struct model_tensor *to, const struct xmodel_tensor *from)
{
	*to = (struct model_tensor){
		.info = {
			.name = strdup(from->name),
			.size = from->bytes,
			.elements = from->elements,
			.type = ACCELQ_INT8,
			.element_size = 1,
			.num_dims = from->n_dims,
			.fix_point = from->fix_point,
			.scale = ldexpf(1, -from->fix_point),
		},
		.region = from->region,
		.offset = from->offset,
	};
	memcpy(to->info.shape, from->shape, sizeof(to->info.shape));
	memcpy(to->info.strides, from->strides, sizeof(to->info.strides));
	return to->info.name ? 0 : error_errno(-ENOMEM, "describing the tensors");
}

static int describe_tensors(struct accelq_model *model, const struct xmodel_dpu *dpu)
{
	int err = 0;

	for (size_t i = 0; i < dpu->n_inputs && !err; i++)
		err = describe_tensor(&model->tensors[i], &dpu->inputs[i]);
	for (size_t i = 0; i < dpu->n_outputs && !err; i++)
		err = describe_tensor(&model->tensors[dpu->n_inputs + i], &dpu->outputs[i]);
	return err;
}

int model_load_subgraph(struct accelq_device *device, const struct xmodel *file,
			const struct xmodel_dpu *dpu, const struct accelq_model_options *options,
			struct accelq_model **out)
{
	struct accelq_model *model = model_create(device, file, dpu->n_inputs, dpu->n_outputs);
	int err;

	if (!model)
		return error_errno(-ENOMEM, "describing the model");

	model->info.fingerprint = dpu->fingerprint;
	err = describe_tensors(model, dpu);
	if (!err)
		err = program_load(model, dpu, options);
	if (err)
		accelq_model_free(model);
	else
		*out = model;
	return err; /* NOLINT(clang-analyzer-unix.Malloc): it cannot count references */
}

static int check_options(const struct accelq_model_options *options)
{
	if (options->flags & ~(ACCELQ_MODEL_GRAPH | ACCELQ_MODEL_LAYERS))
		return error_set(-EINVAL, "unknown flags in %#x", options->flags);
	if ((options->flags & ACCELQ_MODEL_GRAPH) && options->subgraph)
		return error_set(-EINVAL, "both the whole graph and one subgraph are asked for");
	for (unsigned int i = 0; i < options->num_operators; i++)
		if (!options->operators[i].type || !options->operators[i].run)
			return error_set(-EINVAL, "operator %u has no type or no run function", i);
	return check_reserved(options->reserved, sizeof(options->reserved));
}

static int load_file(struct accelq_device *device, const char *path, const struct xmodel *file,
		     struct accelq_model_options options, struct accelq_model **model)
{
	unsigned int values[SETTINGS];
	int err = check_options(&options);

	if (err)
		return err;
	if (options.subgraph >= file->n_dpus)
		return error_set(-ERANGE, "there is no DPU subgraph %u: it has %zu, counted from 0",
				 options.subgraph, file->n_dpus);
	err = defaults_choose(path, file, &options, values);
	if (err)
		return err;

	options.max_call_us = values[SETTING_CALL_US];
	if (options.flags & ACCELQ_MODEL_GRAPH)
		err = graph_load(device, file, &options, model);
	else
		err = model_load_subgraph(device, file, &file->dpus[options.subgraph], &options,
					  model);
	if (err)
		return err;

	(*model)->info.max_call_us = values[SETTING_CALL_US];
	(*model)->info.priority = values[SETTING_PRIORITY];
	(*model)->info.cores = values[SETTING_CORES];
	return 0;
}

/* Frees @file. */
static int load(struct accelq_device *device, const char *path, struct xmodel *file,
		const struct accelq_model_options *options, struct accelq_model **model)
{
	static const struct accelq_model_options defaults;
	int err = load_file(device, path, file, options ? *options : defaults, model);

	xmodel_free(file);
	return err;
}

int accelq_model_load(struct accelq_device *device, const char *path,
		      const struct accelq_model_options *options, struct accelq_model **model)
{
	struct xmodel *file;
	int err = xmodel_open(path, &file);

	if (err)
		return err;

	err = load(device, path, file, options, model);
	return err ? error_set(err, "%s: %s", path, error_get()) : 0;
}

int accelq_model_load_memory(struct accelq_device *device, const void *data, size_t size,
			     const struct accelq_model_options *options,
			     struct accelq_model **model)
{
	struct xmodel *file;
	int err = xmodel_parse(data, size, &file);

	return err ?: load(device, NULL, file, options, model);
}

void accelq_model_free(struct accelq_model *model)
{
	if (!model || --model->refs)
		return;

	for (unsigned int i = 0; i < model_num_tensors(model); i++)
		free((void *)model->tensors[i].info.name);
	graph_free(model->graph);
	accelq_queue_free(model->kept_queue);
	device_destroy(model->device, model->program);
	accelq_close(model->device);
	free(model);
}

const struct accelq_model_info *accelq_model_info(const struct accelq_model *model)
{
	return &model->info;
}

const struct accelq_tensor_info *accelq_model_input(const struct accelq_model *model,
						    unsigned int index)
{
	return index < model->info.num_inputs ? &model->tensors[index].info : NULL;
}

const struct accelq_tensor_info *accelq_model_output(const struct accelq_model *model,
						     unsigned int index)
{
	if (index >= model->info.num_outputs)
		return NULL;
	return &model->tensors[model->info.num_inputs + index].info;
}
