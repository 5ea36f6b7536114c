// SPDX-License-Identifier: GPL-2.0-only
/* The Vivado flow's registers: one window, in which the cores share reset and status words. */
#include "selftests/mock/qemu/dpu.h"

#define WINDOW_SIZE 0x1000000

enum {
	REG_RESET = 0x004,
	REG_CONFIG = 0x1e0,
	REG_FREQUENCY = 0x1e4,
	REG_FINGERPRINT = 0x1f0,
	REG_CORES = 0x200,
	REG_STATUS = 0x600,
	REG_MASK = 0x604,
	REG_RAW = 0x608,
	REG_CLEAR = 0x60c,
	REG_SOFTMAX_RESET = 0x730,
};

/* Within a core's block */
enum {
	CORE_TUNING = 0x00,
	CORE_CODE = 0x0c,
	CORE_START = 0x20,
	CORE_BASE = 0x24,
	CORE_COUNTERS = 0x64,
	CORE_CYCLES = 0x90,
	CORE_SIZE = 0x100,
};

#define IP_VERSION 0x41
#define CODE_SHIFT 12
#define CODE_BITS 28

static struct core *core_at(struct dpu *dpu, hwaddr offset)
{
	if (offset < REG_CORES || offset >= REG_CORES + dpu->nr_cores * CORE_SIZE)
		return NULL;
	return &dpu->cores[(offset - REG_CORES) / CORE_SIZE];
}

static uint32_t *argument(struct core *core, hwaddr offset)
{
	if (offset == CORE_TUNING)
		return &core->args.tuning;
	if (offset == CORE_CODE)
		return &core->args.code[0];
	if (reg_in(offset, CORE_BASE, ARRAY_SIZE(core->args.base)))
		return &core->args.base[(offset - CORE_BASE) / 4];
	return NULL;
}

/* The mask has no say in the line: the vendor's driver notes that it cannot be switched off. */
static void set_status(struct core *core, bool done)
{
	struct dpu *dpu = core->dpu;

	dpu->vivado_status = deposit32(dpu->vivado_status, (int)core->index, 1, done);
	core_set_irq_cause(core, done);
}

static uint32_t read_core(struct core *core, hwaddr offset)
{
	static const enum dpu_engine counted[] = { DPU_ENGINE_MISC, DPU_ENGINE_CONV,
						   DPU_ENGINE_SAVE, DPU_ENGINE_LOAD };
	const uint32_t *arg = argument(core, offset);

	if (arg)
		return *arg;
	if (offset == CORE_START)
		return core->vivado_start;
	if (reg_in(offset, CORE_COUNTERS, 2 * ARRAY_SIZE(counted)))
		return core->result.insns[counted[(offset - CORE_COUNTERS) / 4 % DPU_ENGINES]];
	if (reg_in(offset, CORE_CYCLES, 2))
		return reg_half(core->result.cycles, offset);
	return 0;
}

static uint64_t vivado_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct dpu *dpu = opaque;
	struct core *owner = core_at(dpu, offset);
	struct core *core;

	if (owner)
		return read_core(owner, offset % CORE_SIZE);

	switch (offset) {
	case REG_RESET:
		return dpu->vivado_reset;
	case REG_CONFIG:
		return IP_VERSION << 24 | dpu->nr_cores;
	case REG_FREQUENCY:
		return DPU_BUS_MHZ << 12 | DPU_MHZ;
	case REG_FINGERPRINT:
	case REG_FINGERPRINT + 4:
		return reg_half(dpu->fingerprint, offset);
	case REG_STATUS:
	case REG_RAW:
		for_each_core(dpu, core)
			core_observe(core);
		return dpu->vivado_status & ~(offset == REG_STATUS ? dpu->vivado_mask : 0);
	case REG_MASK:
		return dpu->vivado_mask;
	case REG_CLEAR:
		return dpu->vivado_clear;
	default:
		return 0;
	}
}

/* A start is the rising edge of its bit. */
static void write_start(struct core *core, bool level)
{
	uint64_t page = extract32(core->args.code[0], 0, CODE_BITS);

	if (level && core->vivado_start && !core->busy)
		core_misuse(core, "started with the start bit still set");
	else if (level)
		core_start(core, page << CODE_SHIFT);
	core->vivado_start = level;
}

static bool write_core(struct core *core, hwaddr offset, uint32_t value)
{
	uint32_t *arg = argument(core, offset);

	if (arg)
		core_set_arg(core, arg, value);
	else if (offset == CORE_START)
		write_start(core, value & 1);
	else
		return false;
	return true;
}

static void vivado_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct dpu *dpu = opaque;
	struct core *owner = core_at(dpu, offset);
	struct core *core;

	if (owner && write_core(owner, offset % CORE_SIZE, value))
		return;

	switch (offset) {
	case REG_RESET:
		dpu->vivado_reset = value;
		for_each_core(dpu, core)
			core_set_reset(core, !(value & BIT(core->index)));
		break;
	case REG_MASK:
		dpu->vivado_mask = value;
		break;
	case REG_CLEAR:
		dpu->vivado_clear = value;
		for_each_core(dpu, core)
			if (value & BIT(core->index))
				set_status(core, false);
		break;
	case REG_SOFTMAX_RESET:
		break;
	default:
		core_misuse(dpu->cores, "register %#" HWADDR_PRIx " is not writable", offset);
	}
}

static const MemoryRegionOps vivado_ops = DPU_MMIO_OPS(vivado, 4);

static void vivado_init(struct dpu *dpu)
{
	struct core *core;

	memory_region_init_io(&dpu->vivado_window, OBJECT(dpu), &vivado_ops, dpu, "dpu",
			      WINDOW_SIZE);
	sysbus_init_mmio(&dpu->parent, &dpu->vivado_window);
	for_each_core(dpu, core)
		core->in_reset = true;
}

/* The clear bit is a level: left set, it swallows the completion. */
static void vivado_done(struct core *core)
{
	if (core->dpu->vivado_clear & BIT(core->index))
		core_misuse(core, "its interrupt clear bit was left set");
	else
		set_status(core, true);
}

static void vivado_reset(struct core *core)
{
	set_status(core, false);
}

const struct flow vivado_flow = { vivado_init, vivado_done, vivado_reset };
