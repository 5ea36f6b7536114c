// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pictures of noise, where any misplaced pixel shows, come out as they do from OpenCV. It runs on
 * the host and in the guest, so NEON meets the same pictures.
 */
#include <sys/param.h>

#include "kselftest_harness.h"
#include "selftests/libsched/tensors/frames.h"
#include "selftests/libsched/tensors/opencv_reference.h"
#include "selftests/libsched/tensors/plain.h"

static const struct trial {
	uint32_t width, height, gap;
	struct accelq_rect region;
	uint32_t to_width, to_height;
} trials[] = {
	{ 320, 10, 0, {}, 104, 3 },
	{ 321, 9, 0, {}, 71, 4 },
	{ 203, 11, 5, {}, 131, 7 },
	{ 128, 16, 1, {}, 64, 8 },
	{ 77, 9, 3, {}, 77, 9 },
	{ 77, 9, 0, {}, 77, 14 },
	{ 37, 5, 7, {}, 150, 11 },
	{ 1001, 6, 2, {}, 9, 3 },
	{ 3, 3, 0, {}, 35, 7 },
	{ 111, 11, 9, { 50, 4, 61, 7 }, 45, 9 },
	{ 111, 13, 0, { 34, 6, 50, 6 }, 50, 6 },
	{ 2, 1000, 1, {}, 2, 101 },
};

/*
 * Fills both pictures alike. The YUV stays within the colours of RGB, because OpenCV clips those
 * before it resizes and the library afterwards.
 */
static void fill(const struct accelq_image *image, const struct accelq_image *even)
{
	for (uint32_t y = 0; y < even->height; y++)
		for (uint32_t x = 0; x < even->width; x++)
			for (unsigned int c = 0; c < 3; c++) {
				long noise = lrand48();

				if (is_yuv(image->pixels))
					noise = c ? 100 + noise % 57 : 70 + noise % 112;
				*frame_at(even, x, y, c) = noise;
			}
	for (uint32_t y = 0; y < image->height; y++)
		for (uint32_t x = 0; x < image->width; x++)
			for (unsigned int c = 0; c < 3; c++)
				*frame_at(image, x, y, c) = *frame_at(even, x, y, c);
}

/* Returns the largest difference in levels, or -1 if the library refuses. */
static int difference(const struct accelq_image *image, const struct accelq_image *even,
		      const struct trial *trial, enum accelq_pixels order)
{
	const struct accelq_image_options options = { .region = trial->region, .order = order };
	const struct accelq_rect whole = { 0, 0, image->width, image->height };
	struct accelq_tensor t = make(SHAPE(ACCELQ_UINT8, 0, 1, trial->to_height, trial->to_width,
					    order == ACCELQ_PIXELS_GREY ? 1 : 3));
	uint8_t *expected = guarded(t.info.size);
	int worst = 0;

	if (accelq_tensor_set_image(&t, image, &options, NULL))
		return -1;
	opencv_reference(even, trial->region.width ? &trial->region : &whole, order, expected,
			 (int)trial->to_width, (int)trial->to_height);
	for (size_t i = 0; i < t.info.size; i++)
		worst = MAX(worst, abs((uint8_t)t.data[i] - expected[i]));
	return worst;
}

FIXTURE(format)
{
	int unused;
};

FIXTURE_VARIANT(format)
{
	enum accelq_pixels pixels;
};

/* OpenCV knows YUV only as BT.601 in limited range, and only at even sizes. */
/* clang-format off */
FIXTURE_VARIANT_ADD(format, rgb) { ACCELQ_PIXELS_RGB };
FIXTURE_VARIANT_ADD(format, bgr) { ACCELQ_PIXELS_BGR };
FIXTURE_VARIANT_ADD(format, rgba) { ACCELQ_PIXELS_RGBA };
FIXTURE_VARIANT_ADD(format, bgra) { ACCELQ_PIXELS_BGRA };
FIXTURE_VARIANT_ADD(format, grey) { ACCELQ_PIXELS_GREY };
FIXTURE_VARIANT_ADD(format, nv12) { ACCELQ_PIXELS_NV12 };
FIXTURE_VARIANT_ADD(format, i420) { ACCELQ_PIXELS_I420 };
FIXTURE_VARIANT_ADD(format, yuyv) { ACCELQ_PIXELS_YUYV };
FIXTURE_VARIANT_ADD(format, uyvy) { ACCELQ_PIXELS_UYVY };
/* clang-format on */

FIXTURE_SETUP(format)
{
}

FIXTURE_TEARDOWN(format)
{
}

TEST_F_TIMEOUT(format, is_within_a_few_levels, 300)
{
	enum accelq_pixels pixels = variant->pixels;

	for (const struct trial *t = trials; t < trials + ARRAY_SIZE(trials); t++) {
		struct accelq_image image = frame_make(pixels, t->width, t->height, t->gap);
		struct accelq_image even =
			frame_make(pixels, roundup(t->width, 2), roundup(t->height, 2), 0);

		fill(&image, &even);
		for (enum accelq_pixels order = 0; order <= ACCELQ_PIXELS_GREY; order++) {
			int levels = difference(&image, &even, t, order);

			ASSERT_TRUE(levels >= 0 && levels <= (is_yuv(pixels) ? 3 : 2))
			TH_LOG("trial %td, order %d: off by %d", t - trials, order, levels);
		}
	}
}

TEST_HARNESS_MAIN
