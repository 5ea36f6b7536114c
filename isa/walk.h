/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Shared by the two halves of the walker. */
#ifndef DPU_WALK_H
#define DPU_WALK_H

#include "isa/isa.h"

/* Shift fields count leftwards from 0, and rightwards from @origin. */
static inline int right_shift(uint32_t field, uint32_t origin)
{
	return field >= origin ? (int)(field - origin) : -(int)field;
}

/* Row @n, counting from @bank round its group; each full turn adds @turn lines. */
static inline struct dpu_place place(const struct dpu_target *t, uint32_t bank, uint32_t n,
				     uint32_t line, uint32_t turn)
{
	uint32_t first = bank % t->rows, q = first + n;

	return (struct dpu_place){
		.bank = bank - first + q % t->rows,
		.line = (line + q / t->rows * turn) % DPU_BANK_LINES,
	};
}

static inline const char *walk_output(const struct dpu_target *t, const struct dpu_insn *in,
				      uint32_t max_rows, struct dpu_output *out)
{
	if (in->bank_id_out >= t->image_banks)
		return "the output bank is not an image bank";
	if (out->rows > max_rows)
		return "valid_pixel_parallel exceeds the engine's rows";
	return NULL;
}

const char *dpu_walk_window(const struct dpu_target *t, const struct dpu_insn *init,
			    const struct dpu_insn *in, struct dpu_op *op);

#endif
