// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/view.h"

/* A call of memcpy() pays from this many bytes on. */
#define LONG_RUN 16

/* Dimensions that continue each other are merged, so that runs are as long as they can be. */
void op_view_add(struct op_view *view, size_t length, ptrdiff_t step)
{
	unsigned int d = view->num_dims;

	if (length == 1)
		return;
	if (d && view->step[d - 1] == step * (ptrdiff_t)length) {
		view->length[d - 1] *= length;
		view->step[d - 1] = step;
		return;
	}
	view->length[d] = length;
	view->step[d] = step;
	view->num_dims++;
}

bool op_view_broadcast(struct op_view *view, const uint32_t *in, unsigned int in_dims,
		       const uint32_t *out, unsigned int out_dims)
{
	ptrdiff_t inner = 1;

	*view = (struct op_view){};
	for (; in_dims > out_dims; in_dims--)
		if (*in++ != 1)
			return false;
	for (unsigned int d = 0; d < in_dims; d++)
		inner *= in[d];

	for (unsigned int d = 0; d < out_dims; d++) {
		uint32_t length = d < out_dims - in_dims ? 1 : *in++;

		if (length != 1 && length != out[d])
			return false;
		inner /= length;
		op_view_add(view, out[d], length == 1 ? 0 : inner);
	}
	return true;
}

static ptrdiff_t locate(const struct op_view *view, size_t n, size_t *position)
{
	ptrdiff_t index = view->first;

	for (unsigned int d = view->num_dims; d--; n /= view->length[d]) {
		position[d] = n % view->length[d];
		index += (ptrdiff_t)position[d] * view->step[d];
	}
	return index;
}

ptrdiff_t op_view_index(const struct op_view *view, size_t n)
{
	size_t position[ACCELQ_MAX_DIMS];

	return locate(view, n, position);
}

/* This is inlined with each usual @size, so that no memcpy() is called for single elements. */
static __always_inline void copy(const struct op_view *view, char *restrict to,
				 const char *restrict from, size_t size, size_t start, size_t count)
{
	const unsigned int last = view->num_dims ? view->num_dims - 1 : 0;
	const size_t length = view->num_dims ? view->length[last] : 1;
	const ptrdiff_t step = view->step[last];
	size_t position[ACCELQ_MAX_DIMS] = {};
	ptrdiff_t index = locate(view, start, position);
	size_t skipped = position[last];

	for (; count; skipped = 0) {
		const char *at = from + index * (ptrdiff_t)size;
		size_t run = MIN(count, length - skipped);

		if (step == 1 && run * size >= LONG_RUN)
			memcpy(to, at, run * size);
		else if (!step)
			for (size_t i = 0; i < run; i++)
				memcpy(to + i * size, at, size);
		else
			for (size_t i = 0; i < run; i++)
				memcpy(to + i * size, at + (ptrdiff_t)(i * size) * step, size);
		to += run * size;
		count -= run;

		index -= (ptrdiff_t)skipped * step;
		for (unsigned int d = last; d--; position[d] = 0) {
			index += view->step[d];
			if (++position[d] < view->length[d])
				break;
			index -= (ptrdiff_t)view->length[d] * view->step[d];
		}
	}
}

void op_view_copy(const struct op_view *view, void *to, const void *from, size_t size, size_t start,
		  size_t count)
{
	if (size == 1)
		copy(view, to, from, 1, start, count);
	else if (size == 4)
		copy(view, to, from, 4, start, count);
	else
		copy(view, to, from, size, start, count);
}
