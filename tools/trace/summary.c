// SPDX-License-Identifier: MIT
/* What each process did, and why its slowest job took so long. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/trace/trace.h"

#define MAX_BLAMED 3

/* One process had a core, or had one held idle for it, while a job could not run. */
struct cause {
	const struct process *process;
	uint64_t core_ns, held_ns;
};

/* Returns the first of the slices that begins at @ns or later. */
static size_t first_from(const struct slice *list, size_t count, uint64_t ns)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (list[middle].begin < ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Adds to @causes, by process, the starts or the holds in @list that fell within @wait. */
static void add_causes(const struct timeline *t, const struct slice *list, size_t count,
		       const struct slice *wait, struct cause *causes)
{
	size_t first = first_from(list, count, wait->begin);
	unsigned int unseen = (1U << t->num_cores) - 1;

	/* Back to each core's slice that was under way. */
	while (first && unseen)
		unseen &= ~(1U << list[--first].core);
	for (const struct slice *s = list + first; s < list + count && s->begin < wait->end; s++) {
		struct cause *cause = &causes[s->process->index];

		/* A hold for the job itself counts in its wait only until the job starts. */
		if (s->end <= wait->begin ||
		    (s->job ? s->job == wait->job : s->process == wait->process))
			continue;
		cause->process = s->process;
		*(s->job ? &cause->core_ns : &cause->held_ns) +=
			MIN(s->end, wait->end) - MAX(s->begin, wait->begin);
	}
}

static int longest_first(const void *a, const void *b)
{
	const struct cause *x = a, *y = b;
	uint64_t p = x->core_ns + x->held_ns, q = y->core_ns + y->held_ns;

	return (p < q) - (p > q);
}

/* Returns how many of @worst it has filled in. */
static size_t blame(const struct timeline *t, const struct job *job, struct cause worst[MAX_BLAMED])
{
	struct cause *causes = must_alloc(t->num_processes, sizeof(*causes));
	size_t count;

	for (const struct slice *s = t->phases; s < t->phases + t->num_phases; s++) {
		if (s->job != job || (s->phase != PHASE_WAITING && s->phase != PHASE_PREEMPTED))
			continue;
		add_causes(t, t->starts, t->num_starts, s, causes);
		add_causes(t, t->holds, t->num_holds, s, causes);
	}
	qsort(causes, t->num_processes, sizeof(*causes), longest_first);
	for (count = 0; count < MIN(t->num_processes, MAX_BLAMED) &&
			causes[count].core_ns + causes[count].held_ns;
	     count++)
		worst[count] = causes[count];
	free(causes);
	return count;
}

static uint64_t waiting_ns(const struct job *job)
{
	return job->phase_ns[PHASE_BLOCKED] + job->phase_ns[PHASE_WAITING];
}

static const char *status_text(const struct job *job)
{
	switch (job->status) {
	case 0:
		return job->completed ? "" : "; it had not ended when the trace did";
	case -ETIMEDOUT:
		return "; it hung its core";
	case -ECANCELED:
		return "; it was cancelled";
	case -ESTALE:
		return "; it expired";
	case -EPIPE:
		return "; a fence or a job that it waited for failed";
	default:
		return text("; %s", strerror(-job->status));
	}
}

/* Says in what way a job stepped outside its reservation, or returns "". */
static const char *overrun_text(const struct job *job)
{
	const char *budget = time_text(job->origin->budget_us * 1e3);

	if (!job->overran)
		return "";
	if (job->phase_ns[PHASE_RUNNING] > job->origin->budget_us * 1000ULL)
		return text("; it needed more than its budget of %s", budget);
	return text("; it came before its budget of %s was renewed", budget);
}

static void print_model(const struct model_tally *model)
{
	const struct origin *origin = model->origin;

	if (!origin->deadline_us)
		return;

	say("  %s: %zu of %zu jobs missed the deadline of %s, and %zu overran the budget of %s",
	    origin->model, model->missed, model->jobs, time_text(origin->deadline_us * 1e3),
	    model->overran, time_text(origin->budget_us * 1e3));
}

static void print_slowest(const struct timeline *t, const struct job *job)
{
	struct cause causes[MAX_BLAMED];
	size_t count = blame(t, job, causes);

	say("  slowest: %s%s%s at %.3f ms: %s waiting, %s running, %s preempted%s",
	    job->origin->model, *job->origin->model ? ", " : "", time_text(job_latency_ns(job)),
	    (job->begin - t->begin) / 1e6, time_text(waiting_ns(job)),
	    time_text(job->phase_ns[PHASE_RUNNING]), time_text(job->phase_ns[PHASE_PREEMPTED]),
	    status_text(job));
	if (job->unseen_ns)
		say("  earlier: it was submitted %s before the trace began",
		    time_text(job->unseen_ns));
	if (job->missed)
		say("  late: by %s%s", time_text(job_late_ns(job)), overrun_text(job));
	if (job->phase_ns[PHASE_BLOCKED])
		say("  blocked: it waited %s for a fence or a shared buffer",
		    time_text(job->phase_ns[PHASE_BLOCKED]));
	for (const struct cause *c = causes; c < causes + count; c++)
		say("  %-10s %s, pid %d, had a core for %s%s", c == causes ? "meanwhile:" : "",
		    c->process->name, c->process->pid, time_text(c->core_ns),
		    c->held_ns ? text(", and a core was kept idle for it for %s",
				      time_text(c->held_ns)) :
				 "");
}

void summary_print(const struct timeline *t)
{
	for (size_t i = 0; i < t->num_processes; i++) {
		const struct process *p = t->processes[i];

		if (!p->slowest)
			continue;
		say("%s, pid %d, priority %u%s: %zu jobs, %zu preemptions", p->name, p->pid,
		    p->priority, p->reserved ? ", reserved" : "", p->jobs, p->preemptions);
		for (size_t m = 0; m < p->num_models; m++)
			print_model(&p->models[m]);
		print_slowest(t, p->slowest);
	}
}

static json_t *slowest_json(const struct timeline *t, const struct job *job)
{
	struct cause causes[MAX_BLAMED];
	size_t count = blame(t, job, causes);
	json_t *meanwhile = json_array();

	for (const struct cause *c = causes; c < causes + count; c++)
		json_array_append_new(meanwhile,
				      json_pack("{s:i,s:o,s:f,s:f}", "pid", c->process->pid, "name",
						json_text(c->process->name), "core_us",
						c->core_ns / 1e3, "held_us", c->held_ns / 1e3));
	return json_pack("{s:o,s:f,s:f,s:f,s:f,s:f,s:f,s:f,s:f,s:b,s:b,s:b,s:i,s:o}", "model",
			 json_text(job->origin->model), "at_ms", (job->begin - t->begin) / 1e6,
			 "latency_us", job_latency_ns(job) / 1e3, "before_trace_us",
			 job->unseen_ns / 1e3, "waiting_us", waiting_ns(job) / 1e3, "blocked_us",
			 job->phase_ns[PHASE_BLOCKED] / 1e3, "running_us",
			 job->phase_ns[PHASE_RUNNING] / 1e3, "preempted_us",
			 job->phase_ns[PHASE_PREEMPTED] / 1e3, "late_us", job_late_ns(job) / 1e3,
			 "missed", job->missed, "overran", job->overran, "ended", job->completed,
			 "status", job->status, "meanwhile", meanwhile);
}

static json_t *models_json(const struct process *p)
{
	json_t *list = json_array();

	for (const struct model_tally *m = p->models; m < p->models + p->num_models; m++)
		json_array_append_new(
			list,
			json_pack("{s:o,s:i,s:i,s:I,s:I,s:I}", "name", json_text(m->origin->model),
				  "deadline_us", m->origin->deadline_us, "budget_us",
				  m->origin->budget_us, "jobs", (json_int_t)m->jobs, "misses",
				  (json_int_t)m->missed, "overruns", (json_int_t)m->overran));
	return list;
}

json_t *summary_json(const struct timeline *t)
{
	json_t *list = json_array();

	for (size_t i = 0; i < t->num_processes; i++) {
		const struct process *p = t->processes[i];

		if (p->slowest)
			json_array_append_new(
				list,
				json_pack("{s:i,s:o,s:i,s:I,s:I,s:o,s:o}", "pid", p->pid, "name",
					  json_text(p->name), "priority", p->priority, "jobs",
					  (json_int_t)p->jobs, "preemptions",
					  (json_int_t)p->preemptions, "models", models_json(p),
					  "slowest", slowest_json(t, p->slowest)));
	}
	return list;
}
