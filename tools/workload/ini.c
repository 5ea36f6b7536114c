// SPDX-License-Identifier: MIT
/* The INI file that accelq plan, perf and run share. */
#include <ctype.h>
#include <ini.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/workload/workload.h"

#define MAX_LINE 8192
#define MAX_KEY 32

/* A file has these keys besides the options of a workload and of a board. */
static const struct argp_option file_keys[] = {
	OPTION("model", OPT_MODEL, "PATH", NULL),
	OPTION("user", OPT_USER, "NAME", NULL),
	OPTION("duration", OPT_DURATION, "SECONDS", NULL),
	{},
};

static const struct argp_child other_keys[] = { { .argp = &workload_syntax },
						{ .argp = &board_syntax },
						{} };
static const struct argp keys = { .options = file_keys, .children = other_keys };

struct entry {
	char name[MAX_KEY]; /* the key, spelled as its option is */
	char *value;
	unsigned int line;
};

struct section {
	char *name;
	struct entry *entries;
	size_t count;
	unsigned int last_line;
};

/* The first section has no name, and holds the keys that come before any other section. */
struct reader {
	struct setup *setup;
	const char *path, *line_text;
	char *rest;
	unsigned int line;
	struct section *sections;
	size_t count;
	char context[MAX_LINE];
};

static void blame_line(struct reader *r, unsigned int line)
{
	snprintf(r->context, sizeof(r->context), "%s:%u", r->path, line);
}

static void add_section(struct reader *r, const char *name)
{
	int length;

	name += strspn(name, " \t");
	for (length = strcspn(name, "]"); length && isblank((unsigned char)name[length - 1]);)
		length--;
	/* One section has no name, and one may be [DEFAULT]. */
	if (r->count == MAX_WORKLOADS + 2)
		fail(EXIT_USAGE, "there are more than %d models, which is the limit",
		     MAX_WORKLOADS);
	r->sections = grow(r->sections, r->count, sizeof(*r->sections));
	r->sections[r->count++].name = must_copy(text("%.*s", length, name));
}

/* inih tells its handler neither the line nor that a section has begun, so this notes both. */
static char *next_line(char *buffer, int size, void *data)
{
	struct reader *r = data;
	const char *line = strsep(&r->rest, "\n");

	if (!line)
		return NULL;
	line += strspn(line, " \t");
	if (*line == '[')
		add_section(r, line + 1);
	r->line_text = line;
	r->sections[r->count - 1].last_line = ++r->line;
	blame_line(r, r->line);
	if (snprintf(buffer, size, "%s", line) >= size)
		fail(EXIT_USAGE, "the line is longer than %d bytes", size - 1);
	return buffer;
}

/* inih knows no quotes, and so it cuts @value at a comment sign inside them. */
static const char *unquoted(const char *line, const char *value)
{
	const char *open;

	if (*value != '"' && *value != '\'')
		return value;
	open = strchr(line + strcspn(line, "=:"), *value);
	for (const char *close = open; (close = strchr(close + 1, *value));) {
		char next = close[1 + strspn(close + 1, " \t")];

		if (!next || next == '#' || next == ';')
			return text("%.*s", (int)(close - open - 1), open + 1);
	}
	return value;
}

static bool has_key(const struct section *section, const char *name)
{
	for (size_t i = 0; i < section->count; i++)
		if (!strcmp(section->entries[i].name, name))
			return true;
	return false;
}

static int add_entry(void *data, __attribute__((unused)) const char *section_name, const char *key,
		     const char *value)
{
	struct reader *r = data;
	struct section *section = &r->sections[r->count - 1];
	struct entry entry = { .value = must_copy(unquoted(r->line_text, value)), .line = r->line };

	for (size_t i = 0; key[i] && i < MAX_KEY - 1; i++)
		entry.name[i] = key[i] == '_' ? '-' : (char)tolower((unsigned char)key[i]);
	if (!find_option(&keys, entry.name))
		fail(EXIT_USAGE, "unknown key '%s'; accelq-plan(1) lists the keys", key);
	if (has_key(section, entry.name))
		fail(EXIT_USAGE, "'%s' is set twice", key);
	section->entries = grow(section->entries, section->count, sizeof(entry));
	section->entries[section->count++] = entry;
	return true;
}

/* Expands ~ and ~USER as a shell does. Any other relative path starts at the folder of @file. */
static const char *resolve(const char *file, const char *path)
{
	const char *slash = strrchr(file, '/');

	if (*path == '~') {
		int length = strcspn(path + 1, "/");
		const char *home = length ? NULL : getenv("HOME");
		const struct passwd *user =
			length ? getpwnam(text("%.*s", length, path + 1)) : getpwuid(getuid());

		if (home || user)
			return text("%s%s", home ?: user->pw_dir, path + 1 + length);
	}
	return slash && *path != '/' ? text("%.*s/%s", (int)(slash - file), file, path) : path;
}

static void apply_entry(struct reader *r, const struct entry *entry, struct workload *workload)
{
	struct arg arg = { find_option(&keys, entry->name)->key, entry->name, entry->value };

	blame_line(r, entry->line);
	if (arg.key == OPT_MODEL && !*arg.value)
		fail(EXIT_USAGE, "model needs the path of a file");
	if (arg.key == OPT_MODEL)
		workload->session.path = must_copy(resolve(r->path, arg.value));
	else if (!setup_option(r->setup, &arg))
		workload_option(workload, &arg);
	else if (workload != &r->setup->defaults)
		fail(EXIT_USAGE,
		     "%s applies to the whole file, so put it before the first section or in [DEFAULT]",
		     arg.name);
}

static void apply_section(struct reader *r, const struct section *section,
			  struct workload *workload)
{
	for (size_t i = 0; i < section->count; i++)
		apply_entry(r, &section->entries[i], workload);
}

/* A model may be called "default" too, in a file where each section names its own model. */
static bool holds_defaults(const struct reader *r, const struct section *section)
{
	if (section == r->sections)
		return true;
	if (strcasecmp(section->name, "DEFAULT"))
		return false;
	for (size_t i = 1; i < r->count; i++)
		if (!has_key(&r->sections[i], "model"))
			return true;
	return false;
}

/* The defaults apply to all models, wherever in the file they stand. */
static void apply(struct reader *r)
{
	const struct section *section, *end = r->sections + r->count;

	for (section = r->sections; section < end; section++)
		if (holds_defaults(r, section))
			apply_section(r, section, &r->setup->defaults);

	for (section = r->sections; section < end; section++) {
		struct workload *workload;

		if (holds_defaults(r, section))
			continue;
		blame_line(r, section->last_line);
		workload = setup_add_workload(r->setup);
		workload->name = must_copy(section->name);
		apply_section(r, section, workload);
		blame_line(r, section->last_line);
		if (!workload->session.path)
			fail(EXIT_USAGE, "the section that ends here has no 'model = PATH'");
	}
}

static void free_sections(struct reader *r)
{
	for (struct section *section = r->sections; section < r->sections + r->count; section++) {
		for (size_t i = 0; i < section->count; i++)
			free(section->entries[i].value);
		free(section->entries);
		free(section->name);
	}
	free(r->sections);
}

void ini_read_setup(struct setup *setup, const char *path)
{
	struct reader r = { .setup = setup, .path = path };
	char *data = read_text(path);
	int bad_line;

	/* Debian's inih has these as variables, and upstream's as build options. */
#ifdef HAVE_INI_VARIABLES
	ini_max_line = MAX_LINE;
	ini_inline_comment_prefixes = (char *)";#";
	ini_stop_on_first_error = true;
#endif
	r.rest = data;
	add_section(&r, "");
	fail_context = r.context;
	bad_line = ini_parse_stream(next_line, &r, add_entry, &r);
	if (bad_line) {
		fail_context = NULL;
		fail(EXIT_USAGE, "%s:%d: this line is neither '[section]' nor 'key = value'", path,
		     bad_line);
	}
	apply(&r);
	fail_context = NULL;
	if (!setup->count)
		fail(EXIT_USAGE, "%s has no [section] with 'model = PATH'", path);
	free_sections(&r);
	free(data);
}
