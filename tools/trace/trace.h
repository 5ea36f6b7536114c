/* SPDX-License-Identifier: MIT */
/* From the driver's trace events to a timeline, and from that to files. */
#ifndef TOOLS_TRACE_H
#define TOOLS_TRACE_H

#include "tools/cli.h"
#include "uapi/accelq.h"

#define APPEND(list, count) ((list) = grow(list, count, sizeof(*(list))), &(list)[(count)++])

/* Some 20 minutes of a busy core at the default budget, in about 500 MB. */
#define TRACE_MAX_EVENTS (4 << 20)

enum event_kind {
	EVENT_SUBMIT,
	EVENT_START,
	EVENT_PREEMPT,
	EVENT_RESUME,
	EVENT_COMPLETE,
	EVENT_RESET,
	EVENT_IN_FLIGHT,
	EVENT_UNBLOCK,
	EVENT_HOLD,
	EVENT_KINDS,
};

/* The values of accelq_start's "step". */
enum step {
	STEP_UNSEEN, /* The start began before the trace. */
	STEP_WHOLE,
	STEP_CALL,
	STEP_SAVE,
	STEP_RESTORE,
	STEP_CLEAR,
	STEPS,
};

/* What a job runs, and under which reservation. Equal origins are one object. */
struct origin {
	uint32_t deadline_us, budget_us; /* Both are 0 without a reservation. */
	char process[17], model[ACCELQ_NAME_SIZE + 1];
};

struct event {
	uint64_t ns;
	uint64_t length_ns; /* This is the age of a job in flight, or the most that a hold lasts. */
	const struct origin *origin;
	uint32_t sequence, pid, client, binding, call, calls;
	int16_t status;
	uint8_t kind, priority, core, step;
	bool stopped : 1, reserved : 1, missed : 1, overran : 1;
	bool blocked : 1, started : 1, running : 1;
};

struct recording {
	struct event *events;
	size_t count;
	uint64_t lost;
};

enum phase {
	PHASE_BLOCKED, /* The job waits for a fence or a buffer. */
	PHASE_WAITING,
	PHASE_RUNNING,
	PHASE_PREEMPTED,
	PHASES,
};

extern const char *const phase_names[PHASES];

/* The jobs that one process ran of one model under one reservation, and that ended in the trace. */
struct model_tally {
	const struct origin *origin;
	size_t jobs, missed, overran;
};

struct process {
	int pid;
	char name[17];
	unsigned int index, priority; /* the highest seen */
	bool reserved;
	size_t jobs, preemptions; /* of the jobs that the trace holds whole */
	/* This job missed its deadline by the most, or if none did, it took longest. */
	const struct job *slowest;
	struct model_tally *models;
	size_t num_models;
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
	const struct origin
		*origin; /* This is NULL if the trace does not tell when the job came. */
	uint64_t begin, start, end, phase_ns[PHASES];
	uint64_t unseen_ns; /* The job was submitted this long before @begin. */
	unsigned int priority, preemptions;
	int status;
	bool submitted, completed; /* within the trace */
	bool missed, overran;
	size_t slice; /* its latest */
};

/* One phase of a job, one start on a core, or one hold. Each list is in order of @begin. */
struct slice {
	const struct job *job; /* A hold has none. */
	const struct process *process;
	uint64_t begin, end;
	uint32_t call, calls;
	uint8_t phase, core, step;
	bool reserved;
};

struct timeline {
	uint64_t begin, end;
	unsigned int device, num_cores;
	struct process **processes;
	struct lane **lanes;
	struct job **jobs;
	struct slice *phases, *starts, *holds;
	struct event *resets;
	size_t num_processes, num_lanes, num_jobs, num_phases, num_starts, num_holds, num_resets;
};

static inline uint64_t job_latency_ns(const struct job *job)
{
	return job->end - job->begin + job->unseen_ns;
}

/* Returns the time at which a reserved job was due. Its deadline counts from when it was ready. */
static inline uint64_t job_due_ns(const struct job *job)
{
	return job->begin - job->unseen_ns + job->phase_ns[PHASE_BLOCKED] +
	       job->origin->deadline_us * 1000ULL;
}

/* The events' times differ a little from those by which the driver has judged the job. */
static inline uint64_t job_late_ns(const struct job *job)
{
	return job->missed && job->end > job_due_ns(job) ? job->end - job_due_ns(job) : 0;
}

/* record.c. Draining returns false once the recording is full. */
void record_begin(const char *path, unsigned int device);
bool record_drain(struct recording *recording);
void record_end(struct recording *recording);

/* timeline.c */
void timeline_build(struct timeline *timeline, struct recording *recording);
const char *start_name(const struct slice *start);
bool job_is_worse(const struct job *job, const struct job *other);
/* Returns the entry that equals @key. If there is none it enters a copy, and sets @added. */
void *intern(void **tree, const void *key, size_t size, int (*compare)(const void *, const void *),
	     bool *added);

/* summary.c. Each tells what every process did, and why its slowest job took so long. */
void summary_print(const struct timeline *timeline);
json_t *summary_json(const struct timeline *timeline);

/* perfetto.c */
void perfetto_write(const struct timeline *timeline, FILE *file);

/* svg.c */
void svg_write(const struct timeline *timeline, uint64_t from, uint64_t to, FILE *file);

#endif
