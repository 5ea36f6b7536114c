/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BLOCK_H
#define ACCELQ_BLOCK_H

#include <linux/types.h>

struct device;
struct page;

/**
 * struct accelq_block - contiguous, cached pages from the DMA API
 * @page: This is the first page.
 * @dma: The device reaches the block at this bus address.
 * @size: This is the size in bytes, which is a whole number of pages.
 * @in_pieces: The block consists of several allocations that lie side by side.
 */
struct accelq_block {
	struct page *page;
	dma_addr_t dma;
	size_t size;
	bool in_pieces;
};

int accelq_block_alloc(struct device *dev, struct accelq_block *block, size_t size);
void accelq_block_free(struct device *dev, const struct accelq_block *block);

#endif /* ACCELQ_BLOCK_H */
