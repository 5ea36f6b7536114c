// SPDX-License-Identifier: MIT
/* Give each object that YOLOX finds to a classifier: cascade YOLOX.xmodel SECOND.xmodel IMAGE */
#include <err.h>
#include <math.h>
#include <stb_image.h>
#include <stdio.h>

#include "classifier.h"
#include "yolox.h"

int main(int argc, char **argv)
{
	struct accelq_job *finder, *jobs[YOLOX_MAX_BOXES];
	struct accelq_model *detector, *classifier;
	struct box boxes[YOLOX_MAX_BOXES];
	struct accelq_device *device;
	struct accelq_image image;
	int width, height, count;
	uint8_t *rgb;

	if (argc != 4)
		errx(2, "usage: cascade YOLOX.xmodel SECOND.xmodel IMAGE");
	rgb = stbi_load(argv[3], &width, &height, NULL, 3);
	if (!rgb)
		errx(1, "%s: %s", argv[3], stbi_failure_reason());
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &detector) ||
	    accelq_model_load(device, argv[2], NULL, &classifier) ||
	    accelq_job_create(detector, NULL, &finder))
		errx(1, "%s", accelq_error());

	image = (struct accelq_image){ .data = rgb, .width = width, .height = height };
	count = yolox_detect(finder, &image, boxes);

	for (int i = 0; i < count; i++) {
		uint32_t x = boxes[i].left, y = boxes[i].top;
		struct accelq_image_options crop = {
			.region = { x, y, ceilf(boxes[i].right) - x, ceilf(boxes[i].bottom) - y },
			.norm = classifier_norm,
		};

		if (accelq_job_create(classifier, NULL, &jobs[i]) ||
		    accelq_tensor_set_image(accelq_job_input(jobs[i], 0), &image, &crop, NULL))
			errx(1, "%s", accelq_error());
	}

	/* One system call queues them all, and idle cores share them. */
	if (accelq_job_submit_many(jobs, count) || accelq_job_wait_all(jobs, count, ACCELQ_FOREVER))
		errx(1, "%s", accelq_error());

	for (int i = 0; i < count; i++) {
		printf("%s at %.0f,%.0f: ", yolox_class_name(boxes[i].class), boxes[i].left,
		       boxes[i].top);
		classifier_print(jobs[i]);
	}
	return 0;
}
