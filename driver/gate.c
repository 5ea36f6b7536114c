// SPDX-License-Identifier: GPL-2.0-only
/*
 * What holds a job back or ends it early: the fences that it waits for, and its
 * deadlines. A job with neither has no gate.
 *
 * A fence's callback admits the job there and then, so a chain of jobs advances inside
 * one interrupt. A job that fails here completes in a work item instead: completing
 * takes fences' locks and stops the timer, and may fail a long chain of dependants.
 */
#include <linux/dma-fence.h>
#include <linux/dma-resv.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/sync_file.h>
#include <linux/uaccess.h>

#include "binding.h"
#include "buffer.h"
#include "gate.h"
#include "sched.h"
#include "user.h"

struct accelq_dep {
	struct dma_fence_cb cb;
	struct dma_fence *fence;
	struct accelq_gate *gate;
	bool fatal; /* an error in it fails the job */
};

/**
 * struct accelq_gate - lives from a job's submission to its completion
 * @adev: the device
 * @job: the job
 * @user: who is charged for @waits; the job's program keeps it alive
 * @waits: one for each fence, and one for the deadlines
 * @deps: its fences
 * @num_deps: how many
 * @listening: their callbacks are registered
 * @pending: those yet to signal; guarded by accelq_device.lock, as are the next two
 * @status: an error that came before the job reached the scheduler
 * @passed: the job was admitted after every callback had run
 * @expiry_ns: when it ends unless it has started
 * @limit_ns: when it ends in any case
 * @timer: for those two
 * @work: completes it
 */
struct accelq_gate {
	struct accelq_device *adev;
	struct accelq_job *job;
	struct accelq_user *user;
	unsigned int waits;
	struct accelq_dep *deps;
	unsigned int num_deps;
	bool listening;
	unsigned int pending;
	int status;
	bool passed;
	ktime_t expiry_ns;
	ktime_t limit_ns;
	struct hrtimer timer;
	struct work_struct work;
};

static void accelq_gate_work(struct work_struct *work)
{
	accelq_job_complete(container_of(work, struct accelq_gate, work)->job);
}

static void accelq_gate_fail(struct accelq_gate *gate, int status)
{
	gate->status = status;
	if (accelq_sched_end(gate->adev, gate->job, status))
		queue_work(accelq_wq, &gate->work);
}

static void accelq_gate_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct accelq_dep *dep = container_of(cb, struct accelq_dep, cb);
	struct accelq_gate *gate = dep->gate;
	struct accelq_device *adev = gate->adev;
	unsigned long flags;

	spin_lock_irqsave(&adev->lock, flags);
	gate->pending--;
	if (dep->fatal && fence->error) {
		accelq_gate_fail(gate, -EPIPE);
	} else if (!gate->pending && gate->job->gated) {
		gate->passed = true;
		accelq_sched_admit(adev, gate->job, ktime_get_ns());
	}
	spin_unlock_irqrestore(&adev->lock, flags);
}

static enum hrtimer_restart accelq_gate_timeout(struct hrtimer *timer)
{
	struct accelq_gate *gate = container_of(timer, struct accelq_gate, timer);
	enum hrtimer_restart restart = HRTIMER_NORESTART;
	unsigned long flags;

	spin_lock_irqsave(&gate->adev->lock, flags);
	if (!gate->job->start_ns || hrtimer_get_expires(timer) == gate->limit_ns) {
		accelq_gate_fail(gate, -ESTALE);
	} else if (gate->limit_ns != KTIME_MAX) {
		hrtimer_set_expires(timer, gate->limit_ns);
		restart = HRTIMER_RESTART;
	}
	spin_unlock_irqrestore(&gate->adev->lock, flags);
	return restart;
}

static struct accelq_gate *accelq_gate_get(struct accelq_binding *binding)
{
	struct accelq_gate *gate = binding->job.gate;

	if (gate)
		return gate;

	gate = kzalloc(sizeof(*gate), GFP_KERNEL_ACCOUNT);
	if (!gate)
		return NULL;

	gate->adev = binding->obj.client->adev;
	gate->job = &binding->job;
	gate->user = binding->prog->mem.user;
	gate->expiry_ns = KTIME_MAX;
	gate->limit_ns = KTIME_MAX;
	hrtimer_setup(&gate->timer, accelq_gate_timeout, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&gate->work, accelq_gate_work);
	binding->job.gate = gate;
	return gate;
}

/* One fence or one instant can fire them all in a row, with interrupts off. */
static int accelq_gate_charge(struct accelq_gate *gate)
{
	if (!gate)
		return -ENOMEM;
	if (!accelq_user_charge(&gate->user->waits, 1, ACCELQ_MAX_USER_WAITS))
		return -EDQUOT;

	gate->waits++;
	return 0;
}

static int accelq_gate_add(struct accelq_binding *binding, struct dma_fence *fence, bool fatal)
{
	struct accelq_gate *gate = accelq_gate_get(binding);
	int err = accelq_gate_charge(gate);
	struct accelq_dep *deps;

	if (err)
		return err;

	deps = krealloc(gate->deps, roundup_pow_of_two(gate->num_deps + 1) * sizeof(*deps),
			GFP_KERNEL_ACCOUNT);
	if (!deps)
		return -ENOMEM;

	gate->deps = deps;
	deps[gate->num_deps++] =
		(struct accelq_dep){ .fence = dma_fence_get(fence), .gate = gate, .fatal = fatal };
	return 0;
}

static int accelq_gate_add_explicit(struct accelq_binding *binding,
				    const struct accelq_job_desc *desc)
{
	s32 __user *fds = u64_to_user_ptr(desc->in_fences);
	struct dma_fence *fence;
	unsigned int i;
	int fd, err;

	if (desc->num_in_fences > ACCELQ_MAX_IN_FENCES)
		return -E2BIG;

	for (i = 0; i < desc->num_in_fences; i++) {
		if (get_user(fd, fds + i))
			return -EFAULT;

		fence = sync_file_get_fence(fd);
		if (!fence)
			return -EBADF;

		err = accelq_gate_add(binding, fence, true);
		dma_fence_put(fence);
		if (err)
			return err;
	}
	return 0;
}

/* Only a job that reads the buffer minds if an earlier one has failed. */
static int accelq_gate_add_user_of_buffer(struct dma_fence *fence, bool write, void *binding)
{
	return accelq_gate_add(binding, fence, !write);
}

static int accelq_gate_add_implicit(struct accelq_binding *binding)
{
	unsigned long regions;
	int err = 0;

	for (regions = binding->prog->bound; regions && !err; regions &= regions - 1) {
		unsigned int r = __ffs(regions);

		err = accelq_resv_for_each(binding->buffers[r]->dmabuf->resv,
					   binding->prog->regions[r].written,
					   accelq_gate_add_user_of_buffer, binding);
	}
	return err;
}

static int accelq_gate_set_deadlines(struct accelq_binding *binding,
				     const struct accelq_job_desc *desc)
{
	struct accelq_gate *gate = accelq_gate_get(binding);
	int err = accelq_gate_charge(gate);

	if (err)
		return err;

	if (desc->expiry_ns)
		gate->expiry_ns = min_t(u64, desc->expiry_ns, KTIME_MAX);
	if (desc->flags & ACCELQ_JOB_OUT_FENCE)
		gate->limit_ns = ktime_add_ms(ktime_get(), READ_ONCE(gate->adev->fence_timeout_ms));
	return 0;
}

/* Gives a claimed job a gate if it needs one. After an error too, the caller destroys it. */
int accelq_gate_create(struct accelq_binding *binding, const struct accelq_job_desc *desc)
{
	struct accelq_gate *gate;
	unsigned int i;
	int err;

	err = accelq_gate_add_explicit(binding, desc) ?: accelq_gate_add_implicit(binding);
	if (!err && (desc->expiry_ns || (desc->flags & ACCELQ_JOB_OUT_FENCE)))
		err = accelq_gate_set_deadlines(binding, desc);

	gate = binding->job.gate;
	if (err || !gate)
		return err;

	gate->listening = true;
	gate->pending = gate->num_deps;
	for (i = 0; i < gate->num_deps; i++) {
		struct accelq_dep *dep = &gate->deps[i];

		if (dma_fence_add_callback(dep->fence, &dep->cb, accelq_gate_signalled))
			accelq_gate_signalled(dep->fence, &dep->cb);
	}
	return 0;
}

/* The job has reached the scheduler. Returns its error, or 0 with job->gated set if it waits. */
int accelq_gate_arrive(struct accelq_job *job, u64 now)
{
	struct accelq_gate *gate = job->gate;
	ktime_t first = min(gate->expiry_ns, gate->limit_ns);

	lockdep_assert_held(&gate->adev->lock);

	if (gate->status)
		return gate->status;
	if (gate->expiry_ns <= now)
		return -ESTALE;

	if (first != KTIME_MAX)
		hrtimer_start(&gate->timer, first, HRTIMER_MODE_ABS);
	job->gated = gate->pending;
	gate->passed = !gate->pending;
	return 0;
}

/* Only a job that has passed can end in an interrupt, and that one takes no fence's lock here. */
void accelq_gate_destroy(struct accelq_job *job)
{
	struct accelq_gate *gate = job->gate;
	unsigned int i;

	hrtimer_cancel(&gate->timer);
	for (i = 0; i < gate->num_deps; i++) {
		if (gate->listening && !gate->passed)
			dma_fence_remove_callback(gate->deps[i].fence, &gate->deps[i].cb);
		dma_fence_put(gate->deps[i].fence);
	}
	atomic64_sub(gate->waits, &gate->user->waits);
	kfree(gate->deps);
	kfree(gate);
	job->gate = NULL;
}
