/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_IOCTL_H
#define ACCELQ_IOCTL_H

struct file;

long accelq_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

#endif /* ACCELQ_IOCTL_H */
