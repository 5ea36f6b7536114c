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
	/* These cover the live lines that are not in DDR, and the short gaps between them. */
	struct dpu_xfer *spills;
	uint32_t n_spills;
	uint32_t spill_size;
	/* This line is not live. It lies in an image bank, unless all lines of those are live. */
	struct dpu_place spare;
	/* This is false if no line is spare, or a spill would read a bank that SAVE cannot. */
	bool possible;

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

/* Moves one line to or from the spill area's first line, whose contents mean nothing. */
struct dpu_xfer stubs_filler(const struct stream *s, struct dpu_place place);

#endif
