// SPDX-License-Identifier: MIT
/* accelq top --prometheus: the counters in the text format that Prometheus scrapes. */
#include <inttypes.h>
#include <string.h>

#include "tools/top/top.h"

enum subject {
	CORE = 1,
	PROCESS = 2,
	MODEL = 4,
	ALL = CORE | PROCESS | MODEL,
};

/* The driver counts in nanoseconds what a name with "seconds" gives in seconds. */
static const struct metric {
	const char *name, *help;
	enum counter counter;
	enum subject subjects;
} metrics[] = {
	{ "busy_seconds_total", "Time that jobs spent on a core.", BUSY_NS, ALL },
	{ "jobs_total", "Jobs that succeeded.", JOBS, ALL },
	{ "misses_total", "Reserved jobs that ended after their deadline.", MISSES, ALL },
	{ "overruns_total", "Reserved jobs that ran out of budget.", OVERRUNS, ALL },
	{ "preemptions_total", "Times that a job was preempted.", PREEMPTIONS, ALL },
	{ "resets_total", "Times that a job hung a core.", RESETS, ALL },
	{ "wait_seconds_total", "Total time that jobs waited before they first ran.", WAIT_NS,
	  ALL },
	{ "max_wait_seconds", "Longest time that a job waited before it first ran.", MAX_WAIT_NS,
	  ALL },
	{ "jobs_in_flight", "Jobs that have not ended.", IN_FLIGHT, PROCESS },
	{ "oldest_job_seconds", "Age of the oldest job that has not ended.", OLDEST_NS, PROCESS },
	{ "memory_bytes", "Memory of models, workspaces and buffers.", MEMORY_BYTES, PROCESS },
};

static void print_label(const char *key, const char *untrusted)
{
	printf(",%s=\"", key);
	for (const char *c = clean(untrusted); *c; c++)
		printf(*c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	putchar('"');
}

/* Prints a sample's line up to its value. */
static void print_series(const struct top *top, const char *name, enum subject subject,
			 const struct usage *u)
{
	printf("%s{device=\"accelq%u\"", name, top->device);
	if (subject == CORE) {
		printf(",core=\"%td\"", u - top->snapshot.cores);
	} else {
		printf(",pid=\"%d\"", u->pid);
		print_label("command", u->name);
		print_label("user", top_user(u));
	}
	if (subject == MODEL)
		print_label("model", u->model);
	fputs("} ", stdout);
}

static void print_family(const char *name, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name,
	       strstr(name, "_total") ? "counter" : "gauge");
}

static void print_metrics(const struct top *top, enum subject subject, const char *prefix,
			  const struct usage_list *list)
{
	for (const struct metric *m = metrics; m < metrics + COUNT(metrics); m++) {
		char name[64];

		if (!(m->subjects & subject) || !list->count)
			continue;

		snprintf(name, sizeof(name), "accelq_%s_%s", prefix, m->name);
		print_family(name, m->help);
		for_each_usage(u, list) {
			print_series(top, name, subject, u);
			if (strstr(name, "_seconds"))
				printf("%.9f\n", u->value[m->counter] / 1e9);
			else
				printf("%" PRIu64 "\n", u->value[m->counter]);
		}
	}
}

void top_prometheus(const struct top *top)
{
	const struct snapshot *s = &top->snapshot;
	const struct usage_list cores = { (struct usage *)s->cores, s->num_cores };

	print_family("accelq_core_online", "1 if the core can run jobs, or 0 if it is offline.");
	for_each_usage(core, &cores) {
		print_series(top, "accelq_core_online", CORE, core);
		printf("%d\n", core->online);
	}
	print_metrics(top, CORE, "core", &cores);
	print_metrics(top, PROCESS, "process", &s->processes);
	print_metrics(top, MODEL, "model", &s->models);
}
