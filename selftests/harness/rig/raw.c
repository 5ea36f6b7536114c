// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libsched/xmodel.h"
#include "selftests/harness/rig/raw.h"

static char reason[ACCELQ_REASON_SIZE];

int raw_ioctl(const struct raw_file *file, unsigned long request, void *args)
{
	int status = ioctl(file->fd, request, args);

	return status < 0 ? -errno : status;
}

#define MUST(file, request, type, ...) \
	must(file, request, #request, &(struct type){ .reason = (uintptr_t)reason, __VA_ARGS__ })

static int must(const struct raw_file *file, unsigned long request, const char *name, void *args)
{
	int status = raw_ioctl(file, request, args);

	if (status < 0)
		rig_die("%s: %s: %s", name, strerrorname_np(-status), reason);
	return status;
}

static void *must_map(int fd, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		rig_die("mmap: %m");
	return memory;
}

static uint32_t region_kind(unsigned int roles)
{
	if (roles & XMODEL_OUTPUTS)
		return ACCELQ_REGION_OUTPUT;
	if (roles & XMODEL_INPUTS)
		return ACCELQ_REGION_INPUT;
	if (roles & XMODEL_WORKSPACE)
		return ACCELQ_REGION_SCRATCH;
	return roles ? ACCELQ_REGION_CONST : ACCELQ_REGION_NONE;
}

static void load(struct raw_file *file, const struct netgen_model *made)
{
	struct accelq_load_args args = {
		.reason = (uintptr_t)reason,
		.whole = { .data = (uintptr_t)file->reference->code,
			   .size = file->reference->code_bytes },
	};
	struct xmodel *model;

	if (xmodel_parse(made->xmodel, made->xmodel_size, &model))
		rig_die("cannot read a generated network");
	for (int i = 0; i < ACCELQ_MAX_REGIONS; i++) {
		const struct xmodel_region *region = &model->dpus->regions[i];

		file->regions[i].size = region->size;
		file->regions[i].kind = region_kind(region->roles);
		args.regions[i] = file->regions[i];
		args.regions[i].data = (uintptr_t)region->data;
	}
	file->program = must(file, ACCELQ_IOCTL_LOAD, "ACCELQ_IOCTL_LOAD", &args);
	xmodel_free(model);
}

void raw_open(struct raw_file *file, const struct rig_net *net, unsigned int priority)
{
	file->fd = open(RIG_DEVICE, O_RDWR | O_CLOEXEC);
	if (file->fd < 0)
		rig_die("%s: %m", RIG_DEVICE);
	file->results = must_map(file->fd, ACCELQ_MAX_HANDLES * sizeof(*file->results), PROT_READ);
	file->reference = net->model->subgraphs;
	load(file, net->model);
	file->queue = MUST(file, ACCELQ_IOCTL_QUEUE, accelq_queue_args, .priority = priority);
	MUST(file, ACCELQ_IOCTL_RESERVE, accelq_reserve_args, .queue = file->queue,
	     .program = file->program);
}

void raw_bind(const struct raw_file *file, struct raw_job *job)
{
	struct accelq_bind_args args = { .reason = (uintptr_t)reason, .program = file->program };

	*job = (struct raw_job){ .desc.queue = file->queue };
	for (int i = 0; i < ACCELQ_MAX_REGIONS; i++) {
		size_t size = file->regions[i].size;
		int fd;

		if (file->regions[i].kind < ACCELQ_REGION_INPUT)
			continue;
		fd = MUST(file, ACCELQ_IOCTL_ALLOC, accelq_alloc_args, .size = size);
		args.ranges[i].buffer =
			MUST(file, ACCELQ_IOCTL_ATTACH, accelq_attach_args, .fd = fd);
		args.ranges[i].size = size;
		job->region[i] = must_map(fd, size, PROT_READ | PROT_WRITE);
		close(fd);
	}
	job->desc.binding = must(file, ACCELQ_IOCTL_BIND, "ACCELQ_IOCTL_BIND", &args);
	for (unsigned int i = 0; i < file->reference->nr_inputs; i++) {
		const struct netgen_tensor *input = &file->reference->inputs[i];

		memcpy(job->region[input->region] + input->offset, input->data, input->size);
		job->desc.sync_regions |= 1U << input->region;
	}
}

bool raw_outputs_match(const struct raw_file *file, const struct raw_job *job)
{
	for (unsigned int i = 0; i < file->reference->nr_outputs; i++) {
		const struct netgen_tensor *out = &file->reference->outputs[i];

		if (memcmp(job->region[out->region] + out->offset, out->data, out->size) != 0)
			return false;
	}
	return true;
}
