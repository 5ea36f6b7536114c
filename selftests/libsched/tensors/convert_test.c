// SPDX-License-Identifier: GPL-2.0-only
/*
 * Conversion and pictures, into tensors of every layout, which are plain memory here. It runs on
 * the host and in the guest, so NEON meets the same values.
 */
#include <sys/mman.h>
#include <sys/param.h>

#include "kselftest_harness.h"
#include "libsched/base/addon.h"
#include "libsched/base/error.h"
#include "libsched/include/accelq_image.h"
#include "selftests/libsched/tensors/shapes.h"

#define UNTOUCHED 0x5a

struct accelq_tensor {
	struct accelq_tensor_info info;
	char *data;
};

const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor)
{
	return &tensor->info;
}

int accelq_private_access(struct accelq_tensor *tensor, bool write, char **data)
{
	(void)write;
	*data = tensor->data;
	return 0;
}

int accelq_private_wrote(struct accelq_tensor *tensor)
{
	(void)tensor;
	return 0;
}

/* Memory that ends where a page that faults begins. */
static void *guarded(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE), pages = roundup(size, page);
	char *map = mmap(NULL, pages + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	if (map == MAP_FAILED || mprotect(map + pages, page, PROT_NONE))
		abort();
	return memset(map + pages - size, UNTOUCHED, size);
}

static struct accelq_tensor make(const struct accelq_tensor_info *info)
{
	return (struct accelq_tensor){ *info, guarded(info->size) };
}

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
	uint8_t *row = (uint8_t *)image->data + (size_t)y * image->stride;
	uint8_t *uv = (uint8_t *)image->data + (size_t)(HEIGHT + y / 2) * image->stride + x;
	bool hd = image->pixels == ACCELQ_PIXELS_NV12_BT709;
	bool full = image->pixels == ACCELQ_PIXELS_NV12_FULL || image->pixels == ACCELQ_PIXELS_GREY;
	double red = hd ? 0.2126 : 0.299, blue = hd ? 0.0722 : 0.114;
	double range = full ? 0.5 : 112 / 255.0, middle = luma(x + 0.5, y + 0.5, red, blue);

	if (image->pixels <= ACCELQ_PIXELS_BGR) {
		for (int c = 0; c < 3; c++)
			row[3 * x + c] = lround(shade(x, y, image->pixels ? 2 - c : c));
		return;
	}

	row[x] = lround(full ? luma(x, y, red, blue) : 16 + luma(x, y, red, blue) * 219 / 255);
	if (image->pixels != ACCELQ_PIXELS_GREY && !(x % 2) && !(y % 2)) {
		uv[0] = lround(128 + (shade(x + 0.5, y + 0.5, 2) - middle) / (1 - blue) * range);
		uv[1] = lround(128 + (shade(x + 0.5, y + 0.5, 0) - middle) / (1 - red) * range);
	}
}

static struct accelq_image picture(enum accelq_pixels pixels)
{
	bool nv12 = pixels >= ACCELQ_PIXELS_NV12;
	uint32_t stride = pixels <= ACCELQ_PIXELS_BGR ? 3 * WIDTH : WIDTH + nv12;
	size_t size = stride * (HEIGHT + (nv12 ? HEIGHT / 2 + 1 : 0));
	struct accelq_image image = { guarded(size), WIDTH, HEIGHT, pixels, .stride = stride };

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

	for (enum accelq_pixels pixels = 0; pixels <= ACCELQ_PIXELS_NV12_FULL; pixels++) {
		struct accelq_image image = picture(pixels);

		for (unsigned int n = 0; n < 3 * 3 * 3 * 2; n++) {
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
			/*
			 * libyuv's weights add up to 127/128 and it truncates. NV12 has
			 * half as many colours as pixels each way, and they are amplified.
			 */
			ASSERT_TRUE(error <= (pixels < ACCELQ_PIXELS_NV12 ? 3.5 : 9))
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

	for (enum accelq_pixels pixels = 0; pixels <= ACCELQ_PIXELS_NV12_FULL; pixels++) {
		struct accelq_image image = picture(pixels);

		ASSERT_EQ(0, accelq_tensor_set_image(&t, &image, &options, &at));
		EXPECT_TRUE(worst_error(&t, pixels, &options, &at) <=
			    (pixels < ACCELQ_PIXELS_NV12 ? 0.5 : 5));
	}
}

/* Resizing borrows the memory of a dense tensor, and must give what it gives beside one. */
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

/* A flat picture stays flat but for libyuv's rounding, and nothing is read past its end. */
TEST(tiny_and_thin_pictures)
{
	static const uint32_t sides[] = { 1, 2, 3, 16, 33, 64 };
	struct accelq_tensor tensors[] = { make(SHAPE(ACCELQ_UINT8, 0, 1, 1, 1, 3)),
					   make(SHAPE(ACCELQ_UINT8, 0, 1, 16, 16, 3)),
					   make(SHAPE(ACCELQ_UINT8, 0, 1, 33, 24, 1)) };

	for (unsigned int n = 0; n < 6 * 6 * 3 * 3; n++) {
		const enum accelq_pixels formats[] = { ACCELQ_PIXELS_RGB, ACCELQ_PIXELS_GREY,
						       ACCELQ_PIXELS_NV12_FULL };
		uint32_t w = sides[n % 6], h = sides[n / 6 % 6], f = n / 36 % 3;
		size_t sizes[] = { 3 * w * h, w * h, roundup(w, 2) * (h + (h + 1) / 2) };
		struct accelq_image image = {
			memset(guarded(sizes[f]), 128, sizes[f]), w, h, .pixels = formats[f]
		};
		struct accelq_tensor *t = &tensors[n / 108];

		memset(t->data, 0, t->info.size);
		ASSERT_EQ(0, accelq_tensor_set_image(t, &image, NULL, NULL));
		for (size_t i = 0; i < t->info.size; i++)
			ASSERT_LE(abs((uint8_t)t->data[i] - 128), 2)
		TH_LOG("case %u", n);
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
	REFUSED("not 0x1", WITH_IMAGE(.height = 1));
	REFUSED("not 16385x1", WITH_IMAGE(.width = 16385, .height = 1));
	REFUSED("stride of 5", WITH_IMAGE(.width = 2, .height = 1, .stride = 5));
	REFUSED("stride", WITH_IMAGE(.width = 2, .height = 2, .stride = 1U << 30));
	REFUSED("format 6", WITH_IMAGE(.width = 1, .height = 1, .pixels = 6));
	EXPECT_EQ(UNTOUCHED, t.data[0]);

	t = make(SHAPE(ACCELQ_INT8, 0, 1, 3, 8, 8));
	REFUSED("no picture", accelq_tensor_set_image(&t, &image, NULL, NULL));
}

TEST_HARNESS_MAIN
