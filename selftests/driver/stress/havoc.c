// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "selftests/harness/lib/random.h"
#include "selftests/driver/stress/havoc.h"
#include "uapi/accelq.h"

#define SETTINGS "/sys/class/misc/accelq0/"
#define DRIVER "/sys/bus/platform/drivers/accelq/"
#define POLL_US 10000
#define PATIENCE_POLLS 12000
#define TEXT(number) QUOTED(number)
#define QUOTED(word) #word

void havoc_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

uint64_t havoc_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static void configure(void)
{
	havoc_write(SETTINGS "timeout_ms", TEXT(HAVOC_TIMEOUT_MS));
	havoc_write(SETTINGS "fence_timeout_ms", "1000");
	havoc_write(SETTINGS "user_memory_mb", "48");
	if (chmod(HAVOC_DEVICE, 0666))
		err(1, HAVOC_DEVICE);
}

void havoc_init(struct havoc *havoc, uint64_t seed)
{
	char *path = realpath(SETTINGS "device", NULL);

	*havoc = (struct havoc){ .board = board_open(), .random = seed };
	if (!havoc->board || !path)
		err(1, "this needs the driver on the emulated board");
	snprintf(havoc->name, sizeof(havoc->name), "%s", basename(path));
	free(path);
	havoc->cores = board_get(havoc->board, MOCK_CTL_CORES);
	board_test_banks(havoc->board);
	havoc->starts = board_starts(havoc->board);
	configure();
}

void havoc_fault(struct havoc *havoc)
{
	unsigned int core = random_below(&havoc->random, havoc->cores);
	unsigned int skip = random_below(&havoc->random, 8);

	switch (random_below(&havoc->random, 4)) {
	case 0:
		board_inject_lost_irq(havoc->board, core, skip);
		break;
	case 1:
		board_inject_spurious_irq(havoc->board, core);
		break;
	default:
		board_inject_hang(havoc->board, core, skip);
		havoc->injected_hangs++;
	}
}

void havoc_rebind(struct havoc *havoc)
{
	uint64_t slowdown = board_get(havoc->board, MOCK_CTL_SLOWDOWN);

	havoc_write(DRIVER "unbind", havoc->name);
	/* A hang in the test of the banks would refuse a worker's queue. */
	board_set(havoc->board, MOCK_CTL_DISARM, 0);
	board_set(havoc->board, MOCK_CTL_SLOWDOWN, 1);
	havoc_write(DRIVER "bind", havoc->name);
	board_test_banks(havoc->board);
	board_set(havoc->board, MOCK_CTL_SLOWDOWN, slowdown);
	configure();
	havoc->unbinds++;
}

void havoc_count(struct havoc *havoc)
{
	struct start_record start;
	long found;

	while ((found = board_record(havoc->board, havoc->starts, &start, 1)) > 0 &&
	       start.outcome != MOCK_START_RUNNING) {
		if (start.outcome == MOCK_START_RESET &&
		    start.end_ns - start.start_ns < HAVOC_TIMEOUT_MS * 1000000ull)
			errx(1, "core %u was reset under a start that was not overdue", start.core);
		havoc->hung += start.outcome == MOCK_START_HUNG;
		havoc->reset += start.outcome == MOCK_START_RESET;
		havoc->lost_irqs += !!(start.flags & MOCK_START_IRQ_LOST);
		havoc->starts++;
		if (havoc->watch)
			havoc->watch(&start);
	}
	if (found < 0)
		errx(1, "the mock's record has overflowed");
}

/* Files are closed in the background, so a reservation may outlast its process for a moment. */
static void reserve_whole_core(int device, unsigned int core)
{
	char reason[ACCELQ_REASON_SIZE] = "";
	struct accelq_queue_args args = { .reason = (uintptr_t)reason,
					  .cores = 1U << core,
					  .period_us = 1000000,
					  .deadline_us = 1000000,
					  .budget_us = 899000 };

	for (int polls = 0; ioctl(device, ACCELQ_IOCTL_QUEUE, &args) < 0; polls++) {
		if ((errno != EBUSY && errno != ENODEV) || polls == PATIENCE_POLLS)
			err(1, "core %u cannot be reserved with no client left: %s", core, reason);
		usleep(POLL_US);
	}
}

void havoc_finish(struct havoc *havoc)
{
	int device = open(HAVOC_DEVICE, O_RDWR | O_CLOEXEC);

	board_set(havoc->board, MOCK_CTL_DISARM, 0);
	for (int polls = 0; board_get(havoc->board, MOCK_CTL_BUSY); polls++) {
		if (polls == PATIENCE_POLLS)
			errx(1, "a core stays busy with no client left");
		usleep(POLL_US);
	}
	havoc_count(havoc);
	if (havoc->hung > havoc->injected_hangs)
		errx(1, "the driver started code that hangs");
	for (unsigned int core = 0; core < havoc->cores; core++)
		reserve_whole_core(device, core);
	close(device);
}

int havoc_reap(pid_t pid)
{
	int status;

	for (int polls = 0; polls < PATIENCE_POLLS; polls++) {
		if (waitpid(pid, &status, WNOHANG) == pid)
			return status;
		usleep(POLL_US);
	}
	errx(1, "process %d does not end", pid);
}
