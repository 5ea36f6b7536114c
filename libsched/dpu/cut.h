/* SPDX-License-Identifier: MIT */
/* Cuts a vendor's instruction stream into calls. docs/cutting.md has the method. */
#ifndef LIBSCHED_DPU_CUT_H
#define LIBSCHED_DPU_CUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of the stream, and of all its pieces together. */
#define CUT_MAX_WORDS (16 << 20)
#define CUT_MAX_CUT_WORDS (64 << 20)

/* Behind this offset in a region, an instruction can still reach all of the largest spill area. */
#define CUT_MAX_SPILL_OFFSET (511u << 20)

struct cut_request {
	uint64_t fingerprint; /* the stream's target */
	const uint32_t *words;
	size_t n_words;
	unsigned int const_regions; /* a bit for each that the stream may not write */
	/* The spill area goes behind the first @spill_offset bytes, which are the stream's. */
	unsigned int spill_region;
	uint32_t spill_offset;
	/* Cycles that a call with its save stub, and a restore stub, should take at most. */
	uint64_t budget;
	/* If one wait must exceed the budget, all may be as long, up to this many cycles. */
	uint64_t max_budget;
	/* Cycles that they must not exceed by the verifier's limit estimate. */
	uint64_t limit;
	/* Banks do not survive between starts: each call restores and saves by itself. */
	bool fused;
	/* The cut is to have spans as well as calls. */
	bool spans;
};

/* One complete start. A stub with nothing to do has no words. */
struct cut_piece {
	const uint32_t *words;
	size_t n_words;
	/* Close upper bounds: by the estimate that the budget is in, and by the verifier's. */
	uint64_t cycles, limit_cycles;
};

/*
 * A call runs straight after the one before it, on intact banks; or after that one's save stub,
 * any other use of any core, and its own restore stub, which may be repeated.
 */
struct cut_call {
	struct cut_piece restore, work, save;
};

/* A span does the work of several consecutive calls in one start, between the same stubs. */
struct cut_span {
	uint32_t *words;
	size_t n_words;
	uint32_t first_call, n_calls;
};

struct cut {
	/* A stream that fits the budget is one call, which points at the request's own words. */
	struct cut_call *calls;
	size_t n_calls;
	/* These are in the order of their first calls, and then of their lengths. */
	struct cut_span *spans;
	size_t n_spans;
	/* The stream takes this many cycles uncut, by the estimate that the budget is in. */
	uint64_t uncut_cycles;
	/* The request's spill region grows by @spill_size bytes, which is 0 for a single call. */
	unsigned int spill_region;
	uint32_t spill_offset, spill_size;
	/* Every call's restore, work and save, end to end; NULL for a single call. */
	uint32_t *words;
	size_t n_words;
};

/*
 * Returns 0, or a negative errno with the cause in error_get(): ENOEXEC for an invalid stream,
 * E2BIG if no cut keeps under the limit, EFBIG for a stream past the cutter's own limits.
 */
int cut_stream(const struct cut_request *request, struct cut **result);

/* Accepts NULL. */
void cut_free(struct cut *cut);

#endif
