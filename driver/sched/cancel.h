/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_CANCEL_H
#define ACCELQ_CANCEL_H

#include <linux/types.h>

struct accelq_client;
struct accelq_device;
struct accelq_job;

void accelq_sched_cancel(struct accelq_device *adev, struct accelq_job *job,
			 bool (*only_if)(struct accelq_job *job, void *data), void *data);
void accelq_sched_release(struct accelq_device *adev, struct accelq_job *job);
void accelq_sched_fail_stranded(struct accelq_device *adev);
int accelq_sched_destroy_handle(struct accelq_client *client, u32 handle);

#endif /* ACCELQ_CANCEL_H */
