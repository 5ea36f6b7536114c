// SPDX-License-Identifier: MIT
/*
 * The graph-level reference. It knows nothing of banks or instructions and shares no code with the
 * mock, so each checks the other.
 */
#include <string.h>

#include "graph.h"

/* The mean distance from a channel's mean that shifts aim at, or up to half of it. */
#define SPREAD 40

/* A layer's input with its padding, widened so that the inner loops vectorise. */
struct padded {
	int16_t *data;
	size_t row;
};

static int64_t round_shift(int64_t value, int shift)
{
	return (value + (1LL << (shift - 1))) >> shift;
}

static int8_t saturate(int64_t value)
{
	return (int8_t)MIN(MAX(value, -128), 127);
}

static void draw_bytes(struct graph *graph, int8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (int8_t)graph_random(graph, -128, 127);
}

static struct padded pad(struct obstack *scratch, const struct layer *layer)
{
	const struct tensor *in = layer->in[0];
	size_t rows = in->size[Y] + layer->pad_before[Y] + layer->pad_after[Y];
	size_t columns = in->size[X] + layer->pad_before[X] + layer->pad_after[X];
	size_t used = (size_t)in->size[X] * in->channels;
	struct padded padded = { .row = columns * in->channels };

	padded.data = pool_alloc(scratch, rows * padded.row * sizeof(int16_t));
	for (size_t i = 0; layer->kind == LAYER_MAX && i < rows * padded.row; i++)
		padded.data[i] = -128;
	for (size_t y = 0; y < (size_t)in->size[Y]; y++) {
		int16_t *row = padded.data + (y + layer->pad_before[Y]) * padded.row +
			       (size_t)layer->pad_before[X] * in->channels;

		for (size_t i = 0; i < used; i++)
			row[i] = (int16_t)in->data[y * used + i];
	}
	return padded;
}

static void convolve(const struct layer *layer, const int16_t *window, const int16_t *weights,
		     int32_t *sums)
{
	size_t count = (size_t)layer_taps(layer) * layer->in[0]->channels;

	for (int o = 0; o < layer->out.channels; o++, weights += count) {
		int32_t sum = 0;

		for (size_t i = 0; i < count; i++)
			sum += window[i] * weights[i];
		sums[o] = sum;
	}
}

static void reduce(const struct layer *layer, const int16_t *window, const int16_t *weights,
		   int32_t *sums)
{
	int channels = layer->out.channels;

	for (int c = 0; c < channels; c++) {
		int32_t sum = layer->kind == LAYER_MAX ? -128 : 0;

		for (int i = c; i < layer_taps(layer) * channels; i += channels) {
			if (layer->kind == LAYER_MAX)
				sum = MAX(sum, window[i]);
			else
				sum += window[i] * (weights ? weights[i] : 1);
		}
		sums[c] = sum;
	}
}

/* Every output element before bias, scaling and activation. */
static int32_t *accumulate(struct obstack *scratch, const struct layer *layer,
			   const int16_t *weights)
{
	size_t channels = layer->in[0]->channels, run = layer->kernel[X] * channels;
	int32_t *sums = pool_alloc(scratch, tensor_bytes(&layer->out) * sizeof(*sums)), *at = sums;
	int16_t *window = pool_alloc(scratch, layer->kernel[Y] * run * sizeof(*window));
	struct padded in = pad(scratch, layer);

	for (size_t y = 0; y < (size_t)layer->out.size[Y]; y++) {
		for (size_t x = 0; x < (size_t)layer->out.size[X]; x++) {
			const int16_t *corner = in.data + y * layer->stride[Y] * in.row +
						x * layer->stride[X] * channels;

			for (int k = 0; k < layer->kernel[Y]; k++)
				memcpy(window + k * run, corner + k * in.row,
				       run * sizeof(*window));
			(layer->kind == LAYER_CONV ? convolve : reduce)(layer, window, weights, at);
			at += layer->out.channels;
		}
	}
	return sums;
}

/*
 * Does what batch normalisation does in training: without it a deep random network forgets its
 * input, and would hide a wrong byte in an early layer.
 */
static void normalise(struct graph *graph, struct obstack *scratch, struct layer *layer,
		      const int32_t *sums)
{
	int channels = layer->out.channels;
	int64_t size = (int64_t)tensor_bytes(&layer->out), spread = 0, largest = 0;
	int64_t *mean = pool_alloc(scratch, channels * sizeof(*mean));

	for (int64_t i = 0; i < size; i += channels) {
		for (int c = 0; c < channels; c++)
			mean[c] += sums[i + c];
	}
	for (int c = 0; c < channels; c++)
		mean[c] /= size / channels;
	for (int64_t i = 0; i < size; i += channels) {
		for (int c = 0; c < channels; c++)
			spread += llabs(sums[i + c] - mean[c]);
	}
	spread /= size;
	while (spread >> layer->shift_cut >= SPREAD)
		layer->shift_cut++;

	for (int c = 0; c < channels; c++) {
		mean[c] -= spread * graph_random(graph, -4, 12) / 16;
		largest = MAX(largest, llabs(2 * mean[c]));
	}
	layer->shift_bias = 1;
	while (largest >> layer->shift_bias > 126)
		layer->shift_bias++;
	for (int c = 0; c < channels; c++)
		graph->constants[layer->bias + c] = saturate(-2 * mean[c] >> layer->shift_bias);
}

static int8_t activate(const struct layer *layer, int64_t value, int shift)
{
	if (value < 0 && layer->activation == ACT_LEAKY)
		return saturate(round_shift(26 * value, shift + 8));
	if (value < 0 && layer->activation != ACT_NONE)
		return 0;
	value = round_shift(value, shift);
	return saturate(layer->activation == ACT_RELU6 ? MIN(value, 96) : value);
}

static void evaluate_weighted(struct graph *graph, struct obstack *scratch, struct layer *layer)
{
	size_t count = layer_weight_bytes(layer), channels = layer->out.channels;
	int16_t *weights = pool_alloc(scratch, count * sizeof(*weights));
	const int8_t *bias = graph->constants + layer->bias;
	const int32_t *sums;

	draw_bytes(graph, graph->constants + layer->weights, count);
	for (size_t i = 0; i < count; i++)
		weights[i] = (int16_t)graph->constants[layer->weights + i];
	sums = accumulate(scratch, layer, weights);
	normalise(graph, scratch, layer, sums);
	for (size_t i = 0; i < tensor_bytes(&layer->out); i++) {
		int64_t value = 2LL * sums[i] + bias[i % channels] * (1LL << layer->shift_bias);

		layer->out.data[i] = activate(layer, value, layer->shift_cut + 1);
	}
}

static void evaluate_pool(struct obstack *scratch, struct layer *layer)
{
	const int32_t *sums = accumulate(scratch, layer, NULL);
	/* The hardware's ninth is 7/64. */
	int64_t factor = layer->kind == LAYER_MAX ? 64 : 64 / layer_taps(layer);

	for (size_t i = 0; i < tensor_bytes(&layer->out); i++)
		layer->out.data[i] = saturate(round_shift(sums[i] * factor, 6));
}

/* Operands keep two bits below the coarser one's unit. */
static void evaluate_add(struct layer *layer)
{
	const struct tensor *a = layer->in[0], *b = layer->in[1];
	int coarser = MIN(a->fix_point, b->fix_point);

	for (size_t i = 0; i < tensor_bytes(&layer->out); i++) {
		int sum = (4 * a->data[i] >> (a->fix_point - coarser)) +
			  (4 * b->data[i] >> (b->fix_point - coarser));

		layer->out.data[i] = activate(layer, sum, 2 + coarser - layer->out.fix_point);
	}
}

static void evaluate_concat(struct layer *layer)
{
	int8_t *at = layer->out.data;

	for (size_t pixel = 0; at < layer->out.data + tensor_bytes(&layer->out); pixel++) {
		for (int k = 0; k < 2; k++) {
			size_t channels = layer->in[k]->channels;

			at = mempcpy(at, layer->in[k]->data + pixel * channels, channels);
		}
	}
}

void graph_evaluate(struct graph *graph)
{
	graph->constants = pool_alloc(graph->pool, graph->region_size[REGION_CONST]);
	for (int i = 0; i < graph->nr_inputs; i++) {
		struct tensor *input = &graph->inputs[i];

		if (input->data)
			continue;
		input->data = pool_alloc(graph->pool, tensor_bytes(input));
		draw_bytes(graph, input->data, tensor_bytes(input));
	}
	for (int i = 0; i < graph->nr_layers; i++) {
		struct layer *layer = &graph->layers[i];
		struct obstack scratch;

		obstack_init(&scratch);
		layer->out.data = pool_alloc(graph->pool, tensor_bytes(&layer->out));
		if (layer_has_weights(layer))
			evaluate_weighted(graph, &scratch, layer);
		else if (layer->kind == LAYER_ADD)
			evaluate_add(layer);
		else if (layer->kind == LAYER_CONCAT)
			evaluate_concat(layer);
		else
			evaluate_pool(&scratch, layer);
		obstack_free(&scratch, NULL);
	}
}
