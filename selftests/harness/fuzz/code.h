/* SPDX-License-Identifier: GPL-2.0-only */
/* The input of the fuzzers that take an instruction stream. */
#ifndef SELFTESTS_FUZZ_CODE_H
#define SELFTESTS_FUZZ_CODE_H

#include "selftests/harness/netgen/netgen.h"

#define CODE_MAX_WORDS 2048
#define CODE_TARGETS (4 * NETGEN_SIZES)

struct code_input {
	uint8_t target;
	uint8_t fused; /* bit 0; for the cutter */
	uint8_t calls; /* roughly how many the cutter is to make */
	uint8_t read_only; /* a bit for each region */
	uint32_t region_size; /* for the verifier: region n has this shifted right by n */
	uint32_t words[CODE_MAX_WORDS];
};

#define CODE_HEADER offsetof(struct code_input, words)

/* Every size and instruction set, with the stock features and with all of them. */
static inline uint64_t code_fingerprint(unsigned int target)
{
	unsigned int isa = target / NETGEN_SIZES % 2;
	uint64_t extras = isa ? 0x28000000 : 0x1008000000;

	return netgen_fingerprint(target % NETGEN_SIZES, isa) |
	       (target % CODE_TARGETS >= CODE_TARGETS / 2 ? extras : 0);
}

/* Returns the number of words. What @data lacks of the header is zero. */
size_t code_read(struct code_input *input, const uint8_t *data, size_t size);

#endif
