/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_CODE_H
#define ACCELQ_DPU_CODE_H

#include "driver/base/hw.h"

void *dpu_code_verifier_create(struct accelq_device *adev, const struct accelq_region *regions);
int dpu_code_verify(void *verifier, const void *code, size_t size, struct accelq_region *regions,
		    unsigned long *own, struct accelq_findings *found, struct accelq_reason *why);

#endif /* ACCELQ_DPU_CODE_H */
