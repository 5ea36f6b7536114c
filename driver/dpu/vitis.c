// SPDX-License-Identifier: GPL-2.0-only
/* In the Vitis flow each core is a compute unit with its own window. */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>
#include <linux/of.h>
#include <linux/reset.h>

#include "driver/dpu/vitis.h"

#define VITIS_CONTROL 0x00
#define VITIS_CONTROL_START BIT(0)
#define VITIS_CONTROL_DONE BIT(1) /* Reading clears this bit. */
#define VITIS_CONTROL_IDLE BIT(2)
#define VITIS_CONTROL_RESET BIT(5)
#define VITIS_CONTROL_RESET_DONE BIT(6)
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

/* AMD's N2Cube runtime allows a soft reset this long. */
#define VITIS_SOFT_RESET_US 10000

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

static void dpu_vitis_enable_irq(struct dpu_core *core)
{
	writel_relaxed(VITIS_IRQ_DONE, core->regs + VITIS_IRQ_ENABLE);
	writel(1, core->regs + VITIS_IRQ_GLOBAL_ENABLE);
}

static bool dpu_vitis_is_idle(u32 control)
{
	return (control & (VITIS_CONTROL_IDLE | VITIS_CONTROL_START)) == VITIS_CONTROL_IDLE;
}

/*
 * zocl clears the interrupt enables of a compute unit that it has been told of, and its reads of
 * the control register take the done bit away. An overdue start has still ended if the core is
 * idle, unless a reset has stopped it. A new bitstream shows by the loss of the tuning word.
 */
static enum accelq_core_state dpu_vitis_inspect(struct accelq_device *adev, unsigned int c,
						bool overdue)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];
	u32 control;

	dpu_vitis_enable_irq(core);
	control = readl(core->regs + VITIS_CONTROL);
	if (!(control & VITIS_CONTROL_DONE) && !(overdue && dpu_vitis_is_idle(control)))
		return ACCELQ_CORE_BUSY;

	/* An interrupt for this end must not be taken for that of the next start. */
	writel(readl(core->regs + VITIS_IRQ_STATUS), core->regs + VITIS_IRQ_STATUS);
	if (control & VITIS_CONTROL_DONE)
		return ACCELQ_CORE_ENDED;
	if (core->reset_pending || readl(core->regs + VITIS_AXI_TUNING) != DPU_AXI_TUNING)
		return ACCELQ_CORE_IDLE;
	return ACCELQ_CORE_ENDED;
}

/* N2Cube waits for the bit that says so, and XRT for the request to clear. */
static bool dpu_vitis_is_reset(u32 control)
{
	return dpu_vitis_is_idle(control) &&
	       ((control & VITIS_CONTROL_RESET_DONE) || !(control & VITIS_CONTROL_RESET));
}

/* Not every core has this reset, and one that lacks it just stays busy. */
static int dpu_vitis_soft_reset(struct dpu_core *core)
{
	void __iomem *reg = core->regs + VITIS_CONTROL;
	u32 control = readl(reg);
	int err;

	if (dpu_vitis_is_idle(control))
		return 0;

	writel(VITIS_CONTROL_RESET, reg);
	err = readl_poll_timeout(reg, control, dpu_vitis_is_reset(control), 200,
				 VITIS_SOFT_RESET_US);
	writel(0, reg);
	return err;
}

static int dpu_vitis_pulse_reset_line(struct dpu_core *core)
{
	int err = reset_control_assert(core->reset);

	usleep_range(10, 20);
	return err ?: reset_control_deassert(core->reset);
}

static int dpu_vitis_reset(struct dpu_core *core)
{
	int err = core->reset ? dpu_vitis_pulse_reset_line(core) : dpu_vitis_soft_reset(core);

	core->reset_pending = err;
	if (err)
		return err;

	writel_relaxed(1, core->regs + VITIS_PROFILE_ENABLE);
	writel_relaxed(DPU_AXI_TUNING, core->regs + VITIS_AXI_TUNING);
	dpu_vitis_enable_irq(core);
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
			return dev_err_probe(dev, err,
					     "cannot get or deassert the reset line of core %u\n",
					     core->index);
	}

	fingerprint = lo_hi_readq(core->regs + VITIS_FINGERPRINT);
	if (core->index && fingerprint != adev->fingerprint)
		return dev_err_probe(
			dev, -EINVAL,
			"core %u has a different fingerprint from core 0; give it a device-tree node of its own\n",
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
	.inspect = dpu_vitis_inspect,
	.reset = dpu_vitis_reset,
};
