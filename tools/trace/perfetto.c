// SPDX-License-Identifier: MIT
/*
 * A timeline as Perfetto's track events. Perfetto sorts packets by time and keeps the file's order
 * among equal times, so at any instant a slice must be ended before its successor is begun.
 */
#include <stdlib.h>

#include "tools/perfetto.pb-c.h"
#include "tools/trace/trace.h"

#define MAX_NOTES 6

#define DEVICE_TRACK 1
#define CORE_TRACK(core) (2 + (uint64_t)(core))
#define PROCESS_TRACK(process) (1ULL << 32 | (process)->index)
#define LANE_TRACK(lane) (2ULL << 32 | (lane)->index)

struct note {
	const char *name;
	int64_t value;
	const char *words; /* These stand in place of @value, unless they are NULL. */
};

struct output {
	ProtobufCBuffer buffer;
	FILE *file;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	fwrite(data, 1, size, ((struct output *)buffer)->file);
}

static void write_packet(FILE *file, Pf__Packet *packet)
{
	struct output output = { { append }, file };
	Pf__Trace trace = PF__TRACE__INIT;

	packet->has_trusted_packet_sequence_id = true;
	packet->trusted_packet_sequence_id = 1;
	trace.n_packet = 1;
	trace.packet = &packet;
	pf__trace__pack_to_buffer(&trace, &output.buffer);
}

/* With a @pid, it is that process's own track. */
static void write_track(FILE *file, uint64_t uuid, uint64_t parent, const char *name, int pid)
{
	Pf__Process process = PF__PROCESS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Track track = PF__TRACK__INIT;

	track.has_uuid = true;
	track.uuid = uuid;
	track.has_parent_uuid = !!parent;
	track.parent_uuid = parent;
	if (pid) {
		process.has_pid = true;
		process.pid = pid;
		process.process_name = (char *)clean(name);
		track.process = &process;
	} else {
		track.name = (char *)name;
	}
	packet.track_descriptor = &track;
	write_packet(file, &packet);
}

static void write_event(FILE *file, uint64_t track, uint64_t ns, Pf__Event__Type type,
			const char *name, const struct note *notes)
{
	Pf__Annotation annotations[MAX_NOTES], *list[MAX_NOTES];
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Event event = PF__EVENT__INIT;
	size_t n;

	for (n = 0; notes && n < MAX_NOTES && notes[n].name; n++) {
		list[n] = &annotations[n];
		pf__annotation__init(list[n]);
		list[n]->name = (char *)notes[n].name;
		list[n]->has_int_value = !notes[n].words;
		list[n]->int_value = notes[n].value;
		list[n]->string_value = (char *)notes[n].words;
	}
	event.n_debug_annotations = n;
	event.debug_annotations = list;
	event.has_type = true;
	event.type = type;
	event.has_track_uuid = true;
	event.track_uuid = track;
	event.name = (char *)name;
	packet.has_timestamp = true;
	packet.timestamp = ns;
	packet.track_event = &event;
	write_packet(file, &packet);
}

static void write_slice(FILE *file, uint64_t track, const struct slice *slice, const char *name,
			const struct note *notes)
{
	write_event(file, track, slice->begin, PF__EVENT__TYPE__SLICE_BEGIN, name, notes);
	write_event(file, track, slice->end, PF__EVENT__TYPE__SLICE_END, NULL, NULL);
}

static void write_tracks(const struct timeline *t, FILE *file)
{
	write_track(file, DEVICE_TRACK, 0, text("accelq%u", t->device), 0);
	for (unsigned int c = 0; c < t->num_cores; c++)
		write_track(file, CORE_TRACK(c), DEVICE_TRACK, text("core %u", c), 0);
	for (size_t i = 0; i < t->num_processes; i++)
		write_track(file, PROCESS_TRACK(t->processes[i]), 0, t->processes[i]->name,
			    t->processes[i]->pid);
	for (size_t i = 0; i < t->num_lanes; i++)
		write_track(file, LANE_TRACK(t->lanes[i]), PROCESS_TRACK(t->lanes[i]->process),
			    "accelq jobs", 0);
}

static const char *job_name(const struct job *job)
{
	if (job->status)
		return "failed job";
	return job->missed ? "late job" : "job";
}

static void begin_job(FILE *file, const struct job *job)
{
	const struct note notes[MAX_NOTES] = {
		{ .name = "priority", .value = job->priority },
		{ .name = "status", .value = job->status },
		{ .name = "preemptions", .value = job->preemptions },
		{ .name = "model", .words = job->origin ? clean(job->origin->model) : "" },
		{ .name = "overran", .value = job->overran },
		{ .name = job->missed ? "late_ns" : NULL, .value = job_late_ns(job) },
	};

	write_event(file, LANE_TRACK(job->lane), job->begin, PF__EVENT__TYPE__SLICE_BEGIN,
		    job_name(job), notes);
}

/* A job's phases follow one another on its lane, and nest inside a slice for the whole job. */
static void write_jobs(const struct timeline *t, FILE *file)
{
	const struct job **open = must_alloc(t->num_lanes, sizeof(*open));

	for (const struct slice *slice = t->phases; slice < t->phases + t->num_phases; slice++) {
		const struct job *job = slice->job, **on_lane = &open[job->lane->index];
		uint64_t track = LANE_TRACK(job->lane);

		if (*on_lane != job) {
			if (*on_lane)
				write_event(file, track, (*on_lane)->end,
					    PF__EVENT__TYPE__SLICE_END, NULL, NULL);
			begin_job(file, job);
			*on_lane = job;
		}
		write_slice(file, track, slice, phase_names[slice->phase], NULL);
	}
	for (size_t i = 0; i < t->num_lanes; i++)
		if (open[i])
			write_event(file, LANE_TRACK(t->lanes[i]), open[i]->end,
				    PF__EVENT__TYPE__SLICE_END, NULL, NULL);
	free(open);
}

static void write_start(FILE *file, const struct slice *start)
{
	const struct note notes[MAX_NOTES] = {
		{ .name = "pid", .value = start->process->pid },
		{ .name = "priority", .value = start->job->priority },
		{ .name = start->step == STEP_UNSEEN ? NULL : "reserved",
		  .value = start->reserved },
		{ .name = "call", .value = start->call },
		{ .name = start->calls ? "calls" : NULL, .value = start->calls },
	};

	write_slice(file, CORE_TRACK(start->core), start, start_name(start), notes);
}

/* Starts and holds share the cores' tracks, so the two lists are merged by time. */
static void write_cores(const struct timeline *t, FILE *file)
{
	size_t s = 0, h = 0;

	while (s < t->num_starts || h < t->num_holds) {
		if (h == t->num_holds ||
		    (s < t->num_starts && t->starts[s].begin < t->holds[h].begin)) {
			write_start(file, &t->starts[s++]);
		} else {
			const struct slice *hold = &t->holds[h++];

			write_slice(file, CORE_TRACK(hold->core), hold,
				    clean(text("held for %s", hold->process->name)), NULL);
		}
	}
}

void perfetto_write(const struct timeline *t, FILE *file)
{
	write_tracks(t, file);
	write_jobs(t, file);
	write_cores(t, file);
	for (const struct event *reset = t->resets; reset < t->resets + t->num_resets; reset++)
		write_event(file, CORE_TRACK(reset->core), reset->ns, PF__EVENT__TYPE__INSTANT,
			    reset->stopped ? "reset" : "offline", NULL);
}
