// SPDX-License-Identifier: GPL-2.0-only
/* The built-in operators. It runs on the host and in the guest, so NEON meets the same values. */
#include <float.h>
#include <math.h>

#include "kselftest_harness.h"
#include "selftests/libsched/tensors/ops.h"

/* Sixteenths from -200 up; with a fix point of 2, each is a count of quarter steps. */
#define SWEEP 6403
static float sweep[SWEEP];

static void fill_sweep(void)
{
	for (int i = 0; i < SWEEP; i++)
		sweep[i] = (float)(i - 3200) / 16;
}

static int rounded(int quarters, int mode, int min, int max)
{
	int below = (quarters + 4000) / 4 - 1000, rest = quarters - 4 * below;
	bool tie_goes_up[] = { true, quarters > 0, below & 1 };
	int value = below + (rest == 2 ? tie_goes_up[mode] : rest > 2);

	return value < min ? min : value > max ? max : value;
}

TEST(float2fix_and_fix_round_by_their_mode)
{
	const struct accelq_attr modes[] = { TEXT("round_mode", "DPU_ROUND"),
					     TEXT("round_mode", "STD_ROUND"),
					     TEXT("round_mode", "PY3_ROUND") };
	static int8_t stored[SWEEP];
	static float real[SWEEP];

	fill_sweep();
	for (int m = 0; m < 3; m++) {
		RUN("float2fix", ATTRS(INTS("fix_point", 2), modes[m]), INPUTS(F32(SWEEP)),
		    I8(2, SWEEP), DATA(sweep), stored);
		RUN("fix", ATTRS(INTS("fix_point", 2), modes[m]), INPUTS(F32(SWEEP)), F32(SWEEP),
		    DATA(sweep), real);
		for (int i = 0; i < SWEEP; i++) {
			ASSERT_EQ(rounded(i - 3200, m, -128, 127), stored[i]);
			ASSERT_TRUE(real[i] * 4 == stored[i]);
		}
	}
}

TEST(other_widths_saturate_at_their_own_ends)
{
	static uint8_t stored[SWEEP];
	static float real[SWEEP];

	fill_sweep();
	RUN("float2fix", ATTRS(INTS("fix_point", 2), INTS("if_signed", 0)), INPUTS(F32(SWEEP)),
	    SHAPE(ACCELQ_UINT8, 2, SWEEP), DATA(sweep), stored);
	for (int i = 0; i < SWEEP; i++)
		ASSERT_EQ(rounded(i - 3200, 0, 0, 255), stored[i]);

	for (int bits = 4; bits <= 10; bits += 6) {
		int half = 1 << (bits - 1);

		RUN("fix", ATTRS(INTS("fix_point", 2), INTS("bit_width", bits)), INPUTS(F32(SWEEP)),
		    F32(SWEEP), DATA(sweep), real);
		for (int i = 0; i < SWEEP; i++)
			ASSERT_TRUE(real[i] * 4 == rounded(i - 3200, 0, -half, half - 1));
	}
}

TEST(float2fix_of_near_ties_and_non_numbers)
{
	const float cases[] = { 0.49999997F, -0.50000006F, -0.5F,	 NAN,
				INFINITY,    -3e38F,	   -FLT_TRUE_MIN };
	const int8_t expected[] = { 0, -1, 0, 0, 127, -128, 0 };
	int8_t stored[70];
	float real[70];

	for (int i = 0; i < 70; i++)
		real[i] = cases[i % 7];
	RUN("float2fix", ATTRS(INTS("fix_point", 0)), INPUTS(F32(70)), I8(0, 70), DATA(real),
	    stored);
	for (int i = 0; i < 70; i++)
		EXPECT_EQ(expected[i % 7], stored[i]);
}

TEST(fix2float_scales_every_value)
{
	int8_t stored[259];
	float real[259];

	for (int i = 0; i < 259; i++)
		stored[i] = (int8_t)i;
	RUN("fix2float", ATTRS(INTS("fix_point", -1)), INPUTS(I8(-1, 259)), F32(259), DATA(stored),
	    real);
	for (int i = 0; i < 259; i++)
		ASSERT_TRUE(real[i] == 2 * stored[i]);
}

TEST(softmax_and_argmax_follow_their_axis)
{
	const float in[] = { 1000, 0, 1000 + 2, 0, 1000 + 1, 0 };
	double sum = 1 + M_E + M_E * M_E;
	int32_t best[2];
	float out[6];

	RUN("softmax", ATTRS(INTS("axis", 1)), INPUTS(F32(1, 3, 2)), F32(1, 3, 2), DATA(in), out);
	EXPECT_NEAR(1 / sum, out[0]);
	EXPECT_NEAR(M_E * M_E / sum, out[2]);
	EXPECT_NEAR(1 / 3.0, out[5]);
	RUN("softmax", ATTRS(INTS("axis", -1)), INPUTS(F32(1, 3, 2)), F32(1, 3, 2), DATA(in), out);
	for (int i = 0; i < 6; i++)
		EXPECT_NEAR(!(i % 2), out[i]);

	RUN("argmax", ATTRS(INTS("axis", 1)), INPUTS(F32(1, 3, 2)), SHAPE(ACCELQ_INT32, 0, 1, 1, 2),
	    DATA(in), best);
	EXPECT_EQ(1, best[0]);
	EXPECT_EQ(0, best[1]);
}

TEST(activations)
{
	static const struct {
		const char *type;
		double values[3];
	} cases[] = {
		{ "hard-sigmoid", { 0, 2 / 3.0, 1 } },
		{ "relu", { 0, 1, 7 } },
		{ "relu6", { 0, 1, 6 } },
		{ "sigmoid", { 0.0179862, 0.7310586, 0.9990889 } },
		{ "tanh", { -0.9993293, 0.7615942, 0.9999983 } },
	};
	float out[3];

	for (size_t c = 0; c < ARRAY_SIZE(cases); c++) {
		RUN(cases[c].type, NO_ATTRS, INPUTS(F32(3)), F32(3), DATA(LIST(float, -4, 1, 7)),
		    out);
		for (int i = 0; i < 3; i++)
			EXPECT_NEAR(cases[c].values[i], out[i]);
	}
}

#define HARD_SIGMOID_2_TO_7 ATTRS(INTS("hsigmoid_in", 2), INTS("shift_hsigmoid", 9))

TEST(hard_sigmoid_fix_is_the_nearest_step)
{
	for (int x = -128; x < 128; x++) {
		int8_t in = x, out;

		RUN("hard-sigmoid-fix", HARD_SIGMOID_2_TO_7, INPUTS(I8(2, 1)), I8(7, 1), DATA(&in),
		    &out);
		ASSERT_EQ(lround(fmin(127, fmax(0, (x / 4.0 + 3) / 6 * 128))), out);
	}
}

static bool read_expected(const char *name, int8_t data[10])
{
	char path[4096];
	FILE *file;
	bool whole;

	snprintf(path, sizeof(path), "%s/expected/mnist_custom_op_%s.sg1.out0.bin",
		 getenv("ACCELQ_MODELS") ?: "/nonexistent", name);
	file = fopen(path, "r");
	if (!file)
		return false;
	whole = fread(data, 10, 1, file);
	fclose(file);
	return whole;
}

/* Compiler 2.0 leaves this layer to the CPU, and 2.5 puts it on the DPU. */
TEST(hard_sigmoid_fix_equals_the_dpus)
{
	int8_t in[10], dpu[10], out[10];

	if (!read_expected("vai20.B4096.isa0", in) || !read_expected("vai25.B4096.isa1", dpu))
		SKIP(return, "no reference outputs of real models");
	RUN("hard-sigmoid-fix", HARD_SIGMOID_2_TO_7, INPUTS(I8(2, 10)), I8(7, 10), DATA(in), out);
	EXPECT_EQ(0, memcmp(dpu, out, 10));
}

TEST(constants_and_reshapes_keep_their_bytes)
{
	static const char *const types[] = { "flatten",	    "identity", "reshape",
					     "reshape-fix", "squeeze",	"squeeze-fix" };
	char out[5] = "";

	RUN("const-fix", ATTRS(TEXT("data", "wxyz")), INPUTS(NULL), I8(0, 2, 2), NULL, out);
	EXPECT_STREQ("wxyz", out);
	for (size_t t = 0; t < ARRAY_SIZE(types); t++) {
		RUN(types[t], NO_ATTRS, INPUTS(I8(0, 1, 2, 2)), I8(0, 4), DATA(types[t]), out);
		EXPECT_EQ(0, memcmp(types[t], out, 4));
	}
	EXPECT_EQ(NULL, ops_find("Mylayer"));
}

TEST(concat_interleaves_and_rescales)
{
	int8_t stored[8];
	float real[6];

	RUN("concat", ATTRS(INTS("axis", -1)), INPUTS(F32(2, 1), F32(2, 2)), F32(2, 3),
	    DATA(LIST(float, 0, 3), LIST(float, 1, 2, 4, 5)), real);
	for (int i = 0; i < 6; i++)
		EXPECT_NEAR(i, real[i]);

	RUN("concat-fix", ATTRS(INTS("axis", 1)), INPUTS(I8(3, 2, 2), I8(2, 2, 1), I8(1, 2, 1)),
	    I8(2, 2, 4), DATA(LIST(int8_t, 3, -3, -1, 8), LIST(int8_t, 9, -9), LIST(int8_t, 5, 99)),
	    stored);
	EXPECT_EQ(0, memcmp(LIST(int8_t, 2, -1, 9, 10, 0, 4, -9, 127), stored, 8));
}

/* Whether @out is @in transposed, by each element's coordinates. */
static bool is_transposed(const struct accelq_tensor_info *from, const char *in,
			  const struct accelq_tensor_info *to, const char *out,
			  const int64_t *order)
{
	for (size_t i = 0; i < to->elements; i++) {
		size_t offset = 0, rest = i;

		for (int d = 3; d >= 0; rest /= to->shape[d--])
			offset += rest % to->shape[d] * from->strides[order[d]];
		if (memcmp(in + offset, out + i * to->element_size, to->element_size))
			return false;
	}
	return true;
}

TEST(transpose_in_every_order)
{
	const struct accelq_tensor_info *shapes[] = { F32(1, 20, 6, 36), F32(2, 19, 3, 17),
						      I8(0, 3, 1, 33, 18),
						      SHAPE(ACCELQ_INT16, 0, 2, 3, 4, 5) };
	static _Alignas(4) char in[20000], out[20000];

	for (size_t i = 0; i < sizeof(in); i++)
		in[i] = (char)lrand48();

	for (size_t n = 0; n < ARRAY_SIZE(shapes) * 256; n++) {
		const struct accelq_tensor_info *from = shapes[n / 256], *to;
		int64_t a = n & 3, b = n >> 2 & 3, c = n >> 4 & 3, d = n >> 6 & 3;

		if ((1 << a | 1 << b | 1 << c | 1 << d) != 15)
			continue;
		to = SHAPE(from->type, 0, from->shape[a], from->shape[b], from->shape[c],
			   from->shape[d]);
		RUN("transpose", ATTRS(INTS("order", a, b, c, d)), INPUTS(from), to, DATA(in), out);
		ASSERT_TRUE(is_transposed(from, in, to, out, LIST(int64_t, a, b, c, d)));
	}
}

#define SSD_INPUTS INPUTS(F32(1, 2, 3, 8), F32(1, 100, 300, 3))
#define SSD_SIZE REALS("min_sizes", 20.5)
#define SSD_OFFSET REALS("offset", 0.5)

TEST(priorbox_lists_boxes_and_then_variances)
{
	/* Around the last cell's centre: 20x20, 40x40, 40x10 and 10x40. */
	static const double last[] = { 240, 65, 260, 85, 230, 55, 270, 95,
				       230, 70, 270, 80, 245, 55, 255, 95 };
	float out[192];

	RUN("priorbox",
	    ATTRS(SSD_SIZE, SSD_OFFSET, REALS("max_sizes", 80), REALS("aspect_ratio", 4, 1, 0.25),
		  INTS("flip", 1), REALS("variance", 0.1, 0.1, 0.2, 0.3)),
	    SSD_INPUTS, F32(1, 2, 96), NULL, out);
	for (int i = 0; i < 16; i++)
		EXPECT_NEAR(last[i] / (i % 2 ? 100 : 300), out[80 + i]);
	EXPECT_NEAR(0.1, out[96]);
	EXPECT_NEAR(0.3, out[191]);

	RUN("priorbox", ATTRS(SSD_SIZE, SSD_OFFSET, REALS("step", 8, 120), INTS("clip", 1)),
	    SSD_INPUTS, F32(1, 2, 24), NULL, out);
	EXPECT_NEAR(50 / 300.0, out[0]);
	EXPECT_NEAR(0, out[1]);
	EXPECT_NEAR(0.14, out[3]);
	EXPECT_NEAR(1, out[22]);
	EXPECT_NEAR(1, out[47]);
}

TEST(checks_refuse_wrong_tensors)
{
	const struct accelq_attr *point = ATTRS(INTS("fix_point", 2));
	const struct accelq_attr *axis = ATTRS(INTS("axis", 1));

	REFUSED("one input", "fix", point, INPUTS(NULL), F32(4));
	REFUSED("differ in size", "fix", point, INPUTS(F32(3)), F32(4));
	REFUSED("input must be float", "float2fix", point, INPUTS(I8(0, 4)), I8(0, 4));
	REFUSED("output must be float", "fix2float", point, INPUTS(I8(0, 4)), I8(0, 4));
	REFUSED("must be float", "softmax", axis, INPUTS(I8(0, 1, 4)), F32(1, 4));
	REFUSED("int8", "hard-sigmoid-fix", HARD_SIGMOID_2_TO_7, INPUTS(F32(1)), I8(0, 1));
	REFUSED("no input", "reshape", NO_ATTRS, INPUTS(NULL), F32(4));
	REFUSED("type or size", "reshape", NO_ATTRS, INPUTS(F32(3)), F32(4));
	REFUSED("add up", "concat", axis, INPUTS(F32(2, 2), F32(2, 2)), F32(2, 3));
	REFUSED("outside the axis", "concat", axis, INPUTS(F32(1, 3)), F32(2, 3));
	REFUSED("type or dim", "concat", axis, INPUTS(I8(0, 2, 3)), F32(2, 3));
	REFUSED("match its input and its axis", "argmax", axis, INPUTS(F32(2, 3)), F32(3));
	REFUSED("int32 or float", "argmax", axis, INPUTS(F32(2, 3)), I8(0, 2));
	REFUSED("match its order", "transpose", ATTRS(INTS("order", 1, 0)), INPUTS(F32(2, 3)),
		F32(2, 3));
	REFUSED("two inputs", "priorbox", ATTRS(SSD_SIZE, SSD_OFFSET), INPUTS(F32(1, 2, 3, 8)),
		F32(48));
	REFUSED("8 floats", "priorbox", ATTRS(SSD_SIZE, SSD_OFFSET), SSD_INPUTS, F32(40));
}

TEST(checks_refuse_wrong_attributes)
{
	const struct accelq_tensor_info *square = F32(2, 2), *const *in = INPUTS(square);
	static const double zeros[17];

	REFUSED("fix_point", "fix", NO_ATTRS, in, square);
	REFUSED("fix_point", "fix", ATTRS(REALS("fix_point", 1)), in, square);
	REFUSED("fix_point", "fix", ATTRS(INTS("fix_point", 127)), in, square);
	REFUSED("round_mode", "fix", ATTRS(INTS("fix_point", 1), INTS("round_mode", 1)), in,
		square);
	REFUSED("bit_width", "fix", ATTRS(INTS("fix_point", 1), INTS("bit_width", 0)), in, square);
	REFUSED("cannot hold", "float2fix", ATTRS(INTS("fix_point", 1), INTS("bit_width", 9)), in,
		I8(1, 4));
	REFUSED("axis", "softmax", ATTRS(INTS("axis", 2)), in, square);
	REFUSED("axis", "concat", ATTRS(INTS("axis", -3)), in, square);
	REFUSED("its data", "const", ATTRS(TEXT("data", "abcd")), INPUTS(NULL), square);
	REFUSED("order attribute is missing", "transpose", ATTRS(INTS("order", 0)), in, square);
	REFUSED("permutation", "transpose", ATTRS(INTS("order", 1, 1)), in, square);
	REFUSED("permutation", "transpose", ATTRS(INTS("order", 0, 2)), in, square);
	REFUSED("hsigmoid_in", "hard-sigmoid-fix", NO_ATTRS, INPUTS(I8(0, 1)), I8(0, 1));
	REFUSED("wrong length", "priorbox", ATTRS(REALS("offset", 0.5)), SSD_INPUTS, F32(48));
	REFUSED("up to 16", "priorbox", ATTRS(SSD_SIZE, SSD_OFFSET, REALS("step", NAN)), SSD_INPUTS,
		F32(48));
	REFUSED("up to 16", "priorbox",
		ATTRS(SSD_SIZE, SSD_OFFSET,
		      { .key = "aspect_ratio", .count = 17, .floats = zeros }),
		SSD_INPUTS, F32(48));
}

TEST_HARNESS_MAIN
