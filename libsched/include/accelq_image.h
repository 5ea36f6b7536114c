/* SPDX-License-Identifier: MIT */
/* The library libaccelq-image crops, resizes and quantises a picture into a tensor. */
#ifndef ACCELQ_IMAGE_H
#define ACCELQ_IMAGE_H

#include "accelq_convert.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A picture or a tensor may be at most this many pixels wide, and this many high. */
#define ACCELQ_IMAGE_MAX_SIDE 16384

/**
 * enum accelq_pixels - the pixel format of a picture
 * @ACCELQ_PIXELS_RGB: Each pixel has three bytes, with red first.
 * @ACCELQ_PIXELS_BGR: Each pixel has three bytes, with blue first, as in OpenCV.
 * @ACCELQ_PIXELS_GREY: Each pixel has one byte.
 * @ACCELQ_PIXELS_NV12: One plane holds Y, and a second holds U and V at half the width and height.
 *	The colours are BT.601 in limited range.
 * @ACCELQ_PIXELS_NV12_BT709: This is NV12 with BT.709 colours, which are usual from 720 lines up.
 * @ACCELQ_PIXELS_NV12_FULL: This is NV12 with BT.601 colours in full range, as in JPEG.
 * @ACCELQ_PIXELS_YUYV: Each pair of pixels has the bytes Y, U, Y and V. The colours are BT.601 in
 *	limited range. This format is also called YUY2.
 * @ACCELQ_PIXELS_YUYV_BT709: This is YUYV with BT.709 colours.
 * @ACCELQ_PIXELS_YUYV_FULL: This is YUYV with BT.601 colours in full range.
 * @ACCELQ_PIXELS_UYVY: Each pair of pixels has the bytes U, Y, V and Y. The colours are BT.601 in
 *	limited range.
 * @ACCELQ_PIXELS_UYVY_BT709: This is UYVY with BT.709 colours.
 * @ACCELQ_PIXELS_UYVY_FULL: This is UYVY with BT.601 colours in full range.
 * @ACCELQ_PIXELS_I420: A plane of Y is followed by a plane of U and a plane of V, each at half the
 *	width and height. The colours are BT.601 in limited range.
 * @ACCELQ_PIXELS_I420_BT709: This is I420 with BT.709 colours.
 * @ACCELQ_PIXELS_I420_FULL: This is I420 with BT.601 colours in full range.
 * @ACCELQ_PIXELS_RGBA: Each pixel has four bytes, with red first. The fourth byte is ignored.
 * @ACCELQ_PIXELS_BGRA: Each pixel has four bytes, with blue first. The fourth byte is ignored.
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
 * @data: This is the address of the picture's first row.
 * @width: This is the width in pixels.
 * @height: This is the height in pixels.
 * @pixels: This is the pixel format.
 * @stride: This is the distance in bytes from one row to the next, or 0 if there are no gaps
 *	between the rows. In NV12, it applies to both planes.
 * @uv: This is the address of NV12's second plane or of I420's U plane. It may be NULL if that
 *	plane directly follows the first.
 * @v: This is the address of I420's V plane. It may be NULL if that plane directly follows the U
 *	plane.
 * @uv_stride: This is the stride of I420's U and V planes. If it is 0, they use half of @stride,
 *	rounded up.
 *
 * The library reads @v and @uv_stride only for I420. In YUYV, UYVY and NV12, a row with an odd
 * width takes as much room as a row with one more pixel.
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
 * @x: This is the rectangle's first column.
 * @y: This is the rectangle's first row.
 * @width: The rectangle has this many columns.
 * @height: The rectangle has this many rows.
 */
struct accelq_rect {
	uint32_t x;
	uint32_t y;
	uint32_t width;
	uint32_t height;
};

/**
 * enum accelq_fit - the way to fit a picture into a tensor that has other proportions
 * @ACCELQ_FIT_STRETCH: The picture is stretched to fill the tensor.
 * @ACCELQ_FIT_LETTERBOX: The picture keeps its proportions, and is centred on a background.
 * @ACCELQ_FIT_TOP_LEFT: The picture keeps its proportions, and the background fills the room below
 *	it or to its right.
 */
enum accelq_fit {
	ACCELQ_FIT_STRETCH,
	ACCELQ_FIT_LETTERBOX,
	ACCELQ_FIT_TOP_LEFT,
};

/**
 * struct accelq_image_options - the options of accelq_tensor_set_image()
 * @region: This is the part of the picture to take. The default is the whole picture. In a YUV
 *	format, the region grows until its edges lie on even columns, and in NV12 and I420 also on
 *	even rows.
 * @fit: This says how to fit the picture into the tensor. The default is to stretch it.
 * @order: This is the order of the colours in a tensor with three channels. It is
 *	ACCELQ_PIXELS_RGB, which is the default, or ACCELQ_PIXELS_BGR.
 * @background: This pixel value, from 0 to 255, fills the part of the tensor that the picture does
 *	not cover. It is normalised as the picture's pixels are.
 * @norm: This normalisation is applied to the pixel values, which run from 0 to 255.
 * @reserved: This must be zero.
 *
 * Zero in any field selects the default.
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
 * struct accelq_placement - the place of a picture in a tensor
 * @area: This is the part of the tensor that shows the picture.
 * @scale_x: One column of the tensor covers this many columns of the picture.
 * @scale_y: One row of the tensor covers this many rows of the picture.
 * @offset_x: The tensor's left edge is at this x coordinate of the picture.
 * @offset_y: The tensor's top edge is at this y coordinate of the picture.
 *
 * Use this to map the coordinates that a model reports back to the picture. The tensor's point (x,
 * y) is at (x * @scale_x + @offset_x, y * @scale_y + @offset_y) in the whole picture.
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
 * @tensor: This is a tensor of a job that is not in flight. Its shape must be 1 x height x width x
 *	3, or 1 x height x width x 1 for grey.
 * @image: This is the picture. Its memory must not overlap the tensor.
 * @options: These are the options, or NULL for the defaults.
 * @placement: Unless this is NULL, it gets the place of the picture in the tensor.
 *
 * Resizing is bilinear, as with OpenCV's INTER_LINEAR. The values are stored in the same way as by
 * accelq_tensor_quantize().
 *
 * Return: 0, or a negative errno. -EINVAL means that the tensor, the picture and the options do not
 * fit together. The other errors are -ENOMEM and those of accelq_tensor_write().
 */
int accelq_tensor_set_image(struct accelq_tensor *tensor, const struct accelq_image *image,
			    const struct accelq_image_options *options,
			    struct accelq_placement *placement);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_IMAGE_H */
