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
 * @id: A later range has a greater number, and follows earlier ones that begin at the same byte.
 * @write: The bindings write the range.
 * @users: This lists the accesses of all bindings that use exactly this range in this way.
 * @conflicts: This many other ranges overlap this one, where one of the two is written.
 * @viewed: A view overlaps the range.
 * @contested: Two bindings have conflicted here, so @jobs is kept.
 * @jobs: This holds the accesses of the jobs in flight, in the order of their submission.
 * @passed: This is the latest place from which a job has found nothing to wait for here.
 *
 * accelq_device.lock guards @jobs and @passed, and accelq_device.ranges_lock guards the rest.
 */
struct accelq_range {
	struct accelq_extent extent;
	u64 id;
	bool write;
	struct list_head users;
	unsigned int conflicts;
	bool viewed;
	bool contested;
	struct rb_root jobs;
	u64 passed;
};

/**
 * struct accelq_mark - where a walk through a tree of ranges goes on, even if that range is gone
 * @first: The range begins at this byte.
 * @id: This is the range's number, or 0 to begin the walk.
 */
struct accelq_mark {
	u64 first;
	u64 id;
};

/**
 * struct accelq_access - a binding's use of one of its regions
 * @range: The region's bytes are these. It is NULL until the access is added.
 * @job: This is the binding's job.
 * @region: This is the number of the region.
 * @scratch: The job keeps others away as a writer does, but leaves nothing there for them to read.
 * @user_link: This is in accelq_range.users.
 * @node: This is in accelq_range.jobs while the job is in flight, if the range is contested.
 * @seq: This is the job's place while @node is in that tree, and otherwise 0.
 * @wait_link: This is in the @waiters of an earlier job's access, in accelq_device.woken,
 *	accelq_device.spoilt or accelq_device.failed, or empty.
 * @waiters: This lists the accesses that wait for this one.
 * @at: The walk through the conflicting ranges has come to this one.
 * @past_writers: That walk has left the written ranges for those that are read.
 * @searching: That walk has run out of steps, and waits for nothing.
 * @repair_at: After a failure, the search for the next writer of range @at has come to this one.
 * @until: Readers of the range @at fail if their place is this one or an earlier one.
 *
 * accelq_device.lock guards the fields from @node on.
 */
struct accelq_access {
	struct accelq_range *range;
	struct accelq_job *job;
	unsigned int region;
	bool scratch;
	struct list_head user_link;
	struct rb_node node;
	u64 seq;
	struct list_head wait_link;
	struct list_head waiters;
	struct accelq_mark at;
	bool past_writers;
	bool searching;
	struct accelq_mark repair_at;
	u64 until;
};

int accelq_access_add(struct accelq_device *adev, struct accelq_access *access, u64 address,
		      u64 size, bool write, struct accelq_reason *why);
void accelq_access_remove(struct accelq_device *adev, struct accelq_access *access);
void accelq_access_enter(struct accelq_access *access);

struct accelq_range *accelq_range_from(struct accelq_device *adev, bool write,
				       const struct accelq_extent *over,
				       const struct accelq_mark *mark);
struct accelq_range *accelq_range_next(struct accelq_range *range,
				       const struct accelq_extent *over);

static inline struct accelq_mark accelq_range_mark(const struct accelq_range *range)
{
	return (struct accelq_mark){ range->extent.first, range->id };
}

/* Visits the read or written ranges that overlap an extent. Either lock of the trees will do. */
#define accelq_for_each_range_from(range, adev, write, over, mark)          \
	for ((range) = accelq_range_from(adev, write, over, mark); (range); \
	     (range) = accelq_range_next(range, over))
#define accelq_for_each_range(range, adev, write, over) \
	accelq_for_each_range_from(range, adev, write, over, &(struct accelq_mark){})

void accelq_view_extend(struct accelq_device *adev, struct accelq_extent *view, u64 address,
			u64 size);
void accelq_view_remove(struct accelq_device *adev, struct accelq_extent *view);
bool accelq_view_overlaps(struct accelq_device *adev, u64 address, u64 size);

#endif /* ACCELQ_RANGE_H */
