// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workspaces and spill areas are reserved ahead, so that starting a job allocates nothing and never
 * waits for the job that it preempted.
 */
#include <linux/sched.h>
#include <linux/sizes.h>

#include "driver/objects/workspace.h"

static void accelq_workspace_close(struct accelq_object *obj)
{
	struct accelq_workspace *ws = container_of(obj, struct accelq_workspace, obj);

	if (ws->queue && ws->prog)
		xa_cmpxchg(&ws->queue->workspaces, ws->prog->obj.handle, ws, NULL, GFP_KERNEL);
}

static void accelq_workspace_free(struct accelq_object *obj)
{
	struct accelq_workspace *ws = container_of(obj, struct accelq_workspace, obj);

	accelq_mem_free(&ws->mem);
	if (ws->prog)
		accelq_object_put(&ws->prog->obj);
	if (ws->queue)
		accelq_object_put(&ws->queue->obj);
}

const struct accelq_object_type accelq_workspace_type = {
	.name = "workspace",
	.close = accelq_workspace_close,
	.free = accelq_workspace_free,
};

static size_t accelq_workspace_offset(const struct accelq_program *prog, unsigned int set,
				      unsigned int r)
{
	return ACCELQ_ALIGN + set * prog->set_size + prog->regions[r].offset;
}

/* Gives a set the contents that its regions were loaded with, and gives up the CPU meanwhile. */
static void accelq_workspace_fill(struct accelq_workspace *ws, unsigned int set)
{
	const struct accelq_program *prog = ws->prog;
	size_t done, chunk;
	unsigned int r;

	for_each_set_bit(r, &prog->scratch, ACCELQ_MAX_REGIONS) {
		size_t to = accelq_workspace_offset(prog, set, r);

		for (done = 0; prog->contents[r] && done < prog->regions[r].hi; done += chunk) {
			chunk = min_t(size_t, prog->regions[r].hi - done, SZ_64K);
			memcpy(accelq_mem_cpu(&ws->mem) + to + done,
			       accelq_mem_cpu(&prog->mem) + prog->contents[r] + done, chunk);
			accelq_mem_sync_for_device(&ws->mem, to + done, chunk);
			cond_resched();
		}
	}
}

static int accelq_workspace_init(struct accelq_workspace *ws, u32 queue, u32 program,
				 struct accelq_reason *why)
{
	struct accelq_client *client = ws->obj.client;
	unsigned int sets;
	int err;

	ws->queue = accelq_object_get(client, queue, &accelq_queue_type, why);
	ws->prog = accelq_object_get(client, program, &accelq_program_type, why);
	if (!ws->queue || !ws->prog)
		return -ENOENT;

	if (ws->queue->grant) {
		err = accelq_admit_growth(client->adev, ws->queue->grant, &ws->prog->demand, why);
		if (err)
			return err;
	}

	sets = hweight_long(ws->queue->policy.cores);
	ws->free_sets = GENMASK(sets - 1, 0);
	if (ws->prog->set_size) {
		err = accelq_mem_alloc(client->adev, &ws->mem,
				       sets * ws->prog->set_size + 2 * ACCELQ_ALIGN, why);
		if (err)
			return err;
		while (sets--)
			accelq_workspace_fill(ws, sets);
	}

	err = xa_insert(&ws->queue->workspaces, program, ws, GFP_KERNEL);
	if (err == -EBUSY)
		return accelq_refuse(why, -EEXIST,
				     "the queue already has a workspace for this program");
	return err;
}

int accelq_workspace_reserve(struct accelq_client *client, u32 queue, u32 program,
			     struct accelq_reason *why)
{
	struct accelq_workspace *ws;

	ws = accelq_object_create(client, &accelq_workspace_type, sizeof(*ws), why);
	if (IS_ERR(ws))
		return PTR_ERR(ws);
	return accelq_object_finish(&ws->obj, accelq_workspace_init(ws, queue, program, why));
}

/* Returns the pair's workspace with a reference, or an error pointer. */
struct accelq_workspace *accelq_workspace_get(struct accelq_client *client, u32 queue,
					      const struct accelq_program *prog)
{
	struct accelq_workspace *ws = ERR_PTR(-ENOENT);
	struct accelq_object *obj;

	/* The queue needs no reference: RCU keeps its memory, and a live workspace holds it. */
	rcu_read_lock();
	obj = xa_load(&client->objects, queue);
	if (obj && obj->type == &accelq_queue_type) {
		ws = xa_load(&container_of(obj, struct accelq_queue, obj)->workspaces,
			     prog->obj.handle);
		if (!ws || !refcount_inc_not_zero(&ws->obj.ref))
			ws = ERR_PTR(-ENOBUFS);
	}
	rcu_read_unlock();
	return ws;
}

/*
 * Points a job's scratch regions at a free set, and returns its number. A set is always free,
 * because the policy never has more of a queue's jobs under way than the queue has cores.
 */
unsigned int accelq_workspace_take_set(struct accelq_workspace *ws, u64 *bases)
{
	const struct accelq_program *prog = ws->prog;
	unsigned int set, r;

	lockdep_assert_held(&ws->obj.client->adev->lock);

	set = WARN_ON_ONCE(!ws->free_sets) ? 0 : __ffs(ws->free_sets);
	ws->free_sets &= ~BIT(set);
	for_each_set_bit(r, &prog->scratch, ACCELQ_MAX_REGIONS)
		bases[r] = ws->mem.dma + accelq_workspace_offset(prog, set, r);
	return set;
}
