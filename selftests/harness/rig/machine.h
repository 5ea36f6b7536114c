/* SPDX-License-Identifier: GPL-2.0-only */
/* The system round the driver: sysfs, modules, child processes and contiguous memory. */
#ifndef KSELFTEST_MACHINE_H
#define KSELFTEST_MACHINE_H

#include "selftests/harness/rig/client.h"
#include "selftests/harness/rig/hand.h"

#define ALICE 1000
#define BOB 1001
#define MIB (1UL << 20)

/* Polls until @condition holds, and tells whether it did in the time that a sound driver needs. */
#define EVENTUALLY(condition)                                      \
	({                                                         \
		uint64_t deadline_ = monotonic_ns() + RIG_WAIT_NS; \
		bool held_ = (condition);                          \
		while (!held_ && machine_nap(deadline_))           \
			held_ = (condition);                       \
		held_;                                             \
	})

/* Returns false once @deadline_ns has passed. */
bool machine_nap(uint64_t deadline_ns);

/* Returns 0, or a negative errno. */
__attribute__((format(printf, 2, 3))) int machine_write(const char *path, const char *format, ...);
/* The number after @key at the start of a line. */
long machine_read(const char *path, const char *key);
void machine_set(const char *setting, long value);
/* Runs a program with one or two arguments, and tells whether it succeeded. */
bool machine_run(const char *program, const char *argument);
bool machine_run_with(const char *program, const char *first, const char *second);

/* The board's own DPU node. These return 0, or a negative errno. */
int machine_unbind(void);
int machine_bind(void);

/* Fixes the order of events. The watchdog waits meanwhile; it gets its default back afterwards. */
void machine_hold(void);
void machine_release(void);

/* Like fork(), but the child has none of hand.h's files and is killed when the test ends. */
pid_t machine_fork(void);
bool machine_exited(pid_t pid, int *status);
bool machine_child_succeeds(pid_t pid);

/* Bytes of CMA in use, beyond those at the start of the test. */
long machine_cma_used(void);

/* Returns the fd of a new buffer that @user is charged for, or a negative errno. */
int machine_alloc_as(uid_t user, struct raw_file *file, uint64_t size);
/* Has @user take all the CMA that it can get, down to holes of two pages, until the test ends. */
void machine_fill_cma(uid_t user, struct raw_file *file);

/* Fills the lowest holes in CMA with a pattern, which DMA into freed memory would spoil. */
void machine_set_traps(void);
bool machine_traps_intact(void);

/* Returns NULL, or a reason to skip the test. The test starts with the default settings. */
const char *machine_open(enum accelq_door door);
/* After the test has exited: mends the board, and tells whether all CMA came back. */
bool machine_close(void);

#endif
