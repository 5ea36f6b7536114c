// SPDX-License-Identifier: GPL-2.0-only
/* The platform driver probes a DPU that the device tree describes, and registers it. */
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/property.h>

#include "driver/dpu/banks.h"
#include "driver/dpu/clock.h"
#include "driver/dpu/code.h"
#include "driver/dpu/dpu.h"
#include "driver/dpu/irq.h"
#include "driver/dpu/platform.h"
#include "driver/dpu/reset.h"
#include "driver/dpu/vitis.h"
#include "driver/dpu/vivado.h"
#include "driver/interface/chardev.h"

static int dpu_reset(struct accelq_device *adev, unsigned int c)
{
	return dpu_core_reset(&to_dpu(adev)->cores[c]);
}

static void dpu_put(void *data)
{
	struct accelq_device *adev = data;

	accelq_mem_free(&to_dpu(adev)->clear_mem);
	accelq_device_put(adev);
}

static void dpu_unregister(void *adev)
{
	accelq_device_unregister(adev);
}

static struct dpu_device *dpu_create(struct device *dev)
{
	struct accelq_device *adev = accelq_device_alloc(dev, sizeof(struct dpu_device));
	struct dpu_device *dpu;
	unsigned int c;

	if (!adev || devm_add_action_or_reset(dev, dpu_put, adev))
		return NULL;

	dpu = to_dpu(adev);
	dpu->flow = device_get_match_data(dev);
	adev->clear_mem = &dpu->clear_mem;
	adev->ops = (struct accelq_hw_ops){
		.inspect = dpu->flow->inspect,
		.reset = dpu_reset,
		.verifier_create = dpu_code_verifier_create,
		.verify = dpu_code_verify,
	};
	for (c = 0; c < ACCELQ_MAX_CORES; c++) {
		dpu->cores[c].dpu = dpu;
		dpu->cores[c].index = c;
	}
	return dpu;
}

static int dpu_identify(struct dpu_device *dpu)
{
	struct accelq_device *adev = &dpu->adev;
	const char *refusal = dpu_target_init(&dpu->target, adev->fingerprint);

	if (refusal)
		return dev_err_probe(adev->dev, -ENODEV,
				     "the DPU's fingerprint %#018llx is not supported: %s\n",
				     adev->fingerprint, refusal);

	adev->clock_mhz = dpu_clocks_mhz(dpu, adev->clock_mhz);
	if (!dpu->num_cores || dpu->num_cores > ACCELQ_MAX_CORES || !adev->clock_mhz)
		return dev_err_probe(
			adev->dev, -ENODEV,
			"the DPU appears to have %u cores at %u MHz, which is implausible; check its device-tree node and the bitstream\n",
			dpu->num_cores, adev->clock_mhz);
	return 0;
}

static int dpu_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct dpu_device *dpu = dpu_create(dev);
	unsigned long online = 0;
	unsigned int c;
	int err;

	if (!dpu)
		return -ENOMEM;

	err = accelq_mem_init(&dpu->adev, DPU_ADDRESS_BITS) ?: dpu_clocks_enable(dpu);
	if (err)
		return err;

	err = dpu->flow->map(dpu, pdev) ?: dpu_identify(dpu) ?: dpu_irq_init(dpu, pdev);
	if (err)
		return err;

	for (c = 0; c < dpu->num_cores; c++) {
		if (dpu_core_reset(&dpu->cores[c]))
			dev_err(dev, "core %u is busy and cannot be reset: it is offline\n", c);
		else
			online |= BIT(c);
	}

	err = dpu_banks_init(dpu);
	if (err)
		return err;
	if (!online)
		return dev_err_probe(dev, -EIO,
				     "none of the DPU's cores works; load the bitstream again\n");

	err = accelq_reserve_open(&dpu->adev.reserve, dev, dpu->adev.dma.own, dpu->num_cores);
	if (err)
		return err;

	for (c = 0; c < dpu->num_cores; c++) {
		/* The end of another driver's last start must not pass for that of our first. */
		if (online & BIT(c))
			dpu->flow->ack(&dpu->adev, c);
		dpu_irq_enable(&dpu->cores[c]);
	}

	err = accelq_device_register(&dpu->adev, dpu->num_cores, online) ?:
		      devm_add_action_or_reset(dev, dpu_unregister, &dpu->adev);
	if (err)
		return err;

	dev_info(dev, "/dev/%s: %u x %s at %u MHz, fingerprint %#018llx%s\n", dpu->adev.misc.name,
		 dpu->num_cores, dpu->target.name, dpu->adev.clock_mhz, dpu->adev.fingerprint,
		 dpu->polled ? ", polled" : "");
	return 0;
}

static const struct of_device_id dpu_of_match[] = {
	{ .compatible = "accelq,dpuczdx8g-vitis", .data = &dpu_vitis_flow },
	{ .compatible = "xlnx,dpuczdx8g-3.4", .data = &dpu_vivado_flow },
	{ .compatible = "xlnx,dpuczdx8g-4.0", .data = &dpu_vivado_flow },
	{ .compatible = "xlnx,dpuczdx8g-4.1", .data = &dpu_vivado_flow },
	{}
};
MODULE_DEVICE_TABLE(of, dpu_of_match);

struct platform_driver dpu_driver = {
	.probe = dpu_probe,
	.driver = {
		.name = "accelq",
		.of_match_table = dpu_of_match,
	},
};
