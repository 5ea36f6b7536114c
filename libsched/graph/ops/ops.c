// SPDX-License-Identifier: MIT
/* Finds the built-in operators, and reads their attributes. */
#include <math.h>
#include <string.h>

#include "libsched/graph/ops/common.h"

const struct accelq_operator *ops_find(const char *type)
{
	static const struct accelq_operator *const tables[] = {
		ops_binary, ops_conv,	ops_gather,    ops_layout,   ops_math,
		ops_matmul, ops_pad,	ops_pool,      ops_priorbox, ops_quantize,
		ops_reduce, ops_resize, ops_transpose, NULL,
	};

	for (size_t i = 0; tables[i]; i++)
		for (const struct accelq_operator *entry = tables[i]; entry->type; entry++)
			if (!strcmp(entry->type, type))
				return entry;
	return NULL;
}

const struct accelq_attr *accelq_op_attr(const struct accelq_op *op, const char *key)
{
	for (uint32_t i = 0; i < op->num_attrs; i++)
		if (!strcmp(op->attrs[i].key, key))
			return &op->attrs[i];
	return NULL;
}

int64_t op_int(const struct accelq_op *op, const char *key, int64_t fallback)
{
	const struct accelq_attr *attr = accelq_op_attr(op, key);

	if (!attr)
		return fallback;
	return attr->ints && attr->count == 1 ? attr->ints[0] : INT64_MIN;
}

float op_real(const struct accelq_op *op, const char *key, double fallback)
{
	const struct accelq_attr *attr = accelq_op_attr(op, key);

	if (!attr)
		return (float)fallback;
	if (attr->count != 1 || attr->bytes)
		return NAN;
	return attr->floats ? (float)attr->floats[0] : (float)attr->ints[0];
}

const char *op_text(const struct accelq_op *op, const char *key, const char *fallback)
{
	const struct accelq_attr *attr = accelq_op_attr(op, key);

	return attr ? attr->bytes ?: "?" : fallback;
}

int op_arg(const struct accelq_op *op, const char *arg, unsigned int n)
{
	for (uint32_t i = 0; i < op->num_inputs; i++)
		if (!strcmp(op->input_args[i], arg) && !n--)
			return (int)i;
	return -1;
}

bool op_split(const struct accelq_tensor_info *tensor, int64_t dim, struct op_axis *axis)
{
	*axis = (struct op_axis){ .outer = 1, .inner = 1 };
	if (dim < 0)
		dim += tensor->num_dims;
	if (dim < 0 || dim >= tensor->num_dims || !tensor->elements)
		return false;

	axis->dim = dim;
	axis->length = tensor->shape[dim];
	for (unsigned int d = 0; d < axis->dim; d++)
		axis->outer *= tensor->shape[d];
	axis->inner = tensor->elements / axis->outer / axis->length;
	return true;
}

bool op_axis(const struct accelq_op *op, const struct accelq_tensor_info *tensor,
	     struct op_axis *axis)
{
	return op_split(tensor, op_int(op, "axis", INT64_MIN), axis);
}

const char *op_check_floats(const struct accelq_op *op)
{
	bool floats = op->output->type == ACCELQ_FLOAT32;

	for (uint32_t i = 0; i < op->num_inputs; i++)
		floats &= op->inputs[i]->type == ACCELQ_FLOAT32;
	return floats ? NULL : "its tensors must be float";
}

const char *op_check_elementwise(const struct accelq_op *op)
{
	if (op->num_inputs != 1)
		return "it must have one input";
	if (op->inputs[0]->elements != op->output->elements)
		return "its input and output differ in size";
	return NULL;
}
