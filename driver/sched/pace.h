/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_PACE_H
#define ACCELQ_PACE_H

#include <linux/types.h>

struct accelq_deps;
struct accelq_device;
struct accelq_job;

void accelq_pace_note(struct accelq_device *adev, const struct accelq_job *job, u64 now);
u64 accelq_pace_last_move(struct accelq_deps *deps, u64 now);

#endif /* ACCELQ_PACE_H */
