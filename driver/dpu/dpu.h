/* SPDX-License-Identifier: GPL-2.0-only */
/* These structures describe AMD's DPUCZDX8G, which implements struct accelq_hw_ops. */
#ifndef ACCELQ_DPU_H
#define ACCELQ_DPU_H

#include <linux/bitops.h>
#include <linux/hrtimer.h>
#include <linux/io.h>
#include <linux/platform_device.h>

#include "driver/base/device.h"
#include "driver/base/memory.h"
#include "isa/isa.h"

/* AMD's software always writes this AXI tuning word. */
#define DPU_AXI_TUNING 0x07070f0f
#define DPU_ADDRESS_BITS 40

struct dpu_device;

/**
 * struct dpu_poll - the polling of a core that has no interrupt
 * @timer: This makes the next look.
 * @awaited: @timer is to go on until a start ends.
 * @first_miss_ns: A look first found the start still running at this time. It is 0 until then.
 * @last_miss_ns: A look last found it running at this time.
 *
 * accelq_device.lock guards all of these.
 */
struct dpu_poll {
	struct hrtimer timer;
	bool awaited;
	u64 first_miss_ns;
	u64 last_miss_ns;
};

/**
 * struct dpu_core - one core
 * @dpu: The core belongs to this device.
 * @index: This is the core's number.
 * @irq: This is the core's interrupt, or 0 if it has none.
 * @poll: This is used if the core has no interrupt.
 * @regs: These are the core's own registers.
 * @reset: This is the core's reset line, or NULL.
 * @reset_pending: The core has not answered a request for a soft reset, but still might. Only
 *	probe and the watchdog use this.
 * @bases: The core's base registers hold these values. accelq_device.lock guards them.
 */
struct dpu_core {
	struct dpu_device *dpu;
	unsigned int index;
	int irq;
	struct dpu_poll poll;
	void __iomem *regs;
	struct reset_control *reset;
	bool reset_pending;
	u64 bases[DPU_REGIONS];
};

/**
 * struct dpu_flow - one of the two register maps that the same IP is built with
 * @map: Map the registers, and set the number of cores, the fingerprint and the clock.
 * @start: This implements accelq_hw_ops.start.
 * @ack: This implements accelq_hw_ops.ack.
 * @inspect: This implements accelq_hw_ops.inspect.
 * @reset: Stop a core whose interrupt is disabled, and make it ready. Probe calls this too. A flow
 *	with no means to stop a core fails unless the core is idle.
 */
struct dpu_flow {
	int (*map)(struct dpu_device *dpu, struct platform_device *pdev);
	void (*start)(struct accelq_device *adev, unsigned int core, u64 code, const u64 *bases,
		      unsigned long regions);
	bool (*ack)(struct accelq_device *adev, unsigned int core);
	enum accelq_core_state (*inspect)(struct accelq_device *adev, unsigned int core,
					  bool overdue);
	int (*reset)(struct dpu_core *core);
};

/**
 * struct dpu_device - a DPU
 * @adev: This is the generic part, which must come first.
 * @flow: This is the device's register map.
 * @polled: The cores are polled, and their interrupts are not used.
 * @target: This describes the geometry of the cores.
 * @regs: The cores share these registers in the Vivado flow.
 * @clocks: The device tree names these clocks.
 * @num_clocks: This is the length of @clocks.
 * @num_cores: This many of @cores exist.
 * @cores: Each core has an entry, indexed by its number.
 * @clear_mem: This is the memory that accelq_device.clear_mem points at.
 */
struct dpu_device {
	struct accelq_device adev;
	const struct dpu_flow *flow;
	bool polled;
	struct dpu_target target;
	struct accelq_mem clear_mem;
	void __iomem *regs;
	struct clk_bulk_data *clocks;
	int num_clocks;
	unsigned int num_cores;
	struct dpu_core cores[ACCELQ_MAX_CORES];
};

static inline struct dpu_device *to_dpu(struct accelq_device *adev)
{
	return container_of(adev, struct dpu_device, adev);
}

/* Writes only the bases that differ, which between the calls of one job is none. */
static inline void dpu_write_bases(struct dpu_core *core, void __iomem *regs, const u64 *bases,
				   unsigned long regions)
{
	for (; regions; regions &= regions - 1) {
		unsigned long r = __ffs(regions);

		if (core->bases[r] == bases[r])
			continue;

		core->bases[r] = bases[r];
		writel_relaxed(lower_32_bits(bases[r]), regs + 8 * r);
		writel_relaxed(upper_32_bits(bases[r]), regs + 8 * r + 4);
	}
}

#endif /* ACCELQ_DPU_H */
