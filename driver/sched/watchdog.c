// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog finds hangs and lost interrupts. It looks at the busy cores now and then, because
 * setting a timer for each start would lengthen every gap between calls.
 */
#include <linux/device.h>
#include <linux/ktime.h>

#include "driver/base/device.h"
#include "driver/sched/cancel.h"
#include "driver/sched/sched.h"
#include "driver/sched/watchdog.h"

/* The estimate knows nothing of other traffic on the memory bus. */
#define ACCELQ_WATCHDOG_SLACK 20

/*
 * Marks a busy core as stalled if its start had run out of time at @polled_ns, when
 * it was last known not to have ended. So no delay of ours can fail a good job.
 */
static bool accelq_watchdog_expired(struct accelq_device *adev, unsigned int c, u64 polled_ns)
{
	struct accelq_core *core = &adev->cores[c];
	bool expired = false;

	spin_lock_irq(&adev->lock);
	if (core->watched != core->starts) {
		core->watched = core->starts;
		core->watched_ns = ktime_get_ns();
	} else if (!(adev->idle & BIT(c))) {
		u64 allowed = (u64)READ_ONCE(adev->timeout_ms) * NSEC_PER_MSEC +
			      (u64)core->start->estimate_us * NSEC_PER_USEC * ACCELQ_WATCHDOG_SLACK;

		expired = polled_ns > core->watched_ns + allowed;
		if (expired)
			adev->stalled |= BIT(c);
	}
	spin_unlock_irq(&adev->lock);
	return expired;
}

static void accelq_watchdog_recover(struct accelq_device *adev, unsigned int c)
{
	int err = adev->ops.reset(adev, c);

	if (err)
		dev_err(adev->dev,
			"core %u hung and cannot be reset (%d): it is offline, its memory pinned\n",
			c, err);
	else
		dev_notice_ratelimited(adev->dev, "core %u hung and was reset\n", c);

	accelq_sched_abort(adev, c, !err);
	if (err)
		accelq_sched_fail_stranded(adev);
}

void accelq_watchdog_work(struct work_struct *work)
{
	struct accelq_device *adev = container_of(work, struct accelq_device, watchdog.work);
	unsigned long busy;
	unsigned int c;

	spin_lock_irq(&adev->lock);
	busy = adev->online & ~adev->idle;
	spin_unlock_irq(&adev->lock);

	for_each_set_bit(c, &busy, ACCELQ_MAX_CORES) {
		u64 polled_ns = ktime_get_ns();

		accelq_sched_poll(adev, c);
		if (accelq_watchdog_expired(adev, c, polled_ns))
			accelq_watchdog_recover(adev, c);
	}

	spin_lock_irq(&adev->lock);
	adev->watching = false;
	if (adev->idle != adev->online)
		accelq_sched_arm_watchdog(adev);
	spin_unlock_irq(&adev->lock);
}
