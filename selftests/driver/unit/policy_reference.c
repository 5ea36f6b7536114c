// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "selftests/driver/unit/policy_reference.h"

#define MAX_LEAD_NS 20000000

static void raise_to(u64 *value, u64 floor)
{
	if (*value < floor)
		*value = floor;
}

void ref_init(struct ref *ref, unsigned int num_cores)
{
	memset(ref, 0, sizeof(*ref));
	ref->num_cores = num_cores;
	for (unsigned int c = 0; c < num_cores; c++)
		ref->cores[c].users = ~0u;
}

void ref_share_init(struct ref *ref, struct ref_share *share, unsigned int priority)
{
	share->priority = priority;
	for (unsigned int c = 0; c < ref->num_cores; c++)
		share->used[c] = ref->cores[c].most_used[priority];
}

bool ref_queue_ready(const struct ref *ref, const struct ref_queue *queue)
{
	for (unsigned int c = 0; c < ref->num_cores; c++)
		if (ref_may_use(queue, c) && ref->cores[c].step == ACCELQ_STEP_WHOLE &&
		    ref_rank(ref->cores[c].job->queue) < ref_rank(queue))
			return false;
	return true;
}

void ref_add(struct ref *ref, struct ref_job *job)
{
	struct ref_queue *queue = job->queue;
	struct ref_share *share = queue->share;
	unsigned int share_waits = 0, queue_waits = 0;

	for (const struct ref_job *other = ref->jobs; other < ref->jobs + REF_JOBS; other++) {
		if (other->place == REF_NEW && other->queue->share == share)
			share_waits |= other->queue->cores;
		if (other->place == REF_NEW && other->queue == queue)
			queue_waits = queue->cores;
	}
	job->place = REF_NEW;
	job->stamp = ++ref->now;
	for (unsigned int c = 0; c < ref->num_cores; c++) {
		if ((queue->cores & ~queue_waits) >> c & 1)
			queue->stamp[c] = ref->now;
		if ((queue->cores & ~share_waits) >> c & 1) {
			share->stamp[c] = ref->now;
			raise_to(&share->used[c], ref->cores[c].served[share->priority]);
		}
	}
}

/* Whether core @c prefers @a to @b. The first difference decides. */
static bool goes_first(const struct ref_job *a, const struct ref_job *b, unsigned int c)
{
	const struct ref_share *sa = a->queue->share, *sb = b->queue->share;

	if (ref_rank(a->queue) != ref_rank(b->queue))
		return ref_rank(a->queue) > ref_rank(b->queue);
	if (a->place != b->place)
		return a->place == REF_SET_ASIDE;
	if (a->place == REF_SET_ASIDE)
		return a->stamp < b->stamp;
	if (sa->priority != sb->priority)
		return sa->priority > sb->priority;
	if (sa->used[c] != sb->used[c])
		return sa->used[c] < sb->used[c];
	if (sa != sb)
		return sa->stamp[c] < sb->stamp[c];
	if (a->queue != b->queue)
		return a->queue->stamp[c] < b->queue->stamp[c];
	return a->order != b->order ? a->order < b->order : a->stamp < b->stamp;
}

static struct ref_job *best_waiting(struct ref *ref, unsigned int c)
{
	struct ref_job *best = NULL;

	for (struct ref_job *job = ref->jobs; job < ref->jobs + REF_JOBS; job++)
		if ((job->place == REF_NEW || job->place == REF_SET_ASIDE) &&
		    ref_may_use(job->queue, c) && (!best || goes_first(job, best, c)))
			best = job;
	return best;
}

static void set_aside(struct ref *ref, struct ref_job **job)
{
	if (!*job)
		return;
	(*job)->place = REF_SET_ASIDE;
	(*job)->stamp = ++ref->now;
	*job = NULL;
}

static void claim(struct ref *ref, unsigned int c, struct ref_job *job)
{
	const struct ref_share *share = job->queue->share;
	struct ref_core *core = &ref->cores[c];

	if (job->place == REF_NEW) {
		raise_to(&core->served[share->priority], share->used[c]);
		job->queue->stamp[c] = ++ref->now;
	}
	set_aside(ref, &core->claimed);
	core->claimed = job;
	job->place = REF_TAKEN;
	job->core = c;
}

static bool has_rival(const struct ref *ref, const struct ref_job *job)
{
	for (const struct ref_queue *q = ref->queues; q < ref->queues + REF_QUEUES; q++)
		if (q->open && ref_may_use(q, job->core) && ref_rank(q) > ref_rank(job->queue))
			return true;
	return false;
}

static enum accelq_step decide(struct ref *ref, struct ref_core *core)
{
	struct ref_job *job = core->job;
	bool begins, arrives;

	if (!job)
		return ACCELQ_STEP_IDLE;
	if (core->claimed)
		return ACCELQ_STEP_SAVE;
	if (job->user != ACCELQ_USER_ROOT && core->users & ~(1u << job->user))
		return ACCELQ_STEP_CLEAR;

	core->users |= 1u << job->user;
	arrives = !core->has_state;
	begins = !job->begun;
	core->has_state = true;
	job->begun = true;
	if (begins)
		return has_rival(ref, job) ? ACCELQ_STEP_CALL : ACCELQ_STEP_WHOLE;
	return arrives && job->calls[job->calls_done].restore.size ? ACCELQ_STEP_RESTORE :
								     ACCELQ_STEP_CALL;
}

enum accelq_step ref_next(struct ref *ref, unsigned int c)
{
	struct ref_core *core = &ref->cores[c];
	struct ref_job *best = best_waiting(ref, c), *owner = core->claimed ?: core->job;

	if (best && (!owner || ref_rank(best->queue) > ref_rank(owner->queue)))
		claim(ref, c, best);
	if (core->claimed && !(core->job && core->job->needs_saving)) {
		if (core->job && core->has_state)
			core->job->preemptions++;
		set_aside(ref, &core->job);
		core->job = core->claimed;
		core->claimed = NULL;
		core->has_state = false;
	}
	core->step = decide(ref, core);
	return core->step;
}

/* A share pays on the core that it used, and on each other where it is not too far ahead. */
static struct ref_job *end(struct ref *ref, struct ref_job *job, int status)
{
	struct ref_share *share = job->queue->share;

	job->place = REF_NOWHERE;
	job->status = status;
	for (unsigned int c = 0; c < ref->num_cores; c++) {
		struct ref_core *core = &ref->cores[c];
		u64 cap =
			core->served[share->priority] + MAX_LEAD_NS + ref->num_cores * job->run_ns;

		if (core->job == job)
			core->job = NULL;
		if (core->claimed == job)
			core->claimed = NULL;
		if (job->run_ns && (c == job->core || share->used[c] <= cap)) {
			share->used[c] += job->run_ns;
			raise_to(&core->most_used[share->priority], share->used[c]);
			share->stamp[c] = ++ref->now;
		}
	}
	return job;
}

bool ref_cancel(struct ref *ref, struct ref_job *job, int status)
{
	if (job->place == REF_NOWHERE)
		return false;
	if (ref->cores[job->core].job != job)
		return end(ref, job, status);
	if (!job->status)
		job->status = status;
	return false;
}

struct ref_job *ref_finish(struct ref *ref, unsigned int c, u64 ns)
{
	struct ref_core *core = &ref->cores[c];
	enum accelq_step step = core->step;
	struct ref_job *job = core->job;

	core->step = ACCELQ_STEP_IDLE;
	job->run_ns += ns;
	if (step == ACCELQ_STEP_CLEAR)
		core->users = 0;
	if (step == ACCELQ_STEP_SAVE)
		job->needs_saving = false;
	if (step == ACCELQ_STEP_CALL)
		job->needs_saving = job->calls[job->calls_done++].save.size;

	if (step == ACCELQ_STEP_WHOLE || job->calls_done == job->num_calls)
		return end(ref, job, 0);
	return job->status ? end(ref, job, job->status) : NULL;
}

struct ref_job *ref_abort(struct ref *ref, unsigned int c, u64 ns, int status)
{
	struct ref_core *core = &ref->cores[c];

	set_aside(ref, &core->claimed);
	core->step = ACCELQ_STEP_IDLE;
	core->job->run_ns += ns;
	return end(ref, core->job, status);
}
