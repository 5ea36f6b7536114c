/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_RESULTS_H
#define ACCELQ_RESULTS_H

#include <linux/mm_types.h>
#include <linux/xarray.h>

#include "uapi/accelq.h"

struct accelq_result *accelq_results_claim(struct xarray *pages, u32 handle);
int accelq_results_mmap(struct xarray *pages, struct vm_area_struct *vma);
void accelq_results_fini(struct xarray *pages);

#endif /* ACCELQ_RESULTS_H */
