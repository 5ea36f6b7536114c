/* SPDX-License-Identifier: MIT */
/* The generator's view of one DPU subgraph, and the passes that work on it. */
#ifndef NETGEN_GRAPH_H
#define NETGEN_GRAPH_H

#include <obstack.h>
#include <stdlib.h>
#include <sys/param.h>

#include "netgen.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

/* ReLU6 clamps to 96, which is 6 only at this fix point. */
#define CONV_FIX_POINT 4
#define MAX_STAGE_LAYERS 4

enum axis {
	Y,
	X,
	AXES
};

enum region {
	REGION_CONST,
	REGION_WORKSPACE,
	REGION_INPUT,
	REGION_OUTPUT,
	REGIONS
};

enum activation {
	ACT_NONE,
	ACT_RELU,
	ACT_RELU6,
	ACT_LEAKY
};

enum layer_kind {
	LAYER_CONV,
	LAYER_DEPTHWISE,
	LAYER_MAX,
	LAYER_AVERAGE,
	LAYER_ADD,
	LAYER_CONCAT
};

struct tensor {
	int size[AXES];
	int channels;
	int fix_point;
	int8_t *data; /* dense */

	/* Only the next layer reads it, and it never leaves the banks. */
	bool on_chip;
	/* A part of a concatenation is stored in the whole, from first_channel on. */
	struct tensor *whole;
	int first_channel;
	enum region region;
	unsigned int offset;
	int last_reader;
	int id; /* the layer that writes it, or -1 - the number of the input */
};

struct layer {
	enum layer_kind kind;
	struct tensor *in[2];
	struct tensor out;
	int kernel[AXES], stride[AXES], pad_before[AXES], pad_after[AXES];
	enum activation activation;
	/* Offsets in the constants. Weights are [output][y][x][input]; depthwise has one output. */
	unsigned int weights, bias;
	int shift_bias, shift_cut;
};

/* A stage is a run of layers up to the first whose output is not on chip. */
struct graph {
	struct obstack *pool;
	uint64_t fingerprint;
	uint64_t random;
	struct layer *layers;
	int nr_layers;
	struct tensor inputs[NETGEN_MAX_TENSORS];
	struct tensor *outputs[NETGEN_MAX_TENSORS];
	int nr_inputs, nr_outputs;
	size_t region_size[REGIONS];
	size_t params;
	int8_t *constants;
	int max_tile_width;
};

struct plan {
	const struct netgen_config *config;
	uint64_t seed;
	const struct tensor *source; /* the first input's shape, or NULL for an image */
	double area; /* pixels after the image's first layer */
	int blocks;
	int shrink_every; /* blocks; the map shrinks twice */
	int tile_width;
};

struct code {
	uint32_t *words;
	size_t bytes;
	uint64_t cycles;
};

/* Zeroed memory that lives as long as the pool. */
void *pool_alloc(struct obstack *pool, size_t size);
/* Uniform in low..high, both included. */
int graph_random(struct graph *graph, int low, int high);

static inline size_t tensor_bytes(const struct tensor *tensor)
{
	return (size_t)tensor->size[Y] * tensor->size[X] * tensor->channels;
}

static inline bool layer_has_weights(const struct layer *layer)
{
	return layer->kind == LAYER_CONV || layer->kind == LAYER_DEPTHWISE;
}

static inline int layer_taps(const struct layer *layer)
{
	return layer->kernel[Y] * layer->kernel[X];
}

static inline size_t layer_weight_bytes(const struct layer *layer)
{
	size_t filter = (size_t)layer_taps(layer) * layer->in[0]->channels;

	return layer->kind == LAYER_CONV ? filter * layer->out.channels : filter;
}

/* One past the last layer of the stage that begins at @first. */
static inline int stage_end(const struct graph *graph, int first)
{
	while (graph->layers[first].out.on_chip)
		first++;
	return first + 1;
}

/* Draws the shapes. With more blocks, it draws a longer form of the same graph. */
void graph_draw(struct graph *graph, const struct plan *plan);
/* Gives tensors and constants their addresses. */
void graph_place(struct graph *graph, const struct netgen_config *config);
/* Draws missing inputs and the weights, fits biases and shifts to them, computes every tensor. */
void graph_evaluate(struct graph *graph);
/* One program for the whole stages from layer @first to before @end. */
struct code graph_compile(const struct graph *graph, int first, int end);
/* Sets the model's file, from @graphs and the code that the model's subgraphs already hold. */
void xmodel_write(struct netgen_model *model, const struct graph *graphs, bool layer_code);

#endif
