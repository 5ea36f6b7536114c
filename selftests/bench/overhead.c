// SPDX-License-Identifier: GPL-2.0-only
/* What a scheduler costs, in time that the DPU idles and in time that the CPU works. */
#include <err.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define STARTS 2000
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
static double mean_gap_ns(void)
{
	uint64_t first, idle = 0;

	usleep(100000);
	first = board_starts(board);
	while (board_starts(board) <= first + STARTS)
		usleep(100000);

	for (uint64_t n = first; n < first + STARTS; n++)
		idle += read_start(n + 1).start_ns - read_start(n).end_ns;
	return (double)idle / STARTS;
}

void bench_call_gap(const struct setup *setup)
{
	pid_t urgent = start_idle_urgent_queue();
	pid_t flood = start_flood(&(struct flood){ setup->files[0], setup->call_us, 2, 0 });

	report("gap_ns", mean_gap_ns(), NULL);
	stop(flood);
	stop(urgent);
}

/* The DPU crawls while the floods come and go, which spares the host their jobs. */
static double gap_with_waiting(const struct setup *setup, unsigned int jobs, unsigned int processes)
{
	struct flood flood = { setup->files[0], setup->call_us, jobs / processes + 1, 0 };
	pid_t floods[PROCESSES];
	double gap;

	board_set(board, MOCK_CTL_SLOWDOWN, 1000);
	for (unsigned int i = 0; i < processes; i++)
		floods[i] = start_flood(&flood);
	board_set(board, MOCK_CTL_SLOWDOWN, 1);
	gap = mean_gap_ns();
	board_set(board, MOCK_CTL_SLOWDOWN, 1000);
	for (unsigned int i = 0; i < processes; i++)
		stop(floods[i]);
	board_set(board, MOCK_CTL_SLOWDOWN, 1);
	return gap;
}

void bench_dispatch(const struct setup *setup)
{
	report("few_ns", gap_with_waiting(setup, FEW_WAITING, 1), NULL);
	report("many_ns", gap_with_waiting(setup, MANY_WAITING, PROCESSES), NULL);
}

void bench_round_trip(const struct setup *setup)
{
	uint64_t first, elapsed;

	load_jobs(setup, 1);
	profile_begin();
	first = board_starts(board);
	elapsed = board_now(board);
	for (int i = 0; i < STARTS; i++)
		contender->run(0);
	elapsed = board_now(board) - elapsed;
	profile_end("a round trip", STARTS);

	for (uint64_t n = first; n < board_starts(board); n++)
		elapsed -= read_start(n).duration_ns;
	report("overhead_ns", (double)elapsed / STARTS, NULL);
}

/*
 * The CPU time is what an idle-priority spinner loses. So it counts interrupts, kernel threads
 * and context switches, which no process is charged for.
 */
void bench_cpu(const struct setup *setup)
{
	uint64_t *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t elapsed, rounds;
	unsigned int jobs;
	double round_ns;
	pid_t spinner;

	if (shared == MAP_FAILED)
		err(1, "mapping a counter");
	load_jobs(setup, IN_FLIGHT);
	spinner = start_hog(SCHED_IDLE, shared);
	usleep(CALIBRATION_US);

	elapsed = board_now(board);
	rounds = *shared;
	usleep(CALIBRATION_US);
	round_ns = (double)(board_now(board) - elapsed) / (double)(*shared - rounds);

	profile_begin();
	elapsed = board_now(board);
	rounds = *shared;
	for (jobs = 0; jobs < STARTS; jobs += IN_FLIGHT) {
		contender->submit(0, IN_FLIGHT);
		contender->wait(0, IN_FLIGHT);
	}
	elapsed = board_now(board) - elapsed;
	report("cpu_ns", ((double)elapsed - (double)(*shared - rounds) * round_ns) / jobs, NULL);
	profile_end("a job of 32 in flight", jobs);
	stop(spinner);
}
