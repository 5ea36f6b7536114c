/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_RANGE_H
#define ACCELQ_RANGE_H

#include <linux/list.h>
#include <linux/rbtree.h>

struct accelq_device;
struct accelq_job;
struct accelq_reason;

/**
 * struct accelq_extent - a range of bytes, in one of a device's interval trees
 * @node: This is in the tree.
 * @first: This is the bus address of the first byte. Unlike a dma-buf, which V4L2 makes anew for
 *	each export, it is the same for all who use the memory.
 * @last: This is the bus address of the last byte.
 * @subtree_last: The tree keeps this.
 */
struct accelq_extent {
	struct rb_node node;
	u64 first;
	u64 last;
	u64 subtree_last;
};

/**
 * struct accelq_range - a range that bindings read, or one that they write
 * @extent: This is in accelq_device.ranges[@write].
 * @write: The bindings write the range.
 * @users: This lists the accesses of all bindings that use exactly this range in this way.
 * @conflicts: This many other ranges overlap this one, where one of the two is written.
 * @viewed: A view overlaps the range.
 * @contested: Two bindings have conflicted here, so @jobs is kept.
 * @jobs: This holds the accesses of the jobs in flight, in the order of their submission.
 *
 * accelq_device.lock guards @jobs, and accelq_device.ranges_lock guards the rest.
 */
struct accelq_range {
	struct accelq_extent extent;
	bool write;
	struct list_head users;
	unsigned int conflicts;
	bool viewed;
	bool contested;
	struct rb_root jobs;
};

/**
 * struct accelq_access - a binding's use of one of its regions
 * @range: The region's bytes are these. It is NULL until the access is added.
 * @job: This is the binding's job.
 * @region: This is the number of the region.
 * @user_link: This is in accelq_range.users.
 * @node: This is in accelq_range.jobs while the job is in flight, if the range is contested.
 * @wait_link: This is in the @waiters of an earlier job's access, in accelq_device.woken or
 *	accelq_device.spoilt, or empty.
 * @waiters: This lists the accesses that wait for this one.
 *
 * accelq_device.lock guards the fields from @node on.
 */
struct accelq_access {
	struct accelq_range *range;
	struct accelq_job *job;
	unsigned int region;
	struct list_head user_link;
	struct rb_node node;
	struct list_head wait_link;
	struct list_head waiters;
};

int accelq_access_add(struct accelq_device *adev, struct accelq_access *access, u64 address,
		      u64 size, bool write, struct accelq_reason *why);
void accelq_access_remove(struct accelq_device *adev, struct accelq_access *access);
void accelq_access_enter(struct accelq_access *access);

struct accelq_range *accelq_range_first(struct accelq_device *adev, bool write, u64 first,
					u64 last);
struct accelq_range *accelq_range_next(struct accelq_range *range, u64 first, u64 last);

/* Visits the read or written ranges that overlap an extent. Either lock of the trees will do. */
#define accelq_for_each_range(range, adev, write, over)                                       \
	for ((range) = accelq_range_first(adev, write, (over)->first, (over)->last); (range); \
	     (range) = accelq_range_next(range, (over)->first, (over)->last))

void accelq_view_extend(struct accelq_device *adev, struct accelq_extent *view, u64 address,
			u64 size);
void accelq_view_remove(struct accelq_device *adev, struct accelq_extent *view);
bool accelq_view_overlaps(struct accelq_device *adev, u64 address, u64 size);

#endif /* ACCELQ_RANGE_H */
