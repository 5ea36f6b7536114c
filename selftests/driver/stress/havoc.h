/* SPDX-License-Identifier: GPL-2.0-only */
/* What a supervisor does to the emulated board while its clients work. Any failure is fatal. */
#ifndef SELFTESTS_HAVOC_H
#define SELFTESTS_HAVOC_H

#include <sys/types.h>

#include "selftests/harness/lib/board.h"

#define HAVOC_DEVICE "/dev/accelq0"
#define HAVOC_TIMEOUT_MS 100

struct havoc {
	struct board *board;
	unsigned int cores;
	uint64_t random;
	unsigned long unbinds, injected_hangs;
	/* By the mock's record, up to the last havoc_count(). */
	unsigned long hung, reset, lost_irqs;
	uint64_t starts;
	/* If the caller sets this, havoc_count() shows it each start. */
	void (*watch)(const struct start_record *start);

	/* private: */
	char name[64];
};

/* Opens the device to all users, and makes its timeouts short. */
void havoc_init(struct havoc *havoc, uint64_t seed);

/* Injects a hang, a lost interrupt or a spurious one. */
void havoc_fault(struct havoc *havoc);
void havoc_rebind(struct havoc *havoc);
void havoc_count(struct havoc *havoc);

/*
 * Once all clients are gone, this waits until the cores are idle, counts the last starts, and
 * checks that no reservation is left behind.
 */
void havoc_finish(struct havoc *havoc);

/* Waits for a child, for longer than any load explains. Returns its wait status. */
int havoc_reap(pid_t pid);

void havoc_write(const char *path, const char *text);
uint64_t havoc_now(void);

#endif
