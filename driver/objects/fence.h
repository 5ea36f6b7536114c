/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_FENCE_H
#define ACCELQ_FENCE_H

#include <linux/ww_mutex.h>

#include "uapi/accelq.h"

struct accelq_binding;
struct accelq_device;
struct accelq_job;
struct dma_fence;
struct dma_resv;
struct sync_file;

/**
 * struct accelq_out_fence - an out-fence while its job is being submitted
 * @fence: This is the fence. The job owns this reference once it is accepted.
 * @sync: This file holds the fence.
 * @fd: This number is reserved for @sync.
 * @ticket: The reservations of the job's buffers were locked with this.
 * @locked: These are the reservations, each listed once.
 * @num_locked: This is the length of @locked.
 */
struct accelq_out_fence {
	struct dma_fence *fence;
	struct sync_file *sync;
	int fd;
	struct ww_acquire_ctx ticket;
	struct dma_resv *locked[ACCELQ_MAX_REGIONS];
	unsigned int num_locked;
};

int accelq_fence_begin(struct accelq_out_fence *out, struct accelq_binding *binding,
		       s32 __user *fd_out);
int accelq_fence_publish(struct accelq_out_fence *out, struct accelq_binding *binding);
void accelq_fence_end(struct accelq_out_fence *out, bool accepted);
bool accelq_fence_stands_for_job(struct dma_fence *fence, struct accelq_device *adev,
				 struct dma_resv *resv);
void accelq_fence_set_job(struct dma_fence *fence, struct accelq_job *job);
struct accelq_job *accelq_fence_job(struct dma_fence *fence, struct accelq_device *adev);
void accelq_fence_finish(struct accelq_job *job, void (*publish)(struct accelq_job *job));

#endif /* ACCELQ_FENCE_H */
