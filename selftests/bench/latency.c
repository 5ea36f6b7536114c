// SPDX-License-Identifier: GPL-2.0-only
/* How long an urgent job takes beside a flood. Its thread is SCHED_FIFO under every contender. */
#include <err.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define SAMPLES 1000
/* Longer than any flood's job, so that arrivals fall evenly on it even if it is never cut. */
#define PAUSE_US 20000
#define HOGS 4

/* A preempted flood goes on where it was, so short pauses reach all its calls. */
#define PAIR_SAMPLES 100
#define PAIR_PAUSE_US 1500
#define PAIR_SAMPLES_ALONE 10

#define URGENT_USER 1001
#define FLOOD_USER 1002

struct urgent {
	const struct contender *contender;
	unsigned int job;
	uint64_t code; /* of its one start */
	double overhead_us; /* the least, alone */
};

struct sample {
	double latency_us; /* from before the submission to after the wait */
	double start_us; /* from there to the job's own start */
	double overhead_us; /* the latency less that start, which leaves its jitter out */
};

static struct sample take_sample(const struct urgent *urgent, unsigned int max_pause_us)
{
	uint64_t number, before, after;
	struct start_record start;

	usleep(lrand48() % max_pause_us);
	number = board_starts(board);
	before = board_now(board);
	urgent->contender->run(urgent->job);
	after = board_now(board);

	do {
		start = read_start(number++);
	} while (start.code != urgent->code);
	return (struct sample){
		.latency_us = (double)(after - before) / 1e3,
		.start_us = (double)(start.start_ns - before) / 1e3,
		.overhead_us = (double)(after - before - start.duration_ns) / 1e3,
	};
}

static void open_urgent_queue(const struct setup *setup)
{
	struct rlimit limit = { 1, 1 };

	srand48(1);
	set_policy(SCHED_FIFO);
	if (setrlimit(RLIMIT_RTPRIO, &limit))
		err(1, "raising RLIMIT_RTPRIO");
	become_user(setup->two_users ? URGENT_USER : 0);
	setup->urgent->open(ACCELQ_PRIORITY_CRITICAL, 0);
}

/* Loads file number @index while the device is idle. */
static struct urgent load_urgent(const struct setup *setup, unsigned int index)
{
	struct urgent urgent = { .contender = setup->urgent,
				 .job = index,
				 .overhead_us = INFINITY };

	setup->urgent->load(&(struct network){ setup->files[index], 0 }, setup->call_us, 1);
	setup->urgent->run(index);
	urgent.code = read_start(board_starts(board) - 1).code;
	for (int i = 0; i < PAIR_SAMPLES_ALONE; i++)
		urgent.overhead_us =
			fmin(urgent.overhead_us, take_sample(&urgent, PAIR_PAUSE_US).overhead_us);
	return urgent;
}

static pid_t flood_of(const struct setup *setup, unsigned int index)
{
	return start_flood(&(struct flood){ .path = setup->files[index],
					    .call_us = setup->call_us,
					    .depth = 2,
					    .user = setup->two_users ? FLOOD_USER : 0 });
}

void bench_latency(const struct setup *setup)
{
	pid_t others[1 + HOGS];
	struct urgent urgent;
	unsigned int n = 0;

	open_urgent_queue(setup);
	urgent = load_urgent(setup, 0);
	for (int i = 0; i < SAMPLES && !setup->hogs; i++)
		report("alone_us", take_sample(&urgent, PAIR_PAUSE_US).latency_us, NULL);

	others[n++] = flood_of(setup, 1);
	while (setup->hogs && n < ARRAY_SIZE(others))
		others[n++] = start_hog(SCHED_OTHER, NULL);
	for (int i = 0; i < SAMPLES; i++) {
		struct sample sample = take_sample(&urgent, setup->hogs ? PAIR_PAUSE_US : PAUSE_US);

		report("shared_us", sample.latency_us, NULL);
		report("start_us", sample.start_us, NULL);
		report("added_us", sample.overhead_us - urgent.overhead_us, NULL);
	}
	while (n)
		stop(others[--n]);
}

void bench_pairs(const struct setup *setup)
{
	struct urgent *urgent = must_alloc(setup->num_files, sizeof(*urgent));

	open_urgent_queue(setup);
	for (unsigned int u = 0; u < setup->num_files; u++)
		urgent[u] = load_urgent(setup, u);

	for (unsigned int f = 0; f < setup->num_files; f++) {
		pid_t flood = flood_of(setup, f);

		/* That fork left our heap copy-on-write, and VART's calls allocate from it. */
		for (unsigned int u = 0; setup->urgent != contender && u < setup->num_files; u++)
			setup->urgent->run(u);

		for (unsigned int u = 0; u < setup->num_files; u++) {
			double most = 0;

			for (int i = 0; i < PAIR_SAMPLES; i++)
				most = fmax(most,
					    take_sample(&urgent[u], PAIR_PAUSE_US).overhead_us);
			report("added_max_us", most - urgent[u].overhead_us,
			       network_name(&(struct network){ setup->files[f], 0 }));
		}
		stop(flood);
	}
	free(urgent);
}
