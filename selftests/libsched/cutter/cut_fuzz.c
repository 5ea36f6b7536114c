// SPDX-License-Identifier: GPL-2.0-only
/* Every piece that the cutter emits passes the verifier, and together they give the same memory. */
#include <string.h>
#include <sys/param.h>

#include "selftests/harness/fuzz/code.h"
#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/random.h"
#include "selftests/harness/lib/stream.h"
#include "selftests/libsched/cutter/fill.h"
#include "selftests/libsched/cutter/sim.h"

/* Beyond these the pieces are verified but not executed. */
#define MAX_CYCLES 60000
#define MAX_REGION (1 << 18)
#define MAX_CALLS 32

static struct code_input input;
static struct stream stream;

static bool verifies(struct sim *sim, const uint32_t *words, size_t n_words)
{
	return !dpu_verify(sim->verifier, words, n_words);
}

static void allow_all_regions(struct sim *sim)
{
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		sim->verifier->rule[r] =
			(struct dpu_region_rule){ UINT32_MAX,
						  !(sim->request.const_regions >> r & 1) };
		sim->verifier->use[r] = (struct dpu_region_use){ 0 };
	}
}

/* Gives the job random bytes in what the verifier saw used. False if that is too much. */
static bool make_memory(struct sim *sim)
{
	uint64_t random = 0;

	host_job_fini(&sim->before);
	host_job_fini(&sim->after);
	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		size_t size = sim->verifier->use[r].hi;
		int8_t *data;

		if (size > MAX_REGION)
			return false;
		data = host_job_region(&sim->before, r, size, sim->verifier->rule[r].writable);
		for (size_t at = 0; at < size; at += sizeof(random)) {
			uint64_t bytes = random_next(&random);

			memcpy(data + at, &bytes, MIN(sizeof(bytes), size - at));
		}
	}
	return true;
}

static void verify_pieces(struct sim *sim)
{
	const struct cut *cut = sim->cut;

	sim->verifier->rule[cut->spill_region] =
		(struct dpu_region_rule){ cut->spill_offset + cut->spill_size, true };
	for (const struct cut_call *call = cut->calls; call < cut->calls + cut->n_calls; call++) {
		FUZZ_ASSERT(!sim_verify(sim, &call->restore));
		FUZZ_ASSERT(!sim_verify(sim, &call->work));
		FUZZ_ASSERT(!sim_verify(sim, &call->save));
	}
	for (size_t i = 0; i < cut->n_spans; i++) {
		struct cut_piece piece = sim_span_piece(sim, &cut->spans[i]);

		FUZZ_ASSERT(!sim_verify(sim, &piece));
	}
}

static struct sim *sim_for_input(void)
{
	static struct sim rigs[CODE_TARGETS];
	struct sim *sim = &rigs[input.target % CODE_TARGETS];

	if (!sim->verifier)
		sim_init(sim, code_fingerprint(input.target), stream.code, 0);
	sim->request.const_regions = input.read_only;
	sim->request.spill_offset = 0;
	sim->seed = input.region_size;
	return sim;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t n_words = code_read(&input, data, size);
	struct sim *sim = sim_for_input();
	uint64_t cycles = 0;
	const char *why;
	bool valid;
	int err;

	stream_init(&stream, sim->request.fingerprint);
	allow_all_regions(sim);
	valid = n_words && verifies(sim, input.words, n_words);
	if (valid)
		fill_banks(&stream, input.words, n_words);
	memcpy(stream.code + stream.words, input.words, n_words * sizeof(uint32_t));
	sim->request.n_words = stream.words + n_words;
	if (valid) {
		FUZZ_ASSERT(verifies(sim, stream.code, sim->request.n_words));
		cycles = sim->verifier->plain_cycles;
		sim->request.spill_offset = sim->verifier->use[SIM_SPILL_REGION].hi;
	}

	err = sim_cut(sim, cycles / (1 + input.calls % 16), input.fused & 1);
	if (err)
		fuzz_check_refusal(err);
	if (err || !valid)
		return 0;
	fuzz_accepted++;

	/* A stream with a race between its engines has no result to compare with. */
	if (cycles > MAX_CYCLES || sim->cut->n_calls > MAX_CALLS || !make_memory(sim) ||
	    sim_run_uncut(sim)) {
		verify_pieces(sim);
		return 0;
	}
	why = sim_check(sim);
	if (why)
		fuzz_fail(why);
	fuzz_checked++;
	return 0;
}
