/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_FENCE_H
#define ACCELQ_FENCE_H

#include <linux/types.h>

struct accelq_binding;
struct dma_fence;

struct dma_fence *accelq_fence_create(struct accelq_binding *binding, s32 __user *fd_out);
void accelq_fence_finish(struct dma_fence *fence, int status);

#endif /* ACCELQ_FENCE_H */
