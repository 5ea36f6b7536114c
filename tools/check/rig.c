// SPDX-License-Identifier: MIT
/*
 * Running chosen code. The driver runs a program's uncut stream where nothing could preempt it,
 * and its calls elsewhere. So with a queue at 255 and one at 254, the caller picks the form.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/check/check.h"

static int must_ioctl(struct rig *rig, unsigned long request, void *args)
{
	int ret = ioctl(rig->fd, request, args);

	if (ret < 0)
		fail(EXIT_FAILURE, "the driver refused: %m");
	return ret;
}

/* For the requests that start with a reason. */
static int create(struct rig *rig, unsigned long request, void *args)
{
	char reason[ACCELQ_REASON_SIZE] = "";
	int ret;

	*(__u64 *)args = (uintptr_t)reason;
	ret = ioctl(rig->fd, request, args);
	if (ret < 0)
		fail(EXIT_FAILURE, "%s", *reason ? reason : text("the driver refused: %m"));
	return ret;
}

static void destroy(struct rig *rig, uint32_t handle)
{
	if (handle)
		must_ioctl(rig, ACCELQ_IOCTL_DESTROY,
			   &(struct accelq_handle_args){ .handle = handle });
}

static void *must_map(int fd, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		fail(EXIT_FAILURE, "cannot map the device's memory: %m");
	return memory;
}

void rig_open(struct rig *rig, const char *path)
{
	device_number(path);
	rig->fd = open(path, O_RDWR | O_CLOEXEC);
	if (rig->fd < 0)
		fail(EXIT_FAILURE, "%s: %m", path);
	must_ioctl(rig, ACCELQ_IOCTL_INFO, &rig->device);
	dpu_target_init(&rig->target, rig->device.fingerprint);
	rig->results = must_map(rig->fd, ACCELQ_MAX_HANDLES * sizeof(*rig->results), PROT_READ);
}

void rig_use_core(struct rig *rig, unsigned int core)
{
	struct accelq_queue_args args = { .priority = ACCELQ_PRIO_CRITICAL, .cores = 1U << core };

	destroy(rig, rig->queue_whole);
	destroy(rig, rig->queue_calls);
	rig->queue_whole = create(rig, ACCELQ_IOCTL_QUEUE, &args);
	args.priority = ACCELQ_PRIO_URGENT;
	rig->queue_calls = create(rig, ACCELQ_IOCTL_QUEUE, &args);
	rig->core = core;
	rig->status = 0;
}

static size_t buffer_size(const struct region *region)
{
	return (size_t)region->size + 2 * MARGIN;
}

void fill_random(uint8_t *data, size_t size, uint32_t seed)
{
	for (size_t i = 0; i < size; i++) {
		seed = seed * 1664525 + 1013904223;
		data[i] = seed >> 24;
	}
}

static void make_region(struct rig *rig, struct region *region)
{
	struct accelq_alloc_args alloc = { .size = buffer_size(region) };
	int fd = create(rig, ACCELQ_IOCTL_ALLOC, &alloc);

	region->handle = create(rig, ACCELQ_IOCTL_ATTACH, &(struct accelq_attach_args){ .fd = fd });
	region->data = (uint8_t *)must_map(fd, alloc.size, PROT_READ | PROT_WRITE) + MARGIN;
	close(fd);
}

void rig_set_regions(struct rig *rig, const uint32_t *sizes)
{
	rig->own_offset = roundup(sizes[OWN_REGION], MARGIN);
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		struct region *region = &rig->regions[r];

		if (region->size)
			munmap(region->data - MARGIN, buffer_size(region));
		destroy(rig, region->handle);
		*region = (struct region){ .size = r == OWN_REGION ? rig->own_offset + OWN_SIZE :
								     sizes[r] };
		if (region->size)
			make_region(rig, region);
	}
	fill_random(rig->regions[OWN_REGION].data + rig->own_offset, OWN_SIZE, 1);
}

void rig_sync(struct rig *rig, unsigned int direction)
{
	for (const struct region *r = rig->regions; r < rig->regions + DPU_REGIONS; r++)
		if (r->size)
			must_ioctl(rig, ACCELQ_IOCTL_SYNC,
				   &(struct accelq_sync_args){ r->handle, direction, 0,
							       buffer_size(r) });
}

static struct accelq_result run_job(struct rig *rig, uint32_t queue, uint32_t binding)
{
	struct accelq_job_desc job = { .queue = queue, .binding = binding };

	must_ioctl(rig, ACCELQ_IOCTL_SUBMIT,
		   &(struct accelq_submit_args){ (uintptr_t)&job, sizeof(job), 1, 0 });
	must_ioctl(rig, ACCELQ_IOCTL_WAIT,
		   &(struct accelq_wait_args){ .binding = binding,
					       .deadline_ns = ACCELQ_WAIT_FOREVER });
	return rig->results[binding];
}

static uint64_t run_program(struct rig *rig, uint32_t queue, struct accelq_code_desc whole,
			    const struct accelq_call_desc *calls, size_t count)
{
	struct accelq_load_args load = { .whole = whole,
					 .calls = (uintptr_t)calls,
					 .num_calls = count };
	struct accelq_bind_args bind = {};
	struct accelq_result result;
	uint32_t workspace, binding;

	if (rig->status)
		return 0;
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		const struct region *region = &rig->regions[r];

		if (!region->size)
			continue;
		load.regions[r] =
			(struct accelq_region_desc){ 0, region->size, ACCELQ_REGION_OUTPUT };
		bind.ranges[r] = (struct accelq_range_desc){ region->handle, 0,
							     MARGIN + region->shift, region->size };
	}
	bind.program = create(rig, ACCELQ_IOCTL_LOAD, &load);
	workspace =
		create(rig, ACCELQ_IOCTL_RESERVE,
		       &(struct accelq_reserve_args){ .queue = queue, .program = bind.program });
	binding = create(rig, ACCELQ_IOCTL_BIND, &bind);

	result = run_job(rig, queue, binding);
	/* These calls have no stubs, so what they gave would be wrong. */
	if (result.preemptions)
		fail(EXIT_FAILURE,
		     "another process's job at priority 255 disturbed the test; stop it");
	rig->status = result.status;

	destroy(rig, binding);
	destroy(rig, workspace);
	destroy(rig, bind.program);
	return result.run_ns;
}

/* A program needs both forms, so the one that will not run does nothing. */
static struct accelq_code_desc unused_form(struct dpu_writer *code)
{
	code_nothing(code);
	return code_end(code);
}

uint64_t rig_run(struct rig *rig, struct accelq_code_desc start)
{
	struct dpu_writer code = code_new(rig, 0);
	struct accelq_call_desc call = { .run = unused_form(&code) };
	uint64_t ns = run_program(rig, rig->queue_whole, start, &call, 1);

	free(code.words);
	return ns;
}

uint64_t rig_run_calls(struct rig *rig, const struct accelq_code_desc *calls, size_t count)
{
	struct accelq_call_desc *list = must_alloc(count, sizeof(*list));
	struct dpu_writer code = code_new(rig, 0);
	uint64_t ns;

	for (size_t i = 0; i < count; i++)
		list[i].run = calls[i];
	ns = run_program(rig, rig->queue_calls, unused_form(&code), list, count);
	free(code.words);
	free(list);
	return ns;
}
