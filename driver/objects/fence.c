// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each out-fence has a context of its own, because jobs end in any order, and merging fences keeps
 * only the latest of a context. Each also pins the module, because a sync_file may outlive every
 * open file of the device and still call the fence's operations.
 */
#include <linux/dma-fence.h>
#include <linux/dma-resv.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/sync_file.h>
#include <linux/uaccess.h>

#include "driver/objects/binding.h"
#include "driver/objects/buffer.h"
#include "driver/objects/fence.h"

/**
 * struct accelq_fence - a job's out-fence
 * @base: This is the fence.
 * @lock: This is the lock of @base.
 * @ending: Whoever holds @lock is about to signal the fence.
 * @adev: The job belongs to this device. The pointer is only compared.
 * @job: This is the job while the scheduler has it, and otherwise NULL. The lock of @adev guards
 *	it.
 * @resvs: Each region that the job uses has its buffer's reservation here. They are only compared.
 */
struct accelq_fence {
	struct dma_fence base;
	spinlock_t lock; /* This is the lock of @base. */
	bool ending;
	const struct accelq_device *adev;
	struct accelq_job *job;
	const struct dma_resv *resvs[ACCELQ_MAX_REGIONS];
};

static struct accelq_fence *to_accelq_fence(struct dma_fence *fence)
{
	return container_of(fence, struct accelq_fence, base);
}

/* A caller that gets true goes on to take the lock, and so waits until the fence has signalled. */
static bool accelq_fence_signaled(struct dma_fence *fence)
{
	return READ_ONCE(to_accelq_fence(fence)->ending);
}

static const char *accelq_fence_name(struct dma_fence *fence)
{
	return "accelq";
}

static void accelq_fence_release(struct dma_fence *fence)
{
	/* The module's text is not freed before a grace period has passed. */
	rcu_read_lock();
	dma_fence_free(fence);
	module_put(THIS_MODULE);
	rcu_read_unlock();
}

static const struct dma_fence_ops accelq_fence_ops = {
	.get_driver_name = accelq_fence_name,
	.get_timeline_name = accelq_fence_name,
	.signaled = accelq_fence_signaled,
	.release = accelq_fence_release,
};

void accelq_fence_set_job(struct dma_fence *fence, struct accelq_job *job)
{
	to_accelq_fence(fence)->job = job;
}

/* Returns the job of @adev that has yet to signal @fence, or NULL if there is none. */
struct accelq_job *accelq_fence_job(struct dma_fence *fence, struct accelq_device *adev)
{
	lockdep_assert_held(&adev->lock);

	if (fence->ops != &accelq_fence_ops || to_accelq_fence(fence)->adev != adev)
		return NULL;
	return to_accelq_fence(fence)->job;
}

/* Tells whether @fence is in @resv because its job, on @adev, uses that buffer. */
bool accelq_fence_stands_for_job(struct dma_fence *fence, struct accelq_device *adev,
				 struct dma_resv *resv)
{
	if (fence->ops != &accelq_fence_ops || to_accelq_fence(fence)->adev != adev)
		return false;

	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++)
		if (to_accelq_fence(fence)->resvs[r] == resv)
			return true;
	return false;
}

/*
 * Has @publish store a job's result, and signals its fence under the same lock. So whoever sees the
 * fence signalled finds the result, and whoever has seen the result finds the fence signalled. The
 * callbacks of those who wait run here, and may start jobs.
 */
void accelq_fence_finish(struct accelq_job *job, void (*publish)(struct accelq_job *job))
{
	struct accelq_fence *fence = to_accelq_fence(job->fence);
	unsigned long flags;

	spin_lock_irqsave(&fence->lock, flags);
	if (job->policy.status)
		dma_fence_set_error(&fence->base, job->policy.status);
	WRITE_ONCE(fence->ending, true);
	publish(job);
	dma_fence_signal_locked(&fence->base);
	spin_unlock_irqrestore(&fence->lock, flags);
	dma_fence_put(&fence->base);
}

static struct dma_fence *accelq_fence_create(struct accelq_binding *binding)
{
	struct accelq_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL_ACCOUNT);
	unsigned int r;

	if (!fence)
		return NULL;

	__module_get(THIS_MODULE);
	spin_lock_init(&fence->lock);
	dma_fence_init(&fence->base, &accelq_fence_ops, &fence->lock, dma_fence_context_alloc(1),
		       1);
	fence->adev = binding->obj.client->adev;
	for_each_set_bit(r, &binding->prog->bound, ACCELQ_MAX_REGIONS)
		fence->resvs[r] = binding->buffers[r]->dmabuf->resv;
	return &fence->base;
}

static void accelq_fence_unlock_buffers(struct accelq_out_fence *out)
{
	while (out->num_locked)
		dma_resv_unlock(out->locked[--out->num_locked]);
}

static void accelq_fence_lock_buffers(struct accelq_out_fence *out, struct accelq_binding *binding)
{
	unsigned long left = binding->prog->bound;

	ww_acquire_init(&out->ticket, &reservation_ww_class);
	while (left) {
		struct dma_resv *resv = binding->buffers[__ffs(left)]->dmabuf->resv;
		int err = dma_resv_lock(resv, &out->ticket);

		left &= left - 1;
		if (err == -EDEADLK) {
			accelq_fence_unlock_buffers(out);
			dma_resv_lock_slow(resv, &out->ticket);
			left = binding->prog->bound;
		}
		if (err != -EALREADY)
			out->locked[out->num_locked++] = resv;
	}
	ww_acquire_done(&out->ticket);
}

/* Undoes accelq_fence_begin() for a job that was refused. */
static void accelq_fence_withdraw(struct accelq_out_fence *out)
{
	if (out->sync)
		fput(out->sync->file);
	if (out->fence) {
		/* A buffer may have the fence already. No job spoilt it, so there is no error. */
		set_bit(ACCELQ_FENCE_WITHDRAWN, &out->fence->flags);
		dma_fence_signal(out->fence);
		dma_fence_put(out->fence);
	}
	put_unused_fd(out->fd);
}

/*
 * Makes an out-fence, and locks the reservations of all the job's buffers until accelq_fence_end().
 * To other users of the buffers, reading their fences, adding this one and taking a place among
 * the device's jobs are then one step.
 */
int accelq_fence_begin(struct accelq_out_fence *out, struct accelq_binding *binding,
		       s32 __user *fd_out)
{
	int err;

	*out = (struct accelq_out_fence){ .fd = get_unused_fd_flags(O_CLOEXEC) };
	if (out->fd < 0)
		return out->fd;

	out->fence = accelq_fence_create(binding);
	if (out->fence)
		out->sync = sync_file_create(out->fence);
	err = out->sync ? put_user(out->fd, fd_out) : -ENOMEM;
	if (err)
		accelq_fence_withdraw(out);
	else
		accelq_fence_lock_buffers(out, binding);
	return err;
}

/* Makes the fence an implicit fence of each buffer that the job uses. */
int accelq_fence_publish(struct accelq_out_fence *out, struct accelq_binding *binding)
{
	unsigned int r;
	int err;

	for_each_set_bit(r, &binding->prog->bound, ACCELQ_MAX_REGIONS) {
		err = accelq_resv_add(binding->buffers[r]->dmabuf->resv, out->fence,
				      binding->prog->regions[r].written);
		if (err)
			return err;
	}
	return 0;
}

/* Unlocks the buffers, and gives the client its sync_file if the job was accepted. */
void accelq_fence_end(struct accelq_out_fence *out, bool accepted)
{
	accelq_fence_unlock_buffers(out);
	ww_acquire_fini(&out->ticket);
	if (accepted)
		fd_install(out->fd, out->sync->file);
	else
		accelq_fence_withdraw(out);
}
