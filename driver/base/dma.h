/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DMA_H
#define ACCELQ_DMA_H

#include <linux/atomic.h>
#include <linux/types.h>

struct device;

/**
 * struct accelq_dma - how a device reaches memory, which stays valid after the hardware has gone
 * @own: The driver allocates and syncs its own memory through this device, whose driver data is
 *	this structure.
 * @imports: Exporters map their buffers for this device. It has no limit and no translation, so
 *	nothing is bounced for it, and accelq_dma_translate() judges the address that it gets.
 * @has_pool: The device tree gives @own a memory pool.
 * @cma_bytes: The pool, or else the CMA that @own allocates from, has at most this size.
 * @cma_held: The driver holds this many of those bytes.
 */
struct accelq_dma {
	struct device *own;
	struct device *imports;
	bool has_pool;
	u64 cma_bytes;
	atomic64_t cma_held;
};

int accelq_dma_init(struct accelq_dma *dma, struct device *dev, unsigned int address_bits);
void accelq_dma_fini(struct accelq_dma *dma);
bool accelq_dma_translate(const struct accelq_dma *dma, dma_addr_t *address, size_t size);
u64 accelq_dma_ram(const struct accelq_dma *dma);

#endif /* ACCELQ_DMA_H */
