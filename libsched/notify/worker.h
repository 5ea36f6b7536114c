/* SPDX-License-Identifier: MIT */
/* Seeing a job out on a thread of the library's, for callbacks and for a graph's CPU part. */
#ifndef LIBSCHED_NOTIFY_WORKER_H
#define LIBSCHED_NOTIFY_WORKER_H

#include <stdbool.h>

#include "libsched/include/accelq.h"

struct worker;

/**
 * struct worker_ops - what the thread does with a job
 * @finish: does all that is left of a submitted job
 * @call: calls the job's callback, if it has one; the callback may submit or release the job
 * @idle: tells that the job has ended and was not submitted again; it must not block
 * @cancel: ends the job early
 * @release: frees the job, after worker_free() was called from its own callback
 */
struct worker_ops {
	void (*finish)(struct accelq_job *job);
	void (*call)(struct accelq_job *job);
	void (*idle)(struct accelq_job *job);
	int (*cancel)(struct accelq_job *job);
	void (*release)(struct accelq_job *job);
};

int worker_create(const struct worker_ops *ops, struct accelq_job *job, struct worker **worker);

/*
 * Ends the job without calling back. Returns false if the job's own callback is the caller, and the
 * job is then released once the callback has returned.
 */
bool worker_free(struct worker *worker);

void worker_hand_over(struct worker *worker);

/* Tells whether the calling thread is in this job's callback. */
bool worker_is_caller(const struct worker *worker);

/* Returns 0 once the job has ended and its callback has returned, or else -ETIME. */
int worker_wait(struct worker *worker, int64_t deadline_ns);

#endif
