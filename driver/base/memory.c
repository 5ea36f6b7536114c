// SPDX-License-Identifier: GPL-2.0-only
/* No cgroup sees CMA, so DMA memory is charged to a limit per user instead. */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "driver/base/device.h"
#include "driver/base/memory.h"
#include "driver/base/user.h"

static int accelq_mem_charge(struct accelq_device *adev, struct accelq_mem *mem, u64 size,
			     struct accelq_reason *why)
{
	u32 limit_mb = READ_ONCE(adev->user_memory_mb);
	u64 limit = min_t(u64, (u64)limit_mb * SZ_1M, SSIZE_MAX & PAGE_MASK);

	mem->user = accelq_user_get(adev);
	if (!mem->user)
		return -ENOMEM;

	mem->size = PAGE_ALIGN(size);
	if (size <= limit && accelq_user_charge(&mem->user->bytes, mem->size, limit))
		return 0;

	accelq_refuse(
		why, -EDQUOT,
		"%llu bytes more, with %lld held, is past the limit of %u MiB a user (user_memory_mb in sysfs)",
		size, atomic64_read(&mem->user->bytes), limit_mb);
	accelq_user_put(adev, mem->user);
	return -EDQUOT;
}

static void accelq_mem_uncharge(struct accelq_device *adev, struct accelq_mem *mem)
{
	atomic64_sub(mem->size, &mem->user->bytes);
	accelq_user_put(adev, mem->user);
}

/**
 * accelq_mem_alloc() - allocate memory that both the CPU and the device read as zeroes
 * @adev: the device
 * @mem: the structure to fill in, which the caller has zeroed
 * @size: the size in bytes, which must not be 0
 * @why: This gets the cause of a failure.
 *
 * Return: 0, or a negative errno.
 */
int accelq_mem_alloc(struct accelq_device *adev, struct accelq_mem *mem, u64 size,
		     struct accelq_reason *why)
{
	int err = accelq_mem_charge(adev, mem, size, why);

	if (err)
		return err;

	mem->page = dma_alloc_pages(adev->dev, mem->size, &mem->dma, DMA_BIDIRECTIONAL,
				    GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!mem->page) {
		accelq_mem_uncharge(adev, mem);
		return accelq_refuse(why, -ENOMEM,
				     "out of contiguous memory for %zu bytes; free some, or %s",
				     mem->size, adev->memory_remedy);
	}
	mem->adev = accelq_device_get(adev);

	/* The zeroes are only in the cache so far; below them lies the last owner's data. */
	accelq_mem_sync_for_device(mem, 0, mem->size);
	return 0;
}

void accelq_mem_free(struct accelq_mem *mem)
{
	struct accelq_device *adev = mem->adev;

	if (!adev)
		return;

	if (!mem->pinned)
		dma_free_pages(adev->dev, mem->size, mem->page, mem->dma, DMA_BIDIRECTIONAL);
	accelq_mem_uncharge(adev, mem);
	mem->adev = NULL;
	accelq_device_put(adev);
}

void *accelq_mem_cpu(const struct accelq_mem *mem)
{
	return page_address(mem->page);
}

/* This works in steps, so that a background job's tensors keep no urgent task off the CPU. */
static void accelq_mem_sync(const struct accelq_mem *mem, size_t offset, size_t size, bool for_cpu)
{
	struct device *dev = mem->adev->dev;

	while (size) {
		size_t step = min_t(size_t, size, SZ_64K);

		if (for_cpu)
			dma_sync_single_range_for_cpu(dev, mem->dma, offset, step,
						      DMA_BIDIRECTIONAL);
		else
			dma_sync_single_range_for_device(dev, mem->dma, offset, step,
							 DMA_BIDIRECTIONAL);
		offset += step;
		size -= step;
		if (size)
			cond_resched();
	}
}

void accelq_mem_sync_for_device(const struct accelq_mem *mem, size_t offset, size_t size)
{
	accelq_mem_sync(mem, offset, size, false);
}

void accelq_mem_sync_for_cpu(const struct accelq_mem *mem, size_t offset, size_t size)
{
	accelq_mem_sync(mem, offset, size, true);
}
