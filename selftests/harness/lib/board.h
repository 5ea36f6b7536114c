/* SPDX-License-Identifier: GPL-2.0-only */
/* A guest test's view of the emulated board: what the DPU really did, and ways to disturb it. */
#ifndef SELFTESTS_BOARD_H
#define SELFTESTS_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "selftests/mock/control.h"

#define BOARD_ALL_CORES ((1U << MOCK_MAX_CORES) - 1)

/* A handle stays valid across fork() and setuid(). */
struct board;

/* Needs root. Returns NULL and sets errno, to ENODEV on a real board: skip the test then. */
struct board *board_open(void);

/* Puts the settings back as board_open() found them, and disarms injections. Accepts NULL. */
void board_close(struct board *board);

/* Any register of control.h, as in board_set(board, MOCK_CTL_COMPUTE, 0). */
uint64_t board_get(struct board *board, enum mock_ctl reg);
void board_set(struct board *board, enum mock_ctl reg, uint64_t value);

/*
 * Has the driver test the banks now, unless it has done so. It would otherwise do that when the
 * first preempting queue is opened, which fails without the arithmetic and waits on a held core.
 */
void board_test_banks(struct board *board);

/* The clock of the record, in ns. It ticks like CLOCK_MONOTONIC, from another origin. */
uint64_t board_now(struct board *board);

/* The number that the next start will get. Note it before the work under test. */
uint64_t board_starts(struct board *board);

/*
 * Copy the entries from number @first on, at most @max. Returns how many, or -EOVERFLOW if the
 * ring has dropped the first.
 */
long board_record(struct board *board, uint64_t first, struct start_record *starts, size_t max);

/*
 * The waits return 0, or -ETIMEDOUT after a time that only a broken driver needs.
 * @start may be NULL.
 */

/* Wait until start @number has begun. */
int board_wait_start(struct board *board, uint64_t number, struct start_record *start);

/* Wait until @core has a start under way. */
int board_wait_busy(struct board *board, unsigned int core, struct start_record *start);

/* Hold the cores in @mask, and let all others run. The driver's watchdog keeps running. */
void board_hold(struct board *board, unsigned int mask);

/*
 * Sets the driver's strict_priority. A test that holds a core and checks the order of jobs needs
 * this, because on a slow host its jobs would wait long enough to count as starved.
 */
void board_strict_priority(bool strict);

/*
 * Wait for a start on held @core, let it end, and wait until it has ended or hung and the driver
 * has taken the interrupt. The driver may still be choosing the next start.
 */
int board_step(struct board *board, unsigned int core, struct start_record *start);

/* See MOCK_INJECT() for @core and @skip. */
void board_inject_hang(struct board *board, unsigned int core, unsigned int skip);
void board_inject_lost_irq(struct board *board, unsigned int core, unsigned int skip);
void board_inject_spurious_irq(struct board *board, unsigned int core);

/* Return the count of a fault that the test caused on purpose, which then does not fail the run. */
uint64_t board_acknowledge(struct board *board, enum mock_ctl counter);

#endif
