// SPDX-License-Identifier: MIT
/* Fits a network to the wanted size, then runs the passes. */
#include <err.h>
#include <errno.h>
#include <math.h>

#include "graph.h"
#include "isa/isa.h"

#define CYCLES_PER_US 300
#define MAX_TILE_WIDTH 64
#define MAX_BLOCKS 20000

/* What every generated network may use. */
#define NEEDED_FEATURES \
	(DPU_FEAT_CONV_RELU6 | DPU_FEAT_ALU_RELU6 | DPU_FEAT_AVERAGE | DPU_FEAT_DEPTHWISE)

struct owned_model {
	struct netgen_model model; /* first: netgen_free() gets its address */
	struct obstack pool;
};

uint64_t netgen_fingerprint(unsigned int size_code, unsigned int isa)
{
	static const uint8_t alu_rows[NETGEN_SIZES] = { 2, 2, 4, 2, 4, 4, 4, 4 };
	uint64_t rows = alu_rows[size_code];

	return (isa ? 0x0101000056010000 : 0x01000020f7010000 | rows << 12) | rows << 8 | size_code;
}

static void lay_out(struct graph *graph, struct obstack *pool, const struct plan *plan)
{
	*graph = (struct graph){ .pool = pool,
				 .fingerprint = plan->config->fingerprint,
				 .random = plan->seed,
				 .max_tile_width = plan->tile_width };
	graph_draw(graph, plan);
	graph_place(graph, plan->config);
}

/* Code does not depend on the weights' values, so measuring it is cheap. */
static struct code measure(const struct plan *plan)
{
	struct obstack pool;
	struct graph graph;
	struct code code;

	obstack_init(&pool);
	lay_out(&graph, &pool, plan);
	code = graph_compile(&graph, 0, graph.nr_layers);
	obstack_free(&pool, NULL);
	return (struct code){ .bytes = code.bytes, .cycles = code.cycles };
}

/* Scales the image while that helps, and then the depth. */
static void fit_duration(struct plan *plan)
{
	double wanted = (double)plan->config->duration_us * CYCLES_PER_US, best_miss = INFINITY;
	struct plan best = *plan;

	for (int try = 0; try < 10 && best_miss > 0.03; try++) {
		double ratio = wanted / (double)measure(plan).cycles;

		if (fabs(log(ratio)) < best_miss) {
			best_miss = fabs(log(ratio));
			best = *plan;
		}
		if (try < 5 && !plan->source)
			plan->area *= ratio;
		else
			plan->blocks = (int)MIN(MAX(lround(plan->blocks * ratio), 1), MAX_BLOCKS);
	}
	*plan = best;
}

/* Narrow tiles make more instructions of the same work. */
static void fit_code_size(struct plan *plan)
{
	while (plan->config->code_bytes && measure(plan).bytes < plan->config->code_bytes) {
		if (plan->tile_width > 2)
			plan->tile_width /= 2;
		else
			plan->blocks += plan->blocks / 2 + 1;
	}
}

static struct netgen_tensor describe(const struct tensor *tensor)
{
	return (struct netgen_tensor){ .height = tensor->size[Y],
				       .width = tensor->size[X],
				       .channels = tensor->channels,
				       .fix_point = tensor->fix_point,
				       .region = tensor->region,
				       .offset = tensor->offset,
				       .size = tensor_bytes(tensor),
				       .data = tensor->data };
}

static void generate_subgraph(struct netgen_subgraph *subgraph, struct graph *graph,
			      struct obstack *pool, struct plan *plan)
{
	struct code code;

	fit_duration(plan);
	fit_code_size(plan);
	lay_out(graph, pool, plan);
	if (plan->source)
		graph->inputs[0].data = plan->source->data;
	graph_evaluate(graph);
	code = graph_compile(graph, 0, graph->nr_layers);

	*subgraph = (struct netgen_subgraph){ .nr_inputs = graph->nr_inputs,
					      .nr_outputs = graph->nr_outputs,
					      .code = code.words,
					      .code_bytes = code.bytes,
					      .params = graph->params,
					      .duration_us = code.cycles / CYCLES_PER_US };
	for (int i = 0; i < graph->nr_inputs; i++)
		subgraph->inputs[i] = describe(&graph->inputs[i]);
	for (int i = 0; i < graph->nr_outputs; i++)
		subgraph->outputs[i] = describe(graph->outputs[i]);
}

static bool complete_config(struct netgen_config *config)
{
	struct dpu_target target;

	config->fingerprint = config->fingerprint ?: NETGEN_B4096;
	config->duration_us = config->duration_us ?: 500;
	config->channels = config->channels ?: (int)MIN(10 + sqrt(config->duration_us) / 2, 64);
	config->inputs = config->inputs ?: 1;
	config->outputs = config->outputs ?: 1;
	config->subgraphs = config->subgraphs ?: 1;

	return !dpu_target_init(&target, config->fingerprint) &&
	       (target.features & NEEDED_FEATURES) == NEEDED_FEATURES &&
	       config->duration_us <= NETGEN_MAX_US && config->params <= NETGEN_MAX_PARAMS &&
	       config->code_bytes <= NETGEN_MAX_CODE_BYTES && config->channels >= 4 &&
	       config->channels <= 64 && config->inputs <= NETGEN_MAX_TENSORS &&
	       config->outputs <= NETGEN_MAX_TENSORS && config->subgraphs <= NETGEN_MAX_SUBGRAPHS;
}

int netgen_generate(const struct netgen_config *wanted, struct netgen_model **model)
{
	struct graph graphs[NETGEN_MAX_SUBGRAPHS];
	struct netgen_config config = *wanted;
	struct owned_model *owned;

	if (!complete_config(&config))
		return -EINVAL;
	owned = calloc(1, sizeof(*owned));
	if (!owned)
		err(1, "netgen");
	obstack_init(&owned->pool);
	owned->model.fingerprint = config.fingerprint;
	owned->model.nr_subgraphs = config.subgraphs;

	for (unsigned int i = 0; i < config.subgraphs; i++) {
		int blocks = (int)MIN(MAX(sqrt(config.duration_us) * 0.6, 3), 60);
		struct plan plan = { .config = &config,
				     .seed = config.seed * NETGEN_MAX_SUBGRAPHS + i,
				     .source = i ? graphs[i - 1].outputs[0] : NULL,
				     .area = config.duration_us,
				     .blocks = blocks,
				     .shrink_every = blocks / 3,
				     .tile_width = MAX_TILE_WIDTH };

		generate_subgraph(&owned->model.subgraphs[i], &graphs[i], &owned->pool, &plan);
	}
	xmodel_write(&owned->model, graphs, config.layer_code);
	*model = &owned->model;
	return 0;
}

void netgen_free(struct netgen_model *model)
{
	struct owned_model *owned = (struct owned_model *)model;

	if (owned)
		obstack_free(&owned->pool, NULL);
	free(owned);
}
