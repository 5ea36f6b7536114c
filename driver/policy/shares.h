/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_SHARES_H
#define ACCELQ_SHARES_H

#include "driver/policy/types.h"

void accelq_shares_init_group(struct accelq_policy *policy, struct accelq_group *group, u8 priority,
			      u32 user);
void accelq_shares_init_share(struct accelq_policy *policy, struct accelq_share *share,
			      struct accelq_group *group);
void accelq_shares_add(struct accelq_policy *policy, struct accelq_policy_job *job);
void accelq_shares_remove(struct accelq_policy *policy, struct accelq_policy_job *job);
void accelq_shares_serve(struct accelq_policy *policy, unsigned int c,
			 struct accelq_policy_queue *queue);
void accelq_shares_charge(struct accelq_policy *policy, struct accelq_share *share,
			  unsigned int ran_on, u64 ns);
struct accelq_policy_job *accelq_shares_first_at(struct accelq_policy *policy, unsigned int c,
						 u8 priority);
u64 accelq_shares_think_ns(const struct accelq_share *share);
u64 accelq_shares_patience(const struct accelq_share *thinker, const struct accelq_share *rival,
			   unsigned int c);

static inline struct accelq_policy_job *accelq_shares_first_of(struct rb_node *group_node,
							       unsigned int c)
{
	struct accelq_group_core *group =
		rb_entry(group_node, struct accelq_group_core, entity.node);
	struct accelq_share_core *share =
		rb_entry(rb_first_cached(&group->shares), struct accelq_share_core, entity.node);

	return accelq_queue_first(
		container_of(share->queues.next - c, struct accelq_policy_queue, turns[0]));
}

/* Returns the waiting job that core @c would take first, or NULL. */
static inline struct accelq_policy_job *accelq_shares_first(struct accelq_policy *policy,
							    unsigned int c)
{
	struct rb_node *first = rb_first_cached(&policy->cores[c].waiting);

	return first ? accelq_shares_first_of(first, c) : NULL;
}

#endif /* ACCELQ_SHARES_H */
