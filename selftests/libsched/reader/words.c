// SPDX-License-Identifier: GPL-2.0-only
/*
 * The mutator of ELF files. They are tables of words at fixed places, which a change of the file's
 * length would spoil all at once.
 */
#include <string.h>

#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/random.h"

/* Generated files have the kernel's tables at the start, and those of the sections at the end. */
#define TABLE_BYTES 1024

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	uint64_t random = seed;
	uint32_t word;
	size_t at;

	size = fuzz_recall(&random, data, size, max_size);
	if (size < TABLE_BYTES + sizeof(word) || random_one_in(&random, 8))
		return LLVMFuzzerMutate(data, size, max_size);

	at = random_below(&random, random_one_in(&random, 3) ? size - 3 : TABLE_BYTES);
	if (at < TABLE_BYTES && random_one_in(&random, 3))
		at = size - sizeof(word) - at;
	memcpy(&word, data + at, sizeof(word));
	word = random_edge(&random, word, 32);
	memcpy(data + at, &word, sizeof(word));
	return size;
}
