/* SPDX-License-Identifier: MIT */
/* Real numbers to stored elements and back, for the operators and for the user's conversions. */
#ifndef LIBSCHED_FIXED_H
#define LIBSCHED_FIXED_H

#include "libsched/include/accelq.h"

/* A multiple of 1, 2, 3 and 4 channels, and of the floats in a vector. */
#define FIXED_PERIOD 12
/* Elements to convert at a time through a buffer on the stack. */
#define FIXED_CHUNK ((size_t)40 * FIXED_PERIOD)

enum fixed_rounding {
	FIXED_TRUNCATE,
	FIXED_HALF_UP,
	FIXED_HALF_AWAY,
	FIXED_HALF_EVEN,
};

/*
 * Element i becomes (x - mean[i % FIXED_PERIOD]) * gain[i % FIXED_PERIOD]. Unless @type is float,
 * that is rounded and held between @min and @max, and a NaN becomes 0.
 */
struct fixed_format {
	enum accelq_type type;
	enum fixed_rounding rounding;
	double min, max;
	float mean[FIXED_PERIOD];
	float gain[FIXED_PERIOD];
};

/* The whole range of @type, no mean, and a gain of 2 to the power of @fix_point. */
void fixed_format_init(struct fixed_format *format, enum accelq_type type, int fix_point,
		       enum fixed_rounding rounding);

/* In all three, the stored elements may have any alignment. The arrays must not overlap. */
void fixed_from_float(const struct fixed_format *format, void *to, const float *from, size_t n);
void fixed_from_bytes(const struct fixed_format *format, void *to, const uint8_t *from, size_t n);
void fixed_to_float(enum accelq_type type, float scale, float *to, const void *from, size_t n);

#endif
