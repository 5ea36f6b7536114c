// SPDX-License-Identifier: MIT
/* Gives tensors and constants their addresses in the regions. */
#include "graph.h"

#define TENSOR_ALIGN 16
/* A block never has more than eight of its tensors alive at once, beside a reused input. */
#define MAX_LIVE 9

struct workspace {
	struct tensor *live[MAX_LIVE];
	int nr_live;
};

static unsigned int extend(struct graph *graph, enum region region, size_t bytes)
{
	size_t offset = graph->region_size[region];

	graph->region_size[region] += bytes;
	return offset;
}

static void place_interface(struct graph *graph, struct tensor *tensor, bool old_layout)
{
	size_t gap = (size_t)graph_random(graph, 2, 100) * TENSOR_ALIGN;

	if (old_layout)
		tensor->region = REGION_WORKSPACE;
	extend(graph, tensor->region, gap - graph->region_size[tensor->region] % TENSOR_ALIGN);
	tensor->offset = extend(graph, tensor->region, tensor_bytes(tensor));
}

static bool overlaps(const struct tensor *a, const struct tensor *b)
{
	return a->offset < b->offset + tensor_bytes(b) && b->offset < a->offset + tensor_bytes(a);
}

/* First fit, so that later layers overwrite what earlier ones loaded. */
static void place_work(struct graph *graph, struct workspace *space, struct tensor *tensor,
		       int stage)
{
	size_t *size = &graph->region_size[REGION_WORKSPACE];
	int kept = 0;

	for (int i = 0; i < space->nr_live; i++) {
		if (space->live[i] == tensor)
			return;
	}
	for (int i = 0; i < space->nr_live; i++) {
		if (space->live[i]->last_reader >= stage)
			space->live[kept++] = space->live[i];
	}
	for (int i = 0; i < kept; i++) {
		if (overlaps(tensor, space->live[i])) {
			tensor->offset = space->live[i]->offset + tensor_bytes(space->live[i]);
			i = -1;
		}
	}
	space->live[kept] = tensor;
	space->nr_live = kept + 1;
	*size = MAX(*size, tensor->offset + tensor_bytes(tensor));
}

static void place_constants(struct graph *graph, struct layer *layer)
{
	layer->bias = extend(graph, REGION_CONST, layer->out.channels);
	layer->weights = extend(graph, REGION_CONST, layer_weight_bytes(layer));
	graph->params += layer_weight_bytes(layer);
}

void graph_place(struct graph *graph, const struct netgen_config *config)
{
	struct workspace space = {};

	for (int i = 0; i < graph->nr_layers; i++) {
		struct layer *layer = &graph->layers[i];

		for (int k = 0; k < 2 && layer->in[k]; k++)
			layer->in[k]->last_reader = i;
		if (layer_has_weights(layer))
			place_constants(graph, layer);
	}
	if (config->reused_input) {
		graph->inputs->region = REGION_WORKSPACE;
		graph->inputs->offset = 3 * TENSOR_ALIGN;
		place_work(graph, &space, graph->inputs, 0);
	}
	for (int stage = 0; stage < graph->nr_layers; stage = stage_end(graph, stage)) {
		struct tensor *out = &graph->layers[stage_end(graph, stage) - 1].out;

		out = out->whole ?: out;
		if (out->region == REGION_WORKSPACE)
			place_work(graph, &space, out, stage);
	}
	for (int i = config->reused_input; i < graph->nr_inputs; i++)
		place_interface(graph, &graph->inputs[i], config->old_layout);
	for (int i = 0; i < graph->nr_outputs; i++)
		place_interface(graph, graph->outputs[i], config->old_layout);
	for (int i = 0; i < graph->nr_layers; i++) {
		struct tensor *out = &graph->layers[i].out;

		if (out->whole) {
			out->region = out->whole->region;
			out->offset = out->whole->offset + out->first_channel;
		}
	}
}
