// SPDX-License-Identifier: GPL-2.0-only
/* The end of a job reaches its client through its fence, its result and a wake-up. */
#include <linux/poll.h>

#include "driver/objects/binding.h"
#include "driver/objects/deps.h"
#include "driver/objects/fence.h"
#include "driver/objects/uring_cmd.h"
#include "driver/objects/workspace.h"
#include "driver/sched/complete.h"
#include "driver/sched/stats.h"

/* Shows the client that the job has ended. From here on the job may be in flight again. */
static void accelq_job_publish(struct accelq_job *job)
{
	struct accelq_client *client = accelq_job_binding(job)->obj.client;
	unsigned long flags;

	spin_lock_irqsave(&client->lock, flags);
	/* Pairs with the client's acquiring load, so that the tag vouches for the rest. */
	smp_store_release(&job->result->tag, job->tag);
	job->busy = false;
	if (job->polled)
		list_add_tail(&job->done_link, &client->done);
	spin_unlock_irqrestore(&client->lock, flags);
}

static void accelq_job_report(struct accelq_job *job)
{
	struct accelq_binding *binding = accelq_job_binding(job);
	struct accelq_client *client = binding->obj.client;
	struct accelq_result *result = job->result;
	struct accelq_workspace *ws = job->ws;
	struct accelq_job *leader = job->leader;
	struct io_uring_cmd *cmd = job->cmd;
	struct eventfd_ctx *eventfd = job->eventfd;
	bool cookie = dma_fence_begin_signalling();
	int status = job->policy.status;
	bool polled = job->polled;

	if (!job->empty)
		trace_accelq_complete(&job->policy);
	if (unlikely(job->missed || job->policy.overran))
		accelq_stats_late(client->adev, job);
	if (job->deps)
		accelq_deps_destroy(job);

	result->submit_ns = job->submit_ns;
	result->start_ns = job->start_ns;
	result->end_ns = job->end_ns;
	result->run_ns = job->policy.run_ns;
	result->status = status;
	result->core = job->policy.core;
	result->preemptions = job->policy.preemptions;
	result->flags = (job->missed ? ACCELQ_RESULT_MISSED : 0) |
			(job->policy.overran ? ACCELQ_RESULT_OVERRAN : 0);
	result->viewed_regions = READ_ONCE(job->viewed);

	if (job->fence)
		accelq_fence_finish(job, accelq_job_publish);
	else
		accelq_job_publish(job);
	dma_fence_end_signalling(cookie);

	if (cmd)
		accelq_uring_complete(cmd, status);
	if (eventfd) {
		eventfd_signal(eventfd);
		eventfd_ctx_put(eventfd);
	}
	if (polled && wq_has_sleeper(&client->wait))
		wake_up_interruptible_poll(&client->wait, EPOLLIN | EPOLLRDNORM);
	if (wq_has_sleeper(&job->wait))
		wake_up_interruptible(&job->wait);

	if (leader)
		accelq_object_put_atomic(&accelq_job_binding(leader)->obj);
	accelq_object_put_atomic(&ws->obj);
	accelq_object_put_atomic(&binding->obj);
}

/* Tells the client of a job that the scheduler has let go of. Runs with no spinlock held. */
void accelq_job_complete(struct accelq_job *job)
{
	if (!job->policy.status || atomic_dec_if_positive(&job->lingering) < 0)
		accelq_job_report(job);
}
