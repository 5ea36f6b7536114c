// SPDX-License-Identifier: GPL-2.0-only
/* How long a job at priority 255 takes beside a flood, when it comes at random times. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "urgent.h"

#define SAMPLES 1000
/* Longer than any flood's job, so that arrivals fall evenly on it even if it is never cut. */
#define PAUSE_US 20000
#define HOGS 4

/* A preempted flood goes on where it was, so short pauses reach all its calls. */
#define PAIR_SAMPLES 100
#define PAIR_PAUSE_US 1500

#define ANNOUNCED_SAMPLES 200
#define NOTICE_NS 1000000

static struct sample sample_after_pause(const struct urgent *urgent, unsigned int max_pause_us)
{
	pause_up_to(max_pause_us);
	return take_sample(urgent);
}

static pid_t start_flood_of(const struct setup *setup, unsigned int index)
{
	struct flood flood = flood_of(setup, index);

	return start_flood(&flood);
}

void bench_latency(const struct setup *setup)
{
	struct flood flood = flood_of(setup, 1);
	pid_t others[1 + HOGS];
	struct mark from, to;
	struct urgent urgent;
	unsigned int n = 0;

	open_urgent_queue(setup, ACCELQ_PRIORITY_CRITICAL);
	urgent = load_urgent(setup, 0);
	for (int i = 0; i < SAMPLES && !setup->hogs; i++)
		report("alone_us", sample_after_pause(&urgent, PAIR_PAUSE_US).latency_us, NULL);

	flood.progress = must_share(sizeof(*flood.progress));
	others[n++] = start_flood(&flood);
	while (setup->hogs && n < ARRAY_SIZE(others))
		others[n++] = start_hog(SCHED_OTHER, NULL);
	from = await_turn(flood.progress, 1);
	for (int i = 0; i < SAMPLES; i++) {
		struct sample sample =
			sample_after_pause(&urgent, setup->hogs ? PAIR_PAUSE_US : PAUSE_US);

		report("shared_us", sample.latency_us, NULL);
		report("start_us", sample.start_us, NULL);
		report("added_us", sample.steady_us - urgent.alone_us, NULL);
	}
	to = mark_progress(flood.progress);
	report("flood_rate",
	       (double)(to.turns - from.turns) * flood.depth * 1e9 / (double)(to.ns - from.ns),
	       NULL);
	while (n)
		stop(others[--n]);
}

void bench_announced(const struct setup *setup)
{
	struct urgent urgent;
	pid_t flood;

	open_urgent_queue(setup, ACCELQ_PRIORITY_CRITICAL);
	urgent = load_urgent(setup, 0);
	flood = start_flood_of(setup, 1);
	for (int i = -UNCOUNTED_FRAMES; i < ANNOUNCED_SAMPLES; i++) {
		struct sample sample;
		uint64_t arrival_ns;

		pause_up_to(PAUSE_US);
		arrival_ns = now_ns() + NOTICE_NS;
		announce_job(urgent.job, arrival_ns);
		sleep_until(arrival_ns);
		sample = take_sample(&urgent);
		if (i >= 0)
			report("added_us", sample.steady_us - urgent.alone_us, NULL);
	}
	stop(flood);
}

static void measure_pair(const struct urgent *urgent, const char *flood)
{
	double latencies[PAIR_SAMPLES], most = 0;

	for (int i = 0; i < PAIR_SAMPLES; i++) {
		struct sample sample = sample_after_pause(urgent, PAIR_PAUSE_US);

		latencies[i] = sample.latency_us;
		most = fmax(most, sample.steady_us);
	}
	report("added_max_us", most - urgent->alone_us, flood);
	report("p99_us", percentile(latencies, PAIR_SAMPLES, 99), flood);
}

void bench_pairs(const struct setup *setup)
{
	struct urgent *urgent = must_alloc(setup->num_files, sizeof(*urgent));

	open_urgent_queue(setup, ACCELQ_PRIORITY_CRITICAL);
	for (unsigned int u = 0; u < setup->num_files; u++)
		urgent[u] = load_urgent(setup, u);

	for (unsigned int f = 0; f < setup->num_files; f++) {
		const struct network network = { setup->files[f], 0 };
		pid_t flood;

		if (contender == &layers_contender && !has_layers(&network))
			continue;

		flood = start_flood_of(setup, f);
		for (unsigned int u = 0; u < setup->num_files; u++)
			measure_pair(&urgent[u], network_name(&network));
		stop(flood);
	}
	free(urgent);
}
