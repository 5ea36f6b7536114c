// SPDX-License-Identifier: MIT
/* Activations, softmax and argmax. */
#include <math.h>
#include <sys/param.h>

#include "libsched/graph/ops/common.h"

/* The DPU's 1/6, in units of 2^-14. */
#define ONE_SIXTH 2731
#define MAX_SHIFT 40

static const char *check_type(const struct accelq_op *op, enum accelq_type type)
{
	const char *why = op_check_elementwise(op);

	if (!why && (op->inputs[0]->type != type || op->output->type != type))
		why = type == ACCELQ_INT8 ? "its tensors must be int8" :
					    "its tensors must be float";
	return why;
}

static const char *check_float(const struct accelq_op *op, void *data)
{
	return check_type(op, ACCELQ_FLOAT32);
}

static float hard_sigmoid(float x)
{
	return (float)(fmin(6, fmax(0, x + 3.0)) / 6);
}

static float sigmoid(float x)
{
	return 1 / (1 + expf(-x));
}

static float relu(float x)
{
	return x > 0 ? x : 0;
}

static float relu6(float x)
{
	return MIN(relu(x), 6);
}

static float hard_swish(float x)
{
	return x * relu6(x + 3) / 6;
}

static float swish(float x)
{
	return x * sigmoid(x);
}

static float negate(float x)
{
	return -x;
}

#define DEFINE_ACTIVATION(function)                                                      \
	static int run_##function(const struct accelq_op *op, const void *const *inputs, \
				  void *output, void *data)                              \
	{                                                                                \
		for (size_t i = 0; i < op->output->elements; i++)                        \
			((float *)output)[i] = function(((const float *)inputs[0])[i]);  \
		return 0;                                                                \
	}

DEFINE_ACTIVATION(cosf)
DEFINE_ACTIVATION(expf)
DEFINE_ACTIVATION(hard_sigmoid)
DEFINE_ACTIVATION(hard_swish)
DEFINE_ACTIVATION(negate)
DEFINE_ACTIVATION(relu)
DEFINE_ACTIVATION(relu6)
DEFINE_ACTIVATION(sigmoid)
DEFINE_ACTIVATION(sinf)
DEFINE_ACTIVATION(swish)
DEFINE_ACTIVATION(tanhf)

static const char *check_leaky_relu(const struct accelq_op *op, void *data)
{
	return isnan(op_real(op, "alpha", NAN)) ? "its alpha is missing" : check_float(op, data);
}

static int run_leaky_relu(const struct accelq_op *op, const void *const *inputs, void *output,
			  void *data)
{
	const float alpha = op_real(op, "alpha", 0), *from = inputs[0];

	for (size_t i = 0; i < op->output->elements; i++)
		((float *)output)[i] = from[i] * (from[i] < 0 ? alpha : 1);
	return 0;
}

static const char *check_clamp(const struct accelq_op *op, void *data)
{
	if (!(op_real(op, "min", NAN) <= op_real(op, "max", NAN)))
		return "its min or max is missing, or its min is greater than its max";
	return check_float(op, data);
}

static int run_clamp(const struct accelq_op *op, const void *const *inputs, void *output,
		     void *data)
{
	const float min = op_real(op, "min", 0), max = op_real(op, "max", 0), *from = inputs[0];

	for (size_t i = 0; i < op->output->elements; i++)
		((float *)output)[i] = MIN(max, MAX(min, from[i]));
	return 0;
}

static const char *check_hard_sigmoid_fix(const struct accelq_op *op, void *data)
{
	int64_t in = op_int(op, "hsigmoid_in", INT64_MIN);
	int64_t shift = op_int(op, "shift_hsigmoid", INT64_MIN);

	if (in < -MAX_SHIFT || in > MAX_SHIFT || shift < -MAX_SHIFT || shift > MAX_SHIFT)
		return "its hsigmoid_in or shift_hsigmoid is missing or out of range";
	return check_type(op, ACCELQ_INT8);
}

static int run_hard_sigmoid_fix(const struct accelq_op *op, const void *const *inputs, void *output,
				void *data)
{
	double three = ldexp(3, (int)op_int(op, "hsigmoid_in", 0));
	double scale = ldexp(1, -(int)op_int(op, "shift_hsigmoid", 0));
	const int8_t *from = inputs[0];
	int8_t table[256], *to = output;

	for (int value = INT8_MIN; value <= INT8_MAX; value++) {
		double sum = fmin(0x1p32, fmax(0, (value + three) * ONE_SIXTH));

		table[(uint8_t)value] = (int8_t)fmin(INT8_MAX, round(sum * scale));
	}
	for (size_t i = 0, count = op->output->elements; i < count; i++)
		to[i] = table[(uint8_t)from[i]];
	return 0;
}

static const char *check_softmax(const struct accelq_op *op, void *data)
{
	struct op_axis axis;

	if (!op_axis(op, op->output, &axis))
		return "its axis is missing or out of range";
	return check_float(op, data);
}

static void softmax(float *to, const float *from, size_t end, size_t step)
{
	float max = from[0], sum = 0;

	for (size_t i = step; i < end; i += step)
		max = MAX(max, from[i]);
	for (size_t i = 0; i < end; i += step) {
		to[i] = expf(from[i] - max);
		sum += to[i];
	}
	for (size_t i = 0; i < end; i += step)
		to[i] /= sum;
}

static int run_softmax(const struct accelq_op *op, const void *const *inputs, void *output,
		       void *data)
{
	struct op_axis axis;
	size_t slab;

	op_axis(op, op->output, &axis);
	slab = axis.length * axis.inner;
	for (size_t start = 0; start < op->output->elements; start += slab)
		for (size_t i = start; i < start + axis.inner; i++)
			softmax((float *)output + i, (const float *)inputs[0] + i, slab,
				axis.inner);
	return 0;
}

static const char *check_argmax(const struct accelq_op *op, void *data)
{
	enum accelq_type type = op->output->type;
	struct op_axis axis;

	if (op->num_inputs != 1 || op->inputs[0]->type != ACCELQ_FLOAT32)
		return "it must have one float input";
	if (!op_axis(op, op->inputs[0], &axis))
		return "its axis is missing or out of range";
	if (op->output->elements != axis.outer * axis.inner)
		return "its output's size does not match its input and its axis";
	if (type != ACCELQ_INT32 && type != ACCELQ_FLOAT32)
		return "its output must be int32 or float";
	return NULL;
}

/* Ties go to the lowest index. */
static int run_argmax(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	struct op_axis axis;

	op_axis(op, op->inputs[0], &axis);
	for (size_t i = 0; i < op->output->elements; i++) {
		const float *from = (const float *)inputs[0] +
				    i / axis.inner * axis.length * axis.inner + i % axis.inner;
		size_t best = 0;

		for (size_t k = 1; k < axis.length; k++)
			if (from[k * axis.inner] > from[best * axis.inner])
				best = k;
		if (op->output->type == ACCELQ_INT32)
			((int32_t *)output)[i] = (int32_t)best;
		else
			((float *)output)[i] = (float)best;
	}
	return 0;
}

const struct accelq_operator ops_math[] = {
	{ .type = "argmax", .check = check_argmax, .run = run_argmax },
	{ .type = "aten__cos", .check = check_float, .run = run_cosf },
	{ .type = "aten__sin", .check = check_float, .run = run_sinf },
	{ .type = "clamp", .check = check_clamp, .run = run_clamp },
	{ .type = "cos", .check = check_float, .run = run_cosf },
	{ .type = "exp", .check = check_float, .run = run_expf },
	{ .type = "hard-sigmoid", .check = check_float, .run = run_hard_sigmoid },
	{ .type = "hard-sigmoid-fix",
	  .check = check_hard_sigmoid_fix,
	  .run = run_hard_sigmoid_fix },
	{ .type = "hard-swish", .check = check_float, .run = run_hard_swish },
	{ .type = "leaky-relu", .check = check_leaky_relu, .run = run_leaky_relu },
	{ .type = "neg", .check = check_float, .run = run_negate },
	{ .type = "relu", .check = check_float, .run = run_relu },
	{ .type = "relu6", .check = check_float, .run = run_relu6 },
	{ .type = "sigmoid", .check = check_float, .run = run_sigmoid },
	{ .type = "sin", .check = check_float, .run = run_sinf },
	{ .type = "softmax", .check = check_softmax, .run = run_softmax },
	{ .type = "swish", .check = check_float, .run = run_swish },
	{ .type = "tanh", .check = check_float, .run = run_tanhf },
	{},
};
