/* SPDX-License-Identifier: MIT */
/* A view lists some of a tensor's elements in a new order, which may repeat them. */
#ifndef LIBSCHED_OPS_VIEW_H
#define LIBSCHED_OPS_VIEW_H

#include "libsched/graph/ops/common.h"

/* A zeroed view has the tensor's first element only. @first and @step count elements. */
struct op_view {
	ptrdiff_t first;
	unsigned int num_dims;
	size_t length[ACCELQ_MAX_DIMS];
	ptrdiff_t step[ACCELQ_MAX_DIMS];
};

/* Adds a dimension inside those that the view has. */
void op_view_add(struct op_view *view, size_t length, ptrdiff_t step);

/*
 * Spreads the first @in_dims of @in over the first @out_dims of @out, as NumPy broadcasts. Returns
 * false if the shapes do not allow that.
 */
bool op_view_broadcast(struct op_view *view, const uint32_t *in, unsigned int in_dims,
		       const uint32_t *out, unsigned int out_dims);

/* Returns the index in the tensor of the view's element @n. */
ptrdiff_t op_view_index(const struct op_view *view, size_t n);

/* Copies @count elements of @size bytes, beginning with the view's element @start. */
void op_view_copy(const struct op_view *view, void *to, const void *from, size_t size, size_t start,
		  size_t count);

#endif
