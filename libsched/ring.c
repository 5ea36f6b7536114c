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

#define SQ_ENTRIES 64
/* The kernel keeps any more than this in a list. */
#define CQ_ENTRIES 1024

struct ring {
	atomic_flag taken;
	struct io_uring uring;
};

/* Its address names the thread. */
static __thread char this_thread;

int ring_open(struct ring **out)
{
	struct io_uring_params params = { .flags = IORING_SETUP_CQSIZE | IORING_SETUP_COOP_TASKRUN,
					  .cq_entries = CQ_ENTRIES };
	struct ring *ring = calloc(1, sizeof(*ring));
	int err;

	if (!ring)
		return -ENOMEM;

	err = io_uring_queue_init_params(SQ_ENTRIES, &ring->uring, &params);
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

/* Empties the completion queue, and returns the result that it held for @tag, or 0. */
static int drain(struct ring *ring, uint64_t tag)
{
	struct io_uring_cqe *cqe;
	int res = 0;

	while (!io_uring_peek_cqe(&ring->uring, &cqe)) {
		if (cqe->user_data == tag)
			res = cqe->res;
		io_uring_cqe_seen(&ring->uring, cqe);
	}
	return res;
}

/* Returns false if the caller must use the other door. With @wait, any completion ends the call. */
bool ring_submit(struct accelq_job *job, bool wait, int *err)
{
	struct accelq_submit_args args = { .jobs = (uintptr_t)&job->desc,
					   .job_size = sizeof(job->desc),
					   .count = 1 };
	struct accelq_device *device = job->model->device;
	struct ring *ring = device->ring;
	struct io_uring_sqe *sqe;
	bool submitted = false;

	if (!take(ring))
		return false;

	sqe = io_uring_get_sqe(&ring->uring);
	if (sqe) {
		*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD,
					      .fd = device->fd,
					      .cmd_op = ACCELQ_URING_CMD_SUBMIT,
					      .user_data = job->desc.tag };
		memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &args, sizeof(args));
		io_uring_submit_and_wait(&ring->uring, wait);

		/* Short of memory the kernel leaves the SQE, and must not find a job there later. */
		submitted = !io_uring_sq_ready(&ring->uring);
		if (!submitted)
			*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_NOP };
	}

	/* A refusal is posted before the system call returns, and leaves no result. */
	*err = drain(ring, job->desc.tag);
	if (job_result(job))
		*err = 0;
	give_back(ring);

	if (submitted)
		job->ring_thread = &this_thread;
	return submitted;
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
	for (drain(ring, 0); !*err && !job_result(job); drain(ring, 0))
		*err = io_uring_wait_cqe(&ring->uring, &cqe);
	give_back(ring);
	return true;
}
