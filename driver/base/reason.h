/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_REASON_H
#define ACCELQ_REASON_H

#include <linux/compiler.h>

#include "uapi/accelq.h"

/* This says why a request failed. It goes to the caller, so bad input never reaches the log. */
struct accelq_reason {
	char text[ACCELQ_REASON_SIZE];
};

__printf(3, 4) int accelq_refuse(struct accelq_reason *why, int err, const char *fmt, ...);

#endif /* ACCELQ_REASON_H */
