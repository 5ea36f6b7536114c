// SPDX-License-Identifier: MIT
/* Draws a network's shapes from blocks of the kinds that real networks have. */
#include <math.h>
#include <string.h>

#include "graph.h"
#include "isa/isa.h"

#define MAX_BLOCK_LAYERS 6
#define MAX_OTHER_LAYERS 128
#define MIN_SIDE 4

struct drawing {
	struct graph *graph;
	struct dpu_target target;
	int channels;
};

void *pool_alloc(struct obstack *pool, size_t size)
{
	return memset(obstack_alloc(pool, size), 0, size);
}

/* SplitMix64: the same numbers on every machine and C library. */
int graph_random(struct graph *graph, int low, int high)
{
	uint64_t z = graph->random += 0x9e3779b97f4a7c15ULL;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
	return low + (int)((((z ^ (z >> 31)) >> 32) * (uint64_t)(high - low + 1)) >> 32);
}

static bool one_in(struct drawing *d, int n)
{
	return graph_random(d->graph, 1, n) == 1;
}

static int draw_channels(struct drawing *d)
{
	return graph_random(d->graph, d->channels * 2 / 3, d->channels * 5 / 4);
}

static struct layer *append(struct drawing *d, enum layer_kind kind, struct tensor *in)
{
	struct layer *layer = &d->graph->layers[d->graph->nr_layers];

	*layer = (struct layer){
		.kind = kind,
		.in = { in },
		.out = { .size = { in->size[Y], in->size[X] },
			 .channels = in->channels,
			 .fix_point = in->fix_point,
			 .region = REGION_WORKSPACE,
			 .id = d->graph->nr_layers++ },
		.kernel = { 1, 1 },
		.stride = { 1, 1 },
	};
	if (layer_has_weights(layer)) {
		bool leaky = kind == LAYER_CONV && (d->target.features & DPU_FEAT_CONV_LEAKY);

		layer->activation = graph_random(d->graph, ACT_NONE, leaky ? ACT_LEAKY : ACT_RELU6);
		layer->out.fix_point = CONV_FIX_POINT;
	}
	return layer;
}

/* Pads so that the output keeps the input's size. */
static void set_kernel(struct layer *layer, enum axis axis, int kernel)
{
	layer->kernel[axis] = kernel;
	layer->pad_before[axis] = (kernel - 1) / 2;
	layer->pad_after[axis] = kernel / 2;
}

static struct tensor *conv(struct drawing *d, struct tensor *in, int kernel, int channels)
{
	struct layer *layer = append(d, LAYER_CONV, in);

	set_kernel(layer, Y, kernel);
	set_kernel(layer, X, kernel);
	layer->out.channels = channels;
	return &layer->out;
}

/* A layer with a random window that keeps the input's size. */
static struct layer *filter(struct drawing *d, enum layer_kind kind, struct tensor *in)
{
	struct layer *layer = append(d, kind, in);
	int kernel = one_in(d, 4) ? 2 : 3;

	for (int axis = 0; axis < AXES; axis++) {
		bool odd_one = layer_has_weights(layer) && one_in(d, 4);

		set_kernel(layer, axis, odd_one ? graph_random(d->graph, 1, 5) : kernel);
	}
	if (kind == LAYER_CONV)
		layer->out.channels = draw_channels(d);
	return layer;
}

static struct layer *any_filter(struct drawing *d, struct tensor *in)
{
	static const enum layer_kind kinds[] = { LAYER_CONV,	  LAYER_CONV, LAYER_DEPTHWISE,
						 LAYER_DEPTHWISE, LAYER_MAX,  LAYER_AVERAGE };

	return filter(d, kinds[graph_random(d->graph, 0, sizeof(kinds) / sizeof(*kinds) - 1)], in);
}

/* Leaves alone an axis that is already short. */
static struct tensor *shrink(struct drawing *d, struct layer *layer, int stride)
{
	for (int axis = 0; axis < AXES; axis++) {
		int size = layer->in[0]->size[axis], kernel = layer->kernel[axis];

		if (size < MIN_SIDE * stride + kernel)
			continue;
		layer->stride[axis] = stride;
		layer->pad_before[axis] = graph_random(d->graph, 0, kernel / 2);
		layer->pad_after[axis] = graph_random(d->graph, 0, kernel / 2);
		size += layer->pad_before[axis] + layer->pad_after[axis];
		layer->out.size[axis] = (size - kernel) / stride + 1;
	}
	return &layer->out;
}

static struct tensor *maybe_on_chip(struct drawing *d, struct tensor *tensor)
{
	tensor->on_chip = !one_in(d, 4);
	return tensor;
}

static struct tensor *add(struct drawing *d, struct tensor *a, struct tensor *b)
{
	struct layer *layer = append(d, LAYER_ADD, a);

	layer->in[1] = b;
	layer->activation = one_in(d, 2) ? ACT_RELU : ACT_NONE;
	layer->out.fix_point = MIN(a->fix_point, b->fix_point);
	/* A sum of equal scales needs the extra bit. */
	if (a->fix_point == b->fix_point)
		layer->out.fix_point--;
	return &layer->out;
}

static struct tensor *plain_block(struct drawing *d, struct tensor *x)
{
	x = maybe_on_chip(d, &any_filter(d, x)->out);
	return &filter(d, LAYER_CONV, x)->out;
}

static struct tensor *residual_block(struct drawing *d, struct tensor *in)
{
	struct tensor *x = maybe_on_chip(d, conv(d, in, 1, draw_channels(d)));

	x = maybe_on_chip(d, &any_filter(d, x)->out);
	x = maybe_on_chip(d, conv(d, x, 1, in->channels));
	return add(d, x, in);
}

static struct tensor *concat_block(struct drawing *d, struct tensor *in)
{
	struct tensor *a = conv(d, in, 1, draw_channels(d) / 2 + 1);
	struct tensor *b = maybe_on_chip(d, &any_filter(d, in)->out);
	struct layer *layer;

	b = conv(d, b, 3, draw_channels(d) / 2 + 1);
	layer = append(d, LAYER_CONCAT, a);
	layer->in[1] = b;
	layer->out.channels += b->channels;
	a->whole = &layer->out;
	b->whole = &layer->out;
	b->first_channel = a->channels;
	return &layer->out;
}

static struct tensor *shrinking_block(struct drawing *d, struct tensor *x)
{
	x = maybe_on_chip(d, conv(d, x, 1, draw_channels(d)));
	return shrink(d, any_filter(d, x), one_in(d, 6) ? 3 : 2);
}

static struct tensor *new_input(struct drawing *d, const struct tensor *like)
{
	struct tensor *input = &d->graph->inputs[d->graph->nr_inputs++];

	*input = (struct tensor){ .size = { like->size[Y], like->size[X] },
				  .channels = like->channels,
				  .fix_point = like->fix_point,
				  .region = REGION_INPUT,
				  .id = -d->graph->nr_inputs };
	return input;
}

static void add_output(struct drawing *d, struct tensor *tensor)
{
	tensor->region = REGION_OUTPUT;
	d->graph->outputs[d->graph->nr_outputs++] = tensor;
}

static struct tensor *image_stem(struct drawing *d, double area)
{
	int side = (int)MIN(MAX(sqrt(area), MIN_SIDE + 2), 512);
	int stride = graph_random(d->graph, 1, 2);
	struct tensor image = { .channels = graph_random(d->graph, 1, 4), .fix_point = 6 };

	for (int axis = 0; axis < AXES; axis++)
		image.size[axis] = graph_random(d->graph, side * 5 / 6, side * 7 / 6) * stride;
	return shrink(d, filter(d, LAYER_CONV, new_input(d, &image)), stride);
}

/* Wide layers on a small map, where real networks too keep most of their weights. */
static struct tensor *heavy_tail(struct drawing *d, struct tensor *x, size_t params)
{
	int channels = (int)MIN(MAX(sqrt((double)params / 50), 16), 512);
	size_t drawn = 0;

	while (MAX(x->size[Y], x->size[X]) >= MIN_SIDE * 2 + 3)
		x = shrink(d, filter(d, LAYER_MAX, x), 2);
	while (drawn < params) {
		drawn += (size_t)9 * x->channels * channels;
		x = conv(d, x, 3, channels);
	}
	return conv(d, x, 1, draw_channels(d));
}

void graph_draw(struct graph *graph, const struct plan *plan)
{
	const struct netgen_config *config = plan->config;
	const struct tensor *source = plan->source;
	struct drawing d = { .graph = graph, .channels = (int)config->channels };
	int outputs = (int)config->outputs;
	int blocks = MAX(plan->blocks, MAX((int)config->inputs, outputs));
	size_t capacity = (size_t)blocks * MAX_BLOCK_LAYERS + MAX_OTHER_LAYERS;
	struct tensor *x;

	dpu_target_init(&d.target, graph->fingerprint);
	graph->layers = pool_alloc(graph->pool, capacity * sizeof(*graph->layers));
	x = source ? conv(&d, new_input(&d, source), 1, draw_channels(&d)) :
		     image_stem(&d, plan->area);

	for (int i = 0; i < blocks; i++) {
		if (graph->nr_inputs < (int)config->inputs) {
			x = maybe_on_chip(&d, conv(&d, x, 1, draw_channels(&d)));
			x = add(&d, x, new_input(&d, x));
		}
		if (!source && (i == plan->shrink_every || i == 2 * plan->shrink_every))
			x = shrinking_block(&d, x);
		else if (one_in(&d, 3))
			x = residual_block(&d, x);
		else
			x = one_in(&d, 2) ? concat_block(&d, x) : plain_block(&d, x);
		/* Later layers read these outputs back, as vendor code does. */
		if (i + 1 < blocks && (i + 1) * outputs / blocks > graph->nr_outputs)
			add_output(&d, x);
	}
	add_output(&d, config->params ? heavy_tail(&d, x, config->params) : x);
}
