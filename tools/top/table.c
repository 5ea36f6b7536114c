// SPDX-License-Identifier: MIT
/* The figures of accelq top, and its lines of text. */
#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/top/top.h"

#define BAR "||||||||||||||||||||"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define MAX_COLUMNS 12

/* A narrow terminal gets columns that are only as wide as their contents. */
struct column {
	const char *heading;
	int width;
	bool left;
};

struct row {
	enum top_style style;
	char cells[MAX_COLUMNS][ACCELQ_NAME_SIZE];
};

struct table {
	const struct column *columns;
	size_t num_columns;
	void (*fill)(struct row *row, const struct snapshot *s, const struct usage *u);
};

static const struct column process_columns[] = {
	{ "PID", 7, false },   { "COMMAND", 15, true }, { "PRIO", 4, false },
	{ "SHARE", 6, false }, { "JOBS/s", 7, false },	{ "MEMORY", 9, false },
	{ "DEPTH", 5, false }, { "OLDEST", 9, false },	{ "PREEMPT", 7, false },
	{ "WORST", 9, false }, { "WAIT", 9, false },	{ "USER", 0, true },
};

static const struct column model_columns[] = {
	{ "PID", 7, false },	  { "MODEL", 20, true },  { "SHARE", 6, false },
	{ "JOBS/s", 7, false },	  { "CORE", 4, false },	  { "PERIOD", 9, false },
	{ "DEADLINE", 9, false }, { "BUDGET", 9, false }, { "MISSED", 7, false },
	{ "OVERRAN", 7, false },
};

/* The counters and the clock are not read at one instant, so it could pass 100 by a little. */
double top_percent(const struct snapshot *s, const struct usage *u, unsigned int cores)
{
	return fmin(100, 100.0 * u->recent[BUSY_NS] / s->interval_ns / MAX(cores, 1));
}

double top_jobs_per_s(const struct snapshot *s, const struct usage *u)
{
	return 1e9 * u->recent[JOBS] / s->interval_ns;
}

double top_mean_wait_ns(const struct usage *u)
{
	return (double)u->recent[WAIT_NS] / MAX(u->recent[JOBS], 1);
}

uint64_t top_worst_wait_ns(const struct usage *u)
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

static int highest_priority(const struct usage *u)
{
	return priority_below(u, COUNT(u->priorities));
}

static const char *priorities_text(const struct usage *u)
{
	int first = highest_priority(u);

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

const char *top_user(const struct usage *u)
{
	const struct passwd *user = getpwuid(u->uid);

	return user ? user->pw_name : text("%u", u->uid);
}

static uint64_t sort_key(const struct usage *u, char sort)
{
	switch (sort) {
	case 'm':
		return u->value[MEMORY_BYTES];
	case 'w':
		return top_worst_wait_ns(u);
	case 'p':
		return highest_priority(u) + 1;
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

void top_sort(struct top *top)
{
	sorting_by = top->sort;
	qsort(top->snapshot.processes.items, top->snapshot.processes.count, sizeof(struct usage),
	      largest_first);
}

/* The bar gives way to the figures. */
static const char *core_text(const struct snapshot *s, unsigned int c, int width)
{
	const struct usage *u = &s->cores[c];
	double load = top_percent(s, u, 1);
	const char *figures = text("%5.1f%%] %7.1f jobs/s, %" PRIu64 " preemptions, %" PRIu64
				   " misses, %" PRIu64 " resets",
				   load, top_jobs_per_s(s, u), u->value[PREEMPTIONS],
				   u->value[MISSES], u->value[RESETS]);
	int room = width - length_of("core 0 [ ") - length_of(figures);
	int bar = width ? MIN(MAX(room, length_of("offline")), BAR_WIDTH) : BAR_WIDTH;

	return text("core %u [%-*.*s %s", c, bar, u->online ? (int)ceil(load * bar / 100) : bar,
		    u->online ? BAR : "offline", figures);
}

static void set_cells(struct row *row, const char *const *cells, size_t count)
{
	for (size_t c = 0; c < count; c++)
		snprintf(row->cells[c], sizeof(row->cells[c]), "%s", cells[c]);
}

static void fill_process(struct row *row, const struct snapshot *s, const struct usage *u)
{
	const char *cells[COUNT(process_columns)] = {
		text("%d", u->pid),
		clean(u->name),
		priorities_text(u),
		text("%.1f%%", top_percent(s, u, s->num_cores)),
		text("%.1f", top_jobs_per_s(s, u)),
		size_text(u->value[MEMORY_BYTES]),
		text("%" PRIu64, u->value[IN_FLIGHT]),
		u->value[IN_FLIGHT] ? time_text(u->value[OLDEST_NS]) : "-",
		text("%" PRIu64, u->value[PREEMPTIONS]),
		time_text(top_worst_wait_ns(u)),
		u->recent[JOBS] ? time_text(top_mean_wait_ns(u)) : "-",
		clean(top_user(u)),
	};

	row->style = highest_priority(u) >= ACCELQ_PRIORITY_URGENT ? TOP_URGENT : TOP_PLAIN;
	set_cells(row, cells, COUNT(cells));
}

static void fill_model(struct row *row, const struct snapshot *s, const struct usage *u)
{
	const char *cells[COUNT(model_columns)] = {
		text("%d", u->pid),
		*u->model ? clean(u->model) : "-",
		text("%.1f%%", top_percent(s, u, s->num_cores)),
		text("%.1f", top_jobs_per_s(s, u)),
		u->period_us ? text("%u", u->core) : "-",
		u->period_us ? time_text(u->period_us * 1e3) : "-",
		u->period_us ? time_text(u->deadline_us * 1e3) : "-",
		u->period_us ? time_text(u->budget_us * 1e3) : "-",
		text("%" PRIu64, u->value[MISSES]),
		text("%" PRIu64, u->value[OVERRUNS]),
	};

	if (u->recent[MISSES] || u->recent[OVERRUNS])
		row->style = TOP_BAD;
	else
		row->style = u->period_us ? TOP_URGENT : TOP_PLAIN;
	set_cells(row, cells, COUNT(cells));
}

/* Returns the width of the whole table. */
static int measure(const struct table *table, const struct row *rows, size_t count, bool tight,
		   int *widths)
{
	int total = -1;

	for (size_t c = 0; c < table->num_columns; c++) {
		widths[c] = tight ? 0 : table->columns[c].width;
		for (size_t r = 0; r < count; r++)
			widths[c] = MAX(widths[c], length_of(rows[r].cells[c]));
		total += 1 + widths[c];
	}
	return total;
}

/* The columns that do not fit continue on another line. */
static void render_row(const struct table *table, const struct row *row, const int *widths,
		       int width, void (*line)(enum top_style style, const char *text))
{
	const char *so_far = "";

	for (size_t c = 0; c < table->num_columns; c++) {
		int padding = widths[c] - length_of(row->cells[c]);
		bool left = table->columns[c].left, last = c == table->num_columns - 1;

		if (c && width && length_of(so_far) + 1 + widths[c] > width) {
			line(row->style, so_far);
			so_far = text("%*s", widths[0], "");
		}
		so_far = text("%s%s%*s%s%*s", so_far, c ? " " : "", left ? 0 : padding, "",
			      row->cells[c], left && !last ? padding : 0, "");
	}
	line(row->style, so_far);
}

static void render_table(const struct table *table, const struct snapshot *s,
			 const struct usage_list *list, int width,
			 void (*line)(enum top_style style, const char *text))
{
	size_t count = 1 + list->count;
	struct row *rows = must_alloc(count, sizeof(*rows));
	int widths[MAX_COLUMNS];

	rows[0].style = TOP_HEADING;
	for (size_t c = 0; c < table->num_columns; c++)
		snprintf(rows[0].cells[c], sizeof(rows[0].cells[c]), "%s",
			 table->columns[c].heading);
	for (size_t r = 1; r < count; r++)
		table->fill(&rows[r], s, &list->items[r - 1]);
	if (measure(table, rows, count, false, widths) > width && width)
		measure(table, rows, count, true, widths);
	for (size_t r = 0; r < count; r++)
		render_row(table, &rows[r], widths, width, line);
	free(rows);
}

void top_render(struct top *top, int width, void (*line)(enum top_style style, const char *text))
{
	static const struct table processes = { process_columns, COUNT(process_columns),
						fill_process };
	static const struct table models = { model_columns, COUNT(model_columns), fill_model };
	const struct snapshot *s = &top->snapshot;

	top_sort(top);
	if (!s->num_cores)
		line(TOP_BAD, text("accelq%u no longer exists", top->device));
	else if (s->shut_out)
		line(TOP_PLAIN,
		     text("accelq%u: you may not open this device, so its processes are hidden",
			  top->device));
	else
		line(TOP_PLAIN,
		     text("accelq%u: %zu process%s%s", top->device, s->processes.count,
			  s->processes.count == 1 ? "" : "es",
			  geteuid() ? " of yours; only root sees those of other users" : ""));
	for (unsigned int c = 0; c < s->num_cores; c++)
		line(s->cores[c].online ? TOP_PLAIN : TOP_BAD, core_text(s, c, width));
	line(TOP_PLAIN, "");
	render_table(&processes, s, &s->processes, width, line);
	if (s->models.count) {
		line(TOP_PLAIN, "");
		render_table(&models, s, &s->models, width, line);
	}
}
