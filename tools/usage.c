// SPDX-License-Identifier: MIT
/* The driver tells a user about that user's own processes, and root about all. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/usage.h"

/* Returns false if there is nothing more to find, or if the device is gone. */
static bool ask(int fd, unsigned long request, void *args)
{
	if (!ioctl(fd, request, args))
		return true;
	if (errno == ENOTTY || errno == EINVAL)
		fail(EXIT_FAILURE,
		     "the loaded accelq.ko is older than this command; unload it and load the new version");
	return false;
}

static bool read_usage(int fd, unsigned int kind, unsigned int id, unsigned int program,
		       struct usage *usage)
{
	struct accelq_usage_args args = { .kind = kind, .id = id, .program = program };

	if (!ask(fd, ACCELQ_IOCTL_USAGE, &args))
		return false;
	*usage = (struct usage){ .id = (uint64_t)args.id << 32 | args.program,
				 .value = { [BUSY_NS] = args.busy_ns,
					    [JOBS] = args.jobs,
					    [PREEMPTIONS] = args.preemptions,
					    [RESETS] = args.resets,
					    [WAIT_NS] = args.wait_ns,
					    [MAX_WAIT_NS] = args.max_wait_ns,
					    [MISSES] = args.misses,
					    [OVERRUNS] = args.overruns,
					    [WAITING_NS] = args.waiting_ns,
					    [OLDEST_NS] = args.oldest_ns,
					    [IN_FLIGHT] = args.in_flight,
					    [MEMORY_BYTES] = args.memory_bytes },
				 .pid = args.pid,
				 .uid = args.uid,
				 .core = args.core,
				 .period_us = args.period_us,
				 .deadline_us = args.deadline_us,
				 .budget_us = args.budget_us };
	memcpy(usage->model, args.name, sizeof(usage->model) - 1);
	for (size_t p = 0; p < COUNT(usage->priorities); p++)
		usage->priorities[p] = args.priorities[p / 32] >> p % 32 & 1;
	return true;
}

static void append(struct usage_list *list, const struct usage *usage)
{
	list->items = grow(list->items, list->count, sizeof(*usage));
	list->items[list->count++] = *usage;
}

static void read_programs(struct snapshot *now, int fd, const struct usage *file)
{
	struct usage program;

	for (uint32_t handle = 0;
	     read_usage(fd, ACCELQ_USAGE_PROGRAM, file->id >> 32, handle, &program);
	     handle = (uint32_t)program.id + 1) {
		program.pid = file->pid;
		program.uid = file->uid;
		memcpy(program.name, file->name, sizeof(program.name));
		append(&now->programs, &program);
	}
}

static void read_files(struct snapshot *now, int fd)
{
	struct usage file;

	for (uint64_t id = 0; id <= UINT32_MAX && read_usage(fd, ACCELQ_USAGE_FILE, id, 0, &file);
	     id = (file.id >> 32) + 1) {
		snprintf(file.name, sizeof(file.name), "%s", process_name(file.pid));
		append(&now->files, &file);
		read_programs(now, fd, &file);
	}
}

static void read_cores(struct snapshot *now, int fd)
{
	struct accelq_info_args info = {};

	ask(fd, ACCELQ_IOCTL_INFO, &info);
	for (unsigned int c = 0; c < info.num_cores; c++) {
		if (!read_usage(fd, ACCELQ_USAGE_CORE, c, 0, &now->cores[c]))
			break;
		now->cores[c].online = info.online_cores >> c & 1;
		now->num_cores++;
	}
}

/* A user who may not open the device can still see the load of its cores. */
static void read_cores_from_sysfs(struct snapshot *now, unsigned int device)
{
	static const char *const names[CORE_COUNTERS] = {
		"busy_ns", "jobs",	  "preemptions", "resets",
		"wait_ns", "max_wait_ns", "misses",	 "overruns",
	};
	uint64_t online;

	for (unsigned int c = 0; c < ACCELQ_MAX_CORES; c++) {
		if (!device_read(device, text("core%u/online", c), &online))
			break;
		now->cores[c].online = online;
		for (int i = 0; i < CORE_COUNTERS; i++)
			device_read(device, text("core%u/%s", c, names[i]),
				    &now->cores[c].value[i]);
		now->num_cores++;
	}
}

static int by_id(const void *a, const void *b)
{
	uint64_t x = ((const struct usage *)a)->id, y = ((const struct usage *)b)->id;

	return (x > y) - (x < y);
}

/* A file has no model's name, so files differ only by their process. */
static int by_process_and_model(const void *a, const void *b)
{
	const struct usage *x = a, *y = b;

	return x->pid - y->pid ?: strcmp(x->model, y->model);
}

/* Counters start again if the device was bound anew. */
static void subtract(struct usage *now, const struct usage *before)
{
	for (int i = 0; i < CORE_COUNTERS; i++)
		now->recent[i] =
			now->value[i] -
			(before && before->value[i] <= now->value[i] ? before->value[i] : 0);
}

static void add(struct usage *sum, const struct usage *part)
{
	for (int i = 0; i < COUNTERS; i++)
		sum->value[i] = i == MAX_WAIT_NS || i == WAITING_NS || i == OLDEST_NS ?
					MAX(sum->value[i], part->value[i]) :
					sum->value[i] + part->value[i];
	for (int i = 0; i < CORE_COUNTERS; i++)
		sum->recent[i] += part->recent[i];
	for (size_t p = 0; p < COUNT(sum->priorities); p++)
		sum->priorities[p] |= part->priorities[p];
	if (!sum->period_us) {
		sum->core = part->core;
		sum->period_us = part->period_us;
		sum->deadline_us = part->deadline_us;
		sum->budget_us = part->budget_us;
	}
}

/* A file counts for the process that opened it, even if others have it too. */
static struct usage_list sum_up(struct usage_list *now, const struct usage_list *before)
{
	struct usage_list sums = { .items = must_alloc(now->count, sizeof(struct usage)) };

	for (size_t i = 0; i < now->count; i++) {
		struct usage *part = &now->items[i];

		subtract(part, before->count ? bsearch(part, before->items, before->count,
						       sizeof(*part), by_id) :
					       NULL);
		sums.items[i] = *part;
	}

	qsort(sums.items, now->count, sizeof(struct usage), by_process_and_model);
	for (size_t i = 0; i < now->count; i++) {
		if (i && !by_process_and_model(&sums.items[i], &sums.items[sums.count - 1]))
			add(&sums.items[sums.count - 1], &sums.items[i]);
		else
			sums.items[sums.count++] = sums.items[i];
	}
	return sums;
}

void snapshot_free(struct snapshot *snapshot)
{
	free(snapshot->files.items);
	free(snapshot->programs.items);
	free(snapshot->processes.items);
	free(snapshot->models.items);
}

/* The device is closed between snapshots, so that the driver can be unloaded meanwhile. */
void snapshot_update(struct snapshot *snapshot, const char *path, unsigned int device)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	struct snapshot now = { .shut_out = fd < 0 };

	if (fd >= 0)
		read_files(&now, fd);
	now.ns = now_ns();
	now.interval_ns = now.ns - snapshot->ns;
	if (fd >= 0) {
		read_cores(&now, fd);
		close(fd);
	} else {
		read_cores_from_sysfs(&now, device);
	}

	for (unsigned int c = 0; c < now.num_cores; c++)
		subtract(&now.cores[c], &snapshot->cores[c]);
	now.processes = sum_up(&now.files, &snapshot->files);
	now.models = sum_up(&now.programs, &snapshot->programs);
	snapshot_free(snapshot);
	*snapshot = now;
}
