// SPDX-License-Identifier: GPL-2.0-only
/* The ioctl and io_uring both submit their jobs through this file. */
#include <linux/uaccess.h>

#include "driver/interface/submit.h"
#include "driver/objects/binding.h"
#include "driver/objects/deps.h"
#include "driver/objects/fence.h"
#include "driver/objects/uring_cmd.h"
#include "driver/objects/workspace.h"
#include "driver/sched/callbacks.h"
#include "driver/sched/sched.h"

#define ACCELQ_JOB_FLAGS                                                                 \
	(ACCELQ_JOB_OUT_FENCE | ACCELQ_JOB_POLL | ACCELQ_JOB_EVENTFD | ACCELQ_JOB_HELD | \
	 ACCELQ_JOB_EMPTY)

static int accelq_job_read_desc(struct accelq_job_desc *desc, const void __user *from, size_t size)
{
	int err;

	if (size < offsetofend(struct accelq_job_desc, out_fence) || size > PAGE_SIZE)
		return -EINVAL;

	/* With a constant size, the copy needs no check of its bounds. */
	if (likely(size == sizeof(*desc)))
		err = copy_from_user(desc, from, sizeof(*desc)) ? -EFAULT : 0;
	else
		err = copy_struct_from_user(desc, sizeof(*desc), from, size);
	if (err)
		return err;
	if (desc->flags & ~ACCELQ_JOB_FLAGS)
		return -EINVAL;
	return desc->eventfd && !(desc->flags & ACCELQ_JOB_EVENTFD) ? -EINVAL : 0;
}

static int accelq_job_add_eventfd(struct accelq_job *job, const struct accelq_job_desc *desc)
{
	struct eventfd_ctx *eventfd = NULL;

	if (desc->flags & ACCELQ_JOB_EVENTFD)
		eventfd = eventfd_ctx_fdget(desc->eventfd);
	job->eventfd = IS_ERR(eventfd) ? NULL : eventfd;
	return PTR_ERR_OR_ZERO(eventfd);
}

static int accelq_job_set_place(struct accelq_client *client, struct accelq_job *job,
				const struct accelq_job_desc *desc)
{
	struct accelq_binding *leader = NULL;

	if (desc->leader)
		leader = accelq_object_get(client, desc->leader, &accelq_binding_type, NULL);
	job->leader = leader ? &leader->job : NULL;
	job->held = desc->flags & ACCELQ_JOB_HELD;
	job->empty = desc->flags & (ACCELQ_JOB_HELD | ACCELQ_JOB_EMPTY);
	return desc->leader && !leader ? -ENOENT : 0;
}

static int accelq_job_claim(struct accelq_client *client, struct accelq_job *job)
{
	bool busy;

	spin_lock_irq(&client->lock);
	busy = job->busy;
	job->busy = true;
	if (!list_empty(&job->done_link))
		list_del_init(&job->done_link);
	spin_unlock_irq(&client->lock);
	return busy ? -EBUSY : 0;
}

static void accelq_job_unclaim(struct accelq_client *client, struct accelq_job *job)
{
	if (job->deps)
		accelq_deps_destroy(job);
	if (job->eventfd)
		eventfd_ctx_put(job->eventfd);
	if (job->leader)
		accelq_object_put(&accelq_job_binding(job->leader)->obj);

	spin_lock_irq(&client->lock);
	job->busy = false;
	spin_unlock_irq(&client->lock);
	wake_up_interruptible(&job->wait);
}

/* The implicit fences are collected first, so that the job does not wait for its own. */
static int accelq_job_add_fences(struct accelq_binding *binding, struct accelq_out_fence *out)
{
	int err = accelq_deps_add_implicit(binding, out);

	if (!err && out)
		err = accelq_fence_publish(out, binding);
	if (err)
		return err;

	if (binding->job.deps)
		accelq_deps_listen(binding->job.deps);
	binding->job.fence = out ? out->fence : NULL;
	return 0;
}

/* Hands a claimed job to the scheduler. Only the job's fences can still refuse it. */
static int accelq_job_accept(struct accelq_binding *binding, const struct accelq_job_desc *desc,
			     struct io_uring_cmd *cmd, struct accelq_out_fence *out)
{
	struct accelq_job *job = &binding->job;
	int err = accelq_job_add_fences(binding, out);

	if (err)
		return err;

	refcount_inc(&binding->obj.ref);
	job->cmd = cmd;
	job->tag = desc->tag;
	job->polled = !cmd || (desc->flags & ACCELQ_JOB_POLL);
	if (cmd)
		accelq_uring_accept(cmd, binding);
	accelq_sched_submit(binding->obj.client->adev, job, desc->order);
	return 0;
}

static int accelq_job_accept_fenced(struct accelq_binding *binding,
				    const struct accelq_job_desc *desc, struct io_uring_cmd *cmd,
				    s32 __user *fd_out)
{
	struct accelq_out_fence out;
	int err = accelq_fence_begin(&out, binding, fd_out);

	if (err)
		return err;

	err = accelq_job_accept(binding, desc, cmd, &out);
	accelq_fence_end(&out, !err);
	return err;
}

/* This is accelq_job_submit() for a description in the kernel. @fd_out gets an out-fence's fd. */
struct accelq_binding *accelq_job_submit_desc(struct accelq_client *client,
					      const struct accelq_job_desc *desc,
					      s32 __user *fd_out, struct io_uring_cmd *cmd)
{
	struct accelq_binding *binding;
	struct accelq_workspace *ws;
	struct accelq_job *job;
	int err;

	binding = accelq_object_get(client, desc->binding, &accelq_binding_type, NULL);
	if (!binding)
		return ERR_PTR(-ENOENT);

	if (binding->aliased) {
		err = -EADDRINUSE;
		goto put_binding;
	}

	ws = accelq_workspace_get(client, desc->queue, binding->prog);
	if (IS_ERR(ws)) {
		err = PTR_ERR(ws);
		goto put_binding;
	}

	job = &binding->job;
	err = accelq_binding_sync(binding, desc->sync_regions) ?: accelq_job_claim(client, job);
	if (err)
		goto put_workspace;

	job->ws = ws;
	job->leader = NULL;
	err = accelq_job_add_eventfd(job, desc) ?: accelq_job_set_place(client, job, desc);
	err = err ?: accelq_deps_collect(binding, desc);
	if (err)
		goto unclaim;

	if (desc->flags & ACCELQ_JOB_OUT_FENCE)
		err = accelq_job_accept_fenced(binding, desc, cmd, fd_out);
	else
		err = accelq_job_accept(binding, desc, cmd, NULL);
	if (err)
		goto unclaim;
	return binding;

unclaim:
	accelq_job_unclaim(client, job);
put_workspace:
	accelq_object_put(&ws->obj);
put_binding:
	accelq_object_put(&binding->obj);
	return ERR_PTR(err);
}

/**
 * accelq_job_submit() - accept a job, or refuse it
 * @client: This is the open file that submits the job.
 * @args: This is the request, which points at an array of job descriptions.
 * @index: This is the job's place in that array.
 * @cmd: This is the io_uring request to complete when the job ends, or NULL.
 *
 * An accepted job reaches accelq_job_complete() exactly once, maybe before this returns.
 *
 * Return: its binding, with a reference for the caller, or an error pointer.
 */
struct accelq_binding *accelq_job_submit(struct accelq_client *client,
					 const struct accelq_submit_args *args, unsigned int index,
					 struct io_uring_cmd *cmd)
{
	struct accelq_job_desc __user *from =
		u64_to_user_ptr(args->jobs) + (size_t)index * args->job_size;
	struct accelq_job_desc desc;
	int err = accelq_job_read_desc(&desc, from, args->job_size);

	return err ? ERR_PTR(err) : accelq_job_submit_desc(client, &desc, &from->out_fence, cmd);
}
