/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_SUBMIT_H
#define ACCELQ_SUBMIT_H

#include <linux/types.h>

struct accelq_binding;
struct accelq_client;
struct accelq_job_desc;
struct accelq_submit_args;
struct io_uring_cmd;

struct accelq_binding *accelq_job_submit_desc(struct accelq_client *client,
					      const struct accelq_job_desc *desc,
					      s32 __user *fd_out, struct io_uring_cmd *cmd);
struct accelq_binding *accelq_job_submit(struct accelq_client *client,
					 const struct accelq_submit_args *args, unsigned int index,
					 struct io_uring_cmd *cmd);

#endif /* ACCELQ_SUBMIT_H */
