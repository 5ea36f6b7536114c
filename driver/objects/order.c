// SPDX-License-Identifier: GPL-2.0-only
/*
 * Jobs that touch the same bytes, where one writes, run in the order of their submission.
 *
 * An access goes once through the ranges that conflict with its own. In each it waits for the
 * latest earlier access, and looks again when that has gone. So nothing is allocated, a chain costs
 * the same for each of its jobs however long it is, and a cancelled job hides no earlier one. Jobs
 * wait only for earlier ones, so no order key or priority can make them deadlock.
 *
 * Everything here runs under accelq_device.lock, which the interrupt needs. A client can make
 * thousands of ranges overlap, so each walk stops after a few steps and notes how far it has come.
 */
#include "driver/objects/binding.h"
#include "driver/objects/order.h"
#include "driver/objects/range.h"

/* Returns the latest access in a range that came before @seq, or NULL. */
static struct accelq_access *accelq_order_before(struct accelq_range *range, u64 seq)
{
	struct accelq_access *found = NULL;

	for (struct rb_node *node = range->jobs.rb_node; node;) {
		struct accelq_access *access = rb_entry(node, struct accelq_access, node);

		if (access->seq < seq)
			found = access;
		node = access->seq < seq ? node->rb_right : node->rb_left;
	}
	return found;
}

/* Returns the first access in a range that came after @seq, or NULL. */
static struct accelq_access *accelq_order_after(struct accelq_range *range, u64 seq)
{
	struct accelq_access *before = accelq_order_before(range, seq + 1);

	return rb_entry_safe(before ? rb_next(&before->node) : rb_first(&range->jobs),
			     struct accelq_access, node);
}

static void accelq_order_wait(struct accelq_access *access, struct accelq_access *earlier)
{
	struct accelq_client *owner = accelq_job_binding(earlier->job)->obj.client;

	if (earlier->job->blocked && owner->pid != accelq_job_binding(access->job)->obj.client->pid)
		owner->awaited_place = max(owner->awaited_place, earlier->seq);

	if (accelq_job_urgency(access->job, earlier->job) > earlier->job->policy.priority)
		accelq_job_will_lend(owner->adev, access->job);

	/* The first waiters are woken within the interrupt, and the others by a work item. */
	if (accelq_arrival_rank(access->job->policy.queue) == ACCELQ_CLASS_NORMAL)
		list_add_tail(&access->wait_link, &earlier->waiters);
	else
		list_add(&access->wait_link, &earlier->waiters);
}

/* Goes on through one tree of ranges. Returns true if the access has passed them all. */
static bool accelq_order_pass(struct accelq_device *adev, struct accelq_access *access, int *steps)
{
	struct accelq_range *range;

	accelq_for_each_range_from(range, adev, !access->past_writers, &access->range->extent,
				   &access->at) {
		struct accelq_access *earlier;

		access->at = accelq_range_mark(range);
		if (--*steps < 0) {
			access->searching = true;
			list_add_tail(&access->wait_link, &adev->woken);
			return false;
		}

		earlier = accelq_order_before(range, access->seq);
		if (earlier) {
			accelq_order_wait(access, earlier);
			return false;
		}
		range->passed = max(range->passed, access->seq);
	}
	return true;
}

static void accelq_order_unlist(struct accelq_access *access)
{
	list_del_init(&access->wait_link);
	access->searching = false;
}

/* Writers come first, so that only the first of a row of writers waits for the readers before. */
static void accelq_order_look(struct accelq_device *adev, struct accelq_access *access, int *steps)
{
	accelq_order_unlist(access);
	while (accelq_order_pass(adev, access, steps)) {
		if (access->past_writers || !access->range->write) {
			access->job->holds--;
			return;
		}
		access->past_writers = true;
		access->at = (struct accelq_mark){};
	}
}

/* Returns the job that an access waits for, or NULL if it waits for none or has yet to look. */
struct accelq_job *accelq_order_awaited(struct accelq_device *adev, struct accelq_access *access)
{
	struct accelq_access *earlier = NULL;
	struct accelq_range *range;

	if (!access->seq || list_empty(&access->wait_link))
		return NULL;

	accelq_for_each_range_from(range, adev, !access->past_writers, &access->range->extent,
				   &access->at) {
		earlier = accelq_order_before(range, access->seq);
		break;
	}
	return earlier ? earlier->job : NULL;
}

/*
 * Returns the highest priority with which a preempting queue's job waits for @job now, or 0. What a
 * waiter has inherited does not count, since that may have outlived its cause.
 */
u8 accelq_order_urgency(const struct accelq_job *job)
{
	u8 priority = 0;

	for (unsigned long left = job->contested; left; left &= left - 1) {
		const struct accelq_access *waiter = list_first_entry_or_null(
			&job->accesses[__ffs(left)].waiters, struct accelq_access, wait_link);
		const struct accelq_policy_queue *queue = waiter ? waiter->job->policy.queue : NULL;

		if (queue && accelq_arrival_rank(queue) != ACCELQ_CLASS_NORMAL)
			priority =
				max_t(u8, priority,
				      queue->reservation ? ACCELQ_PRIO_CRITICAL : queue->priority);
	}
	return priority;
}

/* Tells whether a job that came after @job's place would no longer wait for it. */
bool accelq_order_overtaken(const struct accelq_job *job)
{
	for (unsigned long left = job->contested; left; left &= left - 1)
		if (job->accesses[__ffs(left)].range->passed > job->place)
			return true;
	return false;
}

/* Takes more steps for a job's accesses that ran out of them. Returns true if some do again. */
bool accelq_order_search(struct accelq_device *adev, struct accelq_job *job)
{
	int steps = ACCELQ_ORDER_STEPS;

	lockdep_assert_held(&adev->lock);

	for (unsigned long left = job->contested; left && steps >= 0; left &= left - 1) {
		struct accelq_access *access = &job->accesses[__ffs(left)];

		if (access->searching)
			accelq_order_look(adev, access, &steps);
	}
	return steps < 0;
}

/*
 * Puts a new job in its place, and adds to job->holds for each access that may have to wait.
 * Returns true if some have yet to find that out. Those are on accelq_device.woken.
 */
bool accelq_order_enter(struct accelq_device *adev, struct accelq_job *job)
{
	for (unsigned long left = job->contested; left; left &= left - 1) {
		struct accelq_access *access = &job->accesses[__ffs(left)];

		accelq_access_enter(access);
		access->at = (struct accelq_mark){};
		access->past_writers = false;
		access->searching = true;
		list_add_tail(&access->wait_link, &adev->woken);
		job->holds++;
	}
	return accelq_order_search(adev, job);
}

/* Lets the first access on accelq_device.woken look again. Returns its job, or NULL if none did. */
struct accelq_job *accelq_order_wake(struct accelq_device *adev, int *steps)
{
	struct accelq_access *access =
		list_first_entry_or_null(&adev->woken, struct accelq_access, wait_link);

	lockdep_assert_held(&adev->lock);

	if (!access || --*steps <= 0)
		return NULL;

	accelq_order_look(adev, access, steps);
	return access->job;
}

static void accelq_order_withdraw(struct accelq_device *adev, struct accelq_access *access)
{
	rb_erase(&access->node, &access->range->jobs);
	access->seq = 0;
	list_splice_init(&access->waiters, &adev->woken);
}

/*
 * The damage to @reader's range ends with the next job that writes all of the lost bytes again.
 * This lowers failed->until to that job, or to any such job before @reader. It returns false if it
 * has run out of steps.
 */
static bool accelq_order_find_repair(struct accelq_device *adev, struct accelq_access *failed,
				     struct accelq_access *reader, int *steps)
{
	const struct accelq_extent *read = &reader->range->extent, *lost = &failed->range->extent;
	u64 first = max(read->first, lost->first), last = min(read->last, lost->last);
	const struct accelq_extent first_byte = { .first = first, .last = first };
	struct accelq_range *over;

	accelq_for_each_range_from(over, adev, true, &first_byte, &failed->repair_at) {
		struct accelq_access *writer;

		if (failed->until < reader->seq)
			break;
		failed->repair_at = accelq_range_mark(over);
		if (--*steps < 0)
			return false;

		writer = accelq_order_after(over, failed->seq);
		if (writer && !writer->scratch && over->extent.last >= last)
			failed->until = min(failed->until, writer->seq);
	}
	return true;
}

/* Spoils the readers in @range that were to get bytes from @failed. Returns true once it has. */
static bool accelq_order_spoil_range(struct accelq_device *adev, struct accelq_access *failed,
				     struct accelq_range *range, int *steps)
{
	struct accelq_access *reader = accelq_order_after(range, failed->seq);

	if (reader && !accelq_order_find_repair(adev, failed, reader, steps))
		return false;

	for (; reader && reader->seq <= failed->until;
	     reader = accelq_order_after(range, failed->seq)) {
		if (--*steps < 0)
			return false;

		reader->job->spoilt = true;
		accelq_order_unlist(reader);
		accelq_order_withdraw(adev, reader);
		list_add_tail(&reader->wait_link, &adev->spoilt);
	}
	return true;
}

/*
 * Takes a failed writer out of the order once all of its readers are spoilt, so that none of them
 * can start first. Until then it is on accelq_device.failed, and this returns false.
 */
static bool accelq_order_spoil(struct accelq_device *adev, struct accelq_access *failed, int *steps)
{
	struct accelq_range *range;

	accelq_for_each_range_from(range, adev, false, &failed->range->extent, &failed->at) {
		if (failed->at.id != range->id) {
			failed->at = accelq_range_mark(range);
			failed->repair_at = (struct accelq_mark){};
			failed->until = failed->job->horizon;
		}
		if (--*steps < 0 || !accelq_order_spoil_range(adev, failed, range, steps)) {
			list_add_tail(&failed->wait_link, &adev->failed);
			return false;
		}
	}
	accelq_order_withdraw(adev, failed);
	return true;
}

/*
 * Takes more steps for the first access on accelq_device.failed. If it has then left the order,
 * this returns its job, for which the caller calls accelq_job_complete().
 */
struct accelq_job *accelq_order_spoil_more(struct accelq_device *adev)
{
	struct accelq_access *failed =
		list_first_entry_or_null(&adev->failed, struct accelq_access, wait_link);
	int steps = ACCELQ_ORDER_STEPS;

	lockdep_assert_held(&adev->lock);

	if (!failed)
		return NULL;

	accelq_order_unlist(failed);
	return accelq_order_spoil(adev, failed, &steps) ? failed->job : NULL;
}

/* Takes a job that has ended out of the order, and moves its waiters to accelq_device.woken. */
void accelq_order_leave(struct accelq_device *adev, struct accelq_job *job, int *steps)
{
	lockdep_assert_held(&adev->lock);

	job->horizon = adev->last_seq;
	for (unsigned long left = job->contested; left; left &= left - 1) {
		struct accelq_access *access = &job->accesses[__ffs(left)];

		accelq_order_unlist(access);
		if (!access->seq)
			continue;

		if (job->policy.status && access->range->write && !access->scratch) {
			access->at = (struct accelq_mark){};
			if (!accelq_order_spoil(adev, access, steps))
				atomic_inc(&job->lingering);
		} else {
			accelq_order_withdraw(adev, access);
		}
	}
}
