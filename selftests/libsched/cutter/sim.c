// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "isa/shape.h"
#include "libsched/base/error.h"
#include "libsched/dpu/request.h"
#include "selftests/harness/netgen/netgen.h"
#include "selftests/libsched/cutter/sim.h"

const char *const sim_wrong_result = "the result differs from that of the vendor's stream";

void sim_init(struct sim *sim, uint64_t fingerprint, const uint32_t *words, size_t n_words)
{
	const struct netgen_config config = { .fingerprint = fingerprint, .duration_us = 20 };
	struct netgen_model *net;
	struct dpu_target target;

	*sim = (struct sim){
		.request = { .fingerprint = fingerprint,
			     .words = words,
			     .n_words = n_words,
			     .const_regions = 1,
			     .spill_region = SIM_SPILL_REGION,
			     .limit = SIM_LIMIT },
		.seed = n_words,
		.cores = { host_core(fingerprint, 1), host_core(fingerprint, 2) },
		.verifier = malloc(sizeof(*sim->verifier)),
	};
	if (!sim->verifier || netgen_generate(&config, &net) ||
	    model_file_parse(net->xmodel, net->xmodel_size, &sim->other))
		errx(1, "cannot set up the sim: %s", error_get());
	netgen_free(net);
	host_job_init(&sim->other_job, sim->other->dpus);
	sim->other_job.skip_hazards = true;
	dpu_target_init(&target, fingerprint);
	dpu_verifier_init(sim->verifier, &target);
}

void sim_init_model(struct sim *sim, const struct model_dpu *dpu)
{
	sim_init(sim, dpu->fingerprint, dpu->code.words, dpu->code.n_words);
	sim->request = dpu_cut_request(dpu);
	sim->request.limit = SIM_LIMIT;
	sim->dpu = dpu;
	host_job_init(&sim->before, dpu);
}

void sim_fini(struct sim *sim)
{
	cut_free(sim->cut);
	host_job_fini(&sim->before);
	host_job_fini(&sim->after);
	host_job_fini(&sim->other_job);
	mock_core_free(sim->cores[0]);
	mock_core_free(sim->cores[1]);
	model_file_free(sim->other);
	free(sim->verifier);
}

static const char *odd_shape(uint64_t fingerprint, const uint32_t *words, size_t n_words)
{
	struct dpu_walker walker;
	struct dpu_target target;
	uint32_t index;

	return dpu_target_init(&target, fingerprint) ?:
		       dpu_shape_check(&walker, &target, words, n_words, &index);
}

int sim_cut(struct sim *sim, uint64_t budget, bool fused)
{
	cut_free(sim->cut);
	sim->cut = NULL;
	sim->request.budget = budget;
	sim->request.fused = fused;
	sim->request.spans = true;
	/* Real and generated networks get no exemption. */
	sim->vendor_shapes = sim->dpu || !odd_shape(sim->request.fingerprint, sim->request.words,
						    sim->request.n_words);
	return cut_stream(&sim->request, &sim->cut);
}

static void copy_job(struct host_job *to, const struct host_job *from)
{
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		const struct host_region *region = &from->region[r];

		if (region->size)
			memcpy(host_job_region(to, r, region->size, region->writable), region->data,
			       region->size);
	}
}

static bool same_result(const struct sim *sim, const struct host_job *job)
{
	for (size_t k = 0; sim->dpu && k < sim->dpu->n_outputs; k++) {
		const struct model_tensor *t = &sim->dpu->outputs[k];

		if (memcmp(host_job_tensor(job, t), host_job_tensor(&sim->after, t), t->bytes) != 0)
			return false;
	}
	for (unsigned int r = 0; !sim->dpu && r < DPU_REGIONS; r++) {
		const struct host_region *want = &sim->after.region[r];

		if (want->size && memcmp(job->region[r].data, want->data, want->size) != 0)
			return false;
	}
	return true;
}

/* The mock reports hazards and unbalanced tokens too. */
static bool start(struct sim *sim, struct host_job *job, const uint32_t *words, size_t n_words)
{
	return !n_words ||
	       host_job_run(job, sim->cores[sim->core], words, n_words, NULL) == MOCK_OK;
}

const char *sim_run_uncut(struct sim *sim)
{
	copy_job(&sim->after, &sim->before);
	if (!start(sim, &sim->after, sim->request.words, sim->request.n_words))
		return "the mock refuses the vendor's stream";
	return NULL;
}

static bool one_in(struct sim *sim, int n)
{
	return rand_r(&sim->seed) % n == 0;
}

/* Moves to either core, and leaves nothing of use there: garbage, or another model's state. */
static void disturb(struct sim *sim, bool may_run_other)
{
	const struct model_code *other = &sim->other->dpus->code;

	sim->core = one_in(sim, 2);
	if (may_run_other && one_in(sim, 2)) {
		start(sim, &sim->other_job, other->words, other->n_words);
	} else {
		mock_core_scramble(sim->cores[sim->core], rand_r(&sim->seed));
		mock_core_reset(sim->cores[sim->core]);
	}
}

static bool preempt(struct sim *sim, struct host_job *job, const struct cut_call *next,
		    enum sim_schedule schedule)
{
	const struct cut_piece *save = &next[-1].save, *restore = &next->restore;
	bool random = schedule == SIM_RANDOM;

	if (schedule == SIM_NEVER || (random && one_in(sim, 2)))
		return true;
	if (schedule != SIM_NO_SAVES && !start(sim, job, save->words, save->n_words))
		return false;
	if (random && !sim->request.fused && one_in(sim, 4))
		return true;
	do {
		disturb(sim, random);
		if (schedule != SIM_NO_RESTORES &&
		    !start(sim, job, restore->words, restore->n_words))
			return false;
	} while (random && one_in(sim, 3));
	return true;
}

static void add_spill_area(const struct sim *sim, struct host_job *job)
{
	const struct cut *cut = sim->cut;
	const struct host_region *before = &sim->before.region[cut->spill_region];
	int8_t *data =
		host_job_region(job, cut->spill_region, cut->spill_offset + cut->spill_size, true);

	if (before->size)
		memcpy(data, before->data, before->size);
}

/* Returns the span that the schedule runs from call @k on, or NULL if it runs that call. */
static const struct cut_span *choose_span(struct sim *sim, size_t k, enum sim_schedule schedule)
{
	const struct cut_span *chosen = NULL;

	for (size_t i = 0; i < sim->cut->n_spans; i++) {
		const struct cut_span *span = &sim->cut->spans[i];

		if (span->first_call == k &&
		    ((schedule == SIM_SPANS && span->n_calls <= sim->span_calls) ||
		     (schedule == SIM_RANDOM && one_in(sim, 3))))
			chosen = span;
	}
	return chosen;
}

const char *sim_run(struct sim *sim, enum sim_schedule schedule)
{
	const struct cut *cut = sim->cut;
	struct host_job job = { 0 };
	const char *why = NULL;

	copy_job(&job, &sim->before);
	add_spill_area(sim, &job);
	/* Hazards depend on the code alone, and these schedules run all of it. */
	job.skip_hazards = schedule != SIM_ALWAYS && schedule != SIM_SPANS;
	disturb(sim, false);

	for (size_t k = 0; !why && k < cut->n_calls;) {
		const struct cut_span *span = choose_span(sim, k, schedule);
		struct cut_piece run = span ? sim_span_piece(sim, span) : cut->calls[k].work;

		if ((k && !preempt(sim, &job, &cut->calls[k], schedule)) ||
		    !start(sim, &job, run.words, run.n_words))
			why = "the mock refuses a piece";
		k += span ? span->n_calls : 1;
	}
	if (!why && !same_result(sim, &job))
		why = sim_wrong_result;
	host_job_fini(&job);
	return why;
}

uint64_t sim_time(struct sim *sim, const uint32_t *words, size_t n_words)
{
	struct host_job job = { .time_only = true };
	struct mock_result result = { 0 };

	if (n_words)
		host_job_run(&job, sim->cores[0], words, n_words, &result);
	return result.cycles;
}

const char *sim_verify(struct sim *sim, const struct cut_piece *piece)
{
	const char *why;

	if (!piece->n_words)
		return NULL;
	why = dpu_verify(sim->verifier, piece->words, piece->n_words);
	if (why || !sim->vendor_shapes)
		return why;
	return odd_shape(sim->request.fingerprint, piece->words, piece->n_words);
}

struct cut_piece sim_span_piece(const struct sim *sim, const struct cut_span *span)
{
	struct cut_piece piece = { .words = span->words, .n_words = span->n_words };

	for (size_t k = span->first_call; k < span->first_call + span->n_calls; k++) {
		piece.cycles += sim->cut->calls[k].work.cycles;
		piece.limit_cycles += sim->cut->calls[k].work.limit_cycles;
	}
	return piece;
}

static const char *check_piece(struct sim *sim, const struct cut_piece *piece)
{
	const char *why;

	if (!piece->n_words)
		return piece->cycles || piece->limit_cycles ? "an absent stub takes time" : NULL;
	why = sim_verify(sim, piece);
	if (why)
		return why;
	if (piece->words[piece->n_words - 1] != DPU_END_WORD)
		return "a piece lacks the vendor's END";
	if (sim->verifier->limit_cycles > piece->limit_cycles)
		return "a piece takes longer for the verifier than the cutter says";
	if (sim_time(sim, piece->words, piece->n_words) > piece->cycles)
		return "a piece takes longer on the mock than the cutter says";
	return NULL;
}

static const char *check_call(struct sim *sim, const struct cut_call *call)
{
	bool first = call == sim->cut->calls,
	     last = call == sim->cut->calls + sim->cut->n_calls - 1;

	if (!call->work.n_words)
		return "a call is empty";
	if ((call->restore.n_words && (first || sim->request.fused)) ||
	    (call->save.n_words && (last || sim->request.fused)))
		return "a stub has no cut to serve";
	if (call->work.limit_cycles + call->save.limit_cycles > sim->request.limit ||
	    call->restore.limit_cycles > sim->request.limit)
		return "a call breaks the limit";
	return check_piece(sim, &call->restore)	     ?:
		       check_piece(sim, &call->work) ?:
						       check_piece(sim, &call->save);
}

/* Runs each length of span that the first call has. Last spans are up to half as long again. */
static const char *check_spans(struct sim *sim)
{
	const struct cut_span *spans = sim->cut->spans;
	const char *why = NULL;

	for (size_t i = 0; !why && i < sim->cut->n_spans; i++) {
		struct cut_piece piece = sim_span_piece(sim, &spans[i]);

		why = check_piece(sim, &piece);
	}
	if (sim->sample_spans)
		return why;
	for (size_t i = 0; !why && i < sim->cut->n_spans && !spans[i].first_call; i++) {
		sim->span_calls = spans[i].n_calls * 3 / 2;
		why = sim_run(sim, SIM_SPANS);
	}
	return why;
}

const char *sim_check(struct sim *sim)
{
	struct dpu_region_rule *rule = sim->verifier->rule;
	const char *why = NULL;

	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		rule[r] = (struct dpu_region_rule){ sim->before.region[r].size,
						    sim->before.region[r].writable };
	rule[sim->cut->spill_region] =
		(struct dpu_region_rule){ sim->cut->spill_offset + sim->cut->spill_size, true };
	for (size_t k = 0; !why && k < sim->cut->n_calls; k++)
		why = check_call(sim, &sim->cut->calls[k]);
	if (why)
		return why;

	/* With one call there is only one schedule. */
	why = sim_run(sim, SIM_ALWAYS);
	if (why || sim->cut->n_calls == 1)
		return why;
	return check_spans(sim) ?: sim_run(sim, SIM_NEVER) ?: sim_run(sim, SIM_RANDOM);
}

uint64_t sim_longest(const struct sim *sim)
{
	uint64_t longest = 0;

	for (size_t k = 0; k < sim->cut->n_calls; k++) {
		const struct cut_call *call = &sim->cut->calls[k];

		if (call->work.cycles + call->save.cycles > longest)
			longest = call->work.cycles + call->save.cycles;
		if (call->restore.cycles > longest)
			longest = call->restore.cycles;
	}
	return longest;
}
