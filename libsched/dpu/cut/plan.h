/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_CUT_PLAN_H
#define LIBSCHED_CUT_PLAN_H

#include "libsched/dpu/cut/stream.h"

/* The ELEW that makes engines wait for each other adds this many operands. */
#define BARRIER_OPERANDS 2

struct planned_call {
	uint32_t end; /* the point after its last instruction */
	bool late; /* with its save stub it takes too long, or the next restore stub does */
	uint64_t restore[CLOCKS], work[CLOCKS], save[CLOCKS]; /* at most */
};

struct plan {
	struct planned_call *calls;
	uint32_t n_calls;
};

/* The caller frees plan->calls, also after a failure. The plan may break the limit. */
int plan_choose(struct stream *s, struct plan *plan);

/* At most this many spans begin at one call, or contain it. */
#define SPAN_LEVELS 3

/* Lists the spans of a plan with several calls in @cut, without their code. */
int plan_spans(const struct stream *s, const struct plan *plan, struct cut *cut);

/* Writes the pieces of a plan with several calls, and its spans. cut->calls is all zero. */
int plan_emit(struct stream *s, const struct plan *plan, struct cut *cut);

#endif
