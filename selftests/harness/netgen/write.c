// SPDX-License-Identifier: MIT
/* Writes graphs as an .xmodel file, with the ops and attributes that the vendor's compiler uses. */
#include "isa/isa.h"
#include "libsched/model/file.h"
#include "message.h"

struct writer {
	struct obstack *pool;
	Xir__Graph *file;
	bool layer_code;
	/* The DPU subgraph being written. */
	int index;
	const struct graph *graph;
	Xir__Subgraph *dpu;
	Xir__Attr *order;
};

#define SET(w, message, type, ...) \
	message_append((w)->pool, message, attrs, attr_##type((w)->pool, __VA_ARGS__))

static char *const nonlinear[] = {
	[ACT_NONE] = "NONE",
	[ACT_RELU] = "RELU",
	[ACT_RELU6] = "RELU6",
	[ACT_LEAKY] = "LEAKYRELU",
};

static char *name_of(struct writer *w, const struct tensor *tensor, const char *suffix)
{
	return message_text(w->pool, "dpu%d_%s%d%s", w->index, tensor->id < 0 ? "input" : "layer",
			    tensor->id < 0 ? -1 - tensor->id : tensor->id, suffix);
}

static void add_arg(struct writer *w, Xir__Op *op, char *name, char *producer)
{
	Xir__Arg *arg = message_new(w->pool, &xir__arg__descriptor);

	arg->name = name;
	message_append(w->pool, arg, ops, producer);
	message_append(w->pool, op, args, arg);
}

/* An op and its output tensor share their name. */
static Xir__Op *add_op(struct writer *w, char *name, char *type, const int32_t *dims, size_t rank)
{
	Xir__Op *op = message_new(w->pool, &xir__op__descriptor);

	op->name = name;
	op->type = type;
	op->output = message_new(w->pool, &xir__tensor__descriptor);
	op->output->name = name;
	op->output->dims = obstack_copy(w->pool, dims, rank * sizeof(*dims));
	op->output->n_dims = rank;
	op->output->type = XIR__TYPE__FIXED;
	op->output->bits = 8;
	message_append(w->pool, w->file, ops, op);
	return op;
}

static Xir__Attr **fix_attrs(struct writer *w, int fix_point, size_t *count)
{
	Xir__Attr *attrs[] = {
		attr_int(w->pool, "fix_point", fix_point),
		attr_int(w->pool, "bit_width", 8),
		attr_flag(w->pool, "if_signed", true),
		attr_text(w->pool, "round_mode", "DPU_ROUND"),
	};

	*count = sizeof(attrs) / sizeof(*attrs);
	return obstack_copy(w->pool, attrs, sizeof(attrs));
}

static Xir__Op *add_tensor_op(struct writer *w, const struct tensor *tensor, const char *suffix,
			      char *type, char *input)
{
	int32_t dims[] = { 1, tensor->size[Y], tensor->size[X], tensor->channels };
	Xir__Op *op = add_op(w, name_of(w, tensor, suffix), type, dims, 4);

	op->output->attrs = fix_attrs(w, tensor->fix_point, &op->output->n_attrs);
	if (input)
		add_arg(w, op, "input", input);
	return op;
}

static void set_address(struct writer *w, Xir__Tensor *out, enum region region, unsigned int offset)
{
	SET(w, out, int, "location", 1);
	SET(w, out, int, "reg_id", region);
	SET(w, out, int, "ddr_addr", (int32_t)offset);
}

static void set_place(struct writer *w, Xir__Tensor *out, const struct tensor *tensor)
{
	int32_t pixel = (tensor->whole ?: tensor)->channels, row = pixel * tensor->size[X];
	int32_t strides[] = { row * tensor->size[Y], row, pixel, 1 };

	if (tensor->on_chip) {
		SET(w, out, int, "location", 0);
		return;
	}
	set_address(w, out, tensor->region, tensor->offset);
	SET(w, out, ints, "stride", strides, 4);
}

static void set_source(struct writer *w, Xir__Op *op)
{
	SET(w, op, text, "data_type", "XINT8");
	SET(w, op, ints, "shape", (int32_t *)op->output->dims, op->output->n_dims);
}

static Xir__Subgraph *add_subgraph(struct writer *w, char *name, char *device)
{
	Xir__Subgraph *subgraph = message_new(w->pool, &xir__subgraph__descriptor);

	subgraph->name = message_text(w->pool, "subgraph_%s", name);
	SET(w, subgraph, text, "device", device);
	message_append(w->pool, w->file->root, children, subgraph);
	return subgraph;
}

static void add_alone(struct writer *w, Xir__Op *op, char *device)
{
	message_append(w->pool, add_subgraph(w, op->name, device), ops, op->name);
}

static Xir__Layer *add_child(struct writer *w, char *name)
{
	Xir__Layer *child = message_new(w->pool, &xir__layer__descriptor);

	child->name = message_text(w->pool, "subgraph_%s", name);
	message_append(w->pool, w->dpu, children, child);
	return child;
}

/* The op that the layers read @tensor from. */
static char *producer_of(struct writer *w, const struct tensor *tensor)
{
	return name_of(w, tensor, tensor->id < 0 ? "_upload" : "");
}

/* @source is the float op that feeds it, or NULL for an input of the whole graph. */
static void write_input(struct writer *w, const struct tensor *tensor, char *source)
{
	Xir__Op *op = add_tensor_op(w, tensor, "", source ? "float2fix" : "data-fix", source);

	if (source)
		op->attrs = fix_attrs(w, tensor->fix_point, &op->n_attrs);
	else
		set_source(w, op);
	add_alone(w, op, source ? "CPU" : "USER");
	op = add_tensor_op(w, tensor, "_upload", "upload", op->name);
	set_place(w, op->output, tensor);
	message_append(w->pool, add_child(w, op->name), ops, op->name);
}

/* Returns the name of its float form. */
static char *write_output(struct writer *w, const struct tensor *tensor)
{
	Xir__Op *op = add_tensor_op(w, tensor, "_download", "download", producer_of(w, tensor));

	message_append(w->pool, add_child(w, op->name), ops, op->name);
	op = add_tensor_op(w, tensor, "_float", "fix2float", op->name);
	op->attrs = op->output->attrs;
	op->n_attrs = op->output->n_attrs;
	op->output->n_attrs = 0;
	op->output->type = XIR__TYPE__FLOAT;
	op->output->bits = 32;
	add_alone(w, op, "CPU");
	return op->name;
}

static char *write_constant(struct writer *w, Xir__Layer *child, Xir__Op *op, int fix_point,
			    unsigned int offset)
{
	set_source(w, op);
	SET(w, op, blob, "data", NULL, 0);
	op->output->attrs = fix_attrs(w, fix_point, &op->output->n_attrs);
	set_address(w, op->output, REGION_CONST, offset);
	message_append(w->pool, child, ops, op->name);
	return op->name;
}

static void write_weights(struct writer *w, Xir__Layer *child, const struct layer *layer,
			  char *names[2])
{
	int32_t dims[] = { layer->kind == LAYER_CONV ? layer->out.channels : 1, layer->kernel[Y],
			   layer->kernel[X], layer->in[0]->channels };
	int product = layer->out.fix_point + layer->shift_cut;
	Xir__Op *op;

	op = add_op(w, name_of(w, &layer->out, "_weights"), "const-fix", dims, 4);
	names[0] = write_constant(w, child, op, product - layer->in[0]->fix_point, layer->weights);
	op = add_op(w, name_of(w, &layer->out, "_bias"), "const-fix", &layer->out.channels, 1);
	names[1] = write_constant(w, child, op, product + 1 - layer->shift_bias, layer->bias);
}

static void set_window(struct writer *w, Xir__Op *op, const struct layer *layer)
{
	int32_t kernel[] = { layer->kernel[X], layer->kernel[Y] };
	int32_t stride[] = { layer->stride[X], layer->stride[Y] };
	int32_t pad[] = { layer->pad_before[X], layer->pad_after[X], layer->pad_before[Y],
			  layer->pad_after[Y] };

	SET(w, op, ints, "kernel", kernel, 2);
	SET(w, op, ints, "stride", stride, 2);
	SET(w, op, ints, "pad", pad, 4);
	SET(w, op, text, "pad_mode", "FLOOR");
}

static void write_layer(struct writer *w, Xir__Layer *child, const struct layer *layer)
{
	static char *const types[] = {
		[LAYER_CONV] = "conv2d-fix", [LAYER_DEPTHWISE] = "depthwise-conv2d-fix",
		[LAYER_MAX] = "pool-fix",    [LAYER_AVERAGE] = "pool-fix",
		[LAYER_ADD] = "eltwise-fix", [LAYER_CONCAT] = "concat-fix",
	};
	char *constants[2] = {};
	Xir__Op *op;

	if (layer_has_weights(layer))
		write_weights(w, child, layer, constants);
	op = add_tensor_op(w, &layer->out, "", types[layer->kind], producer_of(w, layer->in[0]));
	set_place(w, op->output, &layer->out);
	message_append(w->pool, child, ops, op->name);
	if (layer->in[1])
		message_append(w->pool, op->args[0], ops, producer_of(w, layer->in[1]));
	else
		set_window(w, op, layer);

	if (layer->kind == LAYER_CONCAT) {
		SET(w, op, int, "axis", 3);
		return;
	}
	SET(w, op, text, "nonlinear", nonlinear[layer->activation]);
	if (layer_has_weights(layer)) {
		add_arg(w, op, "weights", constants[0]);
		add_arg(w, op, "bias", constants[1]);
	} else if (layer->kind == LAYER_ADD) {
		SET(w, op, text, "type", "ADD");
	} else {
		SET(w, op, text, "type", layer->kind == LAYER_MAX ? "MAX" : "AVG");
	}
}

static void write_stage(struct writer *w, int first)
{
	const struct layer *layers = w->graph->layers;
	int end = stage_end(w->graph, first);
	Xir__Layer *child = add_child(w, name_of(w, &layers[first].out, ""));

	for (int i = first; i < end; i++)
		write_layer(w, child, &layers[i]);
	message_append(w->pool, w->order->value->texts, items, child->name);
	if (w->layer_code && layers[first].kind != LAYER_CONCAT) {
		struct code code = graph_compile(w->graph, first, end);

		SET(w, child, blob, "mc_code", code.words, code.bytes);
	}
}

static void write_regions(struct writer *w)
{
	static char *const keys[] = { "REG_0", "REG_1", "REG_2", "REG_3" };
	static char *const roles[] = { "CONST", "WORKSPACE", "INTERFACE", "INTERFACE" };
	Xir__Attr *size = attr_int_map(w->pool, "reg_id_to_size");
	Xir__Attr *type = attr_text_map(w->pool, "reg_id_to_context_type");
	Xir__Attr *role = attr_text_map(w->pool, "reg_id_to_context_type_v2");
	Xir__Attr *data = attr_blob_map(w->pool, "reg_id_to_parameter_value");
	const size_t *sizes = w->graph->region_size;

	for (int i = 0; i < REGIONS; i++) {
		if (!sizes[i])
			continue;
		map_put_int(w->pool, size, keys[i], (int32_t)sizes[i]);
		map_put_text(w->pool, type, keys[i], i == REGION_CONST ? "CONST" : "DATA");
		map_put_text(w->pool, role, keys[i],
			     i == (int)w->graph->inputs->region ? "INTERFACE" : roles[i]);
	}
	map_put_blob(w->pool, data, keys[REGION_CONST], w->graph->constants, sizes[REGION_CONST]);
	message_append(w->pool, w->dpu, attrs, size);
	message_append(w->pool, w->dpu, attrs, type);
	message_append(w->pool, w->dpu, attrs, data);
	/* Compilers that use the old layout predate this attribute. */
	if (sizes[REGION_OUTPUT])
		message_append(w->pool, w->dpu, attrs, role);
}

/* Returns the name of the first output's float form. */
static char *write_dpu(struct writer *w, const struct netgen_subgraph *subgraph, char *source)
{
	const struct graph *graph = w->graph;
	Xir__Attr *runner = attr_text_map(w->pool, "runner");
	struct dpu_target target;

	dpu_target_init(&target, graph->fingerprint);
	w->dpu = add_subgraph(w, message_text(w->pool, "dpu%d", w->index), "DPU");
	w->order = attr_texts(w->pool, "children_topological_sort");
	message_append(w->pool, w->dpu, attrs, w->order);
	SET(w, w->dpu, u64, "dpu_fingerprint", graph->fingerprint);
	SET(w, w->dpu, text, "dpu_name",
	    message_text(w->pool, "DPUCZDX8G_ISA%d_%s", target.isa, target.name));
	SET(w, w->dpu, text, "debug_mode", w->layer_code ? "function" : "null");
	SET(w, w->dpu, blob, "mc_code", subgraph->code, subgraph->code_bytes);
	map_put_text(w->pool, runner, "run", "libvart-dpu-runner.so");
	message_append(w->pool, w->dpu, attrs, runner);
	write_regions(w);

	for (int i = 0; i < graph->nr_inputs; i++)
		write_input(w, &graph->inputs[i], i ? NULL : source);
	for (int first = 0; first < graph->nr_layers; first = stage_end(graph, first))
		write_stage(w, first);
	for (int i = graph->nr_outputs - 1; i >= 0; i--)
		source = write_output(w, graph->outputs[i]);
	return source;
}

void xmodel_write(struct netgen_model *model, const struct graph *graphs, bool layer_code)
{
	struct writer w = { .pool = graphs->pool, .layer_code = layer_code };
	char *source = NULL;

	w.file = message_new(w.pool, &xir__graph__descriptor);
	w.file->name = "netgen";
	w.file->root = message_new(w.pool, &xir__root__descriptor);
	w.file->root->name = "root";
	for (; w.index < (int)model->nr_subgraphs; w.index++) {
		w.graph = &graphs[w.index];
		source = write_dpu(&w, &model->subgraphs[w.index], source);
	}
	model->xmodel = obstack_alloc(w.pool, xir__graph__get_packed_size(w.file));
	model->xmodel_size = xir__graph__pack(w.file, model->xmodel);
}
