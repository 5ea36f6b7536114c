// SPDX-License-Identifier: GPL-2.0-only
/* The time and memory that a model takes to load, and the memory of a job. */
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "libsched/base/error.h"
#include "libsched/model/file.h"

#define JOBS 1000

/* The sum of the numbers that follow @label in a file. */
static double sum_of(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	double sum = 0;
	char line[256];

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		const char *at = strstr(line, label);

		if (at)
			sum += strtod(at + strlen(label), NULL);
	}
	fclose(file);
	return sum;
}

/*
 * Of the whole machine, so that the kernel's and DMA memory count. What is merely yet to be
 * given back goes first.
 */
static double free_kib(void)
{
	malloc_trim(0);
	sleep(1);
	sum_of("/proc/sys/vm/stat_refresh", "");
	return (sum_of("/proc/zoneinfo", "pages free") + sum_of("/proc/zoneinfo", "count:")) *
	       getpagesize() / 1024;
}

/* This also brings the file into the page cache. */
static void describe(const void *path)
{
	struct model_file *file;

	if (model_file_open(path, &file))
		errx(1, "%s", error_get());
	report("code_kib", (double)file->dpus[0].code.n_words * sizeof(uint32_t) / 1024, NULL);
	model_file_free(file);
}

void bench_load(const struct setup *setup)
{
	double free_before, resident;
	uint64_t elapsed;

	in_child(describe, setup->files[0]);
	contender->open(ACCELQ_PRIORITY_DEFAULT, 0);
	free_before = free_kib();
	resident = sum_of("/proc/self/status", "VmRSS:");

	profile_begin();
	elapsed = board_now(board);
	contender->load(&(struct network){ setup->files[0], 0 }, setup->call_us, 0);
	elapsed = board_now(board) - elapsed;
	profile_end(basename(setup->files[0]), 1);

	report("ms", (double)elapsed / 1e6, NULL);
	report("kept_kib", free_before - free_kib(), NULL);
	report("peak_kib", sum_of("/proc/self/status", "VmHWM:") - resident, NULL);
}

/* The difference between two loads, of which one has many more jobs, all of them queued. */
void bench_job_memory(const struct setup *setup)
{
	const struct network network = { setup->files[0], 0 };
	double free_before, model_kib;

	contender->open(ACCELQ_PRIORITY_DEFAULT, 0);
	contender->load(&network, setup->call_us, 1);
	free_before = free_kib();
	contender->load(&network, setup->call_us, 1);
	model_kib = free_before - free_kib();

	free_before = free_kib();
	contender->load(&network, setup->call_us, 1 + JOBS);
	board_set(board, MOCK_CTL_SLOWDOWN, 1000);
	contender->submit(2, JOBS);
	report("kib", (free_before - free_kib() - model_kib) / JOBS, NULL);
	board_set(board, MOCK_CTL_SLOWDOWN, 1);
	contender->wait(2, JOBS);
}
