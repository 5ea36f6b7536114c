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

/* The event tells a tracer that has just begun about a job whose submission it has not seen. */
static void accelq_usage_add_job(struct accelq_usage_args *sum, struct accelq_device *adev,
				 struct accelq_job *job)
{
	spin_lock_irq(&adev->lock);
	if (!list_empty(&job->queue_link)) {
		u64 age_ns = ktime_get_ns() - job->submit_ns;

		sum->in_flight++;
		sum->oldest_ns = max(sum->oldest_ns, age_ns);
		if (!job->start_ns)
			sum->waiting_ns = max(sum->waiting_ns, age_ns);
		if (!job->empty)
			trace_accelq_in_flight(job, age_ns);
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

static void accelq_usage_set_counters(struct accelq_usage_args *usage, struct accelq_device *adev,
				      const struct accelq_counters *source)
{
	struct accelq_counters counters = accelq_stats_read(adev, source);

	usage->busy_ns = counters.busy_ns;
	usage->jobs = counters.jobs;
	usage->preemptions = counters.preemptions;
	usage->resets = counters.resets;
	usage->wait_ns = counters.wait_ns;
	usage->max_wait_ns = counters.max_wait_ns;
	usage->misses = counters.misses;
	usage->overruns = counters.overruns;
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
	accelq_usage_set_counters(usage, client->adev, &client->counters);
}

static void accelq_usage_set_reservation(struct accelq_usage_args *usage,
					 struct accelq_program *prog)
{
	struct accelq_device *adev = prog->obj.client->adev;
	struct accelq_reservation *res;

	spin_lock_irq(&adev->lock);
	for (unsigned int c = 0; c < adev->policy.num_cores; c++) {
		list_for_each_entry(res, &adev->policy.cores[c].reservations, link) {
			struct accelq_queue *queue =
				container_of(res->queue, struct accelq_queue, policy);

			if (queue->obj.client != prog->obj.client ||
			    !xa_load(&queue->workspaces, prog->obj.handle))
				continue;

			usage->core = c;
			usage->period_us = div_u64(res->period_ns, NSEC_PER_USEC);
			usage->deadline_us = div_u64(res->deadline_ns, NSEC_PER_USEC);
			usage->budget_us = div_u64(res->budget_ns, NSEC_PER_USEC);
		}
	}
	spin_unlock_irq(&adev->lock);
}

/* Fills in a zeroed @usage for the file's first program from @handle on, if there is one. */
bool accelq_usage_of_program(struct accelq_client *client, unsigned long handle,
			     struct accelq_usage_args *usage)
{
	struct accelq_program *prog;
	struct accelq_object *obj;

	if (handle >= ACCELQ_MAX_HANDLES)
		return false;

	for (; (obj = accelq_object_next(client, &handle)); handle++) {
		if (obj->type == &accelq_program_type)
			break;
		accelq_object_put(obj);
		cond_resched();
	}
	if (!obj)
		return false;

	prog = container_of(obj, struct accelq_program, obj);
	usage->program = handle;
	strscpy(usage->name, prog->name, sizeof(usage->name));
	accelq_usage_set_counters(usage, client->adev, &prog->counters);
	accelq_usage_set_reservation(usage, prog);
	accelq_object_put(obj);
	return true;
}

/* Gets the first file with an id from @id to @last that the caller may see, or returns NULL. */
static struct accelq_client *accelq_usage_get_file(struct accelq_client *caller, unsigned long id,
						   u32 last, pid_t *pid)
{
	bool sees_all = ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE);
	struct xarray *clients = &caller->adev->clients;
	struct accelq_client *client;

	for (;; id++) {
		/* A file and its opener's pid stay valid while the file is in the array. */
		xa_lock(clients);
		client = xa_find(clients, &id, last, XA_PRESENT);
		*pid = client && client != caller ? pid_vnr(client->opener) : 0;
		if (*pid && (sees_all || uid_eq(client->uid, current_euid())))
			break;
		xa_unlock(clients);
		if (!client || id == last)
			return NULL;
		cond_resched();
	}
	kref_get(&client->ref);
	xa_unlock(clients);
	return client;
}

static int accelq_usage_find_file(struct accelq_client *caller, struct accelq_usage_args *usage)
{
	struct accelq_client *client =
		accelq_usage_get_file(caller, usage->id, U32_MAX, &usage->pid);

	if (!client)
		return -ENOENT;

	usage->uid = from_kuid_munged(current_user_ns(), client->uid);
	accelq_usage_of(client, usage);
	accelq_client_put(client);
	return 0;
}

static int accelq_usage_find_program(struct accelq_client *caller, u32 handle,
				     struct accelq_usage_args *usage)
{
	pid_t pid;
	struct accelq_client *client = accelq_usage_get_file(caller, usage->id, usage->id, &pid);
	bool found;

	if (!client)
		return -ENOENT;

	found = accelq_usage_of_program(client, handle, usage);
	accelq_client_put(client);
	return found ? 0 : -ENOENT;
}

/* Answers ACCELQ_IOCTL_USAGE. */
int accelq_usage_find(struct accelq_client *caller, struct accelq_usage_args *usage)
{
	struct accelq_device *adev = caller->adev;
	u32 handle = usage->program;
	unsigned int core;

	if (usage->pad || usage->pad2 || usage->kind > ACCELQ_USAGE_PROGRAM)
		return -EINVAL;

	*usage = (struct accelq_usage_args){ .kind = usage->kind, .id = usage->id };
	if (usage->kind == ACCELQ_USAGE_FILE)
		return accelq_usage_find_file(caller, usage);
	if (usage->kind == ACCELQ_USAGE_PROGRAM)
		return accelq_usage_find_program(caller, handle, usage);
	if (usage->id >= adev->policy.num_cores)
		return -ENOENT;

	core = array_index_nospec(usage->id, ACCELQ_MAX_CORES);
	accelq_usage_set_counters(usage, adev, &adev->cores[core].counters);
	return 0;
}
