/* SPDX-License-Identifier: GPL-2.0-only */
/* AMD's DPUCZDX8G, behind struct accelq_hw_ops. */
#ifndef ACCELQ_DPU_H
#define ACCELQ_DPU_H

#include <linux/bitops.h>
#include <linux/hrtimer.h>
#include <linux/io.h>
#include <linux/platform_device.h>

#include "driver/device.h"
#include "isa/isa.h"

/* The AXI tuning word that AMD's software always writes. */
#define DPU_AXI_TUNING 0x07070f0f

struct dpu_device;
struct dpu_node;

/**
 * struct dpu_core - one core
 * @dpu: its device
 * @index: its number
 * @irq: its interrupt, or 0
 * @timer: polls it, if it has none
 * @awaited: @timer is to go on until a start ends; guarded by accelq_device.lock
 * @regs: its own registers
 * @reset: its reset line, or NULL
 * @bases: what its base registers hold; guarded by accelq_device.lock
 */
struct dpu_core {
	struct dpu_device *dpu;
	unsigned int index;
	int irq;
	struct hrtimer timer;
	bool awaited;
	void __iomem *regs;
	struct reset_control *reset;
	u64 bases[DPU_REGIONS];
};

/**
 * struct dpu_flow - one of the two register maps that the same IP is built with
 * @map: map the registers, and set the number of cores, the fingerprint and the clock
 * @start: as in struct accelq_hw_ops
 * @ack: likewise
 * @reset: likewise, with the core's interrupt disabled. At probe it also makes a core ready.
 *	A flow with no means to stop a core fails unless the core is idle.
 */
struct dpu_flow {
	int (*map)(struct dpu_device *dpu, struct platform_device *pdev);
	void (*start)(struct accelq_device *adev, unsigned int core, u64 code, const u64 *bases,
		      unsigned long regions);
	bool (*ack)(struct accelq_device *adev, unsigned int core);
	int (*reset)(struct dpu_core *core);
};

/**
 * struct dpu_device - a DPU
 * @adev: the generic part, first
 * @node: holds its memory pool, or is an error pointer
 * @flow: its register map
 * @polled: its cores have no interrupts
 * @target: its geometry
 * @regs: the registers that the cores share, in the Vivado flow
 * @clocks: those that its node names
 * @num_clocks: how many
 * @num_cores: how many of @cores exist
 * @cores: by number
 */
struct dpu_device {
	struct accelq_device adev;
	struct dpu_node *node;
	const struct dpu_flow *flow;
	bool polled;
	struct dpu_target target;
	void __iomem *regs;
	struct clk_bulk_data *clocks;
	int num_clocks;
	unsigned int num_cores;
	struct dpu_core cores[ACCELQ_MAX_CORES];
};

extern struct platform_driver dpu_driver;
extern const struct dpu_flow dpu_vitis_flow;
extern const struct dpu_flow dpu_vivado_flow;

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

int dpu_core_reset(struct dpu_core *core);

int dpu_irq_init(struct dpu_device *dpu, struct platform_device *pdev);
void dpu_irq_disable(struct dpu_core *core);
void dpu_irq_enable(struct dpu_core *core);

struct dpu_node *dpu_node_get(struct device *dev);
void dpu_node_put(struct dpu_node *node);
const char *dpu_node_memory_remedy(const struct dpu_node *node);

void *dpu_code_verifier_create(struct accelq_device *adev, const struct accelq_region *regions);
int dpu_code_verify(void *verifier, const void *code, size_t size, struct accelq_region *regions,
		    u64 *cycles, struct accelq_reason *why);

int dpu_banks_init(struct dpu_device *dpu, unsigned long *online);

#endif /* ACCELQ_DPU_H */
