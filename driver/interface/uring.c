// SPDX-License-Identifier: GPL-2.0-only
/* Jobs can be submitted and cancelled through IORING_OP_URING_CMD. */
#include "driver/interface/submit.h"
#include "driver/interface/uring.h"
#include "driver/interface/wait.h"
#include "driver/objects/binding.h"
#include "driver/objects/uring_cmd.h"
#include "driver/sched/cancel.h"

#if ACCELQ_HAS_URING_CMD

static bool accelq_uring_abandoned(struct accelq_job *job, void *data)
{
	return job->cmd && accelq_uring_cmd_abandoned(job->cmd);
}

/*
 * Without a cancel hook, io_uring just waits for the requests of a ring or a task that goes away,
 * and they keep this file open. A starved job would hold it up for ever, so look for such jobs.
 */
static void accelq_uring_sweep(struct work_struct *work)
{
	struct accelq_client *client = container_of(work, struct accelq_client, uring_sweep.work);
	struct accelq_object *obj;
	unsigned long handle;

	for (handle = 0; (obj = accelq_object_next(client, &handle)); handle++) {
		if (obj->type == &accelq_binding_type)
			accelq_sched_cancel(client->adev,
					    &container_of(obj, struct accelq_binding, obj)->job,
					    accelq_uring_abandoned, NULL);
		accelq_object_put(obj);
		cond_resched();
	}
	if (atomic_read(&client->uring_cmds))
		accelq_uring_sweep_later(client);
}

void accelq_uring_open(struct accelq_client *client)
{
	if (!ACCELQ_HAS_URING_CANCEL)
		INIT_DELAYED_WORK(&client->uring_sweep, accelq_uring_sweep);
}

void accelq_uring_close(struct accelq_client *client)
{
	if (!ACCELQ_HAS_URING_CANCEL)
		cancel_delayed_work_sync(&client->uring_sweep);
}

static bool accelq_uring_came_by(struct accelq_job *job, void *cmd)
{
	return job->cmd == cmd;
}

/* The ring or its task is going away. io_uring asks again until the request has completed. */
static void accelq_uring_cancel(struct accelq_client *client, struct io_uring_cmd *cmd)
{
	/* Pairs with accelq_uring_accept(). */
	struct accelq_binding *binding = smp_load_acquire(&accelq_uring_pdu(cmd)->binding);

	if (binding)
		accelq_sched_cancel(client->adev, &binding->job, accelq_uring_came_by, cmd);
}

static int accelq_uring_submit_detached(struct accelq_client *client,
					const struct accelq_submit_args *args)
{
	struct accelq_binding *binding = accelq_job_submit(client, args, 0, NULL);

	if (IS_ERR(binding))
		return PTR_ERR(binding);
	accelq_object_put(&binding->obj);
	return 0;
}

int accelq_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct accelq_client *client = cmd->file->private_data;
	const struct accelq_submit_args *payload;
	struct accelq_binding *binding;
	struct accelq_submit_args args;

	if (issue_flags & IO_URING_F_CANCEL) {
		accelq_uring_cancel(client, cmd);
		return 0;
	}
	if (cmd->cmd_op != ACCELQ_URING_CMD_SUBMIT)
		return -ENOTTY;

	/* Userspace can still write the SQE. */
	payload = accelq_uring_cmd_payload(cmd);
	args.jobs = READ_ONCE(payload->jobs);
	args.job_size = READ_ONCE(payload->job_size);
	args.count = READ_ONCE(payload->count);
	args.flags = READ_ONCE(payload->flags);
	if (args.count != 1)
		return -EINVAL;
	if (args.flags == ACCELQ_SUBMIT_DETACH)
		return accelq_uring_submit_detached(client, &args);
	if (args.flags & ~ACCELQ_SUBMIT_WAIT)
		return -EINVAL;

	/* The request is marked first, as it may be gone at any moment once the job is accepted. */
	accelq_uring_pdu(cmd)->binding = NULL;
	accelq_uring_pdu(cmd)->spinning = args.flags & ACCELQ_SUBMIT_WAIT;
	io_uring_cmd_mark_cancelable(cmd, issue_flags);

	binding = accelq_job_submit(client, &args, 0, cmd);
	if (IS_ERR(binding)) {
		io_uring_cmd_done(cmd, PTR_ERR(binding), issue_flags);
		return -EIOCBQUEUED;
	}

	if (args.flags & ACCELQ_SUBMIT_WAIT) {
		accelq_job_spin(binding);
		if (!xchg(&accelq_uring_pdu(cmd)->spinning, false))
			accelq_uring_post(cmd, issue_flags);
	}
	accelq_object_put(&binding->obj);
	return -EIOCBQUEUED;
}

#endif /* ACCELQ_HAS_URING_CMD */
