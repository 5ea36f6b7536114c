// SPDX-License-Identifier: GPL-2.0-only
/* If a core hangs in code that accelq has written, the log says how to do without such code. */
#include <linux/device.h>

#include "driver/objects/binding.h"
#include "driver/sched/blame.h"

/* Returns what a busy core is running, or NULL if that is the compiler's code. */
static const char *accelq_blame_own_code(struct accelq_device *adev, unsigned int c)
{
	const struct accelq_policy_core *core = &adev->policy.cores[c];
	const struct accelq_program *prog;

	lockdep_assert_held(&adev->lock);

	if (core->step == ACCELQ_STEP_CLEAR)
		return "the clearing of the banks";

	prog = accelq_job_binding(container_of(core->job, struct accelq_job, policy))->prog;
	if (!prog->cut || adev->cores[c].start == &prog->uncut.run)
		return NULL;
	return core->step == ACCELQ_STEP_CALL ? "a call" : "a stub";
}

/* The caller has given up on the core's start, and has not yet taken its job away. */
void accelq_blame_hang(struct accelq_device *adev, unsigned int c)
{
	const char *what;

	spin_lock_irq(&adev->lock);
	what = accelq_blame_own_code(adev, c);
	spin_unlock_irq(&adev->lock);

	if (what)
		dev_err_ratelimited(adev->dev,
				    "core %u hung in %s, which is accelq's own code; %s\n", c, what,
				    ACCELQ_OWN_REMEDY);
}
