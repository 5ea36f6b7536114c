// SPDX-License-Identifier: GPL-2.0-only
/* No cgroup sees CMA, so DMA memory is charged to a limit per user instead. */
#include <linux/dma-mapping.h>
#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "driver/base/device.h"
#include "driver/base/memory.h"
#include "driver/base/user.h"

/* The hardware's probe calls this before it allocates anything. Returns 0, or a negative errno. */
int accelq_mem_init(struct accelq_device *adev, unsigned int address_bits)
{
	int err = accelq_dma_init(&adev->dma, adev->dev, address_bits);

	if (!err)
		adev->user_memory_mb = div_u64(accelq_dma_ram(&adev->dma), 3 * SZ_1M);
	return err;
}

/* Small blocks come from ordinary memory once CMA is full, and many users could take all of it. */
static int accelq_mem_charge_ordinary(struct accelq_device *adev, size_t size, u64 user_limit,
				      struct accelq_reason *why)
{
	u64 limit = max(user_limit, accelq_dma_ram(&adev->dma) / 2);

	if (accelq_user_charge(&adev->ordinary_bytes, size, limit))
		return 0;
	return accelq_refuse(
		why, -EDQUOT,
		"another %zu bytes would exceed the limit of %llu MiB for all users together who have neither CAP_SYS_NICE nor a non-zero RLIMIT_RTPRIO",
		size, limit / SZ_1M);
}

static int accelq_mem_charge(struct accelq_device *adev, struct accelq_mem *mem, u64 size,
			     struct accelq_reason *why)
{
	u32 limit_mb = READ_ONCE(adev->user_memory_mb);
	u64 limit = min_t(u64, (u64)limit_mb * SZ_1M, SSIZE_MAX & PAGE_MASK);
	atomic64_t *held;
	int err;

	mem->user = accelq_user_get(adev);
	if (!mem->user)
		return -ENOMEM;

	mem->size = PAGE_ALIGN(size);
	mem->may_preempt = accelq_user_may_preempt();
	held = &mem->user->bytes[mem->may_preempt];
	if (size > limit || !accelq_user_charge(held, mem->size, limit)) {
		err = accelq_refuse(
			why, -EDQUOT,
			"this user needs another %llu bytes and already holds %lld, which would exceed the limit of %u MiB per user (user_memory_mb in sysfs)",
			size, atomic64_read(held), limit_mb);
		goto put_user;
	}

	err = mem->may_preempt ? 0 : accelq_mem_charge_ordinary(adev, mem->size, limit, why);
	if (!err)
		return 0;

	atomic64_sub(mem->size, held);
put_user:
	accelq_user_put(adev, mem->user);
	return err;
}

static void accelq_mem_uncharge(struct accelq_device *adev, struct accelq_mem *mem)
{
	if (!mem->may_preempt)
		atomic64_sub(mem->size, &adev->ordinary_bytes);
	atomic64_sub(mem->size, &mem->user->bytes[mem->may_preempt]);
	accelq_user_put(adev, mem->user);
}

/* The reserve comes last, so that it is still whole when the rest has run out. */
static int accelq_mem_take(struct accelq_device *adev, struct accelq_mem *mem)
{
	struct accelq_block block;
	int err = accelq_block_alloc(adev->dma.own, &block, mem->size);

	mem->reserved = err == -ENOMEM && mem->may_preempt &&
			accelq_reserve_take(&adev->reserve, &block, mem->size);
	if (err && !mem->reserved)
		return err;

	mem->page = block.page;
	mem->dma = block.dma;
	mem->in_pieces = block.in_pieces;
	return 0;
}

static void accelq_mem_give_back(const struct accelq_mem *mem)
{
	struct accelq_block block = { mem->page, mem->dma, mem->size, mem->in_pieces };

	if (mem->reserved)
		accelq_reserve_give_back(&mem->adev->reserve, &block);
	else
		accelq_block_free(mem->adev->dma.own, &block);
}

/**
 * accelq_mem_alloc() - allocate memory that both the CPU and the device read as zeroes
 * @adev: The memory is for this device.
 * @mem: This is the structure to fill in, which the caller has zeroed.
 * @size: This is the size in bytes, which must not be 0.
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

	err = accelq_mem_take(adev, mem);
	if (err) {
		accelq_mem_uncharge(adev, mem);
		return accelq_refuse(
			why, err, "out of contiguous memory for %zu bytes; free some, or %s",
			mem->size,
			adev->dma.has_pool ? "enlarge the DPU's memory-region in the device tree" :
					     "raise cma= on the kernel command line");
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
		accelq_mem_give_back(mem);
	accelq_mem_uncharge(adev, mem);
	mem->adev = NULL;
	accelq_device_put(adev);
}

void *accelq_mem_cpu(const struct accelq_mem *mem)
{
	return page_address(mem->page);
}

/*
 * This works in steps, so that a background job's tensors keep no urgent task off the CPU. The
 * steps are aligned, so that none spans two pieces of a block.
 */
static void accelq_mem_sync(const struct accelq_mem *mem, size_t offset, size_t size, bool for_cpu)
{
	struct device *dev = mem->adev->dma.own;

	while (size) {
		size_t step = min_t(size_t, size, SZ_64K - (mem->dma + offset) % SZ_64K);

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
