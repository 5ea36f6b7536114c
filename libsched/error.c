// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libsched/error.h"

/* Room for the longest path with the cause after it. */
static _Thread_local char message[4096 + 512];

/* Bytes in the printable UTF-8 character at @s; 0 for a control or a malformed sequence. */
static size_t printable_length(const unsigned char *s)
{
	size_t len;

	if (s[0] < 0x80)
		return s[0] >= 0x20 && s[0] != 0x7f;
	if (s[0] < 0xc2 || s[0] > 0xf4)
		return 0;
	/* The C1 controls, and overlong forms that could hide a control. */
	if (((s[0] == 0xc2 || s[0] == 0xe0) && s[1] < 0xa0) || (s[0] == 0xf0 && s[1] < 0x90))
		return 0;
	len = 2 + (s[0] >= 0xe0) + (s[0] >= 0xf0);
	for (size_t i = 1; i < len; i++)
		if ((s[i] & 0xc0) != 0x80)
			return 0;
	return len;
}

int error_set(int err, const char *fmt, ...)
{
	char line[sizeof(message)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	/* Names come from files, and the message usually goes to a terminal. */
	for (unsigned char *s = (unsigned char *)line; *s;) {
		size_t len = printable_length(s);

		if (len)
			s += len;
		else
			*s++ = '?';
	}
	memcpy(message, line, strlen(line) + 1);
	return err;
}

const char *error_get(void)
{
	return message;
}
