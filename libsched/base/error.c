// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/printable.h"
#include "libsched/base/error.h"

/* There is room for the longest path with the cause after it. */
static _Thread_local char message[4096 + 512];

int error_set(int err, const char *fmt, ...)
{
	char line[sizeof(message)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	/* Names come from files, and the message usually goes to a terminal. */
	memcpy(message, make_printable(line), strlen(line) + 1);
	return err;
}

int error_errno(int err, const char *what)
{
	errno = -err;
	return error_set(err, "%s: %m", what);
}

int error_if_reserved(const uint32_t *reserved, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(*reserved); i++)
		if (reserved[i])
			return error_set(-EINVAL, "a reserved field of the options is not zero");
	return 0;
}

const char *error_get(void)
{
	return message;
}
