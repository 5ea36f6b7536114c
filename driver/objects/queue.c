// SPDX-License-Identifier: GPL-2.0-only
/* A queue has a priority and a set of cores, and is charged to the process that opened it. */
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "driver/base/user.h"
#include "driver/objects/queue.h"

/**
 * struct accelq_process - one process at one priority
 * @node: This is in accelq_device.processes.
 * @pid: This identifies the process.
 * @user: This user is charged for the share.
 * @priority: All the queues that point here have this priority.
 * @queues: This many queues point here. accelq_device.processes_lock guards the count.
 * @share: This is the process as the policy sees it. accelq_device.lock guards it.
 */
struct accelq_process {
	struct hlist_node node;
	struct pid *pid;
	struct accelq_user *user;
	u8 priority;
	unsigned int queues;
	struct accelq_share share;
};

/* A share outlives its process if a queue does, so RLIMIT_NPROC does not bound them. */
static int accelq_process_charge(struct accelq_device *adev, struct accelq_process *process,
				 struct accelq_reason *why)
{
	process->user = accelq_user_get(adev);
	if (!process->user)
		return -ENOMEM;
	if (accelq_user_charge(&process->user->shares, 1, ACCELQ_MAX_USER_SHARES))
		return 0;

	accelq_user_put(adev, process->user);
	return accelq_refuse(
		why, -EDQUOT,
		"past the limit of %u processes with queues a user, counted at each priority",
		ACCELQ_MAX_USER_SHARES);
}

static struct accelq_process *accelq_process_get(struct accelq_device *adev, u8 priority,
						 struct accelq_reason *why)
{
	struct pid *pid = task_tgid(current);
	struct accelq_process *process;
	int err;

	lockdep_assert_held(&adev->processes_lock);

	hash_for_each_possible(adev->processes, process, node, (unsigned long)pid) {
		if (process->pid == pid && process->priority == priority) {
			process->queues++;
			return process;
		}
	}

	process = kzalloc(sizeof(*process), GFP_KERNEL_ACCOUNT);
	err = process ? accelq_process_charge(adev, process, why) : -ENOMEM;
	if (err) {
		kfree(process);
		return ERR_PTR(err);
	}

	process->pid = get_pid(pid);
	process->priority = priority;
	process->queues = 1;
	hash_add(adev->processes, &process->node, (unsigned long)pid);

	spin_lock_irq(&adev->lock);
	accelq_policy_share_init(&adev->policy, &process->share, priority);
	spin_unlock_irq(&adev->lock);
	return process;
}

static void accelq_process_put(struct accelq_device *adev, struct accelq_process *process)
{
	lockdep_assert_held(&adev->processes_lock);

	if (--process->queues)
		return;

	hash_del(&process->node);
	put_pid(process->pid);
	atomic64_dec(&process->user->shares);
	accelq_user_put(adev, process->user);
	kfree(process);
}

static int accelq_queue_open(struct accelq_queue *queue, u8 priority, unsigned long cores,
			     struct accelq_reason *why)
{
	struct accelq_device *adev = queue->obj.client->adev;
	struct accelq_process *process;

	INIT_LIST_HEAD(&queue->jobs);
	xa_init_flags(&queue->workspaces, XA_FLAGS_ACCOUNT);

	mutex_lock(&adev->processes_lock);
	process = accelq_process_get(adev, priority, why);
	mutex_unlock(&adev->processes_lock);
	if (IS_ERR(process))
		return PTR_ERR(process);

	queue->process = process;
	mutex_lock(&adev->queues_lock);
	list_add(&queue->link, &adev->queues);
	spin_lock_irq(&adev->lock);
	accelq_policy_queue_open(&adev->policy, &queue->policy, &process->share, cores);
	queue->open = true;
	spin_unlock_irq(&adev->lock);
	mutex_unlock(&adev->queues_lock);
	return 0;
}

/* Makes a queue refuse new jobs. The scheduler can then flush those that it has. */
void accelq_queue_stop(struct accelq_queue *queue)
{
	struct accelq_device *adev = queue->obj.client->adev;

	spin_lock_irq(&adev->lock);
	if (queue->open)
		accelq_policy_queue_close(&adev->policy, &queue->policy);
	queue->open = false;
	spin_unlock_irq(&adev->lock);
}

static void accelq_queue_close(struct accelq_object *obj)
{
	struct accelq_queue *queue = container_of(obj, struct accelq_queue, obj);
	struct accelq_device *adev = obj->client->adev;

	if (!queue->process)
		return;

	accelq_queue_stop(queue);

	/* A queue stays listed until it is flushed, so that removal finds every waiting job. */
	mutex_lock(&adev->queues_lock);
	list_del(&queue->link);
	mutex_unlock(&adev->queues_lock);
}

static void accelq_queue_free(struct accelq_object *obj)
{
	struct accelq_queue *queue = container_of(obj, struct accelq_queue, obj);
	struct accelq_device *adev = obj->client->adev;

	xa_destroy(&queue->workspaces);
	if (!queue->process)
		return;

	mutex_lock(&adev->processes_lock);
	accelq_process_put(adev, queue->process);
	mutex_unlock(&adev->processes_lock);
}

const struct accelq_object_type accelq_queue_type = {
	.name = "queue",
	.close = accelq_queue_close,
	.free = accelq_queue_free,
};

static bool accelq_queue_ready(struct accelq_device *adev, struct accelq_queue *queue)
{
	bool ready;

	spin_lock_irq(&adev->lock);
	ready = accelq_policy_queue_ready(&adev->policy, &queue->policy);
	spin_unlock_irq(&adev->lock);
	return ready;
}

/* Returns 0 if the caller may open such a queue, and otherwise a negative errno. */
int accelq_queue_check(struct accelq_device *adev, u32 priority, u32 cores,
		       struct accelq_reason *why)
{
	u32 all = GENMASK(adev->policy.num_cores - 1, 0);

	if (priority > ACCELQ_PRIO_CRITICAL)
		return accelq_refuse(why, -EINVAL, "priority %u is not in 0 to 255", priority);
	if (cores & ~all)
		return accelq_refuse(why, -EINVAL, "core mask %#x is not within the device's, %#x",
				     cores, all);
	if (priority > ACCELQ_PRIO_DEFAULT && !accelq_user_may_preempt())
		return accelq_refuse(
			why, -EPERM,
			"priority %u is above %u, which needs CAP_SYS_NICE or a non-zero RLIMIT_RTPRIO",
			priority, ACCELQ_PRIO_DEFAULT);
	return 0;
}

/* The caller has had @priority and @cores approved by accelq_queue_check(). */
int accelq_queue_create(struct accelq_client *client, u32 priority, u32 cores,
			struct accelq_reason *why)
{
	struct accelq_device *adev = client->adev;
	u32 all = GENMASK(adev->policy.num_cores - 1, 0);
	struct accelq_queue *queue;
	int err;

	queue = accelq_object_create(client, &accelq_queue_type, sizeof(*queue), why);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	err = accelq_queue_open(queue, priority, cores ?: all, why);
	if (!err)
		err = wait_event_interruptible(adev->start_ended, accelq_queue_ready(adev, queue));
	return accelq_object_finish(&queue->obj, err);
}
