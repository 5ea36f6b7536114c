// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file decides what a core does next. Reserved jobs within their budgets come first
 * (budgets.c), and then the best of the others (shares.c), unless starved work is due (floor.c).
 * The core then makes the longest start that it can afford, or makes way for a job that is about to
 * come (arrivals.c).
 *
 * Nothing here sleeps or allocates.
 */
#include <linux/string.h>

#include "driver/policy/budgets.h"
#include "driver/policy/floor.h"
#include "driver/policy/policy.h"
#include "driver/policy/shares.h"

/* A job whose next call never fits between the expected arrivals runs it after this many tries. */
#define ACCELQ_MAX_YIELDS 16

void accelq_policy_init(struct accelq_policy *policy, unsigned int num_cores,
			const struct accelq_start *clears)
{
	unsigned int i;

	memset(policy, 0,
	       offsetof(struct accelq_policy, cores) + num_cores * sizeof(*policy->cores));
	policy->num_cores = num_cores;
	policy->clears = clears;
	policy->slowness = ACCELQ_AS_ESTIMATED;
	for (i = 0; i < ACCELQ_NR_CLASSES; i++)
		INIT_LIST_HEAD(&policy->parked[i]);
	for (i = 0; i < num_cores; i++) {
		policy->cores[i].dirty = ACCELQ_ALL_PARTS;
		INIT_LIST_HEAD(&policy->cores[i].reservations);
		INIT_LIST_HEAD(&policy->cores[i].arrivals);
	}
}

void accelq_policy_group_init(struct accelq_policy *policy, struct accelq_group *group, u8 priority,
			      u32 user)
{
	accelq_shares_init_group(policy, group, priority, user);
}

void accelq_policy_share_init(struct accelq_policy *policy, struct accelq_share *share,
			      struct accelq_group *group)
{
	accelq_shares_init_share(policy, share, group);
}

/*
 * Queues and jobs
 */

/* A queue with a @reservation must have one core, to which that reservation has been admitted. */
void accelq_policy_queue_open(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			      struct accelq_share *share, unsigned long cores,
			      struct accelq_reservation *reservation)
{
	unsigned int c;

	*queue = (struct accelq_policy_queue){ .share = share,
					       .cores = cores,
					       .priority = share->group->cores[0].entity.priority,
					       .reservation = reservation,
					       .arrival.user = share->group->user };
	queue->class = accelq_class_of(queue->priority);
	INIT_LIST_HEAD(&queue->arrival.link);
	for_each_core(c, cores) {
		queue->room++;
		if (reservation)
			list_add_tail(&reservation->link, &policy->cores[c].reservations);
		else
			policy->cores[c].armed[queue->class]++;
	}
	if (reservation) {
		reservation->queue = queue;
		/* Nothing says yet how many jobs a period has. */
		reservation->jobs = UINT_MAX;
	}
}

/* No job may be added to a closed queue. Its jobs go on until they end or are cancelled. */
void accelq_policy_queue_close(struct accelq_policy *policy, struct accelq_policy_queue *queue)
{
	unsigned int c;

	queue->closed = true;
	accelq_arrival_forget(policy, queue);
	for (c = 0; c < policy->num_cores; c++) {
		if (policy->cores[c].thinker == queue->share)
			policy->cores[c].thinker = NULL;
		if (policy->cores[c].payer == queue->share)
			policy->cores[c].payer = NULL;
	}

	for_each_core(c, queue->cores) {
		struct accelq_policy_core *core = &policy->cores[c];

		if (queue->reservation) {
			core->vacated = true;
			list_del(&queue->reservation->link);
		} else {
			core->armed[queue->class]--;
		}
	}
}

/*
 * Tells whether one of the queue's @online cores is clear of the long starts that began before the
 * queue was opened, and that its first job would have to wait for. A reservation also waits until
 * the others have caught up with the time that they gave to one that has left.
 */
bool accelq_policy_queue_ready(const struct accelq_policy *policy,
			       const struct accelq_policy_queue *queue, unsigned long online)
{
	unsigned int c;

	for_each_core(c, queue->cores & online) {
		const struct accelq_policy_core *core = &policy->cores[c];

		if (queue->reservation)
			return !accelq_core_runs_long(core) && !(core->vacated && core->on_budget);
		if (!accelq_core_runs_long(core) || core->job->class >= queue->class)
			return true;
	}
	return !(queue->cores & online);
}

void accelq_policy_job_init(struct accelq_policy_job *job, struct accelq_policy_queue *queue,
			    const struct accelq_start *whole, const struct accelq_call *calls,
			    u32 num_calls, u32 user, u64 order)
{
	/* Assigning the whole structure would call memset(), which costs several times as much. */
	job->queue = queue;
	job->whole = whole;
	job->calls = calls;
	job->num_calls = num_calls;
	job->user = user;
	job->parts = ACCELQ_ALL_PARTS;
	job->order = order;
	job->seq = 0;
	job->state = ACCELQ_JOB_OUTSIDE;
	job->call = 0;
	job->core = 0;
	job->preemptions = 0;
	job->arrival_ns = 0;
	job->run_ns = 0;
	job->reserved_ns = 0;
	job->status = 0;
	job->priority = queue->priority;
	job->class = queue->class;
	job->yields = 0;
	job->shield = 0;
	job->started = false;
	job->loaded = false;
	job->saved = true;
	job->overran = false;
}

/* Takes a job out of its queue. */
static __always_inline void accelq_take(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	accelq_shares_remove(policy, job);
	job->queue->room--;
	if (job->queue->reservation)
		job->queue->reservation->job = job;
}

static void accelq_park(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	job->preemptions += job->loaded;
	job->loaded = false;
	job->state = ACCELQ_JOB_PARKED;
	list_add_tail(&job->link, &policy->parked[job->class]);
}

/* Raises the priority of a job that is not in its queue's tree. */
static void accelq_raise(struct accelq_policy *policy, struct accelq_policy_job *job, u8 priority)
{
	if (priority <= job->priority)
		return;

	job->priority = priority;
	job->class = accelq_class_of(priority);
	if (job->state == ACCELQ_JOB_PARKED)
		list_move_tail(&job->link, &policy->parked[job->class]);
}

/* Raises the jobs that have left a queue, since its first job cannot start before one ends. */
static void accelq_raise_taken(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			       u8 priority)
{
	struct accelq_policy_job *job, *tmp;
	unsigned int c;

	for (unsigned int rank = queue->class; rank <= accelq_class_of(priority); rank++)
		list_for_each_entry_safe(job, tmp, &policy->parked[rank], link)
			if (job->queue == queue)
				accelq_raise(policy, job, priority);

	for_each_core(c, queue->cores) {
		struct accelq_policy_core *core = &policy->cores[c];

		if (core->job && core->job->queue == queue)
			accelq_raise(policy, core->job, priority);
		if (core->next && core->next->queue == queue)
			accelq_raise(policy, core->next, priority);
	}
}

/* Parks a queue's jobs that have inherited a priority, so that cores find them in their class. */
static __always_inline void accelq_promote(struct accelq_policy *policy,
					   struct accelq_policy_queue *queue)
{
	struct accelq_policy_job *job;

	while ((job = accelq_queue_first(queue)) && job->priority > queue->priority) {
		if (!queue->room) {
			accelq_raise_taken(policy, queue, job->priority);
			return;
		}
		accelq_take(policy, job);
		accelq_park(policy, job);
	}
}

/* The caller then offers each idle core of the job's queue to accelq_policy_next(). */
void accelq_policy_add(struct accelq_policy *policy, struct accelq_policy_job *job, u64 now)
{
	struct accelq_policy_queue *queue = job->queue;
	struct accelq_share *share = queue->share;

	if (!share->jobs++ && share->ended_ns)
		share->think_ns = now - share->ended_ns;
	job->state = ACCELQ_JOB_WAITING;
	job->arrival_ns = now;
	if (accelq_arrival_rank(queue)) {
		queue->arrival.user = job->user;
		queue->arrival.parts |= job->parts;
		queue->arrival.awaited = false;
		if (queue->reservation || !list_empty(&queue->arrival.link))
			accelq_arrival_note(policy, queue, now);
	}
	if (queue->reservation)
		accelq_budget_add(queue->reservation);
	if (accelq_floor_covers(queue))
		accelq_floor_add(policy, job, now);
	accelq_shares_add(policy, job);
	if (job->priority > queue->priority)
		accelq_promote(policy, queue);
}

/*
 * Lets a job run at @priority until it ends, because a job of that priority waits for it. The job
 * need not have been added yet. The caller then offers each idle core of the job's queue.
 */
void accelq_policy_inherit(struct accelq_policy *policy, struct accelq_policy_job *job, u8 priority)
{
	if (job->state != ACCELQ_JOB_WAITING) {
		accelq_raise(policy, job, priority);
	} else if (priority > job->priority) {
		accelq_shares_remove(policy, job);
		accelq_raise(policy, job, priority);
		accelq_shares_add(policy, job);
		accelq_promote(policy, job->queue);
	}
}

static __always_inline struct accelq_policy_job *accelq_end(struct accelq_policy *policy,
							    struct accelq_policy_job *job, u64 now)
{
	struct accelq_policy_queue *queue = job->queue;
	struct accelq_share *share = queue->share;

	if (job->state == ACCELQ_JOB_ON_CORE)
		policy->cores[job->core].job = NULL;
	queue->room += job->state != ACCELQ_JOB_WAITING;
	job->state = ACCELQ_JOB_OUTSIDE;
	share->jobs--;
	share->ended_ns = now;
	share->run_ns = job->run_ns;
	if (queue->reservation)
		accelq_budget_remove(queue->reservation, job);
	if (accelq_floor_covers(queue))
		accelq_floor_remove(policy, job, now);
	if (job->run_ns > job->reserved_ns)
		accelq_shares_charge(policy, share, job->core, job->run_ns - job->reserved_ns);
	accelq_promote(policy, queue);
	return job;
}

/**
 * accelq_policy_cancel() - end a job early
 * @policy: This is the state of the device's policy.
 * @job: This job must have been added.
 * @status: The job ends with this negative errno.
 * @now: This is the current time.
 *
 * Return: true if this ended it; false if it had ended, or ends with its current start.
 */
bool accelq_policy_cancel(struct accelq_policy *policy, struct accelq_policy_job *job, int status,
			  u64 now)
{
	switch (job->state) {
	case ACCELQ_JOB_OUTSIDE:
		return false;
	case ACCELQ_JOB_ON_CORE:
		job->status = job->status ?: status;
		return false;
	case ACCELQ_JOB_WAITING:
		accelq_shares_remove(policy, job);
		break;
	case ACCELQ_JOB_PARKED:
		list_del(&job->link);
		break;
	case ACCELQ_JOB_NEXT:
		policy->cores[job->core].next = NULL;
		break;
	}
	job->status = status;
	accelq_end(policy, job, now);
	return true;
}

/*
 * Which job has a core
 */

/*
 * Lets other cores have the job that core @c has claimed, if any, because its start may not end
 * soon. The caller then offers each idle core.
 */
void accelq_policy_unclaim(struct accelq_policy *policy, unsigned int c)
{
	struct accelq_policy_core *core = &policy->cores[c];

	if (core->next)
		accelq_park(policy, core->next);
	core->next = NULL;
}

/* Claiming a job before saving another keeps one waiting job from preempting several cores. */
static __always_inline void accelq_claim(struct accelq_policy *policy, unsigned int c,
					 struct accelq_policy_job *job)
{
	if (job->state == ACCELQ_JOB_PARKED)
		list_del(&job->link);
	else
		accelq_take(policy, job);

	accelq_policy_unclaim(policy, c);
	policy->cores[c].next = job;
	job->state = ACCELQ_JOB_NEXT;
	job->core = c;
}

/* Returns the best job that core @c may run, of class @lowest or above, or NULL. */
static struct accelq_policy_job *accelq_best(struct accelq_policy *policy, unsigned int c,
					     int lowest)
{
	struct rb_node *first = rb_first_cached(&policy->cores[c].waiting);
	int waiting = first ? rb_entry(first, struct accelq_entity, node)->priority : -1;

	if (!first && list_empty(&policy->parked[ACCELQ_CLASS_NORMAL]) &&
	    list_empty(&policy->parked[ACCELQ_CLASS_URGENT]) &&
	    list_empty(&policy->parked[ACCELQ_CLASS_CRITICAL]))
		return NULL;

	for (int rank = ACCELQ_NR_CLASSES - 1; rank >= lowest; rank--) {
		struct accelq_policy_job *job;

		list_for_each_entry(job, &policy->parked[rank], link) {
			/*
			 * A job that is here only by inheritance does not pass a higher priority.
			 */
			bool lent = !job->started && job->priority > job->queue->priority;

			if ((job->queue->cores >> c & 1) && (!lent || job->priority >= waiting))
				return job;
		}
		if (!first || (int)accelq_class_of(waiting) != rank)
			continue;

		/*
		 * A queue lacks room only while a core saves one of its jobs for another of them.
		 */
		job = accelq_shares_first_of(first, c);
		return job->queue->room ? job : NULL;
	}
	return NULL;
}

/* Tells whether a free core should wait for its thinker's next job instead of taking @job. */
static bool accelq_awaits_thinker(struct accelq_policy *policy, unsigned int c,
				  const struct accelq_policy_job *job, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	const struct accelq_share *thinker = core->thinker;
	u64 until;

	if (!thinker || thinker->jobs || job->state != ACCELQ_JOB_WAITING)
		return false;

	until = thinker->ended_ns + (accelq_shares_patience(thinker, job->queue->share, c) ?:
					     accelq_floor_patience(core, job, now));
	core->wake_ns = now < until ? until : 0;
	core->payer = core->thinker;
	return core->wake_ns;
}

/* Claims an unreserved job, if one is better than the job that has the core. */
static void accelq_choose(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	unsigned int lowest = core->way ? accelq_arrival_rank(core->way) : ACCELQ_CLASS_NORMAL;
	struct accelq_policy_job *holder, *job, *starved = NULL;

	/* A claim lapses with the budget that backed it, or when the core's job inherits. */
	if (core->next && core->job && core->next->class < accelq_job_guard(core->job))
		accelq_policy_unclaim(policy, c);

	holder = core->next ?: core->job;
	if (holder)
		lowest = max(lowest, accelq_job_guard(holder));
	job = accelq_best(policy, c, lowest);
	if (!job)
		return;

	if (accelq_floor_is_due(&core->floor, job, now) && !READ_ONCE(policy->strict_priority))
		starved = accelq_floor_pick(policy, c, holder, job, now);
	if (starved ? starved == holder : !holder && accelq_awaits_thinker(policy, c, job, now))
		return;

	job = starved ?: job;
	if (!starved)
		accelq_floor_trim(&core->floor);
	if (job->state == ACCELQ_JOB_WAITING)
		accelq_shares_serve(policy, c, job->queue);
	accelq_claim(policy, c, job);
}

/*
 * What a core does for its job
 */

/* Tells whether the core's job may run @start, which is longer than a call and ends with @last. */
static __always_inline bool accelq_affords(struct accelq_policy *policy, unsigned int c,
					   const struct accelq_start *start, u32 last, u64 now)
{
	const struct accelq_policy_core *core = &policy->cores[c];
	const struct accelq_policy_job *job = core->job;
	u64 end_ns, worst_ns;

	if (!core->on_budget) {
		for (int rank = job->class + 1; rank < ACCELQ_NR_CLASSES; rank++)
			if (core->armed[rank])
				return false;
		if (list_empty(&core->reservations) && !core->num_arrivals)
			return true;
	} else if (list_is_singular(&core->reservations)) {
		/* A lone reservation endangers no deadline, and it repays an overrun. */
		s64 least_ns = start->took_ns ?: accelq_bound_ns(start) / 2;

		return least_ns <= job->queue->reservation->left_ns;
	}

	end_ns = now + accelq_predict_ns(policy, start);
	worst_ns = accelq_worst_ns(policy, start);
	if (core->on_budget ? (s64)worst_ns > accelq_budget_firm_ns(job->queue->reservation) :
			      !!accelq_arrival_in_the_way(policy, c, end_ns, last))
		return false;

	worst_ns += now + accelq_worst_ns(policy, &job->calls[last].save);
	return accelq_budget_tolerates(core, end_ns, worst_ns, now);
}

/* Returns the next step of the job that has the core. */
static enum accelq_step accelq_advance(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *job = core->job;
	struct accelq_span *span = job->calls[job->call].span;

	if (!job->loaded) {
		core->clearing = accelq_must_clear(core, job->user, job->parts);
		if (core->clearing)
			return ACCELQ_STEP_CLEAR;

		/* Root's data is no one else's either, so whoever comes after root clears. */
		if (core->user != job->user)
			core->foreign = core->dirty;
		core->user = job->user;
		core->dirty = ACCELQ_ALL_PARTS;
		job->loaded = true;
		if (job->calls[job->call].restore.size)
			return ACCELQ_STEP_RESTORE;
	}

	if (!job->started) {
		job->started = true;
		if (accelq_affords(policy, c, job->whole, job->num_calls - 1, now))
			return ACCELQ_STEP_WHOLE;
	}
	while (span && !accelq_affords(policy, c, &span->run, job->call + span->num_calls - 1, now))
		span = span->shorter;
	core->span = span;
	return ACCELQ_STEP_CALL;
}

/* Tells whether the core must make way, instead of running its job's next call. */
static bool accelq_must_make_way(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *job = core->job;
	u64 end_ns = now + accelq_predict_ns(policy, &job->calls[job->call].run);
	struct accelq_policy_queue *way;

	if (core->way && accelq_arrival_rank(core->way) > job->class)
		return true;
	if (job->yields == ACCELQ_MAX_YIELDS)
		return false;

	if (!job->loaded) {
		u8 parts = accelq_must_clear(core, job->user, job->parts);

		end_ns += accelq_predict_ns(policy, &policy->clears[parts]) +
			  accelq_predict_ns(policy, &job->calls[job->call].restore);
	}
	way = accelq_arrival_in_the_way(policy, c, end_ns, job->call);
	if (!way)
		return false;

	core->way = way;
	way->arrival.awaited = true;
	job->yields++;
	return true;
}

/* Saves the core's job, clears the banks if the expected job will need that, and then idles. */
static enum accelq_step accelq_make_way(struct accelq_policy *policy, unsigned int c)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *job = core->job;

	if (!job->saved)
		return ACCELQ_STEP_SAVE;

	core->clearing = accelq_must_clear(core, core->way->arrival.user,
					   accelq_arrival_parts(&core->way->arrival));
	if (core->clearing) {
		job->preemptions += job->loaded;
		job->loaded = false;
		return ACCELQ_STEP_CLEAR;
	}
	accelq_park(policy, job);
	core->job = NULL;
	return ACCELQ_STEP_IDLE;
}

static enum accelq_step accelq_decide(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];

	if (core->next)
		return ACCELQ_STEP_SAVE;
	if (!core->job)
		return ACCELQ_STEP_IDLE;
	if (core->num_arrivals && !core->on_budget && accelq_must_make_way(policy, c, now))
		return accelq_make_way(policy, c);
	return accelq_advance(policy, c, now);
}

/* A hold is charged to the process that it was for, and is time that starved work has lost. */
static void accelq_end_hold(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	u64 held_ns = min(now, core->wake_ns) - core->step_ns;

	core->wake_ns = 0;
	core->floor.credit_ns += held_ns / (ACCELQ_FLOOR_PARTS - 1);
	if (core->payer && held_ns)
		accelq_shares_charge(policy, core->payer, c, held_ns);
}

/**
 * accelq_policy_next() - decide what a core that is not running does
 * @policy: This is the state of the device's policy.
 * @c: This is the core's number.
 * @now: This is the current time.
 *
 * This may park a job, so the caller then offers each other idle core too. If the core is to be
 * idle and its wake_ns is set, the caller offers it again at that time.
 *
 * Return: the step, which the caller must start for the core's job.
 */
enum accelq_step accelq_policy_next(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *reserved = NULL;
	u64 renewal_ns = ACCELQ_NEVER;

	if (core->wake_ns)
		accelq_end_hold(policy, c, now);
	if (core->num_arrivals)
		accelq_arrivals_expire(policy, c, now);
	if (!list_empty(&core->reservations))
		reserved = accelq_budget_pick(core, now, &renewal_ns);

	if (!reserved)
		accelq_choose(policy, c, now);
	else if (reserved == core->job)
		accelq_policy_unclaim(policy, c);
	else if (reserved != core->next)
		accelq_claim(policy, c, reserved);

	if (core->next && (!core->job || core->job->saved)) {
		if (core->job)
			accelq_park(policy, core->job);
		core->job = core->next;
		core->job->state = ACCELQ_JOB_ON_CORE;
		core->next = NULL;
	}
	if (!core->wake_ns)
		core->thinker = NULL;

	core->vacated &= !!reserved;
	core->on_budget = reserved && reserved == core->job;
	core->step = accelq_decide(policy, c, now);
	core->step_ns = now;
	if (core->step == ACCELQ_STEP_IDLE && core->way && !core->wake_ns) {
		core->wake_ns = core->way->arrival.late_ns;
		core->payer = core->way->share;
	}
	core->wake_ns = min(core->wake_ns, renewal_ns);
	return core->step;
}

/* Charges the step that has just ended, and leaves the core idle. */
static void accelq_account(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	u64 elapsed_ns = now - core->step_ns;
	struct accelq_policy_job *job = core->job;

	job->run_ns += elapsed_ns;
	if (!core->on_budget) {
		accelq_floor_charge(policy, c, elapsed_ns, now);
	} else {
		job->reserved_ns += elapsed_ns;
		core->floor.credit_ns += elapsed_ns / (ACCELQ_FLOOR_PARTS - 1);
		accelq_budget_charge(core, elapsed_ns);
	}
	core->step = ACCELQ_STEP_IDLE;
	core->span = NULL;
}

/**
 * accelq_policy_finish() - record that a core's start has ended
 * @policy: This is the state of the device's policy.
 * @c: This is the core's number, which the caller then passes to accelq_policy_next().
 * @now: This is the current time.
 *
 * Return: the core's job if that has ended too, or NULL.
 */
struct accelq_policy_job *accelq_policy_finish(struct accelq_policy *policy, unsigned int c,
					       u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *job = core->job;

	switch (core->step) {
	case ACCELQ_STEP_WHOLE:
		job->call = job->num_calls;
		break;
	case ACCELQ_STEP_CALL:
		job->call += core->span ? core->span->num_calls : 1;
		job->saved = !job->calls[job->call - 1].save.size;
		job->yields = 0;
		break;
	case ACCELQ_STEP_SAVE:
		job->saved = true;
		break;
	case ACCELQ_STEP_CLEAR:
		core->dirty &= ~core->clearing;
		core->foreign &= ~core->clearing;
		break;
	default:
		break;
	}
	accelq_account(policy, c, now);

	/* A cancellation that comes too late to save any work does not spoil the result. */
	if (job->call == job->num_calls)
		job->status = 0;
	else if (!job->status)
		return NULL;

	/* The share of a closed queue may be freed at any moment, so the core must not keep it. */
	core->thinker = job->queue->closed ? NULL : job->queue->share;
	return accelq_end(policy, job, now);
}

/**
 * accelq_policy_abort() - record that a core's start will never end
 * @policy: This is the state of the device's policy.
 * @c: This is the core's number. The caller then offers each idle core that still works.
 * @status: The core's job ends with this status.
 * @now: This is the current time.
 *
 * Return: that job.
 */
struct accelq_policy_job *accelq_policy_abort(struct accelq_policy *policy, unsigned int c,
					      int status, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];

	accelq_policy_unclaim(policy, c);
	core->step = ACCELQ_STEP_IDLE;
	core->span = NULL;
	core->on_budget = false;
	core->job->run_ns += now - core->step_ns;
	core->job->status = status;
	return accelq_end(policy, core->job, now);
}
