// SPDX-License-Identifier: MIT
/* The command line. Nothing here takes a value that it has not read to its end. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli.h"

#define FIRST_OPTION 256

/* "  --name VALUE  what it does" takes a value, and "  --name  what it does" takes none. */
static struct option *list_options(const char *help)
{
	struct option *options = grow(NULL, 0, sizeof(*options));
	int count = 1;

	options[0] = (struct option){ "help", no_argument, NULL, 'h' };
	while ((help = strstr(help, "\n  --"))) {
		size_t length;

		help += strlen("\n  --");
		length = strcspn(help, " ");
		options = grow(options, count, sizeof(*options));
		options[count] =
			(struct option){ must_copy(text("%.*s", (int)length, help)),
					 help[length + 1] != ' ', NULL, FIRST_OPTION + count };
		count++;
	}
	return grow(options, count, sizeof(*options));
}

bool next_arg(int argc, char **argv, const char *help, struct arg *arg)
{
	static struct option *options;
	int option;

	options = options ?: list_options(help);
	option = getopt_long(argc, argv, "-:h", options, NULL);
	if (option == 'h')
		exit(fputs(help, stdout) < 0);
	if (option == ':')
		fail(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
	if (option == '?' && optopt >= FIRST_OPTION)
		fail(EXIT_USAGE, "--%s takes no value", options[optopt - FIRST_OPTION].name);
	if (option == '?' && optopt)
		fail(EXIT_USAGE, "bad option -%c; try accelq %s --help", optopt, argv[0]);
	if (option == '?')
		fail(EXIT_USAGE, "unknown option %s; try accelq %s --help", argv[optind - 1],
		     argv[0]);
	if (option == -1 && optind < argc && !strstr(help, "-- COMMAND"))
		unexpected(argv[0], argv[optind]);

	*arg = (struct arg){ option < FIRST_OPTION ? "" : options[option - FIRST_OPTION].name,
			     optarg };
	return option != -1;
}

bool is(const struct arg *arg, const char *name)
{
	return !strcmp(arg->name, name);
}

void unexpected(const char *command, const char *word)
{
	fail(EXIT_USAGE, "unexpected '%s'; try accelq %s --help", word, command);
}

/* In a file, which is then the context, an option has no dashes. */
static __attribute__((noreturn)) void refuse(const struct arg *arg, const char *wanted)
{
	fail(EXIT_USAGE, "%s%s takes %s, not '%s'", fail_context ? "" : "--", arg->name, wanted,
	     arg->value);
}

unsigned int parse_number(const struct arg *arg, unsigned int min, unsigned int max)
{
	int base = strncasecmp(arg->value, "0x", 2) ? 10 : 16;
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(arg->value, &end, base);
	if (!isdigit((unsigned char)*arg->value) || *end || errno || value < min || value > max)
		refuse(arg, text("a number from %u to %u", min, max));
	return value;
}

double parse_real(const struct arg *arg, double min, double max)
{
	char *end;
	double value = strtod(arg->value, &end);

	if (end == arg->value || *end || !(value >= min && value <= max))
		refuse(arg, text("a number from %.10g to %.10g", min, max));
	return value;
}

unsigned int parse_list(const struct arg *arg, float *values, unsigned int max)
{
	const char *at = arg->value;
	unsigned int count = 0;
	char *end;

	do {
		double value = strtod(at, &end);

		if (end != at && *end == '/')
			value /= strtod(end + 1, &end);
		if (end == at || (*end && *end != ',') || !isfinite((float)value) || count == max)
			refuse(arg, text("up to %u numbers with commas between", max));
		values[count++] = (float)value;
		at = end + 1;
	} while (*end);
	return count;
}

unsigned int parse_choice(const struct arg *arg, const char *choices)
{
	unsigned int index = 0;

	for (const char *at = choices; *at; index++) {
		size_t length = strcspn(at, ",");

		if (strlen(arg->value) == length && !strncasecmp(arg->value, at, length))
			return index;
		at += length + strspn(at + length, ", ");
	}
	refuse(arg, text("one of %s", choices));
}
