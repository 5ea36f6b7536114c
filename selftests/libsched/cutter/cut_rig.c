// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/error.h"
#include "selftests/harness/netgen/netgen.h"
#include "selftests/libsched/cutter/cut_rig.h"

const char *const rig_wrong_result = "the result differs from that of the vendor's stream";

void rig_init(struct rig *rig, uint64_t fingerprint, const uint32_t *words, size_t n_words)
{
	const struct netgen_config config = { .fingerprint = fingerprint, .duration_us = 20 };
	struct netgen_model *net;
	struct dpu_target target;

	*rig = (struct rig){
		.request = { .fingerprint = fingerprint,
			     .words = words,
			     .n_words = n_words,
			     .const_regions = 1,
			     .spill_region = RIG_SPILL_REGION,
			     .limit = RIG_LIMIT },
		.seed = n_words,
		.cores = { host_core(fingerprint, 1), host_core(fingerprint, 2) },
		.verifier = malloc(sizeof(*rig->verifier)),
	};
	if (!rig->verifier || netgen_generate(&config, &net) ||
	    xmodel_parse(net->xmodel, net->xmodel_size, &rig->other))
		errx(1, "cannot set up the rig: %s", error_get());
	netgen_free(net);
	host_job_init(&rig->other_job, rig->other->dpus);
	rig->other_job.skip_hazards = true;
	dpu_target_init(&target, fingerprint);
	dpu_verifier_init(rig->verifier, &target);
}

void rig_init_model(struct rig *rig, const struct xmodel_dpu *dpu)
{
	rig_init(rig, dpu->fingerprint, dpu->code.words, dpu->code.n_words);
	rig->dpu = dpu;
	host_job_init(&rig->before, dpu);
}

void rig_fini(struct rig *rig)
{
	cut_free(rig->cut);
	host_job_fini(&rig->before);
	host_job_fini(&rig->after);
	host_job_fini(&rig->other_job);
	mock_core_free(rig->cores[0]);
	mock_core_free(rig->cores[1]);
	xmodel_free(rig->other);
	free(rig->verifier);
}

int rig_cut(struct rig *rig, uint64_t budget, bool fused)
{
	cut_free(rig->cut);
	rig->cut = NULL;
	rig->request.budget = budget;
	rig->request.fused = fused;
	return cut_stream(&rig->request, &rig->cut);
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

static bool same_result(const struct rig *rig, const struct host_job *job)
{
	for (size_t k = 0; rig->dpu && k < rig->dpu->n_outputs; k++) {
		const struct xmodel_tensor *t = &rig->dpu->outputs[k];

		if (memcmp(host_job_tensor(job, t), host_job_tensor(&rig->after, t), t->bytes) != 0)
			return false;
	}
	for (unsigned int r = 0; !rig->dpu && r < DPU_REGIONS; r++) {
		const struct host_region *want = &rig->after.region[r];

		if (want->size && memcmp(job->region[r].data, want->data, want->size) != 0)
			return false;
	}
	return true;
}

/* The mock reports hazards and unbalanced tokens too. */
static bool start(struct rig *rig, struct host_job *job, const uint32_t *words, size_t n_words)
{
	return !n_words ||
	       host_job_run(job, rig->cores[rig->core], words, n_words, NULL) == MOCK_OK;
}

const char *rig_run_uncut(struct rig *rig)
{
	copy_job(&rig->after, &rig->before);
	if (!start(rig, &rig->after, rig->request.words, rig->request.n_words))
		return "the mock refuses the vendor's stream";
	return NULL;
}

static bool one_in(struct rig *rig, int n)
{
	return rand_r(&rig->seed) % n == 0;
}

/* Moves to either core, and leaves nothing of use there: garbage, or another model's state. */
static void disturb(struct rig *rig, bool may_run_other)
{
	const struct xmodel_code *other = &rig->other->dpus->code;

	rig->core = one_in(rig, 2);
	if (may_run_other && one_in(rig, 2)) {
		start(rig, &rig->other_job, other->words, other->n_words);
	} else {
		mock_core_scramble(rig->cores[rig->core], rand_r(&rig->seed));
		mock_core_reset(rig->cores[rig->core]);
	}
}

static bool preempt(struct rig *rig, struct host_job *job, const struct cut_call *next,
		    enum rig_schedule schedule)
{
	const struct cut_piece *save = &next[-1].save, *restore = &next->restore;
	bool random = schedule == RIG_RANDOM;

	if (schedule == RIG_NEVER || (random && one_in(rig, 2)))
		return true;
	if (schedule != RIG_NO_SAVES && !start(rig, job, save->words, save->n_words))
		return false;
	if (random && !rig->request.fused && one_in(rig, 4))
		return true;
	do {
		disturb(rig, random);
		if (schedule != RIG_NO_RESTORES &&
		    !start(rig, job, restore->words, restore->n_words))
			return false;
	} while (random && one_in(rig, 3));
	return true;
}

const char *rig_run(struct rig *rig, enum rig_schedule schedule)
{
	const struct cut *cut = rig->cut;
	struct host_job job = { 0 };
	const char *why = NULL;

	copy_job(&job, &rig->before);
	host_job_region(&job, RIG_SPILL_REGION, cut->spill_size, true);
	/* Hazards depend on the code alone, and one schedule runs all of it. */
	job.skip_hazards = schedule != RIG_ALWAYS;
	disturb(rig, false);

	for (size_t k = 0; !why && k < cut->n_calls; k++) {
		const struct cut_call *call = &cut->calls[k];

		if ((k && !preempt(rig, &job, call, schedule)) ||
		    !start(rig, &job, call->work.words, call->work.n_words))
			why = "the mock refuses a piece";
	}
	if (!why && !same_result(rig, &job))
		why = rig_wrong_result;
	host_job_fini(&job);
	return why;
}

uint64_t rig_time(struct rig *rig, const uint32_t *words, size_t n_words)
{
	struct host_job job = { .time_only = true };
	struct mock_result result = { 0 };

	if (n_words)
		host_job_run(&job, rig->cores[0], words, n_words, &result);
	return result.cycles;
}

static const char *check_piece(struct rig *rig, const struct cut_piece *piece)
{
	const char *why;

	if (!piece->n_words)
		return piece->cycles || piece->limit_cycles ? "an absent stub takes time" : NULL;
	why = dpu_verify(rig->verifier, piece->words, piece->n_words);
	if (why)
		return why;
	if (piece->words[piece->n_words - 1] != DPU_END_WORD)
		return "a piece lacks the vendor's END";
	if (rig->verifier->limit_cycles > piece->limit_cycles)
		return "a piece takes longer for the verifier than the cutter says";
	if (rig_time(rig, piece->words, piece->n_words) > piece->cycles)
		return "a piece takes longer on the mock than the cutter says";
	return NULL;
}

static const char *check_call(struct rig *rig, const struct cut_call *call)
{
	bool first = call == rig->cut->calls,
	     last = call == rig->cut->calls + rig->cut->n_calls - 1;

	if (!call->work.n_words)
		return "a call is empty";
	if ((call->restore.n_words && (first || rig->request.fused)) ||
	    (call->save.n_words && (last || rig->request.fused)))
		return "a stub has no cut to serve";
	if (call->work.limit_cycles + call->save.limit_cycles > rig->request.limit ||
	    call->restore.limit_cycles > rig->request.limit)
		return "a call breaks the limit";
	return check_piece(rig, &call->restore)	     ?:
		       check_piece(rig, &call->work) ?:
						       check_piece(rig, &call->save);
}

const char *rig_check(struct rig *rig)
{
	struct dpu_region_rule *rule = rig->verifier->rule;
	const char *why = NULL;

	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		rule[r] = (struct dpu_region_rule){ rig->before.region[r].size,
						    rig->before.region[r].writable };
	rule[RIG_SPILL_REGION] = (struct dpu_region_rule){ rig->cut->spill_size, true };
	for (size_t k = 0; !why && k < rig->cut->n_calls; k++)
		why = check_call(rig, &rig->cut->calls[k]);
	if (why)
		return why;

	/* With one call there is only one schedule. */
	why = rig_run(rig, RIG_ALWAYS);
	if (why || rig->cut->n_calls == 1)
		return why;
	return rig_run(rig, RIG_NEVER) ?: rig_run(rig, RIG_RANDOM);
}

uint64_t rig_longest(const struct rig *rig)
{
	uint64_t longest = 0;

	for (size_t k = 0; k < rig->cut->n_calls; k++) {
		const struct cut_call *call = &rig->cut->calls[k];

		if (call->work.cycles + call->save.cycles > longest)
			longest = call->work.cycles + call->save.cycles;
		if (call->restore.cycles > longest)
			longest = call->restore.cycles;
	}
	return longest;
}
