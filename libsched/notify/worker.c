// SPDX-License-Identifier: MIT
/*
 * A job's own thread, which runs a graph's CPU part and calls the callback. With one for each
 * such job, a frame on the CPU never holds up another, and an urgent job's thread has the
 * scheduling policy of the thread that made it.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "libsched/base/clock.h"
#include "libsched/base/error.h"
#include "libsched/core/device.h"
#include "libsched/notify/worker.h"

/**
 * struct worker - a job's thread
 * @ops: what it does
 * @job: what it does that with
 * @thread: the thread
 * @lock: guards the fields below
 * @changed: announces a change to them
 * @pending: a run has been submitted that it has yet to take up
 * @busy: from a submission until a run, with its callback, ends with none pending
 * @stopping: the job is being released
 * @orphan: the job's own callback released it, so the thread frees it
 */
struct worker {
	const struct worker_ops *ops;
	struct accelq_job *job;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool pending;
	bool busy;
	bool stopping;
	bool orphan;
};

static void destroy(struct worker *worker)
{
	pthread_cond_destroy(&worker->changed);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}

/* This is called, and returns, with the lock held. */
static void see_out(struct worker *worker)
{
	bool stopping = worker->stopping;

	worker->pending = false;
	pthread_mutex_unlock(&worker->lock);
	if (stopping)
		worker->ops->cancel(worker->job);
	worker->ops->finish(worker->job);

	pthread_mutex_lock(&worker->lock);
	if (!worker->stopping) {
		pthread_mutex_unlock(&worker->lock);
		worker->ops->call(worker->job);
		pthread_mutex_lock(&worker->lock);
	}

	worker->busy = worker->pending;
	if (!worker->busy)
		worker->ops->idle(worker->job);
	pthread_cond_broadcast(&worker->changed);
}

static void *work(void *arg)
{
	struct worker *worker = arg;

	pthread_mutex_lock(&worker->lock);
	while (worker->pending || !worker->stopping) {
		if (worker->pending)
			see_out(worker);
		else
			pthread_cond_wait(&worker->changed, &worker->lock);
	}
	pthread_mutex_unlock(&worker->lock);

	if (worker->orphan) {
		pthread_detach(pthread_self());
		worker->ops->release(worker->job);
		destroy(worker);
	}
	return NULL;
}

int worker_create(const struct worker_ops *ops, struct accelq_job *job, struct worker **out)
{
	struct worker *worker = calloc(1, sizeof(*worker));
	pthread_condattr_t attr;
	sigset_t all, old;
	int err;

	if (!worker)
		return error_errno(-ENOMEM, "starting a job's thread");

	worker->ops = ops;
	worker->job = job;
	pthread_mutex_init(&worker->lock, NULL);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->changed, &attr);
	pthread_condattr_destroy(&attr);

	/* The application's signals are for its own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&worker->thread, NULL, work, worker);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err) {
		destroy(worker);
		return error_errno(-err, "starting a job's thread");
	}
	*out = worker;
	return 0;
}

void worker_hand_over(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	worker->pending = true;
	worker->busy = true;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

bool worker_is_caller(const struct worker *worker)
{
	return pthread_equal(worker->thread, pthread_self());
}

int worker_wait(struct worker *worker, int64_t deadline_ns)
{
	struct timespec deadline = { .tv_sec = deadline_ns / NSEC_PER_SEC,
				     .tv_nsec = deadline_ns % NSEC_PER_SEC };
	int err = 0;

	pthread_mutex_lock(&worker->lock);
	while (worker->busy && !err)
		err = deadline_ns == ACCELQ_WAIT_FOREVER ?
			      pthread_cond_wait(&worker->changed, &worker->lock) :
			      pthread_cond_timedwait(&worker->changed, &worker->lock, &deadline);
	err = worker->busy ? -ETIME : 0;
	pthread_mutex_unlock(&worker->lock);
	return err;
}

bool worker_free(struct worker *worker)
{
	bool own = worker_is_caller(worker);

	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	worker->orphan = own;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	if (own)
		return false;

	worker->ops->cancel(worker->job);
	pthread_join(worker->thread, NULL);
	destroy(worker);
	return true;
}
