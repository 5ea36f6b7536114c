// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "tools/cli.h"

static int trace_if_built(int argc, char **argv)
{
	if (HAVE_TRACEFS)
		return trace_main(argc, argv);
	lacks("tracefs", "trace");
}

static int overlay_if_built(int argc, char **argv)
{
	if (HAVE_OVERLAY)
		return overlay_main(argc, argv);
	lacks("overlay", "write overlays");
}

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "check", check_main },	 { "infer", infer_main }, { "info", info_main },
	{ "overlay", overlay_if_built }, { "perf", perf_main },	  { "run", run_main },
	{ "switch", switch_main },	 { "top", top_main },	  { "trace", trace_if_built },
};

static int run(int argc, char **argv)
{
	if (argc < 2)
		fail(EXIT_USAGE, "no command given; try accelq --help");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return fputs(accelq_help, stdout) < 0;
	if (!strcmp(argv[1], "--version"))
		return puts("accelq " VERSION) < 0;

	for (size_t i = 0; i < COUNT(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
	fail(EXIT_USAGE, "unknown command '%s'; try accelq --help", argv[1]);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	progress_end();
	must_close(stdout, "standard output");
	return status;
}
