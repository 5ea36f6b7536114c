// SPDX-License-Identifier: MIT
/* Messages, text that is safe to show, files and time. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "common/printable.h"
#include "tools/cli.h"

#define TEXT_SIZE 8192
#define MAX_TEXT_FILE (16 << 20)
#define PROGRESS_COLUMNS 78
#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

const char *fail_context;
volatile sig_atomic_t interrupted;
static bool progress_shown;

static __attribute__((format(printf, 1, 0))) char *vtext(const char *fmt, va_list args)
{
	static _Thread_local char ring[16][TEXT_SIZE];
	static _Thread_local unsigned int next;
	char *buffer = ring[next++ % COUNT(ring)];

	vsnprintf(buffer, TEXT_SIZE, fmt, args);
	return buffer;
}

#define FORMATTED(fmt)                     \
	({                                 \
		va_list args;              \
		char *result;              \
		va_start(args, fmt);       \
		result = vtext(fmt, args); \
		va_end(args);              \
		result;                    \
	})

const char *text(const char *fmt, ...)
{
	return FORMATTED(fmt);
}

const char *clean(const char *untrusted)
{
	return make_printable((char *)text("%s", untrusted));
}

void progress_end(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

void progress(const char *fmt, ...)
{
	if (!isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\r%s\033[K", clean(text("%.*s", PROGRESS_COLUMNS, FORMATTED(fmt))));
	progress_shown = true;
}

static void print_line(FILE *to, const char *prefix, const char *line)
{
	progress_end();
	fprintf(to, "%s%s\n", prefix, clean(line));
}

void say(const char *fmt, ...)
{
	print_line(stdout, "", FORMATTED(fmt));
}

void warning(const char *fmt, ...)
{
	print_line(stderr, "accelq: ", FORMATTED(fmt));
}

void fail(int status, const char *fmt, ...)
{
	const char *line = FORMATTED(fmt);

	warning("%s", fail_context ? text("%s: %s", fail_context, line) : line);
	exit(status);
}

int must(int ret)
{
	if (ret < 0)
		fail(EXIT_FAILURE, "%s", accelq_error());
	return ret;
}

void lacks(const char *feature, const char *what)
{
	fail(EXIT_FAILURE, "this build of accelq cannot %s; rebuild it with -D%s=enabled", what,
	     feature);
}

const char *time_text(double ns)
{
	if (ns < 999500)
		return text(ns && ns < 99950 ? "%.1f us" : "%.0f us", ns / 1e3);
	return ns < 999995000 ? text("%.2f ms", ns / 1e6) : text("%.2f s", ns / 1e9);
}

const char *size_text(double bytes)
{
	if (bytes < 1024)
		return text("%.0f B", bytes);
	return bytes < 0x1p20 ? text("%.1f KiB", bytes / 1024) : text("%.1f MiB", bytes / 0x1p20);
}

const char *shape_text(const uint32_t *shape, unsigned int dims)
{
	char all[ACCELQ_MAX_DIMS * sizeof("x4294967295")] = "1";
	int length = 0;

	for (unsigned int d = 0; d < dims; d++)
		length += snprintf(all + length, sizeof(all) - length, d ? "x%u" : "%u", shape[d]);
	return text("%s", all);
}

json_t *json_text(const char *untrusted)
{
	return json_string(clean(untrusted));
}

json_t *json_shape(const uint32_t *shape, unsigned int dims)
{
	json_t *list = json_array();

	for (unsigned int d = 0; d < dims; d++)
		json_array_append_new(list, json_integer(shape[d]));
	return list;
}

static void *must_have(void *memory)
{
	if (!memory)
		fail(EXIT_FAILURE, "out of memory");
	return memory;
}

void print_json(json_t *json, bool one_line)
{
	progress_end();
	json_dumpf(must_have(json), stdout, JSON_REAL_PRECISION(9) | JSON_INDENT(one_line ? 0 : 2));
	putchar('\n');
	json_decref(json);
}

void *must_alloc(size_t count, size_t size)
{
	return must_have(calloc(MAX(count, 1), size));
}

char *must_copy(const char *string)
{
	return must_have(strdup(string));
}

void *grow(void *array, size_t count, size_t size)
{
	if (powerof2(count))
		array = must_have(reallocarray(array, MAX(2 * count, 1), size));
	memset((char *)array + count * size, 0, size);
	return array;
}

void must_set_variable(const char *name, const char *value)
{
	if (setenv(name, value, true))
		fail(EXIT_FAILURE, "cannot set %s: %m", name);
}

FILE *must_open(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		fail(EXIT_FAILURE, "%s: %m", path);
	return file;
}

void must_close(FILE *file, const char *path)
{
	if (ferror(file) | fclose(file))
		fail(EXIT_FAILURE, "%s: %m", path);
}

char *read_more(FILE *file, const char *path, char *data, size_t *size, size_t limit)
{
	while (!data || (*size <= limit && !feof(file))) {
		size_t room = MIN(MAX(*size, 65536), limit + 1 - *size);

		data = must_have(realloc(data, *size + room + 1));
		*size += fread(data + *size, 1, room, file);
		if (ferror(file))
			fail(EXIT_FAILURE, "%s: %m", path);
		data[*size] = '\0';
	}
	return data;
}

char *read_text(const char *path)
{
	FILE *file = must_open(path, "rbe");
	size_t size = 0;
	char *data = read_more(file, path, NULL, &size, MAX_TEXT_FILE), *to = data;

	fclose(file);
	if (size > MAX_TEXT_FILE)
		fail(EXIT_FAILURE, "%s is larger than the limit of %s", path,
		     size_text(MAX_TEXT_FILE));
	if (strlen(data) != size)
		fail(EXIT_FAILURE, "%s is not plain text; if it is UTF-16, save it as UTF-8", path);

	for (const char *from = data + (strncmp(data, BOM, strlen(BOM)) ? 0 : strlen(BOM)); *from;
	     from++) {
		if (!strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))) {
			*to++ = ' ';
			from++;
		} else if (*from != '\r' || from[1] != '\n') {
			*to++ = *from == '\r' ? '\n' : *from;
		}
	}
	*to = '\0';
	return data;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void sleep_until(uint64_t ns)
{
	struct timespec until = { ns / 1000000000, ns % 1000000000 };

	while (!interrupted &&
	       clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

static void note_interrupt(int signal)
{
	interrupted = signal;
}

void catch_interrupts(void)
{
	struct sigaction action = { .sa_handler = note_interrupt, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
}
