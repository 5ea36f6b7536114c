// SPDX-License-Identifier: GPL-2.0-only
/* A buffer is a dma-buf, from this driver or another, that a client has attached. */
#include <linux/dma-mapping.h>

#include "driver/base/memory.h"
#include "driver/objects/buffer.h"
#include "driver/objects/export.h"

/*
 * Exporters sync a mapping in the direction that CPU access names, and the CPU sees what a device
 * wrote only after DMA_FROM_DEVICE. So even a read-only buffer is mapped both ways, and it is
 * BIND that keeps programs from writing it.
 */
#define ACCELQ_BUFFER_DIR DMA_BIDIRECTIONAL

/* Only an exporter knows whether its memory is cached, or is memory at all. */
static int accelq_buffer_clean(struct accelq_buffer *buf, u64 offset, u64 size)
{
	if (!buf->mem)
		return dma_buf_end_cpu_access(buf->dmabuf, ACCELQ_BUFFER_DIR);
	accelq_mem_sync_for_device(buf->mem, offset, size);
	return 0;
}

/* Saves what the CPU wrote through any client's view, before the caches lose these bytes. */
static void accelq_buffer_clean_views(struct accelq_buffer *buf, u64 offset, u64 size)
{
	if (!buf->mem) {
		offset = 0;
		size = buf->dmabuf->size;
	}
	if (size && accelq_view_overlaps(buf->obj.client->adev, buf->dma + offset, size))
		accelq_buffer_clean(buf, offset, size);
}

static int accelq_buffer_invalidate(struct accelq_buffer *buf, u64 offset, u64 size)
{
	accelq_buffer_clean_views(buf, offset, size);
	/* Only DMA_FROM_DEVICE does not wait for the buffer's readers too. */
	if (!buf->mem)
		return dma_buf_begin_cpu_access(buf->dmabuf, DMA_FROM_DEVICE);
	accelq_mem_sync_for_cpu(buf->mem, offset, size);
	return 0;
}

static void accelq_buffer_free(struct accelq_object *obj)
{
	struct accelq_buffer *buf = container_of(obj, struct accelq_buffer, obj);
	struct accelq_extent *view = &buf->view;

	/* Unmapping invalidates the whole buffer. */
	if (buf->sgt)
		accelq_buffer_clean_views(buf, 0, buf->dmabuf->size);
	/* No later job knows of the view, so what was written through it is saved now. */
	if (!RB_EMPTY_NODE(&view->node)) {
		if (buf->mem)
			accelq_buffer_clean(buf, view->first - buf->dma,
					    view->last - view->first + 1);
		accelq_view_remove(obj->client->adev, view);
	}

	if (buf->pinned) {
		/* The attachment that stays behind points at the device. */
		get_device(buf->attach->dev);
		return;
	}

	if (buf->sgt)
		dma_buf_unmap_attachment_unlocked(buf->attach, buf->sgt, ACCELQ_BUFFER_DIR);
	if (buf->attach)
		dma_buf_detach(buf->dmabuf, buf->attach);
	if (buf->dmabuf)
		dma_buf_put(buf->dmabuf);
}

const struct accelq_object_type accelq_buffer_type = {
	.name = "buffer",
	.free = accelq_buffer_free,
};

static int accelq_buffer_import(struct accelq_buffer *buf, const struct accelq_dma *dma,
				struct accelq_reason *why)
{
	struct dma_buf_attachment *attach;
	struct scatterlist *sg;
	struct sg_table *sgt;
	u64 contiguous = 0;
	unsigned int i;

	attach = dma_buf_attach(buf->dmabuf, dma->imports);
	if (IS_ERR(attach))
		return accelq_refuse(
			why, PTR_ERR(attach),
			"the dma-buf's exporter, %s, refused to share it with the DPU: %pe",
			buf->dmabuf->exp_name, attach);
	buf->attach = attach;

	sgt = dma_buf_map_attachment_unlocked(attach, ACCELQ_BUFFER_DIR);
	if (IS_ERR(sgt))
		return accelq_refuse(
			why, PTR_ERR(sgt),
			"the dma-buf's exporter, %s, refused to map it for the DPU: %pe",
			buf->dmabuf->exp_name, sgt);
	buf->sgt = sgt;

	buf->dma = sg_dma_address(sgt->sgl);
	for_each_sgtable_dma_sg(sgt, sg, i) {
		if (sg_dma_address(sg) != buf->dma + contiguous)
			break;
		contiguous += sg_dma_len(sg);
	}
	if (contiguous < buf->dmabuf->size)
		return accelq_refuse(
			why, -EINVAL,
			"the buffer is not contiguous for the device, as it has a gap after %llu of its %zu bytes; allocate it from CMA",
			contiguous, buf->dmabuf->size);
	if (!accelq_dma_translate(dma, &buf->dma, buf->dmabuf->size))
		return accelq_refuse(
			why, -ERANGE,
			"the buffer at %pad is out of the device's reach; allocate it from CMA, or add dma-ranges to the device tree if the design maps that memory",
			&buf->dma);
	return 0;
}

static int accelq_buffer_init(struct accelq_buffer *buf, int fd, struct accelq_reason *why)
{
	struct accelq_device *adev = buf->obj.client->adev;
	struct dma_buf *dmabuf = dma_buf_get(fd);

	if (IS_ERR(dmabuf))
		return accelq_refuse(why, PTR_ERR(dmabuf), "file descriptor %d is not a dma-buf",
				     fd);

	buf->dmabuf = dmabuf;
	buf->writable = !!(dmabuf->file->f_mode & FMODE_WRITE);
	buf->mem = accelq_export_mem(adev, dmabuf);
	if (!buf->mem)
		return accelq_buffer_import(buf, &adev->dma, why);

	buf->dma = buf->mem->dma;
	return 0;
}

int accelq_buffer_attach(struct accelq_client *client, int fd, struct accelq_reason *why)
{
	struct accelq_buffer *buf;

	buf = accelq_object_create(client, &accelq_buffer_type, sizeof(*buf), why);
	if (IS_ERR(buf))
		return PTR_ERR(buf);

	RB_CLEAR_NODE(&buf->view.node);
	return accelq_object_finish(&buf->obj, accelq_buffer_init(buf, fd, why));
}

int accelq_buffer_export(struct accelq_buffer *buf)
{
	get_dma_buf(buf->dmabuf);
	return accelq_export_fd(buf->dmabuf);
}

int accelq_buffer_sync(struct accelq_buffer *buf, u32 direction, u64 offset, u64 size)
{
	if (!accelq_buffer_holds(buf, offset, size))
		return -EINVAL;

	switch (direction) {
	case ACCELQ_SYNC_FOR_DEVICE:
		return accelq_buffer_clean(buf, offset, size);
	case ACCELQ_SYNC_VIEW:
		if (size)
			accelq_view_extend(buf->obj.client->adev, &buf->view, buf->dma + offset,
					   size);
		fallthrough;
	case ACCELQ_SYNC_FOR_CPU:
		return accelq_buffer_invalidate(buf, offset, size);
	default:
		return -EINVAL;
	}
}

void accelq_buffer_pin(struct accelq_buffer *buf)
{
	if (buf->mem)
		buf->mem->pinned = true;
	else
		buf->pinned = true;
}
