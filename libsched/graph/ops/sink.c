// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "libsched/graph/ops/sink.h"

#define DPU_LEAKY_SLOPE (26.0 / 256)

const char *op_check_numbers(const struct accelq_op *op, const char *const *args)
{
	enum accelq_type type = op->output->type;

	if (type != ACCELQ_FLOAT32 && type != ACCELQ_INT8)
		return "its output must be float or int8";
	for (; *args; args++)
		for (uint32_t i = 0; i < op->num_inputs; i++)
			if (!strcmp(op->input_args[i], *args) && op->inputs[i]->type != type)
				return "an input differs from its output in type";
	return NULL;
}

/* @six is a real 6 in the units of the values. */
static bool read_nonlinear(const struct accelq_op *op, float six, struct op_sink *sink)
{
	const char *name = op_text(op, "nonlinear", "");
	int64_t shift = op_int(op, "prelu_shift", 0);

	sink->slope = 0;
	sink->ceiling = INFINITY;
	if (!*name || !strcmp(name, "NONE"))
		sink->slope = 1;
	else if (!strcmp(name, "RELU6"))
		sink->ceiling = six;
	else if (!strcmp(name, "LEAKYRELU"))
		sink->slope = op_real(op, "LEAKYRELU_alpha", DPU_LEAKY_SLOPE);
	else if (!strcmp(name, "PRELU") && shift >= 0 && shift < 64)
		sink->slope = ldexpf((float)op_int(op, "prelu_in", 0), -(int)shift);
	else if (strcmp(name, "RELU") != 0)
		return false;
	return isfinite(sink->slope) && (op->output->type == ACCELQ_INT8 || sink->slope == 1);
}

const char *op_check_sink(const struct accelq_op *op, const char *const *args)
{
	struct op_sink sink;

	if (!read_nonlinear(op, 0, &sink))
		return "the activation in its nonlinear attribute is not supported";
	return op_check_numbers(op, args);
}

void op_sink_init(struct op_sink *sink, const struct accelq_op *op, void *output, int fix_point)
{
	sink->to = output;
	sink->count = 0;
	fixed_format_init(&sink->format, op->output->type, op->output->fix_point - fix_point,
			  FIXED_HALF_UP);
	read_nonlinear(op, ldexpf(6, fix_point), sink);
}

void op_sink_flush(struct op_sink *sink)
{
	const float slope = sink->slope, ceiling = sink->ceiling;
	const size_t count = sink->count;
	float *values = sink->pending;

	for (size_t i = 0; slope != 1 && i < count; i++) {
		float value = values[i] * (values[i] < 0 ? slope : 1);

		values[i] = value < ceiling ? value : ceiling;
	}
	fixed_from_float(&sink->format, sink->to, values, count);
	sink->to += count;
	sink->count = 0;
}
