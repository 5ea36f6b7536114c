// SPDX-License-Identifier: MIT
/* accelq trace: its options, the command that it runs, and the part that it draws. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/trace/trace.h"

#define DRAIN_NS 100000000

struct options {
	const char *output, *svg, *device;
	double duration_s, from_ms, span_ms; /* negative unless given */
	bool json;
	char **command;
};

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("output", OPT_OUTPUT, "FILE",
		       "Write the trace to FILE, in Perfetto's format.", "accelq.pftrace"),
	OPTION("svg", OPT_SVG, "FILE",
	       "Also draw a timeline of the worst late job, or else of the longest preemption."),
	OPTION("svg-from-ms", OPT_SVG_FROM_MS, "MS",
	       "Start the timeline MS milliseconds after the first event."),
	OPTION("svg-span-ms", OPT_SVG_SPAN_MS, "MS", "Make the timeline MS milliseconds long."),
	OPTION_DEFAULT("duration", OPT_DURATION, "SECONDS",
		       "Record for this long if there is no COMMAND.", "5"),
	OPTION_DEFAULT("device", OPT_DEVICE, "PATH", "Use this device.", "/dev/accelq0"),
	OPTION("json", OPT_JSON, NULL, "Print the summary as JSON."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "[-- COMMAND...]",
	.doc = "Record which job ran when, for Perfetto or as a picture.\n\n"
	       "The command records the driver's trace events for all processes, while\n"
	       "COMMAND runs or for a set time. It then explains where the time of each\n"
	       "process's slowest job went. It needs root, and a kernel with CONFIG_FTRACE and\n"
	       "CONFIG_ENABLE_DEFAULT_TRACERS.\n"
	       "\vExample:\n"
	       "  accelq trace --svg timeline.svg -- accelq perf --config robot.ini",
};

static void parse(struct options *o, int argc, char **argv)
{
	for (const struct arg *arg = parse_args(&syntax, argc, argv, &o->command); arg->key;
	     arg++) {
		if (arg->key == OPT_OUTPUT)
			o->output = arg->value;
		else if (arg->key == OPT_SVG)
			o->svg = arg->value;
		else if (arg->key == OPT_SVG_FROM_MS)
			o->from_ms = parse_real(arg, 0, 1e9);
		else if (arg->key == OPT_SVG_SPAN_MS)
			o->span_ms = parse_real(arg, 0.001, 1e9);
		else if (arg->key == OPT_DURATION)
			o->duration_s = parse_real(arg, 0.001, 1e6);
		else if (arg->key == OPT_DEVICE)
			o->device = arg->value;
		else if (arg->key == OPT_JSON)
			o->json = true;
	}
	if (o->command && strcmp(o->command[-1], "--"))
		fail(EXIT_USAGE, "unexpected argument '%s'; a command goes after --", *o->command);
	if (o->command && o->duration_s >= 0)
		fail(EXIT_USAGE, "give --duration or a command, not both");
	if (!o->svg && (o->from_ms >= 0 || o->span_ms >= 0))
		fail(EXIT_USAGE, "--svg-from-ms and --svg-span-ms need --svg FILE");
}

/* With --json, the command's output goes to standard error, to leave the JSON by itself. */
static pid_t spawn(const struct options *o)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	if (o->json)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	errno = posix_spawnp(&pid, o->command[0], &actions, NULL, o->command, environ);
	if (errno)
		fail(EXIT_FAILURE, "cannot run %s: %m", o->command[0]);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

/* Returns the command's wait status, or 0. */
static int record(const struct options *o, struct recording *recording)
{
	uint64_t end = now_ns() + (uint64_t)((o->duration_s < 0 ? 5 : o->duration_s) * 1e9);
	pid_t child = o->command ? spawn(o) : 0;
	int status = 0;

	while (!interrupted && record_drain(recording) && (o->command || now_ns() < end)) {
		if (child && waitpid(child, &status, WNOHANG)) {
			child = 0;
			break;
		}
		if (!child)
			progress("recording: %zu events, %.0f s to go", recording->count,
				 (int64_t)(end - now_ns()) / 1e9);
		sleep_until(child ? now_ns() + DRAIN_NS : MIN(now_ns() + DRAIN_NS, end));
	}
	record_end(recording);
	if (recording->count == TRACE_MAX_EVENTS)
		warning("the recording stopped early, because it reached the limit of %d events",
			TRACE_MAX_EVENTS);
	if (recording->lost)
		warning("%" PRIu64 " events were lost, so the trace has gaps", recording->lost);

	/* A terminal's interrupt has reached the command too. */
	if (child && interrupted && interrupted != SIGINT)
		kill(child, interrupted);
	if (child)
		waitpid(child, &status, 0);
	return status;
}

/* Returns the time of the job that was latest, or else of the longest preemption or slowest job. */
static struct slice most_telling(const struct timeline *t)
{
	struct slice best = { .begin = t->begin, .end = t->begin };
	const struct job *worst = NULL;

	for (size_t i = 0; i < t->num_processes; i++)
		if (t->processes[i]->slowest && job_is_worse(t->processes[i]->slowest, worst))
			worst = t->processes[i]->slowest;
	for (const struct slice *s = t->phases; s < t->phases + t->num_phases; s++)
		if (s->phase == PHASE_PREEMPTED && s->end - s->begin > best.end - best.begin)
			best = *s;
	if (worst && (worst->missed || !best.job))
		return (struct slice){ .begin = worst->begin, .end = worst->end };
	return best;
}

static void choose_window(const struct timeline *t, uint64_t *from, uint64_t *to)
{
	struct slice best = most_telling(t);
	uint64_t margin = (best.end - best.begin) / 2;

	*from = best.begin - MIN(margin, best.begin - t->begin);
	*to = margin ? MIN(best.end + margin, t->end) : t->end;
}

static void draw(const struct options *o, const struct timeline *t, FILE *file)
{
	uint64_t from = t->begin + (uint64_t)(MAX(o->from_ms, 0) * 1e6), to = t->end;

	if (o->from_ms < 0)
		choose_window(t, &from, &to);
	if (o->span_ms >= 0)
		to = from + (uint64_t)(o->span_ms * 1e6);
	if (from > t->end)
		warning("%s is empty, because the trace ends after %s, before --svg-from-ms",
			o->svg, time_text(t->end - t->begin));
	svg_write(t, from, MAX(to, from + 1000), file);
}

static void summarise(const struct options *o, const struct timeline *t, const struct recording *r)
{
	if (o->json) {
		print_json(json_pack("{s:I,s:I,s:I,s:o}", "events", (json_int_t)r->count, "lost",
				     (json_int_t)r->lost, "resets", (json_int_t)t->num_resets,
				     "processes", summary_json(t)),
			   false);
		return;
	}
	summary_print(t);
	say("%zu events in %s, with %zu resets: %s%s%s", r->count, time_text(t->end - t->begin),
	    t->num_resets, o->output, o->svg ? ", " : "", o->svg ?: "");
}

int trace_main(int argc, char **argv)
{
	struct options o = { "accelq.pftrace", NULL, DEFAULT_DEVICE, -1, -1, -1, false, NULL };
	static struct timeline timeline;
	struct recording recording = {};
	FILE *output, *svg;
	uint64_t online;
	int status;

	parse(&o, argc, argv);
	timeline.device = device_number(o.device);
	while (device_read(timeline.device, text("core%u/online", timeline.num_cores), &online))
		timeline.num_cores++;

	/* The tracer would outlive a process that a signal ends. */
	catch_interrupts();
	record_begin(o.device, timeline.device);
	output = must_open(o.output, "wbe");
	svg = o.svg ? must_open(o.svg, "we") : NULL;
	status = record(&o, &recording);

	progress("writing %s", o.output);
	timeline_build(&timeline, &recording);
	perfetto_write(&timeline, output);
	must_close(output, o.output);
	if (svg) {
		draw(&o, &timeline, svg);
		must_close(svg, o.svg);
	}
	summarise(&o, &timeline, &recording);
	free(recording.events);
	if (status && !interrupted)
		fail(EXIT_FAILURE, "the traced command %s failed", o.command[0]);
	return EXIT_SUCCESS;
}
