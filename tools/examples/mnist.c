// SPDX-License-Identifier: MIT
/*
 * Classify MNIST's digits, and count the right answers:
 *   mnist MODEL.xmodel <(zcat t10k-images*.gz) <(zcat t10k-labels*.gz) [LOGITS.bin]
 */
#include <accelq_convert.h>
#include <err.h>
#include <stdio.h>

static FILE *open_idx(const char *path, size_t header_size)
{
	FILE *file = fopen(path, "r");
	char header[16];

	if (!file)
		err(1, "%s", path);
	if (!fread(header, header_size, 1, file))
		errx(1, "%s is too short", path);
	return file;
}

int main(int argc, char **argv)
{
	const struct accelq_norm norm = { .channels = 1, .scale = { 1 / 255.0F } };
	FILE *images, *labels, *dump = NULL;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
	uint8_t pixels[28 * 28];
	int right = 0, total = 0;

	if (argc != 4 && argc != 5)
		errx(2, "usage: mnist MODEL.xmodel IMAGES LABELS [LOGITS.bin]");
	images = open_idx(argv[2], 16);
	labels = open_idx(argv[3], 8);
	if (argc == 5) {
		dump = fopen(argv[4], "w");
		if (!dump)
			err(1, "%s", argv[4]);
	}
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		errx(1, "%s", accelq_error());

	for (; fread(pixels, sizeof(pixels), 1, images); total++) {
		int8_t logits[10];
		int digit = 0;

		if (accelq_tensor_quantize_u8(accelq_job_input(job, 0), pixels, sizeof(pixels),
					      &norm) ||
		    accelq_job_run(job) ||
		    accelq_tensor_read(accelq_job_output(job, 0), logits, sizeof(logits)))
			errx(1, "%s", accelq_error());

		for (int i = 1; i < 10; i++)
			if (logits[i] > logits[digit])
				digit = i;
		right += digit == fgetc(labels);
		if (dump)
			fwrite(logits, sizeof(logits), 1, dump);
	}

	printf("%d of %d right\n", right, total);
	if (dump && (ferror(dump) || fclose(dump)))
		err(1, "%s", argv[4]);
	return 0;
}
