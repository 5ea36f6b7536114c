// SPDX-License-Identifier: GPL-2.0-only
/* What the verifier accepts runs to its END, inside the ranges and the time that it reported. */
#include <stdlib.h>
#include <string.h>

#include "isa/verify.h"
#include "selftests/harness/fuzz/code.h"
#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/host.h"

#define REGION_SHIFT 32
/* Longer code is timed but not executed. */
#define MAX_CYCLES 30000
/* No contiguous transfer of that time is larger. The mock maps a strided one pixel by pixel. */
#define MAX_MAPPING (MAX_CYCLES * DPU_MAX_LINE_BYTES)

static struct dpu_verifier verifier;
static struct code_input input;

/* Each mapping is an allocation of its own, so that ASan sees a byte touched beside it. */
static void *map(void *ctx, uint64_t addr, size_t size, bool write)
{
	uint64_t region = addr >> REGION_SHIFT, offset = (uint32_t)addr;
	const struct dpu_region_use *use;

	(void)ctx;
	if (region == DPU_REGIONS) {
		FUZZ_ASSERT(!write && offset + size <= sizeof(input.words));
		return memcpy(malloc(size), (char *)input.words + offset, size);
	}
	FUZZ_ASSERT(region < DPU_REGIONS);
	use = &verifier.use[region];
	FUZZ_ASSERT(write ? use->written : use->read);
	FUZZ_ASSERT(offset >= use->lo && offset + size <= use->hi);
	return size <= MAX_MAPPING ? malloc(size) : NULL;
}

static void unmap(void *ctx, void *host, size_t size, bool write)
{
	(void)ctx;
	(void)size;
	(void)write;
	free(host);
}

static void check_use(const struct dpu_region_rule *rule, const struct dpu_region_use *use)
{
	FUZZ_ASSERT(use->lo <= use->hi && use->hi <= rule->size);
	FUZZ_ASSERT(rule->writable || !use->written);
	FUZZ_ASSERT(use->lo - use->masked_lo < DPU_MAX_OVERHANG);
	FUZZ_ASSERT(use->masked_hi - use->hi < DPU_MAX_OVERHANG);
}

/* A core keeps its banks and its INITs from one input to the next, as it does between clients. */
static void run(size_t n_words)
{
	static struct mock_core *cores[CODE_TARGETS];
	struct mock_core **core = &cores[input.target % CODE_TARGETS];
	bool execute = verifier.limit_cycles <= MAX_CYCLES;
	struct mock_start start = {
		.code = (uint64_t)DPU_REGIONS << REGION_SHIFT,
		.memory = { .map = map, .unmap = unmap },
		.transfer_cycles = dpu_costs_mock.transfer,
		/* Tokens that leave a race spoil only their owner's result. */
		.skip_hazards = true,
	};
	struct mock_result result;

	if (!*core)
		*core = host_core(code_fingerprint(input.target), 1);
	for (uint64_t r = 0; r < DPU_REGIONS; r++)
		start.base[r] = r << REGION_SHIFT;
	if ((execute ? mock_core_run : mock_core_time)(*core, &start, &result) != MOCK_OK)
		fuzz_fail(result.message);
	FUZZ_ASSERT(result.words == n_words);
	FUZZ_ASSERT(result.cycles >= verifier.plain_cycles);
	FUZZ_ASSERT(result.cycles <= verifier.limit_cycles);
	fuzz_checked += execute;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t n_words = code_read(&input, data, size), bytes = n_words * sizeof(uint32_t);
	uint32_t *exact = memcpy(malloc(bytes), input.words, bytes);
	struct dpu_target target;
	const char *refusal;

	FUZZ_ASSERT(!dpu_target_init(&target, code_fingerprint(input.target)));
	dpu_verifier_init(&verifier, &target);
	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		verifier.rule[r] = (struct dpu_region_rule){ input.region_size >> r,
							     !(input.read_only >> r & 1) };
	refusal = dpu_verify(&verifier, exact, n_words);
	free(exact);
	FUZZ_ASSERT(verifier.index <= n_words);
	if (refusal)
		return 0;

	fuzz_accepted++;
	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		check_use(&verifier.rule[r], &verifier.use[r]);
	run(n_words);
	return 0;
}
