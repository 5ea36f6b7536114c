// SPDX-License-Identifier: MIT
/* accelq perf: its options and its processes. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libsched/command.h"
#include "tools/perf/perf.h"

#define LEAD_NS 10000000

static const struct argp_option option_table[] = {
	{ .doc = "Options for the whole run:" },
	OPTION_DEFAULT("duration", OPT_DURATION, "SECONDS",
		       "Run for this long, or until interrupted.", "5"),
	OPTION("config", OPT_CONFIG, "FILE", "Read the models from this INI file."),
	OPTION("unreserved", OPT_UNRESERVED, NULL,
	       "Make no reservations, but keep the frame rates and deadlines, for comparison."),
	OPTION("json", OPT_JSON, NULL, "Print JSON."),
	HELP_OPTION,
	{},
};

static const struct argp_child children[] = { { .argp = &workload_syntax }, {} };

static const struct argp syntax = {
	.options = option_table,
	.children = children,
	.args_doc = "MODEL [OPTION...] [MODEL [OPTION...]]...\n--config FILE",
	.doc = "Measure throughput and latency, for one model or several at once.\n\n"
	       "Each model runs in a process of its own. Options after a model apply to that\n"
	       "model, and options before the first model apply to all models. A frame is one\n"
	       "run of a model. The exit status is 1 if a frame misses its deadline.\n"
	       "\vExample:\n"
	       "  accelq perf camera.xmodel --period-us 33333 lidar.xmodel --threads 2",
};

static void drop_reservations(struct setup *setup)
{
	unsetenv(accelq_private_variable(SETTING_PERIOD_US));
	unsetenv(accelq_private_variable(SETTING_DEADLINE_US));
	unsetenv(accelq_private_variable(SETTING_BUDGET_US));
	for_each_workload(w, setup)
		w->reservation = (struct accelq_reservation){};
}

/* Returns whether to print JSON. The file is read first, wherever --config stands. */
static bool parse(struct setup *setup, int argc, char **argv)
{
	const struct arg *args = parse_args(&syntax, argc, argv, NULL);
	struct workload *current = &setup->defaults;
	bool json = false, unreserved = false;
	const char *config = NULL;

	for (const struct arg *arg = args; arg->key; arg++)
		if (arg->key == OPT_CONFIG)
			config = arg->value;
	if (config)
		setup_read(setup, config);

	for (const struct arg *arg = args; arg->key; arg++) {
		json |= arg->key == OPT_JSON;
		unreserved |= arg->key == OPT_UNRESERVED;
		if (arg->key == OPERAND) {
			current = setup_add_workload(setup);
			current->session.path = arg->value;
		} else if (!setup_option(setup, arg) && workload_option(current, arg) &&
			   current == &setup->defaults) {
			for_each_workload(w, setup)
				workload_option(w, arg);
		}
	}
	if (!setup->count)
		fail(EXIT_USAGE, "no model given; try accelq perf --help");
	setup_complete(setup);
	if (unreserved)
		drop_reservations(setup);
	return json;
}

/* A process that exits with an error has said why. */
static void reap(struct runner *r)
{
	int status = 0;

	waitpid(r->pid, &status, 0);
	r->pid = 0;
	if (WIFSIGNALED(status))
		fail(EXIT_FAILURE, "%s: a signal ended its process: %s", r->workload->name,
		     strsignal(WTERMSIG(status)));
	if (status)
		exit(EXIT_FAILURE);
}

/* One at a time, so that only the first error is reported, and reservations come in their order. */
static void spawn(struct runner *r, const struct board *board)
{
	int sockets[2];
	char byte;

	progress_end();
	r->tally = mmap(NULL, sizeof(*r->tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (r->tally == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		fail(EXIT_FAILURE, "cannot set up communication with a model's process: %m");
	r->pid = fork();
	if (r->pid < 0)
		fail(EXIT_FAILURE, "cannot start a process: %m");

	r->socket = sockets[!r->pid];
	close(sockets[!!r->pid]);
	if (!r->pid)
		worker_main(r, board);
	if (read(r->socket, &byte, 1) != 1)
		reap(r);
}

/* Returns how long the models ran, in ns. A process's socket closes when it ends. */
static uint64_t run(struct runner *runners, size_t count, double duration_s)
{
	uint64_t begin = now_ns() + LEAD_NS, end = begin + (uint64_t)(duration_s * 1e9), now;
	struct pollfd fds[MAX_WORKLOADS];
	size_t running = count;

	catch_interrupts();
	for (size_t i = 0; i < count; i++) {
		runners[i].tally->begin_ns = begin;
		runners[i].tally->end_ns = end;
		fds[i] = (struct pollfd){ .fd = runners[i].socket, .events = POLLIN };
		send(fds[i].fd, "", 1, MSG_NOSIGNAL);
	}

	while (running && (now = now_ns()) < end + PERF_GRACE_NS) {
		if (interrupted)
			end = MAX(MIN(end, now), begin + 1);
		progress("measuring: %.0f of %g s", (MAX(now, begin) - begin) / 1e9, duration_s);
		for (size_t i = 0; i < count; i++)
			runners[i].tally->end_ns = end;
		if (poll(fds, count, 500) <= 0)
			continue;
		for (size_t i = 0; i < count; i++) {
			if (fds[i].revents) {
				progress_end();
				reap(&runners[i]);
				fds[i].fd = -1;
				running--;
			}
		}
	}

	for (struct runner *r = runners; r < runners + count; r++)
		if (r->pid && !kill(r->pid, SIGKILL))
			waitpid(r->pid, NULL, 0);
	return end - begin;
}

int perf_main(int argc, char **argv)
{
	static struct runner runners[MAX_WORKLOADS];
	struct setup *setup = setup_create();
	bool json = parse(setup, argc, argv);
	uint64_t misses;

	arrivals_choose_drifts(setup);
	for (size_t i = 0; i < setup->count; i++) {
		runners[i] = (struct runner){ .workload = &setup->workloads[i], .index = i };
		spawn(&runners[i], &setup->board);
	}
	misses = report_runners(runners, setup->count,
				run(runners, setup->count, setup->duration_s), json);
	if (!misses)
		return EXIT_SUCCESS;

	fflush(stdout);
	warning("%" PRIu64 " %s", misses,
		misses > 1 ? "frames missed their deadlines" : "frame missed its deadline");
	return EXIT_FAILURE;
}
