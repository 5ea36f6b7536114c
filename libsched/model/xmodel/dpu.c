// SPDX-License-Identifier: MIT
/* A DPU subgraph's attributes: its code, its regions, and where its tensors lie in them. */
#include <string.h>

#include "libsched/model/xmodel/internal.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "code is used as the file has it");

/* Leaves @code without words if there is none. The arena has aligned them. */
static int read_code(struct model_code *code, const char *name, const Xir__Value *value)
{
	const ProtobufCBinaryData *bytes = value && value->blob ? &value->blob->bytes : NULL;

	if (!bytes)
		return 0;
	if (bytes->len % sizeof(uint32_t))
		return damaged("the code of " NAME " ends inside a word", name);
	*code = (struct model_code){ name, (const void *)bytes->data,
				     bytes->len / sizeof(uint32_t) };
	return 0;
}

static int read_layers(struct model_file *file, const Xir__Subgraph *pb, struct model_dpu *dpu)
{
	const Xir__Value *order = xmodel_attr(pb, "children_topological_sort", TEXTS);
	struct xmodel_name *names;
	size_t n = 0;

	if (!order || !order->texts)
		return 0;
	names = arena_array(file->arena, pb->n_children, sizeof(*names));
	dpu->layers = arena_array(file->arena, pb->n_children, sizeof(*dpu->layers));
	if (!names || !dpu->layers)
		return xmodel_failure(file);

	for (size_t i = 0; i < pb->n_children; i++)
		if (xmodel_attr(pb->children[i], "mc_code", BLOB))
			names[n++] = (struct xmodel_name){ pb->children[i]->name, pb->children[i] };
	if (xmodel_sort_names(names, n))
		return damaged("two layers have the same name");

	for (size_t i = 0; i < order->texts->n_items; i++) {
		struct xmodel_name *found = xmodel_find_name(names, n, order->texts->items[i]);
		struct model_code code = { 0 };
		const Xir__Layer *layer;
		int err;

		if (!found)
			continue;
		layer = found->item;
		if (!layer)
			return damaged("layer " NAME " appears twice in the order of execution",
				       found->name);
		found->item = NULL;
		err = read_code(&code, layer->name, xmodel_attr(layer, "mc_code", BLOB));
		if (err)
			return err;
		if (code.n_words)
			dpu->layers[dpu->n_layers++] = code;
	}
	for (size_t i = 0; i < n; i++)
		if (names[i].item)
			return damaged("layer " NAME " is missing from the order of execution",
				       names[i].name);
	return 0;
}

static int read_sizes(const Xir__Subgraph *pb, struct model_dpu *dpu)
{
	const Xir__Value *sizes = xmodel_attr(pb, "reg_id_to_size", INT_MAP);
	int err = 0;

	if (!sizes || !sizes->int_map)
		return damaged("the sizes of the memory regions are missing");
	for (size_t i = 0; !err && i < sizes->int_map->n_entries; i++) {
		const Xir__IntEntry *entry = sizes->int_map->entries[i];

		err = model_dpu_set_size(dpu, entry->key, entry->value);
	}
	return err;
}

static int read_roles(const Xir__Subgraph *pb, struct model_dpu *dpu)
{
	const Xir__Value *types = xmodel_attr(pb, "reg_id_to_context_type_v2", TEXT_MAP);
	int err = 0;

	if (!types)
		types = xmodel_attr(pb, "reg_id_to_context_type", TEXT_MAP);
	if (!types || !types->text_map)
		return damaged("the types of the memory regions are missing");
	for (size_t i = 0; !err && i < types->text_map->n_entries; i++) {
		const Xir__TextEntry *entry = types->text_map->entries[i];

		err = model_dpu_set_type(dpu, entry->key, entry->value);
	}
	return err;
}

static int read_constants(const Xir__Subgraph *pb, struct model_dpu *dpu)
{
	const Xir__Value *values = xmodel_attr(pb, "reg_id_to_parameter_value", BLOB_MAP);
	size_t n = values && values->blob_map ? values->blob_map->n_entries : 0;
	int err = 0;

	for (size_t i = 0; !err && i < n; i++) {
		const Xir__BlobEntry *entry = values->blob_map->entries[i];
		const Xir__Blob *blob = entry->value;

		err = model_dpu_set_contents(dpu, entry->key, blob ? blob->bytes.data : NULL,
					     blob ? blob->bytes.len : 0);
	}
	return err ?: model_dpu_check_regions(dpu);
}

/* @inner is the tensor on the DPU's side of an upload or download, which alone has an address. */
static int read_tensor(struct model_dpu *dpu, struct model_tensor *t, const Xir__Tensor *inner,
		       enum model_role role)
{
	const Xir__Value *fix_point = xmodel_attr(inner, "fix_point", I32);
	const Xir__Value *reg = xmodel_attr(inner, "reg_id", I32);
	const Xir__Value *addr = xmodel_attr(inner, "ddr_addr", I32);
	const Xir__Value *stride = xmodel_attr(inner, "stride", INTS);
	const Xir__IntList *strides = stride ? stride->ints : NULL;
	const struct accelq_subgraph_tensor from = {
		.name = t->op->output.name,
		.num_dims = inner->n_dims,
		.shape = (const int32_t *)inner->dims,
		.strides = strides ? strides->items : NULL,
		.fix_point = fix_point ? fix_point->i32 : 0,
		.region = reg && addr ? reg->i32 : -1,
		.offset = addr ? addr->i32 : 0,
	};

	if (inner->bits != 8)
		return error_set(-ENOEXEC, "tensor " NAME " has %d-bit elements, not int8",
				 from.name, inner->bits);
	if (strides && inner->n_dims && strides->n_items != inner->n_dims)
		return damaged("tensor " NAME " has %zu strides for %zu dimensions", from.name,
			       strides->n_items, inner->n_dims);
	return model_dpu_set_tensor(dpu, t, &from, role);
}

static int read_tensors(struct xmodel *x, struct model_dpu *dpu, enum model_role role,
			struct model_tensor **list, size_t *n)
{
	const char *type = role == MODEL_INPUTS ? "upload" : "download";
	const struct model_subgraph *subgraph = dpu->subgraph;
	struct model_tensor *t;

	for (size_t i = 0; i < subgraph->n_ops; i++)
		*n += !strcmp(subgraph->ops[i]->type, type);
	t = arena_array(x->file->arena, *n, sizeof(*t));
	if (!t)
		return xmodel_failure(x->file);
	*list = t;

	for (size_t i = 0; i < subgraph->n_ops; i++) {
		const struct model_op *op = subgraph->ops[i], *inner;
		int err;

		if (strcmp(op->type, type) != 0)
			continue;
		if (op->n_inputs != 1)
			return damaged("%s " NAME " has %zu inputs instead of 1", type, op->name,
				       op->n_inputs);
		t->op = role == MODEL_INPUTS ? op->inputs[0] : op;
		inner = role == MODEL_INPUTS ? op : op->inputs[0];
		err = read_tensor(dpu, t++, xmodel_op_pb(x, inner)->output, role);
		if (err)
			return err;
	}
	return 0;
}

static int read_memory(struct xmodel *x, const Xir__Subgraph *pb, struct model_dpu *dpu)
{
	int err = read_sizes(pb, dpu) ?: read_roles(pb, dpu) ?: read_constants(pb, dpu);

	if (!err)
		err = read_tensors(x, dpu, MODEL_INPUTS, &dpu->inputs, &dpu->n_inputs);
	if (!err)
		err = read_tensors(x, dpu, MODEL_OUTPUTS, &dpu->outputs, &dpu->n_outputs);
	return err ?: model_dpu_finish(dpu);
}

int xmodel_read_dpu(struct xmodel *x, struct model_dpu *dpu)
{
	const Xir__Subgraph *pb = xmodel_subgraph_pb(x, dpu->subgraph);
	int err = read_code(&dpu->code, pb->name, xmodel_attr(pb, "mc_code", BLOB));

	if (err)
		return err;
	if (!dpu->code.n_words)
		return damaged("there is no code");
	dpu->fingerprint = xmodel_attr(pb, "dpu_fingerprint", U64)->u64;
	return read_memory(x, pb, dpu) ?: read_layers(x->file, pb, dpu);
}
