/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The kernel ABI of /dev/accelqN.
 *
 * Rules for growth: fields have fixed widths and natural alignment, pointers
 * travel as __u64, padding is explicit and must be zero, and unknown flags are
 * refused. New fields go at the end of a structure, and zero in them means the
 * old behaviour, so the driver accepts shorter and zero-extended structures.
 *
 * An ioctl that creates an object returns its handle. Handles are positive,
 * belong to the open file, and end with ACCELQ_IOCTL_DESTROY or with the file.
 * An object lives on while another object or a job needs it.
 *
 * A structure that starts with @reason may point it at ACCELQ_REASON_SIZE
 * bytes, where a failed request leaves one NUL-terminated line on the cause.
 *
 * Once the device is gone, requests fail and jobs complete with ENODEV; DESTROY,
 * SYNC, CANCEL, WAIT and REAP keep working. Times are CLOCK_MONOTONIC nanoseconds.
 */
#ifndef _UAPI_ACCELQ_H
#define _UAPI_ACCELQ_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define ACCELQ_MAX_CORES 4
#define ACCELQ_MAX_REGIONS 8
#define ACCELQ_REASON_SIZE 200

/* Objects an open file, and so its jobs in flight too. Past it: ENOSPC. */
#define ACCELQ_MAX_HANDLES 16384
/* A program's calls, its code with every start on a 4 KiB boundary, and its time: E2BIG. */
#define ACCELQ_MAX_CALLS 65536
#define ACCELQ_MAX_CODE_SIZE (128 << 20)
#define ACCELQ_MAX_PROGRAM_MS 10000

/* A user's processes that have queues, counted at each priority: EDQUOT. */
#define ACCELQ_MAX_USER_SHARES 256
/* Fences that a user's jobs in flight wait for, plus those jobs that have a deadline: EDQUOT. */
#define ACCELQ_MAX_USER_WAITS 1024

/* Priorities below ACCELQ_PRIO_URGENT order waiting jobs and never preempt. */
#define ACCELQ_PRIO_DEFAULT 128
#define ACCELQ_PRIO_URGENT 254
#define ACCELQ_PRIO_CRITICAL 255

/* On-chip memory survives from one start to the next, so calls may have stubs. */
#define ACCELQ_INFO_STUBS 0x1
/* Jobs may come through IORING_OP_URING_CMD. */
#define ACCELQ_INFO_URING_CMD 0x2

/**
 * struct accelq_info_args - what ACCELQ_IOCTL_INFO reports
 * @fingerprint: the hardware's identity, as its compiler knows it
 * @num_cores: cores in the device
 * @online_cores: mask of those that take jobs
 * @clock_mhz: the clock that turns estimated cycles into time
 * @call_limit_us: the most that a call plus its save stub, or a restore stub, may take
 * @flags: ACCELQ_INFO_*
 * @pad: zero
 */
struct accelq_info_args {
	__u64 fingerprint;
	__u32 num_cores;
	__u32 online_cores;
	__u32 clock_mhz;
	__u32 call_limit_us;
	__u32 flags;
	__u32 pad;
};

/**
 * struct accelq_alloc_args - ACCELQ_IOCTL_ALLOC, which returns a dma-buf fd
 * @reason: see above
 * @size: bytes, rounded up to pages
 *
 * The memory is zeroed, contiguous and mapped cached. The fd is close-on-exec.
 * EDQUOT: past the user's limit. ENOMEM: no contiguous memory of that size.
 */
struct accelq_alloc_args {
	__u64 reason;
	__u64 size;
};

/**
 * struct accelq_attach_args - ACCELQ_IOCTL_ATTACH, which creates a buffer
 * @reason: see above
 * @fd: a dma-buf from any exporter, contiguous as the device sees it
 * @pad: zero
 *
 * The fd may be closed afterwards; ACCELQ_IOCTL_EXPORT returns a new one.
 */
struct accelq_attach_args {
	__u64 reason;
	__s32 fd;
	__u32 pad;
};

#define ACCELQ_SYNC_FOR_DEVICE 1
#define ACCELQ_SYNC_FOR_CPU 2

/**
 * struct accelq_sync_args - ACCELQ_IOCTL_SYNC, cache maintenance on part of a buffer
 * @buffer: its handle
 * @direction: ACCELQ_SYNC_FOR_DEVICE after the CPU wrote, ACCELQ_SYNC_FOR_CPU before it reads
 * @offset: first byte
 * @size: bytes. Another driver's buffer is synced whole, by its exporter.
 */
struct accelq_sync_args {
	__u32 buffer;
	__u32 direction;
	__u64 offset;
	__u64 size;
};

/**
 * struct accelq_code_desc - the instructions of one start
 * @data: where they are; the driver takes a copy
 * @size: bytes, or 0 for a stub that has nothing to do
 * @pad: zero
 */
struct accelq_code_desc {
	__u64 data;
	__u32 size;
	__u32 pad;
};

/**
 * struct accelq_call_desc - one call of a program's cut form
 * @restore: runs before @run if the job has left its core since the call before
 * @run: the call
 * @save: runs after @run if the job is to leave its core
 */
struct accelq_call_desc {
	struct accelq_code_desc restore;
	struct accelq_code_desc run;
	struct accelq_code_desc save;
};

#define ACCELQ_REGION_NONE 0
#define ACCELQ_REGION_CONST 1 /* read-only, copied from @data */
#define ACCELQ_REGION_SCRATCH 2 /* workspace or spill area, from ACCELQ_IOCTL_RESERVE */
#define ACCELQ_REGION_INPUT 3 /* read-only, from a binding */
#define ACCELQ_REGION_OUTPUT 4 /* read and written, from a binding */

/**
 * struct accelq_region_desc - what stands behind one base address
 * @data: the contents of a constant region, otherwise zero
 * @size: bytes
 * @kind: ACCELQ_REGION_*
 */
struct accelq_region_desc {
	__u64 data;
	__u32 size;
	__u32 kind;
};

/**
 * struct accelq_load_args - ACCELQ_IOCTL_LOAD, which verifies and creates a program
 * @reason: see above; names the start and the instruction that was refused
 * @whole: the uncut stream, run where nothing could preempt it
 * @calls: array of struct accelq_call_desc, run everywhere else
 * @num_calls: its length, or 0 if @whole is short enough to be the only call
 * @pad: zero
 * @regions: by base address number
 *
 * ENOEXEC: the verifier refused the code. E2BIG: past a limit of size or time.
 */
struct accelq_load_args {
	__u64 reason;
	struct accelq_code_desc whole;
	__u64 calls;
	__u32 num_calls;
	__u32 pad;
	struct accelq_region_desc regions[ACCELQ_MAX_REGIONS];
};

/**
 * struct accelq_queue_args - ACCELQ_IOCTL_QUEUE, which creates a queue
 * @reason: see above
 * @priority: 0 to 255. Above ACCELQ_PRIO_DEFAULT needs CAP_SYS_NICE or an RLIMIT_RTPRIO.
 * @cores: mask of the cores that may run its jobs, or 0 for all
 *
 * Returns once no uncut job that the queue could have preempted is running.
 * Destroying a queue cancels its jobs.
 */
struct accelq_queue_args {
	__u64 reason;
	__u32 priority;
	__u32 cores;
};

/**
 * struct accelq_reserve_args - ACCELQ_IOCTL_RESERVE, which creates a workspace
 * @reason: see above
 * @queue: its handle
 * @program: its handle
 *
 * A queue takes a program's jobs only while the pair has a workspace: one set of
 * scratch regions for each of the queue's cores. EEXIST if it has one already.
 */
struct accelq_reserve_args {
	__u64 reason;
	__u32 queue;
	__u32 program;
};

/**
 * struct accelq_range_desc - the part of a buffer that stands behind a region
 * @buffer: its handle; 0, with all else, for a region that is no input or output
 * @region_offset: the byte of the region at which the range starts
 * @offset: the range's first byte in the buffer
 * @size: bytes; the range must cover all that the program uses of the region
 */
struct accelq_range_desc {
	__u32 buffer;
	__u32 region_offset;
	__u64 offset;
	__u64 size;
};

/**
 * struct accelq_bind_args - ACCELQ_IOCTL_BIND, which creates a binding
 * @reason: see above
 * @program: its handle
 * @pad: zero
 * @ranges: by region. One that the program writes needs a dma-buf opened for writing.
 *
 * A binding carries one job at a time. Destroying it cancels that job.
 */
struct accelq_bind_args {
	__u64 reason;
	__u32 program;
	__u32 pad;
	struct accelq_range_desc ranges[ACCELQ_MAX_REGIONS];
};

#define ACCELQ_MAX_IN_FENCES 16

/* Store a new sync_file's fd in @out_fence before the submission returns. */
#define ACCELQ_JOB_OUT_FENCE 0x1
/* Report the job to poll() and REAP even though it came through io_uring. */
#define ACCELQ_JOB_POLL 0x2

/**
 * struct accelq_job_desc - a job, through either door
 * @queue: its handle
 * @binding: its handle
 * @order: in a queue, smaller keys start first, and equal ones by arrival
 * @tag: copied to the result; a new value for each job tells when that job is done
 * @sync_regions: mask of the regions that the CPU wrote, to sync for the device first
 * @flags: ACCELQ_JOB_*
 * @expiry_ns: when the job ends with -ESTALE unless it has started, or 0 for never
 * @in_fences: array of __s32: sync_files that must signal before it starts
 * @num_in_fences: its length
 * @out_fence: see ACCELQ_JOB_OUT_FENCE
 *
 * A job also waits for the implicit fences of its buffers: their writers', and if it
 * writes a buffer, the readers' too. An error in an in-fence, or from a writer
 * still at work on a buffer that the job only reads, ends it with -EPIPE. An out-fence
 * carries the job's status and becomes an implicit fence of its buffers. It signals in
 * bounded time, as its job ends with -ESTALE once it is fence_timeout_ms old (in sysfs).
 *
 * Refused with EBUSY if the binding has a job in flight, and with ENOBUFS if the
 * queue has no workspace for the program. An accepted job completes exactly once.
 */
struct accelq_job_desc {
	__u32 queue;
	__u32 binding;
	__u64 order;
	__u64 tag;
	__u32 sync_regions;
	__u32 flags;
	__u64 expiry_ns;
	__u64 in_fences;
	__u32 num_in_fences;
	__s32 out_fence;
};

/**
 * struct accelq_result - how a binding's last job ended
 * @tag: the job's; stored last, so read it first, with acquire semantics
 * @submit_ns: when the driver accepted it
 * @start_ns: when its first call started, or 0 if none did
 * @end_ns: when it ended
 * @run_ns: time that cores spent on it, stubs and clearing included
 * @status: 0, -ECANCELED, -ESTALE, -EPIPE, -ETIMEDOUT if it hung, or -ENODEV if it has no core
 * @core: the core that had it last
 * @preemptions: how often it gave up a core
 * @pad: zero
 *
 * mmap() of the device, shared and read-only at offset 0, gives an array of
 * ACCELQ_MAX_HANDLES of these, indexed by a binding's handle. An entry is zeroed
 * by BIND and must not be touched before.
 */
struct accelq_result {
	__u64 tag;
	__u64 submit_ns;
	__u64 start_ns;
	__u64 end_ns;
	__u64 run_ns;
	__s32 status;
	__u32 core;
	__u32 preemptions;
	__u32 pad[3];
};

/*
 * After submitting, wait for the last job, or until a signal arrives. The wait for a short job
 * spins while nothing else wants the CPU (spin_us in sysfs). In an SQE, it only spins.
 */
#define ACCELQ_SUBMIT_WAIT 0x1
/*
 * For an SQE only: post the CQE at once, with 0 if the job was accepted. The job then goes on as
 * if from the ioctl, and its end does not wake the ring's thread. For all of a batch but the last.
 */
#define ACCELQ_SUBMIT_DETACH 0x2

/**
 * struct accelq_submit_args - ACCELQ_IOCTL_SUBMIT, and the payload of ACCELQ_URING_CMD_SUBMIT
 * @jobs: array of struct accelq_job_desc
 * @job_size: the size of one
 * @count: how many; 1 in an SQE
 * @flags: 0, or one of ACCELQ_SUBMIT_*
 *
 * The ioctl returns how many jobs were accepted, or the first one's refusal.
 * Once they complete, poll() reports the file readable until REAP or WAIT takes
 * them, or their bindings are used again.
 *
 * An SQE needs neither SQE128 nor CQE32. Its CQE holds the refusal or the job's
 * status, and is posted after the result is stored.
 */
struct accelq_submit_args {
	__u64 jobs;
	__u32 job_size;
	__u16 count;
	__u16 flags;
};

#define ACCELQ_WAIT_FOREVER 0x7fffffffffffffffLL

/**
 * struct accelq_wait_args - ACCELQ_IOCTL_WAIT, until a binding has no job in flight
 * @binding: its handle; the job may have come through either door
 * @pad: zero
 * @deadline_ns: when to give up with ETIME, or ACCELQ_WAIT_FOREVER
 */
struct accelq_wait_args {
	__u32 binding;
	__u32 pad;
	__s64 deadline_ns;
};

/**
 * struct accelq_reap_args - ACCELQ_IOCTL_REAP, which never blocks and returns a count
 * @bindings: array of __u32 for the handles of those whose jobs have completed, oldest first
 * @count: its length
 * @pad: zero
 */
struct accelq_reap_args {
	__u64 bindings;
	__u32 count;
	__u32 pad;
};

/**
 * struct accelq_handle_args - ACCELQ_IOCTL_DESTROY, ACCELQ_IOCTL_CANCEL and ACCELQ_IOCTL_EXPORT
 * @handle: any object to destroy, the binding whose job to cancel, or the buffer to export
 * @pad: zero
 *
 * A cancelled job that is on a core completes when its current start ends.
 */
struct accelq_handle_args {
	__u32 handle;
	__u32 pad;
};

#define ACCELQ_IOCTL_TYPE 0xAC

#define ACCELQ_IOCTL_INFO _IOR(ACCELQ_IOCTL_TYPE, 0x40, struct accelq_info_args)
#define ACCELQ_IOCTL_ALLOC _IOW(ACCELQ_IOCTL_TYPE, 0x41, struct accelq_alloc_args)
#define ACCELQ_IOCTL_ATTACH _IOW(ACCELQ_IOCTL_TYPE, 0x42, struct accelq_attach_args)
#define ACCELQ_IOCTL_LOAD _IOW(ACCELQ_IOCTL_TYPE, 0x43, struct accelq_load_args)
#define ACCELQ_IOCTL_QUEUE _IOW(ACCELQ_IOCTL_TYPE, 0x44, struct accelq_queue_args)
#define ACCELQ_IOCTL_RESERVE _IOW(ACCELQ_IOCTL_TYPE, 0x45, struct accelq_reserve_args)
#define ACCELQ_IOCTL_BIND _IOW(ACCELQ_IOCTL_TYPE, 0x46, struct accelq_bind_args)
#define ACCELQ_IOCTL_DESTROY _IOW(ACCELQ_IOCTL_TYPE, 0x47, struct accelq_handle_args)
#define ACCELQ_IOCTL_SYNC _IOW(ACCELQ_IOCTL_TYPE, 0x48, struct accelq_sync_args)
#define ACCELQ_IOCTL_SUBMIT _IOW(ACCELQ_IOCTL_TYPE, 0x49, struct accelq_submit_args)
#define ACCELQ_IOCTL_WAIT _IOW(ACCELQ_IOCTL_TYPE, 0x4a, struct accelq_wait_args)
#define ACCELQ_IOCTL_REAP _IOW(ACCELQ_IOCTL_TYPE, 0x4b, struct accelq_reap_args)
#define ACCELQ_IOCTL_CANCEL _IOW(ACCELQ_IOCTL_TYPE, 0x4c, struct accelq_handle_args)
#define ACCELQ_IOCTL_EXPORT _IOW(ACCELQ_IOCTL_TYPE, 0x4d, struct accelq_handle_args)

/* The cmd_op of an IORING_OP_URING_CMD. */
#define ACCELQ_URING_CMD_SUBMIT ACCELQ_IOCTL_SUBMIT

#endif /* _UAPI_ACCELQ_H */
