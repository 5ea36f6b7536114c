/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_CONFIG_H
#define TOOLS_RUN_CONFIG_H

#include "libsched/command.h"
#include "tools/cli.h"

/* What an INI file asks for a program. */
struct config {
	char *lists[SETTINGS]; /* Each is as its variable would hold it, and must be freed. */
	unsigned int fifo;
};

/* Follows --config and --name among @args. Without them the lists are empty. */
void config_read(const struct arg *args, struct config *config);

#endif
