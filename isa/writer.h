/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The driver and "accelq check" write their own code with these functions. Such code has only the
 * shapes of isa/shape.h, and its instructions run one after another, so it depends as little as it
 * can on what nobody has tried on silicon.
 */
#ifndef DPU_WRITER_H
#define DPU_WRITER_H

#include "isa/isa.h"

#define DPU_MAX_BANK_BYTES (DPU_BANK_LINES * DPU_MAX_LINE_BYTES)

/* Each bank is filled from this many bytes further into the pattern, so that all banks differ. */
#define DPU_PATTERN_STEP 64
#define DPU_PATTERN_BYTES (DPU_MAX_BANK_BYTES + DPU_MAX_BANKS * DPU_PATTERN_STEP)

/* This is a start that is being written. The caller sets six fields, and zeroes the rest. */
struct dpu_writer {
	const struct dpu_target *target;
	uint32_t *words;
	size_t capacity;
	/* This region has DPU_PATTERN_BYTES to load at @pattern, and a line to save to at @sink. */
	unsigned int region;
	uint32_t pattern, sink;

	size_t count; /* This many words are written. */
	const char *error; /* Nothing is written after the first error. */
	uint32_t *load; /* This is the latest LOAD, unless another engine has waited for it. */
	uint32_t *work; /* This is the latest instruction that is neither a LOAD nor an INIT. */
	bool work_awaited; /* A LOAD has waited for @work. */
};

/*
 * Adds an instruction, which waits for all earlier work, whatever tokens it came with. The one
 * exception is a SAVE in ISA1, which waits for a LOAD only if its own dpdon asks for that.
 */
void dpu_writer_add(struct dpu_writer *w, const struct dpu_insn *insn);

/* A start must begin with a LOAD. This one overwrites the first line of bank 0. */
void dpu_writer_begin(struct dpu_writer *w);

/*
 * Makes the next SAVE wait for the LOADs so far. In ISA1 that takes an ALU between them, which
 * replaces the ALUINIT in force and overwrites the last line of the last image bank.
 */
void dpu_writer_settle(struct dpu_writer *w);

/*
 * Loads the lines from @first up to @end of a bank from the pattern. Their number is a multiple of
 * 8 for a bank of CONV's weights, and of 64 for the banks after those.
 */
void dpu_writer_fill_lines(struct dpu_writer *w, unsigned int bank, uint32_t first, uint32_t end);

/* Loads every line of a bank from the pattern. */
void dpu_writer_fill_bank(struct dpu_writer *w, unsigned int bank);

/* Loads every line of every bank from the pattern, and settles. */
void dpu_writer_fill(struct dpu_writer *w);

/* Saves every line of an image bank, with no gaps between the lines. */
void dpu_writer_save_bank(struct dpu_writer *w, unsigned int bank, unsigned int region,
			  uint32_t offset);

/* Settles, and saves one line to the sink. */
void dpu_writer_drain(struct dpu_writer *w);

/* Drains if END would not wait for all work otherwise, and adds the END. Returns @w->error. */
const char *dpu_writer_end(struct dpu_writer *w);

#endif
