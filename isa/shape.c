// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tells the shapes of code that AMD's compiler emits from those that it never does. */
#include "isa/shape.h"

#define LOAD_TOKEN (1u << DPU_ENGINE_LOAD)
#define SAVE_TOKEN (1u << DPU_ENGINE_SAVE)

uint32_t dpu_shape_max_pixels(const struct dpu_target *t, bool load, unsigned int bank)
{
	if (bank < t->image_banks)
		return load ? 728 : 512;
	if (bank == t->bias_bank)
		return 1;
	return bank == t->depthwise_bank ? 9 : 169;
}

/* In ISA0, DNNDK's compiler goes a little further than accelq's own code does. */
static uint32_t longest_seen(const struct dpu_target *t, bool load, unsigned int bank)
{
	if (!t->isa && !load)
		return 640;
	if (!t->isa && bank == t->depthwise_bank && bank != t->bias_bank)
		return 16;
	return dpu_shape_max_pixels(t, load, bank);
}

static const char *check_xfer(const struct dpu_target *t, const struct dpu_op *op)
{
	const struct dpu_xfer *x = &op->xfer;
	bool load = op->kind == DPU_OP_LOAD, image = x->bank < t->image_banks;

	if (x->region >= DPU_SHAPE_REGIONS)
		return "a transfer uses a base register above 3";
	if (x->pixels > longest_seen(t, load, x->bank)) {
		if (!image)
			return "a LOAD of weights or biases is longer than the compiler's";
		return load ? "a LOAD's length is above 728" : "a SAVE's length is above 512";
	}
	if (t->isa && image && x->pixels > 1 && x->line_step > x->lines)
		return "a transfer skips lines of an image bank between its pixels";
	return NULL;
}

static const char *check_save(struct dpu_shape *s, const struct dpu_walker *w,
			      const struct dpu_op *op)
{
	unsigned int others = op->dpdon & ~SAVE_TOKEN;
	bool takes = op->dpdon & SAVE_TOKEN, returns = op->dpdby & SAVE_TOKEN;
	bool second = s->pair_open && !takes && returns;

	s->pair_open = takes && !returns;
	if (w->insn.hp_id && !second)
		return "a SAVE with hp_id 1 is not the second of a pair that shares one lock";
	if (w->target.isa && others & (others - 1))
		return "a SAVE waits for more than one other engine";
	if (w->target.isa && others & LOAD_TOKEN)
		return "a token goes from LOAD to SAVE";
	return check_xfer(&w->target, op);
}

const char *dpu_shape_add(struct dpu_shape *s, const struct dpu_walker *w, const struct dpu_op *op)
{
	bool first = !s->begun;

	s->begun = true;
	if (first && op->kind != DPU_OP_LOAD)
		return "the first instruction is not a LOAD";

	switch (op->kind) {
	case DPU_OP_INIT:
		return NULL;
	case DPU_OP_LOAD:
		return check_xfer(&w->target, op);
	case DPU_OP_SAVE:
		return check_save(s, w, op);
	case DPU_OP_END:
		return w->target.isa && !s->computed ? "the start has only LOADs and SAVEs" : NULL;
	default:
		s->computed = true;
		if (op->opcode == DPU_ALU && op->win.mode == DPU_ALU_DEPTHWISE &&
		    !op->win.weight_step)
			return "a depthwise ALU has a jump_read_weights of 0";
		return NULL;
	}
}

const char *dpu_shape_check(struct dpu_walker *w, const struct dpu_target *t, const uint32_t *code,
			    size_t words, uint32_t *index)
{
	struct dpu_shape shape = { 0 };
	struct dpu_op op;

	dpu_walker_init(w, t);
	for (*index = 0;; ++*index) {
		const char *why = dpu_walk(w, code, words, &op);

		if (!why)
			why = dpu_shape_add(&shape, w, &op);
		if (why || op.kind == DPU_OP_END)
			return why;
		code += op.words;
		words -= op.words;
	}
}
