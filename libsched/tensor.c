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
	int err;

	/* Another driver's buffer may have a fence to wait for. */
	do {
		err = device_ioctl(first->job->model->device, ACCELQ_IOCTL_SYNC, &args);
	} while (err == -EINTR);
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
	job->desc.sync_regions = job->written_regions;
	if (!job->partly_written)
		return 0;

	for (unsigned int i = 0; i < model_num_tensors(job->model) && !err; i++) {
		const struct accelq_tensor *tensor = &job->tensors[i];

		if (tensor->written && !(job->written_regions & 1U << tensor->layout->region))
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

static void note_written(struct accelq_job *job)
{
	unsigned int some = 0, not_all = 0;

	for (unsigned int i = 0; i < model_num_tensors(job->model); i++) {
		unsigned int region = job->tensors[i].layout->region;

		if (job->tensors[i].written)
			some |= 1U << region;
		if (!job->tensors[i].written || job->model->regions[region].shared)
			not_all |= 1U << region;
	}
	job->written_regions = some & ~not_all;
	job->partly_written = some & not_all;
}

static int touch(struct accelq_tensor *tensor)
{
	struct accelq_job *job = tensor->job;
	bool new_import;
	int err;

	if (tensor->touched)
		return 0;

	new_import = !buffer_of(tensor)->map;
	err = buffer_map(job->model->device, buffer_of(tensor));
	/* The last run did not sync it, and udmabuf refuses to end an access that never began. */
	if (!err && (new_import || tensor >= &job->tensors[job->model->info.num_inputs]))
		err = sync_range(tensor, end_of(tensor), ACCELQ_SYNC_FOR_CPU);
	tensor->touched = !err;
	return err;
}

static void may_write(struct accelq_tensor *tensor)
{
	if (tensor->written || tensor->host)
		return;

	tensor->written = true;
	note_written(tensor->job);
}

const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor)
{
	return &tensor->layout->info;
}

int tensor_memory(struct accelq_tensor *tensor, bool write, char **memory)
{
	int err;

	*memory = tensor->host;
	if (tensor->host)
		return 0;

	err = touch(tensor);
	if (err)
		return err;
	if (write && buffer_of(tensor)->read_only)
		return error_set(-EACCES, "tensor %s is in a read-only dma-buf",
				 tensor->layout->info.name);

	if (write)
		may_write(tensor);
	*memory = buffer_of(tensor)->map + offset_of(tensor);
	return 0;
}

void *accelq_tensor_data(struct accelq_tensor *tensor)
{
	char *memory;

	if (tensor_memory(tensor, false, &memory))
		return NULL;

	may_write(tensor);
	return memory;
}

int tensor_copy(struct accelq_tensor *tensor, void *dense, bool in)
{
	const struct accelq_tensor_info *info = &tensor->layout->info;
	struct runs runs = runs_of(info);
	size_t run = runs.length * info->element_size;
	char *memory;
	int err = tensor_memory(tensor, in, &memory);

	for (size_t n = 0; n < runs.count && !err; n++) {
		char *packed = (char *)dense + n * run, *at = memory + runs_offset(info, runs, n);

		memcpy(in ? at : packed, in ? packed : at, run);
	}
	return err;
}

static int check_idle(const struct accelq_tensor *tensor)
{
	const struct accelq_job *job = tensor->job->owner ?: tensor->job;

	return job->in_flight ? error_set(-EBUSY, "the job is in flight") : 0;
}

int accelq_private_access(struct accelq_tensor *tensor, bool write, char **data)
{
	return check_idle(tensor) ?: tensor_memory(tensor, write, data);
}

static int check_copy(const struct accelq_tensor *tensor, size_t size)
{
	const struct accelq_tensor_info *info = &tensor->layout->info;

	if (size != info->elements * info->element_size)
		return error_set(-EINVAL, "tensor %s has %zu bytes, not %zu", info->name,
				 info->elements * info->element_size, size);
	return check_idle(tensor);
}

int accelq_tensor_write(struct accelq_tensor *tensor, const void *data, size_t size)
{
	return check_copy(tensor, size) ?: tensor_copy(tensor, (void *)data, true);
}

int accelq_tensor_read(struct accelq_tensor *tensor, void *data, size_t size)
{
	return check_copy(tensor, size) ?: tensor_copy(tensor, data, false);
}

static int check_in_buffer(const struct accelq_tensor *tensor)
{
	if (tensor->host)
		return error_set(-EOPNOTSUPP, "tensor %s is a CPU operator's, and in no dma-buf",
				 tensor->layout->info.name);
	return 0;
}

int accelq_tensor_import(struct accelq_tensor *tensor, int fd, size_t offset)
{
	const struct model_tensor *layout = tensor->layout;
	struct accelq_job *job = tensor->job;
	int err;

	err = check_in_buffer(tensor) ?: check_idle(tensor);
	if (err)
		return err;
	if (offset > PTRDIFF_MAX / 2)
		return error_set(-EINVAL, "no buffer has an offset of %zu", offset);

	err = buffer_import(job, layout->region, fd, (int64_t)offset - layout->offset);
	if (err)
		return err;

	for (unsigned int i = 0; i < model_num_tensors(job->model); i++)
		if (job->tensors[i].layout->region == layout->region)
			job->tensors[i] =
				(struct accelq_tensor){ .job = job,
							.layout = &job->model->tensors[i] };
	note_written(job);
	return 0;
}

int accelq_tensor_export(struct accelq_tensor *tensor, size_t *offset)
{
	int err = check_in_buffer(tensor);

	if (err)
		return err;

	*offset = offset_of(tensor);
	return buffer_export(tensor->job->model->device, buffer_of(tensor));
}
