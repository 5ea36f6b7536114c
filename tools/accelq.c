// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "tools/cli.h"

static int trace_if_built(int argc, char **argv)
{
	if (HAVE_TRACEFS)
		return trace_main(argc, argv);
	lacks("tracefs", "record a trace");
}

static int overlay_if_built(int argc, char **argv)
{
	if (HAVE_OVERLAY)
		return overlay_main(argc, argv);
	lacks("overlay", "write overlays");
}

static int help_main(int argc, char **argv);

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "run", run_main, "Run a program through accelq, with a priority or a reservation." },
	{ "switch", switch_main, "Make every VART program on the system use accelq." },
	{ "info", info_main, "Describe the devices, or a model." },
	{ "infer", infer_main, "Run a model on input files." },
	{ "plan", plan_main, "Check whether a set of reservations fits. This needs no device." },
	{ "perf", perf_main, "Measure the throughput and latency of models." },
	{ "top", top_main, "Show which processes are using the DPU." },
	{ "trace", trace_if_built, "Record which job ran when, for Perfetto or as a picture." },
	{ "check", check_main, "Test whether a board's DPU behaves as accelq assumes." },
	{ "overlay", overlay_if_built,
	  "Hand the DPU of an xclbin or a Kria application to accelq." },
	{ "help", help_main, "Print the help of a command." },
};

static const struct argp_option option_table[] = {
	{ .name = "version", .key = OPT_VERSION, .doc = "Print the version." },
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "COMMAND [ARGUMENT...]",
	.doc = "Inspect, run and measure models on a DPU that many processes share.\n\n"
	       "\"accelq help COMMAND\" lists a command's options, and a man page such as\n"
	       "accelq-perf(1) says more. The exit status is 0 on success, 2 for a wrong\n"
	       "command line, and 1 for any other failure.",
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < COUNT(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	fail(EXIT_USAGE, "unknown command '%s'; try accelq --help", name);
}

static int list_commands(void)
{
	print_help(&syntax, "accelq");
	puts("\nCommands:");
	for (size_t i = 0; i < COUNT(commands); i++)
		printf("  %-8s %s\n", commands[i].name, commands[i].summary);
	return EXIT_SUCCESS;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

static int help_main(int argc, char **argv)
{
	if (argc < 2 || asks_for_help(argv[1]))
		return list_commands();
	if (argc > 2)
		unexpected(argv[0], argv[2]);
	return find_command(argv[1])->main(2, (char *[]){ argv[1], "--help", NULL });
}

static int run(int argc, char **argv)
{
	if (argc < 2)
		fail(EXIT_USAGE, "no command given; try accelq --help");
	if (asks_for_help(argv[1]))
		return help_main(argc - 1, argv + 1);
	if (!strcmp(argv[1], "--version"))
		return puts("accelq " VERSION) < 0;
	return find_command(argv[1])->main(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	progress_end();
	must_close(stdout, "standard output");
	return status;
}
