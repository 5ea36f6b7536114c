// SPDX-License-Identifier: MIT
#include "isa/shape.h"
#include "libsched/dpu/request.h"

/*
 * Says how well the end of a region suits the spill area, where 0 is not at all. A region with
 * inputs or outputs never does, since it may be a buffer of the user's whose next bytes are in use.
 * Constants suit it less than a workspace, because each core of a queue then needs a copy of them.
 */
static unsigned int suitability(const struct model_dpu *dpu, unsigned int r)
{
	const struct model_region *region = &dpu->regions[r];

	if (region->roles & (MODEL_INPUTS | MODEL_OUTPUTS) || region->size > CUT_MAX_SPILL_OFFSET)
		return 0;
	return (r < DPU_SHAPE_REGIONS ? 3 : 1) + (region->roles != MODEL_CONST);
}

struct cut_request dpu_cut_request(const struct model_dpu *dpu)
{
	struct cut_request request = {
		.fingerprint = dpu->fingerprint,
		.words = dpu->code.words,
		.n_words = dpu->code.n_words,
		.spill_region = MODEL_REGIONS,
	};
	unsigned int best = 0;

	for (unsigned int r = 0; r < MODEL_REGIONS; r++) {
		if (dpu->regions[r].roles & MODEL_CONST)
			request.const_regions |= 1U << r;
		if (suitability(dpu, r) > best) {
			best = suitability(dpu, r);
			request.spill_region = r;
			request.spill_offset = dpu->regions[r].size;
		}
	}
	return request;
}
