/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * This is the kernel ABI of /dev/accelqN.
 *
 * The ABI grows by these rules. Fields have fixed widths and natural alignment,
 * pointers travel as __u64, padding is explicit and must be zero, and unknown flags
 * are refused. New fields go at the end of a structure, and zero in them means
 * the old behaviour, so the driver accepts shorter and zero-extended structures.
 *
 * An ioctl that creates an object returns its handle. Handles are positive,
 * belong to the open file, and end with ACCELQ_IOCTL_DESTROY or with the file.
 * An object lives on while another object or a job needs it.
 *
 * A structure that starts with @reason may point it at ACCELQ_REASON_SIZE
 * bytes, where a failed request leaves one NUL-terminated line that names the cause.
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
#define ACCELQ_NAME_SIZE 64

/*
 * One open file may hold fewer objects than this. Each buffer, program, queue, workspace and
 * binding is one. Creating another fails with ENOSPC.
 */
#define ACCELQ_MAX_HANDLES 16384
/*
 * These limit a program's number of calls, its number of spans, the number of spans that begin at
 * one call, the size of its code with every start on a 4 KiB boundary, and its estimated time.
 * Loading a program that is past one of them fails with E2BIG.
 */
#define ACCELQ_MAX_CALLS 65536
#define ACCELQ_MAX_SPANS 65536
#define ACCELQ_MAX_CALL_SPANS 8
#define ACCELQ_MAX_CODE_SIZE (128 << 20)
#define ACCELQ_MAX_PROGRAM_MS 10000

/*
 * This many processes per user may have queues, where a process counts once at each priority.
 * Creating a queue past the limit fails with EDQUOT.
 */
#define ACCELQ_MAX_USER_SHARES 256
/*
 * This limits, per user, the fences that jobs in flight wait for plus the jobs in flight that have
 * a deadline. A job past the limit is refused with EDQUOT. The limit holds separately for the
 * priorities 0 to 127, 128, 129 to 253, 254 and 255.
 */
#define ACCELQ_MAX_USER_WAITS 1024
/*
 * A range that a binding uses may overlap this many different ranges of other bindings, where one
 * of the two is written. Equal ranges count once. BIND fails with E2BIG past the limit.
 */
#define ACCELQ_MAX_OVERLAPS 4096

/* A reservation's period lies within these limits, and a core has at most this many of them. */
#define ACCELQ_MIN_PERIOD_US 500
#define ACCELQ_MAX_PERIOD_US 10000000
#define ACCELQ_MAX_RESERVATIONS 16

/* Priorities below ACCELQ_PRIO_URGENT order waiting jobs and never preempt. */
#define ACCELQ_PRIO_DEFAULT 128
#define ACCELQ_PRIO_URGENT 254
#define ACCELQ_PRIO_CRITICAL 255

/*
 * Calls may have stubs, which need on-chip memory to survive from one start to the next. The driver
 * tests that when the first preempting queue is opened. If the memory does not survive, the flag
 * goes away, and the programs with stubs of files that have seen it run as their uncut streams.
 */
#define ACCELQ_INFO_STUBS 0x1
/* Jobs may come through IORING_OP_URING_CMD. */
#define ACCELQ_INFO_URING_CMD 0x2
/*
 * The module's parameter vendor_only is set. The driver ignores a program's spans, and its calls
 * unless they are marked with ACCELQ_LOAD_LAYERS. It applies no call_limit_us, and runs no code of
 * its own.
 */
#define ACCELQ_INFO_VENDOR_ONLY 0x4

/**
 * struct accelq_info_args - what ACCELQ_IOCTL_INFO reports
 * @fingerprint: This identifies the hardware, as its compiler knows it.
 * @num_cores: The device has this many cores.
 * @online_cores: This is the mask of the cores that take jobs.
 * @clock_mhz: The driver turns estimated cycles into time at this clock rate.
 * @call_limit_us: Neither a call with its save stub, nor a restore stub, may take longer than this.
 * @flags: This is a combination of ACCELQ_INFO_* flags.
 * @pad: The driver sets this to zero.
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
 * @reason: This may point at ACCELQ_REASON_SIZE bytes, which get the cause of a failure.
 * @size: This is the size in bytes, which the driver rounds up to whole pages.
 *
 * The memory is zeroed, contiguous and mapped cached. The fd is close-on-exec. The request fails
 * with EDQUOT if the user would pass the memory limit, and with ENOMEM if there is no contiguous
 * memory of that size.
 */
struct accelq_alloc_args {
	__u64 reason;
	__u64 size;
};

/**
 * struct accelq_attach_args - ACCELQ_IOCTL_ATTACH, which creates a buffer
 * @reason: This may point at ACCELQ_REASON_SIZE bytes, which get the cause of a failure.
 * @fd: This is a dma-buf from any exporter. It must be contiguous as the device sees it.
 * @pad: This must be zero.
 *
 * The request fails with ERANGE if the memory is out of the device's reach. The fd may be closed
 * afterwards; ACCELQ_IOCTL_EXPORT returns a new one.
 */
struct accelq_attach_args {
	__u64 reason;
	__s32 fd;
	__u32 pad;
};

#define ACCELQ_SYNC_FOR_DEVICE 1
#define ACCELQ_SYNC_FOR_CPU 2
#define ACCELQ_SYNC_VIEW 3

/**
 * struct accelq_sync_args - ACCELQ_IOCTL_SYNC, cache maintenance on part of a buffer
 * @buffer: This is the buffer's handle.
 * @direction: Use ACCELQ_SYNC_FOR_DEVICE after the CPU has written, and ACCELQ_SYNC_FOR_CPU before
 *	it reads.
 * @offset: The range starts at this byte of the buffer.
 * @size: The range has this many bytes. Another driver's buffer is synced whole, by its exporter.
 *
 * ACCELQ_SYNC_VIEW syncs for the CPU too, and declares that the CPU may use the range at any time
 * until the buffer is destroyed. A buffer has one such view, which grows to cover each range. Every
 * job of any process whose bytes overlap a view has them synced for the device as it is submitted,
 * and finds those regions in its result's @viewed_regions.
 */
struct accelq_sync_args {
	__u32 buffer;
	__u32 direction;
	__u64 offset;
	__u64 size;
};

/**
 * struct accelq_code_desc - the instructions of one start
 * @data: This points at the instructions, which the driver copies.
 * @size: This is their size in bytes, or 0 for a stub that has nothing to do.
 * @pad: This must be zero.
 */
struct accelq_code_desc {
	__u64 data;
	__u32 size;
	__u32 pad;
};

/**
 * struct accelq_call_desc - one call of a program's cut form
 * @restore: This stub runs before @run if the job has left its core since the previous call.
 * @run: This is the code of the call itself.
 * @save: This stub runs after @run if the job is to leave its core.
 */
struct accelq_call_desc {
	struct accelq_code_desc restore;
	struct accelq_code_desc run;
	struct accelq_code_desc save;
};

/**
 * struct accelq_span_desc - several consecutive calls of a program as one start
 * @run: This code does the work of the calls. It runs in their place where nothing has to wait for
 *	it, so call_limit_us does not apply. It uses the first call's restore stub and the last
 *	call's save stub.
 * @first_call: This is the index of the first of the calls.
 * @num_calls: This many calls are joined, which is at least 2.
 */
struct accelq_span_desc {
	struct accelq_code_desc run;
	__u32 first_call;
	__u32 num_calls;
};

#define ACCELQ_REGION_NONE 0
#define ACCELQ_REGION_CONST 1 /* It is read-only, and is copied from @data. */
#define ACCELQ_REGION_SCRATCH 2 /* It comes from the workspace of ACCELQ_IOCTL_RESERVE. */
#define ACCELQ_REGION_INPUT 3 /* It is read-only, and comes from a binding. */
#define ACCELQ_REGION_OUTPUT 4 /* It is read and written, and comes from a binding. */

/**
 * struct accelq_region_desc - what stands behind one base address
 * @data: This points at the contents of a constant region. For a scratch region it may point at
 *	what each copy holds when a workspace is reserved, in place of zeroes. It is zero otherwise.
 * @size: This is the region's size in bytes.
 * @kind: This is one of ACCELQ_REGION_*.
 */
struct accelq_region_desc {
	__u64 data;
	__u32 size;
	__u32 kind;
};

/* The calls are the compiler's own code for each layer, so they have no stubs and no spans. */
#define ACCELQ_LOAD_LAYERS 0x1

/**
 * struct accelq_load_args - ACCELQ_IOCTL_LOAD, which verifies and creates a program
 * @reason: This may point at ACCELQ_REASON_SIZE bytes, which get the cause of a failure. The text
 *	names the start and the instruction that were refused.
 * @whole: This is the uncut stream, which runs where nothing could preempt it.
 * @calls: This points at an array of struct accelq_call_desc, which runs in place of @whole where
 *	the job could be preempted.
 * @num_calls: This is the length of @calls, or 0 if @whole is short enough to be the only call.
 * @pad: This must be zero.
 * @regions: Each entry describes the region behind the base address of the same number.
 * @flags: This is 0 or ACCELQ_LOAD_LAYERS.
 * @pad2: This must be zero.
 * @spans: This points at an array of struct accelq_span_desc. Of two spans that begin at the same
 *	call, the shorter comes first.
 * @num_spans: This is the length of @spans, which may be 0.
 * @span_size: This is the size of one element of @spans.
 * @name: Monitors show the program under this name, which must end in a NUL and may be empty. The
 *	driver replaces each byte that is not part of printable UTF-8 with a question mark.
 *
 * The request fails with ENOEXEC if the verifier refuses the code, and with E2BIG if the program is
 * past a limit of size or time.
 */
struct accelq_load_args {
	__u64 reason;
	struct accelq_code_desc whole;
	__u64 calls;
	__u32 num_calls;
	__u32 pad;
	struct accelq_region_desc regions[ACCELQ_MAX_REGIONS];
	__u32 flags;
	__u32 pad2;
	__u64 spans;
	__u32 num_spans;
	__u32 span_size;
	char name[ACCELQ_NAME_SIZE];
};

/**
 * struct accelq_queue_args - ACCELQ_IOCTL_QUEUE, which creates a queue
 * @reason: This may point at ACCELQ_REASON_SIZE bytes, which get the cause of a failure.
 * @priority: This is 0 to 255. A priority above ACCELQ_PRIO_DEFAULT needs CAP_SYS_NICE or a
 *	non-zero RLIMIT_RTPRIO.
 * @cores: This is the mask of the cores that may run the queue's jobs, or 0 for all cores.
 * @period_us: The queue gets a reservation with this period. That needs the same right as a high
 *	priority. If this is 0, there is no reservation, and all further fields must be 0 too.
 * @deadline_us: The budget is delivered within this time, which is at most the period.
 * @budget_us: The queue's jobs may use a core for this long in each period, ahead of all
 *	priorities. Past that, they go on at @priority.
 * @num_programs: This is the length of @programs.
 * @programs: This points at an array of __u32, which holds the handles of the programs that the
 *	queue will run. Admission allows for their calls and stubs.
 *
 * The request returns once one of the queue's cores is running no long start that the queue could
 * have preempted. Destroying a queue cancels its jobs.
 *
 * A reserved queue is bound to one core of its mask, on which every reservation still meets its
 * deadline. If there is no such core, the request fails with EBUSY and the reason gives the
 * figures.
 *
 * The first request for a reservation, or for a priority that preempts, also tests the on-chip
 * memory. It fails with ETIMEDOUT if that test hangs, and with EIO if the test's code does not
 * work.
 */
struct accelq_queue_args {
	__u64 reason;
	__u32 priority;
	__u32 cores;
	__u32 period_us;
	__u32 deadline_us;
	__u32 budget_us;
	__u32 num_programs;
	__u64 programs;
};

/* No other job of the queue comes before the announced one, so others may run long until then. */
#define ACCELQ_ANNOUNCE_QUIET 0x1

/**
 * struct accelq_announce_args - ACCELQ_IOCTL_ANNOUNCE, which says when a queue's next job comes
 * @queue: This is the queue's handle. The request has no effect unless the queue has a reservation
 *	or a priority that preempts.
 * @flags: This is 0 or ACCELQ_ANNOUNCE_QUIET.
 * @submit_ns: The job will be submitted at this time.
 *
 * A core is saved and cleared in time for the job, and is then held idle for up to 200 microseconds
 * past @submit_ns. A new announcement replaces the last one, unless a core has already made way.
 */
struct accelq_announce_args {
	__u32 queue;
	__u32 flags;
	__u64 submit_ns;
};

/**
 * struct accelq_reserve_args - ACCELQ_IOCTL_RESERVE, which creates a workspace
 * @reason: This may point at ACCELQ_REASON_SIZE bytes, which get the cause of a failure.
 * @queue: This is the queue's handle.
 * @program: This is the program's handle.
 *
 * A queue takes a program's jobs only while the pair has a workspace, which holds one set of
 * scratch regions for each of the queue's cores. The request fails with EEXIST if the pair already
 * has one. A queue with a reservation is admitted again with the program, which may fail with
 * EBUSY.
 */
struct accelq_reserve_args {
	__u64 reason;
	__u32 queue;
	__u32 program;
};

/**
 * struct accelq_range_desc - the part of a buffer that stands behind a region
 * @buffer: This is the buffer's handle. If the region is neither an input nor an output, the whole
 *	structure must be zero.
 * @region_offset: The range starts at this byte of the region.
 * @offset: The range starts at this byte of the buffer.
 * @size: The range has this many bytes. It must cover all that the program uses of the region.
 */
struct accelq_range_desc {
	__u32 buffer;
	__u32 region_offset;
	__u64 offset;
	__u64 size;
};

/**
 * struct accelq_bind_args - ACCELQ_IOCTL_BIND, which creates a binding
 * @reason: This may point at ACCELQ_REASON_SIZE bytes, which get the cause of a failure.
 * @program: This is the program's handle.
 * @scratch_regions: This is the mask of the regions in which the client's CPU keeps data of its own
 *	while a job is held. Other jobs keep away from them as from bytes that are written.
 * @ranges: Each entry belongs to the region of the same number. A region that the program writes
 *	needs a dma-buf that was opened for writing.
 *
 * A binding is a program with a buffer behind each input and output. It can be submitted again and
 * again, and each submission is a job. It carries one job at a time, and destroying it cancels that
 * job.
 */
struct accelq_bind_args {
	__u64 reason;
	__u32 program;
	__u32 scratch_regions;
	struct accelq_range_desc ranges[ACCELQ_MAX_REGIONS];
};

#define ACCELQ_MAX_IN_FENCES 16

/* Store a new sync_file's fd in @out_fence before the submission returns. */
#define ACCELQ_JOB_OUT_FENCE 0x1
/* Report the job to poll() and REAP even though it came through io_uring. */
#define ACCELQ_JOB_POLL 0x2
/* Add 1 to the counter of @eventfd when the job has completed and its result is stored. */
#define ACCELQ_JOB_EVENTFD 0x4
/*
 * Run nothing, but keep a place among the jobs that share the binding's bytes until
 * ACCELQ_IOCTL_RELEASE ends the job. Other jobs join that place by naming this one as their
 * @leader. While none of those is in flight and another process waits, the job has fence_timeout_ms
 * (in sysfs) before it ends with -ESTALE.
 */
#define ACCELQ_JOB_HELD 0x8
/* Run nothing, and end at the moment when the job could have started. */
#define ACCELQ_JOB_EMPTY 0x10

/**
 * struct accelq_job_desc - a job, as it is submitted through the ioctl or through io_uring
 * @queue: This is the handle of the queue that takes the job.
 * @binding: This is the handle of the binding to run.
 * @order: Within a queue, jobs with smaller keys start first, and equal keys start by arrival.
 * @tag: The driver copies this to the result, so a new value for each job shows when it is done.
 * @sync_regions: This is the mask of the regions that the CPU has written. The driver syncs them
 *	for the device first.
 * @flags: This is a combination of ACCELQ_JOB_* flags.
 * @expiry_ns: At this time the job ends with -ESTALE unless it has started. Zero means never.
 * @in_fences: This points at an array of __s32, which holds the fds of the sync_files that must
 *	signal before the job starts.
 * @num_in_fences: This is the length of @in_fences.
 * @out_fence: With ACCELQ_JOB_OUT_FENCE, the driver stores the fd of a new sync_file here.
 * @eventfd: With ACCELQ_JOB_EVENTFD, this is the fd of an eventfd. Otherwise it must be zero.
 * @leader: This is zero, or the handle of a binding whose job is held. The job is then ordered as
 *	if it had been submitted together with that one, and neither waits for the other. It ends
 *	with -ESTALE if the leader has ended, or if it is held itself and a later job on its bytes
 *	has gone ahead. Only one job that is not held may be in a place; another gets -EBUSY.
 *
 * Jobs of one device that use the same bytes, where one of them writes, run in the order of their
 * submission, whatever their processes, priorities and keys. A job also waits for the other
 * implicit fences of its buffers: those of writers, and of readers too for a buffer that it writes.
 * It ends with -EPIPE after an error in an in-fence, or from a writer that was still at work on
 * bytes that the job only reads.
 *
 * An out-fence carries the job's status and becomes an implicit fence of its buffers. It signals
 * as the result is stored. That takes a bounded time, because the job ends with -ESTALE once
 * neither it nor the jobs ahead of it have moved for fence_timeout_ms (in sysfs).
 *
 * A job is refused with EBUSY if the binding has a job in flight, with ENOBUFS if the queue has no
 * workspace for the program, and with EADDRINUSE if a region that the program writes overlaps
 * another region of the binding. An accepted job completes exactly once.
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
	__s32 eventfd;
	__u32 leader;
};

/* The job of a reserved queue expired, or ended later than the deadline after it was ready. */
#define ACCELQ_RESULT_MISSED 0x1
/* The budget of the job's reservation ran out before the job had ended. */
#define ACCELQ_RESULT_OVERRAN 0x2

/**
 * struct accelq_result - how a binding's last job ended
 * @tag: This is the job's tag. The driver stores it last, so read it first, with acquire semantics.
 * @submit_ns: The driver accepted the job at this time.
 * @start_ns: The job's first call started at this time. It is 0 if no call started.
 * @end_ns: The job ended at this time.
 * @run_ns: Cores spent this long on the job, including its stubs and the clearing of banks.
 * @status: This is 0, -ECANCELED, -ESTALE, -EPIPE, -ETIMEDOUT if the job hung, or -ENODEV if it had
 *	no core left.
 * @core: This core had the job last.
 * @preemptions: The job gave up a core this many times.
 * @viewed_regions: This is the mask of the regions that overlap a view. The client should sync for
 *	the CPU those that the job wrote.
 * @flags: This is a combination of ACCELQ_RESULT_* flags.
 * @pad: The driver leaves this zero.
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
	__u32 viewed_regions;
	__u32 flags;
	__u32 pad;
};

/*
 * After submitting, wait for the last job, or until a signal arrives. The wait for a short job
 * spins while nothing else wants the CPU (spin_us in sysfs). In an SQE, it only spins.
 */
#define ACCELQ_SUBMIT_WAIT 0x1
/*
 * Post the CQE at once, with 0 if the job was accepted. The job then goes on as if it came from the
 * ioctl, and its end does not wake the ring's thread. Only an SQE may have this flag, which suits
 * every job of a batch but the last.
 */
#define ACCELQ_SUBMIT_DETACH 0x2

/**
 * struct accelq_submit_args - ACCELQ_IOCTL_SUBMIT, and the payload of ACCELQ_URING_CMD_SUBMIT
 * @jobs: This points at an array of struct accelq_job_desc.
 * @job_size: This is the size of one element of @jobs.
 * @count: This is the length of @jobs. It must be 1 in an SQE.
 * @flags: This is 0, or one of ACCELQ_SUBMIT_*.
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
 * @binding: This is the binding's handle. Its job may have come through the ioctl or io_uring.
 * @pad: This must be zero.
 * @deadline_ns: The wait gives up with ETIME at this time, or never for ACCELQ_WAIT_FOREVER.
 */
struct accelq_wait_args {
	__u32 binding;
	__u32 pad;
	__s64 deadline_ns;
};

/**
 * struct accelq_reap_args - ACCELQ_IOCTL_REAP, which never blocks and returns a count
 * @bindings: This points at an array of __u32. It gets the handles of the bindings whose jobs have
 *	completed, oldest first.
 * @count: This is the length of @bindings.
 * @pad: This must be zero.
 */
struct accelq_reap_args {
	__u64 bindings;
	__u32 count;
	__u32 pad;
};

/**
 * struct accelq_handle_args - ACCELQ_IOCTL_DESTROY, CANCEL, RELEASE and EXPORT
 * @handle: This names the object to destroy, the binding whose job to cancel or release, or the
 *	buffer to export.
 * @pad: This must be zero.
 *
 * A cancelled job that is on a core completes when its current start ends. RELEASE ends a job that
 * has ACCELQ_JOB_HELD, and does nothing to any other.
 */
struct accelq_handle_args {
	__u32 handle;
	__u32 pad;
};

#define ACCELQ_USAGE_CORE 0
#define ACCELQ_USAGE_FILE 1
#define ACCELQ_USAGE_PROGRAM 2

/**
 * struct accelq_usage_args - ACCELQ_IOCTL_USAGE, which reports on a core, a file or a program
 * @kind: The caller sets this to one of ACCELQ_USAGE_*.
 * @id: The caller sets this to a core's number, or to the lowest id of a file that it wants. For a
 *	file, the driver replaces it with the id of the file that it found. For a program, the
 *	caller sets it to the id of the file that has the program.
 * @busy_ns: Jobs have spent this long on a core, up to this moment.
 * @jobs: This many jobs succeeded.
 * @preemptions: A job gave up a core this many times.
 * @resets: A job hung a core this many times.
 * @wait_ns: This sums the time from each job's submission to its first start.
 * @max_wait_ns: This is the longest time from a job's submission to its first start.
 * @waiting_ns: This is the longest wait among the file's jobs that have yet to start.
 * @memory_bytes: The file's programs, workspaces and buffers hold this many bytes.
 * @priorities: Bit P % 32 of element P / 32 is set if the file has a queue at priority P.
 * @in_flight: This many of the file's jobs have not ended.
 * @pid: This process opened the file.
 * @uid: That process had this effective user ID then.
 * @pad: This must be zero.
 * @misses: This many jobs ended with ACCELQ_RESULT_MISSED.
 * @overruns: This many jobs ended with ACCELQ_RESULT_OVERRAN.
 * @oldest_ns: This is the age of the oldest of the file's jobs that have not ended.
 * @program: For a program, the caller sets this to the lowest handle that it wants, and the driver
 *	replaces it with the handle of the program that it found.
 * @core: The program's reservation is on this core.
 * @period_us: This is the period of a reserved queue that has a workspace for the program. It is 0
 *	if there is no such queue.
 * @deadline_us: This is the deadline of that reservation.
 * @budget_us: This is the budget of that reservation.
 * @pad2: This must be zero.
 * @name: The program was loaded under this name.
 *
 * The fields from @busy_ns to @max_wait_ns, @misses and @overruns are for all three kinds. Of the
 * others, those from @program on are for a program and the rest for a file.
 *
 * The caller finds only other files than its own, which were opened by a process that its PID
 * namespace shows, and without CAP_SYS_PTRACE only those of its own user. The request fails with
 * ENOENT if there is no such core, no further file, or no further program.
 */
struct accelq_usage_args {
	__u32 kind;
	__u32 id;
	__u64 busy_ns;
	__u64 jobs;
	__u64 preemptions;
	__u64 resets;
	__u64 wait_ns;
	__u64 max_wait_ns;
	__u64 waiting_ns;
	__u64 memory_bytes;
	__u32 priorities[8];
	__u32 in_flight;
	__s32 pid;
	__u32 uid;
	__u32 pad;
	__u64 misses;
	__u64 overruns;
	__u64 oldest_ns;
	__u32 program;
	__u32 core;
	__u32 period_us;
	__u32 deadline_us;
	__u32 budget_us;
	__u32 pad2;
	char name[ACCELQ_NAME_SIZE];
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
#define ACCELQ_IOCTL_USAGE _IOWR(ACCELQ_IOCTL_TYPE, 0x4e, struct accelq_usage_args)
#define ACCELQ_IOCTL_RELEASE _IOW(ACCELQ_IOCTL_TYPE, 0x4f, struct accelq_handle_args)
#define ACCELQ_IOCTL_ANNOUNCE _IOW(ACCELQ_IOCTL_TYPE, 0x50, struct accelq_announce_args)

/* This is the cmd_op of an IORING_OP_URING_CMD that submits a job. */
#define ACCELQ_URING_CMD_SUBMIT ACCELQ_IOCTL_SUBMIT

#endif /* _UAPI_ACCELQ_H */
