// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include "libsched/error.h"
#include "tools/cli.h"
#include "tools/plan.h"

/* Longer than any stream, with room for the cutter's sums. */
#define NO_BOUND (1ULL << 60)

struct xmodel *must_read_model(const char *path)
{
	struct xmodel *model;

	if (xmodel_open(path, &model))
		fail(EXIT_FAILURE, "%s", error_get());
	return model;
}

double plan_piece_ns(const struct plan_settings *settings, const struct cut_piece *piece)
{
	if (!piece->n_words)
		return 0;
	return 1e3 * ((double)piece->cycles / settings->clock_mhz + settings->start_us);
}

int plan_make(const struct xmodel_dpu *dpu, const struct plan_settings *settings, struct plan *plan)
{
	struct cut_request request = {
		.fingerprint = dpu->fingerprint,
		.words = dpu->code.words,
		.n_words = dpu->code.n_words,
		.spill_region = XMODEL_REGIONS,
		.budget = NO_BOUND,
		.limit = NO_BOUND,
		.fused = settings->fused,
	};
	struct cut *whole;
	int err;

	for (unsigned int r = 0; r < XMODEL_REGIONS; r++) {
		if (!dpu->regions[r].roles)
			request.spill_region = r;
		if (dpu->regions[r].roles & XMODEL_CONST)
			request.const_regions |= 1U << r;
	}
	err = cut_stream(&request, &whole);
	if (err)
		return err;
	*plan = (struct plan){ .spill_region = request.spill_region,
			       .uncut_ns = plan_piece_ns(settings, &whole->calls->work) };
	cut_free(whole);

	request.budget = (uint64_t)settings->max_call_us * settings->clock_mhz;
	request.limit = (uint64_t)(settings->call_limit_us - 1) * settings->clock_mhz;
	err = cut_stream(&request, &plan->cut);
	for (size_t i = 0; !err && i < plan->cut->n_calls; i++) {
		const struct cut_call *call = &plan->cut->calls[i];
		double work = plan_piece_ns(settings, &call->work);

		plan->cut_ns += work;
		plan->worst_wait_ns =
			fmax(plan->worst_wait_ns, fmax(work + plan_piece_ns(settings, &call->save),
						       plan_piece_ns(settings, &call->restore)));
	}
	return err;
}
