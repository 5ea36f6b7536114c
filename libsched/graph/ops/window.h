/* SPDX-License-Identifier: MIT */
/* The window that convolutions and pooling slide over a tensor's height and width. */
#ifndef LIBSCHED_OPS_WINDOW_H
#define LIBSCHED_OPS_WINDOW_H

#include "libsched/graph/ops/common.h"

/* This is the window along the height or the width. Padding comes @before and @after the input. */
struct op_slide {
	int64_t in, out, kernel, stride, dilation, before, after;
};

struct op_window {
	struct op_slide y, x;
	bool transposed;
};

/* The caller has set @transposed, and both kernels. Returns why the attributes do not fit. */
const char *op_window_read(const struct accelq_op *op, const struct accelq_tensor_info *in,
			   struct op_window *window);

/* Returns the input's row or column under tap @k for the output's @at, or -1 for padding. */
static inline int64_t op_window_tap(const struct op_slide *s, bool transposed, int64_t at,
				    int64_t k)
{
	int64_t in = at * s->stride - s->before + k * s->dilation;

	/* XIR's weights are those of an ordinary convolution over the input with zeros between. */
	if (transposed) {
		in = at + s->before - (s->kernel - 1 - k) * s->dilation;
		in = in % s->stride ? -1 : in / s->stride;
	}
	return in >= 0 && in < s->in ? in : -1;
}

#endif
