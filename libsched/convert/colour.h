/* SPDX-License-Identifier: MIT */
/* Changes of colour, a row at a time. */
#ifndef LIBSCHED_COLOUR_H
#define LIBSCHED_COLOUR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The functions take whole groups of this many pixels, so every row needs room for that. */
#define COLOUR_GROUP 16

/* @luma is in 128ths, and the weights of U and V are in 64ths. */
struct yuv_matrix {
	uint8_t black, luma;
	int16_t red_v, green_v, green_u, blue_u;
};

extern const struct yuv_matrix yuv_bt601, yuv_bt709, yuv_full;

/*
 * Each pixel of the source is Y, V and U for RGB, or Y, U and V for @bgr. With one of @parts, all
 * three are interleaved in @from[0]. With two, Y has a row of its own, and with three, each has.
 */
void yuv_to_colour(const struct yuv_matrix *matrix, bool bgr, uint8_t *to, uint8_t *const from[],
		   unsigned int parts, size_t width);

void rgb_to_grey(uint8_t *to, const uint8_t *from, size_t width);

#endif
