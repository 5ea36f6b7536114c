// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file orders the jobs that wait. A core serves the highest priority first. There it serves
 * the user who has used the least device time, and then that user's process which has used the
 * least. Each core keeps its own scale for that time, because core masks let the cores' clocks
 * advance at different rates.
 */
#include "driver/policy/shares.h"

/* Time spent on other cores, or by another process, puts an entity at most this far behind. */
#define ACCELQ_MAX_LEAD_NS (20 * ACCELQ_MS)
/* A core waits for no process that takes longer than this between its jobs. */
#define ACCELQ_MAX_THINK_NS (500 * ACCELQ_US)

/* A user who closes every queue and comes back still owes the time. No other user inherits it. */
void accelq_shares_init_group(struct accelq_policy *policy, struct accelq_group *group, u8 priority,
			      u32 user)
{
	*group = (struct accelq_group){ .user = user };
	for (unsigned int c = 0; c < policy->num_cores; c++) {
		const struct accelq_level *level = &policy->cores[c].levels[priority];

		group->cores[c].entity.priority = priority;
		group->cores[c].entity.used_ns = level->debtor == user ? level->debt_ns : 0;
	}
}

/*
 * A new process inherits the debt of its user's other processes, so that forking for each job gains
 * little. The limit keeps it from waiting long for a job that was not its own.
 */
void accelq_shares_init_share(struct accelq_policy *policy, struct accelq_share *share,
			      struct accelq_group *group)
{
	*share = (struct accelq_share){ .group = group, .think_ns = ACCELQ_NEVER };
	for (unsigned int c = 0; c < policy->num_cores; c++) {
		const struct accelq_level *level = &group->cores[c].level;

		INIT_LIST_HEAD(&share->cores[c].queues);
		share->cores[c].entity.used_ns =
			min_t(u64, level->debt_ns, level->clock_ns + ACCELQ_MAX_LEAD_NS);
	}
}

static bool accelq_node_is_alone(const struct rb_node *node)
{
	return !rb_parent(node) && !node->rb_left && !node->rb_right;
}

/* Most trees hold one node or none, and a job on an idle device passes through three of them. */
static __always_inline void accelq_tree_erase(struct rb_root_cached *tree, struct rb_node *node)
{
	if (accelq_node_is_alone(node))
		*tree = RB_ROOT_CACHED;
	else
		rb_erase_cached(node, tree);
}

static __always_inline void accelq_entity_insert(struct rb_root_cached *tree,
						 struct accelq_entity *entity)
{
	struct rb_node **link = &tree->rb_root.rb_node, *parent = NULL;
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
	rb_insert_color_cached(&entity->node, tree, first);
}

/* Idle time earns no credit. */
static void accelq_entity_join(struct rb_root_cached *tree, struct accelq_entity *entity,
			       const struct accelq_level *level)
{
	entity->used_ns = max(entity->used_ns, level->clock_ns);
	accelq_entity_insert(tree, entity);
}

/* @tree is NULL if the entity is not waiting. One more than @max_lead ahead is not charged. */
static __always_inline void accelq_entity_charge(struct rb_root_cached *tree,
						 struct accelq_entity *entity,
						 struct accelq_level *level, u32 user, u64 ns,
						 u64 max_lead)
{
	if (entity->used_ns > level->clock_ns && entity->used_ns - level->clock_ns > max_lead)
		return;

	entity->used_ns += ns;
	if (entity->used_ns > level->debt_ns) {
		level->debt_ns = entity->used_ns;
		level->debtor = user;
	}
	/* An entity that is alone in its tree needs no new place. */
	if (tree && !accelq_node_is_alone(&entity->node)) {
		rb_erase_cached(&entity->node, tree);
		accelq_entity_insert(tree, entity);
	}
}

/*
 * Time on one core counts on all of them, since it is the device that is shared. The limit keeps a
 * process that had other cores to itself from owing that time for ever. It leaves room for a job of
 * this length on each core.
 */
void accelq_shares_charge(struct accelq_policy *policy, struct accelq_share *share,
			  unsigned int ran_on, u64 ns)
{
	u32 user = share->group->user;

	for (unsigned int c = 0; c < policy->num_cores; c++) {
		u64 max_lead =
			c == ran_on ? ACCELQ_NEVER : ACCELQ_MAX_LEAD_NS + policy->num_cores * ns;
		struct accelq_group_core *group = &share->group->cores[c];
		struct accelq_policy_core *core = &policy->cores[c];

		accelq_entity_charge(list_empty(&share->cores[c].queues) ? NULL : &group->shares,
				     &share->cores[c].entity, &group->level, user, ns, max_lead);
		accelq_entity_charge(rb_first_cached(&group->shares) ? &core->waiting : NULL,
				     &group->entity, &core->levels[group->entity.priority], user,
				     ns, max_lead);
	}
}

static void accelq_shares_activate(struct accelq_policy *policy, struct accelq_policy_queue *queue)
{
	unsigned int c;

	for_each_core(c, queue->cores) {
		struct accelq_group_core *group = &queue->share->group->cores[c];
		struct accelq_share_core *share = &queue->share->cores[c];
		struct accelq_policy_core *core = &policy->cores[c];

		if (!rb_first_cached(&group->shares))
			accelq_entity_join(&core->waiting, &group->entity,
					   &core->levels[queue->priority]);
		if (list_empty(&share->queues))
			accelq_entity_join(&group->shares, &share->entity, &group->level);
		list_add_tail(&queue->turns[c], &share->queues);
	}
}

static bool accelq_job_is_before(const struct accelq_policy_job *a,
				 const struct accelq_policy_job *b)
{
	if (a->priority != b->priority)
		return a->priority > b->priority;
	return a->order == b->order ? a->seq < b->seq : a->order < b->order;
}

void accelq_shares_add(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	struct accelq_policy_queue *queue = job->queue;
	struct rb_node **link = &queue->waiting.rb_root.rb_node, *parent = NULL;
	bool first = true;

	if (!*link) {
		accelq_shares_activate(policy, queue);
	} else {
		/* Jobs mostly come in their order, so the last place is tried first. */
		struct rb_node *last = *link;

		while (last->rb_right)
			last = last->rb_right;
		if (!accelq_job_is_before(job, rb_entry(last, struct accelq_policy_job, node))) {
			parent = last;
			link = &last->rb_right;
			first = false;
		}
	}

	while (*link) {
		const struct accelq_policy_job *other =
			rb_entry(*link, struct accelq_policy_job, node);
		bool before = accelq_job_is_before(job, other);

		parent = *link;
		link = before ? &parent->rb_left : &parent->rb_right;
		first &= before;
	}
	rb_link_node(&job->node, parent, link);
	rb_insert_color_cached(&job->node, &queue->waiting, first);
}

void accelq_shares_remove(struct accelq_policy *policy, struct accelq_policy_job *job)
{
	struct accelq_policy_queue *queue = job->queue;
	unsigned int c;

	accelq_tree_erase(&queue->waiting, &job->node);
	if (rb_first_cached(&queue->waiting))
		return;

	for_each_core(c, queue->cores) {
		struct accelq_group_core *group = &queue->share->group->cores[c];
		struct accelq_share_core *share = &queue->share->cores[c];

		list_del(&queue->turns[c]);
		if (!list_empty(&share->queues))
			continue;

		accelq_tree_erase(&group->shares, &share->entity.node);
		if (!rb_first_cached(&group->shares))
			accelq_tree_erase(&policy->cores[c].waiting, &group->entity.node);
	}
}

/* Records that it is the turn of @queue, whose first job core @c is about to take. */
void accelq_shares_serve(struct accelq_policy *policy, unsigned int c,
			 struct accelq_policy_queue *queue)
{
	struct accelq_level *level = &policy->cores[c].levels[queue->priority];
	struct accelq_group_core *group = &queue->share->group->cores[c];
	struct accelq_share_core *share = &queue->share->cores[c];

	level->clock_ns = max(level->clock_ns, group->entity.used_ns);
	group->level.clock_ns = max(group->level.clock_ns, share->entity.used_ns);
	if (!list_is_last(&queue->turns[c], &share->queues))
		list_move_tail(&queue->turns[c], &share->queues);
}

/* Returns the waiting job of @priority that core @c would take first, or NULL. */
struct accelq_policy_job *accelq_shares_first_at(struct accelq_policy *policy, unsigned int c,
						 u8 priority)
{
	struct rb_node *node = policy->cores[c].waiting.rb_root.rb_node, *first = NULL;

	while (node) {
		u8 other = rb_entry(node, struct accelq_entity, node)->priority;

		if (other == priority)
			first = node;
		node = other <= priority ? node->rb_left : node->rb_right;
	}
	return first ? accelq_shares_first_of(first, c) : NULL;
}

/* Returns how long after its last job a process's next one can be counted on, or 0. */
u64 accelq_shares_think_ns(const struct accelq_share *share)
{
	return share->think_ns > ACCELQ_MAX_THINK_NS ? 0 : 2 * share->think_ns + 20 * ACCELQ_US;
}

/*
 * A process that submits one short job after another has none waiting when its last one ends, so
 * each would wait for a whole job of @rival. This returns how long core @c should wait for the next
 * job of @thinker instead, or 0. The wait is charged to @thinker, so @rival still gets its share.
 */
u64 accelq_shares_patience(const struct accelq_share *thinker, const struct accelq_share *rival,
			   unsigned int c)
{
	const struct accelq_entity *ours = &thinker->group->cores[c].entity;
	const struct accelq_entity *theirs = &rival->group->cores[c].entity;
	u64 patience = accelq_shares_think_ns(thinker);

	if (!patience || ours->priority != theirs->priority)
		return 0;

	if (ours == theirs) {
		ours = &thinker->cores[c].entity;
		theirs = &rival->cores[c].entity;
	}
	if (rival->run_ns < 4 * patience || ours->used_ns + patience >= theirs->used_ns)
		return 0;
	return patience;
}
