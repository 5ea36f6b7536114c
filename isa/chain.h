/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Tokens for code in which nothing overlaps. Such code depends the least on how the hardware takes
 * tokens, so isa/writer.h and the tests write code this way.
 */
#ifndef DPU_CHAIN_H
#define DPU_CHAIN_H

#include "isa/isa.h"

/* Returns the token bit of the engine that runs the instruction which starts with @word0. */
static inline unsigned int dpu_own_token(const struct dpu_target *t, uint32_t word0)
{
	return 1u << dpu_format(t, word0 >> 28)->engine;
}

/* Makes the instruction at @insn wait for the earlier one at @before. */
static inline void dpu_wait_for(const struct dpu_target *t, uint32_t *insn, uint32_t *before)
{
	*before |= dpu_with_tokens(0, 0, dpu_own_token(t, *insn));
	*insn |= dpu_with_tokens(0, dpu_own_token(t, *before), 0);
}

static inline bool dpu_is_init(unsigned int opcode)
{
	return opcode == DPU_CONVINIT || opcode == DPU_ALUINIT || opcode == DPU_POOLINIT ||
	       opcode == DPU_DWINIT || opcode == DPU_ELEWINIT;
}

/* @last_work is the place of the latest instruction that is no INIT, counted from 1. */
struct dpu_chain {
	size_t last_work;
};

/*
 * Replaces the tokens of the instruction at @code[@at], so that it waits for all earlier work.
 * An INIT does no work, so it only takes its own engine's token.
 */
static inline void dpu_chain_add(const struct dpu_target *t, struct dpu_chain *chain,
				 uint32_t *code, size_t at)
{
	unsigned int opcode = code[at] >> 28, own = dpu_own_token(t, code[at]);

	code[at] = dpu_with_tokens(code[at], own, own);
	if (dpu_is_init(opcode))
		return;
	if (chain->last_work)
		dpu_wait_for(t, &code[at], &code[chain->last_work - 1]);
	chain->last_work = at + 1;
}

#endif
