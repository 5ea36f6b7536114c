// SPDX-License-Identifier: MIT
/* The INI file of accelq perf. */
#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "tools/perf/perf.h"

#define MAX_LINE 8192

struct reader {
	struct perf *perf;
	const struct argp_option *options;
	const char *path;
	char *rest;
	unsigned int line;
	bool new_section;
	struct workload *workload;
	json_t *keys; /* those that the section has set */
	char context[MAX_LINE];
};

static void end_section(struct reader *r)
{
	if (r->new_section || (r->workload != &r->perf->defaults && !r->workload->session.path))
		fail(EXIT_USAGE, "the section that ends here has no 'model = PATH'");
}

/* inih tells its handler neither the line nor that a section has begun, so this notes both. */
static char *next_line(char *buffer, int size, void *data)
{
	struct reader *r = data;
	const char *line = strsep(&r->rest, "\n");

	if (!line)
		return NULL;
	line += strspn(line, " \t");
	if (*line == '[') {
		end_section(r);
		r->new_section = true;
	}
	snprintf(r->context, sizeof(r->context), "%s:%u", r->path, ++r->line);
	if (snprintf(buffer, size, "%s", line) >= size)
		fail(EXIT_USAGE, "the line is longer than %d bytes", size - 1);
	return buffer;
}

static const char *unquoted(const char *value)
{
	int length = (int)strlen(value);

	if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value)
		return text("%.*s", length - 2, value + 1);
	return value;
}

static const char *beside(const char *file, const char *path)
{
	const char *slash = strrchr(file, '/');

	return slash && *path != '/' ? text("%.*s/%s", (int)(slash - file), file, path) : path;
}

static int set_key(void *data, const char *section, const char *key, const char *value)
{
	struct reader *r = data;
	char name[32] = "";
	struct arg arg = { .name = name, .value = unquoted(value) };
	const struct argp_option *option;

	for (size_t i = 0; key[i] && i < sizeof(name) - 1; i++)
		name[i] = key[i] == '_' ? '-' : (char)tolower((unsigned char)key[i]);
	option = find_option(r->options, name);
	arg.key = option ? option->key : 0;
	if (r->new_section) {
		r->workload = perf_add_workload(r->perf);
		r->workload->name = must_copy(section);
		r->new_section = false;
		json_object_clear(r->keys);
	}
	if (json_object_get(r->keys, name))
		fail(EXIT_USAGE, "'%s' is set twice", key);
	json_object_set_new_nocheck(r->keys, name, json_true());

	if (!strcmp(name, "model") && *arg.value)
		r->workload->session.path = must_copy(beside(r->path, arg.value));
	else if (!strcmp(name, "model"))
		fail(EXIT_USAGE, "model takes a path");
	else if (arg.key == OPT_DURATION && r->workload == &r->perf->defaults)
		r->perf->duration_s = parse_real(&arg, PERF_MIN_SECONDS, PERF_MAX_SECONDS);
	else if (arg.key == OPT_DURATION)
		fail(EXIT_USAGE, "duration belongs before the first section");
	else if (!workload_option(r->workload, &arg))
		fail(EXIT_USAGE, "unknown key '%s'; try accelq perf --help", key);
	return true;
}

void perf_read_config(struct perf *perf, const char *path, const struct argp_option *options)
{
	struct reader r = {
		.perf = perf, .options = options, .path = path, .workload = &perf->defaults
	};
	char *data = read_text(path);
	int bad_line;

	/* Debian's inih has these as variables, and upstream's as build options. */
#ifdef HAVE_INI_VARIABLES
	ini_max_line = MAX_LINE;
	ini_inline_comment_prefixes = (char *)";#";
	ini_stop_on_first_error = true;
#endif
	r.rest = data;
	r.keys = json_object();
	fail_context = r.context;
	bad_line = ini_parse_stream(next_line, &r, set_key, &r);
	if (bad_line) {
		fail_context = NULL;
		fail(EXIT_USAGE, "%s:%d: neither '[section]' nor 'key = value'", path, bad_line);
	}
	end_section(&r);
	fail_context = NULL;
	if (!perf->count)
		fail(EXIT_USAGE, "%s has no [section] with 'model = PATH'", path);
	json_decref(r.keys);
	free(data);
}
