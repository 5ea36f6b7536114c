// SPDX-License-Identifier: MIT
/* Run a model once, and describe each of its outputs: outputs MODEL.xmodel < inputs.bin */
#include <accelq_convert.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void feed(struct accelq_tensor *tensor)
{
	size_t size = accelq_tensor_info(tensor)->elements;
	char *data = malloc(size);

	if (!data || !fread(data, size, 1, stdin))
		errx(1, "cannot read an input of %zu bytes", size);
	if (accelq_tensor_write(tensor, data, size))
		errx(1, "%s", accelq_error());
	free(data);
}

static void describe(struct accelq_tensor *tensor)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	float *values = calloc(info->elements, sizeof(*values));
	double min = INFINITY, max = -INFINITY, sum = 0;

	if (!values)
		err(1, "cannot allocate memory for an output");
	if (accelq_tensor_dequantize(tensor, values, info->elements))
		errx(1, "%s", accelq_error());

	for (size_t i = 0; i < info->elements; i++) {
		min = fmin(min, values[i]);
		max = fmax(max, values[i]);
		sum += values[i];
	}
	for (uint32_t d = 0; d < info->num_dims; d++)
		printf(d ? "x%u" : "%u", info->shape[d]);
	printf(": min %g, max %g, mean %g\n", min, max, sum / info->elements);
	free(values);
}

int main(int argc, char **argv)
{
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;

	if (argc != 2)
		errx(2, "usage: outputs MODEL.xmodel < inputs.bin");
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		errx(1, "%s", accelq_error());

	for (uint32_t i = 0; i < accelq_model_info(model)->num_inputs; i++)
		feed(accelq_job_input(job, i));
	if (accelq_job_run(job))
		errx(1, "%s", accelq_error());
	for (uint32_t i = 0; i < accelq_model_info(model)->num_outputs; i++)
		describe(accelq_job_output(job, i));
	return 0;
}
