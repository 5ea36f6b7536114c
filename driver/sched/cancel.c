// SPDX-License-Identifier: GPL-2.0-only
/* Jobs end early when they are cancelled, or when their binding, queue or cores go away. */
#include <linux/dma-fence.h>
#include <linux/sched.h>

#include "driver/objects/binding.h"
#include "driver/objects/queue.h"
#include "driver/sched/cancel.h"
#include "driver/sched/complete.h"
#include "driver/sched/sched.h"

/*
 * Cancels a job if it is in flight. If @only_if is given, it decides whether to cancel, and the job
 * cannot end while it runs.
 */
void accelq_sched_cancel(struct accelq_device *adev, struct accelq_job *job,
			 bool (*only_if)(struct accelq_job *job, void *data), void *data)
{
	bool ended = false;

	spin_lock_irq(&adev->lock);
	if (!list_empty(&job->queue_link) && (!only_if || only_if(job, data)))
		ended = accelq_sched_end(adev, job, -ECANCELED);
	spin_unlock_irq(&adev->lock);

	if (ended)
		accelq_job_complete(job);
}

/* Ends a held job, unless it has ended. */
void accelq_sched_release(struct accelq_device *adev, struct accelq_job *job)
{
	bool ended;

	spin_lock_irq(&adev->lock);
	ended = job->blocked && job->held && accelq_sched_end(adev, job, job->spoilt ? -EPIPE : 0);
	spin_unlock_irq(&adev->lock);

	if (ended)
		accelq_job_complete(job);
}

/* Ends every job of a queue that takes no more, one at a time to keep interrupts prompt. */
static void accelq_sched_flush(struct accelq_device *adev, struct accelq_queue *queue, int status)
{
	struct accelq_job *job;

	do {
		bool ended = false;

		spin_lock_irq(&adev->lock);
		job = list_first_entry_or_null(&queue->jobs, struct accelq_job, queue_link);
		if (job) {
			list_del_init(&job->queue_link);
			ended = accelq_sched_end(adev, job, status);
		}
		spin_unlock_irq(&adev->lock);

		if (ended)
			accelq_job_complete(job);
		cond_resched();
	} while (job);
}

/* Fails the jobs of each queue that has no core left. */
void accelq_sched_fail_stranded(struct accelq_device *adev)
{
	bool cookie = dma_fence_begin_signalling();
	struct accelq_queue *queue;

	mutex_lock(&adev->queues_lock);
	list_for_each_entry(queue, &adev->queues, link)
		if (accelq_queue_stranded(adev, queue))
			accelq_sched_flush(adev, queue, -ENODEV);
	mutex_unlock(&adev->queues_lock);
	dma_fence_end_signalling(cookie);
}

/* Destroys a handle. If it names a binding or a queue, this cancels the jobs of that object. */
int accelq_sched_destroy_handle(struct accelq_client *client, u32 handle)
{
	struct accelq_object *obj = accelq_object_remove(client, handle);

	if (!obj)
		return -ENOENT;

	if (obj->type == &accelq_binding_type) {
		struct accelq_binding *binding = container_of(obj, struct accelq_binding, obj);

		accelq_sched_cancel(client->adev, &binding->job, NULL, NULL);
	} else if (obj->type == &accelq_queue_type) {
		struct accelq_queue *queue = container_of(obj, struct accelq_queue, obj);

		accelq_queue_stop(queue);
		accelq_sched_flush(client->adev, queue, -ECANCELED);
	}
	accelq_object_close(obj);
	return 0;
}
