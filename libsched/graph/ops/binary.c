// SPDX-License-Identifier: MIT
/* Arithmetic element by element, with the inputs broadcast to the output's shape. */
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/sink.h"
#include "libsched/graph/ops/view.h"

enum arithmetic {
	ADD,
	SUB,
	MUL,
	DIV,
	MAXIMUM,
	MINIMUM,
	PRELU,
	UNKNOWN,
};

/* A float operator is named after its arithmetic, and a fixed-point one has it as its "type". */
static enum arithmetic arithmetic_of(const struct accelq_op *op)
{
	static const char *const names[] = { "add", "sub", "mul", "div", "max", "min", "prelu" };
	static const char *const types[] = { "ADD", "SUB", "MUL", "", "MAX", "MIN", "" };
	const char *type = op_text(op, "type", strcmp(op->type, "depthwise-fix") ? "ADD" : "MUL");
	enum arithmetic found = ADD;

	while (found < UNKNOWN && strcmp(op->type, names[found]) != 0)
		found++;
	for (enum arithmetic i = ADD; found == UNKNOWN && *type && i < UNKNOWN; i++)
		if (!strcmp(type, types[i]))
			found = i;
	return found;
}

static bool broadcast(const struct accelq_op *op, uint32_t input, struct op_view *view)
{
	const struct accelq_tensor_info *in = op->inputs[input], *out = op->output;

	return op_view_broadcast(view, in->shape, in->num_dims, out->shape, out->num_dims);
}

static const char *check_binary(const struct accelq_op *op, void *data)
{
	enum arithmetic arithmetic = arithmetic_of(op);
	struct op_view view;

	if (arithmetic == UNKNOWN)
		return "its type is not supported";
	if (op_arg(op, "input", 0) < 0)
		return "it has no input";
	if (op->num_inputs != 2 && (arithmetic == SUB || arithmetic == DIV || arithmetic == PRELU))
		return "it must have two inputs";
	if (op->output->type != ACCELQ_FLOAT32 && (arithmetic == DIV || arithmetic == PRELU))
		return "its tensors must be float";

	for (uint32_t i = 0; i < op->num_inputs; i++) {
		if (op->inputs[i]->type != op->output->type)
			return "an input differs from its output in type";
		if (!broadcast(op, i, &view))
			return "an input cannot be broadcast to its output's shape";
	}
	return op_check_sink(op, OP_ARGS("input"));
}

/* Returns some elements of an input as real values, and uses @room if it needs to. */
static const float *read_input(const struct accelq_op *op, const void *const *inputs,
			       uint32_t input, size_t start, size_t count, float *room)
{
	const struct accelq_tensor_info *in = op->inputs[input];
	const bool whole = in->elements == op->output->elements;
	int8_t bytes[FIXED_CHUNK];
	struct op_view view;

	if (whole && in->type == ACCELQ_FLOAT32)
		return (const float *)inputs[input] + start;
	if (!whole) {
		broadcast(op, input, &view);
		op_view_copy(&view, in->type == ACCELQ_INT8 ? (void *)bytes : room, inputs[input],
			     in->element_size, start, count);
	}
	if (in->type == ACCELQ_INT8)
		fixed_to_float(ACCELQ_INT8, in->scale, room,
			       whole ? (const int8_t *)inputs[input] + start : bytes, count);
	return room;
}

/* The choice stands outside the loops, so that the compiler makes a vector loop of each. */
static void combine(enum arithmetic arithmetic, float *restrict a, const float *restrict b,
		    size_t count)
{
	switch (arithmetic) {
	case ADD:
		for (size_t i = 0; i < count; i++)
			a[i] += b[i];
		break;
	case SUB:
		for (size_t i = 0; i < count; i++)
			a[i] -= b[i];
		break;
	case MUL:
		for (size_t i = 0; i < count; i++)
			a[i] *= b[i];
		break;
	case DIV:
		for (size_t i = 0; i < count; i++)
			a[i] /= b[i];
		break;
	case MAXIMUM:
		for (size_t i = 0; i < count; i++)
			a[i] = MAX(b[i], a[i]);
		break;
	case MINIMUM:
		for (size_t i = 0; i < count; i++)
			a[i] = MIN(b[i], a[i]);
		break;
	default:
		for (size_t i = 0; i < count; i++)
			a[i] *= a[i] < 0 ? b[i] : 1;
	}
}

/* The elements are turned into real values, which float holds exactly. */
static int run_binary(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	const enum arithmetic arithmetic = arithmetic_of(op);
	const uint32_t first = op_arg(op, "input", 0);
	float room[FIXED_CHUNK];
	struct op_sink sink;

	op_sink_init(&sink, op, output, 0);
	for (size_t start = 0; start < op->output->elements; start += FIXED_CHUNK) {
		size_t count = MIN(FIXED_CHUNK, op->output->elements - start);
		float *result = op_sink_take(&sink, count);
		const float *values = read_input(op, inputs, first, start, count, result);

		if (values != result)
			memcpy(result, values, count * sizeof(*result));
		for (uint32_t i = 0; i < op->num_inputs; i++)
			if (i != first)
				combine(arithmetic, result,
					read_input(op, inputs, i, start, count, room), count);
	}
	op_sink_flush(&sink);
	return 0;
}

const struct accelq_operator ops_binary[] = {
	{ .type = "add", .check = check_binary, .run = run_binary },
	{ .type = "depthwise-fix", .check = check_binary, .run = run_binary },
	{ .type = "div", .check = check_binary, .run = run_binary },
	{ .type = "eltwise-fix", .check = check_binary, .run = run_binary },
	{ .type = "max", .check = check_binary, .run = run_binary },
	{ .type = "min", .check = check_binary, .run = run_binary },
	{ .type = "mul", .check = check_binary, .run = run_binary },
	{ .type = "prelu", .check = check_binary, .run = run_binary },
	{ .type = "sub", .check = check_binary, .run = run_binary },
	{},
};
