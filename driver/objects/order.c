// SPDX-License-Identifier: GPL-2.0-only
/*
 * Jobs that touch the same bytes, where one writes, run in the order of their submission.
 *
 * An access waits for just one other: the latest of the earlier ones that conflict with it. When
 * that has gone, it looks again. So nothing is allocated, a chain costs the same for each of its
 * jobs however long it is, and a cancelled job hides no earlier one. Jobs wait only for earlier
 * ones and hold nothing meanwhile, so no order key or priority can make them deadlock.
 *
 * Everything here runs under accelq_device.lock.
 */
#include "driver/objects/job.h"
#include "driver/objects/order.h"
#include "driver/objects/range.h"

static struct accelq_access *to_accelq_access(struct rb_node *node)
{
	return rb_entry_safe(node, struct accelq_access, node);
}

static u64 accelq_access_seq(const struct accelq_access *access)
{
	return access ? access->job->policy.seq : 0;
}

/* Returns the latest access in a range that came before @seq, or NULL. */
static struct accelq_access *accelq_order_before(struct accelq_range *range, u64 seq)
{
	struct rb_node *node = range->jobs.rb_node, *found = NULL;

	while (node) {
		bool before = accelq_access_seq(to_accelq_access(node)) < seq;

		if (before)
			found = node;
		node = before ? node->rb_right : node->rb_left;
	}
	return to_accelq_access(found);
}

/* Returns the latest access before @seq that conflicts with a read or a write of @bytes. */
static struct accelq_access *accelq_order_latest(struct accelq_device *adev,
						 const struct accelq_extent *bytes, bool write,
						 u64 seq)
{
	struct accelq_access *latest = NULL;
	struct accelq_range *range;

	for (int writers = !write; writers < 2; writers++) {
		accelq_for_each_range(range, adev, writers, bytes) {
			struct accelq_access *other = accelq_order_before(range, seq);

			if (accelq_access_seq(other) > accelq_access_seq(latest))
				latest = other;
		}
	}
	return latest;
}

/* Returns whether the access has to wait. */
static bool accelq_order_wait(struct accelq_device *adev, struct accelq_access *access)
{
	struct accelq_access *earlier = accelq_order_latest(
		adev, &access->range->extent, access->range->write, accelq_access_seq(access));

	if (!earlier)
		return false;

	/* The first waiters are woken within the interrupt, and the others by a work item. */
	if (access->job->policy.queue->class == ACCELQ_CLASS_NORMAL)
		list_add_tail(&access->wait_link, &earlier->waiters);
	else
		list_add(&access->wait_link, &earlier->waiters);
	return true;
}

/* Gives a new job its place, and adds to job->holds for each region in which it has to wait. */
void accelq_order_enter(struct accelq_device *adev, struct accelq_job *job)
{
	lockdep_assert_held(&adev->lock);

	for (unsigned long left = job->contested; left; left &= left - 1) {
		struct accelq_access *access = &job->accesses[__ffs(left)];

		accelq_access_enter(access);
		job->holds += accelq_order_wait(adev, access);
	}
}

/* Takes an access off accelq_device.woken, and drops its hold unless it has to wait again. */
void accelq_order_retry(struct accelq_device *adev, struct accelq_access *access)
{
	lockdep_assert_held(&adev->lock);

	list_del_init(&access->wait_link);
	if (!accelq_order_wait(adev, access))
		access->job->holds--;
}

/* Spoils the readers in @range that were to get bytes from a writer that has failed. */
static void accelq_order_spoil(struct accelq_device *adev, struct accelq_access *failed,
			       struct accelq_range *range)
{
	const struct accelq_extent lost = {
		.first = max(range->extent.first, failed->range->extent.first),
		.last = min(range->extent.last, failed->range->extent.last),
	};
	const struct accelq_extent first_byte = { .first = lost.first, .last = lost.first };
	u64 seq = accelq_access_seq(failed), until = U64_MAX;
	struct accelq_access *reader = accelq_order_before(range, seq + 1);
	struct rb_node *node, *later = reader ? rb_next(&reader->node) : rb_first(&range->jobs);
	struct accelq_range *over;

	if (!later)
		return;

	/* The damage ends with the next job that writes all those bytes again. */
	accelq_for_each_range(over, adev, true, &first_byte) {
		struct accelq_access *writer = accelq_order_before(over, seq + 1);

		node = writer ? rb_next(&writer->node) : rb_first(&over->jobs);
		if (node && over->extent.last >= lost.last)
			until = min(until, accelq_access_seq(to_accelq_access(node)));
	}

	for (node = later; node; node = rb_next(node)) {
		reader = to_accelq_access(node);
		if (accelq_access_seq(reader) > until)
			break;
		list_move_tail(&reader->wait_link, &adev->spoilt);
	}
}

/* Takes a job that has ended out of the order, and moves its waiters to accelq_device.woken. */
void accelq_order_leave(struct accelq_device *adev, struct accelq_job *job)
{
	lockdep_assert_held(&adev->lock);

	for (unsigned long left = job->contested; left; left &= left - 1) {
		struct accelq_access *access = &job->accesses[__ffs(left)];
		struct accelq_range *range;

		if (job->policy.status && access->range->write) {
			accelq_for_each_range(range, adev, false, &access->range->extent)
				accelq_order_spoil(adev, access, range);
		}
		rb_erase(&access->node, &access->range->jobs);
		list_del_init(&access->wait_link);
		list_splice_init(&access->waiters, &adev->woken);
	}
}
