/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The verifier checks one start. The driver relies on it, and "accelq info" predicts it. */
#ifndef DPU_VERIFY_H
#define DPU_VERIFY_H

#include "isa/isa.h"
#include "isa/sight.h"

#define DPU_VERIFY_YIELD_INSNS 128

struct dpu_region_rule {
	uint64_t size; /* 0 if the region is absent */
	bool writable;
};

/* This is all zero until the region is used. Each range includes lo and excludes hi. */
struct dpu_region_use {
	uint64_t lo, hi; /* inside the region */
	/* These add the bytes that LOAD masks, which lie within DPU_MAX_OVERHANG of lo and hi. */
	int64_t masked_lo, masked_hi;
	bool read, written;
};

/* This takes about 250 KiB. The caller allocates it, and may use it for any number of starts. */
struct dpu_verifier {
	/* The caller sets these after dpu_verifier_init(), and may change them between starts. */
	struct dpu_region_rule rule[DPU_REGIONS];
	/* If set, this runs every DPU_VERIFY_YIELD_INSNS instructions, and false ends the check. */
	bool (*yield)(void *ctx);
	void *yield_ctx;
	/* If this is set, plain_cycles stays 0, which saves a sixth of the work. */
	bool skip_plain;

	/* This grows with each start until the caller zeroes it. A refusal leaves it undefined. */
	struct dpu_region_use use[DPU_REGIONS];

	/* The caller may set sight.own before each start, and reads sight.parts after the last. */
	struct dpu_sight sight;

	/* These describe the last start that was checked. */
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

/* Marks all regions as absent and unused, and sets no yield hook. @v need not be zeroed. */
void dpu_verifier_init(struct dpu_verifier *v, const struct dpu_target *target);

/*
 * Checks one start, whose END is the last of @words words, with no INIT assumed in force.
 * Returns NULL, or a static reason with v->index set. The time limits are the caller's to apply.
 */
const char *dpu_verify(struct dpu_verifier *v, const uint32_t *code, size_t words);

#endif
