// SPDX-License-Identifier: MIT
/* Convolutions in two dimensions: ordinary and depthwise, and each of them transposed. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/matmul.h"
#include "libsched/graph/ops/sink.h"
#include "libsched/graph/ops/window.h"

/*
 * The weights are filters of height, width and @depth channels. An ordinary convolution has one for
 * each output channel. A depthwise one has as many as it makes of each input channel.
 */
struct conv {
	struct op_window window;
	bool depthwise;
	size_t in_channels, out_channels, filters, depth, taps;
	int input, weights, bias; /* These are indices of inputs, and -1 if there is none. */
	int fix_point; /* This is that of a product of an input and a weight. */
	float bias_scale;
};

static const char *read_conv(const struct accelq_op *op, struct conv *c)
{
	const struct accelq_tensor_info *in, *weights;
	const char *why;

	*c = (struct conv){ .window.transposed = strstr(op->type, "transposed"),
			    .depthwise = strstr(op->type, "depthwise"),
			    .input = op_arg(op, "input", 0),
			    .weights = op_arg(op, "weights", 0),
			    .bias = op_arg(op, "bias", 0) };
	if (c->input < 0 || c->weights < 0 || op->inputs[c->weights]->num_dims != 4)
		return "it must have an input, and weights of four dimensions";

	in = op->inputs[c->input];
	weights = op->inputs[c->weights];
	c->window.y.kernel = weights->shape[1];
	c->window.x.kernel = weights->shape[2];
	why = op_window_read(op, in, &c->window);
	if (why)
		return why;

	c->in_channels = in->shape[3];
	c->out_channels = op->output->shape[3];
	c->filters = weights->shape[0];
	c->depth = weights->shape[3];
	c->taps = (size_t)weights->shape[1] * weights->shape[2];
	if (c->depthwise ? c->depth != c->in_channels || c->filters * c->depth != c->out_channels :
			   c->filters != c->out_channels || c->in_channels % c->depth ||
				   c->filters % (c->in_channels / c->depth))
		return "its weights do not match the channels of its input and output";

	c->fix_point = in->fix_point + weights->fix_point;
	if (c->bias < 0)
		return NULL;
	c->bias_scale = ldexpf(1, c->fix_point - op->inputs[c->bias]->fix_point);
	return op->inputs[c->bias]->elements == c->out_channels ?
		       NULL :
		       "its bias does not match its output's channels";
}

static const char *check_conv(const struct accelq_op *op, void *data)
{
	struct conv c;

	return read_conv(op, &c) ?: op_check_sink(op, OP_ARGS("input", "weights", "bias"));
}

/* Gives each tap of an output pixel the index of its first channel in the input, or -1. */
static void find_taps(const struct conv *c, size_t pixel, ptrdiff_t *taps)
{
	const struct op_window *w = &c->window;
	int64_t row = (int64_t)pixel / w->x.out, column = (int64_t)pixel % w->x.out;
	int64_t top = row / w->y.out * w->y.in;

	for (int64_t ky = 0; ky < w->y.kernel; ky++) {
		int64_t y = op_window_tap(&w->y, w->transposed, row % w->y.out, ky);

		for (int64_t kx = 0; kx < w->x.kernel; kx++) {
			int64_t x = y < 0 ? -1 : op_window_tap(&w->x, w->transposed, column, kx);

			*taps++ = x < 0 ? -1 : ((top + y) * w->x.in + x) * (int64_t)c->in_channels;
		}
	}
}

static __always_inline void add_bias(const struct conv *c, const void *const *inputs, size_t first,
				     size_t count, float *restrict sums, bool fixed)
{
	const float scale = c->bias_scale;

	for (size_t i = 0; c->bias >= 0 && i < count; i++)
		sums[i] += op_element(inputs[c->bias], first + i, fixed) * scale;
}

/* As AMD's, a sum has 32 bits. */
static void dot_bytes(float *sums, const int8_t *patch, const int8_t *filters, size_t length,
		      size_t count)
{
	for (size_t f = 0; f < count; f++, filters += length) {
		uint32_t sum = 0;

		for (size_t i = 0; i < length; i++)
			sum += (int16_t)(patch[i] * filters[i]);
		sums[f] = (float)(int32_t)sum;
	}
}

/* What lies under the window is copied to @patch, so that each filter is one long product. */
static __always_inline void convolve(const struct conv *c, const void *const *inputs,
				     const ptrdiff_t *taps, char *patch, struct op_sink *sink,
				     bool fixed)
{
	const size_t size = fixed ? 1 : sizeof(float), bytes = c->depth * size;
	const size_t group = c->filters / (c->in_channels / c->depth), length = c->taps * c->depth;
	const char *from = inputs[c->input];

	for (size_t first = 0; first < c->filters; first += group, from += bytes) {
		for (size_t t = 0; t < c->taps; t++) {
			if (taps[t] < 0)
				memset(patch + t * bytes, 0, bytes);
			else
				memcpy(patch + t * bytes, from + taps[t] * size, bytes);
		}
		for (size_t f = first; f < first + group; f += FIXED_CHUNK) {
			const void *filters = (const char *)inputs[c->weights] + f * length * size;
			size_t count = MIN(FIXED_CHUNK, first + group - f);
			float *sums = op_sink_take(sink, count);

			if (fixed)
				dot_bytes(sums, (int8_t *)patch, filters, length, count);
			else
				op_dot_rows(sums, (float *)patch, filters, length, count);
			add_bias(c, inputs, f, count, sums, fixed);
		}
	}
}

/* Adds the products of one tap, at element @at of the input, for channels from @first on. */
static __always_inline void add_tap(const struct conv *c, const void *const *inputs, size_t at,
				    size_t tap, size_t first, size_t count, float *restrict sums,
				    bool fixed)
{
	const void *in = inputs[c->input], *weights = inputs[c->weights];
	const size_t filters = c->filters, filter_size = c->taps * c->depth;
	const size_t weight = tap * c->depth;

	for (size_t i = 0; filters == 1 && i < count; i++)
		sums[i] += op_element(in, at + first + i, fixed) *
			   op_element(weights, weight + first + i, fixed);
	for (size_t i = 0; filters > 1 && i < count; i++) {
		size_t channel = (first + i) / filters, f = (first + i) % filters;

		sums[i] += op_element(in, at + channel, fixed) *
			   op_element(weights, f * filter_size + weight + channel, fixed);
	}
}

static __always_inline void convolve_depthwise(const struct conv *c, const void *const *inputs,
					       const ptrdiff_t *taps, struct op_sink *sink,
					       bool fixed)
{
	for (size_t first = 0; first < c->out_channels; first += FIXED_CHUNK) {
		size_t count = MIN(FIXED_CHUNK, c->out_channels - first);
		float *sums = op_sink_take(sink, count);

		memset(sums, 0, count * sizeof(*sums));
		for (size_t t = 0; t < c->taps; t++)
			if (taps[t] >= 0)
				add_tap(c, inputs, taps[t], t, first, count, sums, fixed);
		add_bias(c, inputs, first, count, sums, fixed);
	}
}

static int run_conv(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	const bool fixed = op->output->type == ACCELQ_INT8;
	struct op_sink sink;
	ptrdiff_t *taps;
	struct conv c;

	if (read_conv(op, &c))
		return -EINVAL;
	taps = malloc(c.taps * (sizeof(*taps) + c.depth * op->output->element_size));
	if (!taps)
		return -ENOMEM;

	op_sink_init(&sink, op, output, c.fix_point);
	for (size_t pixel = 0; pixel < op->output->elements / c.out_channels; pixel++) {
		find_taps(&c, pixel, taps);
		if (c.depthwise && fixed)
			convolve_depthwise(&c, inputs, taps, &sink, true);
		else if (c.depthwise)
			convolve_depthwise(&c, inputs, taps, &sink, false);
		else if (fixed)
			convolve(&c, inputs, taps, (char *)(taps + c.taps), &sink, true);
		else
			convolve(&c, inputs, taps, (char *)(taps + c.taps), &sink, false);
	}
	op_sink_flush(&sink);
	free(taps);
	return 0;
}

const struct accelq_operator ops_conv[] = {
	{ .type = "conv2d", .check = check_conv, .run = run_conv },
	{ .type = "conv2d-fix", .check = check_conv, .run = run_conv },
	{ .type = "depthwise-conv2d", .check = check_conv, .run = run_conv },
	{ .type = "depthwise-conv2d-fix", .check = check_conv, .run = run_conv },
	{ .type = "transposed-conv2d-fix", .check = check_conv, .run = run_conv },
	{ .type = "transposed-depthwise-conv2d-fix", .check = check_conv, .run = run_conv },
	{},
};
