// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "selftests/driver/unit/policy_world.h"

static bool require(struct world *w, bool holds, const char *rule)
{
	if (!holds && !w->broken)
		w->broken = rule;
	return holds;
}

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
	return require(w, job ? ref == &w->ref.jobs[job_of(job) - w->jobs] : !ref,
		       "the reference names the same job");
}

void world_init(struct world *w, unsigned int num_cores)
{
	accelq_policy_init(&w->policy, num_cores);
	ref_init(&w->ref, num_cores);
	for (unsigned int j = 0; j < REF_JOBS; j++)
		w->jobs[j].live = false;
	for (unsigned int c = 0; c < num_cores; c++)
		w->cores[c] = (struct world_core){ .users = ~0u };
}

/* Rules that hold whatever the reference thinks */

static void watch_banks(struct world *w, struct world_core *core, struct world_job *job)
{
	const unsigned int cut = job->calls_done, user = 1u << job->policy.user;
	bool intact = core->holder == job && core->cut == cut;

	require(w, job->policy.user == ACCELQ_USER_ROOT || !(core->users & ~user),
		"no user's code runs on another's data");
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
	core->users |= user;
	core->holder = job;
	core->cut = cut + (core->step == ACCELQ_STEP_CALL);
	job->under_way = true;
}

static void watch_waiting(struct world *w, unsigned int c)
{
	const struct accelq_policy_core *core = &w->policy.cores[c];
	struct world_job *owner = job_of(core->next ?: core->job);
	int under_way = 0;

	for (struct world_job *job = w->jobs; job < w->jobs + REF_JOBS; job++) {
		if (!job->live)
			continue;
		if (job->policy.state == ACCELQ_JOB_WAITING ||
		    job->policy.state == ACCELQ_JOB_PARKED)
			require(w,
				!ref_may_use(queue_of(w, job), c) ||
					ref_rank(queue_of(w, job)) <= ref_rank(queue_of(w, owner)),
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
		watch_banks(w, core, job);
	watch_waiting(w, c);
	for (unsigned int q = 0; core->step == ACCELQ_STEP_WHOLE && q < REF_QUEUES; q++) {
		const struct ref_queue *rival = &w->ref.queues[q];

		require(w,
			!rival->open || !ref_may_use(rival, c) ||
				ref_rank(rival) <= ref_rank(queue),
			"no uncut job starts where it could be preempted");
	}
}

static void watch_idle_cores(struct world *w)
{
	unsigned int idle = 0;

	for (unsigned int c = 0; c < w->ref.num_cores; c++)
		idle |= (!w->cores[c].offline && w->cores[c].step == ACCELQ_STEP_IDLE) << c;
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
	require(w,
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
	enum accelq_step step = accelq_policy_next(&w->policy, c);

	w->cores[c].step = step;
	w->steps[step]++;
	if (step != ACCELQ_STEP_IDLE)
		watch_start(w, c);
	require(w, step == ref_next(&w->ref, c), "the reference takes the same step");
	same_job(w, w->policy.cores[c].job, w->ref.cores[c].job);
}

static void offer(struct world *w, unsigned int cores)
{
	for (unsigned int c = 0; c < w->ref.num_cores && !w->broken; c++)
		if (cores >> c & 1 && !w->cores[c].offline && w->cores[c].step == ACCELQ_STEP_IDLE)
			dispatch(w, c);
	watch_idle_cores(w);
}

static bool share_in_use(const struct world *w, const struct ref_share *share)
{
	for (unsigned int q = 0; q < REF_QUEUES; q++)
		if (w->ref.queues[q].share == share)
			return true;
	return false;
}

void world_open(struct world *w, unsigned int q, unsigned int share, unsigned int priority,
		unsigned int cores)
{
	struct ref_share *ref_share = &w->ref.shares[share];

	if (!share_in_use(w, ref_share)) {
		accelq_policy_share_init(&w->policy, &w->shares[share], priority);
		ref_share_init(&w->ref, ref_share, priority);
	}
	accelq_policy_queue_open(&w->policy, &w->queues[q], &w->shares[share], cores);
	w->ref.queues[q] = (struct ref_queue){ .share = ref_share, .cores = cores, .open = true };
	require(w,
		accelq_policy_queue_ready(&w->policy, &w->queues[q]) ==
			ref_queue_ready(&w->ref, &w->ref.queues[q]),
		"the reference finds the queue as ready");
}

void world_close(struct world *w, unsigned int q)
{
	accelq_policy_queue_close(&w->policy, &w->queues[q]);
	w->ref.queues[q].open = false;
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
	accelq_policy_job_init(&job->policy, &w->queues[q], job->calls, num_calls, user, order);
	accelq_policy_add(&w->policy, &job->policy);
	w->ref.jobs[j] = (struct ref_job){ .queue = &w->ref.queues[q],
					   .calls = job->calls,
					   .num_calls = num_calls,
					   .user = user,
					   .order = order };
	ref_add(&w->ref, &w->ref.jobs[j]);
	offer(w, w->ref.queues[q].cores);
}

void world_cancel(struct world *w, unsigned int j, int status)
{
	bool gone = accelq_policy_cancel(&w->policy, &w->jobs[j].policy, status);

	require(w, gone == ref_cancel(&w->ref, &w->ref.jobs[j], status),
		"the reference cancels alike");
	if (gone)
		ended(w, &w->jobs[j]);
	watch_idle_cores(w);
}

void world_finish(struct world *w, unsigned int c, u64 ns)
{
	struct world_job *job = job_of(w->policy.cores[c].job);
	struct world_core *core = &w->cores[c];
	struct accelq_policy_job *done;

	if (core->step == ACCELQ_STEP_WHOLE)
		job->calls_done = job->policy.num_calls;
	else if (core->step == ACCELQ_STEP_CALL)
		job->calls_done++;
	else if (core->step == ACCELQ_STEP_SAVE)
		job->spilled = job->calls_done;
	else if (core->step == ACCELQ_STEP_CLEAR)
		*core = (struct world_core){ 0 };

	done = accelq_policy_finish(&w->policy, c, ns);
	if (!same_job(w, done, ref_finish(&w->ref, c, ns)))
		return;
	if (done)
		ended(w, job);
	dispatch(w, c);
	offer(w, ~(1u << c));
}

void world_abort(struct world *w, unsigned int c, u64 ns, bool offline)
{
	struct accelq_policy_job *done = accelq_policy_abort(&w->policy, c, ns, -ETIMEDOUT);

	same_job(w, done, ref_abort(&w->ref, c, ns, -ETIMEDOUT));
	ended(w, job_of(done));
	w->cores[c].step = ACCELQ_STEP_IDLE;
	w->cores[c].holder = NULL;
	w->cores[c].offline = offline;
	offer(w, ~0u);
}
