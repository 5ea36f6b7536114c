/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_MEMORY_H
#define ACCELQ_MEMORY_H

#include <linux/types.h>

struct accelq_device;
struct accelq_reason;
struct accelq_user;

/**
 * struct accelq_mem - contiguous, cached memory that the device can reach
 * @adev: The memory belongs to this device. It is NULL while there is no memory.
 * @user: This user is charged for the memory.
 * @page: This is the first page.
 * @dma: The device reaches the memory at this bus address.
 * @size: This is the size in bytes, which is a whole number of pages.
 * @in_pieces: This is as in struct accelq_block.
 * @may_preempt: The process that asked for the memory had the right to preempt.
 * @reserved: The memory is a part of the device's reserve.
 * @pinned: A core that could not be stopped may still reach the memory, so it is never freed.
 */
struct accelq_mem {
	struct accelq_device *adev;
	struct accelq_user *user;
	struct page *page;
	dma_addr_t dma;
	size_t size;
	bool in_pieces;
	bool may_preempt;
	bool reserved;
	bool pinned;
};

int accelq_mem_init(struct accelq_device *adev, unsigned int address_bits);
int accelq_mem_alloc(struct accelq_device *adev, struct accelq_mem *mem, u64 size,
		     struct accelq_reason *why);
void accelq_mem_free(struct accelq_mem *mem);
void *accelq_mem_cpu(const struct accelq_mem *mem);
void accelq_mem_sync_for_device(const struct accelq_mem *mem, size_t offset, size_t size);
void accelq_mem_sync_for_cpu(const struct accelq_mem *mem, size_t offset, size_t size);

#endif /* ACCELQ_MEMORY_H */
