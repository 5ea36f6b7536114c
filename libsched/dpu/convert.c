// SPDX-License-Identifier: MIT
/*
 * One instruction may become several, or none, so tokens are not copied. Each is traced back to the
 * instruction that gives it, and the new code gets tokens for the same waits.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "isa/chain.h"
#include "isa/shape.h"
#include "isa/tokens.h"
#include "libsched/base/error.h"
#include "libsched/dpu/convert.h"
#include "libsched/dpu/cut.h"

#define TOKEN(engine) (1U << (engine))
#define ALUINIT_WORDS 6

/* A place is the offset of an instruction in the new code, plus 1. So 0 is no instruction. */
struct converter {
	const struct dpu_target *to;
	struct dpu_walker walker;
	struct dpu_order order;
	const char *error; /* Nothing is written after the first error. */
	bool no_memory;

	uint32_t *words;
	size_t count, capacity;
	uint32_t latest[DPU_ENGINES]; /* These are the places of instructions that are no INIT. */
	uint32_t wanted[DPU_ENGINES]
		       [DPU_ENGINES]; /* An engine's next instruction waits for these. */
	uint32_t awaited[DPU_ENGINES][DPU_ENGINES]; /* Its earlier ones have waited for these. */
	bool locked[DPU_ENGINES]; /* The engine's own token is taken. */
	uint32_t aluinit[ALUINIT_WORDS]; /* This one is in force, and all zero if none is. */

	struct dpu_tokens tokens;
	uint32_t givers[DPU_TOKEN_SLOTS];
};

static void wait_for(struct converter *c, unsigned int engine, unsigned int other, uint32_t place)
{
	c->wanted[engine][other] = MAX(c->wanted[engine][other], place);
}

/* Returns the tokens that an engine's next instruction must take from the others. */
static unsigned int open_waits(const struct converter *c, unsigned int engine)
{
	unsigned int mask = 0;

	for (unsigned int other = 0; other < DPU_ENGINES; other++)
		if (c->wanted[engine][other] > c->awaited[engine][other])
			mask |= TOKEN(other);
	return mask;
}

static bool make_room(struct converter *c)
{
	size_t capacity = 2 * c->capacity + 1024;
	uint32_t *words;

	if (c->count > CUT_MAX_WORDS)
		c->error = "the converted code would exceed the limit of 64 MiB";
	if (c->error || c->count + DPU_MAX_INSN_WORDS <= c->capacity)
		return !c->error;

	words = reallocarray(c->words, capacity, sizeof(*words));
	if (!words) {
		c->no_memory = true;
		c->error = "out of memory";
		return false;
	}
	c->words = words;
	c->capacity = capacity;
	return true;
}

/*
 * Adds an instruction, of whose tokens only its engine's own counts. A wait for an instruction
 * before one that the engine has waited for is left out, which keeps the tokens in their order.
 */
static uint32_t emit(struct converter *c, const struct dpu_insn *insn, bool waits)
{
	unsigned int engine = dpu_format(c->to, insn->opcode)->engine, words;
	unsigned int own = TOKEN(engine), others = waits ? open_waits(c, engine) : 0;
	uint32_t *added, place = c->count + 1;

	if (!make_room(c))
		return 0;
	added = c->words + c->count;
	c->error = dpu_encode(c->to, insn, added, &words);
	if (c->error)
		return 0;

	c->count += words;
	*added = dpu_with_tokens(*added, c->locked[engine] ? 0 : own, insn->dpdby & own);
	c->locked[engine] = !(insn->dpdby & own);
	while (others) {
		unsigned int other = dpu_next_engine(&others);

		c->awaited[engine][other] = c->wanted[engine][other];
		dpu_wait_for(c->to, added, &c->words[c->wanted[engine][other] - 1]);
	}
	if (!dpu_is_init(insn->opcode))
		c->latest[engine] = place;
	return place;
}

/* The compiler gives an INIT no token but its engine's own, so waits pass to its user. */
static void emit_init(struct converter *c, struct dpu_insn *init)
{
	init->dpdby = TOKEN(dpu_format(c->to, init->opcode)->engine);
	emit(c, init, false);
}

/* @insn has the fields of both an ALUINIT and an ALU. */
static void emit_alu(struct converter *c, struct dpu_insn insn)
{
	uint32_t init[DPU_MAX_INSN_WORDS];
	unsigned int words;

	insn.opcode = DPU_ALUINIT;
	insn.dpdon = 0;
	insn.dpdby = 0;
	c->error = c->error ?: dpu_encode(c->to, &insn, init, &words);
	if (c->error)
		return;
	if (memcmp(init, c->aluinit, sizeof(c->aluinit))) {
		memcpy(c->aluinit, init, sizeof(c->aluinit));
		emit_init(c, &insn);
	}
	insn.opcode = DPU_ALU;
	insn.dpdby = TOKEN(DPU_ENGINE_MISC);
	emit(c, &insn, true);
}

/* POOL and DPTWISE keep some fields in their INIT, and the walker has worked out the rest. */
static void convert_window(struct converter *c, const struct dpu_op *op)
{
	const struct dpu_insn *init = &c->walker.init[dpu_init_slot(op->opcode)];
	const struct dpu_window *w = &op->win;
	struct dpu_insn insn = c->walker.insn;

	insn.exec_mode = w->mode;
	insn.kernel_h = w->kernel_h;
	insn.kernel_w = w->kernel_w;
	insn.stride_h = w->stride_h;
	insn.stride_w = w->stride_w;
	insn.stride_out = init->stride_out;
	insn.stride_offset_in = init->stride_offset_in;
	insn.stride_offset_out = init->stride_offset_out;
	insn.valid_pixel_parallel = init->valid_pixel_parallel;
	insn.jump_read = init->jump_read;
	insn.jump_write = init->jump_write;
	insn.jump_read_endl |= init->jump_read_endl;
	insn.jump_write_endl |= init->jump_write_endl;
	insn.shift_bias = init->shift_bias;
	insn.jump_read_weights = w->weight_step;
	insn.multi_factor = (uint8_t)w->factor;
	if (op->opcode == DPU_DPTWISE)
		insn.shift_cut = init->shift_cut;
	else
		insn.shift_cut = w->shift > 0 ? 8 + w->shift : -w->shift;
	emit_alu(c, insn);
}

/*
 * In ISA1 no SAVE waits for a LOAD, or for two engines. An ALU waits in its place, and copies the
 * SAVE's first line onto itself. Nothing may read that line meanwhile.
 */
static void relay(struct converter *c, const struct dpu_insn *save)
{
	const struct dpu_insn copy = { .exec_mode = DPU_ALU_MAX,
				       .bank_id_in = save->bank_id,
				       .bank_id_out = save->bank_id,
				       .bank_addr_in = save->bank_addr,
				       .bank_addr_out = save->bank_addr };
	const uint32_t *wanted = c->wanted[DPU_ENGINE_SAVE];

	if (c->locked[DPU_ENGINE_SAVE])
		c->words[c->latest[DPU_ENGINE_SAVE] - 1] |=
			dpu_with_tokens(0, 0, TOKEN(DPU_ENGINE_SAVE));
	c->locked[DPU_ENGINE_SAVE] = false;

	wait_for(c, DPU_ENGINE_MISC, DPU_ENGINE_LOAD, wanted[DPU_ENGINE_LOAD]);
	wait_for(c, DPU_ENGINE_MISC, DPU_ENGINE_SAVE, c->latest[DPU_ENGINE_SAVE]);
	wait_for(c, DPU_ENGINE_MISC, DPU_ENGINE_CONV, c->latest[DPU_ENGINE_CONV]);
	emit_alu(c, copy);

	memcpy(c->awaited[DPU_ENGINE_SAVE], wanted, sizeof(c->awaited[0]));
	wait_for(c, DPU_ENGINE_SAVE, DPU_ENGINE_MISC, c->latest[DPU_ENGINE_MISC]);
	wait_for(c, DPU_ENGINE_CONV, DPU_ENGINE_MISC, c->latest[DPU_ENGINE_MISC]);
}

/* Only the second SAVE of a pair that shares the lock uses the second port. */
static void emit_save(struct converter *c, struct dpu_insn *save)
{
	unsigned int waits = open_waits(c, DPU_ENGINE_SAVE);
	uint32_t before = c->latest[DPU_ENGINE_SAVE];

	if (!c->error && (waits & TOKEN(DPU_ENGINE_LOAD) || waits & (waits - 1)))
		relay(c, save);
	if (!c->locked[DPU_ENGINE_SAVE] || !(save->dpdby & TOKEN(DPU_ENGINE_SAVE)) ||
	    !(c->words[before - 1] & dpu_with_tokens(0, TOKEN(DPU_ENGINE_SAVE), 0)))
		save->hp_id = 0;
	emit(c, save, true);
}

/* Gives a LOAD's pixels from @first on, of which @part has a few, the mask that they had. */
static void mask_part(const struct dpu_insn *whole, const struct dpu_xfer *x, uint32_t first,
		      struct dpu_insn *part)
{
	uint32_t end = first + part->length, tail = MAX(x->tail_pixel, first);

	part->pad_start = x->keep_from - MIN(x->keep_from, first * x->step);
	part->pad_idx = 1;
	part->pad_end = 0;
	if (tail < end) {
		part->pad_idx = end - tail;
		part->pad_end = whole->pad_end + (tail + whole->pad_idx - x->pixels) * x->step;
	}
}

/* A transfer that ISA1's compiler would not have written is split into some that it would. */
static void convert_transfer(struct converter *c, const struct dpu_insn *insn,
			     const struct dpu_xfer *x)
{
	bool load = insn->opcode == DPU_LOAD;
	bool skips = insn->bank_id < c->to->image_banks && x->line_step > x->lines;
	uint32_t most = skips ? 1 : dpu_shape_max_pixels(c->to, load, insn->bank_id);

	for (uint32_t first = 0; first < x->pixels && !c->error; first += most) {
		struct dpu_insn part = *insn;

		if (x->pixels > most) {
			part.length = MIN(most, x->pixels - first);
			part.bank_addr = (x->line + first * x->line_step) % DPU_BANK_LINES;
			part.ddr_addr = x->addr + first * x->step;
			part.dpdby = TOKEN(load ? DPU_ENGINE_LOAD : DPU_ENGINE_SAVE);
			mask_part(insn, x, first, &part);
		}
		if (load)
			emit(c, &part, true);
		else
			emit_save(c, &part);
	}
}

static void upgrade(struct converter *c, struct dpu_insn *insn, const struct dpu_op *op)
{
	switch (insn->opcode) {
	case DPU_LOAD:
	case DPU_SAVE:
		convert_transfer(c, insn, &op->xfer);
		break;
	case DPU_POOLINIT:
	case DPU_DWINIT:
	case DPU_ELEWINIT:
		break;
	case DPU_POOL:
	case DPU_DPTWISE:
		convert_window(c, op);
		break;
	case DPU_ELEW:
		/* Its ELEWINITs were held back, so that no ALU comes between them and it. */
		for (unsigned int i = 0; i < insn->num; i++)
			emit_init(c, &c->walker.operand[i]);
		insn->shift_write += insn->shift_write & 8;
		insn->dpdby = TOKEN(DPU_ENGINE_MISC);
		emit(c, insn, true);
		break;
	case DPU_CONVINIT:
		emit_init(c, insn);
		break;
	default:
		emit(c, insn, true);
	}
}

/* Only a LOAD names a bank that is no image bank. */
static void renumber(struct converter *c, struct dpu_insn *insn)
{
	const struct dpu_target *from = &c->walker.target, *to = c->to;
	uint32_t bank = insn->bank_id;

	if (bank == from->bias_bank)
		insn->bank_id = to->bias_bank;
	else if (bank >= from->weight_bank)
		insn->bank_id = bank - from->weight_bank + to->weight_bank;

	if (bank < from->image_banks && bank >= to->image_banks)
		c->error = "it uses a third group of image banks, which the DPU lacks";
	else if (bank != from->bias_bank && insn->bank_id == to->bias_bank)
		c->error = "the DPU lacks depthwise convolution";
}

static void convert_insn(struct converter *c, const struct dpu_op *op)
{
	unsigned int takes = op->dpdon & ~TOKEN(op->engine), gives = op->dpdby & ~TOKEN(op->engine);
	struct dpu_insn insn = c->walker.insn;

	/* An INIT's token stands for its engine's latest work, unless it also passes on a wait. */
	if (op->kind == DPU_OP_INIT && gives && (takes || open_waits(c, op->engine)))
		c->error = "an INIT passes a token on to another engine";
	while (takes) {
		unsigned int other = dpu_next_engine(&takes);
		unsigned int slot = dpu_token_take(&c->tokens, dpu_token_queue(other, op->engine));

		wait_for(c, op->engine, other, c->givers[slot]);
	}
	if (op->kind == DPU_OP_LOAD)
		renumber(c, &insn);

	if (c->to->isa != c->walker.target.isa)
		upgrade(c, &insn, op);
	else if (op->kind == DPU_OP_INIT)
		emit_init(c, &insn);
	else
		emit(c, &insn, true);

	while (gives) {
		unsigned int queue = dpu_token_queue(op->engine, dpu_next_engine(&gives));

		c->givers[dpu_token_give(&c->tokens, queue)] = c->latest[op->engine];
	}
}

static int convert_stream(struct converter *c, const struct model_code *code)
{
	unsigned int index = 0;
	struct dpu_op op;

	for (size_t at = 0; at < code->n_words; at += op.words, index++) {
		c->error = dpu_walk(&c->walker, code->words + at, code->n_words - at, &op) ?:
				   dpu_order_add(&c->order, &op);
		if (!c->error && op.kind == DPU_OP_END)
			c->error = dpu_order_finish(&c->order);
		if (!c->error)
			convert_insn(c, &op);
		if (c->error)
			return error_set(c->no_memory ? -ENOMEM : -ENOEXEC, "instruction %u: %s",
					 index, c->error);
	}
	return 0;
}

int dpu_convert(const struct dpu_target *from, const struct dpu_target *to, struct arena *arena,
		struct model_code *code)
{
	struct converter *c = calloc(1, sizeof(*c));
	int err;

	if (!c)
		return error_errno(-ENOMEM, "cannot convert the code for this DPU");

	c->to = to;
	dpu_walker_init(&c->walker, from);
	dpu_order_reset(&c->order);
	err = convert_stream(c, code);
	if (!err && !c->count)
		err = error_set(-ENOEXEC, "the code stops without an END");
	if (!err) {
		code->words = arena_copy(arena, c->words, c->count * sizeof(*c->words));
		code->n_words = c->count;
		if (!code->words)
			err = error_errno(arena_error(arena),
					  "cannot convert the code for this DPU");
	}
	free(c->words);
	free(c);
	return err;
}
