/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_WATCHDOG_H
#define ACCELQ_WATCHDOG_H

struct work_struct;

struct accelq_device;

void accelq_watchdog_work(struct work_struct *work);
void accelq_watchdog_stop(struct accelq_device *adev);

#endif /* ACCELQ_WATCHDOG_H */
