// SPDX-License-Identifier: MIT
/* accelq top: what it shows, and its plain and JSON forms. */
#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/top/top.h"

#define BAR "||||||||||||||||||||"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
/* What matters most lies within 80 columns. */
#define ROW "%7s %s %4s %6s %7s %9s %6s %8s %10s %9s  %s"
#define NAME_WIDTH 15

static const struct argp_option option_table[] = {
	OPTION("interval", OPT_INTERVAL, "SECONDS",
	       "Wait this long between updates. The default is 1."),
	OPTION("count", OPT_COUNT, "N", "Stop after N updates."),
	OPTION("batch", OPT_BATCH, NULL,
	       "Print plain text, which is the default without a terminal."),
	OPTION("json", OPT_JSON, NULL, "Print a line of JSON for each update."),
	OPTION("device", OPT_DEVICE, "PATH", "Use this device. The default is /dev/accelq0."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.doc = "Show who is using the accelerator.\n\n"
	       "The command shows the load of each core, and a line for each process that has "
	       "the device open. Users other than root see only their own processes. Press q to "
	       "quit, and s, m, w or p to sort by share, memory, worst wait or priority.\n\v"
	       "Columns:\n"
	       "  PRIO     This is the highest priority of the process's queues. A + means\n"
	       "           that it has others too.\n"
	       "  SHARE    The process had this share of all cores in the last interval.\n"
	       "  JOBS/s   Its jobs succeeded at this rate in the last interval.\n"
	       "  MEMORY   Its programs, workspaces and buffers take this much, imported\n"
	       "           buffers included.\n"
	       "  DEPTH    It has this many jobs in flight.\n"
	       "  PREEMPT  Its jobs were preempted this often since it opened the device.\n"
	       "  WORST    This is the longest that one of its jobs has waited to start, or\n"
	       "           is still waiting.\n"
	       "  WAIT     This is the mean wait in the last interval.\n\n"
	       "Example:\n"
	       "  accelq top --batch --count 1",
};

/* The counters and the clock are not read at one instant, so it could pass 100 by a little. */
static double percent(const struct snapshot *s, const struct usage *u, unsigned int cores)
{
	return fmin(100, 100.0 * u->recent[BUSY_NS] / s->interval_ns / MAX(cores, 1));
}

static double jobs_per_s(const struct snapshot *s, const struct usage *u)
{
	return 1e9 * u->recent[JOBS] / s->interval_ns;
}

static double mean_wait_ns(const struct usage *u)
{
	return (double)u->recent[WAIT_NS] / MAX(u->recent[JOBS], 1);
}

static uint64_t worst_wait_ns(const struct usage *u)
{
	return MAX(u->value[MAX_WAIT_NS], u->value[WAITING_NS]);
}

/* The highest priority below @limit that it has a queue at, or -1. */
static int priority_below(const struct usage *u, int limit)
{
	while (--limit >= 0 && !u->priorities[limit])
		;
	return limit;
}

static int top_priority(const struct usage *u)
{
	return priority_below(u, COUNT(u->priorities));
}

static const char *priorities_text(const struct usage *u)
{
	int first = top_priority(u);

	return first < 0 ? "-" : text("%d%s", first, priority_below(u, first) < 0 ? "" : "+");
}

/* printf() would pad by bytes. */
static const char *name_text(const char *name)
{
	int padding = NAME_WIDTH;

	name = clean(name);
	for (const char *at = name; *at; at++)
		padding -= (*at & 0xc0) != 0x80;
	return text("%s%*s", name, padding, "");
}

static const char *user_text(unsigned int uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? user->pw_name : text("%u", uid);
}

static uint64_t sort_key(const struct usage *u, char sort)
{
	switch (sort) {
	case 'm':
		return u->value[MEMORY_BYTES];
	case 'w':
		return worst_wait_ns(u);
	case 'p':
		return top_priority(u) + 1;
	default:
		return u->recent[BUSY_NS];
	}
}

static char sorting_by;

static int largest_first(const void *a, const void *b)
{
	const struct usage *x = a, *y = b;
	uint64_t p = sort_key(x, sorting_by), q = sort_key(y, sorting_by);

	return (p < q) - (p > q) ?: x->pid - y->pid;
}

static void sort_processes(struct top *top)
{
	sorting_by = top->sort;
	qsort(top->snapshot.processes, top->snapshot.num_processes, sizeof(struct usage),
	      largest_first);
}

static const char *core_text(const struct snapshot *s, unsigned int c)
{
	const struct usage *u = &s->cores[c];
	double load = percent(s, u, 1);

	return text("core %u [%-*.*s %5.1f%%] %7.1f jobs/s, %" PRIu64 " preemptions, %" PRIu64
		    " resets",
		    c, BAR_WIDTH, u->online ? (int)ceil(load * BAR_WIDTH / 100) : BAR_WIDTH,
		    u->online ? BAR : "offline", load, jobs_per_s(s, u), u->value[PREEMPTIONS],
		    u->value[RESETS]);
}

static const char *process_text(const struct snapshot *s, const struct usage *u)
{
	return text(ROW, text("%d", u->pid), name_text(u->name), priorities_text(u),
		    text("%.1f%%", percent(s, u, s->num_cores)), text("%.1f", jobs_per_s(s, u)),
		    size_text(u->value[MEMORY_BYTES]), text("%" PRIu64, u->value[IN_FLIGHT]),
		    text("%" PRIu64, u->value[PREEMPTIONS]), time_text(worst_wait_ns(u)),
		    u->recent[JOBS] ? time_text(mean_wait_ns(u)) : "-", user_text(u->uid));
}

void top_render(struct top *top, void (*line)(enum top_style style, const char *text))
{
	const struct snapshot *s = &top->snapshot;

	sort_processes(top);
	if (!s->num_cores)
		line(TOP_BAD, text("accelq%u is gone", top->device));
	else
		line(TOP_PLAIN, text("accelq%u: %zu process%s%s", top->device, s->num_processes,
				     s->num_processes == 1 ? "" : "es",
				     geteuid() ? " of yours; root sees all" : ""));
	for (unsigned int c = 0; c < s->num_cores; c++)
		line(s->cores[c].online ? TOP_PLAIN : TOP_BAD, core_text(s, c));
	line(TOP_PLAIN, "");
	line(TOP_HEADING, text(ROW, "PID", name_text("COMMAND"), "PRIO", "SHARE", "JOBS/s",
			       "MEMORY", "DEPTH", "PREEMPT", "WORST", "WAIT", "USER"));
	for (const struct usage *u = s->processes; u < s->processes + s->num_processes; u++)
		line(top_priority(u) >= ACCELQ_PRIORITY_URGENT ? TOP_URGENT : TOP_PLAIN,
		     clean(process_text(s, u)));
}

static json_t *with_counters(json_t *json, const struct snapshot *s, const struct usage *u)
{
	json_object_update_new(json, json_pack("{s:f,s:I,s:I,s:I,s:I,s:f,s:f}", "jobs_per_s",
					       jobs_per_s(s, u), "jobs", (json_int_t)u->value[JOBS],
					       "busy_ns", (json_int_t)u->value[BUSY_NS],
					       "preemptions", (json_int_t)u->value[PREEMPTIONS],
					       "resets", (json_int_t)u->value[RESETS],
					       "mean_wait_us", mean_wait_ns(u) / 1e3,
					       "worst_wait_us", worst_wait_ns(u) / 1e3));
	return json;
}

static json_t *process_json(const struct snapshot *s, const struct usage *u)
{
	json_t *priorities = json_array();

	for (int p = top_priority(u); p >= 0; p = priority_below(u, p))
		json_array_append_new(priorities, json_integer(p));
	return with_counters(json_pack("{s:i,s:o,s:o,s:o,s:f,s:I,s:I}", "pid", u->pid, "name",
				       json_text(u->name), "user", json_text(user_text(u->uid)),
				       "priorities", priorities, "share_percent",
				       percent(s, u, s->num_cores), "memory_bytes",
				       (json_int_t)u->value[MEMORY_BYTES], "in_flight",
				       (json_int_t)u->value[IN_FLIGHT]),
			     s, u);
}

static json_t *top_json(struct top *top)
{
	json_t *cores = json_array(), *processes = json_array();
	const struct snapshot *s = &top->snapshot;

	sort_processes(top);
	for (unsigned int c = 0; c < s->num_cores; c++)
		json_array_append_new(cores,
				      with_counters(json_pack("{s:i,s:b,s:f}", "core", c, "online",
							      s->cores[c].online, "load_percent",
							      percent(s, &s->cores[c], 1)),
						    s, &s->cores[c]));
	for (size_t i = 0; i < s->num_processes; i++)
		json_array_append_new(processes, process_json(s, &s->processes[i]));
	return json_pack("{s:f,s:o,s:o}", "interval_s", s->interval_ns / 1e9, "cores", cores,
			 "processes", processes);
}

static void print_plain(__attribute__((unused)) enum top_style style, const char *line)
{
	puts(line);
}

static void top_batch(struct top *top, bool json)
{
	for (unsigned int n = 0; !top->count || n < top->count; n++) {
		sleep_until(top->snapshot.ns + top->interval_ns);
		snapshot_update(&top->snapshot, top->device);
		if (json) {
			print_json(top_json(top), true);
		} else {
			fputs(n ? "\n" : "", stdout);
			top_render(top, print_plain);
		}
		if (fflush(stdout))
			break;
	}
}

int top_main(int argc, char **argv)
{
	struct top top = { .interval_ns = 1000000000 };
	bool json = false, batch = !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
	const char *path = DEFAULT_DEVICE;

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		if (arg->key == OPT_INTERVAL)
			top.interval_ns = 1e9 * parse_real(arg, 0.01, 86400);
		else if (arg->key == OPT_COUNT)
			top.count = parse_number(arg, 1, INT32_MAX);
		else if (arg->key == OPT_BATCH)
			batch = true;
		else if (arg->key == OPT_JSON)
			json = true;
		else if (arg->key == OPT_DEVICE)
			path = arg->value;
		else
			unexpected(argv[0], arg->value);
	}

	top.device = device_number(path);
	snapshot_update(&top.snapshot, top.device);
	if (batch || json)
		top_batch(&top, json);
	else if (HAVE_CURSES)
		top_screen(&top);
	else
		lacks("curses", "draw on a terminal, only with --batch");
	free(top.snapshot.files);
	free(top.snapshot.processes);
	return EXIT_SUCCESS;
}
