// SPDX-License-Identifier: MIT
/* Products of float matrices, whose other dimensions are broadcast. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/graph/ops/matmul.h"
#include "libsched/graph/ops/view.h"

/* This many sums side by side hide the latency of an addition. */
#define ROWS 8

struct factor {
	int input;
	bool transposed;
	size_t rows, columns; /* These are counted after transposing. */
	struct op_view matrices;
};

void op_dot_rows(float *sums, const float *vector, const float *rows, size_t length, size_t count)
{
	for (; count >= ROWS; count -= ROWS, sums += ROWS, rows += ROWS * length) {
		float sum[ROWS] = {};

		for (size_t i = 0; i < length; i++)
			for (size_t r = 0; r < ROWS; r++)
				sum[r] += vector[i] * rows[r * length + i];
		memcpy(sums, sum, sizeof(sum));
	}
	for (; count; count--, rows += length) {
		float sum = 0;

		for (size_t i = 0; i < length; i++)
			sum += vector[i] * rows[i];
		*sums++ = sum;
	}
}

static bool read_factor(const struct accelq_op *op, unsigned int n, struct factor *f)
{
	const struct accelq_tensor_info *in, *out = op->output;

	*f = (struct factor){ .input = op_arg(op, "input", n),
			      .transposed = op_int(op, n ? "transpose_b" : "transpose_a", 0) };
	if (f->input < 0 || op->inputs[f->input]->num_dims < 2 || out->num_dims < 2)
		return false;

	in = op->inputs[f->input];
	f->rows = in->shape[in->num_dims - 2 + f->transposed];
	f->columns = in->shape[in->num_dims - 1 - f->transposed];
	return op_view_broadcast(&f->matrices, in->shape, in->num_dims - 2, out->shape,
				 out->num_dims - 2);
}

static const char *check_matmul(const struct accelq_op *op, void *data)
{
	const struct accelq_tensor_info *out = op->output;
	int bias = op_arg(op, "bias", 0);
	struct factor a, b;

	if (!read_factor(op, 0, &a) || !read_factor(op, 1, &b) || a.columns != b.rows ||
	    a.rows != out->shape[out->num_dims - 2] || b.columns != out->shape[out->num_dims - 1])
		return "it must have two inputs whose product has its output's shape";
	if (bias >= 0 && op->inputs[bias]->elements != b.columns)
		return "its bias does not match its output's columns";
	return op_check_floats(op);
}

static void multiply_row(float *restrict to, const float *row, const float *restrict matrix,
			 const struct factor *b)
{
	const size_t columns = b->columns;

	if (b->transposed) {
		op_dot_rows(to, row, matrix, b->rows, columns);
		return;
	}
	memset(to, 0, columns * sizeof(*to));
	for (size_t k = 0; k < b->rows; k++, matrix += columns) {
		const float factor = row[k];

		for (size_t i = 0; i < columns; i++)
			to[i] += factor * matrix[i];
	}
}

static const float *matrix_of(const struct factor *f, const void *const *inputs, size_t n)
{
	return (const float *)inputs[f->input] +
	       op_view_index(&f->matrices, n) * f->rows * f->columns;
}

static int run_matmul(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	const int bias = op_arg(op, "bias", 0);
	float *to = output, *row;
	struct factor a, b;

	if (!read_factor(op, 0, &a) || !read_factor(op, 1, &b))
		return -EINVAL;
	row = calloc(a.columns, sizeof(*row));
	if (!row)
		return -ENOMEM;

	for (size_t n = 0; n < op->output->elements / b.columns; n++, to += b.columns) {
		const float *left = matrix_of(&a, inputs, n / a.rows);
		size_t r = n % a.rows;

		for (size_t k = 0; k < a.columns; k++)
			row[k] = left[a.transposed ? k * a.rows + r : r * a.columns + k];
		multiply_row(to, row, matrix_of(&b, inputs, n / a.rows), &b);
		for (size_t i = 0; bias >= 0 && i < b.columns; i++)
			to[i] += ((const float *)inputs[bias])[i];
	}
	free(row);
	return 0;
}

const struct accelq_operator ops_matmul[] = {
	{ .type = "matmul", .check = check_matmul, .run = run_matmul },
	{},
};
