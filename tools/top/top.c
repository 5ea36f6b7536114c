// SPDX-License-Identifier: MIT
/* accelq top: its options, and the forms that need no terminal. */
#include <stdlib.h>
#include <unistd.h>

#include "tools/top/top.h"

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("interval", OPT_INTERVAL, "SECONDS", "Wait this long between updates.", "1"),
	OPTION("count", OPT_COUNT, "N", "Stop after N updates."),
	OPTION("batch", OPT_BATCH, NULL,
	       "Print plain text, which is the default if there is no terminal."),
	OPTION("json", OPT_JSON, NULL, "Print a line of JSON for each update."),
	OPTION("prometheus", OPT_PROMETHEUS, NULL,
	       "Print the counters once, in Prometheus's text format."),
	OPTION_DEFAULT("device", OPT_DEVICE, "PATH", "Use this device.", "/dev/accelq0"),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.doc = "Show which processes are using the DPU.\n\n"
	       "The command shows the load of each core, a line for each process that has the\n"
	       "device open, and a line for each of their models. Users other than root see\n"
	       "only their own processes. Press q to quit, and s, m, w or p to sort the\n"
	       "processes by share, memory, worst wait or priority.\n"
	       "\vColumns:\n"
	       "  PRIO     This is the highest priority of the process's queues. A + means\n"
	       "           that it also has queues at lower priorities.\n"
	       "  SHARE    The process had this share of all cores in the last interval.\n"
	       "  JOBS/s   This many of its jobs succeeded per second in the last interval.\n"
	       "  MEMORY   Its models, workspaces and buffers take this much memory, including\n"
	       "           imported buffers.\n"
	       "  DEPTH    This many of its jobs have been submitted and have not yet ended.\n"
	       "  OLDEST   The oldest of those jobs was submitted this long ago.\n"
	       "  PREEMPT  Its jobs were preempted this often since it opened the device.\n"
	       "  WORST    This is the longest that one of its jobs has waited to start,\n"
	       "           including jobs that are still waiting.\n"
	       "  WAIT     Its jobs waited this long on average in the last interval.\n"
	       "  CORE     The model's reservation is on this core. PERIOD, DEADLINE and\n"
	       "           BUDGET are those that the driver has granted.\n"
	       "  MISSED   This many of the model's jobs ended after their deadline.\n"
	       "  OVERRAN  This many of the model's jobs ran out of budget.\n\n"
	       "Example:\n"
	       "  accelq top --batch --count 1",
};

static void print_plain(__attribute__((unused)) enum top_style style, const char *line)
{
	puts(line);
}

static void top_batch(struct top *top, bool json)
{
	for (unsigned int n = 0; !top->count || n < top->count; n++) {
		sleep_until(top->snapshot.ns + top->interval_ns);
		snapshot_update(&top->snapshot, top->path, top->device);
		if (json) {
			print_json(top_json(top), true);
		} else {
			fputs(n ? "\n" : "", stdout);
			top_render(top, 0, print_plain);
		}
		if (fflush(stdout))
			break;
	}
}

int top_main(int argc, char **argv)
{
	struct top top = { .path = DEFAULT_DEVICE, .interval_ns = 1000000000 };
	const char *repeating = NULL;
	bool json = false, prometheus = false,
	     batch = !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		if (arg->key == OPT_INTERVAL || arg->key == OPT_COUNT || arg->key == OPT_JSON)
			repeating = arg->name;

		if (arg->key == OPT_PROMETHEUS)
			prometheus = true;
		else if (arg->key == OPT_INTERVAL)
			top.interval_ns = 1e9 * parse_real(arg, 0.01, 86400);
		else if (arg->key == OPT_COUNT)
			top.count = parse_number(arg, 1, INT32_MAX);
		else if (arg->key == OPT_BATCH)
			batch = true;
		else if (arg->key == OPT_JSON)
			json = true;
		else if (arg->key == OPT_DEVICE)
			top.path = arg->value;
		else
			unexpected(argv[0], arg->value);
	}
	if (prometheus && repeating)
		fail(EXIT_USAGE, "--prometheus prints the counters once, so it takes no --%s",
		     repeating);

	top.device = device_number(top.path);
	snapshot_update(&top.snapshot, top.path, top.device);
	if (prometheus)
		top_prometheus(&top);
	else if (batch || json)
		top_batch(&top, json);
	else if (HAVE_CURSES)
		top_screen(&top);
	else
		lacks("curses", "run top without --batch");
	snapshot_free(&top.snapshot);
	return EXIT_SUCCESS;
}
