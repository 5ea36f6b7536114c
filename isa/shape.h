/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The shapes of code that AMD's compiler emits. Only these are known to run on silicon, so all code
 * that accelq writes keeps to them. docs/isa.md lists them.
 */
#ifndef DPU_SHAPE_H
#define DPU_SHAPE_H

#include "isa/isa.h"

/* The compiler uses the base registers below this. */
#define DPU_SHAPE_REGIONS 4

/* Returns the largest length that the compiler gives a LOAD into @bank, or a SAVE. */
uint32_t dpu_shape_max_pixels(const struct dpu_target *t, bool load, unsigned int bank);

/* This follows one start, and is all zero before its first instruction. */
struct dpu_shape {
	bool begun;
	bool computed; /* A CONV, ALU or ELEW has come. */
	bool pair_open; /* The latest SAVE took its engine's own token and kept it. */
};

/* Judges @op, which @w has just read. Returns NULL, or what the compiler would never have done. */
const char *dpu_shape_add(struct dpu_shape *s, const struct dpu_walker *w, const struct dpu_op *op);

/*
 * Judges a whole start, up to its END. Returns NULL, or the first shape that the compiler never
 * emits, or why dpu_walk() refuses an instruction. @index gets that instruction's number, from 0.
 * This initialises @w, which the caller provides because it is too large for a kernel stack.
 */
const char *dpu_shape_check(struct dpu_walker *w, const struct dpu_target *t, const uint32_t *code,
			    size_t words, uint32_t *index);

#endif
