/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_EXPORT_H
#define ACCELQ_EXPORT_H

#include "driver/base/device.h"

struct dma_buf;

int accelq_export_alloc(struct accelq_device *adev, u64 size, struct accelq_reason *why);
int accelq_export_fd(struct dma_buf *dmabuf);
struct accelq_mem *accelq_export_mem(struct accelq_device *adev, struct dma_buf *dmabuf);

#endif /* ACCELQ_EXPORT_H */
