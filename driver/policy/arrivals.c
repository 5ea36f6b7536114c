// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file knows when preempting jobs are about to come, so that a core can make way for them. A
 * queue may announce its next job, and the rhythm of a reserved queue is learnt from its arrivals.
 * No guarantee rests on either: a job that comes unexpectedly only waits longer.
 */
#include "driver/policy/arrivals.h"
#include "driver/policy/budgets.h"
#include "driver/policy/timing.h"

/* A job is expected this much before its time. */
#define ACCELQ_EARLY_NS (20 * ACCELQ_US)
/* It is awaited for this long after its time, since a thread is more often late than early. */
#define ACCELQ_LATE_NS (200 * ACCELQ_US)
/* A reserved job that comes this close to its predicted time keeps to the rhythm. */
#define ACCELQ_STEADY_NS (120 * ACCELQ_US)
/* With a shorter period than this, holding a core idle would cost other jobs too much. */
#define ACCELQ_MIN_HOLD_PERIOD_NS (4 * ACCELQ_MS)
/* Each start looks at every arrival of its core, so further announcements have no effect. */
#define ACCELQ_MAX_ANNOUNCEMENTS 32
/* The rhythm survives this many dropped frames. */
#define ACCELQ_MAX_DROPPED 8

void accelq_arrival_forget(struct accelq_policy *policy, struct accelq_policy_queue *queue)
{
	struct accelq_arrival *arrival = &queue->arrival;
	struct accelq_policy_core *core = &policy->cores[arrival->core];

	if (list_empty(&arrival->link))
		return;

	if (core->way == queue)
		core->way = NULL;
	core->armed[queue->class] += arrival->quiet;
	core->num_arrivals--;
	list_del_init(&arrival->link);
}

static void accelq_arrival_expect(struct accelq_policy *policy, struct accelq_policy_queue *queue,
				  unsigned int c, u64 due_ns, u64 wobble_ns, bool quiet)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_arrival *arrival = &queue->arrival;

	accelq_arrival_forget(policy, queue);
	arrival->core = c;
	arrival->early_ns = due_ns - wobble_ns - ACCELQ_EARLY_NS;
	arrival->late_ns = due_ns + ACCELQ_LATE_NS;
	arrival->quiet = quiet;
	core->armed[queue->class] -= quiet;
	core->num_arrivals++;
	list_add_tail(&arrival->link, &core->arrivals);
}

void accelq_arrivals_expire(struct accelq_policy *policy, unsigned int c, u64 now)
{
	struct accelq_policy_queue *queue, *tmp;

	list_for_each_entry_safe(queue, tmp, &policy->cores[c].arrivals, arrival.link)
		if (now >= queue->arrival.late_ns)
			accelq_arrival_forget(policy, queue);
}

/* Only a job that begins a period is worth a hold, and only if periods are long enough. */
static bool accelq_arrival_may_hold(const struct accelq_policy_queue *queue, u64 arrival_ns)
{
	const struct accelq_reservation *res = queue->reservation;

	if (!res)
		return queue->class != ACCELQ_CLASS_NORMAL;
	return res->period_ns >= ACCELQ_MIN_HOLD_PERIOD_NS && accelq_budget_is_new(res, arrival_ns);
}

/**
 * accelq_policy_announce() - have a core make way for a queue's next job
 * @policy: This is the state of the device's policy.
 * @queue: This is the queue, which must be open.
 * @online: This is the mask of the cores that work.
 * @arrival_ns: The job will come at this time.
 * @quiet: No other job of the queue comes before the announced one.
 *
 * That core is the one with the least urgent work. Once a core has made way in vain, the queue must
 * submit a job before it is believed again.
 */
void accelq_policy_announce(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			    unsigned long online, u64 arrival_ns, bool quiet)
{
	unsigned int c, best = 0, lowest = UINT_MAX;

	if (queue->arrival.awaited || !(queue->cores & online) ||
	    !accelq_arrival_may_hold(queue, arrival_ns))
		return;

	accelq_arrival_forget(policy, queue);
	for_each_core(c, queue->cores & online) {
		const struct accelq_policy_core *core = &policy->cores[c];
		unsigned int rank = core->job ? core->job->class + 1 : 0;

		/* A start that is longer than a call may well outlast the notice. */
		if (core->on_budget || core->way || accelq_core_runs_long(core))
			rank += ACCELQ_NR_CLASSES + 1;
		if (rank < lowest) {
			best = c;
			lowest = rank;
		}
	}
	if (policy->cores[best].num_arrivals < ACCELQ_MAX_ANNOUNCEMENTS)
		accelq_arrival_expect(policy, queue, best, arrival_ns, 0,
				      quiet && !queue->reservation);
}

static u64 accelq_distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

/* Follows the arrivals as a phase-locked loop does. One stray arrival does not move the phase. */
static void accelq_rhythm_learn(struct accelq_rhythm *rhythm, u64 period_ns, u64 now)
{
	u64 gap = now - rhythm->last_ns, error;

	for (int i = 0; i < ACCELQ_MAX_DROPPED && now > rhythm->due_ns + rhythm->interval_ns / 2;
	     i++)
		rhythm->due_ns += rhythm->interval_ns;

	error = accelq_distance(now, rhythm->due_ns);
	if (error <= ACCELQ_STEADY_NS) {
		if (!rhythm->strays)
			rhythm->jitter_ns /= 2;
		rhythm->strays = 0;
		rhythm->wobble_ns = max(error, rhythm->wobble_ns - rhythm->wobble_ns / 4);
		rhythm->interval_ns += (s64)(now - rhythm->due_ns) / 4;
		rhythm->due_ns = now + rhythm->interval_ns;
		return;
	}

	error = min(accelq_distance(gap, period_ns), period_ns / 4);
	rhythm->jitter_ns = max(error, rhythm->jitter_ns - rhythm->jitter_ns / 16);
	if (rhythm->strays++) {
		rhythm->strays = 2;
		rhythm->interval_ns = gap < ACCELQ_MAX_DROPPED * period_ns ? gap : period_ns;
		rhythm->due_ns = now;
	}
	rhythm->due_ns += rhythm->interval_ns;
}

/* Notes the first job of a period, and expects that of the next. */
static void accelq_rhythm_note(struct accelq_policy *policy, struct accelq_policy_queue *queue,
			       u64 now)
{
	struct accelq_reservation *res = queue->reservation;
	struct accelq_rhythm *rhythm = &res->rhythm;
	bool steady;

	if (rhythm->last_ns) {
		accelq_rhythm_learn(rhythm, res->period_ns, now);
	} else {
		rhythm->interval_ns = res->period_ns;
		rhythm->due_ns = now + res->period_ns;
	}
	rhythm->last_ns = now;

	steady = rhythm->strays < 2;
	res->soonest_ns = min(now + res->period_ns - 2 * rhythm->jitter_ns,
			      steady ? rhythm->due_ns : ACCELQ_NEVER);
	if (steady && res->period_ns >= ACCELQ_MIN_HOLD_PERIOD_NS)
		accelq_arrival_expect(policy, queue, __builtin_ctzl(queue->cores), rhythm->due_ns,
				      rhythm->wobble_ns, false);
	else
		accelq_arrival_forget(policy, queue);
}

/* A job of the queue has come. One that comes long before the expected one is another job. */
void accelq_arrival_note(struct accelq_policy *policy, struct accelq_policy_queue *queue, u64 now)
{
	const struct accelq_reservation *res = queue->reservation;
	struct accelq_arrival *arrival = &queue->arrival;

	if (res && (!res->rhythm.last_ns || now - res->rhythm.last_ns >= res->period_ns / 4 * 3))
		accelq_rhythm_note(policy, queue, now);
	else if (!res || now + ACCELQ_LATE_NS >= arrival->early_ns)
		accelq_arrival_forget(policy, queue);
}

/*
 * Returns the queue of the first expected job that would have to wait, were the core's job to run
 * until @end_ns, where call @last ends, and then give up the core.
 */
struct accelq_policy_queue *accelq_arrival_in_the_way(struct accelq_policy *policy, unsigned int c,
						      u64 end_ns, u32 last)
{
	const struct accelq_policy_job *job = policy->cores[c].job;
	u64 saved_ns = end_ns + accelq_predict_ns(policy, &job->calls[last].save);
	struct accelq_policy_queue *queue, *first = NULL;

	list_for_each_entry(queue, &policy->cores[c].arrivals, arrival.link) {
		const struct accelq_arrival *arrival = &queue->arrival;
		u8 parts = accelq_arrival_parts(arrival);
		u64 free_ns = saved_ns;

		if (accelq_arrival_rank(queue) < accelq_job_guard(job) || queue == job->queue)
			continue;

		if (arrival->user != ACCELQ_USER_ROOT && arrival->user != job->user)
			free_ns += accelq_predict_ns(policy, &policy->clears[parts]);
		if (free_ns > arrival->early_ns &&
		    (!first || arrival->early_ns < first->arrival.early_ns))
			first = queue;
	}
	return first;
}
