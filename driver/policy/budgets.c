// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file serves reservations, earliest deadline first. Whatever a queue submits, it takes no
 * more from the others than common/admission.c has allowed for:
 *
 * - Periods begin at least period_ns apart. A job that comes a little early may use the next
 *   period's budget at once, but only with that period's deadline. The one exception is in
 *   accelq_budget_catch_up().
 * - Each time that a queue takes the core for a job, it pays switch_ns for the stubs and clearing
 *   that this may cause. A period's allowance includes one such payment.
 * - A start that overruns the budget is repaid from the next period's.
 * - While a queue is empty, its budget lapses as fast as a job would have used it. Otherwise a
 *   later job could squeeze a whole budget in before the deadline, at the others' expense. Such a
 *   job may still use what has lapsed, but only after every job whose budget is guaranteed.
 */
#include "driver/policy/budgets.h"

/* Adding this to a deadline puts it behind every real one. */
#define ACCELQ_LAPSED_DELAY_NS (1ULL << 62)
/* By catching up, a queue gets at most one period more in this many. */
#define ACCELQ_CATCH_UP_PERIODS 32

static s64 accelq_budget_allowance(const struct accelq_reservation *res)
{
	return res->budget_ns + res->switch_ns;
}

static u64 accelq_budget_deadline(const struct accelq_reservation *res)
{
	return res->release_ns + res->deadline_ns;
}

/* An empty queue's budget has lapsed completely at this time. */
static u64 accelq_budget_lapse_end(const struct accelq_reservation *res)
{
	return res->release_ns + res->excused_ns + accelq_budget_allowance(res);
}

static struct accelq_policy_job *accelq_budget_job(const struct accelq_reservation *res)
{
	return res->job ?: accelq_queue_first(res->queue);
}

/* Notes a job that is about to be added. */
void accelq_budget_add(struct accelq_reservation *res)
{
	if (accelq_budget_job(res))
		return;

	res->resumed = true;
	res->serving = false;
}

/* Notes that a job has ended. */
void accelq_budget_remove(struct accelq_reservation *res, const struct accelq_policy_job *job)
{
	if (res->job != job)
		return;

	res->job = NULL;
	res->serving = false;
}

/* Charges the step that has just ended on a core, which ran on its job's budget. */
void accelq_budget_charge(struct accelq_policy_core *core, u64 elapsed_ns)
{
	struct accelq_policy_job *job = core->job;
	struct accelq_reservation *res = job->queue->reservation, *other;

	/* No job with a later deadline could have used this time, so its budget does not lapse. */
	list_for_each_entry(other, &core->reservations, link)
		if (other != res && accelq_budget_firm_ns(res) > 0 &&
		    other->release_ns <= core->step_ns &&
		    accelq_budget_deadline(res) <= accelq_budget_deadline(other))
			other->excused_ns += elapsed_ns;

	if (core->step != ACCELQ_STEP_WHOLE && core->step != ACCELQ_STEP_CALL)
		return;

	res->left_ns -= elapsed_ns;
	job->overran |= res->left_ns < 0;
	if (res->left_ns > 0 || job->call == job->num_calls)
		return;

	/* The job may now have to be saved. */
	res->left_ns -= res->stub_ns;
	res->serving = false;
	job->overran = true;
}

/* Tells whether a reservation is owed no time, other than in periods that have yet to begin. */
static bool accelq_budget_is_settled(const struct accelq_reservation *res, u64 now)
{
	if (!accelq_budget_job(res))
		return now >= accelq_budget_lapse_end(res);
	return accelq_budget_firm_ns(res) <= 0 && now < res->next_ns;
}

/*
 * One late frame moves all later periods, so a camera that keeps to its clock would be early for
 * ever after. If @job came a whole period after the one that began this period, the next period
 * therefore begins now. That is safe only while the core owes no other reservation any time: no
 * start is under way here, so admission's worst case then begins afresh.
 */
static void accelq_budget_catch_up(struct accelq_policy_core *core, struct accelq_reservation *res,
				   const struct accelq_policy_job *job, u64 now)
{
	const struct accelq_reservation *other;

	if (now >= res->next_ns || now < res->catch_up_ns ||
	    job->arrival_ns < res->arrival_ns + res->period_ns)
		return;

	list_for_each_entry(other, &core->reservations, link)
		if (other != res && !accelq_budget_is_settled(other, now))
			return;

	res->catch_up_ns = now + (res->next_ns - now) * ACCELQ_CATCH_UP_PERIODS;
	res->next_ns = now;
}

/* Begins the next period, if the queue's first job may have it by now. */
static bool accelq_budget_renew(struct accelq_reservation *res, const struct accelq_policy_job *job,
				u64 now)
{
	if (now < res->next_ns && !accelq_budget_is_new(res, job->arrival_ns))
		return false;

	res->release_ns = max(res->next_ns, job->arrival_ns);
	/* Only a core that was out of service gets here so late. */
	if (accelq_budget_deadline(res) <= now)
		res->release_ns = now;
	res->next_ns = res->release_ns + res->period_ns;
	res->arrival_ns = job->arrival_ns;
	res->left_ns = min_t(s64, res->left_ns, 0) + accelq_budget_allowance(res);
	res->lapsed_ns = 0;
	res->excused_ns = 0;
	res->last_jobs = res->jobs;
	res->jobs = 0;
	return true;
}

/* Overrunning what is guaranteed is not repaid, so a call and its stubs lapse as well. */
static void accelq_budget_lapse(struct accelq_reservation *res, u64 now)
{
	s64 lapsed_ns = res->left_ns - (s64)(accelq_budget_lapse_end(res) - now);

	if (lapsed_ns > 0)
		res->lapsed_ns =
			max_t(s64, res->lapsed_ns, lapsed_ns + res->call_ns + res->stub_ns);
}

/* Tells whether @job, which is the queue's first, can run on the budget. */
static bool accelq_budget_serve(struct accelq_reservation *res, struct accelq_policy_job *job,
				u64 now)
{
	/* A job that has begun outside the budget may have to be restored. */
	s64 price = res->switch_ns + (job->call ? res->stub_ns : 0);

	if (!accelq_budget_renew(res, job, now) && res->resumed)
		accelq_budget_lapse(res, now);
	res->resumed = false;
	if (res->left_ns <= price) {
		job->overran = true;
		return false;
	}

	res->left_ns -= price;
	res->jobs++;
	return true;
}

/**
 * accelq_budget_pick() - find the reserved job that a core must run
 * @core: This is the core that needs a job.
 * @now: This is the current time.
 * @renewal_ns: This is lowered to the time at which a job that has no budget now will get one.
 *
 * Return: the job within its budget that has the earliest deadline, or NULL. The caller takes it.
 */
struct accelq_policy_job *accelq_budget_pick(struct accelq_policy_core *core, u64 now,
					     u64 *renewal_ns)
{
	const struct accelq_policy_job *holder = core->next ?: core->job;
	struct accelq_policy_job *best = NULL;
	struct accelq_reservation *res;
	u64 earliest = ACCELQ_NEVER;

	list_for_each_entry(res, &core->reservations, link) {
		struct accelq_policy_job *job = accelq_budget_job(res);
		u64 deadline;

		if (!job)
			continue;

		if (!res->serving || (accelq_budget_firm_ns(res) <= 0 && now >= res->next_ns)) {
			accelq_budget_catch_up(core, res, job, now);
			res->serving = accelq_budget_serve(res, job, now);
		}
		if (!res->serving) {
			*renewal_ns = min(*renewal_ns, res->next_ns);
			continue;
		}

		deadline = accelq_budget_deadline(res);
		if (accelq_budget_firm_ns(res) <= 0)
			deadline += ACCELQ_LAPSED_DELAY_NS;
		if (deadline < earliest || (deadline == earliest && job == holder)) {
			best = job;
			earliest = deadline;
		}
	}
	return best;
}

/**
 * accelq_budget_tolerates() - tell whether a core may make a start that is longer than a call
 * @core: This core would make the start.
 * @predicted_ns: The start is likely to end at this time.
 * @worst_ns: The start and its save stub end by this time at the latest.
 * @now: This is the current time.
 *
 * Return: true if the start endangers no deadline, and is unlikely to keep a reserved job waiting.
 */
bool accelq_budget_tolerates(const struct accelq_policy_core *core, u64 predicted_ns, u64 worst_ns,
			     u64 now)
{
	const struct accelq_reservation *res;

	list_for_each_entry(res, &core->reservations, link) {
		bool may_resume = res->left_ns > 0 && now < accelq_budget_deadline(res);
		u64 needed_ns =
			may_resume && now < accelq_budget_lapse_end(res) ? now : res->next_ns;

		if (core->on_budget && res == core->job->queue->reservation)
			continue;
		if (now >= res->next_ns || worst_ns > needed_ns + core->tolerance_ns)
			return false;
		if (predicted_ns > res->soonest_ns || (may_resume && res->jobs < res->last_jobs))
			return false;
	}
	return true;
}
