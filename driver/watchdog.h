/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_WATCHDOG_H
#define ACCELQ_WATCHDOG_H

#include "device.h"

void accelq_watchdog_arm(struct accelq_device *adev);
void accelq_watchdog_work(struct work_struct *work);

#endif /* ACCELQ_WATCHDOG_H */
