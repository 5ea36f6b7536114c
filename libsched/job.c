// SPDX-License-Identifier: MIT
/* Making and releasing jobs. */
#include <stdlib.h>

#include "libsched/graph.h"
#include "libsched/private.h"

int accelq_job_create(struct accelq_model *model, struct accelq_queue *queue,
		      struct accelq_job **job)
{
	unsigned int num_tensors = model_num_tensors(model);
	struct accelq_job *made;
	int err;

	if (queue && queue->device != model->device)
		return error_set(-EXDEV,
				 "the model and the queue come from two accelq_open() calls");

	made = calloc(1, sizeof(*made) + num_tensors * sizeof(made->tensors[0]));
	if (!made)
		return error_errno(-ENOMEM, "making a job");

	model->refs++;
	made->model = model;
	made->queue = queue;
	for (unsigned int i = 0; i < num_tensors; i++)
		made->tensors[i] =
			(struct accelq_tensor){ .job = made, .layout = &model->tensors[i] };

	err = queue_join(model, &made->queue);
	if (!err)
		err = model->graph ? graph_run_create(made) : buffers_create(made);
	if (err) {
		job_release(made);
		return err;
	}
	made->desc.queue = made->queue->handle;
	*job = made;
	return 0;
}

/* Once the job has no thread. */
void job_release(struct accelq_job *job)
{
	/* The caller may reuse an imported buffer as soon as this returns. */
	if (job->in_flight && !job->run && !job_result(job) && !accelq_job_cancel(job))
		while (job_wait_for_driver(job, ACCELQ_WAIT_FOREVER) == -EINTR)
			;

	events_forget(job);
	graph_run_free(job);
	buffers_free(job);
	if (job->queue)
		queue_leave(job->model, job->queue);
	accelq_model_free(job->model);
	free(job->failure);
	free(job);
}

void accelq_job_free(struct accelq_job *job)
{
	if (job && worker_stop(job))
		job_release(job);
}

static struct accelq_tensor *job_tensor(struct accelq_job *job, unsigned int index)
{
	return job->run ? graph_run_port(job, index) : &job->tensors[index];
}

struct accelq_tensor *accelq_job_input(struct accelq_job *job, unsigned int index)
{
	return index < job->model->info.num_inputs ? job_tensor(job, index) : NULL;
}

struct accelq_tensor *accelq_job_output(struct accelq_job *job, unsigned int index)
{
	const struct accelq_model_info *info = &job->model->info;

	return index < info->num_outputs ? job_tensor(job, info->num_inputs + index) : NULL;
}

void accelq_job_set_order(struct accelq_job *job, uint64_t order)
{
	job->order = order;
}

void accelq_job_set_expiry(struct accelq_job *job, uint64_t deadline_ns)
{
	job->expiry_ns = deadline_ns;
}

void accelq_job_set_data(struct accelq_job *job, void *data)
{
	job->data = data;
}

void *accelq_job_data(const struct accelq_job *job)
{
	return job->data;
}

int accelq_job_set_callback(struct accelq_job *job,
			    void (*callback)(struct accelq_job *job, int status))
{
	int err;

	if (job->in_flight)
		return error_set(-EBUSY, "the job is in flight");

	err = callback ? worker_start(job) : 0;
	if (!err)
		job->callback = callback;
	return err;
}

int accelq_job_cancel(struct accelq_job *job)
{
	struct accelq_handle_args args = { .handle = job->desc.binding };
	int err;

	if (job->run)
		return graph_run_cancel(job);

	err = device_ioctl(job->model->device, ACCELQ_IOCTL_CANCEL, &args);
	return err ? error_errno(err, "cancelling a job") : 0;
}

const struct accelq_job_stats *accelq_job_stats(const struct accelq_job *job)
{
	return &job->stats;
}
