// SPDX-License-Identifier: MIT
/* Planning a whole graph. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/dpu/program.h"
#include "libsched/graph/internal.h"
#include "libsched/graph/ops/ops.h"

#define MAX_PLAN_SIZE (1U << 30)
#define MAX_HOST_SIZE (1U << 31)
/* This is a cache line, which also suits any vector instruction. */
#define HOST_ALIGN 64
/* A message names this many missing operators at most. */
#define MAX_NAMED 32

struct planner {
	struct graph *graph;
	const struct model_file *file;
	/* This is NULL for a graph that is only described, and so needs no operators. */
	const struct accelq_model_options *options;
	/* Each operator of the file has an entry, which is NULL if it stays inside a stage. */
	struct graph_value **values;
};

void graph_free(struct graph *graph)
{
	if (!graph)
		return;

	for (size_t i = 0; i < graph->num_stages; i++)
		program_free(graph->stages[i]);
	arena_destroy(graph->arena);
}

static struct graph_value **value_of(const struct planner *p, const struct model_op *op)
{
	return &p->values[op - p->file->ops];
}

static bool is_input(const struct model_op *op)
{
	return !op->n_inputs && (!strcmp(op->type, "data") || !strcmp(op->type, "data-fix"));
}

static int add_value(struct planner *p, const struct model_op *op)
{
	struct graph_value *value = arena_array(p->graph->arena, 1, sizeof(*value));

	if (!value)
		return graph_out_of_memory(p->graph->arena);

	*value_of(p, op) = value;
	return graph_describe_tensor(p->graph->arena, &op->output, &value->info);
}

static int consume(struct planner *p, const struct model_op *op, struct graph_value **value)
{
	*value = *value_of(p, op);
	if (!*value)
		return error_set(
			-ENOEXEC,
			"op " NAME
			" is read from outside its DPU subgraph, but is not one of that subgraph's outputs",
			op->name);

	(*value)->consumed = true;
	return 0;
}

static struct graph_step *add_step(struct planner *p, enum graph_action action,
				   struct graph_slot slot, struct graph_value *value)
{
	struct graph_step *step = &p->graph->steps[p->graph->num_steps++];

	step->action = action;
	step->slot = slot;
	step->value = value;
	return step;
}

/* Moves a value into a stage's tensor, or else plans a copy between the two. */
static int connect(struct planner *p, struct graph_value *value, const struct model_tensor *tensor,
		   struct graph_slot slot, enum graph_action copy)
{
	if (value->info.size != tensor->elements)
		return error_set(-ENOEXEC,
				 "tensor " NAME
				 " has %zu bytes in the graph, but %u bytes in its DPU subgraph",
				 tensor->name, value->info.size, tensor->elements);

	if (value->home == GRAPH_HOST && tensor->bytes == tensor->elements) {
		value->home = GRAPH_STAGE;
		value->slot = slot;
	} else {
		add_step(p, copy, slot, value);
	}
	return 0;
}

static int plan_stage(struct planner *p, const struct model_dpu *dpu)
{
	struct graph_slot slot = { .stage = dpu - p->file->dpus };
	struct graph_value *value;
	int err = 0;

	for (size_t i = 0; i < dpu->n_inputs && !err; i++, slot.tensor++)
		err = consume(p, dpu->inputs[i].op, &value) ?:
			      connect(p, value, &dpu->inputs[i], slot, GRAPH_COPY_IN);

	add_step(p, GRAPH_RUN_STAGE, slot, NULL);

	for (size_t i = 0; i < dpu->n_outputs && !err; i++, slot.tensor++) {
		const struct model_tensor *tensor = &dpu->outputs[i];

		err = add_value(p, tensor->op);
		if (err)
			break;

		/* Only the DPU's side of a download is sure to have the fix point. */
		value = *value_of(p, tensor->op);
		value->info.fix_point = tensor->fix_point;
		value->info.scale = ldexpf(1, -tensor->fix_point);
		err = connect(p, value, tensor, slot, GRAPH_COPY_OUT);
	}
	return err;
}

/* A custom operator replaces a built-in one. */
static const struct accelq_operator *find_operator(const struct accelq_model_options *options,
						   const char *type)
{
	for (unsigned int i = options->num_operators; i--;)
		if (!strcmp(options->operators[i].type, type))
			return &options->operators[i];
	return ops_find(type);
}

bool graph_lacks_operator(const struct accelq_model_options *options, const struct model_op *op)
{
	return !op->subgraph->dpu && !is_input(op) && !find_operator(options, op->type);
}

/* Each type is named once, so that the user learns at once all that must be supplied. */
static int check_operators(const struct planner *p)
{
	const char *missing[MAX_NAMED + 1];
	unsigned int count = 0;

	for (size_t i = 0; i < p->file->n_ops && count <= MAX_NAMED; i++) {
		const struct model_op *op = &p->file->ops[i];
		unsigned int k = 0;

		while (k < count && strcmp(missing[k], op->type) != 0)
			k++;
		if (k == count && graph_lacks_operator(p->options, op))
			missing[count++] = op->type;
	}
	if (count == 1)
		return error_set(-ENOSYS,
				 "the CPU operator " NAME
				 " is not built in, and none was given for it",
				 missing[0]);
	if (!count)
		return 0;

	error_set(-ENOSYS,
		  "these CPU operators are not built in, and none was given for them: '%.60s'",
		  missing[0]);
	for (unsigned int k = 1; k < count; k++)
		error_set(-ENOSYS, k < MAX_NAMED ? "%s, '%.60s'" : "%s, and more", error_get(),
			  missing[k]);
	return -ENOSYS;
}

static int check_operator(const struct planner *p, struct graph_step *step)
{
	const struct accelq_operator *found = find_operator(p->options, step->op.type);
	const char *refusal = NULL;

	step->impl = *found;
	if (found->check)
		refusal = found->check(&step->op, found->data);
	if (refusal)
		return error_set(-ENOEXEC, "operator " NAME " cannot run op " NAME ": %s",
				 step->op.type, step->op.name, refusal);
	return 0;
}

/* An operator with no inputs runs once, here, and leaves no step. */
static int fold(struct planner *p, struct graph_step *step)
{
	void *constant = arena_alloc(p->graph->arena, step->value->info.size);
	int err;

	if (!constant)
		return graph_out_of_memory(p->graph->arena);

	err = p->options ? step->impl.run(&step->op, NULL, constant, step->impl.data) : 0;
	if (err)
		return graph_operator_failed(step, err);

	step->value->home = GRAPH_CONSTANT;
	step->value->constant = constant;
	p->graph->num_steps--;
	return 0;
}

static int plan_op(struct planner *p, const struct model_op *op)
{
	struct graph *graph = p->graph;
	struct graph_step *step;
	int err = add_value(p, op);

	if (err || is_input(op))
		return err;

	step = add_step(p, GRAPH_RUN_OPERATOR, (struct graph_slot){}, *value_of(p, op));
	step->inputs = arena_array(graph->arena, op->n_inputs, sizeof(void *));
	if (!step->inputs)
		return graph_out_of_memory(graph->arena);
	if (op->n_inputs > graph->max_inputs)
		graph->max_inputs = op->n_inputs;

	for (size_t i = 0; i < op->n_inputs && !err; i++)
		err = consume(p, op->inputs[i], &step->inputs[i]);
	if (!err && p->options)
		err = graph_describe_op(graph->arena, op, step) ?: check_operator(p, step);
	return err || op->n_inputs ? err : fold(p, step);
}

static int plan_steps(struct planner *p)
{
	const struct model_file *file = p->file;
	struct graph *graph = p->graph;
	size_t most = 0;
	int err = 0;

	for (size_t i = 0; i < file->n_subgraphs; i++) {
		const struct model_dpu *dpu = file->subgraphs[i]->dpu;

		most += dpu ? dpu->n_inputs + 1 + dpu->n_outputs : file->subgraphs[i]->n_ops;
	}
	graph->steps = arena_array(graph->arena, most, sizeof(*graph->steps));
	graph->stages = arena_array(graph->arena, file->n_dpus, sizeof(void *));
	graph->ports = arena_array(graph->arena, 2 * most, sizeof(void *));
	p->values = arena_array(graph->arena, file->n_ops, sizeof(void *));
	if (arena_error(graph->arena))
		return graph_out_of_memory(graph->arena);

	for (size_t i = 0; i < file->n_subgraphs && !err; i++) {
		const struct model_subgraph *subgraph = file->subgraphs[i];

		if (subgraph->dpu)
			err = plan_stage(p, subgraph->dpu);
		for (size_t k = 0; !subgraph->dpu && k < subgraph->n_ops && !err; k++)
			err = plan_op(p, subgraph->ops[k]);
	}
	return err;
}

static int place_values(struct planner *p)
{
	struct graph *graph = p->graph;

	for (size_t i = 0; i < p->file->n_ops; i++) {
		struct graph_value *value = p->values[i];

		if (!value || value->home != GRAPH_HOST)
			continue;

		value->offset = graph->host_size;
		graph->host_size += (value->info.size + HOST_ALIGN - 1) & -(size_t)HOST_ALIGN;
		if (graph->host_size > MAX_HOST_SIZE)
			return error_set(
				-EFBIG,
				"the tensors of the graph's CPU operators exceed the limit of 2 GiB per job");
	}
	return 0;
}

/* Adds the inputs, or else the results that nothing reads, to @count ports. Returns the sum. */
static size_t list_ports(struct planner *p, bool inputs, size_t count)
{
	for (size_t i = 0; i < p->file->n_subgraphs; i++) {
		const struct model_subgraph *subgraph = p->file->subgraphs[i];

		for (size_t k = 0; k < subgraph->n_ops; k++) {
			const struct model_op *op = subgraph->ops[k];
			struct graph_value *value = *value_of(p, op);

			if (value && (inputs ? is_input(op) : op->n_inputs && !value->consumed))
				p->graph->ports[count++] = value;
		}
	}
	return count;
}

static int load_stages(struct planner *p, struct accelq_device *device,
		       struct accelq_model_info *info)
{
	struct graph *graph = p->graph;

	for (; graph->num_stages < p->file->n_dpus; graph->num_stages++) {
		struct program **stage = &graph->stages[graph->num_stages];
		int err = dpu_program_load(device, &p->file->dpus[graph->num_stages], p->options,
					   stage);

		if (err)
			return err;
		info->num_calls += program_num_calls(*stage);
	}
	return 0;
}

/* On success the caller frees p->graph, which is NULL if the file has no graph. */
static int plan(struct planner *p)
{
	struct arena *arena;
	int err;

	if (!p->file->n_ops && p->file->n_dpus > 1)
		return error_set(
			-EINVAL,
			"no graph connects the file's %zu DPU subgraphs, so choose one of them to load",
			p->file->n_dpus);
	if (!p->file->n_ops)
		return 0;

	arena = arena_create(MAX_PLAN_SIZE);
	p->graph = arena ? arena_array(arena, 1, sizeof(*p->graph)) : NULL;
	if (!p->graph) {
		if (arena)
			arena_destroy(arena);
		return error_errno(-ENOMEM, "cannot prepare the graph");
	}

	p->graph->arena = arena;
	err = (p->options ? check_operators(p) : 0) ?: plan_steps(p) ?: place_values(p);
	if (err)
		graph_free(p->graph);
	return err;
}

int graph_rehearse(const struct model_file *file, const struct accelq_model_options *options)
{
	struct planner p = { .file = file, .options = options };
	int err = plan(&p);

	if (!err)
		graph_free(p.graph);
	return err;
}

int graph_load(struct accelq_device *device, const struct model_file *file,
	       const struct accelq_model_options *options, struct accelq_model_info *info,
	       struct graph **graph)
{
	struct planner p = { .file = file, .options = options };
	int err = plan(&p);

	*graph = NULL;
	if (err || !p.graph)
		return err;

	/* A graph that is all one DPU subgraph needs no thread, and can have fences. */
	if (p.graph->num_steps > 1) {
		info->num_inputs = list_ports(&p, true, 0);
		p.graph->num_ports = list_ports(&p, false, info->num_inputs);
		info->num_outputs = p.graph->num_ports - info->num_inputs;
		err = options ? load_stages(&p, device, info) : 0;
	}
	if (err || p.graph->num_steps == 1)
		graph_free(p.graph);
	else
		*graph = p.graph;
	return err;
}

const struct program *const *graph_stages(const struct graph *graph, size_t *count)
{
	*count = graph->num_stages;
	return (const struct program *const *)graph->stages;
}

const struct accelq_tensor_info *graph_tensor(const struct graph *graph, unsigned int index)
{
	const struct graph_value *value = graph->ports[index];

	if (value->home == GRAPH_STAGE)
		return program_tensor(graph->stages[value->slot.stage], value->slot.tensor);
	return &value->info;
}

int graph_outline(const struct model_file *file, struct accelq_model_info *info,
		  struct graph **graph)
{
	return graph_load(NULL, file, NULL, info, graph);
}

struct accelq_tensor_info graph_outline_tensor(const struct graph *graph,
					       const struct model_file *file, unsigned int index)
{
	const struct graph_value *value = graph->ports[index];

	if (value->home == GRAPH_STAGE)
		return dpu_tensor_layout(&file->dpus[value->slot.stage], value->slot.tensor).info;
	return value->info;
}
