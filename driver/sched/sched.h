/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_SCHED_H
#define ACCELQ_SCHED_H

#include <linux/hrtimer.h>

#include "driver/base/hw.h"

struct accelq_device;
struct accelq_job;
struct accelq_queue;
struct work_struct;

void accelq_sched_submit(struct accelq_device *adev, struct accelq_job *job, u64 order);
void accelq_sched_unblock(struct accelq_device *adev, struct accelq_job *job, u64 now);
void accelq_sched_order_work(struct work_struct *work);
bool accelq_sched_end(struct accelq_device *adev, struct accelq_job *job, int status);
bool accelq_sched_poll(struct accelq_device *adev, unsigned int c);
enum accelq_core_state accelq_sched_inspect(struct accelq_device *adev, unsigned int c,
					    bool overdue);
void accelq_sched_keep_waiting(struct accelq_device *adev, unsigned int c);
void accelq_sched_abort(struct accelq_device *adev, unsigned int c, bool stopped);
void accelq_sched_revive(struct accelq_device *adev, unsigned int c);
void accelq_sched_arm_watchdog(struct accelq_device *adev);
void accelq_sched_announce(struct accelq_device *adev, struct accelq_queue *queue, u64 submit_ns,
			   bool quiet);
enum hrtimer_restart accelq_sched_end_holds(struct hrtimer *timer);
bool accelq_sched_quiet(struct accelq_device *adev);

#endif /* ACCELQ_SCHED_H */
