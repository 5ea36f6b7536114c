/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_URING_H
#define ACCELQ_URING_H

struct accelq_binding;
struct io_uring_cmd;

int accelq_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
void accelq_uring_accept(struct io_uring_cmd *cmd, struct accelq_binding *binding);
void accelq_uring_complete(struct io_uring_cmd *cmd, int status);

#endif /* ACCELQ_URING_H */
