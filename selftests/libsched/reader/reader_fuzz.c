// SPDX-License-Identifier: GPL-2.0-only
/* A file is refused with one clean line, or gives a model that keeps the promises of file.h. */
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "libsched/base/arena.h"
#include "libsched/dpu/dnndk.h"
#include "libsched/include/accelq_kernel.h"
#include "libsched/model/file.h"
#include "selftests/harness/fuzz/fuzz.h"

#define RED_ZONE 16

/* The linker sends the reader's allocations here: ASan alone sees no overrun inside an arena. */
void *__real_arena_alloc(struct arena *arena, size_t size);
void *__wrap_arena_alloc(struct arena *arena, size_t size);
void *__wrap_arena_array(struct arena *arena, size_t n, size_t size);
void *__wrap_arena_copy(struct arena *arena, const void *bytes, size_t size);

void *__wrap_arena_alloc(struct arena *arena, size_t size)
{
	char *data = __real_arena_alloc(arena, size + RED_ZONE);

	if (data)
		ASAN_POISON_MEMORY_REGION(data + size, RED_ZONE);
	return data;
}

void *__wrap_arena_array(struct arena *arena, size_t n, size_t size)
{
	void *data = __wrap_arena_alloc(arena, n * size);

	return data ? memset(data, 0, n * size) : NULL;
}

void *__wrap_arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *data = __wrap_arena_array(arena, size + 1, 1);

	return data && size ? memcpy(data, bytes, size) : data;
}

static bool readable(const void *data, size_t size)
{
	return data && !__asan_region_is_poisoned((void *)data, size);
}

static void check_code(const struct model_code *code)
{
	FUZZ_ASSERT(code->name && code->n_words);
	FUZZ_ASSERT(readable(code->words, code->n_words * sizeof(uint32_t)));
	FUZZ_ASSERT((uintptr_t)code->words % sizeof(uint32_t) == 0);
}

static void check_tensors(const struct model_dpu *dpu, const struct model_tensor *list, size_t n,
			  enum model_role role)
{
	for (const struct model_tensor *t = list; t < list + n; t++) {
		uint64_t elements = 1, last = 0;

		FUZZ_ASSERT(t->name && !t->op == !!dpu->kernel && t->region < MODEL_REGIONS);
		FUZZ_ASSERT(t->n_dims && t->n_dims <= ACCELQ_MAX_DIMS);
		for (unsigned int d = 0; d < t->n_dims; d++) {
			elements *= t->shape[d];
			last += (uint64_t)(t->shape[d] - 1) * t->strides[d];
		}
		FUZZ_ASSERT(elements && elements == t->elements && last + 1 == t->bytes);
		FUZZ_ASSERT(t->offset + last < dpu->regions[t->region].size);
		FUZZ_ASSERT(dpu->regions[t->region].roles & role);
		FUZZ_ASSERT(t == list || t[-1].region < t->region ||
			    (t[-1].region == t->region && t[-1].offset <= t->offset));
	}
}

static void check_indices(const int32_t *list, uint32_t length, uint32_t count)
{
	for (uint32_t i = 0; i < length; i++)
		FUZZ_ASSERT(list[i] == ACCELQ_KERNEL_INTERNAL || (uint32_t)list[i] < count);
}

static void check_kernel(const struct accelq_kernel *k, const struct model_dpu *dpu)
{
	FUZZ_ASSERT(k->num_inputs == dpu->n_inputs && k->num_outputs == dpu->n_outputs);
	FUZZ_ASSERT(readable(k->offsets, (k->num_inputs + k->num_outputs) * sizeof(uint32_t)));
	for (const struct accelq_kernel_node *n = k->nodes; n < k->nodes + k->num_nodes; n++) {
		FUZZ_ASSERT(readable(n->name, strlen(n->name) + 1));
		check_indices(n->inputs, n->num_inputs, k->num_inputs);
		check_indices(n->outputs, n->num_outputs, k->num_outputs);
	}
}

static void check_dpu(const struct model_dpu *dpu)
{
	FUZZ_ASSERT(dpu->subgraph->dpu == dpu && dpu->n_outputs && dpu->encoding == MODEL_NATIVE);
	if (dpu->kernel)
		check_kernel(dpu->kernel, dpu);
	check_code(&dpu->code);
	for (size_t i = 0; i < dpu->n_layers; i++)
		check_code(&dpu->layers[i]);
	for (unsigned int r = 0; r < MODEL_REGIONS; r++) {
		const struct model_region *region = &dpu->regions[r];

		FUZZ_ASSERT(!region->size == !region->roles);
		if (region->roles & MODEL_CONST)
			FUZZ_ASSERT(region->roles == MODEL_CONST &&
				    readable(region->data, region->size));
		else
			FUZZ_ASSERT(!region->data);
	}
	check_tensors(dpu, dpu->inputs, dpu->n_inputs, MODEL_INPUTS);
	check_tensors(dpu, dpu->outputs, dpu->n_outputs, MODEL_OUTPUTS);
}

/* Walking the subgraphs meets every op once, and after its producers. */
static void check_order(const struct model_file *model)
{
	bool *seen = arena_array(model->arena, model->n_ops, sizeof(*seen));
	size_t count = 0;

	for (size_t s = 0; seen && s < model->n_subgraphs; s++) {
		const struct model_subgraph *subgraph = model->subgraphs[s];

		for (size_t i = 0; i < subgraph->n_ops; i++, count++) {
			const struct model_op *op = subgraph->ops[i];

			FUZZ_ASSERT(op->subgraph == subgraph && !seen[op - model->ops]);
			for (size_t k = 0; k < op->n_inputs; k++)
				FUZZ_ASSERT(seen[op->inputs[k] - model->ops]);
			seen[op - model->ops] = true;
		}
	}
	FUZZ_ASSERT(!seen || count == model->n_ops);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct model_file *model = NULL;
	int err = model_file_parse(data, size, &model) ?: dpu_rewrite_dnndk(model);

	if (err) {
		fuzz_check_refusal(err);
		model_file_free(model);
		return 0;
	}
	fuzz_accepted++;
	fuzz_keep(data, size);
	FUZZ_ASSERT(model->n_dpus);
	for (size_t i = 0; i < model->n_dpus; i++)
		check_dpu(&model->dpus[i]);
	check_order(model);
	model_file_free(model);
	fuzz_checked++;
	return 0;
}
