// SPDX-License-Identifier: MIT
/* Decoding the file's messages, and finding things in them. */
#include <stdlib.h>
#include <string.h>

#include "libsched/model/xmodel/internal.h"

const Xir__Value *xmodel_find_attr(Xir__Attr *const *attrs, size_t n, const char *key,
				   Xir__Value__KindCase kind)
{
	for (size_t i = 0; i < n; i++) {
		const Xir__Value *value = attrs[i]->value;

		if (value && value->kind_case == kind && !strcmp(attrs[i]->key, key))
			return value;
	}
	return NULL;
}

static void *pb_alloc(void *arena, size_t size)
{
	return arena_alloc(arena, size);
}

static void pb_free(void *arena, void *data)
{
	(void)arena;
	(void)data;
}

void *xmodel_unpack(struct model_file *file, const ProtobufCMessageDescriptor *type,
		    const void *data, size_t size)
{
	ProtobufCAllocator allocator = { pb_alloc, pb_free, file->arena };

	return protobuf_c_message_unpack(type, &allocator, size, data);
}

int xmodel_failure(const struct model_file *file)
{
	if (arena_error(file->arena) == -EFBIG)
		return error_set(-EFBIG,
				 "the file is not an xmodel, or its graph is too large to decode");
	if (arena_error(file->arena))
		return model_no_memory(file);
	return error_set(-ENOEXEC, "truncated, or not an xmodel");
}

enum model_device xmodel_device_of(const Xir__Subgraph *pb)
{
	const Xir__Value *device = xmodel_attr(pb, "device", TEXT);

	if (device && !strcmp(device->text, "DPU"))
		return MODEL_DPU;
	return device && !strcmp(device->text, "USER") ? MODEL_USER : MODEL_CPU;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct xmodel_name *)a)->name, ((const struct xmodel_name *)b)->name);
}

const char *xmodel_sort_names(struct xmodel_name *names, size_t n)
{
	qsort(names, n, sizeof(*names), compare_names);
	for (size_t i = 1; i < n; i++)
		if (!compare_names(&names[i - 1], &names[i]))
			return names[i].name;
	return NULL;
}

struct xmodel_name *xmodel_find_name(struct xmodel_name *names, size_t n, const char *name)
{
	const struct xmodel_name key = { .name = name };

	return bsearch(&key, names, n, sizeof(*names), compare_names);
}
