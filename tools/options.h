/* SPDX-License-Identifier: MIT */
/* The command line. Each command describes its options in a table for argp. */
#ifndef TOOLS_OPTIONS_H
#define TOOLS_OPTIONS_H

#include <argp.h>
#include <stdint.h>

/* The commands share these keys. They lie past the characters, so argp makes no short options. */
enum option_key {
	OPERAND = 256,
	OPT_APP,
	OPT_BACKGROUND,
	OPT_BATCH,
	OPT_BUDGET_US,
	OPT_CALL_LIMIT_US,
	OPT_CALL_US,
	OPT_CHAIN,
	OPT_CLOCK_MHZ,
	OPT_CONFIG,
	OPT_CORES,
	OPT_COUNT,
	OPT_CROP,
	OPT_CUT,
	OPT_DEADLINE_MS,
	OPT_DEADLINE_US,
	OPT_DEQUANTIZE,
	OPT_DEVICE,
	OPT_DISASSEMBLE,
	OPT_DOOR,
	OPT_DRIFT,
	OPT_DURATION,
	OPT_FIFO,
	OPT_FINGERPRINT,
	OPT_FIT,
	OPT_INPUT,
	OPT_INTERVAL,
	OPT_JITTER_US,
	OPT_JSON,
	OPT_LABELS,
	OPT_LOG,
	OPT_MAX_CALL_US,
	OPT_MEAN,
	OPT_MODEL,
	OPT_NAME,
	OPT_NPY,
	OPT_NUM_CORES,
	OPT_ORDER,
	OPT_OUTPUT,
	OPT_OUTPUT_DIR,
	OPT_PERIOD_US,
	OPT_POLL,
	OPT_PRIORITY,
	OPT_PROMETHEUS,
	OPT_RATE,
	OPT_REPORT,
	OPT_SCALE,
	OPT_START_US,
	OPT_SUBGRAPH,
	OPT_SVG,
	OPT_SVG_FROM_MS,
	OPT_SVG_SPAN_MS,
	OPT_THREADS,
	OPT_TOP,
	OPT_TREE,
	OPT_UNRESERVED,
	OPT_USER,
	OPT_VERBOSE,
	OPT_VERSION,
};

/* @value names the option's value in the help, or is NULL if the option takes none. */
#define OPTION(long_name, option_key, value, help)                                      \
	{                                                                               \
		.name = (long_name), .key = (option_key), .arg = (value), .doc = (help) \
	}
#define OPTION_DEFAULT(long_name, option_key, value, help, usual) \
	OPTION(long_name, option_key, value, help " The default is " usual ".")
#define HELP_OPTION                                                                \
	{                                                                          \
		.name = "help", .key = 'h', .doc = "Print this help.", .group = -1 \
	}

/* An option, whose @name has no dashes, or an operand, whose @name is empty. */
struct arg {
	enum option_key key;
	const char *name, *value;
};

/*
 * Returns the arguments in their order, followed by one whose key is 0. It exits after --help and
 * after a bad option. If @command is not NULL, the first operand ends the options, and *@command
 * gets the words from there on, or NULL if there are none.
 */
const struct arg *parse_args(const struct argp *syntax, int argc, char **argv, char ***command);
/* Each child of a syntax needs this as its parser. */
error_t collect_arg(int key, char *value, struct argp_state *state);
void print_help(const struct argp *syntax, const char *program);
/* Returns NULL if no option has that name. */
const struct argp_option *find_option(const struct argp *syntax, const char *name);
void unexpected(const char *command, const char *word) __attribute__((noreturn));

unsigned int parse_number(const struct arg *arg, unsigned int min, unsigned int max);
double parse_real(const struct arg *arg, double min, double max);
/* Numbers or fractions with commas between. Returns how many. */
unsigned int parse_list(const struct arg *arg, float *values, unsigned int max);
/* Returns the value's place among @choices, which have ", " between them. */
unsigned int parse_choice(const struct arg *arg, const char *choices);
/* Returns a mask, or 0 for "all". */
unsigned int parse_cores(const struct arg *arg);
uint64_t parse_fingerprint(const struct arg *arg);

#endif
