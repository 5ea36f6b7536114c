/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_PROGRAM_H
#define ACCELQ_PROGRAM_H

#include <linux/sizes.h>

#include "client.h"

/*
 * Code and the driver's own regions start on this boundary. As much again lies around
 * them, for the hardware to read ahead into, and for the bytes that a transfer discards.
 */
#define ACCELQ_ALIGN SZ_4K

/**
 * struct accelq_region - what a program does behind one base address
 * @kind: ACCELQ_REGION_*
 * @size: as declared; nothing is used beyond it
 * @offset: of a constant region in the program's memory, or of a scratch region in a set
 * @lo: the first byte that any start uses
 * @hi: past the last; 0 if the region is unused
 * @reach_lo: as @lo, with the bytes that are read only to be discarded
 * @reach_hi: as @hi, likewise
 * @written: some start writes it
 */
struct accelq_region {
	u32 kind;
	u32 size;
	u64 offset;
	u64 lo;
	u64 hi;
	s64 reach_lo;
	s64 reach_hi;
	bool written;
};

/**
 * struct accelq_program - verified code and its constants; never changes once it is loaded
 * @obj: its handle
 * @mem: every start, then the constant regions. Userspace cannot map it.
 * @user: who loaded it, and so whose data its jobs leave on chip
 * @whole: the uncut stream
 * @calls: the cut form
 * @num_calls: at least 1
 * @regions: by base address number
 * @used: mask of the regions that any start uses
 * @scratch: mask of those that are scratch regions
 * @bound: mask of those that are inputs or outputs
 * @set_size: bytes in one set of scratch regions
 */
struct accelq_program {
	struct accelq_object obj;
	struct accelq_mem mem;
	u32 user;
	struct accelq_start whole;
	struct accelq_call *calls;
	u32 num_calls;
	struct accelq_region regions[ACCELQ_MAX_REGIONS];
	unsigned long used;
	unsigned long scratch;
	unsigned long bound;
	u64 set_size;
};

extern const struct accelq_object_type accelq_program_type;

int accelq_program_load(struct accelq_client *client, const struct accelq_load_args *args,
			struct accelq_reason *why);

#endif /* ACCELQ_PROGRAM_H */
