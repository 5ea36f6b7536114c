/* SPDX-License-Identifier: MIT */
/* Bilinear resizing of one plane, which also picks and orders the bytes of each pixel. */
#ifndef LIBSCHED_RESAMPLE_H
#define LIBSCHED_RESAMPLE_H

#include "libsched/convert/pixels.h"

/* resample_row() may overwrite this many bytes after its row. */
#define RESAMPLE_SPILL 16

struct resampler {
	struct plane plane;
	struct accelq_rect region;
	uint32_t height;
	struct resample_block *blocks, *end;
	size_t copy_size; /* not 0 if the result's bytes lie side by side in the source */
};

/*
 * Plans to resize the region of @picture to @width by @height pixels, each of which consists of
 * the @count @components. Those are all in the same plane. Returns false for want of memory.
 */
bool resampler_init(struct resampler *resampler, const struct picture *picture,
		    const struct component *components, unsigned int count, uint32_t width,
		    uint32_t height);
void resampler_fini(struct resampler *resampler);

void resample_row(const struct resampler *resampler, uint8_t *to, uint32_t y);

#endif
