// SPDX-License-Identifier: MIT
/* Waiting for runs to end, and saying how they did. */
#include <time.h>

#include "libsched/graph.h"
#include "libsched/private.h"

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* 0 for a wait that only looks. */
static int64_t deadline_of(int64_t timeout_ns)
{
	if (timeout_ns < 0 || timeout_ns > INT64_MAX / 2)
		return ACCELQ_WAIT_FOREVER;
	return timeout_ns ? (int64_t)now_ns() + timeout_ns : 0;
}

/* Returns @status, with its message set for this thread. */
int job_explain(const struct accelq_job *job, int status)
{
	if (status && job && job->failure && status == job->status)
		return error_set(status, "%s", job->failure);

	switch (status) {
	case 0:
		return 0;
	case -EBADF:
		return error_set(status, "an in-fence is no sync_file");
	case -EBUSY:
		return error_set(status, "the job is in flight");
	case -EDQUOT:
		return error_set(status,
				 "past the limit of %u fences and deadlines in flight a user",
				 ACCELQ_MAX_USER_WAITS);
	case -ECANCELED:
		return error_set(status, "the job was cancelled");
	case -EDEADLK:
		return error_set(status, "a callback cannot wait for its own job");
	case -ENODEV:
		return error_set(status, "the device is gone, or the queue has no working core");
	case -EPIPE:
		return error_set(status, "a fence that the job waited for has failed");
	case -ESTALE:
		return error_set(status, "the job expired");
	case -ETIME:
		return error_set(status, "the job is still in flight");
	case -ETIMEDOUT:
		return error_set(status, "the job hung the DPU");
	default:
		return error_errno(status, "running a job");
	}
}

/* This works for a job from either door, in any thread. */
int job_wait_for_driver(struct accelq_job *job, int64_t deadline_ns)
{
	struct accelq_wait_args args = { .binding = job->desc.binding, .deadline_ns = deadline_ns };

	return device_ioctl(job->model->device, ACCELQ_IOCTL_WAIT, &args);
}

static void end_run(struct accelq_job *job, int status)
{
	job->status = status;
	atomic_store_explicit(&job->in_flight, false, memory_order_release);
}

static void take_result(struct accelq_job *job, const struct accelq_result *result)
{
	job->stats = (struct accelq_job_stats){
		.submit_ns = result->submit_ns,
		.start_ns = result->start_ns,
		.end_ns = result->end_ns,
		.run_ns = result->run_ns,
		.core = result->core,
		.preemptions = result->preemptions,
	};
	end_run(job, result->status ?: tensors_sync_for_cpu(job));
}

/* For a job with no CPU part. Returns 0 once its run has ended, however that went. */
static int await_result(struct accelq_job *job, int64_t deadline_ns)
{
	int err = 0;

	if (!job_result(job)) {
		if (!deadline_ns)
			return -ETIME;
		if (deadline_ns != ACCELQ_WAIT_FOREVER || !ring_wait(job, &err))
			err = job_wait_for_driver(job, deadline_ns);
	}
	if (!job_result(job))
		return err ?: -EIO;

	take_result(job, job_result(job));
	return 0;
}

/* Sees a run out on this thread, whatever signals arrive, and returns its status. */
int job_finish(struct accelq_job *job)
{
	int err;

	if (job->run) {
		err = graph_run_finish(job);
		end_run(job, err);
		return err;
	}

	do {
		err = await_result(job, ACCELQ_WAIT_FOREVER);
	} while (err == -EINTR);
	return job_explain(job, err ?: job->status);
}

/* Returns 0 once the run has ended, however that went. */
static int await_end(struct accelq_job *job, int64_t deadline_ns)
{
	int err = job->worker ? worker_wait(job, deadline_ns) : 0;

	if (err)
		return job_explain(NULL, err);
	if (!job->submitted)
		return error_set(-EINVAL, "the job was never submitted");

	if (job->run)
		events_forget(job);
	else if (job->in_flight)
		err = await_result(job, deadline_ns);
	return job_explain(NULL, err);
}

int accelq_job_wait(struct accelq_job *job, int64_t timeout_ns)
{
	return await_end(job, deadline_of(timeout_ns)) ?: job_explain(job, job->status);
}

int accelq_job_wait_all(struct accelq_job *const *jobs, unsigned int count, int64_t timeout_ns)
{
	int64_t deadline_ns = deadline_of(timeout_ns);

	/* From the last, which mostly ends last, so that one wake-up serves for all. */
	for (unsigned int i = count; i--;) {
		int err = await_end(jobs[i], deadline_ns);

		if (err)
			return err;
	}
	for (unsigned int i = 0; i < count; i++)
		if (jobs[i]->status)
			return job_explain(jobs[i], jobs[i]->status);
	return 0;
}

int accelq_job_complete(struct accelq_job *job, int res)
{
	const struct accelq_result *result = job->run ? NULL : job_result(job);

	if (!job->in_flight || job->run || job->callback || (!result && res >= 0))
		return error_set(-EINVAL, "that CQE is not of this job's run");

	if (result)
		take_result(job, result);
	else
		end_run(job, res);
	return job_explain(job, job->status);
}
