// SPDX-License-Identifier: MIT
/*
 * The io_uring door. Results come from the driver's table, so a CQE serves only to
 * wake its thread or to carry a refusal. No thread ever waits for the ring: one that
 * finds it taken is told so and uses the ioctl door, which rules out priority inversion.
 */
#include <liburing.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/private.h"

/* The kernel keeps any more than this in a list. */
#define CQ_ENTRIES 1024

const bool ring_built = true;

struct ring {
	atomic_flag taken;
	struct io_uring uring;
};

/* Its address names the thread. */
static __thread char this_thread;

int ring_open(struct ring **out)
{
	struct io_uring_params params = { .flags = IORING_SETUP_CQSIZE | IORING_SETUP_COOP_TASKRUN |
						   IORING_SETUP_SUBMIT_ALL,
					  .cq_entries = CQ_ENTRIES };
	struct ring *ring = calloc(1, sizeof(*ring));
	int err;

	if (!ring)
		return -ENOMEM;

	err = io_uring_queue_init_params(MAX_BATCH, &ring->uring, &params);
	if (err) {
		free(ring);
		return err;
	}
	*out = ring;
	return 0;
}

void ring_close(struct ring *ring)
{
	if (!ring)
		return;

	io_uring_queue_exit(&ring->uring);
	free(ring);
}

static bool take(struct ring *ring)
{
	return ring && !atomic_flag_test_and_set_explicit(&ring->taken, memory_order_acquire);
}

static void give_back(struct ring *ring)
{
	atomic_flag_clear_explicit(&ring->taken, memory_order_release);
}

/*
 * Empties the completion queue. @jobs have just been submitted, with tags in a row: a refusal
 * is posted before the system call returns, and leaves no result.
 */
static void drain(struct ring *ring, struct accelq_job *const *jobs, unsigned int count)
{
	struct io_uring_cqe *cqe;

	while (!io_uring_peek_cqe(&ring->uring, &cqe)) {
		uint64_t i = count ? cqe->user_data - jobs[0]->desc.tag : 0;

		if (i < count && cqe->res < 0 && !job_result(jobs[i]))
			jobs[i]->status = cqe->res;
		io_uring_cqe_seen(&ring->uring, cqe);
	}
}

void ring_prep(struct accelq_job *job, struct io_uring_sqe *sqe, unsigned int flags)
{
	struct accelq_submit_args args = { .jobs = (uintptr_t)&job->desc,
					   .job_size = sizeof(job->desc),
					   .count = 1,
					   .flags = flags };

	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD,
				      .fd = job->model->device->fd,
				      .cmd_op = ACCELQ_URING_CMD_SUBMIT,
				      .user_data = job->desc.tag };
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &args, sizeof(args));
}

/*
 * Returns how many of @jobs went in, with the status of any that was refused set; the caller takes
 * the rest through the other door. With @wait, any completion ends the call.
 *
 * Each CQE that comes later wakes this thread, so only the last job gets such a one.
 */
unsigned int ring_submit(struct accelq_job *const *jobs, unsigned int count, bool wait)
{
	struct ring *ring = jobs[0]->model->device->ring;
	unsigned int last_flags = wait ? ACCELQ_SUBMIT_WAIT : 0;
	bool attended = !jobs[count - 1]->unattended;
	struct io_uring_sqe *sqes[MAX_BATCH];
	unsigned int n;

	if (!take(ring))
		return 0;

	for (n = 0; n < count; n++) {
		sqes[n] = io_uring_get_sqe(&ring->uring);
		if (!sqes[n])
			break;
		ring_prep(jobs[n], sqes[n],
			  n + 1 == count && attended ? last_flags : ACCELQ_SUBMIT_DETACH);
	}
	io_uring_submit_and_wait(&ring->uring, wait && n);

	/* Short of memory the kernel leaves SQEs, and must not find jobs in them later. */
	for (unsigned int left = io_uring_sq_ready(&ring->uring); left && n; left--)
		*sqes[--n] = (struct io_uring_sqe){ .opcode = IORING_OP_NOP };

	drain(ring, jobs, n);
	give_back(ring);
	if (n == count && attended)
		jobs[n - 1]->ring_thread = &this_thread;
	return n;
}

/*
 * Waits until the job has ended or a signal arrives. Returns false if the caller must wait in
 * the driver: a CQE is posted by the thread that submitted, which might not run for long.
 */
bool ring_wait(struct accelq_job *job, int *err)
{
	struct ring *ring = job->model->device->ring;
	struct io_uring_cqe *cqe;

	if (job->ring_thread != &this_thread || !take(ring))
		return false;

	*err = 0;
	for (drain(ring, NULL, 0); !*err && !job_result(job); drain(ring, NULL, 0))
		*err = io_uring_wait_cqe(&ring->uring, &cqe);
	give_back(ring);
	return true;
}
