// SPDX-License-Identifier: MIT
/*
 * This file implements the public model, which is one DPU subgraph of a model file or its whole
 * graph. The model file is not kept after the load.
 */
#include <stdlib.h>

#include "libsched/base/error.h"
#include "libsched/base/lock.h"
#include "libsched/core/queue.h"
#include "libsched/defaults.h"
#include "libsched/dpu/dnndk.h"
#include "libsched/dpu/program.h"
#include "libsched/include/accelq_subgraph.h"
#include "libsched/model.h"
#include "libsched/reserve.h"

/**
 * struct accelq_model - a loaded model
 * @refs: This counts the user's reference, and one for each job.
 * @device: The model is loaded on this device.
 * @program: This is the program that the model runs, unless it is a graph.
 * @graph: This is the plan of a graph, and NULL for any other model.
 * @lock: This guards @kept_queue, and the reservation in @info.
 * @kept_queue: This keeps the default queue open once it has had a job, if it preempts or is
 *	reserved.
 * @flags: These are the flags of the options that the model was loaded with.
 * @info: This describes the model to the user.
 */
struct accelq_model {
	atomic_uint refs;
	struct accelq_device *device;
	struct program *program;
	struct graph *graph;
	pthread_mutex_t lock;
	struct accelq_queue *kept_queue;
	uint32_t flags;
	struct accelq_model_info info;
};

int model_check_options(const struct accelq_model_options *options, const struct model_file *file)
{
	if (options->flags & ~(ACCELQ_MODEL_GRAPH | ACCELQ_MODEL_LAYERS | ACCELQ_MODEL_PRIORITY |
			       ACCELQ_MODEL_CORES))
		return error_set(-EINVAL, "the options have unknown flags in %#x", options->flags);
	if ((options->priority && !(options->flags & ACCELQ_MODEL_PRIORITY)) ||
	    (options->cores && !(options->flags & ACCELQ_MODEL_CORES)))
		return error_set(
			-EINVAL,
			"the options give a priority or a mask of cores without its flag, which is ACCELQ_MODEL_PRIORITY or ACCELQ_MODEL_CORES");
	if (options->priority > ACCELQ_PRIORITY_CRITICAL)
		return error_set(-EINVAL, "a priority must be from 0 to 255, not %u",
				 options->priority);
	if ((options->flags & ACCELQ_MODEL_GRAPH) && options->subgraph)
		return error_set(
			-EINVAL,
			"the options ask for both the whole graph and one subgraph; choose one");
	for (unsigned int i = 0; i < options->num_operators; i++)
		if (!options->operators[i].type || !options->operators[i].run)
			return error_set(-EINVAL, "operator %u has no type or no run function", i);
	if (!options->reservation.period_us &&
	    (options->reservation.deadline_us || options->reservation.budget_us))
		return error_set(-EINVAL, "a reservation needs a period");
	if (options->subgraph >= file->n_dpus)
		return error_set(-ERANGE,
				 "there is no DPU subgraph %u: the file has %zu, numbered from 0",
				 options->subgraph, file->n_dpus);
	return error_if_reserved(options->reserved, sizeof(options->reserved));
}

static int load_code(struct accelq_model *model, const struct model_file *file,
		     const struct accelq_model_options *options)
{
	const struct model_dpu *dpu = &file->dpus[options->subgraph];
	int err = 0;

	model->info.fingerprint = dpu->fingerprint;
	model->info.num_subgraphs = file->n_dpus;
	if (options->flags & ACCELQ_MODEL_GRAPH)
		err = graph_load(model->device, file, options, &model->info, &model->graph);
	if (err || model->graph)
		return err;

	err = dpu_program_load(model->device, dpu, options, &model->program);
	if (err)
		return err;

	model->info.num_inputs = dpu->n_inputs;
	model->info.num_outputs = dpu->n_outputs;
	model->info.num_calls = program_num_calls(model->program);
	return 0;
}

static int create(struct accelq_device *device, const char *path, const struct model_file *file,
		  struct accelq_model_options options, struct accelq_model **out)
{
	unsigned int values[SETTINGS];
	char name[ACCELQ_NAME_SIZE];
	struct accelq_model *model;
	int err = device_check_owner(device) ?: model_check_options(&options, file);

	if (!err)
		err = defaults_choose(path, file, &options, values) ?:
			      defaults_name(path, file, &options, name, sizeof(name));
	if (err)
		return err;

	model = calloc(1, sizeof(*model));
	if (!model)
		return error_errno(-ENOMEM, "cannot describe the model");

	model->refs = 1;
	lock_init(&model->lock);
	model->flags = options.flags;
	model->device = device_get(device);
	model->info.max_call_us = values[SETTING_CALL_US];
	model->info.priority = values[SETTING_PRIORITY];
	model->info.cores = values[SETTING_CORES];
	if (values[SETTING_PERIOD_US])
		model->info.reservation = (struct accelq_reservation){ values[SETTING_PERIOD_US],
								       values[SETTING_DEADLINE_US],
								       values[SETTING_BUDGET_US] };
	options.max_call_us = values[SETTING_CALL_US];
	options.name = name;
	err = load_code(model, file, &options);
	if (err)
		accelq_model_free(model);
	else
		*out = model;
	return err; /* NOLINT(clang-analyzer-unix.Malloc): it cannot count references. */
}

/* This frees @file. */
static int load(struct accelq_device *device, const char *path, struct model_file *file,
		const struct accelq_model_options *options, struct accelq_model **model)
{
	static const struct accelq_model_options defaults;
	int err = dpu_rewrite_dnndk(file) ?:
			  create(device, path, file, options ? *options : defaults, model);

	model_file_free(file);
	return err;
}

int accelq_model_load(struct accelq_device *device, const char *path,
		      const struct accelq_model_options *options, struct accelq_model **model)
{
	struct model_file *file;
	int err = model_file_open(path, &file);

	if (err)
		return err;

	err = load(device, path, file, options, model);
	return err ? error_set(err, "%s: %s", path, error_get()) : 0;
}

int accelq_model_load_memory(struct accelq_device *device, const void *data, size_t size,
			     const struct accelq_model_options *options,
			     struct accelq_model **model)
{
	struct model_file *file;
	int err = model_file_parse(data, size, &file);

	return err ?: load(device, NULL, file, options, model);
}

int accelq_model_load_subgraph_layers(struct accelq_device *device,
				      const struct accelq_subgraph *subgraph,
				      const struct accelq_subgraph_layer *layers, size_t num_layers,
				      const struct accelq_model_options *options,
				      struct accelq_model **model)
{
	struct model_file *file;
	int err;

	if (options && ((options->flags & ~ACCELQ_MODEL_LAYERS) || options->subgraph ||
			options->num_operators))
		return error_set(
			-EINVAL,
			"a subgraph's only options are max_call_us, name, reservation and ACCELQ_MODEL_LAYERS");

	err = model_file_from_parts(subgraph, layers, num_layers, &file);
	return err ?: load(device, NULL, file, options, model);
}

int accelq_model_load_subgraph(struct accelq_device *device, const struct accelq_subgraph *subgraph,
			       const struct accelq_model_options *options,
			       struct accelq_model **model)
{
	return accelq_model_load_subgraph_layers(device, subgraph, NULL, 0, options, model);
}

struct accelq_model *model_get(struct accelq_model *model)
{
	model->refs++;
	return model;
}

void accelq_model_free(struct accelq_model *model)
{
	if (!model || device_is_inherited(model->device) || --model->refs)
		return;

	graph_free(model->graph);
	accelq_queue_free(model->kept_queue);
	program_free(model->program);
	accelq_close(model->device);
	pthread_mutex_destroy(&model->lock);
	free(model);
}

const struct accelq_model_info *accelq_model_info(const struct accelq_model *model)
{
	return &model->info;
}

static const struct accelq_tensor_info *describe(const struct accelq_model *model,
						 unsigned int index)
{
	return model->graph ? graph_tensor(model->graph, index) :
			      program_tensor(model->program, index);
}

const struct accelq_tensor_info *accelq_model_input(const struct accelq_model *model,
						    unsigned int index)
{
	return index < model->info.num_inputs ? describe(model, index) : NULL;
}

const struct accelq_tensor_info *accelq_model_output(const struct accelq_model *model,
						     unsigned int index)
{
	if (index >= model->info.num_outputs)
		return NULL;
	return describe(model, model->info.num_inputs + index);
}

struct accelq_device *model_device(const struct accelq_model *model)
{
	return model->device;
}

const struct program *model_program(const struct accelq_model *model)
{
	return model->program;
}

const struct graph *model_graph(const struct accelq_model *model)
{
	return model->graph;
}

int accelq_queue_reserve(struct accelq_model *model, const struct accelq_reservation *reservation,
			 struct accelq_queue **queue)
{
	const struct program *program = model->program;
	const struct program *const *programs = &program;
	size_t count = 1;

	if (model->graph)
		programs = graph_stages(model->graph, &count);
	return device_check_owner(model->device) ?:
		       reserve_queue(programs, count, &model->info, *reservation, queue);
}

/* A refusal names the variable, if the value came from one. */
static int open_default_queue(struct accelq_model *model, struct accelq_queue **queue)
{
	int err;

	if (model->info.reservation.period_us) {
		err = accelq_queue_reserve(model, &model->info.reservation, queue);
		if (!err)
			model->info.reservation = *accelq_queue_reservation(*queue);
		return err;
	}

	err = queue_get_shared(model->device, model->info.priority, model->info.cores, queue);
	if ((err == -EPERM && !(model->flags & ACCELQ_MODEL_PRIORITY)) ||
	    (err == -EINVAL && !(model->flags & ACCELQ_MODEL_CORES)))
		return error_set(err, "%s: %s",
				 setting_variable(err == -EPERM ? SETTING_PRIORITY : SETTING_CORES),
				 error_get());
	return err;
}

int model_default_queue(struct accelq_model *model, struct accelq_queue **queue)
{
	int err = 0;

	pthread_mutex_lock(&model->lock);
	if (model->kept_queue) {
		*queue = queue_get(model->kept_queue);
	} else {
		do {
			err = open_default_queue(model, queue);
		} while (err == -EINTR);

		/* Without this queue, other jobs run uncut, and reopening it waits for them. */
		if (!err && (model->info.priority >= ACCELQ_PRIORITY_URGENT ||
			     model->info.reservation.period_us))
			model->kept_queue = queue_get(*queue);
	}
	pthread_mutex_unlock(&model->lock);
	return err;
}
