// SPDX-License-Identifier: GPL-2.0-only
/* An io_uring request stays with its job until the job's CQE is posted. */
#include "driver/objects/binding.h"
#include "driver/objects/uring_cmd.h"

#if ACCELQ_HAS_URING_CMD

#define ACCELQ_URING_SWEEP_MS 100

void accelq_uring_sweep_later(struct accelq_client *client)
{
	queue_delayed_work(accelq_wq, &client->uring_sweep,
			   msecs_to_jiffies(ACCELQ_URING_SWEEP_MS));
}

/* This must be called before the scheduler has the job, which may end at once. */
void accelq_uring_accept(struct io_uring_cmd *cmd, struct accelq_binding *binding)
{
	if (!ACCELQ_HAS_URING_CANCEL && atomic_inc_return(&binding->obj.client->uring_cmds) == 1)
		accelq_uring_sweep_later(binding->obj.client);

	refcount_inc(&binding->obj.ref);
	/* Pairs with accelq_uring_cancel(), which runs beside a submission from io-wq. */
	smp_store_release(&accelq_uring_pdu(cmd)->binding, binding);
}

void accelq_uring_post(struct io_uring_cmd *cmd, unsigned int issue_flags)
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

#endif /* ACCELQ_HAS_URING_CMD */
