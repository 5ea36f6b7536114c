// SPDX-License-Identifier: GPL-2.0-only
/* The end of a start is noticed by the core's interrupt, or by a timer where it has none. */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/property.h>

#include "driver/dpu/dpu.h"
#include "driver/dpu/irq.h"
#include "driver/sched/sched.h"

/* A start that has outlasted its estimate is polled at this fraction of its age, within bounds. */
#define DPU_POLL_FRACTION 64
#define DPU_POLL_MIN_NS (10 * NSEC_PER_USEC)
#define DPU_POLL_MAX_NS (200 * NSEC_PER_USEC)

static irqreturn_t dpu_irq(int irq, void *data)
{
	struct dpu_core *core = data;

	return IRQ_RETVAL(accelq_sched_poll(&core->dpu->adev, core->index));
}

/* Only the start and ack operations set the timer, under the device's lock, so nothing races. */
static enum hrtimer_restart dpu_poll(struct hrtimer *timer)
{
	struct dpu_core *core = container_of(timer, struct dpu_core, timer);

	accelq_sched_poll(&core->dpu->adev, core->index);
	return HRTIMER_NORESTART;
}

static void dpu_polled_start(struct accelq_device *adev, unsigned int c, u64 code, const u64 *bases,
			     unsigned long regions)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];

	core->dpu->flow->start(adev, c, code, bases, regions);
	core->awaited = true;
	/* The estimate is a lower bound. */
	hrtimer_start(&core->timer, (u64)adev->cores[c].start->estimate_us * NSEC_PER_USEC,
		      HRTIMER_MODE_REL);
}

static bool dpu_polled_ack(struct accelq_device *adev, unsigned int c)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];
	bool ended = core->dpu->flow->ack(adev, c);

	if (ended) {
		core->awaited = false;
	} else if (core->awaited) {
		u64 period = (ktime_get_ns() - adev->cores[c].start_ns) / DPU_POLL_FRACTION;

		hrtimer_start(&core->timer, clamp_t(u64, period, DPU_POLL_MIN_NS, DPU_POLL_MAX_NS),
			      HRTIMER_MODE_REL);
	}
	return ended;
}

/* On return nothing looks at the core, until dpu_irq_enable() and its next start. */
void dpu_irq_disable(struct dpu_core *core)
{
	struct accelq_device *adev = &core->dpu->adev;

	if (core->irq) {
		disable_irq(core->irq);
		return;
	}

	spin_lock_irq(&adev->lock);
	core->awaited = false;
	spin_unlock_irq(&adev->lock);
	hrtimer_cancel(&core->timer);
}

void dpu_irq_enable(struct dpu_core *core)
{
	if (core->irq)
		enable_irq(core->irq);
}

static void dpu_irq_cancel_timer(void *core)
{
	dpu_irq_disable(core);
}

static int dpu_irq_refuse_taken(struct dpu_core *core)
{
	struct irq_desc *desc = irq_data_to_desc(irq_get_irq_data(core->irq));
	int err;

	/* The owner cannot let go, and free its name, meanwhile. */
	mutex_lock(&desc->request_mutex);
	err = dev_err_probe(core->dpu->adev.dev, -EBUSY,
			    "core %u's interrupt %d is taken by \"%s\"\n", core->index, core->irq,
			    desc->action ? desc->action->name : "another driver");
	mutex_unlock(&desc->request_mutex);
	return err;
}

static int dpu_irq_request(struct dpu_core *core, struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	int err;

	core->irq = platform_get_irq(pdev, core->index);
	if (core->irq < 0)
		return core->irq;

	/* The flag only keeps the kernel from logging a conflict as a bug of ours. */
	err = devm_request_irq(dev, core->irq, dpu_irq, IRQF_PROBE_SHARED, "accelq", core);
	if (err == -EBUSY)
		return dpu_irq_refuse_taken(core);
	if (err)
		return dev_err_probe(dev, err, "cannot take core %u's interrupt\n", core->index);

	disable_irq(core->irq);
	return 0;
}

/**
 * dpu_irq_init() - take every core's interrupt, disabled, or set up polling if the node has none
 * @dpu: a device whose registers are mapped
 * @pdev: its platform device
 *
 * Holding the interrupts shows that no other driver has the cores.
 *
 * Return: 0, or a negative errno.
 */
int dpu_irq_init(struct dpu_device *dpu, struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	unsigned int c;
	int err = 0;

	dpu->polled = !device_property_present(dev, "interrupts") &&
		      !device_property_present(dev, "interrupts-extended");
	dpu->adev.ops.start = dpu->polled ? dpu_polled_start : dpu->flow->start;
	dpu->adev.ops.ack = dpu->polled ? dpu_polled_ack : dpu->flow->ack;

	for (c = 0; !err && c < dpu->num_cores; c++) {
		struct dpu_core *core = &dpu->cores[c];

		if (dpu->polled) {
			hrtimer_setup(&core->timer, dpu_poll, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
			err = devm_add_action_or_reset(dev, dpu_irq_cancel_timer, core);
		} else {
			err = dpu_irq_request(core, pdev);
		}
	}
	return err;
}
