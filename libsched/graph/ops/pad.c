// SPDX-License-Identifier: MIT
/* Padding in any dimensions, with a constant or with the input's own elements. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/sink.h"

enum pad_mode {
	CONSTANT,
	EDGE,
	SYMMETRIC,
	REFLECT,
	MODES,
};

struct pad {
	const struct accelq_tensor_info *in, *out;
	const int64_t *amounts; /* Each dimension has one before it, and one after. */
	enum pad_mode mode;
	unsigned int last; /* No later dimension is padded. */
	float constant;
};

static bool read_constant(const struct accelq_op *op, float *constant)
{
	const struct accelq_attr *attr = accelq_op_attr(op, "constant_values");

	for (size_t i = 0; attr && !attr->ints && i < attr->count; i++) {
		float value = attr->floats ? (float)attr->floats[i] : (float)(int8_t)attr->bytes[i];

		if (i && value != *constant)
			return false;
		*constant = value;
	}
	return op->output->type != ACCELQ_INT8 || (*constant >= INT8_MIN && *constant <= INT8_MAX);
}

static const char *read_pad(const struct accelq_op *op, struct pad *p)
{
	static const char *const modes[] = { "CONSTANT", "EDGE", "SYMMETRIC", "REFLECT" };
	const struct accelq_attr *amounts = accelq_op_attr(op, "paddings");

	*p = (struct pad){ .out = op->output };
	if (op->num_inputs != 1 || op->inputs[0]->type != p->out->type ||
	    op->inputs[0]->num_dims != p->out->num_dims)
		return "it must have one input, with the same type and rank as its output";
	if (!amounts || !amounts->ints || amounts->count != 2 * (size_t)p->out->num_dims)
		return "its paddings are missing, or there are not two for each dimension";

	p->in = op->inputs[0];
	p->amounts = amounts->ints;
	for (size_t d = 0; d < p->out->num_dims; d++) {
		int64_t added = (int64_t)p->out->shape[d] - p->in->shape[d];
		int64_t before = p->amounts[2 * d];

		if (before < 0 || before > added || p->amounts[2 * d + 1] != added - before)
			return "its output's shape does not match its paddings";
		if (added)
			p->last = d;
	}

	while (p->mode < MODES && strcmp(op_text(op, "mode", "CONSTANT"), modes[p->mode]) != 0)
		p->mode++;
	if (p->mode == MODES)
		return "its mode is not supported";
	if (p->mode == CONSTANT && !read_constant(op, &p->constant))
		return "its constant_values differ, or are out of range";
	return NULL;
}

static const char *check_pad(const struct accelq_op *op, void *data)
{
	struct pad p;

	return read_pad(op, &p) ?: op_check_numbers(op, OP_ARGS("input"));
}

static void fill(const struct pad *p, void *to, size_t bytes)
{
	if (p->out->type == ACCELQ_INT8)
		memset(to, (int)p->constant, bytes);
	else
		for (size_t i = 0; i < bytes / sizeof(float); i++)
			((float *)to)[i] = p->constant;
}

/* Returns the index in the input that stands for @index, which lies outside it. */
static int64_t mirror(enum pad_mode mode, int64_t index, int64_t length)
{
	int64_t distance = index < 0 ? -index : index - length + 1;
	int64_t inward = mode == EDGE ? 0 : MIN(distance - (mode == SYMMETRIC), length - 1);

	return index < 0 ? inward : length - 1 - inward;
}

/* The input is placed first, so that the padding can be copied from the output itself. */
static void pad_dimension(const struct pad *p, size_t d, char *to, const char *from)
{
	const int64_t length = p->in->shape[d], before = p->amounts[2 * d];
	const int64_t step = p->out->strides[d], after = p->amounts[2 * d + 1];
	char *middle = to + before * step;

	if (d == p->last)
		memcpy(middle, from, length * step);
	for (int64_t i = 0; d < p->last && i < length; i++)
		pad_dimension(p, d + 1, middle + i * step, from + i * p->in->strides[d]);

	if (p->mode == CONSTANT) {
		fill(p, to, before * step);
		fill(p, middle + length * step, after * step);
		return;
	}
	for (int64_t i = -before; i < 0; i++)
		memcpy(middle + i * step, middle + mirror(p->mode, i, length) * step, step);
	for (int64_t i = length; i < length + after; i++)
		memcpy(middle + i * step, middle + mirror(p->mode, i, length) * step, step);
}

static int run_pad(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	struct pad p;

	if (read_pad(op, &p))
		return -EINVAL;
	pad_dimension(&p, 0, output, inputs[0]);
	op_rescale(p.out, output, p.in, output, p.out->elements);
	return 0;
}

const struct accelq_operator ops_pad[] = {
	{ .type = "pad", .check = check_pad, .run = run_pad },
	{ .type = "pad-fix", .check = check_pad, .run = run_pad },
	{},
};
