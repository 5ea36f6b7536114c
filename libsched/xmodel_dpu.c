// SPDX-License-Identifier: MIT
/* A DPU subgraph's attributes: its code, its regions, and where its tensors lie in them. */
#include <stdlib.h>
#include <string.h>

#include "libsched/include/accelq_subgraph.h"
#include "libsched/xmodel_priv.h"

/* An instruction's offset has 29 bits. */
#define MAX_REGION_SIZE (1u << 29)
#define MAX_FIX_POINT 64

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "code is used as the file has it");

/* Leaves @code without words if there is none. The arena has aligned them. */
static int read_code(struct xmodel_code *code, const char *name, const Xir__Value *value)
{
	const ProtobufCBinaryData *bytes = value && value->blob ? &value->blob->bytes : NULL;

	if (!bytes)
		return 0;
	if (bytes->len % sizeof(uint32_t))
		return damaged("the code of " NAME " ends inside a word", name);
	*code = (struct xmodel_code){ name, (const void *)bytes->data,
				      bytes->len / sizeof(uint32_t) };
	return 0;
}

static int read_layers(struct xmodel *model, struct xmodel_dpu *dpu)
{
	const Xir__Subgraph *pb = dpu->subgraph->pb;
	const Xir__Value *order = xmodel_attr(pb, "children_topological_sort", TEXTS);
	struct xmodel_name *names;
	size_t n = 0;

	if (!order || !order->texts)
		return 0;
	names = arena_array(model->arena, pb->n_children, sizeof(*names));
	dpu->layers = arena_array(model->arena, pb->n_children, sizeof(*dpu->layers));
	if (!names || !dpu->layers)
		return xmodel_failure(model);

	for (size_t i = 0; i < pb->n_children; i++)
		if (xmodel_attr(pb->children[i], "mc_code", BLOB))
			names[n++] = (struct xmodel_name){ pb->children[i]->name, pb->children[i] };
	if (xmodel_sort_names(names, n))
		return damaged("two layers have the same name");

	for (size_t i = 0; i < order->texts->n_items; i++) {
		struct xmodel_name *found = xmodel_find_name(names, n, order->texts->items[i]);
		struct xmodel_code code = { 0 };
		const Xir__Layer *layer;
		int err;

		if (!found)
			continue;
		layer = found->item;
		if (!layer)
			return damaged("layer " NAME " is to run twice", found->name);
		found->item = NULL;
		err = read_code(&code, layer->name, xmodel_attr(layer, "mc_code", BLOB));
		if (err)
			return err;
		if (code.n_words)
			dpu->layers[dpu->n_layers++] = code;
	}
	for (size_t i = 0; i < n; i++)
		if (names[i].item)
			return damaged("layer " NAME " has no place in the order", names[i].name);
	return 0;
}

/* The region that a key such as "REG_2" names, or NULL with the error set. */
static struct xmodel_region *find_region(struct xmodel_dpu *dpu, const char *key)
{
	if (strncmp(key, "REG_", 4) || key[4] < '0' || key[4] >= '0' + XMODEL_REGIONS || key[5]) {
		damaged("the DPU has no region " NAME, key);
		return NULL;
	}
	return &dpu->regions[key[4] - '0'];
}

static int set_size(struct xmodel_dpu *dpu, const char *key, int32_t size)
{
	struct xmodel_region *region = find_region(dpu, key);

	if (!region)
		return -ENOEXEC;
	if ((uint32_t)size > MAX_REGION_SIZE)
		return damaged("%s has %d bytes, and the DPU reaches 512 MiB", key, size);
	region->size = size;
	return 0;
}

/* Interface regions get their roles from the tensors in them. */
static int set_role(struct xmodel_dpu *dpu, const char *key, const char *type)
{
	struct xmodel_region *region = find_region(dpu, key);

	if (!region)
		return -ENOEXEC;
	if (!strcmp(type, "CONST"))
		region->roles = XMODEL_CONST;
	else if (strcmp(type, "INTERFACE") != 0)
		region->roles = XMODEL_WORKSPACE;
	return 0;
}

static int set_contents(struct xmodel_dpu *dpu, const char *key, const void *data, size_t size)
{
	struct xmodel_region *region = find_region(dpu, key);

	if (!region)
		return -ENOEXEC;
	if (!size)
		return 0;
	if (region->roles != XMODEL_CONST)
		return damaged("%s has contents but is not constant", key);
	if (size < region->size)
		return damaged("%s has %zu of its %u bytes", key, size, region->size);
	region->data = data;
	return 0;
}

static int check_regions(struct xmodel_dpu *dpu)
{
	for (unsigned int r = 0; r < XMODEL_REGIONS; r++) {
		struct xmodel_region *region = &dpu->regions[r];

		if (!region->size)
			*region = (struct xmodel_region){ 0 };
		if (region->roles == XMODEL_CONST && !region->data)
			return damaged("REG_%u is constant but has no contents", r);
	}
	return 0;
}

static int read_sizes(struct xmodel_dpu *dpu)
{
	const Xir__Value *sizes = xmodel_attr(dpu->subgraph->pb, "reg_id_to_size", INT_MAP);
	int err = 0;

	if (!sizes || !sizes->int_map)
		return damaged("no region sizes");
	for (size_t i = 0; !err && i < sizes->int_map->n_entries; i++) {
		const Xir__IntEntry *entry = sizes->int_map->entries[i];

		err = set_size(dpu, entry->key, entry->value);
	}
	return err;
}

static int read_roles(struct xmodel_dpu *dpu)
{
	const Xir__Subgraph *pb = dpu->subgraph->pb;
	const Xir__Value *types = xmodel_attr(pb, "reg_id_to_context_type_v2", TEXT_MAP);
	int err = 0;

	if (!types)
		types = xmodel_attr(pb, "reg_id_to_context_type", TEXT_MAP);
	if (!types || !types->text_map)
		return damaged("no region types");
	for (size_t i = 0; !err && i < types->text_map->n_entries; i++) {
		const Xir__TextEntry *entry = types->text_map->entries[i];

		err = set_role(dpu, entry->key, entry->value);
	}
	return err;
}

static int read_constants(struct xmodel_dpu *dpu)
{
	const Xir__Value *values =
		xmodel_attr(dpu->subgraph->pb, "reg_id_to_parameter_value", BLOB_MAP);
	size_t n = values && values->blob_map ? values->blob_map->n_entries : 0;
	int err = 0;

	for (size_t i = 0; !err && i < n; i++) {
		const Xir__BlobEntry *entry = values->blob_map->entries[i];
		const Xir__Blob *blob = entry->value;

		err = set_contents(dpu, entry->key, blob ? blob->bytes.data : NULL,
				   blob ? blob->bytes.len : 0);
	}
	return err ?: check_regions(dpu);
}

static int set_shape(struct xmodel_tensor *t, const struct accelq_subgraph_tensor *from)
{
	uint64_t elements = 1, bytes = 1;

	if (!from->num_dims || from->num_dims > XMODEL_MAX_DIMS)
		return damaged("tensor " NAME " has %zu dimensions", t->name, from->num_dims);

	t->n_dims = from->num_dims;
	for (size_t d = t->n_dims; d--;) {
		t->shape[d] = from->shape[d];
		t->strides[d] = from->strides ? (uint32_t)from->strides[d] : elements;
		if (!t->shape[d] || t->shape[d] > MAX_REGION_SIZE / elements)
			return damaged("tensor " NAME " is empty or over 512 MiB", t->name);
		elements *= t->shape[d];
		bytes += (uint64_t)(t->shape[d] - 1) * t->strides[d];
		if (bytes > MAX_REGION_SIZE || bytes < elements)
			return damaged("tensor " NAME " has impossible strides", t->name);
	}
	t->elements = elements;
	t->bytes = bytes;
	return 0;
}

static int set_tensor(struct xmodel_dpu *dpu, struct xmodel_tensor *t,
		      const struct accelq_subgraph_tensor *from, enum xmodel_role role)
{
	struct xmodel_region *region;
	int err;

	t->name = from->name;
	err = set_shape(t, from);
	if (err)
		return err;
	t->fix_point = from->fix_point;
	if (t->fix_point < -MAX_FIX_POINT || t->fix_point > MAX_FIX_POINT)
		return damaged("tensor " NAME " has fix point %d", t->name, t->fix_point);
	if ((uint32_t)from->region >= XMODEL_REGIONS)
		return damaged("tensor " NAME " has no address", t->name);

	t->region = from->region;
	t->offset = from->offset;
	region = &dpu->regions[t->region];
	if ((uint64_t)t->offset + t->bytes > region->size)
		return damaged("tensor " NAME " lies outside REG_%u", t->name, t->region);
	if (region->roles & XMODEL_CONST)
		return damaged("tensor " NAME " lies in the constant REG_%u", t->name, t->region);
	region->roles |= role;
	return 0;
}

/* @inner is the tensor on the DPU's side of an upload or download, which alone has an address. */
static int read_tensor(struct xmodel_dpu *dpu, struct xmodel_tensor *t, const Xir__Tensor *inner,
		       enum xmodel_role role)
{
	const Xir__Value *fix_point = xmodel_attr(inner, "fix_point", I32);
	const Xir__Value *reg = xmodel_attr(inner, "reg_id", I32);
	const Xir__Value *addr = xmodel_attr(inner, "ddr_addr", I32);
	const Xir__Value *stride = xmodel_attr(inner, "stride", INTS);
	const Xir__IntList *strides = stride ? stride->ints : NULL;
	const struct accelq_subgraph_tensor from = {
		.name = t->op->pb->output->name,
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
	return set_tensor(dpu, t, &from, role);
}

static int compare_tensors(const void *left, const void *right)
{
	const struct xmodel_tensor *a = left, *b = right;

	if (a->region != b->region)
		return a->region < b->region ? -1 : 1;
	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (a->op > b->op) - (a->op < b->op);
}

static int read_tensors(struct xmodel *model, struct xmodel_dpu *dpu, enum xmodel_role role,
			struct xmodel_tensor **list, size_t *n)
{
	const char *type = role == XMODEL_INPUTS ? "upload" : "download";
	const struct xmodel_subgraph *subgraph = dpu->subgraph;
	struct xmodel_tensor *t;

	for (size_t i = 0; i < subgraph->n_ops; i++)
		*n += !strcmp(subgraph->ops[i]->pb->type, type);
	t = arena_array(model->arena, *n, sizeof(*t));
	if (!t)
		return xmodel_failure(model);
	*list = t;

	for (size_t i = 0; i < subgraph->n_ops; i++) {
		const struct xmodel_op *op = subgraph->ops[i], *inner;
		int err;

		if (strcmp(op->pb->type, type) != 0)
			continue;
		if (op->n_inputs != 1)
			return damaged("%s " NAME " has %zu inputs", type, op->pb->name,
				       op->n_inputs);
		t->op = role == XMODEL_INPUTS ? op->inputs[0] : op;
		inner = role == XMODEL_INPUTS ? op : op->inputs[0];
		err = read_tensor(dpu, t++, inner->pb->output, role);
		if (err)
			return err;
	}
	return 0;
}

static int finish_memory(struct xmodel_dpu *dpu)
{
	if (!dpu->n_outputs)
		return damaged("no outputs");

	qsort(dpu->inputs, dpu->n_inputs, sizeof(*dpu->inputs), compare_tensors);
	qsort(dpu->outputs, dpu->n_outputs, sizeof(*dpu->outputs), compare_tensors);
	for (unsigned int r = 0; r < XMODEL_REGIONS; r++)
		if (dpu->regions[r].size && !dpu->regions[r].roles)
			dpu->regions[r].roles = XMODEL_WORKSPACE;
	return 0;
}

static int read_memory(struct xmodel *model, struct xmodel_dpu *dpu)
{
	int err = read_sizes(dpu) ?: read_roles(dpu) ?: read_constants(dpu);

	if (!err)
		err = read_tensors(model, dpu, XMODEL_INPUTS, &dpu->inputs, &dpu->n_inputs);
	if (!err)
		err = read_tensors(model, dpu, XMODEL_OUTPUTS, &dpu->outputs, &dpu->n_outputs);
	return err ?: finish_memory(dpu);
}

int xmodel_read_dpu(struct xmodel *model, struct xmodel_dpu *dpu)
{
	const Xir__Subgraph *pb = dpu->subgraph->pb;
	int err = read_code(&dpu->code, pb->name, xmodel_attr(pb, "mc_code", BLOB));

	if (err)
		return err;
	if (!dpu->code.n_words)
		return damaged("no code");
	dpu->fingerprint = xmodel_attr(pb, "dpu_fingerprint", U64)->u64;
	return read_memory(model, dpu) ?: read_layers(model, dpu);
}

static int set_regions(struct xmodel_dpu *dpu, const struct accelq_subgraph *parts)
{
	int err = 0;

	for (size_t i = 0; !err && i < parts->num_regions; i++) {
		const struct accelq_subgraph_region *from = &parts->regions[i];

		err = set_size(dpu, from->name, from->size);
		if (!err && from->type)
			err = set_role(dpu, from->name, from->type);
		if (!err)
			err = set_contents(dpu, from->name, from->data, from->data_size);
	}
	return err ?: check_regions(dpu);
}

int xmodel_read_parts(struct xmodel *model, struct xmodel_dpu *dpu,
		      const struct accelq_subgraph *parts)
{
	/* A copy, as the caller's may have any alignment. */
	uint32_t *words = arena_alloc(model->arena, parts->code_size);
	int err;

	dpu->fingerprint = parts->fingerprint;
	dpu->n_inputs = parts->num_inputs;
	dpu->n_outputs = parts->num_outputs;
	dpu->inputs = arena_array(model->arena, dpu->n_inputs, sizeof(*dpu->inputs));
	dpu->outputs = arena_array(model->arena, dpu->n_outputs, sizeof(*dpu->outputs));
	if (!words || !dpu->inputs || !dpu->outputs)
		return xmodel_failure(model);
	if (!parts->code_size || parts->code_size % sizeof(*words))
		return damaged("the code is empty, or ends inside a word");
	memcpy(words, parts->code, parts->code_size);
	dpu->code = (struct xmodel_code){ "", words, parts->code_size / sizeof(*words) };

	err = set_regions(dpu, parts);
	for (size_t i = 0; !err && i < dpu->n_inputs; i++)
		err = set_tensor(dpu, &dpu->inputs[i], &parts->inputs[i], XMODEL_INPUTS);
	for (size_t i = 0; !err && i < dpu->n_outputs; i++)
		err = set_tensor(dpu, &dpu->outputs[i], &parts->outputs[i], XMODEL_OUTPUTS);
	return err ?: finish_memory(dpu);
}
