// SPDX-License-Identifier: MIT
/* Making runs, preparing them, and taking their results. */
#include <stdlib.h>

#include "libsched/core/internal.h"

int run_create(const struct program *program, struct accelq_queue *queue, const atomic_bool *busy,
	       struct run **run)
{
	struct run *made =
		calloc(1, sizeof(*made) + program->num_tensors * sizeof(made->tensors[0]));
	int err;

	if (!made)
		return error_errno(-ENOMEM, "cannot create a job");

	err = queue_join(queue, program);
	if (err) {
		free(made);
		return err;
	}

	made->device = program->device;
	made->program = program;
	made->queue = queue;
	made->desc.queue = queue_handle(queue);
	for (unsigned int i = 0; i < program->num_tensors; i++)
		made->tensors[i] = (struct accelq_tensor){ .info = &program->tensors[i].info,
							   .device = made->device,
							   .busy = busy,
							   .run = made,
							   .layout = &program->tensors[i] };
	err = buffers_create(made);
	if (err)
		run_free(made);
	else
		*run = made;
	return err;
}

static int wait_in_driver(struct run *run, int64_t deadline_ns)
{
	struct accelq_wait_args args = { .binding = run->desc.binding, .deadline_ns = deadline_ns };

	return device_ioctl(run->device, ACCELQ_IOCTL_WAIT, &args);
}

/* The caller may reuse an imported buffer as soon as this returns. */
static void destroy(struct run *run)
{
	if (run->in_flight && !run_result(run) && !run_cancel(run))
		while (wait_in_driver(run, ACCELQ_WAIT_FOREVER) == -EINTR)
			;
	buffers_free(run);
}

void run_free(struct run *run)
{
	if (!run)
		return;

	destroy(run);
	for (unsigned int i = 0; i < RUN_TWINS; i++) {
		if (run->twins[i])
			destroy(run->twins[i]);
		free(run->twins[i]);
	}
	queue_leave(run->queue, run->program);
	free(run);
}

int run_bind_twins(struct run *run, unsigned int cpu_writes)
{
	int err = 0;

	for (unsigned int i = 0; i < RUN_TWINS && !err; i++) {
		struct run *twin = run->twins[i];

		if (!twin) {
			twin = calloc(1, sizeof(*twin));
			if (!twin)
				return error_errno(-ENOMEM, "cannot submit the job");

			twin->device = run->device;
			twin->program = run->program;
			twin->desc.queue = run->desc.queue;
			run->twins[i] = twin;
		}
		if (!twin->desc.binding)
			err = buffers_bind(run, twin, cpu_writes);
	}
	return err;
}

struct run *run_twin(struct run *run, enum run_twin which)
{
	return run->twins[which];
}

unsigned int run_region(const struct run *run, unsigned int index)
{
	return run->tensors[index].layout->region;
}

int run_set_queue(struct run *run, struct accelq_queue *queue)
{
	int err = queue_join(queue, run->program);

	if (err)
		return err;

	queue_leave(run->queue, run->program);
	run->queue = queue;
	run->desc.queue = queue_handle(queue);
	return 0;
}

struct accelq_tensor *run_tensor(struct run *run, unsigned int index)
{
	return &run->tensors[index];
}

uint32_t run_handle(const struct run *run)
{
	return run->desc.binding;
}

int run_prepare(struct run *run, const struct run_options *options)
{
	run->desc.order = options->order;
	run->desc.expiry_ns = options->expiry_ns;
	run->desc.in_fences = (uintptr_t)options->in_fences;
	run->desc.num_in_fences = options->num_in_fences;
	run->desc.eventfd = options->eventfd;
	run->desc.leader = options->leader ? options->leader->desc.binding : 0;
	run->desc.flags = (options->signal ? ACCELQ_JOB_EVENTFD : 0) |
			  (options->out_fence ? ACCELQ_JOB_OUT_FENCE : 0) |
			  (options->held ? ACCELQ_JOB_HELD : 0) |
			  (options->empty ? ACCELQ_JOB_EMPTY : 0) |
			  (options->poll ? ACCELQ_JOB_POLL : 0);
	run->status = tensors_sync_for_device(run);
	return run->status;
}

unsigned int run_shared_regions(const struct run *run)
{
	unsigned int regions = 0;

	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++)
		regions |= (unsigned int)run->buffers[r].shared << r;
	return regions;
}

int run_release(struct run *run)
{
	struct accelq_handle_args args = { .handle = run->desc.binding };

	return device_ioctl(run->device, ACCELQ_IOCTL_RELEASE, &args);
}

bool run_is_ready(const struct run *run)
{
	return run->in_flight && run_result(run);
}

static void end(struct run *run, int status)
{
	run->status = status;
	atomic_store_explicit(&run->in_flight, false, memory_order_release);
}

static void take_result(struct run *run, const struct accelq_result *result)
{
	bool missed = result->flags & ACCELQ_RESULT_MISSED;
	bool overran = result->flags & ACCELQ_RESULT_OVERRAN;

	run->stats = (struct accelq_job_stats){
		.submit_ns = result->submit_ns,
		.start_ns = result->start_ns,
		.end_ns = result->end_ns,
		.run_ns = result->run_ns,
		.core = result->core,
		.preemptions = result->preemptions,
		.missed = missed,
		.overran = overran,
		.misses = run->stats.misses + missed,
		.overruns = run->stats.overruns + overran,
	};
	if (result->status || run->desc.flags & (ACCELQ_JOB_HELD | ACCELQ_JOB_EMPTY))
		end(run, result->status);
	else
		end(run, tensors_sync_for_cpu(run, result->viewed_regions));
}

int run_wait(struct run *run, int64_t deadline_ns)
{
	const struct accelq_result *result;

	if (!run->in_flight)
		return 0;

	result = run_result(run);
	if (!result) {
		int err = deadline_ns ? wait_in_driver(run, deadline_ns) : -ETIME;

		result = run_result(run);
		if (!result)
			return err ?: -EIO;
	}
	take_result(run, result);
	return 0;
}

int run_outcome(struct run *run)
{
	int err;

	do {
		err = run_wait(run, ACCELQ_WAIT_FOREVER);
	} while (err == -EINTR);
	return err ?: run->status;
}

int run_finish(struct run *run)
{
	return run_explain(run_outcome(run));
}

int run_complete(struct run *run, int res)
{
	const struct accelq_result *result = run_result(run);

	if (!result && res >= 0)
		return -EINVAL;

	if (result)
		take_result(run, result);
	else
		end(run, res);
	return 0;
}

int run_cancel(struct run *run)
{
	struct accelq_handle_args args = { .handle = run->desc.binding };
	int err = args.handle ? device_ioctl(run->device, ACCELQ_IOCTL_CANCEL, &args) : 0;

	return err ? error_errno(err, "cannot cancel the job") : 0;
}

int run_status(const struct run *run)
{
	return run->status;
}

const struct accelq_job_stats *run_stats(const struct run *run)
{
	return &run->stats;
}

int run_explain(int status)
{
	switch (status) {
	case 0:
		return 0;
	case -EADDRINUSE:
		return error_set(
			status,
			"the job's outputs overlap its own inputs or each other; import them into separate bytes");
	case -EBADF:
		return error_set(status, "one of the job's input fences is not a sync_file");
	case -EBUSY:
		return error_set(status, "the job is in flight; wait for it to end first");
	case -EDQUOT:
		return error_set(
			status,
			"this user already has %u fences and deadlines pending in this range of priorities, which is the limit",
			ACCELQ_MAX_USER_WAITS);
	case -ECANCELED:
		return error_set(status, "the job was cancelled");
	case -ENODEV:
		return error_set(status, "the device is gone, or the queue has no working core");
	case -EPIPE:
		return error_set(
			status,
			"a fence that the job waited for has failed, or the job that was to write its input has failed");
	case -ESTALE:
		return error_set(
			status,
			"the job expired: it did not start by its expiry time, or it made no progress for fence_timeout_ms (in sysfs)");
	case -ETIME:
		return error_set(status, "the job is still in flight");
	case -ETIMEDOUT:
		return error_set(
			status,
			"the job hung the DPU; if the kernel's log blames accelq's own code, load accelq.ko with vendor_only=1");
	default:
		return error_errno(status, "cannot run the job");
	}
}
