// SPDX-License-Identifier: MIT
/*
 * This file implements the public job, which is either one run on the DPU or a graph. Every way to
 * submit takes the same three steps: prepare each job, give its first run to the driver, and leave
 * the rest to whoever will take the job to its end. That is the caller's own wait, the event fd, or
 * a thread of the library's.
 */
#include <stdlib.h>
#include <string.h>

#include "libsched/base/clock.h"
#include "libsched/base/error.h"
#include "libsched/core/queue.h"
#include "libsched/model.h"
#include "libsched/notify/events.h"
#include "libsched/notify/worker.h"

/**
 * struct accelq_job - a model with tensors of its own, and how it last ran
 * @model: This is the model that the job runs.
 * @device: This is the model's device.
 * @queue: This is the job's queue, which its runs keep open.
 * @run: This is the job's only run, or NULL if the model is a graph.
 * @graph: This holds the stages and memory of a graph, and is NULL for any other model.
 * @watch: This reports the job's end through the event fd.
 * @worker: This takes the job to its end on another thread. It is made when it is first needed.
 * @data: This is the user's pointer.
 * @callback: This is the user's function to call when the job ends, or NULL.
 * @order: This is the order key for the next submission.
 * @expiry_ns: This is the expiry for the next submission, or 0.
 * @submitted: The job has been submitted at least once.
 * @in_flight: The job was submitted, and has not yet been seen to end.
 * @status: This is the outcome of the last submission.
 * @failure: This is a graph's message for @status, or NULL. It may come from another thread.
 */
struct accelq_job {
	struct accelq_model *model;
	struct accelq_device *device;
	struct accelq_queue *queue;
	struct run *run;
	struct graph_run *graph;
	struct watch *watch;
	struct worker *worker;
	void *data;
	void (*callback)(struct accelq_job *job, int status);
	uint64_t order;
	uint64_t expiry_ns;
	bool submitted;
	atomic_bool in_flight;
	int status;
	char *failure;
};

static void release(struct accelq_job *job)
{
	watch_free(job->watch);
	run_free(job->run);
	graph_run_free(job->graph);
	accelq_model_free(job->model);
	free(job->failure);
	free(job);
}

static int create_on(struct accelq_model *model, struct accelq_queue *queue,
		     struct accelq_job **out)
{
	struct accelq_job *job = calloc(1, sizeof(*job));
	int err;

	if (!job)
		return error_errno(-ENOMEM, "cannot create a job");

	job->model = model_get(model);
	job->device = model_device(model);
	job->queue = queue;
	if (model_graph(model))
		err = graph_run_create(model_graph(model), queue, &job->in_flight, &job->graph);
	else
		err = run_create(model_program(model), queue, &job->in_flight, &job->run);
	if (!err) {
		job->watch = watch_create(job->device, job, job->run);
		err = job->watch ? 0 : error_errno(-ENOMEM, "cannot create a job");
	}
	if (err)
		release(job);
	else
		*out = job;
	return err;
}

/* Gets a reference to the queue that the user gave, or else to the model's own. */
static int choose_queue(struct accelq_model *model, struct accelq_queue **queue)
{
	int err = device_check_owner(model_device(model));

	if (err)
		return err;
	if (!*queue)
		return model_default_queue(model, queue);
	if (queue_device(*queue) != model_device(model))
		return error_set(
			-EXDEV,
			"the model and the queue must come from the same accelq_open() call");

	queue_get(*queue);
	return 0;
}

int accelq_job_create(struct accelq_model *model, struct accelq_queue *queue,
		      struct accelq_job **job)
{
	int err = choose_queue(model, &queue);

	if (err)
		return err;

	err = create_on(model, queue, job);
	accelq_queue_free(queue);
	return err;
}

int accelq_job_set_queue(struct accelq_job *job, struct accelq_queue *queue)
{
	int err;

	if (!job->run)
		return error_set(-EOPNOTSUPP, "a job with CPU operators cannot change its queue");
	err = run_explain(job->in_flight ? -EBUSY : 0) ?: choose_queue(job->model, &queue);
	if (err)
		return err;

	err = run_set_queue(job->run, queue);
	if (!err)
		job->queue = queue;
	accelq_queue_free(queue);
	return err;
}

void accelq_job_free(struct accelq_job *job)
{
	if (!job || device_is_inherited(job->device))
		return;
	if (!job->worker || worker_free(job->worker))
		release(job);
}

static struct accelq_tensor *tensor_at(struct accelq_job *job, unsigned int index)
{
	return job->run ? run_tensor(job->run, index) : graph_run_tensor(job->graph, index);
}

struct accelq_tensor *accelq_job_input(struct accelq_job *job, unsigned int index)
{
	return index < accelq_model_info(job->model)->num_inputs ? tensor_at(job, index) : NULL;
}

struct accelq_tensor *accelq_job_output(struct accelq_job *job, unsigned int index)
{
	const struct accelq_model_info *info = accelq_model_info(job->model);

	return index < info->num_outputs ? tensor_at(job, info->num_inputs + index) : NULL;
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

const struct accelq_job_stats *accelq_job_stats(const struct accelq_job *job)
{
	return job->run ? run_stats(job->run) : graph_run_stats(job->graph);
}

int accelq_job_announce(struct accelq_job *job, uint64_t submit_ns)
{
	return device_check_owner(job->device) ?: queue_announce(job->queue, submit_ns);
}

int accelq_job_cancel(struct accelq_job *job)
{
	int err = device_check_owner(job->device);

	if (err)
		return err;
	return job->run ? run_cancel(job->run) : graph_run_cancel(job->graph);
}

/* Returns the job's status, with its message set for the calling thread. */
static int explain(const struct accelq_job *job)
{
	return job->failure ? error_set(job->status, "%s", job->failure) : run_explain(job->status);
}

static int check_idle(const struct accelq_job *job)
{
	return device_check_owner(job->device) ?: job->in_flight ? run_explain(-EBUSY) : 0;
}

static void end(struct accelq_job *job, int status)
{
	job->status = status;
	atomic_store_explicit(&job->in_flight, false, memory_order_release);
}

/*
 * Waits for the job's current run, whatever signals arrive, and does what follows on the CPU.
 * Returns the next run, which it has submitted, or NULL when the job has ended.
 */
static struct run *advance(struct accelq_job *job)
{
	struct run *next;
	int status;

	if (job->run) {
		end(job, run_finish(job->run));
		return NULL;
	}

	next = graph_run_advance(job->graph, &status);
	if (next)
		return next;
	if (status)
		job->failure = strdup(error_get());
	end(job, status);
	return NULL;
}

static void call_back(struct accelq_job *job)
{
	if (job->callback)
		job->callback(job, job->status);
}

static void post(struct accelq_job *job)
{
	watch_post(job->watch);
}

static int need_worker(struct accelq_job *job)
{
	static const struct worker_ops ops = { .advance = advance,
					       .call = call_back,
					       .idle = post,
					       .cancel = accelq_job_cancel,
					       .release = release };
	unsigned int priority = accelq_queue_reservation(job->queue) ? ACCELQ_PRIORITY_CRITICAL :
								       queue_priority(job->queue);

	return job->worker ? 0 : worker_create(&ops, job, priority, &job->worker);
}

int accelq_job_set_callback(struct accelq_job *job,
			    void (*callback)(struct accelq_job *job, int status))
{
	int err = check_idle(job) ?: callback ? need_worker(job) : 0;

	if (!err)
		job->callback = callback;
	return err;
}

/* Returns the run that goes to the driver first, or NULL for a graph that begins on the CPU. */
static struct run *first_run(struct accelq_job *job)
{
	return job->run ?: graph_run_first(job->graph);
}

static bool needs_threads(const struct accelq_job *job, bool detached)
{
	return detached && (job->graph || job->callback);
}

/* With @detached, the job must come to its end even if the caller never waits for it. */
static int prepare(struct accelq_job *job, struct run_options *options, bool detached)
{
	options->order = job->order;
	options->expiry_ns = job->expiry_ns;
	job->expiry_ns = 0;
	job->submitted = true;
	if (job->failure) {
		free(job->failure);
		job->failure = NULL;
	}
	if (detached && !job->callback)
		options->poll = watch_arm(job->watch) && job->run;
	else
		watch_disarm(job->watch);

	if (needs_threads(job, detached)) {
		job->status = need_worker(job);
		if (job->status)
			return job->status;
		options->signal = true;
		options->eventfd = worker_eventfd(job->worker);
	}
	job->status =
		job->run ? run_prepare(job->run, options) : graph_run_prepare(job->graph, options);
	return job->status;
}

/* This is the submitter's last use of the job, which another thread may then release. */
static int leave(struct accelq_job *job, bool detached)
{
	bool threaded = needs_threads(job, detached);
	struct run *first = first_run(job);

	if (first && !job->status)
		job->status = run_status(first);
	if (job->status && job->graph)
		graph_run_abandon(job->graph);
	atomic_store_explicit(&job->in_flight, !job->status, memory_order_release);
	if (job->status)
		return explain(job);

	if (detached)
		watch_submitted(job->watch);
	if (threaded)
		worker_hand_over(job->worker, first);
	return 0;
}

static int submit(struct accelq_job *job, bool detached)
{
	int err = check_idle(job) ?: prepare(job, &(struct run_options){}, detached);
	struct run *first = first_run(job);

	if (err)
		return err;

	if (first)
		runs_submit(&first, 1, !detached);
	return leave(job, detached);
}

int accelq_job_submit(struct accelq_job *job)
{
	return submit(job, true);
}

int accelq_job_run(struct accelq_job *job)
{
	int err;

	if (job->callback)
		return submit(job, true) ?: accelq_job_wait(job, ACCELQ_FOREVER);

	err = submit(job, false);
	if (err)
		return err;

	while (advance(job))
		;
	return job->status;
}

static int submit_batch(struct accelq_job *const *jobs, unsigned int count)
{
	unsigned int num_runs = 0, num_taken = 0;
	struct accelq_job *taken[MAX_BATCH];
	struct run *runs[MAX_BATCH];
	int first = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct accelq_job *job = jobs[i];

		if (job->in_flight) {
			first = first ?: -EBUSY;
			continue;
		}

		/* The jobs before it in the batch must have their places first. */
		if (num_runs && job->graph && graph_run_takes_place(job->graph)) {
			runs_submit(runs, num_runs, false);
			num_runs = 0;
		}

		taken[num_taken++] = job;
		if (prepare(job, &(struct run_options){}, true))
			continue;

		/* This is set already, so that a job which is listed twice is refused once. */
		atomic_store_explicit(&job->in_flight, true, memory_order_relaxed);
		runs[num_runs] = first_run(job);
		num_runs += !!runs[num_runs];
	}

	if (num_runs)
		runs_submit(runs, num_runs, false);
	for (unsigned int i = 0; i < num_taken; i++) {
		int err = leave(taken[i], true);

		first = first ?: err;
	}
	return run_explain(first);
}

int accelq_job_submit_many(struct accelq_job *const *jobs, unsigned int count)
{
	int first = count ? device_check_owner(jobs[0]->device) : 0;

	if (first)
		return first;
	for (unsigned int i = 1; i < count; i++)
		if (jobs[i]->device != jobs[0]->device)
			return error_set(-EXDEV,
					 "all the jobs must come from the same accelq_open() call");

	for (unsigned int i = 0; i < count; i += MAX_BATCH) {
		int err = submit_batch(jobs + i, count - i < MAX_BATCH ? count - i : MAX_BATCH);

		first = first ?: err;
	}
	return first;
}

/* With fences or with the caller's io_uring, the driver alone sees a job through. */
static int check_single_run(const struct accelq_job *job)
{
	if (job->graph)
		return error_set(
			-EOPNOTSUPP,
			"a job with CPU operators cannot use fences or the caller's io_uring; load a single DPU subgraph instead");
	return check_idle(job);
}

int accelq_job_submit_fenced(struct accelq_job *job, const int *in_fences,
			     unsigned int num_in_fences, int *out_fence)
{
	struct run_options options = { .in_fences = in_fences,
				       .num_in_fences = num_in_fences,
				       .out_fence = out_fence };
	int err;

	if (num_in_fences > ACCELQ_MAX_IN_FENCES)
		return error_set(-E2BIG, "the job has %u input fences, but the limit is %u",
				 num_in_fences, ACCELQ_MAX_IN_FENCES);
	err = check_single_run(job) ?: prepare(job, &options, true);
	if (err)
		return err;

	runs_submit(&job->run, 1, false);
	if (out_fence && !run_status(job->run))
		*out_fence = run_out_fence(job->run);
	return leave(job, true);
}

int accelq_job_prep_sqe(struct accelq_job *job, struct io_uring_sqe *sqe)
{
	int err = device_check_uring_cmd(job->device);

	if (!err && job->callback)
		err = error_set(
			-EINVAL,
			"a job that has a callback cannot be submitted through the caller's io_uring");
	if (!err)
		err = check_single_run(job) ?: prepare(job, &(struct run_options){}, false);
	if (err)
		return err;

	run_prep_sqe(job->run, sqe);
	job->in_flight = true;
	return 0;
}

int accelq_job_complete(struct accelq_job *job, int res)
{
	int err = device_check_owner(job->device);

	if (err)
		return err;
	if (!job->in_flight || job->graph || job->callback || run_complete(job->run, res))
		return error_set(-EINVAL,
				 "the CQE does not belong to this job's current submission");

	end(job, run_status(job->run));
	return explain(job);
}

/* Returns 0 for a wait that only looks. */
static int64_t deadline_of(int64_t timeout_ns)
{
	if (timeout_ns < 0 || timeout_ns > INT64_MAX / 2)
		return ACCELQ_WAIT_FOREVER;
	return timeout_ns ? clock_ns() + timeout_ns : 0;
}

/* Returns 0 once the job has ended, however that went. */
static int await_end(struct accelq_job *job, int64_t deadline_ns)
{
	int err = device_check_owner(job->device);

	if (err)
		return err;
	if (job->worker && !worker_is_caller(job->worker))
		err = worker_wait(job->worker, deadline_ns);
	else if (job->worker && job->in_flight)
		return error_set(-EDEADLK, "a callback cannot wait for its own job");
	if (err)
		return run_explain(err);
	if (!job->submitted)
		return error_set(-EINVAL, "the job was never submitted");

	if (job->graph) {
		watch_disarm(job->watch);
	} else if (job->in_flight) {
		err = run_wait(job->run, deadline_ns);
		if (!err)
			end(job, run_status(job->run));
	}
	return run_explain(err);
}

int accelq_job_wait(struct accelq_job *job, int64_t timeout_ns)
{
	return await_end(job, deadline_of(timeout_ns)) ?: explain(job);
}

int accelq_job_wait_all(struct accelq_job *const *jobs, unsigned int count, int64_t timeout_ns)
{
	int64_t deadline_ns = deadline_of(timeout_ns);

	/* The last job usually ends last, so that waiting for it first needs only one wake-up. */
	for (unsigned int i = count; i--;) {
		int err = await_end(jobs[i], deadline_ns);

		if (err)
			return err;
	}
	for (unsigned int i = 0; i < count; i++)
		if (jobs[i]->status)
			return explain(jobs[i]);
	return 0;
}
