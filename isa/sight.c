// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Only LOAD writes the weight banks, and only CONV reads them. A line counts as the program's own
 * once tokens prove that a LOAD of all its bytes has ended. Every doubt counts against the program,
 * which costs it only a longer clearing.
 */
#include "isa/sight.h"
#include "isa/private.h"

/* Takes the lines that share a word with the first off a range, and returns their bits. */
static uint64_t take_word(uint32_t *line, uint32_t *lines, unsigned int *word)
{
	uint32_t shift = *line % 64, count = dpu_min(*lines, 64 - shift);

	*word = *line / 64 % DPU_BANK_WORDS;
	*line += count;
	*lines -= count;
	return ~0ULL >> (64 - count) << shift;
}

static void note_load(struct dpu_sight *s, const struct dpu_target *t, const struct dpu_xfer *x,
		      uint32_t insn)
{
	if (x->bank < t->weight_bank || x->bank >= t->weight_bank + t->line_bytes)
		return;
	/* AMD's simulator zeroes the rest of a line that is loaded in part, but silicon may not. */
	if (x->channels != x->lines * t->line_bytes || (x->pixels > 1 && x->line_step > x->lines))
		return;
	if (s->tail - s->head == DPU_SIGHT_LOADS)
		return;

	s->loads[s->tail++ % DPU_SIGHT_LOADS] = (struct dpu_sight_load){
		.insn = insn,
		.bank = x->bank - t->weight_bank,
		.line = x->line,
		.lines = dpu_min((x->pixels - 1) * x->line_step + x->lines, DPU_BANK_LINES),
	};
}

/* Counts the lines of the LOADs up to instruction @done as the program's own. */
static void settle_loads(struct dpu_sight *s, uint32_t done)
{
	for (; s->head != s->tail && s->loads[s->head % DPU_SIGHT_LOADS].insn <= done; s->head++) {
		const struct dpu_sight_load *load = &s->loads[s->head % DPU_SIGHT_LOADS];
		uint32_t line = load->line, lines = load->lines;

		while (lines) {
			unsigned int word;
			uint64_t bits = take_word(&line, &lines, &word);

			s->own[load->bank * DPU_BANK_WORDS + word] |= bits;
		}
	}
}

/* A CONV reads the same consecutive lines of every weight bank. */
static void note_conv(struct dpu_sight *s, const struct dpu_target *t, const struct dpu_window *w)
{
	uint32_t lines = dpu_min(w->kernel_h * w->kernel_w * w->weight_lines, DPU_BANK_LINES);
	uint32_t line = w->weights;

	while (lines) {
		unsigned int word;
		uint64_t bits = take_word(&line, &lines, &word), own = bits;

		for (unsigned int bank = 0; bank < t->line_bytes; bank++)
			own &= s->own[bank * DPU_BANK_WORDS + word];
		if (own != bits)
			s->parts |= 1U << (word * 64 / DPU_PART_LINES);
	}
}

void dpu_sight_add(struct dpu_sight *s, const struct dpu_target *t, const struct dpu_op *op,
		   const struct dpu_order *order)
{
	if (op->kind == DPU_OP_LOAD) {
		note_load(s, t, &op->xfer, order->count);
	} else if (op->kind == DPU_OP_CONV) {
		settle_loads(s, order->seen[DPU_ENGINE_CONV].insn[DPU_ENGINE_LOAD]);
		note_conv(s, t, &op->win);
	} else if (op->kind == DPU_OP_END) {
		/* The verifier refuses an END that does not wait for all work. */
		settle_loads(s, order->count);
	}
}
