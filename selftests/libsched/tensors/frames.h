/* SPDX-License-Identifier: GPL-2.0-only */
/* Pictures in every format, laid out with no help from the library. */
#ifndef SELFTESTS_FRAMES_H
#define SELFTESTS_FRAMES_H

#include <stdbool.h>

#include "libsched/include/accelq_image.h"

#define NUM_PIXELS (ACCELQ_PIXELS_BGRA + 1)

bool is_yuv(enum accelq_pixels pixels);
/* Each family of YUV has the variants BT.601, BT.709 and full range, numbered from 0. */
unsigned int yuv_variant(enum accelq_pixels pixels);
/* How many rows share their colours. */
unsigned int colour_rows(enum accelq_pixels pixels);

/*
 * With a @gap of 0, the picture is one block and leaves its strides and planes to the defaults.
 * Otherwise each plane is a block of its own, with @gap bytes or more between its rows.
 */
struct accelq_image frame_make(enum accelq_pixels pixels, uint32_t width, uint32_t height,
			       uint32_t gap);

/* The byte of pixel @x, @y for component @c of red, green and blue, or of Y, U and V. */
uint8_t *frame_at(const struct accelq_image *image, uint32_t x, uint32_t y, unsigned int c);

#endif
