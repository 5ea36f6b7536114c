// SPDX-License-Identifier: MIT
#include <stdbool.h>

#include "libsched/convert/lookup.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define LANES ((size_t)16)
#define QUARTER 64
#define MAX_VECTORS 6
#define BLOCK (MAX_VECTORS * LANES)

/*
 * Translates @count vectors in place. An instruction looks in a quarter of the table, and skips
 * each lane that is outside it. Taking several vectors saves loading the quarters for each.
 */
static __always_inline void translate(const uint8_t *table, uint8x16_t *x, size_t count)
{
	uint8x16_t index[MAX_VECTORS];

#pragma GCC unroll 4
	for (size_t start = 0; start < LOOKUP_SIZE; start += QUARTER) {
		uint8x16x4_t part = vld1q_u8_x4(table + start);

#pragma GCC unroll 8
		for (size_t i = 0; i < count; i++) {
			index[i] = start ? vsubq_u8(index[i], vdupq_n_u8(QUARTER)) : x[i];
			x[i] = start ? vqtbx4q_u8(x[i], part, index[i]) :
				       vqtbl4q_u8(part, index[i]);
		}
	}
}

static void look_up_ones(const uint8_t *table, uint8_t *to, const uint8_t *from, size_t n)
{
	for (const uint8_t *end = from + n; from < end; from += BLOCK, to += BLOCK) {
		uint8x16_t x[MAX_VECTORS];

#pragma GCC unroll 8
		for (size_t i = 0; i < MAX_VECTORS; i++)
			x[i] = vld1q_u8(from + i * LANES);
		translate(table, x, MAX_VECTORS);
#pragma GCC unroll 8
		for (size_t i = 0; i < MAX_VECTORS; i++)
			vst1q_u8(to + i * LANES, x[i]);
	}
}

static void look_up_threes(const uint8_t tables[][LOOKUP_SIZE], uint8_t *to, const uint8_t *from,
			   size_t n)
{
	for (const uint8_t *end = from + n; from < end; from += BLOCK, to += BLOCK) {
		uint8x16x3_t first = vld3q_u8(from), second = vld3q_u8(from + 3 * LANES);

#pragma GCC unroll 3
		for (unsigned int c = 0; c < 3; c++) {
			uint8x16_t x[] = { first.val[c], second.val[c] };

			translate(tables[c], x, 2);
			first.val[c] = x[0];
			second.val[c] = x[1];
		}
		vst3q_u8(to, first);
		vst3q_u8(to + 3 * LANES, second);
	}
}

/* With two @channels, a group of four bytes is two pixels. */
static void look_up_fours(const uint8_t tables[][LOOKUP_SIZE], unsigned int channels, uint8_t *to,
			  const uint8_t *from, size_t n)
{
	for (const uint8_t *end = from + n; from < end; from += 4 * LANES, to += 4 * LANES) {
		uint8x16x4_t pixels = vld4q_u8(from);

#pragma GCC unroll 4
		for (unsigned int c = 0; c < 4; c++) {
			uint8x16_t x = pixels.val[c];

			translate(tables[c % channels], &x, 1);
			pixels.val[c] = x;
		}
		vst4q_u8(to, pixels);
	}
}

static void look_up_blocks(const uint8_t tables[][LOOKUP_SIZE], unsigned int channels, uint8_t *to,
			   const uint8_t *from, size_t n)
{
	if (channels == 1)
		look_up_ones(tables[0], to, from, n);
	else if (channels == 3)
		look_up_threes(tables, to, from, n);
	else
		look_up_fours(tables, channels, to, from, n);
}

/* Returns false if there is less than a block. A last block overlaps the one before it. */
static bool look_up_fast(const uint8_t tables[][LOOKUP_SIZE], unsigned int channels, uint8_t *to,
			 const uint8_t *from, size_t n)
{
	size_t block = channels % 2 ? BLOCK : 4 * LANES;

	if (n < block)
		return false;
	look_up_blocks(tables, channels, to, from, n - n % block);
	if (n % block)
		look_up_blocks(tables, channels, to + n - block, from + n - block, block);
	return true;
}
#else
#define look_up_fast(...) false
#endif

void look_up(const uint8_t tables[][LOOKUP_SIZE], unsigned int channels, uint8_t *to,
	     const uint8_t *from, size_t n)
{
	if (look_up_fast(tables, channels, to, from, n))
		return;
	for (unsigned int c = 0; c < channels; c++)
		for (size_t i = c; i < n; i += channels)
			to[i] = tables[c][from[i]];
}
