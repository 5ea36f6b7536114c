/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_URING_H
#define ACCELQ_URING_H

#include "driver/base/compat.h"

struct accelq_client;
struct io_uring_cmd;

#if ACCELQ_HAS_URING_CMD
void accelq_uring_open(struct accelq_client *client);
void accelq_uring_close(struct accelq_client *client);
int accelq_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
#else
static inline void accelq_uring_open(struct accelq_client *client)
{
}

static inline void accelq_uring_close(struct accelq_client *client)
{
}
#endif

#endif /* ACCELQ_URING_H */
