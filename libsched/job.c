// SPDX-License-Identifier: MIT
/* Jobs: submitting through either door, and waiting. */
#include <stdlib.h>
#include <time.h>

#include "libsched/private.h"

int accelq_job_create(struct accelq_model *model, struct accelq_queue *queue,
		      struct accelq_job **out)
{
	unsigned int num_tensors = model_num_tensors(model);
	struct accelq_job *job;
	int err;

	if (queue && queue->device != model->device)
		return error_set(-EXDEV,
				 "the model and the queue come from two accelq_open() calls");

	job = calloc(1, sizeof(*job) + num_tensors * sizeof(job->tensors[0]));
	if (!job)
		return error_errno(-ENOMEM, "making a job");

	model->refs++;
	job->model = model;
	job->queue = queue;
	for (unsigned int i = 0; i < num_tensors; i++)
		job->tensors[i] =
			(struct accelq_tensor){ .job = job, .layout = &model->tensors[i] };

	err = queue_join(model, &job->queue);
	if (!err)
		err = buffers_create(job);
	if (err) {
		accelq_job_free(job);
		return err;
	}
	job->desc.queue = job->queue->handle;
	*out = job;
	return 0;
}

/* The driver's own wait works for a job from either door, in any thread. */
static int wait_in_driver(struct accelq_job *job, int64_t timeout_ns)
{
	struct accelq_wait_args args = { .binding = job->desc.binding,
					 .deadline_ns = ACCELQ_WAIT_FOREVER };
	struct timespec now;

	if (timeout_ns >= 0 && timeout_ns < INT64_MAX / 2) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		args.deadline_ns = now.tv_sec * 1000000000LL + now.tv_nsec + timeout_ns;
	}
	return device_ioctl(job->model->device, ACCELQ_IOCTL_WAIT, &args);
}

void accelq_job_free(struct accelq_job *job)
{
	if (!job)
		return;

	/* The caller may reuse an imported buffer as soon as this returns. */
	if (job->in_flight && !job_result(job) && !accelq_job_cancel(job))
		while (wait_in_driver(job, ACCELQ_FOREVER) == -EINTR)
			;

	buffers_free(job);
	if (job->queue)
		queue_leave(job->model, job->queue);
	accelq_model_free(job->model);
	free(job);
}

struct accelq_tensor *accelq_job_input(struct accelq_job *job, unsigned int index)
{
	return index < job->model->info.num_inputs ? &job->tensors[index] : NULL;
}

struct accelq_tensor *accelq_job_output(struct accelq_job *job, unsigned int index)
{
	const struct accelq_model_info *info = &job->model->info;

	return index < info->num_outputs ? &job->tensors[info->num_inputs + index] : NULL;
}

void accelq_job_set_order(struct accelq_job *job, uint64_t order)
{
	job->desc.order = order;
}

static int explain(int status)
{
	switch (status) {
	case 0:
		return 0;
	case -ECANCELED:
		return error_set(status, "the job was cancelled");
	case -ETIMEDOUT:
		return error_set(status, "the job hung the DPU");
	case -ENODEV:
		return error_set(status, "the device is gone, or the queue has no working core");
	case -ETIME:
		return error_set(status, "the job is still in flight");
	default:
		return error_errno(status, "running a job");
	}
}

static int submit(struct accelq_job *job, bool wait)
{
	struct accelq_submit_args args = { .jobs = (uintptr_t)&job->desc,
					   .job_size = sizeof(job->desc),
					   .count = 1,
					   .flags = wait ? ACCELQ_SUBMIT_WAIT : 0 };
	struct accelq_device *device = job->model->device;
	int ret;

	if (job->in_flight)
		return error_set(-EBUSY, "the job is in flight");

	ret = tensors_sync_for_device(job);
	if (ret)
		return ret;

	job->desc.tag = atomic_fetch_add_explicit(&device->last_tag, 1, memory_order_relaxed) + 1;
	job->ring_thread = NULL;
	if (!ring_submit(job, wait, &ret))
		ret = device_ioctl(device, ACCELQ_IOCTL_SUBMIT, &args);
	if (ret < 0) {
		job->status = ret;
		return explain(ret);
	}
	job->in_flight = true;
	return 0;
}

int accelq_job_submit(struct accelq_job *job)
{
	return submit(job, false);
}

static int finish(struct accelq_job *job, const struct accelq_result *result)
{
	job->in_flight = false;
	job->stats = (struct accelq_job_stats){
		.submit_ns = result->submit_ns,
		.start_ns = result->start_ns,
		.end_ns = result->end_ns,
		.run_ns = result->run_ns,
		.core = result->core,
		.preemptions = result->preemptions,
	};
	job->status = result->status ?: tensors_sync_for_cpu(job);
	return explain(job->status);
}

int accelq_job_wait(struct accelq_job *job, int64_t timeout_ns)
{
	const struct accelq_result *result;
	int err;

	if (!job->desc.tag)
		return error_set(-EINVAL, "the job was never submitted");
	if (!job->in_flight)
		return explain(job->status);

	result = job_result(job);
	if (result)
		return finish(job, result);

	if (!timeout_ns)
		err = -ETIME;
	else if (timeout_ns > 0 || !ring_wait(job, &err))
		err = wait_in_driver(job, timeout_ns);

	result = job_result(job);
	return result ? finish(job, result) : explain(err ?: -EIO);
}

int accelq_job_run(struct accelq_job *job)
{
	int err = submit(job, true);

	if (err)
		return err;

	do {
		err = accelq_job_wait(job, ACCELQ_FOREVER);
	} while (err == -EINTR && job->in_flight);
	return err;
}

int accelq_job_cancel(struct accelq_job *job)
{
	struct accelq_handle_args args = { .handle = job->desc.binding };
	int err = device_ioctl(job->model->device, ACCELQ_IOCTL_CANCEL, &args);

	return err ? error_errno(err, "cancelling a job") : 0;
}

const struct accelq_job_stats *accelq_job_stats(const struct accelq_job *job)
{
	return &job->stats;
}
