/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_URING_CMD_H
#define ACCELQ_URING_CMD_H

#include "driver/base/compat.h"

struct accelq_binding;
struct accelq_client;
struct io_uring_cmd;

#if ACCELQ_HAS_URING_CMD
/**
 * struct accelq_uring_pdu - the driver's part of an io_uring request
 * @binding: This is NULL until the job is accepted. It then holds a reference until the CQE is
 *	posted, because io_uring may ask to cancel until then.
 * @status: This carries the job's status from the interrupt to the task.
 * @spinning: The submitter is watching for the job's end. The submitter and the interrupt each
 *	clear this when they are done, and the second of them posts the CQE.
 */
struct accelq_uring_pdu {
	struct accelq_binding *binding;
	int status;
	int spinning;
};

static inline struct accelq_uring_pdu *accelq_uring_pdu(struct io_uring_cmd *cmd)
{
	BUILD_BUG_ON(sizeof(struct accelq_uring_pdu) > sizeof(cmd->pdu));
	return (struct accelq_uring_pdu *)cmd->pdu;
}

void accelq_uring_accept(struct io_uring_cmd *cmd, struct accelq_binding *binding);
void accelq_uring_complete(struct io_uring_cmd *cmd, int status);
void accelq_uring_post(struct io_uring_cmd *cmd, unsigned int issue_flags);
void accelq_uring_sweep_later(struct accelq_client *client);
#else
static inline void accelq_uring_accept(struct io_uring_cmd *cmd, struct accelq_binding *binding)
{
}

static inline void accelq_uring_complete(struct io_uring_cmd *cmd, int status)
{
}
#endif

#endif /* ACCELQ_URING_CMD_H */
