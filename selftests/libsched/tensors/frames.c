// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "selftests/libsched/tensors/frames.h"
#include "selftests/libsched/tensors/plain.h"

bool is_yuv(enum accelq_pixels pixels)
{
	return pixels >= ACCELQ_PIXELS_NV12 && pixels <= ACCELQ_PIXELS_I420_FULL;
}

unsigned int yuv_variant(enum accelq_pixels pixels)
{
	return is_yuv(pixels) ? (pixels - ACCELQ_PIXELS_NV12) % 3 : 0;
}

static enum accelq_pixels family(enum accelq_pixels pixels)
{
	return pixels - yuv_variant(pixels);
}

unsigned int colour_rows(enum accelq_pixels pixels)
{
	return family(pixels) == ACCELQ_PIXELS_NV12 || family(pixels) == ACCELQ_PIXELS_I420 ? 2 : 1;
}

static size_t row_size(enum accelq_pixels pixels, size_t width)
{
	switch (family(pixels)) {
	case ACCELQ_PIXELS_RGB:
	case ACCELQ_PIXELS_BGR:
		return 3 * width;
	case ACCELQ_PIXELS_RGBA:
	case ACCELQ_PIXELS_BGRA:
		return 4 * width;
	case ACCELQ_PIXELS_YUYV:
	case ACCELQ_PIXELS_UYVY:
		return 2 * roundup(width, 2);
	case ACCELQ_PIXELS_NV12:
		return roundup(width, 2);
	default:
		return width;
	}
}

/* The last row has no gap after it. */
static void *plane(size_t size, size_t stride, size_t rows)
{
	return guarded(stride * (rows - 1) + size);
}

struct accelq_image frame_make(enum accelq_pixels pixels, uint32_t width, uint32_t height,
			       uint32_t gap)
{
	struct accelq_image image = { .width = width, .height = height, .pixels = pixels };
	size_t size = row_size(pixels, width), columns = howmany(width, 2);
	size_t rows = colour_rows(pixels) == 2 ? howmany(height, 2) : 0;

	if (!gap) {
		image.data = guarded(size * height + 2 * columns * rows);
		return image;
	}

	image.stride = size + gap;
	image.data = plane(size, image.stride, height);
	if (family(pixels) == ACCELQ_PIXELS_NV12)
		image.uv = plane(size, image.stride, rows);
	if (family(pixels) == ACCELQ_PIXELS_I420) {
		image.uv_stride = columns + gap + 1;
		image.uv = plane(columns, image.uv_stride, rows);
		image.v = plane(columns, image.uv_stride, rows);
	}
	return image;
}

uint8_t *frame_at(const struct accelq_image *image, uint32_t x, uint32_t y, unsigned int c)
{
	size_t stride = image->stride ?: row_size(image->pixels, image->width), column = x;
	size_t uv_stride = image->uv_stride ?: howmany(stride, 2);
	uint8_t *data = (uint8_t *)image->data, *row = data + y * stride;
	uint8_t *uv = (uint8_t *)image->uv ?: data + stride * image->height;
	uint8_t *v = (uint8_t *)image->v ?: uv + uv_stride * howmany(image->height, 2);

	switch (family(image->pixels)) {
	case ACCELQ_PIXELS_RGB:
	case ACCELQ_PIXELS_RGBA:
		return row + row_size(image->pixels, x) + c;
	case ACCELQ_PIXELS_BGR:
	case ACCELQ_PIXELS_BGRA:
		return row + row_size(image->pixels, x) + 2 - c;
	case ACCELQ_PIXELS_YUYV:
		return row + (c ? column / 2 * 4 + (c == 1 ? 1 : 3) : 2 * column);
	case ACCELQ_PIXELS_UYVY:
		return row + (c ? column / 2 * 4 + (c == 1 ? 0 : 2) : 2 * column + 1);
	case ACCELQ_PIXELS_NV12:
		return c ? uv + y / 2 * stride + column / 2 * 2 + c - 1 : row + x;
	case ACCELQ_PIXELS_I420:
		return c ? (c == 1 ? uv : v) + y / 2 * uv_stride + x / 2 : row + x;
	default:
		return row + x;
	}
}
