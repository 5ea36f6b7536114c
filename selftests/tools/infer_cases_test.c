// SPDX-License-Identifier: GPL-2.0-only
/* This DPU's rows of cases.tsv through "accelq infer", alone and preempted by this process. */
#include <accelq.h>
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "kselftest.h"
#include "selftests/harness/lib/board.h"
#include "selftests/harness/lib/cases.h"
#include "selftests/harness/netgen/netgen.h"

#define INPUT "/tmp/input.bin"
#define URGENT_MODEL "/tmp/urgent.xmodel"
/* A model with this many calls of the default length is sure to get to a span. */
#define MANY_CALLS 15

static struct accelq_device *device;
static struct board *board;

static void must(int ret)
{
	if (ret < 0)
		ksft_exit_fail_msg("%s\n", accelq_error());
}

static void write_file(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "w");

	if (!file || fwrite(data, size, 1, file) != 1 || fclose(file))
		err(1, "%s", path);
}

static void write_input(const struct model_case *c, struct accelq_model *model)
{
	const struct accelq_tensor_info *info = accelq_model_input(model, 0);
	void *data = malloc(info->elements);

	case_input(c, data, info->elements);
	write_file(INPUT, data, info->elements);
	free(data);
}

static bool outputs_match(const struct model_case *c)
{
	static char data[8 << 20];
	bool match = true;

	for (unsigned int k = 0; k < c->outputs && match; k++) {
		char path[32];
		FILE *file;

		snprintf(path, sizeof(path), "/tmp/out/out%u.bin", k);
		file = fopen(path, "r");
		if (!file)
			return false;
		match = case_output_matches(c, k, data, fread(data, 1, sizeof(data), file));
		fclose(file);
		unlink(path);
	}
	return match;
}

/* Until an announced job comes, the command's job may run in spans. */
static void announce_and_wait(struct accelq_job *urgent, unsigned int us)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	must(accelq_job_announce(urgent, now.tv_sec * 1000000000ULL + now.tv_nsec + us * 1000ULL));
	usleep(us);
}

/* In a job that was preempted, only a span lasts longer than two calls. */
static unsigned int count_spans(uint64_t first, unsigned int call_us)
{
	struct start_record start;
	unsigned int spans = 0;

	while (board_record(board, first++, &start, 1) > 0)
		spans += start.duration_ns > 2000ULL * call_us;
	return spans;
}

/*
 * The first urgent job is queued behind the command's first call. The rest come at random, and
 * every other one is announced.
 */
static void preempt(struct accelq_job *urgent, FILE *command, uint64_t first)
{
	struct pollfd ended = { .fd = fileno(command), .events = POLLIN };

	while (board_starts(board) == first && !poll(&ended, 1, 1))
		;
	must(accelq_job_submit(urgent));
	board_hold(board, 0);
	must(accelq_job_wait(urgent, ACCELQ_FOREVER));

	while (!poll(&ended, 1, 0)) {
		announce_and_wait(urgent, 2000 + lrand48() % 6000);
		must(accelq_job_run(urgent));
		usleep(lrand48() % 1500);
		must(accelq_job_run(urgent));
	}
}

static void run_case(const struct model_case *c, struct accelq_job *urgent, unsigned int call_us)
{
	unsigned int calls = 0, preemptions = 0;
	uint64_t first = board_starts(board);
	char line[1024];
	FILE *command;
	bool right;

	setenv("MODEL", c->path, 1);
	snprintf(line, sizeof(line),
		 "accelq infer \"$MODEL\" --subgraph %u --max-call-us %u --input " INPUT
		 " --output-dir /tmp/out --verbose",
		 c->subgraph, call_us);
	board_hold(board, urgent ? BOARD_ALL_CORES : 0);
	command = popen(line, "r"); /* NOLINT(cert-env33-c): the command is what is under test */
	if (urgent)
		preempt(urgent, command, first);

	while (fgets(line, sizeof(line), command)) {
		char *figures = strstr(line, " on core 0, ");

		if (figures) {
			calls = strtoul(figures + strlen(" on core 0, "), &figures, 10);
			preemptions = strtoul(figures + strlen(" calls, "), NULL, 10);
		}
	}

	right = !pclose(command) && calls && outputs_match(c);
	if (urgent && call_us == ACCELQ_DEFAULT_CALL_US && calls >= MANY_CALLS) {
		unsigned int spans = count_spans(first, call_us);

		ksft_print_msg("%u spans ran\n", spans);
		right = right && spans;
	}
	ksft_test_result(right && !!preemptions == (urgent && calls > 1),
			 "%s subgraph %u: %u calls, %u preemptions\n", c->name, c->subgraph, calls,
			 preemptions);
}

static void test_case(const struct model_case *c, struct accelq_model *urgent_model)
{
	struct accelq_model_options options = { .subgraph = c->subgraph };
	struct accelq_model *model;
	struct accelq_queue *queue;
	struct accelq_job *urgent;
	unsigned int call_us;

	must(accelq_model_load(device, c->path, &options, &model));
	write_input(c, model);
	/* A model that fits the default budget needs a smaller one to have cuts at all. */
	call_us = accelq_model_info(model)->num_calls > 1 ? ACCELQ_DEFAULT_CALL_US : 5;
	accelq_model_free(model);

	run_case(c, NULL, ACCELQ_DEFAULT_CALL_US);

	must(accelq_queue_create(device, ACCELQ_PRIORITY_CRITICAL, 0, &queue));
	must(accelq_job_create(urgent_model, queue, &urgent));
	run_case(c, urgent, call_us);
	accelq_job_free(urgent);
	accelq_queue_free(queue);
}

int main(void)
{
	struct netgen_config config = { .duration_us = 40, .channels = 4 };
	struct accelq_model *urgent_model;
	struct netgen_model *generated;
	struct model_case *cases;
	size_t count, ours = 0;

	ksft_print_header();
	board = board_open();
	if (!board)
		ksft_exit_skip("this needs the emulated board\n");

	config.fingerprint = board_get(board, MOCK_CTL_FINGERPRINT);
	if (netgen_generate(&config, &generated))
		ksft_exit_fail_msg("cannot generate a network for this DPU\n");
	write_file(URGENT_MODEL, generated->xmodel, generated->xmodel_size);
	must(accelq_open(NULL, &device));
	must(accelq_model_load(device, URGENT_MODEL, NULL, &urgent_model));

	count = cases_load(&cases);
	for (size_t i = 0; i < count; i++)
		ours += cases[i].fingerprint == config.fingerprint;
	ksft_set_plan(2 * ours);
	for (size_t i = 0; i < count; i++)
		if (cases[i].fingerprint == config.fingerprint)
			test_case(&cases[i], urgent_model);

	board_close(board);
	ksft_finished();
}
