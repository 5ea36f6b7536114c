/* SPDX-License-Identifier: MIT */
/* The vendor's stream, as the cutter's passes see it. Point i lies just before instruction i. */
#ifndef LIBSCHED_CUT_STREAM_H
#define LIBSCHED_CUT_STREAM_H

#include <stdlib.h>

#include "isa/isa.h"
#include "libsched/dpu/cut.h"

#define NONE UINT32_MAX

/* A set of bank lines has a bit for each, bank after bank. */
#define BANK_WORDS (DPU_BANK_LINES / 64)
#define SET_WORDS (DPU_MAX_BANKS * BANK_WORDS)

/* Every duration is kept by two estimates: ours for the budget, the verifier's for the limit. */
enum clock {
	BUDGET,
	LIMIT,
	CLOCKS
};

extern const struct dpu_costs *const clock_costs[CLOCKS];

struct insn {
	uint64_t cycles[CLOCKS];
	uint32_t word; /* where it starts */
	/* Who gives the token that it takes from each other engine. */
	uint32_t giver[DPU_ENGINES];
	union {
		uint32_t transfer; /* of a LOAD or SAVE */
		uint32_t init; /* of an instruction with a slot: the INIT that it uses */
		uint32_t user; /* of an INIT with a slot: the first that uses it, or NONE */
	};
	/* Its changes end here, and begin where those of the next instruction end. */
	uint32_t changes_end;
	uint32_t live; /* image lines that are read from here on before they are written */
	uint8_t kind, engine, dpdon, dpdby, words;
	int8_t slot; /* enum dpu_init_slot, or -1 */
	bool can_cut; /* before it */
};

struct transfer {
	/* Loads the lines that equal DDR once the instruction is done. No pixels if none do. */
	struct dpu_xfer reload;
	struct dpu_ddr_range ddr; /* zero if it touches none */
	uint32_t insn;
	uint32_t next_save; /* the next transfer that writes DDR, or NONE */
	bool verbatim; /* only the LOAD's own words give the same lines */
};

enum change_kind {
	CHANGE_DEAD, /* read for the last time */
	CHANGE_COMPUTED, /* written, to be read later, and found nowhere else */
	CHANGE_COPIED, /* to be read later, and equal to what the transfer's reload gives */
};

struct change {
	uint64_t lines;
	uint16_t word;
	uint8_t kind;
};

struct stream {
	const struct cut_request *request;
	struct dpu_target target;
	struct insn *insns; /* END is number n_insns */
	uint32_t n_insns;
	struct transfer *transfers;
	uint32_t n_transfers;
	struct change *changes; /* last instruction first */
	struct dpu_op *ops; /* all but the INITs and END, until the live lines are found */
	uint32_t n_ops;
	unsigned int written_regions;
	uint64_t cycles[CLOCKS]; /* uncut */
	struct dpu_timeline timelines[CLOCKS]; /* for any pass to use */
	/*
	 * Steps of work left. One instruction can touch every line and keep thousands of others
	 * alive, so passes count what they do, and give up once this is negative.
	 */
	int64_t effort;
};

/* Checks the request's stream, and fills in all but the changes and the live lines. */
int stream_scan(struct stream *s);

/* Fills in those. */
int stream_find_live_lines(struct stream *s);

/* These set the error and return it. */
int cut_no_memory(void);
int cut_too_intricate(void);

/* Returns @array with room for @n items, or NULL, which leaves it as it was. */
static inline void *cut_reserve(void *array, size_t *capacity, size_t n, size_t size)
{
	if (n <= *capacity)
		return array;
	n += n / 2 + 64;
	array = reallocarray(array, n, size);
	if (array)
		*capacity = n;
	return array;
}

#endif
