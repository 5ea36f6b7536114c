/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BLAME_H
#define ACCELQ_BLAME_H

#include "driver/base/device.h"

void accelq_blame_hang(struct accelq_device *adev, unsigned int c);

#endif /* ACCELQ_BLAME_H */
