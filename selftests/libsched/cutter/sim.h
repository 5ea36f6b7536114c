/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a stream and runs the pieces on two mock cores, as a scheduler might. */
#ifndef SELFTESTS_CUTTER_SIM_H
#define SELFTESTS_CUTTER_SIM_H

#include "isa/verify.h"
#include "libsched/dpu/cut.h"
#include "selftests/harness/lib/host.h"

#define SIM_CYCLES_PER_US 300
#define SIM_LIMIT (2000 * SIM_CYCLES_PER_US)
/* This is for streams that belong to no subgraph. */
#define SIM_SPILL_REGION 3

enum sim_schedule {
	SIM_NEVER,
	SIM_ALWAYS,
	/* At random, this takes spans, preempts, saves and then goes on, or restores twice. */
	SIM_RANDOM,
	/* This preempts after each start, which is the longest of at most sim->span_calls calls. */
	SIM_SPANS,
	/* As SIM_ALWAYS, but with the stubs of one kind left out. */
	SIM_NO_SAVES,
	SIM_NO_RESTORES,
};

struct sim {
	struct cut_request request;
	struct cut *cut;
	/* Memory before the job, and after the vendor's stream. */
	struct host_job before, after;
	/* The tensors to compare. Without a subgraph, all memory is compared. */
	const struct model_dpu *dpu;
	/* To save time, sim_check() verifies every span but runs only a random choice of them. */
	bool sample_spans;

	/* private: */
	unsigned int seed, core, span_calls;
	bool vendor_shapes;
	struct mock_core *cores[2];
	struct model_file *other;
	struct host_job other_job;
	struct dpu_verifier *verifier;
};

/* The caller fills in sim->before, then calls sim_run_uncut(). */
void sim_init(struct sim *sim, uint64_t fingerprint, const uint32_t *words, size_t n_words);
void sim_init_model(struct sim *sim, const struct model_dpu *dpu);
void sim_fini(struct sim *sim);

/* Replaces sim->cut, and returns what cut_stream() does. */
int sim_cut(struct sim *sim, uint64_t budget, bool fused);

/* These return NULL, or what is wrong. */
const char *sim_run_uncut(struct sim *sim);
const char *sim_run(struct sim *sim, enum sim_schedule schedule);

/* Returns why the verifier refuses a piece, or which shape it has that the stream itself lacks. */
const char *sim_verify(struct sim *sim, const struct cut_piece *piece);

/* Returns a span as a piece, whose estimates are the sums of those of its calls. */
struct cut_piece sim_span_piece(const struct sim *sim, const struct cut_span *span);

/* Verifies every piece, checks its estimates and the limit, and runs the schedules that work. */
const char *sim_check(struct sim *sim);

/* Cycles on the mock's clock; 0 for a stub that is absent. */
uint64_t sim_time(struct sim *sim, const uint32_t *words, size_t n_words);

/* The longest call with its save stub, or restore stub, by the cutter's estimate. */
uint64_t sim_longest(const struct sim *sim);

extern const char *const sim_wrong_result;

#endif
