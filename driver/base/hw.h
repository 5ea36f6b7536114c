/* SPDX-License-Identifier: GPL-2.0-only */
/* This is all that the rest of the driver asks of the hardware. */
#ifndef ACCELQ_HW_H
#define ACCELQ_HW_H

#include <linux/sizes.h>
#include <linux/types.h>

struct accelq_device;
struct accelq_mem;
struct accelq_reason;
struct accelq_start;

/*
 * Code and the driver's own regions start on this boundary. As much again lies around
 * them, for the hardware to read ahead into, and for the bytes that a transfer discards.
 */
#define ACCELQ_ALIGN SZ_4K

/* A set of the lines of on-chip memory that the verifier follows has this many bits. */
#define ACCELQ_LINE_BITS 32768

/* The test of whether on-chip memory survives between starts makes this many. */
#define ACCELQ_TEST_STARTS 3

/**
 * struct accelq_region - what a program does behind one base address
 * @kind: This is one of ACCELQ_REGION_*.
 * @size: The client declared this size, and the code uses nothing beyond it.
 * @offset: This places a constant region in the program's memory, or a scratch region in a set.
 * @lo: This is the first byte that any start uses.
 * @hi: This is just past the last byte that any start uses, or 0 if the region is unused.
 * @reach_lo: This is the first byte that is accessed, counting those read only to be discarded.
 * @written: Some start writes the region.
 */
struct accelq_region {
	u32 kind;
	u32 size;
	u64 offset;
	u64 lo;
	u64 hi;
	s64 reach_lo;
	bool written;
};

/**
 * struct accelq_findings - what the verifier says about a start that it accepts
 * @cycles: The start is expected to take at most this long.
 * @parts: This start, or one before it, may read what others left in these parts of the banks.
 */
struct accelq_findings {
	u64 cycles;
	u8 parts;
};

enum accelq_core_state {
	ACCELQ_CORE_BUSY,
	ACCELQ_CORE_ENDED, /* The core has run its last start to the end. */
	ACCELQ_CORE_IDLE, /* The core is not running, but may not have finished its last start. */
};

/**
 * struct accelq_hw_ops - the operations of an accelerator
 * @start: Run the code at a bus address on an idle core, with the bases of the regions in the mask.
 *	The caller holds accelq_device.lock.
 * @ack: Acknowledge a core's interrupt, and tell whether a start has ended since the last call. The
 *	caller holds accelq_device.lock, and may call this at any time.
 * @inspect: This optional operation asks a core itself what it is doing, for the case that its
 *	interrupt has been disturbed, and mends the interrupt. Weaker signs of an end count if the
 *	start is overdue. The caller holds accelq_device.lock.
 * @reset: Stop a core and make it ready again. This may sleep. After an error the core may still
 *	reach memory.
 * @verifier_create: Return the state for checking the starts of a program with these regions, or
 *	NULL. The caller frees it with kvfree().
 * @verify: Check one start, and widen the regions' used ranges by it. The set of lines, which may
 *	be NULL, surely holds the program's own data before it. Add those that the start loads.
 * @write_test: Allocate memory, which the caller frees even after an error, and write the test of
 *	the banks to it. Return its starts, and the offset of their only region in that memory.
 * @judge_test: Once those starts have run on one core, return whether its banks survived, or -EIO
 *	if the code has not worked at all.
 */
struct accelq_hw_ops {
	void (*start)(struct accelq_device *adev, unsigned int core, u64 code, const u64 *bases,
		      unsigned long regions);
	bool (*ack)(struct accelq_device *adev, unsigned int core);
	enum accelq_core_state (*inspect)(struct accelq_device *adev, unsigned int core,
					  bool overdue);
	int (*reset)(struct accelq_device *adev, unsigned int core);
	void *(*verifier_create)(struct accelq_device *adev, const struct accelq_region *regions);
	int (*verify)(void *verifier, const void *code, size_t size, struct accelq_region *regions,
		      unsigned long *own, struct accelq_findings *found, struct accelq_reason *why);
	int (*write_test)(struct accelq_device *adev, struct accelq_mem *mem,
			  struct accelq_start *starts, u64 *region, struct accelq_reason *why);
	int (*judge_test)(struct accelq_device *adev, struct accelq_mem *mem);
};

#endif /* ACCELQ_HW_H */
