/* SPDX-License-Identifier: GPL-2.0-only */
/* One simulated core under the policy, with clients that submit jobs by the clock. */
#ifndef SELFTESTS_UNIT_TIMELINE_H
#define SELFTESTS_UNIT_TIMELINE_H

#include "common/admission.h"
#include "driver/policy/policy.h"

#define TIMELINE_CLIENTS 16
#define TIMELINE_CALLS 128
#define TIMELINE_DEPTH 3
#define TIMELINE_CLEAR_US 300
#define TIMELINE_LIMIT_US 2000

/**
 * struct client_plan - what a client does; every start takes up to its bound, and at least @least
 * @priority: its queue's priority
 * @user: who it is
 * @reserved: its reservation, if that has a period
 * @num_calls: the calls in its program
 * @call_us: the bound on each call
 * @stub_us: the bound on each stub
 * @least: the percentage of its bound that a start takes at least; 100 by default
 * @phase_us: when its first job comes
 * @period_us: its jobs come this far apart; if this is 0, each comes when an earlier one has ended
 * @jitter_us: each job comes up to this much later again
 * @late_us: its second job, and every @late_every-th after it, comes this late; the next is on time
 * @late_every: that number, or 0 if only the second job is late
 * @depth: how many jobs it may have in flight; 1 by default
 * @stages: each period has this many jobs, of which each comes @gap_us after the one before has
 *	ended
 * @gap_us: that time
 * @notice_us: it announces each job this long before
 */
struct client_plan {
	unsigned int priority, user;
	struct accelq_stream reserved;
	unsigned int num_calls, call_us, stub_us, least;
	unsigned int phase_us, period_us, jitter_us, depth, stages, gap_us, notice_us;
	unsigned int late_us, late_every;
};

/*
 * Times are counted from the tenth job on, and a response lasts from a frame's arrival to its end.
 */
struct client {
	struct client_plan plan;
	struct accelq_share share;
	struct accelq_policy_queue queue;
	struct accelq_reservation reservation;
	struct accelq_start whole;
	struct accelq_call calls[TIMELINE_CALLS];
	struct accelq_span spans[TIMELINE_CALLS / 2];
	struct accelq_policy_job jobs[TIMELINE_DEPTH];
	u64 next_ns, frame_ns, stage_ns;
	unsigned int stage;
	bool announced;
	unsigned int in_flight, frames, ended, overruns;
	u64 progress_ns, worst_response_ns, worst_wait_ns;
};

struct timeline {
	struct accelq_policy policy;
	struct accelq_start clears[ACCELQ_ALL_PARTS + 1];
	struct accelq_group groups[TIMELINE_CLIENTS];
	struct client clients[TIMELINE_CLIENTS];
	unsigned int num_clients;
	uint64_t seed;
	u64 now, end_ns;
	struct accelq_start *running;
};

/* Returns the reservations among @plans, whose figures it copies to @streams. */
struct accelq_stream_set timeline_set(const struct client_plan *plans, unsigned int count,
				      struct accelq_stream *streams);

void timeline_run(struct timeline *t, const struct client_plan *plans, unsigned int count, u64 ns);

#endif
