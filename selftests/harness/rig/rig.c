// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "selftests/harness/rig/rig.h"

#define HEAP_BYTES (1 << 20)
#define HEAP_ALIGN 16
#define TIMEOUT_FILE RIG_SYSFS "/timeout_ms"
/* A held start must not look hung, however slow the host is. */
#define HOLD_TIMEOUT_MS "60000"

/* What a test may change and the next must find as it was. It outlives a test that is killed. */
struct settings {
	uint64_t mock[MOCK_CTL_HOLD + 1];
	char timeout_ms[16];
	bool changed, rebound;
};

struct rig *rig;

/* Made once, before the harness forks the tests. */
static struct rig prepared;
static struct settings *settings;

static char *heap;
static size_t heap_used;

static void report(const char *format, va_list args)
{
	fputs("# ", stdout);
	vprintf(format, args);
	putchar('\n');
	fflush(stdout);
}

bool rig_fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
	/* A teardown in the test's parent has no rig. */
	if (rig)
		rig->failed = true;
	return false;
}

void rig_die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
	_exit(1);
}

void *rig_alloc(size_t size)
{
	void *block = heap + heap_used;

	heap_used += (size + HEAP_ALIGN - 1) / HEAP_ALIGN * HEAP_ALIGN;
	if (heap_used > HEAP_BYTES)
		rig_die("the test's shared memory is full");
	return block;
}

void rig_generate(struct rig_net *net, struct netgen_config config)
{
	int fd = memfd_create("xmodel", MFD_CLOEXEC);
	const struct netgen_subgraph *first;

	config.fingerprint = config.fingerprint ?: prepared.info.fingerprint;
	if (netgen_generate(&config, &net->model))
		rig_die("cannot generate a network for %#llx",
			(unsigned long long)config.fingerprint);
	if (write(fd, net->model->xmodel, net->model->xmodel_size) !=
	    (ssize_t)net->model->xmodel_size)
		rig_die("cannot write a network: %m");
	snprintf(net->path, sizeof(net->path), "/proc/self/fd/%d", fd);
	first = net->model->subgraphs;
	net->whole.length = first->code_bytes;
	net->whole.crc = crc32_z(0, (const Bytef *)first->code, first->code_bytes);
}

static bool read_info(struct accelq_info_args *info)
{
	int fd = open(RIG_DEVICE, O_RDWR | O_CLOEXEC);
	bool known = fd >= 0 && !ioctl(fd, ACCELQ_IOCTL_INFO, info);

	if (fd >= 0)
		close(fd);
	return known;
}

static void *map_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		rig_die("mmap: %m");
	return memory;
}

void rig_read_line(const char *path, char *text, int size)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(text, size, file))
		rig_die("cannot read %s: %m", path);
	fclose(file);
}

__attribute__((constructor)) static void prepare(void)
{
	prepared.board = board_open();
	settings = map_shared(sizeof(*settings));
	if (!read_info(&prepared.info))
		return;
	for (int reg = MOCK_CTL_COMPUTE; prepared.board && reg <= MOCK_CTL_HOLD; reg++)
		settings->mock[reg] = board_get(prepared.board, reg);
	rig_read_line(TIMEOUT_FILE, settings->timeout_ms, sizeof(settings->timeout_ms));
	for (int net = 0; net < NETS; net++)
		rig_generate(&prepared.nets[net],
			     (struct netgen_config){ .seed = net + 1,
						     .duration_us = net == NET_SHORT ? 20 : 120,
						     .channels = 8 });
}

void rig_require_mock(void)
{
	if (!prepared.board)
		rig_die("this test would disturb a real board, and should have skipped");
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		rig_die("cannot write %s: %m", path);
	close(fd);
}

static void allow_holding(void)
{
	settings->changed = true;
	write_file(TIMEOUT_FILE, HOLD_TIMEOUT_MS);
	board_strict_priority(true);
	board_hold(rig->board, BOARD_ALL_CORES);
	rig->first_start = board_starts(rig->board);
}

static void probe_again(void)
{
	char device[PATH_MAX], driver[PATH_MAX], path[PATH_MAX + 16];

	rig_require_mock();
	if (!realpath(RIG_SYSFS "/device", device) || !realpath(RIG_SYSFS "/device/driver", driver))
		rig_die("cannot find the driver in sysfs: %m");
	snprintf(path, sizeof(path), "%s/unbind", driver);
	write_file(path, basename(device));
	snprintf(path, sizeof(path), "%s/bind", driver);
	write_file(path, basename(device));
}

void rig_rebind(void)
{
	board_hold(rig->board, 0);
	settings->rebound = true;
	probe_again();
	board_test_banks(rig->board);
	if (!read_info(&rig->info))
		rig_die("the device did not come back: %m");
	allow_holding();
}

/* A queue of the last test's would change what the scheduler does in this one. */
static void await_last_close(void)
{
	uint64_t since = board_now(prepared.board);
	char users[16];

	for (;; usleep(1000)) {
		rig_read_line("/sys/module/accelq/refcnt", users, sizeof(users));
		if (*users == '0')
			return;
		if (board_now(prepared.board) - since > RIG_WAIT_NS)
			rig_die("another process has the device open");
	}
}

const char *rig_open(enum accelq_door door, bool needs_mock)
{
	if (prepared.board && !prepared.info.num_cores)
		rig_die("the driver has not bound to the emulated board's DPU");
	if (!prepared.info.num_cores)
		return "cannot open " RIG_DEVICE;
	if (door == ACCELQ_DOOR_URING && !(prepared.info.flags & ACCELQ_INFO_URING_CMD))
		return "the kernel has no uring_cmd";
	if (needs_mock && !prepared.board)
		return "needs root on the emulated board";

	rig_close();
	if (prepared.board)
		board_test_banks(prepared.board);
	if (needs_mock)
		await_last_close();
	heap = map_shared(HEAP_BYTES);
	rig = rig_alloc(sizeof(*rig));
	*rig = prepared;
	rig->door = door;
	rig->cores = rig->info.num_cores;
	rig->last_core = rig->cores - 1;
	rig->all_cores = (1U << rig->cores) - 1;
	if (needs_mock)
		allow_holding();
	return NULL;
}

void rig_close(void)
{
	if (!settings->changed)
		return;
	board_set(prepared.board, MOCK_CTL_DISARM, 0);
	for (int reg = MOCK_CTL_COMPUTE; reg <= MOCK_CTL_HOLD; reg++)
		board_set(prepared.board, reg, settings->mock[reg]);
	if (settings->rebound)
		probe_again();
	/* The short timeout must not catch a start that has only just been let go. */
	while (board_get(prepared.board, MOCK_CTL_BUSY))
		usleep(1000);
	write_file(TIMEOUT_FILE, settings->timeout_ms);
	board_strict_priority(false);
	settings->changed = false;
	settings->rebound = false;
}
