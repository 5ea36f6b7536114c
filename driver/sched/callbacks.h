/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_CALLBACKS_H
#define ACCELQ_CALLBACKS_H

struct accelq_deps;

void accelq_deps_listen(struct accelq_deps *deps);

#endif /* ACCELQ_CALLBACKS_H */
