/* SPDX-License-Identifier: GPL-2.0-only */
/* Every layer above this one shares the state of a device. */
#ifndef ACCELQ_DEVICE_H
#define ACCELQ_DEVICE_H

#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "driver/base/compat.h"
#include "driver/base/counters.h"
#include "driver/base/dma.h"
#include "driver/base/hw.h"
#include "driver/base/reason.h"
#include "driver/base/reserve.h"
#include "driver/policy/policy.h"

struct accelq_binding;
struct accelq_mem;
struct accelq_workspace;

/* Every message about a failure of code that accelq has written ends with this. */
#define ACCELQ_OWN_REMEDY "load accelq.ko with vendor_only=1 to run only the compiler's code"

/* This tells whether on-chip memory lasts from one start to the next, on every core. */
enum accelq_retention {
	ACCELQ_RETENTION_UNTESTED,
	ACCELQ_RETENTION_KEPT,
	ACCELQ_RETENTION_LOST,
};

/**
 * struct accelq_core - the start that a core is running
 * @start: This is the code that the core is running.
 * @start_ns: The core was started at this time.
 * @starts: The core has made this many starts.
 * @watched: This was the value of @starts when the watchdog last looked.
 * @watched_ns: The watchdog first saw the value in @watched at this time.
 * @overdue_ns: The watchdog failed to stop that start at this time, or this is 0.
 * @hung_binding: An offline core may still reach the memory of this binding, unless this is NULL.
 * @hung_workspace: It may then reach this workspace too. The core holds a reference to both.
 * @holder: The core was last started for this job. It is NULL while the core is idle.
 * @held_ns: @holder got the core at this time.
 * @holder_preemptions: @holder had been preempted this many times when it got the core.
 * @counters: These appear in sysfs. They leave out @holder's time.
 */
struct accelq_core {
	struct accelq_start *start;
	u64 start_ns;
	u64 starts;
	u64 watched;
	u64 watched_ns;
	u64 overdue_ns;
	struct accelq_binding *hung_binding;
	struct accelq_workspace *hung_workspace;
	struct accelq_policy_job *holder;
	u64 held_ns;
	u32 holder_preemptions;
	struct accelq_counters counters;
};

/**
 * struct accelq_pace - which jobs of one priority have ended lately
 * @since_ns: The current period began at this time. It lasts for fence_timeout_ms.
 * @periods: The first entry is for the current period, and the second for the one before.
 * @periods.oldest: This is the least sequence number of the jobs that ended in the period.
 * @periods.last_ns: The last of those jobs ended at this time.
 */
struct accelq_pace {
	u64 since_ns;
	struct {
		u64 oldest;
		u64 last_ns;
	} periods[2];
};

/**
 * struct accelq_device - an accelerator with one to four identical cores
 * @ref: The hardware's driver, open files and DMA memory each hold a reference.
 * @dev: This is the hardware. It is valid only while the driver is bound to it.
 * @dma: All DMA goes through this, which lasts as long as the structure.
 * @reserve: This memory is kept for those who have the right to preempt.
 * @ordinary_bytes: Those who lack that right hold this much DMA memory together.
 * @ops: The rest of the driver reaches the hardware only through these operations.
 * @misc: This is /dev/accelqN.
 * @id: This is the N in /dev/accelqN.
 * @groups: These are the settings in sysfs, followed by a folder for each core.
 * @fingerprint: This identifies the hardware, as its compiler knows it.
 * @clock_mhz: Estimated cycles turn into time at this clock rate.
 * @vendor_only: Only the compiler's code may run, so there are no cuts, clearing or test.
 * @clears: Entry N wipes the parts of on-chip memory in the mask N. Entry 0 has no code.
 * @clear_base: This is the bus address of the only region that @clears use.
 * @clear_mem: This memory holds @clears and their region.
 * @call_limit_us: A program is refused if one of its calls may take longer than this.
 * @timeout_ms: A start has hung once it is this much later than its estimate allows.
 * @outage_ms: Jobs wait this much longer for a hung core that cannot be reset.
 * @fence_timeout_ms: A job with an out-fence ends once it has made no progress for this long.
 * @user_memory_mb: Each user may hold this much DMA memory.
 * @spin_us: A submitter spins for at most this long before it sleeps.
 * @lock: This guards the fields from here to @watching, jobs in flight, and the hardware's
 *	registers. The interrupt handler takes it. It nests inside every other lock, including those
 *	of fences.
 * @policy: This is the state of the scheduling policy.
 * @cores: Each core has an entry, indexed by its number.
 * @last_seq: The latest job got this sequence number.
 * @paces: Each priority has an entry.
 * @woken: This lists the accesses that must look again for a job to wait for.
 * @spoilt: This lists the accesses whose jobs must fail, because a writer of their bytes did.
 * @failed: This lists the writes of failed jobs that have not yet found all of their readers.
 * @turns: This lists the empty jobs whose turn has come, and which must therefore end.
 * @lenders: This lists the blocked jobs that have yet to lend their urgency to what they wait for.
 * @order_work: This sees to what is left on the four lists from @woken on. It holds a reference
 *	while it is queued or running.
 * @held: This lists the held jobs.
 * @online: This is the mask of the cores that take jobs.
 * @hold_timer: This fires when the first of the cores that are held idle must be offered again.
 * @hold_end_ns: @hold_timer is set for this time, or this is 0.
 * @idle: This is the mask of the online cores that have nothing to do.
 * @stalled: This is the mask of the online cores that the watchdog is trying to stop.
 * @gone: The hardware has been removed. Requests also read this without the lock, to fail early.
 * @watching: @watchdog is queued or running.
 * @watchdog: This runs periodically while any core is busy or offline, or a job is held.
 * @start_ended: This is woken when a start ends.
 * @test_lock: This is held during the test of the banks, and guards the next two fields. It is the
 *	outermost lock.
 * @retention: The test sets this once. It is also read without the lock.
 * @test_hung: This is the mask of the cores on which the test has hung.
 * @ranges_lock: Changing @ranges and @views takes both this and @lock, and reading takes either.
 * @ranges: The first tree holds the ranges that bindings only read, and the second those written.
 * @last_range_id: The latest range got this number.
 * @views: This holds the ranges of shared buffers at which the CPU keeps a pointer.
 * @admit_lock: This guards the next two fields, and changes of @call_limit_us.
 * @demands: This has an entry for each program.
 * @grants: This lists the reservations that are admitted.
 * @queues_lock: This guards @queues. Fences signal under it, so nothing may allocate there.
 * @queues: This lists every open queue.
 * @processes_lock: This guards @processes.
 * @processes: This holds the shares of the processes that have queues, hashed by pid.
 * @users_lock: This guards @users.
 * @users: This lists how much each user holds.
 * @clients: This holds the open files, indexed by their ids.
 *
 * The hardware's probe sets @ops and the fields from @fingerprint to @clear_mem. The fields from
 * @call_limit_us to @spin_us are settings in sysfs.
 */
struct accelq_device {
	struct kref ref;
	struct device *dev;
	struct accelq_dma dma;
	struct accelq_reserve reserve;
	atomic64_t ordinary_bytes;
	struct accelq_hw_ops ops;
	struct miscdevice misc;
	int id;
	const struct attribute_group *groups[ACCELQ_MAX_CORES + 2];

	u64 fingerprint;
	u32 clock_mhz;
	bool vendor_only;
	struct accelq_start clears[ACCELQ_ALL_PARTS + 1];
	u64 clear_base;
	struct accelq_mem *clear_mem;

	u32 call_limit_us;
	u32 timeout_ms;
	u32 outage_ms;
	u32 fence_timeout_ms;
	u32 user_memory_mb;
	u32 spin_us;

	spinlock_t lock; /* It guards what the description of @lock lists. */
	struct accelq_policy policy;
	struct accelq_core cores[ACCELQ_MAX_CORES];
	u64 last_seq;
	struct accelq_pace paces[ACCELQ_NR_PRIORITIES];
	struct list_head woken;
	struct list_head spoilt;
	struct list_head failed;
	struct list_head turns;
	struct list_head lenders;
	struct work_struct order_work;
	struct list_head held;
	unsigned long online;
	struct hrtimer hold_timer;
	u64 hold_end_ns;
	unsigned long idle;
	unsigned long stalled;
	bool gone;
	bool watching;
	struct delayed_work watchdog;
	wait_queue_head_t start_ended;

	struct mutex test_lock; /* It guards @retention and @test_hung. */
	enum accelq_retention retention;
	unsigned long test_hung;

	struct mutex ranges_lock; /* It guards @ranges and @views, together with @lock. */
	struct rb_root_cached ranges[2];
	u64 last_range_id;
	struct rb_root_cached views;

	struct mutex admit_lock; /* It guards @demands and @grants. */
	struct hlist_head demands;
	struct list_head grants;

	struct mutex queues_lock; /* It guards @queues. */
	struct list_head queues;

	struct mutex processes_lock; /* It guards @processes. */
	DECLARE_HASHTABLE(processes, 6);

	struct mutex users_lock; /* It guards @users. */
	struct list_head users;

	struct xarray clients;
};

/* This runs last puts from atomic context. It is drained when the module is unloaded. */
extern struct workqueue_struct *accelq_wq;

/*
 * This runs the work that a fence may need in order to signal. Memory reclaim may wait for a fence,
 * so the queue has a rescuer, and its work must neither allocate nor wait for what does.
 */
extern struct workqueue_struct *accelq_signal_wq;

struct accelq_device *accelq_device_alloc(struct device *dev, size_t size);
void accelq_device_put(struct accelq_device *adev);

static inline struct accelq_device *accelq_device_get(struct accelq_device *adev)
{
	kref_get(&adev->ref);
	return adev;
}

static inline bool accelq_is_clearing(const struct accelq_device *adev,
				      const struct accelq_start *start)
{
	return start >= adev->clears && start <= &adev->clears[ACCELQ_ALL_PARTS];
}

#endif /* ACCELQ_DEVICE_H */
