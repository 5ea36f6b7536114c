// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The instructions that slide a window over their input: CONV, ALU, POOL and DPTWISE. */
#include "isa/isa.h"
#include "isa/private.h"
#include "isa/walk.h"

#define MAX_SHIFT_BIAS 20
#define MAX_CONV_STRIDE 8

enum {
	POOL_MAX,
	POOL_AVERAGE,
	POOL_MAX_REDUCE
};

static uint32_t window_turn(const struct dpu_target *t, const struct dpu_window *w, unsigned int y)
{
	return (w->bank % t->rows + (y + w->first_row) / w->stride_h) / t->rows;
}

struct dpu_place dpu_window_row(const struct dpu_target *t, const struct dpu_window *w,
				unsigned int y)
{
	uint32_t row = y + w->first_row;

	return place(t, w->bank, row / w->stride_h,
		     w->base[window_turn(t, w, y)] + row % w->stride_h * w->row_step, 0);
}

static const char *walk_act(const struct dpu_target *t, uint32_t act, bool conv,
			    struct dpu_window *w)
{
	w->act = act;
	switch (act) {
	case DPU_ACT_NONE:
	case DPU_ACT_RELU:
		return NULL;
	case DPU_ACT_LEAKY:
		if (t->features & (conv ? DPU_FEAT_CONV_LEAKY : DPU_FEAT_ALU_LEAKY))
			return NULL;
		return "the DPU lacks leaky ReLU in this engine";
	case DPU_ACT_RELU6:
		if (t->features & (conv ? DPU_FEAT_CONV_RELU6 : DPU_FEAT_ALU_RELU6))
			return NULL;
		return "the DPU lacks ReLU6 in this engine";
	default:
		return "act_type is not supported";
	}
}

static void use_weights(struct dpu_window *w, uint32_t step, uint32_t bias_lines, uint32_t cut)
{
	w->weight_step = step;
	w->weight_lines = w->lines;
	w->bias_lines = bias_lines;
	/* With a bias the sum is doubled first. */
	w->shift = (int8_t)(cut + (bias_lines ? 1 : 0));
}

static const char *mode_alu(const struct dpu_target *t, const struct dpu_insn *init,
			    const struct dpu_insn *in, struct dpu_window *w)
{
	if (in->kernel_d != 1)
		return "ALU's kernel_d other than 1 is not supported";
	w->mode = init->exec_mode;
	w->factor = (int8_t)init->multi_factor;

	switch (init->exec_mode) {
	case DPU_ALU_DEPTHWISE:
		use_weights(w, init->jump_read_weights, w->lines, init->shift_cut);
		break;
	case DPU_ALU_NO_BIAS:
	case DPU_ALU_WEIGHTS16:
		use_weights(w, init->jump_read_weights, 0, init->shift_cut);
		if (w->mode == DPU_ALU_WEIGHTS16)
			w->weight_lines *= 2;
		break;
	case DPU_ALU_AVERAGE:
	case DPU_ALU_MAX:
	case DPU_ALU_MAX_REDUCE:
		w->shift = (int8_t)right_shift(init->shift_cut, 8);
		break;
	case DPU_ALU_PRELU:
	case DPU_ALU_LEAKY:
	case DPU_ALU_HSIGMOID:
		if (w->kernel_h * w->kernel_w != 1 || w->stride_h * w->stride_w != 1)
			return "an ALU activation needs a kernel and stride of 1";
		w->weight_lines = w->mode == DPU_ALU_PRELU ? w->lines : 0;
		w->shift = (int8_t)right_shift(init->shift_prelu_p, 32);
		w->shift_negative = (int8_t)right_shift(init->shift_prelu_n, 32);
		if (w->mode == DPU_ALU_HSIGMOID)
			w->shift = (int8_t)init->shift_cut;
		break;
	default:
		return "ALU's exec_mode is not supported";
	}
	return walk_act(t, init->act_type, false, w);
}

static const char *mode_average(struct dpu_window *w)
{
	/* For widths that are no power of two: the reciprocal of the square, as factor >> shift. */
	static const int8_t factor[] = { [3] = 28, [5] = 10, [6] = 7, [7] = 21, [8] = 0 };
	uint32_t taps = w->kernel_h * w->kernel_w;
	int shift = w->kernel_w == 7 ? 10 : 8;

	w->mode = DPU_ALU_AVERAGE;
	w->factor = factor[w->kernel_w];
	if (!w->factor) {
		if (taps & (taps - 1))
			return "POOL's average over this kernel is not supported";
		w->factor = 1;
		shift = __builtin_ctz(taps);
	}
	w->shift = (int8_t)(w->shift + shift);
	return NULL;
}

static const char *mode_pool(const struct dpu_target *t, const struct dpu_insn *init,
			     const struct dpu_insn *in, struct dpu_window *w)
{
	w->shift = (int8_t)right_shift(init->shift_cut, 8);
	switch (init->pool_type) {
	case POOL_MAX:
		w->mode = DPU_ALU_MAX;
		return NULL;
	case POOL_AVERAGE:
		if (!(t->features & DPU_FEAT_AVERAGE))
			return "the DPU lacks average pooling";
		return mode_average(w);
	case POOL_MAX_REDUCE:
		if (!(t->features & DPU_FEAT_MAX_REDUCE))
			return "the DPU lacks max-reduce";
		w->mode = DPU_ALU_MAX_REDUCE;
		w->kernel_h = in->downsample_kernel_h;
		w->stride_h = in->downsample_kernel_h;
		w->kernel_w = in->downsample_kernel_w;
		w->stride_w = in->downsample_kernel_w;
		return NULL;
	default:
		return "POOL's pool_type is not supported";
	}
}

static const char *walk_mode(const struct dpu_target *t, const struct dpu_insn *init,
			     const struct dpu_insn *in, struct dpu_window *w)
{
	switch (in->opcode) {
	case DPU_CONV:
		if (w->stride_h > MAX_CONV_STRIDE || w->stride_w > MAX_CONV_STRIDE)
			return "CONV's stride exceeds 8";
		use_weights(w, w->lines, 1, init->shift_cut);
		return walk_act(t, init->act_type, true, w);
	case DPU_DPTWISE:
		use_weights(w, w->lines, w->lines, init->shift_cut);
		return walk_act(t, in->act_type, false, w);
	case DPU_POOL:
		return mode_pool(t, init, in, w);
	default:
		return mode_alu(t, init, in, w);
	}
}

/* pad_bottom and pad_right name the last kernel row and column that hold data. */
static const char *walk_padding(const struct dpu_target *t, const struct dpu_insn *in,
				uint32_t channel_offset, struct dpu_op *op)
{
	struct dpu_window *w = &op->win;
	uint32_t last_y = (op->out.rows - 1) * w->stride_h;
	uint32_t last_x = (op->out.pixels - 1) * w->stride_w;

	w->channels = w->lines * t->line_bytes;
	w->bottom = last_y + w->kernel_h;
	w->right = last_x + w->kernel_w;
	if (window_turn(t, w, w->bottom - 1) >= DPU_COUNT(w->base))
		return "the input needs more than four bank addresses";
	if (w->mode == DPU_ALU_MAX_REDUCE)
		return NULL;

	if (channel_offset > w->channels)
		return "channel_offset exceeds the channels";
	w->channels -= channel_offset;
	w->bottom = dpu_min(w->bottom, last_y + in->pad_bottom + 1);
	w->right = dpu_min(w->right, last_x + in->pad_right + 1);
	w->top = dpu_min(in->pad_top, w->bottom);
	w->left = dpu_min(in->pad_left, w->right);
	return NULL;
}

/*
 * Some fields lie in the INIT of one kind and in the working instruction of another. They decode
 * as 0 where they are not, so OR finds them.
 */
const char *dpu_walk_window(const struct dpu_target *t, const struct dpu_insn *init,
			    const struct dpu_insn *in, struct dpu_op *op)
{
	uint32_t write_endl = in->jump_write_endl | init->jump_write_endl;
	uint32_t max_rows = in->opcode == DPU_DPTWISE ? t->depthwise_rows : t->pool_rows;
	struct dpu_output *out = &op->out;
	struct dpu_window *w = &op->win;
	const char *err;

	*w = (struct dpu_window){
		.shift_bias = init->shift_bias,
		.kernel_h = init->kernel_h,
		.kernel_w = init->kernel_w,
		.stride_h = init->stride_h,
		.stride_w = init->stride_w,
		.lines = in->channel_group | init->channel_group,
		.bank = in->bank_id_in,
		.base = { in->bank_addr_in, in->bank_addr_in_1, in->bank_addr_in_2,
			  in->bank_addr_in_3 },
		.first_row = init->stride_offset_in,
		.row_step = in->jump_read_endl | init->jump_read_endl,
		.step = init->jump_read,
		.weights = in->bank_addr_weights % DPU_BANK_LINES,
		.bias = in->bank_addr_bias % DPU_BANK_LINES,
	};
	out->rows = in->valid_pixel_parallel | init->valid_pixel_parallel;
	out->pixels = in->length | init->length;
	out->lines = op->kind == DPU_OP_CONV ? 1 : w->lines;
	out->step = init->jump_write;

	err = walk_mode(t, init, in, w);
	if (!err)
		err = walk_output(t, in, op->kind == DPU_OP_CONV ? t->rows : max_rows, out);
	if (err)
		return err;
	if (w->bank >= t->image_banks)
		return "the input bank is not an image bank";
	if (w->first_row >= w->stride_h)
		return "stride_offset_in is not below stride_h";
	if (w->shift_bias > MAX_SHIFT_BIAS)
		return "shift_bias exceeds 20";

	for (uint32_t y = 0; y < out->rows; y++) {
		uint32_t row = y + init->stride_offset_out;

		out->row[y] = place(t, in->bank_id_out, row / init->stride_out,
				    in->bank_addr_out + row % init->stride_out * write_endl,
				    init->stride_out * write_endl);
	}
	return walk_padding(t, in, in->channel_offset | init->channel_offset, op);
}
