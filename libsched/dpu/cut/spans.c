// SPDX-License-Identifier: MIT
/*
 * Chooses the spans. Those of one length tile the calls, and so hold one more copy of the code.
 * Each length is three times the one before, so from any cut a job makes at most two starts of one
 * length before it can make a longer one.
 */
#include <stdlib.h>

#include "libsched/dpu/cut/plan.h"

/* The driver starts each span on a page. */
#define SPAN_PADDING 4096

static const struct level {
	uint32_t calls;
	/* A copy costs contiguous memory and load time, so larger code does without this length. */
	size_t max_bytes;
} levels[SPAN_LEVELS] = { { 3, 8 << 20 }, { 9, 32 << 20 }, { 27, 2 << 20 } };

static size_t bytes_of_a_copy(const struct stream *s, const struct plan *plan)
{
	size_t padding = (size_t)plan->n_calls / levels[0].calls * SPAN_PADDING;

	return s->request->n_words * sizeof(uint32_t) + padding;
}

/* Returns how many calls the tile that begins at call @first has, or 0 if none begins there. */
static uint32_t tile(uint32_t calls, uint32_t first, uint32_t n_calls)
{
	uint32_t left = n_calls - first;

	/* A rest of less than half a tile joins the last tile, which saves a start. */
	if (first % calls || (first && 2 * left < calls))
		return 0;
	return 2 * left < 3 * calls ? left : calls;
}

int plan_spans(const struct stream *s, const struct plan *plan, struct cut *cut)
{
	size_t bytes = bytes_of_a_copy(s, plan);

	cut->spans = calloc(plan->n_calls, sizeof(*cut->spans));
	if (!cut->spans)
		return cut_no_memory();

	for (uint32_t first = 0; first < plan->n_calls; first++) {
		for (const struct level *level = levels; level < levels + SPAN_LEVELS; level++) {
			uint32_t n = tile(level->calls, first, plan->n_calls);

			/* The vendor's stream already serves as the span of all calls. */
			if (n && n < plan->n_calls && bytes <= level->max_bytes)
				cut->spans[cut->n_spans++] =
					(struct cut_span){ .first_call = first, .n_calls = n };
		}
	}
	return 0;
}
