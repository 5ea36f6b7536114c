// SPDX-License-Identifier: MIT
/* The figures that the driver would find for each model, from the same cutter and verifier. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "isa/clear.h"
#include "isa/verify.h"
#include "isa/writer.h"
#include "tools/estimate.h"
#include "tools/plan/plan.h"

#define CLEARING_WORDS 2048

struct meter {
	struct plan *plan;
	struct dpu_verifier *verifier;
	struct dpu_target target;
	const char *first_path; /* This model was the first to be measured. */
};

/* Returns the verifier's estimate of a start. Which memory it may use does not matter here. */
static uint32_t verified_us(struct meter *m, const uint32_t *words, size_t count)
{
	const char *why;

	if (!count)
		return 0;
	dpu_verifier_init(m->verifier, &m->target);
	for (int r = 0; r < DPU_REGIONS; r++)
		m->verifier->rule[r] =
			(struct dpu_region_rule){ .size = UINT32_MAX, .writable = true };
	why = dpu_verify(m->verifier, words, count);
	if (why)
		fail(EXIT_FAILURE, "the driver would refuse instruction %u: %s", m->verifier->index,
		     why);
	return howmany(m->verifier->limit_cycles, m->plan->board.clock_mhz);
}

/* The driver allows for each part of the banks being cleared by a start of its own. */
static uint32_t clearing_us(struct meter *m)
{
	static uint32_t words[CLEARING_WORDS];
	uint32_t us = 0;

	for (unsigned int part = 1; part & DPU_ALL_PARTS; part <<= 1) {
		struct dpu_writer w = { .target = &m->target,
					.words = words,
					.capacity = CLEARING_WORDS,
					.sink = DPU_PATTERN_BYTES };

		dpu_writer_clear(&w, part);
		if (dpu_writer_end(&w))
			fail(EXIT_FAILURE, "the banks of this DPU cannot be cleared: %s", w.error);
		us += accelq_bound_us(verified_us(m, words, w.count));
	}
	return us;
}

static void set_target(struct meter *m, const char *path, uint64_t fingerprint)
{
	struct dpu_target before = m->target;

	dpu_target_init(&m->target, fingerprint);
	if (m->first_path &&
	    (before.rows != m->target.rows || before.line_bytes != m->target.line_bytes))
		fail(EXIT_FAILURE, "this model and %s are compiled for different sizes of DPU",
		     m->first_path);
	m->first_path = m->first_path ?: path;
	m->plan->clear_us = MAX(m->plan->clear_us, clearing_us(m));
}

static void note_call_length(struct plan *plan, const struct cut_call *call)
{
	uint64_t cycles =
		MAX(call->work.limit_cycles + call->save.limit_cycles, call->restore.limit_cycles);

	/* The cutter keeps one microsecond below the limit. */
	plan->least_call_limit_us =
		MAX(plan->least_call_limit_us, howmany(cycles, plan->board.clock_mhz) + 1);
}

static void add_subgraph(struct meter *m, const struct workload *w, const struct model_dpu *dpu,
			 struct stream *stream)
{
	const struct board *board = &m->plan->board;
	const struct estimate_settings settings = {
		.device = { .fingerprint = board->fingerprint,
			    .clock_mhz = board->clock_mhz,
			    .call_limit_us = board->call_limit_us,
			    .flags = ACCELQ_INFO_STUBS },
		.max_call_us = w->session.model_options.max_call_us ?: ACCELQ_DEFAULT_CALL_US,
		.start_us = ASSUMED_START_US,
	};
	struct estimate estimate;
	const struct cut *cut;

	must(estimate_make(dpu, &settings, &estimate));
	cut = estimate.cut;
	set_target(m, w->session.path, estimate.fit->dpu.fingerprint);
	for (const struct cut_call *c = cut->calls; c < cut->calls + cut->n_calls; c++) {
		note_call_length(m->plan, c);
		accelq_stream_add_call(&stream->request,
				       verified_us(m, c->restore.words, c->restore.n_words),
				       verified_us(m, c->work.words, c->work.n_words),
				       verified_us(m, c->save.words, c->save.n_words));
	}
	stream->default_budget_us +=
		accelq_default_budget_us(ceil(estimate.uncut_ns / 1e3), cut->n_calls);
	stream->entry->run_ns += estimate.uncut_ns;
	estimate_free(&estimate);
}

/* The board's users need not exist here, so a name stands for its first place in the file. */
static uint32_t user_of(const struct setup *setup, const struct workload *w)
{
	const struct workload *first = setup->workloads;

	while (strcmp(first->user, w->user))
		first++;
	return first - setup->workloads;
}

static void add_workload(struct meter *m, const struct setup *setup, struct entry *entry)
{
	const struct workload *w = entry->workload;
	bool whole = w->session.model_options.flags & ACCELQ_MODEL_GRAPH;
	struct model_file *file = workload_read_model(w);

	if (w->session.cores >> m->plan->board.num_cores)
		fail(EXIT_USAGE,
		     "cores = %#x names a core that does not exist, because num-cores is %u",
		     w->session.cores, m->plan->board.num_cores);

	entry->run_ns = 0;
	entry->count = workload_stages(w, file, &m->plan->board, entry->stages);
	for (size_t i = 0; i < entry->count; i++) {
		struct stream *stream = &entry->streams[i];
		unsigned int subgraph = entry->stages[i].subgraph;

		*stream = (struct stream){ .entry = entry, .request.user = user_of(setup, w) };
		for (size_t d = 0; d < file->n_dpus; d++)
			if (whole || d == subgraph)
				add_subgraph(m, w, &file->dpus[d], stream);
		if (whole)
			stream->default_budget_us += (file->n_dpus - 1) * ACCELQ_STAGE_US;
		if (w->reservation.period_us)
			stream->name = must_copy(
				entry->count > 1 ? text("%s/%u", w->name, subgraph) : w->name);
	}
	accelq_private_file_free(file);
}

void plan_measure(struct plan *plan, struct setup *setup)
{
	struct meter m = { .plan = plan, .verifier = must_alloc(1, sizeof(*m.verifier)) };

	*plan = (struct plan){ .board = setup->board,
			       .entries = must_alloc(setup->count, sizeof(*plan->entries)) };
	for_each_workload(w, setup) {
		progress("cutting %s", w->name);
		fail_context = w->name;
		plan->entries[plan->count].workload = w;
		add_workload(&m, setup, &plan->entries[plan->count]);
		plan->count += !!w->reservation.period_us;
	}
	fail_context = NULL;
	free(m.verifier);
}

void plan_free(struct plan *plan)
{
	for_each_stream(stream, plan)
		free(stream->name);
	free(plan->entries);
}
