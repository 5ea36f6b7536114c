// SPDX-License-Identifier: MIT
/* The checks that a DPU subgraph must pass, whichever format it came in. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/model/reader.h"

#define FAMILY_DPUCZDX8G 1
/* An instruction's offset has 29 bits. */
#define MAX_REGION_SIZE (1u << 29)
#define MAX_FIX_POINT 64

int model_no_memory(const struct model_file *file)
{
	if (arena_error(file->arena) == -EFBIG)
		return error_set(-EFBIG, "the model is too large to decode");
	return error_set(-ENOMEM, "out of memory");
}

int model_add_dpus(struct model_file *file, size_t count)
{
	struct model_subgraph *subgraphs = arena_array(file->arena, count, sizeof(*subgraphs));

	file->subgraphs = arena_array(file->arena, count, sizeof(void *));
	file->dpus = arena_array(file->arena, count, sizeof(*file->dpus));
	if (!subgraphs || !file->subgraphs || !file->dpus)
		return model_no_memory(file);

	file->name = "";
	file->n_subgraphs = count;
	file->n_dpus = count;
	for (size_t i = 0; i < count; i++) {
		subgraphs[i] = (struct model_subgraph){ .name = "",
							.device = MODEL_DPU,
							.dpu = &file->dpus[i] };
		file->subgraphs[i] = &subgraphs[i];
		file->dpus[i].subgraph = &subgraphs[i];
	}
	return 0;
}

int model_check_family(uint64_t fingerprint, const char *name)
{
	if (fingerprint >> 56 == FAMILY_DPUCZDX8G)
		return 0;
	return error_set(-ENOEXEC,
			 "the model is compiled for another DPU family, " NAME
			 " (fingerprint 0x%016" PRIx64 "): recompile it for DPUCZDX8G",
			 name, fingerprint);
}

int model_copy_code(struct model_file *file, struct model_code *code, const char *name,
		    const void *bytes, size_t size)
{
	const uint32_t *words = arena_copy(file->arena, bytes, size);

	if (!words)
		return model_no_memory(file);
	*code = (struct model_code){ name, words, size / sizeof(*words) };
	return 0;
}

int model_dpu_set_code(struct model_file *file, struct model_dpu *dpu, const void *bytes,
		       size_t size)
{
	if (!size || size % sizeof(uint32_t))
		return damaged("the code is empty, or ends inside a word");
	return model_copy_code(file, &dpu->code, "", bytes, size);
}

/* Returns the region with a name such as "REG_2", or NULL with the error set. */
static struct model_region *find_region(struct model_dpu *dpu, const char *name)
{
	if (strncmp(name, "REG_", 4) || name[4] < '0' || name[4] >= '0' + MODEL_REGIONS ||
	    name[5]) {
		damaged("the DPU has no region " NAME, name);
		return NULL;
	}
	return &dpu->regions[name[4] - '0'];
}

int model_dpu_set_size(struct model_dpu *dpu, const char *name, int32_t size)
{
	struct model_region *region = find_region(dpu, name);

	if (!region)
		return -ENOEXEC;
	if ((uint32_t)size > MAX_REGION_SIZE)
		return damaged("%s has %d bytes, but the DPU can address only 512 MiB per region",
			       name, size);
	region->size = size;
	return 0;
}

/* Interface regions get their roles from the tensors in them. */
int model_dpu_set_type(struct model_dpu *dpu, const char *name, const char *type)
{
	struct model_region *region = find_region(dpu, name);

	if (!region)
		return -ENOEXEC;
	if (!strcmp(type, "CONST"))
		region->roles = MODEL_CONST;
	else if (strcmp(type, "INTERFACE") != 0)
		region->roles = MODEL_WORKSPACE;
	return 0;
}

int model_dpu_set_contents(struct model_dpu *dpu, const char *name, const void *data, size_t size)
{
	struct model_region *region = find_region(dpu, name);

	if (!region)
		return -ENOEXEC;
	if (!size)
		return 0;
	if (region->roles != MODEL_CONST)
		return damaged("%s has contents but is not constant", name);
	if (size < region->size)
		return damaged("the file holds only part of %s: %zu of its %u bytes", name, size,
			       region->size);
	region->data = data;
	return 0;
}

int model_dpu_check_regions(struct model_dpu *dpu)
{
	for (unsigned int r = 0; r < MODEL_REGIONS; r++) {
		struct model_region *region = &dpu->regions[r];

		if (!region->size)
			*region = (struct model_region){ 0 };
		if (region->roles == MODEL_CONST && !region->data)
			return damaged("REG_%u is constant but has no contents", r);
	}
	return 0;
}

static int set_shape(struct model_tensor *t, const struct accelq_subgraph_tensor *from)
{
	uint64_t elements = 1, bytes = 1;

	if (!from->num_dims || from->num_dims > ACCELQ_MAX_DIMS)
		return damaged("tensor " NAME " has %zu dimensions", t->name, from->num_dims);

	t->n_dims = from->num_dims;
	for (size_t d = t->n_dims; d--;) {
		t->shape[d] = from->shape[d];
		t->strides[d] = from->strides ? (uint32_t)from->strides[d] : elements;
		if (!t->shape[d] || t->shape[d] > MAX_REGION_SIZE / elements)
			return damaged("tensor " NAME " is empty or larger than 512 MiB", t->name);
		elements *= t->shape[d];
		bytes += (uint64_t)(t->shape[d] - 1) * t->strides[d];
		if (bytes > MAX_REGION_SIZE || bytes < elements)
			return damaged("tensor " NAME " has impossible strides", t->name);
	}
	t->elements = elements;
	t->bytes = bytes;
	return 0;
}

int model_dpu_set_tensor(struct model_dpu *dpu, struct model_tensor *t,
			 const struct accelq_subgraph_tensor *from, enum model_role role)
{
	struct model_region *region;
	int err;

	t->name = from->name;
	err = set_shape(t, from);
	if (err)
		return err;
	t->fix_point = from->fix_point;
	if (t->fix_point < -MAX_FIX_POINT || t->fix_point > MAX_FIX_POINT)
		return damaged("tensor " NAME " has fix point %d, which is out of range", t->name,
			       t->fix_point);
	if ((uint32_t)from->region >= MODEL_REGIONS)
		return damaged("tensor " NAME " has no address", t->name);

	t->region = from->region;
	t->offset = from->offset;
	region = &dpu->regions[t->region];
	if ((uint64_t)t->offset + t->bytes > region->size)
		return damaged("tensor " NAME " lies outside REG_%u", t->name, t->region);
	if (region->roles & MODEL_CONST)
		return damaged("tensor " NAME " lies in the constant REG_%u", t->name, t->region);
	region->roles |= role;
	return 0;
}

static int compare_tensors(const void *left, const void *right)
{
	const struct model_tensor *a = left, *b = right;

	if (a->region != b->region)
		return a->region < b->region ? -1 : 1;
	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (a->op > b->op) - (a->op < b->op);
}

int model_dpu_finish(struct model_dpu *dpu)
{
	if (!dpu->n_outputs)
		return damaged("there are no outputs");

	qsort(dpu->inputs, dpu->n_inputs, sizeof(*dpu->inputs), compare_tensors);
	qsort(dpu->outputs, dpu->n_outputs, sizeof(*dpu->outputs), compare_tensors);
	for (unsigned int r = 0; r < MODEL_REGIONS; r++)
		if (dpu->regions[r].size && !dpu->regions[r].roles)
			dpu->regions[r].roles = MODEL_WORKSPACE;
	return 0;
}
