// SPDX-License-Identifier: MIT
/* The maximum or the average of a window. Padding never counts towards a maximum. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/sink.h"
#include "libsched/graph/ops/window.h"

struct pool {
	struct op_window window;
	bool maximum;
	size_t channels;
	bool counts_padding, counts_beyond; /* These say what a float average divides by. */
	float reciprocal; /* An int8 average multiplies by this instead. */
};

/* The rows or columns from @first up to @end are under the window. An average divides by @count. */
struct extent {
	int64_t first, end, count;
};

/* The DPU cannot divide, so it multiplies by a small number and shifts. */
static float dpu_reciprocal(int64_t height, int64_t width)
{
	static const float squares[] = { [3] = 7.0F / 64,
					 [5] = 10.0F / 256,
					 [6] = 7.0F / 256,
					 [7] = 21.0F / 1024,
					 [14] = 21.0F / 4096 };
	const double area = (double)height * (double)width;
	float best = 0, least_error = 1;

	if (height == width && width <= 14 && squares[width])
		return squares[width];
	for (int shift = 0; shift < ceil(log2(area * 128)); shift++) {
		double guess = ldexp(round(ldexp(1, shift) / area), -shift);
		double error = fabs(guess - 1.0F / (float)area);

		if (error < least_error) {
			best = (float)guess;
			least_error = (float)error;
		}
	}
	return best;
}

static const char *read_pool(const struct accelq_op *op, struct pool *p)
{
	const char *type = op_text(op, "type", strcmp(op->type, "maxpool2d") ? "AVG" : "MAX");
	const struct accelq_attr *kernel = accelq_op_attr(op, "kernel");
	const bool global = op_int(op, "global", 0) == 1;
	struct op_slide *y = &p->window.y, *x = &p->window.x;
	const char *why;

	*p = (struct pool){ .maximum = !strcmp(type, "MAX"),
			    .channels = op->output->shape[3],
			    .counts_padding = op_int(op, "count_include_pad", 1),
			    .counts_beyond = op_int(op, "count_include_invalid", 1) };
	if (op->num_inputs != 1 || op->inputs[0]->type != op->output->type)
		return "it must have one input, of the same type as its output";
	if (!p->maximum && strcmp(type, "AVG") != 0)
		return "its type is neither MAX nor AVG";

	if (global) {
		y->kernel = op->inputs[0]->shape[1];
		x->kernel = op->inputs[0]->shape[2];
	} else if (kernel && kernel->ints && kernel->count == 2) {
		x->kernel = kernel->ints[0];
		y->kernel = kernel->ints[1];
	}
	why = op_window_read(op, op->inputs[0], &p->window);
	if (why)
		return why;
	if (op->inputs[0]->shape[3] != p->channels || y->dilation != 1 || x->dilation != 1)
		return "it has a dilation, or its input and output differ in channels";

	p->reciprocal = dpu_reciprocal(y->kernel, x->kernel);
	return NULL;
}

static const char *check_pool(const struct accelq_op *op, void *data)
{
	struct pool p;

	return read_pool(op, &p) ?: op_check_sink(op, OP_ARGS("input"));
}

static struct extent extent_of(const struct pool *p, const struct op_slide *s, int64_t at)
{
	int64_t start = at * s->stride - s->before, end = start + s->kernel;
	struct extent e = { MAX(start, 0), MIN(end, s->in), s->kernel };

	if (!p->counts_padding)
		e.count = e.end - e.first;
	else if (!p->counts_beyond)
		e.count = MIN(end, s->in + s->after) - start;
	return e;
}

/* Pools @count channels, of which the first is element @at of an image's first pixel. */
static __always_inline void pool_channels(const struct pool *p, const void *input, size_t at,
					  struct extent y, struct extent x, float *restrict to,
					  size_t count, bool fixed)
{
	const float divisor = (float)y.count * (float)x.count, reciprocal = p->reciprocal;
	const bool maximum = p->maximum;

	for (size_t i = 0; i < count; i++)
		to[i] = maximum ? -INFINITY : 0;
	for (int64_t row = y.first; row < y.end; row++) {
		for (int64_t column = x.first; column < x.end; column++) {
			size_t pixel = at + (row * p->window.x.in + column) * p->channels;

			for (size_t i = 0; maximum && i < count; i++)
				to[i] = MAX(op_element(input, pixel + i, fixed), to[i]);
			for (size_t i = 0; !maximum && i < count; i++)
				to[i] += op_element(input, pixel + i, fixed);
		}
	}
	for (size_t i = 0; !maximum && i < count; i++)
		to[i] = fixed ? to[i] * reciprocal : to[i] / divisor;
}

static __always_inline void pool_row(const struct pool *p, const void *input, int64_t row,
				     struct op_sink *sink, bool fixed)
{
	const struct op_window *w = &p->window;
	const size_t image = row / w->y.out * w->y.in * w->x.in * p->channels;
	const struct extent y = extent_of(p, &w->y, row % w->y.out);

	for (int64_t column = 0; column < w->x.out; column++) {
		for (size_t first = 0; first < p->channels; first += FIXED_CHUNK) {
			size_t count = MIN(FIXED_CHUNK, p->channels - first);

			pool_channels(p, input, image + first, y, extent_of(p, &w->x, column),
				      op_sink_take(sink, count), count, fixed);
		}
	}
}

static int run_pool(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	struct op_sink sink;
	struct pool p;

	if (read_pool(op, &p))
		return -EINVAL;

	op_sink_init(&sink, op, output, op->inputs[0]->fix_point);
	for (int64_t row = 0; row < op->output->shape[0] * p.window.y.out; row++) {
		if (op->output->type == ACCELQ_INT8)
			pool_row(&p, inputs[0], row, &sink, true);
		else
			pool_row(&p, inputs[0], row, &sink, false);
	}
	op_sink_flush(&sink);
	return 0;
}

const struct accelq_operator ops_pool[] = {
	{ .type = "avgpool2d", .check = check_pool, .run = run_pool },
	{ .type = "maxpool2d", .check = check_pool, .run = run_pool },
	{ .type = "pool-fix", .check = check_pool, .run = run_pool },
	{},
};
