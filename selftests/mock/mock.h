/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One core of the mock DPU: it executes a start bit for bit and says how long it took.
 * Registers, interrupts, the cost of a start and jitter belong to whoever wraps it.
 * Cores share nothing, so each may run in its own thread.
 */
#ifndef ACCELQ_MOCK_H
#define ACCELQ_MOCK_H

#include "isa/isa.h"

struct mock_core;

struct mock_memory {
	/*
	 * Returns the host address of @size bytes at bus address @addr, or NULL if any of them is
	 * not there. At most one range is mapped at a time. Bytes that LOAD masks, and the gaps of
	 * a strided transfer, are never touched; if a strided range cannot be mapped whole, its
	 * pixels are mapped one by one. Code is mapped up to the end of a 4 KiB page at a time.
	 */
	void *(*map)(void *ctx, uint64_t addr, size_t size, bool write);
	/* Optional. */
	void (*unmap)(void *ctx, void *host, size_t size, bool write);
	void *ctx;
};

/* Ways to be wrong on purpose, for testing what should notice. */
enum mock_flaw {
	MOCK_FLAW_LOSE_WEIGHTS = 1 << 0, /* only the image banks survive between starts */
	MOCK_FLAW_NO_TAIL_MASK = 1 << 1, /* LOAD masks only its first bytes */
	MOCK_FLAW_MISCOMPUTE = 1 << 2, /* every result of CONV, ALU and ELEW is inverted */
};

struct mock_start {
	uint64_t code; /* bus address */
	uint64_t base[DPU_REGIONS];
	struct mock_memory memory;
	uint32_t transfer_cycles; /* dpu_costs_mock.transfer is the default */
	bool skip_hazards; /* saves time */
	unsigned int flaws; /* enum mock_flaw */
};

enum mock_status {
	MOCK_OK,
	/* The start ran to its END, but silicon might have given another result. */
	MOCK_HAZARD, /* two engines touch a bank line or DDR byte in no fixed order */
	MOCK_EARLY_END, /* END does not wait for all work, or leaves tokens over */
	/* The start stopped there: the core never raises its interrupt. */
	MOCK_HANG, /* a token is missing, or too many are outstanding */
	MOCK_INVALID, /* an instruction that isa/ refuses */
	MOCK_STRAY, /* memory that map() does not have */
};

struct mock_result {
	enum mock_status status; /* what stopped it, or else the first complaint */
	uint32_t index; /* that instruction, from 0 */
	char message[160]; /* one line, with the index; empty for MOCK_OK */
	uint64_t cycles;
	uint32_t words; /* of code consumed */
	uint32_t insns[DPU_ENGINES]; /* finished, by engine */
};

static inline bool mock_finished(enum mock_status status)
{
	return status < MOCK_HANG;
}

/* Powers a core on, with garbage from @seed in its banks. NULL if memory runs out. */
struct mock_core *mock_core_new(const struct dpu_target *target, uint64_t seed);
void mock_core_free(struct mock_core *core);

/* Banks and the INITs in force stay as the start leaves them. Returns result->status. */
enum mock_status mock_core_run(struct mock_core *core, const struct mock_start *start,
			       struct mock_result *result);

/* As mock_core_run(), with the same clock and token checks, but reads nothing except the code. */
enum mock_status mock_core_time(struct mock_core *core, const struct mock_start *start,
				struct mock_result *result);

/* Loses the banks' contents: fills them with garbage from @seed. */
void mock_core_scramble(struct mock_core *core, uint64_t seed);

/* Forgets the INITs in force, as a reset does. The banks keep their contents. */
void mock_core_reset(struct mock_core *core);

/* DPU_BANK_LINES lines of target->line_bytes bytes, for tests to plant and inspect data. */
int8_t *mock_core_bank(struct mock_core *core, unsigned int bank);

#endif
