// SPDX-License-Identifier: MIT
/* A permutation of dimensions, as a series of matrices that are transposed tile by tile. */
#include <string.h>
#include <sys/param.h>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#include "libsched/graph/ops/common.h"

/* Elements a side: a cache line of floats. */
#define TILE 16

struct dim {
	size_t length;
	size_t in, out; /* strides in bytes */
};

static const char *check_transpose(const struct accelq_op *op, void *data)
{
	const struct accelq_attr *order = accelq_op_attr(op, "order");
	const struct accelq_tensor_info *out = op->output;
	const char *why = op_check_elementwise(op);
	unsigned int seen = 0;

	if (why)
		return why;
	if (op->inputs[0]->type != out->type || op->inputs[0]->num_dims != out->num_dims)
		return "its input and output differ in type or dimensions";
	if (!order || !order->ints || order->count != out->num_dims || !out->elements)
		return "its order attribute is missing, or has the wrong length";

	for (unsigned int d = 0; d < out->num_dims; d++) {
		int64_t from = order->ints[d];

		if (from < 0 || from >= out->num_dims || seen & 1U << from)
			return "its order attribute is not a permutation";
		if (op->inputs[0]->shape[from] != out->shape[d])
			return "its output's shape does not match its order attribute";
		seen |= 1U << from;
	}
	return NULL;
}

/*
 * Lists the output's dimensions from the innermost, with those that stay neighbours merged. What
 * is innermost on both sides becomes the unit that is copied. Returns how many dimensions remain.
 */
static unsigned int simplify(const struct accelq_op *op, struct dim *dims, size_t *unit)
{
	const int64_t *order = accelq_op_attr(op, "order")->ints;
	const struct accelq_tensor_info *out = op->output;
	unsigned int n = 0;

	*unit = out->element_size;
	for (unsigned int d = out->num_dims; d--;) {
		struct dim dim = { out->shape[d], op->inputs[0]->strides[order[d]],
				   out->strides[d] };

		if (dim.length == 1)
			continue;
		if (!n && dim.in == *unit)
			*unit *= dim.length;
		else if (n && dim.in == dims[n - 1].in * dims[n - 1].length)
			dims[n - 1].length *= dim.length;
		else
			dims[n++] = dim;
	}
	return n;
}

#ifdef __aarch64__
static inline void swap_4x4(char *to, size_t to_pitch, const char *from, size_t from_pitch)
{
	float32x4_t a = vld1q_f32((const float *)from);
	float32x4_t b = vld1q_f32((const float *)(from + from_pitch));
	float32x4_t c = vld1q_f32((const float *)(from + 2 * from_pitch));
	float32x4_t d = vld1q_f32((const float *)(from + 3 * from_pitch));
	float32x4x2_t ac = vzipq_f32(a, c), bd = vzipq_f32(b, d);

	vst1q_f32((float *)to, vzip1q_f32(ac.val[0], bd.val[0]));
	vst1q_f32((float *)(to + to_pitch), vzip2q_f32(ac.val[0], bd.val[0]));
	vst1q_f32((float *)(to + 2 * to_pitch), vzip1q_f32(ac.val[1], bd.val[1]));
	vst1q_f32((float *)(to + 3 * to_pitch), vzip2q_f32(ac.val[1], bd.val[1]));
}
#endif

/* Inlined with each usual @unit, so that no memcpy() is called. */
static __always_inline void swap_units(char *to, size_t to_pitch, const char *from,
				       size_t from_pitch, size_t rows, size_t cols, size_t unit)
{
	for (size_t r = 0; r < rows; r++)
		for (size_t c = 0; c < cols; c++)
			memcpy(to + r * to_pitch + c * unit, from + c * from_pitch + r * unit,
			       unit);
}

/* @rows and @cols are the output's. */
static void swap_tile(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t rows,
		      size_t cols, size_t unit)
{
#ifdef __aarch64__
	if (unit == 4 && rows % 4 == 0 && cols % 4 == 0) {
		for (size_t r = 0; r < rows; r += 4)
			for (size_t c = 0; c < cols; c += 4)
				swap_4x4(to + r * to_pitch + c * 4, to_pitch,
					 from + c * from_pitch + r * 4, from_pitch);
		return;
	}
#endif
	if (unit == 4)
		swap_units(to, to_pitch, from, from_pitch, rows, cols, 4);
	else if (unit == 1)
		swap_units(to, to_pitch, from, from_pitch, rows, cols, 1);
	else
		swap_units(to, to_pitch, from, from_pitch, rows, cols, unit);
}

static void swap_matrix(char *to, const char *from, struct dim rows, struct dim cols, size_t unit)
{
	for (size_t r = 0; r < rows.length; r += TILE)
		for (size_t c = 0; c < cols.length; c += TILE)
			swap_tile(to + r * rows.out + c * unit, rows.out,
				  from + c * cols.in + r * unit, cols.in,
				  MIN(TILE, rows.length - r), MIN(TILE, cols.length - c), unit);
}

static int run_transpose(const struct accelq_op *op, const void *const *inputs, void *output,
			 void *data)
{
	struct dim dims[ACCELQ_MAX_DIMS] = {}, rows = { .length = 1 };
	size_t unit, matrices = 1;
	unsigned int n = simplify(op, dims, &unit);

	if (!n) {
		memcpy(output, inputs[0], unit);
		return 0;
	}

	/* A matrix spans the innermost dimension of the input, and that of the output. */
	for (unsigned int d = 1; d < n; d++) {
		if (dims[d].in == unit) {
			rows = dims[d];
			dims[d].length = 1;
		}
		matrices *= dims[d].length;
	}

	for (size_t m = 0; m < matrices; m++) {
		const char *from = inputs[0];
		char *to = output;
		size_t rest = m;

		for (unsigned int d = 1; d < n; rest /= dims[d++].length) {
			from += rest % dims[d].length * dims[d].in;
			to += rest % dims[d].length * dims[d].out;
		}
		swap_matrix(to, from, rows, dims[0], unit);
	}
	return 0;
}

const struct accelq_operator ops_transpose[] = {
	{ .type = "transpose", .check = check_transpose, .run = run_transpose },
	{},
};
