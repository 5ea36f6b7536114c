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

/* A narrow terminal gets columns that are only as wide as their contents. */
static const struct column {
	const char *heading;
	int width;
	bool left;
} columns[] = {
	{ "PID", 7, false },   { "COMMAND", 15, true }, { "PRIO", 4, false },
	{ "SHARE", 6, false }, { "JOBS/s", 7, false },	{ "MEMORY", 9, false },
	{ "DEPTH", 6, false }, { "PREEMPT", 8, false }, { "WORST", 10, false },
	{ "WAIT", 9, false },  { "USER", 0, true },
};

struct row {
	enum top_style style;
	char cells[COUNT(columns)][64];
};

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("interval", OPT_INTERVAL, "SECONDS", "Wait this long between updates.", "1"),
	OPTION("count", OPT_COUNT, "N", "Stop after N updates."),
	OPTION("batch", OPT_BATCH, NULL,
	       "Print plain text, which is the default without a terminal."),
	OPTION("json", OPT_JSON, NULL, "Print a line of JSON for each update."),
	OPTION_DEFAULT("device", OPT_DEVICE, "PATH", "Use this device.", "/dev/accelq0"),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.doc = "Show who is using the accelerator.\n\n"
	       "The command shows the load of each core, and a line for each process that has\n"
	       "the device open. Users other than root see only their own processes. Press q\n"
	       "to quit, and s, m, w or p to sort by share, memory, worst wait or priority.\n"
	       "\vColumns:\n"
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

/* strlen() would count bytes. */
static int length_of(const char *cell)
{
	int length = 0;

	for (; *cell; cell++)
		length += (*cell & 0xc0) != 0x80;
	return length;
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

/* The bar gives way to the figures. */
static const char *core_text(const struct snapshot *s, unsigned int c, int width)
{
	const struct usage *u = &s->cores[c];
	double load = percent(s, u, 1);
	const char *figures =
		text("%5.1f%%] %7.1f jobs/s, %" PRIu64 " preemptions, %" PRIu64 " resets", load,
		     jobs_per_s(s, u), u->value[PREEMPTIONS], u->value[RESETS]);
	int room = width - length_of("core 0 [ ") - length_of(figures);
	int bar = width ? MIN(MAX(room, length_of("offline")), BAR_WIDTH) : BAR_WIDTH;

	return text("core %u [%-*.*s %s", c, bar, u->online ? (int)ceil(load * bar / 100) : bar,
		    u->online ? BAR : "offline", figures);
}

static void fill_row(struct row *row, const struct snapshot *s, const struct usage *u)
{
	const char *cells[COUNT(columns)] = {
		text("%d", u->pid),
		clean(u->name),
		priorities_text(u),
		text("%.1f%%", percent(s, u, s->num_cores)),
		text("%.1f", jobs_per_s(s, u)),
		size_text(u->value[MEMORY_BYTES]),
		text("%" PRIu64, u->value[IN_FLIGHT]),
		text("%" PRIu64, u->value[PREEMPTIONS]),
		time_text(worst_wait_ns(u)),
		u->recent[JOBS] ? time_text(mean_wait_ns(u)) : "-",
		clean(user_text(u->uid)),
	};

	row->style = top_priority(u) >= ACCELQ_PRIORITY_URGENT ? TOP_URGENT : TOP_PLAIN;
	for (size_t c = 0; c < COUNT(columns); c++)
		snprintf(row->cells[c], sizeof(row->cells[c]), "%s", cells[c]);
}

/* Returns the width of the whole table. */
static int measure(const struct row *rows, size_t count, bool tight, int *widths)
{
	int total = -1;

	for (size_t c = 0; c < COUNT(columns); c++) {
		widths[c] = tight ? 0 : columns[c].width;
		for (size_t r = 0; r < count; r++)
			widths[c] = MAX(widths[c], length_of(rows[r].cells[c]));
		total += 1 + widths[c];
	}
	return total;
}

/* The columns that do not fit continue on another line. */
static void render_row(const struct row *row, const int *widths, int width,
		       void (*line)(enum top_style style, const char *text))
{
	const char *so_far = "";

	for (size_t c = 0; c < COUNT(columns); c++) {
		int padding = widths[c] - length_of(row->cells[c]);
		bool last = c == COUNT(columns) - 1;

		if (c && width && length_of(so_far) + 1 + widths[c] > width) {
			line(row->style, so_far);
			so_far = text("%*s", widths[0], "");
		}
		so_far = text("%s%s%*s%s%*s", so_far, c ? " " : "", columns[c].left ? 0 : padding,
			      "", row->cells[c], columns[c].left && !last ? padding : 0, "");
	}
	line(row->style, so_far);
}

static void render_table(const struct snapshot *s, int width,
			 void (*line)(enum top_style style, const char *text))
{
	size_t count = 1 + s->num_processes;
	struct row *rows = must_alloc(count, sizeof(*rows));
	int widths[COUNT(columns)];

	rows[0].style = TOP_HEADING;
	for (size_t c = 0; c < COUNT(columns); c++)
		snprintf(rows[0].cells[c], sizeof(rows[0].cells[c]), "%s", columns[c].heading);
	for (size_t r = 1; r < count; r++)
		fill_row(&rows[r], s, &s->processes[r - 1]);
	if (measure(rows, count, false, widths) > width && width)
		measure(rows, count, true, widths);
	for (size_t r = 0; r < count; r++)
		render_row(&rows[r], widths, width, line);
	free(rows);
}

void top_render(struct top *top, int width, void (*line)(enum top_style style, const char *text))
{
	const struct snapshot *s = &top->snapshot;

	sort_processes(top);
	if (!s->num_cores)
		line(TOP_BAD, text("accelq%u is gone", top->device));
	else if (s->shut_out)
		line(TOP_PLAIN,
		     text("accelq%u: only users who may open it see its processes", top->device));
	else
		line(TOP_PLAIN, text("accelq%u: %zu process%s%s", top->device, s->num_processes,
				     s->num_processes == 1 ? "" : "es",
				     geteuid() ? " of yours; root sees all" : ""));
	for (unsigned int c = 0; c < s->num_cores; c++)
		line(s->cores[c].online ? TOP_PLAIN : TOP_BAD, core_text(s, c, width));
	line(TOP_PLAIN, "");
	render_table(s, width, line);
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
		snapshot_update(&top->snapshot, top->path, top->device);
		if (json) {
			print_json(top_json(top), true);
		} else {
			fputs(n ? "\n" : "", stdout);
			top_render(top, 0, print_plain);
		}
		if (fflush(stdout))
			break;
	}
}

int top_main(int argc, char **argv)
{
	struct top top = { .path = DEFAULT_DEVICE, .interval_ns = 1000000000 };
	bool json = false, batch = !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);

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
			top.path = arg->value;
		else
			unexpected(argv[0], arg->value);
	}

	top.device = device_number(top.path);
	snapshot_update(&top.snapshot, top.path, top.device);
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
