/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes and runs one use of a built-in operator. */
#ifndef SELFTESTS_TENSORS_OPS_H
#define SELFTESTS_TENSORS_OPS_H

#include <string.h>

#include "libsched/graph/ops/ops.h"
#include "selftests/libsched/tensors/shapes.h"

#define LIST(type, ...) ((const typeof(type)[]){ __VA_ARGS__ })
#define COUNT(type, ...) (sizeof(LIST(type, __VA_ARGS__)) / sizeof(type))
#define INTS(name, ...)                                            \
	{                                                          \
		.key = name, .count = COUNT(int64_t, __VA_ARGS__), \
		.ints = LIST(int64_t, __VA_ARGS__)                 \
	}
#define REALS(name, ...)                                          \
	{                                                         \
		.key = name, .count = COUNT(double, __VA_ARGS__), \
		.floats = LIST(double, __VA_ARGS__)               \
	}
#define TEXT(name, text)                                              \
	{                                                             \
		.key = name, .count = sizeof(text) - 1, .bytes = text \
	}
#define ATTRS(...) LIST(struct accelq_attr, __VA_ARGS__, {})
#define NO_ATTRS LIST(struct accelq_attr, {})
#define INPUTS(...) ((const struct accelq_tensor_info *const[]){ __VA_ARGS__, NULL })
#define DATA(...) ((const void *const[]){ __VA_ARGS__ })
#define F32(...) SHAPE(ACCELQ_FLOAT32, 0, __VA_ARGS__)
#define I8(fix_point, ...) SHAPE(ACCELQ_INT8, fix_point, __VA_ARGS__)

/* Every input is an "input", unless the operator has parameters, which come in XIR's order. */
static inline const char *const *args_of(const char *type)
{
	static const char *const inputs[] = { "input", "input", "input" };
	static const char *const conv[] = { "input", "weights", "bias" };
	static const char *const matmul[] = { "input", "input", "bias" };
	static const char *const norm[] = { "input", "gamma", "beta", "moving_mean", "moving_var" };

	if (strstr(type, "conv2d"))
		return conv;
	if (!strcmp(type, "matmul"))
		return matmul;
	return strcmp(type, "batchnorm") ? inputs : norm;
}

/* Returns the check's complaint, or runs the operator if there is an @output. */
static inline const char *apply(const char *type, const struct accelq_attr *attrs,
				const struct accelq_tensor_info *const *inputs,
				const struct accelq_tensor_info *info, const void *const *data,
				void *output)
{
	struct accelq_op op = { "test", type, 0, 0, inputs, args_of(type), info, attrs };
	const struct accelq_operator *found = ops_find(type);
	const char *why;

	while (inputs[op.num_inputs])
		op.num_inputs++;
	while (attrs[op.num_attrs].key)
		op.num_attrs++;
	why = found->check(&op, found->data);
	if (!why && output && found->run(&op, data, output, found->data))
		return "it failed";
	return why;
}

#define RUN(...) ASSERT_EQ(NULL, apply(__VA_ARGS__))
#define REFUSED(words, ...) EXPECT_NE(NULL, strstr(apply(__VA_ARGS__, NULL, NULL) ?: "", words))
#define EXPECT_NEAR(expected, seen) EXPECT_TRUE(fabs((expected) - (seen)) < 0.000001)

#endif
