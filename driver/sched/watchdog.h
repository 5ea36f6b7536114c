/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_WATCHDOG_H
#define ACCELQ_WATCHDOG_H

struct work_struct;

void accelq_watchdog_work(struct work_struct *work);

#endif /* ACCELQ_WATCHDOG_H */
