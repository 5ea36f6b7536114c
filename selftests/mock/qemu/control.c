// SPDX-License-Identifier: GPL-2.0-only
/* The test interface that control.h describes. */
#include "selftests/mock/qemu/dpu.h"

#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/system.h"

#define MAX_LOGGED 100

void control_publish(struct core *core)
{
	struct start_record *entry = &core->dpu->record[core->start.number % MOCK_RECORD_ENTRIES];

	/* A start that hung long ago no longer owns its entry. */
	if (core->dpu->starts - core->start.number > MOCK_RECORD_ENTRIES)
		return;
	/* Another CPU may be reading: the outcome goes last. */
	memcpy(entry, &core->start, offsetof(struct start_record, outcome));
	qatomic_set(&entry->flags, core->start.flags);
	qatomic_store_release(&entry->outcome, core->start.outcome);
}

static bool count_down(uint64_t *countdown)
{
	return *countdown && !--*countdown;
}

bool control_strikes(struct injection *injection, const struct core *core)
{
	bool own = count_down(&injection->countdown[core->index]);

	return count_down(&injection->countdown[MOCK_ANY_CORE]) || own;
}

void control_log(struct core *core, const char *message)
{
	if (core->dpu->lines_logged++ < MAX_LOGGED)
		error_printf(TYPE_DPU ": core %u, latest start %" PRIu64 ": %s\n", core->index,
			     core->start.number, message);
}

void control_fault(struct core *core, enum mock_ctl counter, const char *format, ...)
{
	char message[sizeof(core->result.message)];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	control_log(core, message);
	core->dpu->faults[counter]++;
}

/* selftests/vm/run looks for this line. */
static void report_faults(Notifier *notifier, void *unused)
{
	const uint64_t *faults = container_of(notifier, struct dpu, exit)->faults;

	if (faults[MOCK_CTL_HAZARDS] || faults[MOCK_CTL_STRAY_DMA] || faults[MOCK_CTL_MISUSE] ||
	    faults[MOCK_CTL_ODD_SHAPES])
		error_printf(TYPE_DPU ": unacknowledged: %" PRIu64 " hazards, %" PRIu64
				      " stray DMA, %" PRIu64 " misuse, %" PRIu64 " odd shapes\n",
			     faults[MOCK_CTL_HAZARDS], faults[MOCK_CTL_STRAY_DMA],
			     faults[MOCK_CTL_MISUSE], faults[MOCK_CTL_ODD_SHAPES]);
}

static uint64_t control_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct dpu *dpu = opaque;
	hwaddr reg = offset / sizeof(uint64_t);
	uint64_t mask = 0;
	struct core *core;

	switch (reg) {
	case MOCK_CTL_ID:
		return MOCK_CTL_MAGIC;
	case MOCK_CTL_VITIS:
		return dpu->flow == &vitis_flow;
	case MOCK_CTL_CORES:
		return dpu->nr_cores;
	case MOCK_CTL_FINGERPRINT:
		return dpu->fingerprint;
	case MOCK_CTL_CAN_RESET:
		return dpu->resets || dpu->soft_reset || dpu->flow == &vivado_flow;
	case MOCK_CTL_NOW:
		return dpu_now();
	case MOCK_CTL_STARTS:
		return dpu->starts;
	case MOCK_CTL_BUSY:
	case MOCK_CTL_IRQS:
		for_each_core(dpu, core)
			if (reg == MOCK_CTL_BUSY ? core->busy : core_irq_level(core))
				mask |= BIT(core->index);
		return mask;
	case MOCK_CTL_COMPUTE:
		return dpu->compute;
	case MOCK_CTL_SLOWDOWN:
		return dpu->slowdown;
	case MOCK_CTL_LOSE_BANKS:
		return dpu->lose_banks;
	case MOCK_CTL_CACHE:
		return cache_enabled();
	case MOCK_CTL_SOFT_RESET:
		return dpu->soft_reset;
	case MOCK_CTL_FOREIGN:
		return dpu->foreign;
	case MOCK_CTL_HOLD:
		return dpu->hold;
	default:
		return dpu->faults[reg];
	}
}

static bool arm(struct dpu *dpu, struct injection *injection, uint64_t value)
{
	uint8_t core = value;

	if (core >= dpu->nr_cores && core != MOCK_ANY_CORE)
		return false;
	injection->countdown[core] = (value >> 8) + 1;
	return true;
}

static bool act(struct dpu *dpu, hwaddr reg, uint64_t index)
{
	struct core *core;

	if (index >= dpu->nr_cores)
		return false;
	core = &dpu->cores[index];
	if (reg == MOCK_CTL_STEP) {
		core->stepped = true;
		core_poll(core);
	} else if (reg == MOCK_CTL_CLEAR_ENABLES) {
		if (dpu->flow == &vitis_flow)
			vitis_clear_enables(core);
	} else if (reg == MOCK_CTL_REPROGRAM) {
		core_set_reset(core, true);
		core_set_reset(core, false);
	} else {
		core->irq_spurious = true;
		core_update_irq(core);
	}
	return true;
}

static bool write_register(struct dpu *dpu, hwaddr reg, uint64_t value)
{
	struct core *core;

	switch (reg) {
	case MOCK_CTL_COMPUTE:
		dpu->compute = value;
		return true;
	case MOCK_CTL_SLOWDOWN:
		if (!value || value > DPU_MAX_SLOWDOWN)
			return false;
		dpu->slowdown = value;
		return true;
	case MOCK_CTL_LOSE_BANKS:
		dpu->lose_banks = value;
		return true;
	case MOCK_CTL_CACHE:
		cache_enable(value);
		return true;
	case MOCK_CTL_CLEAN:
	case MOCK_CTL_INVALIDATE:
		return cache_sync(value >> MOCK_RANGE_SIZE_BITS,
				  extract64(value, 0, MOCK_RANGE_SIZE_BITS), reg == MOCK_CTL_CLEAN);
	case MOCK_CTL_SOFT_RESET:
		dpu->soft_reset = value;
		return true;
	case MOCK_CTL_FOREIGN:
		dpu->foreign = value;
		return value <= MOCK_FOREIGN_IS_MUTE;
	case MOCK_CTL_TRUST:
		g_hash_table_add(dpu->trusted, GUINT_TO_POINTER(value));
		return true;
	case MOCK_CTL_HOLD:
		dpu->hold = value;
		for_each_core(dpu, core)
			core_poll(core);
		return true;
	case MOCK_CTL_STEP:
	case MOCK_CTL_SPURIOUS_IRQ:
	case MOCK_CTL_CLEAR_ENABLES:
	case MOCK_CTL_REPROGRAM:
		return act(dpu, reg, value);
	case MOCK_CTL_HANG:
		return arm(dpu, &dpu->hang, value);
	case MOCK_CTL_LOSE_IRQ:
		return arm(dpu, &dpu->lose_irq, value);
	case MOCK_CTL_EXEMPT:
		if (value == MOCK_ALL_CODE)
			dpu->any_shape = true;
		else
			g_hash_table_add(dpu->exempt, GUINT_TO_POINTER(value));
		return value <= MOCK_ALL_CODE;
	case MOCK_CTL_RESEED:
		g_rand_set_seed(dpu->jitter, value);
		return true;
	case MOCK_CTL_PROFILE:
		profile_set_period(value);
		return true;
	case MOCK_CTL_DISARM:
		dpu->hang = (struct injection){};
		dpu->lose_irq = (struct injection){};
		return true;
	default:
		dpu->faults[reg] -= MIN(value, dpu->faults[reg]);
		return reg >= MOCK_CTL_HAZARDS;
	}
}

static void control_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct dpu *dpu = opaque;
	hwaddr reg = offset / sizeof(uint64_t);

	if (!write_register(dpu, reg, value))
		core_misuse(dpu->cores, "a test wrote %#" PRIx64 " to control register %" PRIu64,
			    value, reg);
}

static const MemoryRegionOps control_ops = DPU_MMIO_OPS(control, 8);

void control_init(struct dpu *dpu)
{
	Object *owner = OBJECT(dpu);

	memory_region_init(&dpu->control, owner, "mock", MOCK_CTL_SIZE);
	memory_region_init_io(&dpu->control_regs, owner, &control_ops, dpu, "mock-control",
			      MOCK_CTL_COUNT * sizeof(uint64_t));
	memory_region_add_subregion(&dpu->control, 0, &dpu->control_regs);

	/* Plain memory, so that reading the record does not trap. */
	memory_region_init_rom(&dpu->record_rom, owner, "mock-record",
			       MOCK_CTL_SIZE - MOCK_RECORD_OFFSET, &error_fatal);
	memory_region_add_subregion(&dpu->control, MOCK_RECORD_OFFSET, &dpu->record_rom);
	dpu->record = memory_region_get_ram_ptr(&dpu->record_rom);

	dpu->trusted = g_hash_table_new(NULL, NULL);
	dpu->exit.notify = report_faults;
	qemu_add_exit_notifier(&dpu->exit);
}
