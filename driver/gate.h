/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_GATE_H
#define ACCELQ_GATE_H

#include "job.h"

int accelq_gate_create(struct accelq_binding *binding, const struct accelq_job_desc *desc);
int accelq_gate_arrive(struct accelq_job *job, u64 now);
void accelq_gate_destroy(struct accelq_job *job);

#endif /* ACCELQ_GATE_H */
