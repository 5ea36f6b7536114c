/* SPDX-License-Identifier: MIT */
/* What the built-in operators share. A string that is returned says why a check fails. */
#ifndef LIBSCHED_OPS_COMMON_H
#define LIBSCHED_OPS_COMMON_H

#include <stdbool.h>

#include "libsched/graph/ops/ops.h"

/* Each ends with an entry that has no type. */
extern const struct accelq_operator ops_binary[], ops_conv[], ops_gather[], ops_layout[],
	ops_math[], ops_matmul[], ops_pad[], ops_pool[], ops_priorbox[], ops_quantize[],
	ops_reduce[], ops_resize[], ops_transpose[];

/* This is a list of names of arguments. */
#define OP_ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A tensor seen from one dimension: the elements before it, along it and after it. */
struct op_axis {
	unsigned int dim;
	size_t outer, length, inner;
};

/* @fallback if the attribute is missing; INT64_MIN, which no check accepts, if it is no integer. */
int64_t op_int(const struct accelq_op *op, const char *key, int64_t fallback);

/* These return @fallback if the attribute is missing, and NaN or "?" if it is of another kind. */
float op_real(const struct accelq_op *op, const char *key, double fallback);
const char *op_text(const struct accelq_op *op, const char *key, const char *fallback);

/* Returns the index among all inputs of the argument's input @n, or -1. */
int op_arg(const struct accelq_op *op, const char *arg, unsigned int n);

/* Splits @tensor at @dim, which counts from the end if negative. False if there is no such one. */
bool op_split(const struct accelq_tensor_info *tensor, int64_t dim, struct op_axis *axis);

/* Splits @tensor at the attribute "axis". */
bool op_axis(const struct accelq_op *op, const struct accelq_tensor_info *tensor,
	     struct op_axis *axis);

/* One input, with as many elements as the output. */
const char *op_check_elementwise(const struct accelq_op *op);

/* All of its tensors are float. */
const char *op_check_floats(const struct accelq_op *op);

/*
 * Copies @count elements of @in's fix point, and gives them @out's with halves rounded up. Both
 * have one type. @to may equal @from.
 */
void op_rescale(const struct accelq_tensor_info *out, void *to, const struct accelq_tensor_info *in,
		const void *from, size_t count);

#endif
