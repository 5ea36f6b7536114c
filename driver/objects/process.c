// SPDX-License-Identifier: GPL-2.0-only
/* A queue's jobs are charged to the process that opened it, and to that process's user. */
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "driver/base/user.h"
#include "driver/objects/process.h"

/**
 * struct accelq_tenant - one user at one priority
 * @link: This is in accelq_user.tenants.
 * @priority: All the processes that point here have this priority.
 * @processes: This many processes point here.
 * @group: This is the user as the policy sees it. accelq_device.lock guards it.
 */
struct accelq_tenant {
	struct list_head link;
	u8 priority;
	unsigned int processes;
	struct accelq_group group;
};

/**
 * struct accelq_process - one process of one user at one priority
 * @node: This is in accelq_device.processes.
 * @pid: This identifies the process.
 * @user: This user is charged for the share.
 * @tenant: This is that user at the priority of all the queues that point here.
 * @queues: This many queues point here.
 * @share: This is the process as the policy sees it. accelq_device.lock guards it.
 *
 * accelq_device.processes_lock guards the lists and the counts of both structures.
 */
struct accelq_process {
	struct hlist_node node;
	struct pid *pid;
	struct accelq_user *user;
	struct accelq_tenant *tenant;
	unsigned int queues;
	struct accelq_share share;
};

static struct accelq_tenant *accelq_tenant_get(struct accelq_device *adev, struct accelq_user *user,
					       u8 priority)
{
	struct accelq_tenant *tenant;

	list_for_each_entry(tenant, &user->tenants, link) {
		if (tenant->priority == priority) {
			tenant->processes++;
			return tenant;
		}
	}

	tenant = kzalloc(sizeof(*tenant), GFP_KERNEL_ACCOUNT);
	if (!tenant)
		return NULL;

	tenant->priority = priority;
	tenant->processes = 1;
	list_add(&tenant->link, &user->tenants);
	spin_lock_irq(&adev->lock);
	accelq_policy_group_init(&adev->policy, &tenant->group, priority,
				 from_kuid(&init_user_ns, user->uid));
	spin_unlock_irq(&adev->lock);
	return tenant;
}

static void accelq_tenant_put(struct accelq_tenant *tenant)
{
	if (--tenant->processes)
		return;

	list_del(&tenant->link);
	kfree(tenant);
}

/* A share outlives its process if a queue does, so RLIMIT_NPROC does not bound them. */
static int accelq_process_charge(struct accelq_device *adev, struct accelq_process *process,
				 u8 priority, struct accelq_reason *why)
{
	int err = -ENOMEM;

	process->user = accelq_user_get(adev);
	if (!process->user)
		return err;

	if (accelq_user_charge(&process->user->shares, 1, ACCELQ_MAX_USER_SHARES)) {
		process->tenant = accelq_tenant_get(adev, process->user, priority);
		if (process->tenant)
			return 0;
		atomic64_dec(&process->user->shares);
	} else {
		err = accelq_refuse(
			why, -EDQUOT,
			"this user already has %u processes with queues, which is the limit; a process counts once for each priority that it uses",
			ACCELQ_MAX_USER_SHARES);
	}
	accelq_user_put(adev, process->user);
	return err;
}

static struct accelq_share *accelq_process_find(struct accelq_device *adev, u8 priority,
						struct accelq_reason *why)
{
	struct pid *pid = task_tgid(current);
	struct accelq_process *process;
	int err;

	lockdep_assert_held(&adev->processes_lock);

	hash_for_each_possible(adev->processes, process, node, (unsigned long)pid) {
		if (process->pid == pid && process->tenant->priority == priority) {
			process->queues++;
			return &process->share;
		}
	}

	process = kzalloc(sizeof(*process), GFP_KERNEL_ACCOUNT);
	err = process ? accelq_process_charge(adev, process, priority, why) : -ENOMEM;
	if (err) {
		kfree(process);
		return ERR_PTR(err);
	}

	process->pid = get_pid(pid);
	process->queues = 1;
	hash_add(adev->processes, &process->node, (unsigned long)pid);

	spin_lock_irq(&adev->lock);
	accelq_policy_share_init(&adev->policy, &process->share, &process->tenant->group);
	spin_unlock_irq(&adev->lock);
	return &process->share;
}

/* Returns the calling process's share at @priority with a reference, or an error pointer. */
struct accelq_share *accelq_process_get(struct accelq_device *adev, u8 priority,
					struct accelq_reason *why)
{
	struct accelq_share *share;

	mutex_lock(&adev->processes_lock);
	share = accelq_process_find(adev, priority, why);
	mutex_unlock(&adev->processes_lock);
	return share;
}

void accelq_process_put(struct accelq_device *adev, struct accelq_share *share)
{
	struct accelq_process *process = container_of(share, struct accelq_process, share);

	mutex_lock(&adev->processes_lock);
	if (!--process->queues) {
		hash_del(&process->node);
		put_pid(process->pid);
		accelq_tenant_put(process->tenant);
		atomic64_dec(&process->user->shares);
		accelq_user_put(adev, process->user);
		kfree(process);
	}
	mutex_unlock(&adev->processes_lock);
}
