/* SPDX-License-Identifier: MIT */
/* The driver's counters, and what they did over an interval. */
#ifndef TOOLS_USAGE_H
#define TOOLS_USAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/accelq.h"

enum counter {
	BUSY_NS,
	JOBS,
	PREEMPTIONS,
	RESETS,
	WAIT_NS,
	MAX_WAIT_NS,
	MISSES,
	OVERRUNS,
	CORE_COUNTERS,
	/* Only an open file has the rest. */
	WAITING_NS = CORE_COUNTERS,
	OLDEST_NS,
	IN_FLIGHT,
	MEMORY_BYTES,
	COUNTERS,
};

/* A core, an open file, a program, all the files of a process, or its programs of one name. */
struct usage {
	uint64_t id; /* This orders files, and programs, as the driver lists them. */
	uint64_t value[COUNTERS];
	uint64_t recent[CORE_COUNTERS]; /* growth since the snapshot before */
	bool online;
	int pid;
	unsigned int uid;
	char name[16], model[ACCELQ_NAME_SIZE];
	unsigned int core, period_us, deadline_us, budget_us; /* of a program's reservation */
	bool priorities[256];
};

struct usage_list {
	struct usage *items;
	size_t count;
};

#define for_each_usage(u, list) \
	for (const struct usage *(u) = (list)->items; u < (list)->items + (list)->count; u++)

struct snapshot {
	uint64_t ns, interval_ns;
	bool shut_out; /* The device could not be opened, so no process is listed. */
	unsigned int num_cores;
	struct usage cores[ACCELQ_MAX_CORES];
	struct usage_list files, programs;
	struct usage_list processes, models; /* These are the sums of the two lists above. */
};

/* Replaces @snapshot, which starts zeroed, with the next. */
void snapshot_update(struct snapshot *snapshot, const char *path, unsigned int device);
void snapshot_free(struct snapshot *snapshot);

#endif
