/* SPDX-License-Identifier: MIT */
/* From the driver's trace events to a timeline, and from that to files. */
#ifndef TOOLS_TRACE_H
#define TOOLS_TRACE_H

#include "tools/cli.h"
#include "uapi/accelq.h"

/* Some 20 minutes of a busy core at the default budget, in about 500 MB. */
#define TRACE_MAX_EVENTS (4 << 20)

enum event_kind {
	EVENT_SUBMIT,
	EVENT_START,
	EVENT_PREEMPT,
	EVENT_RESUME,
	EVENT_COMPLETE,
	EVENT_RESET,
	EVENT_KINDS,
};

/* The values of accelq_start's "step". */
enum step {
	STEP_WHOLE = 1,
	STEP_CALL,
	STEP_SAVE,
	STEP_RESTORE,
	STEP_CLEAR,
	STEPS,
};

struct event {
	uint64_t ns;
	uint32_t sequence, pid, client, binding, call;
	int16_t status;
	uint8_t kind, priority, core, step, stopped;
	char name[17];
};

struct recording {
	struct event *events;
	size_t count;
	uint64_t lost;
};

enum phase {
	PHASE_WAITING,
	PHASE_RUNNING,
	PHASE_PREEMPTED,
	PHASES,
};

extern const char *const phase_names[PHASES];

struct process {
	int pid;
	char name[17];
	unsigned int index, priority; /* the highest seen */
	size_t jobs, preemptions; /* of the jobs that the trace holds whole */
	const struct job *slowest;
};

/* A binding, which has one job at a time. */
struct lane {
	uint64_t key;
	unsigned int index;
	struct process *process;
	struct job *job;
};

struct job {
	const struct lane *lane;
	uint64_t begin, start, end, phase_ns[PHASES];
	unsigned int priority, preemptions;
	int status;
	bool submitted, completed; /* within the trace */
	size_t span; /* its latest */
};

/* One phase of a job, or one start on a core. Both lists are in order of @begin. */
struct span {
	const struct job *job;
	uint64_t begin, end;
	uint32_t call;
	uint8_t phase, core, step;
};

struct timeline {
	uint64_t begin, end;
	unsigned int device, num_cores;
	struct process **processes;
	struct lane **lanes;
	struct job **jobs;
	struct span *phases, *starts;
	struct event *resets;
	size_t num_processes, num_lanes, num_jobs, num_phases, num_starts, num_resets;
};

/* record.c. Draining returns false once the recording is full. */
void record_begin(unsigned int device);
bool record_drain(struct recording *recording);
void record_end(struct recording *recording);

/* timeline.c */
void timeline_build(struct timeline *timeline, struct recording *recording);
const char *start_name(const struct span *start);

/* perfetto.c */
void perfetto_write(const struct timeline *timeline, FILE *file);

/* svg.c */
void svg_write(const struct timeline *timeline, uint64_t from, uint64_t to, FILE *file);

#endif
