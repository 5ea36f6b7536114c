// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Turns instructions into checked operations. Nobody knows what silicon does with values that the
 * vendor's simulator rejects, so those are refused here too.
 */
#include "isa/isa.h"
#include "isa/walk.h"

#define BROADCAST_CONST 7
#define DATA_PORTS 2

enum {
	ARGMAX_OFF = 0,
	ARGMAX_INDEX = 2,
	ARGMAX_VALUE = 3
};

void dpu_walker_init(struct dpu_walker *w, const struct dpu_target *t)
{
	w->target = *t;
	w->operands = 0;
	for (unsigned int i = 0; i < DPU_INIT_SLOTS; i++)
		w->in_force[i] = false;
}

int dpu_init_slot(unsigned int opcode)
{
	switch (opcode) {
	case DPU_CONVINIT:
	case DPU_CONV:
		return DPU_INIT_CONV;
	case DPU_ALUINIT:
	case DPU_ALU:
	case DPU_POOLINIT:
	case DPU_POOL:
		return DPU_INIT_ALU;
	case DPU_DWINIT:
	case DPU_DPTWISE:
		return DPU_INIT_DEPTHWISE;
	default:
		return -1;
	}
}

static const char *walk_xfer(const struct dpu_target *t, const struct dpu_insn *in,
			     struct dpu_xfer *x)
{
	bool load = in->opcode == DPU_LOAD;

	*x = (struct dpu_xfer){
		.value = in->const_value,
		.region = in->reg_id,
		.bank = in->bank_id,
		.pixels = in->length,
		.channels = in->channel,
		.line = in->bank_addr % DPU_BANK_LINES,
		.line_step = load ? in->jump_write : in->jump_read,
		.lines = (in->channel + t->line_bytes - 1) / t->line_bytes,
		.addr = in->ddr_addr,
		.step = load ? in->jump_read : in->jump_write,
		.bytes = in->channel,
		.tail_pixel = in->length,
	};
	if (in->bank_id >= t->banks)
		return "the bank does not exist";
	if (in->hp_id >= DATA_PORTS)
		return "hp_id names a port that does not exist";
	return NULL;
}

/* Every pixel keeps a byte, which is what holds the overhang under DPU_MAX_OVERHANG. */
static const char *walk_mask(const struct dpu_target *t, const struct dpu_insn *in,
			     struct dpu_xfer *x)
{
	int32_t last = (int32_t)((x->pixels - 1) * x->step);
	int32_t tail = (int32_t)x->pixels - (int32_t)in->pad_idx;
	int32_t keep_to = tail * (int32_t)x->step + (int32_t)(x->lines * t->line_bytes) -
			  (int32_t)in->pad_end;

	if (in->pad_start >= x->channels || keep_to <= last || keep_to <= (int32_t)in->pad_start)
		return "LOAD masks a whole pixel";
	x->keep_from = in->pad_start;
	if (keep_to < last + (int32_t)x->channels) {
		x->keep_to = keep_to;
		x->tail_pixel = tail > 0 ? tail : 0;
	}

	/* Anywhere else silicon might ignore the mask, and let bytes from outside a region in. */
	if (x->keep_from || x->keep_to) {
		if (!(t->features & DPU_FEAT_AUGMENT))
			return "LOAD masks bytes, but the DPU lacks channel augmentation";
		if (x->bank >= t->image_banks)
			return "LOAD masks bytes for a bank that is not an image bank";
	}
	return NULL;
}

static const char *walk_load(const struct dpu_target *t, const struct dpu_insn *in,
			     struct dpu_xfer *x)
{
	const char *err = walk_xfer(t, in, x);

	if (err)
		return err;
	if (in->mode_avg)
		return "LOAD's mode_avg (mean subtraction) is not supported";
	if (in->broadcast == BROADCAST_CONST)
		x->mode = DPU_XFER_CONST;
	else if (in->broadcast)
		return "LOAD's broadcast mode is not supported";
	if (x->step <= x->channels && x->channels <= DPU_MAX_OVERHANG)
		return walk_mask(t, in, x);
	return NULL;
}

static const char *walk_save(const struct dpu_target *t, const struct dpu_insn *in,
			     struct dpu_xfer *x)
{
	const char *err = walk_xfer(t, in, x);

	if (err)
		return err;
	if (x->bank >= t->image_banks)
		return "SAVE reads a bank that is not an image bank";
	if (in->argmax == ARGMAX_OFF) {
		x->mode = in->const_en ? DPU_XFER_CONST : DPU_XFER_COPY;
		return NULL;
	}
	if (!(t->features & DPU_FEAT_ARGMAX))
		return "the DPU lacks argmax in SAVE";
	if (in->const_en || (in->argmax != ARGMAX_INDEX && in->argmax != ARGMAX_VALUE))
		return "SAVE's argmax mode is not supported";
	x->mode = in->argmax == ARGMAX_INDEX ? DPU_XFER_ARGMAX : DPU_XFER_MAX;
	x->bytes = 1;
	return NULL;
}

static const char *walk_operand(const struct dpu_target *t, const struct dpu_insn *init,
				uint32_t rows, struct dpu_operand *operand)
{
	if (init->bank_id_in >= t->image_banks)
		return "the input bank is not an image bank";
	if (init->jump_bank * rows > t->rows)
		return "jump_bank leaves the bank group";
	operand->step = init->jump_read;
	operand->shift = init->shift_read;
	for (uint32_t y = 0; y < rows; y++)
		operand->row[y] =
			place(t, init->bank_id_in, init->share_pp ? 0 : y * init->jump_bank,
			      init->bank_addr_in, init->jump_read_endl);
	return NULL;
}

static const char *walk_elew(struct dpu_walker *w, struct dpu_op *op)
{
	const struct dpu_target *t = &w->target;
	const struct dpu_insn *in = &w->insn;
	struct dpu_output *out = &op->out;
	struct dpu_elew *e = &op->elew;
	const char *err;

	if (in->num != w->operands)
		return "ELEW's num differs from the ELEWINITs before it";
	w->operands = 0;
	if (in->elew_type > 1)
		return "ELEW's elew_type is not supported";
	if (in->elew_type && in->num != 2)
		return "ELEW can multiply only two operands";
	e->multiply = in->elew_type;
	e->relu = in->act_type;
	e->operands = in->num;
	/* Each factor carries two extra bits. */
	e->shift = (int8_t)(right_shift(in->shift_write, t->isa ? 16 : 8) + (e->multiply ? 4 : 2));

	out->rows = t->isa ? in->valid_pixel_parallel : 1;
	out->pixels = in->length;
	out->lines = in->channel_group;
	out->step = in->jump_write;
	err = walk_output(t, in, t->elew_rows, out);
	for (uint32_t y = 0; y < out->rows; y++)
		out->row[y] = place(t, in->bank_id_out, y, in->bank_addr_out, in->jump_write_endl);
	for (uint32_t i = 0; !err && i < e->operands; i++)
		err = walk_operand(t, &w->operand[i], out->rows, &e->in[i]);
	return err;
}

static const char *walk_with_init(struct dpu_walker *w, struct dpu_op *op)
{
	const struct dpu_insn *in = &w->insn;
	int slot = dpu_init_slot(in->opcode);

	if (slot < 0)
		return "the opcode is unknown";
	if (in->opcode == DPU_CONV || in->opcode == DPU_ALU || in->opcode == DPU_POOL ||
	    in->opcode == DPU_DPTWISE) {
		op->kind = in->opcode == DPU_CONV ? DPU_OP_CONV : DPU_OP_ALU;
		if (!w->in_force[slot])
			return "no INIT is in force for this instruction";
		return dpu_walk_window(&w->target, &w->init[slot], in, op);
	}
	if (in->opcode == DPU_DWINIT && !(w->target.features & DPU_FEAT_DEPTHWISE))
		return "the DPU lacks depthwise convolution";
	op->kind = DPU_OP_INIT;
	w->init[slot] = *in;
	w->in_force[slot] = true;
	return NULL;
}

const char *dpu_walk(struct dpu_walker *w, const uint32_t *code, size_t avail, struct dpu_op *op)
{
	const struct dpu_target *t = &w->target;
	struct dpu_insn *in = &w->insn;
	unsigned int words;
	const char *err;

	err = dpu_decode(t, code, avail, in, &words);
	if (err)
		return err;
	op->opcode = in->opcode;
	op->engine = dpu_format(t, in->opcode)->engine;
	op->dpdon = in->dpdon;
	op->dpdby = in->dpdby;
	op->words = words;

	switch (in->opcode) {
	case DPU_LOAD:
		op->kind = DPU_OP_LOAD;
		return walk_load(t, in, &op->xfer);
	case DPU_SAVE:
		op->kind = DPU_OP_SAVE;
		return walk_save(t, in, &op->xfer);
	case DPU_END:
		op->kind = DPU_OP_END;
		return w->operands ? "an ELEWINIT has no ELEW" : NULL;
	case DPU_ELEW:
		op->kind = DPU_OP_ELEW;
		return walk_elew(w, op);
	case DPU_ELEWINIT:
		op->kind = DPU_OP_INIT;
		/* id has two bits, so this also bounds the count. */
		if (in->id != w->operands)
			return "ELEWINIT's id is out of order";
		w->operand[w->operands++] = *in;
		return NULL;
	default:
		return walk_with_init(w, op);
	}
}
