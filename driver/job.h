/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_JOB_H
#define ACCELQ_JOB_H

#include "client.h"

struct accelq_binding;
struct accelq_gate;
struct accelq_workspace;
struct dma_fence;
struct io_uring_cmd;

/**
 * struct accelq_job - a binding's run; part of the binding, so that submitting allocates nothing
 * @busy: it is in flight, and holds references to its binding and to @ws; guarded by
 *	accelq_client.lock. Whoever sets it owns the fields below until the scheduler has the job.
 * @done_link: in accelq_client.done, or empty; guarded by accelq_client.lock
 * @wait: woken when @busy is cleared
 * @result: its entry in the client's table
 * @ws: its workspace, and through that its queue
 * @cmd: the io_uring request that it came by, or NULL
 * @tag: from the client
 * @polled: its completion goes on accelq_client.done
 * @gate: its in-fences and deadlines, or NULL
 * @fence: its out-fence, or NULL
 * @policy: guarded by accelq_device.lock, as are the fields below
 * @gated: the scheduler has it, but the policy does not until its in-fences signal
 * @queue_link: in accelq_queue.jobs, or empty
 * @set: its part of @ws, once it has started
 * @submit_ns: when the scheduler got it
 * @start_ns: when its first call started, or 0
 * @end_ns: when it ended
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
	struct accelq_gate *gate;
	struct dma_fence *fence;

	struct accelq_policy_job policy;
	bool gated;
	struct list_head queue_link;
	unsigned int set;
	u64 submit_ns;
	u64 start_ns;
	u64 end_ns;
};

int accelq_job_init(struct accelq_binding *binding);
void accelq_job_fini(struct accelq_binding *binding);
struct accelq_binding *accelq_job_submit(struct accelq_client *client,
					 const struct accelq_submit_args *args, unsigned int index,
					 struct io_uring_cmd *cmd);
void accelq_job_complete(struct accelq_job *job);
void accelq_job_spin(struct accelq_binding *binding);
int accelq_job_wait(struct accelq_binding *binding, ktime_t deadline);
u32 accelq_job_reap(struct accelq_client *client);

#endif /* ACCELQ_JOB_H */
