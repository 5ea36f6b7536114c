// SPDX-License-Identifier: MIT
/* From a file to its decoded messages, and what to tell the user who brought another kind. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libsched/include/accelq_subgraph.h"
#include "libsched/xmodel_priv.h"

#define FAMILY_DPUCZDX8G 1
#define MIB ((size_t)1 << 20)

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

void *xmodel_unpack(struct xmodel *model, const ProtobufCMessageDescriptor *type, const void *data,
		    size_t size)
{
	ProtobufCAllocator allocator = { pb_alloc, pb_free, model->arena };

	return protobuf_c_message_unpack(type, &allocator, size, data);
}

int xmodel_failure(const struct xmodel *model)
{
	int err = arena_error(model->arena);

	if (err == -EFBIG)
		return error_set(err, "not an xmodel, or its graph is too large to decode");
	if (err)
		return error_set(err, "out of memory");
	return error_set(-ENOEXEC, "truncated, or not an xmodel");
}

/*
 * Two bytes of a file can decode to a hundred. A real graph grows about four times, and weights,
 * which are most of a large file, do not grow at all.
 */
static size_t memory_limit(size_t size)
{
	return MIB + size + (size < 16 * MIB ? 32 * size : 512 * MIB);
}

static int check_size(uint64_t size)
{
	if (!size)
		return error_set(-ENOEXEC, "empty, not an xmodel");
	if (size > XMODEL_MAX_FILE_SIZE)
		return error_set(-EFBIG, "too large: %" PRIu64 " bytes, and the limit is 1 GiB",
				 size);
	return 0;
}

static bool starts_with(const void *data, size_t size, const char *magic)
{
	return size >= strlen(magic) && !memcmp(data, magic, strlen(magic));
}

static int check_magic(const void *data, size_t size)
{
	if (starts_with(data, size, ELFMAG))
		return error_set(
			-ENOEXEC,
			"an ELF file, not an xmodel: recompile a DNNDK model with Vitis AI 1.3 or later");
	if (starts_with(data, size, "version https://git-lfs"))
		return error_set(-ENOEXEC, "a Git LFS pointer, not an xmodel: run git lfs pull");
	return 0;
}

enum xmodel_device xmodel_device_of(const Xir__Subgraph *pb)
{
	const Xir__Value *device = xmodel_attr(pb, "device", TEXT);

	if (device && !strcmp(device->text, "DPU"))
		return XMODEL_DPU;
	return device && !strcmp(device->text, "USER") ? XMODEL_USER : XMODEL_CPU;
}

static int check_fingerprint(uint64_t fingerprint, const char *name)
{
	if (fingerprint >> 56 == FAMILY_DPUCZDX8G)
		return 0;
	return error_set(-ENOEXEC,
			 "compiled for another DPU family, " NAME " (fingerprint 0x%016" PRIx64
			 "): recompile it for DPUCZDX8G",
			 name, fingerprint);
}

static int check_family(const Xir__Subgraph *pb)
{
	const Xir__Value *fingerprint = xmodel_attr(pb, "dpu_fingerprint", U64);
	const Xir__Value *name = xmodel_attr(pb, "dpu_name", TEXT);

	if (!fingerprint)
		return error_set(-ENOEXEC, "not compiled for a DPU: " NAME " has no fingerprint",
				 pb->name);
	return check_fingerprint(fingerprint->u64, name ? name->text : "unnamed");
}

/* Comes before the checks for damage, which a sound file of another kind might fail. */
static int count_dpus(struct xmodel *model)
{
	const Xir__Root *root = model->pb->root;
	bool compiled = false;

	if (!root || !model->pb->n_ops)
		return xmodel_failure(model);

	for (size_t i = 0; i < root->n_children; i++) {
		const Xir__Subgraph *pb = root->children[i];
		int err;

		if (xmodel_attr(pb, "device", TEXT))
			compiled = true;
		if (xmodel_device_of(pb) != XMODEL_DPU)
			continue;
		err = check_family(pb);
		if (err)
			return err;
		model->n_dpus++;
	}
	if (!compiled)
		return error_set(-ENOEXEC, "not compiled, only quantised: run vai_c_xir on it");
	if (!model->n_dpus)
		return error_set(-ENOEXEC,
				 "no DPU subgraph: the compiler left every op to the CPU");
	return 0;
}

static int read_dpus(struct xmodel *model)
{
	struct xmodel_dpu *dpu = arena_array(model->arena, model->n_dpus, sizeof(*dpu));

	if (!dpu)
		return xmodel_failure(model);
	model->dpus = dpu;

	for (size_t i = 0; i < model->n_subgraphs; i++) {
		struct xmodel_subgraph *subgraph = model->subgraphs[i];
		int err;

		if (subgraph->device != XMODEL_DPU)
			continue;
		subgraph->dpu = dpu;
		dpu->subgraph = subgraph;
		err = xmodel_read_dpu(model, dpu);
		if (err)
			return error_set(err, "%s, in DPU subgraph %td", error_get(),
					 dpu - model->dpus);
		dpu++;
	}
	return 0;
}

static int read_model(struct xmodel *model, const void *data, size_t size)
{
	model->pb = xmodel_unpack(model, &xir__graph__descriptor, data, size);
	if (!model->pb)
		return xmodel_failure(model);
	return count_dpus(model) ?: xmodel_read_graph(model) ?: read_dpus(model);
}

static struct xmodel *create(size_t size)
{
	struct xmodel *model = calloc(1, sizeof(*model));

	if (model)
		model->arena = arena_create(memory_limit(size));
	if (model && model->arena)
		return model;

	free(model);
	error_set(-ENOMEM, "out of memory");
	return NULL;
}

static int hand_over(struct xmodel *model, int err, struct xmodel **result)
{
	if (err)
		xmodel_free(model);
	else
		*result = model;
	return err;
}

int xmodel_parse(const void *data, size_t size, struct xmodel **result)
{
	int err = check_size(size) ?: check_magic(data, size);
	struct xmodel *model;

	if (err)
		return err;
	model = create(size);
	return model ? hand_over(model, read_model(model, data, size), result) : -ENOMEM;
}

int xmodel_from_parts(const struct accelq_subgraph *parts, struct xmodel **result)
{
	int err = check_fingerprint(parts->fingerprint, "unnamed");
	struct xmodel *model;

	if (err)
		return err;
	model = create(parts->code_size < XMODEL_MAX_FILE_SIZE ? parts->code_size : 0);
	if (!model)
		return -ENOMEM;

	model->n_dpus = 1;
	model->dpus = arena_array(model->arena, 1, sizeof(*model->dpus));
	err = model->dpus ? xmodel_read_parts(model, model->dpus, parts) : xmodel_failure(model);
	return hand_over(model, err, result);
}

void xmodel_free(struct xmodel *model)
{
	if (!model)
		return;
	arena_destroy(model->arena);
	free(model);
}

static int system_error(void)
{
	return error_set(-errno, "%m");
}

/* Read, not mapped: a mapped file that someone truncates would kill the process. */
static int parse_file(int fd, struct xmodel **model)
{
	size_t size = 0;
	struct stat st;
	char *data;
	int err;

	if (fstat(fd, &st))
		return system_error();
	if (S_ISDIR(st.st_mode))
		return error_set(-EISDIR, "a directory, not an xmodel");
	if (!S_ISREG(st.st_mode))
		return error_set(-ENOEXEC, "not a regular file");
	err = check_size(st.st_size);
	if (err)
		return err;
	data = malloc(st.st_size);
	if (!data)
		return error_set(-ENOMEM, "out of memory");

	while (size < (size_t)st.st_size) {
		ssize_t n = TEMP_FAILURE_RETRY(read(fd, data + size, st.st_size - size));

		if (n < 0)
			err = system_error();
		if (n <= 0)
			break;
		size += n;
	}
	if (!err)
		err = xmodel_parse(data, size, model);
	free(data);
	return err;
}

int xmodel_open(const char *path, struct xmodel **model)
{
	/* Without O_NONBLOCK, opening a FIFO waits for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int err = fd < 0 ? system_error() : parse_file(fd, model);

	if (fd >= 0)
		close(fd);
	return err ? error_set(err, "%.4096s: %s", path, error_get()) : 0;
}
