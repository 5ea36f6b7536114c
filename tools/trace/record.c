// SPDX-License-Identifier: MIT
/* Reading the driver's events, in a tracefs instance of our own that upsets no other tracer. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "tools/trace/trace.h"
#include "tools/usage.h"

#define SYSTEM "accelq"
#define BUFFER_KB_A_CPU "4096"
#define OPTIONS "CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS, which select CONFIG_EVENT_TRACING"

static const char *const event_names[EVENT_KINDS] = {
	"accelq_submit", "accelq_start",     "accelq_preempt", "accelq_resume", "accelq_complete",
	"accelq_reset",	 "accelq_in_flight", "accelq_unblock", "accelq_hold",
};

static struct tracefs_instance *instance;
static struct tep_handle *formats;
static const char *traced_path;
static unsigned int traced_device;
static void *origins; /* a search tree */

static void remove_instance(void)
{
	if (!instance)
		return;
	tracefs_instance_destroy(instance);
	tracefs_instance_free(instance);
	instance = NULL;
}

static void set(const char *file, const char *value)
{
	if (tracefs_instance_file_write(instance, file, value) < 0)
		fail(EXIT_FAILURE, "cannot write the tracefs file %s: %m", file);
}

/* tracefs_local_events() would also read every symbol of the kernel. */
static void read_formats(void)
{
	int size = 0;
	char *data = tracefs_instance_file_read(NULL, "events/header_page", &size);

	formats = tep_alloc();
	if (!formats || !data || tep_parse_header_page(formats, data, size, sizeof(long)))
		fail(EXIT_FAILURE, "this kernel has no trace events: it needs " OPTIONS);
	free(data);
	tep_set_long_size(formats, tep_get_header_page_size(formats));

	for (int kind = 0; kind < EVENT_KINDS; kind++) {
		data = tracefs_instance_file_read(
			NULL, text("events/" SYSTEM "/%s/format", event_names[kind]), &size);
		if (!data || tep_parse_event(formats, data, size, SYSTEM))
			fail(EXIT_FAILURE,
			     "accelq.ko has no event %s: it is older than this command, or was built without %s",
			     event_names[kind], OPTIONS);
		free(data);
	}
}

/* The driver emits an event for each such job when its file's usage is read. */
static void report_jobs_in_flight(void)
{
	struct snapshot snapshot = {};

	snapshot_update(&snapshot, traced_path, traced_device);
	snapshot_free(&snapshot);
}

void record_begin(const char *path, unsigned int device)
{
	const char *dir;

	/* A kernel with tracefs makes this mount point, whether or not it is mounted. */
	if (access("/sys/kernel/tracing", F_OK))
		fail(EXIT_FAILURE, "this kernel has no tracing: it needs " OPTIONS);
	dir = tracefs_tracing_dir();
	if (!dir || access(text("%s/instances", dir), W_OK))
		fail(EXIT_FAILURE, "tracing shows all processes, so it needs root: %m");
	read_formats();

	instance = tracefs_instance_create(text("accelq-%d", getpid()));
	if (!instance)
		fail(EXIT_FAILURE, "cannot create a tracing instance in %s/instances: %m", dir);
	atexit(remove_instance);
	traced_path = path;
	traced_device = device;
	/* Perfetto's default clock, and the same on all CPUs. */
	set("trace_clock", "boot");
	set("buffer_size_kb", BUFFER_KB_A_CPU);
	set("events/" SYSTEM "/enable", "1");
	report_jobs_in_flight();
}

/* 0 if the event has no such field. */
static unsigned long long field(struct tep_event *format, struct tep_record *record,
				const char *name)
{
	struct tep_format_field *found = tep_find_field(format, name);
	unsigned long long value = 0;

	if (found)
		tep_read_number_field(found, record->data, &value);
	return value;
}

/* The last byte of @to is left alone. So is all of it, if the event has no such field. */
static void text_field(struct tep_event *format, struct tep_record *record, const char *name,
		       char *to, size_t size)
{
	const struct tep_format_field *found = tep_find_field(format, name);

	if (found)
		strncpy(to, (char *)record->data + found->offset, size - 1);
}

static int by_origin(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct origin, model) + ACCELQ_NAME_SIZE);
}

static const struct origin *origin_of(struct tep_event *format, struct tep_record *record)
{
	struct origin origin = { .deadline_us = field(format, record, "deadline_us"),
				 .budget_us = field(format, record, "budget_us") };
	bool added;

	text_field(format, record, "comm", origin.process, sizeof(origin.process));
	text_field(format, record, "model", origin.model, sizeof(origin.model));
	return intern(&origins, &origin, sizeof(origin), by_origin, &added);
}

static void read_details(struct tep_event *format, struct tep_record *record, struct event *event)
{
	switch (event->kind) {
	case EVENT_SUBMIT:
		event->origin = origin_of(format, record);
		break;
	case EVENT_IN_FLIGHT:
		event->origin = origin_of(format, record);
		event->length_ns = field(format, record, "age_ns");
		event->blocked = field(format, record, "blocked");
		event->started = field(format, record, "started");
		event->running = field(format, record, "running");
		break;
	case EVENT_START:
		event->step = field(format, record, "step") % STEPS;
		event->call = field(format, record, "call");
		event->calls = field(format, record, "calls");
		event->reserved = field(format, record, "reserved");
		break;
	case EVENT_HOLD:
		event->length_ns = field(format, record, "most_ns");
		break;
	case EVENT_COMPLETE:
		event->status = (int16_t)field(format, record, "status");
		event->missed = field(format, record, "missed");
		event->overran = field(format, record, "overran");
		break;
	case EVENT_RESET:
		event->stopped = field(format, record, "stopped");
		break;
	default:
		break;
	}
}

static int take_event(struct tep_event *format, struct tep_record *record,
		      __attribute__((unused)) int cpu, void *data)
{
	struct recording *r = data;
	struct event *event;

	if (r->count == TRACE_MAX_EVENTS)
		return 1;
	if (field(format, record, "device") != traced_device)
		return 0;

	r->events = grow(r->events, r->count, sizeof(*event));
	event = &r->events[r->count];
	*event = (struct event){
		.ns = record->ts,
		.sequence = r->count++,
		.pid = field(format, record, "pid"),
		.client = field(format, record, "client"),
		.binding = field(format, record, "binding"),
		.priority = field(format, record, "priority"),
		.core = field(format, record, "core") % ACCELQ_MAX_CORES,
	};
	while (strcmp(format->name, event_names[event->kind]))
		event->kind++;
	read_details(format, record, event);
	return 0;
}

bool record_drain(struct recording *recording)
{
	if (tracefs_iterate_raw_events(formats, instance, NULL, 0, take_event, recording) < 0)
		fail(EXIT_FAILURE, "cannot read the trace: %m");
	return recording->count < TRACE_MAX_EVENTS;
}

void record_end(struct recording *recording)
{
	/* A job that never moves has waited until now, and not only until the last other event. */
	report_jobs_in_flight();
	set("tracing_on", "0");
	record_drain(recording);

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		char *stats = tracefs_instance_file_read(instance,
							 text("per_cpu/cpu%ld/stats", cpu), NULL);
		const char *overrun = stats ? strstr(stats, "\noverrun:") : NULL;

		if (overrun)
			recording->lost += strtoull(overrun + strlen("\noverrun:"), NULL, 10);
		free(stats);
	}
	remove_instance();
	tep_free(formats);
}
