// SPDX-License-Identifier: MIT
/* accelq perf: its options, its processes and its report. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/perf/perf.h"

#define LEAD_NS 10000000

static const char *const part_names[PARTS] = { "latency", "waiting", "running", "preempted",
					       "rest" };

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("name", OPT_NAME, "NAME", "Give the model's process this name.",
		       "the file's name"),
	OPTION_DEFAULT("rate", OPT_RATE, "HZ",
		       "Run this many frames per second, or as many as possible for 0.", "0"),
	OPTION_DEFAULT("deadline-ms", OPT_DEADLINE_MS, "MS",
		       "Count a frame as late past this latency.", "one period"),
	OPTION_DEFAULT("threads", OPT_THREADS, "N", "Use N threads, each with one job at a time.",
		       "1"),
	OPTION_DEFAULT("fifo", OPT_FIFO, "N",
		       "Run the threads under SCHED_FIFO at this CPU priority, unless it is 0.",
		       "0"),
	{ .doc = "Options for the whole run:" },
	OPTION_DEFAULT("duration", OPT_DURATION, "SECONDS",
		       "Run for this long, unless interrupted.", "5"),
	OPTION("config", OPT_CONFIG, "FILE", "Read the models from this INI file."),
	OPTION("json", OPT_JSON, NULL, "Print JSON."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.children = session_children,
	.args_doc = "MODEL [OPTION...] [MODEL [OPTION...]]...\n--config FILE",
	.doc = "Measure throughput and latency, for one model or several at once.\n\n"
	       "Each model runs in a process of its own. Its options follow it, and those\n"
	       "before the first model apply to all models.\n"
	       "\vExample:\n"
	       "  accelq perf camera.xmodel --priority 255 --rate 30 lidar.xmodel --threads 2",
};

bool workload_option(struct workload *w, const struct arg *arg)
{
	if (arg->key == OPT_NAME)
		w->name = must_copy(arg->value);
	else if (arg->key == OPT_RATE)
		w->rate = parse_real(arg, 0, 1e6) ? parse_real(arg, 0.001, 1e6) : 0;
	else if (arg->key == OPT_DEADLINE_MS)
		w->deadline_ms = parse_real(arg, 0, 1e7) ? parse_real(arg, 0.001, 1e7) : 0;
	else if (arg->key == OPT_THREADS)
		w->threads = parse_number(arg, 1, PERF_MAX_THREADS);
	else if (arg->key == OPT_FIFO)
		w->fifo = parse_number(arg, 0, 99);
	else
		return session_option(&w->session, arg);
	return true;
}

struct workload *perf_add_workload(struct perf *perf)
{
	if (perf->count == PERF_MAX_WORKLOADS)
		fail(EXIT_USAGE, "past the limit of %d models", PERF_MAX_WORKLOADS);
	perf->workloads[perf->count] = perf->defaults;
	return &perf->workloads[perf->count++];
}

static void complete_workload(struct workload *w)
{
	const char *file = basename(w->session.path),
		   *suffix = strstr(file, ".xmodel") ?: strstr(file, ".elf");

	if (!w->name || !*w->name)
		w->name = must_copy(text("%.*s", suffix ? (int)(suffix - file) : NAME_MAX, file));
	if (!w->deadline_ms && w->rate)
		w->deadline_ms = 1e3 / w->rate;
}

/* Returns whether to print JSON. The file is read first, wherever --config stands. */
static bool parse(struct perf *perf, int argc, char **argv)
{
	const struct arg *args = parse_args(&syntax, argc, argv, NULL);
	struct workload *current = &perf->defaults;
	const char *config = NULL;
	bool json = false;

	for (const struct arg *arg = args; arg->key; arg++)
		if (arg->key == OPT_CONFIG)
			config = arg->value;
	if (config && HAVE_INI)
		perf_read_config(perf, config, &syntax);
	else if (config)
		lacks("ini", "read INI files");

	for (const struct arg *arg = args; arg->key; arg++) {
		if (arg->key == OPT_JSON) {
			json = true;
		} else if (arg->key == OPT_DURATION) {
			perf->duration_s = parse_real(arg, PERF_MIN_SECONDS, PERF_MAX_SECONDS);
		} else if (arg->key == OPERAND) {
			current = perf_add_workload(perf);
			current->session.path = arg->value;
		} else if (workload_option(current, arg) && current == &perf->defaults) {
			for (size_t i = 0; i < perf->count; i++)
				workload_option(&perf->workloads[i], arg);
		}
	}
	if (!perf->count)
		fail(EXIT_USAGE, "no model given; try accelq perf --help");
	for (size_t i = 0; i < perf->count; i++)
		complete_workload(&perf->workloads[i]);
	return json;
}

/* A process that exits with an error has said why. */
static void reap(struct workload *w)
{
	int status = 0;

	waitpid(w->pid, &status, 0);
	w->pid = 0;
	if (WIFSIGNALED(status))
		fail(EXIT_FAILURE, "%s: %s", w->name, strsignal(WTERMSIG(status)));
	if (status)
		exit(EXIT_FAILURE);
}

/* One at a time, so that only the first error is reported. */
static void spawn(struct workload *w)
{
	int sockets[2];
	char byte;

	progress_end();
	w->tally = mmap(NULL, sizeof(*w->tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (w->tally == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		fail(EXIT_FAILURE, "cannot prepare a process: %m");
	w->pid = fork();
	if (w->pid < 0)
		fail(EXIT_FAILURE, "cannot start a process: %m");

	w->socket = sockets[!w->pid];
	close(sockets[!!w->pid]);
	if (!w->pid)
		worker_main(w);
	if (read(w->socket, &byte, 1) != 1)
		reap(w);
}

/* Returns how long the models ran, in ns. A process's socket closes when it ends. */
static uint64_t run(struct perf *perf)
{
	uint64_t begin = now_ns() + LEAD_NS, end = begin + (uint64_t)(perf->duration_s * 1e9), now;
	struct pollfd fds[PERF_MAX_WORKLOADS];
	size_t running = perf->count;

	catch_interrupts();
	for (size_t i = 0; i < perf->count; i++) {
		perf->workloads[i].tally->begin_ns = begin;
		perf->workloads[i].tally->end_ns = end;
		fds[i] = (struct pollfd){ .fd = perf->workloads[i].socket, .events = POLLIN };
		send(fds[i].fd, "", 1, MSG_NOSIGNAL);
	}

	while (running && (now = now_ns()) < end + PERF_GRACE_NS) {
		if (interrupted)
			end = MAX(MIN(end, now), begin + 1);
		progress("measuring: %.0f of %g s", (MAX(now, begin) - begin) / 1e9,
			 perf->duration_s);
		for (size_t i = 0; i < perf->count; i++)
			perf->workloads[i].tally->end_ns = end;
		if (poll(fds, perf->count, 500) <= 0)
			continue;
		for (size_t i = 0; i < perf->count; i++) {
			if (fds[i].revents) {
				progress_end();
				reap(&perf->workloads[i]);
				fds[i].fd = -1;
				running--;
			}
		}
	}

	for (struct workload *w = perf->workloads; w < perf->workloads + perf->count; w++)
		if (w->pid && !kill(w->pid, SIGKILL))
			waitpid(w->pid, NULL, 0);
	return end - begin;
}

/* Also the frames that a starved process never got to look at. */
static uint64_t dropped(const struct workload *w)
{
	const struct tally *t = w->tally;
	uint64_t frames = (uint64_t)((t->end_ns - t->begin_ns) * w->rate / 1e9);

	return t->dropped + (frames > t->next_frame ? frames - t->next_frame : 0);
}

static uint64_t missed(const struct workload *w)
{
	const struct tally *t = w->tally;

	return w->deadline_ms ? t->late + dropped(w) + t->submitted - t->completed : 0;
}

static void print_workload(const struct workload *w, uint64_t ns)
{
	const struct tally *t = w->tally;

	say("%s: priority %u, %u thread%s, %s", w->name, t->priority, w->threads,
	    w->threads > 1 ? "s" : "",
	    w->rate ? text("%g frames/s", w->rate) : "as fast as it can");
	say("  %.1f jobs/s, %" PRIu64 " jobs, %" PRIu64 " preemptions%s", 1e9 * t->in_time / ns,
	    (uint64_t)t->completed, (uint64_t)t->preemptions,
	    t->submitted > t->completed ?
		    text(", %" PRIu64 " never finished", t->submitted - t->completed) :
		    "");
	if (w->deadline_ms)
		say("  %" PRIu64 " of %" PRIu64 " frames missed the deadline of %s (%" PRIu64
		    " dropped)",
		    missed(w), t->submitted + dropped(w), time_text(w->deadline_ms * 1e6),
		    dropped(w));
	if (!t->completed)
		return;

	say("  %-11s %9s %9s %9s", "ms", "p50", "p99", "max");
	for (int p = 0; p < PARTS; p++)
		say("  %s%-*s %9.3f %9.3f %9.3f", p ? "  " : "", p ? 9 : 11, part_names[p],
		    histogram_percentile(&t->parts[p], 50) / 1e6,
		    histogram_percentile(&t->parts[p], 99) / 1e6, t->parts[p].max / 1e6);
}

static json_t *workload_json(const struct workload *w, uint64_t ns)
{
	const struct tally *t = w->tally;
	json_t *json = json_pack(
		"{s:o,s:o,s:i,s:i,s:i,s:f,s:f,s:f,s:I,s:I,s:I,s:I,s:I}", "name", json_text(w->name),
		"model", json_text(w->session.path), "priority", t->priority, "threads", w->threads,
		"cores", t->cores, "rate", w->rate, "deadline_ms", w->deadline_ms, "jobs_per_s",
		1e9 * t->in_time / ns, "jobs", (json_int_t)t->completed, "preemptions",
		(json_int_t)t->preemptions, "missed", (json_int_t)missed(w), "dropped",
		(json_int_t)dropped(w), "unfinished", (json_int_t)(t->submitted - t->completed));

	for (int p = 0; t->completed && p < PARTS; p++)
		json_object_set_new(json, text("%s_us", part_names[p]),
				    json_pack("{s:f,s:f,s:f}", "p50",
					      histogram_percentile(&t->parts[p], 50) / 1e3, "p99",
					      histogram_percentile(&t->parts[p], 99) / 1e3, "max",
					      t->parts[p].max / 1e3));
	return json;
}

int perf_main(int argc, char **argv)
{
	static struct workload workloads[PERF_MAX_WORKLOADS];
	struct perf perf = { .duration_s = 5,
			     .defaults = { .session = SESSION_DEFAULTS, .threads = 1 },
			     .workloads = workloads };
	json_t *list = parse(&perf, argc, argv) ? json_array() : NULL;
	uint64_t ns;

	for (size_t i = 0; i < perf.count; i++)
		spawn(&workloads[i]);
	ns = run(&perf);

	for (size_t i = 0; i < perf.count; i++) {
		if (list) {
			json_array_append_new(list, workload_json(&workloads[i], ns));
			continue;
		}
		fputs(i ? "\n" : "", stdout);
		print_workload(&workloads[i], ns);
	}
	if (list)
		print_json(json_pack("{s:f,s:o}", "duration_s", ns / 1e9, "models", list), false);
	return EXIT_SUCCESS;
}
