// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/harness/rig/machine.h"

#define DRIVER "/sys/bus/platform/drivers/accelq"
#define HOLD_TIMEOUT_MS 60000
#define TRACING "/sys/kernel/tracing"
#define TRAPS 24
#define TRAP_PATTERN 0x3c

static char device[NAME_MAX + 1];
static long timeout_ms, outage_ms, user_memory_mb;
/* Shared, as a test and its teardown are two processes. */
static long *cma_pages;
static struct raw_buffer *traps[TRAPS];

bool machine_nap(uint64_t deadline_ns)
{
	usleep(2000);
	return monotonic_ns() < deadline_ns;
}

int machine_write(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), status;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	status = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return status;
}

long machine_read(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	char line[128];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key))) {
			fclose(file);
			return strtol(line + strlen(key), NULL, 10);
		}
	}
	rig_die("cannot read \"%s\" in %s", key, path);
}

void machine_set(const char *setting, long value)
{
	char path[PATH_MAX];

	rig_require_mock();
	snprintf(path, sizeof(path), RIG_SYSFS "/%s", setting);
	raw_must(machine_write(path, "%ld", value));
}

bool machine_run(const char *program, const char *argument)
{
	return machine_run_with(program, argument, NULL);
}

bool machine_run_with(const char *program, const char *first, const char *second)
{
	char *const argv[] = { (char *)program, (char *)first, (char *)second, NULL };
	int status;
	pid_t pid;

	return !posix_spawnp(&pid, program, NULL, NULL, argv, environ) &&
	       waitpid(pid, &status, 0) == pid && !status;
}

int machine_unbind(void)
{
	rig_require_mock();
	return machine_write(DRIVER "/unbind", "%s", device);
}

int machine_bind(void)
{
	return machine_write(DRIVER "/bind", "%s", device);
}

void machine_hold(void)
{
	machine_set("timeout_ms", HOLD_TIMEOUT_MS);
	board_strict_priority(true);
	board_hold(rig->board, BOARD_ALL_CORES);
}

void machine_release(void)
{
	board_hold(rig->board, 0);
	machine_set("timeout_ms", timeout_ms);
}

pid_t machine_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		rig_die("fork: %m");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raw_close_all();
	}
	return pid;
}

bool machine_exited(pid_t pid, int *status)
{
	return waitpid(pid, status, WNOHANG) == pid;
}

bool machine_child_succeeds(pid_t pid)
{
	int status = -1;

	return (waitpid(pid, &status, 0) == pid && !status) ||
	       rig_fail("a child ended with status %#x", status);
}

/* CmaFree in /proc/meminfo would miss the pages that linger on each CPU's list. */
long machine_cma_used(void)
{
	FILE *events = fdopen(open(TRACING "/trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC), "r");
	char line[256];

	if (!events)
		rig_die("cannot read the trace of CMA: %m");
	while (fgets(line, sizeof(line), events)) {
		const char *count = strstr(line, " count=");
		long pages = count ? strtol(count + strlen(" count="), NULL, 10) : 0;

		/* An allocation that a fatal signal cut short is traced too, with no page. */
		if (strstr(line, "cma_release:"))
			*cma_pages -= pages;
		else if (!strstr(line, "page=0000000000000000"))
			*cma_pages += pages;
	}
	fclose(events);
	return *cma_pages * getpagesize();
}

int machine_alloc_as(uid_t user, struct raw_file *file, uint64_t size)
{
	int status = seteuid(user) ?: RAW_CREATE(file, ALLOC, alloc, .size = size);

	raw_must(seteuid(0));
	return status;
}

/* Small buffers come from ordinary memory once CMA has no room for them. */
void machine_fill_cma(uid_t user, struct raw_file *file)
{
	for (uint64_t size = 8 * MIB; size > (uint64_t)getpagesize();) {
		long before = machine_cma_used();

		if (machine_alloc_as(user, file, size) < 0 || machine_cma_used() == before)
			size /= 2;
	}
}

void machine_set_traps(void)
{
	struct raw_file *file = raw_open();

	for (int i = 0; i < TRAPS; i++) {
		traps[i] = raw_buffer(file, HAND_BYTES);
		memset(traps[i]->data, TRAP_PATTERN, HAND_BYTES);
	}
}

bool machine_traps_intact(void)
{
	if (!EVENTUALLY(!board_get(rig->board, MOCK_CTL_BUSY)))
		return rig_fail("a core is still busy");
	for (int i = 0; i < TRAPS; i++)
		if (!raw_filled(traps[i], TRAP_PATTERN))
			return rig_fail("the DPU wrote to memory that had been freed");
	return true;
}

__attribute__((constructor)) static void note_defaults(void)
{
	char path[PATH_MAX];

	if (!realpath(RIG_SYSFS "/device", path))
		return;
	snprintf(device, sizeof(device), "%s", basename(path));
	timeout_ms = machine_read(RIG_SYSFS "/timeout_ms", "");
	outage_ms = machine_read(RIG_SYSFS "/outage_ms", "");
	user_memory_mb = machine_read(RIG_SYSFS "/user_memory_mb", "");
	cma_pages = mmap(NULL, sizeof(*cma_pages), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

const char *machine_open(enum accelq_door door)
{
	const char *why = rig_open(door, true);

	if (why)
		return why;
	machine_release();
	board_strict_priority(false);
	if (rig->info.fingerprint != NETGEN_B4096)
		return "needs the emulated board's default DPU";
	if (!machine_read(TRACING "/events/cma/cma_release/enable", "")) {
		raw_must(machine_write(TRACING "/buffer_size_kb", "128"));
		/* Older kernels have the second event instead. */
		if (machine_write(TRACING "/events/cma/cma_alloc_finish/enable", "1"))
			raw_must(machine_write(TRACING "/events/cma/cma_alloc/enable", "1"));
		raw_must(machine_write(TRACING "/events/cma/cma_release/enable", "1"));
	}
	machine_cma_used();
	*cma_pages = 0;
	return NULL;
}

static unsigned int count_online_cores(void)
{
	struct raw_file file = { .fd = open(RIG_DEVICE, O_RDWR | O_CLOEXEC) };
	struct accelq_info_args info = {};

	raw_ioctl(&file, ACCELQ_IOCTL_INFO, &info);
	close(file.fd);
	return __builtin_popcount(info.online_cores);
}

bool machine_close(void)
{
	struct board *board = board_open();
	bool broken, own_cache;
	long used = 0;

	if (!board)
		return true;
	board_hold(board, 0);
	board_set(board, MOCK_CTL_COMPUTE, 1);
	broken = count_online_cores() != board_get(board, MOCK_CTL_CORES);
	own_cache = board_get(board, MOCK_CTL_CACHE) && !getenv("ACCELQ_CACHED");
	if (broken || own_cache) {
		machine_unbind();
		if (own_cache)
			board_set(board, MOCK_CTL_CACHE, 0);
		for (unsigned int core = 0; core < board_get(board, MOCK_CTL_CORES); core++)
			board_set(board, MOCK_CTL_REPROGRAM, core);
		raw_must(machine_bind());
	}
	rig_close();
	machine_set("outage_ms", outage_ms);
	machine_set("user_memory_mb", user_memory_mb);

	/* What a core could reach when it was unbound while offline is meant to stay out of use. */
	return broken || EVENTUALLY(!(used = machine_cma_used())) ||
	       rig_fail("%ld bytes of CMA did not come back", used);
}
