// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/error.h"
#include "tools/cli.h"

/* Goes through the library's way of making text harmless. */
static __attribute__((format(printf, 3, 0))) void print_line(FILE *to, const char *prefix,
							     const char *fmt, va_list args)
{
	char line[8192];

	vsnprintf(line, sizeof(line), fmt, args);
	error_set(0, "%s", line);
	fprintf(to, "%s%s\n", prefix, error_get());
}

void say(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line(stdout, "", fmt, args);
	va_end(args);
}

void fail(int status, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line(stderr, "accelq: ", fmt, args);
	va_end(args);
	exit(status);
}

int must(int ret)
{
	if (ret < 0)
		fail(EXIT_FAILURE, "%s", accelq_error());
	return ret;
}

int next_option(int argc, char **argv, const struct option *options)
{
	int option = getopt_long(argc, argv, "-:h", options, NULL);

	if (option == ':')
		fail(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
	if (option == '?' && optopt)
		fail(EXIT_USAGE, "bad option -%c; try accelq %s --help", optopt, argv[0]);
	if (option == '?')
		fail(EXIT_USAGE, "unknown option %s; try accelq %s --help", argv[optind - 1],
		     argv[0]);
	return option;
}

unsigned int parse_number(const char *option, const char *text, unsigned int min, unsigned int max)
{
	int base = strncasecmp(text, "0x", 2) ? 10 : 16;
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(text, &end, base);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		fail(EXIT_USAGE, "%s takes a number from %u to %u, not '%s'", option, min, max,
		     text);
	return value;
}

enum accelq_door parse_door(const char *text)
{
	if (!strcasecmp(text, "io_uring"))
		return ACCELQ_DOOR_URING;
	if (!strcasecmp(text, "ioctl"))
		return ACCELQ_DOOR_IOCTL;
	fail(EXIT_USAGE, "--door takes io_uring or ioctl, not '%s'", text);
}
