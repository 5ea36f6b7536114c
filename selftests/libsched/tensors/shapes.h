/* SPDX-License-Identifier: GPL-2.0-only */
/* Descriptions of tensors that belong to no model. */
#ifndef SELFTESTS_SHAPES_H
#define SELFTESTS_SHAPES_H

#include <math.h>

#include "libsched/include/accelq.h"

/* Lays out @info's shape, with @gap spare elements after each step of dimension @gap_dim. */
static inline struct accelq_tensor_info *lay_out(struct accelq_tensor_info *info,
						 unsigned int gap_dim, unsigned int gap)
{
	static const uint32_t sizes[] = { 1, 1, 2, 2, 4, 4, 8, 8, 4 };
	uint32_t stride = sizes[info->type];

	info->name = "test";
	info->scale = ldexpf(1, -info->fix_point);
	info->element_size = stride;
	info->size = stride;
	info->elements = 1;
	for (info->num_dims = 0; info->shape[info->num_dims];)
		info->elements *= info->shape[info->num_dims++];
	for (unsigned int d = info->num_dims; d--; stride *= info->shape[d]) {
		stride += d == gap_dim ? gap * info->element_size : 0;
		info->strides[d] = stride;
		info->size += (info->shape[d] - 1) * stride;
	}
	return info;
}

/* A dense one, which lives until the end of the block. */
#define SHAPE(element, point, ...)                                        \
	lay_out(&(struct accelq_tensor_info){ .type = element,            \
					      .fix_point = point,         \
					      .shape = { __VA_ARGS__ } }, \
		0, 0)

#endif
