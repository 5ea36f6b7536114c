// SPDX-License-Identifier: MIT
/* Joining events into jobs and slices. A recording may begin and end in the middle of any job. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/trace/trace.h"

#define NONE SIZE_MAX

const char *const phase_names[PHASES] = { "blocked", "waiting", "running", "preempted" };

struct builder {
	struct timeline *t;
	void *processes, *lanes; /* search trees */
	size_t running[ACCELQ_MAX_CORES]; /* in t->starts */
	size_t holding[ACCELQ_MAX_CORES]; /* in t->holds */
	const struct process *last[ACCELQ_MAX_CORES]; /* whose start each core made last */
};

const char *start_name(const struct slice *start)
{
	static const char *const suffixes[STEPS] = {
		[STEP_SAVE] = ": save", [STEP_RESTORE] = ": restore", [STEP_CLEAR] = ": clear"
	};

	return clean(text("%s%s", start->process->name, suffixes[start->step] ?: ""));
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

void *intern(void **tree, const void *key, size_t size, int (*compare)(const void *, const void *),
	     bool *added)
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
	struct slice *slice;

	if (job->slice == NONE)
		return;
	slice = &t->phases[job->slice];
	slice->end = ns;
	job->phase_ns[slice->phase] += ns - slice->begin;
	job->slice = NONE;
}

static void enter_phase(struct timeline *t, struct job *job, enum phase phase, uint64_t ns)
{
	if (job->slice != NONE && t->phases[job->slice].phase == phase)
		return;
	end_phase(t, job, ns);
	job->slice = t->num_phases;
	*APPEND(t->phases, t->num_phases) = (struct slice){
		.job = job, .process = job->lane->process, .begin = ns, .phase = phase
	};
}

static void end_start(struct builder *b, unsigned int core, uint64_t ns)
{
	if (b->running[core] != NONE)
		b->t->starts[b->running[core]].end = ns;
	b->running[core] = NONE;
}

static void end_hold(struct builder *b, unsigned int core, uint64_t ns)
{
	if (b->holding[core] != NONE)
		b->t->holds[b->holding[core]].end = MIN(b->t->holds[b->holding[core]].end, ns);
	b->holding[core] = NONE;
}

bool job_is_worse(const struct job *job, const struct job *other)
{
	if (!other || job->missed != other->missed)
		return !other || job->missed;
	return job->missed ? job_late_ns(job) > job_late_ns(other) :
			     job_latency_ns(job) > job_latency_ns(other);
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
	if (job->origin && (job->completed || ns == b->t->end) &&
	    job_is_worse(job, lane->process->slowest))
		lane->process->slowest = job;
}

static struct job *job_of(struct builder *b, struct lane *lane, const struct event *event)
{
	/* Its last job's completion was lost. */
	if (event->kind == EVENT_SUBMIT)
		end_job(b, lane, event->ns);

	if (!lane->job) {
		lane->job = must_alloc(1, sizeof(*lane->job));
		*lane->job = (struct job){
			.lane = lane, .begin = event->ns, .priority = event->priority, .slice = NONE
		};
		*APPEND(b->t->jobs, b->t->num_jobs) = lane->job;
		lane->process->priority = MAX(lane->process->priority, event->priority);
	}
	return lane->job;
}

static bool same_model(const struct origin *a, const struct origin *b)
{
	return a->deadline_us == b->deadline_us && a->budget_us == b->budget_us &&
	       !strcmp(a->model, b->model);
}

static void count_job(struct process *process, const struct job *job)
{
	struct model_tally *model = process->models;

	if (job->submitted) {
		process->jobs++;
		process->preemptions += job->preemptions;
	}

	while (model < process->models + process->num_models &&
	       !same_model(model->origin, job->origin))
		model++;
	if (model == process->models + process->num_models)
		model = APPEND(process->models, process->num_models);
	model->origin = job->origin;
	model->jobs++;
	model->missed += job->missed;
	model->overran += job->overran;
}

/* A job that loses its core when only a clearing has run for it gets no event. */
static void displace(struct builder *b, const struct event *event, const struct job *next)
{
	size_t index = b->running[event->core];
	const struct slice *last = index == NONE ? NULL : &b->t->starts[index];

	if (last && last->step == STEP_CLEAR && last->job != next)
		enter_phase(b->t, last->job->lane->job, PHASE_PREEMPTED, event->ns);
}

static void add_start(struct builder *b, struct job *job, const struct event *event)
{
	struct timeline *t = b->t;

	job->start = job->start ?: event->ns;
	enter_phase(t, job, PHASE_RUNNING, event->ns);
	displace(b, event, job);
	end_start(b, event->core, event->ns);
	end_hold(b, event->core, event->ns);
	b->running[event->core] = t->num_starts;
	b->last[event->core] = job->lane->process;
	*APPEND(t->starts, t->num_starts) = (struct slice){ .job = job,
							    .process = job->lane->process,
							    .begin = event->ns,
							    .call = event->call,
							    .calls = event->calls,
							    .core = event->core,
							    .step = event->step,
							    .reserved = event->reserved };
}

static void add_hold(struct builder *b, const struct event *event)
{
	const struct process *awaited = event->pid ? process_of(b, event) : b->last[event->core];
	struct timeline *t = b->t;

	displace(b, event, NULL);
	end_start(b, event->core, event->ns);
	end_hold(b, event->core, event->ns);
	if (!awaited)
		return;

	b->holding[event->core] = t->num_holds;
	*APPEND(t->holds, t->num_holds) =
		(struct slice){ .process = awaited,
				.begin = event->ns,
				.end = MIN(event->ns + event->length_ns, t->end),
				.core = event->core };
}

static void set_origin(struct job *job, const struct origin *origin)
{
	struct process *process = job->lane->process;

	job->origin = origin;
	process->reserved |= !!origin->deadline_us;
	if (*origin->process)
		memcpy(process->name, origin->process, sizeof(process->name));
}

/* The driver reports such a job whenever a monitor looks, so most reports tell nothing new. */
static void add_in_flight(struct builder *b, struct job *job, const struct event *event)
{
	if (job->origin)
		return;

	set_origin(job, event->origin);
	job->unseen_ns = event->length_ns - MIN(event->ns - job->begin, event->length_ns);
	if (job->slice != NONE)
		return;

	if (event->running)
		add_start(b, job, event);
	else if (event->started)
		enter_phase(b->t, job, PHASE_PREEMPTED, event->ns);
	else
		enter_phase(b->t, job, event->blocked ? PHASE_BLOCKED : PHASE_WAITING, event->ns);
}

static void add_job_event(struct builder *b, const struct event *event)
{
	struct lane *lane = lane_of(b, event);
	struct job *job = job_of(b, lane, event);
	struct timeline *t = b->t;

	switch (event->kind) {
	case EVENT_SUBMIT:
		job->submitted = true;
		set_origin(job, event->origin);
		enter_phase(t, job, PHASE_WAITING, event->ns);
		break;
	case EVENT_IN_FLIGHT:
		add_in_flight(b, job, event);
		break;
	case EVENT_UNBLOCK:
		/* Only this event tells what the job has been waiting for. */
		if (job->slice != NONE)
			t->phases[job->slice].phase = PHASE_BLOCKED;
		enter_phase(t, job, PHASE_WAITING, event->ns);
		break;
	case EVENT_START:
		add_start(b, job, event);
		break;
	case EVENT_PREEMPT:
		job->preemptions++;
		enter_phase(t, job, PHASE_PREEMPTED, event->ns);
		break;
	case EVENT_COMPLETE:
		job->completed = true;
		job->status = event->status;
		job->missed = event->missed && job->origin;
		job->overran = event->overran;
		end_job(b, lane, event->ns);
		if (job->origin)
			count_job(lane->process, job);
		break;
	case EVENT_RESET:
		*APPEND(t->resets, t->num_resets) = *event;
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
	memset(b.holding, 0xff, sizeof(b.holding));
	qsort(recording->events, recording->count, sizeof(struct event), by_time);
	t->begin = recording->events[0].ns;
	t->end = recording->events[recording->count - 1].ns;

	for (const struct event *e = recording->events; e < recording->events + recording->count;
	     e++) {
		t->num_cores = MAX(t->num_cores, e->core + 1U);
		if (e->kind == EVENT_HOLD)
			add_hold(&b, e);
		else
			add_job_event(&b, e);
	}
	for (size_t i = 0; i < t->num_lanes; i++)
		end_job(&b, t->lanes[i], t->end);
	tdestroy(b.processes, keep);
	tdestroy(b.lanes, keep);
}
