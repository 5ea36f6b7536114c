// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/printable.h"
#include "libsched/base/error.h"
#include "libsched/defaults.h"
#include "libsched/model/file.h"

#define SEPARATORS ",;\n"
/* Some files of variables, such as Docker's, pass their quotes on. */
#define PADDING " \t\r\"'"
#define RESERVED_US "a whole number of microseconds up to 10000000"

static const struct {
	const char *variable, *wanted;
	unsigned int min, max, fallback;
} settings[SETTINGS] = {
	[SETTING_PRIORITY] = { "ACCELQ_PRIORITY", "a priority from 0 to 255", 0, 255,
			       ACCELQ_PRIORITY_DEFAULT },
	[SETTING_CORES] = { "ACCELQ_CORES", "'all' or a mask from 1 to 15, where 1 is core 0", 1,
			    15, 0 },
	[SETTING_CALL_US] = { "ACCELQ_CALL_US", "a number of microseconds from 1 to 10000000", 1,
			      10000000, ACCELQ_DEFAULT_CALL_US },
	[SETTING_PERIOD_US] = { "ACCELQ_PERIOD_US", RESERVED_US, 0, 10000000, 0 },
	[SETTING_DEADLINE_US] = { "ACCELQ_DEADLINE_US", RESERVED_US, 0, 10000000, 0 },
	[SETTING_BUDGET_US] = { "ACCELQ_BUDGET_US", RESERVED_US, 0, 10000000, 0 },
};

const char *setting_variable(enum setting setting)
{
	return settings[setting].variable;
}

static int out_of_memory(void)
{
	return error_set(-ENOMEM, "out of memory while reading the environment");
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(PADDING, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, PADDING);
}

static int parse_value(enum setting setting, const char *text, unsigned int *value)
{
	unsigned long number;
	char *end;

	if (setting == SETTING_CORES && !strcasecmp(text, "all")) {
		*value = 0;
		return 0;
	}

	number = strtoul(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || number < settings[setting].min ||
	    number > settings[setting].max)
		return error_set(-EINVAL, "'%.200s' is not %s", text, settings[setting].wanted);
	*value = number;
	return 0;
}

static int parse_rule(enum setting setting, char *item, struct rule *rule)
{
	char *equals = strchr(item, '=');

	if (!equals)
		return parse_value(setting, item, &rule->value);

	/* Otherwise "10 camera=255" would pass for a pattern, and match nothing. */
	if (strchr(equals + 1, '=') || (isblank((unsigned char)item[strspn(item, "0123456789")]) &&
					item + strspn(item, "0123456789 \t") != equals))
		return error_set(-EINVAL, "'%.200s' needs a comma between its items", item);
	if (equals == item)
		return error_set(-EINVAL, "'%.200s' has no pattern before its '='", item);

	*equals = '\0';
	rule->pattern = trim(item);
	return parse_value(setting, trim(equals + 1), &rule->value);
}

static int parse_rules(enum setting setting, char *text, struct rules *rules)
{
	const struct rule *plain = NULL;
	char *item;

	while ((item = strsep(&text, SEPARATORS))) {
		struct rule *rule = &rules->rule[rules->count];
		int err;

		item = trim(item);
		if (!*item)
			continue;
		err = parse_rule(setting, item, rule);
		if (err)
			return err;

		/* Most likely a list of cores, of which one would be lost. */
		if (!rule->pattern && plain && plain->value != rule->value)
			return error_set(
				-EINVAL,
				"both %u and %u have no pattern, but only one value can apply to all models; give %s",
				plain->value, rule->value, settings[setting].wanted);
		if (!rule->pattern)
			plain = rule;
		rules->count++;
	}
	return 0;
}

int rules_parse(enum setting setting, const char *source, const char *text, struct rules **out)
{
	size_t size = strlen(text) + 1, most = 1;
	struct rules *rules;
	int err;

	for (const char *at = text; (at = strpbrk(at, SEPARATORS)); at++)
		most++;
	rules = calloc(1, sizeof(*rules) + most * sizeof(rules->rule[0]) + size);
	if (!rules)
		return out_of_memory();

	err = parse_rules(setting, memcpy(&rules->rule[most], text, size), rules);
	if (err) {
		free(rules);
		return error_set(err, "%s: %s", source, error_get());
	}
	*out = rules;
	return 0;
}

/* Each name ends with a NUL. */
struct names {
	char *text;
	size_t size;
};

/* Returns the first for NULL, and NULL after the last. */
static const char *next_name(const struct names *names, const char *name)
{
	name = name ? name + strlen(name) + 1 : names->text;
	return name < names->text + names->size ? name : NULL;
}

static void add_name(FILE *list, const char *name, size_t length)
{
	if (length)
		fprintf(list, "%.*s%c", (int)length, name, '\0');
}

/* Returns the length of the ending that makes a name a model file's, or 0. */
static size_t suffix_length(const char *name, size_t length)
{
	static const char *const suffixes[] = { ".xmodel", ".elf", ".so" };

	for (size_t i = 0; i < sizeof(suffixes) / sizeof(*suffixes); i++) {
		size_t n = strlen(suffixes[i]);

		if (length > n && !strncasecmp(name + length - n, suffixes[i], n))
			return n;
	}
	return 0;
}

/* Without its folder, whose name would match every model in it. */
static void add_file(FILE *list, const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length), *base = slash ? slash + 1 : path;

	length -= base - path;
	add_name(list, base, length);
	if (suffix_length(base, length))
		add_name(list, base, length - suffix_length(base, length));
}

static void add_given_names(FILE *list, const char *lines)
{
	while (*lines) {
		size_t length = strcspn(lines, "\r\n");

		(suffix_length(lines, length) ? add_file : add_name)(list, lines, length);
		lines += length + !!lines[length];
	}
}

static void add_own_names(FILE *list, const char *path, const struct model_file *file,
			  const struct accelq_model_options *options)
{
	if (path)
		add_file(list, path, strlen(path));
	add_name(list, file->name, strlen(file->name));
	for (size_t i = 0; i < file->n_dpus; i++) {
		const char *name = file->dpus[i].subgraph->name;

		if ((options->flags & ACCELQ_MODEL_GRAPH) || i == options->subgraph)
			add_name(list, name, strlen(name));
	}
}

static int list_names(const char *path, const struct model_file *file,
		      const struct accelq_model_options *options, struct names *names)
{
	FILE *list = open_memstream(&names->text, &names->size);

	if (!list)
		return out_of_memory();
	if (options->name)
		add_given_names(list, options->name);
	else
		add_own_names(list, path, file, options);
	return (ferror(list) | fclose(list)) || !names->text ? out_of_memory() : 0;
}

int defaults_name(const char *path, const struct model_file *file,
		  const struct accelq_model_options *options, char *name, size_t size)
{
	struct names names = {};
	int err = list_names(path, file, options, &names);
	const char *first = err ? NULL : next_name(&names, NULL);

	/* A file's name is followed by the same without its suffix. */
	if (first && suffix_length(first, strlen(first)))
		first = next_name(&names, first) ?: first;
	snprintf(name, size, "%s", first ?: "");
	free(names.text);
	return err;
}

static bool matches(const char *pattern, const struct names *names)
{
	/* A file as the shell completes it, with its folder. */
	if (suffix_length(pattern, strlen(pattern)) && strchr(pattern, '/'))
		pattern = strrchr(pattern, '/') + 1;

	/* PyTorch's names have brackets, so a name also matches itself. */
	for (const char *name = NULL; (name = next_name(names, name));)
		if (!strcasecmp(pattern, name) || !fnmatch(pattern, name, FNM_CASEFOLD))
			return true;
	return false;
}

static unsigned int choose(enum setting setting, const struct rules *rules,
			   const struct names *names)
{
	unsigned int value = settings[setting].fallback;

	for (size_t i = rules->count; i--;) {
		const struct rule *rule = &rules->rule[i];

		if (!rule->pattern)
			value = rule->value;
		else if (matches(rule->pattern, names))
			return rule->value;
	}
	return value;
}

int defaults_open_log(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);

	return fd < 0 ? error_set(-errno, DEFAULTS_LOG ": %s: %m", path) : fd;
}

static void describe(FILE *log, const struct names *names, struct rules *const *rules,
		     const unsigned int *values)
{
	fprintf(log, "%s[%d]: priority %u, ", program_invocation_short_name, getpid(),
		values[SETTING_PRIORITY]);
	if (values[SETTING_CORES])
		fprintf(log, "cores %#x", values[SETTING_CORES]);
	else
		fputs("all cores", log);
	if (values[SETTING_PERIOD_US])
		fprintf(log, ", a reservation with a period of %u us", values[SETTING_PERIOD_US]);
	fprintf(log, ", calls of %u us for", values[SETTING_CALL_US]);
	for (const char *name = NULL; (name = next_name(names, name));)
		fprintf(log, " '%s'", name);

	for (int s = 0; s < SETTINGS; s++)
		for (const struct rule *r = rules[s]->rule; r < rules[s]->rule + rules[s]->count;
		     r++)
			if (r->pattern && !matches(r->pattern, names))
				fprintf(log, "; no match for %s's '%s'", settings[s].variable,
					r->pattern);
}

static int write_log(const struct names *names, struct rules *const *rules,
		     const unsigned int *values)
{
	const char *path = secure_getenv(DEFAULTS_LOG);
	char *line = NULL;
	size_t size;
	FILE *text;
	int fd, err = 0;

	if (!path || !*path)
		return 0;
	text = open_memstream(&line, &size);
	if (!text)
		return out_of_memory();

	describe(text, names, rules, values);
	fd = (ferror(text) | fclose(text)) || !line ? out_of_memory() : defaults_open_log(path);
	if (fd >= 0 && (dprintf(fd, "%s\n", make_printable(line)) < 0) | close(fd))
		err = error_set(-EIO, DEFAULTS_LOG ": %s: %m", path);
	free(line);
	return fd < 0 ? fd : err;
}

int defaults_choose(const char *path, const struct model_file *file,
		    const struct accelq_model_options *options, unsigned int values[SETTINGS])
{
	struct rules *rules[SETTINGS] = {};
	struct names names = {};
	int err = list_names(path, file, options, &names);

	for (int s = 0; s < SETTINGS && !err; s++) {
		const char *variable = settings[s].variable;

		err = rules_parse(s, variable, secure_getenv(variable) ?: "", &rules[s]);
		if (!err)
			values[s] = choose(s, rules[s], &names);
	}
	if (options->max_call_us)
		values[SETTING_CALL_US] = options->max_call_us;
	if (options->reservation.period_us) {
		values[SETTING_PERIOD_US] = options->reservation.period_us;
		values[SETTING_DEADLINE_US] = options->reservation.deadline_us;
		values[SETTING_BUDGET_US] = options->reservation.budget_us;
	}
	if (options->flags & ACCELQ_MODEL_PRIORITY)
		values[SETTING_PRIORITY] = options->priority;
	if (options->flags & ACCELQ_MODEL_CORES)
		values[SETTING_CORES] = options->cores;
	if (!err)
		err = write_log(&names, rules, values);

	for (int s = 0; s < SETTINGS; s++)
		free(rules[s]);
	free(names.text);
	return err;
}
