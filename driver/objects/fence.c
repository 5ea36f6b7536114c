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

struct accelq_fence {
	struct dma_fence base;
	spinlock_t lock; /* This is the lock of @base. */
};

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
	.release = accelq_fence_release,
};

/* Makes @fence an implicit fence of each buffer that the job uses. */
static int accelq_fence_publish(struct dma_fence *fence, struct accelq_binding *binding)
{
	unsigned int r;
	int err;

	for_each_set_bit(r, &binding->prog->bound, ACCELQ_MAX_REGIONS) {
		struct dma_resv *resv = binding->buffers[r]->dmabuf->resv;

		dma_resv_lock(resv, NULL);
		err = accelq_resv_add(resv, fence, binding->prog->regions[r].written);
		dma_resv_unlock(resv);
		if (err)
			return err;
	}
	return 0;
}

static int accelq_fence_install(struct dma_fence *fence, struct accelq_binding *binding,
				s32 __user *fd_out)
{
	struct sync_file *sync;
	int fd, err;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;

	sync = sync_file_create(fence);
	if (!sync) {
		err = -ENOMEM;
		goto put_fd;
	}

	err = put_user(fd, fd_out) ?: accelq_fence_publish(fence, binding);
	if (err)
		goto put_file;

	fd_install(fd, sync->file);
	return 0;

put_file:
	fput(sync->file);
put_fd:
	put_unused_fd(fd);
	return err;
}

/* Gives the client a sync_file, so nothing may refuse the job afterwards. */
struct dma_fence *accelq_fence_create(struct accelq_binding *binding, s32 __user *fd_out)
{
	struct accelq_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL_ACCOUNT);
	int err;

	if (!fence)
		return ERR_PTR(-ENOMEM);

	__module_get(THIS_MODULE);
	spin_lock_init(&fence->lock);
	dma_fence_init(&fence->base, &accelq_fence_ops, &fence->lock, dma_fence_context_alloc(1),
		       1);

	err = accelq_fence_install(&fence->base, binding, fd_out);
	if (err) {
		/*
		 * A buffer may have the fence already. No job has spoilt it, so there is no error.
		 */
		set_bit(ACCELQ_FENCE_WITHDRAWN, &fence->base.flags);
		accelq_fence_finish(&fence->base, 0);
		return ERR_PTR(err);
	}
	return &fence->base;
}

/* Runs the callbacks of whoever waits, which may start jobs: call it with no lock held. */
void accelq_fence_finish(struct dma_fence *fence, int status)
{
	if (status)
		dma_fence_set_error(fence, status);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}
