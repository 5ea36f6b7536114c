// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters are written only when a core changes hands, and after its next start. A reader adds the
 * time of the jobs that have a core now.
 */
#include <linux/ktime.h>

#include "driver/sched/stats.h"

#define CREATE_TRACE_POINTS
#include "driver/trace.h"

/* What happens to a job counts for its core, its file and its program. */
#define ACCELQ_ACCOUNTS 3

static void accelq_stats_accounts(struct accelq_core *core, struct accelq_policy_job *job,
				  struct accelq_counters **accounts)
{
	struct accelq_binding *binding = accelq_trace_binding(job);

	accounts[0] = &core->counters;
	accounts[1] = &binding->obj.client->counters;
	accounts[2] = &binding->prog->counters;
}

/* A job that loses its core while the banks are cleared for it has given nothing up. */
static void accelq_stats_leave(struct accelq_core *core, u64 now)
{
	struct accelq_policy_job *job = core->holder;
	bool done = job->state == ACCELQ_JOB_OUTSIDE && !job->status;
	bool preempted = job->preemptions != core->holder_preemptions;
	struct accelq_counters *accounts[ACCELQ_ACCOUNTS];

	accelq_stats_accounts(core, job, accounts);
	for (unsigned int i = 0; i < ACCELQ_ACCOUNTS; i++) {
		accounts[i]->busy_ns += now - core->held_ns;
		accounts[i]->jobs += done;
		accounts[i]->preemptions += preempted;
	}
	if (preempted)
		trace_accelq_preempt(job);
}

static void accelq_stats_enter(struct accelq_core *core, u64 now)
{
	struct accelq_job *job = container_of(core->holder, struct accelq_job, policy);
	struct accelq_counters *accounts[ACCELQ_ACCOUNTS];
	u64 wait_ns = now - job->submit_ns;

	core->held_ns = now;
	core->holder_preemptions = job->policy.preemptions;
	if (job->policy.run_ns) {
		if (job->policy.preemptions)
			trace_accelq_resume(&job->policy);
		return;
	}

	accelq_stats_accounts(core, &job->policy, accounts);
	for (unsigned int i = 0; i < ACCELQ_ACCOUNTS; i++) {
		accounts[i]->wait_ns += wait_ns;
		accounts[i]->max_wait_ns = max(accounts[i]->max_wait_ns, wait_ns);
	}
}

/* The job that left is still valid: it completes only once the lock is dropped. */
void accelq_stats_switch(struct accelq_device *adev, unsigned int c, u64 now)
{
	struct accelq_core *core = &adev->cores[c];

	lockdep_assert_held(&adev->lock);

	if (core->holder)
		accelq_stats_leave(core, now);
	core->holder = adev->policy.cores[c].job;
	if (core->holder)
		accelq_stats_enter(core, now);
}

/* Counts a hang. The caller has already made the policy let go of the core's job. */
void accelq_stats_reset(struct accelq_device *adev, unsigned int c, bool stopped, u64 now)
{
	struct accelq_counters *accounts[ACCELQ_ACCOUNTS];
	struct accelq_core *core = &adev->cores[c];

	accelq_stats_accounts(core, core->holder, accounts);
	for (unsigned int i = 0; i < ACCELQ_ACCOUNTS; i++)
		accounts[i]->resets++;
	trace_accelq_reset(core->holder, stopped);
	accelq_stats_switch(adev, c, now);
}

/* Counts a reserved job that has ended late or out of budget. It may never have had its core. */
void accelq_stats_late(struct accelq_device *adev, struct accelq_job *job)
{
	struct accelq_counters *accounts[ACCELQ_ACCOUNTS];
	unsigned long flags;

	accelq_stats_accounts(&adev->cores[__ffs(job->policy.queue->cores)], &job->policy,
			      accounts);
	spin_lock_irqsave(&adev->lock, flags);
	for (unsigned int i = 0; i < ACCELQ_ACCOUNTS; i++) {
		accounts[i]->misses += job->missed;
		accounts[i]->overruns += job->policy.overran;
	}
	spin_unlock_irqrestore(&adev->lock, flags);
}

/* Returns the current values of a core's, a file's or a program's counters. */
struct accelq_counters accelq_stats_read(struct accelq_device *adev,
					 const struct accelq_counters *source)
{
	struct accelq_counters *accounts[ACCELQ_ACCOUNTS], counters;
	struct accelq_core *core;
	u64 now;

	spin_lock_irq(&adev->lock);
	now = ktime_get_ns();
	counters = *source;
	for (core = adev->cores; core < adev->cores + ACCELQ_MAX_CORES; core++) {
		if (!core->holder)
			continue;

		accelq_stats_accounts(core, core->holder, accounts);
		for (unsigned int i = 0; i < ACCELQ_ACCOUNTS; i++)
			if (accounts[i] == source)
				counters.busy_ns += now - core->held_ns;
	}
	spin_unlock_irq(&adev->lock);
	return counters;
}
