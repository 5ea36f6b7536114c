// SPDX-License-Identifier: GPL-2.0-only
/*
 * Conversion and pictures, into tensors of every layout, which are plain memory here. It runs on
 * the host and in the guest, so NEON meets the same values.
 */
#include <sys/param.h>

#include "kselftest_harness.h"
#include "libsched/base/error.h"
#include "selftests/libsched/tensors/frames.h"
#include "selftests/libsched/tensors/plain.h"

static size_t offset_of(const struct accelq_tensor_info *info, size_t i)
{
	size_t offset = 0;

	for (unsigned int d = info->num_dims; d--; i /= info->shape[d])
		offset += i % info->shape[d] * info->strides[d];
	return offset;
}

static bool gaps_untouched(const struct accelq_tensor *tensor)
{
	const struct accelq_tensor_info *info = &tensor->info;

	for (size_t i = 1; i < info->elements; i++)
		for (size_t at = offset_of(info, i - 1) + info->element_size;
		     at < offset_of(info, i); at++)
			if (tensor->data[at] != UNTOUCHED)
				return false;
	return true;
}

#define REFUSED(words, call)                                 \
	do {                                                 \
		EXPECT_EQ(-EINVAL, call);                    \
		EXPECT_NE(NULL, strstr(error_get(), words)); \
	} while (0)

TEST(int8_truncates_by_channel_in_every_layout)
{
	struct accelq_norm norm = { 0, { 104, 117.5F, 3, -20 }, { 0.017F, 0.3F, -0.11F, 0.004F } };
	static float values[5 * 67 * 4], back[5 * 67 * 4];
	static uint8_t bytes[5 * 67 * 4];

	for (unsigned int n = 0; n < 4 * 4 * 2; n++) {
		unsigned int channels = n % 4 + 1, gap_dim = n / 4 % 4, from_bytes = n / 16;
		struct accelq_tensor t =
			make(lay_out(SHAPE(ACCELQ_INT8, 3, 1, 5, 67, channels), gap_dim, 3));
		size_t count = t.info.elements;

		norm.channels = channels;
		for (size_t i = 0; i < count; i++) {
			bytes[i] = lrand48();
			values[i] = from_bytes ? bytes[i] : drand48() * 256;
		}
		ASSERT_EQ(0, from_bytes ? accelq_tensor_quantize_u8(&t, bytes, count, &norm) :
					  accelq_tensor_quantize(&t, values, count, &norm));
		ASSERT_EQ(0, accelq_tensor_dequantize(&t, back, count));
		for (size_t i = 0; i < count; i++) {
			float real =
				(values[i] - norm.mean[i % channels]) * norm.scale[i % channels];
			int expected = MAX(-128, MIN(127, (int)(real * 8)));

			ASSERT_EQ(expected, (int8_t)t.data[offset_of(&t.info, i)]);
			ASSERT_TRUE(back[i] * 8 == expected);
		}
		ASSERT_TRUE(gaps_untouched(&t));
	}
}

TEST(every_type_saturates_and_drops_nan)
{
	static const float ends[][2] = { { -128, 127 },		{ 0, 255 },
					 { -32768, 32767 },	{ 0, 65535 },
					 { -0x1p31F, 0x1p31F }, { 0, 0x1p32F },
					 { -0x1p63F, 0x1p63F }, { 0, 0x1p64F } };
	const float cases[] = { -INFINITY, 1e30F, NAN, 2.99F, -2.99F };
	float values[55], back[55];
	struct accelq_tensor t;

	for (int i = 0; i < 55; i++)
		values[i] = cases[i % 5];
	for (enum accelq_type type = ACCELQ_INT8; type < ACCELQ_FLOAT32; type++) {
		const float expected[] = { ends[type][0], ends[type][1], 0, 2,
					   ends[type][0] < 0 ? -2 : 0 };

		t = make(SHAPE(type, 0, 55));
		ASSERT_EQ(0, accelq_tensor_quantize(&t, values, 55, NULL));
		ASSERT_EQ(0, accelq_tensor_dequantize(&t, back, 55));
		for (int i = 0; i < 55; i++)
			ASSERT_TRUE(back[i] == expected[i % 5]);
	}

	t = make(SHAPE(ACCELQ_FLOAT32, 0, 2));
	ASSERT_EQ(0, accelq_tensor_quantize_u8(&t, (uint8_t[]){ 0, 255 }, 2,
					       &(struct accelq_norm){ 1, { 0.5F }, { 0.5F } }));
	EXPECT_TRUE(((float *)t.data)[0] == -0.25F && ((float *)t.data)[1] == 127.25F);
}

TEST(wrong_counts_and_norms_are_refused)
{
	struct accelq_tensor t = make(SHAPE(ACCELQ_INT8, 0, 2, 3));
	struct accelq_norm norm = { .channels = 2, .scale = { 1, 1 } };
	float values[6] = {};

	REFUSED("6 elements, not 5", accelq_tensor_quantize(&t, values, 5, NULL));
	REFUSED("6 elements, not 5", accelq_tensor_dequantize(&t, values, 5));
	REFUSED("3 channels", accelq_tensor_quantize(&t, values, 6, &norm));
	norm.channels = 3;
	REFUSED("channel 2", accelq_tensor_quantize(&t, values, 6, &norm));
	norm.channels = 5;
	REFUSED("at most 4", accelq_tensor_quantize(&t, values, 6, &norm));
	EXPECT_EQ(UNTOUCHED, t.data[0]);
}

/* The test picture, in RGB. It is linear, so that any bilinear resize of it has a known value. */
#define WIDTH 101
#define HEIGHT 75

static double shade(double x, double y, unsigned int channel)
{
	const double rgb[] = { 20 + 2 * x, 220 - 2 * y, 60 + x + y / 2 };

	return rgb[channel];
}

static double luma(double x, double y, double red, double blue)
{
	return red * shade(x, y, 0) + (1 - red - blue) * shade(x, y, 1) + blue * shade(x, y, 2);
}

static void paint_pixel(const struct accelq_image *image, int x, int y)
{
	bool hd = yuv_variant(image->pixels) == 1, grey = image->pixels == ACCELQ_PIXELS_GREY;
	bool full = yuv_variant(image->pixels) == 2 || grey;
	int rows = (int)colour_rows(image->pixels);
	double red = hd ? 0.2126 : 0.299, blue = hd ? 0.0722 : 0.114;
	double range = full ? 0.5 : 112 / 255.0, u = x + 0.5, v = y + (rows - 1) / 2.0;
	double level = luma(x, y, red, blue), middle = luma(u, v, red, blue);

	if (!is_yuv(image->pixels) && !grey) {
		for (int c = 0; c < 3; c++)
			*frame_at(image, x, y, c) = lround(shade(x, y, c));
		return;
	}

	*frame_at(image, x, y, 0) = lround(full ? level : 16 + level * 219 / 255);
	if (grey || x % 2 || y % rows)
		return;
	*frame_at(image, x, y, 1) = lround(128 + (shade(u, v, 2) - middle) / (1 - blue) * range);
	*frame_at(image, x, y, 2) = lround(128 + (shade(u, v, 0) - middle) / (1 - red) * range);
}

static struct accelq_image picture(enum accelq_pixels pixels)
{
	struct accelq_image image = frame_make(pixels, WIDTH, HEIGHT, pixels % 2);

	for (int i = 0; i < WIDTH * HEIGHT; i++)
		paint_pixel(&image, i % WIDTH, i / WIDTH);
	return image;
}

/* How far a uint8 tensor is from the picture, by the placement that was reported. */
static double worst_error(struct accelq_tensor *t, enum accelq_pixels source,
			  const struct accelq_image_options *options,
			  const struct accelq_placement *at)
{
	uint32_t width = t->info.shape[2], channels = t->info.shape[3];
	double worst = 0;

	for (size_t i = 0; i < t->info.elements; i++) {
		uint32_t column = i / channels % width, row = i / channels / width,
			 c = i % channels;
		double x = (column + 0.5) * at->scale_x + at->offset_x - 0.5;
		double y = (row + 0.5) * at->scale_y + at->offset_y - 0.5, expected;
		uint8_t seen = t->data[offset_of(&t->info, i)];

		if (column - at->area.x >= at->area.width || row - at->area.y >= at->area.height)
			expected = seen == options->background ? seen : INFINITY;
		else if (channels == 1 || source == ACCELQ_PIXELS_GREY)
			expected = luma(x, y, 0.299, 0.114);
		else
			expected = shade(x, y, options->order == ACCELQ_PIXELS_BGR ? 2 - c : c);
		worst = fmax(worst, fabs(expected - seen));
	}
	return worst;
}

TEST(every_format_lands_where_the_placement_says)
{
	static const struct accelq_rect regions[] = { {}, { 33, 11, 21, 45 }, { 51, 55, 50, 20 } };

	for (enum accelq_pixels pixels = 0; pixels < NUM_PIXELS; pixels++) {
		struct accelq_image image = picture(pixels);

		/* Each format takes a seventh of the cases, which keeps the test short. */
		for (unsigned int n = pixels % 7; n < 3 * 3 * 3 * 2; n += 7) {
			struct accelq_image_options options = { .region = regions[n % 3],
								.fit = n / 3 % 3,
								.order = n / 9 % 3,
								.background = 114 };
			unsigned int channels = options.order == ACCELQ_PIXELS_GREY ? 1 : 3;
			struct accelq_tensor t = make(lay_out(
				SHAPE(ACCELQ_UINT8, 0, 1, 52, 48, channels), 1 + n % 2, n / 27));
			struct accelq_placement at;
			double error;

			ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, &options, &at));
			error = worst_error(&t, pixels, &options, &at);
			/* An enlarged picture's edge is flat, and in YUV pixels share colours. */
			ASSERT_TRUE(error <= (is_yuv(pixels) ? 5 : 2))
			TH_LOG("format %d, case %u: off by %g", pixels, n, error);
			ASSERT_TRUE(gaps_untouched(&t));
		}
	}
}

TEST(letterboxes_keep_the_proportions)
{
	struct accelq_tensor t = make(SHAPE(ACCELQ_INT8, 0, 1, 40, 40, 3));
	struct accelq_image image = picture(ACCELQ_PIXELS_NV12);
	struct accelq_image_options options = { .region = { 11, 5, 78, 38 },
						.fit = ACCELQ_FIT_LETTERBOX };
	struct accelq_placement at, expected = { { 0, 10, 40, 20 }, 2, 2, 10, -16 };

	ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, &options, &at));
	EXPECT_EQ(0, memcmp(&expected.area, &at.area, sizeof(at.area)));
	EXPECT_TRUE(at.scale_x == 2 && at.scale_y == 2 && at.offset_x == 10 && at.offset_y == -16);

	options.fit = ACCELQ_FIT_TOP_LEFT;
	expected.area.y = 0;
	ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, &options, &at));
	EXPECT_EQ(0, memcmp(&expected.area, &at.area, sizeof(at.area)));
}

TEST(a_region_of_the_tensors_size_is_not_resized)
{
	struct accelq_image_options options = { .region = { 30, 20, 40, 24 } };
	struct accelq_tensor t = make(SHAPE(ACCELQ_UINT8, 0, 1, 24, 40, 3));
	struct accelq_placement at;

	for (enum accelq_pixels pixels = 0; pixels < NUM_PIXELS; pixels++) {
		struct accelq_image image = picture(pixels);

		ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, &options, &at));
		EXPECT_TRUE(worst_error(&t, pixels, &options, &at) <= (is_yuv(pixels) ? 4 : 0.5));
	}
}

TEST(a_picture_is_stored_as_its_pixels_would_be)
{
	struct accelq_image_options options = { .fit = ACCELQ_FIT_LETTERBOX,
						.background = 9,
						.norm = { 3, { 1, 99, 200 }, { 0.5F, 1, 0.1F } } };
	struct accelq_image_options raw = { .fit = ACCELQ_FIT_LETTERBOX, .background = 9 };
	struct accelq_image image = picture(ACCELQ_PIXELS_BGR);
	struct accelq_tensor pixels = make(SHAPE(ACCELQ_UINT8, 0, 1, 32, 32, 3));

	ASSERT_EQ(0, accelq_tensor_set_image(&pixels, &image, &raw, NULL));
	for (int n = 0; n < 4; n++) {
		struct accelq_tensor direct = make(lay_out(
			SHAPE(n % 2 ? ACCELQ_FLOAT32 : ACCELQ_INT8, 0, 1, 32, 32, 3), 1, n / 2));
		struct accelq_tensor stepwise = make(&direct.info);

		ASSERT_EQ(0, accelq_tensor_set_image(&direct, &image, &options, NULL));
		ASSERT_EQ(0, accelq_tensor_quantize_u8(&stepwise, (uint8_t *)pixels.data,
						       pixels.info.elements, &options.norm));
		EXPECT_EQ(0, memcmp(direct.data, stepwise.data, direct.info.size));
	}
}

/* A flat picture stays flat, and nothing is read past its end. */
TEST(tiny_and_thin_pictures)
{
	static const enum accelq_pixels formats[] = {
		ACCELQ_PIXELS_RGB,	 ACCELQ_PIXELS_GREY,	  ACCELQ_PIXELS_BGRA,
		ACCELQ_PIXELS_NV12_FULL, ACCELQ_PIXELS_UYVY_FULL, ACCELQ_PIXELS_I420_FULL,
	};
	static const uint32_t widths[] = { 1, 2, 3, 16, 33, 63, 64, 127 }, heights[] = { 1, 2, 17 };
	struct accelq_tensor tensors[] = { make(SHAPE(ACCELQ_UINT8, 0, 1, 1, 1, 3)),
					   make(SHAPE(ACCELQ_UINT8, 0, 1, 16, 16, 3)),
					   make(SHAPE(ACCELQ_UINT8, 0, 1, 33, 24, 1)) };

	for (unsigned int n = 0; n < 8 * 3 * 6; n++) {
		uint32_t w = widths[n % 8], h = heights[n / 8 % 3];
		struct accelq_image image = frame_make(formats[n / 24], w, h, n % 3);

		for (uint32_t i = 0; i < w * h * 3; i++)
			*frame_at(&image, i / 3 % w, i / 3 / w, i % 3) = 128;
		for (struct accelq_tensor *t = tensors; t < tensors + 3; t++) {
			memset(t->data, 0, t->info.size);
			ASSERT_EQ(0, accelq_tensor_set_image(t, &image, NULL, NULL));
			for (size_t i = 0; i < t->info.size; i++)
				ASSERT_EQ(128, (uint8_t)t->data[i])
			TH_LOG("case %u", n);
		}
	}
}

/* The steps between pixels take every size, so each byte meets each end of what NEON loads. */
TEST(every_width_shrinks_to_a_few_pixels)
{
	struct accelq_image image = frame_make(ACCELQ_PIXELS_RGB, 400, 1, 0);

	for (uint32_t i = 0; i < 3 * 400; i++)
		*frame_at(&image, i / 3, 0, i % 3) = 10 + i % 3;
	for (uint32_t width = 1; width <= 3; width++) {
		struct accelq_tensor t = make(SHAPE(ACCELQ_UINT8, 0, 1, 1, width, 3));

		for (image.width = 1; image.width <= 400; image.width++) {
			ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, NULL, NULL));
			for (size_t i = 0; i < t.info.size; i++)
				ASSERT_EQ(10 + (int)i % 3, t.data[i]);
		}
	}
}

/* The expected values come from the standards' definitions, and include those that are clipped. */
TEST(yuv_has_the_standards_colours_up_to_the_extremes)
{
	static const double shares[][2] = { { 0.299, 0.114 },
					    { 0.2126, 0.0722 },
					    { 0.299, 0.114 } };
	struct accelq_tensor t = make(SHAPE(ACCELQ_UINT8, 0, 1, 16, 512, 3));

	for (unsigned int variant = 0; variant < 3; variant++) {
		struct accelq_image image = frame_make(ACCELQ_PIXELS_YUYV + variant, 512, 16, 0);
		double red = shares[variant][0], blue = shares[variant][1];
		bool full = variant == 2;

		for (unsigned int i = 0; i < 16 * 512; i++) {
			*frame_at(&image, i % 512, i / 512, 0) = i / 512 * 17;
			*frame_at(&image, i % 512, i / 512, 1) = i / 2 % 16 * 17;
			*frame_at(&image, i % 512, i / 512, 2) = i / 32 % 16 * 17;
		}
		ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, NULL, NULL));
		for (unsigned int i = 0; i < 16 * 512; i++) {
			uint32_t column = i % 512, row = i / 512;
			double y = *frame_at(&image, column, row, 0), rgb[3];
			double u = *frame_at(&image, column, row, 1) - 128;
			double v = *frame_at(&image, column, row, 2) - 128;

			y = full ? y : (y - 16) * 255 / 219;
			rgb[0] = y + v * (1 - red) * (full ? 2 : 255 / 112.0);
			rgb[2] = y + u * (1 - blue) * (full ? 2 : 255 / 112.0);
			rgb[1] = (y - red * rgb[0] - blue * rgb[2]) / (1 - red - blue);
			for (unsigned int c = 0; c < 3; c++)
				ASSERT_TRUE(fabs(fmin(fmax(rgb[c], 0), 255) -
						 (uint8_t)t.data[3 * i + c]) <= 1.5)
			TH_LOG("variant %u, pixel %u", variant, i);
		}
	}
}

/* In the first release the structure ended with @uv, so a program's may end there. */
TEST(only_i420_reads_the_last_fields)
{
	const size_t size = offsetof(struct accelq_image, v);
	struct accelq_tensor t = make(SHAPE(ACCELQ_INT8, 0, 1, 8, 8, 3));

	for (enum accelq_pixels pixels = 0; pixels <= ACCELQ_PIXELS_NV12_FULL; pixels++) {
		struct accelq_image image = frame_make(pixels, 4, 4, 0);

		EXPECT_EQ(0, accelq_tensor_set_image(&t, memcpy(guarded(size), &image, size), NULL,
						     NULL));
	}
}

#define WITH_OPTIONS(...) \
	accelq_tensor_set_image(&t, &image, &(struct accelq_image_options){ __VA_ARGS__ }, NULL)
#define WITH_IMAGE(...) \
	accelq_tensor_set_image(&t, &(struct accelq_image){ .data = "", __VA_ARGS__ }, NULL, NULL)

TEST(wrong_pictures_are_refused)
{
	struct accelq_tensor t = make(SHAPE(ACCELQ_INT8, 0, 1, 8, 8, 3));
	struct accelq_image image = picture(ACCELQ_PIXELS_RGB);

	REFUSED("outside", WITH_OPTIONS(.region = { 100, 0, 2, 2 }));
	REFUSED("outside", WITH_OPTIONS(.region = { 0, UINT32_MAX, 2, 2 }));
	REFUSED("empty", WITH_OPTIONS(.region = { 5, 5, 0, 0 }));
	REFUSED("fit 3", WITH_OPTIONS(.fit = 3));
	REFUSED("RGB or BGR", WITH_OPTIONS(.order = ACCELQ_PIXELS_GREY));
	REFUSED("background", WITH_OPTIONS(.background = 256));
	REFUSED("reserved", WITH_OPTIONS(.reserved[7] = 1));
	REFUSED("3 channels", WITH_OPTIONS(.norm.channels = 4));
	REFUSED("has 0x1 pixels", WITH_IMAGE(.height = 1));
	REFUSED("has 16385x1 pixels", WITH_IMAGE(.width = 16385, .height = 1));
	REFUSED("stride of 5", WITH_IMAGE(.width = 2, .height = 1, .stride = 5));
	REFUSED("stride", WITH_IMAGE(.width = 2, .height = 2, .stride = 1U << 30));
	REFUSED("format 17", WITH_IMAGE(.width = 1, .height = 1, .pixels = NUM_PIXELS));
	REFUSED("stride of 6",
		WITH_IMAGE(.width = 3, .height = 1, .pixels = ACCELQ_PIXELS_YUYV, .stride = 6));
	REFUSED("uv_stride of 1",
		WITH_IMAGE(.width = 3, .height = 1, .pixels = ACCELQ_PIXELS_I420, .uv_stride = 1));
	EXPECT_EQ(UNTOUCHED, t.data[0]);

	t = make(SHAPE(ACCELQ_INT8, 0, 1, 3, 8, 8));
	REFUSED("cannot hold a picture", accelq_tensor_set_image(&t, &image, NULL, NULL));
}

TEST_HARNESS_MAIN
