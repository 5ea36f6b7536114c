// SPDX-License-Identifier: GPL-2.0-only
/*
 * The DMA API takes, zeroes and frees an allocation without giving up the CPU, so a large one would
 * keep an urgent task waiting for many milliseconds. A large block is therefore put together from
 * pieces. CMA hands out its lowest free range, so once the holes that are too small have been
 * plugged, each piece follows the one before.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "driver/base/block.h"
#include "driver/base/dma.h"

/* CMA aligns no allocation further than this, so it leaves no gap between pieces. */
#ifdef CONFIG_CMA_ALIGNMENT
#define ACCELQ_PIECE max_t(size_t, SZ_1M, PAGE_SIZE << CONFIG_CMA_ALIGNMENT)
#else
#define ACCELQ_PIECE SZ_1M
#endif

/* This keeps the driver's other allocations, for any device, from landing between two pieces. */
static DEFINE_MUTEX(accelq_block_lock);

/**
 * struct accelq_plug - memory that is held only so that CMA looks further on
 * @link: This is in the list of one search.
 * @block: This is the memory.
 */
struct accelq_plug {
	struct list_head link;
	struct accelq_block block;
};

/* The last piece takes the remainder too, since a smaller one would fall into an earlier hole. */
static size_t accelq_piece_size(size_t left)
{
	return left < 2 * ACCELQ_PIECE ? left : ACCELQ_PIECE;
}

/* Only CMA gives each page of an allocation a reference of its own. */
static bool accelq_block_in_cma(const struct accelq_block *block)
{
	return block->size > PAGE_SIZE && page_ref_count(block->page + 1);
}

/* Adds a block to the count of the CMA that the driver holds or, with a @sign of -1, removes it. */
static void accelq_block_count(struct device *dev, const struct accelq_block *block, s64 sign)
{
	struct accelq_dma *dma = dev_get_drvdata(dev);

	if (accelq_block_in_cma(block))
		atomic64_add(sign * (s64)block->size, &dma->cma_held);
}

static bool accelq_block_alloc_whole(struct device *dev, struct accelq_block *block, size_t size,
				     gfp_t gfp)
{
	block->page = dma_alloc_pages(dev, size, &block->dma, DMA_BIDIRECTIONAL,
				      GFP_KERNEL | __GFP_NOWARN | gfp);
	block->size = block->page ? size : 0;
	block->in_pieces = false;
	accelq_block_count(dev, block, 1);
	return block->page;
}

/*
 * Freed pages collect on a list of the CPU's, which CMA's next allocation empties without a break.
 * A small allocation now and then keeps that list short. So do those of whoever has the lock.
 */
static void accelq_block_drain(struct device *dev)
{
	struct accelq_block small;

	if (!mutex_trylock(&accelq_block_lock))
		return;
	if (accelq_block_alloc_whole(dev, &small, 2 * PAGE_SIZE, __GFP_NORETRY))
		accelq_block_free(dev, &small);
	mutex_unlock(&accelq_block_lock);
}

void accelq_block_free(struct device *dev, const struct accelq_block *block)
{
	size_t done, size;

	accelq_block_count(dev, block, -1);
	for (done = 0; done < block->size; done += size) {
		if (done)
			cond_resched();
		if (done && done % (2 * ACCELQ_PIECE) == 0)
			accelq_block_drain(dev);
		size = block->in_pieces ? accelq_piece_size(block->size - done) : block->size;
		dma_free_pages(dev, size, block->page + PHYS_PFN(done), block->dma + done,
			       DMA_BIDIRECTIONAL);
	}
}

/* When CMA is full, the DMA API turns to ordinary memory, which must not be searched. */
static bool accelq_piece_alloc(struct device *dev, struct accelq_block *piece, size_t size)
{
	if (!accelq_block_alloc_whole(dev, piece, size, __GFP_NORETRY))
		return false;
	if (accelq_block_in_cma(piece))
		return true;

	accelq_block_free(dev, piece);
	return false;
}

/* Moves the memory of @block to @plugs, or else frees it and returns false. */
static bool accelq_plug_add(struct device *dev, struct list_head *plugs, struct accelq_block *block)
{
	struct accelq_plug *plug = kmalloc(sizeof(*plug), GFP_KERNEL);

	if (plug) {
		plug->block = *block;
		list_add(&plug->link, plugs);
	} else {
		accelq_block_free(dev, block);
	}
	block->size = 0;
	return plug;
}

/* Takes one more piece for a @block that is to have @size bytes. Returns false to give up. */
static bool accelq_block_grow(struct device *dev, struct accelq_block *block, size_t size,
			      struct list_head *plugs)
{
	struct accelq_block piece;

	if (!accelq_piece_alloc(dev, &piece, accelq_piece_size(size - block->size)))
		return false;

	if (!block->size) {
		*block = piece;
		block->in_pieces = true;
		return true;
	}
	if (piece.dma == block->dma + block->size) {
		block->size += piece.size;
		return true;
	}
	/* Someone has just freed memory further down. */
	if (piece.dma < block->dma)
		return accelq_plug_add(dev, plugs, &piece);

	/* The block has come to the end of a hole that is too small. */
	accelq_block_free(dev, &piece);
	return accelq_plug_add(dev, plugs, block);
}

/* A search that has to fail would first take all that is left of CMA, which others need too. */
static bool accelq_block_may_fit(struct device *dev, size_t missing)
{
	struct accelq_dma *dma = dev_get_drvdata(dev);

	return atomic64_read(&dma->cma_held) + missing <= dma->cma_bytes;
}

static bool accelq_block_alloc_pieces(struct device *dev, struct accelq_block *block, size_t size)
{
	struct accelq_plug *plug, *next;
	LIST_HEAD(plugs);

	block->size = 0;
	while (block->size < size && !fatal_signal_pending(current) &&
	       accelq_block_may_fit(dev, size - block->size) &&
	       accelq_block_grow(dev, block, size, &plugs))
		cond_resched();

	if (block->size < size)
		accelq_block_free(dev, block);
	list_for_each_entry_safe(plug, next, &plugs, link) {
		cond_resched();
		accelq_block_free(dev, &plug->block);
		kfree(plug);
	}
	return block->size == size;
}

/**
 * accelq_block_alloc() - allocate pages, which are zeroed only in the CPU's cache
 * @dev: This device must be able to reach the pages.
 * @block: This is the structure to fill in.
 * @size: This is the size in bytes, which must be a whole number of pages.
 *
 * Return: 0, -ENOMEM, or -EINTR if the caller is being killed.
 */
int accelq_block_alloc(struct device *dev, struct accelq_block *block, size_t size)
{
	bool done;

	if (mutex_lock_killable(&accelq_block_lock))
		return -EINTR;

	/* If CMA has no room, ordinary memory may still hold a block of a few megabytes. */
	done = (size >= 2 * ACCELQ_PIECE && accelq_block_alloc_pieces(dev, block, size)) ||
	       accelq_block_alloc_whole(dev, block, size, __GFP_RETRY_MAYFAIL);
	mutex_unlock(&accelq_block_lock);
	return done ? 0 : -ENOMEM;
}
