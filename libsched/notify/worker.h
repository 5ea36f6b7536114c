/* SPDX-License-Identifier: MIT */
/* A worker uses the library's threads to run a job's callback, and a graph's steps on the CPU. */
#ifndef LIBSCHED_NOTIFY_WORKER_H
#define LIBSCHED_NOTIFY_WORKER_H

#include "libsched/core/run.h"

struct worker;

/**
 * struct worker_ops - what a thread does with a job
 * @advance: This does what can be done without the DPU. It returns the run to wait for, or NULL
 *	when the job has ended.
 * @call: This calls the job's callback, if it has one. The callback may submit or release the job.
 * @idle: This reports that the job has ended and was not submitted again. It must not block.
 * @cancel: This ends the job early.
 * @release: This frees the job, after its own callback has called worker_free().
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

/* Makes a thread advance the job once @run has ended, or at once if @run is NULL. */
void worker_hand_over(struct worker *worker, struct run *run);

/* Tells whether the calling thread is in this job's callback. */
bool worker_is_caller(const struct worker *worker);

/* Returns 0 once the job has ended and its callback has returned, or else -ETIME. */
int worker_wait(struct worker *worker, int64_t deadline_ns);

#endif
