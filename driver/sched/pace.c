// SPDX-License-Identifier: GPL-2.0-only
/*
 * An out-fence must signal in bounded time, yet a job that only waits for its turn must not die. So
 * its timeout runs from the last progress of the job itself or of a job ahead of it. The jobs that
 * count as ahead are a finite set, which keeps the time bounded:
 *
 * - For a job that waits for a fence or a buffer, they are all that were submitted before it.
 * - For a job in its queue, they are those of its priority that were submitted before its timeout
 *   first ran out. Order keys and fair shares may put any of them first.
 *
 * Everything here runs under accelq_device.lock.
 */
#include "driver/objects/deps.h"
#include "driver/sched/pace.h"

/* Records the end of a job that has run. */
void accelq_pace_note(struct accelq_device *adev, const struct accelq_job *job, u64 now)
{
	struct accelq_pace *pace = &adev->paces[accelq_policy_priority(job->policy.queue)];
	u64 period_ns = (u64)READ_ONCE(adev->fence_timeout_ms) * NSEC_PER_MSEC;

	if (!pace->since_ns || now - pace->since_ns >= period_ns) {
		pace->since_ns = now;
		pace->periods[1] = pace->periods[0];
		pace->periods[0].oldest = U64_MAX;
	}
	pace->periods[0].oldest = min(pace->periods[0].oldest, job->policy.seq);
	pace->periods[0].last_ns = now;
}

static bool accelq_pace_is_ahead(const struct accelq_deps *deps, unsigned int priority, u64 seq)
{
	const struct accelq_job *job = deps->job;

	if (job->blocked)
		return seq < job->policy.seq;
	return priority == accelq_policy_priority(job->policy.queue) && seq <= deps->horizon;
}

/* Returns when a job whose timeout has run out last came closer to its end. */
u64 accelq_pace_last_move(struct accelq_deps *deps, u64 now)
{
	struct accelq_device *adev = deps->adev;
	u64 last = deps->admitted_ns;

	lockdep_assert_held(&adev->lock);

	if (deps->call != deps->job->policy.call) {
		deps->call = deps->job->policy.call;
		return now;
	}
	if (!deps->horizon)
		deps->horizon = adev->last_seq;

	for (unsigned int p = 0; p < ACCELQ_NR_PRIORITIES; p++) {
		const struct accelq_pace *pace = &adev->paces[p];

		for (unsigned int i = 0; i < ARRAY_SIZE(pace->periods); i++)
			if (pace->periods[i].last_ns > last &&
			    accelq_pace_is_ahead(deps, p, pace->periods[i].oldest))
				last = pace->periods[i].last_ns;
	}

	/* A start counts as progress for as long as it is expected to last. */
	for (unsigned int c = 0; c < adev->policy.num_cores; c++) {
		const struct accelq_policy_core *core = &adev->policy.cores[c];

		if ((core->step == ACCELQ_STEP_WHOLE || core->step == ACCELQ_STEP_CALL) &&
		    accelq_pace_is_ahead(deps, accelq_policy_priority(core->job->queue),
					 core->job->seq))
			last = max(last,
				   adev->cores[c].start_ns +
					   (u64)adev->cores[c].start->estimate_us * NSEC_PER_USEC);
	}
	return last;
}
