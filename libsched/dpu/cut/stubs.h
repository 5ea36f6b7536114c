/* SPDX-License-Identifier: MIT */
/* Follows the banks forwards through a stream, and says what the stubs at a point must move. */
#ifndef LIBSCHED_CUT_STUBS_H
#define LIBSCHED_CUT_STUBS_H

#include "libsched/dpu/cut/stream.h"

/* Pixels of a transfer's reload that hold live lines. */
struct reload {
	uint32_t transfer;
	uint16_t first, pixels;
};

struct stubs {
	/* The restore stub runs these in order, then loads the spills. Later ones overwrite. */
	struct reload *reloads;
	uint32_t n_reloads;
	/* Live lines that are not in DDR. The spill area's first line is left to stubs_marker(). */
	struct dpu_xfer *spills;
	uint32_t n_spills;
	uint32_t spill_size;
	bool possible; /* false if a spill would have to read a bank that SAVE cannot */

	/* private: */
	struct stream *stream;
	uint32_t point;
	uint32_t n_transfers; /* before the point */
	uint32_t n_checked; /* transfers that no source in the list was overwritten by */
	uint32_t *sources; /* transfers that may have live lines, oldest first */
	uint32_t n_sources;
	uint64_t live[SET_WORDS];
	uint64_t computed[SET_WORDS]; /* of the live lines, those that no source has */
	uint64_t unclaimed[SET_WORDS];
};

/* Starts at point 0. NULL if memory runs out. */
struct stubs *stubs_create(struct stream *s);
void stubs_destroy(struct stubs *stubs);

/* Moves on to @point. The result does not depend on the points that were visited before. */
void stubs_seek(struct stubs *stubs, uint32_t point);

struct dpu_xfer stubs_reload(const struct stream *s, const struct reload *reload);

/* The SAVE of one line that ends a piece which has nothing to spill. */
struct dpu_xfer stubs_marker(const struct stream *s);

#endif
