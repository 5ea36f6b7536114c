// SPDX-License-Identifier: GPL-2.0-only
/* This file adapts the verifier to struct accelq_hw_ops. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "driver/dpu/code.h"
#include "driver/dpu/dpu.h"
#include "isa/verify.h"

static_assert(DPU_REGIONS == ACCELQ_MAX_REGIONS);
static_assert(DPU_WEIGHT_WORDS * 64 == ACCELQ_LINE_BITS);
static_assert(DPU_ALL_PARTS == ACCELQ_ALL_PARTS);
static_assert(DPU_MAX_OVERHANG <= ACCELQ_ALIGN);

static bool dpu_code_yield(void *ctx)
{
	cond_resched();
	return !fatal_signal_pending(current);
}

void *dpu_code_verifier_create(struct accelq_device *adev, const struct accelq_region *regions)
{
	struct dpu_verifier *v = kvmalloc(sizeof(*v), GFP_KERNEL_ACCOUNT);
	unsigned int r;

	if (!v)
		return NULL;

	dpu_verifier_init(v, &to_dpu(adev)->target);
	v->yield = dpu_code_yield;
	v->skip_plain = true;
	for (r = 0; r < DPU_REGIONS; r++) {
		v->rule[r].size = regions[r].size;
		v->rule[r].writable = regions[r].kind == ACCELQ_REGION_SCRATCH ||
				      regions[r].kind == ACCELQ_REGION_OUTPUT;
	}
	return v;
}

int dpu_code_verify(void *verifier, const void *code, size_t size, struct accelq_region *regions,
		    unsigned long *own, struct accelq_findings *found, struct accelq_reason *why)
{
	struct dpu_verifier *v = verifier;
	const char *refusal;
	unsigned int r;

	if (size % sizeof(u32))
		return accelq_refuse(
			why, -ENOEXEC,
			"the code has %zu bytes, which is not a whole number of 32-bit words",
			size);

	v->sight.own = (u64 *)own;
	refusal = dpu_verify(v, code, size / sizeof(u32));
	if (refusal)
		return accelq_refuse(why, -ENOEXEC, "instruction %u: %s", v->index, refusal);

	for (r = 0; r < DPU_REGIONS; r++) {
		regions[r].lo = v->use[r].lo;
		regions[r].hi = v->use[r].hi;
		regions[r].reach_lo = v->use[r].masked_lo;
		regions[r].written = v->use[r].written;
	}
	found->cycles = v->limit_cycles;
	found->parts = v->sight.parts | DPU_COMMON_PART;
	return 0;
}
