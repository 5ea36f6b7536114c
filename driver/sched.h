/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_SCHED_H
#define ACCELQ_SCHED_H

#include "job.h"
#include "queue.h"

void accelq_sched_submit(struct accelq_device *adev, struct accelq_job *job, u64 order);
void accelq_sched_admit(struct accelq_device *adev, struct accelq_job *job, u64 now);
bool accelq_sched_end(struct accelq_device *adev, struct accelq_job *job, int status);
bool accelq_sched_poll(struct accelq_device *adev, unsigned int c);
void accelq_sched_cancel(struct accelq_device *adev, struct accelq_job *job,
			 bool (*only_if)(struct accelq_job *job, void *data), void *data);
void accelq_sched_flush(struct accelq_device *adev, struct accelq_queue *queue, int status);
void accelq_sched_abort(struct accelq_device *adev, unsigned int c, bool stopped);
bool accelq_sched_quiet(struct accelq_device *adev);

/* Whether a queue has no core left. Once true it stays so, and so needs no lock. */
static inline bool accelq_sched_stranded(struct accelq_device *adev, struct accelq_queue *queue)
{
	return READ_ONCE(adev->gone) || !(READ_ONCE(adev->online) & queue->policy.cores);
}

#endif /* ACCELQ_SCHED_H */
