// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog finds hangs and lost interrupts, and brings cores back. It looks at the cores now
 * and then, because setting a timer for each start would lengthen every gap between calls.
 *
 * A start that is overdue is stopped by a reset, and its job fails. If the core cannot be reset,
 * the start may still be writing memory and may still end, so its job stays in flight and the jobs
 * behind it wait. Only after outage_ms does the job fail and the core go offline, until it is seen
 * idle.
 */
#include <linux/device.h>
#include <linux/dma-fence.h>
#include <linux/ktime.h>
#include <linux/sched.h>

#include "driver/base/device.h"
#include "driver/objects/binding.h"
#include "driver/objects/workspace.h"
#include "driver/sched/blame.h"
#include "driver/sched/cancel.h"
#include "driver/sched/complete.h"
#include "driver/sched/place.h"
#include "driver/sched/sched.h"
#include "driver/sched/watchdog.h"

/* The estimate knows nothing of other traffic on the memory bus. */
#define ACCELQ_WATCHDOG_SLACK 20

/* The watchdog looks at this many held jobs each time, in turn. */
#define ACCELQ_PLACES_PER_WATCH 64

/* Returns when the watchdog next acts on a busy core's start. */
static u64 accelq_watchdog_deadline(struct accelq_device *adev, const struct accelq_core *core)
{
	if (!core->overdue_ns)
		return core->watched_ns + (u64)READ_ONCE(adev->timeout_ms) * NSEC_PER_MSEC +
		       (u64)core->start->estimate_us * NSEC_PER_USEC * ACCELQ_WATCHDOG_SLACK;

	/* Removal does not wait through an outage. */
	return adev->gone ? 0 : core->overdue_ns + (u64)READ_ONCE(adev->outage_ms) * NSEC_PER_MSEC;
}

/*
 * Tells whether a core's start had run out of time at @polled_ns, when it was last known not to
 * have ended. So no delay of ours can fail a good job.
 */
static bool accelq_watchdog_expired(struct accelq_device *adev, unsigned int c, u64 polled_ns)
{
	struct accelq_core *core = &adev->cores[c];
	bool expired = false;

	spin_lock_irq(&adev->lock);
	if (core->watched != core->starts) {
		core->watched = core->starts;
		core->watched_ns = ktime_get_ns();
		core->overdue_ns = 0;
	} else if (!(adev->idle & BIT(c))) {
		expired = polled_ns > accelq_watchdog_deadline(adev, core);
	}
	spin_unlock_irq(&adev->lock);
	return expired;
}

/* Marks a core as stalled, unless the start that is being watched has ended meanwhile. */
static bool accelq_watchdog_stall(struct accelq_device *adev, unsigned int c)
{
	bool stalled;

	spin_lock_irq(&adev->lock);
	stalled = adev->cores[c].watched == adev->cores[c].starts && !(adev->idle & BIT(c));
	if (stalled)
		adev->stalled |= BIT(c);
	spin_unlock_irq(&adev->lock);
	return stalled;
}

static void accelq_watchdog_recover(struct accelq_device *adev, unsigned int c)
{
	struct accelq_core *core = &adev->cores[c];

	if (!adev->ops.reset(adev, c)) {
		dev_notice_ratelimited(adev->dev, "core %u hung and was reset\n", c);
		accelq_blame_hang(adev, c);
		accelq_sched_abort(adev, c, true);
	} else if (!core->overdue_ns) {
		dev_warn_ratelimited(
			adev->dev,
			"core %u is overdue and cannot be reset, so the driver waits up to %u ms for it (outage_ms in sysfs)\n",
			c, READ_ONCE(adev->outage_ms));
		core->overdue_ns = ktime_get_ns();
		accelq_sched_keep_waiting(adev, c);
	} else {
		dev_err(adev->dev,
			"core %u hung and cannot be reset: it is offline until it is idle\n", c);
		accelq_blame_hang(adev, c);
		accelq_sched_abort(adev, c, false);
		accelq_sched_fail_stranded(adev);
	}
}

static void accelq_watchdog_watch(struct accelq_device *adev, unsigned int c)
{
	u64 polled_ns = ktime_get_ns();
	enum accelq_core_state state;
	bool expired;

	accelq_sched_poll(adev, c);
	expired = accelq_watchdog_expired(adev, c, polled_ns);
	state = accelq_sched_inspect(adev, c, expired || adev->cores[c].overdue_ns);
	if ((expired || state == ACCELQ_CORE_IDLE) && accelq_watchdog_stall(adev, c))
		accelq_watchdog_recover(adev, c);
}

/* Lets go of the memory that an offline core could reach. */
static void accelq_watchdog_release(struct accelq_core *core)
{
	if (!core->hung_binding)
		return;

	accelq_object_put_atomic(&core->hung_workspace->obj);
	accelq_object_put_atomic(&core->hung_binding->obj);
	core->hung_binding = NULL;
}

static void accelq_watchdog_revive(struct accelq_device *adev, unsigned int c)
{
	if (accelq_sched_inspect(adev, c, true) == ACCELQ_CORE_BUSY || adev->ops.reset(adev, c))
		return;

	dev_notice_ratelimited(adev->dev, "core %u is idle, and online again\n", c);
	accelq_sched_revive(adev, c);
	accelq_watchdog_release(&adev->cores[c]);
}

/* Fails held jobs that have kept another process waiting for too long without taking a step. */
static void accelq_watchdog_places(struct accelq_device *adev)
{
	struct accelq_job *job, *first = NULL;

	for (unsigned int i = 0; i < ACCELQ_PLACES_PER_WATCH && !list_empty(&adev->held); i++) {
		bool again, ended = false;

		spin_lock_irq(&adev->lock);
		job = list_first_entry_or_null(&adev->held, struct accelq_job, place_link);
		again = !job || job == first;
		if (!again) {
			list_move_tail(&job->place_link, &adev->held);
			ended = accelq_place_expired(adev, job, ktime_get_ns()) &&
				accelq_sched_end(adev, job, -ESTALE);
		}
		spin_unlock_irq(&adev->lock);

		if (again)
			return;
		if (ended)
			accelq_job_complete(job);
		else
			first = first ?: job;
		cond_resched();
	}
}

void accelq_watchdog_work(struct work_struct *work)
{
	struct accelq_device *adev = container_of(work, struct accelq_device, watchdog.work);
	unsigned long all = GENMASK(adev->policy.num_cores - 1, 0), idle;
	bool cookie = dma_fence_begin_signalling();
	unsigned int c;

	spin_lock_irq(&adev->lock);
	idle = adev->idle;
	spin_unlock_irq(&adev->lock);

	/* Only this function changes which cores are online. */
	for (c = 0; c < adev->policy.num_cores; c++) {
		if (!(adev->online & BIT(c)))
			accelq_watchdog_revive(adev, c);
		else if (!(idle & BIT(c)))
			accelq_watchdog_watch(adev, c);
	}
	accelq_watchdog_places(adev);

	spin_lock_irq(&adev->lock);
	adev->watching = false;
	/* A core that is held idle has jobs to start, without any submission. */
	if (adev->hold_end_ns || adev->idle != all || !list_empty(&adev->held))
		accelq_sched_arm_watchdog(adev);
	spin_unlock_irq(&adev->lock);
	dma_fence_end_signalling(cookie);
}

/* Nothing will see an offline core become idle after this, so what it can reach is never freed. */
void accelq_watchdog_stop(struct accelq_device *adev)
{
	struct accelq_core *core;

	cancel_delayed_work_sync(&adev->watchdog);
	for (core = adev->cores; core < adev->cores + adev->policy.num_cores; core++) {
		if (core->hung_binding) {
			accelq_binding_pin(core->hung_binding);
			core->hung_workspace->mem.pinned = true;
			accelq_watchdog_release(core);
		} else if (accelq_is_clearing(adev, core->start) &&
			   !(adev->online & BIT(core - adev->cores))) {
			adev->clear_mem->pinned = true;
		}
	}
}
