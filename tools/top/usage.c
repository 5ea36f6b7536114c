// SPDX-License-Identifier: MIT
/* The kernel lets a user read the fdinfo of that user's own processes only, and root all. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/top/top.h"

#define PREFIX "accelq-"

static const char *const names[COUNTERS] = {
	"busy_ns",    "jobs",	   "preemptions",  "resets", "wait_ns", "max_wait_ns",
	"waiting_ns", "in_flight", "memory_bytes", "client", "device",
};

static void read_cores(struct snapshot *now, unsigned int device)
{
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

/* "128,254-255" */
static void read_priorities(struct usage *file, char *list)
{
	for (char *item; (item = strsep(&list, ",")) && *item;) {
		unsigned long first = strtoul(item, &item, 10);
		unsigned long last = *item == '-' ? strtoul(item + 1, NULL, 10) : first;

		while (first <= last && first < COUNT(file->priorities))
			file->priorities[first++] = true;
	}
}

/* Returns whether the file is one of the driver's. */
static bool read_fdinfo(struct usage *file, const char *path)
{
	FILE *info = fopen(path, "re");
	char line[1024];

	while (info && fgets(line, sizeof(line), info)) {
		char *rest = line + strlen(PREFIX), *key, *value;

		if (strncmp(line, PREFIX, strlen(PREFIX)))
			continue;
		key = strsep(&rest, "\t");
		value = strsep(&rest, "\n");
		if (value && !strcmp(key, "priorities:"))
			read_priorities(file, value);
		for (int i = 0; value && i < COUNTERS; i++)
			if (!strcmp(key, text("%s:", names[i])))
				file->value[i] = strtoull(value, NULL, 10);
	}
	if (info)
		fclose(info);
	return file->value[CLIENT];
}

static void read_process(struct snapshot *now, unsigned int device, int pid)
{
	DIR *fds = opendir(text("/proc/%d/fd", pid));
	struct dirent *entry;
	struct stat status;

	if (!fds)
		return;
	while ((entry = readdir(fds))) {
		struct usage file = { .pid = pid };
		char target[sizeof("/dev/")] = "";

		/* stat() could hang on a file of a dead server. */
		if (readlinkat(dirfd(fds), entry->d_name, target, sizeof(target) - 1) < 0 ||
		    strcmp(target, "/dev/") ||
		    !read_fdinfo(&file, text("/proc/%d/fdinfo/%s", pid, entry->d_name)) ||
		    file.value[DEVICE] != device || stat(text("/proc/%d", pid), &status))
			continue;

		file.uid = status.st_uid;
		snprintf(file.name, sizeof(file.name), "%s", process_name(pid));
		now->files = grow(now->files, now->num_files, sizeof(file));
		now->files[now->num_files++] = file;
	}
	closedir(fds);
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

static int by_client_and_pid(const void *a, const void *b)
{
	return by_client(a, b) ?: by_pid(a, b);
}

static void read_files(struct snapshot *now, unsigned int device)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;

	if (!proc)
		fail(EXIT_FAILURE, "/proc: %m");
	now->files = grow(NULL, 0, sizeof(*now->files));
	while ((entry = readdir(proc))) {
		int pid = (int)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			read_process(now, device, pid);
	}
	closedir(proc);
	qsort(now->files, now->num_files, sizeof(*now->files), by_client_and_pid);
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

/* A file that dup() or fork() has shared counts once, for the lowest pid. */
static void sum_processes(struct snapshot *now, const struct snapshot *before)
{
	struct usage *list = must_alloc(now->num_files, sizeof(*list));
	size_t count = 0;

	for (struct usage *file = now->files; file < now->files + now->num_files; file++) {
		if (file > now->files && !by_client(file, file - 1))
			continue;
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

void snapshot_update(struct snapshot *snapshot, unsigned int device)
{
	struct snapshot now = {};

	read_files(&now, device);
	now.ns = now_ns();
	now.interval_ns = now.ns - snapshot->ns;
	read_cores(&now, device);

	for (unsigned int c = 0; c < now.num_cores; c++)
		subtract(&now.cores[c], &snapshot->cores[c]);
	sum_processes(&now, snapshot);
	free(snapshot->files);
	free(snapshot->processes);
	*snapshot = now;
}
