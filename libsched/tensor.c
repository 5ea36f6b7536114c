// SPDX-License-Identifier: MIT
/* Tensors: views of a job's buffers, and the cache maintenance for those that the CPU touches. */
#include <string.h>

#include "libsched/addon.h"
#include "libsched/convert/runs.h"
#include "libsched/private.h"

static struct job_buffer *buffer_of(const struct accelq_tensor *tensor)
{
	return &tensor->job->buffers[tensor->layout->region];
}

static size_t offset_of(const struct accelq_tensor *tensor)
{
	return buffer_of(tensor)->origin + tensor->layout->offset;
}

/* From the start of a tensor up to byte @end of its buffer. */
static int sync_range(const struct accelq_tensor *first, size_t end, uint32_t direction)
{
	struct accelq_sync_args args = { .buffer = buffer_of(first)->handle,
					 .direction = direction,
					 .offset = offset_of(first),
					 .size = end - offset_of(first) };
	int err = device_ioctl(first->job->model->device, ACCELQ_IOCTL_SYNC, &args);

	return err ? error_errno(err, "syncing a tensor") : 0;
}

static size_t end_of(const struct accelq_tensor *tensor)
{
	return offset_of(tensor) + tensor->layout->info.size;
}

/* Outputs too: a line that the CPU dirtied there could be written back over the result. */
int tensors_sync_for_device(struct accelq_job *job)
{
	int err = 0;

	/* The driver syncs whole regions as it takes the job, which saves a system call. */
	job->desc.sync_regions = job->touched_regions;
	if (!job->partly_touched)
		return 0;

	for (unsigned int i = 0; i < model_num_tensors(job->model) && !err; i++) {
		const struct accelq_tensor *tensor = &job->tensors[i];

		if (tensor->touched && !(job->touched_regions & 1U << tensor->layout->region))
			err = sync_range(tensor, end_of(tensor), ACCELQ_SYNC_FOR_DEVICE);
	}
	return err;
}

/* Outputs are ordered by region and offset, so neighbours share a system call. */
int tensors_sync_for_cpu(struct accelq_job *job)
{
	const struct accelq_tensor *tensor = &job->tensors[job->model->info.num_inputs];
	const struct accelq_tensor *last = tensor + job->model->info.num_outputs - 1;
	int err = 0;

	for (; tensor <= last && !err; tensor++) {
		const struct accelq_tensor *first = tensor;
		size_t end;

		if (!tensor->touched)
			continue;

		end = end_of(tensor);
		while (tensor < last && tensor[1].touched &&
		       !job->model->regions[first->layout->region].shared &&
		       tensor[1].layout->region == first->layout->region) {
			tensor++;
			if (end_of(tensor) > end)
				end = end_of(tensor);
		}
		err = sync_range(first, end, ACCELQ_SYNC_FOR_CPU);
	}
	return err;
}

static void note_touched(struct accelq_job *job)
{
	unsigned int some = 0, not_all = 0;

	for (unsigned int i = 0; i < model_num_tensors(job->model); i++) {
		unsigned int region = job->tensors[i].layout->region;

		if (job->tensors[i].touched)
			some |= 1U << region;
		if (!job->tensors[i].touched || job->model->regions[region].shared)
			not_all |= 1U << region;
	}
	job->touched_regions = some & ~not_all;
	job->partly_touched = some & not_all;
}

static int touch(struct accelq_tensor *tensor)
{
	struct accelq_job *job = tensor->job;
	int err;

	if (tensor->touched)
		return 0;

	err = buffer_map(job->model->device, buffer_of(tensor));
	/* The last run did not sync it. */
	if (!err && tensor >= &job->tensors[job->model->info.num_inputs])
		err = sync_range(tensor, end_of(tensor), ACCELQ_SYNC_FOR_CPU);
	if (err)
		return err;

	tensor->touched = true;
	note_touched(job);
	return 0;
}

const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor)
{
	return &tensor->layout->info;
}

void *accelq_tensor_data(struct accelq_tensor *tensor)
{
	return touch(tensor) ? NULL : buffer_of(tensor)->map + offset_of(tensor);
}

int accelq_private_access(struct accelq_tensor *tensor, bool write, char **data)
{
	int err;

	if (tensor->job->in_flight)
		return error_set(-EBUSY, "the job is in flight");
	err = touch(tensor);
	if (err)
		return err;
	if (write && buffer_of(tensor)->read_only)
		return error_set(-EACCES, "tensor %s is in a read-only dma-buf",
				 tensor->layout->info.name);

	*data = buffer_of(tensor)->map + offset_of(tensor);
	return 0;
}

static int copy(struct accelq_tensor *tensor, char *dense, size_t size, bool in)
{
	const struct accelq_tensor_info *info = &tensor->layout->info;
	struct runs runs = runs_of(info);
	size_t run = runs.length * info->element_size;
	char *data = NULL;
	int err;

	if (size != runs.count * run)
		return error_set(-EINVAL, "tensor %s has %zu bytes, not %zu", info->name,
				 runs.count * run, size);

	err = accelq_private_access(tensor, in, &data);
	for (size_t n = 0; n < runs.count && !err; n++, dense += run) {
		char *at = data + runs_offset(info, runs, n);

		memcpy(in ? at : dense, in ? dense : at, run);
	}
	return err;
}

int accelq_tensor_write(struct accelq_tensor *tensor, const void *data, size_t size)
{
	return copy(tensor, (char *)data, size, true);
}

int accelq_tensor_read(struct accelq_tensor *tensor, void *data, size_t size)
{
	return copy(tensor, data, size, false);
}

int accelq_tensor_import(struct accelq_tensor *tensor, int fd, size_t offset)
{
	const struct model_tensor *layout = tensor->layout;
	struct accelq_job *job = tensor->job;
	int err;

	if (job->in_flight)
		return error_set(-EBUSY, "the job is in flight");
	if (offset > PTRDIFF_MAX / 2)
		return error_set(-EINVAL, "no buffer has an offset of %zu", offset);

	err = buffer_import(job, layout->region, fd, (int64_t)offset - layout->offset);
	if (err)
		return err;

	for (unsigned int i = 0; i < model_num_tensors(job->model); i++)
		if (job->tensors[i].layout->region == layout->region)
			job->tensors[i].touched = false;
	note_touched(job);
	return 0;
}

int accelq_tensor_export(struct accelq_tensor *tensor, size_t *offset)
{
	*offset = offset_of(tensor);
	return buffer_export(tensor->job->model->device, buffer_of(tensor));
}
