// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file carries out the policy's decisions. Every entry point takes the device's lock, tells
 * the policy what happened, and starts what it picks. It completes the job that ended only after
 * unlocking, so that no core waits for that.
 */
#include <linux/ktime.h>
#include <linux/sched.h>

#include "driver/objects/binding.h"
#include "driver/objects/deps.h"
#include "driver/objects/fence.h"
#include "driver/objects/order.h"
#include "driver/objects/range.h"
#include "driver/objects/workspace.h"
#include "driver/sched/complete.h"
#include "driver/sched/inherit.h"
#include "driver/sched/pace.h"
#include "driver/sched/place.h"
#include "driver/sched/sched.h"
#include "driver/sched/stats.h"

#define ACCELQ_WATCHDOG_PERIOD_MS 20

static struct accelq_job *to_accelq_job(struct accelq_policy_job *job)
{
	return container_of(job, struct accelq_job, policy);
}

static struct accelq_start *accelq_sched_code(struct accelq_job *job, enum accelq_step step,
					      struct accelq_span *span)
{
	struct accelq_program *prog = accelq_job_binding(job)->prog;
	struct accelq_call *call = &prog->calls[job->policy.call];

	if (job->policy.calls == &prog->uncut)
		return &prog->uncut.run;

	switch (step) {
	case ACCELQ_STEP_CALL:
		return span ? &span->run : &call->run;
	case ACCELQ_STEP_SAVE:
		return &call[-1].save;
	case ACCELQ_STEP_RESTORE:
		return &call->restore;
	default:
		return &prog->uncut.run;
	}
}

/* A program that was loaded before the banks failed their test has only one form that works. */
static void accelq_sched_settle_form(struct accelq_device *adev, struct accelq_job *job)
{
	const struct accelq_program *prog = job->ws->prog;

	if (READ_ONCE(adev->retention) != ACCELQ_RETENTION_KEPT && prog->stubs) {
		job->policy.calls = &prog->uncut;
		job->policy.num_calls = 1;
		adev->policy.cores[job->policy.core].span = NULL;
	}
}

/* The timer is never cancelled, since most holds end with a job that should not wait for that. */
static void accelq_sched_hold(struct accelq_device *adev, u64 until_ns)
{
	if (adev->gone || (adev->hold_end_ns && adev->hold_end_ns <= until_ns))
		return;

	adev->hold_end_ns = until_ns;
	hrtimer_start(&adev->hold_timer, until_ns, HRTIMER_MODE_ABS);
}

/* Gives a core that is not running its next start, if it has one. */
static void accelq_sched_dispatch(struct accelq_device *adev, unsigned int c, u64 now)
{
	enum accelq_step step = accelq_policy_next(&adev->policy, c, now);
	struct accelq_core *core = &adev->cores[c];

	lockdep_assert_held(&adev->lock);

	if (step == ACCELQ_STEP_IDLE) {
		adev->idle |= BIT(c);
		if (adev->policy.cores[c].wake_ns)
			accelq_sched_hold(adev, adev->policy.cores[c].wake_ns);
		accelq_stats_dispatched(adev, c, now);
		return;
	}

	if (step == ACCELQ_STEP_CLEAR) {
		core->start = &adev->clears[adev->policy.cores[c].clearing];
		adev->ops.start(adev, c, core->start->code, &adev->clear_base, BIT(0));
	} else {
		struct accelq_job *job = to_accelq_job(adev->policy.cores[c].job);
		struct accelq_binding *binding = accelq_job_binding(job);

		if (!job->start_ns) {
			job->start_ns = now;
			accelq_sched_settle_form(adev, job);
			job->set = accelq_workspace_take_set(job->ws, binding->bases);
		}
		core->start = accelq_sched_code(job, step, adev->policy.cores[c].span);
		adev->ops.start(adev, c, core->start->code, binding->bases, binding->prog->used);
	}
	core->start_ns = now;
	core->starts++;
	adev->idle &= ~BIT(c);
	accelq_stats_dispatched(adev, c, now);
}

/* An idle core gives up no job that it has run, so one pass leaves none with work to find. */
static void accelq_sched_offer(struct accelq_device *adev, unsigned long cores, u64 now)
{
	for (cores &= adev->idle; cores; cores &= cores - 1)
		accelq_sched_dispatch(adev, __ffs(cores), now);
}

enum hrtimer_restart accelq_sched_end_holds(struct hrtimer *timer)
{
	struct accelq_device *adev = container_of(timer, struct accelq_device, hold_timer);
	unsigned long flags;

	spin_lock_irqsave(&adev->lock, flags);
	adev->hold_end_ns = 0;
	if (!adev->gone)
		accelq_sched_offer(adev, adev->online, ktime_get_ns());
	spin_unlock_irqrestore(&adev->lock, flags);
	return HRTIMER_NORESTART;
}

void accelq_sched_announce(struct accelq_device *adev, struct accelq_queue *queue, u64 submit_ns,
			   bool quiet)
{
	u64 now;

	spin_lock_irq(&adev->lock);
	now = ktime_get_ns();
	if (queue->open)
		accelq_policy_announce(&adev->policy, &queue->policy, adev->online,
				       clamp_t(u64, submit_ns, now, KTIME_MAX), quiet);
	spin_unlock_irq(&adev->lock);
}

static bool accelq_sched_must_wait(const struct accelq_job *job)
{
	return job->holds || job->held || (job->deps && job->deps->pending);
}

/* A queue that is closed or has no core is being flushed, which ends all of its jobs. */
static bool accelq_sched_doomed(struct accelq_device *adev, struct accelq_job *job)
{
	return !job->ws->queue->open || accelq_queue_stranded(adev, job->ws->queue);
}

static bool accelq_sched_order_pending(const struct accelq_device *adev)
{
	return !list_empty(&adev->woken) || !list_empty(&adev->spoilt) ||
	       !list_empty(&adev->failed) || !list_empty(&adev->turns) ||
	       !list_empty(&adev->lenders);
}

/* Leaves to the work item what this hold of the lock could not do for the order of jobs. */
static void accelq_sched_defer_order(struct accelq_device *adev)
{
	if (accelq_sched_order_pending(adev) && queue_work(accelq_signal_wq, &adev->order_work))
		accelq_device_get(adev);
}

/* Hands a blocked job to the policy if it waits for nothing more, and tells whether it did. */
static bool accelq_sched_admit(struct accelq_device *adev, struct accelq_job *job, u64 now)
{
	if (accelq_sched_must_wait(job) || accelq_sched_doomed(adev, job))
		return false;

	if (job->empty) {
		list_move_tail(&job->place_link, &adev->turns);
		accelq_sched_defer_order(adev);
		return false;
	}

	job->blocked = false;
	if (job->deps)
		job->deps->admitted_ns = now;
	trace_accelq_unblock(&job->policy);
	accelq_policy_add(&adev->policy, &job->policy, now);
	return true;
}

/* Admits jobs whose buffers have become free. The caller then offers the idle cores. */
static void accelq_sched_wake(struct accelq_device *adev, int steps, u64 now)
{
	struct accelq_job *job;

	while ((job = accelq_order_wake(adev, &steps)))
		if (accelq_sched_admit(adev, job, now))
			accelq_sched_arm_watchdog(adev);
	if (!list_empty(&adev->lenders))
		accelq_inherit_more(adev);
}

/* A job that was never ready has no deadline, since the guarantee covers only the DPU's time. */
static bool accelq_sched_missed(const struct accelq_policy_job *job, u64 now)
{
	const struct accelq_reservation *res = job->queue->reservation;

	if (!res || !job->arrival_ns)
		return false;
	return job->status == -ESTALE || now - job->arrival_ns > res->deadline_ns;
}

/* Takes back what a job that has ended held under the lock. The caller offers the idle cores. */
static void accelq_sched_retire(struct accelq_device *adev, struct accelq_job *job, u64 now)
{
	if (job->start_ns) {
		job->ws->free_sets |= BIT(job->set);
		accelq_pace_note(adev, job, now);
	}
	job->policy.seq = 0;
	if (job->fence)
		accelq_fence_set_job(job->fence, NULL);
	if (!list_empty(&job->lend_link))
		list_del_init(&job->lend_link);
	if (job->contested) {
		int steps = ACCELQ_ORDER_STEPS;

		accelq_order_leave(adev, job, &steps);
		accelq_sched_wake(adev, steps, now);
		accelq_sched_defer_order(adev);
	}
	if (job->empty || job->leader)
		accelq_place_leave(job);
	list_del_init(&job->queue_link);
	job->missed = accelq_sched_missed(&job->policy, now);
	job->end_ns = now;
}

static void accelq_sched_notify(struct accelq_device *adev, struct accelq_job *ended)
{
	if (ended)
		accelq_job_complete(ended);
	/*
	 * No barrier is needed, as waiters test their conditions under the lock that we just held.
	 */
	if (waitqueue_active(&adev->start_ended))
		wake_up(&adev->start_ended);
}

void accelq_sched_arm_watchdog(struct accelq_device *adev)
{
	lockdep_assert_held(&adev->lock);

	if (adev->watching)
		return;

	adev->watching = true;
	queue_delayed_work(accelq_signal_wq, &adev->watchdog,
			   msecs_to_jiffies(ACCELQ_WATCHDOG_PERIOD_MS));
}

/* Lets a blocked job run, if the caller has removed the last thing that it waited for. */
void accelq_sched_unblock(struct accelq_device *adev, struct accelq_job *job, u64 now)
{
	lockdep_assert_held(&adev->lock);

	if (accelq_sched_admit(adev, job, now)) {
		accelq_sched_offer(adev, job->policy.queue->cores, now);
		accelq_sched_arm_watchdog(adev);
	}
}

static struct accelq_job *accelq_sched_end_spoilt(struct accelq_device *adev)
{
	struct accelq_access *access =
		list_first_entry_or_null(&adev->spoilt, struct accelq_access, wait_link);

	if (!access)
		return NULL;

	list_del_init(&access->wait_link);
	if (accelq_sched_doomed(adev, access->job) || !accelq_sched_end(adev, access->job, -EPIPE))
		return NULL;
	return access->job;
}

static struct accelq_job *accelq_sched_end_turn(struct accelq_device *adev)
{
	struct accelq_job *job =
		list_first_entry_or_null(&adev->turns, struct accelq_job, place_link);

	return job && accelq_sched_end(adev, job, 0) ? job : NULL;
}

static struct accelq_job *accelq_sched_wake_more(struct accelq_device *adev)
{
	u64 now = ktime_get_ns();

	accelq_sched_wake(adev, ACCELQ_ORDER_STEPS, now);
	accelq_sched_offer(adev, adev->online, now);
	return NULL;
}

/* Serves the order's lists in turn, with one hold of the lock for each piece of work. */
void accelq_sched_order_work(struct work_struct *work)
{
	/* Each of these may return a job to complete. */
	static struct accelq_job *(*const chores[])(struct accelq_device *) = {
		accelq_sched_end_turn,	 accelq_sched_wake_more,  accelq_inherit_more,
		accelq_order_spoil_more, accelq_sched_end_spoilt,
	};
	struct accelq_device *adev = container_of(work, struct accelq_device, order_work);
	bool cookie = dma_fence_begin_signalling();
	bool more = true;

	for (unsigned int i = 0; more; i++) {
		struct accelq_job *ended;

		spin_lock_irq(&adev->lock);
		ended = chores[i % ARRAY_SIZE(chores)](adev);
		more = accelq_sched_order_pending(adev);
		spin_unlock_irq(&adev->lock);

		if (ended)
			accelq_job_complete(ended);
		cond_resched();
	}

	dma_fence_end_signalling(cookie);
	accelq_device_put(adev);
}

/*
 * The submitter finds out by itself whether its job has to wait, and ends an empty job that does
 * not, because the work item may have a lower priority.
 */
static void accelq_sched_follow_up(struct accelq_device *adev, struct accelq_job *job)
{
	bool more = true, ended = false;

	while (more && !ended) {
		cond_resched();
		spin_lock_irq(&adev->lock);
		more = accelq_order_search(adev, job);
		accelq_sched_defer_order(adev);
		if (job->blocked && job->empty)
			ended = !accelq_sched_must_wait(job) && accelq_sched_end(adev, job, 0);
		else if (job->blocked)
			accelq_sched_unblock(adev, job, ktime_get_ns());
		spin_unlock_irq(&adev->lock);
	}
	if (ended)
		accelq_job_complete(job);
}

/* Gives a new job its place. Returns true if accelq_sched_follow_up() has more to do for it. */
static bool accelq_sched_place(struct accelq_device *adev, struct accelq_job *job)
{
	if (!job->leader)
		job->place = job->policy.seq;
	job->holds = 0;
	job->spoilt = false;
	if (job->held || job->leader)
		accelq_place_take(adev, job);
	if (job->held)
		accelq_sched_arm_watchdog(adev);
	if (!job->contested || !accelq_order_enter(adev, job))
		return job->empty && !job->held;

	accelq_sched_defer_order(adev);
	return true;
}

void accelq_sched_submit(struct accelq_device *adev, struct accelq_job *job, u64 order)
{
	const struct accelq_program *prog = job->ws->prog;
	struct accelq_queue *queue = job->ws->queue;
	struct accelq_policy_job *pj = &job->policy;
	bool unfinished = false;
	int status = 0;
	u64 now;

	spin_lock_irq(&adev->lock);
	now = ktime_get_ns();
	job->submit_ns = now;
	job->start_ns = 0;
	job->missed = false;
	accelq_policy_job_init(pj, &queue->policy, &prog->uncut.run, prog->calls, prog->num_calls,
			       prog->user, order);
	pj->parts = prog->parts;
	/* With no uncut stream to choose, the form is fixed from the outset. */
	pj->started = !prog->uncut.run.size;
	if (!job->empty)
		trace_accelq_submit(pj);

	if (accelq_queue_stranded(adev, queue))
		status = -ENODEV;
	else if (job->hung)
		status = -ETIMEDOUT;
	else if (!queue->open)
		status = -ECANCELED;
	else if (job->leader)
		status = accelq_place_join(adev, job);
	if (!status && job->deps)
		status = accelq_deps_arm(job, now);

	if (status) {
		pj->status = status;
		job->end_ns = now;
	} else {
		pj->seq = ++adev->last_seq;
		unfinished = accelq_sched_place(adev, job);
		job->blocked = job->empty || accelq_sched_must_wait(job);
		if (!job->blocked) {
			accelq_policy_add(&adev->policy, pj, now);
			accelq_sched_offer(adev, queue->policy.cores, now);
			accelq_sched_arm_watchdog(adev);
		} else {
			accelq_job_will_lend(adev, job);
			accelq_inherit_more(adev);
			accelq_sched_defer_order(adev);
		}
		if (job->fence)
			accelq_fence_set_job(job->fence, job);
		list_add_tail(&job->queue_link, &queue->jobs);
	}
	spin_unlock_irq(&adev->lock);

	if (status)
		accelq_job_complete(job);
	else if (unfinished)
		accelq_sched_follow_up(adev, job);
}

static bool accelq_sched_running(const struct accelq_device *adev, unsigned int c)
{
	return adev->online & ~adev->idle & ~adev->stalled & BIT(c);
}

/* Follows a start that has ended with the core's next. Returns its job if that has ended too. */
static __always_inline struct accelq_job *accelq_sched_advance(struct accelq_device *adev,
							       unsigned int c)
{
	struct accelq_core *core = &adev->cores[c];
	struct accelq_policy_job *ended;
	u64 now = ktime_get_ns();

	accelq_policy_measure(&adev->policy, core->start, now - core->start_ns);
	ended = accelq_policy_finish(&adev->policy, c, now);
	if (ended)
		accelq_sched_retire(adev, to_accelq_job(ended), now);
	accelq_sched_dispatch(adev, c, now);
	accelq_sched_offer(adev, ~BIT(c), now);
	return ended ? to_accelq_job(ended) : NULL;
}

/**
 * accelq_sched_poll() - if a core's start has ended, make its next
 * @adev: This is the device that has the core.
 * @c: This is the core's number.
 *
 * This is the interrupt handler, and the watchdog's way to make up for a lost interrupt.
 *
 * Return: whether the hardware reported an end.
 */
bool accelq_sched_poll(struct accelq_device *adev, unsigned int c)
{
	struct accelq_job *ended;
	unsigned long flags;
	bool acked;

	spin_lock_irqsave(&adev->lock, flags);
	acked = adev->ops.ack(adev, c);
	if (!acked || !accelq_sched_running(adev, c)) {
		spin_unlock_irqrestore(&adev->lock, flags);
		return acked;
	}

	ended = accelq_sched_advance(adev, c);
	spin_unlock_irqrestore(&adev->lock, flags);

	accelq_sched_notify(adev, ended);
	return true;
}

/* Returns what a core says that it is doing, and goes on if it has ended a start unnoticed. */
enum accelq_core_state accelq_sched_inspect(struct accelq_device *adev, unsigned int c,
					    bool overdue)
{
	enum accelq_core_state state = ACCELQ_CORE_BUSY;
	struct accelq_job *ended = NULL;

	spin_lock_irq(&adev->lock);
	if (adev->ops.inspect)
		state = adev->ops.inspect(adev, c, overdue);
	if (state == ACCELQ_CORE_ENDED && accelq_sched_running(adev, c))
		ended = accelq_sched_advance(adev, c);
	spin_unlock_irq(&adev->lock);

	accelq_sched_notify(adev, ended);
	return state;
}

/* Lets the start of a stalled core that could not be stopped run on. */
void accelq_sched_keep_waiting(struct accelq_device *adev, unsigned int c)
{
	spin_lock_irq(&adev->lock);
	adev->stalled &= ~BIT(c);
	accelq_policy_unclaim(&adev->policy, c);
	accelq_sched_offer(adev, adev->online, ktime_get_ns());
	spin_unlock_irq(&adev->lock);
}

/**
 * accelq_sched_end() - end a job early
 * @adev: This is the device, whose lock the caller holds.
 * @job: This is the job to end, which the scheduler may or may not have.
 * @status: The job ends with this status.
 *
 * Return: true if the caller must complete it once the lock is dropped.
 */
bool accelq_sched_end(struct accelq_device *adev, struct accelq_job *job, int status)
{
	u64 now = ktime_get_ns();

	lockdep_assert_held(&adev->lock);

	if (job->blocked)
		job->policy.status = status;
	else if (!accelq_policy_cancel(&adev->policy, &job->policy, status, now))
		return false;

	job->blocked = false;
	accelq_sched_retire(adev, job, now);
	if (job->contested)
		accelq_sched_offer(adev, adev->online, now);
	return true;
}

static void accelq_sched_hold_memory(struct accelq_core *core, struct accelq_job *job)
{
	core->hung_binding = accelq_job_binding(job);
	core->hung_workspace = job->ws;
	refcount_inc(&core->hung_binding->obj.ref);
	refcount_inc(&core->hung_workspace->obj.ref);
	job->ws->free_sets &= ~BIT(job->set);
	job->hung = true;
}

/**
 * accelq_sched_abort() - fail the job of a stalled core
 * @adev: This is the device that has the core.
 * @c: This is the core's number.
 * @stopped: This says whether the core has been reset. If not, it goes offline and holds on to all
 *	the memory that it could reach.
 */
void accelq_sched_abort(struct accelq_device *adev, unsigned int c, bool stopped)
{
	struct accelq_job *job;
	bool keeps_memory;
	u64 now;

	spin_lock_irq(&adev->lock);
	now = ktime_get_ns();
	keeps_memory = !stopped && !accelq_is_clearing(adev, adev->cores[c].start);
	/* The job's set stays in use, so this cancels out the room that its end gives back. */
	if (keeps_memory)
		adev->policy.cores[c].job->queue->room--;
	job = to_accelq_job(accelq_policy_abort(&adev->policy, c, -ETIMEDOUT, now));
	accelq_sched_retire(adev, job, now);
	adev->stalled &= ~BIT(c);
	accelq_stats_reset(adev, c, stopped, now);

	if (stopped) {
		/* The start may have ended just before the reset. */
		adev->ops.ack(adev, c);
		adev->idle |= BIT(c);
	} else {
		WRITE_ONCE(adev->online, adev->online & ~BIT(c));
		if (keeps_memory)
			accelq_sched_hold_memory(&adev->cores[c], job);
	}
	accelq_sched_offer(adev, adev->online, now);
	spin_unlock_irq(&adev->lock);

	accelq_sched_notify(adev, job);
}

/* Puts an offline core that has been reset back to work. The caller drops its references. */
void accelq_sched_revive(struct accelq_device *adev, unsigned int c)
{
	struct accelq_core *core = &adev->cores[c];

	spin_lock_irq(&adev->lock);
	if (core->hung_binding) {
		core->hung_workspace->free_sets |= BIT(core->hung_binding->job.set);
		core->hung_workspace->queue->policy.room++;
		core->hung_binding->job.hung = false;
	}
	adev->ops.ack(adev, c);
	WRITE_ONCE(adev->online, adev->online | BIT(c));
	adev->idle |= BIT(c);
	accelq_sched_offer(adev, BIT(c), ktime_get_ns());
	spin_unlock_irq(&adev->lock);
}

bool accelq_sched_quiet(struct accelq_device *adev)
{
	bool quiet;

	spin_lock_irq(&adev->lock);
	quiet = adev->idle == adev->online;
	spin_unlock_irq(&adev->lock);
	return quiet;
}
