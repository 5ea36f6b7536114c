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
		fail(EXIT_FAILURE, "the driver refused a request of the tests: %m");
	return ret;
}

/* For the requests that start with a reason. Returns 0 if the rig has a status, old or new. */
static int create(struct rig *rig, unsigned long request, void *args)
{
	int ret;

	if (rig->status)
		return 0;
	*(__u64 *)args = (uintptr_t)rig->refusal;
	ret = ioctl(rig->fd, request, args);
	if (ret >= 0)
		return ret;
	rig->status = -errno;
	return 0;
}

const char *rig_failure(const struct rig *rig)
{
	if (*rig->refusal)
		return rig->refusal;
	if (rig->status == -ETIMEDOUT)
		return text("the core hung, in this test or an earlier one%s",
			    vendor_only(rig) ? "" : "; " OWN_REMEDY);
	return rig->status == -ENODEV ? "the core is offline" : strerror(-rig->status);
}

void rig_clear_status(struct rig *rig)
{
	rig->status = 0;
	*rig->refusal = '\0';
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
	struct accelq_device_options options = { .path = path, .door = ACCELQ_DOOR_IOCTL };
	struct accelq_device *device;

	/* The library knows best how to explain a failure. */
	must(accelq_open(&options, &device));
	accelq_close(device);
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
	rig_clear_status(rig);
	rig->queue_whole = create(rig, ACCELQ_IOCTL_QUEUE, &args);
	args.priority = ACCELQ_PRIO_URGENT;
	rig->queue_calls = create(rig, ACCELQ_IOCTL_QUEUE, &args);
	if (rig->status)
		fail(EXIT_FAILURE, "%s", rig_failure(rig));
	rig->core = core;
	/* The first such queue makes the driver test the banks, which may change its flags. */
	must_ioctl(rig, ACCELQ_IOCTL_INFO, &rig->device);
}

static size_t buffer_size(const struct region *region)
{
	return (size_t)region->size + (region->margin ? 2 * MARGIN : DPU_MAX_OVERHANG);
}

bool untouched(const uint8_t *data, size_t size)
{
	return *data == UNTOUCHED && !memcmp(data, data + 1, size - 1);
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

	if (!rig->status) {
		region->data = must_map(fd, alloc.size, PROT_READ | PROT_WRITE);
		region->data += region->margin;
		region->handle =
			create(rig, ACCELQ_IOCTL_ATTACH, &(struct accelq_attach_args){ .fd = fd });
		close(fd);
	}
}

void rig_set_regions(struct rig *rig, const uint32_t *sizes, unsigned int bare)
{
	struct region *region;

	for (region = rig->regions; region < rig->regions + DPU_REGIONS; region++) {
		if (region->data)
			munmap(region->data - region->margin, buffer_size(region));
		destroy(rig, region->handle);
	}

	rig_clear_status(rig);
	rig->own_offset = roundup(sizes[OWN_REGION], MARGIN);
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		region = &rig->regions[r];
		*region = (struct region){
			.size = r == OWN_REGION ? rig->own_offset + OWN_SIZE : sizes[r],
			.margin = bare >> r & 1 ? 0 : MARGIN,
		};
		if (region->size)
			make_region(rig, region);
	}
	if (!rig->status)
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
					 .num_calls = count,
					 .flags = vendor_only(rig) ? ACCELQ_LOAD_LAYERS : 0 };
	struct accelq_bind_args bind = {};
	struct accelq_result result = {};
	uint32_t workspace, binding;

	if (rig->status)
		return 0;
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		const struct region *region = &rig->regions[r];

		if (!region->size)
			continue;
		load.regions[r] =
			(struct accelq_region_desc){ 0, region->size, ACCELQ_REGION_OUTPUT };
		bind.ranges[r] =
			(struct accelq_range_desc){ region->handle, 0,
						    region->margin + region->shift, region->size };
	}
	bind.program = create(rig, ACCELQ_IOCTL_LOAD, &load);
	workspace =
		create(rig, ACCELQ_IOCTL_RESERVE,
		       &(struct accelq_reserve_args){ .queue = queue, .program = bind.program });
	binding = create(rig, ACCELQ_IOCTL_BIND, &bind);

	if (!rig->status) {
		result = run_job(rig, queue, binding);
		rig->status = result.status;
	}
	/* These calls have no stubs, so what they gave would be wrong. */
	if (result.preemptions)
		fail(EXIT_FAILURE,
		     "another process's job at priority 255 disturbed the test; stop that process and try again");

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
	uint64_t ns = run_program(rig, rig->queue_whole, start, &call, !vendor_only(rig));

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
	ns = run_program(rig, rig->queue_calls, vendor_only(rig) ? *calls : unused_form(&code),
			 list, count);
	free(code.words);
	free(list);
	return ns;
}
