/* SPDX-License-Identifier: MIT */
/* What libaccelq exports only for libaccelq-image and libaccelq-xrt of the same release. */
#ifndef LIBSCHED_BASE_ADDON_H
#define LIBSCHED_BASE_ADDON_H

#include <stdbool.h>

#include "libsched/include/accelq.h"

#pragma GCC visibility push(default)

/* This is error_set(): it sets the message that accelq_error() returns. */
int accelq_private_error(int err, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

/* Gets a tensor's first element, if the CPU may now read it or, with @write, write it. */
int accelq_private_access(struct accelq_tensor *tensor, bool write, char **data);

/* A writer calls this when it is done, so that every job which shares the tensor sees the data. */
int accelq_private_wrote(struct accelq_tensor *tensor);

#pragma GCC visibility pop

#endif
