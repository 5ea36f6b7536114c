// SPDX-License-Identifier: MIT
/*
 * Tensors are views of a run's buffers. Only those that the CPU touches get cache maintenance.
 *
 * A private buffer changes only when its own run does, so it is synced as that begins and ends. A
 * shared one is synced around each access instead. An address that the caller keeps in it is
 * declared to the driver, which sees to it for every job that uses those bytes.
 */
#include <stdlib.h>
#include <string.h>

#include "libsched/base/addon.h"
#include "libsched/base/extents.h"
#include "libsched/core/internal.h"

static struct buffer *buffer_of(const struct accelq_tensor *tensor)
{
	return &tensor->run->buffers[tensor->layout->region];
}

static size_t offset_of(const struct accelq_tensor *tensor)
{
	return buffer_of(tensor)->origin + tensor->layout->offset;
}

/* Syncs from the start of a tensor up to byte @end of its buffer. */
static int sync_range(const struct accelq_tensor *first, size_t end, uint32_t direction)
{
	struct accelq_sync_args args = { .buffer = buffer_of(first)->handle,
					 .direction = direction,
					 .offset = offset_of(first),
					 .size = end - offset_of(first) };
	int err;

	/* Another driver's buffer may have a fence to wait for. */
	do {
		err = device_ioctl(first->run->device, ACCELQ_IOCTL_SYNC, &args);
	} while (err == -EINTR);
	return err ? error_errno(err, "cannot sync a tensor") : 0;
}

static size_t end_of(const struct accelq_tensor *tensor)
{
	return offset_of(tensor) + tensor->info->size;
}

static int sync_tensor(const struct accelq_tensor *tensor, uint32_t direction)
{
	return sync_range(tensor, end_of(tensor), direction);
}

/* Outputs are included, as a line that the CPU dirtied could be written back over the result. */
int tensors_sync_for_device(struct run *run)
{
	int err = 0;

	/* The driver syncs whole regions as it takes the job, which saves a system call. */
	run->desc.sync_regions = run->written_regions;
	if (!run->partly_written)
		return 0;

	for (unsigned int i = 0; i < run->program->num_tensors && !err; i++) {
		const struct accelq_tensor *tensor = &run->tensors[i];

		if (tensor->written && !(run->written_regions & 1U << tensor->layout->region))
			err = sync_tensor(tensor, ACCELQ_SYNC_FOR_DEVICE);
	}
	return err;
}

static bool is_wanted(const struct accelq_tensor *output, uint32_t viewed_regions)
{
	return output->touched || viewed_regions & 1U << output->layout->region;
}

/* Outputs are ordered by region and offset, so neighbours share a system call. */
static int sync_outputs(struct run *run, uint32_t viewed_regions)
{
	const struct accelq_tensor *tensor = &run->tensors[run->program->num_inputs];
	const struct accelq_tensor *last = &run->tensors[run->program->num_tensors - 1];
	int err = 0;

	for (; tensor <= last && !err; tensor++) {
		const struct accelq_tensor *first = tensor;
		size_t end;

		if (!is_wanted(tensor, viewed_regions))
			continue;

		end = end_of(tensor);
		while (tensor < last && is_wanted(&tensor[1], viewed_regions) &&
		       !(run->program->working_regions & 1U << first->layout->region) &&
		       tensor[1].layout->region == first->layout->region) {
			tensor++;
			if (end_of(tensor) > end)
				end = end_of(tensor);
		}
		err = sync_range(first, end, ACCELQ_SYNC_FOR_CPU);
	}
	return err;
}

/* A shared input may have been written by a device, or by a job whose end nobody has taken. */
int tensors_sync_for_cpu(struct run *run, uint32_t viewed_regions)
{
	int err = sync_outputs(run, viewed_regions);

	for (unsigned int i = 0; viewed_regions && i < run->program->num_inputs && !err; i++)
		if (run->tensors[i].kept && buffer_of(&run->tensors[i])->shared)
			err = sync_tensor(&run->tensors[i], ACCELQ_SYNC_FOR_CPU);
	return err;
}

static void note_written(struct run *run)
{
	unsigned int some = 0, not_all = run->program->working_regions;

	for (unsigned int i = 0; i < run->program->num_tensors; i++) {
		unsigned int region = run->tensors[i].layout->region;

		if (run->tensors[i].written)
			some |= 1U << region;
		else
			not_all |= 1U << region;
	}
	run->written_regions = some & ~not_all;
	run->partly_written = some & not_all;
}

static int touch(struct accelq_tensor *tensor)
{
	struct run *run = tensor->run;
	int err = 0;

	/* The last run did not sync an output that was untouched. */
	if (!tensor->touched && tensor >= &run->tensors[run->program->num_inputs])
		err = sync_tensor(tensor, ACCELQ_SYNC_FOR_CPU);
	tensor->touched = !err;
	return err;
}

/* A writer needs this too, as the cache lines that it dirties may hold its neighbours' bytes. */
static int refresh(struct accelq_tensor *tensor, uint32_t direction)
{
	struct buffer *buffer = buffer_of(tensor);
	int err = 0;

	/* udmabuf's first sync only sets it up for later ones. */
	if (!buffer->map)
		err = sync_tensor(tensor, ACCELQ_SYNC_FOR_CPU) ?:
			      buffer_map(tensor->run->device, buffer);
	return err ?: sync_tensor(tensor, direction);
}

static void may_write(struct accelq_tensor *tensor)
{
	if (tensor->written)
		return;

	tensor->written = true;
	note_written(tensor->run);
}

struct accelq_tensor *tensor_create_host(const struct accelq_tensor_info *info, char *memory,
					 const struct accelq_device *device,
					 const atomic_bool *busy)
{
	struct accelq_tensor *tensor = malloc(sizeof(*tensor));

	if (tensor)
		*tensor = (struct accelq_tensor){
			.info = info, .device = device, .busy = busy, .host = memory
		};
	return tensor;
}

const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor)
{
	return tensor->info;
}

static char *address_of(const struct accelq_tensor *tensor)
{
	return tensor->host ?: buffer_of(tensor)->map + offset_of(tensor);
}

static bool is_shared(const struct accelq_tensor *tensor)
{
	return !tensor->host && buffer_of(tensor)->shared;
}

int tensor_memory(struct accelq_tensor *tensor, bool write, char **memory)
{
	int err = 0;

	*memory = NULL;
	if (is_shared(tensor)) {
		err = refresh(tensor, ACCELQ_SYNC_FOR_CPU);
		if (!err && write && buffer_of(tensor)->read_only)
			err = error_set(-EACCES, "tensor %s is in a read-only dma-buf",
					tensor->info->name);
	} else if (!tensor->host) {
		err = touch(tensor);
		if (!err && write)
			may_write(tensor);
	}
	if (!err)
		*memory = address_of(tensor);
	return err;
}

int tensor_wrote(struct accelq_tensor *tensor)
{
	return is_shared(tensor) ? sync_tensor(tensor, ACCELQ_SYNC_FOR_DEVICE) : 0;
}

int tensor_keep(struct accelq_tensor *tensor, void **data)
{
	int err = device_check_owner(tensor->device);
	char *memory;

	if (err)
		return err;

	if (!is_shared(tensor))
		err = tensor_memory(tensor, true, &memory);
	else if (!tensor->kept)
		err = refresh(tensor, ACCELQ_SYNC_VIEW);
	else
		err = *tensor->busy ? 0 : refresh(tensor, ACCELQ_SYNC_FOR_CPU);
	if (err)
		return err;

	tensor->kept = true;
	*data = address_of(tensor);
	return 0;
}

void *accelq_tensor_data(struct accelq_tensor *tensor)
{
	void *data = NULL;

	tensor_keep(tensor, &data);
	return data;
}

int tensor_copy(struct accelq_tensor *tensor, void *dense, bool in)
{
	const struct accelq_tensor_info *info = tensor->info;
	struct extents extents = extents_of(info);
	size_t bytes = extents.length * info->element_size;
	char *memory;
	int err = tensor_memory(tensor, in, &memory);

	for (size_t n = 0; n < extents.count && !err; n++) {
		char *packed = (char *)dense + n * bytes,
		     *at = memory + extent_offset(info, extents, n);

		memcpy(in ? at : packed, in ? packed : at, bytes);
	}
	return err ?: in ? tensor_wrote(tensor) : 0;
}

static int check_idle(const struct accelq_tensor *tensor)
{
	return device_check_owner(tensor->device) ?: run_explain(*tensor->busy ? -EBUSY : 0);
}

int accelq_private_access(struct accelq_tensor *tensor, bool write, char **data)
{
	return check_idle(tensor) ?: tensor_memory(tensor, write, data);
}

int accelq_private_wrote(struct accelq_tensor *tensor)
{
	return tensor_wrote(tensor);
}

static int check_copy(const struct accelq_tensor *tensor, size_t size)
{
	const struct accelq_tensor_info *info = tensor->info;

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
		return error_set(-EOPNOTSUPP,
				 "tensor %s belongs to a CPU operator, so it is not in a dma-buf",
				 tensor->info->name);
	return 0;
}

int accelq_tensor_import(struct accelq_tensor *tensor, int fd, size_t offset)
{
	const struct tensor_layout *layout = tensor->layout;
	struct run *run = tensor->run;
	int err;

	err = check_in_buffer(tensor) ?: check_idle(tensor);
	if (err)
		return err;
	if (offset > PTRDIFF_MAX / 2)
		return error_set(-EINVAL, "an offset of %zu is too large for any buffer", offset);
	if (run->program->working_regions & 1U << layout->region)
		return error_set(
			-EOPNOTSUPP,
			"tensor %s lies inside the model's working memory, so the DPU would overwrite the bytes around it; export the tensor instead of importing it",
			tensor->info->name);

	err = buffer_import(run, layout->region, fd, (int64_t)offset - layout->offset);
	if (err)
		return err;

	for (unsigned int i = 0; i < run->program->num_tensors; i++) {
		if (run->tensors[i].layout->region == layout->region) {
			run->tensors[i].touched = false;
			run->tensors[i].written = false;
			run->tensors[i].kept = false;
		}
	}
	note_written(run);
	return 0;
}

/* Makes what the CPU has done to a private buffer so far known to all who may use it. */
static int share(struct run *run, struct buffer *buffer)
{
	int err = 0;

	if (atomic_exchange(&buffer->shared, true))
		return 0;

	for (unsigned int i = 0; i < run->program->num_tensors && !err; i++) {
		const struct accelq_tensor *tensor = &run->tensors[i];

		if (buffer_of(tensor) == buffer && tensor->written)
			err = sync_tensor(tensor,
					  tensor->kept ? ACCELQ_SYNC_VIEW : ACCELQ_SYNC_FOR_DEVICE);
	}
	buffer->shared = !err;
	return err;
}

int accelq_tensor_export(struct accelq_tensor *tensor, size_t *offset)
{
	int err = device_check_owner(tensor->device) ?: check_in_buffer(tensor);

	if (err)
		return err;

	*offset = offset_of(tensor);
	return share(tensor->run, buffer_of(tensor)) ?:
		       buffer_export(tensor->run->device, buffer_of(tensor));
}
