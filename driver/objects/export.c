// SPDX-License-Identifier: GPL-2.0-only
/* The driver exports the memory that clients allocate as dma-bufs. */
#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "driver/base/memory.h"
#include "driver/objects/export.h"
#include "driver/objects/range.h"

/**
 * struct accelq_export - the state behind one dma-buf
 * @mem: This is the dma-buf's memory.
 * @lock: This guards @maps.
 * @maps: This lists other devices' mappings, which CPU access must sync too.
 */
struct accelq_export {
	struct accelq_mem mem;
	struct mutex lock; /* It guards @maps. */
	struct list_head maps;
};

struct accelq_export_map {
	struct sg_table sgt;
	struct list_head link;
	struct device *dev;
	enum dma_data_direction dir;
};

static struct sg_table *accelq_export_map(struct dma_buf_attachment *attach,
					  enum dma_data_direction dir)
{
	struct accelq_export *export = attach->dmabuf->priv;
	struct accelq_export_map *map;
	int err;

	map = kzalloc(sizeof(*map), GFP_KERNEL_ACCOUNT);
	if (!map)
		return ERR_PTR(-ENOMEM);

	err = sg_alloc_table(&map->sgt, 1, GFP_KERNEL_ACCOUNT);
	if (err)
		goto free_map;

	sg_set_page(map->sgt.sgl, export->mem.page, export->mem.size, 0);
	err = dma_map_sgtable(attach->dev, &map->sgt, dir, 0);
	if (err)
		goto free_table;

	map->dev = attach->dev;
	map->dir = dir;
	mutex_lock(&export->lock);
	list_add(&map->link, &export->maps);
	mutex_unlock(&export->lock);
	return &map->sgt;

free_table:
	sg_free_table(&map->sgt);
free_map:
	kfree(map);
	return ERR_PTR(err);
}

static void accelq_export_unmap(struct dma_buf_attachment *attach, struct sg_table *sgt,
				enum dma_data_direction dir)
{
	struct accelq_export_map *map = container_of(sgt, struct accelq_export_map, sgt);
	struct accelq_export *export = attach->dmabuf->priv;

	mutex_lock(&export->lock);
	list_del(&map->link);
	mutex_unlock(&export->lock);

	dma_unmap_sgtable(attach->dev, sgt, dir, 0);
	sg_free_table(sgt);
	kfree(map);
}

static int accelq_export_begin_cpu(struct dma_buf *dmabuf, enum dma_data_direction dir)
{
	struct accelq_export *export = dmabuf->priv;
	struct accelq_export_map *map;

	/* The caches may hold what a client wrote through its view. */
	if (accelq_view_overlaps(export->mem.adev, export->mem.dma, export->mem.size))
		accelq_mem_sync_for_device(&export->mem, 0, export->mem.size);
	accelq_mem_sync_for_cpu(&export->mem, 0, export->mem.size);
	mutex_lock(&export->lock);
	list_for_each_entry(map, &export->maps, link)
		dma_sync_sgtable_for_cpu(map->dev, &map->sgt, map->dir);
	mutex_unlock(&export->lock);
	return 0;
}

static int accelq_export_end_cpu(struct dma_buf *dmabuf, enum dma_data_direction dir)
{
	struct accelq_export *export = dmabuf->priv;
	struct accelq_export_map *map;

	accelq_mem_sync_for_device(&export->mem, 0, export->mem.size);
	mutex_lock(&export->lock);
	list_for_each_entry(map, &export->maps, link)
		dma_sync_sgtable_for_device(map->dev, &map->sgt, map->dir);
	mutex_unlock(&export->lock);
	return 0;
}

/* The dma-buf core has checked the range. Mapping in steps lets an urgent task have the CPU. */
static int accelq_export_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	struct accelq_export *export = dmabuf->priv;
	unsigned long pfn = page_to_pfn(export->mem.page) + vma->vm_pgoff;
	unsigned long size = vma->vm_end - vma->vm_start, done;
	int err = 0;

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;

	for (done = 0; done < size && !err; done += SZ_4M) {
		err = remap_pfn_range(vma, vma->vm_start + done, pfn + PHYS_PFN(done),
				      min_t(unsigned long, size - done, SZ_4M), vma->vm_page_prot);
		cond_resched();
	}
	return err;
}

static void *accelq_export_address(struct dma_buf *dmabuf)
{
	struct accelq_export *export = dmabuf->priv;

	return accelq_mem_cpu(&export->mem);
}

#if ACCELQ_HAS_VMAP_MAP
static int accelq_export_vmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	iosys_map_set_vaddr(map, accelq_export_address(dmabuf));
	return 0;
}
#else
#define accelq_export_vmap accelq_export_address
#endif

static void accelq_export_free(struct accelq_export *export)
{
	accelq_mem_free(&export->mem);
	kfree(export);
}

static void accelq_export_release(struct dma_buf *dmabuf)
{
	accelq_export_free(dmabuf->priv);
}

static const struct dma_buf_ops accelq_export_ops = {
	.map_dma_buf = accelq_export_map,
	.unmap_dma_buf = accelq_export_unmap,
	.begin_cpu_access = accelq_export_begin_cpu,
	.end_cpu_access = accelq_export_end_cpu,
	.mmap = accelq_export_mmap,
	.vmap = accelq_export_vmap,
	.release = accelq_export_release,
};

/* Turns the caller's reference into an fd, or drops it. */
int accelq_export_fd(struct dma_buf *dmabuf)
{
	int fd = dma_buf_fd(dmabuf, O_CLOEXEC);

	if (fd < 0)
		dma_buf_put(dmabuf);
	return fd;
}

int accelq_export_alloc(struct accelq_device *adev, u64 size, struct accelq_reason *why)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct accelq_export *export;
	struct dma_buf *dmabuf;
	int err;

	/* One scatterlist entry describes the buffer to importers. */
	if (!size || size > (UINT_MAX & PAGE_MASK))
		return accelq_refuse(
			why, -EINVAL,
			"a buffer must have at least 1 byte and less than 4 GiB, not %llu bytes",
			size);

	export = kzalloc(sizeof(*export), GFP_KERNEL_ACCOUNT);
	if (!export)
		return -ENOMEM;

	mutex_init(&export->lock);
	INIT_LIST_HEAD(&export->maps);
	err = accelq_mem_alloc(adev, &export->mem, size, why);
	if (err)
		goto free;

	info.ops = &accelq_export_ops;
	info.size = export->mem.size;
	info.flags = O_RDWR;
	info.priv = export;
	dmabuf = dma_buf_export(&info);
	if (!IS_ERR(dmabuf))
		return accelq_export_fd(dmabuf);

	err = PTR_ERR(dmabuf);
free:
	accelq_export_free(export);
	return err;
}

/* Returns the memory behind a dma-buf that was allocated for this very device, or NULL. */
struct accelq_mem *accelq_export_mem(struct accelq_device *adev, struct dma_buf *dmabuf)
{
	struct accelq_export *export = dmabuf->priv;

	if (dmabuf->ops != &accelq_export_ops || export->mem.adev != adev)
		return NULL;
	return &export->mem;
}
