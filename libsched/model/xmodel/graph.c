// SPDX-License-Identifier: MIT
/*
 * This file turns a model's names into pointers, and puts operators and subgraphs in data-flow
 * order.
 */
#include "libsched/model/xmodel/internal.h"

/* Compilers write two levels below the root, and a dozen attributes on a tensor. */
#define MAX_DEPTH 16
#define MAX_TENSOR_ATTRS 256

struct edge {
	size_t from, to;
};

/**
 * struct graph - what is needed while the names are resolved
 * @file: This is the description that is being filled in.
 * @pb: This is the file's protobuf message.
 * @names: This finds an operator by its name.
 * @subgraphs: These are the subgraphs, in the file's order.
 * @edges: Each edge leads from a producer to a consumer. They join operators at first, and
 *	subgraphs later.
 * @n_edges: This is the length of @edges.
 */
struct graph {
	struct model_file *file;
	const Xir__Graph *pb;
	struct xmodel_name *names;
	struct model_subgraph *subgraphs;
	struct edge *edges;
	size_t n_edges;
};

static struct model_op *find_op(const struct graph *g, const char *name)
{
	const struct xmodel_name *found = xmodel_find_name(g->names, g->file->n_ops, name);

	return found ? found->item : NULL;
}

static int index_ops(struct graph *g)
{
	struct model_file *file = g->file;
	const char *twice;

	file->n_ops = g->pb->n_ops;
	file->ops = arena_array(file->arena, file->n_ops, sizeof(*file->ops));
	g->names = arena_array(file->arena, file->n_ops, sizeof(*g->names));
	if (!file->ops || !g->names)
		return xmodel_failure(file);

	for (size_t i = 0; i < file->n_ops; i++) {
		struct model_op *op = &file->ops[i];
		const Xir__Op *pb = g->pb->ops[i];

		if (!pb->output)
			return damaged("op " NAME " has no output", pb->name);
		/* Each consumer of the tensor may search its attributes. */
		if (pb->output->n_attrs > MAX_TENSOR_ATTRS)
			return error_set(-EFBIG, "tensor " NAME " has more than %d attributes",
					 pb->output->name, MAX_TENSOR_ATTRS);
		for (size_t a = 0; a < pb->n_args; a++)
			op->n_inputs += pb->args[a]->n_ops;
		g->n_edges += op->n_inputs;
		g->names[i] = (struct xmodel_name){ pb->name, op };
	}
	twice = xmodel_sort_names(g->names, file->n_ops);
	return twice ? damaged("two ops are named " NAME, twice) : 0;
}

static int link_ops(struct graph *g)
{
	struct model_file *file = g->file;
	struct model_op **input = arena_array(file->arena, g->n_edges, sizeof(void *));
	struct edge *edge = arena_array(file->arena, g->n_edges, sizeof(*edge));

	if (!input || !edge)
		return xmodel_failure(file);
	g->edges = edge;

	for (size_t i = 0; i < file->n_ops; i++) {
		const Xir__Op *pb = g->pb->ops[i];

		file->ops[i].inputs = input;
		for (size_t a = 0; a < pb->n_args; a++) {
			for (size_t k = 0; k < pb->args[a]->n_ops; k++) {
				*input = find_op(g, pb->args[a]->ops[k]);
				if (!*input)
					return damaged("op " NAME " reads the missing op " NAME,
						       pb->name, pb->args[a]->ops[k]);
				*edge++ = (struct edge){ *input++ - file->ops, i };
			}
		}
	}
	return 0;
}

static int claim_ops(struct graph *g, struct model_subgraph *subgraph, char *const *names, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		struct model_op *op = find_op(g, names[i]);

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
static int claim_layer(struct graph *g, struct model_subgraph *subgraph, const Xir__Layer *top)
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
		child = xmodel_unpack(g->file, &xir__layer__descriptor, bytes->data, bytes->len);
		if (!child)
			return xmodel_failure(g->file);
		path[depth].layer = child;
		path[depth].next = 0;
		err = claim_ops(g, subgraph, child->ops, child->n_ops);
	}
	return err;
}

static int index_subgraphs(struct graph *g)
{
	struct model_file *file = g->file;

	file->n_subgraphs = g->pb->root->n_children;
	g->subgraphs = arena_array(file->arena, file->n_subgraphs, sizeof(*g->subgraphs));
	if (!g->subgraphs)
		return xmodel_failure(file);

	for (size_t i = 0; i < file->n_subgraphs; i++) {
		const Xir__Subgraph *pb = g->pb->root->children[i];
		struct model_subgraph *subgraph = &g->subgraphs[i];
		int err = claim_ops(g, subgraph, pb->ops, pb->n_ops);

		for (size_t k = 0; !err && k < pb->n_children; k++)
			err = claim_layer(g, subgraph, pb->children[k]);
		if (err)
			return err;
		subgraph->name = pb->name;
		subgraph->device = xmodel_device_of(pb);
		subgraph->ops = arena_array(file->arena, subgraph->n_ops, sizeof(void *));
		if (!subgraph->ops)
			return xmodel_failure(file);
		/* This counts up again as order_ops() fills the list. */
		subgraph->n_ops = 0;
	}
	for (size_t i = 0; i < file->n_ops; i++)
		if (!file->ops[i].subgraph)
			return damaged("op " NAME " is in no subgraph", g->pb->ops[i]->name);
	return 0;
}

/*
 * Sorts nodes 0 to @n - 1 so that every edge leads forwards (Kahn's algorithm). Returns them, or
 * NULL with the cause in @err.
 */
static size_t *sort_nodes(struct graph *g, size_t n, const char *what, int *err)
{
	struct arena *arena = g->file->arena;
	struct {
		size_t waits_for, first_edge;
	} *nodes = arena_array(arena, n, sizeof(*nodes));
	/*
	 * This links the edges that leave one node. Edges count from 1 here, so that 0 ends a list.
	 */
	size_t *next_edge = arena_array(arena, g->n_edges + 1, sizeof(*next_edge));
	size_t *order = arena_array(arena, n, sizeof(*order));
	size_t sorted = 0;

	if (!nodes || !next_edge || !order) {
		*err = xmodel_failure(g->file);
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
	return g->file->ops[op].subgraph - g->subgraphs;
}

static int order_ops(struct graph *g)
{
	int err = 0;
	const size_t *order = sort_nodes(g, g->file->n_ops, "ops", &err);

	for (size_t i = 0; order && i < g->file->n_ops; i++) {
		struct model_subgraph *subgraph = &g->subgraphs[subgraph_index(g, order[i])];

		subgraph->ops[subgraph->n_ops++] = &g->file->ops[order[i]];
	}
	return err;
}

static int order_subgraphs(struct graph *g)
{
	struct model_file *file = g->file;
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

	file->subgraphs = arena_array(file->arena, file->n_subgraphs, sizeof(void *));
	if (!file->subgraphs)
		return xmodel_failure(file);
	order = sort_nodes(g, file->n_subgraphs, "subgraphs", &err);
	for (size_t i = 0; order && i < file->n_subgraphs; i++)
		file->subgraphs[i] = &g->subgraphs[order[i]];
	return err;
}

int xmodel_read_graph(struct xmodel *x)
{
	static int (*const steps[])(struct graph *) = {
		index_ops, link_ops, index_subgraphs, order_ops, order_subgraphs,
	};
	struct graph g = { .file = x->file, .pb = x->pb };
	int err = 0;

	for (size_t i = 0; !err && i < sizeof(steps) / sizeof(steps[0]); i++)
		err = steps[i](&g);
	x->subgraphs = g.subgraphs;
	return err;
}
