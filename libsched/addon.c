// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "libsched/addon.h"
#include "libsched/error.h"

int accelq_private_error(int err, const char *fmt, ...)
{
	char message[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	return error_set(err, "%s", message);
}
