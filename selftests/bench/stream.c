// SPDX-License-Identifier: GPL-2.0-only
/*
 * A periodic stream beside a flood: what sharing adds to each frame, and what the flood makes of
 * the time left. The stream has a reservation under accelq, and the top priority under a peer.
 */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "urgent.h"

#define MIN_FLOOD_NS 1000000
#define UNCUT_TURNS 3

/*
 * Returns the time of one turn of the flood, without what the stream's starts took meanwhile. The
 * jitter of all other starts is left out too, so that a short run gives the mean of a long one.
 */
static double turn_ns(const struct urgent *stream, struct mark from, struct mark to)
{
	double ns = (double)(to.ns - from.ns);

	if (to.turns == from.turns)
		errx(1, "the flood made no progress");
	for (uint64_t number = to.starts; number--;) {
		struct start_record start = read_start(number);
		uint64_t end_ns = start.start_ns + start.duration_ns;
		double overlap = fmin((double)end_ns, (double)to.ns) -
				 fmax((double)start.start_ns, (double)from.ns);

		if (end_ns <= from.ns)
			break;
		if (overlap > 0)
			ns -= overlap *
			      (start.base[0] == stream->weights ? 1 : jitter_share(&start));
	}
	return ns / (double)(to.turns - from.turns);
}

/* A polled core notices ends sooner once it has seen the code run a few times. */
static double uncut_turn_ns(const struct urgent *stream, const struct progress *progress)
{
	struct mark from = await_turn(progress, UNCUT_TURNS);

	return turn_ns(stream, from, await_turn(progress, from.turns + UNCUT_TURNS));
}

/* Reports each counted frame, and returns the time of a turn of the flood meanwhile. */
static double run_frames(const struct setup *setup, const struct urgent *stream,
			 const struct progress *progress, const char *name)
{
	uint64_t due_ns = now_ns();
	struct mark from = {};

	for (int frame = -UNCOUNTED_FRAMES; frame < (int)setup->frames; frame++) {
		struct sample sample;

		due_ns += setup->period_us * 1000ULL;
		sleep_until(due_ns + (uint64_t)(drand48() * setup->jitter_us * 1000));
		sample = take_sample(stream);
		if (frame == -1)
			from = mark_progress(progress);
		if (frame >= 0)
			report("added_us", sample.steady_us - stream->alone_us, name);
	}
	return turn_ns(stream, from, mark_progress(progress));
}

static void measure_flood(const struct setup *setup, const struct urgent *stream,
			  struct flood flood)
{
	const char *name = network_name(&(struct network){ flood.path, flood.subgraph });
	double uncut_ns;
	pid_t pid;

	flood.progress = must_share(sizeof(*flood.progress));
	pid = start_flood(&flood);
	uncut_ns = uncut_turn_ns(stream, flood.progress);
	if (uncut_ns / flood.depth >= MIN_FLOOD_NS) {
		if (is_accelq(contender))
			reserve_jobs(&(struct accelq_reservation){ .period_us = setup->period_us });
		report("throughput", uncut_ns / run_frames(setup, stream, flood.progress, name),
		       name);
		if (is_accelq(contender))
			reserve_jobs(NULL);
	}
	stop(pid);
}

static struct urgent load_stream(const struct setup *setup)
{
	open_urgent_queue(setup, is_accelq(contender) ? ACCELQ_PRIORITY_DEFAULT :
							ACCELQ_PRIORITY_CRITICAL);
	return load_urgent(setup, 0);
}

void bench_stream(const struct setup *setup)
{
	struct urgent stream = load_stream(setup);

	measure_flood(setup, &stream, flood_of(setup, 1));
}

void bench_floods(const struct setup *setup)
{
	struct urgent stream = load_stream(setup);

	for (unsigned int f = 1; f < setup->num_files; f++) {
		unsigned int subgraphs = count_subgraphs(setup->files[f]);
		struct flood flood = flood_of(setup, f);

		for (flood.subgraphs = 1; flood.subgraph < subgraphs; flood.subgraph++)
			measure_flood(setup, &stream, flood);
	}
}
