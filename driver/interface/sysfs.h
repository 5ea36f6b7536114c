/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_SYSFS_H
#define ACCELQ_SYSFS_H

struct accelq_device;

void accelq_sysfs_init(struct accelq_device *adev);

#endif /* ACCELQ_SYSFS_H */
