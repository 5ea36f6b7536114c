// SPDX-License-Identifier: MIT
/* Changes of height and width, which the output's shape gives. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/sink.h"

/* An output row or column lies @weight of the way from one of the input's to the next. */
struct source {
	uint32_t lower, upper;
	float weight;
};

static bool is_bilinear(const struct accelq_op *op)
{
	return !strcmp(op_text(op, "mode", ""), "BILINEAR");
}

static bool is_downsample(const struct accelq_op *op)
{
	return !strcmp(op->type, "downsample-fix");
}

/* An input besides the image holds the output's size, which its shape says too. */
static const char *check_resize(const struct accelq_op *op, void *data)
{
	const struct accelq_attr *scale = accelq_op_attr(op, "scale");
	const struct accelq_tensor_info *in, *out = op->output;
	int input = op_arg(op, "input", 0);

	if (input < 0)
		return "it has no input";
	in = op->inputs[input];
	if (in->num_dims != 4 || out->num_dims != 4 || in->shape[0] != out->shape[0] ||
	    in->shape[3] != out->shape[3])
		return "its input and output must be images of the same batch and channels";
	if (!is_bilinear(op) && strcmp(op_text(op, "mode", "NEAREST"), "NEAREST") != 0)
		return "its mode is neither NEAREST nor BILINEAR";
	if (is_downsample(op) && (!scale || !scale->floats || scale->count != 2))
		return "its scale is missing";
	return op_check_sink(op, OP_ARGS("input"));
}

static uint32_t inside(float position, uint32_t length)
{
	return position > 0 ? (uint32_t)fmin(position, length - 1) : 0;
}

/* Lists the sources along dimension @d, with AMD's arithmetic in float. */
static void find_sources(const struct accelq_op *op, uint32_t in, unsigned int d,
			 struct source *sources)
{
	const bool corners = op_int(op, "align_corners", 0) && !is_downsample(op);
	const bool centers = op_int(op, "half_pixel_centers", 0) && !is_downsample(op);
	const bool bilinear = is_bilinear(op) && !is_downsample(op);
	const uint32_t out = op->output->shape[d];
	float scale =
		corners && out > 1 ? (float)(in - 1) / (float)(out - 1) : (float)in / (float)out;

	/* A scale below 1 is the output's size over the input's, and says nothing new. */
	if (is_downsample(op) && accelq_op_attr(op, "scale")->floats[2 - d] >= 1)
		scale = (float)accelq_op_attr(op, "scale")->floats[2 - d];

	for (uint32_t i = 0; i < out; i++) {
		float at = centers ? ((float)i + 0.5F) * scale : (float)i * scale;

		if (centers && bilinear)
			at -= 0.5F;
		sources[i].lower = inside(corners && !bilinear ? roundf(at) : floorf(at), in);
		sources[i].upper = inside(ceilf(at), in);
		sources[i].weight = at - (float)sources[i].lower;
	}
}

static void copy_nearest(const struct accelq_tensor_info *in, const char *from,
			 const struct accelq_tensor_info *out, char *to, const struct source *rows,
			 const struct source *columns)
{
	const size_t pixel = out->strides[2], pitch = out->strides[1], width = out->shape[2];

	for (size_t n = 0; n < out->shape[0]; n++, from += in->strides[0]) {
		for (size_t y = 0; y < out->shape[1]; y++, to += pitch) {
			const char *row = from + (size_t)rows[y].lower * in->strides[1];

			if (y && rows[y].lower == rows[y - 1].lower)
				memcpy(to, to - pitch, pitch);
			else
				for (size_t x = 0; x < width; x++)
					memcpy(to + x * pixel, row + columns[x].lower * pixel,
					       pixel);
		}
	}
}

/* Stretches one of the input's rows to the output's width. */
static __always_inline void stretch(const struct accelq_tensor_info *out, float *restrict to,
				    const void *row, const struct source *columns, bool fixed)
{
	const size_t channels = out->shape[3];

	for (size_t x = 0; x < out->shape[2]; x++, to += channels) {
		const struct source s = columns[x];

		for (size_t c = 0; c < channels; c++) {
			float left = op_element(row, s.lower * channels + c, fixed);
			float right = op_element(row, s.upper * channels + c, fixed);

			to[c] = left + (right - left) * s.weight;
		}
	}
}

/* Two stretched rows are kept, since neighbouring rows of the output mostly share them. */
struct stretched {
	const char *row[2];
	float *values[2];
};

static const float *get_stretched(const struct accelq_tensor_info *out, struct stretched *kept,
				  const char *row, const char *other, const struct source *columns)
{
	bool slot = kept->row[1] == row || (kept->row[0] != row && kept->row[0] == other);

	if (kept->row[slot] != row && out->type == ACCELQ_INT8)
		stretch(out, kept->values[slot], row, columns, true);
	else if (kept->row[slot] != row)
		stretch(out, kept->values[slot], row, columns, false);
	kept->row[slot] = row;
	return kept->values[slot];
}

static void blend(struct op_sink *sink, const float *restrict top, const float *restrict bottom,
		  float weight, size_t length)
{
	for (size_t first = 0; first < length; first += FIXED_CHUNK) {
		size_t count = MIN(FIXED_CHUNK, length - first);
		float *to = op_sink_take(sink, count);

		for (size_t i = 0; i < count; i++)
			to[i] = top[first + i] + (bottom[first + i] - top[first + i]) * weight;
	}
}

static int interpolate(const struct accelq_op *op, const struct accelq_tensor_info *in,
		       const char *from, void *output, const struct source *rows,
		       const struct source *columns)
{
	const struct accelq_tensor_info *out = op->output;
	const size_t length = (size_t)out->shape[2] * out->shape[3];
	float *room = calloc(2 * length, sizeof(*room));
	struct stretched kept = {};
	struct op_sink sink;

	if (!room)
		return -ENOMEM;

	kept.values[0] = room;
	kept.values[1] = room + length;
	op_sink_init(&sink, op, output, in->fix_point);
	for (size_t n = 0; n < out->shape[0]; n++, from += in->strides[0]) {
		for (const struct source *y = rows; y < rows + out->shape[1]; y++) {
			const char *upper = from + (size_t)y->upper * in->strides[1];
			const char *lower = from + (size_t)y->lower * in->strides[1];
			const float *top = get_stretched(out, &kept, lower, upper, columns);

			blend(&sink, top, get_stretched(out, &kept, upper, lower, columns),
			      y->weight, length);
		}
	}
	op_sink_flush(&sink);
	free(room);
	return 0;
}

static int run_resize(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	const int input = op_arg(op, "input", 0);
	const struct accelq_tensor_info *in = op->inputs[input], *out = op->output;
	struct source *rows = calloc((size_t)out->shape[1] + out->shape[2], sizeof(*rows));
	int err = 0;

	if (!rows)
		return -ENOMEM;

	find_sources(op, in->shape[1], 1, rows);
	find_sources(op, in->shape[2], 2, rows + out->shape[1]);
	if (is_bilinear(op) && !is_downsample(op)) {
		err = interpolate(op, in, inputs[input], output, rows, rows + out->shape[1]);
	} else {
		copy_nearest(in, inputs[input], out, output, rows, rows + out->shape[1]);
		op_rescale(out, output, in, output, out->elements);
	}
	free(rows);
	return err;
}

const struct accelq_operator ops_resize[] = {
	{ .type = "downsample-fix", .check = check_resize, .run = run_resize },
	{ .type = "resize", .check = check_resize, .run = run_resize },
	{ .type = "upsample-fix", .check = check_resize, .run = run_resize },
	{},
};
