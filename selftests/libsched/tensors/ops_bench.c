// SPDX-License-Identifier: GPL-2.0-only
/* Times each built-in operator on 128 x 128 x 32 elements. docs/tensors.md has the figures. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "libsched/base/clock.h"
#include "selftests/libsched/tensors/ops.h"

#define SIDE 128
#define DEPTH 32
#define ELEMENTS ((size_t)SIDE * SIDE * DEPTH)
#define FIXED(...) I8(4, __VA_ARGS__)
/* The type of these shapes is F32 or FIXED. */
#define IMAGE(type) type(1, SIDE, SIDE, DEPTH)
#define HALF(type) type(1, SIDE / 2, SIDE / 2, DEPTH)
#define DEEP(type) type(1, SIDE / 2, SIDE / 2, 4 * DEPTH)

static float floats[ELEMENTS], output[2 * ELEMENTS];
static int8_t bytes[ELEMENTS];

/* Words that follow the type in @name say which case of the operator this is. */
static void measure(const char *name, const struct accelq_attr *attrs,
		    const struct accelq_tensor_info *const *inputs,
		    const struct accelq_tensor_info *info)
{
	const void *from = inputs[0]->type == ACCELQ_INT8 ? (void *)bytes : floats;
	char type[40];
	const char *why;
	int64_t start;

	snprintf(type, sizeof(type), "%.*s", (int)strcspn(name, " "), name);
	start = clock_ns();
	why = apply(type, attrs, inputs, info, DATA(from, from, from, from, from), output);
	if (why)
		errx(1, "%s: %s", name, why);
	printf("%-40s %9.0f us\n", name, (double)(clock_ns() - start) / 1e3);
}

static void measure_elementwise(void)
{
	static const char *const binary[] = { "add", "sub", "mul", "div", "min", "max", NULL };
	static const char *const unary[] = { "relu",	   "relu6",   "leaky-relu",   "clamp",
					     "neg",	   "exp",     "sin",	      "cos",
					     "tanh",	   "sigmoid", "hard-sigmoid", "swish",
					     "hard-swish", "softmax", "l2_normalize", NULL };

	for (const char *const *type = binary; *type; type++)
		measure(*type, NO_ATTRS, INPUTS(IMAGE(F32), IMAGE(F32)), IMAGE(F32));
	measure("add by channel", NO_ATTRS, INPUTS(IMAGE(F32), F32(DEPTH)), IMAGE(F32));
	measure("prelu", NO_ATTRS, INPUTS(IMAGE(F32), F32(DEPTH)), IMAGE(F32));
	for (const char *const *type = unary; *type; type++)
		measure(*type,
			ATTRS(REALS("alpha", 0.1), REALS("min", 0), REALS("max", 1),
			      INTS("axis", 3)),
			INPUTS(IMAGE(F32)), IMAGE(F32));
	measure("eltwise-fix", NO_ATTRS, INPUTS(IMAGE(FIXED), IMAGE(FIXED)), IMAGE(FIXED));
	measure("depthwise-fix", NO_ATTRS, INPUTS(IMAGE(FIXED), I8(5, DEPTH)), IMAGE(FIXED));
	measure("hard-sigmoid-fix", ATTRS(INTS("hsigmoid_in", 4), INTS("shift_hsigmoid", 11)),
		INPUTS(IMAGE(FIXED)), IMAGE(FIXED));
	measure("fix2float", ATTRS(INTS("fix_point", 4)), INPUTS(IMAGE(FIXED)), IMAGE(F32));
	measure("float2fix", ATTRS(INTS("fix_point", 4)), INPUTS(IMAGE(F32)), IMAGE(FIXED));
	measure("fix", ATTRS(INTS("fix_point", 4)), INPUTS(IMAGE(F32)), IMAGE(F32));
	measure("batchnorm", ATTRS(INTS("axis", 3), REALS("epsilon", 9)),
		INPUTS(IMAGE(F32), F32(DEPTH), F32(DEPTH), F32(DEPTH), F32(DEPTH)), IMAGE(F32));
}

static void measure_windows(void)
{
	const struct accelq_attr *same = ATTRS(INTS("pad", 1, 1, 1, 1));
	const struct accelq_attr *twice = ATTRS(INTS("stride", 2, 2), INTS("kernel", 2, 2));
	const struct accelq_attr *bilinear = ATTRS(TEXT("mode", "BILINEAR"));

	measure("conv2d 3x3", same, INPUTS(IMAGE(F32), F32(DEPTH, 3, 3, DEPTH)), IMAGE(F32));
	measure("conv2d-fix 3x3", same, INPUTS(IMAGE(FIXED), I8(7, DEPTH, 3, 3, DEPTH)),
		IMAGE(FIXED));
	measure("depthwise-conv2d 3x3", same, INPUTS(IMAGE(F32), F32(1, 3, 3, DEPTH)), IMAGE(F32));
	measure("depthwise-conv2d-fix 3x3", same, INPUTS(IMAGE(FIXED), I8(7, 1, 3, 3, DEPTH)),
		IMAGE(FIXED));
	measure("transposed-conv2d-fix 2x2", twice, INPUTS(HALF(FIXED), I8(7, DEPTH, 2, 2, DEPTH)),
		IMAGE(FIXED));
	measure("transposed-depthwise-conv2d-fix 2x2", twice,
		INPUTS(HALF(FIXED), I8(7, 1, 2, 2, DEPTH)), IMAGE(FIXED));
	measure("matmul", NO_ATTRS, INPUTS(IMAGE(F32), F32(DEPTH, DEPTH)), IMAGE(F32));
	measure("matmul transposed", ATTRS(INTS("transpose_b", 1)),
		INPUTS(IMAGE(F32), F32(DEPTH, DEPTH)), IMAGE(F32));
	measure("maxpool2d 2x2", twice, INPUTS(IMAGE(F32)), HALF(F32));
	measure("avgpool2d 2x2", twice, INPUTS(IMAGE(F32)), HALF(F32));
	measure("pool-fix 2x2", twice, INPUTS(IMAGE(FIXED)), HALF(FIXED));
	measure("pool-fix global", ATTRS(INTS("kernel", SIDE, SIDE)), INPUTS(IMAGE(FIXED)),
		I8(4, 1, 1, 1, DEPTH));
	measure("resize bilinear", bilinear, INPUTS(HALF(F32)), IMAGE(F32));
	measure("upsample-fix bilinear", bilinear, INPUTS(HALF(FIXED)), IMAGE(FIXED));
	measure("upsample-fix nearest", NO_ATTRS, INPUTS(HALF(FIXED)), IMAGE(FIXED));
	measure("downsample-fix", ATTRS(REALS("scale", 2, 2)), INPUTS(IMAGE(FIXED)), HALF(FIXED));
}

static void measure_layouts(void)
{
	const struct accelq_attr *blocks = ATTRS(INTS("stride", 2), INTS("scale", 2));
	const struct accelq_attr *last = ATTRS(INTS("axis", 3));

	measure("reduction_max", last, INPUTS(IMAGE(F32)), F32(SIDE, SIDE));
	measure("reduction_sum", last, INPUTS(IMAGE(F32)), F32(SIDE, SIDE));
	measure("reduction_mean of pixels", ATTRS(INTS("axis", 1, 2)), INPUTS(IMAGE(F32)),
		F32(DEPTH));
	measure("argmax", last, INPUTS(IMAGE(F32)), F32(SIDE, SIDE));
	measure("reshape", NO_ATTRS, INPUTS(IMAGE(F32)), DEEP(F32));
	measure("transpose", ATTRS(INTS("order", 0, 3, 1, 2)), INPUTS(IMAGE(F32)),
		F32(1, DEPTH, SIDE, SIDE));
	measure("concat", last, INPUTS(F32(SIDE, SIDE, 1, 16), F32(SIDE, SIDE, 1, 16)),
		F32(SIDE, SIDE, 1, DEPTH));
	measure("strided_slice",
		ATTRS(INTS("begin", 0, 0, 0), INTS("end", 1, SIDE, SIDE), INTS("strides", 1, 2, 2)),
		INPUTS(IMAGE(F32)), HALF(F32));
	measure("select", ATTRS(INTS("dim", 3), INTS("index", 1)), INPUTS(IMAGE(F32)),
		F32(SIDE, SIDE));
	measure("pad-fix", ATTRS(INTS("paddings", 0, 0, 1, 1, 1, 1, 0, 0)), INPUTS(IMAGE(FIXED)),
		FIXED(1, SIDE + 2, SIDE + 2, DEPTH));
	measure("tile-fix", blocks, INPUTS(IMAGE(FIXED)), DEEP(FIXED));
	measure("reorg-fix", blocks, INPUTS(IMAGE(FIXED)), DEEP(FIXED));
	measure("pixel-shuffle-fix", ATTRS(INTS("scale", 2), INTS("upscale", 1)),
		INPUTS(DEEP(FIXED)), IMAGE(FIXED));
	measure("priorbox",
		ATTRS(REALS("min_sizes", 20), REALS("max_sizes", 80), REALS("aspect_ratio", 2),
		      INTS("flip", 1), REALS("offset", 0.5)),
		INPUTS(IMAGE(F32), IMAGE(F32)), F32(1, 2, ELEMENTS / 2));
}

int main(void)
{
	/* Writing every page first keeps page faults out of the figures. */
	memset(output, 1, sizeof(output));
	for (size_t i = 0; i < ELEMENTS; i++) {
		bytes[i] = (int8_t)(i * 37);
		floats[i] = ((float)bytes[i] + 0.5F) / 32;
	}
	measure_elementwise();
	measure_windows();
	measure_layouts();
	return 0;
}
