/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_COMPLETE_H
#define ACCELQ_COMPLETE_H

struct accelq_job;

void accelq_job_complete(struct accelq_job *job);

#endif /* ACCELQ_COMPLETE_H */
