/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_ORDER_H
#define ACCELQ_ORDER_H

#include <linux/types.h>

struct accelq_access;
struct accelq_device;
struct accelq_job;

/*
 * One hold of accelq_device.lock takes at most this many steps through the order. A step looks at
 * one range or moves one access. A function that is given *@steps counts it down.
 */
#define ACCELQ_ORDER_STEPS 16

struct accelq_job *accelq_order_awaited(struct accelq_device *adev, struct accelq_access *access);
u8 accelq_order_urgency(const struct accelq_job *job);
bool accelq_order_overtaken(const struct accelq_job *job);
bool accelq_order_enter(struct accelq_device *adev, struct accelq_job *job);
bool accelq_order_search(struct accelq_device *adev, struct accelq_job *job);
struct accelq_job *accelq_order_wake(struct accelq_device *adev, int *steps);
void accelq_order_leave(struct accelq_device *adev, struct accelq_job *job, int *steps);
struct accelq_job *accelq_order_spoil_more(struct accelq_device *adev);

#endif /* ACCELQ_ORDER_H */
