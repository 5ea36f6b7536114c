/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells spans from other starts in the mock's record. Any failure is fatal. */
#ifndef SELFTESTS_STRESS_SPANS_H
#define SELFTESTS_STRESS_SPANS_H

#include <stdbool.h>

#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/netgen.h"

/* Remembers the spans that the library gives a network with calls of @max_call_us. */
void spans_learn(const struct netgen_model *net, unsigned int max_call_us);

bool spans_know(const struct start_record *start);

#endif
