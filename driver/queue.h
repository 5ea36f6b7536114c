/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_QUEUE_H
#define ACCELQ_QUEUE_H

#include "client.h"

struct accelq_process;

/**
 * struct accelq_queue - a priority and a core mask
 * @obj: its handle
 * @policy: guarded by accelq_device.lock
 * @jobs: those in flight that have not been flushed; guarded by accelq_device.lock
 * @open: it takes jobs; guarded by accelq_device.lock
 * @process: who pays for them
 * @link: in accelq_device.queues while it is open
 * @workspaces: by their program's handle
 */
struct accelq_queue {
	struct accelq_object obj;
	struct accelq_policy_queue policy;
	struct list_head jobs;
	bool open;
	struct accelq_process *process;
	struct list_head link;
	struct xarray workspaces;
};

extern const struct accelq_object_type accelq_queue_type;

int accelq_queue_create(struct accelq_client *client, u32 priority, u32 cores,
			struct accelq_reason *why);
void accelq_queues_fail_stranded(struct accelq_device *adev);

#endif /* ACCELQ_QUEUE_H */
