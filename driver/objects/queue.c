// SPDX-License-Identifier: GPL-2.0-only
/* A queue has a priority, a set of cores, and perhaps a reservation. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "driver/base/user.h"
#include "driver/objects/process.h"
#include "driver/objects/program.h"
#include "driver/objects/queue.h"

static int accelq_queue_cover_programs(struct accelq_queue *queue,
				       const struct accelq_queue_args *args,
				       struct accelq_reason *why)
{
	u32 __user *handles = u64_to_user_ptr(args->programs);
	struct accelq_client *client = queue->obj.client;
	struct accelq_program *prog;
	u32 handle;

	for (u32 i = 0; i < args->num_programs; i++) {
		if (get_user(handle, handles + i))
			return accelq_refuse(why, -EFAULT, "cannot read the list of programs");

		prog = accelq_object_get(client, handle, &accelq_program_type, why);
		if (!prog)
			return -ENOENT;

		accelq_stream_cover(client->adev, &queue->grant->stream, &prog->demand);
		accelq_object_put(&prog->obj);
		cond_resched();
	}
	return 0;
}

static int accelq_queue_reserve(struct accelq_queue *queue, const struct accelq_queue_args *args,
				unsigned long cores, struct accelq_reason *why)
{
	queue->grant = kzalloc(sizeof(*queue->grant), GFP_KERNEL_ACCOUNT);
	if (!queue->grant)
		return -ENOMEM;

	INIT_LIST_HEAD(&queue->grant->link);
	queue->grant->stream = (struct accelq_stream){
		.period_us = args->period_us,
		.deadline_us = args->deadline_us,
		.budget_us = args->budget_us,
		.user = from_kuid(&init_user_ns, current_euid()),
	};
	return accelq_queue_cover_programs(queue, args, why) ?:
		       accelq_admit_grant(queue->obj.client->adev, queue->grant, cores, why);
}

static int accelq_queue_open(struct accelq_queue *queue, const struct accelq_queue_args *args,
			     struct accelq_reason *why)
{
	struct accelq_device *adev = queue->obj.client->adev;
	unsigned long cores = args->cores ?: GENMASK(adev->policy.num_cores - 1, 0);
	struct accelq_share *share;
	int err;

	INIT_LIST_HEAD(&queue->jobs);
	xa_init_flags(&queue->workspaces, XA_FLAGS_ACCOUNT);

	if (args->period_us) {
		err = accelq_queue_reserve(queue, args, cores, why);
		if (err)
			return err;
		cores = BIT(queue->grant->core);
	}

	share = accelq_process_get(adev, args->priority, why);
	if (IS_ERR(share))
		return PTR_ERR(share);

	mutex_lock(&adev->queues_lock);
	list_add(&queue->link, &adev->queues);
	spin_lock_irq(&adev->lock);
	accelq_policy_queue_open(&adev->policy, &queue->policy, share, cores,
				 queue->grant ? &queue->grant->policy : NULL);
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

	accelq_queue_stop(queue);
	if (queue->grant)
		accelq_dismiss_grant(adev, queue->grant);
	if (!queue->policy.share)
		return;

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
	kfree(queue->grant);
	if (queue->policy.share)
		accelq_process_put(adev, queue->policy.share);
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
	ready = accelq_policy_queue_ready(&adev->policy, &queue->policy, adev->online);
	spin_unlock_irq(&adev->lock);
	return ready;
}

static int accelq_queue_check_reservation(const struct accelq_queue_args *args,
					  struct accelq_reason *why)
{
	if (!args->period_us) {
		if (args->deadline_us || args->budget_us || args->num_programs || args->programs)
			return accelq_refuse(why, -EINVAL, "a reservation needs a period");
		return 0;
	}

	if (args->period_us < ACCELQ_MIN_PERIOD_US || args->period_us > ACCELQ_MAX_PERIOD_US)
		return accelq_refuse(why, -EINVAL,
				     "a period of %u us is outside the range from %u to %u us",
				     args->period_us, ACCELQ_MIN_PERIOD_US, ACCELQ_MAX_PERIOD_US);
	if (!args->deadline_us || !args->budget_us)
		return accelq_refuse(why, -EINVAL, "a reservation needs a deadline and a budget");
	if (args->deadline_us > args->period_us)
		return accelq_refuse(why, -EINVAL,
				     "a deadline of %u us is longer than the period of %u us",
				     args->deadline_us, args->period_us);
	if (args->num_programs >= ACCELQ_MAX_HANDLES)
		return accelq_refuse(
			why, -E2BIG,
			"the reservation lists %u programs, which is more than an open device can have",
			args->num_programs);
	if (!accelq_user_may_preempt())
		return accelq_refuse(
			why, -EPERM,
			"a reservation needs CAP_SYS_NICE or a non-zero RLIMIT_RTPRIO");
	if (args->budget_us > args->deadline_us)
		return accelq_refuse(why, -EBUSY,
				     "a budget of %u us is longer than the deadline of %u us",
				     args->budget_us, args->deadline_us);
	return 0;
}

/* Returns 0 if the caller may open such a queue, and otherwise a negative errno. */
int accelq_queue_check(struct accelq_device *adev, const struct accelq_queue_args *args,
		       struct accelq_reason *why)
{
	u32 all = GENMASK(adev->policy.num_cores - 1, 0);

	if (args->priority > ACCELQ_PRIO_CRITICAL)
		return accelq_refuse(why, -EINVAL, "priority %u is outside the range from 0 to 255",
				     args->priority);
	if (args->cores & ~all)
		return accelq_refuse(
			why, -EINVAL,
			"core mask %#x names a core that the device does not have; the mask of all its cores is %#x",
			args->cores, all);
	if (args->priority > ACCELQ_PRIO_DEFAULT && !accelq_user_may_preempt())
		return accelq_refuse(
			why, -EPERM,
			"priority %u is above %u, which needs CAP_SYS_NICE or a non-zero RLIMIT_RTPRIO",
			args->priority, ACCELQ_PRIO_DEFAULT);
	return accelq_queue_check_reservation(args, why);
}

/* The caller has had @args approved by accelq_queue_check(). */
int accelq_queue_create(struct accelq_client *client, const struct accelq_queue_args *args,
			struct accelq_reason *why)
{
	struct accelq_device *adev = client->adev;
	struct accelq_queue *queue;
	int err;

	queue = accelq_object_create(client, &accelq_queue_type, sizeof(*queue), why);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	err = accelq_queue_open(queue, args, why);
	if (!err)
		err = wait_event_interruptible(adev->start_ended, accelq_queue_ready(adev, queue));
	return accelq_object_finish(&queue->obj, err);
}
