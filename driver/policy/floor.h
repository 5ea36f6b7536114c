/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_FLOOR_H
#define ACCELQ_FLOOR_H

#include "driver/policy/types.h"

/* Starved work gets one part in this many of a core's time. */
#define ACCELQ_FLOOR_PARTS 20
/* It gets that in slices of this length, which is enough to clear, restore and make progress. */
#define ACCELQ_FLOOR_SLICE_NS (5 * ACCELQ_MS)

void accelq_floor_add(struct accelq_policy *policy, const struct accelq_policy_job *job, u64 now);
void accelq_floor_remove(struct accelq_policy *policy, const struct accelq_policy_job *job,
			 u64 now);
void accelq_floor_charge(struct accelq_policy *policy, unsigned int c, u64 elapsed_ns, u64 now);
struct accelq_policy_job *accelq_floor_pick(struct accelq_policy *policy, unsigned int c,
					    struct accelq_policy_job *holder,
					    const struct accelq_policy_job *rival, u64 now);
u64 accelq_floor_patience(struct accelq_policy_core *core, const struct accelq_policy_job *rival,
			  u64 now);

/* Reserved queues have their budgets, and no priority can starve the highest one. */
static inline bool accelq_floor_covers(const struct accelq_policy_queue *queue)
{
	return !queue->reservation && queue->class != ACCELQ_CLASS_CRITICAL;
}

/* The floor saves up no more than one slice from one job to the next. */
static inline void accelq_floor_trim(struct accelq_floor *floor)
{
	floor->credit_ns = min_t(s64, floor->credit_ns, ACCELQ_FLOOR_SLICE_NS);
}

/* Tells whether the floor has the credit to begin a slice against @rival, or to go on with one. */
static inline bool accelq_floor_is_due(const struct accelq_floor *floor,
				       const struct accelq_policy_job *rival, u64 now)
{
	if (rival->class != ACCELQ_CLASS_NORMAL && !floor->below[rival->class].jobs)
		return false;
	return floor->credit_ns >= (s64)ACCELQ_FLOOR_SLICE_NS ||
	       (floor->credit_ns > 0 && now < floor->slice_end_ns);
}

#endif /* ACCELQ_FLOOR_H */
