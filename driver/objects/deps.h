/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DEPS_H
#define ACCELQ_DEPS_H

#include <linux/dma-fence.h>
#include <linux/hrtimer.h>

#include "driver/objects/job.h"

struct accelq_binding;

struct accelq_dep {
	struct dma_fence_cb cb;
	struct dma_fence *fence;
	struct accelq_deps *deps;
	bool fatal; /* An error in the fence fails the job. */
};

/**
 * struct accelq_deps - a job's fences and deadlines, from its submission to its completion
 * @adev: The job was submitted to this device.
 * @job: This is the job that waits.
 * @quota: This count of the user's is charged for @waits. The job's program keeps the user alive.
 * @waits: This counts one for each fence, and one for the deadlines.
 * @fences: The job starts only after all of these have signalled.
 * @num_fences: This is the length of @fences.
 * @listening: The fences' callbacks are registered, and @timer and @work are set up.
 * @pending: This many fences have yet to signal.
 * @status: This keeps an error that came before the job reached the scheduler.
 * @passed: Every callback has run.
 * @expiry_ns: The job ends at this time unless it has started.
 * @timeout_ns: A job with an out-fence ends once it has come no closer to its end for this long.
 * @limit_ns: That time runs out next at this time.
 * @admitted_ns: The job stopped being blocked at this time.
 * @horizon: This was the latest sequence number when @limit_ns was first reached, and 0 before.
 * @call: This was the job's next call when @limit_ns was last reached.
 * @timer: This fires at @expiry_ns and at @limit_ns.
 * @work: This completes a job that a fence's error or a deadline has ended.
 *
 * accelq_device.lock guards the fields from @pending to @call.
 */
struct accelq_deps {
	struct accelq_device *adev;
	struct accelq_job *job;
	atomic64_t *quota;
	unsigned int waits;
	struct accelq_dep *fences;
	unsigned int num_fences;
	bool listening;
	unsigned int pending;
	int status;
	bool passed;
	ktime_t expiry_ns;
	u64 timeout_ns;
	ktime_t limit_ns;
	u64 admitted_ns;
	u64 horizon;
	u32 call;
	struct hrtimer timer;
	struct work_struct work;
};

int accelq_deps_collect(struct accelq_binding *binding, const struct accelq_job_desc *desc);
int accelq_deps_add_implicit(struct accelq_binding *binding, bool fenced);
int accelq_deps_arm(struct accelq_job *job, u64 now);
void accelq_deps_destroy(struct accelq_job *job);

#endif /* ACCELQ_DEPS_H */
