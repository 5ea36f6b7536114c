// SPDX-License-Identifier: GPL-2.0-only
/* In the Vitis flow each core is a compute unit with its own window and no reset register. */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/of.h>
#include <linux/reset.h>

#include "driver/dpu/vitis.h"

#define VITIS_CONTROL 0x00
#define VITIS_CONTROL_START BIT(0)
#define VITIS_CONTROL_DONE BIT(1) /* Reading clears this bit. */
#define VITIS_CONTROL_IDLE BIT(2)
#define VITIS_IRQ_GLOBAL_ENABLE 0x04
#define VITIS_IRQ_ENABLE 0x08
#define VITIS_IRQ_STATUS 0x0c /* A write toggles the bits. */
#define VITIS_IRQ_DONE BIT(0)
#define VITIS_FREQUENCY 0x28
#define VITIS_FREQUENCY_MHZ GENMASK(11, 0)
#define VITIS_DONE_CLEAR 0x40
#define VITIS_PROFILE_ENABLE 0x44
#define VITIS_AXI_TUNING 0x48
#define VITIS_CODE 0x50
#define VITIS_BASES 0x60
#define VITIS_FINGERPRINT 0x1f0

static void dpu_vitis_start(struct accelq_device *adev, unsigned int c, u64 code, const u64 *bases,
			    unsigned long regions)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];

	writel_relaxed(1, core->regs + VITIS_DONE_CLEAR);
	lo_hi_writeq_relaxed(code, core->regs + VITIS_CODE);
	dpu_write_bases(core, core->regs + VITIS_BASES, bases, regions);
	writel(VITIS_CONTROL_START, core->regs + VITIS_CONTROL);
}

static bool dpu_vitis_ack(struct accelq_device *adev, unsigned int c)
{
	void __iomem *regs = to_dpu(adev)->cores[c].regs;
	u32 status = readl_relaxed(regs + VITIS_IRQ_STATUS);

	if (!status)
		return false;

	writel_relaxed(status, regs + VITIS_IRQ_STATUS);
	return readl(regs + VITIS_CONTROL) & VITIS_CONTROL_DONE;
}

static int dpu_vitis_reset(struct dpu_core *core)
{
	int err;

	if (core->reset) {
		err = reset_control_assert(core->reset);
		usleep_range(10, 20);
		err = err ?: reset_control_deassert(core->reset);
		if (err)
			return err;
	} else if (!(readl(core->regs + VITIS_CONTROL) & VITIS_CONTROL_IDLE)) {
		return -EOPNOTSUPP;
	}

	writel_relaxed(1, core->regs + VITIS_PROFILE_ENABLE);
	writel_relaxed(DPU_AXI_TUNING, core->regs + VITIS_AXI_TUNING);
	writel_relaxed(VITIS_IRQ_DONE, core->regs + VITIS_IRQ_ENABLE);
	writel(1, core->regs + VITIS_IRQ_GLOBAL_ENABLE);
	return 0;
}

static int dpu_vitis_map_core(struct dpu_core *core, struct platform_device *pdev)
{
	struct accelq_device *adev = &core->dpu->adev;
	struct device *dev = &pdev->dev;
	u64 fingerprint;
	int err;

	core->regs = devm_platform_ioremap_resource(pdev, core->index);
	if (IS_ERR(core->regs))
		return PTR_ERR(core->regs);

	if (device_property_present(dev, "resets")) {
		core->reset = devm_reset_control_get_exclusive_by_index(dev, core->index);
		err = PTR_ERR_OR_ZERO(core->reset) ?: reset_control_deassert(core->reset);
		if (err)
			return dev_err_probe(dev, err, "no reset line for core %u\n", core->index);
	}

	fingerprint = lo_hi_readq(core->regs + VITIS_FINGERPRINT);
	if (core->index && fingerprint != adev->fingerprint)
		return dev_err_probe(dev, -EINVAL,
				     "core %u is not like core 0: give it a node of its own\n",
				     core->index);

	adev->fingerprint = fingerprint;
	adev->clock_mhz = FIELD_GET(VITIS_FREQUENCY_MHZ, readl(core->regs + VITIS_FREQUENCY));
	return 0;
}

static int dpu_vitis_map(struct dpu_device *dpu, struct platform_device *pdev)
{
	int err = 0;

	while (!err && dpu->num_cores < ACCELQ_MAX_CORES &&
	       platform_get_resource(pdev, IORESOURCE_MEM, dpu->num_cores))
		err = dpu_vitis_map_core(&dpu->cores[dpu->num_cores++], pdev);
	return err;
}

const struct dpu_flow dpu_vitis_flow = {
	.map = dpu_vitis_map,
	.start = dpu_vitis_start,
	.ack = dpu_vitis_ack,
	.reset = dpu_vitis_reset,
};
