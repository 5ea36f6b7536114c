// SPDX-License-Identifier: MIT
/*
 * A job's own thread, which runs a graph's CPU part and calls the callback. With one for each
 * such job, a frame on the CPU never holds up another, and an urgent job's thread has the
 * scheduling policy of the thread that made it.
 */
#include <signal.h>
#include <stdlib.h>

#include "libsched/private.h"

/**
 * struct worker - a job's thread
 * @thread: the thread
 * @lock: guards the rest
 * @changed: announces a change to the rest
 * @pending: a run has been submitted that it has yet to take up
 * @busy: from a submission until a run, with its callback, ends with none pending
 * @stopping: the job is being released
 * @orphan: by its own callback, so the thread does it
 */
struct worker {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool pending;
	bool busy;
	bool stopping;
	bool orphan;
};

static void worker_free(struct accelq_job *job)
{
	pthread_cond_destroy(&job->worker->changed);
	pthread_mutex_destroy(&job->worker->lock);
	free(job->worker);
	job->worker = NULL;
}

/* Called and returns with the lock held. */
static void see_out(struct accelq_job *job, struct worker *worker)
{
	__auto_type callback = job->callback;
	bool stopping = worker->stopping;
	int status;

	worker->pending = false;
	pthread_mutex_unlock(&worker->lock);
	if (stopping)
		accelq_job_cancel(job);
	status = job_finish(job);

	pthread_mutex_lock(&worker->lock);
	if (callback && !worker->stopping) {
		pthread_mutex_unlock(&worker->lock);
		callback(job, status);
		pthread_mutex_lock(&worker->lock);
	}

	worker->busy = worker->pending;
	if (!worker->busy && !callback)
		events_post(job);
	pthread_cond_broadcast(&worker->changed);
}

static void *work(void *arg)
{
	struct accelq_job *job = arg;
	struct worker *worker = job->worker;

	pthread_mutex_lock(&worker->lock);
	while (worker->pending || !worker->stopping) {
		if (worker->pending)
			see_out(job, worker);
		else
			pthread_cond_wait(&worker->changed, &worker->lock);
	}
	pthread_mutex_unlock(&worker->lock);

	if (worker->orphan) {
		pthread_detach(pthread_self());
		worker_free(job);
		job_release(job);
	}
	return NULL;
}

int worker_start(struct accelq_job *job)
{
	struct worker *worker;
	pthread_condattr_t attr;
	sigset_t all, old;
	int err;

	if (job->worker)
		return 0;

	worker = calloc(1, sizeof(*worker));
	if (!worker)
		return error_errno(-ENOMEM, "starting a job's thread");

	pthread_mutex_init(&worker->lock, NULL);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->changed, &attr);
	pthread_condattr_destroy(&attr);
	job->worker = worker;

	/* The application's signals are for its own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&worker->thread, NULL, work, job);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!err)
		return 0;

	worker_free(job);
	return error_errno(-err, "starting a job's thread");
}

void worker_hand_over(struct accelq_job *job)
{
	struct worker *worker = job->worker;

	pthread_mutex_lock(&worker->lock);
	worker->pending = true;
	worker->busy = true;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

/* Returns 0 once the thread has nothing in hand. */
int worker_wait(struct accelq_job *job, int64_t deadline_ns)
{
	struct timespec deadline = { .tv_sec = deadline_ns / 1000000000,
				     .tv_nsec = deadline_ns % 1000000000 };
	struct worker *worker = job->worker;
	int err = 0;

	if (pthread_equal(worker->thread, pthread_self()))
		return job->in_flight ? -EDEADLK : 0;

	pthread_mutex_lock(&worker->lock);
	while (worker->busy && !err)
		err = deadline_ns == ACCELQ_WAIT_FOREVER ?
			      pthread_cond_wait(&worker->changed, &worker->lock) :
			      pthread_cond_timedwait(&worker->changed, &worker->lock, &deadline);
	err = worker->busy ? -ETIME : 0;
	pthread_mutex_unlock(&worker->lock);
	return err;
}

/* Ends the job's run and its thread. Returns false on that thread, which then releases the job. */
bool worker_stop(struct accelq_job *job)
{
	struct worker *worker = job->worker;
	bool own;

	if (!worker)
		return true;

	own = pthread_equal(worker->thread, pthread_self());
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	worker->orphan = own;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	if (own)
		return false;

	accelq_job_cancel(job);
	pthread_join(worker->thread, NULL);
	worker_free(job);
	return true;
}
