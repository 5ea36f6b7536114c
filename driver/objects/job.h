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
 * @accesses: This has an entry for each input and output region that the program uses.
 * @viewed: This is the mask of the regions that a view overlaps. It changes by atomic operations.
 * @policy: This is the job as the policy sees it. Its sequence number is 0 unless the scheduler has
 *	the job.
 * @contested: This is the mask of the @accesses whose ranges are contested.
 * @held: The job has ACCELQ_JOB_HELD, and has not been released.
 * @holds: This many of @accesses wait for an earlier job.
 * @blocked: The scheduler has the job, but keeps it from the policy because of its in-fences,
 *	@held or @holds.
 * @hung: The job has failed, but an offline core may still be writing its buffers.
 * @queue_link: This is in accelq_queue.jobs, or empty.
 * @set: Once the job has started, it uses this set of scratch regions in @ws.
 * @submit_ns: The scheduler got the job at this time.
 * @start_ns: The job's first call started at this time. It is 0 until then.
 * @end_ns: The job ended at this time.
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
	struct accelq_access *accesses;
	unsigned long viewed;
	struct eventfd_ctx *eventfd;

	struct accelq_policy_job policy;
	unsigned long contested;
	bool held;
	unsigned int holds;
	bool blocked;
	bool hung;
	struct list_head queue_link;
	unsigned int set;
	u64 submit_ns;
	u64 start_ns;
	u64 end_ns;
};

#endif /* ACCELQ_JOB_H */
