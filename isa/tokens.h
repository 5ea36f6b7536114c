/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The queues of struct dpu_tokens. Giving and taking return a slot below DPU_TOKEN_SLOTS. */
#ifndef DPU_TOKENS_H
#define DPU_TOKENS_H

#include "isa/isa.h"

#define DPU_TOKEN_RING (DPU_MAX_TOKENS + 1u)

/* Removes the lowest engine from a mask that is not empty. */
static inline unsigned int dpu_next_engine(unsigned int *mask)
{
	unsigned int engine = __builtin_ctz(*mask);

	*mask &= *mask - 1;
	return engine;
}

static inline unsigned int dpu_token_queue(unsigned int from, unsigned int to)
{
	return from * (DPU_ENGINES - 1) + to - (to > from);
}

static inline unsigned int dpu_tokens_held(const struct dpu_tokens *t, unsigned int queue)
{
	return (uint16_t)(t->given[queue] - t->taken[queue]);
}

static inline unsigned int dpu_token_give(struct dpu_tokens *t, unsigned int queue)
{
	return queue * DPU_TOKEN_RING + t->given[queue]++ % DPU_TOKEN_RING;
}

static inline unsigned int dpu_token_take(struct dpu_tokens *t, unsigned int queue)
{
	return queue * DPU_TOKEN_RING + t->taken[queue]++ % DPU_TOKEN_RING;
}

#endif
