/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks the code of one start. Depends on isa/ alone, so that host tests and fuzzers build it. */
#ifndef ACCELQ_DPU_VERIFY_H
#define ACCELQ_DPU_VERIFY_H

#include "isa/isa.h"

#define DPU_VERIFY_YIELD_INSNS 128

struct dpu_region_rule {
	uint64_t size; /* 0 if the region is absent */
	bool writable;
};

/* All zero until the region is used. Ranges are [lo, hi). */
struct dpu_region_use {
	uint64_t lo, hi; /* inside the region */
	/* With the bytes that LOAD masks: less than DPU_MAX_OVERHANG beyond lo and hi. */
	int64_t masked_lo, masked_hi;
	bool read, written;
};

/* About 200 KiB. The caller allocates it and may use it for any number of starts. */
struct dpu_verifier {
	/* Set by the caller after dpu_verifier_init(); they may change between starts. */
	struct dpu_region_rule rule[DPU_REGIONS];
	/* Optional. Called every DPU_VERIFY_YIELD_INSNS instructions; false gives up. */
	bool (*yield)(void *ctx);
	void *yield_ctx;

	/* Grows with each start; the caller may zero it. Meaningless after a refusal. */
	struct dpu_region_use use[DPU_REGIONS];

	/* Of the last start. */
	uint64_t plain_cycles, limit_cycles;
	uint32_t index; /* the refused instruction, from 0; on success, how many there are */

	/* private: */
	uint32_t until_yield;
	struct dpu_target target;
	struct dpu_walker walker;
	struct dpu_op op;
	struct dpu_order order;
	struct dpu_timeline plain, limit;
};

/* All regions absent and unused, no yield hook. @v need not be zeroed. */
void dpu_verifier_init(struct dpu_verifier *v, const struct dpu_target *target);

/*
 * Checks one start, whose END is the last of @words words, with no INIT assumed in force.
 * Returns NULL, or a static reason with v->index set. The time limits are the caller's to apply.
 */
const char *dpu_verify(struct dpu_verifier *v, const uint32_t *code, size_t words);

#endif
