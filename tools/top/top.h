/* SPDX-License-Identifier: MIT */
/* The driver's counters, and what they did over an interval. */
#ifndef TOOLS_TOP_H
#define TOOLS_TOP_H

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
	CORE_COUNTERS,
	/* Only an open file has the rest. */
	WAITING_NS = CORE_COUNTERS,
	IN_FLIGHT,
	MEMORY_BYTES,
	CLIENT,
	COUNTERS,
};

/* A core, an open file, or all the files of a process. */
struct usage {
	uint64_t value[COUNTERS];
	uint64_t recent[CORE_COUNTERS]; /* growth since the snapshot before */
	bool online;
	int pid;
	unsigned int uid;
	char name[16];
	bool priorities[256];
};

struct snapshot {
	uint64_t ns, interval_ns;
	bool shut_out; /* The device could not be opened, so no process is listed. */
	unsigned int num_cores;
	struct usage cores[ACCELQ_MAX_CORES];
	struct usage *files, *processes;
	size_t num_files, num_processes;
};

/* Replaces @snapshot, which starts zeroed, with the next. */
void snapshot_update(struct snapshot *snapshot, const char *path, unsigned int device);

/* top.c and screen.c */

#define TOP_SORT_KEYS "smwp"

struct top {
	const char *path;
	unsigned int device, count;
	uint64_t interval_ns;
	char sort; /* one of TOP_SORT_KEYS */
	struct snapshot snapshot;
};

enum top_style {
	TOP_PLAIN,
	TOP_HEADING,
	TOP_URGENT,
	TOP_BAD,
};

/* Fits the lines into @width columns. A width of 0 sets no limit. */
void top_render(struct top *top, int width, void (*line)(enum top_style style, const char *text));
void top_screen(struct top *top);

#endif
