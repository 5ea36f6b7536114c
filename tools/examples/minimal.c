// SPDX-License-Identifier: MIT
/* The least that runs a model: minimal MODEL.xmodel < input.bin > output.bin */
#include <accelq.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct accelq_tensor *in, *out;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;

	if (argc != 2)
		errx(2, "usage: minimal MODEL.xmodel < input.bin > output.bin");
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		errx(1, "%s", accelq_error());

	in = accelq_job_input(job, 0);
	if (!fread(accelq_tensor_data(in), accelq_tensor_info(in)->size, 1, stdin))
		errx(1, "standard input has fewer bytes than the model's input needs");
	if (accelq_job_run(job))
		errx(1, "%s", accelq_error());

	out = accelq_job_output(job, 0);
	return !fwrite(accelq_tensor_data(out), accelq_tensor_info(out)->size, 1, stdout);
}
