// SPDX-License-Identifier: GPL-2.0-only
/*
 * A held job keeps a place in the order of shared buffers for work that takes several steps, on
 * the CPU and on the cores. The jobs that take those steps join that place.
 *
 * Between two steps the place depends on its process, which may have been stopped. That harms
 * nobody until another process waits, so only then does the place run out of time.
 */
#include "driver/objects/binding.h"
#include "driver/objects/order.h"
#include "driver/sched/place.h"

static struct accelq_job *accelq_place_owner(struct accelq_job *job)
{
	return job->leader ?: job;
}

/*
 * Gives a new job the place of the leader that it has named, and makes the first job of that place
 * its leader. Returns 0, or the status with which the job fails.
 */
int accelq_place_join(struct accelq_device *adev, struct accelq_job *job)
{
	struct accelq_job *named = job->leader;
	u8 urgency;

	lockdep_assert_held(&adev->lock);

	if (!named->blocked || !named->held)
		return -ESTALE;
	if (named->spoilt)
		return -EPIPE;

	job->place = named->place;
	job->leader = accelq_place_owner(named);
	refcount_inc(&accelq_job_binding(job->leader)->obj.ref);
	/*
	 * A place may last for ever, so it passes on what it has inherited only while it is needed.
	 */
	urgency = max(accelq_order_urgency(named), accelq_order_urgency(job->leader));
	accelq_policy_inherit(&adev->policy, &job->policy,
			      min(urgency, accelq_job_lendable(job->leader)));
	accelq_object_put_atomic(&accelq_job_binding(named)->obj);

	if (job->held)
		return accelq_order_overtaken(job) ? -ESTALE : 0;
	return job->leader->follower ? -EBUSY : 0;
}

/* Records a job that is held or has a leader, once the scheduler has accepted it. */
void accelq_place_take(struct accelq_device *adev, struct accelq_job *job)
{
	lockdep_assert_held(&adev->lock);

	accelq_job_binding(job)->obj.client->stalled = false;
	accelq_place_owner(job)->stalled_ns = 0;
	if (job->held)
		list_add_tail(&job->place_link, &adev->held);
	else
		job->leader->follower = job;
}

/* Forgets a job that has ended. The caller holds accelq_device.lock. */
void accelq_place_leave(struct accelq_job *job)
{
	list_del_init(&job->place_link);
	if (job->leader && job->leader->follower == job)
		job->leader->follower = NULL;
}

/*
 * Tells whether a held job has run out of time. The caller holds accelq_device.lock.
 *
 * Another process may wait for a held job through later jobs of the same file. Once one place has
 * run out of time, the file's others get none, because a row of them would multiply the wait.
 */
bool accelq_place_expired(struct accelq_device *adev, struct accelq_job *job, u64 now)
{
	struct accelq_client *client = accelq_job_binding(job)->obj.client;
	u64 timeout_ns = (u64)READ_ONCE(adev->fence_timeout_ms) * NSEC_PER_MSEC;
	struct accelq_job *owner = accelq_place_owner(job);

	if (owner->follower || job->place > client->awaited_place)
		return false;

	owner->stalled_ns = owner->stalled_ns ?: now;
	client->stalled |= now - owner->stalled_ns >= timeout_ns;
	return client->stalled;
}
