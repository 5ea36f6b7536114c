// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/harness/lib/board.h"

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "uapi/accelq.h"

#define WINDOW_REG "/sys/firmware/devicetree/base/mock-control@b0000000/reg"
#define STRICT_FILE "/sys/class/misc/accelq0/strict_priority"
#define WAIT_NS 30000000000ULL
#define POLL_US 50

struct board {
	uint64_t *regs;
	uint64_t *record;
	uint64_t settings[MOCK_CTL_HOLD + 1];
};

/* Where the device tree puts the window, or 0. */
static uint64_t window_address(void)
{
	int fd = open(WINDOW_REG, O_RDONLY | O_CLOEXEC);
	uint64_t address;

	if (fd < 0)
		return 0;
	if (read(fd, &address, sizeof(address)) != sizeof(address))
		address = 0;
	close(fd);
	return be64toh(address);
}

static void *map_window(void)
{
	uint64_t address = window_address();
	void *window;
	int fd;

	if (!address) {
		errno = ENODEV;
		return MAP_FAILED;
	}
	fd = open("/dev/mem", O_RDWR | O_SYNC | O_CLOEXEC);
	if (fd < 0)
		return MAP_FAILED;
	window = mmap(NULL, MOCK_CTL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)address);
	close(fd);
	return window;
}

struct board *board_open(void)
{
	struct board *board = calloc(1, sizeof(*board));

	if (!board)
		return NULL;
	board->regs = map_window();
	if (board->regs == MAP_FAILED) {
		free(board);
		return NULL;
	}
	board->record = board->regs + MOCK_RECORD_OFFSET / sizeof(uint64_t);
	for (int reg = MOCK_CTL_COMPUTE; reg <= MOCK_CTL_HOLD; reg++)
		board->settings[reg] = board_get(board, reg);
	return board;
}

void board_close(struct board *board)
{
	if (!board)
		return;
	board_set(board, MOCK_CTL_DISARM, 0);
	for (int reg = MOCK_CTL_COMPUTE; reg <= MOCK_CTL_HOLD; reg++)
		board_set(board, reg, board->settings[reg]);
	munmap(board->regs, MOCK_CTL_SIZE);
	free(board);
}

uint64_t board_get(struct board *board, enum mock_ctl reg)
{
	return __atomic_load_n(&board->regs[reg], __ATOMIC_ACQUIRE);
}

void board_set(struct board *board, enum mock_ctl reg, uint64_t value)
{
	__atomic_store_n(&board->regs[reg], value, __ATOMIC_RELEASE);
}

void board_test_banks(struct board *board)
{
	uint64_t compute = board_get(board, MOCK_CTL_COMPUTE);
	int fd = open("/dev/accelq0", O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return;
	board_set(board, MOCK_CTL_COMPUTE, 1);
	/* A failure shows again when the caller opens a preempting queue of its own. */
	ioctl(fd, ACCELQ_IOCTL_QUEUE,
	      &(struct accelq_queue_args){ .priority = ACCELQ_PRIO_URGENT });
	close(fd);
	board_set(board, MOCK_CTL_COMPUTE, compute);
}

uint64_t board_now(struct board *board)
{
	return board_get(board, MOCK_CTL_NOW);
}

uint64_t board_starts(struct board *board)
{
	return board_get(board, MOCK_CTL_STARTS);
}

/*
 * Device memory faults on the unaligned accesses that memcpy() may make. The copy goes backwards
 * because the mock writes the outcome last: an entry seen as ended is complete.
 */
static void read_entry(struct board *board, uint64_t number, struct start_record *start)
{
	union {
		struct start_record start;
		uint64_t words[sizeof(struct start_record) / sizeof(uint64_t)];
	} copy;
	const size_t words = sizeof(copy) / sizeof(uint64_t);
	uint64_t *entry = board->record + number % MOCK_RECORD_ENTRIES * words;

	for (size_t i = words; i--;)
		copy.words[i] = __atomic_load_n(&entry[i], __ATOMIC_ACQUIRE);
	*start = copy.start;
}

long board_record(struct board *board, uint64_t first, struct start_record *starts, size_t max)
{
	uint64_t end = board_starts(board);
	size_t count;

	for (count = 0; count < max && first + count < end; count++)
		read_entry(board, first + count, &starts[count]);
	if (board_starts(board) > first + MOCK_RECORD_ENTRIES)
		return -EOVERFLOW;
	return (long)count;
}

/* Sleep a little, unless the wait that began at @since has lasted too long. */
static bool keep_waiting(struct board *board, uint64_t since)
{
	usleep(POLL_US);
	return board_now(board) - since < WAIT_NS;
}

int board_wait_start(struct board *board, uint64_t number, struct start_record *start)
{
	uint64_t since = board_now(board);

	while (board_starts(board) <= number)
		if (!keep_waiting(board, since))
			return -ETIMEDOUT;
	if (start)
		read_entry(board, number, start);
	return 0;
}

int board_wait_busy(struct board *board, unsigned int core, struct start_record *start)
{
	uint64_t since = board_now(board);

	while (!(board_get(board, MOCK_CTL_BUSY) & 1U << core))
		if (!keep_waiting(board, since))
			return -ETIMEDOUT;
	for (uint64_t number = board_starts(board); start && number--;) {
		read_entry(board, number, start);
		if (start->core == core)
			break;
	}
	return 0;
}

void board_hold(struct board *board, unsigned int mask)
{
	board_set(board, MOCK_CTL_HOLD, mask);
}

void board_strict_priority(bool strict)
{
	int fd = open(STRICT_FILE, O_WRONLY | O_CLOEXEC);

	/* If the driver is not bound, it will come back with the default. */
	if (fd < 0 && errno == ENOENT && !strict)
		return;
	if (fd < 0 || write(fd, strict ? "1" : "0", 1) < 0)
		err(1, STRICT_FILE);
	close(fd);
}

int board_step(struct board *board, unsigned int core, struct start_record *start)
{
	struct start_record stepped = {};
	int err = board_wait_busy(board, core, &stepped);
	uint64_t since = board_now(board);

	if (err)
		return err;
	board_set(board, MOCK_CTL_STEP, core);
	for (;;) {
		read_entry(board, stepped.number, &stepped);
		if (stepped.outcome != MOCK_START_RUNNING &&
		    !(board_get(board, MOCK_CTL_IRQS) & 1U << core))
			break;
		if (!keep_waiting(board, since))
			return -ETIMEDOUT;
	}
	if (start)
		*start = stepped;
	return 0;
}

void board_inject_hang(struct board *board, unsigned int core, unsigned int skip)
{
	board_set(board, MOCK_CTL_HANG, MOCK_INJECT(core, skip));
}

void board_inject_lost_irq(struct board *board, unsigned int core, unsigned int skip)
{
	board_set(board, MOCK_CTL_LOSE_IRQ, MOCK_INJECT(core, skip));
}

void board_inject_spurious_irq(struct board *board, unsigned int core)
{
	board_set(board, MOCK_CTL_SPURIOUS_IRQ, core);
}

uint64_t board_acknowledge(struct board *board, enum mock_ctl counter)
{
	uint64_t count = board_get(board, counter);

	board_set(board, counter, count);
	return count;
}
