// SPDX-License-Identifier: MIT
/* Reading the driver's events, in a tracefs instance of our own that upsets no other tracer. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "tools/trace/trace.h"

#define SYSTEM "accelq"
#define BUFFER_KB_A_CPU "4096"
#define OPTIONS "CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS, which select CONFIG_EVENT_TRACING"

static const char *const event_names[EVENT_KINDS] = {
	"accelq_submit", "accelq_start",    "accelq_preempt",
	"accelq_resume", "accelq_complete", "accelq_reset",
};

static struct tracefs_instance *instance;
static struct tep_handle *formats;
static unsigned int traced_device;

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
		fail(EXIT_FAILURE, "cannot set the tracer's %s: %m", file);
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
			fail(EXIT_FAILURE, "accelq.ko has no event %s: build it with " OPTIONS,
			     event_names[kind]);
		free(data);
	}
}

void record_begin(unsigned int device)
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
		fail(EXIT_FAILURE, "cannot make a tracer in %s/instances: %m", dir);
	atexit(remove_instance);
	traced_device = device;
	/* Perfetto's default clock, and the same on all CPUs. */
	set("trace_clock", "boot");
	set("buffer_size_kb", BUFFER_KB_A_CPU);
	set("events/" SYSTEM "/enable", "1");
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

static int take_event(struct tep_event *format, struct tep_record *record,
		      __attribute__((unused)) int cpu, void *data)
{
	const struct tep_format_field *comm = tep_find_field(format, "comm");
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
		.call = field(format, record, "call"),
		.status = (int16_t)field(format, record, "status"),
		.priority = field(format, record, "priority"),
		.core = field(format, record, "core") % ACCELQ_MAX_CORES,
		.step = field(format, record, "step") % STEPS,
		.stopped = field(format, record, "stopped"),
	};
	while (strcmp(format->name, event_names[event->kind]))
		event->kind++;
	if (comm)
		memcpy(event->name, (char *)record->data + comm->offset, sizeof(event->name) - 1);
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
