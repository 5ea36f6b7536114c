/* SPDX-License-Identifier: MIT */
/* Seeing a job out on the library's threads, for callbacks and for a graph's CPU part. */
#ifndef LIBSCHED_NOTIFY_WORKER_H
#define LIBSCHED_NOTIFY_WORKER_H

#include "libsched/core/run.h"

struct worker;

/**
 * struct worker_ops - what a thread does with a job
 * @advance: does what can be done without the DPU; returns the run to wait for, or NULL at the end
 * @call: calls the job's callback, if it has one; the callback may submit or release the job
 * @idle: tells that the job has ended and was not submitted again; it must not block
 * @cancel: ends the job early
 * @release: frees the job, after worker_free() was called from its own callback
 */
struct worker_ops {
	struct run *(*advance)(struct accelq_job *job);
	void (*call)(struct accelq_job *job);
	void (*idle)(struct accelq_job *job);
	int (*cancel)(struct accelq_job *job);
	void (*release)(struct accelq_job *job);
};

/* The threads are scheduled as the caller is. @priority is that of the job's queue. */
int worker_create(const struct worker_ops *ops, struct accelq_job *job, unsigned int priority,
		  struct worker **out);

/*
 * Takes the job back from the threads, with no further callback. Returns false if the job's own
 * callback is the caller, and the job is then released once the callback has returned.
 */
bool worker_free(struct worker *worker);

/* Each of the job's runs must be submitted with this eventfd. */
int worker_eventfd(const struct worker *worker);

/* Has the job advanced once @run has ended, or at once if that is NULL. */
void worker_hand_over(struct worker *worker, struct run *run);

/* Tells whether the calling thread is in this job's callback. */
bool worker_is_caller(const struct worker *worker);

/* Returns 0 once the job has ended and its callback has returned, or else -ETIME. */
int worker_wait(struct worker *worker, int64_t deadline_ns);

#endif
