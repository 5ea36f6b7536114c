// SPDX-License-Identifier: GPL-2.0-only
/* The operators of whole layers, against their definitions. It runs in the guest too, for NEON. */
#include <math.h>

#include "kselftest_harness.h"
#include "selftests/harness/lib/random.h"
#include "selftests/libsched/tensors/ops.h"

#define BYTES(...) LIST(int8_t, __VA_ARGS__)
#define FLOATS(...) LIST(float, __VA_ARGS__)

/* These run an operator, and compare its whole output with the values that follow @data. */
#define GIVES(kind, type, attrs, inputs, info, data, ...)                             \
	do {                                                                          \
		kind seen[COUNT(kind, __VA_ARGS__)];                                  \
		ASSERT_EQ(sizeof(seen), (info)->size);                                \
		ASSERT_STREQ("", apply(type, attrs, inputs, info, data, seen) ?: ""); \
		for (size_t at = 0; at < ARRAY_SIZE(seen); at++)                      \
			EXPECT_NEAR((double)LIST(kind, __VA_ARGS__)[at], seen[at]);   \
	} while (0)
#define GIVES_BYTES(type, attrs, inputs, info, data, ...) \
	GIVES(int8_t, type, (attrs), (inputs), (info), (data), __VA_ARGS__)
#define GIVES_FLOATS(type, attrs, inputs, info, data, ...) \
	GIVES(float, type, (attrs), (inputs), (info), (data), __VA_ARGS__)

static const float counting[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 };
static const int8_t small[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

static void fill(int8_t *bytes, size_t count, uint64_t seed)
{
	for (size_t i = 0; i < count; i++)
		bytes[i] = (int8_t)random_next(&seed);
}

static int8_t dpu_round(double value)
{
	return (int8_t)fmax(INT8_MIN, fmin(INT8_MAX, floor(value + 0.5)));
}

TEST(arithmetic_broadcasts_both_ways)
{
	static const struct {
		const char *type;
		float values[4];
	} cases[] = {
		{ "add", { 1, 3, 7, 9 } },     { "sub", { -3, -5, 3, 1 } },
		{ "mul", { -2, -4, 10, 20 } }, { "div", { -0.5F, -0.25F, 2.5F, 1.25F } },
		{ "max", { 2, 4, 5, 5 } },     { "min", { -1, -1, 2, 4 } },
		{ "prelu", { -2, -4, 5, 5 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const float *v = cases[i].values;

		GIVES_FLOATS(cases[i].type, NO_ATTRS, INPUTS(F32(2, 1), F32(2)), F32(2, 2),
			     DATA(FLOATS(-1, 5), FLOATS(2, 4)), v[0], v[1], v[2], v[3]);
	}
	REFUSED("broadcast", "add", NO_ATTRS, INPUTS(F32(2, 3), F32(2)), F32(2, 3));
	REFUSED("two inputs", "div", NO_ATTRS, INPUTS(F32(2)), F32(2));
	REFUSED("type", "add", NO_ATTRS, INPUTS(F32(2), I8(0, 2)), F32(2));
}

TEST(fixed_arithmetic_rounds_once_with_halves_going_up)
{
	static int8_t a[700 * 3], b[3], sum[sizeof(a)], product[sizeof(a)];

	fill(a, sizeof(a), 1);
	fill(b, sizeof(b), 2);
	RUN("eltwise-fix", ATTRS(TEXT("nonlinear", "RELU6")), INPUTS(I8(4, 700, 3), I8(6, 3)),
	    I8(3, 700, 3), DATA(a, b), sum);
	RUN("depthwise-fix", NO_ATTRS, INPUTS(I8(4, 700, 3), I8(6, 3)), I8(4, 700, 3), DATA(a, b),
	    product);
	for (size_t i = 0; i < sizeof(a); i++) {
		double x = a[i] / 16.0, y = b[i % 3] / 64.0;

		ASSERT_EQ(dpu_round(fmin(6, fmax(0, x + y)) * 8), sum[i]);
		ASSERT_EQ(dpu_round(x * y * 16), product[i]);
	}
	GIVES_BYTES("eltwise-fix", ATTRS(TEXT("nonlinear", "LEAKYRELU")), INPUTS(I8(0, 2)),
		    I8(0, 2), DATA(BYTES(-128, 9)), -13, 9);
	REFUSED("nonlinear", "eltwise-fix", ATTRS(TEXT("nonlinear", "HSWISH")), INPUTS(I8(0, 2)),
		I8(0, 2));
	REFUSED("type", "eltwise-fix", ATTRS(TEXT("type", "SQRT")), INPUTS(I8(0, 2)), I8(0, 2));
}

TEST(more_activations)
{
	const void *const *data = DATA(FLOATS(-2, 1));

	GIVES_FLOATS("leaky-relu", ATTRS(REALS("alpha", 0.25)), INPUTS(F32(2)), F32(2), data, -0.5F,
		     1);
	GIVES_FLOATS("clamp", ATTRS(REALS("min", -1), REALS("max", 0.5)), INPUTS(F32(2)), F32(2),
		     data, -1, 0.5F);
	GIVES_FLOATS("exp", NO_ATTRS, INPUTS(F32(2)), F32(2), data, 0.1353353F, 2.7182818F);
	GIVES_FLOATS("sin", NO_ATTRS, INPUTS(F32(2)), F32(2), data, -0.9092974F, 0.8414710F);
	GIVES_FLOATS("cos", NO_ATTRS, INPUTS(F32(2)), F32(2), data, -0.4161468F, 0.5403023F);
	GIVES_FLOATS("swish", NO_ATTRS, INPUTS(F32(2)), F32(2), data, -0.2384058F, 0.7310586F);
	GIVES_FLOATS("hard-swish", NO_ATTRS, INPUTS(F32(2)), F32(2), data, -1 / 3.0F, 2 / 3.0F);
	GIVES_FLOATS("neg", NO_ATTRS, INPUTS(F32(2)), F32(2), data, 2, -1);
	REFUSED("alpha", "leaky-relu", NO_ATTRS, INPUTS(F32(2)), F32(2));
}

/* The kernel is 3 high and 2 wide, the strides are 1 and 2, and so on, so that no swap hides. */
#define HEIGHT 5
#define WIDTH 6
#define DEPTH 20
#define TAPS 6
#define WINDOW ATTRS(INTS("stride", 2, 1), INTS("dilation", 1, 2), INTS("pad", 1, 0, 2, 1))

struct layer {
	const char *type;
	uint32_t filters, depth, height, width, channels;
};

static int8_t image[2 * HEIGHT * WIDTH * DEPTH], weights[2 * DEPTH * TAPS * DEPTH];

/* Adds up, input by input, what each contributes to one output element. */
static double layer_sum(const struct layer *l, size_t out)
{
	int c = (int)(out % l->channels), x = (int)(out / l->channels % l->width);
	int y = (int)(out / l->channels / l->width % l->height);
	size_t n = out / l->channels / l->width / l->height;
	bool depthwise = strstr(l->type, "depthwise"), transposed = strstr(l->type, "transposed");
	int filter = depthwise ? c % (int)l->filters : c;
	int first = c / (int)(l->channels / (DEPTH / l->depth)) * (int)l->depth;
	double sum = 0;

	for (int pixel = 0; pixel < HEIGHT * WIDTH; pixel++) {
		int iy = pixel / WIDTH, ix = pixel % WIDTH;
		int dy = transposed ? 4 - (y + 2 - iy) : iy + 2 - y;
		int kx = transposed ? 1 - (x + 1 - 2 * ix) : ix + 1 - 2 * x;
		const int8_t *in = &image[(n * HEIGHT * WIDTH + pixel) * DEPTH + first];
		int tap = (filter * TAPS + dy + kx) * (int)l->depth;

		if (dy < 0 || dy > 4 || dy % 2 || kx < 0 || kx > 1)
			continue;
		for (int k = 0; k < (int)l->depth; k++)
			if (!depthwise || k == c / (int)l->filters)
				sum += in[k] * weights[tap + k];
	}
	return sum;
}

TEST(convolutions_follow_their_definition)
{
	static const struct layer layers[] = {
		{ "conv2d-fix", 7, DEPTH, 4, 3, 7 },
		{ "conv2d-fix", 8, DEPTH / 2, 4, 3, 8 },
		{ "depthwise-conv2d-fix", 1, DEPTH, 4, 3, DEPTH },
		{ "depthwise-conv2d-fix", 2, DEPTH, 4, 3, 2 * DEPTH },
		{ "transposed-conv2d-fix", 7, DEPTH, 6, 11, 7 },
		{ "transposed-depthwise-conv2d-fix", 1, DEPTH, 6, 11, DEPTH },
	};
	static int8_t bias[2 * DEPTH], seen[2 * 6 * 11 * DEPTH];

	fill(image, sizeof(image), 3);
	fill(weights, sizeof(weights), 4);
	fill(bias, sizeof(bias), 5);
	for (const struct layer *l = layers; l < layers + ARRAY_SIZE(layers); l++) {
		const struct accelq_tensor_info *out = I8(1, 2, l->height, l->width, l->channels);

		RUN(l->type, WINDOW,
		    INPUTS(I8(4, 2, HEIGHT, WIDTH, DEPTH), I8(6, l->filters, 3, 2, l->depth),
			   I8(3, l->channels)),
		    out, DATA(image, weights, bias), seen);
		for (size_t i = 0; i < out->elements; i++) {
			ASSERT_EQ(dpu_round(layer_sum(l, i) / 512 + bias[i % l->channels] / 4.0),
				  seen[i])
			TH_LOG("%s, element %zu", l->type, i);
		}
	}
}

TEST(float_convolutions_and_same_padding)
{
	GIVES_FLOATS("conv2d", ATTRS(TEXT("pad_mode", "SAME")),
		     INPUTS(F32(1, 1, 3, 1), F32(1, 1, 3, 1)), F32(1, 1, 3, 1),
		     DATA(counting + 1, FLOATS(100, 10, 1)), 12, 123, 230);
	GIVES_FLOATS("depthwise-conv2d", NO_ATTRS, INPUTS(F32(1, 1, 2, 2), F32(1, 1, 2, 2), F32(2)),
		     F32(1, 1, 1, 2), DATA(counting, counting + 4, FLOATS(0.5F, 0)), 12.5F, 26);
	REFUSED("channels", "conv2d", NO_ATTRS, INPUTS(F32(1, 1, 1, 3), F32(1, 1, 1, 2)),
		F32(1, 1, 1, 1));
	REFUSED("bias", "conv2d", NO_ATTRS, INPUTS(F32(1, 1, 1, 2), F32(2, 1, 1, 2), F32(1)),
		F32(1, 1, 1, 2));
	REFUSED("stride", "conv2d", ATTRS(INTS("stride", 0, 1)),
		INPUTS(F32(1, 1, 1, 2), F32(1, 1, 1, 2)), F32(1, 1, 1, 1));
}

TEST(pooling)
{
	static const struct {
		uint32_t height, width;
		double factor;
	} averages[] = { { 2, 2, 1 / 4.0 },	{ 3, 3, 7 / 64.0 },	 { 5, 5, 10 / 256.0 },
			 { 7, 7, 21 / 1024.0 }, { 14, 14, 21 / 4096.0 }, { 2, 5, 51 / 512.0 } };
	int8_t full[14 * 14];

	memset(full, 127, sizeof(full));
	for (size_t i = 0; i < ARRAY_SIZE(averages); i++) {
		uint32_t height = averages[i].height, width = averages[i].width;

		GIVES_BYTES("pool-fix", ATTRS(TEXT("type", "AVG"), INTS("kernel", width, height)),
			    INPUTS(I8(0, 1, height, width, 1)), I8(0, 1, 1, 1, 1), DATA(full),
			    dpu_round(127 * height * width * averages[i].factor));
	}
	GIVES_BYTES("pool-fix",
		    ATTRS(TEXT("type", "MAX"), INTS("kernel", 2, 1), INTS("stride", 2, 1),
			  INTS("pad", 1, 0, 0, 0)),
		    INPUTS(I8(1, 1, 1, 3, 1)), I8(0, 1, 1, 2, 1), DATA(BYTES(-5, 7, 3)), -2, 4);
	GIVES_FLOATS("avgpool2d", ATTRS(INTS("global", 1)), INPUTS(F32(2, 3, 1, 2)),
		     F32(2, 1, 1, 2), DATA(counting), 2, 3, 8, 9);
	GIVES_FLOATS(
		"avgpool2d",
		ATTRS(INTS("kernel", 2, 1), INTS("pad", 1, 0, 0, 0), INTS("count_include_pad", 0)),
		INPUTS(F32(1, 1, 2, 1)), F32(1, 1, 2, 1), DATA(counting + 2), 2, 2.5F);
	GIVES_FLOATS("maxpool2d", ATTRS(INTS("kernel", 1, 2)), INPUTS(F32(1, 3, 1, 1)),
		     F32(1, 2, 1, 1), DATA(FLOATS(-3, -4, -1)), -3, -1);
	REFUSED("kernel", "maxpool2d", NO_ATTRS, INPUTS(F32(1, 3, 1, 1)), F32(1, 2, 1, 1));
}

TEST(resizing)
{
	const struct accelq_attr bilinear = TEXT("mode", "BILINEAR");

	GIVES_BYTES("upsample-fix", ATTRS(bilinear, INTS("align_corners", 1)),
		    INPUTS(I8(0, 1, 2, 2, 1)), I8(0, 1, 3, 3, 1), DATA(BYTES(-3, 0, 10, 20)), -3,
		    -1, 0, 4, 7, 10, 10, 15, 20);
	GIVES_FLOATS("resize", ATTRS(bilinear, INTS("half_pixel_centers", 1)),
		     INPUTS(F32(2, 2, 1, 1)), F32(2, 4, 1, 1), DATA(counting), 0, 0.25F, 0.75F, 1,
		     2, 2.25F, 2.75F, 3);
	GIVES_BYTES("upsample-fix", ATTRS(TEXT("mode", "NEAREST"), INTS("half_pixel_centers", 1)),
		    INPUTS(I8(0, 1, 1, 2, 1)), I8(1, 1, 2, 3, 1), DATA(BYTES(3, 100)), 6, 127, 127,
		    6, 127, 127);
	GIVES_BYTES("downsample-fix", ATTRS(REALS("scale", 2, 3)), INPUTS(I8(0, 1, 4, 4, 1)),
		    I8(0, 1, 2, 2, 1), DATA(small), 0, 2, 12, 14);
	REFUSED("mode", "resize", ATTRS(TEXT("mode", "CUBIC")), INPUTS(F32(1, 1, 1, 1)),
		F32(1, 2, 2, 1));
}

TEST(slices_and_padding)
{
	const struct accelq_attr sides = INTS("paddings", 0, 0, 2, 1);

	GIVES_FLOATS("strided_slice",
		     ATTRS(INTS("begin", 1, -1), INTS("end", INT32_MAX, 0), INTS("strides", 1, -2),
			   INTS("end_mask", 2)),
		     INPUTS(F32(3, 4)), F32(2, 2), DATA(counting), 7, 5, 11, 9);
	GIVES_FLOATS("strided_slice",
		     ATTRS(INTS("begin", -1), INTS("end", 0), INTS("strides", 1),
			   INTS("shrink_axis_mask", 1)),
		     INPUTS(F32(3, 4)), F32(4), DATA(counting), 8, 9, 10, 11);
	REFUSED("shape", "strided_slice",
		ATTRS(INTS("begin", 1), INTS("end", 9), INTS("strides", 1)), INPUTS(F32(4)),
		F32(4));
	GIVES_FLOATS("select", ATTRS(INTS("dim", 1), INTS("index", 2)), INPUTS(F32(2, 3, 2)),
		     F32(2, 2), DATA(counting), 4, 5, 10, 11);

	GIVES_BYTES("pad-fix", ATTRS(INTS("paddings", 1, 0, 0, 1)), INPUTS(I8(0, 1, 2)),
		    I8(0, 2, 3), DATA(small + 1), 0, 0, 0, 1, 2, 0);
	GIVES_BYTES("pad-fix", ATTRS(sides, TEXT("mode", "SYMMETRIC")), INPUTS(I8(0, 1, 3)),
		    I8(0, 1, 6), DATA(small), 1, 0, 0, 1, 2, 2);
	GIVES_FLOATS("pad", ATTRS(sides, TEXT("mode", "REFLECT")), INPUTS(F32(1, 3)), F32(1, 6),
		     DATA(counting), 2, 1, 0, 1, 2, 1);
	GIVES_FLOATS("pad", ATTRS(sides, REALS("constant_values", 7, 7)), INPUTS(F32(1, 1)),
		     F32(1, 4), DATA(counting), 7, 7, 0, 7);
	REFUSED("paddings", "pad", ATTRS(sides), INPUTS(F32(1, 3)), F32(1, 5));
}

TEST(space_becomes_channels_and_back)
{
	static const struct {
		const char *type, *side, *back;
		int8_t deep[16];
	} cases[] = {
		{ "tile-fix",
		  "stride",
		  "reverse",
		  { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 } },
		{ "reorg-fix",
		  "scale",
		  "reverse",
		  { 0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15 } },
		{ "pixel-shuffle-fix",
		  "scale",
		  "upscale",
		  { 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15 } },
	};
	int8_t seen[16];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RUN(cases[i].type, ATTRS(INTS(cases[i].side, 2)), INPUTS(I8(0, 1, 4, 2, 2)),
		    I8(0, 1, 2, 1, 8), DATA(small), seen);
		EXPECT_EQ(0, memcmp(cases[i].deep, seen, sizeof(seen)));
		RUN(cases[i].type, ATTRS(INTS(cases[i].side, 2), INTS(cases[i].back, 1)),
		    INPUTS(I8(0, 1, 2, 1, 8)), I8(0, 1, 4, 2, 2), DATA(cases[i].deep), seen);
		EXPECT_EQ(0, memcmp(small, seen, sizeof(seen)));
	}
	GIVES_BYTES("tile-fix", ATTRS(INTS("stride", 2)), INPUTS(I8(0, 1, 2, 4, 1)),
		    I8(0, 1, 1, 2, 4), DATA(small), 0, 1, 4, 5, 2, 3, 6, 7);
	REFUSED("multiple", "reorg-fix", ATTRS(INTS("scale", 2)), INPUTS(I8(0, 1, 2, 2, 1)),
		I8(0, 1, 1, 1, 4));
}

TEST(reductions_and_normalisations)
{
	GIVES_FLOATS("reduction_sum", ATTRS(INTS("axis", 1)), INPUTS(F32(2, 3, 2)), F32(2, 2),
		     DATA(counting), 6, 9, 24, 27);
	GIVES_FLOATS("reduction_max", ATTRS(INTS("axis", -1, 1)), INPUTS(F32(2, 3, 2)), F32(2),
		     DATA(counting), 5, 11);
	GIVES_FLOATS("reduction_mean", ATTRS(INTS("axis", 0, 1)), INPUTS(F32(2, 3, 2)), F32(2),
		     DATA(counting), 5, 6);
	REFUSED("not adjacent", "reduction_sum", ATTRS(INTS("axis", 0, 2)), INPUTS(F32(2, 3, 2)),
		F32(3));
	GIVES_FLOATS("l2_normalize", NO_ATTRS, INPUTS(F32(2, 2)), F32(2, 2),
		     DATA(FLOATS(3, -4, 0, 0)), 0.6F, -0.8F, 0, 0);
	GIVES_FLOATS("batchnorm", ATTRS(INTS("axis", 0), REALS("epsilon", 1)),
		     INPUTS(F32(2, 2), F32(2), F32(2), F32(2), F32(2)), F32(2, 2),
		     DATA(counting, FLOATS(4, 1), FLOATS(10, 20), FLOATS(1, 2), FLOATS(3, 15)), 8,
		     10, 20, 20.25F);
}

TEST(matrix_products)
{
	GIVES_FLOATS("matmul", NO_ATTRS, INPUTS(F32(2, 1, 2), F32(2, 2), F32(2)), F32(2, 1, 2),
		     DATA(counting, counting + 4, FLOATS(0.5F, 0)), 6.5F, 7, 26.5F, 31);
	GIVES_FLOATS("matmul", ATTRS(INTS("transpose_a", 1)), INPUTS(F32(3, 2), F32(3, 1)),
		     F32(2, 1), DATA(counting, counting + 1), 16, 22);
	GIVES_FLOATS("matmul", ATTRS(INTS("transpose_b", 1)), INPUTS(F32(1, 1), F32(9, 1)),
		     F32(1, 9), DATA(counting + 2, counting), 0, 2, 4, 6, 8, 10, 12, 14, 16);
	REFUSED("product", "matmul", NO_ATTRS, INPUTS(F32(2, 3), F32(2, 3)), F32(2, 3));
}

TEST_HARNESS_MAIN
