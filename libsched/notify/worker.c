// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "libsched/base/clock.h"
#include "libsched/base/error.h"
#include "libsched/base/lock.h"
#include "libsched/notify/pool.h"
#include "libsched/notify/worker.h"

/**
 * struct worker - one job's use of a pool
 * @task: This is the job's next step.
 * @ops: The pool's threads call these functions.
 * @job: This is the job that those functions get.
 * @pool: This is the pool, whose lock guards the fields below.
 * @changed: This announces that @serving or @busy was cleared.
 * @serving: A thread is at work on the job.
 * @again: The job has a further step, which @task describes, once that thread is done.
 * @busy: This is set from a submission until the job has ended and its callback has not submitted
 *	it again.
 * @stopping: The job is being released.
 * @orphan: The job's own callback released it, so the thread frees it.
 */
struct worker {
	struct task task;
	const struct worker_ops *ops;
	struct accelq_job *job;
	struct pool *pool;
	pthread_cond_t changed;
	bool serving;
	bool again;
	bool busy;
	bool stopping;
	bool orphan;
};

/* This is the worker whose job the calling thread is serving, or NULL. */
static _Thread_local struct worker *current;

static void forget_current(void)
{
	current = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_current);
}

static void destroy(struct worker *worker)
{
	pthread_cond_destroy(&worker->changed);
	free(worker);
}

/* A child that returns from the code that forked it must not go on to serve its parent's pool. */
static void relock(pthread_mutex_t *lock)
{
	if (!current)
		pthread_exit(NULL);
	pthread_mutex_lock(lock);
}

static bool serve(struct task *task)
{
	struct worker *worker = (struct worker *)task;
	pthread_mutex_t *lock = pool_lock(worker->pool);

	current = worker;
	worker->serving = true;
	pthread_mutex_unlock(lock);
	task->run = worker->ops->advance(worker->job);
	relock(lock);

	worker->again = task->run;
	if (!worker->again && !worker->stopping) {
		pthread_mutex_unlock(lock);
		worker->ops->call(worker->job);
		relock(lock);
	}
	current = NULL;

	if (worker->orphan) {
		pthread_mutex_unlock(lock);
		worker->ops->release(worker->job);
		destroy(worker);
		pthread_mutex_lock(lock);
		return true;
	}

	worker->serving = false;
	worker->busy = worker->again && !worker->stopping;
	if (worker->busy) {
		pool_add(worker->pool, task);
		return false;
	}
	worker->ops->idle(worker->job);
	pthread_cond_broadcast(&worker->changed);
	return false;
}

int worker_create(const struct worker_ops *ops, struct accelq_job *job, unsigned int priority,
		  struct worker **out)
{
	struct worker *worker = calloc(1, sizeof(*worker));
	int err;

	if (!worker)
		return error_errno(-ENOMEM, "cannot start the library's threads");

	err = pool_get(priority, &worker->pool);
	if (err) {
		free(worker);
		return err;
	}
	worker->task.serve = serve;
	worker->ops = ops;
	worker->job = job;
	condition_init(&worker->changed);
	*out = worker;
	return 0;
}

int worker_eventfd(const struct worker *worker)
{
	return pool_eventfd(worker->pool);
}

void worker_hand_over(struct worker *worker, struct run *run)
{
	pthread_mutex_t *lock = pool_lock(worker->pool);

	pthread_mutex_lock(lock);
	worker->task.run = run;
	worker->task.since_ns = clock_ns();
	worker->busy = true;
	if (worker->serving)
		worker->again = true;
	else
		pool_add(worker->pool, &worker->task);
	pthread_mutex_unlock(lock);
}

bool worker_is_caller(const struct worker *worker)
{
	return worker == current;
}

int worker_wait(struct worker *worker, int64_t deadline_ns)
{
	struct timespec deadline = { .tv_sec = deadline_ns / NSEC_PER_SEC,
				     .tv_nsec = deadline_ns % NSEC_PER_SEC };
	pthread_mutex_t *lock = pool_lock(worker->pool);
	int err = 0;

	pthread_mutex_lock(lock);
	while (worker->busy && !err)
		err = deadline_ns == ACCELQ_WAIT_FOREVER ?
			      pthread_cond_wait(&worker->changed, lock) :
			      pthread_cond_timedwait(&worker->changed, lock, &deadline);
	err = worker->busy ? -ETIME : 0;
	pthread_mutex_unlock(lock);
	return err;
}

bool worker_free(struct worker *worker)
{
	struct pool *pool = worker->pool;
	bool own = worker_is_caller(worker);

	pthread_mutex_lock(pool_lock(pool));
	worker->stopping = true;
	worker->orphan = own;
	pool_remove(&worker->task);
	pthread_mutex_unlock(pool_lock(pool));
	if (own)
		return false;

	/* This makes a graph stop at its next step. */
	worker->ops->cancel(worker->job);
	pthread_mutex_lock(pool_lock(pool));
	while (worker->serving)
		pthread_cond_wait(&worker->changed, pool_lock(pool));
	pthread_mutex_unlock(pool_lock(pool));

	destroy(worker);
	pool_put(pool);
	return true;
}
