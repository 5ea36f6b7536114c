// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job's dependencies are the fences that hold it back and the deadlines that end it early.
 * A job that has neither allocates nothing here.
 */
#include <linux/dma-fence.h>
#include <linux/dma-resv.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/sync_file.h>
#include <linux/uaccess.h>

#include "driver/base/user.h"
#include "driver/objects/binding.h"
#include "driver/objects/buffer.h"
#include "driver/objects/deps.h"
#include "driver/objects/fence.h"
#include "driver/objects/workspace.h"

/* Each range of priorities has its own quota, so that background work cannot use up another's. */
static atomic64_t *accelq_deps_quota(struct accelq_binding *binding)
{
	unsigned int priority = accelq_policy_priority(&binding->job.ws->queue->policy);
	unsigned int range = (priority >= ACCELQ_PRIO_DEFAULT) + (priority > ACCELQ_PRIO_DEFAULT) +
			     (priority >= ACCELQ_PRIO_URGENT) + (priority >= ACCELQ_PRIO_CRITICAL);

	return &binding->prog->mem.user->waits[range];
}

static struct accelq_deps *accelq_deps_get(struct accelq_binding *binding)
{
	struct accelq_deps *deps = binding->job.deps;

	if (deps)
		return deps;

	deps = kzalloc(sizeof(*deps), GFP_KERNEL_ACCOUNT);
	if (!deps)
		return NULL;

	deps->adev = binding->obj.client->adev;
	deps->job = &binding->job;
	deps->quota = accelq_deps_quota(binding);
	deps->expiry_ns = KTIME_MAX;
	deps->limit_ns = KTIME_MAX;
	binding->job.deps = deps;
	return deps;
}

/* Waits are limited because one fence or one instant can fire them all, with interrupts off. */
static int accelq_deps_charge(struct accelq_deps *deps)
{
	if (!deps)
		return -ENOMEM;
	if (!accelq_user_charge(deps->quota, 1, ACCELQ_MAX_USER_WAITS))
		return -EDQUOT;

	deps->waits++;
	return 0;
}

static int accelq_deps_add(struct accelq_binding *binding, struct dma_fence *fence, bool fatal)
{
	struct accelq_deps *deps = accelq_deps_get(binding);
	int err = accelq_deps_charge(deps);
	struct accelq_dep *fences;

	if (err)
		return err;

	fences = krealloc(deps->fences, roundup_pow_of_two(deps->num_fences + 1) * sizeof(*fences),
			  GFP_KERNEL_ACCOUNT);
	if (!fences)
		return -ENOMEM;

	deps->fences = fences;
	fences[deps->num_fences++] =
		(struct accelq_dep){ .fence = dma_fence_get(fence), .deps = deps, .fatal = fatal };
	return 0;
}

static int accelq_deps_add_explicit(struct accelq_binding *binding,
				    const struct accelq_job_desc *desc)
{
	s32 __user *fds = u64_to_user_ptr(desc->in_fences);
	struct dma_fence *fence;
	unsigned int i;
	int fd, err;

	if (desc->num_in_fences > ACCELQ_MAX_IN_FENCES)
		return -E2BIG;

	for (i = 0; i < desc->num_in_fences; i++) {
		if (get_user(fd, fds + i))
			return -EFAULT;

		fence = sync_file_get_fence(fd);
		if (!fence)
			return -EBADF;

		err = accelq_deps_add(binding, fence, true);
		dma_fence_put(fence);
		if (err)
			return err;
	}
	return 0;
}

struct accelq_deps_search {
	struct accelq_binding *binding;
	struct dma_resv *resv;
	bool fenced;
};

static int accelq_deps_add_user_of_buffer(struct dma_fence *fence, bool write, void *data)
{
	const struct accelq_deps_search *search = data;

	/* Jobs of one device are ordered by their bytes, which is finer and takes no quota. */
	if (accelq_fence_stands_for_job(fence, search->binding->obj.client->adev, search->resv) &&
	    !(search->fenced && write && accelq_resv_replaces(search->resv, fence)))
		return 0;
	/* Only a job that reads the buffer minds if an earlier one has failed. */
	return accelq_deps_add(search->binding, fence, !write);
}

/*
 * Adds the fences that the job's buffers have. A job that is @fenced will add its own, so its
 * caller holds the buffers' reservations.
 */
int accelq_deps_add_implicit(struct accelq_binding *binding, bool fenced)
{
	struct accelq_deps_search search = { .binding = binding, .fenced = fenced };
	unsigned long regions;
	int err = 0;

	for (regions = binding->prog->bound; regions && !err; regions &= regions - 1) {
		unsigned int r = __ffs(regions);

		search.resv = binding->buffers[r]->dmabuf->resv;
		err = accelq_resv_for_each(search.resv, binding->prog->regions[r].written, fenced,
					   accelq_deps_add_user_of_buffer, &search);
	}
	return err;
}

static int accelq_deps_set_deadlines(struct accelq_binding *binding,
				     const struct accelq_job_desc *desc)
{
	struct accelq_deps *deps = accelq_deps_get(binding);
	int err = accelq_deps_charge(deps);

	if (err)
		return err;

	if (desc->expiry_ns)
		deps->expiry_ns = min_t(u64, desc->expiry_ns, KTIME_MAX);
	if (desc->flags & ACCELQ_JOB_OUT_FENCE) {
		deps->timeout_ns = (u64)READ_ONCE(deps->adev->fence_timeout_ms) * NSEC_PER_MSEC;
		deps->limit_ns = ktime_get() + deps->timeout_ns;
	}
	return 0;
}

/*
 * Finds the in-fences and deadlines of a claimed job, and sets job->deps if there are any. The
 * caller must destroy job->deps after an error too.
 */
int accelq_deps_collect(struct accelq_binding *binding, const struct accelq_job_desc *desc)
{
	int err;

	err = accelq_deps_add_explicit(binding, desc);
	if (!err && (desc->expiry_ns || (desc->flags & ACCELQ_JOB_OUT_FENCE)))
		err = accelq_deps_set_deadlines(binding, desc);
	return err;
}

/* Starts the deadlines of a job that has reached the scheduler. Returns the job's error, or 0. */
int accelq_deps_arm(struct accelq_job *job, u64 now)
{
	struct accelq_deps *deps = job->deps;
	ktime_t first = min(deps->expiry_ns, deps->limit_ns);

	lockdep_assert_held(&deps->adev->lock);

	if (deps->status)
		return deps->status;
	if (deps->expiry_ns <= now)
		return -ESTALE;

	if (first != KTIME_MAX)
		hrtimer_start(&deps->timer, first, HRTIMER_MODE_ABS);
	deps->passed = !deps->pending;
	return 0;
}

/*
 * Only a job whose fences have all signalled can end in an interrupt, and for such a job this takes
 * no fence's lock.
 */
void accelq_deps_destroy(struct accelq_job *job)
{
	struct accelq_deps *deps = job->deps;
	unsigned int i;

	if (deps->listening)
		hrtimer_cancel(&deps->timer);
	for (i = 0; i < deps->num_fences; i++) {
		if (deps->listening && !deps->passed)
			dma_fence_remove_callback(deps->fences[i].fence, &deps->fences[i].cb);
		dma_fence_put(deps->fences[i].fence);
	}
	atomic64_sub(deps->waits, deps->quota);
	kfree(deps->fences);
	kfree(deps);
	job->deps = NULL;
}
