/* SPDX-License-Identifier: GPL-2.0-only */
/* These are the policy's structures. Times are in nanoseconds, on the caller's clock. */
#ifndef ACCELQ_POLICY_TYPES_H
#define ACCELQ_POLICY_TYPES_H

#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/rbtree.h>
#include <linux/types.h>

#include "uapi/accelq.h"

#define ACCELQ_NR_PRIORITIES (ACCELQ_PRIO_CRITICAL + 1)

#define ACCELQ_US 1000ULL
#define ACCELQ_MS 1000000ULL
#define ACCELQ_NEVER (~0ULL)

/* A job preempts those of the classes below its own. Reserved time ranks above every class. */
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

/* Users are kernel uids. */
#define ACCELQ_USER_ROOT 0

/* A core's banks are cleared in parts, which the hardware defines. A set of them is a mask. */
#define ACCELQ_NR_PARTS 5
#define ACCELQ_ALL_PARTS ((1U << ACCELQ_NR_PARTS) - 1)

/**
 * struct accelq_start - verified code that the hardware runs in one go
 * @code: The code lies at this bus address.
 * @size: This is the size in bytes, or 0 for a stub that has nothing to do.
 * @estimate_us: The verifier expects the code to take at most this long.
 * @took_ns: The code's last run took this long. It is 0 until the code has run.
 * @quick_ns: A polled core has learnt that a quick run of the code takes this long, or this is 0.
 *
 * accelq_device.lock guards the last two fields.
 */
struct accelq_start {
	u64 code;
	u32 size;
	u32 estimate_us;
	u32 took_ns;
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
 * struct accelq_level - a set of entities that share one core evenly
 * @clock_ns: This is the used time of the last entity that was served. An entity that starts to
 *	wait is raised to it.
 * @debt_ns: This is the most used time that one of the entities has been charged up to.
 * @debtor: That entity belonged to this user.
 */
struct accelq_level {
	u64 clock_ns;
	u64 debt_ns;
	u32 debtor;
};

/**
 * struct accelq_entity - a group or a share, as one core schedules it
 * @node: This is in the tree above it while it has a job that waits for the core.
 * @used_ns: It has used this much time, on the scale of its level's clock.
 * @priority: This is the priority of all its queues.
 */
struct accelq_entity {
	struct rb_node node;
	u64 used_ns;
	u8 priority;
};

/**
 * struct accelq_group - what one user gets at one priority, however many processes that user has
 * @user: This is the user.
 * @cores: Each core has an entry, indexed by its number.
 * @cores.entity: This is in accelq_policy_core.waiting.
 * @cores.shares: This holds the group's shares that have a job for the core, by used time.
 * @cores.level: The group's shares form this level.
 */
struct accelq_group {
	u32 user;
	struct accelq_group_core {
		struct accelq_entity entity;
		struct rb_root_cached shares;
		struct accelq_level level;
	} cores[ACCELQ_MAX_CORES];
};

/**
 * struct accelq_share - what one process gets at one priority, however many queues it has
 * @group: The share belongs to this group.
 * @jobs: The policy has this many of the share's jobs.
 * @ended_ns: The share's last job ended at this time.
 * @think_ns: The last time that the share ran out of jobs, its next one came this much later.
 * @run_ns: The share's last job took this long.
 * @cores: Each core has an entry, indexed by its number.
 * @cores.entity: This is in the tree of @group.
 * @cores.queues: This lists the share's queues that have a job for the core, in their turn.
 */
struct accelq_share {
	struct accelq_group *group;
	u32 jobs;
	u64 ended_ns;
	u64 think_ns;
	u64 run_ns;
	struct accelq_share_core {
		struct accelq_entity entity;
		struct list_head queues;
	} cores[ACCELQ_MAX_CORES];
};

/**
 * struct accelq_rhythm - when the first jobs of a reserved queue's periods have come
 * @last_ns: The last one came at this time, or this is 0.
 * @due_ns: The next one is predicted for this time.
 * @interval_ns: They come this far apart.
 * @wobble_ns: Of late, those that kept to the rhythm came up to this far from their predictions.
 * @jitter_ns: Of late, the others came up to this far from one period after the one before.
 * @strays: This many in a row have not kept to the rhythm, counted up to 2.
 */
struct accelq_rhythm {
	u64 last_ns;
	u64 due_ns;
	u64 interval_ns;
	u64 wobble_ns;
	u64 jitter_ns;
	unsigned int strays;
};

/**
 * struct accelq_reservation - a budget of one core's time in every period
 * @period_ns: The budget is renewed at most this often.
 * @deadline_ns: The budget is delivered within this time of a period's beginning.
 * @budget_ns: The queue's own calls may take this long in each period.
 * @switch_ns: Taking the core for a job costs the other reservations at most this much.
 * @call_ns: No call of the queue's programs takes longer than this.
 * @stub_ns: A save stub and a restore stub of the queue's programs take at most this long together.
 * @link: This is in accelq_policy_core.reservations.
 * @queue: The budget is for this queue's jobs.
 * @job: This job of the queue has left the queue's tree and has not ended, or this is NULL.
 * @serving: The queue's first job runs on the budget, and @switch_ns has been paid for it.
 * @resumed: The queue's first job found the queue empty, and has not been looked at yet.
 * @jobs: This many jobs have run on the current period's budget.
 * @last_jobs: This many ran on the budget of the period before.
 * @release_ns: The current period began at this time.
 * @next_ns: The next period begins at this time, or when a job comes after that.
 * @arrival_ns: The job that began the current period came at this time.
 * @catch_up_ns: Before this time, no period may begin sooner than @next_ns.
 * @left_ns: This much of the budget is left. An overrun makes it negative.
 * @lapsed_ns: This much of @left_ns is no longer guaranteed.
 * @excused_ns: Since @release_ns, the core has spent this long on earlier deadlines.
 * @soonest_ns: The next period's first job is unlikely to come before this time.
 * @rhythm: This is what has been learnt of the queue's arrivals.
 *
 * The caller sets the fields up to @stub_ns, from its admission test, and zeroes the rest.
 */
struct accelq_reservation {
	u64 period_ns;
	u64 deadline_ns;
	u64 budget_ns;
	u64 switch_ns;
	u64 call_ns;
	u64 stub_ns;

	struct list_head link;
	struct accelq_policy_queue *queue;
	struct accelq_policy_job *job;
	bool serving;
	bool resumed;
	u32 jobs;
	u32 last_jobs;
	u64 release_ns;
	u64 next_ns;
	u64 arrival_ns;
	u64 catch_up_ns;
	s64 left_ns;
	s64 lapsed_ns;
	u64 excused_ns;
	u64 soonest_ns;
	struct accelq_rhythm rhythm;
};

/**
 * struct accelq_arrival - when a queue's next job is expected
 * @link: This is in accelq_policy_core.arrivals, or empty if no job is expected.
 * @core: That list is this core's.
 * @user: The job is likely to run this user's code.
 * @parts: The queue's jobs so far could see these parts of the banks. It is 0 before the first.
 * @early_ns: The job may come from this time on.
 * @late_ns: The job is no longer expected after this time.
 * @quiet: No job comes before it, so the queue is left out of that core's count of armed queues.
 * @awaited: A core has made way since the queue's last job came.
 */
struct accelq_arrival {
	struct list_head link;
	unsigned int core;
	u32 user;
	u8 parts;
	u64 early_ns;
	u64 late_ns;
	bool quiet;
	bool awaited;
};

/**
 * struct accelq_policy_queue - a queue, as the policy sees it
 * @share: This share is charged for the queue's jobs.
 * @waiting: This holds the jobs that no core has taken yet, by inherited priority, then by order
 *	key and then by arrival.
 * @turns: These are in the share's list for each of @cores while @waiting is not empty.
 * @cores: This is the mask of the cores that may run the queue's jobs.
 * @priority: This is the share's priority.
 * @class: This follows from @priority.
 * @room: This many more jobs may leave @waiting before one ends. It starts as the number of cores,
 *	because each such job needs a set of the workspace.
 * @closed: The queue takes no more jobs.
 * @reservation: This is the queue's reservation, or NULL. A reserved queue has one core.
 * @arrival: The queue's next job is expected at this time.
 */
struct accelq_policy_queue {
	struct accelq_share *share;
	struct rb_root_cached waiting;
	struct list_head turns[ACCELQ_MAX_CORES];
	unsigned long cores;
	u8 priority;
	enum accelq_class class;
	unsigned int room;
	bool closed;
	struct accelq_reservation *reservation;
	struct accelq_arrival arrival;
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
 * @whole: This is the uncut form of the job's program.
 * @calls: This is its cut form.
 * @num_calls: This is the length of @calls, which is at least 1.
 * @user: The job runs this user's code.
 * @parts: That code could read what others left in these parts of the banks. The caller may narrow
 *	this before it adds the job.
 * @order: The queue sorts its jobs by this key.
 * @seq: Among equal keys, the queue sorts by this number, and then by when jobs were added. The
 *	caller sets it, so that a job which was held back keeps the place of its submission.
 * @node: This is in accelq_policy_queue.waiting while the job waits.
 * @link: This is in accelq_policy.parked while the job is parked.
 * @state: This tells where the job is.
 * @call: This call runs next.
 * @core: This core has the job, or had it last.
 * @preemptions: The job has given up banks that held its state this many times.
 * @arrival_ns: The job was added at this time.
 * @run_ns: Cores have spent this long on the job.
 * @reserved_ns: This much of @run_ns was spent on a reservation's budget.
 * @status: This is 0, or the error with which the job ends early.
 * @priority: This is the priority of its queue, or a higher one that it has inherited.
 * @class: This follows from @priority.
 * @yields: The job has made way this many times since its last call.
 * @shield: The job runs on the floor, so only this class and those above can preempt it; or 0.
 * @started: The job's own code has run, so it cannot run whole any more.
 * @loaded: The banks of the job's core hold its state.
 * @saved: Memory holds the job's state.
 * @overran: The job's reservation ran out of budget before the job had ended.
 */
struct accelq_policy_job {
	struct accelq_policy_queue *queue;
	const struct accelq_start *whole;
	const struct accelq_call *calls;
	u32 num_calls;
	u32 user;
	u8 parts;
	u64 order;
	u64 seq;

	struct rb_node node;
	struct list_head link;
	enum accelq_job_state state;
	u32 call;
	u32 core;
	u32 preemptions;
	u64 arrival_ns;
	u64 run_ns;
	u64 reserved_ns;
	int status;
	u8 priority;
	u8 class;
	u8 yields;
	u8 shield;
	bool started;
	bool loaded;
	bool saved;
	bool overran;
};

/**
 * struct accelq_lag - how far some jobs are behind the floor on one core
 * @jobs: This many of the jobs may use the core now.
 * @since_ns: While there are jobs, they have had the floor's rate up to this time.
 * @idle_ns: The last of the jobs ended at this time.
 */
struct accelq_lag {
	u32 jobs;
	u64 since_ns;
	u64 idle_ns;
};

/**
 * struct accelq_floor - the share of one core that starved work gets
 * @credit_ns: The floor may take this much time. A long job makes it negative.
 * @slice_end_ns: Until this time, any credit is enough to serve starved work.
 * @search_ns: No priority is searched for starved work before this time.
 * @below: Each class above the lowest has an entry, for all the jobs that it can preempt.
 * @priorities: Each priority has an entry.
 */
struct accelq_floor {
	s64 credit_ns;
	u64 slice_end_ns;
	u64 search_ns;
	struct accelq_lag below[ACCELQ_NR_CLASSES];
	struct accelq_lag priorities[ACCELQ_NR_PRIORITIES];
};

/**
 * struct accelq_policy_core - a core, as the policy sees it
 * @job: The core runs @step for this job.
 * @next: This job gets the core once @job is saved.
 * @step: This is what the core is running.
 * @span: If @step is a call, it is this span, or a single call if this is NULL.
 * @step_ns: @step began at this time.
 * @on_budget: @step is paid from the budget of the job's reservation.
 * @wake_ns: If this is not 0, the core is held idle, and must be offered again at this time.
 * @user: This user's code was the last to run on the core.
 * @dirty: These parts of the core's banks may hold anyone's data.
 * @foreign: These of the @dirty parts may hold data that is not @user's.
 * @clearing: If @step is a clearing, it clears these parts.
 * @waiting: This holds the groups with a job for the core, by priority and then by used time.
 * @armed: For each class, this counts the open queues whose jobs may come at any time.
 * @reservations: This lists the reservations on the core.
 * @tolerance_ns: They were admitted for being kept waiting this long. The caller sets this.
 * @vacated: A reservation has left since the core last had no reserved work to do.
 * @arrivals: This lists the arrivals that the core expects.
 * @num_arrivals: This is the length of @arrivals.
 * @way: The core is making way for the next job of this queue, or this is NULL.
 * @thinker: This share's last job has just ended on the core, or this is NULL.
 * @payer: While the core is held idle, that time is charged to this share, unless this is NULL.
 * @floor: This is the state of the floor.
 * @levels: The groups of each priority form a level.
 */
struct accelq_policy_core {
	struct accelq_policy_job *job;
	struct accelq_policy_job *next;
	enum accelq_step step;
	struct accelq_span *span;
	u64 step_ns;
	bool on_budget;
	u64 wake_ns;
	u32 user;
	u8 dirty;
	u8 foreign;
	u8 clearing;
	struct rb_root_cached waiting;
	unsigned int armed[ACCELQ_NR_CLASSES];
	struct list_head reservations;
	u64 tolerance_ns;
	bool vacated;
	struct list_head arrivals;
	unsigned int num_arrivals;
	struct accelq_policy_queue *way;
	struct accelq_share *thinker;
	struct accelq_share *payer;
	struct accelq_floor floor;
	struct accelq_level levels[ACCELQ_NR_PRIORITIES];
};

/**
 * struct accelq_policy - the state of one device
 * @num_cores: This many of @cores exist.
 * @clears: Entry N of this array clears the parts in the mask N. Entry 0 has no code.
 * @slowness: Code that has not run yet is expected to take this many 256ths of its bound.
 * @strict_priority: If this is 1, starved work gets no floor. sysfs writes it without the lock.
 * @parked: For each class, this lists the jobs that have left their queues but have no core, oldest
 *	first. A core takes these before any new job of their queue, so a queue never runs out of
 *	room.
 * @cores: Each core has an entry, indexed by its number.
 */
struct accelq_policy {
	unsigned int num_cores;
	const struct accelq_start *clears;
	u32 slowness;
	u32 strict_priority;
	struct list_head parked[ACCELQ_NR_CLASSES];
	struct accelq_policy_core cores[ACCELQ_MAX_CORES];
};

/* This visits each core of a mask. For one word, it is faster than find_next_bit(). */
#define for_each_core(c, mask)                                                           \
	for (unsigned long left_ = (mask); left_ && ((c) = __builtin_ctzl(left_), true); \
	     left_ &= left_ - 1)

static inline enum accelq_class accelq_class_of(u8 priority)
{
	if (priority < ACCELQ_PRIO_URGENT)
		return ACCELQ_CLASS_NORMAL;
	return priority == ACCELQ_PRIO_URGENT ? ACCELQ_CLASS_URGENT : ACCELQ_CLASS_CRITICAL;
}

static inline u8 accelq_policy_priority(const struct accelq_policy_queue *queue)
{
	return queue->priority;
}

/* Returns the lowest class that can take a core from the job. */
static inline unsigned int accelq_job_guard(const struct accelq_policy_job *job)
{
	return job->shield > job->class ? job->shield : job->class + 1;
}

static inline bool accelq_core_runs_long(const struct accelq_policy_core *core)
{
	return core->step == ACCELQ_STEP_WHOLE || core->span;
}

/* Returns which of @parts the core must clear before it runs code of @user that could see them. */
static inline u8 accelq_must_clear(const struct accelq_policy_core *core, u32 user, u8 parts)
{
	if (user == ACCELQ_USER_ROOT)
		return 0;
	return parts & (user == core->user ? core->foreign : core->dirty);
}

static inline u8 accelq_arrival_parts(const struct accelq_arrival *arrival)
{
	return arrival->parts ?: ACCELQ_ALL_PARTS;
}

static inline struct accelq_policy_job *accelq_queue_first(const struct accelq_policy_queue *queue)
{
	struct rb_node *first = rb_first_cached(&queue->waiting);

	return first ? rb_entry(first, struct accelq_policy_job, node) : NULL;
}

#endif /* ACCELQ_POLICY_TYPES_H */
