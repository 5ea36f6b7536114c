// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job inherits the urgency of the jobs that wait for its fence or its buffers, and keeps it until
 * it ends. If it is blocked itself, it passes that on in turn.
 *
 * Everything here runs under accelq_device.lock. A chain of jobs may be thousands long, so the jobs
 * that have yet to pass their urgency on wait in accelq_device.lenders.
 */
#include <linux/dma-fence-array.h>

#include "driver/objects/deps.h"
#include "driver/objects/fence.h"
#include "driver/objects/order.h"
#include "driver/objects/range.h"
#include "driver/sched/inherit.h"

static void accelq_lend(struct accelq_device *adev, struct accelq_job *from, struct accelq_job *to)
{
	if (!to || !to->policy.seq || accelq_job_urgency(from, to) <= to->policy.priority)
		return;

	accelq_policy_inherit(&adev->policy, &to->policy, accelq_job_urgency(from, to));
	if (to->blocked)
		accelq_job_will_lend(adev, to);
}

/* The jobs that share a place hold it together. */
static void accelq_lend_to_place(struct accelq_device *adev, struct accelq_job *from,
				 struct accelq_job *to)
{
	struct accelq_job *owner;

	if (!to)
		return;

	owner = to->leader ?: to;
	accelq_lend(adev, from, to);
	accelq_lend(adev, from, owner);
	accelq_lend(adev, from, owner->follower);
}

/* Returns false if it has run out of steps. A merged sync_file holds an array of fences. */
static bool accelq_lend_by_fences(struct accelq_device *adev, struct accelq_job *job, int *steps)
{
	for (; job->deps && job->lent_fences < job->deps->num_fences; job->lent_fences++) {
		struct dma_fence *fence = job->deps->fences[job->lent_fences].fence;
		struct dma_fence_array *array = to_dma_fence_array(fence);

		for (; job->lent_parts < (array ? array->num_fences : 1); job->lent_parts++) {
			if (--*steps < 0)
				return false;
			if (array)
				fence = array->fences[job->lent_parts];
			accelq_lend(adev, job, accelq_fence_job(fence, adev));
		}
		job->lent_parts = 0;
	}
	return true;
}

/* Takes a few steps for the jobs on accelq_device.lenders. No job ends, so this returns NULL. */
struct accelq_job *accelq_inherit_more(struct accelq_device *adev)
{
	int steps = ACCELQ_ORDER_STEPS;

	lockdep_assert_held(&adev->lock);

	while (!list_empty(&adev->lenders) && --steps > 0) {
		struct accelq_job *job =
			list_first_entry(&adev->lenders, struct accelq_job, lend_link);

		if (!accelq_lend_by_fences(adev, job, &steps)) {
			list_move_tail(&job->lend_link, &adev->lenders);
			break;
		}

		list_del_init(&job->lend_link);
		for (unsigned long left = job->contested; left; left &= left - 1, steps--)
			accelq_lend_to_place(
				adev, job, accelq_order_awaited(adev, &job->accesses[__ffs(left)]));
	}
	return NULL;
}
