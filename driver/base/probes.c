// SPDX-License-Identifier: GPL-2.0-only
/*
 * These probes tell compat.h what the kernel offers. Stable and vendor kernels take backports, so
 * a version number tells nothing.
 *
 * Each PROBE_ block lists the forms that an interface has had. Kbuild compiles them in turn, and
 * defines the name of the first that compiles in probes.h. No form is a default: each proves itself
 * and rules out the others, so a broken compiler or an unknown form stops the build. Warnings are
 * off, and so a form must fail with an error.
 */
#include <linux/build_bug.h>
#include <linux/kernel.h>

#define HAS_TYPE(thing, ...) static_assert(__builtin_types_compatible_p(typeof(thing), __VA_ARGS__))
/* This clashes with a function or an enumerator of that name. */
#define LACKS(name) static char name

/* compat.h cannot ask this itself, because sparse does not know the operator. */
#if __has_include("linux/io_uring/cmd.h")
#define CMD_HEADER_EXISTS 1
#else
#define CMD_HEADER_EXISTS 0
#endif

#ifdef NO_URING_CMD
#ifdef CONFIG_IO_URING
#include <uapi/linux/io_uring.h>
LACKS(IORING_OP_URING_CMD);
#endif
#elif defined(PROBE_URING_PAYLOAD) || defined(PROBE_URING_DONE) || \
	defined(PROBE_URING_TASK_WORK) || defined(PROBE_URING_CANCEL)
#ifndef CONFIG_IO_URING
#error "the headers hold only stubs"
#endif
#if CMD_HEADER_EXISTS
#include <linux/io_uring/cmd.h>
#else
#include <linux/io_uring.h>
#endif
#endif

#ifdef PROBE_EVENTFD_SIGNAL
#include <linux/eventfd.h>
#if defined(NO_EVENTFD_SIGNAL_COUNT)
static_assert(sizeof((eventfd_signal(NULL), 1)));
#elif defined(HAVE_EVENTFD_SIGNAL_COUNT)
static_assert(sizeof((eventfd_signal(NULL, 1), 1)));
#endif
#endif

#ifdef PROBE_URING_HEADER
#if defined(HAVE_URING_CMD_HEADER)
static_assert(CMD_HEADER_EXISTS);
#elif defined(NO_URING_CMD_HEADER)
static_assert(!CMD_HEADER_EXISTS);
#endif
#endif

#ifdef PROBE_URING_PAYLOAD
#if defined(NO_URING_CMD)
#elif defined(HAVE_URING_CMD_SQE)
HAS_TYPE(typeof_member(struct io_uring_cmd, sqe), const struct io_uring_sqe *);
#elif defined(HAVE_URING_CMD_PAYLOAD)
HAS_TYPE(typeof_member(struct io_uring_cmd, cmd), const void *);
#endif
#endif

#ifdef PROBE_URING_DONE
#if defined(NO_URING_CMD)
#elif defined(HAVE_URING_DONE_RES2_FLAGS)
static_assert(sizeof(typeof(io_uring_cmd_done(NULL, 0, 0, 0)) *));
#elif defined(HAVE_URING_DONE_FLAGS)
HAS_TYPE(io_uring_cmd_done, void(struct io_uring_cmd *, s32, unsigned int));
#elif defined(HAVE_URING_DONE_RES2)
HAS_TYPE(io_uring_cmd_done, void(struct io_uring_cmd *, ssize_t, ssize_t));
#endif
#endif

#ifdef PROBE_URING_TASK_WORK
#define TAKES(...) \
	HAS_TYPE(io_uring_cmd_complete_in_task, void(struct io_uring_cmd *, void (*)(__VA_ARGS__)))
#if defined(NO_URING_CMD)
#elif defined(HAVE_URING_WORK_CMD_FLAGS)
TAKES(struct io_uring_cmd *, unsigned int);
#elif defined(HAVE_URING_WORK_REQ)
TAKES(struct io_tw_req, io_tw_token_t);
#elif defined(HAVE_URING_WORK_CMD)
TAKES(struct io_uring_cmd *);
#endif
#endif

#ifdef PROBE_URING_CANCEL
#if defined(NO_URING_CMD)
#elif defined(HAVE_URING_CANCEL_HOOK)
HAS_TYPE(io_uring_cmd_mark_cancelable, void(struct io_uring_cmd *, unsigned int));
#elif defined(HAVE_URING_TASK_IN_CANCEL)
#include <linux/io_uring_types.h>
LACKS(io_uring_cmd_mark_cancelable);
HAS_TYPE(typeof_member(struct io_uring_task, in_cancel), atomic_t);
#elif defined(HAVE_URING_TASK_IN_IDLE)
#include <linux/io_uring_types.h>
LACKS(io_uring_cmd_mark_cancelable);
HAS_TYPE(typeof_member(struct io_uring_task, in_idle), atomic_t);
#endif
#endif

#ifdef PROBE_DMA_BUF_MAP
#include <linux/dma-buf.h>
#if defined(HAVE_DMA_BUF_MAP_UNLOCKED)
HAS_TYPE(dma_buf_map_attachment_unlocked, typeof(dma_buf_map_attachment));
#elif defined(NO_DMA_BUF_MAP_UNLOCKED)
LACKS(dma_buf_map_attachment_unlocked);
#endif
#endif

#ifdef PROBE_DMA_BUF_VMAP
#include <linux/dma-buf.h>
#if defined(HAVE_VMAP_IOSYS_MAP)
HAS_TYPE(typeof_member(struct dma_buf_ops, vmap), int (*)(struct dma_buf *, struct iosys_map *));
#elif defined(HAVE_VMAP_DMA_BUF_MAP)
HAS_TYPE(typeof_member(struct dma_buf_ops, vmap), int (*)(struct dma_buf *, struct dma_buf_map *));
#elif defined(HAVE_VMAP_POINTER)
HAS_TYPE(typeof_member(struct dma_buf_ops, vmap), void *(*)(struct dma_buf *));
#endif
#endif

#ifdef PROBE_DMA_RESV
#include <linux/dma-resv.h>
#if defined(HAVE_DMA_RESV_USAGE)
HAS_TYPE(dma_resv_add_fence, void(struct dma_resv *, struct dma_fence *, enum dma_resv_usage));
#elif defined(HAVE_DMA_RESV_EXCLUSIVE)
HAS_TYPE(dma_resv_add_excl_fence, void(struct dma_resv *, struct dma_fence *));
#endif
#endif

#ifdef PROBE_VM_FLAGS
#include <linux/mm.h>
#if defined(HAVE_VM_FLAGS_SET)
HAS_TYPE(vm_flags_set, typeof(vm_flags_clear));
#elif defined(NO_VM_FLAGS_SET)
LACKS(vm_flags_set);
#endif
#endif

#ifdef PROBE_HRTIMER
#include <linux/hrtimer.h>
#if defined(HAVE_HRTIMER_SETUP)
HAS_TYPE(hrtimer_setup, void(struct hrtimer *, enum hrtimer_restart (*)(struct hrtimer *),
			     clockid_t, enum hrtimer_mode));
#elif defined(NO_HRTIMER_SETUP)
LACKS(hrtimer_setup);
#endif
#endif

#ifdef PROBE_CMA_PAGES
#include <linux/mmzone.h>
#if defined(HAVE_ZONE_CMA_PAGES)
HAS_TYPE(zone_cma_pages, unsigned long(struct zone *));
#elif defined(NO_ZONE_CMA_PAGES)
LACKS(zone_cma_pages);
#endif
#endif
