/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The policy decides which start a core makes next. It takes no lock, reads no clock and touches no
 * hardware. Its caller serialises every call and reports the times, which are in nanoseconds.
 */
#ifndef ACCELQ_POLICY_H
#define ACCELQ_POLICY_H

#include "driver/policy/arrivals.h"
#include "driver/policy/timing.h"
#include "driver/policy/types.h"

void accelq_policy_init(struct accelq_policy *policy, unsigned int num_cores,
			const struct accelq_start *clears);

void accelq_policy_group_init(struct accelq_policy *policy, struct accelq_group *group, u8 priority,
			      u32 user);
void accelq_policy_share_init(struct accelq_policy *policy, struct accelq_share *share,
			      struct accelq_group *group);

void accelq_policy_queue_open(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			      struct accelq_share *share, unsigned long cores,
			      struct accelq_reservation *reservation);
void accelq_policy_queue_close(struct accelq_policy *policy, struct accelq_policy_queue *queue);
bool accelq_policy_queue_ready(const struct accelq_policy *policy,
			       const struct accelq_policy_queue *queue, unsigned long online);

void accelq_policy_job_init(struct accelq_policy_job *job, struct accelq_policy_queue *queue,
			    const struct accelq_start *whole, const struct accelq_call *calls,
			    u32 num_calls, u32 user, u64 order);
void accelq_policy_add(struct accelq_policy *policy, struct accelq_policy_job *job, u64 now);
void accelq_policy_inherit(struct accelq_policy *policy, struct accelq_policy_job *job,
			   u8 priority);
bool accelq_policy_cancel(struct accelq_policy *policy, struct accelq_policy_job *job, int status,
			  u64 now);

enum accelq_step accelq_policy_next(struct accelq_policy *policy, unsigned int c, u64 now);
struct accelq_policy_job *accelq_policy_finish(struct accelq_policy *policy, unsigned int c,
					       u64 now);
void accelq_policy_unclaim(struct accelq_policy *policy, unsigned int c);
struct accelq_policy_job *accelq_policy_abort(struct accelq_policy *policy, unsigned int c,
					      int status, u64 now);

#endif /* ACCELQ_POLICY_H */
