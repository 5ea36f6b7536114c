// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "selftests/driver/unit/policy_reference.h"

#define MAX_LEAD_NS (20 * ACCELQ_MS)
#define MAX_THINK_NS (500 * ACCELQ_US)
#define SLICE_NS ((s64)(5 * ACCELQ_MS))
#define STARVED_NS (100 * ACCELQ_MS)
#define SEARCH_NS (10 * ACCELQ_MS)

#define for_each_job(ref, job) \
	for (struct ref_job * (job) = (ref)->jobs; (job) < (ref)->jobs + REF_JOBS; (job)++)

static void raise_to(u64 *value, u64 floor)
{
	if (*value < floor)
		*value = floor;
}

void ref_init(struct ref *ref, unsigned int num_cores)
{
	memset(ref, 0, offsetof(struct ref, cores) + num_cores * sizeof(*ref->cores));
	ref->num_cores = num_cores;
	for (unsigned int c = 0; c < num_cores; c++)
		ref->cores[c].users = ~0u;
}

static unsigned int priority_of(const struct ref_job *job)
{
	return job->queue->share->group->priority;
}

void ref_group_init(struct ref *ref, struct ref_group *group, unsigned int priority,
		    unsigned int user)
{
	*group = (struct ref_group){ .priority = priority, .user = user };
	for (unsigned int c = 0; c < ref->num_cores; c++)
		if (ref->cores[c].scales[priority].debtor == user)
			group->account.used[c] = ref->cores[c].scales[priority].most_used;
}

void ref_share_init(struct ref *ref, struct ref_share *share, struct ref_group *group)
{
	*share = (struct ref_share){ .group = group, .think_ns = UINT64_MAX };
	for (unsigned int c = 0; c < ref->num_cores; c++)
		share->account.used[c] = min_t(u64, group->scales[c].most_used,
					       group->scales[c].served + MAX_LEAD_NS);
}

void ref_queue_close(struct ref *ref, struct ref_queue *queue)
{
	queue->open = false;
	for (unsigned int c = 0; c < ref->num_cores; c++)
		if (ref->cores[c].thinker == queue->share)
			ref->cores[c].thinker = NULL;
}

bool ref_queue_ready(const struct ref *ref, const struct ref_queue *queue)
{
	for (unsigned int c = 0; c < ref->num_cores; c++)
		if (ref_may_use(queue, c) &&
		    (ref->cores[c].step != ACCELQ_STEP_WHOLE ||
		     ref_rank(ref->cores[c].job->queue) >= ref_rank(queue)))
			return true;
	return false;
}

/* Tells whether any job with a priority from @lowest to @highest may use core @c. */
static bool has_jobs(struct ref *ref, unsigned int c, unsigned int lowest, unsigned int highest)
{
	for_each_job(ref, job)
		if (job->place && ref_may_use(job->queue, c) && priority_of(job) >= lowest &&
		    priority_of(job) <= highest)
			return true;
	return false;
}

static bool share_has_jobs(struct ref *ref, const struct ref_share *share)
{
	for_each_job(ref, job)
		if (job->place && job->queue->share == share)
			return true;
	return false;
}

enum event {
	ARRIVES,
	ADVANCES,
	LEAVES,
};

static void note_lag(struct ref *ref, struct ref_lag *lag, bool has_others, enum event event,
		     u64 ns)
{
	u64 now = ref->time_ns;

	if (event == LEAVES) {
		lag->idle_ns = now;
	} else if (event == ADVANCES) {
		raise_to(&lag->since_ns, now - 2 * STARVED_NS);
		lag->since_ns = min_t(u64, lag->since_ns + 20 * ns, now);
	} else if (!has_others) {
		lag->since_ns =
			now - lag->idle_ns >= STARVED_NS ? now : lag->since_ns + now - lag->idle_ns;
	}
}

static void note_lags(struct ref *ref, const struct ref_job *job, enum event event, u64 ns)
{
	unsigned int priority = priority_of(job);

	for (unsigned int c = 0; c < ref->num_cores; c++) {
		struct ref_core *core = &ref->cores[c];

		if (!ref_may_use(job->queue, c))
			continue;
		note_lag(ref, &core->lags[priority],
			 event == ARRIVES && has_jobs(ref, c, priority, priority), event, ns);
		for (int rank = ref_rank(job->queue) + 1; rank < ACCELQ_NR_CLASSES; rank++)
			note_lag(ref, &core->below[rank],
				 event == ARRIVES && has_jobs(ref, c, 0, 252 + rank), event, ns);
	}
}

static void begin_to_wait(struct ref *ref, struct ref_account *account,
			  const struct ref_scale *scale, unsigned int c)
{
	account->stamp[c] = ref->now;
	raise_to(&account->used[c], scale->served);
}

void ref_add(struct ref *ref, struct ref_job *job)
{
	unsigned int group_waits = 0, share_waits = 0, queue_waits = 0;
	struct ref_queue *queue = job->queue;
	struct ref_share *share = queue->share;
	struct ref_group *group = share->group;

	for_each_job(ref, other) {
		unsigned int cores = other->place == REF_NEW ? other->queue->cores : 0;

		group_waits |= cores && other->queue->share->group == group ? cores : 0;
		share_waits |= cores && other->queue->share == share ? cores : 0;
		queue_waits |= other->queue == queue ? cores : 0;
	}
	if (share->ended_ns && !share_has_jobs(ref, share))
		share->think_ns = ref->time_ns - share->ended_ns;
	note_lags(ref, job, ARRIVES, 0);
	job->place = REF_NEW;
	job->stamp = ++ref->now;
	for (unsigned int c = 0; c < ref->num_cores; c++) {
		if ((queue->cores & ~queue_waits) >> c & 1)
			queue->stamp[c] = ref->now;
		if ((queue->cores & ~share_waits) >> c & 1)
			begin_to_wait(ref, &share->account, &group->scales[c], c);
		if ((queue->cores & ~group_waits) >> c & 1)
			begin_to_wait(ref, &group->account, &ref->cores[c].scales[group->priority],
				      c);
	}
}

static bool account_goes_first(const struct ref_account *a, const struct ref_account *b,
			       unsigned int c)
{
	return a->used[c] != b->used[c] ? a->used[c] < b->used[c] : a->stamp[c] < b->stamp[c];
}

/* Tells whether core @c prefers @a to @b. The first difference decides. */
static bool goes_first(const struct ref_job *a, const struct ref_job *b, unsigned int c)
{
	const struct ref_share *sa = a->queue->share, *sb = b->queue->share;

	if (ref_rank(a->queue) != ref_rank(b->queue))
		return ref_rank(a->queue) > ref_rank(b->queue);
	if (a->place != b->place)
		return a->place == REF_SET_ASIDE;
	if (a->place == REF_SET_ASIDE)
		return a->stamp < b->stamp;
	if (priority_of(a) != priority_of(b))
		return priority_of(a) > priority_of(b);
	if (sa->group != sb->group)
		return account_goes_first(&sa->group->account, &sb->group->account, c);
	if (sa != sb)
		return account_goes_first(&sa->account, &sb->account, c);
	if (a->queue != b->queue)
		return a->queue->stamp[c] < b->queue->stamp[c];
	return a->order != b->order ? a->order < b->order : a->stamp < b->stamp;
}

static bool waits_for(const struct ref_job *job, unsigned int c)
{
	return (job->place == REF_NEW || job->place == REF_SET_ASIDE) && ref_may_use(job->queue, c);
}

static struct ref_job *best_waiting(struct ref *ref, unsigned int c)
{
	struct ref_job *best = NULL;

	for_each_job(ref, job)
		if (waits_for(job, c) && (!best || goes_first(job, best, c)))
			best = job;
	return best;
}

static bool is_starved(const struct ref *ref, const struct ref_core *core,
		       const struct ref_lag *lag)
{
	return ref->time_ns - lag->since_ns >=
	       (ref->time_ns < core->slice_end_ns ? STARVED_NS / 2 : STARVED_NS);
}

static bool lags_more(const struct ref_core *core, const struct ref_job *a, const struct ref_job *b,
		      unsigned int c)
{
	u64 since_a = core->lags[priority_of(a)].since_ns;
	u64 since_b = core->lags[priority_of(b)].since_ns;

	if (priority_of(a) == priority_of(b))
		return goes_first(a, b, c);
	return since_a != since_b ? since_a < since_b : priority_of(a) < priority_of(b);
}

/* Returns the starved job that runs instead of @rival, if there is one. */
static struct ref_job *floor_job(struct ref *ref, unsigned int c, struct ref_job *owner,
				 const struct ref_job *rival)
{
	struct ref_core *core = &ref->cores[c];
	bool in_slice = ref->time_ns < core->slice_end_ns;
	int rank = ref_rank(rival->queue);
	struct ref_job *best = owner;

	if (core->credit_ns < (in_slice ? 1 : SLICE_NS) ||
	    (rank &&
	     !(has_jobs(ref, c, 0, 252 + rank) && is_starved(ref, core, &core->below[rank]))) ||
	    (!owner && ref->time_ns < core->search_ns))
		return NULL;

	for_each_job(ref, job)
		if (!owner && waits_for(job, c) && priority_of(job) < priority_of(rival) &&
		    (rank || is_starved(ref, core, &core->lags[priority_of(job)])) &&
		    (!best || lags_more(core, job, best, c)))
			best = job;

	if (!in_slice && best)
		core->slice_end_ns = ref->time_ns + STARVED_NS / 2;
	else if (!in_slice)
		core->search_ns = ref->time_ns + SEARCH_NS;
	if (best)
		best->shield = rank + 1;
	return best;
}

/* Returns until when the core waits for its thinker instead of taking @job. */
static u64 patience_ends(struct ref *ref, unsigned int c, const struct ref_job *job)
{
	const struct ref_share *ours = ref->cores[c].thinker, *theirs = job->queue->share;
	u64 patience, lead;

	if (!ours || share_has_jobs(ref, ours) || job->place != REF_NEW ||
	    ours->think_ns > MAX_THINK_NS || ours->group->priority != priority_of(job))
		return 0;

	patience = 2 * ours->think_ns + 20 * ACCELQ_US;
	lead = ours->group == theirs->group ?
		       theirs->account.used[c] - ours->account.used[c] :
		       theirs->group->account.used[c] - ours->group->account.used[c];
	return (s64)lead > (s64)patience && theirs->run_ns >= 4 * patience ?
		       ours->ended_ns + patience :
		       0;
}

/* Returns until when the core waits for a starved thinker, and has the floor pay for that. */
static u64 floor_patience_ends(struct ref *ref, struct ref_core *core, const struct ref_job *job)
{
	const struct ref_share *ours = core->thinker;
	int rank = ref_rank(job->queue);
	unsigned int priority;

	if (!ours || share_has_jobs(ref, ours) || job->place != REF_NEW ||
	    ours->think_ns > MAX_THINK_NS)
		return 0;

	priority = ours->group->priority;
	if (priority >= priority_of(job) || core->credit_ns <= 0 ||
	    ref->time_ns >= core->slice_end_ns ||
	    !is_starved(ref, core, rank ? &core->below[rank] : &core->lags[priority]))
		return 0;

	if (ref->time_ns == ours->ended_ns)
		core->credit_ns -= ours->think_ns;
	return ours->ended_ns + 2 * ours->think_ns + 20 * ACCELQ_US;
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
		raise_to(&core->scales[priority_of(job)].served, share->group->account.used[c]);
		raise_to(&share->group->scales[c].served, share->account.used[c]);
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

static void pay(struct ref *ref, struct ref_account *account, struct ref_scale *scale,
		unsigned int user, unsigned int c, bool ran_here, u64 ns)
{
	if (!ran_here && account->used[c] > scale->served + MAX_LEAD_NS + ref->num_cores * ns)
		return;

	account->used[c] += ns;
	account->stamp[c] = ++ref->now;
	if (account->used[c] > scale->most_used) {
		scale->most_used = account->used[c];
		scale->debtor = user;
	}
}

/* An account pays on the core that was used, and on each other where it is not too far ahead. */
static void charge(struct ref *ref, struct ref_share *share, unsigned int ran_on, u64 ns)
{
	struct ref_group *group = share->group;

	for (unsigned int c = 0; ns && c < ref->num_cores; c++) {
		pay(ref, &share->account, &group->scales[c], group->user, c, c == ran_on, ns);
		pay(ref, &group->account, &ref->cores[c].scales[group->priority], group->user, c,
		    c == ran_on, ns);
	}
}

static void choose(struct ref *ref, unsigned int c)
{
	struct ref_core *core = &ref->cores[c];
	struct ref_job *best = best_waiting(ref, c), *owner = core->claimed ?: core->job, *starved;
	u64 until = 0;

	if (!best || (owner && (ref_rank(best->queue) <= ref_rank(owner->queue) ||
				ref_rank(best->queue) < (int)owner->shield)))
		return;

	starved = floor_job(ref, c, owner, best);
	if (!starved && !owner)
		until = patience_ends(ref, c, best) ?: floor_patience_ends(ref, core, best);
	if (starved && starved != owner) {
		claim(ref, c, starved);
	} else if (until > ref->time_ns) {
		core->wake_ns = until;
	} else if (!starved) {
		core->credit_ns = min(core->credit_ns, SLICE_NS);
		claim(ref, c, best);
	}
}

enum accelq_step ref_next(struct ref *ref, unsigned int c)
{
	struct ref_core *core = &ref->cores[c];
	u64 held_ns = core->wake_ns ? min(ref->time_ns, core->wake_ns) - core->step_ns : 0;

	core->credit_ns += held_ns / 19;
	if (core->thinker)
		charge(ref, core->thinker, c, held_ns);
	core->wake_ns = 0;
	core->step_ns = ref->time_ns;

	choose(ref, c);
	if (!core->wake_ns)
		core->thinker = NULL;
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

static struct ref_job *end(struct ref *ref, struct ref_job *job, int status)
{
	job->place = REF_NOWHERE;
	job->status = status;
	job->queue->share->ended_ns = ref->time_ns;
	job->queue->share->run_ns = job->run_ns;
	for (unsigned int c = 0; c < ref->num_cores; c++) {
		if (ref->cores[c].job == job)
			ref->cores[c].job = NULL;
		if (ref->cores[c].claimed == job)
			ref->cores[c].claimed = NULL;
	}
	note_lags(ref, job, LEAVES, 0);
	charge(ref, job->queue->share, job->core, job->run_ns);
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

struct ref_job *ref_finish(struct ref *ref, unsigned int c)
{
	struct ref_core *core = &ref->cores[c];
	enum accelq_step step = core->step;
	struct ref_job *job = core->job;
	u64 ns = ref->time_ns - core->step_ns;

	core->step = ACCELQ_STEP_IDLE;
	job->run_ns += ns;
	if (step == ACCELQ_STEP_WHOLE || step == ACCELQ_STEP_CALL)
		note_lags(ref, job, ADVANCES, ns);
	core->credit_ns += job->shield ? -ns : ns / 19;
	if (core->credit_ns <= 0 && (int)job->shield > ref_rank(job->queue) + 1)
		job->shield = 0;
	if (step == ACCELQ_STEP_CLEAR)
		core->users = 0;
	if (step == ACCELQ_STEP_SAVE)
		job->needs_saving = false;
	if (step == ACCELQ_STEP_CALL)
		job->needs_saving = job->calls[job->calls_done++].save.size;

	if (step == ACCELQ_STEP_WHOLE || job->calls_done == job->num_calls)
		job->status = 0;
	else if (!job->status)
		return NULL;
	core->thinker = job->queue->open ? job->queue->share : NULL;
	return end(ref, job, job->status);
}

void ref_unclaim(struct ref *ref, unsigned int c)
{
	set_aside(ref, &ref->cores[c].claimed);
}

struct ref_job *ref_abort(struct ref *ref, unsigned int c, int status)
{
	struct ref_core *core = &ref->cores[c];

	ref_unclaim(ref, c);
	core->step = ACCELQ_STEP_IDLE;
	core->job->run_ns += ref->time_ns - core->step_ns;
	return end(ref, core->job, status);
}
