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
#include "tools/top/top.h"

/* Returns false if there is nothing more to find, or if the device is gone. */
static bool ask(int fd, unsigned long request, void *args)
{
	if (!ioctl(fd, request, args))
		return true;
	if (errno == ENOTTY)
		fail(EXIT_FAILURE,
		     "the loaded accelq.ko is older than this command; load it again");
	return false;
}

static bool read_usage(int fd, unsigned int kind, unsigned int id, struct usage *usage)
{
	struct accelq_usage_args args = { .kind = kind, .id = id };

	if (!ask(fd, ACCELQ_IOCTL_USAGE, &args))
		return false;
	*usage = (struct usage){ .value = { [BUSY_NS] = args.busy_ns,
					    [JOBS] = args.jobs,
					    [PREEMPTIONS] = args.preemptions,
					    [RESETS] = args.resets,
					    [WAIT_NS] = args.wait_ns,
					    [MAX_WAIT_NS] = args.max_wait_ns,
					    [WAITING_NS] = args.waiting_ns,
					    [IN_FLIGHT] = args.in_flight,
					    [MEMORY_BYTES] = args.memory_bytes,
					    [CLIENT] = args.id },
				 .pid = args.pid,
				 .uid = args.uid };
	for (size_t p = 0; p < COUNT(usage->priorities); p++)
		usage->priorities[p] = args.priorities[p / 32] >> p % 32 & 1;
	return true;
}

/* The files come in the order of their ids. */
static void read_files(struct snapshot *now, int fd)
{
	struct usage file;

	for (uint64_t id = 0; id <= UINT32_MAX && read_usage(fd, ACCELQ_USAGE_FILE, id, &file);
	     id = file.value[CLIENT] + 1) {
		snprintf(file.name, sizeof(file.name), "%s", process_name(file.pid));
		now->files = grow(now->files, now->num_files, sizeof(file));
		now->files[now->num_files++] = file;
	}
}

static void read_cores(struct snapshot *now, int fd)
{
	struct accelq_info_args info = {};

	ask(fd, ACCELQ_IOCTL_INFO, &info);
	for (unsigned int c = 0; c < info.num_cores; c++) {
		if (!read_usage(fd, ACCELQ_USAGE_CORE, c, &now->cores[c]))
			break;
		now->cores[c].online = info.online_cores >> c & 1;
		now->num_cores++;
	}
}

/* A user who may not open the device can still see the load of its cores. */
static void read_cores_from_sysfs(struct snapshot *now, unsigned int device)
{
	static const char *const names[CORE_COUNTERS] = {
		"busy_ns", "jobs", "preemptions", "resets", "wait_ns", "max_wait_ns",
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

static int by_client(const void *a, const void *b)
{
	uint64_t x = ((const struct usage *)a)->value[CLIENT];
	uint64_t y = ((const struct usage *)b)->value[CLIENT];

	return (x > y) - (x < y);
}

static int by_pid(const void *a, const void *b)
{
	return ((const struct usage *)a)->pid - ((const struct usage *)b)->pid;
}

/* Counters start again if the device was bound anew. */
static void subtract(struct usage *now, const struct usage *before)
{
	for (int i = 0; i < CORE_COUNTERS; i++)
		now->recent[i] =
			now->value[i] -
			(before && before->value[i] <= now->value[i] ? before->value[i] : 0);
}

static void add(struct usage *sum, const struct usage *file)
{
	for (int i = 0; i < COUNTERS; i++)
		sum->value[i] = i == MAX_WAIT_NS || i == WAITING_NS ?
					MAX(sum->value[i], file->value[i]) :
					sum->value[i] + file->value[i];
	for (int i = 0; i < CORE_COUNTERS; i++)
		sum->recent[i] += file->recent[i];
	for (size_t p = 0; p < COUNT(sum->priorities); p++)
		sum->priorities[p] |= file->priorities[p];
}

/* A file counts for the process that opened it, even if others have it too. */
static void sum_processes(struct snapshot *now, const struct snapshot *before)
{
	struct usage *list = must_alloc(now->num_files, sizeof(*list));
	size_t count = 0;

	for (struct usage *file = now->files; file < now->files + now->num_files; file++) {
		subtract(file, before->files ? bsearch(file, before->files, before->num_files,
						       sizeof(*file), by_client) :
					       NULL);
		list[count++] = *file;
	}

	qsort(list, count, sizeof(*list), by_pid);
	for (size_t i = 0; i < count; i++) {
		if (i && list[i].pid == list[now->num_processes - 1].pid)
			add(&list[now->num_processes - 1], &list[i]);
		else
			list[now->num_processes++] = list[i];
	}
	now->processes = list;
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
	sum_processes(&now, snapshot);
	free(snapshot->files);
	free(snapshot->processes);
	*snapshot = now;
}
