// SPDX-License-Identifier: GPL-2.0-only
/* The io_uring door. */
#include "binding.h"
#include "sched.h"
#include "uring.h"

#if ACCELQ_HAS_URING_CMD

#define ACCELQ_URING_SWEEP_MS 100

/**
 * struct accelq_uring_pdu - our part of a request
 * @binding: holds a reference from the job's acceptance until the CQE is posted, because
 *	io_uring may ask to cancel until then; NULL before
 * @status: the job's, on its way from the interrupt to the task
 * @spinning: its submitter is watching for the end. The submitter and the interrupt each clear
 *	this when they are done, and the second of them posts the CQE.
 */
struct accelq_uring_pdu {
	struct accelq_binding *binding;
	int status;
	int spinning;
};

static struct accelq_uring_pdu *accelq_uring_pdu(struct io_uring_cmd *cmd)
{
	BUILD_BUG_ON(sizeof(struct accelq_uring_pdu) > sizeof(cmd->pdu));
	return (struct accelq_uring_pdu *)cmd->pdu;
}

static bool accelq_uring_abandoned(struct accelq_job *job, void *data)
{
	return job->cmd && accelq_uring_cmd_abandoned(job->cmd);
}

static void accelq_uring_sweep_later(struct accelq_client *client)
{
	queue_delayed_work(accelq_wq, &client->uring_sweep,
			   msecs_to_jiffies(ACCELQ_URING_SWEEP_MS));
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

/* Called before the scheduler has the job, which may end at once. */
void accelq_uring_accept(struct io_uring_cmd *cmd, struct accelq_binding *binding)
{
	if (!ACCELQ_HAS_URING_CANCEL && atomic_inc_return(&binding->obj.client->uring_cmds) == 1)
		accelq_uring_sweep_later(binding->obj.client);

	refcount_inc(&binding->obj.ref);
	/* Pairs with accelq_uring_cancel(), which runs beside a submission from io-wq. */
	smp_store_release(&accelq_uring_pdu(cmd)->binding, binding);
}

static void accelq_uring_post(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct accelq_uring_pdu pdu = *accelq_uring_pdu(cmd);

	if (!ACCELQ_HAS_URING_CANCEL)
		atomic_dec(&pdu.binding->obj.client->uring_cmds);
	io_uring_cmd_done(cmd, pdu.status, issue_flags);
	accelq_object_put_atomic(&pdu.binding->obj);
}

ACCELQ_DEFINE_URING_WORK(accelq_uring_task_work, accelq_uring_post)

void accelq_uring_complete(struct io_uring_cmd *cmd, int status)
{
	struct accelq_uring_pdu *pdu = accelq_uring_pdu(cmd);

	pdu->status = status;
	if (!xchg(&pdu->spinning, false))
		io_uring_cmd_complete_in_task(cmd, accelq_uring_task_work);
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

	/* Marked first: once the job is accepted, the request may be gone at any moment. */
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
