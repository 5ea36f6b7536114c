/* SPDX-License-Identifier: GPL-2.0-only */
/* Drives the policy and its reference alike, and watches what their steps would do to hardware. */
#ifndef SELFTESTS_UNIT_POLICY_WORLD_H
#define SELFTESTS_UNIT_POLICY_WORLD_H

#include "selftests/driver/unit/policy_reference.h"

#define WORLD_CALLS 4

/* Shares, queues and jobs have the same index in the policy's arrays and in the reference's. */
struct world {
	struct accelq_policy policy;
	struct ref ref;
	/* Reservations, announcements and spans may occur, so the reference is left out. */
	bool clocked;
	struct accelq_start start, clears[ACCELQ_ALL_PARTS + 1];
	struct accelq_reservation reservations[REF_QUEUES];
	struct accelq_group groups[REF_SHARES];
	struct accelq_share shares[REF_SHARES];
	struct accelq_policy_queue queues[REF_QUEUES];

	struct world_job {
		struct accelq_policy_job policy;
		struct accelq_call calls[WORLD_CALLS];
		struct accelq_span span;
		bool live, under_way;
		unsigned int calls_done;
		unsigned int spilled; /* the cut whose state is in memory */
	} jobs[REF_JOBS];

	struct world_core {
		enum accelq_step step;
		bool offline;
		/* Each part of the banks has a bit for each user whose data is in it. */
		unsigned int users[ACCELQ_NR_PARTS];
		/* Whose state the banks hold, and at which cut. */
		const struct world_job *holder;
		unsigned int cut;
	} cores[ACCELQ_MAX_CORES];

	/* These run on from one world_init() to the next. */
	unsigned long steps[ACCELQ_STEP_CLEAR + 1], ended, preemptions, holds, floors, spans;
	const char *broken; /* the first rule that was */
};

void world_init(struct world *w, unsigned int num_cores, bool clocked);

/* Moves the clock on, and wakes the cores that were held idle until then. */
void world_pass(struct world *w, u64 ns);

/*
 * A share lasts from the opening of its first queue until its last is released. With a
 * @reservation, the queue must have one core.
 */
void world_open(struct world *w, unsigned int q, unsigned int share, unsigned int priority,
		unsigned int user, unsigned int cores,
		const struct accelq_reservation *reservation);
void world_close(struct world *w, unsigned int q);
/* Frees the slot of a closed queue, unless it still has jobs. */
void world_release(struct world *w, unsigned int q);

/* The caller has filled in the calls of job @j. */
void world_add(struct world *w, unsigned int j, unsigned int q, unsigned int num_calls,
	       unsigned int user, u64 order);
void world_inherit(struct world *w, unsigned int j, unsigned int priority);
void world_cancel(struct world *w, unsigned int j, int status);

/* These are for a core that is not idle. */
void world_finish(struct world *w, unsigned int c);
void world_unclaim(struct world *w, unsigned int c);
void world_abort(struct world *w, unsigned int c, bool offline);

#endif
