// SPDX-License-Identifier: MIT
/*
 * The default boxes of an SSD detector, as Caffe defines them. Of the two inputs, a feature map and
 * the image, only the shapes count. The output is the corners of all boxes, then their variances.
 */
#include <math.h>

#include "libsched/graph/ops/common.h"

#define SAME_RATIO 0.000001
#define MAX_LIST 16
#define MAX_RATIOS (2 * MAX_LIST)
#define MAX_BOXES (MAX_LIST * (2 + MAX_RATIOS))

struct list {
	size_t count;
	float at[MAX_RATIOS];
};

struct priors {
	size_t count; /* boxes in each cell */
	float width[MAX_BOXES], height[MAX_BOXES];
	float step_x, step_y, offset;
	struct list variance;
};

/* A missing list is empty. */
static bool read_list(const struct accelq_op *op, const char *key, struct list *list)
{
	const struct accelq_attr *attr = accelq_op_attr(op, key);

	*list = (struct list){};
	if (!attr || !attr->count)
		return true;
	if (!attr->floats || attr->count > MAX_LIST)
		return false;

	for (; list->count < attr->count; list->count++) {
		if (!(attr->floats[list->count] >= 0 && attr->floats[list->count] < 1e9))
			return false;
		list->at[list->count] = (float)attr->floats[list->count];
	}
	return true;
}

/* The distinct ratios other than 1. */
static void distinct_ratios(const struct list *given, bool flip, struct list *ratios)
{
	ratios->count = 0;
	for (size_t i = 0; i < given->count; i++) {
		float ratio = given->at[i];
		bool known = fabsf(ratio - 1) < SAME_RATIO;

		for (size_t k = 0; k < ratios->count; k++)
			known |= fabsf(ratio - ratios->at[k]) < SAME_RATIO;
		if (known)
			continue;

		ratios->at[ratios->count++] = ratio;
		if (flip)
			ratios->at[ratios->count++] = 1 / ratio;
	}
}

static void add_box(struct priors *priors, float width, float height)
{
	priors->width[priors->count] = width;
	priors->height[priors->count++] = height;
}

static const char *read_priors(const struct accelq_op *op, struct priors *priors)
{
	const uint32_t *map = op->inputs[0]->shape, *image = op->inputs[1]->shape;
	struct list min, max, given, ratios, step, offset;

	*priors = (struct priors){};
	if (!read_list(op, "min_sizes", &min) || !read_list(op, "max_sizes", &max) ||
	    !read_list(op, "aspect_ratio", &given) || !read_list(op, "step", &step) ||
	    !read_list(op, "offset", &offset) || !read_list(op, "variance", &priors->variance))
		return "an attribute is not a list of up to 16 numbers from 0 to 1e9";
	if (!min.count || (max.count && max.count != min.count) || step.count > 2 ||
	    offset.count != 1 || (priors->variance.count > 1 && priors->variance.count != 4))
		return "an attribute has the wrong length";

	if (!priors->variance.count)
		priors->variance = (struct list){ 1, { 1 } };
	priors->offset = offset.at[0];
	priors->step_y = step.count ? step.at[0] : (float)image[1] / (float)map[1];
	priors->step_x = step.count ? step.at[step.count - 1] : (float)image[2] / (float)map[2];

	distinct_ratios(&given, op_int(op, "flip", 0) > 0, &ratios);
	for (size_t i = 0; i < min.count; i++) {
		/* Caffe drops the fractions of the sizes. */
		float size = truncf(min.at[i]);
		float large = (float)sqrt((double)size * truncf(max.at[i]));

		add_box(priors, size, size);
		if (max.count)
			add_box(priors, large, large);
		for (size_t k = 0; k < ratios.count; k++)
			add_box(priors, size * sqrtf(ratios.at[k]), size / sqrtf(ratios.at[k]));
	}
	return NULL;
}

static const char *check_priorbox(const struct accelq_op *op, void *data)
{
	struct priors priors;
	const char *why;

	if (op->num_inputs != 2 || op->inputs[0]->num_dims != 4 || op->inputs[1]->num_dims != 4 ||
	    !op->inputs[0]->elements || !op->inputs[1]->elements)
		return "it must have two inputs of 4 dimensions";
	why = read_priors(op, &priors);
	if (why)
		return why;

	if (op->output->type != ACCELQ_FLOAT32 || op->output->elements % (8 * priors.count) ||
	    op->output->elements / (8 * priors.count) !=
		    (uint64_t)op->inputs[0]->shape[1] * op->inputs[0]->shape[2])
		return "its output must have 8 floats for each box";
	return NULL;
}

static int run_priorbox(const struct accelq_op *op, const void *const *inputs, void *output,
			void *data)
{
	const uint32_t *map = op->inputs[0]->shape, *image = op->inputs[1]->shape;
	size_t half = op->output->elements / 2;
	float *corners = output, *to = corners;
	bool clip = op_int(op, "clip", 0) > 0;
	struct priors priors;

	read_priors(op, &priors);
	for (uint32_t row = 0; row < map[1]; row++) {
		for (uint32_t col = 0; col < map[2]; col++) {
			float x = ((float)col + priors.offset) * priors.step_x;
			float y = ((float)row + priors.offset) * priors.step_y;

			for (size_t k = 0; k < priors.count; k++) {
				*to++ = (float)((x - priors.width[k] / 2.0) / image[2]);
				*to++ = (float)((y - priors.height[k] / 2.0) / image[1]);
				*to++ = (float)((x + priors.width[k] / 2.0) / image[2]);
				*to++ = (float)((y + priors.height[k] / 2.0) / image[1]);
			}
		}
	}

	for (size_t i = 0; i < half; i++) {
		if (clip)
			corners[i] = fminf(fmaxf(corners[i], 0), 1);
		to[i] = priors.variance.at[priors.variance.count == 4 ? i % 4 : 0];
	}
	return 0;
}

const struct accelq_operator ops_priorbox[] = {
	{ .type = "priorbox", .check = check_priorbox, .run = run_priorbox },
	{},
};
