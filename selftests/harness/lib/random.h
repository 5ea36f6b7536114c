/* SPDX-License-Identifier: MIT */
/* Seeded choices. A state is any number, and belongs to one thread. */
#ifndef SELFTESTS_RANDOM_H
#define SELFTESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* SplitMix64, so that neighbouring seeds give unrelated sequences. */
static inline uint64_t random_next(uint64_t *state)
{
	uint64_t x = *state += 0x9e3779b97f4a7c15u;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
	x = (x ^ x >> 27) * 0x94d049bb133111ebu;
	return x ^ x >> 31;
}

static inline uint32_t random_below(uint64_t *state, uint32_t n)
{
	return (random_next(state) >> 32) * n >> 32;
}

static inline bool random_one_in(uint64_t *state, uint32_t n)
{
	return !random_below(state, n);
}

/* A replacement for @old that is likely to sit at an edge. The caller drops the bits it lacks. */
static inline uint64_t random_edge(uint64_t *state, uint64_t old, unsigned int bits)
{
	uint64_t power = (uint64_t)1 << random_below(state, bits);

	switch (random_below(state, 6)) {
	case 0:
		return random_below(state, 4);
	case 1:
		return old + random_below(state, 9) - 4;
	case 2:
		return old ^ power;
	case 3:
		return power - random_below(state, 2);
	case 4:
		return ~(uint64_t)random_below(state, 4);
	default:
		return random_next(state) & (2 * power - 1);
	}
}

#endif
