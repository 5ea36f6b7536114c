// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>

#include "driver/base/reason.h"

/* Returns @err. An argument may be @why's own text, so that a caller can put context in front. */
int accelq_refuse(struct accelq_reason *why, int err, const char *fmt, ...)
{
	struct accelq_reason copy = {};
	va_list args;

	va_start(args, fmt);
	vsnprintf(copy.text, sizeof(copy.text), fmt, args);
	va_end(args);
	*why = copy;
	return err;
}
