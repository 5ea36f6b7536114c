// SPDX-License-Identifier: MIT
/* Softmax runs on the CPU. accelq does not drive the DPU's softmax unit. */
#include <math.h>
#include <sys/param.h>

#include "n2cube/internal.h"

/* @powers has exp(-d * scale) for each distance d below the row's maximum, so nothing overflows. */
static void softmax_row(const int8_t *input, float *output, size_t classes, const float *powers)
{
	int most = INT8_MIN;
	double sum = 0;

	for (size_t i = 0; i < classes; i++)
		most = MAX(most, input[i]);
	for (size_t i = 0; i < classes; i++) {
		output[i] = powers[most - input[i]];
		sum += output[i];
	}
	for (size_t i = 0; i < classes; i++)
		output[i] = (float)(output[i] / sum);
}

int dpuRunSoftmax(int8_t *input, float *output, int classes, int rows, float scale)
{
	float powers[UINT8_MAX + 1];

	if (require(input) || require(output))
		return N2CUBE_NULL;
	if (classes <= 0 || rows <= 0 || !(scale > 0))
		return n2cube_fail(
			N2CUBE_VALUE,
			"softmax needs positive numbers, not %d classes, %d rows and a scale of %g",
			classes, rows, scale);

	for (int d = 0; d <= UINT8_MAX; d++)
		powers[d] = expf((float)-d * scale);
	for (size_t row = 0; row < (size_t)rows; row++)
		softmax_row(input + row * classes, output + row * classes, classes, powers);
	return 0;
}
