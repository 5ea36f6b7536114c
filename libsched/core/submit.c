// SPDX-License-Identifier: MIT
/* Handing prepared runs to the driver, through io_uring or the ioctl. */
#include "libsched/core/internal.h"

static void give_tags(struct run *const *runs, unsigned int count)
{
	uint64_t tag =
		atomic_fetch_add_explicit(&runs[0]->device->last_tag, count, memory_order_relaxed);

	for (unsigned int i = 0; i < count; i++)
		runs[i]->desc.tag = ++tag;
}

/* The ioctl stops at a refusal, and gives its cause only if no job came before it. */
static void ioctl_submit(struct run *const *runs, unsigned int count, bool wait)
{
	struct accelq_submit_args args = { .job_size = sizeof(struct accelq_job_desc),
					   .flags = wait ? ACCELQ_SUBMIT_WAIT : 0 };
	struct accelq_job_desc descs[MAX_BATCH];
	unsigned int done = 0;

	for (unsigned int i = 0; i < count; i++)
		descs[i] = runs[i]->desc;

	while (done < count) {
		int ret;

		args.jobs = (uintptr_t)&descs[done];
		args.count = count - done;
		ret = device_ioctl(runs[0]->device, ACCELQ_IOCTL_SUBMIT, &args);
		if (ret < 0)
			runs[done++]->status = ret;
		else
			done += ret;
	}
	for (unsigned int i = 0; i < count; i++)
		runs[i]->desc.out_fence = descs[i].out_fence;
}

void runs_submit(struct run *const *runs, unsigned int count, bool wait)
{
	unsigned int by_ring;

	give_tags(runs, count);
	by_ring = ring_submit(runs, count, wait);
	if (by_ring < count)
		ioctl_submit(runs + by_ring, count - by_ring, wait);
	for (unsigned int i = 0; i < count; i++)
		atomic_store_explicit(&runs[i]->in_flight, !runs[i]->status, memory_order_release);
}

int run_out_fence(const struct run *run)
{
	return run->desc.out_fence;
}

void run_prep_sqe(struct run *run, struct io_uring_sqe *sqe)
{
	give_tags(&run, 1);
	ring_prep(run, sqe, 0);
	run->in_flight = true;
}
