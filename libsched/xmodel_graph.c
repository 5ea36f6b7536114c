// SPDX-License-Identifier: MIT
/* Turns the names in a file into pointers, and puts ops and subgraphs in data-flow order. */
#include <stdlib.h>
#include <string.h>

#include "libsched/xmodel_priv.h"

/* Compilers write two levels below the root, and a dozen attributes on a tensor. */
#define MAX_DEPTH 16
#define MAX_TENSOR_ATTRS 256

struct edge {
	size_t from, to;
};

struct graph {
	struct xmodel *model;
	struct xmodel_name *names; /* of the ops */
	struct xmodel_subgraph *subgraphs; /* in the file's order */
	struct edge *edges; /* from producer to consumer, first of ops and later of subgraphs */
	size_t n_edges;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct xmodel_name *)a)->name, ((const struct xmodel_name *)b)->name);
}

const char *xmodel_sort_names(struct xmodel_name *names, size_t n)
{
	qsort(names, n, sizeof(*names), compare_names);
	for (size_t i = 1; i < n; i++)
		if (!compare_names(&names[i - 1], &names[i]))
			return names[i].name;
	return NULL;
}

struct xmodel_name *xmodel_find_name(struct xmodel_name *names, size_t n, const char *name)
{
	const struct xmodel_name key = { .name = name };

	return bsearch(&key, names, n, sizeof(*names), compare_names);
}

static struct xmodel_op *find_op(const struct graph *g, const char *name)
{
	const struct xmodel_name *found = xmodel_find_name(g->names, g->model->n_ops, name);

	return found ? found->item : NULL;
}

static int index_ops(struct graph *g)
{
	struct xmodel *model = g->model;
	const char *twice;

	model->n_ops = model->pb->n_ops;
	model->ops = arena_array(model->arena, model->n_ops, sizeof(*model->ops));
	g->names = arena_array(model->arena, model->n_ops, sizeof(*g->names));
	if (!model->ops || !g->names)
		return xmodel_failure(model);

	for (size_t i = 0; i < model->n_ops; i++) {
		struct xmodel_op *op = &model->ops[i];
		const Xir__Op *pb = model->pb->ops[i];

		if (!pb->output)
			return damaged("op " NAME " has no output", pb->name);
		/* Each consumer may search them. */
		if (pb->output->n_attrs > MAX_TENSOR_ATTRS)
			return error_set(-EFBIG, "tensor " NAME " has more than %d attributes",
					 pb->output->name, MAX_TENSOR_ATTRS);
		op->pb = pb;
		for (size_t a = 0; a < pb->n_args; a++)
			op->n_inputs += pb->args[a]->n_ops;
		g->n_edges += op->n_inputs;
		g->names[i] = (struct xmodel_name){ pb->name, op };
	}
	twice = xmodel_sort_names(g->names, model->n_ops);
	return twice ? damaged("two ops are named " NAME, twice) : 0;
}

static int link_ops(struct graph *g)
{
	struct xmodel *model = g->model;
	struct xmodel_op **input = arena_array(model->arena, g->n_edges, sizeof(void *));
	struct edge *edge = arena_array(model->arena, g->n_edges, sizeof(*edge));

	if (!input || !edge)
		return xmodel_failure(model);
	g->edges = edge;

	for (size_t i = 0; i < model->n_ops; i++) {
		const Xir__Op *pb = model->ops[i].pb;

		model->ops[i].inputs = input;
		for (size_t a = 0; a < pb->n_args; a++) {
			for (size_t k = 0; k < pb->args[a]->n_ops; k++) {
				*input = find_op(g, pb->args[a]->ops[k]);
				if (!*input)
					return damaged("op " NAME " reads the missing op " NAME,
						       pb->name, pb->args[a]->ops[k]);
				*edge++ = (struct edge){ *input++ - model->ops, i };
			}
		}
	}
	return 0;
}

static int claim_ops(struct graph *g, struct xmodel_subgraph *subgraph, char *const *names,
		     size_t n)
{
	for (size_t i = 0; i < n; i++) {
		struct xmodel_op *op = find_op(g, names[i]);

		if (!op)
			return damaged("a subgraph lists the missing op " NAME, names[i]);
		if (op->subgraph && op->subgraph != subgraph)
			return damaged("op " NAME " is in two subgraphs", names[i]);
		subgraph->n_ops += !op->subgraph;
		op->subgraph = subgraph;
	}
	return 0;
}

/* Walks the tree below @top, decoding each level as it gets there. */
static int claim_layer(struct graph *g, struct xmodel_subgraph *subgraph, const Xir__Layer *top)
{
	struct {
		const Xir__Layer *layer;
		size_t next;
	} path[MAX_DEPTH - 1] = { { top, 0 } };
	int err = claim_ops(g, subgraph, top->ops, top->n_ops);

	for (int depth = 0; !err && depth >= 0;) {
		const ProtobufCBinaryData *bytes;
		const Xir__Layer *child;

		if (path[depth].next == path[depth].layer->n_children) {
			depth--;
			continue;
		}
		bytes = &path[depth].layer->children[path[depth].next++];
		if (++depth == MAX_DEPTH - 1)
			return error_set(-EFBIG, "subgraphs are nested more than %d deep",
					 MAX_DEPTH);
		child = xmodel_unpack(g->model, &xir__layer__descriptor, bytes->data, bytes->len);
		if (!child)
			return xmodel_failure(g->model);
		path[depth].layer = child;
		path[depth].next = 0;
		err = claim_ops(g, subgraph, child->ops, child->n_ops);
	}
	return err;
}

static int index_subgraphs(struct graph *g)
{
	struct xmodel *model = g->model;

	model->n_subgraphs = model->pb->root->n_children;
	g->subgraphs = arena_array(model->arena, model->n_subgraphs, sizeof(*g->subgraphs));
	if (!g->subgraphs)
		return xmodel_failure(model);

	for (size_t i = 0; i < model->n_subgraphs; i++) {
		const Xir__Subgraph *pb = model->pb->root->children[i];
		struct xmodel_subgraph *subgraph = &g->subgraphs[i];
		int err = claim_ops(g, subgraph, pb->ops, pb->n_ops);

		for (size_t k = 0; !err && k < pb->n_children; k++)
			err = claim_layer(g, subgraph, pb->children[k]);
		if (err)
			return err;
		subgraph->pb = pb;
		subgraph->device = xmodel_device_of(pb);
		subgraph->ops = arena_array(model->arena, subgraph->n_ops, sizeof(void *));
		if (!subgraph->ops)
			return xmodel_failure(model);
		/* Counts up again as order_ops() fills the list. */
		subgraph->n_ops = 0;
	}
	for (size_t i = 0; i < model->n_ops; i++)
		if (!model->ops[i].subgraph)
			return damaged("op " NAME " is in no subgraph", model->ops[i].pb->name);
	return 0;
}

/*
 * Sorts nodes 0 to @n - 1 so that every edge leads forwards (Kahn's algorithm). Returns them, or
 * NULL with the cause in @err.
 */
static size_t *sort_nodes(struct graph *g, size_t n, const char *what, int *err)
{
	struct arena *arena = g->model->arena;
	struct {
		size_t waits_for, first_edge;
	} *nodes = arena_array(arena, n, sizeof(*nodes));
	/* Links the edges that leave one node. Edges count from 1 here, so that 0 ends a list. */
	size_t *next_edge = arena_array(arena, g->n_edges + 1, sizeof(*next_edge));
	size_t *order = arena_array(arena, n, sizeof(*order));
	size_t sorted = 0;

	if (!nodes || !next_edge || !order) {
		*err = xmodel_failure(g->model);
		return NULL;
	}
	for (size_t e = g->n_edges; e; e--) {
		const struct edge *edge = &g->edges[e - 1];

		next_edge[e] = nodes[edge->from].first_edge;
		nodes[edge->from].first_edge = e;
		nodes[edge->to].waits_for++;
	}
	for (size_t i = 0; i < n; i++)
		if (!nodes[i].waits_for)
			order[sorted++] = i;
	for (size_t i = 0; i < sorted; i++)
		for (size_t e = nodes[order[i]].first_edge; e; e = next_edge[e])
			if (!--nodes[g->edges[e - 1].to].waits_for)
				order[sorted++] = g->edges[e - 1].to;
	if (sorted < n) {
		*err = damaged("its %s form a cycle", what);
		return NULL;
	}
	return order;
}

static size_t subgraph_index(const struct graph *g, size_t op)
{
	return g->model->ops[op].subgraph - g->subgraphs;
}

static int order_ops(struct graph *g)
{
	int err = 0;
	const size_t *order = sort_nodes(g, g->model->n_ops, "ops", &err);

	for (size_t i = 0; order && i < g->model->n_ops; i++) {
		struct xmodel_subgraph *subgraph = &g->subgraphs[subgraph_index(g, order[i])];

		subgraph->ops[subgraph->n_ops++] = &g->model->ops[order[i]];
	}
	return err;
}

static int order_subgraphs(struct graph *g)
{
	struct xmodel *model = g->model;
	const size_t *order;
	size_t crossing = 0;
	int err = 0;

	for (size_t e = 0; e < g->n_edges; e++) {
		struct edge edge = { subgraph_index(g, g->edges[e].from),
				     subgraph_index(g, g->edges[e].to) };

		if (edge.from != edge.to)
			g->edges[crossing++] = edge;
	}
	g->n_edges = crossing;

	model->subgraphs = arena_array(model->arena, model->n_subgraphs, sizeof(void *));
	if (!model->subgraphs)
		return xmodel_failure(model);
	order = sort_nodes(g, model->n_subgraphs, "subgraphs", &err);
	for (size_t i = 0; order && i < model->n_subgraphs; i++)
		model->subgraphs[i] = &g->subgraphs[order[i]];
	return err;
}

int xmodel_read_graph(struct xmodel *model)
{
	static int (*const steps[])(struct graph *) = {
		index_ops, link_ops, index_subgraphs, order_ops, order_subgraphs,
	};
	struct graph g = { .model = model };
	int err = 0;

	for (size_t i = 0; !err && i < sizeof(steps) / sizeof(steps[0]); i++)
		err = steps[i](&g);
	return err;
}
