/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_PLACE_H
#define ACCELQ_PLACE_H

#include <linux/types.h>

struct accelq_device;
struct accelq_job;

int accelq_place_join(struct accelq_device *adev, struct accelq_job *job);
void accelq_place_take(struct accelq_device *adev, struct accelq_job *job);
void accelq_place_leave(struct accelq_job *job);
bool accelq_place_expired(struct accelq_device *adev, struct accelq_job *job, u64 now);

#endif /* ACCELQ_PLACE_H */
