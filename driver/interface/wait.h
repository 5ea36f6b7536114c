/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_WAIT_H
#define ACCELQ_WAIT_H

#include <linux/ktime.h>

struct accelq_binding;
struct accelq_client;

void accelq_job_spin(struct accelq_binding *binding);
int accelq_job_wait(struct accelq_binding *binding, ktime_t deadline);
u32 accelq_job_reap(struct accelq_client *client);

#endif /* ACCELQ_WAIT_H */
