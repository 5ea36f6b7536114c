// SPDX-License-Identifier: GPL-2.0-only
/*
 * These callbacks run when a job's fence signals or its deadline passes.
 *
 * A fence's callback admits the job at once, so a chain of jobs advances inside one interrupt.
 * A job that fails here completes in a work item instead, because completing takes the locks of
 * fences, stops the timer, and may fail a long chain of jobs that depend on this one.
 */
#include "driver/objects/deps.h"
#include "driver/sched/callbacks.h"
#include "driver/sched/complete.h"
#include "driver/sched/pace.h"
#include "driver/sched/sched.h"

static void accelq_deps_work(struct work_struct *work)
{
	accelq_job_complete(container_of(work, struct accelq_deps, work)->job);
}

static void accelq_deps_fail(struct accelq_deps *deps, int status)
{
	deps->status = status;
	if (accelq_sched_end(deps->adev, deps->job, status))
		queue_work(accelq_signal_wq, &deps->work);
}

static void accelq_deps_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct accelq_dep *dep = container_of(cb, struct accelq_dep, cb);
	struct accelq_deps *deps = dep->deps;
	struct accelq_device *adev = deps->adev;
	unsigned long flags;

	spin_lock_irqsave(&adev->lock, flags);
	deps->pending--;
	if (dep->fatal && fence->error) {
		accelq_deps_fail(deps, -EPIPE);
	} else if (!deps->pending && deps->job->blocked) {
		deps->passed = true;
		accelq_sched_unblock(adev, deps->job, ktime_get_ns());
	}
	spin_unlock_irqrestore(&adev->lock, flags);
}

static enum hrtimer_restart accelq_deps_timeout(struct hrtimer *timer)
{
	struct accelq_deps *deps = container_of(timer, struct accelq_deps, timer);
	enum hrtimer_restart restart = HRTIMER_NORESTART;
	unsigned long flags;
	ktime_t now, next;

	spin_lock_irqsave(&deps->adev->lock, flags);
	now = ktime_get();
	if (deps->limit_ns <= now)
		deps->limit_ns = accelq_pace_last_move(deps, now) + deps->timeout_ns;
	next = deps->job->start_ns ? deps->limit_ns : min(deps->limit_ns, deps->expiry_ns);
	if (next <= now) {
		accelq_deps_fail(deps, -ESTALE);
	} else if (next != KTIME_MAX) {
		hrtimer_set_expires(timer, next);
		restart = HRTIMER_RESTART;
	}
	spin_unlock_irqrestore(&deps->adev->lock, flags);
	return restart;
}

/* Starts to listen to the fences of a job, and prepares the timer of its deadlines. */
void accelq_deps_listen(struct accelq_deps *deps)
{
	unsigned int i;

	hrtimer_setup(&deps->timer, accelq_deps_timeout, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&deps->work, accelq_deps_work);
	deps->listening = true;
	deps->pending = deps->num_fences;
	for (i = 0; i < deps->num_fences; i++) {
		struct accelq_dep *dep = &deps->fences[i];

		if (dma_fence_add_callback(dep->fence, &dep->cb, accelq_deps_signalled))
			accelq_deps_signalled(dep->fence, &dep->cb);
	}
}
