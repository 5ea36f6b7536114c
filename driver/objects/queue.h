/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_QUEUE_H
#define ACCELQ_QUEUE_H

#include "driver/objects/admit.h"
#include "driver/objects/client.h"

/**
 * struct accelq_queue - a priority and a core mask
 * @obj: This holds the handle and the reference count.
 * @policy: This is the queue as the policy sees it.
 * @jobs: This lists the jobs in flight that have not been flushed.
 * @open: The queue takes jobs.
 * @grant: This is the queue's reservation, or NULL.
 * @link: This is in accelq_device.queues until the queue is closed.
 * @workspaces: This maps a program's handle to its workspace in the queue.
 *
 * accelq_device.lock guards @policy, @jobs and @open.
 */
struct accelq_queue {
	struct accelq_object obj;
	struct accelq_policy_queue policy;
	struct list_head jobs;
	bool open;
	struct accelq_grant *grant;
	struct list_head link;
	struct xarray workspaces;
};

extern const struct accelq_object_type accelq_queue_type;

int accelq_queue_check(struct accelq_device *adev, const struct accelq_queue_args *args,
		       struct accelq_reason *why);
int accelq_queue_create(struct accelq_client *client, const struct accelq_queue_args *args,
			struct accelq_reason *why);
void accelq_queue_stop(struct accelq_queue *queue);

/* Tells whether a queue has no core left. Only the watchdog and removal change the answer. */
static inline bool accelq_queue_stranded(struct accelq_device *adev, struct accelq_queue *queue)
{
	return READ_ONCE(adev->gone) || !(READ_ONCE(adev->online) & queue->policy.cores);
}

#endif /* ACCELQ_QUEUE_H */
