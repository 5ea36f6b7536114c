/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds which lines of CONV's weights code could read before it has loaded them itself. */
#ifndef DPU_SIGHT_H
#define DPU_SIGHT_H

#include "isa/isa.h"

/* The weight banks are judged, and cleared, in this many ranges of lines. */
#define DPU_WEIGHT_PARTS 4
#define DPU_PART_LINES (DPU_BANK_LINES / DPU_WEIGHT_PARTS)

/* In a mask of parts, this stands for all other banks, which every program is taken to see. */
#define DPU_COMMON_PART (1U << DPU_WEIGHT_PARTS)
#define DPU_ALL_PARTS (2 * DPU_COMMON_PART - 1)

/* A set of weight lines has a bit for each, bank after bank, in this many words of 64 bits. */
#define DPU_BANK_WORDS (DPU_BANK_LINES / 64)
#define DPU_WEIGHT_WORDS (DPU_MAX_LINE_BYTES * DPU_BANK_WORDS)

#define DPU_SIGHT_LOADS 4096

struct dpu_sight {
	/*
	 * These lines surely hold the program's own data. The caller supplies the set as it stands
	 * before a start, and it grows by what the start loads. With NULL, nothing is judged.
	 */
	uint64_t *own;
	/* This is the mask of the parts in which a CONV may read other lines. It only grows. */
	unsigned int parts;

	/* private: These LOADs may still be under way when the next CONV begins. */
	uint32_t head, tail;
	struct dpu_sight_load {
		uint32_t insn;
		uint16_t bank, line, lines;
	} loads[DPU_SIGHT_LOADS];
};

/* Follows @op, which @order has just accepted. @s->head and @s->tail are equal before a start. */
void dpu_sight_add(struct dpu_sight *s, const struct dpu_target *t, const struct dpu_op *op,
		   const struct dpu_order *order);

#endif /* DPU_SIGHT_H */
