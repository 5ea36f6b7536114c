/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_USER_H
#define ACCELQ_USER_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/uidgid.h>

struct accelq_device;

/* The ranges of priorities are those that ACCELQ_MAX_USER_WAITS lists. */
#define ACCELQ_NR_WAIT_RANGES 5

/**
 * struct accelq_user - what one user holds of a device, across all processes and files
 * @link: This is in accelq_device.users.
 * @refs: This counts references. accelq_device.users_lock guards it and @link.
 * @uid: This identifies the user.
 * @bytes: The user holds this much DMA memory, which no cgroup sees. The second count is that of
 *	the processes which may preempt, so that the user's other processes cannot lock them out.
 * @waits: This counts the fences and deadlines of the user's jobs in flight, each of which costs
 *	time in an interrupt. Each range of priorities has its own count.
 * @shares: This counts the user's processes that have a queue, once for each priority.
 * @tenants: This has an entry for each of those priorities. accelq_device.processes_lock guards it.
 */
struct accelq_user {
	struct list_head link;
	unsigned int refs;
	kuid_t uid;
	atomic64_t bytes[2];
	atomic64_t waits[ACCELQ_NR_WAIT_RANGES];
	atomic64_t shares;
	struct list_head tenants;
};

struct accelq_user *accelq_user_get(struct accelq_device *adev);
void accelq_user_put(struct accelq_device *adev, struct accelq_user *user);
bool accelq_user_may_preempt(void);
bool accelq_user_charge(atomic64_t *held, u64 amount, u64 limit);

#endif /* ACCELQ_USER_H */
