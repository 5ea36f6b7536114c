// SPDX-License-Identifier: GPL-2.0-only
/* These limits are per user, so opening more files or forking does not get round them. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "driver/base/device.h"
#include "driver/base/user.h"

/* Returns the caller's user with a reference, or NULL. */
struct accelq_user *accelq_user_get(struct accelq_device *adev)
{
	kuid_t uid = current_euid();
	struct accelq_user *user;

	mutex_lock(&adev->users_lock);
	list_for_each_entry(user, &adev->users, link) {
		if (uid_eq(user->uid, uid)) {
			user->refs++;
			goto unlock;
		}
	}

	user = kzalloc(sizeof(*user), GFP_KERNEL_ACCOUNT);
	if (user) {
		user->refs = 1;
		user->uid = uid;
		INIT_LIST_HEAD(&user->tenants);
		list_add(&user->link, &adev->users);
	}
unlock:
	mutex_unlock(&adev->users_lock);
	return user;
}

void accelq_user_put(struct accelq_device *adev, struct accelq_user *user)
{
	mutex_lock(&adev->users_lock);
	if (!--user->refs) {
		list_del(&user->link);
		kfree(user);
	}
	mutex_unlock(&adev->users_lock);
}

/* Tells whether the caller has the right to priorities above the default. */
bool accelq_user_may_preempt(void)
{
	return rlimit(RLIMIT_RTPRIO) || ns_capable_noaudit(&init_user_ns, CAP_SYS_NICE);
}

/* Adds to one of a user's counts, unless that would take it past @limit. */
bool accelq_user_charge(atomic64_t *held, u64 amount, u64 limit)
{
	s64 old = atomic64_read(held);

	do {
		if (amount > limit || old > limit - amount)
			return false;
	} while (!atomic64_try_cmpxchg(held, &old, old + amount));
	return true;
}
