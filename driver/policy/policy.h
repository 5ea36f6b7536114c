/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The policy decides which start a core makes next. It takes no lock, reads no clock and touches no
 * hardware. Its caller serialises every call and reports the times.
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
 * @code: The code lies at this bus address.
 * @size: This is the size in bytes, or 0 for a stub that has nothing to do.
 * @estimate_us: The verifier expects the code to take at most this long.
 * @quick_ns: A polled core has learnt that a quick run of the code takes this long. It is 0 until
 *	then, and accelq_device.lock guards it.
 */
struct accelq_start {
	u64 code;
	u32 size;
	u32 estimate_us;
	u32 quick_ns;
};

/**
 * struct accelq_span - several consecutive calls as one start
 * @run: This does the work of the calls. It needs the first one's restore stub, and the last one's
 *	save stub.
 * @num_calls: This many calls are joined.
 * @shorter: This is the next shorter span that begins at the same call, or NULL.
 */
struct accelq_span {
	struct accelq_start run;
	u32 num_calls;
	struct accelq_span *shorter;
};

/* @span is the longest of the spans that begin with this call, or NULL. */
struct accelq_call {
	struct accelq_start restore;
	struct accelq_start run;
	struct accelq_start save;
	struct accelq_span *span;
};

/**
 * struct accelq_entity - a share as one core schedules it
 * @node: This is in accelq_policy_core.waiting while @queues is not empty.
 * @queues: This lists the share's queues that have a job for this core. They are served in turn.
 * @used_ns: The share has used this much time, on the scale of this core's accelq_level.clock_ns.
 * @priority: This is the share's priority.
 */
struct accelq_entity {
	struct rb_node node;
	struct list_head queues;
	u64 used_ns;
	u8 priority;
};

/* A share is what one process gets at one priority, however many queues and files it has. */
struct accelq_share {
	struct accelq_entity entities[ACCELQ_MAX_CORES];
};

/**
 * struct accelq_policy_queue - a queue, as the policy sees it
 * @share: This share is charged for the queue's jobs.
 * @waiting: This holds the jobs that no core has taken yet, by order key and then by arrival.
 * @turns: These are in accelq_entity.queues for each of @cores while @waiting is not empty.
 * @cores: This is the mask of the cores that may run the queue's jobs.
 * @class: This follows from the share's priority.
 */
struct accelq_policy_queue {
	struct accelq_share *share;
	struct rb_root_cached waiting;
	struct list_head turns[ACCELQ_MAX_CORES];
	unsigned long cores;
	enum accelq_class class;
};

enum accelq_job_state {
	ACCELQ_JOB_OUTSIDE, /* The job was not yet added, or has ended. */
	ACCELQ_JOB_WAITING, /* The job is in its queue. */
	ACCELQ_JOB_PARKED, /* The job is at the head of its class. */
	ACCELQ_JOB_NEXT, /* A core that is saving another job has claimed the job. */
	ACCELQ_JOB_ON_CORE,
};

/**
 * struct accelq_policy_job - a job, as the policy sees it
 * @queue: The job was submitted to this queue.
 * @calls: This is the cut form of the job's program.
 * @num_calls: This is the length of @calls, which is at least 1.
 * @user: The job runs this user's code.
 * @order: The queue sorts its jobs by this key.
 * @seq: Among equal keys, the queue sorts by this number, and then by when jobs were added. The
 *	caller sets it, so that a job which was held back keeps the place of its submission.
 * @node: This is in accelq_policy_queue.waiting while the job waits.
 * @link: This is in accelq_policy.parked while the job is parked.
 * @state: This tells where the job is.
 * @call: This call runs next.
 * @core: This core has the job, or had it last.
 * @preemptions: The job has given up banks that held its state this many times.
 * @run_ns: Cores have spent this long on the job.
 * @status: This is 0, or the error with which the job ends early.
 * @started: The job's own code has run, so its form is fixed.
 * @loaded: The banks of the job's core hold its state.
 * @saved: Memory holds the job's state.
 */
struct accelq_policy_job {
	struct accelq_policy_queue *queue;
	const struct accelq_call *calls;
	u32 num_calls;
	u32 user;
	u64 order;
	u64 seq;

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
 * @clock_ns: This is the used time of the last entity that was served. An entity that starts to
 *	wait is raised to it.
 * @debt_ns: This is the most used time that a share has been charged up to. No new share starts
 *	below it.
 */
struct accelq_level {
	u64 clock_ns;
	u64 debt_ns;
};

/**
 * struct accelq_policy_core - a core, as the policy sees it
 * @job: The core runs @step for this job.
 * @next: This job gets the core once @job is saved.
 * @step: This is what the core is running.
 * @banks: This is the user whose data the core's banks may hold, or one of ACCELQ_BANKS_*.
 * @waiting: This holds the entities with a job for the core, by priority and then by used time.
 * @armed: For each class, this counts the open queues that may use the core.
 * @levels: Each priority has an entry.
 */
struct accelq_policy_core {
	struct accelq_policy_job *job;
	struct accelq_policy_job *next;
	enum accelq_step step;
	s64 banks;
	struct rb_root_cached waiting;
	unsigned int armed[ACCELQ_NR_CLASSES];
	struct accelq_level levels[ACCELQ_NR_PRIORITIES];
};

/**
 * struct accelq_policy - the state of one device
 * @num_cores: This many of @cores exist.
 * @parked: For each class, this lists the jobs that a core took and gave up, oldest first. A core
 *	takes these before any new job of the class, so a queue never has more jobs under way than
 *	it has cores, and the lists stay a few entries long.
 * @cores: Each core has an entry, indexed by its number.
 */
struct accelq_policy {
	unsigned int num_cores;
	struct list_head parked[ACCELQ_NR_CLASSES];
	struct accelq_policy_core cores[ACCELQ_MAX_CORES];
};

static inline u8 accelq_policy_priority(const struct accelq_policy_queue *queue)
{
	return queue->share->entities[0].priority;
}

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
void accelq_policy_unclaim(struct accelq_policy *policy, unsigned int c);
struct accelq_policy_job *accelq_policy_abort(struct accelq_policy *policy, unsigned int c,
					      u64 elapsed_ns, int status);

#endif /* ACCELQ_POLICY_H */
