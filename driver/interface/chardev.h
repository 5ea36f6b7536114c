/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_CHARDEV_H
#define ACCELQ_CHARDEV_H

struct accelq_device;

int accelq_device_register(struct accelq_device *adev, unsigned int num_cores,
			   unsigned long online);
void accelq_device_unregister(struct accelq_device *adev);

#endif /* ACCELQ_CHARDEV_H */
