/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BUFFER_H
#define ACCELQ_BUFFER_H

#include <linux/dma-buf.h>

#include "driver/objects/client.h"
#include "driver/objects/range.h"

/**
 * struct accelq_buffer - a dma-buf that the device can reach
 * @obj: This holds the handle and the reference count.
 * @dmabuf: The buffer holds a reference to this dma-buf.
 * @dma: The device reaches the buffer at this bus address.
 * @view: The CPU keeps a pointer to these bytes. Its node is empty if there are none.
 * @writable: The dma-buf was opened for writing.
 * @mem: This is the memory if this driver allocated it, and otherwise NULL.
 * @attach: This attaches the device to an imported dma-buf.
 * @sgt: This maps an imported dma-buf for the device.
 * @pinned: A core that could not be stopped may still reach @sgt.
 */
struct accelq_buffer {
	struct accelq_object obj;
	struct dma_buf *dmabuf;
	dma_addr_t dma;
	struct accelq_extent view;
	bool writable;
	struct accelq_mem *mem;
	struct dma_buf_attachment *attach;
	struct sg_table *sgt;
	bool pinned;
};

extern const struct accelq_object_type accelq_buffer_type;

int accelq_buffer_attach(struct accelq_client *client, int fd, struct accelq_reason *why);
int accelq_buffer_export(struct accelq_buffer *buf);
int accelq_buffer_sync(struct accelq_buffer *buf, u32 direction, u64 offset, u64 size);
void accelq_buffer_pin(struct accelq_buffer *buf);

static inline bool accelq_buffer_holds(const struct accelq_buffer *buf, u64 offset, u64 size)
{
	return offset <= buf->dmabuf->size && size <= buf->dmabuf->size - offset;
}

#endif /* ACCELQ_BUFFER_H */
