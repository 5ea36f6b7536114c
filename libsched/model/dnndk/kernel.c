// SPDX-License-Identifier: MIT
/* One kernel's metadata, memory and tensors. */
#include <stdio.h>
#include <sys/param.h>

#include "libsched/model/dnndk/internal.h"

#define MODE_DEBUG 1
#define TENSOR_BYTES (TENSOR_WORDS * sizeof(uint32_t))
#define MAX_PORTS 256

static uint32_t tensor_word(const struct kernel *k, size_t tensor, unsigned int index)
{
	return section_word(&k->sections[SECTION_TENSOR], tensor * TENSOR_WORDS + index);
}

static int read_metadata(struct kernel *k)
{
	const struct section *strings = &k->sections[SECTION_STRTAB];
	const struct section *tensors = &k->sections[SECTION_TENSOR];

	if (kernel_meta(k, META_TENSOR_BYTES) != TENSOR_BYTES || tensors->size % TENSOR_BYTES)
		return damaged("the table of tensors is not made of records of %zu bytes",
			       TENSOR_BYTES);
	if (!strings->size)
		return damaged("the table of strings is missing");
	k->strings = arena_copy(k->file->arena, strings->data, strings->size);
	if (!k->strings)
		return model_no_memory(k->file);

	k->num_tensors = tensors->size / TENSOR_BYTES;
	if (kernel_meta(k, META_MODE) & MODE_DEBUG)
		k->about->flags |= ACCELQ_KERNEL_DEBUG;
	if (kernel_meta(k, META_ABI) >= ABI(2, 1) && kernel_meta(k, META_SPLIT_IO))
		k->about->flags |= ACCELQ_KERNEL_SPLIT_IO;
	for (int c = 0; c < 3; c++)
		k->about->means[c] = kernel_meta(k, META_MEANS + c);
	return 0;
}

static int read_code(struct kernel *k)
{
	const struct section *code = &k->sections[SECTION_CODE];

	return model_dpu_set_code(k->file, k->dpu, code->data, code->size);
}

static enum base_role base_of(const struct kernel *k, enum tensor_role role)
{
	if (!(k->about->flags & ACCELQ_KERNEL_SPLIT_IO))
		return BASE_IO;
	return role == TENSOR_INPUT ? BASE_INPUTS : BASE_OUTPUTS;
}

static int add_region(struct kernel *k, enum base_role role, uint64_t size, const char *type,
		      const void *contents)
{
	char name[] = "REG_0";

	if (!size)
		return 0;
	if (k->bases[role] < 0)
		return damaged("no node gives a base address to its memory of role %u", role);

	name[4] += k->bases[role];
	return model_dpu_set_size(k->dpu, name, MIN(size, INT32_MAX)) ?:
		       model_dpu_set_type(k->dpu, name, type)	      ?:
		       model_dpu_set_contents(k->dpu, name, contents, contents ? size : 0);
}

/* The file gives no size for a region of split I/O, so it ends with its last tensor. */
static int add_split_region(struct kernel *k, enum tensor_role role)
{
	uint64_t size = 0;

	for (size_t i = 0; i < k->num_tensors; i++)
		if (tensor_word(k, i, TENSOR_ROLE) == role)
			size = MAX(size, (uint64_t)tensor_word(k, i, TENSOR_OFFSET) +
						 tensor_word(k, i, TENSOR_SIZE));
	return add_region(k, base_of(k, role), size, "INTERFACE", NULL);
}

static int read_regions(struct kernel *k)
{
	const struct section *parameters = &k->sections[SECTION_PARAMETER];
	const void *weights =
		arena_copy(k->file->arena, parameters->data ?: (const void *)"", parameters->size);
	int err;

	if (!weights)
		return model_no_memory(k->file);

	err = add_region(k, BASE_PARAMETERS, parameters->size, "CONST", weights) ?:
		      add_region(k, BASE_IO, kernel_meta(k, META_IO_SIZE), "WORKSPACE", NULL);
	if (!err && k->about->flags & ACCELQ_KERNEL_SPLIT_IO)
		err = add_split_region(k, TENSOR_INPUT) ?: add_split_region(k, TENSOR_OUTPUT);
	return err ?: model_dpu_check_regions(k->dpu);
}

/* Before ABI 2.1 tensors have no names, so one is named after its place in a node's list. */
static void name_by_node(const struct kernel *k, size_t tensor, enum tensor_role role, char *name,
			 size_t size)
{
	for (const struct accelq_kernel_node *n = k->nodes; n < k->nodes + k->about->num_nodes;
	     n++) {
		const int32_t *list = role == TENSOR_INPUT ? n->inputs : n->outputs;
		uint32_t count = role == TENSOR_INPUT ? n->num_inputs : n->num_outputs;

		for (uint32_t i = 0; i < count; i++) {
			if ((size_t)list[i] == tensor) {
				snprintf(name, size, "%.1000s:%u", n->name, i);
				return;
			}
		}
	}
}

/* Each tensor gets a name of its own, whose address finds the tensor again once they are sorted. */
static const char *copy_name(const struct kernel *k, size_t tensor, enum tensor_role role)
{
	const char *given = kernel_string(k, tensor_word(k, tensor, TENSOR_NAME));
	char name[1024] = "";

	if (kernel_meta(k, META_ABI) >= ABI(2, 1) && given && *given)
		return arena_copy(k->file->arena, given, strlen(given));
	name_by_node(k, tensor, role, name, sizeof(name));
	return arena_copy(k->file->arena, name, strlen(name));
}

static int read_tensor(struct kernel *k, size_t tensor, struct model_tensor *to)
{
	enum tensor_role role = tensor_word(k, tensor, TENSOR_ROLE);
	uint32_t height = tensor_word(k, tensor, TENSOR_HEIGHT);
	uint32_t width = tensor_word(k, tensor, TENSOR_WIDTH);
	uint32_t channels = tensor_word(k, tensor, TENSOR_CHANNELS);
	uint32_t pixel = MAX(tensor_word(k, tensor, TENSOR_PIXEL_STRIDE), channels);
	uint32_t row = MIN((uint64_t)width * pixel, INT32_MAX);
	const int32_t shape[] = { 1, height, width, channels };
	const int32_t strides[] = { MIN((uint64_t)height * row, INT32_MAX), row, pixel, 1 };
	const struct accelq_subgraph_tensor from = {
		.name = copy_name(k, tensor, role),
		.num_dims = 4,
		.shape = shape,
		.strides = strides,
		.fix_point = tensor_word(k, tensor, TENSOR_FIX_POINT),
		.region = k->bases[base_of(k, role)],
		.offset = tensor_word(k, tensor, TENSOR_OFFSET),
	};

	if (!from.name)
		return model_no_memory(k->file);
	if (tensor_word(k, tensor, TENSOR_BITS) != 8)
		return damaged("tensor " NAME " has values of %u bits instead of 8", from.name,
			       tensor_word(k, tensor, TENSOR_BITS));
	return model_dpu_set_tensor(k->dpu, to, &from,
				    role == TENSOR_INPUT ? MODEL_INPUTS : MODEL_OUTPUTS);
}

/* Reads the inputs or the outputs, and notes the name of each at its place in @names. */
static int read_ports(struct kernel *k, enum tensor_role role, struct model_tensor **ports,
		      size_t *count, const char **names)
{
	size_t wanted = 0;
	int err = 0;

	for (size_t i = 0; i < k->num_tensors; i++)
		wanted += tensor_word(k, i, TENSOR_ROLE) == role;
	if (wanted > MAX_PORTS)
		return error_set(-EFBIG, "there are %zu inputs or outputs, but the limit is %u",
				 wanted, MAX_PORTS);
	*ports = arena_array(k->file->arena, wanted, sizeof(**ports));
	if (!*ports)
		return model_no_memory(k->file);

	for (size_t i = 0; i < k->num_tensors && !err; i++) {
		if (tensor_word(k, i, TENSOR_ROLE) == role) {
			err = read_tensor(k, i, &(*ports)[*count]);
			names[i] = (*ports)[(*count)++].name;
		}
	}
	return err;
}

/* Turns a node's places in the tensor table into indices among @ports. */
static void link_list(const int32_t *list, uint32_t length, const struct model_tensor *ports,
		      size_t count, const char *const *names)
{
	for (int32_t *entry = (int32_t *)list; entry < list + length; entry++) {
		const char *name = names[*entry];

		*entry = ACCELQ_KERNEL_INTERNAL;
		for (size_t i = 0; name && i < count; i++)
			if (ports[i].name == name)
				*entry = i;
	}
}

static int describe_ports(struct kernel *k, const char *const *names)
{
	const struct model_dpu *dpu = k->dpu;
	uint32_t *offsets =
		arena_array(k->file->arena, dpu->n_inputs + dpu->n_outputs, sizeof(*offsets));

	if (!offsets)
		return model_no_memory(k->file);

	k->about->num_inputs = dpu->n_inputs;
	k->about->num_outputs = dpu->n_outputs;
	k->about->offsets = offsets;
	for (size_t i = 0; i < dpu->n_inputs; i++)
		*offsets++ = dpu->inputs[i].offset;
	for (size_t i = 0; i < dpu->n_outputs; i++)
		*offsets++ = dpu->outputs[i].offset;

	for (const struct accelq_kernel_node *n = k->nodes; n < k->nodes + k->about->num_nodes;
	     n++) {
		link_list(n->inputs, n->num_inputs, dpu->inputs, dpu->n_inputs, names);
		link_list(n->outputs, n->num_outputs, dpu->outputs, dpu->n_outputs, names);
	}
	return 0;
}

static int read_tensors(struct kernel *k)
{
	const char **names = arena_array(k->file->arena, k->num_tensors, sizeof(*names));
	struct model_dpu *dpu = k->dpu;

	if (!names)
		return model_no_memory(k->file);
	return read_ports(k, TENSOR_INPUT, &dpu->inputs, &dpu->n_inputs, names)		   ?:
		       read_ports(k, TENSOR_OUTPUT, &dpu->outputs, &dpu->n_outputs, names) ?:
		       model_dpu_finish(dpu)						   ?:
		       describe_ports(k, names);
}

int dnndk_read_kernel(struct kernel *k)
{
	int err;

	if (section_words(&k->sections[SECTION_METADATA]) < META_WORDS)
		return damaged(
			"the metadata is missing, is too short, or comes from a DNNDK older than 2.08");

	err = dnndk_read_target(k) ?: read_metadata(k) ?: read_code(k);
	return err ?: dnndk_read_nodes(k) ?: read_regions(k) ?: read_tensors(k);
}
