// SPDX-License-Identifier: MIT
/* NEON and portable C give the same results. */
#include <sys/param.h>

#include "libsched/convert/colour.h"

/* Rounds a coefficient in thousandths to so many @parts of one. */
#define IN(parts, thousandths) (((thousandths) * (parts) + 500) / 1000)

/* The coefficients are those of the standards, for levels of 16 to 235 or of 0 to 255. */
const struct yuv_matrix yuv_bt601 = {
	16, IN(128, 1164), IN(64, 1596), IN(64, 813), IN(64, 392), IN(64, 2017),
};

const struct yuv_matrix yuv_bt709 = {
	16, IN(128, 1164), IN(64, 1793), IN(64, 533), IN(64, 213), IN(64, 2112),
};

const struct yuv_matrix yuv_full = {
	0, IN(128, 1000), IN(64, 1402), IN(64, 714), IN(64, 344), IN(64, 1772),
};

/* BT.601's shares of red, green and blue in grey, in 256ths. */
#define GREY_RED 77
#define GREY_GREEN 150
#define GREY_BLUE 29

#ifdef __aarch64__
#include <arm_neon.h>

/* @y is in 128ths of a level, @v and @u are signed, and the results are in 64ths. */
static __always_inline int16x8x3_t mix(const struct yuv_matrix *m, uint16x8_t y, uint16x8_t v,
				       uint16x8_t u)
{
	int16x8_t level = vreinterpretq_s16_u16(vhsubq_u16(y, vdupq_n_u16(m->black * m->luma)));
	int16x8_t dv = vreinterpretq_s16_u16(v), du = vreinterpretq_s16_u16(u);

	return (int16x8x3_t){ { vqaddq_s16(level, vmulq_n_s16(dv, m->red_v)),
				vmlsq_n_s16(vmlsq_n_s16(level, dv, m->green_v), du, m->green_u),
				vqaddq_s16(level, vmulq_n_s16(du, m->blue_u)) } };
}

static __always_inline uint8x16x3_t load_yuv(uint8_t *const from[], unsigned int parts, size_t x)
{
	uint8x16x2_t vu;

	if (parts == 1)
		return vld3q_u8(from[0] + 3 * x);
	if (parts == 2)
		vu = vld2q_u8(from[1] + 2 * x);
	else
		vu = (uint8x16x2_t){ { vld1q_u8(from[1] + x), vld1q_u8(from[2] + x) } };
	return (uint8x16x3_t){ { vld1q_u8(from[0] + x), vu.val[0], vu.val[1] } };
}

static __always_inline void convert(const struct yuv_matrix *m, uint8_t *to, uint8_t *const from[],
				    unsigned int parts, size_t width)
{
	const uint8x16_t luma = vdupq_n_u8(m->luma), middle = vdupq_n_u8(128);

	for (size_t x = 0; x < width; x += COLOUR_GROUP) {
		uint8x16x3_t in = load_yuv(from, parts, x), out;
		int16x8x3_t low = mix(m, vmull_u8(vget_low_u8(in.val[0]), vget_low_u8(luma)),
				      vsubl_u8(vget_low_u8(in.val[1]), vget_low_u8(middle)),
				      vsubl_u8(vget_low_u8(in.val[2]), vget_low_u8(middle)));
		int16x8x3_t high =
			mix(m, vmull_high_u8(in.val[0], luma), vsubl_high_u8(in.val[1], middle),
			    vsubl_high_u8(in.val[2], middle));

#pragma GCC unroll 3
		for (int c = 0; c < 3; c++)
			out.val[c] =
				vqrshrun_high_n_s16(vqrshrun_n_s16(low.val[c], 6), high.val[c], 6);
		vst3q_u8(to + 3 * x, out);
	}
}

void rgb_to_grey(uint8_t *to, const uint8_t *from, size_t width)
{
	for (size_t x = 0; x < width; x += 8) {
		uint8x8x3_t in = vld3_u8(from + 3 * x);
		uint16x8_t sum = vmull_u8(in.val[0], vdup_n_u8(GREY_RED));

		sum = vmlal_u8(sum, in.val[1], vdup_n_u8(GREY_GREEN));
		vst1_u8(to + x, vrshrn_n_u16(vmlal_u8(sum, in.val[2], vdup_n_u8(GREY_BLUE)), 8));
	}
}
#else
static uint8_t to_level(int sixty_fourths)
{
	return MIN(MAX(sixty_fourths + 32, 0) >> 6, UINT8_MAX);
}

static __always_inline void convert(const struct yuv_matrix *m, uint8_t *to, uint8_t *const from[],
				    unsigned int parts, size_t width)
{
	const uint8_t *v = parts == 1 ? from[0] + 1 : from[1], *u = parts == 3 ? from[2] : v + 1;
	size_t luma_step = parts == 1 ? 3 : 1, step = 4 - parts;

	for (size_t x = 0; x < width; x++) {
		int level = (from[0][x * luma_step] - m->black) * m->luma >> 1;
		int dv = v[x * step] - 128, du = u[x * step] - 128;

		*to++ = to_level(level + dv * m->red_v);
		*to++ = to_level(level - dv * m->green_v - du * m->green_u);
		*to++ = to_level(level + du * m->blue_u);
	}
}

void rgb_to_grey(uint8_t *to, const uint8_t *from, size_t width)
{
	for (size_t x = 0; x < width; x++, from += 3)
		to[x] = (from[0] * GREY_RED + from[1] * GREY_GREEN + from[2] * GREY_BLUE + 128) >>
			8;
}
#endif

void yuv_to_colour(const struct yuv_matrix *matrix, bool bgr, uint8_t *to, uint8_t *const from[],
		   unsigned int parts, size_t width)
{
	/* These copies cannot alias @to, so they stay in registers. */
	uint8_t *const rows[] = { from[0], from[parts > 1], from[parts - 1] };
	struct yuv_matrix m = *matrix;

	/* With U and V exchanged, and their weights too, the same sums give blue first. */
	if (bgr)
		m = (struct yuv_matrix){ m.black, m.luma, m.blue_u, m.green_u, m.green_v, m.red_v };

	if (parts == 1)
		convert(&m, to, rows, 1, width);
	else if (parts == 2)
		convert(&m, to, rows, 2, width);
	else
		convert(&m, to, rows, 3, width);
}
