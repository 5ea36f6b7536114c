// SPDX-License-Identifier: MIT
/* The operators that copy elements in their order: constants, changes of shape, concatenation. */
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/common.h"
#include "libsched/convert/fixed.h"

static const char *check_const(const struct accelq_op *op, void *data)
{
	const struct accelq_attr *attr = accelq_op_attr(op, "data");

	if (!attr || !attr->bytes || attr->count != op->output->size)
		return "its data is missing, or is not the size of its output";
	return NULL;
}

static int run_const(const struct accelq_op *op, const void *const *inputs, void *output,
		     void *data)
{
	memcpy(output, accelq_op_attr(op, "data")->bytes, op->output->size);
	return 0;
}

/* A reshape may also have its shape as an input, which says no more than the output's does. */
static const char *check_reshape(const struct accelq_op *op, void *data)
{
	int i = op_arg(op, "input", 0);

	if (i < 0)
		return "it has no input";
	if (op->inputs[i]->type != op->output->type || op->inputs[i]->size != op->output->size)
		return "its input and output differ in type or size";
	return NULL;
}

static int run_reshape(const struct accelq_op *op, const void *const *inputs, void *output,
		       void *data)
{
	memcpy(output, inputs[op_arg(op, "input", 0)], op->output->size);
	return 0;
}

static const char *check_concat(const struct accelq_op *op, void *data)
{
	const struct accelq_tensor_info *out = op->output;
	struct op_axis axis;
	uint64_t length = 0;

	if (!op_axis(op, out, &axis))
		return "its axis is missing or out of range";

	for (uint32_t i = 0; i < op->num_inputs; i++) {
		const struct accelq_tensor_info *in = op->inputs[i];

		if (in->type != out->type || in->num_dims != out->num_dims)
			return "an input differs from its output in type or dimensions";
		for (unsigned int d = 0; d < out->num_dims; d++)
			if (d != axis.dim && in->shape[d] != out->shape[d])
				return "an input and its output differ outside the axis";
		if (!in->elements)
			return "an input is empty";
		length += in->shape[axis.dim];
	}
	return length == axis.length ? NULL :
				       "its inputs do not add up to its output along the axis";
}

void op_rescale(const struct accelq_tensor_info *out, void *to, const struct accelq_tensor_info *in,
		const void *from, size_t count)
{
	struct fixed_format format;
	float real[FIXED_CHUNK];

	if (in->fix_point == out->fix_point) {
		if (to != from)
			memcpy(to, from, count * out->element_size);
		return;
	}

	fixed_format_init(&format, out->type, out->fix_point, FIXED_HALF_UP);
	for (size_t i = 0; i < count; i += FIXED_CHUNK) {
		size_t n = MIN(FIXED_CHUNK, count - i), at = i * out->element_size;

		fixed_to_float(in->type, in->scale, real, (const char *)from + at, n);
		fixed_from_float(&format, (char *)to + at, real, n);
	}
}

static int run_concat(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	const struct accelq_tensor_info *out = op->output;
	struct op_axis axis;
	char *start = output;

	op_axis(op, out, &axis);
	for (uint32_t i = 0; i < op->num_inputs; i++) {
		const struct accelq_tensor_info *in = op->inputs[i];
		size_t run = in->size / axis.outer, pitch = out->size / axis.outer;
		const char *from = inputs[i];
		char *to = start;

		for (size_t n = 0; n < axis.outer; n++, from += run, to += pitch) {
			if (in->fix_point == out->fix_point)
				memcpy(to, from, run);
			else
				op_rescale(out, to, in, from, run / out->element_size);
		}
		start += run;
	}
	return 0;
}

const struct accelq_operator ops_layout[] = {
	{ .type = "concat", .check = check_concat, .run = run_concat },
	{ .type = "concat-fix", .check = check_concat, .run = run_concat },
	{ .type = "const", .check = check_const, .run = run_const },
	{ .type = "const-fix", .check = check_const, .run = run_const },
	{ .type = "download", .check = check_reshape, .run = run_reshape },
	{ .type = "flatten", .check = check_reshape, .run = run_reshape },
	{ .type = "identity", .check = check_reshape, .run = run_reshape },
	{ .type = "reshape", .check = check_reshape, .run = run_reshape },
	{ .type = "reshape-fix", .check = check_reshape, .run = run_reshape },
	{ .type = "squeeze", .check = check_reshape, .run = run_reshape },
	{ .type = "squeeze-fix", .check = check_reshape, .run = run_reshape },
	{ .type = "upload", .check = check_reshape, .run = run_reshape },
	{},
};
