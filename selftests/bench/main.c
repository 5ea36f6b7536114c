// SPDX-License-Identifier: GPL-2.0-only
/* accelq-bench: one experiment with one contender, on the emulated board. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

static const struct contender *const contenders[] = {
	&uring_contender,  &ioctl_contender,	 &stock_contender,
	&layers_contender, &drm_sched_contender,
};

static const struct experiment {
	const char *name;
	void (*run)(const struct setup *setup);
	unsigned int min_files;
	const char *help;
} experiments[] = {
	{ "latency", bench_latency, 2, "the first model, urgent, beside a flood of the second" },
	{ "pairs", bench_pairs, 1, "the most that each model adds to each, as a flood" },
	{ "announced", bench_announced, 2, "what a flood adds to jobs that are announced" },
	{ "stream", bench_stream, 2, "the first model, periodic, beside a flood of the second" },
	{ "floods", bench_floods, 2, "that stream beside each subgraph of the other models" },
	{ "admitted", bench_admitted, 1, "the share of seeded sets of streams that is admitted" },
	{ "misses", bench_misses, 1, "late frames in such sets, beside greedy clients" },
	{ "starved", bench_starved, 2, "each later model at priority 0, beside the first at 255" },
	{ "throughput", bench_throughput, 1, "each subgraph, with and without an urgent queue" },
	{ "scaling", bench_scaling, 1, "throughput on one core and on all" },
	{ "call-gap", bench_call_gap, 1, "idle time between calls" },
	{ "dispatch", bench_dispatch, 1, "idle time between jobs, with few and many waiting" },
	{ "round-trip", bench_round_trip, 1, "overhead on one job at a time" },
	{ "cpu", bench_cpu, 1, "CPU time for a job, with 32 in flight" },
	{ "load", bench_load, 1, "time and memory to load a model" },
	{ "job-memory", bench_job_memory, 1, "memory for a queued job" },
	{ "jobs", bench_jobs, 1, "each way to submit a job, to hear of its end, and to end it" },
	{ "forms", bench_forms, 1, "a whole graph, layers as calls, and a load from memory" },
	{ "pipeline", bench_pipeline, 0, "frames through a DPU, a CPU and a DPU stage" },
	{ "vart", bench_vart, 1, "a VART program's time for a job and for a runner" },
};

const struct contender *contender;
struct board *board;

void report(const char *name, double value, const char *of)
{
	printf("%s\t%.9g\t%s\n", name, value, of ?: "");
}

static _Noreturn void usage(void)
{
	fputs("Usage: accelq-bench [--call-us N] [--two-users] [--hogs] [--vart]\n"
	      "                    [--period-us N] [--jitter-us N] [--frames N] [--sets N]\n"
	      "                    EXPERIMENT MODEL...\n"
	      "Prints a sample a line. $CONTENDER is uring, ioctl, stock, layers or drm_sched.\n",
	      stderr);
	for (size_t i = 0; i < ARRAY_SIZE(experiments); i++)
		fprintf(stderr, "  %-11s %s\n", experiments[i].name, experiments[i].help);
	exit(2);
}

static unsigned int number(void)
{
	char *end;
	unsigned int value = strtoul(optarg, &end, 10);

	if (*end || !value)
		usage();
	return value;
}

static void parse_options(int argc, char **argv, struct setup *setup)
{
	static const struct option options[] = {
		{ "call-us", required_argument, NULL, 'c' },
		{ "period-us", required_argument, NULL, 'p' },
		{ "jitter-us", required_argument, NULL, 'j' },
		{ "frames", required_argument, NULL, 'f' },
		{ "sets", required_argument, NULL, 's' },
		{ "two-users", no_argument, NULL, 'u' },
		{ "hogs", no_argument, NULL, 'h' },
		{ "vart", no_argument, NULL, 'v' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			setup->call_us = number();
			break;
		case 'p':
			setup->period_us = number();
			break;
		case 'j':
			setup->jitter_us = number();
			break;
		case 'f':
			setup->frames = number();
			break;
		case 's':
			setup->sets = number();
			break;
		case 'u':
			setup->two_users = true;
			break;
		case 'h':
			setup->hogs = true;
			break;
		case 'v':
			setup->urgent = &vart_contender;
			break;
		default:
			usage();
		}
	}
}

int main(int argc, char **argv)
{
	struct setup setup = {
		.call_us = ACCELQ_DEFAULT_CALL_US, .period_us = 33333, .frames = 150, .sets = 30
	};
	const char *name = getenv("CONTENDER") ?: "uring";
	const struct experiment *experiment = NULL;

	parse_options(argc, argv, &setup);
	for (size_t i = 0; i < ARRAY_SIZE(contenders); i++)
		if (!strcmp(name, contenders[i]->name))
			contender = contenders[i];
	for (size_t i = 0; optind < argc && i < ARRAY_SIZE(experiments); i++)
		if (!strcmp(argv[optind], experiments[i].name))
			experiment = &experiments[i];
	setup.files = argv + optind + 1;
	setup.num_files = argc - optind - 1;
	if (!contender || !experiment || setup.num_files < experiment->min_files)
		usage();
	setup.urgent = setup.urgent ?: contender;

	board = board_open();
	if (!board)
		err(1, "opening the emulated board");
	board_test_banks(board);
	/* Left off, as the jobs of a flood may outlive this process. */
	board_set(board, MOCK_CTL_COMPUTE, 0);
	board_set(board, MOCK_CTL_RESEED, 1);
	/* A write would wake the reader in the middle of a measurement. */
	setvbuf(stdout, must_alloc(1, 1 << 20), _IOFBF, 1 << 20);
	experiment->run(&setup);
	return 0;
}
