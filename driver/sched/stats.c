// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters are written only when a core changes hands, and after its next start. A reader adds the
 * time of the jobs that have a core now.
 */
#include <linux/ktime.h>

#include "driver/sched/stats.h"

#define CREATE_TRACE_POINTS
#include "driver/trace.h"

static struct accelq_counters *accelq_counters_of(struct accelq_policy_job *job)
{
	return &accelq_trace_object(job)->client->counters;
}

static void accelq_count_leave(struct accelq_counters *counters, u64 ns, bool done, bool preempted)
{
	counters->busy_ns += ns;
	counters->jobs += done;
	counters->preemptions += preempted;
}

static void accelq_count_wait(struct accelq_counters *counters, u64 ns)
{
	counters->wait_ns += ns;
	counters->max_wait_ns = max(counters->max_wait_ns, ns);
}

/* A job that loses its core while the banks are cleared for it has given nothing up. */
static void accelq_stats_leave(struct accelq_core *core, u64 now)
{
	struct accelq_policy_job *job = core->holder;
	bool done = job->state == ACCELQ_JOB_OUTSIDE && !job->status;
	bool preempted = job->preemptions != core->holder_preemptions;

	accelq_count_leave(&core->counters, now - core->held_ns, done, preempted);
	accelq_count_leave(accelq_counters_of(job), now - core->held_ns, done, preempted);
	if (preempted)
		trace_accelq_preempt(job);
}

static void accelq_stats_enter(struct accelq_core *core, u64 now)
{
	struct accelq_job *job = container_of(core->holder, struct accelq_job, policy);

	core->held_ns = now;
	core->holder_preemptions = job->policy.preemptions;
	if (!job->policy.run_ns) {
		accelq_count_wait(&core->counters, now - job->submit_ns);
		accelq_count_wait(accelq_counters_of(&job->policy), now - job->submit_ns);
	} else if (job->policy.preemptions) {
		trace_accelq_resume(&job->policy);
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
	struct accelq_core *core = &adev->cores[c];

	core->counters.resets++;
	accelq_counters_of(core->holder)->resets++;
	trace_accelq_reset(core->holder, stopped);
	accelq_stats_switch(adev, c, now);
}

/* Returns the current counters of @client, or those of core @c if @client is NULL. */
struct accelq_counters accelq_stats_read(struct accelq_device *adev, struct accelq_client *client,
					 unsigned int c)
{
	struct accelq_counters *source = client ? &client->counters : &adev->cores[c].counters;
	struct accelq_counters counters;
	struct accelq_core *core;
	u64 now;

	spin_lock_irq(&adev->lock);
	now = ktime_get_ns();
	counters = *source;
	for (core = adev->cores; core < adev->cores + ACCELQ_MAX_CORES; core++)
		if (core->holder &&
		    (source == &core->counters || source == accelq_counters_of(core->holder)))
			counters.busy_ns += now - core->held_ns;
	spin_unlock_irq(&adev->lock);
	return counters;
}
