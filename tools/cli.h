/* SPDX-License-Identifier: MIT */
/* What the subcommands of accelq share. */
#ifndef TOOLS_CLI_H
#define TOOLS_CLI_H

#include <accelq.h>
#include <getopt.h>

#define EXIT_USAGE 2

/* Each prints one line, in which users' text cannot act on the terminal. */
void say(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void fail(int status, const char *fmt, ...) __attribute__((noreturn, format(printf, 2, 3)));

/* Exits with the library's message if @ret is negative, and otherwise returns it. */
int must(int ret);

/* getopt_long() for long options; exits on a bad one, and returns 1 for an operand, in order. */
int next_option(int argc, char **argv, const struct option *options);

unsigned int parse_number(const char *option, const char *text, unsigned int min, unsigned int max);
enum accelq_door parse_door(const char *text);

int infer_main(int argc, char **argv);

#endif
