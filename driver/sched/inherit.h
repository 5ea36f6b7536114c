/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_INHERIT_H
#define ACCELQ_INHERIT_H

struct accelq_device;
struct accelq_job;

struct accelq_job *accelq_inherit_more(struct accelq_device *adev);

#endif /* ACCELQ_INHERIT_H */
