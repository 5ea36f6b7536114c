/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a mock core. */
#ifndef ACCELQ_MOCK_CORE_H
#define ACCELQ_MOCK_CORE_H

#include "selftests/mock/mock.h"

/* Arithmetic handles every line as if it were this wide, so that its loops vectorise. */
#define LANES DPU_MAX_LINE_BYTES
#define BANK_BYTES (DPU_BANK_LINES * LANES)
#define MAX_CONV_LINES (16 * 16 * 256) /* kernel rows, columns and channel groups */
#define PAGE_WORDS 1024

struct mock_hazards;

struct mock_core {
	struct dpu_target target;
	struct dpu_walker walker;
	struct dpu_order order;
	struct dpu_timeline timeline;
	struct mock_hazards *hazards;
	uint32_t code[PAGE_WORDS + DPU_MAX_INSN_WORDS];
	/* Lines are packed, so reading LANES bytes of the last one stays inside its bank. */
	int8_t bank[DPU_MAX_BANKS][BANK_BYTES];
	/* Results wait here, at their own address, until the instruction has read all its input. */
	int8_t staged[DPU_MAX_BANKS][DPU_BANK_LINES][LANES];
	/* Sized for the largest CONV; the pages that smaller ones leave alone cost nothing. */
	int16_t window[MAX_CONV_LINES * LANES];
	int16_t weights[LANES * MAX_CONV_LINES * LANES];
};

static inline int8_t *bank_line(struct mock_core *core, uint32_t bank, uint32_t line)
{
	return &core->bank[bank][(size_t)(line % DPU_BANK_LINES) * core->target.line_bytes];
}

/* A LOAD or SAVE. False if the memory is not there, with the first such address in @stray. */
bool mock_transfer(struct mock_core *core, const struct mock_start *start, const struct dpu_op *op,
		   uint64_t *stray);

/* A CONV, ALU or ELEW. */
void mock_compute(struct mock_core *core, const struct dpu_op *op);

/* Release with free(). */
struct mock_hazards *mock_hazards_new(void);
void mock_hazards_begin(struct mock_hazards *h);

/* Notes the instruction last added to core->order. True, with a sentence in @why, if it races. */
bool mock_hazards_add(struct mock_core *core, const struct mock_start *start,
		      const struct dpu_op *op, char *why, size_t size);

#endif
