/* SPDX-License-Identifier: MIT */
/* A pool's few threads serve any number of tasks, each of which first waits for a run to end. */
#ifndef LIBSCHED_NOTIFY_POOL_H
#define LIBSCHED_NOTIFY_POOL_H

#include <pthread.h>
#include <sys/queue.h>

#include "libsched/core/run.h"

struct pool;

TAILQ_HEAD(task_list, task);

/**
 * struct task - something for a pool's thread to do
 * @serve: This does the task. It is called, and returns, with the pool's lock held, but may drop
 *	the lock in between. It returns true if the thread is then to drop a reference to the pool.
 * @run: This is the run that the task waits for, or NULL.
 * @since_ns: The task's job was submitted at this time.
 * @list: This is the pool's list that the task is in, or NULL.
 * @link: This is the task's place in that list.
 */
struct task {
	bool (*serve)(struct task *task);
	struct run *run;
	int64_t since_ns;
	struct task_list *list;

	TAILQ_ENTRY(task) link;
};

/*
 * Gets a reference to the pool for jobs of @priority whose threads are scheduled as the caller is.
 * Jobs that preempt have pools of their own, so that their work never queues behind other work.
 */
int pool_get(unsigned int priority, struct pool **out);
void pool_put(struct pool *pool);

/* A run that a task waits for must have been submitted with this eventfd. */
int pool_eventfd(const struct pool *pool);

pthread_mutex_t *pool_lock(struct pool *pool);

/* These need the pool's lock. A task is served once each time that it is added. */
void pool_add(struct pool *pool, struct task *task);
void pool_remove(struct task *task);

#endif
