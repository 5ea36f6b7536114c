/* SPDX-License-Identifier: GPL-2.0-only */
/* One client of the stress test. It ends with status 1, and a line on why, if a job goes wrong. */
#ifndef SELFTESTS_STRESS_WORKER_H
#define SELFTESTS_STRESS_WORKER_H

#include <stdatomic.h>
#include <stdbool.h>

#include "selftests/harness/netgen/netgen.h"

#define WORKERS 32
#define CORES 4
#define NETS 4
#define MAX_IN_FLIGHT 3
/* Workers cut their networks into calls of this length, or of twice this. */
#define MAX_CALL_US 15

enum outcome {
	OUTCOME_RIGHT,
	OUTCOME_CANCELLED,
	OUTCOME_EXPIRED,
	OUTCOME_FENCE_FAILED,
	OUTCOME_HUNG,
	OUTCOME_NO_DEVICE,
	OUTCOMES
};

/* In memory that all the processes share. */
struct ledger {
	atomic_bool stop;
	/* No priority preempts meanwhile, since jobs beside such a queue seldom run in spans. */
	atomic_bool calm;
	/* Goes up before an unbind and after the bind, so it is odd in between. */
	atomic_uint epoch;
	atomic_ulong outcomes[OUTCOMES], preemptions;
	atomic_ulong admitted, not_admitted, overruns, announcements;
	/* Jobs that the library has accepted from each worker and not yet reported. */
	atomic_int in_flight[WORKERS];
};

/* The last network has two subgraphs, and runs as a whole graph. */
__attribute__((noreturn)) void worker_run(struct ledger *ledger, unsigned int number, uint64_t seed,
					  struct netgen_model *const nets[NETS]);

#endif
