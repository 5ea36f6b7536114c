// SPDX-License-Identifier: GPL-2.0-only
/* The Vitis flow's registers: each core is a compute unit with a window of its own. */
#include "selftests/mock/qemu/dpu.h"

#define WINDOW_SIZE 0x1000

enum {
	REG_CONTROL = 0x00,
	REG_GLOBAL_ENABLE = 0x04,
	REG_ENABLE = 0x08,
	REG_STATUS = 0x0c,
	REG_SYSTEM = 0x20,
	REG_FREQUENCY = 0x28,
	REG_DONE_CLEAR = 0x40,
	REG_PROFILE = 0x44,
	REG_TUNING = 0x48,
	REG_CODE = 0x50,
	REG_PROFILE_ADDRESS = 0x58,
	REG_BASE = 0x60,
	REG_COUNTERS = 0x180,
	REG_CYCLES = 0x1a0,
	REG_FINGERPRINT = 0x1f0,
};

#define CONTROL_START BIT(0)
#define CONTROL_DONE BIT(1)
#define CONTROL_IDLE BIT(2)
#define CONTROL_READY BIT(3)
#define CONTROL_RESET BIT(5)
#define CONTROL_RESET_DONE BIT(6)
/* AMD's older runtime allows a soft reset 10 ms. */
#define SOFT_RESET_NS 5000000
#define SOURCES 3 /* done and ready, which this core reaches together */
#define SYSTEM_DPU (1 << 16)

static void update_irq(struct core *core)
{
	core_set_irq_cause(core, core->vitis.global_enable && core->vitis.status);
}

static uint32_t *argument(struct core *core, hwaddr offset)
{
	if (offset == REG_PROFILE)
		return &core->vitis.profile;
	if (offset == REG_TUNING)
		return &core->args.tuning;
	if (reg_in(offset, REG_CODE, 2))
		return &core->args.code[(offset - REG_CODE) / 4];
	if (reg_in(offset, REG_PROFILE_ADDRESS, 2))
		return &core->vitis.profile_address[(offset - REG_PROFILE_ADDRESS) / 4];
	if (reg_in(offset, REG_BASE, ARRAY_SIZE(core->args.base)))
		return &core->args.base[(offset - REG_BASE) / 4];
	return NULL;
}

/* Nothing says which registers a soft reset spares, so it spares none. */
static void end_soft_reset(void *opaque)
{
	struct core *core = opaque;

	timer_del(core->soft_reset);
	core_set_reset(core, true);
	core_set_reset(core, false);
	core->vitis.reset_done = true;
}

static uint32_t read_control(struct core *core)
{
	uint32_t value;

	if (timer_pending(core->soft_reset) && timer_expired(core->soft_reset, (int64_t)dpu_now()))
		end_soft_reset(core);
	core_observe(core);
	value = core->busy ? CONTROL_START : CONTROL_IDLE;
	if (core->vitis.done)
		value |= CONTROL_DONE | CONTROL_READY;
	if (timer_pending(core->soft_reset))
		value |= CONTROL_RESET;
	if (core->vitis.reset_done)
		value |= CONTROL_RESET_DONE;
	core->vitis.done = false;
	return value;
}

/* On the real bus, a slave in reset never answers. */
static bool answers(struct core *core, hwaddr offset)
{
	if (core->in_reset)
		core_misuse(core, "register %#" HWADDR_PRIx " used during reset", offset);
	return !core->in_reset;
}

static uint64_t vitis_read(void *opaque, hwaddr offset, unsigned int size)
{
	static const enum dpu_engine counted[] = { DPU_ENGINE_LOAD, DPU_ENGINE_CONV,
						   DPU_ENGINE_SAVE, DPU_ENGINE_MISC };
	struct core *core = opaque;
	const uint32_t *arg = argument(core, offset);

	if (!answers(core, offset))
		return 0;
	if (arg)
		return *arg;
	if (reg_in(offset, REG_COUNTERS, 2 * ARRAY_SIZE(counted)))
		return core->result.insns[counted[(offset - REG_COUNTERS) / 8]];

	switch (offset) {
	case REG_CONTROL:
		return read_control(core);
	case REG_GLOBAL_ENABLE:
		return core->vitis.global_enable;
	case REG_ENABLE:
		return core->vitis.enable;
	case REG_STATUS:
		core_observe(core);
		return core->vitis.status;
	case REG_SYSTEM:
		return SYSTEM_DPU;
	case REG_FREQUENCY:
		return DPU_MHZ;
	case REG_CYCLES:
	case REG_CYCLES + 4:
		return reg_half(core->result.cycles, offset);
	case REG_FINGERPRINT:
	case REG_FINGERPRINT + 4:
		return reg_half(core->dpu->fingerprint, offset);
	default:
		return 0;
	}
}

static void start(struct core *core)
{
	if (timer_pending(core->soft_reset)) {
		core_misuse(core, "started during a soft reset");
		return;
	}
	if (!core->busy && !core->vitis.done_cleared) {
		core_misuse(core, "started without a write to done-clear");
		return;
	}
	core->vitis.done_cleared = false;
	core_start(core, deposit64(core->args.code[0], 32, 8, core->args.code[1]));
}

static void vitis_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct core *core = opaque;
	uint32_t *arg = argument(core, offset);

	if (!answers(core, offset))
		return;
	if (arg) {
		core_set_arg(core, arg, value);
		return;
	}

	switch (offset) {
	case REG_CONTROL:
		core->vitis.reset_done = false;
		if (value & CONTROL_RESET && core->dpu->soft_reset)
			timer_mod_ns(core->soft_reset, (int64_t)dpu_now() + SOFT_RESET_NS);
		if (value & CONTROL_START)
			start(core);
		return;
	case REG_DONE_CLEAR:
		core->vitis.done_cleared |= value & 1;
		return;
	case REG_GLOBAL_ENABLE:
		core->vitis.global_enable = value & 1;
		break;
	case REG_ENABLE:
		core->vitis.enable = value & SOURCES;
		break;
	case REG_STATUS:
		core->vitis.status ^= value & SOURCES;
		break;
	default:
		core_misuse(core, "register %#" HWADDR_PRIx " is not writable", offset);
		return;
	}
	update_irq(core);
}

void vitis_clear_enables(struct core *core)
{
	core->vitis.global_enable = 0;
	core->vitis.enable = 0;
	update_irq(core);
}

static const MemoryRegionOps vitis_ops = DPU_MMIO_OPS(vitis, 4);

/* Not part of the DPU: a design may wire one reset line a core to a register like this. */
static uint64_t reset_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct dpu *dpu = opaque;
	uint64_t value = 0;
	struct core *core;

	for_each_core(dpu, core)
		value |= (uint64_t)core->in_reset << core->index;
	return value;
}

static void reset_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct dpu *dpu = opaque;
	struct core *core;

	for_each_core(dpu, core)
		core_set_reset(core, value & BIT(core->index));
}

static const MemoryRegionOps reset_ops = DPU_MMIO_OPS(reset, 4);

static void vitis_init(struct dpu *dpu)
{
	struct core *core;

	for_each_core(dpu, core) {
		memory_region_init_io(&core->vitis_window, OBJECT(dpu), &vitis_ops, core, "dpu",
				      WINDOW_SIZE);
		sysbus_init_mmio(&dpu->parent, &core->vitis_window);
		core->soft_reset = timer_new_ns(QEMU_CLOCK_VIRTUAL, end_soft_reset, core);
	}
	memory_region_init_io(&dpu->reset_reg, OBJECT(dpu), &reset_ops, dpu, "dpu-reset", 4);
}

static void vitis_done(struct core *core)
{
	core->vitis.done = true;
	core->vitis.done_cleared = false;
	core->vitis.status |= core->vitis.enable;
	update_irq(core);
}

/* The line resets the whole compute unit, interrupt enables included. */
static void vitis_reset(struct core *core)
{
	core->vitis = (struct vitis_regs){};
	core->args = (struct core_args){};
	update_irq(core);
}

const struct flow vitis_flow = { vitis_init, vitis_done, vitis_reset };
