// SPDX-License-Identifier: MIT
/* Checks what CPU operators need of a model, and copies it, as the model's file is not kept. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/graph/internal.h"

#define MAX_TENSOR_SIZE (1U << 30)
#define MAX_FIX_POINT 100

int graph_out_of_memory(const struct arena *arena)
{
	if (arena_error(arena) == -EFBIG)
		return error_set(
			-EFBIG,
			"the part of the graph that runs on the CPU needs more memory than the limit of 1 GiB");
	return error_errno(-ENOMEM, "cannot prepare the graph");
}

/* A wait gives ETIME and EINTR for a job that is still in flight, so a failure may not. */
int graph_operator_failed(const struct graph_step *step, int err)
{
	int status = err > 0 || err == -ETIME || err == -EINTR ? -EIO : err;

	errno = abs(err);
	return error_set(status, "operator '%.200s' failed in op '%.200s': %m", step->op.type,
			 step->op.name);
}

static const char *copy_text(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

static int describe_type(const struct model_value *tensor, struct accelq_tensor_info *info)
{
	unsigned int log_size = 0;

	if (tensor->bits < 1 || tensor->bits > 64 || tensor->number == MODEL_OTHER ||
	    (tensor->number == MODEL_FLOAT && tensor->bits != 32))
		return error_set(-ENOEXEC, "tensor " NAME " has an unsupported type of %d bits",
				 tensor->name, tensor->bits);

	while (8 << log_size < tensor->bits)
		log_size++;
	info->element_size = 1U << log_size;
	/* The integer types go by size, with the signed one first. */
	info->type = tensor->number == MODEL_FLOAT ?
			     ACCELQ_FLOAT32 :
			     ACCELQ_INT8 + 2 * log_size + (tensor->number == MODEL_UNSIGNED);
	return 0;
}

int graph_describe_tensor(struct arena *arena, const struct model_value *tensor,
			  struct accelq_tensor_info *info)
{
	int err = describe_type(tensor, info);
	uint64_t size = info->element_size;

	if (err)
		return err;
	if (tensor->n_dims > ACCELQ_MAX_DIMS)
		return error_set(-ENOEXEC, "tensor " NAME " has more than %d dimensions",
				 tensor->name, ACCELQ_MAX_DIMS);

	info->num_dims = tensor->n_dims ?: 1;
	for (unsigned int d = info->num_dims; d--;) {
		info->shape[d] = tensor->n_dims ? tensor->shape[d] : 1;
		info->strides[d] = size;
		size *= info->shape[d];
		if (!size || size > MAX_TENSOR_SIZE)
			return error_set(-EFBIG,
					 "tensor " NAME
					 " is empty, or is larger than the limit of 1 GiB",
					 tensor->name);
	}
	info->size = size;
	info->elements = size / info->element_size;

	if (info->type != ACCELQ_FLOAT32)
		info->fix_point = tensor->fix_point;
	if (info->fix_point < -MAX_FIX_POINT || info->fix_point > MAX_FIX_POINT)
		return error_set(-ENOEXEC,
				 "tensor " NAME " has fix point %d, which is out of range",
				 tensor->name, info->fix_point);
	info->scale = ldexpf(1, -info->fix_point);
	info->name = copy_text(arena, tensor->name);
	return info->name ? 0 : graph_out_of_memory(arena);
}

static struct accelq_attr copy_attr(struct arena *arena, const struct accelq_attr *from)
{
	struct accelq_attr attr = { .key = copy_text(arena, from->key), .count = from->count };

	if (from->ints)
		attr.ints = arena_copy(arena, from->ints, from->count * sizeof(*from->ints));
	else if (from->floats)
		attr.floats = arena_copy(arena, from->floats, from->count * sizeof(*from->floats));
	else
		attr.bytes = arena_copy(arena, from->bytes, from->count);
	return attr;
}

/* The step's inputs and value must be set already. */
int graph_describe_op(struct arena *arena, const struct model_op *from, struct graph_step *step)
{
	const struct accelq_tensor_info **inputs =
		arena_array(arena, from->n_inputs, sizeof(void *));
	struct accelq_attr *attrs = arena_array(arena, from->n_attrs, sizeof(*attrs));
	const char **args = arena_array(arena, from->n_inputs, sizeof(*args));

	if (!inputs || !attrs || !args)
		return graph_out_of_memory(arena);

	step->op = (struct accelq_op){ .name = copy_text(arena, from->name),
				       .type = copy_text(arena, from->type),
				       .num_inputs = from->n_inputs,
				       .num_attrs = from->n_attrs,
				       .inputs = inputs,
				       .input_args = args,
				       .output = &step->value->info,
				       .attrs = attrs };
	for (size_t i = 0; i < from->n_inputs; i++) {
		bool same = i && from->input_args[i] == from->input_args[i - 1];

		inputs[i] = &step->inputs[i]->info;
		args[i] = same ? args[i - 1] : copy_text(arena, from->input_args[i]);
	}
	for (size_t i = 0; i < from->n_attrs; i++)
		attrs[i] = copy_attr(arena, &from->attrs[i]);
	return arena_error(arena) ? graph_out_of_memory(arena) : 0;
}
