// SPDX-License-Identifier: MIT
/*
 * The dma-bufs behind a run's inputs and outputs. The driver's handles keep them, so that
 * thousands of runs need no file descriptors.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libsched/core/internal.h"

static int attach(struct accelq_device *device, struct buffer *buffer, int fd)
{
	struct accelq_attach_args args = { .fd = fd };
	int ret = device_create(device, ACCELQ_IOCTL_ATTACH, &args);

	if (ret < 0)
		return ret;

	buffer->handle = ret;
	buffer->size = lseek(fd, 0, SEEK_END);
	return 0;
}

static void release(struct accelq_device *device, struct buffer *buffer)
{
	if (buffer->map)
		munmap(buffer->map, buffer->size);
	device_destroy(device, buffer->handle);
}

static int map_fd(struct buffer *buffer, int fd)
{
	buffer->read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
	buffer->map =
		fork_map_own(fd, buffer->size, PROT_READ | (buffer->read_only ? 0 : PROT_WRITE));
	return buffer->map ? 0 : error_errno(-errno, "cannot map a tensor");
}

int buffer_export(struct accelq_device *device, const struct buffer *buffer)
{
	struct accelq_handle_args args = { .handle = buffer->handle };
	int fd = device_ioctl(device, ACCELQ_IOCTL_EXPORT, &args);

	return fd < 0 ? error_errno(fd, "cannot export a tensor") : fd;
}

int buffer_map(struct accelq_device *device, struct buffer *buffer)
{
	int fd, err;

	if (buffer->map)
		return 0;

	fork_hold_off();
	fd = buffer_export(device, buffer);
	err = fd < 0 ? fd : map_fd(buffer, fd);
	if (fd >= 0)
		close(fd);
	fork_allow();
	return err;
}

/* Returns the least offset of an input in a region, or UINT32_MAX if it holds none. */
static uint32_t first_input(const struct program *program, unsigned int region)
{
	for (unsigned int i = 0; i < program->num_inputs; i++)
		if (program->tensors[i].region == region)
			return program->tensors[i].offset;
	return UINT32_MAX;
}

/*
 * The spare bytes are for a LOAD that reads, and discards, a little outside its tensor.
 * In front they are a page, as AMD's software gives every region a page-aligned base.
 */
static int allocate(struct run *run, unsigned int region)
{
	const struct program *program = run->program;
	uint32_t front = first_input(program, region) < program->overhang ? 4096 : 0;
	struct accelq_alloc_args args = { .size = (uint64_t)front + program->buffer_sizes[region] +
						  program->overhang };
	struct buffer *buffer = &run->buffers[region];
	struct accelq_device *device = run->device;
	int fd = device_create(device, ACCELQ_IOCTL_ALLOC, &args);
	int err;

	if (fd < 0)
		return error_set(fd, "cannot allocate the tensors: %s", error_get());

	buffer->origin = front;
	err = attach(device, buffer, fd);
	if (!err)
		err = map_fd(buffer, fd);
	close(fd);
	return err;
}

/* Gives @run a new handle that stands for the buffers of @owner, if the driver accepts them. */
int buffers_bind(const struct run *owner, struct run *run, unsigned int cpu_writes)
{
	struct accelq_bind_args args = { .program = run->program->handle,
					 .scratch_regions = cpu_writes };
	struct accelq_device *device = run->device;
	int ret;

	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++) {
		const struct buffer *buffer = &owner->buffers[r];
		struct accelq_range_desc *range = &args.ranges[r];

		range->buffer = buffer->handle;
		if (buffer->origin < 0)
			range->region_offset = -buffer->origin;
		else
			range->offset = buffer->origin;
		range->size = buffer->size - range->offset;
	}

	ret = device_create(device, ACCELQ_IOCTL_BIND, &args);
	if (ret < 0)
		return ret;

	device_destroy(device, run->desc.binding);
	run->desc.binding = ret;
	return 0;
}

int buffers_create(struct run *run)
{
	int err = 0;

	fork_hold_off();
	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS && !err; r++)
		if (run->program->buffer_sizes[r])
			err = allocate(run, r);
	fork_allow();
	return err ?: buffers_bind(run, run, 0);
}

void buffers_free(struct run *run)
{
	device_destroy(run->device, run->desc.binding);
	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++)
		release(run->device, &run->buffers[r]);
}

/* The driver checks the bytes that the DPU uses, and this checks those that the CPU is shown. */
static int check_fit(const struct program *program, unsigned int region,
		     const struct buffer *buffer)
{
	for (unsigned int i = 0; i < program->num_tensors; i++) {
		const struct tensor_layout *tensor = &program->tensors[i];
		int64_t start = buffer->origin + tensor->offset;

		if (tensor->region == region &&
		    (start < 0 || (uint64_t)start + tensor->info.size > buffer->size))
			return error_set(
				-EINVAL,
				"tensor %s needs %zu bytes at offset %lld, which do not fit in a buffer of %zu bytes",
				tensor->info.name, tensor->info.size, (long long)start,
				buffer->size);
	}
	return 0;
}

/* The twins would otherwise keep a buffer that the run has let go of. */
static void unbind_twins(struct run *run)
{
	for (unsigned int i = 0; i < RUN_TWINS; i++) {
		struct run *twin = run->twins[i];

		if (twin) {
			device_destroy(run->device, twin->desc.binding);
			twin->desc.binding = 0;
		}
	}
}

int buffer_import(struct run *run, unsigned int region, int fd, int64_t origin)
{
	struct accelq_device *device = run->device;
	struct buffer *buffer = &run->buffers[region];
	struct buffer old = *buffer;
	int err;

	*buffer = (struct buffer){ .origin = origin, .shared = true };
	err = attach(device, buffer, fd);
	if (!err)
		err = check_fit(run->program, region, buffer);
	if (!err)
		err = buffers_bind(run, run, 0);
	if (!err)
		unbind_twins(run);

	release(device, err ? buffer : &old);
	if (err)
		*buffer = old;
	return err;
}
