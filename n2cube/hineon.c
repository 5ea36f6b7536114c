// SPDX-License-Identifier: MIT
/* libhineon has one function that programs call. */
#include <string.h>
#include <sys/param.h>

#include "n2cube/include/dnndk/n2cube.h"
#include "n2cube/normalize.h"

#define BLOCK_PIXELS 256

/* The pixels are copied first, so that the loop is vectorised although @out may be @in. */
static void normalize_block(int8_t *out, const uint8_t *in, size_t count, const float *means,
			    float scale)
{
	const float first = means[0], second = means[1], third = means[2];
	uint8_t block[3 * BLOCK_PIXELS];

	memcpy(block, in, 3 * count);
	for (size_t i = 0; i < count; i++) {
		out[3 * i] = normalize(block[3 * i], first, scale);
		out[3 * i + 1] = normalize(block[3 * i + 1], second, scale);
		out[3 * i + 2] = normalize(block[3 * i + 2], third, scale);
	}
}

void dpuProcessNormalizion(int8_t *out, uint8_t *in, int height, int width, float *means,
			   float scale, int stride)
{
	for (long y = 0; y < height; y++)
		for (long x = 0; x < width; x += BLOCK_PIXELS)
			normalize_block(out + 3 * (y * width + x), in + y * stride + 3 * x,
					MIN(BLOCK_PIXELS, width - x), means, scale);
}
