// SPDX-License-Identifier: GPL-2.0-only
/*
 * Buffers outlive the driver's binding to the hardware, but Linux takes a device's DMA
 * configuration away at the unbind. DMA therefore goes through devices of the driver's own, which
 * are configured from the same node of the device tree and are never bound to anything.
 */
#include <linux/dma-direct.h>
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/of_device.h>
#include <linux/of_reserved_mem.h>
#include <linux/slab.h>

#include "driver/base/compat.h"
#include "driver/base/dma.h"

struct accelq_dma_device {
	struct device dev;
	struct device_dma_parameters parms;
	u64 mask;
};

static void accelq_dma_device_release(struct device *dev)
{
	kfree(container_of(dev, struct accelq_dma_device, dev));
}

/* The caller puts *@made, also after an error. */
static int accelq_dma_device_create(struct device *hardware, const char *role, struct device **made)
{
	struct accelq_dma_device *dma_dev = kzalloc(sizeof(*dma_dev), GFP_KERNEL);
	struct device *dev;
	int err;

	if (!dma_dev)
		return -ENOMEM;

	dev = &dma_dev->dev;
	device_initialize(dev);
	dev->release = accelq_dma_device_release;
	dev->dma_parms = &dma_dev->parms;
	dev->dma_mask = &dma_dev->mask;
	*made = dev;

	/* The node is only borrowed, because an overlay that is being removed wants it back. */
	dev->of_node = hardware->of_node;
	err = dev_set_name(dev, "%s-%s", dev_name(hardware), role) ?:
		      of_dma_configure(dev, dev->of_node, true);
	dev->of_node = NULL;
	dma_set_max_seg_size(dev, UINT_MAX);
	return err;
}

/* Adds up the RAM, or only the CMA, of the zones that begin at or below the address @limit. */
static u64 accelq_dma_zone_bytes(bool cma, u64 limit)
{
	u64 pages = 0;
	int node, z;

	for_each_online_node(node) {
		for (z = 0; z < MAX_NR_ZONES; z++) {
			struct zone *zone = &NODE_DATA(node)->node_zones[z];

			if (zone->zone_start_pfn <= limit >> PAGE_SHIFT)
				pages += cma ? zone_cma_pages(zone) : zone_managed_pages(zone);
		}
	}
	return pages << PAGE_SHIFT;
}

/* Tensors are mapped cached, which takes a pool with pages behind it. */
static int accelq_dma_use_pool(struct accelq_dma *dma, struct device *dev, bool *high)
{
	struct device_node *region = of_parse_phandle(dev->of_node, "memory-region", 0);
	struct reserved_mem *pool;
	int err = 0;

	if (!region)
		return 0;

	pool = of_reserved_mem_lookup(region);
	dma->has_pool = of_property_read_bool(region, "reusable");
	if (dma->has_pool)
		err = of_reserved_mem_device_init_by_idx(dma->own, dev->of_node, 0);
	else
		dev_notice(
			dev,
			"the memory-region %pOF is not reusable, so the driver uses the default CMA area instead\n",
			region);
	if (err)
		dev_err_probe(
			dev, err,
			"the memory-region %pOF is not a shared-dma-pool that was reserved at boot\n",
			region);
	if (dma->has_pool && pool)
		dma->cma_bytes = pool->size;
	*high = pool && upper_32_bits(pool->base + pool->size - 1);
	of_node_put(region);
	return err;
}

/**
 * accelq_dma_init() - find out from the device tree which memory the hardware reaches
 * @dma: The caller zeroes this, and passes it to accelq_dma_fini() even after an error.
 * @dev: This is the hardware's device.
 * @address_bits: The hardware's addresses are this many bits wide.
 *
 * Stock designs map only the RAM below 4 GiB, and an access to any other fails in silence. More is
 * therefore used only if the bus has dma-ranges, or if the tree puts the hardware's pool up there.
 *
 * Return: 0, or a negative errno.
 */
int accelq_dma_init(struct accelq_dma *dma, struct device *dev, unsigned int address_bits)
{
	bool high_pool = false;
	int err;

	if (device_iommu_mapped(dev))
		return dev_err_probe(
			dev, -EINVAL,
			"an IOMMU is not supported; remove the iommus property from the DPU's device-tree node\n");

	dma->cma_bytes = accelq_dma_zone_bytes(true, U64_MAX);
	err = accelq_dma_device_create(dev, "memory", &dma->own);
	err = err ?: accelq_dma_device_create(dev, "imports", &dma->imports);
	err = err ?: accelq_dma_use_pool(dma, dev, &high_pool);
	if (err)
		return err;

	dev_set_drvdata(dma->own, dma);
	kfree(dma->imports->dma_range_map);
	dma->imports->dma_range_map = NULL;
	dma->imports->bus_dma_limit = 0;

	if (!dma->own->dma_range_map && !high_pool)
		address_bits = 32;
	return dma_set_mask_and_coherent(dma->own, DMA_BIT_MASK(address_bits)) ?:
		       dma_set_mask_and_coherent(dma->imports, DMA_BIT_MASK(64));
}

/* All memory must have been freed, since it goes back to the pool that the device points at. */
void accelq_dma_fini(struct accelq_dma *dma)
{
	if (dma->has_pool)
		of_reserved_mem_device_release(dma->own);
	put_device(dma->own);
	put_device(dma->imports);
}

/* Turns the address of an import into the hardware's, or returns false if it is out of reach. */
bool accelq_dma_translate(const struct accelq_dma *dma, dma_addr_t *address, size_t size)
{
	const struct bus_dma_region *range = dma->own->dma_range_map;
	u64 first = *address;

	if (range) {
		while (range->size &&
		       (first < range->cpu_start || first + size > range->cpu_start + range->size))
			range++;
		if (!range->size)
			return false;
		first += range->dma_start - range->cpu_start;
	}
	if (first + size - 1 > dma_get_mask(dma->own))
		return false;

	*address = first;
	return true;
}

/* Returns the bytes of RAM in the zones that the hardware's memory can come from. */
u64 accelq_dma_ram(const struct accelq_dma *dma)
{
	return accelq_dma_zone_bytes(false,
				     min_not_zero(dma_get_mask(dma->own), dma->own->bus_dma_limit));
}
