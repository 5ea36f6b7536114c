// SPDX-License-Identifier: GPL-2.0-only
/* A client can spin or sleep until a job ends, or collect the jobs that have ended. */
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>

#include "driver/interface/wait.h"
#include "driver/objects/binding.h"

/* Reading the clock is slow, so a spin looks at its job this many times between two readings. */
#define ACCELQ_SPIN_LOOKS 32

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
		for (int i = 0; i < ACCELQ_SPIN_LOOKS && READ_ONCE(job->busy); i++)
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
