// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work that higher priorities keep from running gets a floor of 5% of each core.
 *
 * Each priority has a lag, which grows while it has jobs and shrinks by 20 times the time that
 * their calls run. Stubs and clearing are no progress, so they do not count. A priority whose lag
 * has reached a slice's worth is starved. A preempting class is held back only if all the work
 * below it is starved as a whole, so an urgent client that leaves enough idle time never notices.
 *
 * The floor never preempts. It takes a core when a job has ended, or lets a job keep its core.
 */
#include "driver/policy/floor.h"
#include "driver/policy/shares.h"

#define ACCELQ_STARVED_NS (ACCELQ_FLOOR_PARTS * ACCELQ_FLOOR_SLICE_NS)
/* A search of all priorities that finds nothing is not repeated for this long. */
#define ACCELQ_FLOOR_SEARCH_NS (10 * ACCELQ_MS)

enum accelq_lag_event {
	ACCELQ_LAG_ADD,
	ACCELQ_LAG_SERVE,
	ACCELQ_LAG_REMOVE,
};

/* A process that submits one job after another keeps its lag across the gaps. */
static void accelq_lag_add(struct accelq_lag *lag, u64 now)
{
	u64 idle = now - lag->idle_ns;

	if (!lag->jobs++)
		lag->since_ns = idle < ACCELQ_STARVED_NS ? lag->since_ns + idle : now;
}

/* Starvation is remembered only briefly, so that it ends soon after its cause. */
static void accelq_lag_serve(struct accelq_lag *lag, u64 elapsed_ns, u64 now)
{
	u64 behind = min_t(u64, now - lag->since_ns, 2 * ACCELQ_STARVED_NS);

	lag->since_ns = now - behind + min_t(u64, behind, elapsed_ns * ACCELQ_FLOOR_PARTS);
}

static __always_inline void accelq_lag_note(struct accelq_lag *lag, enum accelq_lag_event event,
					    u64 elapsed_ns, u64 now)
{
	if (event == ACCELQ_LAG_ADD) {
		accelq_lag_add(lag, now);
	} else if (event == ACCELQ_LAG_SERVE) {
		accelq_lag_serve(lag, elapsed_ns, now);
	} else {
		lag->jobs--;
		lag->idle_ns = now;
	}
}

/* Updates each lag that a queue's jobs belong to, on each of its cores. */
static __always_inline void accelq_floor_note(struct accelq_policy *policy,
					      const struct accelq_policy_queue *queue,
					      enum accelq_lag_event event, u64 elapsed_ns, u64 now)
{
	unsigned int c;

	for_each_core(c, queue->cores) {
		struct accelq_floor *floor = &policy->cores[c].floor;

		accelq_lag_note(&floor->priorities[queue->priority], event, elapsed_ns, now);
		for (int rank = queue->class + 1; rank < ACCELQ_NR_CLASSES; rank++)
			accelq_lag_note(&floor->below[rank], event, elapsed_ns, now);
	}
}

void accelq_floor_add(struct accelq_policy *policy, const struct accelq_policy_job *job, u64 now)
{
	accelq_floor_note(policy, job->queue, ACCELQ_LAG_ADD, 0, now);
}

void accelq_floor_remove(struct accelq_policy *policy, const struct accelq_policy_job *job, u64 now)
{
	accelq_floor_note(policy, job->queue, ACCELQ_LAG_REMOVE, 0, now);
}

/* Accounts for the step that has just ended on core @c. */
void accelq_floor_charge(struct accelq_policy *policy, unsigned int c, u64 elapsed_ns, u64 now)
{
	struct accelq_policy_core *core = &policy->cores[c];
	struct accelq_policy_job *job = core->job;

	if (accelq_floor_covers(job->queue) &&
	    (core->step == ACCELQ_STEP_WHOLE || core->step == ACCELQ_STEP_CALL))
		accelq_floor_note(policy, job->queue, ACCELQ_LAG_SERVE, elapsed_ns, now);

	if (!job->shield) {
		core->floor.credit_ns += elapsed_ns / (ACCELQ_FLOOR_PARTS - 1);
		return;
	}

	/* A job that its rivals cannot preempt runs on, and the floor repays that time later. */
	core->floor.credit_ns -= elapsed_ns;
	if (core->floor.credit_ns <= 0 && job->shield > job->class + 1)
		job->shield = 0;
}

static bool accelq_lag_is_starved(const struct accelq_floor *floor, const struct accelq_lag *lag,
				  u64 now)
{
	u64 least = now < floor->slice_end_ns ? ACCELQ_STARVED_NS / 2 : ACCELQ_STARVED_NS;

	return lag->jobs && now - lag->since_ns >= least;
}

/* A job lags with its queue, also if it has inherited a priority that is still below @limit. */
static struct accelq_policy_job *accelq_floor_job_at(struct accelq_policy *policy, unsigned int c,
						     u8 priority, unsigned int limit)
{
	unsigned int top = accelq_class_of(limit - 1);
	struct accelq_policy_job *job;

	for (unsigned int rank = accelq_class_of(priority); rank <= top; rank++)
		list_for_each_entry(job, &policy->parked[rank], link)
			if (job->queue->priority == priority && job->priority < limit &&
			    (job->queue->cores >> c & 1))
				return job;

	job = accelq_shares_first_at(policy, c, priority);
	return job && job->queue->room ? job : NULL;
}

/* Returns a job of the priority below @limit that lags the most. With @all, any lag will do. */
static struct accelq_policy_job *accelq_floor_search(struct accelq_policy *policy, unsigned int c,
						     unsigned int limit, bool all, u64 now)
{
	const struct accelq_floor *floor = &policy->cores[c].floor;
	struct accelq_policy_job *best = NULL, *job;
	u64 oldest = ACCELQ_NEVER;

	for (unsigned int priority = 0; priority < limit; priority++) {
		const struct accelq_lag *lag = &floor->priorities[priority];

		if (!lag->jobs || lag->since_ns >= oldest ||
		    !(all || accelq_lag_is_starved(floor, lag, now)))
			continue;

		job = accelq_floor_job_at(policy, c, priority, limit);
		if (job) {
			best = job;
			oldest = lag->since_ns;
		}
	}
	return best;
}

/**
 * accelq_floor_pick() - find starved work to run instead of a job that has the better claim
 * @policy: This is the state of the device's policy.
 * @c: This is the number of a core whose floor is due.
 * @holder: This is the job that @rival would preempt, or NULL if the core is free.
 * @rival: This is the job that the core would otherwise take.
 * @now: This is the current time.
 *
 * Return: @holder, another job that the caller must take, or NULL.
 */
struct accelq_policy_job *accelq_floor_pick(struct accelq_policy *policy, unsigned int c,
					    struct accelq_policy_job *holder,
					    const struct accelq_policy_job *rival, u64 now)
{
	struct accelq_floor *floor = &policy->cores[c].floor;
	enum accelq_class rank = rival->class;
	bool preempts = rank != ACCELQ_CLASS_NORMAL;
	struct accelq_policy_job *job = NULL;

	if (preempts && !accelq_lag_is_starved(floor, &floor->below[rank], now))
		return NULL;

	if (holder) {
		job = holder;
	} else if (now >= floor->search_ns) {
		job = accelq_floor_search(policy, c, rival->priority, preempts, now);
		if (!job && now >= floor->slice_end_ns)
			floor->search_ns = now + ACCELQ_FLOOR_SEARCH_NS;
	}
	if (!job)
		return NULL;

	if (now >= floor->slice_end_ns)
		floor->slice_end_ns = now + ACCELQ_STARVED_NS / 2;
	job->shield = rank + 1;
	return job;
}

/*
 * A starved process that submits one short job after another would get only one job of each slice.
 * This returns how long the core should wait for its thinker's next job instead of taking @rival,
 * or 0. The floor pays for the wait when it begins, as much as the thinker took last time.
 */
u64 accelq_floor_patience(struct accelq_policy_core *core, const struct accelq_policy_job *rival,
			  u64 now)
{
	const struct accelq_share *thinker = core->thinker;
	u8 priority = thinker->group->cores[0].entity.priority;
	struct accelq_floor *floor = &core->floor;
	const struct accelq_lag *lag = &floor->priorities[priority];
	u64 patience = accelq_shares_think_ns(thinker);

	if (rival->class != ACCELQ_CLASS_NORMAL)
		lag = &floor->below[rival->class];
	if (!patience || priority >= rival->priority || floor->credit_ns <= 0 ||
	    now >= floor->slice_end_ns || now - lag->since_ns < ACCELQ_STARVED_NS / 2)
		return 0;

	if (now == thinker->ended_ns)
		floor->credit_ns -= thinker->think_ns;
	return patience;
}
