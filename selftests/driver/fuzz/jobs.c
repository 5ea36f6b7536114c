// SPDX-License-Identifier: GPL-2.0-only
/* The ioctl fuzzer's jobs, through both doors, and their fences. */
#include <err.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#include "selftests/driver/fuzz/client.h"
#include "selftests/driver/stress/havoc.h"

#define MAX_BATCH 4
#define NOT_A_JOB SQE_SLOTS

/* The kernel exports no header for sw_sync. */
struct sw_sync_fence {
	uint32_t value;
	char name[32];
	int32_t fd;
};

#define SW_SYNC_CREATE _IOWR('W', 0, struct sw_sync_fence)
#define SW_SYNC_ADVANCE _IOW('W', 1, uint32_t)

static atomic_int *any_fence(struct thread *t)
{
	return &t->client->fences[below(t, FENCES)];
}

void do_fence(struct thread *t, struct kit *kit)
{
	struct client *client = t->client;
	struct sw_sync_fence fence = { .value = client->timeline_value + below(t, 3) };
	struct dma_buf_import_sync_file implicit = { .flags = 1 + below(t, 3),
						     .fd = *any_fence(t) };
	uint32_t step = 1;

	(void)kit;
	switch (below(t, 6)) {
	case 0:
	case 1:
		if (ioctl(client->timeline, SW_SYNC_CREATE, &fence))
			err(1, "sw_sync");
		keep_fd(any_fence(t), fence.fd);
		break;
	case 2:
		ioctl(client->dmabufs[below(t, KITS)], DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &implicit);
		break;
	default:
		client->timeline_value++;
		ioctl(client->timeline, SW_SYNC_ADVANCE, &step);
	}
}

static void describe(struct thread *t, const struct kit *kit, struct accelq_job_desc *desc,
		     int in_fences[FENCES])
{
	*desc = (struct accelq_job_desc){
		.queue = kit->queue,
		.binding = kit->binding,
		.order = below(t, 3),
		.tag = random_next(&t->random),
		.sync_regions = below(t, 4),
		.flags = (one_in(t, 3) ? ACCELQ_JOB_OUT_FENCE : 0) |
			 (one_in(t, 4) ? ACCELQ_JOB_POLL : 0) |
			 (one_in(t, 10) ? ACCELQ_JOB_HELD : 0) |
			 (one_in(t, 10) ? ACCELQ_JOB_EMPTY : 0),
		.leader = one_in(t, 6) ? any_kit(t)->binding : 0,
		.expiry_ns = one_in(t, 4) ? havoc_now() + below(t, 1 << (16 + below(t, 10))) : 0,
		.in_fences = (uintptr_t)in_fences,
		.num_in_fences = one_in(t, 3) ? 1 + below(t, FENCES) : 0,
	};
	for (unsigned int i = 0; i < FENCES; i++)
		in_fences[i] = *any_fence(t);
	spoil(t, desc, sizeof(*desc), WORD(accelq_job_desc, in_fences));
	desc->out_fence = 0;
}

static void take_out_fence(struct thread *t, const struct accelq_job_desc *desc)
{
	t->client->counts->out_fences += desc->out_fence > 0;
	keep_fd(any_fence(t), desc->out_fence);
}

void do_submit(struct thread *t, struct kit *kit)
{
	unsigned int count = one_in(t, 4) ? 1 + below(t, MAX_BATCH) : 1;
	struct accelq_job_desc *jobs = scratch(t, count * sizeof(*jobs));
	struct accelq_submit_args args = { .jobs = (uintptr_t)jobs,
					   .job_size = sizeof(*jobs),
					   .count = count,
					   .flags = one_in(t, 8) ? ACCELQ_SUBMIT_WAIT : 0 };
	int in_fences[FENCES], accepted;

	for (unsigned int i = 0; i < count; i++)
		describe(t, i ? any_kit(t) : kit, &jobs[i], in_fences);
	accepted =
		request(t, kit->device, ACCELQ_IOCTL_SUBMIT, &args, WORD(accelq_submit_args, jobs));
	for (int i = 0; i < accepted && i < (int)count; i++) {
		t->client->counts->jobs++;
		take_out_fence(t, &jobs[i]);
	}
}

/* The job comes early, late or never. */
void do_announce(struct thread *t, struct kit *kit)
{
	struct accelq_announce_args args = {
		.queue = kit->queue,
		.flags = one_in(t, 2) ? ACCELQ_ANNOUNCE_QUIET : 0,
		.submit_ns = havoc_now() + below(t, 1 << (16 + below(t, 12))),
	};

	request(t, kit->device, ACCELQ_IOCTL_ANNOUNCE, &args, 0);
	if (one_in(t, 2))
		do_submit(t, kit);
}

void do_collect(struct thread *t, struct kit *kit)
{
	struct accelq_handle_args cancel = { .handle = kit->binding };
	struct accelq_wait_args wait = { .binding = cancel.handle };
	struct accelq_reap_args reap = { .count = below(t, 4) };
	struct pollfd fds[] = { { kit->device, POLLIN, 0 }, { *any_fence(t), POLLIN, 0 } };

	switch (below(t, 4)) {
	case 0:
		request(t, kit->device, one_in(t, 2) ? ACCELQ_IOCTL_CANCEL : ACCELQ_IOCTL_RELEASE,
			&cancel, 0);
		break;
	case 1:
		wait.deadline_ns = one_in(t, 4) ? ACCELQ_WAIT_FOREVER :
						  (int64_t)havoc_now() + below(t, 2000000);
		request(t, kit->device, ACCELQ_IOCTL_WAIT, &wait, 0);
		break;
	case 2:
		reap.bindings = (uintptr_t)scratch(t, reap.count * sizeof(uint32_t));
		request(t, kit->device, ACCELQ_IOCTL_REAP, &reap, WORD(accelq_reap_args, bindings));
		break;
	default:
		poll(fds, 2, below(t, 2));
	}
}

void ring_open(struct thread *t)
{
	static const unsigned int modes[] = {
		0,
		IORING_SETUP_COOP_TASKRUN,
		IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN,
		IORING_SETUP_SQE128 | IORING_SETUP_CQE32,
		IORING_SETUP_SQPOLL,
		IORING_SETUP_IOPOLL,
	};
	struct io_uring_params params = {
		.flags = IORING_SETUP_SUBMIT_ALL | modes[below(t, sizeof(modes) / sizeof(*modes))],
		.sq_thread_idle = 1,
	};

	errno = -io_uring_queue_init_params(4 * SQE_SLOTS, &t->ring, &params);
	if (errno)
		err(1, "io_uring");
	for (unsigned int i = 0; i < SQE_SLOTS; i++)
		t->slots[i].busy = false;
}

unsigned int ring_drain(struct thread *t, unsigned int ms)
{
	struct io_uring_cqe *cqe;
	unsigned int busy = 0;

	poll(&(struct pollfd){ t->ring.ring_fd, POLLIN, 0 }, 1, ms);
	io_uring_submit_and_get_events(&t->ring);
	for (; !io_uring_peek_cqe(&t->ring, &cqe); io_uring_cqe_seen(&t->ring, cqe)) {
		struct sqe_slot *slot = &t->slots[cqe->user_data % SQE_SLOTS];

		if (cqe->user_data == NOT_A_JOB)
			continue;
		if (!slot->busy)
			errx(1, "an SQE completed twice");
		slot->busy = false;
		/* The last two are io_uring's own answers. */
		if (cqe->res && cqe->res != -EOPNOTSUPP && cqe->res != -EAGAIN)
			check_error(cqe->res, IORING_OP_URING_CMD);
		t->client->counts->jobs += !cqe->res;
		if (cqe->res != -ENOMEM)
			take_out_fence(t, &slot->desc);
	}
	for (unsigned int i = 0; i < SQE_SLOTS; i++)
		busy += t->slots[i].busy;
	return busy;
}

static void prepare_job(struct thread *t, struct kit *kit, unsigned int number)
{
	static const uint8_t flags[] = { 0, 0, 0, IOSQE_ASYNC, IOSQE_IO_LINK, IOSQE_IO_HARDLINK };
	struct sqe_slot *slot = &t->slots[number];
	struct accelq_submit_args args = { .jobs = (uintptr_t)&slot->desc,
					   .job_size = sizeof(slot->desc),
					   .count = 1 };
	struct io_uring_sqe *sqe = slot->busy ? NULL : io_uring_get_sqe(&t->ring);

	if (!sqe)
		return;
	describe(t, kit, &slot->desc, slot->in_fences);
	spoil(t, &args, sizeof(args), WORD(accelq_submit_args, jobs));
	*sqe = (struct io_uring_sqe){
		.opcode = IORING_OP_URING_CMD,
		.flags = flags[below(t, sizeof(flags))],
		.fd = kit->device,
		.cmd_op = one_in(t, 50) ? ACCELQ_IOCTL_INFO : ACCELQ_URING_CMD_SUBMIT,
		.user_data = number,
	};
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &args, sizeof(args));
	slot->busy = true;
	t->client->counts->sqes++;
}

/* A timeout for the SQE before, or a cancellation of any. */
static void prepare_ending(struct thread *t)
{
	static struct __kernel_timespec soon = { .tv_nsec = 200000 };
	struct io_uring_sqe *sqe = io_uring_get_sqe(&t->ring);

	if (!sqe)
		return;
	if (one_in(t, 2))
		io_uring_prep_link_timeout(sqe, &soon, 0);
	else
		io_uring_prep_cancel64(sqe, below(t, SQE_SLOTS), 0);
	sqe->user_data = NOT_A_JOB;
}

void do_sqes(struct thread *t, struct kit *kit)
{
	for (; kit; kit = one_in(t, 3) ? any_kit(t) : NULL) {
		prepare_job(t, kit, below(t, SQE_SLOTS));
		if (one_in(t, 8))
			prepare_ending(t);
	}
	ring_drain(t, 0);
	if (one_in(t, 40)) {
		io_uring_queue_exit(&t->ring);
		ring_open(t);
	}
}
