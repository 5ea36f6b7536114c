/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This file holds every difference between the kernels that the driver builds for, and probes.c
 * chooses among them. Where it can, it gives an older kernel the newest one's interface, under the
 * newest one's names.
 */
#ifndef ACCELQ_COMPAT_H
#define ACCELQ_COMPAT_H

#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/eventfd.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "driver/base/probes.h"

#ifndef CONFIG_SYNC_FILE
#error "accelq needs a kernel with CONFIG_SYNC_FILE, which also enables dma-buf"
#endif

#ifndef SSIZE_MAX
#define SSIZE_MAX ((ssize_t)(SIZE_MAX >> 1))
#endif

/* MODULE_IMPORT_NS() takes a string in some kernels, and makes one in others. */
#define ACCELQ_IMPORT_NS(name) MODULE_INFO(import_ns, name)

#ifdef NO_ZONE_CMA_PAGES
/* Such a kernel does not tell, so this is only an upper bound. */
static inline unsigned long zone_cma_pages(struct zone *zone)
{
	return zone_managed_pages(zone);
}
#endif

#ifdef NO_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifdef NO_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock_id, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock_id, mode);
	timer->function = function;
}
#endif

#ifdef HAVE_EVENTFD_SIGNAL_COUNT
#define eventfd_signal(ctx) eventfd_signal(ctx, 1)
#endif

/*
 * dma-buf
 */

/* In these kernels the plain functions take the lock, if the exporter wants it. */
#ifdef NO_DMA_BUF_MAP_UNLOCKED
#define dma_buf_map_attachment_unlocked dma_buf_map_attachment
#define dma_buf_unmap_attachment_unlocked dma_buf_unmap_attachment
#endif

#ifdef HAVE_VMAP_DMA_BUF_MAP
#define iosys_map dma_buf_map
#define iosys_map_set_vaddr dma_buf_map_set_vaddr
#endif

/* This tells whether dma_buf_ops.vmap fills in a map, instead of returning the address. */
#ifdef HAVE_VMAP_POINTER
#define ACCELQ_HAS_VMAP_MAP 0
#else
#define ACCELQ_HAS_VMAP_MAP 1
#endif

/*
 * Implicit fences
 *
 * accelq_resv_for_each() calls @fn, which may sleep, with each unsignalled fence that a reader or a
 * writer must wait for, and stops at its first error. @locked tells it whether the caller holds
 * @resv's lock, which accelq_resv_add() needs. accelq_resv_replaces() tells whether a writer's
 * fence would take the place of @fence, and so promise to signal after it.
 */

/*
 * This bit of dma_fence.flags marks a fence that signals with no error, but whose job was refused.
 */
#define ACCELQ_FENCE_WITHDRAWN DMA_FENCE_FLAG_USER_BITS

typedef int accelq_fence_fn(struct dma_fence *fence, bool write, void *data);

#ifdef HAVE_DMA_RESV_USAGE
static __always_inline int accelq_resv_for_each(struct dma_resv *resv, bool write, bool locked,
						accelq_fence_fn *fn, void *data)
{
	struct dma_resv_iter cursor;
	struct dma_fence *fence;
	int err = 0;

	if (!rcu_access_pointer(resv->fences))
		return 0;

	dma_resv_iter_begin(&cursor, resv, dma_resv_usage_rw(write));
	dma_resv_for_each_fence_unlocked(&cursor, fence) {
		err = fn(fence, write, data);
		if (err)
			break;
	}
	dma_resv_iter_end(&cursor);
	return err;
}

static inline bool accelq_resv_replaces(struct dma_resv *resv, struct dma_fence *fence)
{
	return false;
}

static inline int accelq_resv_add(struct dma_resv *resv, struct dma_fence *fence, bool write)
{
	int err = dma_resv_reserve_fences(resv, 1);

	if (!err)
		dma_resv_add_fence(resv, fence, write ? DMA_RESV_USAGE_WRITE : DMA_RESV_USAGE_READ);
	return err;
}
#else
static inline u32 accelq_resv_num_shared(struct dma_resv *resv)
{
	struct dma_resv_list *list = rcu_dereference_protected(resv->fence, dma_resv_held(resv));

	return list ? list->shared_count : 0;
}

/* Fence 0 is the exclusive one, and the shared ones follow. Returns NULL if it has signalled. */
static inline struct dma_fence *accelq_resv_pending(struct dma_resv *resv, u32 i)
{
	struct dma_resv_list *list = rcu_dereference_protected(resv->fence, dma_resv_held(resv));
	struct dma_fence *fence = rcu_dereference_protected(
		*(i ? &list->shared[i - 1] : &resv->fence_excl), dma_resv_held(resv));

	return fence && !dma_fence_is_signaled(fence) ? fence : NULL;
}

/* If the last writer never ran, an earlier one may still be among the shared fences. */
static inline bool accelq_resv_gave_up(struct dma_resv *resv)
{
	struct dma_fence *writer = rcu_dereference_protected(resv->fence_excl, dma_resv_held(resv));

	return writer && (writer->error || test_bit(ACCELQ_FENCE_WITHDRAWN, &writer->flags));
}

static inline bool accelq_resv_replaces(struct dma_resv *resv, struct dma_fence *fence)
{
	return fence == rcu_access_pointer(resv->fence_excl);
}

static inline int accelq_resv_for_each(struct dma_resv *resv, bool write, bool locked,
				       accelq_fence_fn *fn, void *data)
{
	int err = 0;
	u32 last;

	if (!rcu_access_pointer(resv->fence_excl) && !rcu_access_pointer(resv->fence))
		return 0;

	if (!locked)
		dma_resv_lock(resv, NULL);
	last = write || accelq_resv_gave_up(resv) ? accelq_resv_num_shared(resv) : 0;
	for (u32 i = 0; !err && i <= last; i++) {
		struct dma_fence *fence = accelq_resv_pending(resv, i);

		/* A writer's fence may be among the shared ones too. */
		if (fence && (!i || fence != rcu_access_pointer(resv->fence_excl)))
			err = fn(fence, write, data);
	}
	if (!locked)
		dma_resv_unlock(resv);
	return err;
}

/*
 * An exclusive fence replaces all others, on the promise that it signals after them. A job that is
 * cancelled breaks that promise, so the others come back as shared fences. Some waiters then look
 * at the shared fences alone, so ours joins them.
 */
static inline int accelq_resv_add_writer(struct dma_resv *resv, struct dma_fence *fence)
{
	u32 last = accelq_resv_num_shared(resv), kept = 0;
	struct dma_fence **others;
	int err;

	others = kvmalloc_array(last + 1, sizeof(*others), GFP_KERNEL);
	err = others ? dma_resv_reserve_shared(resv, 2) : -ENOMEM;
	if (err)
		goto free;

	/* Reserving may have dropped those that had signalled. */
	last = accelq_resv_num_shared(resv);
	for (u32 i = 0; i <= last; i++) {
		others[kept] = dma_fence_get(accelq_resv_pending(resv, i));
		kept += !!others[kept];
	}

	dma_resv_add_excl_fence(resv, fence);
	if (kept)
		dma_resv_add_shared_fence(resv, fence);
	/* The oldest goes first, because each replaces any other fence of its context. */
	for (u32 i = 0; i < kept; i++) {
		dma_resv_add_shared_fence(resv, others[i]);
		dma_fence_put(others[i]);
	}
free:
	kvfree(others);
	return err;
}

static inline int accelq_resv_add(struct dma_resv *resv, struct dma_fence *fence, bool write)
{
	struct dma_fence *writer = accelq_resv_pending(resv, 0);
	int err;

	if (write)
		return accelq_resv_add_writer(resv, fence);

	err = dma_resv_reserve_shared(resv, 2);
	if (err)
		return err;

	/*
	 * A cancelled reader signals before the writer that it waited for. That writer therefore
	 * joins the shared fences, unless a later fence of its context stands for it there.
	 */
	for (u32 i = accelq_resv_num_shared(resv); writer && i; i--) {
		struct dma_fence *shared = accelq_resv_pending(resv, i);

		if (shared && shared->context == writer->context)
			writer = NULL;
	}
	if (writer)
		dma_resv_add_shared_fence(resv, writer);
	dma_resv_add_shared_fence(resv, fence);
	return 0;
}
#endif

/*
 * io_uring
 */

#ifdef NO_URING_CMD
#define ACCELQ_HAS_URING_CMD 0
#else
#define ACCELQ_HAS_URING_CMD 1

#ifdef HAVE_URING_CMD_HEADER
#include <linux/io_uring/cmd.h>
#else
#include <linux/io_uring.h>
#include <linux/io_uring_types.h>
#endif

static inline const void *accelq_uring_cmd_payload(struct io_uring_cmd *cmd)
{
#ifdef HAVE_URING_CMD_SQE
	return cmd->sqe->cmd;
#else
	return cmd->cmd;
#endif
}

#if defined(HAVE_URING_DONE_RES2_FLAGS)
#define io_uring_cmd_done(cmd, ret, issue_flags) io_uring_cmd_done(cmd, ret, 0, issue_flags)
#elif defined(HAVE_URING_DONE_RES2)
#define io_uring_cmd_done(cmd, ret, issue_flags) \
	((void)(issue_flags), io_uring_cmd_done(cmd, ret, 0))
#endif

/* Defines @name, for io_uring_cmd_complete_in_task(), around function(cmd, issue_flags). */
#if defined(HAVE_URING_WORK_REQ)
#define ACCELQ_DEFINE_URING_WORK(name, function)                                         \
	static void name(struct io_tw_req req, io_tw_token_t tw)                         \
	{                                                                                \
		function(io_uring_cmd_from_tw(req), IO_URING_CMD_TASK_WORK_ISSUE_FLAGS); \
	}
#elif defined(HAVE_URING_WORK_CMD_FLAGS)
#define ACCELQ_DEFINE_URING_WORK(name, function)                             \
	static void name(struct io_uring_cmd *cmd, unsigned int issue_flags) \
	{                                                                    \
		function(cmd, issue_flags);                                  \
	}
#else
#define ACCELQ_DEFINE_URING_WORK(name, function)    \
	static void name(struct io_uring_cmd *cmd)  \
	{                                           \
		function(cmd, IO_URING_F_UNLOCKED); \
	}
#endif

#ifdef HAVE_URING_CANCEL_HOOK
#define ACCELQ_HAS_URING_CANCEL 1

static inline bool accelq_uring_cmd_abandoned(struct io_uring_cmd *cmd)
{
	return false;
}
#else
#define ACCELQ_HAS_URING_CANCEL 0
#define IO_URING_F_CANCEL 0

static inline void io_uring_cmd_mark_cancelable(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
}

#ifdef HAVE_URING_TASK_IN_IDLE
#define accelq_in_cancel in_idle
#else
#define accelq_in_cancel in_cancel
#endif

/*
 * Tells whether io_uring is waiting for a request that it has no way to cancel. That is so when the
 * ring is closing, or its task is in an exec, or is a polling thread that was killed. Other threads
 * that exit wait for nothing, and their process may still want their jobs.
 *
 * The request must not have completed. Until then it holds its ring, its task and the task's state.
 */
static inline bool accelq_uring_cmd_abandoned(struct io_uring_cmd *cmd)
{
	struct io_kiocb *req = cmd_to_io_kiocb(cmd);
	struct task_struct *task = req->task;
	/* A stale value only delays the answer until the next sweep. */
	bool in_exec = data_race(task->in_execve + 0);

	return percpu_ref_is_dying(&req->ctx->refs) ||
	       (atomic_read(&task->io_uring->accelq_in_cancel) &&
		(in_exec || (READ_ONCE(task->flags) & PF_IO_WORKER)));
}
#endif
#endif /* NO_URING_CMD */

#endif /* ACCELQ_COMPAT_H */
