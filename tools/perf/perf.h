/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_H
#define TOOLS_PERF_H

#include <stdatomic.h>
#include <sys/types.h>

#include "tools/cli.h"

#define PERF_MAX_WORKLOADS 256
#define PERF_MAX_THREADS 256
#define PERF_MIN_SECONDS 0.001
#define PERF_MAX_SECONDS 1e7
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
	atomic_uint_least64_t begin_ns, end_ns;
	atomic_uint_least64_t next_frame;
	atomic_uint_least64_t submitted, completed,
		in_time; /* the last: those that ended by @end_ns */
	atomic_uint_least64_t late, dropped, preemptions;
	struct histogram parts[PARTS];
};

struct workload {
	struct session session;
	const char *name;
	double rate, deadline_ms;
	unsigned int threads, fifo;
	struct tally *tally;
	pid_t pid;
	int socket;
};

struct perf {
	double duration_s;
	struct workload defaults, *workloads;
	size_t count;
};

/* perf.c. Returns whether the option belongs to a workload. */
bool workload_option(struct workload *workload, const struct arg *arg);
struct workload *perf_add_workload(struct perf *perf);

/* config.c. The keys of the file are the names of the options in @syntax. */
void perf_read_config(struct perf *perf, const char *path, const struct argp *syntax);

/* worker.c. Writes a byte to the socket when it is ready, and starts when it reads one. */
void worker_main(struct workload *workload) __attribute__((noreturn));
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);

#endif
