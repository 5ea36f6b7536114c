// SPDX-License-Identifier: MIT
/* Copies what CPU operators need out of a model file, in the public header's terms. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/graph.h"
#include "libsched/xmodel_priv.h"

#define MAX_TENSOR_SIZE (1U << 30)
#define MAX_FIX_POINT 100

int graph_out_of_memory(const struct arena *arena)
{
	if (arena_error(arena) == -EFBIG)
		return error_set(-EFBIG, "its CPU part is past the limit of 1 GiB");
	return error_errno(-ENOMEM, "planning the graph");
}

static const char *copy_bytes(struct arena *arena, const void *bytes, size_t size)
{
	char *copy = arena_array(arena, size + 1, 1);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

static const char *copy_text(struct arena *arena, const char *text)
{
	return copy_bytes(arena, text, strlen(text));
}

static int describe_type(const Xir__Tensor *tensor, struct accelq_tensor_info *info)
{
	bool is_unsigned = tensor->type == XMODEL_UINT || tensor->type == XMODEL_UFIXED;
	unsigned int log_size = 0;

	if (tensor->bits < 1 || tensor->bits > 64 || (uint32_t)tensor->type > XMODEL_FLOAT ||
	    (tensor->type == XMODEL_FLOAT && tensor->bits != 32))
		return error_set(-ENOEXEC,
				 "tensor " NAME " has unsupported elements: type %d, %d bits",
				 tensor->name, tensor->type, tensor->bits);

	while (8 << log_size < tensor->bits)
		log_size++;
	info->element_size = 1U << log_size;
	/* The integer types go by size, the signed one first. */
	info->type = tensor->type == XMODEL_FLOAT ? ACCELQ_FLOAT32 :
						    ACCELQ_INT8 + 2 * log_size + is_unsigned;
	return 0;
}

int graph_describe_tensor(struct arena *arena, const struct xmodel_op *from,
			  struct accelq_tensor_info *info)
{
	const Xir__Tensor *tensor = from->pb->output;
	const Xir__Value *fix_point = xmodel_attr(tensor, "fix_point", I32);
	int err = describe_type(tensor, info);
	uint64_t size = info->element_size;

	if (err)
		return err;
	if (tensor->n_dims > ACCELQ_MAX_DIMS)
		return error_set(-ENOEXEC, "tensor " NAME " has more than %d dimensions",
				 tensor->name, ACCELQ_MAX_DIMS);

	info->num_dims = tensor->n_dims ?: 1;
	for (unsigned int d = info->num_dims; d--;) {
		info->shape[d] = tensor->n_dims ? tensor->dims[d] : 1;
		info->strides[d] = size;
		size *= info->shape[d];
		if (!size || size > MAX_TENSOR_SIZE)
			return error_set(-EFBIG,
					 "tensor " NAME " is empty, or past the limit of 1 GiB",
					 tensor->name);
	}
	info->size = size;
	info->elements = size / info->element_size;

	if (fix_point && info->type != ACCELQ_FLOAT32)
		info->fix_point = fix_point->i32;
	if (info->fix_point < -MAX_FIX_POINT || info->fix_point > MAX_FIX_POINT)
		return damaged("tensor " NAME " has fix point %d", tensor->name, info->fix_point);
	info->scale = ldexpf(1, -info->fix_point);
	info->name = copy_text(arena, tensor->name);
	return info->name ? 0 : graph_out_of_memory(arena);
}

static void copy_ints(struct arena *arena, const Xir__Value *value, int64_t scalar,
		      struct accelq_attr *attr)
{
	bool list = value->kind_case == XIR__VALUE__KIND_INTS;
	int64_t *ints;

	attr->count = list ? value->ints->n_items : 1;
	ints = arena_array(arena, attr->count + 1, sizeof(*ints));
	for (size_t i = 0; ints && i < attr->count; i++)
		ints[i] = list ? value->ints->items[i] : scalar;
	attr->ints = ints;
}

static void copy_floats(struct arena *arena, const Xir__Value *value, double scalar,
			struct accelq_attr *attr)
{
	bool list = value->kind_case == XIR__VALUE__KIND_FLOATS;
	double *floats;

	attr->count = list ? value->floats->n_items : 1;
	floats = arena_array(arena, attr->count + 1, sizeof(*floats));
	for (size_t i = 0; floats && i < attr->count; i++)
		floats[i] = list ? value->floats->items[i] : scalar;
	attr->floats = floats;
}

/* Returns false for a kind of value that struct accelq_attr has no place for. */
static bool copy_value(struct arena *arena, const Xir__Value *value, struct accelq_attr *attr)
{
	switch (value->kind_case) {
	case XIR__VALUE__KIND_FLAG:
		copy_ints(arena, value, value->flag, attr);
		return true;
	case XIR__VALUE__KIND_I32:
		copy_ints(arena, value, value->i32, attr);
		return true;
	case XIR__VALUE__KIND_U32:
		copy_ints(arena, value, value->u32, attr);
		return true;
	case XIR__VALUE__KIND_I64:
	case XIR__VALUE__KIND_U64:
	case XIR__VALUE__KIND_INTS:
		copy_ints(arena, value, value->i64, attr);
		return true;
	case XIR__VALUE__KIND_F32:
		copy_floats(arena, value, value->f32, attr);
		return true;
	case XIR__VALUE__KIND_F64:
	case XIR__VALUE__KIND_FLOATS:
		copy_floats(arena, value, value->f64, attr);
		return true;
	case XIR__VALUE__KIND_TEXT:
		attr->count = strlen(value->text);
		attr->bytes = copy_text(arena, value->text);
		return true;
	case XIR__VALUE__KIND_BLOB:
		attr->count = value->blob->bytes.len;
		attr->bytes = copy_bytes(arena, value->blob->bytes.data, attr->count);
		return true;
	default:
		return false;
	}
}

/* The step's inputs and value are set. */
int graph_describe_op(struct arena *arena, const struct xmodel_op *from, struct graph_step *step)
{
	const struct accelq_tensor_info **inputs =
		arena_array(arena, from->n_inputs, sizeof(void *));
	struct accelq_attr *attrs = arena_array(arena, from->pb->n_attrs, sizeof(*attrs));
	const char **args = arena_array(arena, from->n_inputs, sizeof(*args));
	struct accelq_op *op = &step->op;
	const Xir__Op *pb = from->pb;

	if (!inputs || !attrs || !args)
		return graph_out_of_memory(arena);

	*op = (struct accelq_op){ .name = copy_text(arena, pb->name),
				  .type = copy_text(arena, pb->type),
				  .inputs = inputs,
				  .input_args = args,
				  .output = &step->value->info,
				  .attrs = attrs };
	for (size_t a = 0; a < pb->n_args; a++) {
		const char *arg = copy_text(arena, pb->args[a]->name);

		for (size_t k = 0; k < pb->args[a]->n_ops; k++, op->num_inputs++) {
			inputs[op->num_inputs] = &step->inputs[op->num_inputs]->info;
			args[op->num_inputs] = arg;
		}
	}
	for (size_t i = 0; i < pb->n_attrs; i++) {
		const Xir__Attr *attr = pb->attrs[i];

		if (attr->value && copy_value(arena, attr->value, &attrs[op->num_attrs]))
			attrs[op->num_attrs++].key = copy_text(arena, attr->key);
	}
	return arena_error(arena) ? graph_out_of_memory(arena) : 0;
}
