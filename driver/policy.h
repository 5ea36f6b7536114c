/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which start a core makes next. The policy takes no lock, reads no clock and
 * touches no hardware: its caller serialises every call and reports the times.
 */
#ifndef ACCELQ_POLICY_H
#define ACCELQ_POLICY_H

#include <linux/list.h>
#include <linux/rbtree.h>
#include <linux/types.h>

#include "uapi/accelq.h"

#define ACCELQ_NR_PRIORITIES (ACCELQ_PRIO_CRITICAL + 1)

/* A job preempts those of the classes below its own. */
enum accelq_class {
	ACCELQ_CLASS_NORMAL,
	ACCELQ_CLASS_URGENT,
	ACCELQ_CLASS_CRITICAL,
	ACCELQ_NR_CLASSES,
};

enum accelq_step {
	ACCELQ_STEP_IDLE,
	ACCELQ_STEP_WHOLE,
	ACCELQ_STEP_CALL,
	ACCELQ_STEP_SAVE,
	ACCELQ_STEP_RESTORE,
	ACCELQ_STEP_CLEAR,
};

/* Users are kernel uids. The other two values stand only for what a core's banks hold. */
#define ACCELQ_USER_ROOT 0
#define ACCELQ_BANKS_CLEAN (-1)
#define ACCELQ_BANKS_UNKNOWN (-2)

/**
 * struct accelq_start - verified code that the hardware runs in one go
 * @code: its address on the bus
 * @size: bytes, or 0 for a stub that has nothing to do
 * @estimate_us: the verifier's estimate
 */
struct accelq_start {
	u64 code;
	u32 size;
	u32 estimate_us;
};

struct accelq_call {
	struct accelq_start restore;
	struct accelq_start run;
	struct accelq_start save;
};

/**
 * struct accelq_seat - a share's place in the line for one core
 * @node: in accelq_policy_core.waiting while @queues is not empty
 * @queues: the share's queues that have a job for this core, taken in turn
 * @used_ns: device time used, on the scale of this core's accelq_level.clock_ns
 * @priority: the share's
 */
struct accelq_seat {
	struct rb_node node;
	struct list_head queues;
	u64 used_ns;
	u8 priority;
};

/* What one process gets at one priority, however many queues and files it has. */
struct accelq_share {
	struct accelq_seat seats[ACCELQ_MAX_CORES];
};

/**
 * struct accelq_policy_queue - a queue, as the policy sees it
 * @share: who pays for its jobs
 * @waiting: jobs that no core has taken yet, by order key and then by arrival
 * @turns: in accelq_seat.queues of each of @cores while @waiting is not empty
 * @cores: mask of the cores that may run its jobs
 * @class: from the share's priority
 */
struct accelq_policy_queue {
	struct accelq_share *share;
	struct rb_root_cached waiting;
	struct list_head turns[ACCELQ_MAX_CORES];
	unsigned long cores;
	enum accelq_class class;
};

enum accelq_job_state {
	ACCELQ_JOB_OUTSIDE, /* not yet added, or ended */
	ACCELQ_JOB_WAITING, /* in its queue */
	ACCELQ_JOB_PARKED, /* at the head of its class */
	ACCELQ_JOB_HEIR, /* claimed by a core that is saving another job */
	ACCELQ_JOB_ON_CORE,
};

/**
 * struct accelq_policy_job - a job, as the policy sees it
 * @queue: its queue
 * @calls: the cut form
 * @num_calls: at least 1
 * @user: whose code it runs
 * @order: its key in the queue
 * @node: in accelq_policy_queue.waiting
 * @link: in accelq_policy.parked
 * @state: where it is
 * @call: the next call to run
 * @core: the core that has it, or had it last
 * @preemptions: how often it gave up banks that held its state
 * @run_ns: time that cores spent on it
 * @status: 0, or why it ends early
 * @started: its own code has run, so its form is fixed
 * @loaded: its core's banks hold its state
 * @saved: memory holds its state
 */
struct accelq_policy_job {
	struct accelq_policy_queue *queue;
	const struct accelq_call *calls;
	u32 num_calls;
	u32 user;
	u64 order;

	struct rb_node node;
	struct list_head link;
	enum accelq_job_state state;
	u32 call;
	u32 core;
	u32 preemptions;
	u64 run_ns;
	int status;
	bool started;
	bool loaded;
	bool saved;
};

/**
 * struct accelq_level - fair sharing of one core at one priority
 * @clock_ns: the used time of the last seat served; no seat joins the line below it
 * @debt_ns: the most used time that a share has been charged up to; no new share starts below it
 */
struct accelq_level {
	u64 clock_ns;
	u64 debt_ns;
};

/**
 * struct accelq_policy_core - a core, as the policy sees it
 * @job: whom @step is for
 * @heir: who gets the core once @job is saved
 * @step: what the core is running
 * @banks: the user whose data its banks may hold, or ACCELQ_BANKS_*
 * @waiting: seats with a job for it, by priority and then by used time
 * @armed: open queues of each class that may use it
 * @levels: by priority
 */
struct accelq_policy_core {
	struct accelq_policy_job *job;
	struct accelq_policy_job *heir;
	enum accelq_step step;
	s64 banks;
	struct rb_root_cached waiting;
	unsigned int armed[ACCELQ_NR_CLASSES];
	struct accelq_level levels[ACCELQ_NR_PRIORITIES];
};

/**
 * struct accelq_policy - the state of one device
 * @num_cores: how many of @cores exist
 * @parked: for each class, jobs that a core took and gave up, oldest first. A core takes
 *	these before any new job of the class, so a queue never has more jobs under way
 *	than it has cores, and the lists stay a few entries long.
 * @cores: by number
 */
struct accelq_policy {
	unsigned int num_cores;
	struct list_head parked[ACCELQ_NR_CLASSES];
	struct accelq_policy_core cores[ACCELQ_MAX_CORES];
};

void accelq_policy_init(struct accelq_policy *policy, unsigned int num_cores);

void accelq_policy_share_init(struct accelq_policy *policy, struct accelq_share *share,
			      u8 priority);

void accelq_policy_queue_open(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			      struct accelq_share *share, unsigned long cores);
void accelq_policy_queue_close(struct accelq_policy *policy, struct accelq_policy_queue *queue);
bool accelq_policy_queue_ready(const struct accelq_policy *policy,
			       const struct accelq_policy_queue *queue);

void accelq_policy_job_init(struct accelq_policy_job *job, struct accelq_policy_queue *queue,
			    const struct accelq_call *calls, u32 num_calls, u32 user, u64 order);
void accelq_policy_add(struct accelq_policy *policy, struct accelq_policy_job *job);
bool accelq_policy_cancel(struct accelq_policy *policy, struct accelq_policy_job *job, int status);

enum accelq_step accelq_policy_next(struct accelq_policy *policy, unsigned int c);
struct accelq_policy_job *accelq_policy_finish(struct accelq_policy *policy, unsigned int c,
					       u64 elapsed_ns);
struct accelq_policy_job *accelq_policy_abort(struct accelq_policy *policy, unsigned int c,
					      u64 elapsed_ns, int status);

#endif /* ACCELQ_POLICY_H */
