/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How long a start will take. What is promised rests on bounds; a prediction only shortens waits.
 */
#ifndef ACCELQ_TIMING_H
#define ACCELQ_TIMING_H

#include "common/admission.h"
#include "driver/policy/types.h"

/* accelq_policy.slowness has this value on a device that keeps within the verifier's estimates. */
#define ACCELQ_AS_ESTIMATED 256

static inline u64 accelq_bound_ns(const struct accelq_start *start)
{
	return start->size ? accelq_bound_us(start->estimate_us) * ACCELQ_US : 0;
}

/* Code has no branches, so only the memory bus makes one run differ from the last. */
static inline u64 accelq_predict_ns(const struct accelq_policy *policy,
				    const struct accelq_start *start)
{
	u64 bound = accelq_bound_ns(start), took = start->took_ns;

	if (!took)
		return bound * policy->slowness / ACCELQ_AS_ESTIMATED;
	return min(took + took / 8, 3 * bound);
}

/* A device that has been seen to be slower than the bound is believed. */
static inline u64 accelq_worst_ns(const struct accelq_policy *policy,
				  const struct accelq_start *start)
{
	u64 bound = accelq_bound_ns(start), predicted = accelq_predict_ns(policy, start);

	return max(bound, predicted);
}

/* Records how long a start has taken. Its first run also says how slow the device is. */
static inline void accelq_policy_measure(struct accelq_policy *policy, struct accelq_start *start,
					 u64 ns)
{
	if (!start->took_ns) {
		u64 expected = accelq_predict_ns(policy, start);

		if (ns > expected && policy->slowness < 2 * ACCELQ_AS_ESTIMATED)
			policy->slowness += ACCELQ_AS_ESTIMATED / 8;
		else if (ns < expected - expected / 4 && policy->slowness > ACCELQ_AS_ESTIMATED)
			policy->slowness--;
	}
	start->took_ns = min_t(u64, ns, UINT_MAX);
}

#endif /* ACCELQ_TIMING_H */
