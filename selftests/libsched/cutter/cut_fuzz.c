// SPDX-License-Identifier: GPL-2.0-only
/* Every piece that the cutter emits passes the verifier, and together they give the same memory. */
#include <string.h>
#include <sys/param.h>

#include "selftests/harness/fuzz/code.h"
#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/random.h"
#include "selftests/harness/lib/stream.h"
#include "selftests/libsched/cutter/sim.h"

#define FILL_REGION 6
/* Beyond these the pieces are verified but not executed. */
#define MAX_CYCLES 60000
#define MAX_REGION (1 << 18)
#define MAX_CALLS 32

static struct code_input input;
static struct stream stream;

static struct {
	bool written[DPU_BANK_LINES];
	uint32_t lo, hi; /* covers the lines that are read before they are written */
} banks[DPU_MAX_BANKS];

static void note_run(void *ctx, uint32_t b, uint32_t line, uint32_t lines, bool write)
{
	(void)ctx;
	if (write) {
		memset(&banks[b].written[line], true, lines);
	} else if (memchr(&banks[b].written[line], false, lines)) {
		banks[b].lo = banks[b].hi ? MIN(banks[b].lo, line) : line;
		banks[b].hi = MAX(banks[b].hi, line + lines);
	}
}

/* Starts the stream with LOADs of what the input reads unwritten, so that it has one result. */
static void fill_banks(size_t n_words)
{
	const uint32_t line_bytes = stream.target.line_bytes;
	uint32_t *first[DPU_ENGINES] = { 0 };
	static struct dpu_walker walker;
	struct dpu_op op;

	memset(banks, 0, sizeof(banks));
	dpu_walker_init(&walker, &stream.target);
	for (size_t at = 0; !dpu_walk(&walker, input.words + at, n_words - at, &op);
	     at += op.words) {
		dpu_op_runs(&stream.target, &op, note_run, NULL);
		first[op.engine] = first[op.engine] ?: &input.words[at];
	}

	for (uint32_t b = 0; b < stream.target.banks; b++)
		for (uint32_t line = banks[b].lo; line < banks[b].hi; line += DPU_MAX_PIXELS)
			stream_put(&stream, INSN(LOAD, .bank_id = b, .bank_addr = line,
						 .reg_id = FILL_REGION, .ddr_addr = 1 + b,
						 .length = MIN(banks[b].hi - line, DPU_MAX_PIXELS),
						 .channel = line_bytes, .jump_read = line_bytes));

	/* The first instruction of each other engine waits for the last of them. */
	for (unsigned int e = DPU_ENGINE_LOAD + 1; stream.words && e < DPU_ENGINES; e++) {
		if (first[e] && !(*first[e] & dpu_with_tokens(0, TOKEN(LOAD), 0))) {
			*first[e] |= dpu_with_tokens(0, TOKEN(LOAD), 0);
			stream.code[stream.last] |= dpu_with_tokens(0, 0, 1u << e);
		}
	}
}

static bool verifies(struct sim *sim, const uint32_t *words, size_t n_words)
{
	return !n_words || !dpu_verify(sim->verifier, words, n_words);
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

	sim->verifier->rule[SIM_SPILL_REGION] = (struct dpu_region_rule){ cut->spill_size, true };
	for (const struct cut_call *call = cut->calls; call < cut->calls + cut->n_calls; call++) {
		FUZZ_ASSERT(verifies(sim, call->restore.words, call->restore.n_words));
		FUZZ_ASSERT(verifies(sim, call->work.words, call->work.n_words));
		FUZZ_ASSERT(verifies(sim, call->save.words, call->save.n_words));
	}
}

static struct sim *sim_for_input(void)
{
	static struct sim rigs[CODE_TARGETS];
	struct sim *sim = &rigs[input.target % CODE_TARGETS];

	if (!sim->verifier)
		sim_init(sim, code_fingerprint(input.target), stream.code, 0);
	sim->request.const_regions = input.read_only & ~(1u << FILL_REGION);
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
		fill_banks(n_words);
	memcpy(stream.code + stream.words, input.words, n_words * sizeof(uint32_t));
	sim->request.n_words = stream.words + n_words;
	if (valid) {
		FUZZ_ASSERT(verifies(sim, stream.code, sim->request.n_words));
		cycles = sim->verifier->plain_cycles;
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
