/* SPDX-License-Identifier: GPL-2.0-only */
/* Timing single runs of an urgent job. Its thread is SCHED_FIFO under every contender. */
#ifndef URGENT_H
#define URGENT_H

#include "bench.h"

struct urgent {
	const struct contender *contender;
	unsigned int job;
	uint64_t weights; /* Their address tells the job's starts from all others. */
	double alone_us; /* This is the least steady_us on an idle device. */
};

struct sample {
	double latency_us; /* from before the submission to after the wait */
	double start_us; /* from there to the job's first start */
	double steady_us; /* the latency, had the job's own starts had no jitter */
};

void open_urgent_queue(const struct setup *setup, unsigned int priority);

/* Loads file number @index, and times it. The device must be idle. */
struct urgent load_urgent(const struct setup *setup, unsigned int index);

struct sample take_sample(const struct urgent *urgent);

/* Sleeps for a seeded time of up to @max_us. */
void pause_up_to(unsigned int max_us);

/* Returns the part of a start's time that is due to the mock's jitter, which may be negative. */
double jitter_share(const struct start_record *start);

/* Describes the flood of file number @index, which runs beside the urgent job. */
struct flood flood_of(const struct setup *setup, unsigned int index);

#endif
