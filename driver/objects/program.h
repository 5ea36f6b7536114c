/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_PROGRAM_H
#define ACCELQ_PROGRAM_H

#include "driver/base/memory.h"
#include "driver/objects/admit.h"
#include "driver/objects/client.h"

/**
 * struct accelq_program - verified code and its constants, which never change once they are loaded
 * @obj: This holds the handle and the reference count.
 * @mem: This holds every start, and then the regions' contents. Userspace cannot map it.
 * @user: This user loaded the program, and so owns the data that its jobs leave on chip. Under
 *	vendor_only it is always root, for whom banks are never cleared.
 * @parts: The program could read what others left in these parts of the banks.
 * @uncut: This holds the uncut stream, as a call with no stubs. Only the bank test has none.
 * @calls: This is the cut form.
 * @num_calls: This is the length of @calls, which is at least 1.
 * @spans: This holds the spans that @calls point at.
 * @cut: @calls are code that accelq has written, and not the compiler's.
 * @stubs: One of @calls has a stub, so they work only if the banks survive between starts.
 * @demand: Reservations are admitted with these figures of the program.
 * @regions: Each entry describes the region behind the base address of the same number.
 * @used: This is the mask of the regions that any start uses.
 * @scratch: This is the mask of the used regions that are scratch regions.
 * @bound: This is the mask of the used regions that are inputs or outputs.
 * @contents: Each entry is the offset in @mem of the region's @data, or 0 if it came without any.
 * @set_size: One set of scratch regions takes this many bytes.
 * @counters: These appear in fdinfo. They leave out the time of jobs that have a core now.
 * @name: The client gave the program this name. It is printable UTF-8.
 */
struct accelq_program {
	struct accelq_object obj;
	struct accelq_mem mem;
	u32 user;
	u8 parts;
	struct accelq_call uncut;
	struct accelq_call *calls;
	u32 num_calls;
	struct accelq_span *spans;
	bool cut;
	bool stubs;
	struct accelq_demand demand;
	struct accelq_region regions[ACCELQ_MAX_REGIONS];
	unsigned long used;
	unsigned long scratch;
	unsigned long bound;
	u64 contents[ACCELQ_MAX_REGIONS];
	u64 set_size;
	struct accelq_counters counters;
	char name[ACCELQ_NAME_SIZE];
};

extern const struct accelq_object_type accelq_program_type;

int accelq_program_load(struct accelq_client *client, const struct accelq_load_args *args,
			struct accelq_reason *why);

#endif /* ACCELQ_PROGRAM_H */
