// SPDX-License-Identifier: GPL-2.0-only
/* The DPU's clocks must run before its registers are touched, and one of them sets its speed. */
#include <linux/clk.h>

#include "driver/dpu/clock.h"
#include "driver/dpu/dpu.h"

/* These are the names of the IP's clock ports in the Vivado and Vitis flows. */
static const struct {
	const char *name;
	unsigned int ticks_per_cycle;
} dpu_clock_ports[] = {
	{ "m_axi_dpu_aclk", 1 },
	{ "aclk", 1 },
	{ "dpu_2x_clk", 2 },
	{ "ap_clk_2", 2 },
};

static void dpu_clocks_disable(void *data)
{
	struct dpu_device *dpu = data;

	clk_bulk_disable_unprepare(dpu->num_clocks, dpu->clocks);
}

/* A register access with its clock stopped hangs the bus. */
int dpu_clocks_enable(struct dpu_device *dpu)
{
	struct device *dev = dpu->adev.dev;
	int err;

	dpu->num_clocks = devm_clk_bulk_get_all(dev, &dpu->clocks);
	if (dpu->num_clocks < 0)
		return dev_err_probe(dev, dpu->num_clocks, "cannot get the clocks\n");

	err = clk_bulk_prepare_enable(dpu->num_clocks, dpu->clocks);
	if (err)
		return dev_err_probe(dev, err, "cannot enable the clocks\n");
	return devm_add_action_or_reset(dev, dpu_clocks_disable, dpu);
}

static u32 dpu_clock_mhz(const struct clk_bulk_data *clock, unsigned int ticks_per_cycle)
{
	return DIV_ROUND_CLOSEST(clk_get_rate(clock->clk), ticks_per_cycle * 1000000UL);
}

/*
 * Returns the cores' speed. The frequency register, which says @synthesised_mhz, does not follow a
 * later change of the clock, so the clock framework is believed first.
 */
u32 dpu_clocks_mhz(const struct dpu_device *dpu, u32 synthesised_mhz)
{
	const struct clk_bulk_data *clock;
	unsigned int i;
	u32 mhz;

	for (i = 0; i < ARRAY_SIZE(dpu_clock_ports); i++)
		for (clock = dpu->clocks; clock < dpu->clocks + dpu->num_clocks; clock++)
			if (clock->id && !strcmp(clock->id, dpu_clock_ports[i].name))
				return dpu_clock_mhz(clock, dpu_clock_ports[i].ticks_per_cycle) ?:
					       synthesised_mhz;
	if (dpu->num_clocks != 1 || dpu->clocks->id)
		return synthesised_mhz;

	/*
	 * A lone clock with no name may only be the slow one from which the fabric makes its own.
	 */
	mhz = dpu_clock_mhz(dpu->clocks, 1);
	if (2 * mhz >= synthesised_mhz && 2 * mhz <= 3 * synthesised_mhz)
		return mhz;

	dev_notice(
		dpu->adev.dev,
		"assuming that the cores run at %u MHz; if they run on the device tree's unnamed clock of %u MHz, name it \"aclk\" in clock-names\n",
		synthesised_mhz, mhz);
	return synthesised_mhz;
}
