// SPDX-License-Identifier: GPL-2.0-only
/*
 * A quota could not keep room for urgent work: others can fragment CMA within it, other drivers
 * take from CMA too, and not every kernel tells its size. So the driver holds one block for itself.
 */
#include <linux/bitmap.h>
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "driver/base/reserve.h"

/* A detector such as YOLOX-nano takes 3 MiB, and 6 MiB more for each core of its queue. */
#define ACCELQ_RESERVE_MB(cores) (4 + 8 * (cores))
#define ACCELQ_RESERVE_MAX_MB 2047

static int reserve_mb = -1;
module_param(reserve_mb, int, 0444);
MODULE_PARM_DESC(
	reserve_mb,
	"Contiguous memory in MiB to set aside for processes that may use priorities above 128 (default: 4, plus 8 per core)");

static unsigned long accelq_reserve_pages(const struct accelq_reserve *reserve)
{
	return PHYS_PFN(reserve->block.size);
}

static void accelq_reserve_free_if_done(struct accelq_reserve *reserve)
{
	lockdep_assert_held(&reserve->lock);

	if (reserve->open || !bitmap_empty(reserve->used, accelq_reserve_pages(reserve)))
		return;

	accelq_block_free(reserve->dev, &reserve->block);
	bitmap_free(reserve->used);
	reserve->used = NULL;
}

static void accelq_reserve_close(void *data)
{
	struct accelq_reserve *reserve = data;

	mutex_lock(&reserve->lock);
	reserve->open = false;
	accelq_reserve_free_if_done(reserve);
	mutex_unlock(&reserve->lock);
}

/**
 * accelq_reserve_open() - set memory aside, or as much of it as there is
 * @reserve: The caller has zeroed this structure and initialised its lock.
 * @hardware: The reserve closes when the driver is unbound from this device.
 * @dev: The memory is allocated through this device.
 * @num_cores: The hardware has this many cores.
 *
 * Return: 0, or a negative errno.
 */
int accelq_reserve_open(struct accelq_reserve *reserve, struct device *hardware, struct device *dev,
			unsigned int num_cores)
{
	size_t wanted = reserve_mb < 0 ? ACCELQ_RESERVE_MB(num_cores) : reserve_mb;
	size_t mb = min_t(size_t, wanted, ACCELQ_RESERVE_MAX_MB);

	while (mb && accelq_block_alloc(dev, &reserve->block, mb * SZ_1M))
		mb /= 2;
	/* Allocations fail for a task that is being killed, however much memory there is. */
	if (!mb && fatal_signal_pending(current))
		return -EINTR;
	if (mb < wanted)
		dev_notice(
			hardware,
			"contiguous memory is short, so only %zu MiB are kept for urgent jobs instead of %zu MiB; raise cma= or lower reserve_mb\n",
			mb, wanted);
	if (!mb)
		return 0;

	reserve->dev = dev;
	reserve->used = bitmap_zalloc(accelq_reserve_pages(reserve), GFP_KERNEL);
	if (!reserve->used) {
		accelq_block_free(dev, &reserve->block);
		return -ENOMEM;
	}
	reserve->open = true;
	return devm_add_action_or_reset(hardware, accelq_reserve_close, reserve);
}

/* Fills in @part with @size bytes that are zeroed in the CPU's cache, or returns false. */
bool accelq_reserve_take(struct accelq_reserve *reserve, struct accelq_block *part, size_t size)
{
	unsigned long total = accelq_reserve_pages(reserve), pages = PHYS_PFN(size), first = total;
	unsigned long i;

	mutex_lock(&reserve->lock);
	if (reserve->open && pages <= total)
		first = bitmap_find_next_zero_area(reserve->used, total, 0, pages, 0);
	if (first < total)
		bitmap_set(reserve->used, first, pages);
	mutex_unlock(&reserve->lock);
	if (first >= total)
		return false;

	*part = (struct accelq_block){ .page = reserve->block.page + first,
				       .dma = reserve->block.dma + PFN_PHYS(first),
				       .size = size };
	for (i = 0; i < pages; i++) {
		clear_page(page_address(part->page + i));
		cond_resched();
	}
	return true;
}

void accelq_reserve_give_back(struct accelq_reserve *reserve, const struct accelq_block *part)
{
	mutex_lock(&reserve->lock);
	bitmap_clear(reserve->used, part->page - reserve->block.page, PHYS_PFN(part->size));
	accelq_reserve_free_if_done(reserve);
	mutex_unlock(&reserve->lock);
}
