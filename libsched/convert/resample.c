// SPDX-License-Identifier: MIT
/*
 * Every row of the result takes the same columns with the same weights, so those are planned once,
 * as blocks. NEON's table look-up then gathers a block's bytes straight from the picture, whatever
 * its format, and no row is read that the result does not need. Portable C gives the same results.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/convert/resample.h"

/* The bytes that one look-up gives, and the bytes that it chooses from. */
#define LANES RESAMPLE_SPILL
#define WINDOW 64
/* The whole of a weight, or the distance between two pixels. */
#define ONE 256

/* It makes @count bytes, each from two bytes of the window that begins at byte @start of a row. */
struct resample_block {
	uint8_t left[LANES], right[LANES], left_weight[LANES], right_weight[LANES];
	size_t start, count;
};

/* A point between two pixels. If it is exactly on one, both are that pixel. */
struct tap {
	uint32_t first, second, weight; /* of @second */
};

/* Pixel @i of @to pixels, among the @from that begin at @start. Centres align, as in OpenCV. */
static struct tap tap_of(uint32_t i, uint32_t to, uint32_t start, uint32_t from)
{
	uint32_t centre = ((2 * i + 1) * (uint64_t)from * ONE + to) / (2 * (uint64_t)to);
	uint32_t at = start * ONE + MIN(MAX(centre, ONE / 2) - ONE / 2, (from - 1) * ONE);

	/* A whole weight would not fit a byte, so it is given as two halves. */
	return (struct tap){ at / ONE, howmany(at, ONE), at % ONE ?: ONE / 2 };
}

/* No later pixel has a byte before those of pixel @x, so the window may begin with them. */
static void open_block(struct resample_block *block, const struct plane *plane,
		       const struct component *components, unsigned int count, uint32_t x)
{
	uint32_t start = MAX(plane->row_size, WINDOW) - WINDOW;

	for (unsigned int c = 0; c < count; c++)
		start = MIN(start, component_at(&components[c], x));
	*block = (struct resample_block){ .start = start };
}

/* Whether a row of the result is a plain copy of the region's bytes. */
static bool is_copy(const struct accelq_rect *region, const struct component *components,
		    unsigned int count, uint32_t width)
{
	for (unsigned int c = 0; c < count; c++)
		if (components[c].offset != c || components[c].step != count || components[c].shift)
			return false;
	return region->width == width;
}

bool resampler_init(struct resampler *resampler, const struct picture *picture,
		    const struct component *components, unsigned int count, uint32_t width,
		    uint32_t height)
{
	const struct plane *plane = &picture->planes[components->plane];
	const struct accelq_rect region = picture->region;
	/* Every block has room to complete the pixel that it begins with. */
	struct resample_block *block = malloc(width * sizeof(*block));
	size_t lane = 0;

	*resampler = (struct resampler){ *plane, region, height, .blocks = block };
	if (!block)
		return false;
	if (is_copy(&region, components, count, width))
		resampler->copy_size = (size_t)width * count;

	open_block(block, plane, components, count, tap_of(0, width, region.x, region.width).first);
	for (uint32_t x = 0; x < width; x++) {
		struct tap tap = tap_of(x, width, region.x, region.width);

		for (unsigned int c = 0; c < count; c++, lane++) {
			uint32_t left = component_at(&components[c], tap.first);
			uint32_t right = component_at(&components[c], tap.second);

			if (lane == LANES || right >= block->start + WINDOW) {
				block++->count = lane;
				lane = 0;
				open_block(block, plane, components, count, tap.first);
			}
			block->left[lane] = left - block->start;
			block->right[lane] = right - block->start;
			block->left_weight[lane] = ONE - tap.weight;
			block->right_weight[lane] = tap.weight;
		}
	}
	block->count = lane;
	resampler->end = block + 1;
	return true;
}

void resampler_fini(struct resampler *resampler)
{
	free(resampler->blocks);
}

/*
 * With @both, blend() adds to the @near row a @share of its difference from the @far row. Only half
 * of that difference fits 16 bits, so @share is in 65536ths and stays below one half.
 */
#ifdef __aarch64__
#include <arm_neon.h>

static __always_inline uint16x8x2_t across(uint8x16x4_t plan, const uint8_t *from)
{
	uint8x16x4_t window = vld1q_u8_x4(from);
	uint8x16_t left = vqtbl4q_u8(window, plan.val[0]), right = vqtbl4q_u8(window, plan.val[1]);

	return (uint16x8x2_t){ { vmlal_u8(vmull_u8(vget_low_u8(left), vget_low_u8(plan.val[2])),
					  vget_low_u8(right), vget_low_u8(plan.val[3])),
				 vmlal_high_u8(vmull_high_u8(left, plan.val[2]), right,
					       plan.val[3]) } };
}

static __always_inline uint16x8_t towards(uint16x8_t near, uint16x8_t far, int16_t share)
{
	return vreinterpretq_u16_s16(
		vqrdmulhq_n_s16(vreinterpretq_s16_u16(vhsubq_u16(far, near)), share));
}

static __always_inline void blend(const struct resample_block *block, uint8_t *to,
				  const uint8_t *near, const uint8_t *far, int16_t share, bool both)
{
	uint8x16x4_t plan = vld1q_u8_x4((const uint8_t *)block);
	uint16x8x2_t a = across(plan, near), b;

	if (!both) {
		vst1q_u8(to, vrshrn_high_n_u16(vrshrn_n_u16(a.val[0], 8), a.val[1], 8));
		return;
	}
	b = across(plan, far);
	vst1q_u8(to, vraddhn_high_u16(vraddhn_u16(a.val[0], towards(a.val[0], b.val[0], share)),
				      a.val[1], towards(a.val[1], b.val[1], share)));
}
#else
static int across(const struct resample_block *block, size_t lane, const uint8_t *window)
{
	return window[block->left[lane]] * block->left_weight[lane] +
	       window[block->right[lane]] * block->right_weight[lane];
}

static __always_inline void blend(const struct resample_block *block, uint8_t *to,
				  const uint8_t *near, const uint8_t *far, int16_t share, bool both)
{
	for (size_t lane = 0; lane < block->count; lane++) {
		int a = across(block, lane, near);
		int half = both ? (across(block, lane, far) - a) >> 1 : 0;

		to[lane] = (a + ((half * share + (1 << 14)) >> 15) + ONE / 2) / ONE;
	}
}
#endif

static __always_inline void blend_row(const struct resampler *resampler, uint8_t *to,
				      const uint8_t *near, const uint8_t *far, int16_t share,
				      bool both)
{
	const struct resample_block *end = resampler->end;

	for (const struct resample_block *block = resampler->blocks; block < end; block++) {
		size_t start = block->start, count = block->count;

		blend(block, to, near + start, far + start, share, both);
		to += count;
	}
}

/* A row that is shorter than a window is copied to @spare, so that nothing is read beyond it. */
static const uint8_t *row_of(const struct plane *plane, uint32_t y, uint8_t spare[WINDOW])
{
	const uint8_t *row = plane->data + (y >> plane->shift) * plane->stride;

	return plane->row_size >= WINDOW ? row : memcpy(spare, row, plane->row_size);
}

void resample_row(const struct resampler *resampler, uint8_t *to, uint32_t y)
{
	const struct plane *plane = &resampler->plane;
	struct tap tap =
		tap_of(y, resampler->height, resampler->region.y, resampler->region.height);
	const uint8_t *near;
	uint8_t spare[2][WINDOW];

	if (tap.weight > ONE / 2)
		tap = (struct tap){ tap.second, tap.first, ONE - tap.weight };
	near = row_of(plane, tap.first, spare[0]);

	if (tap.first >> plane->shift != tap.second >> plane->shift)
		blend_row(resampler, to, near, row_of(plane, tap.second, spare[1]),
			  (int16_t)MIN(tap.weight * ONE, INT16_MAX), true);
	else if (resampler->copy_size)
		memcpy(to, near + resampler->blocks->start + resampler->blocks->left[0],
		       resampler->copy_size);
	else
		blend_row(resampler, to, near, near, 0, false);
}
