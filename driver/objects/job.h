/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_JOB_H
#define ACCELQ_JOB_H

#include "driver/objects/client.h"

struct accelq_access;
struct accelq_deps;
struct accelq_workspace;
struct dma_fence;
struct eventfd_ctx;
struct io_uring_cmd;

/**
 * struct accelq_job - one run of a binding
 * @busy: The job is in flight, and holds references to its binding and to @ws. Whoever sets this,
 *	under accelq_client.lock, owns the other fields until the scheduler has the job.
 * @done_link: This is in accelq_client.done, or empty. accelq_client.lock guards it.
 * @wait: This is woken when @busy is cleared.
 * @result: This is the job's entry in the client's table of results.
 * @ws: This is the job's workspace, which also leads to its queue.
 * @cmd: The job came by this io_uring request, or by the ioctl if this is NULL.
 * @tag: The client chose this value, which is copied to the result.
 * @polled: The job goes on accelq_client.done when it completes.
 * @deps: These are the job's in-fences and deadlines, or NULL if it has none.
 * @fence: This is the job's out-fence, or NULL.
 * @eventfd: This is signalled when the job has completed, or is NULL.
 * @empty: The job has ACCELQ_JOB_EMPTY or ACCELQ_JOB_HELD, so it never reaches the policy.
 * @held: The job has ACCELQ_JOB_HELD.
 * @leader: The job shares the place of this job, and holds a reference to its binding; or NULL.
 * @accesses: This has an entry for each input and output region that the program uses, and another
 *	for each region that the binding takes as scratch memory.
 * @num_accesses: This is the length of @accesses.
 * @viewed: This is the mask of the regions that a view overlaps. It changes by atomic operations.
 * @lingering: This many writes of a job that has failed had to go on spoiling their readers. Each
 *	ends with one more call of accelq_job_complete(), and only the last call takes effect.
 * @policy: This is the job as the policy sees it. Its sequence number is 0 unless the scheduler has
 *	the job.
 * @contested: This is the mask of the @accesses whose ranges are contested.
 * @place: This orders the job among those that share its bytes. It is the sequence number of the
 *	job or of its @leader.
 * @horizon: This was the latest sequence number when the job ended.
 * @spoilt: A writer of bytes that the job reads has failed, so the job is about to.
 * @place_link: This is in accelq_device.held or accelq_device.turns, or empty.
 * @follower: This job, which is not held, is in flight with this one as its @leader; or NULL.
 * @stalled_ns: The watchdog first saw at this time that the place had no @follower while another
 *	process waited for it; or 0.
 * @lend_link: This is in accelq_device.lenders, or empty.
 * @lent_fences: The job has lent its urgency through this many of its fences.
 * @lent_parts: If the next of those is an array, it has done so through this many of its fences.
 * @holds: This many of @accesses wait for an earlier job.
 * @blocked: The scheduler has the job, but keeps it from the policy because of its in-fences,
 *	@empty or @holds.
 * @hung: The job has failed, but an offline core may still be writing its buffers.
 * @queue_link: This is in accelq_queue.jobs, or empty.
 * @set: Once the job has started, it uses this set of scratch regions in @ws.
 * @submit_ns: The scheduler got the job at this time.
 * @start_ns: The job's first call started at this time. It is 0 until then.
 * @end_ns: The job ended at this time.
 * @missed: The job has ended, and has missed the deadline of its reservation.
 *
 * A job is part of its binding, so that submitting allocates nothing. accelq_device.lock guards the
 * fields from @policy on.
 */
struct accelq_job {
	bool busy;
	struct list_head done_link;
	wait_queue_head_t wait;
	struct accelq_result *result;
	struct accelq_workspace *ws;
	struct io_uring_cmd *cmd;
	u64 tag;
	bool polled;
	struct accelq_deps *deps;
	struct dma_fence *fence;
	bool empty;
	bool held;
	struct accelq_job *leader;
	struct accelq_access *accesses;
	unsigned int num_accesses;
	unsigned long viewed;
	struct eventfd_ctx *eventfd;
	atomic_t lingering;

	struct accelq_policy_job policy;
	unsigned long contested;
	u64 place;
	u64 horizon;
	bool spoilt;
	struct list_head place_link;
	struct accelq_job *follower;
	u64 stalled_ns;
	struct list_head lend_link;
	unsigned int lent_fences;
	unsigned int lent_parts;
	unsigned int holds;
	bool blocked;
	bool hung;
	struct list_head queue_link;
	unsigned int set;
	u64 submit_ns;
	u64 start_ns;
	u64 end_ns;
	bool missed;
};

/*
 * Returns the priority that a job passes on, or 0. A job that inherits goes ahead of the fair
 * shares, and every start may have to look at it. So only priorities that need a right are lent.
 */
static inline u8 accelq_job_lendable(const struct accelq_job *job)
{
	return job->policy.priority > ACCELQ_PRIO_DEFAULT ? job->policy.priority : 0;
}

/*
 * Returns the priority that @job lends to @other while it waits for it. A reservation counts as the
 * highest, but not towards another one, which would then take more than its budget.
 */
static inline u8 accelq_job_urgency(const struct accelq_job *job, const struct accelq_job *other)
{
	if (job->policy.queue->reservation && !other->policy.queue->reservation)
		return ACCELQ_PRIO_CRITICAL;
	return accelq_job_lendable(job);
}

/* Has a blocked job lend its urgency to all that it waits for, in driver/sched/inherit.c. */
static inline void accelq_job_will_lend(struct accelq_device *adev, struct accelq_job *job)
{
	job->lent_fences = 0;
	job->lent_parts = 0;
	list_move(&job->lend_link, &adev->lenders);
}

#endif /* ACCELQ_JOB_H */
