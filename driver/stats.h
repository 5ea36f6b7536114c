/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters and trace events, as the scheduler feeds them and as fdinfo and sysfs show them. */
#ifndef ACCELQ_STATS_H
#define ACCELQ_STATS_H

#include "trace.h"

struct seq_file;

extern const struct attribute_group accelq_stats_groups[ACCELQ_MAX_CORES];

void accelq_stats_open(struct accelq_client *client);
void accelq_stats_switch(struct accelq_device *adev, unsigned int c, u64 now);
void accelq_stats_reset(struct accelq_device *adev, unsigned int c, bool stopped, u64 now);
void accelq_stats_show_fdinfo(struct seq_file *m, struct file *file);

/* A core has made its next start or gone idle. Between the calls of a job, nothing is counted. */
static inline void accelq_stats_dispatched(struct accelq_device *adev, unsigned int c, u64 now)
{
	const struct accelq_policy_core *core = &adev->policy.cores[c];

	if (core->job != adev->cores[c].holder)
		accelq_stats_switch(adev, c, now);
	if (core->job)
		trace_accelq_start(core->job, core);
}

#endif /* ACCELQ_STATS_H */
