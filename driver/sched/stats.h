/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler feeds the counters and the trace events through these functions. */
#ifndef ACCELQ_STATS_H
#define ACCELQ_STATS_H

#include "driver/trace.h"

void accelq_stats_switch(struct accelq_device *adev, unsigned int c, u64 now);
void accelq_stats_reset(struct accelq_device *adev, unsigned int c, bool stopped, u64 now);
void accelq_stats_late(struct accelq_device *adev, struct accelq_job *job);
struct accelq_counters accelq_stats_read(struct accelq_device *adev,
					 const struct accelq_counters *source);

/* A core has made its next start or gone idle. Between the calls of a job, nothing is counted. */
static inline void accelq_stats_dispatched(struct accelq_device *adev, unsigned int c, u64 now)
{
	const struct accelq_policy_core *core = &adev->policy.cores[c];

	if (core->job != adev->cores[c].holder)
		accelq_stats_switch(adev, c, now);
	if (core->job)
		trace_accelq_start(core->job, core);
	else if (core->wake_ns)
		trace_accelq_hold(adev, c, now);
}

#endif /* ACCELQ_STATS_H */
