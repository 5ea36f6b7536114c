// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's GPU scheduler, with one of its jobs for each call. It gets every advantage: a
 * high-priority workqueue, no timeout to arm, batches, and stubs only where the job changes.
 * With more than one credit, the interrupt handler starts the calls that it has handed over.
 */
#include <drm/gpu_scheduler.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "peer.h"

struct job {
	struct peer_call *calls;
	unsigned int num_calls;
	struct peer_bases bases;
	struct dma_fence *finished; /* of the last call that was submitted */
};

struct client {
	struct drm_sched_entity entity;
	unsigned int num_jobs;
	struct job jobs[PEER_MAX_JOBS];
};

struct call {
	struct dma_fence ended; /* first, as its last put frees the call */
	struct drm_sched_job base;
	struct list_head link;
	struct job *job;
	const struct peer_call *code;
};

static struct drm_gpu_scheduler sched;
static DEFINE_SPINLOCK(fence_lock);

static struct {
	struct workqueue_struct *wq;
	u64 context, seqno;
	spinlock_t lock; /* guards the rest */
	struct list_head calls; /* handed over; the core works on the first */
	bool in_call; /* as opposed to in a stub */
	struct job *loaded; /* whose state the banks hold */
	u64 save; /* the stub that saves that state, or 0 */
} core;

/* The next start on the way to the end of the first call. */
static void core_advance(void)
{
	struct call *call = list_first_entry(&core.calls, struct call, link);
	struct job *job = call->job;

	if (core.loaded != job) {
		if (core.save) {
			peer_start(core.save, &core.loaded->bases);
			core.save = 0;
			return;
		}
		core.loaded = job;
		if (call->code->restore) {
			peer_start(call->code->restore, &job->bases);
			return;
		}
	}
	peer_start(call->code->run, &job->bases);
	core.in_call = true;
	core.save = call->code->save;
}

static void sched_start_ended(void)
{
	struct call *ended = NULL;

	spin_lock(&core.lock);
	if (core.in_call) {
		ended = list_first_entry(&core.calls, struct call, link);
		list_del(&ended->link);
		core.in_call = false;
	}
	if (!list_empty(&core.calls))
		core_advance();
	spin_unlock(&core.lock);

	if (ended)
		dma_fence_signal(&ended->ended);
}

static const char *fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
};

static struct dma_fence *sched_run_job(struct drm_sched_job *base)
{
	struct call *call = container_of(base, struct call, base);

	dma_fence_init(&call->ended, &fence_ops, &fence_lock, core.context, ++core.seqno);
	spin_lock_irq(&core.lock);
	list_add_tail(&call->link, &core.calls);
	if (list_is_singular(&core.calls))
		core_advance();
	spin_unlock_irq(&core.lock);
	return dma_fence_get(&call->ended);
}

static void sched_free_job(struct drm_sched_job *base)
{
	drm_sched_job_cleanup(base);
	dma_fence_put(&container_of(base, struct call, base)->ended);
}

static const struct drm_sched_backend_ops sched_ops = {
	.run_job = sched_run_job,
	.free_job = sched_free_job,
};

static long job_create(struct client *client, const void __user *user)
{
	struct job *job = &client->jobs[client->num_jobs];
	struct peer_job args;

	if (client->num_jobs == PEER_MAX_JOBS)
		return -ENOSPC;
	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	job->calls =
		memdup_array_user(u64_to_user_ptr(args.calls), args.num_calls, sizeof(*job->calls));
	if (IS_ERR(job->calls))
		return PTR_ERR(job->calls);
	job->num_calls = args.num_calls;
	job->bases = args.bases;
	return client->num_jobs++;
}

static int call_push(struct client *client, struct job *job, unsigned int index)
{
	struct call *call = kmalloc(sizeof(*call), GFP_KERNEL);
	int err;

	if (!call)
		return -ENOMEM;

	call->job = job;
	call->code = &job->calls[index];
	memset(&call->base, 0, sizeof(call->base));
	err = drm_sched_job_init(&call->base, &client->entity, 1, client, 0);
	if (err) {
		kfree(call);
		return err;
	}
	drm_sched_job_arm(&call->base);
	dma_fence_put(job->finished);
	job->finished = dma_fence_get(&call->base.s_fence->finished);
	drm_sched_entity_push_job(&call->base);
	return 0;
}

static long job_wait(struct client *client, unsigned long number)
{
	if (number >= client->num_jobs || !client->jobs[number].finished)
		return -EINVAL;
	return dma_fence_wait(client->jobs[number].finished, false);
}

static long job_submit(struct client *client, const void __user *user)
{
	struct peer_submit args;
	unsigned int n, i;
	int err;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if ((u64)args.first + args.count > client->num_jobs)
		return -EINVAL;

	for (n = args.first; n < args.first + args.count; n++) {
		for (i = 0; i < client->jobs[n].num_calls; i++) {
			err = call_push(client, &client->jobs[n], i);
			if (err)
				return err;
		}
	}
	return args.wait ? job_wait(client, n - 1) : 0;
}

static int entity_init(struct client *client, enum drm_sched_priority priority)
{
	struct drm_gpu_scheduler *list = &sched;

	return drm_sched_entity_init(&client->entity, priority, &list, 1, NULL);
}

static long sched_ioctl(void *data, unsigned int cmd, unsigned long arg)
{
	struct client *client = data;

	switch (cmd) {
	case PEER_URGENT:
		/* On a single scheduler, an entity's priority is fixed. */
		drm_sched_entity_destroy(&client->entity);
		return entity_init(client, DRM_SCHED_PRIORITY_KERNEL);
	case PEER_JOB:
		return job_create(client, (void __user *)arg);
	case PEER_SUBMIT:
		return job_submit(client, (void __user *)arg);
	case PEER_WAIT:
		return job_wait(client, arg);
	default:
		return -ENOTTY;
	}
}

static void *sched_open(void)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL);

	if (client && entity_init(client, DRM_SCHED_PRIORITY_HIGH)) {
		kfree(client);
		return NULL;
	}
	return client;
}

static void sched_close(void *data)
{
	struct client *client = data;
	unsigned int n;

	for (n = 0; n < client->num_jobs; n++) {
		job_wait(client, n);
		dma_fence_put(client->jobs[n].finished);
		kfree(client->jobs[n].calls);
	}
	drm_sched_entity_destroy(&client->entity);
	kfree(client);
}

static int sched_init(struct device *dev)
{
	struct drm_sched_init_args args = {
		.ops = &sched_ops,
		.submit_wq = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_HIGHPRI),
		/* The fewest that hold two priorities, as it looks at each in turn. */
		.num_rqs = DRM_SCHED_PRIORITY_HIGH + 1,
		.credit_limit = peer_credits,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = KBUILD_MODNAME,
		.dev = dev,
	};
	int err;

	if (!args.submit_wq)
		return -ENOMEM;

	core.wq = args.submit_wq;
	core.context = dma_fence_context_alloc(1);
	spin_lock_init(&core.lock);
	INIT_LIST_HEAD(&core.calls);
	err = drm_sched_init(&sched, &args);
	if (err)
		destroy_workqueue(core.wq);
	return err;
}

static void sched_fini(void)
{
	drain_workqueue(core.wq);
	drm_sched_fini(&sched);
	destroy_workqueue(core.wq);
}

const struct peer_scheduler peer_drm_sched = {
	.init = sched_init,
	.fini = sched_fini,
	.open = sched_open,
	.close = sched_close,
	.ioctl = sched_ioctl,
	.start_ended = sched_start_ended,
};
