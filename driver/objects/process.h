/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_PROCESS_H
#define ACCELQ_PROCESS_H

#include "driver/base/device.h"

struct accelq_share *accelq_process_get(struct accelq_device *adev, u8 priority,
					struct accelq_reason *why);
void accelq_process_put(struct accelq_device *adev, struct accelq_share *share);

#endif /* ACCELQ_PROCESS_H */
