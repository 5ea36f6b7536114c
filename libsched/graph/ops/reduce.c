// SPDX-License-Identifier: MIT
/* Reductions and normalisations of float tensors along some of their dimensions. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/common.h"

#define L2_EPSILON 0.000000000001

/* Takes the dimensions that "axis" lists as one. If it lists none, that is the last. */
static const char *read_axes(const struct accelq_op *op, struct op_axis *axes)
{
	const struct accelq_attr *list = accelq_op_attr(op, "axis");
	const struct accelq_tensor_info *in;
	unsigned int mask = 0;

	*axes = (struct op_axis){ .outer = 1, .length = 1, .inner = 1 };
	if (op->num_inputs != 1)
		return "it must have one input";

	in = op->inputs[0];
	for (size_t i = 0; list && i < list->count; i++) {
		struct op_axis axis;

		if (!list->ints || !op_split(in, list->ints[i], &axis))
			return "its axis is out of range";
		mask |= 1U << axis.dim;
	}
	mask = mask ?: 1U << (in->num_dims - 1);

	for (unsigned int d = 0; d < in->num_dims; d++) {
		bool listed = mask >> d & 1;

		if (listed && axes->inner > 1 && in->shape[d] > 1)
			return "its axes are not adjacent";
		if (listed)
			axes->length *= in->shape[d];
		else
			*(axes->length > 1 ? &axes->inner : &axes->outer) *= in->shape[d];
	}
	return op_check_floats(op);
}

static const char *check_reduction(const struct accelq_op *op, void *data)
{
	struct op_axis axes;
	const char *why = read_axes(op, &axes);

	if (!why && op->output->elements != axes.outer * axes.inner)
		why = "its output's size does not match its input and its axis";
	return why;
}

static __always_inline void reduce(float *restrict to, const float *restrict from, size_t length,
				   size_t inner, bool maximum)
{
	memcpy(to, from, inner * sizeof(*to));
	for (size_t k = 1; maximum && k < length; k++)
		for (size_t i = 0; i < inner; i++)
			to[i] = MAX(from[k * inner + i], to[i]);
	for (size_t k = 1; !maximum && k < length; k++)
		for (size_t i = 0; i < inner; i++)
			to[i] += from[k * inner + i];
}

static int run_reduction(const struct accelq_op *op, const void *const *inputs, void *output,
			 void *data)
{
	const bool maximum = !strcmp(op->type, "reduction_max");
	const bool mean = !strcmp(op->type, "reduction_mean");
	const float *from = inputs[0];
	struct op_axis axes;
	float *to = output;

	read_axes(op, &axes);
	for (size_t n = 0; n < axes.outer; n++, to += axes.inner) {
		if (axes.inner == 1)
			reduce(to, from, axes.length, 1, maximum);
		else
			reduce(to, from, axes.length, axes.inner, maximum);
		for (size_t i = 0; mean && i < axes.inner; i++)
			to[i] /= (float)axes.length;
		from += axes.length * axes.inner;
	}
	return 0;
}

static const char *check_l2(const struct accelq_op *op, void *data)
{
	struct op_axis axes;

	return op_check_elementwise(op) ?: read_axes(op, &axes);
}

static __always_inline void normalize(float *restrict to, const float *restrict from, size_t length,
				      size_t step, float epsilon)
{
	float sum = 0, norm;

	for (size_t k = 0; k < length; k++)
		sum += from[k * step] * from[k * step];
	norm = sqrtf(MAX(sum, epsilon));
	for (size_t k = 0; k < length; k++)
		to[k * step] = from[k * step] / norm;
}

static int run_l2(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	const float epsilon = op_real(op, "epsilon", L2_EPSILON), *from = inputs[0];
	struct op_axis axes;
	float *to = output;

	read_axes(op, &axes);
	for (size_t at = 0; at < op->output->elements; at += axes.length * axes.inner) {
		if (axes.inner == 1)
			normalize(to + at, from + at, axes.length, 1, epsilon);
		for (size_t i = at; axes.inner > 1 && i < at + axes.inner; i++)
			normalize(to + i, from + i, axes.length, axes.inner, epsilon);
	}
	return 0;
}

static const char *check_batchnorm(const struct accelq_op *op, void *data)
{
	int input = op_arg(op, "input", 0);
	struct op_axis axis;

	if (input < 0 || op->inputs[input]->elements != op->output->elements)
		return "it must have an input of the same size as its output";
	if (!op_axis(op, op->output, &axis) || !(op_real(op, "epsilon", NAN) >= 0))
		return "its axis or epsilon is missing or out of range";
	for (const char *const *arg = OP_ARGS("gamma", "beta", "moving_mean", "moving_var"); *arg;
	     arg++) {
		input = op_arg(op, *arg, 0);
		if (input < 0 || op->inputs[input]->elements != axis.length)
			return "a parameter is missing, or does not match the length of its axis";
	}
	return op_check_floats(op);
}

static void scale_slab(float *restrict to, const float *restrict from, const float *factor,
		       const float *offset, size_t length, size_t inner)
{
	for (size_t k = 0; inner == 1 && k < length; k++)
		to[k] = from[k] * factor[k] + offset[k];
	for (size_t k = 0; inner > 1 && k < length; k++)
		for (size_t i = k * inner; i < (k + 1) * inner; i++)
			to[i] = from[i] * factor[k] + offset[k];
}

static int run_batchnorm(const struct accelq_op *op, const void *const *inputs, void *output,
			 void *data)
{
	const float *gamma = inputs[op_arg(op, "gamma", 0)], *beta = inputs[op_arg(op, "beta", 0)];
	const float *mean = inputs[op_arg(op, "moving_mean", 0)];
	const float *variance = inputs[op_arg(op, "moving_var", 0)];
	const float *from = inputs[op_arg(op, "input", 0)], epsilon = op_real(op, "epsilon", 0);
	struct op_axis axis;
	float *factor;

	op_axis(op, op->output, &axis);
	factor = calloc(2 * axis.length, sizeof(*factor));
	if (!factor)
		return -ENOMEM;

	for (size_t k = 0; k < axis.length; k++) {
		float inverse = 1 / sqrtf(variance[k] + epsilon);

		factor[k] = inverse * gamma[k];
		factor[axis.length + k] = beta[k] - mean[k] * inverse * gamma[k];
	}
	for (size_t at = 0; at < op->output->elements; at += axis.length * axis.inner)
		scale_slab((float *)output + at, from + at, factor, factor + axis.length,
			   axis.length, axis.inner);
	free(factor);
	return 0;
}

const struct accelq_operator ops_reduce[] = {
	{ .type = "batchnorm", .check = check_batchnorm, .run = run_batchnorm },
	{ .type = "l2_normalize", .check = check_l2, .run = run_l2 },
	{ .type = "reduction_max", .check = check_reduction, .run = run_reduction },
	{ .type = "reduction_mean", .check = check_reduction, .run = run_reduction },
	{ .type = "reduction_sum", .check = check_reduction, .run = run_reduction },
	{},
};
