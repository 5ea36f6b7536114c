/* SPDX-License-Identifier: GPL-2.0-only */
/* What the experiments share. Any failure ends the program with a message. */
#ifndef BENCH_H
#define BENCH_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "libsched/include/accelq.h"
#include "selftests/harness/lib/board.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/*
 * A short measurement is reported in this many parts, and its figure is their median. The guest's
 * kernel now and then takes the CPU for 100 us or more, which would move a mean by percents.
 */
#define PARTS 5

/* A stream is counted from its tenth frame. */
#define UNCOUNTED_FRAMES 9

/* Users other than root have numbers from this one on. */
#define FIRST_USER 1001

/* One DPU subgraph of a file. */
struct network {
	const char *path;
	unsigned int subgraph;
};

/*
 * A way to share the DPU. A process has one queue. Jobs are numbered from 0 as they are made.
 * No contender's tensors are touched by the CPU, so none does any cache maintenance.
 */
struct contender {
	const char *name;
	void (*open)(unsigned int priority, unsigned int cores);
	/* Loads a network, and makes @count jobs of it. */
	void (*load)(const struct network *network, unsigned int call_us, unsigned int count);
	void (*submit)(unsigned int first, unsigned int count);
	void (*wait)(unsigned int first, unsigned int count);
	void (*run)(unsigned int job);
};

extern const struct contender uring_contender, ioctl_contender;
extern const struct contender stock_contender, layers_contender, drm_sched_contender;
/* Only loads and runs, under "accelq run", which sets its priority. */
extern const struct contender vart_contender;

bool is_accelq(const struct contender *which);
/* Tells whether the compiler wrote the code that layers_contender needs to differ from stock. */
bool has_layers(const struct network *network);

/* Ends the program if the library has returned an error, and otherwise returns @ret. */
int check(int ret);
/* Opens the device through the interface of the contender under test. */
struct accelq_device *open_device(void);
/* Makes accelq's jobs of the last network anew, with a reservation, or with none for NULL. */
void reserve_jobs(const struct accelq_reservation *reservation);
void announce_job(unsigned int job, uint64_t submit_ns);
/* For a job of accelq's own: from now on each run syncs its tensors. */
void touch_tensors(unsigned int job);

/* The one under test. */
extern const struct contender *contender;
extern struct board *board;

/* The command line, for an experiment. */
struct setup {
	char **files;
	unsigned int num_files;
	unsigned int call_us;
	unsigned int period_us, jitter_us, frames; /* of a periodic stream */
	unsigned int sets;
	bool two_users;
	bool hogs;
	const struct contender *urgent; /* of the urgent jobs, where there is a flood too */
};

void bench_latency(const struct setup *setup);
void bench_pairs(const struct setup *setup);
void bench_announced(const struct setup *setup);
void bench_stream(const struct setup *setup);
void bench_floods(const struct setup *setup);
void bench_admitted(const struct setup *setup);
void bench_misses(const struct setup *setup);
void bench_starved(const struct setup *setup);
void bench_throughput(const struct setup *setup);
void bench_scaling(const struct setup *setup);
void bench_call_gap(const struct setup *setup);
void bench_dispatch(const struct setup *setup);
void bench_round_trip(const struct setup *setup);
void bench_cpu(const struct setup *setup);
void bench_load(const struct setup *setup);
void bench_job_memory(const struct setup *setup);
void bench_jobs(const struct setup *setup);
void bench_forms(const struct setup *setup);
void bench_pipeline(const struct setup *setup);
void bench_vart(const struct setup *setup);

/* Prints one sample. @of says which model it is from, or is NULL. */
void report(const char *name, double value, const char *of);

/* Around @units of the work that a figure is about. */
void profile_begin(void);
void profile_end(const char *unit, unsigned int units);

/* In a turn, each job of a flood runs once. Turn n ended at the board's time ended_ns[n % 2]. */
struct progress {
	uint64_t turns;
	uint64_t ended_ns[2];
};

/* This is how far a flood had come at some moment, and how long the record was then. */
struct mark {
	uint64_t turns, ns, starts;
};

struct mark mark_progress(const struct progress *progress);
struct mark await_turn(const struct progress *progress, uint64_t turn);

/* A process that keeps @depth jobs of each subgraph of a file in flight. */
struct flood {
	const char *path;
	unsigned int call_us;
	unsigned int depth;
	uid_t user;
	unsigned int subgraph, subgraphs; /* These pick a range, unless @subgraphs is 0. */
	bool runaway; /* It has priority 255. */
	const struct accelq_reservation *reservation; /* or NULL */
	struct progress *progress; /* in shared memory, or NULL */
};

/* These return once the new process is at work. */
pid_t start_flood(const struct flood *flood);
pid_t start_idle_urgent_queue(void);
/* Spins under a scheduling policy, and counts its rounds in shared memory if @rounds is given. */
pid_t start_hog(int policy, uint64_t *rounds);
void stop(pid_t pid);

/* Runs a function in a process of its own, which takes its queue and memory with it. */
void in_child(void (*function)(const void *arg), const void *arg);

void become_user(uid_t user);
/* Gives this process and its children the right to preempt, as whichever user they run. */
void allow_preempting(void);
void set_policy(int policy);
uint64_t clock_ns(clockid_t clock);
/* These two use CLOCK_MONOTONIC. */
uint64_t now_ns(void);
void sleep_until(uint64_t ns);
/* Sorts @values. */
double percentile(double *values, unsigned int count, unsigned int percent);
unsigned int count_subgraphs(const char *path);
const char *network_name(const struct network *network);
struct start_record read_start(uint64_t number);
void *must_alloc(size_t count, size_t size);
/* Returns zeroed memory that children share. */
void *must_share(size_t size);

/* Runs jobs 0 to @depth - 1 in turn, each again as soon as it ends, @total times in all. */
void run_pipelined(unsigned int depth, uint64_t total);

#endif
