/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the guest tests share: the board, a few generated networks, and client processes that use
 * the library on the test's behalf. Everything here lies in memory that those processes share.
 *
 * Helpers that set a test up end it as failed if they cannot. Those that check something return
 * false, after printing why, and leave the assertion to the test.
 */
#ifndef KSELFTEST_RIG_H
#define KSELFTEST_RIG_H

#include <accelq.h>
#include <stdbool.h>
#include <sys/types.h>

#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/netgen.h"
#include "uapi/accelq.h"

#define RIG_DEVICE "/dev/accelq0"
#define RIG_SYSFS "/sys/class/misc/accelq0"
/* Only a broken driver needs this long. */
#define RIG_WAIT_NS 15000000000LL
#define RIG_MAX_CALLS 32

/* The first three differ, last about as long, and are cut into several calls. */
enum net {
	NET_A,
	NET_B,
	NET_C,
	NET_SHORT,
	NETS
};

enum start_kind {
	START_RESTORE,
	START_CALL,
	START_SAVE,
	START_SPAN,
	START_WHOLE,
	START_CLEAR
};

/* The code of a start, as the mock's record gives it. A stub with nothing to do has no length. */
struct code_id {
	uint32_t crc, length;
};

/* What the library gave the driver. */
struct program {
	unsigned int num_calls;
	struct code_id calls[RIG_MAX_CALLS][START_SPAN + 1];
	/* The longest span that begins with each call has this many calls, or there is none. */
	unsigned int span_calls[RIG_MAX_CALLS];
};

struct rig_net {
	struct netgen_model *model;
	char path[32];
	struct code_id whole; /* from the generator, not from the library */
	struct program program; /* once a client has loaded it */
};

struct rig {
	struct board *board; /* NULL on a real board */
	struct accelq_info_args info;
	enum accelq_door door;
	unsigned int cores, last_core, all_cores;
	struct rig_net nets[NETS];
	/* The first start of the test, and how many it has stepped through or accounted for. */
	uint64_t first_start, known_starts;
	/* A loop without braces outlasts a failed assertion, so later checks give up at once. */
	bool failed;
};

extern struct rig *rig;

/* Returns NULL, or a reason to skip the test. With @needs_mock, all cores are then held. */
const char *rig_open(enum accelq_door door, bool needs_mock);
/* Puts back the settings of the mock and the driver. Any process of the program may call it. */
void rig_close(void);

/* Prints the line and ends the test as failed. */
__attribute__((noreturn, format(printf, 1, 2))) void rig_die(const char *format, ...);
/* Prints the line and returns false. */
__attribute__((format(printf, 1, 2))) bool rig_fail(const char *format, ...);

/* Before anything that a real board must be spared. Ends the test as failed on one. */
void rig_require_mock(void);
void rig_read_line(const char *path, char *text, int size);
/* Zeroed shared memory that lasts as long as the test. */
void *rig_alloc(size_t size);
/* Generates a network, for the device unless @config names a fingerprint, and gives it a path. */
void rig_generate(struct rig_net *net, struct netgen_config config);
/* Binds the driver anew, and has it test the banks. The test's clients lose the device. */
void rig_rebind(void);

#endif
