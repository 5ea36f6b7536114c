// SPDX-License-Identifier: GPL-2.0-only
/* The counters in fdinfo and sysfs equal what the jobs themselves report, also across a reset. */
#include <accelq.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "kselftest.h"
#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/netgen.h"
#include "uapi/accelq.h"

enum counter {
	BUSY,
	JOBS,
	PREEMPTIONS,
	RESETS,
	WAIT,
	MAX_WAIT,
	COUNTERS,
};

static const char *const names[COUNTERS] = { "busy_ns", "jobs",	   "preemptions",
					     "resets",	"wait_ns", "max_wait_ns" };
static uint64_t expected[COUNTERS], core_before[COUNTERS];

static void must(int ret)
{
	if (ret < 0)
		ksft_exit_fail_msg("%s\n", accelq_error());
}

/* What follows @key on the first line of the file that starts with it, or NULL. */
static const char *line_of(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	static char line[256];
	bool found = false;

	while (file && !found && fgets(line, sizeof(line), file))
		found = !strncmp(line, key, strlen(key));
	if (file)
		fclose(file);
	return found ? line + strlen(key) : NULL;
}

static const char *fdinfo_text(const char *name)
{
	const char *value = NULL;
	char path[64], key[64];

	snprintf(key, sizeof(key), "accelq-%s:\t", name);
	for (int fd = 0; fd < 64 && !value; fd++) {
		snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
		value = line_of(path, key);
	}
	if (!value)
		ksft_exit_fail_msg("fdinfo lacks %s\n", name);
	return value;
}

static uint64_t fdinfo(const char *name)
{
	return strtoull(fdinfo_text(name), NULL, 10);
}

static uint64_t sysfs(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/class/misc/accelq0/core0/%s", name);
	return strtoull(line_of(path, "") ?: "-1", NULL, 10);
}

static int finish(struct accelq_job *job)
{
	int status = accelq_job_wait(job, ACCELQ_FOREVER);
	const struct accelq_job_stats *stats = accelq_job_stats(job);
	uint64_t wait = stats->start_ns ? stats->start_ns - stats->submit_ns : 0;

	expected[BUSY] += stats->run_ns;
	expected[JOBS] += !status;
	expected[PREEMPTIONS] += stats->preemptions;
	expected[RESETS] += status == -ETIMEDOUT;
	expected[WAIT] += wait;
	expected[MAX_WAIT] = MAX(expected[MAX_WAIT], wait);
	return status;
}

static bool counters_agree(void)
{
	bool agree = true;

	for (int i = 0; i < COUNTERS; i++) {
		uint64_t core = i == MAX_WAIT ? MAX(core_before[i], expected[i]) :
						core_before[i] + expected[i];

		if (fdinfo(names[i]) != expected[i] || sysfs(names[i]) != core) {
			ksft_print_msg("%s is wrong\n", names[i]);
			agree = false;
		}
	}
	return agree;
}

static struct accelq_job *make_job(struct accelq_device *device, struct accelq_model *model,
				   unsigned int priority)
{
	struct accelq_queue *queue;
	struct accelq_job *job;

	must(accelq_queue_create(device, priority, 1, &queue));
	must(accelq_job_create(model, queue, &job));
	return job;
}

static void test_preemption(struct board *board, struct accelq_job *low, struct accelq_job *high)
{
	uint64_t busy, core_busy;

	board_hold(board, BOARD_ALL_CORES);
	must(accelq_job_submit(low));
	must(accelq_job_submit(high));
	busy = fdinfo("busy_ns");
	core_busy = sysfs("busy_ns");
	usleep(2000);
	ksft_test_result(fdinfo("in_flight") == 2 && fdinfo("waiting_ns") >= 2000000 &&
				 fdinfo("oldest_ns") >= 2000000 &&
				 fdinfo("busy_ns") >= busy + 2000000 &&
				 sysfs("busy_ns") >= core_busy + 2000000,
			 "jobs count while they run and wait\n");

	board_hold(board, 0);
	ksft_test_result(!finish(low) && !finish(high) && expected[PREEMPTIONS] == 1 &&
				 !fdinfo("in_flight") && !fdinfo("oldest_ns") && counters_agree(),
			 "a preemption\n");

	board_hold(board, BOARD_ALL_CORES);
	must(accelq_job_submit(low));
	must(accelq_job_cancel(low));
	board_hold(board, 0);
	ksft_test_result(finish(low) == -ECANCELED && counters_agree(), "a cancelled job\n");
}

static void test_fence(struct board *board, struct accelq_job *low, struct accelq_job *high)
{
	int fence;

	board_hold(board, BOARD_ALL_CORES);
	must(accelq_job_submit_fenced(low, NULL, 0, &fence));
	must(accelq_job_submit_fenced(high, &fence, 1, NULL));
	close(fence);
	board_hold(board, 0);
	ksft_test_result(!finish(low) && !finish(high) && counters_agree(),
			 "a job behind a fence\n");
}

static void test_names(void)
{
	char reason[ACCELQ_REASON_SIZE] = "", line[128];
	struct accelq_load_args args = { .reason = (uintptr_t)reason };
	int fd = open("/dev/accelq0", O_RDWR);

	snprintf(line, sizeof(line),
		 "busy_ns=%llu jobs=%llu misses=0 overruns=0 name=a?[2J?\xc3\xa9\n",
		 (unsigned long long)expected[BUSY], (unsigned long long)expected[JOBS]);
	ksft_test_result(!strcmp(fdinfo_text("program-1"), line),
			 "a program's counters and name\n");

	memset(args.name, 'x', sizeof(args.name));
	ksft_test_result(ioctl(fd, ACCELQ_IOCTL_LOAD, &args) < 0 && errno == EINVAL &&
				 strstr(reason, "name"),
			 "a name with no end\n");
	close(fd);
}

static void test_reset(struct board *board, struct accelq_job *low, struct accelq_job *high)
{
	board_hold(board, BOARD_ALL_CORES);
	board_inject_hang(board, 0, 0);
	must(accelq_job_submit(low));
	must(accelq_job_submit(high));
	board_hold(board, 0);
	ksft_test_result(finish(low) == -ETIMEDOUT && !finish(high) && counters_agree() &&
				 sysfs("online") == 1,
			 "a reset, with a job waiting\n");

	must(accelq_job_submit(low));
	ksft_test_result(!finish(low) && counters_agree(), "a job after the reset\n");
}

int main(void)
{
	struct netgen_config config = { .duration_us = 40, .channels = 4 };
	struct accelq_model_options options = { .max_call_us = 10, .name = "a\033[2J\xff\xc3\xa9" };
	struct board *board = board_open();
	struct netgen_model *generated;
	struct accelq_job *low, *high;
	struct accelq_device *device;
	struct accelq_model *model;
	uint64_t model_bytes;

	ksft_print_header();
	if (!board)
		ksft_exit_skip("this needs the emulated board\n");
	ksft_set_plan(9);
	/* The test of the banks is a job that counts for the core, but not for this process. */
	board_test_banks(board);
	for (int i = 0; i < COUNTERS; i++)
		core_before[i] = sysfs(names[i]);

	if (netgen_generate(&config, &generated))
		ksft_exit_fail_msg("cannot generate a network\n");
	must(accelq_open(NULL, &device));
	must(accelq_model_load_memory(device, generated->xmodel, generated->xmodel_size, &options,
				      &model));
	model_bytes = fdinfo("memory_bytes");
	low = make_job(device, model, 7);
	high = make_job(device, model, ACCELQ_PRIORITY_CRITICAL);
	ksft_test_result(model_bytes > generated->subgraphs->code_bytes &&
				 fdinfo("memory_bytes") >=
					 model_bytes + 2 * generated->subgraphs->inputs->size &&
				 !strcmp(fdinfo_text("priorities"), "7,255\n"),
			 "memory and priorities\n");

	test_preemption(board, low, high);
	test_fence(board, low, high);
	test_reset(board, low, high);
	test_names();
	board_close(board);
	ksft_finished();
}
