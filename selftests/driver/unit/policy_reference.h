/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler's rules again, with no list and no tree: every decision scans every job. */
#ifndef SELFTESTS_UNIT_POLICY_REFERENCE_H
#define SELFTESTS_UNIT_POLICY_REFERENCE_H

#include "driver/policy/policy.h"

#define REF_SHARES 4
#define REF_QUEUES 6
#define REF_JOBS 12

/* A stamp is the value of ref.now when something happened: the smaller, the earlier. */

struct ref_share {
	unsigned int priority;
	u64 used[ACCELQ_MAX_CORES];
	u64 stamp[ACCELQ_MAX_CORES]; /* it began to wait for the core, or was last charged there */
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
	bool begun, needs_saving;
	u64 run_ns;
	int status;
};

struct ref_core {
	struct ref_job *job, *claimed;
	enum accelq_step step;
	bool has_state; /* of @job */
	unsigned int users; /* a bit for each whose data may be in the banks */
	u64 served[ACCELQ_NR_PRIORITIES], most_used[ACCELQ_NR_PRIORITIES];
};

struct ref {
	unsigned int num_cores;
	u64 now;
	struct ref_core cores[ACCELQ_MAX_CORES];
	struct ref_share shares[REF_SHARES];
	struct ref_queue queues[REF_QUEUES];
	struct ref_job jobs[REF_JOBS];
};

/* 0 for priorities that preempt nothing, then 1 and 2. */
static inline int ref_rank(const struct ref_queue *queue)
{
	return queue->share->priority < 254 ? 0 : (int)queue->share->priority - 253;
}

static inline bool ref_may_use(const struct ref_queue *queue, unsigned int c)
{
	return queue->cores >> c & 1;
}

/* Each stands for its accelq_policy_*() namesake. Queues are opened and closed by their fields. */
void ref_init(struct ref *ref, unsigned int num_cores);
void ref_share_init(struct ref *ref, struct ref_share *share, unsigned int priority);
bool ref_queue_ready(const struct ref *ref, const struct ref_queue *queue);
void ref_add(struct ref *ref, struct ref_job *job);
bool ref_cancel(struct ref *ref, struct ref_job *job, int status);
enum accelq_step ref_next(struct ref *ref, unsigned int c);
struct ref_job *ref_finish(struct ref *ref, unsigned int c, u64 ns);
struct ref_job *ref_abort(struct ref *ref, unsigned int c, u64 ns, int status);

#endif
