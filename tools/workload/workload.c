// SPDX-License-Identifier: MIT
/* The options that describe workloads, which are also the keys of an INI file. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tools/estimate.h"
#include "tools/workload/workload.h"

static const struct argp_option workload_options[] = {
	OPTION_DEFAULT("name", OPT_NAME, "NAME", "Give the model's process this name.",
		       "the name of the model's file"),
	OPTION("period-us", OPT_PERIOD_US, "N",
	       "Reserve time on a DPU core for one frame every N microseconds."),
	OPTION_DEFAULT("deadline-us", OPT_DEADLINE_US, "N",
		       "Guarantee that each reserved frame finishes within N microseconds.",
		       "the period"),
	OPTION_DEFAULT("budget-us", OPT_BUDGET_US, "N",
		       "Reserve N microseconds of DPU time per frame.",
		       "the model's run time plus a margin"),
	OPTION_DEFAULT("rate", OPT_RATE, "HZ",
		       "Run this many frames per second. A rate of 0 means as many as possible.",
		       "one frame per period, or 0 if there is no period"),
	OPTION_DEFAULT("drift", OPT_DRIFT, "PERCENT",
		       "Lengthen the time between frames by this percentage.",
		       "at most 2, chosen so that the models' frames drift past each other"),
	OPTION_DEFAULT("jitter-us", OPT_JITTER_US, "N",
		       "Delay each frame by a random time of up to N microseconds.", "0"),
	OPTION_DEFAULT("deadline-ms", OPT_DEADLINE_MS, "MS",
		       "Count a frame as late if its latency is above MS milliseconds.",
		       "the reservation's deadline, or else the time between frames"),
	OPTION("chain", OPT_CHAIN, "LIST",
	       "For each frame, run these DPU subgraphs in turn. Give a list such as 0,1, or all."),
	OPTION_DEFAULT("threads", OPT_THREADS, "N",
		       "Use N threads, each of which runs one frame at a time.", "1"),
	OPTION_DEFAULT(
		"fifo", OPT_FIFO, "N",
		"Run the threads under SCHED_FIFO at CPU priority N. With 0, their policy is not changed.",
		"0"),
	{},
};

const struct argp workload_syntax = { .options = workload_options,
				      .parser = collect_arg,
				      .children = session_children };

static const struct argp_option board_options[] = {
	OPTION_DEFAULT("num-cores", OPT_NUM_CORES, "N", "Plan for a DPU with N cores.", "1"),
	OPTION_DEFAULT("clock-mhz", OPT_CLOCK_MHZ, "N", "Plan for a DPU that runs at N MHz.",
		       "300"),
	OPTION_DEFAULT(
		"call-limit-us", OPT_CALL_LIMIT_US, "N",
		"Plan for this value of the driver's call_limit_us, which is the longest call that it accepts.",
		"2000"),
	OPTION_DEFAULT("fingerprint", OPT_FINGERPRINT, "HEX",
		       "Plan for a DPU with this fingerprint.",
		       "the one that the models were compiled for"),
	{},
};

const struct argp board_syntax = { .options = board_options, .parser = collect_arg };

struct setup *setup_create(void)
{
	static struct setup setup;

	setup.duration_s = 5;
	setup.board = (struct board){ .num_cores = 1,
				      .clock_mhz = ASSUMED_CLOCK_MHZ,
				      .call_limit_us = ASSUMED_CALL_LIMIT_US };
	setup.defaults = (struct workload){ .session = SESSION_DEFAULTS,
					    .user = "",
					    .rate = -1,
					    .drift_percent = -1,
					    .threads = 1 };
	return &setup;
}

struct workload *setup_add_workload(struct setup *setup)
{
	if (setup->count == MAX_WORKLOADS)
		fail(EXIT_USAGE, "there are more than %d models, which is the limit",
		     MAX_WORKLOADS);
	setup->workloads[setup->count] = setup->defaults;
	return &setup->workloads[setup->count++];
}

bool setup_option(struct setup *setup, const struct arg *arg)
{
	if (arg->key == OPT_DURATION)
		setup->duration_s = parse_real(arg, 0.001, 1e7);
	else if (arg->key == OPT_NUM_CORES)
		setup->board.num_cores = parse_number(arg, 1, ACCELQ_MAX_CORES);
	else if (arg->key == OPT_CLOCK_MHZ)
		setup->board.clock_mhz = parse_number(arg, 1, 4095);
	else if (arg->key == OPT_CALL_LIMIT_US)
		setup->board.call_limit_us = parse_number(arg, 10, ACCELQ_MAX_PROGRAM_MS * 1000);
	else if (arg->key == OPT_FINGERPRINT)
		setup->board.fingerprint = parse_fingerprint(arg);
	else
		return false;
	return true;
}

static void parse_chain(struct workload *w, const struct arg *arg)
{
	char *copy = must_copy(arg->value), *rest = copy;
	struct arg item = *arg;

	if (strcasecmp(arg->value, "all") && !isdigit((unsigned char)*arg->value))
		fail(EXIT_USAGE,
		     "a chain must be 'all' or a list of DPU subgraphs such as 0,1, not '%s'",
		     arg->value);

	w->chained = true;
	w->chain_length = 0;
	w->session.model_options.flags &= ~ACCELQ_MODEL_GRAPH;
	while (strcasecmp(arg->value, "all") && (item.value = strsep(&rest, ", \t"))) {
		if (!*item.value && w->chain_length)
			continue;
		if (w->chain_length == MAX_STAGES)
			fail(EXIT_USAGE, "a chain can have at most %d subgraphs", MAX_STAGES);
		w->chain[w->chain_length] = parse_number(&item, 0, 65535);
		for (unsigned int i = 0; i < w->chain_length; i++)
			if (w->chain[i] == w->chain[w->chain_length])
				fail(EXIT_USAGE, "the chain lists subgraph %u twice", w->chain[i]);
		w->chain_length++;
	}
	free(copy);
}

static bool reservation_option(struct accelq_reservation *reservation, const struct arg *arg)
{
	if (arg->key == OPT_PERIOD_US)
		reservation->period_us =
			strcmp(arg->value, "0") ?
				parse_number(arg, ACCELQ_MIN_PERIOD_US, ACCELQ_MAX_PERIOD_US) :
				0;
	else if (arg->key == OPT_DEADLINE_US)
		reservation->deadline_us = parse_number(arg, 0, ACCELQ_MAX_PERIOD_US);
	else if (arg->key == OPT_BUDGET_US)
		reservation->budget_us = parse_number(arg, 0, ACCELQ_MAX_PERIOD_US);
	else
		return false;
	return true;
}

bool workload_option(struct workload *w, const struct arg *arg)
{
	if (arg->key == OPT_SUBGRAPH)
		w->chained = false;

	if (arg->key == OPT_NAME)
		w->name = must_copy(arg->value);
	else if (arg->key == OPT_USER)
		w->user = must_copy(arg->value);
	else if (arg->key == OPT_RATE)
		w->rate = parse_real(arg, 0, 1e6) ? parse_real(arg, 0.001, 1e6) : 0;
	else if (arg->key == OPT_DRIFT)
		w->drift_percent = parse_real(arg, 0, 100);
	else if (arg->key == OPT_JITTER_US)
		w->jitter_us = parse_number(arg, 0, ACCELQ_MAX_PERIOD_US);
	else if (arg->key == OPT_DEADLINE_MS)
		w->deadline_ms = parse_real(arg, 0, 1e7) ? parse_real(arg, 0.001, 1e7) : 0;
	else if (arg->key == OPT_CHAIN)
		parse_chain(w, arg);
	else if (arg->key == OPT_THREADS)
		w->threads = parse_number(arg, 1, MAX_THREADS);
	else if (arg->key == OPT_FIFO)
		w->fifo = parse_number(arg, 0, 99);
	else
		return reservation_option(&w->reservation, arg) || session_option(&w->session, arg);
	return true;
}

static void check_workload(const struct workload *w)
{
	const struct accelq_reservation *r = &w->reservation;
	unsigned int deadline_us = r->deadline_us ?: r->period_us;

	if (!r->period_us && (r->deadline_us || r->budget_us))
		fail(EXIT_USAGE, "%s: %s belongs to a reservation, which needs period-us too",
		     w->name, r->deadline_us ? "deadline-us" : "budget-us");
	if (deadline_us > r->period_us)
		fail(EXIT_USAGE, "%s: deadline-us is %u, which is longer than the period of %u us",
		     w->name, deadline_us, r->period_us);
	if (r->budget_us > deadline_us)
		fail(EXIT_USAGE, "%s: budget-us is %u, which is longer than the deadline of %u us",
		     w->name, r->budget_us, deadline_us);
	if (w->rate && w->jitter_us >= 1e6 / w->rate)
		fail(EXIT_USAGE, "%s: jitter-us must be less than the %.0f us between frames",
		     w->name, 1e6 / w->rate);
}

static void complete_workload(struct workload *w)
{
	const char *file = basename(w->session.path),
		   *suffix = strstr(file, ".xmodel") ?: strstr(file, ".elf");
	const struct accelq_reservation *r = &w->reservation;

	if (!w->name || !*w->name)
		w->name = must_copy(text("%.*s", suffix ? (int)(suffix - file) : NAME_MAX, file));
	if (w->rate < 0)
		w->rate = r->period_us ? 1e6 / r->period_us : 0;
	check_workload(w);
	if (!w->deadline_ms && r->period_us)
		w->deadline_ms = (r->deadline_us ?: r->period_us) / 1e3;
	if (!w->deadline_ms && w->rate)
		w->deadline_ms = 1e3 / w->rate;
}

void setup_complete(struct setup *setup)
{
	for_each_workload(w, setup)
		complete_workload(w);
}

void setup_read(struct setup *setup, const char *path)
{
	if (HAVE_INI)
		ini_read_setup(setup, path);
	else
		lacks("ini", "read INI files");
}
