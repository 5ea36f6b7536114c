/* SPDX-License-Identifier: MIT */
/* A DPU subgraph as the library would cut it, and how long that should take. */
#ifndef TOOLS_PLAN_H
#define TOOLS_PLAN_H

#include "libsched/cut.h"
#include "libsched/xmodel.h"

/* What the cutter takes a start to cost. */
#define ASSUMED_START_US 10

struct plan_settings {
	unsigned int max_call_us, clock_mhz, start_us, call_limit_us;
	bool fused;
};

/* Times include the cost of each start. */
struct plan {
	struct cut *cut;
	unsigned int spill_region;
	double uncut_ns, cut_ns, worst_wait_ns;
};

struct xmodel *must_read_model(const char *path);

/* Returns 0, or a negative errno with the cause in error_get(). The caller frees plan->cut. */
int plan_make(const struct xmodel_dpu *dpu, const struct plan_settings *settings,
	      struct plan *plan);

double plan_piece_ns(const struct plan_settings *settings, const struct cut_piece *piece);

#endif
