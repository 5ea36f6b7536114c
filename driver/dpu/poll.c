// SPDX-License-Identifier: GPL-2.0-only
/*
 * A core that has no interrupt is polled from a timer. Code has no branches, so each start takes
 * about as long as it did before. The first look comes when a quick run would be over, and the
 * later ones at a fraction of the start's age, so that a few looks notice an end within about 1%.
 *
 * Only the start and ack operations set the timer, under the device's lock, so nothing races.
 */
#include "driver/dpu/dpu.h"
#include "driver/dpu/poll.h"
#include "driver/sched/sched.h"

#define DPU_POLL_FRACTION 48
#define DPU_POLL_MAX_NS (200 * NSEC_PER_USEC)
/* A timer costs about this much, so a shorter period is spent watching the register. */
#define DPU_POLL_SPIN_NS (3 * NSEC_PER_USEC)

static enum hrtimer_restart dpu_poll_timer(struct hrtimer *timer)
{
	struct dpu_core *core = container_of(timer, struct dpu_core, poll.timer);

	accelq_sched_poll(&core->dpu->adev, core->index);
	return HRTIMER_NORESTART;
}

/* The verifier's estimate is an upper bound, which real code undercuts by up to a half. */
static u64 dpu_poll_first_look(const struct accelq_start *start)
{
	return start->quick_ns ?: (u64)start->estimate_us * NSEC_PER_USEC / 4;
}

void dpu_poll_start(struct accelq_device *adev, unsigned int c, u64 code, const u64 *bases,
		    unsigned long regions)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];

	core->dpu->flow->start(adev, c, code, bases, regions);
	core->poll.awaited = true;
	core->poll.first_miss_ns = 0;
	hrtimer_start(&core->poll.timer, dpu_poll_first_look(adev->cores[c].start),
		      HRTIMER_MODE_REL);
}

/*
 * Moves the start's first look a little earlier if that found it ended, and otherwise part of the
 * way towards the last look that did not. It settles where about one run in eight is quicker, and
 * no single late run moves it far.
 */
static void dpu_poll_learn(const struct dpu_poll *poll, struct accelq_start *start)
{
	u64 first = dpu_poll_first_look(start), late = poll->last_miss_ns - poll->first_miss_ns;

	if (!poll->first_miss_ns)
		first -= start->quick_ns ? first / 16 : first / 2;
	else if (start->quick_ns)
		first += min(late / 4, first / 8);
	else
		first = min(first + late, 8 * first + 16 * NSEC_PER_USEC) / 16 * 15;
	start->quick_ns = clamp_t(u64, first, NSEC_PER_USEC, U32_MAX);
}

/* Notes that a look has missed, and either watches for the end briefly or sets the timer. */
static bool dpu_poll_missed(struct dpu_core *core)
{
	struct accelq_device *adev = &core->dpu->adev;
	struct dpu_poll *poll = &core->poll;
	u64 now = ktime_get_ns(), until = now + DPU_POLL_SPIN_NS;
	u64 period = (now - adev->cores[core->index].start_ns) / DPU_POLL_FRACTION;

	/* The watchdog looks too, at times that say nothing about the start. */
	if (hrtimer_is_queued(&poll->timer))
		return false;

	poll->first_miss_ns = poll->first_miss_ns ?: now;
	poll->last_miss_ns = now;
	while (period < DPU_POLL_SPIN_NS && poll->last_miss_ns < until) {
		if (core->dpu->flow->ack(adev, core->index))
			return true;
		poll->last_miss_ns = ktime_get_ns();
	}
	hrtimer_start(&poll->timer, clamp_t(u64, period, DPU_POLL_SPIN_NS, DPU_POLL_MAX_NS),
		      HRTIMER_MODE_REL);
	return false;
}

bool dpu_poll_ack(struct accelq_device *adev, unsigned int c)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];
	bool ended = core->dpu->flow->ack(adev, c);

	/* The watchdog can also find that a start has ended. */
	if (!core->poll.awaited || (adev->idle & BIT(c)))
		return ended;
	if (!ended && !dpu_poll_missed(core))
		return false;

	core->poll.awaited = false;
	dpu_poll_learn(&core->poll, adev->cores[c].start);
	return true;
}

/* On return no timer looks at the core, until its next start. */
void dpu_poll_stop(struct dpu_core *core)
{
	struct accelq_device *adev = &core->dpu->adev;

	spin_lock_irq(&adev->lock);
	core->poll.awaited = false;
	spin_unlock_irq(&adev->lock);
	hrtimer_cancel(&core->poll.timer);
}

static void dpu_poll_fini(void *core)
{
	dpu_poll_stop(core);
}

int dpu_poll_init(struct dpu_core *core)
{
	hrtimer_setup(&core->poll.timer, dpu_poll_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	return devm_add_action_or_reset(core->dpu->adev.dev, dpu_poll_fini, core);
}
