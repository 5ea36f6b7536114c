// SPDX-License-Identifier: MIT
/*
 * A picture is resized in its own format, where it is smallest, and then goes row by row through
 * the change of colours and the quantiser.
 */
#include <errno.h>
#include <libyuv.h>
#include <libyuv/scale_uv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/base/addon.h"
#include "libsched/convert/quantizer.h"
#include "libsched/base/extents.h"
#include "libsched/include/accelq_image.h"

#define ARGB_SIZE 4
/* A row of NV12 needs room for its pixels as ARGB, and for its two colour planes. */
#define SPARE_SIZE (ARGB_SIZE + 2)

#define invalid(...) accelq_private_error(-EINVAL, __VA_ARGS__)

/* The tensor, as a picture. */
struct canvas {
	char *data;
	uint32_t width, height, channels;
	uint32_t stride;
	bool dense; /* gaps may belong to other tensors */
	enum accelq_pixels pixels;
	struct accelq_tensor_info row;
	struct quantizer quantizer;
};

static bool is_nv12(enum accelq_pixels pixels)
{
	return pixels >= ACCELQ_PIXELS_NV12;
}

/* In the first plane. */
static uint32_t pixel_size(enum accelq_pixels pixels)
{
	return pixels <= ACCELQ_PIXELS_BGR ? 3 : 1;
}

static uint32_t row_size(const struct accelq_image *image)
{
	return is_nv12(image->pixels) ? roundup(image->width, 2) :
					image->width * pixel_size(image->pixels);
}

static int check_options(const struct accelq_image_options *options)
{
	static const struct accelq_image_options zero;

	if (memcmp(options->reserved, zero.reserved, sizeof(zero.reserved)) != 0)
		return invalid("a reserved field is not zero");
	if (options->fit > ACCELQ_FIT_TOP_LEFT)
		return invalid("fit %u is unknown", options->fit);
	if (options->background > UINT8_MAX)
		return invalid("a background is 0 to 255, not %u", options->background);
	return 0;
}

static int open_canvas(struct canvas *canvas, struct accelq_tensor *tensor,
		       const struct accelq_image_options *options)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	const uint32_t *shape = info->shape;

	if (info->num_dims != 4 || shape[0] != 1 || (shape[3] != 1 && shape[3] != 3) ||
	    MAX(shape[1], shape[2]) > ACCELQ_IMAGE_MAX_SIDE)
		return invalid("tensor %s is no picture: not 1 x height x width x 1 or 3",
			       info->name);
	if (options->order > (shape[3] == 3 ? ACCELQ_PIXELS_BGR : ACCELQ_PIXELS_GREY))
		return invalid("the order of tensor %s must be RGB or BGR", info->name);

	*canvas = (struct canvas){ .height = shape[1],
				   .width = shape[2],
				   .channels = shape[3],
				   .stride = info->strides[1],
				   .dense = extents_of(info).count == 1 && info->size <= INT_MAX,
				   .pixels = shape[3] == 3 ? options->order : ACCELQ_PIXELS_GREY,
				   .row = *info };
	canvas->row.shape[1] = 1;
	canvas->row.elements = (size_t)shape[2] * shape[3];
	return quantizer_init(&canvas->quantizer, info, &options->norm) ?:
		       accelq_private_access(tensor, true, &canvas->data);
}

/* Checks @image, and fills in its defaults. */
static int complete(struct accelq_image *image)
{
	if (image->pixels > ACCELQ_PIXELS_NV12_FULL)
		return invalid("pixel format %u is unknown", image->pixels);
	if (!image->data || !image->width || !image->height ||
	    MAX(image->width, image->height) > ACCELQ_IMAGE_MAX_SIDE)
		return invalid("a picture needs data and 1 to %d pixels a side, not %ux%u",
			       ACCELQ_IMAGE_MAX_SIDE, image->width, image->height);

	image->stride = image->stride ?: row_size(image);
	/* libyuv's offsets are ints. */
	if (image->stride < row_size(image) || image->stride > INT_MAX / image->height)
		return invalid("a stride of %u bytes does not suit %ux%u pixels", image->stride,
			       image->width, image->height);
	if (!image->uv)
		image->uv = (const char *)image->data + (size_t)image->stride * image->height;
	return 0;
}

/* Narrows @image to @region, which it completes. */
static int crop(struct accelq_image *image, struct accelq_rect *region)
{
	if (!(region->x | region->y | region->width | region->height))
		*region = (struct accelq_rect){ 0, 0, image->width, image->height };
	if (!region->width || (uint64_t)region->x + region->width > image->width ||
	    !region->height || (uint64_t)region->y + region->height > image->height)
		return invalid("the region %ux%u at %u,%u is empty or outside the %ux%u picture",
			       region->width, region->height, region->x, region->y, image->width,
			       image->height);

	if (is_nv12(image->pixels)) {
		uint32_t right = MIN(roundup(region->x + region->width, 2), image->width);
		uint32_t bottom = MIN(roundup(region->y + region->height, 2), image->height);

		region->x &= ~1U;
		region->y &= ~1U;
		region->width = right - region->x;
		region->height = bottom - region->y;
		image->uv = (const char *)image->uv + region->y / 2 * image->stride + region->x;
	}
	image->data = (const char *)image->data + region->y * image->stride +
		      region->x * pixel_size(image->pixels);
	image->width = region->width;
	image->height = region->height;
	return 0;
}

static struct accelq_placement place(const struct canvas *canvas, const struct accelq_rect *region,
				     enum accelq_fit fit)
{
	struct accelq_rect area = { 0, 0, canvas->width, canvas->height };
	float scale_x, scale_y;

	if (fit != ACCELQ_FIT_STRETCH) {
		area.width = MIN(canvas->width, region->width * canvas->height / region->height);
		area.height = MIN(canvas->height, region->height * canvas->width / region->width);
		area.width = MAX(area.width, 1);
		area.height = MAX(area.height, 1);
	}
	if (fit == ACCELQ_FIT_LETTERBOX) {
		area.x = (canvas->width - area.width) / 2;
		area.y = (canvas->height - area.height) / 2;
	}

	scale_x = (float)region->width / (float)area.width;
	scale_y = (float)region->height / (float)area.height;
	return (struct accelq_placement){ area, scale_x, scale_y,
					  (float)region->x - (float)area.x * scale_x,
					  (float)region->y - (float)area.y * scale_y };
}

/* Whether each row of the tensor can hold its row of @image, until that is quantised. */
static bool fits_in_place(const struct canvas *canvas, const struct accelq_image *image)
{
	return canvas->dense && canvas->height > 1 && !is_nv12(image->pixels) &&
	       row_size(image) <= canvas->stride;
}

/* Later versions of libyuv do this in RGBScale(), which that of Ubuntu 22.04 lacks. */
static int scale_rgb(const struct accelq_image *from, uint8_t *to, int stride, int w, int h)
{
	int width = (int)from->width, height = (int)from->height, err;
	size_t size = (size_t)width * height * ARGB_SIZE;
	uint8_t *wide = malloc(size + (size_t)w * h * ARGB_SIZE);

	if (!wide)
		return -ENOMEM;
	RGB24ToARGB(from->data, (int)from->stride, wide, width * ARGB_SIZE, width, height);
	err = ARGBScale(wide, width * ARGB_SIZE, width, height, wide + size, w * ARGB_SIZE, w, h,
			kFilterBilinear);
	if (!err)
		ARGBToRGB24(wide + size, w * ARGB_SIZE, to, stride, w, h);
	free(wide);
	return err;
}

/*
 * Replaces @image by one of the size of @area, in the tensor or else in a new @scratch. NV12 then
 * has a colour for every pixel, in rows of twice the stride: halving a small picture would blur it.
 */
static int resize(struct accelq_image *image, const struct canvas *canvas,
		  const struct accelq_rect *area, uint8_t **scratch)
{
	const struct accelq_image from = *image;
	int w = (int)area->width, h = (int)area->height, err = 0, stride;
	uint8_t *to, *uv;

	image->width = w;
	image->height = h;
	if (fits_in_place(canvas, image)) {
		stride = (int)canvas->stride;
		to = (uint8_t *)canvas->data + (size_t)area->y * stride;
	} else {
		stride = (int)row_size(image);
		*scratch = malloc((size_t)stride * h * (is_nv12(from.pixels) ? 3 : 1));
		to = *scratch;
		if (!to)
			return -ENOMEM;
	}
	uv = to + (size_t)stride * h;

	if (pixel_size(from.pixels) == 3)
		err = scale_rgb(&from, to, stride, w, h);
	else
		ScalePlane(from.data, from.stride, from.width, from.height, to, stride, w, h,
			   kFilterBilinear);
	if (is_nv12(from.pixels))
		err = UVScale(from.uv, from.stride, howmany(from.width, 2), howmany(from.height, 2),
			      uv, 2 * stride, w, h, kFilterBilinear);

	image->data = to;
	image->uv = uv;
	image->stride = stride;
	return err ? -ENOMEM : 0;
}

/* Row @y as @pixels. @spare has SPARE_SIZE bytes for each pixel. */
static void nv12_row(uint8_t *to, enum accelq_pixels pixels, const struct accelq_image *image,
		     size_t y, bool resized, uint8_t *spare)
{
	static const struct YuvConstants *const matrices[] = {
		[ACCELQ_PIXELS_NV12] = &kYuvI601Constants,
		[ACCELQ_PIXELS_NV12_BT709] = &kYuvH709Constants,
		[ACCELQ_PIXELS_NV12_FULL] = &kYuvJPEGConstants,
	};
	const uint8_t *luma = (const uint8_t *)image->data + y * image->stride;
	const uint8_t *uv = (const uint8_t *)image->uv + (resized ? y * 2 : y / 2) * image->stride;
	int width = (int)image->width;
	uint8_t *u = spare + ARGB_SIZE * width, *v = u + width;

	if (resized) {
		SplitUVPlane(uv, 0, u, 0, v, 0, width, 1);
		I444ToARGBMatrix(luma, 0, u, 0, v, 0, spare, 0, matrices[image->pixels], width, 1);
	} else {
		NV12ToARGBMatrix(luma, 0, uv, 0, spare, 0, matrices[image->pixels], width, 1);
	}

	if (pixels == ACCELQ_PIXELS_RGB)
		ARGBToRAW(spare, 0, to, 0, width, 1);
	else if (pixels == ACCELQ_PIXELS_BGR)
		ARGBToRGB24(spare, 0, to, 0, width, 1);
	else
		ARGBToJ400(spare, 0, to, 0, width, 1);
}

/* Row @y as @pixels. libyuv calls RGB "RAW" and BGR "RGB24". */
static void convert_row(uint8_t *to, enum accelq_pixels pixels, const struct accelq_image *image,
			size_t y, bool resized, uint8_t *spare)
{
	const uint8_t *from = (const uint8_t *)image->data + y * image->stride;
	enum accelq_pixels have = image->pixels;
	int width = (int)image->width;

	if (is_nv12(have))
		nv12_row(to, pixels, image, y, resized, spare);
	else if (have == pixels)
		memcpy(to, from, (size_t)width * pixel_size(pixels));
	else if (have == ACCELQ_PIXELS_GREY)
		MergeRGBPlane(from, 0, from, 0, from, 0, to, 0, width, 1);
	else if (pixels != ACCELQ_PIXELS_GREY)
		RAWToRGB24(from, 0, to, 0, width, 1);
	else if (have == ACCELQ_PIXELS_RGB)
		RAWToJ400(from, 0, to, 0, width, 1);
	else
		RGB24ToJ400(from, 0, to, 0, width, 1);
}

static int paint(const struct canvas *canvas, const struct accelq_image *image,
		 const struct accelq_rect *area, uint8_t background, bool resized)
{
	size_t size = canvas->row.elements;
	uint8_t *row = malloc(size + SPARE_SIZE * (size_t)area->width);

	if (!row)
		return -ENOMEM;

	for (uint32_t y = 0; y < canvas->height; y++) {
		if (!y || y == area->y + area->height)
			memset(row, background, size);
		if (y >= area->y && y < area->y + area->height)
			convert_row(row + (size_t)area->x * canvas->channels, canvas->pixels, image,
				    y - area->y, resized, row + size);
		quantizer_store(&canvas->quantizer, &canvas->row,
				canvas->data + (size_t)y * canvas->stride, row, true);
	}
	free(row);
	return 0;
}

int accelq_tensor_set_image(struct accelq_tensor *tensor, const struct accelq_image *image,
			    const struct accelq_image_options *options,
			    struct accelq_placement *placement)
{
	struct accelq_image_options wanted = options ? *options : (struct accelq_image_options){};
	struct accelq_image picture = *image;
	struct accelq_placement placed;
	uint8_t *scratch = NULL;
	struct canvas canvas = {};
	bool resized;
	int err;

	err = check_options(&wanted) ?: complete(&picture);
	if (!err)
		err = crop(&picture, &wanted.region) ?: open_canvas(&canvas, tensor, &wanted);
	if (err)
		return err;

	placed = place(&canvas, &wanted.region, wanted.fit);
	resized = picture.width != placed.area.width || picture.height != placed.area.height;
	if (resized)
		err = resize(&picture, &canvas, &placed.area, &scratch);
	if (!err)
		err = paint(&canvas, &picture, &placed.area, wanted.background, resized);
	free(scratch);
	if (err)
		return accelq_private_error(err, "no memory to resize a picture");

	if (placement)
		*placement = placed;
	return accelq_private_wrote(tensor);
}
