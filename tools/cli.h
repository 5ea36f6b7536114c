/* SPDX-License-Identifier: MIT */
/* What the subcommands of accelq share. */
#ifndef TOOLS_CLI_H
#define TOOLS_CLI_H

#include <accelq.h>
#include <jansson.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>

#include "tools/options.h"

#define EXIT_USAGE 2
#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* cli.c: output */

/* Each prints one line, in which users' text cannot act on the terminal. */
void say(const char *fmt, ...) PRINTF(1);
void warning(const char *fmt, ...) PRINTF(1);
void fail(int status, const char *fmt, ...) PRINTF(2) __attribute__((noreturn));
/* Shown only on a terminal, until the next line of any kind. */
void progress(const char *fmt, ...) PRINTF(1);
void progress_end(void);

/* Put before the messages of fail(), or NULL. */
extern const char *fail_context;

/* Exits with the library's message if @ret is negative, and otherwise returns it. */
int must(int ret);
/* Exits because this build lacks a meson feature. */
void lacks(const char *feature, const char *what) __attribute__((noreturn));

/* These return text that lasts for the next 15 calls of any of them. */
const char *text(const char *fmt, ...) PRINTF(1);
/* With '?' for all that is not printable UTF-8. */
const char *clean(const char *untrusted);
const char *time_text(double ns);
const char *size_text(double bytes);
const char *shape_text(const uint32_t *shape, unsigned int dims);

json_t *json_text(const char *untrusted);
json_t *json_shape(const uint32_t *shape, unsigned int dims);
/* Frees @json. */
void print_json(json_t *json, bool one_line);

/* These exit when they fail. Memory is zeroed. */
void *must_alloc(size_t count, size_t size);
char *must_copy(const char *string);
/* Makes room for entry @count of an array that only this function has allocated. */
void *grow(void *array, size_t count, size_t size);
void must_set_variable(const char *name, const char *value);
FILE *must_open(const char *path, const char *mode);
void must_close(FILE *file, const char *path);
/* A NUL follows the data. A file that is longer than @limit gives @limit + 1 bytes. */
char *read_more(FILE *file, const char *path, char *data, size_t *size, size_t limit);
/* A small text file, with no byte order mark, plain spaces, and "\n" for each line end. */
char *read_text(const char *path);

uint64_t now_ns(void);
/* Returns early once @interrupted is set. */
void sleep_until(uint64_t ns);
/* From here on SIGINT, SIGTERM and SIGHUP only set @interrupted. */
void catch_interrupts(void);
extern volatile sig_atomic_t interrupted;

/* session.c: how infer and perf get from a file to a queue. */

struct session {
	const char *path;
	struct accelq_device_options device_options;
	struct accelq_model_options model_options;
	unsigned int priority, cores; /* once it is open, also where they are the defaults */
	bool has_priority, has_cores;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_queue *queue;
};

#define SESSION_DEFAULTS                                  \
	{                                                 \
		.model_options.flags = ACCELQ_MODEL_GRAPH \
	}

/* This is the child of a command's argp that adds the options of a session. */
extern const struct argp_child session_children[];

/* Returns whether the option is a session's. */
bool session_option(struct session *session, const struct arg *arg);
void session_open(struct session *session);
void session_close(struct session *session);

/* sysfs.c */

#define DEFAULT_DEVICE "/dev/accelq0"

/* The N of accelqN for a device node, which need not be readable. */
unsigned int device_number(const char *path);
/* Returns whether the device has that file. */
bool device_read(unsigned int device, const char *file, uint64_t *value);
/* Returns "" for a process that is gone. */
const char *process_name(int pid);

int check_main(int argc, char **argv);
int infer_main(int argc, char **argv);
int info_main(int argc, char **argv);
int overlay_main(int argc, char **argv);
int perf_main(int argc, char **argv);
int plan_main(int argc, char **argv);
int run_main(int argc, char **argv);
int switch_main(int argc, char **argv);
int top_main(int argc, char **argv);
int trace_main(int argc, char **argv);

#endif
