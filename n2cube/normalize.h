/* SPDX-License-Identifier: MIT */
#ifndef N2CUBE_NORMALIZE_H
#define N2CUBE_NORMALIZE_H

#include <stdint.h>

/* As in N2Cube, the result is truncated, and wraps around if it overflows. */
static inline int8_t normalize(uint8_t pixel, float mean, float scale)
{
	return (int8_t)(int)(((float)pixel - mean) * scale);
}

#endif
