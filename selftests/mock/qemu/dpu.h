/* SPDX-License-Identifier: GPL-2.0-only */
/* The mock DPU as a QEMU device. Everything here runs under QEMU's big lock. */
#ifndef MOCK_QEMU_DPU_H
#define MOCK_QEMU_DPU_H

#include "qemu/osdep.h"
#include "hw/sysbus.h"
#include "qemu/timer.h"

#include "selftests/mock/control.h"
#include "selftests/mock/mock.h"

#define TYPE_DPU "accelq-dpu"

#define DPU_MHZ 300
#define DPU_BUS_MHZ 100
#define DPU_AXI_TUNING 0x07070f0f
#define DPU_CODE_ALIGN 4096
#define DPU_MAX_SLOWDOWN 1000

/* A KV260 has half of its RAM here. */
#define HIGH_RAM_BASE 0x800000000ULL
#define HIGH_RAM_SIZE 0x80000000ULL

/* What is known of the code at one address without running it. Reference counted. */
struct stream {
	uint64_t address;
	struct mock_result timing;
	uint32_t crc;
	const char *odd_shape; /* NULL, or the first one */
	uint32_t odd_index;
	/* Hazards depend only on code and bases, so a clean run is not checked twice. */
	bool ran_clean;
	uint64_t clean_base[DPU_REGIONS];
	size_t length;
	uint8_t copy[];
};

/* What a start is given, in either register map. */
struct core_args {
	uint32_t tuning;
	uint32_t code[2];
	uint32_t base[DPU_REGIONS * 2];
};

struct vitis_regs {
	bool done, done_cleared, reset_done;
	uint32_t global_enable, enable, status, profile, profile_address[2];
};

struct core {
	struct dpu *dpu;
	unsigned int index;
	struct mock_core *mock; /* NULL if the mock cannot execute this fingerprint */
	qemu_irq irq;
	QEMUTimer *timer;
	bool in_reset;

	bool busy, stepped;
	struct start_record start; /* the latest */
	struct stream *stream; /* while the start is running */
	struct mock_result result; /* of the latest start that ended, for the counters */

	bool irq_cause, irq_lost, irq_spurious;

	struct core_args args;
	MemoryRegion vitis_window;
	struct vitis_regs vitis;
	QEMUTimer *soft_reset;
	bool vivado_start;
};

/* A register map. */
struct flow {
	void (*init)(struct dpu *dpu);
	/* Set the core's status: a start has ended. */
	void (*done)(struct core *core);
	/* The core enters reset. */
	void (*reset)(struct core *core);
};

/* For each core and MOCK_ANY_CORE: 0, or which of the starts still to end is struck, from 1. */
struct injection {
	uint64_t countdown[MOCK_ANY_CORE + 1];
};

struct dpu {
	SysBusDevice parent;

	/* Properties */
	char *flow_name;
	uint64_t fingerprint;
	uint32_t nr_cores, start_us, transfer_cycles, jitter_percent, seed, slowdown, mhz;
	bool compute, lose_banks, resets, soft_reset, high_memory, any_shape;
	/* Masks of the cores that have each flaw. The last spoils starts of that much code only. */
	uint32_t lose_weights, round_bases, no_tail_mask, miscompute, miscompute_bytes;

	const struct flow *flow;
	struct core cores[MOCK_MAX_CORES];
	GRand *jitter;

	struct mock_core *stopwatch; /* times streams without disturbing a core's INITs */
	GHashTable *streams; /* by address */
	size_t stream_bytes;
	GHashTable *exempt; /* the CRCs of code that may have any shape */

	MemoryRegion control, control_regs, record_rom;
	struct start_record *record;
	uint64_t starts;
	uint32_t hold;
	enum mock_foreign foreign;
	GHashTable *trusted; /* a set of CRCs */
	struct injection hang, lose_irq;
	uint64_t faults[MOCK_CTL_COUNT]; /* by counter register */
	unsigned int lines_logged;
	Notifier exit;

	MemoryRegion reset_reg, vivado_window;
	uint32_t vivado_reset, vivado_status, vivado_mask, vivado_clear;
};

struct intc {
	MemoryRegion window;
	qemu_irq output;
	uint32_t inputs, status, enable, master;
};

#define for_each_core(dpu, core) \
	for ((core) = (dpu)->cores; (core) < (dpu)->cores + (dpu)->nr_cores; (core)++)

/* Anything but an aligned access of this size is a bus error. */
#define DPU_MMIO_OPS(name, size)                                                                \
	{                                                                                       \
		.read = name##_read, .write = name##_write, .endianness = DEVICE_LITTLE_ENDIAN, \
		.valid = { .min_access_size = (size), .max_access_size = (size) },              \
		.impl = { .min_access_size = (size), .max_access_size = (size) },               \
	}

static inline uint64_t dpu_now(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/* Is @offset one of the @count 32-bit registers from @first on? */
static inline bool reg_in(hwaddr offset, hwaddr first, size_t count)
{
	return offset >= first && offset < first + 4 * count;
}

/* The half of an aligned 64-bit pair of registers that @offset names. */
static inline uint32_t reg_half(uint64_t value, hwaddr offset)
{
	return offset & 4 ? value >> 32 : value;
}

/* vitis.c, vivado.c */
extern const struct flow vitis_flow, vivado_flow;
void vitis_clear_enables(struct core *core);

/* core.c */
void core_init(struct dpu *dpu, unsigned int index, const struct dpu_target *target);
void core_set_arg(struct core *core, uint32_t *reg, uint32_t value);
void core_start(struct core *core, uint64_t code);
/* End the start under way if its time has come and nothing holds it. */
void core_poll(struct core *core);
/* The driver is about to read the core's status. */
void core_observe(struct core *core);
void core_set_reset(struct core *core, bool asserted);
void core_set_irq_cause(struct core *core, bool cause);
void core_update_irq(struct core *core);
bool core_irq_level(const struct core *core);

/* stream.c */
extern const struct mock_memory guest_memory;
void guest_memory_add(uint64_t base, MemoryRegion *region);
void streams_init(struct dpu *dpu, const struct dpu_target *target);
struct stream *stream_get(struct dpu *dpu, uint64_t address);
void stream_put(struct stream *stream);
bool stream_unchanged(const struct stream *stream);
void cache_enable(bool on);
bool cache_enabled(void);
bool cache_sync(uint64_t address, uint32_t size, bool clean);

/* cache.c: offsets count from the start of the RAM that the cache stands before. */
struct cache *cache_new(uint8_t *cpu, size_t size);
void cache_free(struct cache *cache);
uint8_t *cache_memory(const struct cache *cache);
void cache_note_write(struct cache *cache, size_t offset, size_t size);
void cache_clean(struct cache *cache, size_t offset, size_t size);
void cache_invalidate(struct cache *cache, size_t offset, size_t size);

/* intc.c */
void intc_init(struct intc *intc, qemu_irq output);
void intc_set_input(struct intc *intc, unsigned int input, bool high);

/* profile.c */
void profile_set_period(uint64_t ns);

/* control.c */
void control_init(struct dpu *dpu);
void control_publish(struct core *core);
bool control_strikes(struct injection *injection, const struct core *core);
void control_log(struct core *core, const char *message);
G_GNUC_PRINTF(3, 4)
void control_fault(struct core *core, enum mock_ctl counter, const char *format, ...);

#define core_misuse(core, ...) control_fault(core, MOCK_CTL_MISUSE, __VA_ARGS__)

#endif
