// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "selftests/driver/unit/policy_world.h"

static bool require(struct world *w, bool holds, const char *rule)
{
	if (!holds && !w->broken)
		w->broken = rule;
	return holds;
}

/* This checks that the reference agrees, unless it is left out. */
#define AGREES(w, holds, rule) ((w)->clocked || require(w, holds, rule))

static struct world_job *job_of(struct accelq_policy_job *job)
{
	return (struct world_job *)job;
}

static struct ref_queue *queue_of(struct world *w, const struct world_job *job)
{
	return &w->ref.queues[job->policy.queue - w->queues];
}

static bool same_job(struct world *w, struct accelq_policy_job *job, const struct ref_job *ref)
{
	return AGREES(w, job ? ref == &w->ref.jobs[job_of(job) - w->jobs] : !ref,
		      "the reference names the same job");
}

void world_init(struct world *w, unsigned int num_cores, bool clocked)
{
	w->clocked = clocked;
	w->start = (struct accelq_start){ .size = 1, .estimate_us = 100 };
	for (unsigned int parts = 1; parts <= ACCELQ_ALL_PARTS; parts++)
		w->clears[parts] = w->start;
	accelq_policy_init(&w->policy, num_cores, w->clears);
	ref_init(&w->ref, num_cores);
	for (unsigned int c = 0; c < num_cores; c++)
		w->policy.cores[c].tolerance_ns = ACCELQ_MS;
	w->ref.time_ns = 1000 * ACCELQ_MS;
	for (unsigned int j = 0; j < REF_JOBS; j++)
		w->jobs[j].live = false;
	for (unsigned int c = 0; c < num_cores; c++) {
		w->cores[c] = (struct world_core){ 0 };
		memset(w->cores[c].users, 0xff, sizeof(w->cores[c].users));
	}
}

/* Rules that hold whatever the reference thinks */

static unsigned int calls_in_step(const struct world *w, unsigned int c)
{
	return w->policy.cores[c].span ? w->policy.cores[c].span->num_calls : 1;
}

static void watch_banks(struct world *w, struct world_core *core, struct world_job *job,
			unsigned int calls)
{
	const unsigned int cut = job->calls_done, user = 1u << job->policy.user;
	bool intact = core->holder == job && core->cut == cut;

	for (unsigned int part = 0; part < ACCELQ_NR_PARTS; part++) {
		require(w,
			job->policy.user == ACCELQ_USER_ROOT || !(job->policy.parts >> part & 1) ||
				!(core->users[part] & ~user),
			"no user's code can see another's data");
		core->users[part] |= user;
	}
	require(w, job->policy.call == cut, "calls run in order");
	if (core->step == ACCELQ_STEP_WHOLE) {
		require(w, !cut, "a job keeps its form");
	} else if (core->step == ACCELQ_STEP_CALL) {
		require(w, intact || !job->calls[cut].restore.size, "a call finds its state");
	} else if (core->step == ACCELQ_STEP_SAVE) {
		require(w, intact && cut && job->calls[cut - 1].save.size,
			"a save stub exists and finds its state");
		require(w, job->spilled != cut, "no state is saved twice");
	} else {
		require(w, cut && (job->spilled == cut || !job->calls[cut - 1].save.size),
			"a restore stub finds its state saved");
	}
	core->holder = job;
	core->cut = cut + (core->step == ACCELQ_STEP_CALL ? calls : 0);
	job->under_way = true;
}

/* A job that has inherited a priority counts with that, once its queue has room for it. */
static int rank_of(struct world *w, const struct world_job *job)
{
	if (!w->clocked || job->policy.state == ACCELQ_JOB_WAITING)
		return ref_rank(queue_of(w, job));
	return accelq_class_of(job->policy.priority);
}

/* Inheritance can make a job preempt one of its own queue, and the other cores wait for that. */
static bool queue_has_two_jobs_on_a_core(const struct world *w)
{
	for (unsigned int c = 0; w->clocked && c < w->ref.num_cores; c++) {
		const struct accelq_policy_core *core = &w->policy.cores[c];

		if (core->next && core->job && core->next->queue == core->job->queue)
			return true;
	}
	return false;
}

static void watch_waiting(struct world *w, unsigned int c)
{
	const struct accelq_policy_core *core = &w->policy.cores[c];
	struct world_job *owner = job_of(core->next ?: core->job);
	bool excused = owner->policy.shield || owner->policy.queue->reservation || core->way ||
		       queue_has_two_jobs_on_a_core(w);
	int under_way = 0;

	for (struct world_job *job = w->jobs; job < w->jobs + REF_JOBS; job++) {
		if (!job->live)
			continue;
		if (!excused && (job->policy.state == ACCELQ_JOB_WAITING ||
				 job->policy.state == ACCELQ_JOB_PARKED))
			require(w,
				!ref_may_use(queue_of(w, job), c) ||
					rank_of(w, job) <= rank_of(w, owner),
				"a core yields at the first cut");
		under_way += job->under_way && job->policy.queue == core->job->queue;
	}
	require(w, under_way <= __builtin_popcountl(core->job->queue->cores),
		"a queue has no more jobs under way than cores");
}

static void watch_start(struct world *w, unsigned int c)
{
	struct world_job *job = job_of(w->policy.cores[c].job);
	const struct ref_queue *queue = queue_of(w, job);
	struct world_core *core = &w->cores[c];

	require(w, job->live && ref_may_use(queue, c), "a core runs only live jobs that allow it");
	if (core->step != ACCELQ_STEP_CLEAR)
		watch_banks(w, core, job, calls_in_step(w, c));
	watch_waiting(w, c);
	w->floors += !!job->policy.shield;
	w->spans += calls_in_step(w, c) > 1;
	if (w->policy.cores[c].on_budget ||
	    (core->step != ACCELQ_STEP_WHOLE && calls_in_step(w, c) == 1))
		return;
	for (unsigned int q = 0; q < REF_QUEUES; q++) {
		const struct ref_queue *rival = &w->ref.queues[q];

		require(w,
			!rival->open || !ref_may_use(rival, c) || w->queues[q].reservation ||
				!list_empty(&w->queues[q].arrival.link) ||
				ref_rank(rival) <= rank_of(w, job),
			"no long start is made where it could be preempted");
	}
}

static void watch_idle_cores(struct world *w)
{
	unsigned int idle = 0;

	if (queue_has_two_jobs_on_a_core(w))
		return;

	for (unsigned int c = 0; c < w->ref.num_cores; c++)
		idle |= (!w->cores[c].offline && w->cores[c].step == ACCELQ_STEP_IDLE &&
			 !w->policy.cores[c].wake_ns)
			<< c;
	for (struct world_job *job = w->jobs; idle && job < w->jobs + REF_JOBS; job++) {
		const struct accelq_policy_core *core = &w->policy.cores[job->policy.core];

		if (job->live && job->policy.queue->cores & idle)
			require(w, core->job == &job->policy || core->next == &job->policy,
				"no core idles while a job could use it");
	}
}

static void ended(struct world *w, struct world_job *job)
{
	const struct ref_job *ref = &w->ref.jobs[job - w->jobs];
	const struct accelq_policy_job *result = &job->policy;

	require(w, job->live, "a job ends once");
	require(w, !result->status == (job->calls_done == result->num_calls),
		"a job succeeds exactly if all its calls ran");
	(void)AGREES(w,
		     result->status == ref->status && result->preemptions == ref->preemptions &&
			     result->run_ns == ref->run_ns && result->core == ref->core,
		     "the reference has the same result");
	job->live = false;
	for (unsigned int c = 0; c < w->ref.num_cores; c++)
		if (w->cores[c].holder == job)
			w->cores[c].holder = NULL;
	w->ended++;
	w->preemptions += result->preemptions;
}

/* Events, with the calls that driver/sched/sched.c makes for them */

static void dispatch(struct world *w, unsigned int c)
{
	enum accelq_step step = accelq_policy_next(&w->policy, c, w->ref.time_ns);
	u64 wake_ns = w->policy.cores[c].wake_ns;

	w->cores[c].step = step;
	w->steps[step]++;
	if (step != ACCELQ_STEP_IDLE)
		watch_start(w, c);
	w->holds += !!wake_ns;
	require(w, !wake_ns || (step == ACCELQ_STEP_IDLE && wake_ns > w->ref.time_ns),
		"only an idle core is woken, and later");
	(void)AGREES(w, step == ref_next(&w->ref, c) && wake_ns == w->ref.cores[c].wake_ns,
		     "the reference takes the same step");
	same_job(w, w->policy.cores[c].job, w->ref.cores[c].job);
}

static void offer(struct world *w, unsigned int cores)
{
	for (unsigned int c = 0; c < w->ref.num_cores && !w->broken; c++)
		if (cores >> c & 1 && !w->cores[c].offline && w->cores[c].step == ACCELQ_STEP_IDLE)
			dispatch(w, c);
	watch_idle_cores(w);
}

void world_pass(struct world *w, u64 ns)
{
	w->ref.time_ns += ns;
	for (unsigned int c = 0; c < w->ref.num_cores; c++) {
		u64 wake_ns = w->policy.cores[c].wake_ns;

		if (wake_ns && wake_ns <= w->ref.time_ns)
			offer(w, 1u << c);
	}
}

static bool in_use(const struct world *w, const struct ref_share *share,
		   const struct ref_group *group)
{
	for (const struct ref_queue *q = w->ref.queues; q < w->ref.queues + REF_QUEUES; q++)
		if (q->share && (q->share == share || q->share->group == group))
			return true;
	return false;
}

/* Returns the user's group at that priority, which is made if no queue uses it. */
static unsigned int find_group(struct world *w, unsigned int priority, unsigned int user)
{
	unsigned int unused = 0;

	for (unsigned int g = 0; g < REF_SHARES; g++) {
		const struct ref_group *group = &w->ref.groups[g];

		if (!in_use(w, NULL, group))
			unused = g;
		else if (group->priority == priority && group->user == user)
			return g;
	}
	accelq_policy_group_init(&w->policy, &w->groups[unused], priority, user);
	ref_group_init(&w->ref, &w->ref.groups[unused], priority, user);
	return unused;
}

void world_open(struct world *w, unsigned int q, unsigned int share, unsigned int priority,
		unsigned int user, unsigned int cores, const struct accelq_reservation *reservation)
{
	struct ref_share *ref_share = &w->ref.shares[share];

	if (!in_use(w, ref_share, NULL)) {
		unsigned int g = find_group(w, priority, user);

		accelq_policy_share_init(&w->policy, &w->shares[share], &w->groups[g]);
		ref_share_init(&w->ref, ref_share, &w->ref.groups[g]);
	}
	if (reservation)
		w->reservations[q] = *reservation;
	accelq_policy_queue_open(&w->policy, &w->queues[q], &w->shares[share], cores,
				 reservation ? &w->reservations[q] : NULL);
	w->ref.queues[q] = (struct ref_queue){ .share = ref_share, .cores = cores, .open = true };
	(void)AGREES(w,
		     accelq_policy_queue_ready(&w->policy, &w->queues[q], cores) ==
			     ref_queue_ready(&w->ref, &w->ref.queues[q]),
		     "the reference finds the queue as ready");
}

void world_close(struct world *w, unsigned int q)
{
	accelq_policy_queue_close(&w->policy, &w->queues[q]);
	ref_queue_close(&w->ref, &w->ref.queues[q]);
}

void world_release(struct world *w, unsigned int q)
{
	for (unsigned int j = 0; j < REF_JOBS; j++)
		if (w->jobs[j].live && w->jobs[j].policy.queue == &w->queues[q])
			return;
	w->ref.queues[q].share = NULL;
}

void world_add(struct world *w, unsigned int j, unsigned int q, unsigned int num_calls,
	       unsigned int user, u64 order)
{
	struct world_job *job = &w->jobs[j];

	job->live = true;
	job->under_way = false;
	job->calls_done = 0;
	job->spilled = 0;
	accelq_policy_job_init(&job->policy, &w->queues[q], &w->start, job->calls, num_calls, user,
			       order);
	/* The reference knows only programs that see all of the banks. */
	if (w->clocked)
		job->policy.parts = 1 + (w->ended * 7 + j) % ACCELQ_ALL_PARTS;
	accelq_policy_add(&w->policy, &job->policy, w->ref.time_ns);
	w->ref.jobs[j] = (struct ref_job){ .queue = &w->ref.queues[q],
					   .calls = job->calls,
					   .num_calls = num_calls,
					   .user = user,
					   .order = order };
	if (!w->clocked)
		ref_add(&w->ref, &w->ref.jobs[j]);
	offer(w, w->ref.queues[q].cores);
}

void world_inherit(struct world *w, unsigned int j, unsigned int priority)
{
	accelq_policy_inherit(&w->policy, &w->jobs[j].policy, priority);
	offer(w, w->jobs[j].policy.queue->cores);
}

void world_cancel(struct world *w, unsigned int j, int status)
{
	bool gone = accelq_policy_cancel(&w->policy, &w->jobs[j].policy, status, w->ref.time_ns);

	(void)AGREES(w, gone == ref_cancel(&w->ref, &w->ref.jobs[j], status),
		     "the reference cancels alike");
	if (gone)
		ended(w, &w->jobs[j]);
	watch_idle_cores(w);
}

static void clear_parts(struct world_core *core, unsigned int parts)
{
	core->holder = NULL;
	for (unsigned int part = 0; part < ACCELQ_NR_PARTS; part++)
		if (parts >> part & 1)
			core->users[part] = 0;
}

void world_finish(struct world *w, unsigned int c)
{
	struct world_job *job = job_of(w->policy.cores[c].job);
	struct world_core *core = &w->cores[c];
	struct accelq_policy_job *done;

	if (core->step == ACCELQ_STEP_WHOLE)
		job->calls_done = job->policy.num_calls;
	else if (core->step == ACCELQ_STEP_CALL)
		job->calls_done += calls_in_step(w, c);
	else if (core->step == ACCELQ_STEP_SAVE)
		job->spilled = job->calls_done;
	else if (core->step == ACCELQ_STEP_CLEAR)
		clear_parts(core, w->policy.cores[c].clearing);

	done = accelq_policy_finish(&w->policy, c, w->ref.time_ns);
	if (!same_job(w, done, w->clocked ? NULL : ref_finish(&w->ref, c)))
		return;
	if (done)
		ended(w, job);
	dispatch(w, c);
	offer(w, ~(1u << c));
}

void world_unclaim(struct world *w, unsigned int c)
{
	accelq_policy_unclaim(&w->policy, c);
	ref_unclaim(&w->ref, c);
	offer(w, ~0u);
}

void world_abort(struct world *w, unsigned int c, bool offline)
{
	struct accelq_policy_job *done =
		accelq_policy_abort(&w->policy, c, -ETIMEDOUT, w->ref.time_ns);

	same_job(w, done, w->clocked ? NULL : ref_abort(&w->ref, c, -ETIMEDOUT));
	ended(w, job_of(done));
	w->cores[c].step = ACCELQ_STEP_IDLE;
	w->cores[c].holder = NULL;
	w->cores[c].offline = offline;
	offer(w, ~0u);
}
