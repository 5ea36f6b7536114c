// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scheduling policy deals with fair shares, then with queues, and then with what a core does
 * next. Nothing here sleeps or allocates, and no call costs more than a few tree operations for
 * each core.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#include "driver/policy/policy.h"

/* Time spent on other cores puts a share at most this far behind its rivals on one core. */
#define ACCELQ_MAX_LEAD_NS 20000000ULL

#define for_each_core(c, mask)                                        \
	for ((c) = accelq_next_core(mask, 0); (c) < ACCELQ_MAX_CORES; \
	     (c) = accelq_next_core(mask, (c) + 1))

static unsigned int accelq_next_core(unsigned long mask, unsigned int from)
{
	return __builtin_ctzl((mask | 1UL << ACCELQ_MAX_CORES) >> from << from);
}

void accelq_policy_init(struct accelq_policy *policy, unsigned int num_cores)
{
	unsigned int i;

	memset(policy, 0, sizeof(*policy));
	policy->num_cores = num_cores;
	for (i = 0; i < ACCELQ_NR_CLASSES; i++)
		INIT_LIST_HEAD(&policy->parked[i]);
	for (i = 0; i < num_cores; i++)
		policy->cores[i].banks = ACCELQ_BANKS_UNKNOWN;
}

static enum accelq_class accelq_class_of(u8 priority)
{
	if (priority < ACCELQ_PRIO_URGENT)
		return ACCELQ_CLASS_NORMAL;
	return priority == ACCELQ_PRIO_URGENT ? ACCELQ_CLASS_URGENT : ACCELQ_CLASS_CRITICAL;
}

/*
 * Shares
 *
 * Each core serves the highest priority first, and there the process that has used the least device
 * time. Each core keeps its own scale for that time, because core masks let the cores' clocks
 * advance at different rates.
 */

void accelq_policy_share_init(struct accelq_policy *policy, struct accelq_share *share, u8 priority)
{
	unsigned int c;

	for (c = 0; c < policy->num_cores; c++) {
		struct accelq_entity *entity = &share->entities[c];

		INIT_LIST_HEAD(&entity->queues);
		entity->priority = priority;
		entity->used_ns = policy->cores[c].levels[priority].debt_ns;
	}
}

static void accelq_entity_insert(struct accelq_policy_core *core, struct accelq_entity *entity)
{
	struct rb_node **link = &core->waiting.rb_root.rb_node, *parent = NULL;
	bool first = true;

	while (*link) {
		const struct accelq_entity *other = rb_entry(*link, struct accelq_entity, node);
		bool before = entity->priority == other->priority ?
				      entity->used_ns < other->used_ns :
				      entity->priority > other->priority;

		parent = *link;
		link = before ? &parent->rb_left : &parent->rb_right;
		first &= before;
	}
	rb_link_node(&entity->node, parent, link);
	rb_insert_color_cached(&entity->node, &core->waiting, first);
}

/*
 * Time on one core counts on all of them, since it is the device that is shared.
 * The cap keeps a process that had other cores to itself from owing that time
 * for ever; it leaves room for a job of this length on each core.
 */
static void accelq_share_charge(struct accelq_policy *policy, struct accelq_share *share,
				unsigned int ran_on, u64 ns)
{
	u64 max_lead = ACCELQ_MAX_LEAD_NS + policy->num_cores * ns;
	unsigned int c;

	for (c = 0; c < policy->num_cores; c++) {
		struct accelq_policy_core *core = &policy->cores[c];
		struct accelq_entity *entity = &share->entities[c];
		struct accelq_level *level = &core->levels[entity->priority];

		if (c != ran_on && entity->used_ns > level->clock_ns + max_lead)
			continue;

		entity->used_ns += ns;
		/* Newcomers inherit this, so reopening or forking for each job gains nothing. */
		level->debt_ns = max(level->debt_ns, entity->used_ns);
		if (!list_empty(&entity->queues)) {
			rb_erase_cached(&entity->node, &core->waiting);
			accelq_entity_insert(core, entity);
		}
	}
}

/*
 * Queues
 */

void accelq_policy_queue_open(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			      struct accelq_share *share, unsigned long cores)
{
	unsigned int c;

	queue->share = share;
	queue->waiting = RB_ROOT_CACHED;
	queue->cores = cores;
	queue->class = accelq_class_of(share->entities[0].priority);
	for_each_core(c, cores)
		policy->cores[c].armed[queue->class]++;
}

/* No job may be added to a closed queue. Its jobs go on until they end or are cancelled. */
void accelq_policy_queue_close(struct accelq_policy *policy, struct accelq_policy_queue *queue)
{
	unsigned int c;

	for_each_core(c, queue->cores)
		policy->cores[c].armed[queue->class]--;
}

/* Tells whether the uncut jobs that began before @queue was opened are out of its way. */
bool accelq_policy_queue_ready(const struct accelq_policy *policy,
			       const struct accelq_policy_queue *queue)
{
	unsigned int c;

	for_each_core(c, queue->cores) {
		const struct accelq_policy_core *core = &policy->cores[c];

		if (core->step == ACCELQ_STEP_WHOLE && core->job->queue->class < queue->class)
			return false;
	}
	return true;
}

static void accelq_queue_activate(struct accelq_policy *policy, struct accelq_policy_queue *queue)
{
	unsigned int c;

	for_each_core(c, queue->cores) {
		struct accelq_policy_core *core = &policy->cores[c];
		struct accelq_entity *entity = &queue->share->entities[c];

		if (list_empty(&entity->queues)) {
			/* Idle time earns no credit. */
			entity->used_ns =
				max(entity->used_ns, core->levels[entity->priority].clock_ns);
			accelq_entity_insert(core, entity);
		}
		list_add_tail(&queue->turns[c], &entity->queues);
	}
}

static void accelq_queue_remove(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	struct accelq_policy_queue *queue = job->queue;
	unsigned int c;

	rb_erase_cached(&job->node, &queue->waiting);
	if (rb_first_cached(&queue->waiting))
		return;

	for_each_core(c, queue->cores) {
		struct accelq_entity *entity = &queue->share->entities[c];

		list_del(&queue->turns[c]);
		if (list_empty(&entity->queues))
			rb_erase_cached(&entity->node, &policy->cores[c].waiting);
	}
}

void accelq_policy_job_init(struct accelq_policy_job *job, struct accelq_policy_queue *queue,
			    const struct accelq_call *calls, u32 num_calls, u32 user, u64 order)
{
	*job = (struct accelq_policy_job){
		.queue = queue,
		.calls = calls,
		.num_calls = num_calls,
		.user = user,
		.order = order,
		.saved = true,
	};
}

/* The caller then offers each idle core of the job's queue to accelq_policy_next(). */
void accelq_policy_add(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	struct accelq_policy_queue *queue = job->queue;
	struct rb_node **link = &queue->waiting.rb_root.rb_node, *parent = NULL;
	bool first = true;

	job->state = ACCELQ_JOB_WAITING;
	if (!*link)
		accelq_queue_activate(policy, queue);

	while (*link) {
		const struct accelq_policy_job *other =
			rb_entry(*link, struct accelq_policy_job, node);
		bool before = job->order == other->order ? job->seq < other->seq :
							   job->order < other->order;

		parent = *link;
		link = before ? &parent->rb_left : &parent->rb_right;
		first &= before;
	}
	rb_link_node(&job->node, parent, link);
	rb_insert_color_cached(&job->node, &queue->waiting, first);
}

/*
 * Cores
 */

static struct accelq_policy_job *accelq_take_new(struct accelq_policy *policy, unsigned int c,
						 struct accelq_entity *entity)
{
	struct accelq_level *level = &policy->cores[c].levels[entity->priority];
	struct list_head *turn = entity->queues.next;
	struct accelq_policy_queue *queue;
	struct accelq_policy_job *job;

	level->clock_ns = max(level->clock_ns, entity->used_ns);

	queue = container_of(turn - c, struct accelq_policy_queue, turns[0]);
	job = rb_entry(rb_first_cached(&queue->waiting), struct accelq_policy_job, node);
	list_move_tail(turn, &entity->queues);
	accelq_queue_remove(policy, job);
	return job;
}

/* Takes the best job that core @c may run, of class @lowest or above. */
static struct accelq_policy_job *accelq_take(struct accelq_policy *policy, unsigned int c,
					     int lowest)
{
	struct rb_node *first = rb_first_cached(&policy->cores[c].waiting);
	struct accelq_entity *entity = rb_entry_safe(first, struct accelq_entity, node);
	struct accelq_policy_job *job;
	int rank;

	for (rank = ACCELQ_NR_CLASSES - 1; rank >= lowest; rank--) {
		list_for_each_entry(job, &policy->parked[rank], link) {
			if (job->queue->cores >> c & 1) {
				list_del(&job->link);
				return job;
			}
		}
		if (entity && (int)accelq_class_of(entity->priority) == rank)
			return accelq_take_new(policy, c, entity);
	}
	return NULL;
}

static void accelq_park(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	job->preemptions += job->loaded;
	job->loaded = false;
	job->state = ACCELQ_JOB_PARKED;
	list_add_tail(&job->link, &policy->parked[job->queue->class]);
}

static bool accelq_could_be_preempted(const struct accelq_policy_core *core,
				      const struct accelq_policy_job *job)
{
	int rank;

	for (rank = job->queue->class + 1; rank < ACCELQ_NR_CLASSES; rank++)
		if (core->armed[rank])
			return true;
	return false;
}

/* Returns the next step of the job that has the core. */
static enum accelq_step accelq_advance(struct accelq_policy_core *core,
				       struct accelq_policy_job *job)
{
	if (!job->loaded) {
		if (job->user != ACCELQ_USER_ROOT && core->banks != job->user &&
		    core->banks != ACCELQ_BANKS_CLEAN)
			return ACCELQ_STEP_CLEAR;

		/* Root's data is no one else's either, so whoever comes after root clears. */
		core->banks = job->user;
		job->loaded = true;
		if (job->calls[job->call].restore.size)
			return ACCELQ_STEP_RESTORE;
	}

	if (!job->started) {
		job->started = true;
		if (!accelq_could_be_preempted(core, job))
			return ACCELQ_STEP_WHOLE;
	}
	return ACCELQ_STEP_CALL;
}

/**
 * accelq_policy_next() - decide what a core that is not running does
 * @policy: the state of the device's policy
 * @c: the core
 *
 * This may park a job, so the caller then offers each other idle core too.
 *
 * Return: the step, which the caller must start for the core's job.
 */
enum accelq_step accelq_policy_next(struct accelq_policy *policy, unsigned int c)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *holder = core->next ?: core->job;
	struct accelq_policy_job *better;

	/* Claiming before saving keeps one waiting job from preempting several cores. */
	better = accelq_take(policy, c, holder ? holder->queue->class + 1 : ACCELQ_CLASS_NORMAL);
	if (better) {
		if (core->next)
			accelq_park(policy, core->next);
		core->next = better;
		better->state = ACCELQ_JOB_NEXT;
		better->core = c;
	}

	if (core->next && (!core->job || core->job->saved)) {
		if (core->job)
			accelq_park(policy, core->job);
		core->job = core->next;
		core->job->state = ACCELQ_JOB_ON_CORE;
		core->next = NULL;
	}

	if (core->next)
		core->step = ACCELQ_STEP_SAVE;
	else if (core->job)
		core->step = accelq_advance(core, core->job);
	return core->step;
}

static struct accelq_policy_job *accelq_end(struct accelq_policy *policy,
					    struct accelq_policy_job *job)
{
	if (job->state == ACCELQ_JOB_ON_CORE)
		policy->cores[job->core].job = NULL;
	job->state = ACCELQ_JOB_OUTSIDE;
	if (job->run_ns)
		accelq_share_charge(policy, job->queue->share, job->core, job->run_ns);
	return job;
}

/**
 * accelq_policy_finish() - record that a core's start has ended
 * @policy: the state of the device's policy
 * @c: the core, which the caller then passes to accelq_policy_next()
 * @elapsed_ns: how long the start took
 *
 * Return: the core's job if that has ended too, or NULL.
 */
struct accelq_policy_job *accelq_policy_finish(struct accelq_policy *policy, unsigned int c,
					       u64 elapsed_ns)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *job = core->job;

	switch (core->step) {
	case ACCELQ_STEP_WHOLE:
		job->call = job->num_calls;
		break;
	case ACCELQ_STEP_CALL:
		job->saved = !job->calls[job->call++].save.size;
		break;
	case ACCELQ_STEP_SAVE:
		job->saved = true;
		break;
	case ACCELQ_STEP_CLEAR:
		core->banks = ACCELQ_BANKS_CLEAN;
		break;
	default:
		break;
	}
	core->step = ACCELQ_STEP_IDLE;
	job->run_ns += elapsed_ns;

	/* A cancellation that comes too late to save any work does not spoil the result. */
	if (job->call == job->num_calls)
		job->status = 0;
	else if (!job->status)
		return NULL;
	return accelq_end(policy, job);
}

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

/**
 * accelq_policy_abort() - record that a core's start will never end
 * @policy: the state of the device's policy
 * @c: the core; the caller then offers each idle core that still works
 * @elapsed_ns: how long the start was given
 * @status: what its job ends with
 *
 * Return: that job.
 */
struct accelq_policy_job *accelq_policy_abort(struct accelq_policy *policy, unsigned int c,
					      u64 elapsed_ns, int status)
{
	struct accelq_policy_core *core = &policy->cores[c];

	accelq_policy_unclaim(policy, c);
	core->step = ACCELQ_STEP_IDLE;
	core->job->run_ns += elapsed_ns;
	core->job->status = status;
	return accelq_end(policy, core->job);
}

/**
 * accelq_policy_cancel() - end a job early
 * @policy: the state of the device's policy
 * @job: a job that was added
 * @status: the status that the job ends with, a negative errno
 *
 * Return: true if this ended it; false if it had ended, or ends with its current start.
 */
bool accelq_policy_cancel(struct accelq_policy *policy, struct accelq_policy_job *job, int status)
{
	switch (job->state) {
	case ACCELQ_JOB_OUTSIDE:
		return false;
	case ACCELQ_JOB_ON_CORE:
		job->status = job->status ?: status;
		return false;
	case ACCELQ_JOB_WAITING:
		accelq_queue_remove(policy, job);
		break;
	case ACCELQ_JOB_PARKED:
		list_del(&job->link);
		break;
	case ACCELQ_JOB_NEXT:
		policy->cores[job->core].next = NULL;
		break;
	}
	job->status = status;
	accelq_end(policy, job);
	return true;
}
