// SPDX-License-Identifier: MIT
/*
 * Submitting through io_uring. Results come from the driver's table, so a CQE serves only to end a
 * wait or to carry a refusal. No thread ever waits for the ring: one that finds it taken uses the
 * ioctl, which rules out priority inversion.
 */
#include <liburing.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/core/internal.h"

const bool ring_built = true;

struct ring {
	atomic_flag taken;
	struct io_uring uring;
};

/*
 * All devices share one ring, which lasts as long as the process. Closing a ring would make the
 * kernel interrupt a later system call of each thread that had used it.
 */
static struct ring *shared_ring;
/* This guards @shared_ring, and is taken only while forks are held off. */
static pthread_mutex_t shared_ring_lock = PTHREAD_MUTEX_INITIALIZER;

static int create(struct ring **out)
{
	struct ring *ring = calloc(1, sizeof(*ring));
	int err;

	if (!ring)
		return -ENOMEM;

	err = io_uring_queue_init(MAX_BATCH, &ring->uring,
				  IORING_SETUP_COOP_TASKRUN | IORING_SETUP_SUBMIT_ALL);
	if (err)
		free(ring);
	else
		*out = ring;
	return err;
}

int ring_open(struct ring **out)
{
	int err;

	pthread_mutex_lock(&shared_ring_lock);
	err = shared_ring ? 0 : create(&shared_ring);
	*out = shared_ring;
	pthread_mutex_unlock(&shared_ring_lock);
	return err;
}

/* The child of a fork() drops its share of the parent's ring. */
void ring_forget(void)
{
	if (shared_ring)
		io_uring_queue_exit(&shared_ring->uring);
	free(shared_ring);
	shared_ring = NULL;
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
 * Takes the CQEs of @runs, whose tags are consecutive. Only that of a run which is waited for can
 * be late. It is awaited through any signal, because io_uring would otherwise interrupt one of the
 * program's own system calls to post it.
 */
static void take_cqes(struct ring *ring, struct run *const *runs, unsigned int count)
{
	for (unsigned int left = count; left;) {
		struct io_uring_cqe *cqe;
		int err = io_uring_wait_cqe(&ring->uring, &cqe);
		uint64_t i;

		if (err == -EINTR)
			continue;
		if (err)
			return;

		/* A refusal leaves no result. */
		i = cqe->user_data - runs[0]->desc.tag;
		if (i < count && cqe->res < 0 && !run_result(runs[i]))
			runs[i]->status = cqe->res;
		left -= i < count;
		io_uring_cqe_seen(&ring->uring, cqe);
	}
}

void ring_prep(struct run *run, struct io_uring_sqe *sqe, unsigned int flags)
{
	struct accelq_submit_args args = { .jobs = (uintptr_t)&run->desc,
					   .job_size = sizeof(run->desc),
					   .count = 1,
					   .flags = flags };

	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD,
				      .fd = run->device->fd,
				      .cmd_op = ACCELQ_URING_CMD_SUBMIT,
				      .user_data = run->desc.tag };
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &args, sizeof(args));
}

/*
 * Returns how many of @runs went in, and sets the status of any that was refused. The caller gives
 * the rest to the ioctl. With @wait, this returns only when the last run has ended.
 */
unsigned int ring_submit(struct run *const *runs, unsigned int count, bool wait)
{
	struct ring *ring = runs[0]->device->ring;
	struct io_uring_sqe *sqes[MAX_BATCH];
	unsigned int n;

	if (!take(ring))
		return 0;

	for (n = 0; n < count; n++) {
		sqes[n] = io_uring_get_sqe(&ring->uring);
		if (!sqes[n])
			break;
		ring_prep(runs[n], sqes[n],
			  wait && n + 1 == count ? ACCELQ_SUBMIT_WAIT : ACCELQ_SUBMIT_DETACH);
	}
	io_uring_submit_and_wait(&ring->uring, wait && n);

	/*
	 * When memory is short the kernel leaves SQEs behind. It must not find jobs in them later.
	 */
	for (unsigned int left = io_uring_sq_ready(&ring->uring); left && n; left--)
		*sqes[--n] = (struct io_uring_sqe){ .opcode = IORING_OP_NOP };

	take_cqes(ring, runs, n);
	give_back(ring);
	return n;
}
