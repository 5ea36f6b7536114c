/* SPDX-License-Identifier: MIT */
/* Where each format keeps the bytes of a pixel. */
#ifndef LIBSCHED_PIXELS_H
#define LIBSCHED_PIXELS_H

#include <stdbool.h>

#include "libsched/convert/colour.h"
#include "libsched/include/accelq_image.h"

#define COMPONENTS 3

/* In a row of @plane, pixel x has its value at byte (x >> @shift) * @step + @offset. */
struct component {
	uint8_t plane, offset, step, shift;
};

/* Row y of the picture is row y >> @shift of the plane. Only @row_size bytes of it may be read. */
struct plane {
	const uint8_t *data;
	size_t stride;
	uint32_t row_size;
	unsigned int shift;
};

/* Its @components are Y, U and V if it has a @matrix. Otherwise they are red, green and blue. */
struct picture {
	const struct component *components;
	const struct yuv_matrix *matrix;
	struct plane planes[COMPONENTS];
	struct accelq_rect region;
	bool grey;
};

/* Checks @image and @region, and fills in their defaults. */
int picture_init(struct picture *picture, const struct accelq_image *image,
		 const struct accelq_rect *region);

static inline uint32_t component_at(const struct component *component, uint32_t x)
{
	return (x >> component->shift) * component->step + component->offset;
}

#endif
