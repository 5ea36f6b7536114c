/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_COUNTERS_H
#define ACCELQ_COUNTERS_H

#include <linux/types.h>

/**
 * struct accelq_counters - what a core did, or what was done for an open file or a program
 * @busy_ns: This sums the time from a job's getting a core to its leaving it, including hangs.
 * @jobs: This many jobs succeeded.
 * @preemptions: A job gave up a core this many times.
 * @resets: A job hung a core this many times.
 * @wait_ns: This sums the time from each job's submission to its first start.
 * @max_wait_ns: This is the longest time from a job's submission to its first start.
 * @misses: This many reserved jobs ended after their deadline.
 * @overruns: This many reserved jobs ran out of budget.
 *
 * The counters only grow, and accelq_device.lock guards them.
 */
struct accelq_counters {
	u64 busy_ns;
	u64 jobs;
	u64 preemptions;
	u64 resets;
	u64 wait_ns;
	u64 max_wait_ns;
	u64 misses;
	u64 overruns;
};

#endif /* ACCELQ_COUNTERS_H */
