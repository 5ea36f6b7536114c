/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a stream and runs the pieces on two mock cores, as a scheduler might. */
#ifndef SELFTESTS_UNIT_CUT_RIG_H
#define SELFTESTS_UNIT_CUT_RIG_H

#include "driver/dpu/verify.h"
#include "libsched/cut.h"
#include "selftests/harness/lib/host.h"

#define RIG_CYCLES_PER_US 300
#define RIG_LIMIT (2000 * RIG_CYCLES_PER_US)
#define RIG_SPILL_REGION 7

enum rig_schedule {
	RIG_NEVER,
	RIG_ALWAYS,
	/* Also saves and then goes on after all, and restores more than once. */
	RIG_RANDOM,
	/* As RIG_ALWAYS, but with the stubs of one kind left out. */
	RIG_NO_SAVES,
	RIG_NO_RESTORES,
};

struct rig {
	struct cut_request request;
	struct cut *cut;
	/* Memory before the job, and after the vendor's stream. */
	struct host_job before, after;
	/* The tensors to compare. Without a subgraph, all memory is compared. */
	const struct xmodel_dpu *dpu;

	/* private: */
	unsigned int seed, core;
	struct mock_core *cores[2];
	struct xmodel *other;
	struct host_job other_job;
	struct dpu_verifier *verifier;
};

/* The caller fills in rig->before, then calls rig_run_uncut(). */
void rig_init(struct rig *rig, uint64_t fingerprint, const uint32_t *words, size_t n_words);
void rig_init_model(struct rig *rig, const struct xmodel_dpu *dpu);
void rig_fini(struct rig *rig);

/* Replaces rig->cut, and returns what cut_stream() does. */
int rig_cut(struct rig *rig, uint64_t budget, bool fused);

/* These return NULL, or what is wrong. */
const char *rig_run_uncut(struct rig *rig);
const char *rig_run(struct rig *rig, enum rig_schedule schedule);

/* Verifies every piece, checks its estimates and the limit, and runs the schedules that work. */
const char *rig_check(struct rig *rig);

/* Cycles on the mock's clock; 0 for a stub that is absent. */
uint64_t rig_time(struct rig *rig, const uint32_t *words, size_t n_words);

/* The longest call with its save stub, or restore stub, by the cutter's estimate. */
uint64_t rig_longest(const struct rig *rig);

extern const char *const rig_wrong_result;

#endif
