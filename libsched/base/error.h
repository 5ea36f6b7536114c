/* SPDX-License-Identifier: MIT */
/* The message that accelq_error() returns. Each thread has its own. */
#ifndef LIBSCHED_BASE_ERROR_H
#define LIBSCHED_BASE_ERROR_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* The format for a name from a file. The name is cut short, so that the cause is not pushed out. */
#define NAME "'%.200s'"

/*
 * Records why the calling thread failed, as one line, and returns @err, a negative errno.
 * An argument may be error_get(), so that a caller can put its own context in front.
 */
int error_set(int err, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

/* Records @what, followed by the C library's text for @err, and returns @err. */
int error_errno(int err, const char *what);

/* Refuses reserved fields that are set, as an option of a later version must not be ignored. */
int error_if_reserved(const uint32_t *reserved, size_t bytes);

/* Returns the calling thread's last message, or "". It is valid until the next error_set(). */
const char *error_get(void);

#endif
