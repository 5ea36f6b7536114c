// SPDX-License-Identifier: MIT
/* accelq plan: its options and its report. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/plan/plan.h"

/* Figures that differ by less than this differ only by rounding. */
#define ROUNDING 0.001

static const struct argp_option option_table[] = {
	OPTION("config", OPT_CONFIG, "FILE", "Read the models from this INI file."),
	OPTION("json", OPT_JSON, NULL, "Print JSON."),
	HELP_OPTION,
	{},
};

static const struct argp_child children[] = { { .argp = &board_syntax }, {} };

static const struct argp syntax = {
	.options = option_table,
	.children = children,
	.args_doc = "--config FILE",
	.doc = "Check whether a set of reservations fits. This needs no device.\n\n"
	       "Each section of the INI file that sets period-us asks for a reservation, which\n"
	       "the report calls a stream. The command applies the driver's admission test to\n"
	       "these reservations. It prints each one's worst response time and each core's\n"
	       "load, or says what to change. The exit status is 0 only if every reserved\n"
	       "frame is sure to meet its deadline.\n"
	       "\vExample:\n"
	       "  accelq plan --config robot.ini --num-cores 2",
};

/* Returns the file's path. The options override the file, wherever --config stands. */
static const char *parse(struct setup *setup, int argc, char **argv, bool *json)
{
	const struct arg *args = parse_args(&syntax, argc, argv, NULL);
	const char *path = NULL;

	for (const struct arg *arg = args; arg->key; arg++) {
		if (arg->key == OPERAND)
			fail(EXIT_USAGE,
			     "unexpected argument '%s'; an INI file goes after --config",
			     arg->value);
		if (arg->key == OPT_CONFIG)
			path = arg->value;
		*json |= arg->key == OPT_JSON;
	}
	if (!path)
		fail(EXIT_USAGE, "no --config given; try accelq plan --help");

	setup_read(setup, path);
	for (const struct arg *arg = args; arg->key; arg++)
		setup_option(setup, arg);
	setup_complete(setup);
	return path;
}

static void add_problem(json_t *problems, const char *words)
{
	json_array_append_new(problems, json_text(words));
}

/* For a file that has only rates, the plan is for the reservations that would suit them. */
static void assume_reservations(struct setup *setup, const char *path, json_t *problems)
{
	for_each_workload(w, setup)
		if (w->reservation.period_us)
			return;

	for_each_workload(w, setup) {
		struct accelq_reservation *r = &w->reservation;

		if (!w->rate)
			continue;
		r->period_us =
			fmin(fmax(1e6 / w->rate, ACCELQ_MIN_PERIOD_US), ACCELQ_MAX_PERIOD_US);
		r->deadline_us =
			w->deadline_ms * 1e3 < r->period_us ? llround(w->deadline_ms * 1e3) : 0;
		add_problem(
			problems,
			text("[%s] reserves nothing until it has period-us = %u%s.", w->name,
			     r->period_us,
			     r->deadline_us ? text(" and deadline-us = %u", r->deadline_us) : ""));
	}
	if (!json_array_size(problems))
		fail(EXIT_USAGE, "%s has no section with a period-us, so there is nothing to plan",
		     path);
}

/* A frame that comes sooner than a period after the one before may wait for that period's end. */
static double early_us(const struct workload *w)
{
	return w->rate ? fmax(w->reservation.period_us - (1e6 / w->rate - w->jitter_us), 0) : 0;
}

/* The driver may admit a reservation that does not cover the frames which the file describes. */
static void check_frames(const struct plan *plan, const struct entry *entry, json_t *problems)
{
	const struct workload *w = entry->workload;
	double response_us = early_us(w);

	for (const struct stream *s = entry->streams; s < entry->streams + entry->count; s++) {
		if (s->core < 0)
			return;
		response_us += plan_response_us(plan, s);
	}

	if (!w->rate || w->rate * w->reservation.period_us > 1e6 + ROUNDING)
		add_problem(problems,
			    text("[%s] will overrun its budget. Lower its rate or period-us.",
				 w->name));
	else if (response_us > w->deadline_ms * 1e3 + ROUNDING)
		add_problem(
			problems,
			text("[%s] can take %s%s, which is past its deadline of %s. Lower its %s.",
			     w->name, time_text(response_us * 1e3),
			     early_us(w) >= 1 ? " for a frame that jitter brings early" : "",
			     time_text(w->deadline_ms * 1e6),
			     early_us(w) >= 1 ?
				     "period-us by its jitter-us, and set its rate explicitly" :
				     "deadline-us"));
}

/* The driver admits a budget of any size, but the guarantee ends where the budget does. */
static void check_budget(const struct entry *entry, json_t *problems)
{
	const struct workload *w = entry->workload;
	double budget_ns = w->reservation.budget_us * 1e3;

	if (budget_ns && budget_ns < entry->run_ns)
		add_problem(
			problems,
			text("[%s] may overrun its budget of %s, because its model needs about %s.",
			     w->name, time_text(budget_ns), time_text(entry->run_ns)));
}

static json_t *stream_json(const struct plan *plan, const struct stream *s)
{
	bool placed = s->core >= 0;
	double response_us =
		placed ? plan_response_us(plan, s) + floor(early_us(s->entry->workload)) : 0;

	return json_pack("{s:o,s:o,s:i,s:i,s:i,s:b,s:o,s:o}", "name", json_text(s->name), "core",
			 placed ? json_integer(s->core) : json_null(), "period_us",
			 s->request.period_us, "deadline_us", s->request.deadline_us, "budget_us",
			 s->request.budget_us, "budget_estimated",
			 !s->entry->workload->reservation.budget_us, "response_us",
			 placed ? json_integer(response_us) : json_null(), "refusal",
			 placed ? json_null() : json_text(plan_refusal(plan, s)));
}

static json_t *cores_json(const struct plan *plan)
{
	json_t *list = json_array();

	for (unsigned int c = 0; c < plan->board.num_cores; c++) {
		struct core_set core;

		plan_core(plan, c, &core);
		json_array_append_new(list, json_pack("{s:i,s:i,s:f}", "core", c, "streams",
						      core.set.count, "load_percent",
						      accelq_load_ppm(&core.set) / 1e4));
	}
	return list;
}

static json_t *make_report(struct plan *plan, const struct setup *setup, json_t *problems)
{
	json_t *streams = json_array(), *unreserved = json_array();
	bool fits = plan_admit(plan);

	for_each_stream(stream, plan)
		json_array_append_new(streams, stream_json(plan, stream));
	for (size_t i = 0; i < plan->count; i++) {
		check_frames(plan, &plan->entries[i], problems);
		check_budget(&plan->entries[i], problems);
	}
	for_each_workload(w, setup)
		if (!w->reservation.period_us)
			json_array_append_new(unreserved, json_text(w->name));
	return json_pack("{s:b,s:i,s:i,s:o,s:o,s:o,s:o}", "fits", fits, "clock_mhz",
			 plan->board.clock_mhz, "call_limit_us", plan->board.call_limit_us, "cores",
			 cores_json(plan), "streams", streams, "unreserved", unreserved, "problems",
			 problems);
}

static const char *string_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static double number_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *time_at(const json_t *object, const char *key)
{
	return time_text(number_at(object, key) * 1e3);
}

static void print_streams(const json_t *streams)
{
	int width = strlen("STREAM");
	bool any_estimated = false;
	json_t *s;
	size_t i;

	json_array_foreach(streams, i, s)
		width = MAX(width, (int)strlen(string_at(s, "name")));
	say("%-*s %4s %10s %10s %10s  %14s", width, "STREAM", "CORE", "PERIOD", "DEADLINE",
	    "BUDGET", "WORST RESPONSE");
	json_array_foreach(streams, i, s) {
		bool estimated = json_is_true(json_object_get(s, "budget_estimated"));
		bool refused = string_at(s, "refusal");

		say("%-*s %4s %10s %10s %10s%c %14s", width, string_at(s, "name"),
		    refused ? "-" : text("%.0f", number_at(s, "core")), time_at(s, "period_us"),
		    time_at(s, "deadline_us"), time_at(s, "budget_us"), estimated ? '*' : ' ',
		    refused ? "refused" : time_at(s, "response_us"));
		any_estimated |= estimated;
	}
	if (any_estimated)
		say("* This budget is an estimate. The library measures it on the board.");
}

static void print_report(const json_t *report)
{
	const json_t *streams = json_object_get(report, "streams");
	const json_t *advice = json_object_get(report, "advice");
	json_t *item;
	size_t i;

	print_streams(streams);
	putchar('\n');
	json_array_foreach(json_object_get(report, "cores"), i, item)
		say("Core %zu, at %.0f MHz, is %.1f%% reserved, of at most %g%%.", i,
		    number_at(report, "clock_mhz"), number_at(item, "load_percent"),
		    ACCELQ_MAX_LOAD_PPM / 1e4);
	json_array_foreach(json_object_get(report, "unreserved"), i, item)
		say("[%s] has no reservation, and shares what is left.", json_string_value(item));
	json_array_foreach(streams, i, item)
		if (string_at(item, "refusal"))
			say("%s is refused: %s.", string_at(item, "name"),
			    string_at(item, "refusal"));

	if (json_is_true(json_object_get(report, "fits")))
		say("The streams fit.");
	else if (json_array_size(advice))
		say("The streams do not fit. Any one of these changes makes them fit:");
	else
		say("The streams do not fit, and no single change is enough.");
	json_array_foreach(advice, i, item)
		say("  %s", string_at(item, "text"));
	json_array_foreach(json_object_get(report, "problems"), i, item)
		say("%s", json_string_value(item));
}

int plan_main(int argc, char **argv)
{
	json_t *problems = json_array(), *report;
	struct setup *setup = setup_create();
	bool json = false, fits, sure;
	struct plan plan;

	assume_reservations(setup, parse(setup, argc, argv, &json), problems);
	plan_measure(&plan, setup);
	report = make_report(&plan, setup, problems);
	fits = json_is_true(json_object_get(report, "fits"));
	sure = fits && !json_array_size(problems);
	json_object_set_new(report, "advice", fits ? json_array() : plan_advise(&plan));
	plan_free(&plan);

	if (json) {
		print_json(report, false);
	} else {
		print_report(report);
		json_decref(report);
	}
	return sure ? EXIT_SUCCESS : EXIT_FAILURE;
}
