/* SPDX-License-Identifier: MIT */
/* What the built-in operators share. A string that is returned says why a check fails. */
#ifndef LIBSCHED_OPS_COMMON_H
#define LIBSCHED_OPS_COMMON_H

#include <stdbool.h>

#include "libsched/graph/ops/ops.h"

/* Each ends with an entry that has no type. */
extern const struct accelq_operator ops_layout[], ops_math[], ops_priorbox[], ops_quantize[],
	ops_transpose[];

/* A tensor seen from one dimension: the elements before it, along it and after it. */
struct op_axis {
	unsigned int dim;
	size_t outer, length, inner;
};

/* @fallback if the attribute is missing; INT64_MIN, which no check accepts, if it is no integer. */
int64_t op_int(const struct accelq_op *op, const char *key, int64_t fallback);

/* Splits @tensor at the attribute "axis"; false if it has no such dimension. */
bool op_axis(const struct accelq_op *op, const struct accelq_tensor_info *tensor,
	     struct op_axis *axis);

/* One input, with as many elements as the output. */
const char *op_check_elementwise(const struct accelq_op *op);

#endif
