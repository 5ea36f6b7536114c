/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The mock's test interface: a window apart from the DPU's registers, unknown to the driver.
 * Tests reach it through selftests/harness/lib/board.h.
 */
#ifndef MOCK_CONTROL_H
#define MOCK_CONTROL_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define MOCK_CTL_MAGIC 0x316b636f4d757044ULL
#define MOCK_MAX_CORES 4
#define MOCK_ANY_CORE MOCK_MAX_CORES

/* The registers come first, then the record: start number n is entry n % MOCK_RECORD_ENTRIES. */
#define MOCK_RECORD_OFFSET 0x10000
#define MOCK_RECORD_ENTRIES (1U << 20)
#define MOCK_CTL_SIZE (MOCK_RECORD_OFFSET + MOCK_RECORD_ENTRIES * sizeof(struct start_record))

/* Indices of 64-bit registers. Each operation is one access, so processes need no lock. */
enum mock_ctl {
	/* Read only */
	MOCK_CTL_ID, /* MOCK_CTL_MAGIC */
	MOCK_CTL_VITIS, /* 1 for the Vitis register map, 0 for Vivado's */
	MOCK_CTL_CORES,
	MOCK_CTL_FINGERPRINT,
	MOCK_CTL_CAN_RESET, /* the driver has a way to reset a core */
	MOCK_CTL_NOW, /* the virtual clock, in ns */
	MOCK_CTL_STARTS, /* starts since boot, which is the next one's number */
	MOCK_CTL_BUSY, /* mask of cores with a start under way, held or hung */
	MOCK_CTL_IRQS, /* mask of interrupt lines that are high */

	/* Settings */
	MOCK_CTL_COMPUTE, /* 0: starts take the same time but touch no data */
	MOCK_CTL_SLOWDOWN, /* starts take this many times as long; 1 at boot */
	MOCK_CTL_LOSE_BANKS, /* 1: banks are scrambled before every start */
	MOCK_CTL_CACHE, /* 1: the DPU has its own copy of RAM; see MOCK_CTL_CLEAN */
	MOCK_CTL_SOFT_RESET, /* 1: Vitis cores obey the reset request of their control register */
	MOCK_CTL_FOREIGN, /* enum mock_foreign */
	MOCK_CTL_HOLD, /* mask of cores on which a start ends only once it is stepped */

	/* Actions: write a core's number */
	MOCK_CTL_STEP, /* let the start under way end; nothing if the core is idle */
	MOCK_CTL_SPURIOUS_IRQ, /* raise the line with no cause, until the status is next read */
	MOCK_CTL_CLEAR_ENABLES, /* write 0 to its interrupt enables, as zocl does */
	MOCK_CTL_REPROGRAM, /* reset it as a new bitstream would, with or without a reset line */

	/* Actions: write MOCK_RANGE() */
	MOCK_CTL_CLEAN, /* write the CPU's dirty lines back to what the DPU sees */
	MOCK_CTL_INVALIDATE, /* show the CPU what the DPU sees, and lose its dirty lines */

	/* Injections: write MOCK_INJECT() */
	MOCK_CTL_HANG, /* a start never ends, and writes nothing */
	MOCK_CTL_LOSE_IRQ, /* a start ends and sets its status, but the line stays low */
	MOCK_CTL_DISARM, /* any value: forget the injections that have not struck */

	/* Write the CRC-32 of a stream, as the record has it, to make it the compiler's. */
	MOCK_CTL_TRUST,

	/* Write the CRC-32 of hand-written code, or MOCK_ALL_CODE, to allow it any shape. */
	MOCK_CTL_EXEMPT,

	/* For benchmarks */
	MOCK_CTL_RESEED, /* the jitter starts anew from this seed */
	MOCK_CTL_PROFILE, /* sample the CPU every so many ns; 0 stops, and logs the samples */

	/* Counters. Writing n acknowledges n faults; any left at power-off fail the run. */
	MOCK_CTL_HAZARDS, /* accesses that a stream's tokens leave unordered */
	MOCK_CTL_STRAY_DMA, /* code or data outside the RAM that the design maps */
	MOCK_CTL_MISUSE, /* breaches of the register protocol, and code changed while it runs */
	MOCK_CTL_ODD_SHAPES, /* starts with a shape of code that AMD's compiler never emits */

	MOCK_CTL_COUNT
};

/*
 * Strike once, after @skip starts have ended normally on @core, which may be MOCK_ANY_CORE.
 * A start already under way counts, so with a skip of 0 a held start is the one struck.
 */
#define MOCK_INJECT(core, skip) ((uint64_t)(skip) << 8 | (core))

#define MOCK_ALL_CODE (1ULL << 32)

#define MOCK_RANGE_SIZE_BITS 28
#define MOCK_RANGE(address, size) ((uint64_t)(address) << MOCK_RANGE_SIZE_BITS | (size))

/* This is what a start does unless MOCK_CTL_TRUST has named its code. */
enum mock_foreign {
	MOCK_FOREIGN_RUNS,
	MOCK_FOREIGN_HANGS,
	MOCK_FOREIGN_IS_MUTE, /* It ends on time, but touches no data. */
};

enum mock_outcome {
	MOCK_START_RUNNING,
	MOCK_START_DONE,
	MOCK_START_HUNG, /* injected, a missing token or bad code; stays so after a reset */
	MOCK_START_RESET, /* its core was reset while it ran */
	MOCK_START_HAZARD, /* ended like a good one */
	MOCK_START_STRAY_DMA, /* stopped there, and hung */
};

#define MOCK_START_IRQ_LOST (1U << 0)
#define MOCK_START_WAS_HELD (1U << 1)

struct start_record {
	uint64_t number;
	uint64_t code; /* byte address */
	uint64_t base[8];
	uint64_t start_ns;
	uint64_t end_ns; /* when it ended or its core was reset; 0 until then */
	uint64_t duration_ns; /* modelled, with start cost, jitter and slowdown */
	uint32_t start_cost_ns; /* the part of duration_ns that is the cost of a start */
	uint32_t crc; /* zlib's CRC-32 of the stream, END included */
	uint32_t length; /* of the stream in bytes, END included */
	uint32_t core;
	uint32_t outcome; /* enum mock_outcome */
	uint32_t flags;
};

#endif
