// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The DPU has no bounds registers, but its code has no branches and no computed addresses, so one
 * pass over it knows every access. The walker judges instructions and order.c tokens. This adds
 * what depends on the client's memory, and leaves the core as the next start expects to find it.
 */
#include "isa/verify.h"

void dpu_verifier_init(struct dpu_verifier *v, const struct dpu_target *target)
{
	for (unsigned int i = 0; i < DPU_REGIONS; i++) {
		v->rule[i] = (struct dpu_region_rule){ 0 };
		v->use[i] = (struct dpu_region_use){ 0 };
	}
	v->sight.own = NULL;
	v->sight.parts = 0;
	v->yield = NULL;
	v->yield_ctx = NULL;
	v->skip_plain = false;
	v->until_yield = DPU_VERIFY_YIELD_INSNS;
	v->target = *target;
}

static void note_use(struct dpu_region_use *use, const struct dpu_ddr_range *range)
{
	bool first = !use->read && !use->written;

	if (first || range->lo < use->lo)
		use->lo = range->lo;
	if (range->hi > use->hi)
		use->hi = range->hi;
	if (first || range->masked_lo < use->masked_lo)
		use->masked_lo = range->masked_lo;
	if (range->masked_hi > use->masked_hi)
		use->masked_hi = range->masked_hi;
	if (range->write)
		use->written = true;
	else
		use->read = true;
}

static const char *check_access(struct dpu_verifier *v)
{
	const struct dpu_region_rule *rule;
	struct dpu_ddr_range range;

	if (!dpu_op_ddr(&v->op, &range))
		return NULL;
	rule = &v->rule[range.region];
	if (!rule->size)
		return "it uses a region that the program does not have";
	if (range.write && !rule->writable)
		return "SAVE writes to a read-only region";
	if (range.hi > rule->size)
		return range.write ? "SAVE writes outside its region" :
				     "LOAD reads outside its region";
	note_use(&v->use[range.region], &range);
	return NULL;
}

static const char *check_insn(struct dpu_verifier *v, const uint32_t *code, size_t words)
{
	const char *err = dpu_walk(&v->walker, code, words, &v->op);

	if (err)
		return err;
	if (v->op.kind == DPU_OP_END) {
		/* Whether silicon honours other tokens on END is unknown. */
		if (code[0] != DPU_END_WORD)
			return "END carries tokens other than its engine's own";
		if (words > 1)
			return "code follows END";
	}
	err = check_access(v);
	if (!err)
		err = dpu_order_add(&v->order, &v->op);
	if (err)
		return err;
	if (v->sight.own)
		dpu_sight_add(&v->sight, &v->target, &v->op, &v->order);
	if (!v->skip_plain)
		dpu_timeline_add(&v->plain, &v->op);
	dpu_timeline_add(&v->limit, &v->op);
	return NULL;
}

/* The count runs on across starts, so that many short ones yield as often as one long one. */
static bool may_go_on(struct dpu_verifier *v)
{
	if (--v->until_yield)
		return true;
	v->until_yield = DPU_VERIFY_YIELD_INSNS;
	return !v->yield || v->yield(v->yield_ctx);
}

const char *dpu_verify(struct dpu_verifier *v, const uint32_t *code, size_t words)
{
	const char *err;

	v->index = 0;
	/* Instruction numbers have 32 bits; cycles, at most 2^36 each, must add up in 64. */
	if (words >> 28)
		return "the code is longer than 1 GiB";
	dpu_walker_init(&v->walker, &v->target);
	dpu_order_reset(&v->order);
	v->sight.head = 0;
	v->sight.tail = 0;
	dpu_timeline_reset(&v->plain, &dpu_costs_plain);
	dpu_timeline_reset(&v->limit, &dpu_costs_limit);

	for (;; v->index++) {
		if (!may_go_on(v))
			return "verification was interrupted";
		err = check_insn(v, code, words);
		if (err)
			return err;
		if (v->op.kind == DPU_OP_END)
			break;
		code += v->op.words;
		words -= v->op.words;
	}
	err = dpu_order_finish(&v->order);
	if (err)
		return err;

	v->index++;
	v->plain_cycles = dpu_timeline_end(&v->plain);
	v->limit_cycles = dpu_timeline_end(&v->limit);
	return NULL;
}
