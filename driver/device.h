/* SPDX-License-Identifier: GPL-2.0-only */
/* A device, and all that the rest of the driver asks of its hardware. */
#ifndef ACCELQ_DEVICE_H
#define ACCELQ_DEVICE_H

#include <linux/hashtable.h>
#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "counters.h"
#include "memory.h"
#include "policy.h"
#include "reason.h"

struct accelq_device;
struct accelq_region;

/**
 * struct accelq_hw_ops - an accelerator
 * @start: run the code at a bus address on an idle core, with the bases of the regions in the
 *	mask. Called under accelq_device.lock.
 * @ack: acknowledge a core's interrupt, and tell whether a start has ended since the last call.
 *	Called under accelq_device.lock, at any time.
 * @reset: stop a core and make it ready again; after an error it may still reach memory.
 *	May sleep.
 * @verifier_create: state for checking the starts of a program with these regions, for
 *	kvfree(), or NULL
 * @verify: check one start, widen the regions' used ranges by it, and estimate its cycles
 * @release: optional; the last user of the device, and all of its memory, has gone. May sleep.
 */
struct accelq_hw_ops {
	void (*start)(struct accelq_device *adev, unsigned int core, u64 code, const u64 *bases,
		      unsigned long regions);
	bool (*ack)(struct accelq_device *adev, unsigned int core);
	int (*reset)(struct accelq_device *adev, unsigned int core);
	void *(*verifier_create)(struct accelq_device *adev, const struct accelq_region *regions);
	int (*verify)(void *verifier, const void *code, size_t size, struct accelq_region *regions,
		      u64 *cycles, struct accelq_reason *why);
	void (*release)(struct accelq_device *adev);
};

/**
 * struct accelq_core - the start that a core is running
 * @start: its code
 * @start_ns: when it was made
 * @starts: how many the core has made
 * @watched: @starts when the watchdog last looked
 * @watched_ns: when it first saw that value
 * @holder: the job that it was last started for, until it is idle
 * @held_ns: when that job got it
 * @holder_preemptions: that job's count then
 * @counters: in sysfs, but for @holder's time
 */
struct accelq_core {
	const struct accelq_start *start;
	u64 start_ns;
	u64 starts;
	u64 watched;
	u64 watched_ns;
	struct accelq_policy_job *holder;
	u64 held_ns;
	u32 holder_preemptions;
	struct accelq_counters counters;
};

/**
 * struct accelq_device - an accelerator with one to four like cores
 * @ref: held by the binding to the hardware, by open files and by DMA memory
 * @dev: the hardware's device, for DMA
 * @ops: set by the hardware's probe
 * @misc: /dev/accelqN
 * @id: that N
 * @groups: its settings in sysfs, then a folder for each core
 * @fingerprint: set by the hardware's probe
 * @clock_mhz: likewise
 * @memory_remedy: likewise; how to get more DMA memory
 * @banks_survive: likewise; on-chip memory lasts from one start to the next on every core
 * @clear: likewise; code that wipes on-chip memory, with @clear_base as its only region
 * @clear_base: likewise
 * @clear_mem: likewise; holds those two
 * @call_limit_us: in sysfs
 * @timeout_ms: in sysfs
 * @fence_timeout_ms: in sysfs
 * @user_memory_mb: in sysfs
 * @spin_us: in sysfs
 * @lock: guards the fields from here to @watching, jobs in flight, and the hardware's
 *	registers. Taken in the interrupt; nests inside every other lock, fences' included.
 * @policy: the scheduler's state
 * @cores: by number
 * @online: mask of the cores that take jobs
 * @idle: those of them with nothing to do
 * @stalled: those of them whose start the watchdog has given up on
 * @gone: the hardware is unbound; also read without the lock, to fail early
 * @watching: @watchdog is queued or running
 * @watchdog: runs while any core does
 * @start_ended: woken when a start ends
 * @queues_lock: guards @queues and @processes
 * @queues: every open queue
 * @processes: their shares, by pid
 * @users_lock: guards @users
 * @users: who holds how much
 */
struct accelq_device {
	struct kref ref;
	struct device *dev;
	struct accelq_hw_ops ops;
	struct miscdevice misc;
	int id;
	const struct attribute_group *groups[ACCELQ_MAX_CORES + 2];

	u64 fingerprint;
	u32 clock_mhz;
	const char *memory_remedy;
	bool banks_survive;
	struct accelq_start clear;
	u64 clear_base;
	struct accelq_mem clear_mem;

	u32 call_limit_us;
	u32 timeout_ms;
	u32 fence_timeout_ms;
	u32 user_memory_mb;
	u32 spin_us;

	spinlock_t lock; /* see above */
	struct accelq_policy policy;
	struct accelq_core cores[ACCELQ_MAX_CORES];
	unsigned long online;
	unsigned long idle;
	unsigned long stalled;
	bool gone;
	bool watching;
	struct delayed_work watchdog;
	wait_queue_head_t start_ended;

	struct mutex queues_lock; /* see above */
	struct list_head queues;
	DECLARE_HASHTABLE(processes, 6);

	struct mutex users_lock; /* see above */
	struct list_head users;
};

/* Last puts from atomic context, and jobs that fail at their gate. Drained when the module goes. */
extern struct workqueue_struct *accelq_wq;

struct accelq_device *accelq_device_alloc(struct device *dev, size_t size);
void accelq_device_put(struct accelq_device *adev);
int accelq_device_register(struct accelq_device *adev, unsigned int num_cores,
			   unsigned long online);
void accelq_device_unregister(struct accelq_device *adev);

static inline struct accelq_device *accelq_device_get(struct accelq_device *adev)
{
	kref_get(&adev->ref);
	return adev;
}

#endif /* ACCELQ_DEVICE_H */
