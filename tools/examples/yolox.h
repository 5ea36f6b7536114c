/* SPDX-License-Identifier: MIT */
/* What the examples need to know about YOLOX. Any failure ends the program. */
#ifndef YOLOX_H
#define YOLOX_H

#include <accelq_image.h>

#define YOLOX_MAX_BOXES 100

/* In the picture's pixels, and inside it. */
struct box {
	float left, top, right, bottom;
	float score;
	int class;
};

/* Finds the objects in a picture, best first, and returns how many. */
int yolox_detect(struct accelq_job *job, const struct accelq_image *image,
		 struct box boxes[YOLOX_MAX_BOXES]);

const char *yolox_class_name(int class);

#endif
