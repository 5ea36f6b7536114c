// SPDX-License-Identifier: MIT
/* The operators whose output is a view of their input: slices, and trades of space for channels. */
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/view.h"

#define MAX_BLOCK 32768

static ptrdiff_t step_of(const struct accelq_tensor_info *tensor, unsigned int d)
{
	return tensor->strides[d] / tensor->element_size;
}

/* Where a slice begins or ends, as in Python. */
static int64_t slice_edge(int64_t index, int64_t length, int64_t stride)
{
	if (index < 0)
		index += length;
	return stride > 0 ? MAX(0, MIN(index, length)) : MAX(-1, MIN(index, length - 1));
}

static bool in_mask(const struct accelq_op *op, const char *key, unsigned int d)
{
	return (uint64_t)op_int(op, key, 0) >> d & 1;
}

static const char *view_slice(const struct accelq_op *op, struct op_view *view)
{
	const struct accelq_attr *begins = accelq_op_attr(op, "begin");
	const struct accelq_attr *ends = accelq_op_attr(op, "end");
	const struct accelq_attr *strides = accelq_op_attr(op, "strides");
	const struct accelq_tensor_info *in = op->inputs[0];

	if (!begins || !ends || !strides || !begins->ints || !ends->ints || !strides->ints ||
	    begins->count != strides->count || ends->count != strides->count ||
	    strides->count > in->num_dims)
		return "its begin, end or strides is missing, or has the wrong length";
	if (op_int(op, "ellipsis_mask", 0) || op_int(op, "new_axis_mask", 0))
		return "its ellipsis_mask or new_axis_mask is not supported";

	for (unsigned int d = 0; d < in->num_dims; d++) {
		bool given = d < strides->count;
		int64_t length = in->shape[d], stride = given ? strides->ints[d] : 1;
		int64_t begin = stride > 0 ? 0 : length - 1, end = stride > 0 ? length : -1, count;

		if (!stride || stride < INT32_MIN || stride > INT32_MAX)
			return "a stride is out of range";
		if (given && !in_mask(op, "begin_mask", d))
			begin = slice_edge(begins->ints[d], length, stride);
		if (given && !in_mask(op, "end_mask", d))
			end = slice_edge(ends->ints[d], length, stride);
		count = (end - begin + stride + (stride > 0 ? -1 : 1)) / stride;
		if (in_mask(op, "shrink_axis_mask", d))
			count = begin >= 0 && begin < length;
		if (count < 1)
			return "its slice is empty";

		view->first += begin * step_of(in, d);
		op_view_add(view, count, stride * step_of(in, d));
	}
	return NULL;
}

static const char *view_select(const struct accelq_op *op, struct op_view *view)
{
	const struct accelq_tensor_info *in = op->inputs[0];
	int64_t index = op_int(op, "index", INT64_MIN);
	struct op_axis axis;

	if (!op_split(in, op_int(op, "dim", INT64_MIN), &axis) || index < -(int64_t)axis.length ||
	    index >= (int64_t)axis.length)
		return "its dim or index is missing or out of range";

	view->first = (index < 0 ? index + (int64_t)axis.length : index) * (ptrdiff_t)axis.inner;
	op_view_add(view, axis.outer, (ptrdiff_t)(axis.length * axis.inner));
	op_view_add(view, axis.inner, 1);
	return NULL;
}

/*
 * A block of @side by @side pixels of the wide tensor is one pixel of the deep one. The deep one
 * has @rows rows in its whole batch, @width pixels in a row, and @depth channels.
 */
struct blocks {
	bool to_wide;
	ptrdiff_t side, rows, width, depth;
	ptrdiff_t channels, wide_row; /* These describe the wide tensor. */
};

static const char *read_blocks(const struct accelq_op *op, const char *side, const char *to_wide,
			       struct blocks *b)
{
	const struct accelq_tensor_info *wide, *deep;

	*b = (struct blocks){ .to_wide = op_int(op, to_wide, 0), .side = op_int(op, side, 0) };
	wide = b->to_wide ? op->output : op->inputs[0];
	deep = b->to_wide ? op->inputs[0] : op->output;
	if (b->side < 1 || b->side > MAX_BLOCK || wide->num_dims != 4 || deep->num_dims != 4 ||
	    wide->shape[0] != deep->shape[0] || wide->shape[1] != deep->shape[1] * b->side ||
	    wide->shape[2] != deep->shape[2] * b->side ||
	    deep->shape[3] != wide->shape[3] * b->side * b->side)
		return "its output's shape does not match its attributes";

	b->rows = (ptrdiff_t)deep->shape[0] * deep->shape[1];
	b->width = deep->shape[2];
	b->depth = deep->shape[3];
	b->channels = wide->shape[3];
	b->wide_row = step_of(wide, 1);
	return NULL;
}

/*
 * A block's pixels follow each other in the channels. Its rows are @spread apart in the wide
 * tensor, where the rows of that many blocks take turns.
 */
static void view_blocks(const struct blocks *b, ptrdiff_t spread, struct op_view *view)
{
	const ptrdiff_t run = b->side * b->channels, deep_row = b->width * b->depth;

	op_view_add(view, b->rows / spread, spread * deep_row);
	if (b->to_wide) {
		op_view_add(view, b->side, run);
		op_view_add(view, spread, deep_row);
		op_view_add(view, b->width, b->depth);
	} else {
		op_view_add(view, spread, b->wide_row);
		op_view_add(view, b->width, run);
		op_view_add(view, b->side, spread * b->wide_row);
	}
	op_view_add(view, run, 1);
}

static const char *view_tile(const struct accelq_op *op, struct op_view *view)
{
	struct blocks b;
	const char *why = read_blocks(op, "stride", "reverse", &b);

	if (!why)
		view_blocks(&b, 1, view);
	return why;
}

static const char *view_reorg(const struct accelq_op *op, struct op_view *view)
{
	struct blocks b;
	const char *why = read_blocks(op, "scale", "reverse", &b);

	if (why)
		return why;
	if (b.rows / op->output->shape[0] % b.side)
		return "its height is not a multiple of the square of its scale";
	view_blocks(&b, b.side, view);
	return NULL;
}

/* Here each channel of a block comes whole, before the next channel. */
static const char *view_shuffle(const struct accelq_op *op, struct op_view *view)
{
	struct blocks b;
	const char *why = read_blocks(op, "scale", "upscale", &b);

	if (why)
		return why;

	op_view_add(view, b.rows, b.width * b.depth);
	if (b.to_wide) {
		op_view_add(view, b.side, b.side);
		op_view_add(view, b.width, b.depth);
		op_view_add(view, b.side, 1);
		op_view_add(view, b.channels, b.side * b.side);
	} else {
		op_view_add(view, b.width, b.side * b.channels);
		op_view_add(view, b.channels, 1);
		op_view_add(view, b.side, b.wide_row);
		op_view_add(view, b.side, b.channels);
	}
	return NULL;
}

static const char *describe(const struct accelq_op *op, struct op_view *view)
{
	if (strstr(op->type, "slice"))
		return view_slice(op, view);
	if (strstr(op->type, "select"))
		return view_select(op, view);
	if (strstr(op->type, "reorg"))
		return view_reorg(op, view);
	return strstr(op->type, "shuffle") ? view_shuffle(op, view) : view_tile(op, view);
}

static const char *check_gather(const struct accelq_op *op, void *data)
{
	struct op_view view = {};
	size_t elements = 1;
	const char *why;

	if (op->num_inputs != 1 || op->inputs[0]->type != op->output->type)
		return "it must have one input, of the same type as its output";
	why = describe(op, &view);
	for (unsigned int d = 0; d < view.num_dims; d++)
		elements *= view.length[d];
	if (!why && elements != op->output->elements)
		why = "its output's shape does not match its attributes";
	return why;
}

static int run_gather(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	const struct accelq_tensor_info *out = op->output;
	struct op_view view = {};

	describe(op, &view);
	op_view_copy(&view, output, inputs[0], out->element_size, 0, out->elements);
	op_rescale(out, output, op->inputs[0], output, out->elements);
	return 0;
}

const struct accelq_operator ops_gather[] = {
	{ .type = "gstiling", .check = check_gather, .run = run_gather },
	{ .type = "pixel-shuffle", .check = check_gather, .run = run_gather },
	{ .type = "pixel-shuffle-fix", .check = check_gather, .run = run_gather },
	{ .type = "reorg", .check = check_gather, .run = run_gather },
	{ .type = "reorg-fix", .check = check_gather, .run = run_gather },
	{ .type = "select", .check = check_gather, .run = run_gather },
	{ .type = "strided_slice", .check = check_gather, .run = run_gather },
	{ .type = "strided_slice-fix", .check = check_gather, .run = run_gather },
	{ .type = "tile-fix", .check = check_gather, .run = run_gather },
	{},
};
