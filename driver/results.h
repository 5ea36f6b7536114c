/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_RESULTS_H
#define ACCELQ_RESULTS_H

#include "client.h"

struct accelq_result *accelq_results_claim(struct accelq_client *client, u32 handle);
int accelq_results_mmap(struct file *file, struct vm_area_struct *vma);
void accelq_results_fini(struct accelq_client *client);

#endif /* ACCELQ_RESULTS_H */
