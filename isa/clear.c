// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "isa/clear.h"

/* Each CONV that clears the image banks writes this many lines of each bank of a group. */
#define CLEAR_PIXELS 128
/* This is the fewest lines of a weight bank that dpu_writer_fill_lines() loads. */
#define CLEAR_WEIGHTS 8

/* LOAD writes one line a cycle, but a CONV with weights and biases of zero writes a line a row. */
static void clear_images(struct dpu_writer *w)
{
	const struct dpu_target *t = w->target;
	struct dpu_insn insn = { .opcode = DPU_CONVINIT,
				 .length = CLEAR_PIXELS,
				 .valid_pixel_parallel = t->rows };
	unsigned int bank, line;

	dpu_writer_add(w, &insn);
	insn.opcode = DPU_CONV;
	for (bank = 0; bank < t->image_banks; bank += t->rows) {
		insn.bank_id_in = (bank + t->rows) % t->image_banks;
		insn.bank_id_out = bank;
		for (line = 0; line < DPU_BANK_LINES; line += CLEAR_PIXELS) {
			insn.bank_addr_out = line;
			dpu_writer_add(w, &insn);
		}
	}
}

static void clear_weights(struct dpu_writer *w, uint32_t first, uint32_t lines)
{
	for (unsigned int i = 0; i < w->target->line_bytes; i++)
		dpu_writer_fill_lines(w, w->target->weight_bank + i, first, first + lines);
}

void dpu_writer_clear(struct dpu_writer *w, unsigned int parts)
{
	const struct dpu_target *t = w->target;
	unsigned int i;

	for (i = 0; i < DPU_WEIGHT_PARTS; i++)
		if (parts >> i & 1)
			clear_weights(w, i * DPU_PART_LINES, DPU_PART_LINES);
	if (parts & DPU_COMMON_PART) {
		/* The CONVs take their weights from the first line. */
		if (!(parts & 1))
			clear_weights(w, 0, CLEAR_WEIGHTS);
		for (i = t->weight_bank + t->line_bytes; i < t->banks; i++)
			dpu_writer_fill_bank(w, i);
		clear_images(w);
	}
}
