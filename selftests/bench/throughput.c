// SPDX-License-Identifier: GPL-2.0-only
/* Jobs a second. */
#include <string.h>
#include <zlib.h>

#include "bench.h"

/* Enough that the jitter of the starts averages out to 0.2%. */
#define STARTS 200
#define DEPTH 2
/* Jobs that come faster than this are too short to hide a stall of the guest's CPU. */
#define FAST_JOBS_PER_SECOND 1000
/* A starved process is measured on as many jobs as take this long alone, up to a limit. */
#define STARVED_SECONDS 0.2
#define STARVED_JOBS 2000

struct subject {
	struct network network;
	const char *name;
	unsigned int call_us;
	unsigned int cores;
};

/* Every contender draws the same jitter for a network, and each network other jitter. */
static double jobs_per_second(const struct network *network, unsigned int depth, unsigned int jobs)
{
	const char *name = network_name(network);
	uint64_t before;

	board_set(board, MOCK_CTL_RESEED, crc32(0, (const Bytef *)name, strlen(name)));
	before = board_now(board);
	run_pipelined(depth, jobs);
	return jobs * 1e9 / (double)(board_now(board) - before);
}

static double uncut_jobs_per_second(const struct network *network)
{
	double rates[PARTS] = { jobs_per_second(network, DEPTH, STARTS) };

	if (rates[0] < FAST_JOBS_PER_SECOND)
		return rates[0];

	for (int i = 1; i < PARTS; i++)
		rates[i] = jobs_per_second(network, DEPTH, STARTS);
	return percentile(rates, PARTS, 50);
}

static void measure_network(const void *arg)
{
	const struct subject *subject = arg;
	const struct network *network = &subject->network;
	uint64_t calls;
	pid_t urgent;

	contender->open(ACCELQ_PRIORITY_DEFAULT, 0);
	contender->load(network, subject->call_us, DEPTH);
	report("unarmed", uncut_jobs_per_second(network), network_name(network));

	urgent = start_idle_urgent_queue();
	calls = board_starts(board);
	contender->run(0);
	calls = board_starts(board) - calls;
	report("armed",
	       jobs_per_second(network, DEPTH, calls > 1 ? 4 + 2 * STARTS / calls : STARTS),
	       network_name(network));
	stop(urgent);
}

void bench_throughput(const struct setup *setup)
{
	for (unsigned int f = 0; f < setup->num_files; f++) {
		struct subject subject = { .network.path = setup->files[f],
					   .call_us = setup->call_us };
		unsigned int subgraphs = count_subgraphs(setup->files[f]);

		for (; subject.network.subgraph < subgraphs; subject.network.subgraph++)
			in_child(measure_network, &subject);
	}
}

/* With an urgent queue open, so that every call goes through the scheduler. */
static void measure_cores(const void *arg)
{
	const struct subject *subject = arg;
	unsigned int count = __builtin_popcount(subject->cores);
	pid_t urgent = start_idle_urgent_queue();

	contender->open(ACCELQ_PRIORITY_DEFAULT, subject->cores);
	contender->load(&subject->network, subject->call_us, DEPTH * count);
	report(subject->name, jobs_per_second(&subject->network, DEPTH * count, STARTS * count),
	       NULL);
	stop(urgent);
}

void bench_scaling(const struct setup *setup)
{
	struct subject subject = { { setup->files[0], 0 }, "one_core", setup->call_us, 1 };

	in_child(measure_cores, &subject);
	subject.name = "all_cores";
	subject.cores = (1U << board_get(board, MOCK_CTL_CORES)) - 1;
	in_child(measure_cores, &subject);
}

/* The process runs one job at a time, so it has none waiting when one ends. */
static void measure_starved(const struct network *network, const struct setup *setup)
{
	struct flood runaway = {
		.path = setup->files[0], .call_us = setup->call_us, .depth = DEPTH, .runaway = true
	};
	unsigned int jobs;
	double alone;
	pid_t pid;

	contender->open(0, 0);
	contender->load(network, setup->call_us, 1);
	jobs = 1 + (unsigned int)(STARVED_SECONDS * jobs_per_second(network, 1, 2));
	jobs = jobs < STARVED_JOBS ? jobs : STARVED_JOBS;
	alone = jobs_per_second(network, 1, jobs);

	pid = start_flood(&runaway);
	report("rate", jobs_per_second(network, 1, jobs) / alone, network_name(network));
	stop(pid);
}

void bench_starved(const struct setup *setup)
{
	for (unsigned int f = 1; f < setup->num_files; f++) {
		struct network network = { .path = setup->files[f] };
		unsigned int subgraphs = count_subgraphs(network.path);

		for (; network.subgraph < subgraphs; network.subgraph++)
			measure_starved(&network, setup);
	}
}
