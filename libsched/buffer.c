// SPDX-License-Identifier: MIT
/*
 * The dma-bufs behind a job's inputs and outputs, and their binding. The driver's
 * handles keep them, so that thousands of jobs need no file descriptors.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "isa/isa.h"
#include "libsched/private.h"

static int attach(struct accelq_device *device, struct job_buffer *buffer, int fd)
{
	struct accelq_attach_args args = { .fd = fd };
	int ret = device_create(device, ACCELQ_IOCTL_ATTACH, &args);

	if (ret < 0)
		return ret;

	buffer->handle = ret;
	buffer->size = lseek(fd, 0, SEEK_END);
	return 0;
}

static void release(struct accelq_device *device, struct job_buffer *buffer)
{
	if (buffer->map)
		munmap(buffer->map, buffer->size);
	device_destroy(device, buffer->handle);
}

static int map_fd(struct job_buffer *buffer, int fd)
{
	void *map;

	buffer->read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
	map = mmap(NULL, buffer->size, PROT_READ | (buffer->read_only ? 0 : PROT_WRITE), MAP_SHARED,
		   fd, 0);
	if (map == MAP_FAILED)
		return error_errno(-errno, "mapping a tensor");
	buffer->map = map;
	return 0;
}

int buffer_export(struct accelq_device *device, const struct job_buffer *buffer)
{
	struct accelq_handle_args args = { .handle = buffer->handle };
	int fd = device_ioctl(device, ACCELQ_IOCTL_EXPORT, &args);

	return fd < 0 ? error_errno(fd, "exporting a tensor") : fd;
}

int buffer_map(struct accelq_device *device, struct job_buffer *buffer)
{
	int fd, err;

	if (buffer->map)
		return 0;

	fd = buffer_export(device, buffer);
	if (fd < 0)
		return fd;

	err = map_fd(buffer, fd);
	close(fd);
	return err;
}

/*
 * The spare bytes are for a LOAD that reads, and discards, a little outside its tensor.
 * In front they are a page, as AMD's software gives every region a page-aligned base.
 */
static int allocate(struct accelq_device *device, struct job_buffer *buffer, uint32_t size,
		    uint32_t first_tensor)
{
	uint32_t front = first_tensor < DPU_MAX_OVERHANG ? 4096 : 0;
	struct accelq_alloc_args args = { .size = (uint64_t)front + size + DPU_MAX_OVERHANG };
	int fd = device_create(device, ACCELQ_IOCTL_ALLOC, &args);
	int err;

	if (fd < 0)
		return error_set(fd, "allocating tensors: %s", error_get());

	buffer->origin = front;
	err = attach(device, buffer, fd);
	if (!err)
		err = map_fd(buffer, fd);
	close(fd);
	return err;
}

/* Replaces the job's binding, if the driver accepts its buffers. */
static int bind_buffers(struct accelq_job *job)
{
	struct accelq_bind_args args = { .program = job->model->program };
	struct accelq_device *device = job->model->device;
	int ret;

	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++) {
		const struct job_buffer *buffer = &job->buffers[r];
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

	events_forget(job);
	device_destroy(device, job->desc.binding);
	job->desc.binding = ret;
	return 0;
}

/* The least offset of an input in a region, if it has one. */
static uint32_t first_input(const struct accelq_model *model, unsigned int region)
{
	for (unsigned int i = 0; i < model->info.num_inputs; i++)
		if (model->tensors[i].region == region)
			return model->tensors[i].offset;
	return UINT32_MAX;
}

int buffers_create(struct accelq_job *job)
{
	const struct accelq_model *model = job->model;
	int err;

	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++) {
		if (!model->regions[r].size)
			continue;

		err = allocate(model->device, &job->buffers[r], model->regions[r].size,
			       first_input(model, r));
		if (err)
			return err;
	}
	return bind_buffers(job);
}

void buffers_free(struct accelq_job *job)
{
	device_destroy(job->model->device, job->desc.binding);
	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++)
		release(job->model->device, &job->buffers[r]);
}

/* The driver checks what the DPU uses; this checks what the CPU may be shown. */
static int check_fit(const struct accelq_model *model, unsigned int region,
		     const struct job_buffer *buffer)
{
	for (unsigned int i = 0; i < model_num_tensors(model); i++) {
		const struct model_tensor *tensor = &model->tensors[i];
		int64_t start = buffer->origin + tensor->offset;

		if (tensor->region == region &&
		    (start < 0 || (uint64_t)start + tensor->info.size > buffer->size))
			return error_set(
				-EINVAL,
				"tensor %s would take %zu bytes at %lld, in a buffer of %zu",
				tensor->info.name, tensor->info.size, (long long)start,
				buffer->size);
	}
	return 0;
}

int buffer_import(struct accelq_job *job, unsigned int region, int fd, int64_t origin)
{
	struct accelq_device *device = job->model->device;
	struct job_buffer *buffer = &job->buffers[region];
	struct job_buffer old = *buffer;
	int err;

	*buffer = (struct job_buffer){ .origin = origin };
	err = attach(device, buffer, fd);
	if (!err)
		err = check_fit(job->model, region, buffer);
	if (!err)
		err = bind_buffers(job);

	release(device, err ? buffer : &old);
	if (err)
		*buffer = old;
	return err;
}
