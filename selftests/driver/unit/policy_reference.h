/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rules for unreserved jobs again, with no list and no tree: every decision scans every job.
 * Reservations are held to their promise by timeline_test.c instead.
 */
#ifndef SELFTESTS_UNIT_POLICY_REFERENCE_H
#define SELFTESTS_UNIT_POLICY_REFERENCE_H

#include "driver/policy/policy.h"

#define REF_SHARES 4
#define REF_QUEUES 6
#define REF_JOBS 12
#define REF_USERS 3

/* A stamp is the value of ref.now when something happened: the smaller, the earlier. */

/* This is a user at one priority, or a process at one priority. */
struct ref_account {
	u64 used[ACCELQ_MAX_CORES];
	/* It began to wait for the core at this stamp, or was last charged there. */
	u64 stamp[ACCELQ_MAX_CORES];
};

/* These are the accounts that compete with each other on one core. */
struct ref_scale {
	u64 served, most_used;
	unsigned int debtor;
};

struct ref_group {
	struct ref_account account;
	unsigned int priority, user;
	struct ref_scale scales[ACCELQ_MAX_CORES];
};

struct ref_share {
	struct ref_account account;
	struct ref_group *group;
	u64 ended_ns, think_ns, run_ns;
};

struct ref_queue {
	struct ref_share *share;
	unsigned int cores;
	bool open;
	u64 stamp[ACCELQ_MAX_CORES]; /* it began to wait, or the core last served it */
};

enum ref_place {
	REF_NOWHERE,
	REF_NEW,
	REF_SET_ASIDE,
	REF_TAKEN,
};

struct ref_job {
	struct ref_queue *queue;
	const struct accelq_call *calls;
	unsigned int num_calls, user;
	u64 order;

	enum ref_place place;
	u64 stamp; /* it arrived, or was set aside */
	unsigned int calls_done, core, preemptions;
	unsigned int shield;
	bool begun, needs_saving;
	u64 run_ns;
	int status;
};

/* The jobs of a range of priorities have had the floor's rate up to @since_ns. */
struct ref_lag {
	u64 since_ns, idle_ns;
};

struct ref_core {
	struct ref_job *job, *claimed;
	enum accelq_step step;
	bool has_state; /* of @job */
	unsigned int users; /* a bit for each whose data may be in the banks */
	u64 step_ns, wake_ns;
	struct ref_share *thinker;
	s64 credit_ns;
	u64 slice_end_ns, search_ns;
	struct ref_lag below[ACCELQ_NR_CLASSES], lags[ACCELQ_NR_PRIORITIES];
	struct ref_scale scales[ACCELQ_NR_PRIORITIES];
};

struct ref {
	unsigned int num_cores;
	u64 now, time_ns;
	struct ref_group groups[REF_SHARES];
	struct ref_share shares[REF_SHARES];
	struct ref_queue queues[REF_QUEUES];
	struct ref_job jobs[REF_JOBS];
	struct ref_core cores[ACCELQ_MAX_CORES];
};

/* 0 for priorities that preempt nothing, then 1 and 2. */
static inline int ref_rank(const struct ref_queue *queue)
{
	return queue->share->group->priority < 254 ? 0 : (int)queue->share->group->priority - 253;
}

static inline bool ref_may_use(const struct ref_queue *queue, unsigned int c)
{
	return queue->cores >> c & 1;
}

/* Each of these stands for its accelq_policy_*() namesake, at ref.time_ns. */
void ref_init(struct ref *ref, unsigned int num_cores);
void ref_group_init(struct ref *ref, struct ref_group *group, unsigned int priority,
		    unsigned int user);
void ref_share_init(struct ref *ref, struct ref_share *share, struct ref_group *group);
void ref_queue_close(struct ref *ref, struct ref_queue *queue);
bool ref_queue_ready(const struct ref *ref, const struct ref_queue *queue);
void ref_add(struct ref *ref, struct ref_job *job);
bool ref_cancel(struct ref *ref, struct ref_job *job, int status);
enum accelq_step ref_next(struct ref *ref, unsigned int c);
struct ref_job *ref_finish(struct ref *ref, unsigned int c);
void ref_unclaim(struct ref *ref, unsigned int c);
struct ref_job *ref_abort(struct ref *ref, unsigned int c, int status);

#endif
