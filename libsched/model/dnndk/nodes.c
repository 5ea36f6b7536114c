// SPDX-License-Identifier: MIT
/* A kernel's nodes, which are records of varying length that fill their section. */
#include "libsched/model/dnndk/internal.h"

#define NODE_DPU 1
#define NODE_VIRTUAL 2
#define MIN_NODE_WORDS 11
#define CODE_ENTRY_WORDS 4
#define PARAMETER_ENTRY_WORDS 10

/* A read past the end gives 0 and sets @overrun, so that one check serves a whole record. */
struct cursor {
	const struct section *section;
	size_t at;
	bool overrun;
};

/* A list is a count, followed by that many entries. The first entry is word @at of the section. */
struct entries {
	size_t at;
	uint32_t count;
};

static uint32_t take_word(struct cursor *c)
{
	if (c->at < section_words(c->section))
		return section_word(c->section, c->at++);
	c->overrun = true;
	return 0;
}

static struct entries take_list(struct cursor *c, size_t entry_words)
{
	uint32_t count = take_word(c);
	struct entries list = { c->at, count };

	if (count > (section_words(c->section) - c->at) / entry_words) {
		c->overrun = true;
		list.count = 0;
	}
	c->at += list.count * entry_words;
	return list;
}

static uint32_t list_word(const struct kernel *k, struct entries list, size_t index)
{
	return section_word(&k->sections[SECTION_NODE], list.at + index);
}

/* All starts of a job get the same base addresses, so the nodes must agree on them. */
static int read_bases(struct kernel *k, struct entries list)
{
	for (uint32_t i = 0; i < list.count; i++) {
		uint32_t base = list_word(k, list, i) >> 16, role = list_word(k, list, i) & 0xffff;

		if (base >= MODEL_REGIONS)
			return damaged("the DPU has no base address %u", base);
		if (role >= BASE_ROLES)
			continue;
		for (uint32_t r = 0; r < BASE_ROLES; r++)
			if (k->bases[r] >= 0 &&
			    (r == role ? k->bases[r] != (int)base : k->bases[r] == (int)base))
				return damaged("the nodes disagree on base address %u", base);
		k->bases[role] = base;
	}
	return 0;
}

static int read_tensor_list(struct kernel *k, struct entries list, const int32_t **out)
{
	int32_t *places = arena_array(k->file->arena, list.count, sizeof(*places));

	if (!places)
		return model_no_memory(k->file);
	for (uint32_t i = 0; i < list.count; i++) {
		if (list_word(k, list, i) >= k->num_tensors)
			return damaged("a node names tensor %u, but there are only %zu tensors",
				       list_word(k, list, i), k->num_tensors);
		places[i] = list_word(k, list, i);
	}
	*out = places;
	return 0;
}

/* Returns the first word of the code that belongs to no layer yet. */
static const uint32_t *after_layers(const struct model_dpu *dpu)
{
	const struct model_code *last = dpu->n_layers ? &dpu->layers[dpu->n_layers - 1] : NULL;

	return last ? last->words + last->n_words : dpu->code.words;
}

/* Only in debug mode is a node's part of the code a stream of its own. */
static int read_layer(struct kernel *k, const char *name, struct entries code)
{
	struct model_dpu *dpu = k->dpu;
	size_t done = after_layers(dpu) - dpu->code.words;
	uint32_t size;

	if (!(k->about->flags & ACCELQ_KERNEL_DEBUG) || !code.count)
		return 0;

	size = list_word(k, code, 1);
	if (code.count > 1 || list_word(k, code, 0) != done * sizeof(uint32_t) || !size ||
	    size % sizeof(uint32_t) || size / sizeof(uint32_t) > dpu->code.n_words - done)
		return damaged("the code of node " NAME " does not follow that of the one before",
			       name);
	dpu->layers[dpu->n_layers++] =
		(struct model_code){ name, dpu->code.words + done, size / sizeof(uint32_t) };
	return 0;
}

static int read_node(struct kernel *k, struct cursor *c, struct accelq_kernel_node *node)
{
	uint32_t type = take_word(c);
	struct entries bases, inputs, outputs, code;
	int err;

	node->name = kernel_string(k, take_word(c));
	/* Two words count its operations. */
	take_word(c);
	take_word(c);
	bases = take_list(c, 1);
	inputs = take_list(c, 1);
	outputs = take_list(c, 1);
	code = take_list(c, CODE_ENTRY_WORDS);
	/* Its parameters, predecessors and successors are for information only. */
	take_list(c, PARAMETER_ENTRY_WORDS);
	take_list(c, 1);
	take_list(c, 1);

	if (c->overrun || !node->name)
		return damaged("node %td is cut short, or has no name", node - k->nodes);
	if (type != NODE_DPU && type != NODE_VIRTUAL)
		return error_set(-ENOEXEC,
				 "node " NAME " has type %#x, and does not run on the DPU",
				 node->name, type);

	node->num_inputs = inputs.count;
	node->num_outputs = outputs.count;
	err = read_bases(k, bases) ?: read_tensor_list(k, inputs, &node->inputs);
	if (!err)
		err = read_tensor_list(k, outputs, &node->outputs);
	return err ?: read_layer(k, node->name, code);
}

int dnndk_read_nodes(struct kernel *k)
{
	struct cursor cursor = { .section = &k->sections[SECTION_NODE] };
	uint32_t count = kernel_meta(k, META_NODES);
	struct model_dpu *dpu = k->dpu;
	int err = 0;

	if (!count || count > section_words(cursor.section) / MIN_NODE_WORDS)
		return damaged("%u nodes do not fit in %zu bytes", count, cursor.section->size);
	k->nodes = arena_array(k->file->arena, count, sizeof(*k->nodes));
	dpu->layers = arena_array(k->file->arena, count, sizeof(*dpu->layers));
	if (!k->nodes || !dpu->layers)
		return model_no_memory(k->file);

	k->about->nodes = k->nodes;
	k->about->num_nodes = count;
	memset(k->bases, -1, sizeof(k->bases));
	for (uint32_t i = 0; i < count && !err; i++)
		err = read_node(k, &cursor, &k->nodes[i]);
	if (err)
		return err;

	if (cursor.at * sizeof(uint32_t) != cursor.section->size)
		return damaged(
			"there is more data than its %u nodes need, as happens when a kernel is linked in twice",
			count);
	if (k->about->flags & ACCELQ_KERNEL_DEBUG &&
	    after_layers(dpu) != dpu->code.words + dpu->code.n_words)
		return damaged("some of the code belongs to no node");
	return 0;
}
