/* SPDX-License-Identifier: MIT */
/* What the examples assume of a classifier. Change it to suit yours. */
#ifndef CLASSIFIER_H
#define CLASSIFIER_H

#include <accelq_convert.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* It takes pixels from 0 to 1. */
static const struct accelq_norm classifier_norm = { .channels = 1, .scale = { 1 / 255.0F } };

/* The largest value of its first output wins. */
static inline void classifier_print(struct accelq_job *job)
{
	struct accelq_tensor *output = accelq_job_output(job, 0);
	size_t count = accelq_tensor_info(output)->elements, best = 0;
	float *values = calloc(count, sizeof(*values));

	if (!values)
		err(1, "cannot allocate memory for the result");
	if (accelq_tensor_dequantize(output, values, count))
		errx(1, "%s", accelq_error());

	for (size_t i = 1; i < count; i++)
		if (values[i] > values[best])
			best = i;
	printf("class %zu, %g\n", best, values[best]);
	free(values);
}

#endif
