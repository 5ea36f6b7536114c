/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_H
#define TOOLS_PERF_H

#include <stdatomic.h>
#include <sys/types.h>

#include "tools/workload/workload.h"

/* A job that is starved for this long, in the warm-up or after the end, is given up. */
#define PERF_GRACE_NS 3000000000LL

/* Each power of two has this many buckets, so a percentile is at most 0.4% too high. */
#define HISTOGRAM_BITS 8
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_BITS + 1) << HISTOGRAM_BITS)

struct histogram {
	atomic_uint_least64_t max;
	atomic_uint_least64_t buckets[HISTOGRAM_BUCKETS];
};

enum part {
	PART_TOTAL,
	PART_WAITING,
	PART_RUNNING,
	PART_PREEMPTED,
	PART_REST,
	PARTS,
};

/* In memory that a workload's process shares with the command. */
struct tally {
	unsigned int priority, cores; /* which may depend on the model's names */
	struct accelq_reservation granted; /* The stages' deadlines and budgets are added up. */
	atomic_uint_least64_t begin_ns, end_ns;
	atomic_uint_least64_t next_frame;
	atomic_uint_least64_t submitted, completed,
		in_time; /* the last: those that ended by @end_ns */
	atomic_uint_least64_t late, dropped, overruns, preemptions;
	struct histogram parts[PARTS];
};

/* The process that runs a workload. */
struct runner {
	struct workload *workload;
	unsigned int index;
	struct tally *tally;
	pid_t pid;
	int socket;
};

/* arrivals.c */

/* Gives a drift to each workload that has a rate and no drift of its own. */
void arrivals_choose_drifts(struct setup *setup);
double arrivals_per_s(const struct workload *workload);
uint64_t arrival_of(const struct runner *runner, uint64_t frame);

/* report.c. The runners ran for @ns. Returns how many frames missed their deadlines. */
uint64_t report_runners(const struct runner *runners, size_t count, uint64_t ns, bool json);

/* worker.c. Writes a byte to the socket when it is ready, and starts when it reads one. */
void worker_main(const struct runner *runner, const struct board *board) __attribute__((noreturn));
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);

#endif
