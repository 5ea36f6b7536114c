// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arithmetic of CONV, ALU and ELEW, a line of LANES channels at a time. GCC vectorises a loop
 * over the lanes only if it has not unrolled it first, hence the pragmas.
 */
#include <string.h>
#include <sys/param.h>

#include "selftests/mock/core.h"

#define MAX_KERNEL 256
#define LEAKY_SLOPE 26 /* in 256ths */
#define RELU6_TOP 96
#define ONE_SIXTH 2731 /* in 16384ths */
#define CHANNEL_BLOCK 4
#define INT32_TERMS 65536 /* this many products of two int8 cannot overflow an int32 */

/* Halves go upwards. No sum comes near 2^62, so longer shifts give what that one does. */
static inline int64_t shift_round(int64_t value, int shift)
{
	if (shift <= 0)
		return value * ((int64_t)1 << -shift);
	shift = MIN(shift, 62);
	return (value + ((int64_t)1 << (shift - 1))) >> shift;
}

static inline void finish(int64_t *restrict sum, int shift, enum dpu_act act, int8_t *restrict out)
{
	int64_t low = act == DPU_ACT_RELU || act == DPU_ACT_RELU6 ? 0 : INT8_MIN;
	int64_t high = act == DPU_ACT_RELU6 ? RELU6_TOP : INT8_MAX;

	if (act == DPU_ACT_LEAKY) {
#pragma GCC unroll 1
		for (int k = 0; k < LANES; k++)
			sum[k] *= sum[k] < 0 ? LEAKY_SLOPE : 256;
		shift += 8;
	}
#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++) {
		int64_t value = shift_round(sum[k], shift);

		out[k] = (int8_t)MAX(low, MIN(value, high));
	}
}

static inline void add_bias(int64_t *restrict sum, const int8_t *restrict bias, unsigned int shift)
{
#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++)
		sum[k] = 2 * sum[k] + bias[k] * (1 << shift);
}

static int8_t *staged(struct mock_core *core, const struct dpu_output *out, uint32_t y, uint32_t x,
		      uint32_t n)
{
	return core
		->staged[out->row[y].bank][(out->row[y].line + x * out->step + n) % DPU_BANK_LINES];
}

/* The input rows under the kernel for one output row. Those outside [top, bottom) are padding. */
struct kernel_rows {
	uint32_t top, bottom;
	struct dpu_place row[MAX_KERNEL];
};

/* Where the limit @edge falls in a kernel of @size that starts at @origin. */
static uint32_t in_kernel(uint32_t edge, uint32_t origin, uint32_t size)
{
	return edge > origin ? MIN(edge - origin, size) : 0;
}

static void find_rows(struct mock_core *core, const struct dpu_window *w, uint32_t y,
		      struct kernel_rows *rows)
{
	rows->top = in_kernel(w->top, y * w->stride_h, w->kernel_h);
	rows->bottom = in_kernel(w->bottom, y * w->stride_h, w->kernel_h);
	for (uint32_t ky = rows->top; ky < rows->bottom; ky++)
		rows->row[ky] = dpu_window_row(&core->target, w, y * w->stride_h + ky);
}

/* How many of the lanes of a pixel's line @n are no padding. */
static uint32_t live_lanes(const struct mock_core *core, const struct dpu_window *w, uint32_t n)
{
	return in_kernel(w->channels, n * core->target.line_bytes, core->target.line_bytes);
}

static inline void widen(int16_t *restrict to, const int8_t *restrict from)
{
#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++)
		to[k] = (int16_t)from[k];
}

/* Lanes that are padding get a weight of 0, so the input needs no masking. */
static void gather_weights(struct mock_core *core, const struct dpu_window *w, uint32_t lines)
{
	int16_t *to = core->weights;

	for (uint32_t o = 0; o < core->target.line_bytes; o++) {
		for (uint32_t i = 0, n = 0; i < lines; i++, to += LANES) {
			uint32_t live = live_lanes(core, w, n);

			widen(to, bank_line(core, core->target.weight_bank + o, w->weights + i));
			if (live < LANES)
				memset(to + live, 0, (LANES - live) * sizeof(*to));
			n = n + 1 < w->lines ? n + 1 : 0;
		}
	}
}

static void gather_window(struct mock_core *core, const struct dpu_window *w,
			  const struct kernel_rows *rows, uint32_t x)
{
	size_t tap = (size_t)w->lines * LANES;
	int16_t *to = core->window;

	for (uint32_t ky = 0; ky < w->kernel_h; ky++) {
		for (uint32_t col = x; col < x + w->kernel_w; col++, to += tap) {
			const struct dpu_place *row = &rows->row[ky];

			if (ky < rows->top || ky >= rows->bottom || col < w->left ||
			    col >= w->right) {
				memset(to, 0, tap * sizeof(*to));
				continue;
			}
			for (uint32_t n = 0; n < w->lines; n++)
				widen(to + (size_t)n * LANES,
				      bank_line(core, row->bank, row->line + col * w->step + n));
		}
	}
}

/* Several output channels share each load of the input. */
static inline void dot_block(const int16_t *window, const int16_t *weights, size_t pitch,
			     size_t terms, int64_t *sum)
{
	int32_t part[CHANNEL_BLOCK] = { 0 };

	for (size_t i = 0; i < terms / LANES * LANES; i++)
		for (size_t o = 0; o < CHANNEL_BLOCK; o++)
			part[o] += window[i] * weights[o * pitch + i];
	for (size_t o = 0; o < CHANNEL_BLOCK; o++)
		sum[o] += part[o];
}

static void conv(struct mock_core *core, const struct dpu_window *w, const struct dpu_output *out)
{
	const int8_t *bias = bank_line(core, core->target.bias_bank, w->bias);
	uint32_t lines = w->kernel_h * w->kernel_w * w->lines;
	size_t terms = (size_t)lines * LANES;
	struct kernel_rows rows;

	gather_weights(core, w, lines);
	for (uint32_t y = 0; y < out->rows; y++) {
		find_rows(core, w, y, &rows);
		for (uint32_t x = 0; x < out->pixels; x++) {
			int64_t sum[LANES] = { 0 };

			gather_window(core, w, &rows, x * w->stride_w);
			for (size_t i = 0; i < terms; i += INT32_TERMS)
				for (size_t o = 0; o < core->target.line_bytes; o += CHANNEL_BLOCK)
					dot_block(core->window + i, core->weights + o * terms + i,
						  terms, MIN(terms - i, INT32_TERMS), sum + o);
			add_bias(sum, bias, w->shift_bias);
			finish(sum, w->shift, w->act, staged(core, out, y, x, 0));
		}
	}
}

/* Folds line @n of the pixels under the kernel, whose first column is @x, into @sum. */
static inline void reduce(struct mock_core *core, const struct dpu_window *w,
			  enum dpu_alu_mode mode, const struct kernel_rows *rows, uint32_t x,
			  uint32_t n, int64_t *sum)
{
	uint32_t left = in_kernel(w->left, x, w->kernel_w);
	uint32_t right = in_kernel(w->right, x, w->kernel_w);
	int32_t padding = mode == DPU_ALU_MAX ? INT8_MIN : 0;
	int32_t part[LANES];
	int64_t wide[LANES] = { 0 };

#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++)
		part[k] = padding;
	for (uint32_t ky = rows->top; ky < rows->bottom; ky++) {
		for (uint32_t kx = left; kx < right; kx++) {
			const struct dpu_place *row = &rows->row[ky];
			const int8_t *in =
				bank_line(core, row->bank, row->line + (x + kx) * w->step + n);
			uint32_t tap = w->weights + (ky * w->kernel_w + kx) * w->weight_step;
			const int8_t *weight =
				bank_line(core, core->target.depthwise_bank,
					  tap + (mode == DPU_ALU_WEIGHTS16 ? 2 * n : n));

#pragma GCC unroll 1
			for (int k = 0; k < LANES; k++) {
				if (mode == DPU_ALU_DEPTHWISE)
					part[k] += in[k] * weight[k];
				else if (mode == DPU_ALU_WEIGHTS16)
					wide[k] += (int64_t)in[k] *
						   (weight[1] * 256 + (uint8_t)weight[0]);
				else if (mode == DPU_ALU_MAX)
					part[k] = MAX(part[k], in[k]);
				else
					part[k] += in[k];
			}
		}
	}
#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++)
		sum[k] = wide[k] + part[k];
	for (uint32_t k = live_lanes(core, w, n); k < core->target.line_bytes; k++)
		sum[k] = padding;
}

/* Leaves nothing for finish() but to saturate. */
static void rectify(struct mock_core *core, const struct dpu_window *w, uint32_t n, int64_t *sum)
{
	const int8_t *slope = bank_line(core, core->target.depthwise_bank, w->weights + n);

#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++) {
		if (sum[k] < 0)
			sum[k] *= w->mode == DPU_ALU_PRELU ? slope[k] : w->factor;
		sum[k] = shift_round(sum[k], sum[k] < 0 ? w->shift_negative : w->shift);
	}
}

static void alu_line(struct mock_core *core, const struct dpu_window *w,
		     const struct kernel_rows *rows, uint32_t x, uint32_t n, int8_t *out)
{
	int64_t sum[LANES];

	/* A constant mode lets the compiler make a vector loop of each. */
	switch (w->mode) {
	case DPU_ALU_DEPTHWISE:
	case DPU_ALU_NO_BIAS:
		reduce(core, w, DPU_ALU_DEPTHWISE, rows, x, n, sum);
		if (w->bias_lines)
			add_bias(sum, bank_line(core, core->target.bias_bank, w->bias + n),
				 w->shift_bias);
		finish(sum, w->shift, w->act, out);
		return;
	case DPU_ALU_WEIGHTS16:
		reduce(core, w, DPU_ALU_WEIGHTS16, rows, x, n, sum);
		finish(sum, w->shift, w->act, out);
		return;
	case DPU_ALU_MAX:
	case DPU_ALU_MAX_REDUCE:
		reduce(core, w, DPU_ALU_MAX, rows, x, n, sum);
		finish(sum, w->shift, DPU_ACT_NONE, out);
		return;
	default:
		reduce(core, w, DPU_ALU_AVERAGE, rows, x, n, sum);
	}

	if (w->mode == DPU_ALU_PRELU || w->mode == DPU_ALU_LEAKY) {
		rectify(core, w, n, sum);
		finish(sum, 0, DPU_ACT_NONE, out);
		return;
	}
#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++) {
		int64_t sigmoid = ONE_SIXTH * (sum[k] + ((int64_t)3 << w->shift_bias));

		if (w->mode == DPU_ALU_AVERAGE)
			sum[k] *= w->factor;
		else
			sum[k] = MAX(0, MIN(sigmoid, (int64_t)1 << 32));
	}
	finish(sum, w->shift, DPU_ACT_NONE, out);
}

static void alu(struct mock_core *core, const struct dpu_window *w, const struct dpu_output *out)
{
	struct kernel_rows rows;

	for (uint32_t y = 0; y < out->rows; y++) {
		find_rows(core, w, y, &rows);
		for (uint32_t x = 0; x < out->pixels; x++)
			for (uint32_t n = 0; n < out->lines; n++)
				alu_line(core, w, &rows, x * w->stride_w, n,
					 staged(core, out, y, x, n));
	}
}

static void elew_line(struct mock_core *core, const struct dpu_elew *e, uint32_t y, uint32_t x,
		      uint32_t n, int8_t *out)
{
	int64_t sum[LANES];

#pragma GCC unroll 1
	for (int k = 0; k < LANES; k++)
		sum[k] = e->multiply;
	for (const struct dpu_operand *op = e->in; op < e->in + e->operands; op++) {
		const int8_t *in =
			bank_line(core, op->row[y].bank, op->row[y].line + x * op->step + n);

#pragma GCC unroll 1
		for (int k = 0; k < LANES; k++) {
			int value = (4 * in[k]) >> op->shift;

			sum[k] = e->multiply ? sum[k] * value : sum[k] + value;
		}
	}
	finish(sum, e->shift, e->relu ? DPU_ACT_RELU : DPU_ACT_NONE, out);
}

static void elew(struct mock_core *core, const struct dpu_elew *e, const struct dpu_output *out)
{
	for (uint32_t y = 0; y < out->rows; y++)
		for (uint32_t x = 0; x < out->pixels; x++)
			for (uint32_t n = 0; n < out->lines; n++)
				elew_line(core, e, y, x, n, staged(core, out, y, x, n));
}

static void commit(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write)
{
	struct mock_core *core = ctx;

	for (; write && lines; lines--, line++)
		memcpy(bank_line(core, bank, line), core->staged[bank][line],
		       core->target.line_bytes);
}

void mock_compute(struct mock_core *core, const struct dpu_op *op)
{
	if (op->kind == DPU_OP_CONV)
		conv(core, &op->win, &op->out);
	else if (op->kind == DPU_OP_ALU)
		alu(core, &op->win, &op->out);
	else
		elew(core, &op->elew, &op->out);
	dpu_op_runs(&core->target, op, commit, core);
}
