// SPDX-License-Identifier: GPL-2.0-only
/* The end of a start is noticed by the core's interrupt, or by a timer where it has none. */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/moduleparam.h>
#include <linux/property.h>

#include "driver/dpu/dpu.h"
#include "driver/dpu/irq.h"
#include "driver/dpu/poll.h"
#include "driver/sched/sched.h"

static bool dpu_always_poll;
module_param_named(poll, dpu_always_poll, bool, 0644);
MODULE_PARM_DESC(
	poll,
	"Poll the DPUs that are probed from now on, even if they have interrupts (default: false)");

static irqreturn_t dpu_irq(int irq, void *data)
{
	struct dpu_core *core = data;

	return IRQ_RETVAL(accelq_sched_poll(&core->dpu->adev, core->index));
}

/* On return nothing looks at the core, until dpu_irq_enable() and its next start. */
void dpu_irq_disable(struct dpu_core *core)
{
	if (core->irq)
		disable_irq(core->irq);
	else
		dpu_poll_stop(core);
}

void dpu_irq_enable(struct dpu_core *core)
{
	if (core->irq)
		enable_irq(core->irq);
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
		return dev_err_probe(dev, err, "cannot request core %u's interrupt\n", core->index);

	disable_irq(core->irq);
	return 0;
}

/**
 * dpu_irq_init() - take every core's interrupt, disabled, or set up polling if the node has none
 * @dpu: This is the device, whose registers must be mapped already.
 * @pdev: This is its platform device.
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

	dpu->polled = dpu_always_poll || !(device_property_present(dev, "interrupts") ||
					   device_property_present(dev, "interrupts-extended"));
	dpu->adev.ops.start = dpu->polled ? dpu_poll_start : dpu->flow->start;
	dpu->adev.ops.ack = dpu->polled ? dpu_poll_ack : dpu->flow->ack;

	for (c = 0; !err && c < dpu->num_cores; c++) {
		struct dpu_core *core = &dpu->cores[c];

		err = dpu->polled ? dpu_poll_init(core) : dpu_irq_request(core, pdev);
	}
	return err;
}
