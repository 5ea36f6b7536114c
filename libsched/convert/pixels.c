// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/param.h>

#include "libsched/base/addon.h"
#include "libsched/convert/pixels.h"

#define invalid(...) accelq_private_error(-EINVAL, __VA_ARGS__)

static const struct component rgb[] = { { 0, 0, 3, 0 }, { 0, 1, 3, 0 }, { 0, 2, 3, 0 } };
static const struct component bgr[] = { { 0, 2, 3, 0 }, { 0, 1, 3, 0 }, { 0, 0, 3, 0 } };
static const struct component rgba[] = { { 0, 0, 4, 0 }, { 0, 1, 4, 0 }, { 0, 2, 4, 0 } };
static const struct component bgra[] = { { 0, 2, 4, 0 }, { 0, 1, 4, 0 }, { 0, 0, 4, 0 } };
static const struct component grey[] = { { 0, 0, 1, 0 }, { 0, 0, 1, 0 }, { 0, 0, 1, 0 } };
static const struct component yuyv[] = { { 0, 0, 2, 0 }, { 0, 1, 4, 1 }, { 0, 3, 4, 1 } };
static const struct component uyvy[] = { { 0, 1, 2, 0 }, { 0, 0, 4, 1 }, { 0, 2, 4, 1 } };
static const struct component nv12[] = { { 0, 0, 1, 0 }, { 1, 0, 2, 1 }, { 1, 1, 2, 1 } };
static const struct component i420[] = { { 0, 0, 1, 0 }, { 1, 0, 1, 1 }, { 2, 0, 1, 1 } };

static const struct {
	const struct component *components;
	const struct yuv_matrix *matrix;
} formats[] = {
	[ACCELQ_PIXELS_RGB] = { rgb, NULL },
	[ACCELQ_PIXELS_BGR] = { bgr, NULL },
	[ACCELQ_PIXELS_GREY] = { grey, NULL },
	[ACCELQ_PIXELS_NV12] = { nv12, &yuv_bt601 },
	[ACCELQ_PIXELS_NV12_BT709] = { nv12, &yuv_bt709 },
	[ACCELQ_PIXELS_NV12_FULL] = { nv12, &yuv_full },
	[ACCELQ_PIXELS_YUYV] = { yuyv, &yuv_bt601 },
	[ACCELQ_PIXELS_YUYV_BT709] = { yuyv, &yuv_bt709 },
	[ACCELQ_PIXELS_YUYV_FULL] = { yuyv, &yuv_full },
	[ACCELQ_PIXELS_UYVY] = { uyvy, &yuv_bt601 },
	[ACCELQ_PIXELS_UYVY_BT709] = { uyvy, &yuv_bt709 },
	[ACCELQ_PIXELS_UYVY_FULL] = { uyvy, &yuv_full },
	[ACCELQ_PIXELS_I420] = { i420, &yuv_bt601 },
	[ACCELQ_PIXELS_I420_BT709] = { i420, &yuv_bt709 },
	[ACCELQ_PIXELS_I420_FULL] = { i420, &yuv_full },
	[ACCELQ_PIXELS_RGBA] = { rgba, NULL },
	[ACCELQ_PIXELS_BGRA] = { bgra, NULL },
};

/* The bytes that @width pixels take in a row of the plane of @component. */
static uint32_t row_size(const struct component *component, uint32_t width)
{
	return howmany(width, 1U << component->shift) * component->step;
}

/* The upper limit catches a negative stride. */
static int check_stride(const struct accelq_image *image, uint32_t stride, uint32_t least,
			const char *name)
{
	if (stride < least || stride > INT_MAX / image->height)
		return invalid(
			"a %s of %u bytes is too small or too large for a picture of %ux%u pixels",
			name, stride, image->width, image->height);
	return 0;
}

static int find_planes(struct picture *picture, const struct accelq_image *image)
{
	const struct component *first = picture->components, *last = &first[COMPONENTS - 1];
	uint32_t colour_size = row_size(last, image->width);
	uint32_t least = MAX(row_size(first, image->width), colour_size);
	uint32_t stride = image->stride ?: least;
	struct plane *planes = picture->planes;
	const uint8_t *uv;
	int err = check_stride(image, stride, least, "stride");

	planes[0] = (struct plane){ image->data, stride, least, 0 };
	if (err || !last->plane)
		return err;

	uv = image->uv ?: planes[0].data + (size_t)stride * image->height;
	planes[0].row_size = image->width;
	planes[1] = (struct plane){ uv, stride, colour_size, 1 };
	if (picture->components != i420)
		return 0;

	/* The structure of a program that was built before I420 existed ends with @uv. */
	stride = image->uv_stride ?: howmany(stride, 2);
	err = check_stride(image, stride, colour_size, "uv_stride");
	if (err)
		return err;
	planes[1].stride = stride;
	planes[2] = planes[1];
	planes[2].data = image->v ?: uv + (size_t)stride * howmany(image->height, 2);
	return 0;
}

/* Widens a range of pixels until both of its ends are even, or it meets @limit. */
static void make_even(uint32_t *start, uint32_t *length, uint32_t limit)
{
	uint32_t end = MIN(roundup(*start + *length, 2), limit);

	*start &= ~1U;
	*length = end - *start;
}

static int find_region(struct picture *picture, const struct accelq_image *image)
{
	struct accelq_rect *region = &picture->region;

	if (!(region->x | region->y | region->width | region->height))
		*region = (struct accelq_rect){ 0, 0, image->width, image->height };
	if (!region->width || (uint64_t)region->x + region->width > image->width ||
	    !region->height || (uint64_t)region->y + region->height > image->height)
		return invalid("the region %ux%u at %u,%u is empty or outside the %ux%u picture",
			       region->width, region->height, region->x, region->y, image->width,
			       image->height);

	if (picture->matrix)
		make_even(&region->x, &region->width, image->width);
	if (picture->planes[1].shift)
		make_even(&region->y, &region->height, image->height);
	return 0;
}

int picture_init(struct picture *picture, const struct accelq_image *image,
		 const struct accelq_rect *region)
{
	if (image->pixels >= sizeof(formats) / sizeof(formats[0]))
		return invalid("pixel format %u is unknown", image->pixels);
	if (!image->data || !image->width || !image->height ||
	    MAX(image->width, image->height) > ACCELQ_IMAGE_MAX_SIDE)
		return invalid(
			"a picture needs data and from 1 to %d pixels per side, and this one has %ux%u pixels",
			ACCELQ_IMAGE_MAX_SIDE, image->width, image->height);

	*picture = (struct picture){ .components = formats[image->pixels].components,
				     .matrix = formats[image->pixels].matrix,
				     .region = *region,
				     .grey = image->pixels == ACCELQ_PIXELS_GREY };
	return find_planes(picture, image) ?: find_region(picture, image);
}
