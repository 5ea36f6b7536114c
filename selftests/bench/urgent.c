// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "urgent.h"

#define SAMPLES_ALONE 10
#define PAUSE_ALONE_US 1500

/* The mock scales all of a start by one factor, so its fixed cost gives that factor away. */
static double typical_start_cost_ns;

static void learn_start_cost(const struct urgent *urgent)
{
	for (int i = 0; i < SAMPLES_ALONE; i++) {
		urgent->contender->run(urgent->job);
		typical_start_cost_ns +=
			(double)read_start(board_starts(board) - 1).start_cost_ns / SAMPLES_ALONE;
	}
}

double jitter_share(const struct start_record *start)
{
	return 1 - typical_start_cost_ns / start->start_cost_ns;
}

void pause_up_to(unsigned int max_us)
{
	usleep(lrand48() % max_us);
}

struct sample take_sample(const struct urgent *urgent)
{
	uint64_t number = board_starts(board), before = board_now(board), after, first_ns = 0;
	double jitter_ns = 0;

	urgent->contender->run(urgent->job);
	after = board_now(board);

	for (uint64_t end = board_starts(board); number < end; number++) {
		struct start_record start = read_start(number);

		if (start.base[0] != urgent->weights)
			continue;
		first_ns = first_ns ?: start.start_ns;
		jitter_ns += jitter_share(&start) * (double)start.duration_ns;
	}
	if (!first_ns)
		errx(1, "the record has no start of the urgent job");
	return (struct sample){
		.latency_us = (double)(after - before) / 1e3,
		.start_us = (double)(first_ns - before) / 1e3,
		.steady_us = ((double)(after - before) - jitter_ns) / 1e3,
	};
}

void open_urgent_queue(const struct setup *setup, unsigned int priority)
{
	srand48(1);
	set_policy(SCHED_FIFO);
	allow_preempting();
	become_user(setup->two_users ? FIRST_USER : 0);
	setup->urgent->open(priority, 0);
}

struct urgent load_urgent(const struct setup *setup, unsigned int index)
{
	struct urgent urgent = { .contender = setup->urgent, .job = index, .alone_us = INFINITY };

	setup->urgent->load(&(struct network){ setup->files[index], 0 }, setup->call_us, 1);
	setup->urgent->run(index);
	urgent.weights = read_start(board_starts(board) - 1).base[0];
	if (!index)
		learn_start_cost(&urgent);
	for (int i = 0; i < SAMPLES_ALONE; i++) {
		pause_up_to(PAUSE_ALONE_US);
		urgent.alone_us = fmin(urgent.alone_us, take_sample(&urgent).steady_us);
	}
	return urgent;
}

struct flood flood_of(const struct setup *setup, unsigned int index)
{
	return (struct flood){ .path = setup->files[index],
			       .call_us = setup->call_us,
			       .depth = 2,
			       .user = setup->two_users ? FIRST_USER + 1 : 0 };
}
