/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_ORDER_H
#define ACCELQ_ORDER_H

struct accelq_access;
struct accelq_device;
struct accelq_job;

void accelq_order_enter(struct accelq_device *adev, struct accelq_job *job);
void accelq_order_leave(struct accelq_device *adev, struct accelq_job *job);
void accelq_order_retry(struct accelq_device *adev, struct accelq_access *access);

#endif /* ACCELQ_ORDER_H */
