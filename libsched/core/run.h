/* SPDX-License-Identifier: MIT */
/*
 * A run is a program with buffers of its own on one queue, which the DPU can execute any number of
 * times. Each execution takes three steps: run_prepare(), runs_submit() or run_prep_sqe(), and a
 * wait that takes the result.
 */
#ifndef LIBSCHED_CORE_RUN_H
#define LIBSCHED_CORE_RUN_H

#include <stdatomic.h>

#include "libsched/core/program.h"

struct run;

/**
 * struct run_options - how to submit a run
 * @order: This key decides the run's place in its queue.
 * @expiry_ns: The run is dropped if it has not started by this time. With 0, it never expires.
 * @in_fences: The run waits for these sync_files. The array must last until the run is submitted.
 * @num_in_fences: This is the length of @in_fences.
 * @out_fence: The submission makes a sync_file, which run_out_fence() returns.
 * @held: The run executes nothing, but keeps a place among the jobs that share its buffers until
 *	run_release().
 * @empty: The run executes nothing, and ends when no earlier job uses its buffers any more.
 * @leader: This is a held run whose place the run joins, or NULL.
 * @poll: The run's end is reported to device_reap().
 * @signal: The driver signals @eventfd when the run ends.
 * @eventfd: This is the eventfd to signal, or 0 if @signal is not set.
 */
struct run_options {
	uint64_t order;
	uint64_t expiry_ns;
	const int *in_fences;
	unsigned int num_in_fences;
	bool out_fence;
	bool held;
	bool empty;
	const struct run *leader;
	bool poll;
	bool signal;
	int eventfd;
};

/* A run's twins use its buffers. They are submitted only as held or empty runs. */
enum run_twin {
	RUN_TWIN_PLACE,
	RUN_TWIN_TURN,
	RUN_TWINS
};

/* The public functions refuse to use the run's tensors while @busy is set. */
int run_create(const struct program *program, struct accelq_queue *queue, const atomic_bool *busy,
	       struct run **run);

/* Cancels a run that is in flight, and waits for the DPU to let go of it. NULL is accepted. */
void run_free(struct run *run);

/* Moves a run that is not in flight. It stays where it is after an error. */
int run_set_queue(struct run *run, struct accelq_queue *queue);

/* Returns a tensor, where the outputs are counted after the inputs. */
struct accelq_tensor *run_tensor(struct run *run, unsigned int index);

/* Returns the run's handle in the driver. It changes when a tensor is imported. */
uint32_t run_handle(const struct run *run);

/*
 * Readies a run that is not in flight, and writes the CPU's changes to its tensors back to memory.
 */
int run_prepare(struct run *run, const struct run_options *options);

/*
 * Submits up to MAX_BATCH prepared runs of one device. Each is then in flight, or else has its
 * refusal in run_status(). With @wait, the call may block until the last one has ended.
 */
void runs_submit(struct run *const *runs, unsigned int count, bool wait);
int run_out_fence(const struct run *run);

/* These submit a prepared run through an io_uring of the caller's, and take the result. */
void run_prep_sqe(struct run *run, struct io_uring_sqe *sqe);
int run_complete(struct run *run, int res);

/* Ends a run that was submitted with @held. */
int run_release(struct run *run);

/*
 * Makes a run's twins, or brings them up to date after an import. @cpu_writes is the mask of the
 * regions that the CPU writes while a twin is held. run_twin() returns NULL before the first call.
 */
int run_bind_twins(struct run *run, unsigned int cpu_writes);
struct run *run_twin(struct run *run, enum run_twin which);

/* Returns the region of a tensor, and the mask of the regions that were imported or exported. */
unsigned int run_region(const struct run *run, unsigned int index);
unsigned int run_shared_regions(const struct run *run);

/* Tells whether a run that is in flight has ended, so that a wait would not block. */
bool run_is_ready(const struct run *run);

/*
 * Returns 0 once the run is not in flight, however it ended, and otherwise -ETIME or -EINTR.
 * A deadline of 0 only looks.
 */
int run_wait(struct run *run, int64_t deadline_ns);

/* These wait through any signals, and return the run's status. The second sets its message. */
int run_outcome(struct run *run);
int run_finish(struct run *run);

int run_cancel(struct run *run);
int run_status(const struct run *run);
const struct accelq_job_stats *run_stats(const struct run *run);

/* Sets the calling thread's message for a run's status or refusal, and returns @status. */
int run_explain(int status);

#endif
