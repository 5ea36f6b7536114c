// SPDX-License-Identifier: GPL-2.0-only
/* The Vivado flow has one window, in which the cores share the reset and interrupt registers. */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/io-64-nonatomic-lo-hi.h>

#include "driver/dpu/vivado.h"

#define VIVADO_RUN 0x004 /* A core is held in reset while its bit is 0. */
#define VIVADO_RUN_ALL GENMASK(3, 0)
#define VIVADO_CONFIG 0x1e0
#define VIVADO_CONFIG_CORES GENMASK(3, 0)
#define VIVADO_FREQUENCY 0x1e4
#define VIVADO_FREQUENCY_MHZ GENMASK(11, 0)
#define VIVADO_FINGERPRINT 0x1f0
#define VIVADO_CORE(c) (0x200 + 0x100 * (c))
#define VIVADO_IRQ_RAW 0x608
#define VIVADO_IRQ_CLEAR 0x60c /* Each bit is a level, and not a pulse. */

/* These offsets are relative to VIVADO_CORE(). */
#define VIVADO_AXI_TUNING 0x00
#define VIVADO_CODE_PAGE 0x0c
#define VIVADO_START 0x20
#define VIVADO_BASES 0x24

static void dpu_vivado_start(struct accelq_device *adev, unsigned int c, u64 code, const u64 *bases,
			     unsigned long regions)
{
	struct dpu_core *core = &to_dpu(adev)->cores[c];

	writel_relaxed(code >> 12, core->regs + VIVADO_CODE_PAGE);
	dpu_write_bases(core, core->regs + VIVADO_BASES, bases, regions);
	writel(1, core->regs + VIVADO_START);
}

/* The device's lock keeps the cores' pulses on the shared clear register apart. */
static bool dpu_vivado_ack(struct accelq_device *adev, unsigned int c)
{
	struct dpu_device *dpu = to_dpu(adev);

	if (!(readl(dpu->regs + VIVADO_IRQ_RAW) & BIT(c)))
		return false;

	writel_relaxed(BIT(c), dpu->regs + VIVADO_IRQ_CLEAR);
	writel_relaxed(0, dpu->cores[c].regs + VIVADO_START);
	/* The read also sees to it that the line has fallen before the handler returns. */
	writel_relaxed(readl_relaxed(dpu->regs + VIVADO_IRQ_CLEAR) & ~BIT(c),
		       dpu->regs + VIVADO_IRQ_CLEAR);
	return true;
}

/* Only probe and the watchdog reset, and never at once, so VIVADO_RUN needs no lock. */
static int dpu_vivado_reset(struct dpu_core *core)
{
	writel(VIVADO_RUN_ALL & ~BIT(core->index), core->dpu->regs + VIVADO_RUN);
	writel(DPU_AXI_TUNING, core->regs + VIVADO_AXI_TUNING);
	writel(0, core->regs + VIVADO_START);
	usleep_range(10, 20);
	writel(VIVADO_RUN_ALL, core->dpu->regs + VIVADO_RUN);
	return 0;
}

static int dpu_vivado_map(struct dpu_device *dpu, struct platform_device *pdev)
{
	unsigned int c;

	dpu->regs = devm_platform_ioremap_resource(pdev, 0);
	if (IS_ERR(dpu->regs))
		return PTR_ERR(dpu->regs);

	dpu->num_cores = FIELD_GET(VIVADO_CONFIG_CORES, readl(dpu->regs + VIVADO_CONFIG));
	dpu->adev.fingerprint = lo_hi_readq(dpu->regs + VIVADO_FINGERPRINT);
	dpu->adev.clock_mhz = FIELD_GET(VIVADO_FREQUENCY_MHZ, readl(dpu->regs + VIVADO_FREQUENCY));
	for (c = 0; c < ACCELQ_MAX_CORES; c++)
		dpu->cores[c].regs = dpu->regs + VIVADO_CORE(c);
	return 0;
}

const struct dpu_flow dpu_vivado_flow = {
	.map = dpu_vivado_map,
	.start = dpu_vivado_start,
	.ack = dpu_vivado_ack,
	.reset = dpu_vivado_reset,
};
