// SPDX-License-Identifier: MIT
/* Joining events into jobs and spans. A recording may begin and end in the middle of any job. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/trace/trace.h"

#define NONE SIZE_MAX

#define APPEND(list, count) ((list) = grow(list, count, sizeof(*(list))), &(list)[(count)++])

const char *const phase_names[PHASES] = { "waiting", "running", "preempted" };

struct builder {
	struct timeline *t;
	void *processes, *lanes; /* search trees */
	size_t running[ACCELQ_MAX_CORES]; /* in t->starts */
};

const char *start_name(const struct span *start)
{
	static const char *const suffixes[STEPS] = {
		[STEP_SAVE] = ": save", [STEP_RESTORE] = ": restore", [STEP_CLEAR] = ": clear"
	};

	return clean(text("%s%s", start->job->lane->process->name, suffixes[start->step] ?: ""));
}

static int by_time(const void *a, const void *b)
{
	const struct event *x = a, *y = b;

	return (x->ns > y->ns) - (x->ns < y->ns) ?: (int)(x->sequence - y->sequence);
}

static int by_pid(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static int by_key(const void *a, const void *b)
{
	uint64_t x = ((const struct lane *)a)->key, y = ((const struct lane *)b)->key;

	return (x > y) - (x < y);
}

/* Returns the entry that equals @key. If there is none it enters a copy, and sets @added. */
static void *intern(void **tree, const void *key, size_t size,
		    int (*compare)(const void *, const void *), bool *added)
{
	void **found = tfind(key, tree, compare);

	*added = !found;
	found = found ?: tsearch(memcpy(must_alloc(1, size), key, size), tree, compare);
	if (!found)
		fail(EXIT_FAILURE, "out of memory");
	return *found;
}

static struct process *process_of(struct builder *b, const struct event *event)
{
	struct process key = { .pid = event->pid, .index = b->t->num_processes }, *process;
	bool added;

	process = intern(&b->processes, &key, sizeof(key), by_pid, &added);
	if (added) {
		*APPEND(b->t->processes, b->t->num_processes) = process;
		snprintf(process->name, sizeof(process->name), "%s", process_name(key.pid));
	}
	return process;
}

static struct lane *lane_of(struct builder *b, const struct event *event)
{
	struct lane key = { .key = (uint64_t)event->client << 32 | event->binding,
			    .index = b->t->num_lanes };
	bool added;
	struct lane *lane = intern(&b->lanes, &key, sizeof(key), by_key, &added);

	if (added) {
		*APPEND(b->t->lanes, b->t->num_lanes) = lane;
		lane->process = process_of(b, event);
	}
	return lane;
}

static void end_phase(struct timeline *t, struct job *job, uint64_t ns)
{
	struct span *span;

	if (job->span == NONE)
		return;
	span = &t->phases[job->span];
	span->end = ns;
	job->phase_ns[span->phase] += ns - span->begin;
	job->span = NONE;
}

static void enter_phase(struct timeline *t, struct job *job, enum phase phase, uint64_t ns)
{
	if (job->span != NONE && t->phases[job->span].phase == phase)
		return;
	end_phase(t, job, ns);
	job->span = t->num_phases;
	*APPEND(t->phases, t->num_phases) =
		(struct span){ .job = job, .begin = ns, .phase = phase };
}

static void end_start(struct builder *b, unsigned int core, uint64_t ns)
{
	if (b->running[core] != NONE)
		b->t->starts[b->running[core]].end = ns;
	b->running[core] = NONE;
}

static void end_job(struct builder *b, struct lane *lane, uint64_t ns)
{
	struct job *job = lane->job;

	if (!job)
		return;
	for (unsigned int c = 0; c < ACCELQ_MAX_CORES; c++)
		if (b->running[c] != NONE && b->t->starts[b->running[c]].job == job)
			end_start(b, c, ns);
	end_phase(b->t, job, ns);
	job->end = ns;
	lane->job = NULL;
}

static struct job *job_of(struct builder *b, struct lane *lane, const struct event *event)
{
	/* Its last job's completion was lost. */
	if (event->kind == EVENT_SUBMIT)
		end_job(b, lane, event->ns);

	if (!lane->job) {
		lane->job = must_alloc(1, sizeof(*lane->job));
		*lane->job = (struct job){
			.lane = lane, .begin = event->ns, .priority = event->priority, .span = NONE
		};
		*APPEND(b->t->jobs, b->t->num_jobs) = lane->job;
		lane->process->priority = MAX(lane->process->priority, event->priority);
	}
	return lane->job;
}

static void count_job(struct process *process, const struct job *job)
{
	const struct job *slowest = process->slowest;

	process->jobs++;
	process->preemptions += job->preemptions;
	if (!slowest || job->end - job->begin > slowest->end - slowest->begin)
		process->slowest = job;
}

/* A job that loses its core when only a clearing has run for it gets no event. */
static void displace(struct builder *b, const struct event *event, const struct job *next)
{
	size_t index = b->running[event->core];
	const struct span *last = index == NONE ? NULL : &b->t->starts[index];

	if (last && last->step == STEP_CLEAR && last->job != next)
		enter_phase(b->t, last->job->lane->job, PHASE_PREEMPTED, event->ns);
}

static void add_event(struct builder *b, const struct event *event)
{
	struct lane *lane = lane_of(b, event);
	struct job *job = job_of(b, lane, event);
	struct timeline *t = b->t;

	switch (event->kind) {
	case EVENT_SUBMIT:
		job->submitted = true;
		memcpy(lane->process->name, event->name, sizeof(event->name));
		enter_phase(t, job, PHASE_WAITING, event->ns);
		break;
	case EVENT_START:
		job->start = job->start ?: event->ns;
		enter_phase(t, job, PHASE_RUNNING, event->ns);
		displace(b, event, job);
		end_start(b, event->core, event->ns);
		b->running[event->core] = t->num_starts;
		*APPEND(t->starts, t->num_starts) = (struct span){ .job = job,
								   .begin = event->ns,
								   .call = event->call,
								   .core = event->core,
								   .step = event->step };
		t->num_cores = MAX(t->num_cores, event->core + 1U);
		break;
	case EVENT_PREEMPT:
		job->preemptions++;
		enter_phase(t, job, PHASE_PREEMPTED, event->ns);
		break;
	case EVENT_COMPLETE:
		job->completed = true;
		job->status = event->status;
		end_job(b, lane, event->ns);
		if (job->submitted)
			count_job(lane->process, job);
		break;
	case EVENT_RESET:
		*APPEND(t->resets, t->num_resets) = *event;
		t->num_cores = MAX(t->num_cores, event->core + 1U);
		break;
	default:
		break;
	}
}

static void keep(__attribute__((unused)) void *entry)
{
}

void timeline_build(struct timeline *t, struct recording *recording)
{
	struct builder b = { .t = t };

	if (!recording->count)
		return;
	memset(b.running, 0xff, sizeof(b.running));
	qsort(recording->events, recording->count, sizeof(struct event), by_time);
	t->begin = recording->events[0].ns;
	t->end = recording->events[recording->count - 1].ns;

	for (size_t i = 0; i < recording->count; i++)
		add_event(&b, &recording->events[i]);
	for (size_t i = 0; i < t->num_lanes; i++)
		end_job(&b, t->lanes[i], t->end);
	tdestroy(b.processes, keep);
	tdestroy(b.lanes, keep);
}
