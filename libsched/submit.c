// SPDX-License-Identifier: MIT
/*
 * Submitting. Every way takes the same three steps: prepare each job, take those that have
 * work for the DPU through a door, and leave the rest of the run to whoever will see it out.
 */
#include <stdlib.h>

#include "libsched/graph.h"
#include "libsched/private.h"

/* The job that goes to the driver first: itself, a graph's first stage, or none. */
static struct accelq_job *lead_of(struct accelq_job *job)
{
	return job->run ? graph_run_lead(job) : job;
}

/* For a job that is not in flight. With @detached, no wait of the caller's need see the run out. */
static int prepare(struct accelq_job *job, bool detached)
{
	struct accelq_job *lead;
	int err;

	job->submitted = true;
	job->status = 0;
	job->ring_thread = NULL;
	job->desc.order = job->order;
	job->desc.expiry_ns = job->expiry_ns;
	job->desc.flags = 0;
	job->desc.num_in_fences = 0;
	job->expiry_ns = 0;
	if (job->failure) {
		free(job->failure);
		job->failure = NULL;
	}
	if (job->model->device->events && detached && !job->callback && !job->owner)
		events_watch(job);
	else if (job->polled)
		events_forget(job);
	job->unattended = job->callback || job->polled;
	if (!job->run)
		return job->status = tensors_sync_for_device(job);

	graph_run_begin(job);
	err = detached ? worker_start(job) : 0;
	lead = lead_of(job);
	if (!err && lead) {
		err = prepare(lead, false);
		lead->unattended = detached;
	}
	return job->status = err;
}

static void give_tags(struct accelq_job *const *jobs, unsigned int count)
{
	uint64_t tag = atomic_fetch_add_explicit(&jobs[0]->model->device->last_tag, count,
						 memory_order_relaxed);

	for (unsigned int i = 0; i < count; i++)
		jobs[i]->desc.tag = ++tag;
}

/* The ioctl stops at a refusal, and says which it was only if it comes first. */
static void ioctl_submit(struct accelq_job *const *jobs, unsigned int count, bool wait)
{
	struct accelq_submit_args args = { .job_size = sizeof(struct accelq_job_desc),
					   .flags = wait ? ACCELQ_SUBMIT_WAIT : 0 };
	struct accelq_job_desc descs[MAX_BATCH];
	unsigned int done = 0;

	for (unsigned int i = 0; i < count; i++)
		descs[i] = jobs[i]->desc;

	while (done < count) {
		int ret;

		args.jobs = (uintptr_t)&descs[done];
		args.count = count - done;
		ret = device_ioctl(jobs[0]->model->device, ACCELQ_IOCTL_SUBMIT, &args);
		if (ret < 0)
			jobs[done++]->status = ret;
		else
			done += ret;
	}
	for (unsigned int i = 0; i < count; i++)
		jobs[i]->desc.out_fence = descs[i].out_fence;
}

/* Leaves each of @jobs in flight, or with the status of its refusal. */
static void enter(struct accelq_job *const *jobs, unsigned int count, bool wait)
{
	unsigned int by_ring;

	give_tags(jobs, count);
	by_ring = ring_submit(jobs, count, wait);
	if (by_ring < count)
		ioctl_submit(jobs + by_ring, count - by_ring, wait);
	for (unsigned int i = 0; i < count; i++)
		atomic_store_explicit(&jobs[i]->in_flight, !jobs[i]->status, memory_order_release);
}

static int leave(struct accelq_job *job, bool detached)
{
	bool threaded = detached && (job->run || job->callback);
	struct accelq_job *lead = lead_of(job);

	if (lead && !job->status)
		job->status = lead->status;
	atomic_store_explicit(&job->in_flight, !job->status, memory_order_release);
	if (job->status)
		return job_explain(job, job->status);

	if (job->polled)
		events_submitted(job);
	if (threaded)
		worker_hand_over(job);
	return 0;
}

static int check_idle(const struct accelq_job *job)
{
	return job->in_flight ? error_set(-EBUSY, "the job is in flight") : 0;
}

/* With @wait, the caller goes on to see the run out, and this may block until it has ended. */
int job_submit(struct accelq_job *job, bool wait)
{
	int err = check_idle(job) ?: prepare(job, !wait);
	struct accelq_job *lead = lead_of(job);

	if (err)
		return err;

	if (lead)
		enter(&lead, 1, wait);
	return leave(job, !wait);
}

int accelq_job_submit(struct accelq_job *job)
{
	return job_submit(job, false);
}

int accelq_job_run(struct accelq_job *job)
{
	int err = job_submit(job, !job->callback);

	if (err)
		return err;
	return job->callback ? accelq_job_wait(job, ACCELQ_FOREVER) : job_finish(job);
}

static int submit_batch(struct accelq_job *const *jobs, unsigned int count)
{
	struct accelq_job *leads[MAX_BATCH], *taken[MAX_BATCH];
	unsigned int num_leads = 0, num_taken = 0;
	int first = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct accelq_job *job = jobs[i];

		if (job->in_flight) {
			first = first ?: check_idle(job);
			continue;
		}

		taken[num_taken++] = job;
		if (prepare(job, true))
			continue;

		/* Already, so that a job which is listed twice is refused the second time. */
		atomic_store_explicit(&job->in_flight, true, memory_order_relaxed);
		if (lead_of(job))
			leads[num_leads++] = lead_of(job);
	}

	if (num_leads)
		enter(leads, num_leads, false);
	for (unsigned int i = 0; i < num_taken; i++) {
		int err = leave(taken[i], true);

		first = first ?: err;
	}
	return first ? job_explain(NULL, first) : 0;
}

int accelq_job_submit_many(struct accelq_job *const *jobs, unsigned int count)
{
	int first = 0;

	for (unsigned int i = 1; i < count; i++)
		if (jobs[i]->model->device != jobs[0]->model->device)
			return error_set(-EXDEV, "the jobs come from two accelq_open() calls");

	for (unsigned int i = 0; i < count; i += MAX_BATCH) {
		int err = submit_batch(jobs + i, count - i < MAX_BATCH ? count - i : MAX_BATCH);

		first = first ?: err;
	}
	return first;
}

/* For the ways in which only the driver sees a run through. */
static int check_plain(const struct accelq_job *job)
{
	if (job->run)
		return error_set(-EOPNOTSUPP,
				 "the driver cannot run a graph's CPU part: load a DPU subgraph");
	return check_idle(job);
}

int accelq_job_submit_fenced(struct accelq_job *job, const int *in_fences,
			     unsigned int num_in_fences, int *out_fence)
{
	int err;

	if (num_in_fences > ACCELQ_MAX_IN_FENCES)
		return error_set(-E2BIG, "%u in-fences are past the limit of %u", num_in_fences,
				 ACCELQ_MAX_IN_FENCES);
	err = check_plain(job) ?: prepare(job, true);
	if (err)
		return err;

	job->desc.in_fences = (uintptr_t)in_fences;
	job->desc.num_in_fences = num_in_fences;
	job->desc.flags |= out_fence ? ACCELQ_JOB_OUT_FENCE : 0;
	enter(&job, 1, false);
	if (out_fence && !job->status)
		*out_fence = job->desc.out_fence;
	return leave(job, true);
}

int accelq_job_prep_sqe(struct accelq_job *job, struct io_uring_sqe *sqe)
{
	int err;

	if (!job->model->device->uring_cmd)
		return error_no_uring_cmd();
	if (job->callback)
		return error_set(-EINVAL, "the job has a callback");
	err = check_plain(job) ?: prepare(job, false);
	if (err)
		return err;

	give_tags(&job, 1);
	ring_prep(job, sqe, 0);
	job->in_flight = true;
	return 0;
}
