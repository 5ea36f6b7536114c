/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BUDGETS_H
#define ACCELQ_BUDGETS_H

#include "driver/policy/types.h"

void accelq_budget_add(struct accelq_reservation *res);
void accelq_budget_remove(struct accelq_reservation *res, const struct accelq_policy_job *job);
void accelq_budget_charge(struct accelq_policy_core *core, u64 elapsed_ns);
struct accelq_policy_job *accelq_budget_pick(struct accelq_policy_core *core, u64 now,
					     u64 *renewal_ns);
bool accelq_budget_tolerates(const struct accelq_policy_core *core, u64 predicted_ns, u64 worst_ns,
			     u64 now);

/* Tells whether a job that comes at @arrival_ns belongs to a period that has not begun yet. */
static inline bool accelq_budget_is_new(const struct accelq_reservation *res, u64 arrival_ns)
{
	return arrival_ns + res->period_ns / 4 >= res->next_ns;
}

/* Returns how much of the budget that is left is still guaranteed. */
static inline s64 accelq_budget_firm_ns(const struct accelq_reservation *res)
{
	return res->left_ns - res->lapsed_ns;
}

#endif /* ACCELQ_BUDGETS_H */
