/* SPDX-License-Identifier: MIT */
/* A tensor as a series of runs, where a run is the inner dimensions that have no gaps. */
#ifndef LIBSCHED_RUNS_H
#define LIBSCHED_RUNS_H

#include "libsched/include/accelq.h"

struct runs {
	size_t count;
	size_t length; /* in elements */
	unsigned int outer; /* how many dimensions lie outside a run */
};

static inline struct runs runs_of(const struct accelq_tensor_info *info)
{
	struct runs runs = { .length = 1, .outer = info->num_dims };

	while (runs.outer && (info->strides[runs.outer - 1] == runs.length * info->element_size ||
			      info->shape[runs.outer - 1] == 1))
		runs.length *= info->shape[--runs.outer];
	runs.count = info->elements / runs.length;
	return runs;
}

/* Where run @n starts, in bytes. */
static inline size_t runs_offset(const struct accelq_tensor_info *info, struct runs runs, size_t n)
{
	size_t offset = 0;

	for (unsigned int d = runs.outer; d--; n /= info->shape[d])
		offset += n % info->shape[d] * info->strides[d];
	return offset;
}

#endif
