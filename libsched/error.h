/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_ERROR_H
#define LIBSCHED_ERROR_H

/*
 * Records why the calling thread failed, as one line, and returns @err, a negative errno.
 * An argument may be error_get(), so that a caller can put its own context in front.
 */
int error_set(int err, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

/* The calling thread's last message, or "". Valid until its next error_set(). */
const char *error_get(void);

#endif
