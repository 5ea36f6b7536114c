/* SPDX-License-Identifier: MIT */
/* libaccelq-image: crop, resize and quantise a picture into a tensor. */
#ifndef ACCELQ_IMAGE_H
#define ACCELQ_IMAGE_H

#include "accelq_convert.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The most pixels on a side of a picture or a tensor. */
#define ACCELQ_IMAGE_MAX_SIDE 16384

/**
 * enum accelq_pixels - how a picture lies in memory
 * @ACCELQ_PIXELS_RGB: three bytes a pixel, red first
 * @ACCELQ_PIXELS_BGR: three bytes a pixel, blue first, as in OpenCV
 * @ACCELQ_PIXELS_GREY: one byte a pixel
 * @ACCELQ_PIXELS_NV12: a plane of Y and one of U and V at half the size; BT.601, limited range
 * @ACCELQ_PIXELS_NV12_BT709: the same with BT.709's colours, usual from 720 lines up
 * @ACCELQ_PIXELS_NV12_FULL: the same with BT.601's colours in full range, as in JPEG
 * @ACCELQ_PIXELS_YUYV: Y, U, Y and V for each two pixels, also called YUY2; BT.601, limited range
 * @ACCELQ_PIXELS_YUYV_BT709: YUYV with BT.709's colours
 * @ACCELQ_PIXELS_YUYV_FULL: YUYV with BT.601's colours in full range
 * @ACCELQ_PIXELS_UYVY: U, Y, V and Y for each two pixels; BT.601, limited range
 * @ACCELQ_PIXELS_UYVY_BT709: UYVY with BT.709's colours
 * @ACCELQ_PIXELS_UYVY_FULL: UYVY with BT.601's colours in full range
 * @ACCELQ_PIXELS_I420: a plane of Y, then one of U and one of V at half the size; BT.601, limited
 *	range
 * @ACCELQ_PIXELS_I420_BT709: I420 with BT.709's colours
 * @ACCELQ_PIXELS_I420_FULL: I420 with BT.601's colours in full range
 * @ACCELQ_PIXELS_RGBA: four bytes a pixel, red first; the fourth is ignored
 * @ACCELQ_PIXELS_BGRA: four bytes a pixel, blue first; the fourth is ignored
 */
enum accelq_pixels {
	ACCELQ_PIXELS_RGB,
	ACCELQ_PIXELS_BGR,
	ACCELQ_PIXELS_GREY,
	ACCELQ_PIXELS_NV12,
	ACCELQ_PIXELS_NV12_BT709,
	ACCELQ_PIXELS_NV12_FULL,
	ACCELQ_PIXELS_YUYV,
	ACCELQ_PIXELS_YUYV_BT709,
	ACCELQ_PIXELS_YUYV_FULL,
	ACCELQ_PIXELS_UYVY,
	ACCELQ_PIXELS_UYVY_BT709,
	ACCELQ_PIXELS_UYVY_FULL,
	ACCELQ_PIXELS_I420,
	ACCELQ_PIXELS_I420_BT709,
	ACCELQ_PIXELS_I420_FULL,
	ACCELQ_PIXELS_RGBA,
	ACCELQ_PIXELS_BGRA,
};

/**
 * struct accelq_image - a picture in the caller's memory
 * @data: its first row
 * @width: in pixels
 * @height: in pixels
 * @pixels: its format
 * @stride: bytes from one row to the next, in both planes of NV12; 0 for rows with no gaps
 * @uv: NV12's second plane or I420's plane of U, or NULL if it follows the first
 * @v: I420's plane of V, or NULL if it follows that of U
 * @uv_stride: the stride of I420's planes of U and V; 0 for half of @stride, rounded up
 *
 * @v and @uv_stride are read only for I420. In YUYV, UYVY and NV12, a row of an odd width takes the
 * room of one more pixel.
 */
struct accelq_image {
	const void *data;
	uint32_t width;
	uint32_t height;
	enum accelq_pixels pixels;
	uint32_t stride;
	const void *uv;
	const void *v;
	uint32_t uv_stride;
};

/**
 * struct accelq_rect - a rectangle of pixels
 * @x: its first column
 * @y: its first row
 * @width: columns
 * @height: rows
 */
struct accelq_rect {
	uint32_t x;
	uint32_t y;
	uint32_t width;
	uint32_t height;
};

/**
 * enum accelq_fit - how a picture meets a tensor of other proportions
 * @ACCELQ_FIT_STRETCH: it fills the tensor
 * @ACCELQ_FIT_LETTERBOX: it keeps its proportions, in the middle of a background
 * @ACCELQ_FIT_TOP_LEFT: it keeps its proportions, with the background below or to its right
 */
enum accelq_fit {
	ACCELQ_FIT_STRETCH,
	ACCELQ_FIT_LETTERBOX,
	ACCELQ_FIT_TOP_LEFT,
};

/**
 * struct accelq_image_options - for accelq_tensor_set_image(); zero in any field means the default
 * @region: the part of the picture to take, by default all. In a YUV format it grows to even
 *	columns, and in NV12 and I420 to even rows too
 * @fit: stretch by default
 * @order: of a tensor with three channels: ACCELQ_PIXELS_RGB or ACCELQ_PIXELS_BGR
 * @background: the pixel value around a letterbox, 0 to 255, before @norm
 * @norm: applied to pixel values of 0 to 255
 * @reserved: zero
 */
struct accelq_image_options {
	struct accelq_rect region;
	enum accelq_fit fit;
	enum accelq_pixels order;
	uint32_t background;
	struct accelq_norm norm;
	uint32_t reserved[8];
};

/**
 * struct accelq_placement - where a picture went, to map a model's coordinates back
 * @area: the part of the tensor that shows it
 * @scale_x: the tensor's x is at x * @scale_x + @offset_x in the whole picture
 * @scale_y: the tensor's y is at y * @scale_y + @offset_y
 * @offset_x: see @scale_x
 * @offset_y: see @scale_y
 */
struct accelq_placement {
	struct accelq_rect area;
	float scale_x;
	float scale_y;
	float offset_x;
	float offset_y;
};

/**
 * accelq_tensor_set_image() - crop, resize and quantise a picture into a tensor
 * @tensor: 1 x height x width x 3, or x 1 for grey, of a job that is not in flight
 * @image: the picture, which must not overlap the tensor
 * @options: or NULL for the defaults
 * @placement: NULL, or gets where the picture went
 *
 * Resizing is bilinear, as with OpenCV's INTER_LINEAR. Values are stored as by
 * accelq_tensor_quantize().
 *
 * Return: 0; -EINVAL if the tensor, picture and options do not fit together; -ENOMEM; or as
 * accelq_tensor_write().
 */
int accelq_tensor_set_image(struct accelq_tensor *tensor, const struct accelq_image *image,
			    const struct accelq_image_options *options,
			    struct accelq_placement *placement);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_IMAGE_H */
