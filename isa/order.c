// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Judges tokens, and keeps a vector clock of what they put in order. */
#include "isa/isa.h"
#include "isa/private.h"
#include "isa/tokens.h"

void dpu_order_reset(struct dpu_order *o)
{
	o->count = 0;
	o->tokens = (struct dpu_tokens){ 0 };
	for (unsigned int e = 0; e < DPU_ENGINES; e++) {
		o->seen[e] = (struct dpu_seen){ 0 };
		o->last_work[e] = 0;
		o->locked[e] = false;
	}
}

/*
 * Outside its engine's own token an instruction is ordered after nothing, and neither END nor a
 * token given later would wait for it.
 */
static const char *pass_own_token(struct dpu_order *o, const struct dpu_op *op, bool matters)
{
	unsigned int own = 1u << op->engine;
	bool *locked = &o->locked[op->engine];

	if (op->dpdon & own) {
		if (*locked)
			return "it takes its engine's own token, which was not returned";
		*locked = true;
	}
	if (!*locked && op->dpdby & own)
		return "it returns its engine's own token, which was not taken";
	if (!*locked && matters)
		return "it runs without its engine's own token";
	if (op->dpdby & own)
		*locked = false;
	return NULL;
}

const char *dpu_order_add(struct dpu_order *o, const struct dpu_op *op)
{
	unsigned int others = ~(1u << op->engine);
	unsigned int takes = op->dpdon & others, gives = op->dpdby & others;
	bool matters = op->kind != DPU_OP_INIT || takes || gives;
	struct dpu_seen *seen = &o->seen[op->engine];
	const char *err = pass_own_token(o, op, matters);

	if (err)
		return err;
	seen->insn[op->engine] = ++o->count;
	if (matters)
		o->last_work[op->engine] = o->count;

	while (takes) {
		unsigned int queue = dpu_token_queue(dpu_next_engine(&takes), op->engine);
		const struct dpu_seen *giver;

		if (!dpu_tokens_held(&o->tokens, queue))
			return "it waits for a token that was not given before it";
		giver = &o->carried[dpu_token_take(&o->tokens, queue)];
		for (unsigned int e = 0; e < DPU_ENGINES; e++)
			seen->insn[e] = dpu_max(seen->insn[e], giver->insn[e]);
	}
	while (gives) {
		unsigned int queue = dpu_token_queue(op->engine, dpu_next_engine(&gives));

		if (dpu_tokens_held(&o->tokens, queue) == DPU_MAX_TOKENS)
			return "more than 511 tokens are outstanding";
		o->carried[dpu_token_give(&o->tokens, queue)] = *seen;
	}
	return NULL;
}

const char *dpu_order_finish(const struct dpu_order *o)
{
	for (unsigned int queue = 0; queue < DPU_COUNT(o->tokens.given); queue++)
		if (dpu_tokens_held(&o->tokens, queue))
			return "tokens are left over at END";
	for (unsigned int e = 0; e < DPU_ENGINES; e++) {
		if (o->locked[e])
			return "an engine's own token is still taken at END";
		if (o->seen[DPU_ENGINE_SAVE].insn[e] < o->last_work[e])
			return "END does not wait for all work";
	}
	return NULL;
}
