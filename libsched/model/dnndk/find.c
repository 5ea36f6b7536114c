// SPDX-License-Identifier: MIT
/* The public description of a kernel. It is a copy, so that the file's weights need not stay. */
#include <stdio.h>

#include "libsched/model/dnndk/internal.h"

#define MAX_DESCRIPTION_SIZE (64 << 20)

struct description {
	struct accelq_kernel kernel;
	struct arena *arena;
};

static const char *copy_text(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

static int describe(const struct accelq_kernel *from, struct arena *arena,
		    const struct accelq_kernel **out)
{
	struct description *d = arena_alloc(arena, sizeof(*d));
	struct accelq_kernel_node *nodes =
		arena_copy(arena, from->nodes, from->num_nodes * sizeof(*nodes));

	if (!d || !nodes)
		return arena_error(arena);

	*d = (struct description){ *from, arena };
	d->kernel.name = copy_text(arena, from->name);
	d->kernel.nodes = nodes;
	d->kernel.offsets = arena_copy(arena, from->offsets,
				       (from->num_inputs + from->num_outputs) * sizeof(uint32_t));
	for (struct accelq_kernel_node *n = nodes;
	     n < nodes + from->num_nodes && !arena_error(arena); n++) {
		n->name = copy_text(arena, n->name);
		n->inputs = arena_copy(arena, n->inputs, n->num_inputs * sizeof(int32_t));
		n->outputs = arena_copy(arena, n->outputs, n->num_outputs * sizeof(int32_t));
	}
	if (!arena_error(arena))
		*out = &d->kernel;
	return arena_error(arena);
}

static int find(const struct model_file *file, const char *name, const struct accelq_kernel **out)
{
	char others[512] = "";

	if (!file->dpus[0].kernel)
		return error_set(-ENOEXEC, "this is an xmodel, which has no DNNDK kernel");

	for (const struct model_dpu *dpu = file->dpus; dpu < file->dpus + file->n_dpus; dpu++) {
		size_t used = strlen(others);

		if (!strcmp(dpu->kernel->name, name)) {
			struct arena *arena = arena_create(MAX_DESCRIPTION_SIZE);
			int err = arena ? describe(dpu->kernel, arena, out) : -ENOMEM;

			if (err && arena)
				arena_destroy(arena);
			return err ? error_errno(err, "cannot describe the kernel") : 0;
		}
		snprintf(others + used, sizeof(others) - used, "%s" NAME, used ? ", " : "",
			 dpu->kernel->name);
	}
	return error_set(-ESRCH, "the file has no kernel " NAME ", only %s", name, others);
}

int accelq_kernel_find(const char *path, const char *name, const struct accelq_kernel **kernel)
{
	struct model_file *file;
	int err = model_file_open(path, &file);

	if (err)
		return err;

	err = find(file, name, kernel);
	model_file_free(file);
	return err ? error_set(err, "%.4096s: %s", path, error_get()) : 0;
}

void accelq_kernel_free(const struct accelq_kernel *kernel)
{
	if (kernel)
		arena_destroy(((const struct description *)kernel)->arena);
}
