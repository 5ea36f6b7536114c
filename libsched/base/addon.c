// SPDX-License-Identifier: MIT
/* The error's message, as programs and the add-on libraries reach it. */
#include <stdarg.h>
#include <stdio.h>

#include "libsched/base/addon.h"
#include "libsched/base/error.h"

const char *accelq_error(void)
{
	return error_get();
}

int accelq_private_error(int err, const char *fmt, ...)
{
	char message[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	return error_set(err, "%s", message);
}
