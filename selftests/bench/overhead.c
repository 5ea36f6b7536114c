// SPDX-License-Identifier: GPL-2.0-only
/* What a scheduler costs, in time that the DPU idles and in time that the CPU works. */
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "bench.h"

#define STARTS 2000
#define PART_STARTS (STARTS / PARTS)
#define IN_FLIGHT 32
#define CALIBRATION_US 200000

#define FEW_WAITING 10
#define MANY_WAITING 10000
#define PROCESSES 64

/* At the top priority, where no contender cuts a job. */
static void load_jobs(const struct setup *setup, unsigned int count)
{
	contender->open(ACCELQ_PRIORITY_CRITICAL, 0);
	contender->load(&(struct network){ setup->files[0], 0 }, setup->call_us, count);
	run_pipelined(count, count);
}

/* The mean time from the end of a start to the next, while others keep the device busy. */
static void report_gaps(const char *name)
{
	uint64_t first;

	usleep(100000);
	first = board_starts(board);
	while (board_starts(board) <= first + STARTS)
		usleep(100000);

	for (int part = 0; part < PARTS; part++, first += PART_STARTS) {
		uint64_t idle = 0;

		for (uint64_t n = first; n < first + PART_STARTS; n++)
			idle += read_start(n + 1).start_ns - read_start(n).end_ns;
		report(name, (double)idle * PARTS / STARTS, NULL);
	}
}

void bench_call_gap(const struct setup *setup)
{
	pid_t urgent = start_idle_urgent_queue();
	pid_t flood = start_flood(
		&(struct flood){ .path = setup->files[0], .call_us = setup->call_us, .depth = 2 });

	report_gaps("gap_ns");
	stop(flood);
	stop(urgent);
}

/* The DPU crawls while the floods come and go, which spares the host their jobs. */
static void gaps_with_waiting(const char *name, const struct setup *setup, unsigned int jobs,
			      unsigned int processes)
{
	struct flood flood = { .path = setup->files[0],
			       .call_us = setup->call_us,
			       .depth = jobs / processes + 1 };
	pid_t floods[PROCESSES];

	board_set(board, MOCK_CTL_SLOWDOWN, 1000);
	for (unsigned int i = 0; i < processes; i++)
		floods[i] = start_flood(&flood);
	board_set(board, MOCK_CTL_SLOWDOWN, 1);
	report_gaps(name);
	board_set(board, MOCK_CTL_SLOWDOWN, 1000);
	for (unsigned int i = 0; i < processes; i++)
		stop(floods[i]);
	board_set(board, MOCK_CTL_SLOWDOWN, 1);
}

void bench_dispatch(const struct setup *setup)
{
	gaps_with_waiting("few_ns", setup, FEW_WAITING, 1);
	gaps_with_waiting("many_ns", setup, MANY_WAITING, PROCESSES);
}

void bench_round_trip(const struct setup *setup)
{
	uint64_t first, times[PARTS + 1];

	load_jobs(setup, 1);
	profile_begin();
	first = board_starts(board);
	times[0] = board_now(board);
	for (int part = 0; part < PARTS; part++) {
		for (int i = 0; i < PART_STARTS; i++)
			contender->run(0);
		times[part + 1] = board_now(board);
	}
	profile_end("a round trip", STARTS);

	for (int part = 0; part < PARTS; part++) {
		uint64_t overhead = times[part + 1] - times[part];

		while (first < board_starts(board) && read_start(first).start_ns < times[part + 1])
			overhead -= read_start(first++).duration_ns;
		report("overhead_ns", (double)overhead * PARTS / STARTS, NULL);
	}
}

/*
 * The CPU time is what an idle-priority spinner loses. So it counts interrupts, kernel threads
 * and context switches, which no process is charged for.
 */
void bench_cpu(const struct setup *setup)
{
	uint64_t *shared = must_share(sizeof(*shared));
	uint64_t elapsed, rounds;
	unsigned int jobs = 0;
	double round_ns = INFINITY, cpu_ns[PARTS];
	pid_t spinner;

	load_jobs(setup, IN_FLIGHT);
	spinner = start_hog(SCHED_IDLE, shared);
	usleep(CALIBRATION_US);

	/* Whatever else runs can only make a round seem longer. */
	for (int part = 0; part < PARTS; part++) {
		elapsed = board_now(board);
		rounds = *shared;
		usleep(CALIBRATION_US / PARTS);
		elapsed = board_now(board) - elapsed;
		round_ns = fmin(round_ns, (double)elapsed / (double)(*shared - rounds));
	}

	profile_begin();
	for (int part = 0; part < PARTS; part++) {
		elapsed = board_now(board);
		rounds = *shared;
		for (jobs = 0; jobs < PART_STARTS; jobs += IN_FLIGHT) {
			contender->submit(0, IN_FLIGHT);
			contender->wait(0, IN_FLIGHT);
		}
		elapsed = board_now(board) - elapsed;
		cpu_ns[part] = ((double)elapsed - (double)(*shared - rounds) * round_ns) / jobs;
	}
	profile_end("a job of 32 in flight", PARTS * jobs);
	for (int part = 0; part < PARTS; part++)
		report("cpu_ns", cpu_ns[part], NULL);
	stop(spinner);
}
