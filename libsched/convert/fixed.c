// SPDX-License-Identifier: MIT
/* NEON takes whole blocks of the DPU's int8, and portable C all the rest, with the same results. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "libsched/convert/fixed.h"

static const struct {
	size_t size;
	double min, max;
} types[] = {
	[ACCELQ_INT8] = { 1, INT8_MIN, INT8_MAX },
	[ACCELQ_UINT8] = { 1, 0, UINT8_MAX },
	[ACCELQ_INT16] = { 2, INT16_MIN, INT16_MAX },
	[ACCELQ_UINT16] = { 2, 0, UINT16_MAX },
	[ACCELQ_INT32] = { 4, INT32_MIN, INT32_MAX },
	[ACCELQ_UINT32] = { 4, 0, UINT32_MAX },
	/* The largest doubles that these two hold. */
	[ACCELQ_INT64] = { 8, -0x1p63, 0x1p63 - 1024 },
	[ACCELQ_UINT64] = { 8, 0, 0x1p64 - 2048 },
	[ACCELQ_FLOAT32] = { 4, 0, 0 },
};

/* So that an element of any size is the first bytes of a 64-bit one. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the CPU must be little-endian");

#ifdef __aarch64__
#include <arm_neon.h>

#define LANES 16
#define BLOCK (3 * LANES)

static __always_inline float32x4x4_t widen(int16x8_t low, int16x8_t high)
{
	return (float32x4x4_t){ { vcvtq_f32_s32(vmovl_s16(vget_low_s16(low))),
				  vcvtq_f32_s32(vmovl_high_s16(low)),
				  vcvtq_f32_s32(vmovl_s16(vget_low_s16(high))),
				  vcvtq_f32_s32(vmovl_high_s16(high)) } };
}

static __always_inline float32x4x4_t load_floats(const float *from)
{
	return (float32x4x4_t){ { vld1q_f32(from), vld1q_f32(from + 4), vld1q_f32(from + 8),
				  vld1q_f32(from + 12) } };
}

/* To round halves up, the values come doubled: the result is (floor(2x) + 1) >> 1. */
static __always_inline int16x8_t narrow(float32x4_t low, float32x4_t high, bool half_up)
{
	if (half_up)
		return vqrshrn_high_n_s32(vqrshrn_n_s32(vcvtmq_s32_f32(low), 1),
					  vcvtmq_s32_f32(high), 1);
	return vqmovn_high_s32(vqmovn_s32(vcvtq_s32_f32(low)), vcvtq_s32_f32(high));
}

static __always_inline size_t quantize_blocks(const struct fixed_format *format, int8_t *to,
					      const float *from, size_t n, bool half_up)
{
	float32x4_t mean[3], gain[3];
	size_t done;

#pragma GCC unroll 3
	for (size_t k = 0; k < 3; k++) {
		mean[k] = vld1q_f32(&format->mean[4 * k]);
		gain[k] = vmulq_n_f32(vld1q_f32(&format->gain[4 * k]), half_up ? 2 : 1);
	}
	for (done = 0; n - done >= BLOCK; done += BLOCK) {
#pragma GCC unroll 3
		for (size_t k = 0; k < 3; k++) {
			size_t i = done + k * LANES;
			float32x4x4_t x = load_floats(from + i);

#pragma GCC unroll 4
			for (size_t v = 0; v < 4; v++)
				x.val[v] = (x.val[v] - mean[(k + v) % 3]) * gain[(k + v) % 3];
			vst1q_s8(to + i,
				 vqmovn_high_s16(vqmovn_s16(narrow(x.val[0], x.val[1], half_up)),
						 narrow(x.val[2], x.val[3], half_up)));
		}
	}
	return done;
}

/* These return how many elements they did. */
static size_t quantize_fast(const struct fixed_format *format, void *to, const float *from,
			    size_t n)
{
	if (format->type != ACCELQ_INT8 || format->min != INT8_MIN || format->max != INT8_MAX)
		return 0;
	if (format->rounding == FIXED_TRUNCATE)
		return quantize_blocks(format, to, from, n, false);
	if (format->rounding == FIXED_HALF_UP)
		return quantize_blocks(format, to, from, n, true);
	return 0;
}

static size_t dequantize_fast(float scale, float *to, const int8_t *from, size_t n)
{
	size_t done;

	for (done = 0; n - done >= LANES; done += LANES) {
		int8x16_t stored = vld1q_s8(from + done);
		float32x4x4_t x = widen(vmovl_s8(vget_low_s8(stored)), vmovl_high_s8(stored));

#pragma GCC unroll 4
		for (size_t v = 0; v < 4; v++)
			vst1q_f32(to + done + 4 * v, vmulq_n_f32(x.val[v], scale));
	}
	return done;
}
#else
static size_t quantize_fast(const struct fixed_format *format, void *to, const float *from,
			    size_t n)
{
	return 0;
}

static size_t dequantize_fast(float scale, float *to, const int8_t *from, size_t n)
{
	return 0;
}
#endif

void fixed_format_init(struct fixed_format *format, enum accelq_type type, int fix_point,
		       enum fixed_rounding rounding)
{
	*format = (struct fixed_format){
		.type = type, .rounding = rounding, .min = types[type].min, .max = types[type].max
	};
	format->gain[0] = ldexpf(1, fix_point);
	for (size_t i = 1; i < FIXED_PERIOD; i++)
		format->gain[i] = format->gain[0];
}

static double to_integer(const struct fixed_format *format, double x)
{
	if (isnan(x))
		return 0;
	if (x <= format->min)
		return format->min;
	if (x >= format->max)
		return format->max;

	switch (format->rounding) {
	case FIXED_HALF_UP:
		/* The sum is exact enough, as @x was a float. */
		return floor(x + 0.5);
	case FIXED_HALF_AWAY:
		return round(x);
	case FIXED_HALF_EVEN:
		return nearbyint(x);
	default:
		return x; /* the cast truncates */
	}
}

static void store(const struct fixed_format *format, char *to, size_t i, float x)
{
	size_t size = types[format->type].size;
	double value;
	uint64_t bits;

	x = (x - format->mean[i % FIXED_PERIOD]) * format->gain[i % FIXED_PERIOD];
	if (format->type == ACCELQ_FLOAT32) {
		memcpy(to + i * sizeof(x), &x, sizeof(x));
		return;
	}

	value = to_integer(format, x);
	bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
	if (size == 1)
		to[i] = (char)bits;
	else
		memcpy(to + i * size, &bits, size);
}

static float load(enum accelq_type type, const char *from, size_t i)
{
	size_t size = types[type].size, spare = 64 - 8 * size;
	uint64_t bits = 0;
	float x;

	if (type == ACCELQ_FLOAT32) {
		memcpy(&x, from + i * sizeof(x), sizeof(x));
		return x;
	}

	if (size == 1)
		bits = (uint8_t)from[i];
	else
		memcpy(&bits, from + i * size, size);
	return types[type].min < 0 ? (float)((int64_t)(bits << spare) >> spare) : (float)bits;
}

void fixed_from_float(const struct fixed_format *format, void *to, const float *from, size_t n)
{
	for (size_t i = quantize_fast(format, to, from, n); i < n; i++)
		store(format, to, i, from[i]);
}

void fixed_from_bytes(const struct fixed_format *format, void *to, const uint8_t *from, size_t n)
{
	for (size_t i = 0; i < n; i++)
		store(format, to, i, from[i]);
}

void fixed_to_float(enum accelq_type type, float scale, float *to, const void *from, size_t n)
{
	size_t i = 0;

	if (type == ACCELQ_INT8)
		i = dequantize_fast(scale, to, from, n);
	for (; i < n; i++)
		to[i] = load(type, from, i) * scale;
}
