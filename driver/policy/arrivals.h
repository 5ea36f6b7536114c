/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_ARRIVALS_H
#define ACCELQ_ARRIVALS_H

#include "driver/policy/types.h"

void accelq_arrival_forget(struct accelq_policy *policy, struct accelq_policy_queue *queue);
void accelq_arrival_note(struct accelq_policy *policy, struct accelq_policy_queue *queue, u64 now);
void accelq_arrivals_expire(struct accelq_policy *policy, unsigned int c, u64 now);
struct accelq_policy_queue *accelq_arrival_in_the_way(struct accelq_policy *policy, unsigned int c,
						      u64 end_ns, u32 last);
void accelq_policy_announce(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			    unsigned long online, u64 arrival_ns, bool quiet);

/* Returns the lowest class that the queue's next job would not preempt. */
static inline unsigned int accelq_arrival_rank(const struct accelq_policy_queue *queue)
{
	return queue->reservation ? ACCELQ_NR_CLASSES : queue->class;
}

#endif /* ACCELQ_ARRIVALS_H */
