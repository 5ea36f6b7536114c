/* SPDX-License-Identifier: MIT */
/* The built-in CPU operators. They have the form of custom ones, and know nothing of devices. */
#ifndef LIBSCHED_OPS_H
#define LIBSCHED_OPS_H

#include "libsched/include/accelq.h"

/* NULL if there is none of that type. Its run function may rely on all that its check accepted. */
const struct accelq_operator *ops_find(const char *type);

#endif
