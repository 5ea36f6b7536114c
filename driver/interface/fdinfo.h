/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_FDINFO_H
#define ACCELQ_FDINFO_H

struct file;
struct seq_file;

void accelq_show_fdinfo(struct seq_file *m, struct file *file);

#endif /* ACCELQ_FDINFO_H */
