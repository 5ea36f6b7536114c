// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "tools/cli.h"

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "infer", infer_main, "run a model on input files" },
	{},
};

static int help(void)
{
	puts("usage: accelq COMMAND [OPTION...]\n");
	for (const struct command *command = commands; command->name; command++)
		printf("  %-8s %s\n", command->name, command->summary);
	puts("\naccelq COMMAND --help describes each.");
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		fail(EXIT_USAGE, "no command given; try accelq --help");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return help();
	if (!strcmp(argv[1], "--version"))
		return puts("accelq " VERSION) < 0;

	for (const struct command *command = commands; command->name; command++)
		if (!strcmp(argv[1], command->name))
			return command->main(argc - 1, argv + 1);
	fail(EXIT_USAGE, "unknown command '%s'; try accelq --help", argv[1]);
}
