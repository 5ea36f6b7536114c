/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BANK_TEST_H
#define ACCELQ_BANK_TEST_H

#include "driver/base/device.h"

int accelq_bank_test(struct accelq_device *adev, struct accelq_reason *why);

#endif /* ACCELQ_BANK_TEST_H */
