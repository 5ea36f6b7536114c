// SPDX-License-Identifier: MIT
/* The command line. Nothing here takes a value that it has not read to its end. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli.h"
#include "uapi/accelq.h"

/* A process parses one command line, whose arguments last until it exits. */
static struct parser {
	const struct argp *syntax;
	char ***command;
	struct arg *args;
	size_t count;
	int next_word;
} parser;

/* Finds an option by its name, or by its key if @name is NULL. A heading has no name. */
static const struct argp_option *search(const struct argp *syntax, const char *name, int key)
{
	const struct argp_option *option;

	for (option = syntax->options; option->name || option->doc; option++)
		if (option->name && (name ? !strcmp(option->name, name) : option->key == key))
			return option;
	option = NULL;
	for (const struct argp_child *c = syntax->children; c && c->argp && !option; c++)
		option = search(c->argp, name, key);
	return option;
}

const struct argp_option *find_option(const struct argp *syntax, const char *name)
{
	return search(syntax, name, 0);
}

void print_help(const struct argp *syntax, const char *program)
{
	argp_help(syntax, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_LONG | ARGP_HELP_DOC,
		  (char *)program);
}

/* argp's own messages would pass the control characters of @word on to the terminal. */
static void refuse_option(const struct argp *syntax, const char *command, const char *word)
{
	const char *name = word + strspn(word, "-");
	const struct argp_option *option =
		find_option(syntax, text("%.*s", (int)strcspn(name, "="), name));

	if (!option || name != word + 2)
		fail(EXIT_USAGE, "unknown option %s; try accelq %s --help", word, command);
	fail(EXIT_USAGE, "--%s %s", option->name, option->arg ? "needs a value" : "takes no value");
}

error_t collect_arg(int key, char *value, struct argp_state *state)
{
	const struct argp_option *option = search(parser.syntax, NULL, key);

	if (key == 'h') {
		print_help(parser.syntax, text("accelq %s", state->argv[0]));
		must_close(stdout, "standard output");
		exit(EXIT_SUCCESS);
	} else if (key == ARGP_KEY_ARG && parser.command) {
		*parser.command = state->argv + state->next - 1;
		state->next = state->argc;
	} else if (key == ARGP_KEY_ARG) {
		parser.args[parser.count++] = (struct arg){ OPERAND, "", value };
	} else if (option) {
		parser.args[parser.count++] = (struct arg){ key, option->name, value };
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	parser.next_word = state->next;
	return 0;
}

const struct arg *parse_args(const struct argp *syntax, int argc, char **argv, char ***command)
{
	struct argp argp = *syntax;

	parser = (struct parser){ .syntax = syntax,
				  .command = command,
				  .args = must_alloc(argc, sizeof(*parser.args)),
				  .next_word = 1 };
	if (command)
		*command = NULL;
	argp.parser = collect_arg;
	if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER | ARGP_NO_ERRS | ARGP_NO_HELP, NULL, NULL))
		refuse_option(syntax, argv[0], argv[parser.next_word] ?: "");
	return parser.args;
}

void unexpected(const char *command, const char *word)
{
	fail(EXIT_USAGE, "unexpected argument '%s'; try accelq %s --help", word, command);
}

/* In a file, which is then the context, an option has no dashes. */
static __attribute__((noreturn)) void refuse(const struct arg *arg, const char *wanted)
{
	fail(EXIT_USAGE, "%s%s takes %s, not '%s'", fail_context ? "" : "--", arg->name, wanted,
	     arg->value);
}

static bool read_number(const char *digits, unsigned int min, unsigned int max,
			unsigned int *number)
{
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
	*number = value;
	return isdigit((unsigned char)*digits) && !*end && !errno && value >= min && value <= max;
}

unsigned int parse_number(const struct arg *arg, unsigned int min, unsigned int max)
{
	unsigned int number;

	if (!read_number(arg->value, min, max, &number))
		refuse(arg, text("a number from %u to %u", min, max));
	return number;
}

unsigned int parse_cores(const struct arg *arg)
{
	unsigned int mask = 0, every = (1U << ACCELQ_MAX_CORES) - 1;

	if (strcasecmp(arg->value, "all") && !read_number(arg->value, 1, every, &mask))
		refuse(arg, text("'all' or a bit mask of cores from 1 to %u", every));
	return mask;
}

uint64_t parse_fingerprint(const struct arg *arg)
{
	char *end;
	uint64_t fingerprint = strtoull(arg->value, &end, 16);

	if (end == arg->value || *end)
		refuse(arg, "a number such as 0x0101000016010407");
	return fingerprint;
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
			refuse(arg, text("up to %u numbers separated by commas", max));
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
