/* SPDX-License-Identifier: MIT */
/*
 * This file divides a tensor into extents. An extent spans those inner dimensions of the tensor
 * that have no gaps.
 */
#ifndef LIBSCHED_BASE_EXTENTS_H
#define LIBSCHED_BASE_EXTENTS_H

#include "libsched/include/accelq.h"

/**
 * struct extents - how a tensor divides into extents
 * @count: The tensor has this many extents.
 * @length: Each extent has this many elements.
 * @outer: This many dimensions lie outside an extent.
 */
struct extents {
	size_t count;
	size_t length;
	unsigned int outer;
};

static inline struct extents extents_of(const struct accelq_tensor_info *info)
{
	size_t length = 1;
	unsigned int d = info->num_dims;

	while (d &&
	       (info->strides[d - 1] == length * info->element_size || info->shape[d - 1] == 1))
		length *= info->shape[--d];
	return (struct extents){ .count = info->elements / length, .length = length, .outer = d };
}

/* Returns the byte at which extent @n starts. */
static inline size_t extent_offset(const struct accelq_tensor_info *info, struct extents extents,
				   size_t n)
{
	size_t offset = 0;

	for (unsigned int d = extents.outer; d--; n /= info->shape[d])
		offset += n % info->shape[d] * info->strides[d];
	return offset;
}

#endif
