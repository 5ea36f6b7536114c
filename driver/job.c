// SPDX-License-Identifier: GPL-2.0-only
/* A job's way in and out: what both doors share on either side of the scheduler. */
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/uaccess.h>

#include "binding.h"
#include "fence.h"
#include "gate.h"
#include "results.h"
#include "sched.h"
#include "trace.h"
#include "uring.h"
#include "workspace.h"

int accelq_job_init(struct accelq_binding *binding)
{
	struct accelq_job *job = &binding->job;

	INIT_LIST_HEAD(&job->done_link);
	INIT_LIST_HEAD(&job->queue_link);
	init_waitqueue_head(&job->wait);
	job->result = accelq_results_claim(binding->obj.client, binding->obj.handle);
	return job->result ? 0 : -ENOMEM;
}

void accelq_job_fini(struct accelq_binding *binding)
{
	struct accelq_client *client = binding->obj.client;

	spin_lock_irq(&client->lock);
	list_del(&binding->job.done_link);
	spin_unlock_irq(&client->lock);
}

static int accelq_job_read_desc(struct accelq_job_desc *desc, const void __user *from, size_t size)
{
	int err;

	if (size < offsetofend(struct accelq_job_desc, out_fence) || size > PAGE_SIZE)
		return -EINVAL;

	err = copy_struct_from_user(desc, sizeof(*desc), from, size);
	if (err)
		return err;
	return desc->flags & ~(ACCELQ_JOB_OUT_FENCE | ACCELQ_JOB_POLL) ? -EINVAL : 0;
}

static int accelq_job_claim(struct accelq_client *client, struct accelq_job *job)
{
	bool busy;

	spin_lock_irq(&client->lock);
	busy = job->busy;
	job->busy = true;
	list_del_init(&job->done_link);
	spin_unlock_irq(&client->lock);
	return busy ? -EBUSY : 0;
}

static void accelq_job_unclaim(struct accelq_client *client, struct accelq_job *job)
{
	if (job->gate)
		accelq_gate_destroy(job);

	spin_lock_irq(&client->lock);
	job->busy = false;
	spin_unlock_irq(&client->lock);
	wake_up_interruptible(&job->wait);
}

/* The gate comes first, so that the job does not wait for its own out-fence. */
static int accelq_job_add_fences(struct accelq_binding *binding, const struct accelq_job_desc *desc,
				 s32 __user *fd_out)
{
	struct dma_fence *fence = NULL;
	int err;

	err = accelq_gate_create(binding, desc);
	if (err)
		return err;

	if (desc->flags & ACCELQ_JOB_OUT_FENCE)
		fence = accelq_fence_create(binding, fd_out);
	if (IS_ERR(fence))
		return PTR_ERR(fence);

	binding->job.fence = fence;
	return 0;
}

/**
 * accelq_job_submit() - accept a job, or refuse it
 * @client: who asks
 * @args: where its description is
 * @index: which of those
 * @cmd: the io_uring request to complete with it, or NULL
 *
 * An accepted job reaches accelq_job_complete() exactly once, maybe before this returns.
 *
 * Return: its binding, with a reference for the caller, or an error pointer.
 */
struct accelq_binding *accelq_job_submit(struct accelq_client *client,
					 const struct accelq_submit_args *args, unsigned int index,
					 struct io_uring_cmd *cmd)
{
	struct accelq_job_desc __user *from =
		u64_to_user_ptr(args->jobs) + (size_t)index * args->job_size;
	struct accelq_binding *binding;
	struct accelq_workspace *ws;
	struct accelq_job_desc desc;
	struct accelq_job *job;
	int err;

	err = accelq_job_read_desc(&desc, from, args->job_size);
	if (err)
		return ERR_PTR(err);

	binding = accelq_object_get(client, desc.binding, &accelq_binding_type, NULL);
	if (!binding)
		return ERR_PTR(-ENOENT);

	ws = accelq_workspace_get(client, desc.queue, binding->prog);
	if (IS_ERR(ws)) {
		err = PTR_ERR(ws);
		goto put_binding;
	}

	job = &binding->job;
	err = accelq_binding_sync(binding, desc.sync_regions) ?: accelq_job_claim(client, job);
	if (err)
		goto put_workspace;

	err = accelq_job_add_fences(binding, &desc, &from->out_fence);
	if (err)
		goto unclaim;

	refcount_inc(&binding->obj.ref);
	job->ws = ws;
	job->cmd = cmd;
	job->tag = desc.tag;
	job->polled = !cmd || (desc.flags & ACCELQ_JOB_POLL);
	if (cmd)
		accelq_uring_accept(cmd, binding);
	accelq_sched_submit(client->adev, job, desc.order);
	return binding;

unclaim:
	accelq_job_unclaim(client, job);
put_workspace:
	accelq_object_put(&ws->obj);
put_binding:
	accelq_object_put(&binding->obj);
	return ERR_PTR(err);
}

/* Tells the client of a job that the scheduler has let go of. Runs with no lock held. */
void accelq_job_complete(struct accelq_job *job)
{
	struct accelq_binding *binding = accelq_job_binding(job);
	struct accelq_client *client = binding->obj.client;
	struct accelq_result *result = job->result;
	struct accelq_workspace *ws = job->ws;
	struct io_uring_cmd *cmd = job->cmd;
	int status = job->policy.status;
	bool polled = job->polled;
	unsigned long flags;

	trace_accelq_complete(&job->policy);
	if (job->gate)
		accelq_gate_destroy(job);
	if (job->fence)
		accelq_fence_finish(job->fence, status);

	result->submit_ns = job->submit_ns;
	result->start_ns = job->start_ns;
	result->end_ns = job->end_ns;
	result->run_ns = job->policy.run_ns;
	result->status = status;
	result->core = job->policy.core;
	result->preemptions = job->policy.preemptions;

	/* From here on the job may be in flight again. */
	spin_lock_irqsave(&client->lock, flags);
	/* Pairs with the client's acquiring load, so that the tag vouches for the rest. */
	smp_store_release(&result->tag, job->tag);
	job->busy = false;
	if (polled)
		list_add_tail(&job->done_link, &client->done);
	spin_unlock_irqrestore(&client->lock, flags);

	if (cmd)
		accelq_uring_complete(cmd, status);
	if (polled && wq_has_sleeper(&client->wait))
		wake_up_interruptible_poll(&client->wait, EPOLLIN | EPOLLRDNORM);
	if (wq_has_sleeper(&job->wait))
		wake_up_interruptible(&job->wait);

	accelq_object_put_atomic(&ws->obj);
	accelq_object_put_atomic(&binding->obj);
}

/*
 * Sleeping and waking cost more than all else in a short job's round trip. So, much as KVM polls a
 * halted guest, watch for the end of a job that found a core free and was short last time.
 */
void accelq_job_spin(struct accelq_binding *binding)
{
	u64 limit_ns = (u64)READ_ONCE(binding->obj.client->adev->spin_us) * NSEC_PER_USEC;
	struct accelq_job *job = &binding->job;
	u64 start_ns = READ_ONCE(job->start_ns);

	if (!start_ns || READ_ONCE(job->result->run_ns) >= limit_ns)
		return;

	while (READ_ONCE(job->busy) && single_task_running() && !need_resched() &&
	       !signal_pending(current) && ktime_get_ns() - start_ns < limit_ns)
		cpu_relax();
}

static bool accelq_job_take(struct accelq_binding *binding)
{
	struct accelq_client *client = binding->obj.client;
	bool done;

	if (READ_ONCE(binding->job.busy))
		return false;

	spin_lock_irq(&client->lock);
	done = !binding->job.busy;
	list_del_init(&binding->job.done_link);
	spin_unlock_irq(&client->lock);
	return done;
}

int accelq_job_wait(struct accelq_binding *binding, ktime_t deadline)
{
	wait_queue_head_t *wait = &binding->job.wait;
	ktime_t now;

	if (deadline == KTIME_MAX)
		return wait_event_interruptible(*wait, accelq_job_take(binding));

	now = ktime_get();
	if (deadline <= now)
		return accelq_job_take(binding) ? 0 : -ETIME;
	return wait_event_interruptible_hrtimeout(*wait, accelq_job_take(binding), deadline - now);
}

/* Takes the oldest completion that poll() reports, and returns its binding's handle, or 0. */
u32 accelq_job_reap(struct accelq_client *client)
{
	struct accelq_job *job;
	u32 handle = 0;

	spin_lock_irq(&client->lock);
	job = list_first_entry_or_null(&client->done, struct accelq_job, done_link);
	if (job) {
		list_del_init(&job->done_link);
		handle = accelq_job_binding(job)->obj.handle;
	}
	spin_unlock_irq(&client->lock);
	return handle;
}
