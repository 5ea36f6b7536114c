/* SPDX-License-Identifier: MIT */
/*
 * Defaults from the environment. Each variable is a list of "[PATTERN=]N". A model takes the last
 * item whose pattern matches one of its names, or else the item that has no pattern.
 */
#ifndef LIBSCHED_DEFAULTS_H
#define LIBSCHED_DEFAULTS_H

#include <stddef.h>

#include "libsched/include/accelq.h"

#define DEFAULTS_LOG "ACCELQ_LOG"

struct model_file;

enum setting {
	SETTING_PRIORITY,
	SETTING_CORES,
	SETTING_CALL_US,
	SETTING_PERIOD_US,
	SETTING_DEADLINE_US,
	SETTING_BUDGET_US,
	SETTINGS,
};

struct rule {
	const char *pattern; /* or NULL */
	unsigned int value;
};

struct rules {
	size_t count;
	struct rule rule[];
};

const char *setting_variable(enum setting setting);

/* Returns 0 with rules to free(), or a negative errno with a message that begins with @source. */
int rules_parse(enum setting setting, const char *source, const char *text, struct rules **out);

/* Returns an fd that appends to the log, or a negative errno. */
int defaults_open_log(const char *path);

/* Gives the values of the model that @options ask of @file. @path is NULL for one in memory. */
int defaults_choose(const char *path, const struct model_file *file,
		    const struct accelq_model_options *options, unsigned int values[SETTINGS]);

/* Gives the name that monitors show for a model: its file's, its graph's or its subgraph's. */
int defaults_name(const char *path, const struct model_file *file,
		  const struct accelq_model_options *options, char *name, size_t size);

#endif
