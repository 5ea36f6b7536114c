// SPDX-License-Identifier: GPL-2.0-only
/*
 * A device knows which bytes its bindings read and write, and at which of them the CPU keeps a
 * pointer, which is called a view. Overlaps are found as bindings and views are made, so a job that
 * shares nothing pays nothing when it is submitted.
 */
#include <linux/interval_tree_generic.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "driver/objects/job.h"
#include "driver/objects/range.h"

#define ACCELQ_EXTENT_FIRST(extent) ((extent)->first)
#define ACCELQ_EXTENT_LAST(extent) ((extent)->last)

INTERVAL_TREE_DEFINE(struct accelq_extent, node, u64, subtree_last, ACCELQ_EXTENT_FIRST,
		     ACCELQ_EXTENT_LAST, static, accelq_extent);

static struct accelq_range *to_accelq_range(struct accelq_extent *extent)
{
	return extent ? container_of(extent, struct accelq_range, extent) : NULL;
}

struct accelq_range *accelq_range_next(struct accelq_range *range, const struct accelq_extent *over)
{
	return to_accelq_range(accelq_extent_iter_next(&range->extent, over->first, over->last));
}

/* Returns the first range that overlaps an extent, at or after a mark of one that did. */
struct accelq_range *accelq_range_from(struct accelq_device *adev, bool write,
				       const struct accelq_extent *over,
				       const struct accelq_mark *mark)
{
	struct rb_root_cached *tree = &adev->ranges[write];
	struct rb_node *node = mark->id ? tree->rb_root.rb_node : NULL;
	struct accelq_range *last_before = NULL;

	while (node) {
		struct accelq_range *range = rb_entry(node, struct accelq_range, extent.node);
		bool before = range->extent.first == mark->first ?
				      range->id < mark->id :
				      range->extent.first < mark->first;

		if (before)
			last_before = range;
		node = before ? node->rb_right : node->rb_left;
	}
	if (last_before)
		return accelq_range_next(last_before, over);
	return to_accelq_range(accelq_extent_iter_first(tree, over->first, over->last));
}

/* Lists the access of a job in flight in its range. The caller holds accelq_device.lock. */
void accelq_access_enter(struct accelq_access *access)
{
	struct rb_node **link = &access->range->jobs.rb_node, *parent = NULL;

	access->seq = access->job->place;
	while (*link) {
		parent = *link;
		link = access->seq < rb_entry(parent, struct accelq_access, node)->seq ?
			       &parent->rb_left :
			       &parent->rb_right;
	}
	rb_link_node(&access->node, parent, link);
	rb_insert_color(&access->node, &access->range->jobs);
}

/* A job that is in flight already takes its place too, as later ones may have to wait for it. */
static void accelq_access_contest(struct accelq_device *adev, struct accelq_access *access)
{
	struct accelq_job *job = access->job;

	spin_lock_irq(&adev->lock);
	job->contested |= BIT(access - job->accesses);
	if (job->policy.seq)
		accelq_access_enter(access);
	spin_unlock_irq(&adev->lock);
}

static void accelq_range_contest(struct accelq_device *adev, struct accelq_range *range)
{
	struct accelq_access *access;

	if (range->contested)
		return;

	range->contested = true;
	list_for_each_entry(access, &range->users, user_link) {
		accelq_access_contest(adev, access);
		cond_resched();
	}
}

static void accelq_range_check_views(struct accelq_device *adev, struct accelq_range *range)
{
	bool viewed =
		accelq_extent_iter_first(&adev->views, range->extent.first, range->extent.last);
	struct accelq_access *access;

	if (range->viewed == viewed)
		return;

	range->viewed = viewed;
	list_for_each_entry(access, &range->users, user_link)
		assign_bit(access->region, &access->job->viewed, viewed);
}

/*
 * Adds @change to the conflicts of each range that conflicts with @range, which is in no tree, and
 * counts them. Returns the most conflicts that any of them, or @range itself, then has.
 */
static unsigned int accelq_range_count(struct accelq_device *adev, struct accelq_range *range,
				       int change)
{
	struct accelq_range *other;
	unsigned int most = 0;

	range->conflicts = 0;
	for (int write = !range->write; write < 2; write++) {
		accelq_for_each_range(other, adev, write, &range->extent) {
			range->conflicts++;
			other->conflicts += change;
			most = max(most, other->conflicts);
			if (change > 0)
				accelq_range_contest(adev, other);
		}
	}
	return max(most, range->conflicts);
}

static struct accelq_range *accelq_range_get(struct accelq_device *adev, u64 first, u64 last,
					     bool write)
{
	const struct accelq_extent first_byte = { .first = first, .last = first };
	struct accelq_range *range;

	accelq_for_each_range(range, adev, write, &first_byte)
		if (range->extent.first == first && range->extent.last == last)
			return range;

	range = kzalloc(sizeof(*range), GFP_KERNEL_ACCOUNT);
	if (!range)
		return ERR_PTR(-ENOMEM);

	range->extent.first = first;
	range->extent.last = last;
	range->id = ++adev->last_range_id;
	range->write = write;
	INIT_LIST_HEAD(&range->users);
	/* Each job has to visit all of the ranges that conflict with its own. */
	if (accelq_range_count(adev, range, 1) > ACCELQ_MAX_OVERLAPS) {
		accelq_range_count(adev, range, -1);
		kfree(range);
		return ERR_PTR(-E2BIG);
	}
	range->contested = range->conflicts;
	accelq_range_check_views(adev, range);

	spin_lock_irq(&adev->lock);
	accelq_extent_insert(&range->extent, &adev->ranges[write]);
	spin_unlock_irq(&adev->lock);
	return range;
}

/* Records that a new binding uses some bytes. The caller has set @job, @region and @scratch. */
int accelq_access_add(struct accelq_device *adev, struct accelq_access *access, u64 address,
		      u64 size, bool write, struct accelq_reason *why)
{
	struct accelq_range *range;

	INIT_LIST_HEAD(&access->wait_link);
	INIT_LIST_HEAD(&access->waiters);

	mutex_lock(&adev->ranges_lock);
	range = accelq_range_get(adev, address, address + size - 1, write);
	if (!IS_ERR(range)) {
		if (write && !list_empty(&range->users))
			accelq_range_contest(adev, range);
		access->range = range;
		list_add(&access->user_link, &range->users);
		assign_bit(access->region, &access->job->viewed, range->viewed);
		if (range->contested)
			accelq_access_contest(adev, access);
	}
	mutex_unlock(&adev->ranges_lock);

	if (range == ERR_PTR(-E2BIG))
		return accelq_refuse(
			why, -E2BIG,
			"this job's part of the buffer would overlap more than %u different ranges of other jobs, which is the limit",
			ACCELQ_MAX_OVERLAPS);
	return PTR_ERR_OR_ZERO(range);
}

void accelq_access_remove(struct accelq_device *adev, struct accelq_access *access)
{
	struct accelq_range *range = access->range;

	if (!range)
		return;

	mutex_lock(&adev->ranges_lock);
	list_del(&access->user_link);
	if (list_empty(&range->users)) {
		spin_lock_irq(&adev->lock);
		accelq_extent_remove(&range->extent, &adev->ranges[range->write]);
		spin_unlock_irq(&adev->lock);
		accelq_range_count(adev, range, -1);
		kfree(range);
	}
	mutex_unlock(&adev->ranges_lock);
}

static void accelq_view_changed(struct accelq_device *adev, const struct accelq_extent *view)
{
	struct accelq_range *range;

	for (int write = 0; write < 2; write++) {
		accelq_for_each_range(range, adev, write, view) {
			accelq_range_check_views(adev, range);
			cond_resched();
		}
	}
}

/* Makes a view cover some more bytes. A view that covers none yet has RB_EMPTY_NODE() set. */
void accelq_view_extend(struct accelq_device *adev, struct accelq_extent *view, u64 address,
			u64 size)
{
	u64 last = address + size - 1;

	mutex_lock(&adev->ranges_lock);
	spin_lock_irq(&adev->lock);
	if (!RB_EMPTY_NODE(&view->node)) {
		accelq_extent_remove(view, &adev->views);
		address = min(address, view->first);
		last = max(last, view->last);
	}
	view->first = address;
	view->last = last;
	accelq_extent_insert(view, &adev->views);
	spin_unlock_irq(&adev->lock);
	accelq_view_changed(adev, view);
	mutex_unlock(&adev->ranges_lock);
}

void accelq_view_remove(struct accelq_device *adev, struct accelq_extent *view)
{
	mutex_lock(&adev->ranges_lock);
	spin_lock_irq(&adev->lock);
	accelq_extent_remove(view, &adev->views);
	spin_unlock_irq(&adev->lock);
	accelq_view_changed(adev, view);
	mutex_unlock(&adev->ranges_lock);
}

/* This takes no mutex, because an urgent task must not wait for one that is making a binding. */
bool accelq_view_overlaps(struct accelq_device *adev, u64 address, u64 size)
{
	bool found;

	spin_lock_irq(&adev->lock);
	found = accelq_extent_iter_first(&adev->views, address, address + size - 1);
	spin_unlock_irq(&adev->lock);
	return found;
}
