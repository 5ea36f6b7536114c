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
#include "driver/objects/span.h"

#define ACCELQ_EXTENT_FIRST(extent) ((extent)->first)
#define ACCELQ_EXTENT_LAST(extent) ((extent)->last)

INTERVAL_TREE_DEFINE(struct accelq_extent, node, u64, subtree_last, ACCELQ_EXTENT_FIRST,
		     ACCELQ_EXTENT_LAST, static, accelq_extent);

static struct accelq_span *to_accelq_span(struct accelq_extent *extent)
{
	return extent ? container_of(extent, struct accelq_span, extent) : NULL;
}

struct accelq_span *accelq_span_first(struct accelq_device *adev, bool write, u64 first, u64 last)
{
	return to_accelq_span(accelq_extent_iter_first(&adev->spans[write], first, last));
}

struct accelq_span *accelq_span_next(struct accelq_span *span, u64 first, u64 last)
{
	return to_accelq_span(accelq_extent_iter_next(&span->extent, first, last));
}

/* Lists the access of a job in flight in its span. The caller holds accelq_device.lock. */
void accelq_access_enter(struct accelq_access *access)
{
	struct rb_node **link = &access->span->jobs.rb_node, *parent = NULL;

	while (*link) {
		struct accelq_job *other = rb_entry(*link, struct accelq_access, node)->job;

		parent = *link;
		link = access->job->policy.seq < other->policy.seq ? &parent->rb_left :
								     &parent->rb_right;
	}
	rb_link_node(&access->node, parent, link);
	rb_insert_color(&access->node, &access->span->jobs);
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

static void accelq_span_contest(struct accelq_device *adev, struct accelq_span *span)
{
	struct accelq_access *access;

	if (span->contested)
		return;

	span->contested = true;
	list_for_each_entry(access, &span->users, user_link) {
		accelq_access_contest(adev, access);
		cond_resched();
	}
}

static void accelq_span_check_views(struct accelq_device *adev, struct accelq_span *span)
{
	bool viewed = accelq_extent_iter_first(&adev->views, span->extent.first, span->extent.last);
	struct accelq_access *access;

	if (span->viewed == viewed)
		return;

	span->viewed = viewed;
	list_for_each_entry(access, &span->users, user_link)
		assign_bit(access->region, &access->job->viewed, viewed);
}

/*
 * Adds @change to the conflicts of each span that conflicts with @span, which is in no tree, and
 * counts them. Returns the most conflicts that any of them, or @span itself, then has.
 */
static unsigned int accelq_span_count(struct accelq_device *adev, struct accelq_span *span,
				      int change)
{
	struct accelq_span *other;
	unsigned int most = 0;

	span->conflicts = 0;
	for (int write = !span->write; write < 2; write++) {
		accelq_for_each_span(other, adev, write, &span->extent) {
			span->conflicts++;
			other->conflicts += change;
			most = max(most, other->conflicts);
			if (change > 0)
				accelq_span_contest(adev, other);
		}
	}
	return max(most, span->conflicts);
}

static struct accelq_span *accelq_span_get(struct accelq_device *adev, u64 first, u64 last,
					   bool write)
{
	struct accelq_span *span;

	for (span = accelq_span_first(adev, write, first, first); span;
	     span = accelq_span_next(span, first, first))
		if (span->extent.first == first && span->extent.last == last)
			return span;

	span = kzalloc(sizeof(*span), GFP_KERNEL_ACCOUNT);
	if (!span)
		return ERR_PTR(-ENOMEM);

	span->extent.first = first;
	span->extent.last = last;
	span->write = write;
	INIT_LIST_HEAD(&span->users);
	/* A job visits the spans that conflict with its own while interrupts are off. */
	if (accelq_span_count(adev, span, 1) > ACCELQ_MAX_OVERLAPS) {
		accelq_span_count(adev, span, -1);
		kfree(span);
		return ERR_PTR(-E2BIG);
	}
	span->contested = span->conflicts;
	accelq_span_check_views(adev, span);

	spin_lock_irq(&adev->lock);
	accelq_extent_insert(&span->extent, &adev->spans[write]);
	spin_unlock_irq(&adev->lock);
	return span;
}

/* Records that a new binding uses some bytes. The caller has set the access's job and region. */
int accelq_access_add(struct accelq_device *adev, struct accelq_access *access, u64 address,
		      u64 size, bool write, struct accelq_reason *why)
{
	struct accelq_span *span;

	INIT_LIST_HEAD(&access->wait_link);
	INIT_LIST_HEAD(&access->waiters);

	mutex_lock(&adev->spans_lock);
	span = accelq_span_get(adev, address, address + size - 1, write);
	if (!IS_ERR(span)) {
		if (write && !list_empty(&span->users))
			accelq_span_contest(adev, span);
		access->span = span;
		list_add(&access->user_link, &span->users);
		assign_bit(access->region, &access->job->viewed, span->viewed);
		if (span->contested)
			accelq_access_contest(adev, access);
	}
	mutex_unlock(&adev->spans_lock);

	if (span == ERR_PTR(-E2BIG))
		return accelq_refuse(
			why, -E2BIG,
			"a range of this buffer would overlap more than %u different ranges of other jobs",
			ACCELQ_MAX_OVERLAPS);
	return PTR_ERR_OR_ZERO(span);
}

void accelq_access_remove(struct accelq_device *adev, struct accelq_access *access)
{
	struct accelq_span *span = access->span;

	if (!span)
		return;

	mutex_lock(&adev->spans_lock);
	list_del(&access->user_link);
	if (list_empty(&span->users)) {
		spin_lock_irq(&adev->lock);
		accelq_extent_remove(&span->extent, &adev->spans[span->write]);
		spin_unlock_irq(&adev->lock);
		accelq_span_count(adev, span, -1);
		kfree(span);
	}
	mutex_unlock(&adev->spans_lock);
}

static void accelq_view_changed(struct accelq_device *adev, const struct accelq_extent *view)
{
	struct accelq_span *span;

	for (int write = 0; write < 2; write++) {
		accelq_for_each_span(span, adev, write, view) {
			accelq_span_check_views(adev, span);
			cond_resched();
		}
	}
}

/* Makes a view cover some more bytes. A view that covers none yet has RB_EMPTY_NODE() set. */
void accelq_view_extend(struct accelq_device *adev, struct accelq_extent *view, u64 address,
			u64 size)
{
	u64 last = address + size - 1;

	mutex_lock(&adev->spans_lock);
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
	mutex_unlock(&adev->spans_lock);
}

void accelq_view_remove(struct accelq_device *adev, struct accelq_extent *view)
{
	mutex_lock(&adev->spans_lock);
	spin_lock_irq(&adev->lock);
	accelq_extent_remove(view, &adev->views);
	spin_unlock_irq(&adev->lock);
	accelq_view_changed(adev, view);
	mutex_unlock(&adev->spans_lock);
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
