// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "libsched/dpu/cut/plan.h"
#include "libsched/base/error.h"

static int check_request(struct stream *s)
{
	const struct cut_request *request = s->request;
	const char *why = dpu_target_init(&s->target, request->fingerprint);

	if (why)
		return error_set(-ENOEXEC, "fingerprint 0x%016" PRIx64 " is not supported: %s",
				 request->fingerprint, why);
	if (request->spill_region >= DPU_REGIONS || request->spill_offset > CUT_MAX_SPILL_OFFSET)
		return error_set(
			-ENOEXEC,
			"the model has no memory region with room for the state that a preempted job saves");
	if (request->n_words > CUT_MAX_WORDS)
		return error_set(-EFBIG, "the code is too large: the limit is %d MiB",
				 CUT_MAX_WORDS >> 18);
	return 0;
}

static const uint32_t *place_piece(struct cut_piece *piece, const uint32_t *words,
				   const uint64_t cycles[CLOCKS])
{
	if (piece->n_words)
		*piece = (struct cut_piece){ words, piece->n_words, cycles[BUDGET], cycles[LIMIT] };
	return words + piece->n_words;
}

static void place_pieces(const struct plan *plan, struct cut *cut)
{
	const uint32_t *words = cut->words;

	for (size_t k = 0; k < cut->n_calls; k++) {
		words = place_piece(&cut->calls[k].restore, words, plan->calls[k].restore);
		words = place_piece(&cut->calls[k].work, words, plan->calls[k].work);
		words = place_piece(&cut->calls[k].save, words, plan->calls[k].save);
	}
}

static int check_limit(const struct cut *cut, uint64_t limit)
{
	uint64_t longest = 0;

	for (size_t k = 0; k < cut->n_calls; k++) {
		const struct cut_call *call = &cut->calls[k];
		uint64_t wait = call->work.limit_cycles + call->save.limit_cycles;

		if (wait > longest)
			longest = wait;
		if (call->restore.limit_cycles > longest)
			longest = call->restore.limit_cycles;
	}
	if (longest <= limit)
		return 0;
	return error_set(-E2BIG,
			 "the model cannot be cut finely enough: a call may take %" PRIu64
			 " cycles, and the device's limit is %" PRIu64
			 " cycles (set by call_limit_us in sysfs)",
			 longest, limit);
}

static int write_calls(struct stream *s, const struct plan *plan, struct cut *cut)
{
	int err;

	cut->uncut_cycles = s->cycles[BUDGET];
	cut->spill_region = s->request->spill_region;
	cut->spill_offset = s->request->spill_offset;
	cut->n_calls = plan->n_calls > 1 ? plan->n_calls : 1;
	cut->calls = calloc(cut->n_calls, sizeof(*cut->calls));
	if (!cut->calls)
		return cut_no_memory();
	if (cut->n_calls == 1) {
		cut->calls->work = (struct cut_piece){ s->request->words, s->request->n_words,
						       s->cycles[BUDGET], s->cycles[LIMIT] };
		return 0;
	}
	err = s->request->spans ? plan_spans(s, plan, cut) : 0;
	err = err ?: plan_emit(s, plan, cut);
	if (!err)
		place_pieces(plan, cut);
	return err;
}

static int make_cut(struct stream *s, struct cut *cut)
{
	const struct cut_request *request = s->request;
	int err = check_request(s) ?: stream_scan(s);
	struct plan plan = { 0 };

	if (!err && s->n_insns > 1 &&
	    (s->cycles[BUDGET] > request->budget || s->cycles[LIMIT] > request->limit))
		err = stream_find_live_lines(s) ?: plan_choose(s, &plan);
	if (!err)
		err = write_calls(s, &plan, cut) ?: check_limit(cut, request->limit);

	free(plan.calls);
	free(s->insns);
	free(s->transfers);
	free(s->changes);
	free(s->ops);
	return err;
}

int cut_stream(const struct cut_request *request, struct cut **result)
{
	struct stream *s = calloc(1, sizeof(*s));
	struct cut *cut = calloc(1, sizeof(*cut));
	int err;

	if (s && cut) {
		s->request = request;
		err = make_cut(s, cut);
	} else {
		err = cut_no_memory();
	}
	free(s);
	if (err)
		cut_free(cut);
	else
		*result = cut;
	return err;
}

void cut_free(struct cut *cut)
{
	if (!cut)
		return;
	for (size_t i = 0; i < cut->n_spans; i++)
		free(cut->spans[i].words);
	free(cut->spans);
	free(cut->calls);
	free(cut->words);
	free(cut);
}
