// SPDX-License-Identifier: GPL-2.0-only
/* A binding pairs a program with buffers, and checks that its transfers stay inside them. */
#include <linux/slab.h>

#include "driver/objects/binding.h"
#include "driver/objects/buffer.h"
#include "driver/objects/results.h"

static int accelq_job_init(struct accelq_binding *binding)
{
	struct accelq_job *job = &binding->job;

	INIT_LIST_HEAD(&job->done_link);
	INIT_LIST_HEAD(&job->queue_link);
	INIT_LIST_HEAD(&job->place_link);
	INIT_LIST_HEAD(&job->lend_link);
	init_waitqueue_head(&job->wait);
	job->result = accelq_results_claim(&binding->obj.client->result_pages, binding->obj.handle);
	return job->result ? 0 : -ENOMEM;
}

static void accelq_job_fini(struct accelq_binding *binding)
{
	struct accelq_client *client = binding->obj.client;

	spin_lock_irq(&client->lock);
	list_del(&binding->job.done_link);
	spin_unlock_irq(&client->lock);

	for (unsigned int i = 0; i < binding->job.num_accesses; i++)
		accelq_access_remove(client->adev, &binding->job.accesses[i]);
	kfree(binding->job.accesses);
}

static void accelq_binding_free(struct accelq_object *obj)
{
	struct accelq_binding *binding = container_of(obj, struct accelq_binding, obj);
	unsigned int r;

	accelq_job_fini(binding);
	for (r = 0; r < ACCELQ_MAX_REGIONS; r++)
		if (binding->buffers[r])
			accelq_object_put(&binding->buffers[r]->obj);
	if (binding->prog)
		accelq_object_put(&binding->prog->obj);
}

const struct accelq_object_type accelq_binding_type = {
	.name = "binding",
	.free = accelq_binding_free,
};

static int accelq_binding_check_range(const struct accelq_region *region,
				      const struct accelq_buffer *buf,
				      const struct accelq_range_desc *range,
				      struct accelq_reason *why)
{
	/* The region's byte 0 falls at this offset in the buffer. */
	s64 origin = range->offset - range->region_offset;

	if (!accelq_buffer_holds(buf, range->offset, range->size))
		return accelq_refuse(why, -EINVAL,
				     "%llu bytes at offset %llu lie outside a buffer of %zu bytes",
				     range->size, range->offset, buf->dmabuf->size);
	if (!region->hi)
		return 0;

	if (region->lo < range->region_offset || region->hi > range->region_offset + range->size)
		return accelq_refuse(
			why, -EINVAL,
			"the model uses bytes %llu to %llu of the region, but the buffer covers only %u to %llu",
			region->lo, region->hi, range->region_offset,
			range->region_offset + range->size);
	if (region->written && !buf->writable)
		return accelq_refuse(
			why, -EACCES,
			"the model writes to this region, but the dma-buf is read-only");

	/* Bytes that are read only to be discarded may lie outside the buffer. */
	if ((s64)buf->dma + origin + min_t(s64, region->reach_lo, 0) < 0)
		return accelq_refuse(why, -EINVAL,
				     "the region's base address would lie below bus address 0");
	return 0;
}

static int accelq_binding_set_region(struct accelq_binding *binding, unsigned int r,
				     const struct accelq_range_desc *range,
				     struct accelq_reason *why)
{
	const struct accelq_region *region = &binding->prog->regions[r];
	struct accelq_client *client = binding->obj.client;
	struct accelq_buffer *buf;

	if (region->kind != ACCELQ_REGION_INPUT && region->kind != ACCELQ_REGION_OUTPUT) {
		if (memchr_inv(range, 0, sizeof(*range)))
			return accelq_refuse(
				why, -EINVAL,
				"the region is not an input or output, so it cannot be given a buffer");
		if (region->kind == ACCELQ_REGION_CONST)
			binding->bases[r] = binding->prog->mem.dma + region->offset;
		return 0;
	}

	buf = accelq_object_get(client, range->buffer, &accelq_buffer_type, why);
	if (!buf)
		return -ENOENT;

	binding->buffers[r] = buf;
	binding->bases[r] = buf->dma + range->offset - range->region_offset;
	return accelq_binding_check_range(region, buf, range, why);
}

static int accelq_binding_add_access(struct accelq_binding *binding, unsigned int r, bool scratch,
				     struct accelq_reason *why)
{
	struct accelq_access *access = &binding->job.accesses[binding->job.num_accesses++];
	const struct accelq_region *region = &binding->prog->regions[r];

	if (scratch && !binding->buffers[r]->writable)
		return accelq_refuse(
			why, -EACCES,
			"region %u: the CPU writes to this region, but the dma-buf is read-only",
			r);

	access->job = &binding->job;
	access->region = r;
	access->scratch = scratch;
	return accelq_access_add(binding->obj.client->adev, access, binding->bases[r] + region->lo,
				 region->hi - region->lo, region->written || scratch, why);
}

static int accelq_binding_add_accesses(struct accelq_binding *binding, unsigned long scratch,
				       struct accelq_reason *why)
{
	unsigned long bound = binding->prog->bound;
	unsigned int r;

	if (scratch >> ACCELQ_MAX_REGIONS)
		return accelq_refuse(why, -EINVAL,
				     "scratch_regions names a region that does not exist");

	binding->job.accesses = kcalloc(hweight_long(bound) + hweight_long(bound & scratch),
					sizeof(*binding->job.accesses), GFP_KERNEL_ACCOUNT);
	if (!binding->job.accesses)
		return -ENOMEM;

	for_each_set_bit(r, &bound, ACCELQ_MAX_REGIONS) {
		int err = accelq_binding_add_access(binding, r, false, why);

		if (!err && scratch & BIT(r))
			err = accelq_binding_add_access(binding, r, true, why);
		if (err)
			return err;
	}
	return 0;
}

static bool accelq_binding_is_aliased(const struct accelq_binding *binding)
{
	const struct accelq_region *regions = binding->prog->regions;
	unsigned long bound = binding->prog->bound;
	const u64 *bases = binding->bases;
	unsigned int w, r;

	for_each_set_bit(w, &bound, ACCELQ_MAX_REGIONS)
		for_each_set_bit(r, &bound, ACCELQ_MAX_REGIONS)
			if (r != w && regions[w].written &&
			    bases[w] + regions[w].lo < bases[r] + regions[r].hi &&
			    bases[r] + regions[r].lo < bases[w] + regions[w].hi)
				return true;
	return false;
}

static int accelq_binding_init(struct accelq_binding *binding, const struct accelq_bind_args *args,
			       struct accelq_reason *why)
{
	unsigned int r;
	int err;

	err = accelq_job_init(binding);
	if (err)
		return err;

	binding->prog =
		accelq_object_get(binding->obj.client, args->program, &accelq_program_type, why);
	if (!binding->prog)
		return -ENOENT;

	for (r = 0; r < ACCELQ_MAX_REGIONS; r++) {
		err = accelq_binding_set_region(binding, r, &args->ranges[r], why);
		if (err)
			return accelq_refuse(why, err, "region %u: %s", r, why->text);
	}
	binding->aliased = accelq_binding_is_aliased(binding);
	return accelq_binding_add_accesses(binding, args->scratch_regions, why);
}

int accelq_binding_create(struct accelq_client *client, const struct accelq_bind_args *args,
			  struct accelq_reason *why)
{
	struct accelq_binding *binding;

	binding = accelq_object_create(client, &accelq_binding_type, sizeof(*binding), why);
	if (IS_ERR(binding))
		return PTR_ERR(binding);
	return accelq_object_finish(&binding->obj, accelq_binding_init(binding, args, why));
}

/* Syncs for the device the bytes that the program uses of @regions, and of regions with a view. */
int accelq_binding_sync(struct accelq_binding *binding, unsigned long regions)
{
	for (regions |= READ_ONCE(binding->job.viewed); regions; regions &= regions - 1) {
		unsigned int r = __ffs(regions);
		const struct accelq_region *region;
		struct accelq_buffer *buf;
		int err;

		if (r >= ACCELQ_MAX_REGIONS || !binding->buffers[r])
			return -EINVAL;

		region = &binding->prog->regions[r];
		buf = binding->buffers[r];
		if (!region->hi)
			continue;

		err = accelq_buffer_sync(buf, ACCELQ_SYNC_FOR_DEVICE,
					 binding->bases[r] + region->lo - buf->dma,
					 region->hi - region->lo);
		if (err)
			return err;
	}
	return 0;
}

/* Keeps the program's and the buffers' memory from ever being reused. */
void accelq_binding_pin(struct accelq_binding *binding)
{
	unsigned int r;

	binding->prog->mem.pinned = true;
	for (r = 0; r < ACCELQ_MAX_REGIONS; r++)
		if (binding->buffers[r])
			accelq_buffer_pin(binding->buffers[r]);
}
