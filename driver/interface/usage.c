// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file sums up what an open file holds and what was done for it. A monitor cannot rely on
 * fdinfo for that, because /proc hides a user's own process once it has a capability.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/ktime.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>

#include "driver/interface/usage.h"
#include "driver/objects/binding.h"
#include "driver/objects/buffer.h"
#include "driver/objects/workspace.h"
#include "driver/sched/stats.h"

/* Lets monitors find a new file. */
int accelq_usage_open(struct accelq_client *client)
{
	int err;

	client->uid = current_euid();
	client->opener = get_pid(task_tgid(current));
	err = xa_insert(&client->adev->clients, client->id, client, GFP_KERNEL_ACCOUNT);
	if (err)
		put_pid(client->opener);
	return err;
}

void accelq_usage_close(struct accelq_client *client)
{
	xa_erase(&client->adev->clients, client->id);
	put_pid(client->opener);
}

static void accelq_usage_add_job(struct accelq_usage_args *sum, struct accelq_device *adev,
				 struct accelq_job *job)
{
	spin_lock_irq(&adev->lock);
	if (!list_empty(&job->queue_link)) {
		sum->in_flight++;
		if (!job->start_ns)
			sum->waiting_ns = max(sum->waiting_ns, ktime_get_ns() - job->submit_ns);
	}
	spin_unlock_irq(&adev->lock);
}

static void accelq_usage_add_queue(struct accelq_usage_args *sum, struct accelq_queue *queue)
{
	unsigned int priority = queue->policy.priority;

	sum->priorities[priority / 32] |= BIT(priority % 32);
}

static void accelq_usage_add(struct accelq_usage_args *sum, struct accelq_object *obj)
{
	if (obj->type == &accelq_program_type)
		sum->memory_bytes += container_of(obj, struct accelq_program, obj)->mem.size;
	else if (obj->type == &accelq_workspace_type)
		sum->memory_bytes += container_of(obj, struct accelq_workspace, obj)->mem.size;
	else if (obj->type == &accelq_buffer_type)
		sum->memory_bytes += container_of(obj, struct accelq_buffer, obj)->dmabuf->size;
	else if (obj->type == &accelq_binding_type)
		accelq_usage_add_job(sum, obj->client->adev,
				     &container_of(obj, struct accelq_binding, obj)->job);
	else if (obj->type == &accelq_queue_type)
		accelq_usage_add_queue(sum, container_of(obj, struct accelq_queue, obj));
}

static void accelq_usage_set_counters(struct accelq_usage_args *usage,
				      struct accelq_counters counters)
{
	usage->busy_ns = counters.busy_ns;
	usage->jobs = counters.jobs;
	usage->preemptions = counters.preemptions;
	usage->resets = counters.resets;
	usage->wait_ns = counters.wait_ns;
	usage->max_wait_ns = counters.max_wait_ns;
}

/* Fills in a zeroed @usage, apart from its kind, pid and uid. */
void accelq_usage_of(struct accelq_client *client, struct accelq_usage_args *usage)
{
	struct accelq_object *obj;
	unsigned long handle;

	for (handle = 0; (obj = accelq_object_next(client, &handle)); handle++) {
		accelq_usage_add(usage, obj);
		accelq_object_put(obj);
		cond_resched();
	}
	usage->id = client->id;
	accelq_usage_set_counters(usage, accelq_stats_read(client->adev, client, 0));
}

static int accelq_usage_find_file(struct accelq_client *caller, struct accelq_usage_args *usage)
{
	bool sees_all = ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE);
	struct xarray *clients = &caller->adev->clients;
	struct accelq_client *client;
	unsigned long id = usage->id;

	for (;; id++) {
		/* A file and its opener's pid stay valid while the file is in the array. */
		xa_lock(clients);
		client = xa_find(clients, &id, U32_MAX, XA_PRESENT);
		usage->pid = client && client != caller ? pid_vnr(client->opener) : 0;
		if (usage->pid && (sees_all || uid_eq(client->uid, current_euid())))
			break;
		xa_unlock(clients);
		if (!client || id == U32_MAX)
			return -ENOENT;
		cond_resched();
	}
	kref_get(&client->ref);
	xa_unlock(clients);

	usage->uid = from_kuid_munged(current_user_ns(), client->uid);
	accelq_usage_of(client, usage);
	accelq_client_put(client);
	return 0;
}

/* Answers ACCELQ_IOCTL_USAGE. */
int accelq_usage_find(struct accelq_client *caller, struct accelq_usage_args *usage)
{
	struct accelq_device *adev = caller->adev;
	unsigned int core;

	if (usage->pad || usage->kind > ACCELQ_USAGE_FILE)
		return -EINVAL;

	*usage = (struct accelq_usage_args){ .kind = usage->kind, .id = usage->id };
	if (usage->kind == ACCELQ_USAGE_FILE)
		return accelq_usage_find_file(caller, usage);
	if (usage->id >= adev->policy.num_cores)
		return -ENOENT;

	core = array_index_nospec(usage->id, ACCELQ_MAX_CORES);
	accelq_usage_set_counters(usage, accelq_stats_read(adev, NULL, core));
	return 0;
}
