/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_COUNTERS_H
#define ACCELQ_COUNTERS_H

#include <linux/types.h>

/**
 * struct accelq_counters - what a core did, or what was done for an open file
 * @busy_ns: time from a job's getting a core to its leaving it, a hang included
 * @jobs: how many succeeded
 * @preemptions: how often a job gave up a core
 * @resets: how often a job hung a core
 * @wait_ns: time from submission to first start, summed
 * @max_wait_ns: the longest of those
 *
 * All only grow, and are guarded by accelq_device.lock.
 */
struct accelq_counters {
	u64 busy_ns;
	u64 jobs;
	u64 preemptions;
	u64 resets;
	u64 wait_ns;
	u64 max_wait_ns;
};

#endif /* ACCELQ_COUNTERS_H */
