/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_OPENCV_REFERENCE_H
#define SELFTESTS_OPENCV_REFERENCE_H

#include "libsched/include/accelq_image.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * What a program makes with OpenCV: it converts the whole picture to @order, takes @region, and
 * resizes that to @width by @height. @image has no gaps, and its size is even if it is YUV.
 */
void opencv_reference(const struct accelq_image *image, const struct accelq_rect *region,
		      enum accelq_pixels order, uint8_t *to, int width, int height);

#ifdef __cplusplus
}
#endif

#endif
