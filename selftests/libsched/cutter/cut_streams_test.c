// SPDX-License-Identifier: GPL-2.0-only
/* The cutter on streams that no compiler would write. */
#include <errno.h>

#include "libsched/dpu/request.h"
#include "selftests/harness/lib/stream.h"
#include "selftests/harness/netgen/netgen.h"
#include "selftests/libsched/cutter/fill.h"
#include "selftests/libsched/cutter/sim.h"
#include "selftests/harness/lib/refused.h"

#define TIMEOUT 600
#define REGION_SIZE (1 << 16)
#define WORKSPACE 1
#define BIT(n) (1u << (n))

FIXTURE(streams)
{
	struct stream stream;
	unsigned int seed;
	struct sim sim;
};

FIXTURE_SETUP(streams)
{
	(void)_metadata;
	stream_init(&self->stream, NETGEN_B4096);
}

FIXTURE_TEARDOWN(streams)
{
	sim_fini(&self->sim);
}

static uint32_t below(FIXTURE_DATA(streams) * s, uint32_t n)
{
	return rand_r(&s->seed) % n;
}

/* Every instruction waits for the one before it, so there is no hazard. */
static void add(FIXTURE_DATA(streams) * s, struct dpu_insn insn)
{
	struct stream *stream = &s->stream;
	unsigned int own = BIT(dpu_format(&stream->target, insn.opcode)->engine);
	uint32_t *before = &stream->code[stream->last];
	bool same_engine = *before & dpu_with_tokens(0, 0, own);

	if (!stream->words) {
		stream_put(stream, &insn);
	} else if (same_engine && below(s, 2)) {
		/* The two share one turn of their engine's own token. */
		*before &= ~dpu_with_tokens(0, 0, own);
		insn.dpdby = own;
		stream_raw(stream, &insn);
	} else {
		stream_then(stream, &insn);
	}
}

/* @lines whole lines, side by side in DDR and @step apart in the bank. */
static struct dpu_insn transfer(FIXTURE_DATA(streams) * s, unsigned int opcode, unsigned int bank,
				unsigned int lines, unsigned int step)
{
	return (struct dpu_insn){
		.opcode = opcode,
		.bank_id = bank,
		.reg_id = WORKSPACE,
		.length = lines,
		.channel = s->stream.target.line_bytes,
		.jump_read = opcode == DPU_LOAD ? s->stream.target.line_bytes : step,
		.jump_write = opcode == DPU_LOAD ? step : s->stream.target.line_bytes,
	};
}

/* Adds END, and gives the stream constants and a workspace of random bytes. */
static void finish(FIXTURE_DATA(streams) * s)
{
	stream_end(&s->stream);
	sim_fini(&s->sim);
	sim_init(&s->sim, s->stream.target.fingerprint, s->stream.code, s->stream.words);
	for (unsigned int r = 0; r <= WORKSPACE; r++) {
		int8_t *data = host_job_region(&s->sim.before, r, REGION_SIZE, r == WORKSPACE);

		for (size_t i = 0; i < REGION_SIZE; i++)
			data[i] = (int8_t)below(s, 256);
	}
}

static void fill_bank(FIXTURE_DATA(streams) * s, unsigned int bank, unsigned int region)
{
	struct dpu_insn load = transfer(s, DPU_LOAD, bank, DPU_MAX_PIXELS, 1);

	load.reg_id = region;
	for (; load.bank_addr < DPU_BANK_LINES; load.bank_addr += DPU_MAX_PIXELS) {
		load.ddr_addr = below(s, REGION_SIZE / 2);
		add(s, load);
	}
}

/* Near the end of the bank, so that transfers meet each other and wrap round. */
static uint32_t random_line(FIXTURE_DATA(streams) * s)
{
	return (DPU_BANK_LINES - 200 + below(s, 300)) % DPU_BANK_LINES;
}

static void add_random_transfer(FIXTURE_DATA(streams) * s, unsigned int opcode, unsigned int bank)
{
	const unsigned int line_bytes = s->stream.target.line_bytes, lines = 1 + below(s, 4);
	unsigned int step = below(s, 8) ? lines + below(s, 3) : 1 + below(s, 90);
	/* Some go round the bank, and end just short of where they began. */
	struct dpu_insn insn = below(s, 16) ? transfer(s, opcode, bank, 1 + below(s, 60), step) :
					      transfer(s, opcode, bank, 59, 35);
	uint32_t *ddr_step = opcode == DPU_LOAD ? &insn.jump_read : &insn.jump_write;

	insn.bank_addr = random_line(s);
	insn.channel = lines * line_bytes - (below(s, 2) ? below(s, line_bytes) : 0);
	insn.ddr_addr = below(s, REGION_SIZE / 2);
	*ddr_step = below(s, 2) ? insn.channel : 1 + below(s, 100);
	if (opcode == DPU_LOAD)
		insn.reg_id = below(s, 2);

	if (!below(s, 10)) {
		insn.broadcast = 7;
		insn.const_en = 1;
		insn.const_value = below(s, 256);
	} else if (bank < s->stream.target.image_banks && insn.channel > 4 && !below(s, 4)) {
		insn.pad_start = below(s, 2);
		insn.pad_end = lines * line_bytes - insn.channel + below(s, 2);
	}
	add(s, insn);
}

static void add_conv_init(FIXTURE_DATA(streams) * s)
{
	add(s, (struct dpu_insn){ .opcode = DPU_CONVINIT,
				  .jump_read = 1 + below(s, 3),
				  .jump_write = 1 + below(s, 5),
				  .shift_cut = 8 + below(s, 2) });
}

static void add_conv(FIXTURE_DATA(streams) * s, unsigned int length)
{
	add(s, (struct dpu_insn){ .opcode = DPU_CONV,
				  .bank_id_in = below(s, 2),
				  .bank_addr_in = random_line(s),
				  .bank_id_out = s->stream.target.rows,
				  .bank_addr_out = random_line(s),
				  .bank_addr_weights = random_line(s),
				  .length = length });
}

/* With a transfer between the operands, where no cut may fall. */
static void add_elew(FIXTURE_DATA(streams) * s)
{
	for (unsigned int id = 0; id < 2; id++) {
		add(s, (struct dpu_insn){ .opcode = DPU_ELEWINIT,
					  .id = id,
					  .bank_id_in = id ? s->stream.target.rows : 1,
					  .bank_addr_in = random_line(s),
					  .jump_read = 1 + below(s, 2),
					  .shift_read = 1 });
		add_random_transfer(s, DPU_LOAD, 1);
	}
	add(s, (struct dpu_insn){ .opcode = DPU_ELEW,
				  .num = 2,
				  .bank_addr_out = random_line(s),
				  .jump_write = 1 + below(s, 3),
				  .length = 1 + below(s, 200) });
}

/* Fills the banks that it uses, so that results do not depend on what they held before. */
static void make_random_stream(FIXTURE_DATA(streams) * s, unsigned int seed)
{
	unsigned int images[3] = { 0, 1 };

	s->seed = seed;
	stream_init(&s->stream, netgen_fingerprint(seed % NETGEN_SIZES, seed / NETGEN_SIZES % 2));
	images[2] = s->stream.target.rows;
	for (unsigned int i = 0; i < 3; i++)
		fill_bank(s, images[i], WORKSPACE);
	for (unsigned int bank = s->stream.target.weight_bank; bank < s->stream.target.banks;
	     bank++)
		fill_bank(s, bank, 0);
	add_conv_init(s);

	for (int i = 0; i < 400; i++) {
		unsigned int choice = below(s, 16);

		if (choice < 4)
			add_random_transfer(s, DPU_LOAD, images[below(s, 3)]);
		else if (choice < 9)
			add_random_transfer(s, DPU_SAVE, images[below(s, 3)]);
		else if (choice < 12)
			add_conv(s, 1 + below(s, 200));
		else if (choice < 14)
			add_elew(s);
		else if (choice < 15)
			add_conv_init(s);
		else if (seed % 3 == 0)
			add_random_transfer(s, DPU_LOAD, s->stream.target.weight_bank);
	}
	add_random_transfer(s, DPU_SAVE, 0);
	finish(s);
}

TEST_F_TIMEOUT(streams, random_ones_leave_the_same_memory, TIMEOUT)
{
	struct sim *sim = &self->sim;

	for (unsigned int seed = 0; seed < 96; seed++) {
		const char *why;

		make_random_stream(self, seed);
		why = sim_run_uncut(sim);
		for (int fused = 0; !why && fused < 2; fused++)
			why = sim_cut(sim, 500 + below(self, 8000), fused) ? error_get() :
									     sim_check(sim);
		ASSERT_FALSE(why)
		TH_LOG("seed %u: %s", seed, why);
		ASSERT_GT(sim->cut->n_calls, 1u);
	}
}

TEST_F_TIMEOUT(streams, a_corrupted_one_is_refused_or_cut_into_valid_pieces, TIMEOUT)
{
	struct sim *sim = &self->sim;
	unsigned int accepted = 0, refused = 0;

	make_random_stream(self, 15);
	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		sim->verifier->rule[r] = (struct dpu_region_rule){ UINT32_MAX, true };
	for (int round = 0; round < 1000; round++) {
		uint32_t *word = &self->stream.code[below(self, self->stream.words)];
		uint32_t flip = BIT(below(self, 32));

		*word ^= flip;
		refused += !!sim_cut(sim, 4000, round % 2);
		accepted += !!sim->cut;
		for (size_t k = 0; sim->cut && k < sim->cut->n_calls; k++) {
			const struct cut_piece *work = &sim->cut->calls[k].work;

			ASSERT_FALSE(dpu_verify(sim->verifier, work->words, work->n_words));
		}
		*word ^= flip;
	}
	EXPECT_GT(accepted, 0u);
	EXPECT_GT(refused, 0u);
}

TEST_F(streams, one_that_fits_is_the_vendors_own)
{
	struct sim *sim = &self->sim;
	uint64_t cycles;

	make_random_stream(self, 1);
	ASSERT_EQ(0, sim_cut(sim, UINT64_MAX, false));
	cycles = sim->cut->calls->work.cycles;
	ASSERT_EQ(0, sim_cut(sim, cycles, true));
	ASSERT_EQ(1u, sim->cut->n_calls);
	EXPECT_TRUE(sim->cut->calls->work.words == self->stream.code);
	EXPECT_EQ(self->stream.words, sim->cut->calls->work.n_words);
	EXPECT_EQ(0u, sim->cut->spill_size);
	ASSERT_EQ(0, sim_cut(sim, cycles - 1, false));
	EXPECT_EQ(2u, sim->cut->n_calls);
}

TEST_F(streams, the_limit_holds_whatever_the_budget)
{
	struct sim *sim = &self->sim;

	make_random_stream(self, 1);
	ASSERT_FALSE(sim_run_uncut(sim));
	sim->request.limit = 50000;
	ASSERT_EQ(0, sim_cut(sim, UINT64_MAX, false));
	EXPECT_GT(sim->cut->n_calls, 2u);
	EXPECT_FALSE(sim_check(sim));

	sim->request.limit = 1000;
	REFUSED(sim_cut(sim, 1000, false), -E2BIG, "cannot be cut finely enough");
}

/* Ends the stream so that the only cut leaves the first 1000 lines of @bank live. */
static const struct cut_call *cut_while_live(FIXTURE_DATA(streams) * s, unsigned int bank)
{
	struct dpu_insn wait = transfer(s, DPU_LOAD, 3, DPU_MAX_PIXELS, 1);
	struct dpu_insn use = transfer(s, DPU_SAVE, bank, 1000, 1);

	wait.channel = 8 * s->stream.target.line_bytes;
	wait.reg_id = 0;
	use.ddr_addr = REGION_SIZE / 2;
	add(s, wait);
	add(s, wait);
	add(s, use);
	finish(s);
	if (sim_run_uncut(&s->sim) || sim_cut(&s->sim, 14000, false) || sim_check(&s->sim) ||
	    s->sim.cut->n_calls != 2)
		return NULL;
	return s->sim.cut->calls;
}

TEST_F(streams, only_what_ddr_lacks_is_spilled)
{
	const struct cut_call *calls;

	stream_init(&self->stream, NETGEN_B4096);
	add(self, transfer(self, DPU_LOAD, 0, 1000, 1));
	calls = cut_while_live(self, 0);
	ASSERT_TRUE(calls);
	EXPECT_EQ(0u, calls[0].save.n_words);

	/* The source of the LOAD is overwritten. */
	stream_init(&self->stream, NETGEN_B4096);
	add(self, transfer(self, DPU_LOAD, 0, 1000, 1));
	add(self, transfer(self, DPU_SAVE, 0, 500, 1));
	calls = cut_while_live(self, 0);
	ASSERT_TRUE(calls);
	/* The lines that did it are in DDR; the rest, and the first line of the area, are not. */
	EXPECT_EQ(501u * 16, self->sim.cut->spill_size);

	/* What is not read again is neither spilled nor reloaded. */
	stream_init(&self->stream, NETGEN_B4096);
	add(self, transfer(self, DPU_LOAD, 0, 1000, 1));
	add(self, transfer(self, DPU_LOAD, 1, 1000, 1));
	add(self, transfer(self, DPU_LOAD, 0, 1024, 1));
	calls = cut_while_live(self, 0);
	ASSERT_TRUE(calls);
	EXPECT_LT(calls[1].restore.cycles, 1024u);
}

/* Loads every line of the image banks, and much later saves a part of each. */
static void make_full_banks(FIXTURE_DATA(streams) * s, uint64_t fingerprint)
{
	const uint32_t lines = 512;

	stream_init(&s->stream, fingerprint);
	for (int save = 0; save < 2; save++) {
		for (uint32_t n = 0; n < s->stream.target.image_banks * DPU_BANK_LINES / lines;
		     n++) {
			struct dpu_insn insn = transfer(s, save ? DPU_SAVE : DPU_LOAD,
							n * lines / DPU_BANK_LINES, lines, 1);

			insn.bank_addr = n * lines % DPU_BANK_LINES;
			insn.reg_id = save ? WORKSPACE : 0;
			insn.ddr_addr = n * lines;
			/* One byte of each line keeps the SAVEs apart in the workspace. */
			if (save) {
				insn.channel = 1;
				insn.jump_write = 1;
			}
			add(s, insn);
		}
		/* These take so long that cuts must fall among them. */
		for (int i = 0; !save && i < 400; i++) {
			struct dpu_insn wait =
				transfer(s, DPU_LOAD, s->stream.target.bias_bank, 1, 1);

			wait.channel = 200 * s->stream.target.line_bytes;
			add(s, wait);
		}
	}
	finish(s);
}

TEST_F_TIMEOUT(streams, one_that_leaves_no_image_line_free_is_cut_too, TIMEOUT)
{
	struct sim *sim = &self->sim;

	for (unsigned int isa = 0; isa < 2; isa++) {
		make_full_banks(self, netgen_fingerprint(0, isa));
		ASSERT_FALSE(sim_run_uncut(sim));
		for (int fused = 0; fused < 2; fused++) {
			ASSERT_EQ(0, sim_cut(sim, 40000, fused));
			EXPECT_LE(sim_longest(sim), 40000u);
			EXPECT_FALSE(sim_check(sim));
		}
	}
}

/* Pairs of SAVEs share one lock and two ports, with so much between them that cuts fall there. */
TEST_F(streams, a_split_pair_of_saves_uses_one_port)
{
	struct stream *stream = &self->stream;
	struct sim *sim = &self->sim;

	for (unsigned int isa = 0; isa < 2; isa++) {
		struct dpu_insn save;

		stream_init(stream, netgen_fingerprint(NETGEN_SIZES - 1, isa));
		stream_put(stream, INSN(LOAD, .length = 512, .channel = 16, .jump_read = 16));
		stream_put(stream, INSN(LOAD, .dpdby = TOKEN(MISC), .bank_id = 1));
		stream_put(stream, INSN(ELEWINIT, .jump_read = 1));
		stream_put(stream, INSN(ELEW, .dpdon = TOKEN(LOAD), .dpdby = TOKEN(SAVE),
					.bank_id_out = 8, .length = 512));
		save = transfer(self, DPU_SAVE, 8, 512, 1);
		for (unsigned int n = 0; n < 6; n++, save.ddr_addr += 512 * 16) {
			save.hp_id = n % 2;
			save.dpdon = (n % 2 ? 0 : TOKEN(SAVE)) | (n ? 0 : TOKEN(MISC));
			save.dpdby = n % 2 ? TOKEN(SAVE) : 0;
			stream_raw(stream, &save);
		}
		finish(self);
		ASSERT_FALSE(sim_run_uncut(sim));
		for (int fused = 0; fused < 2; fused++) {
			ASSERT_EQ(0, sim_cut(sim, fused ? 1500 : 1000, fused));
			ASSERT_TRUE(sim->vendor_shapes);
			EXPECT_GE(sim->cut->n_calls, 6u);
			EXPECT_FALSE(sim_check(sim));
		}
	}
}

/* The verifier is right that END must wait for an INIT that takes a token, so none may be given. */
TEST_F(streams, the_fuzzers_filling_keeps_a_stream_with_unused_inits_valid)
{
	static struct stream code;
	struct stream *both = &self->stream;
	struct sim *sim = &self->sim;

	stream_init(&code, NETGEN_B4096);
	stream_put(&code, INSN(CONVINIT));
	stream_raw(&code, INSN(ALUINIT));
	stream_put(&code, INSN(SAVE, .reg_id = WORKSPACE, .bank_id = 5, .length = 3));
	stream_end(&code);
	sim_init(sim, NETGEN_B4096, both->code, 0);
	for (unsigned int r = 0; r <= WORKSPACE; r++)
		sim->verifier->rule[r] = (struct dpu_region_rule){ REGION_SIZE, true };
	ASSERT_FALSE(dpu_verify(sim->verifier, code.code, code.words));

	fill_banks(both, code.code, code.words);
	ASSERT_GT(both->words, 0u);
	memcpy(both->code + both->words, code.code, code.words * sizeof(*code.code));
	EXPECT_FALSE(dpu_verify(sim->verifier, both->code, both->words + code.words));
}

TEST_F(streams, an_invalid_one_is_refused_by_cause)
{
	struct sim *sim = &self->sim;

	stream_init(&self->stream, NETGEN_B4096);
	add(self, transfer(self, DPU_LOAD, 0, 10, 1));
	add(self, transfer(self, DPU_SAVE, 0, 10, 1));
	finish(self);
	ASSERT_EQ(0, sim_cut(sim, 1000, false));

	sim->request.n_words = self->stream.words - 1;
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "at instruction 2: the code has no END");
	sim->request.n_words = self->stream.words + 1;
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "code follows END");
	sim->request.n_words = CUT_MAX_WORDS + 1;
	REFUSED(sim_cut(sim, 1000, false), -EFBIG, "the limit is 64 MiB");
	sim->request.n_words = self->stream.words;

	sim->request.const_regions = BIT(WORKSPACE);
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "writes the constant region 1");
	sim->request.spill_region = WORKSPACE;
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "uses region 1, which the model lacks");
	sim->request.spill_offset = 10 * 16 - 1;
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC,
		"instruction 0: LOAD reads outside its region");
	sim->request.spill_region = DPU_REGIONS;
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "no memory region with room");
	sim->request.spill_region = SIM_SPILL_REGION;

	self->stream.code[0] = dpu_with_tokens(self->stream.code[0], 1, 1);
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "a token that was not given");
	sim->request.fingerprint = 0;
	REFUSED(sim_cut(sim, 1000, false), -ENOEXEC, "fingerprint 0x0000000000000000");
}

TEST(the_spill_area_gets_a_low_base_and_shares_it_with_no_tensor)
{
	enum {
		C = MODEL_CONST,
		W = MODEL_WORKSPACE,
		I = MODEL_INPUTS,
		O = MODEL_OUTPUTS
	};
	static const struct {
		unsigned int roles[MODEL_REGIONS], region;
	} layouts[] = {
		{ { C, W, I, O }, 1 },
		{ { C, 0, I, O }, 1 },
		{ { C, W | I | O }, 2 },
		{ { C, W | I, I, O }, 0 },
		{ { I, O, C, C, W }, 2 },
		{ { I, I, I, O }, 4 },
		{ { I, I, I, I, O, O, O, O }, MODEL_REGIONS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		unsigned int region = layouts[i].region;
		struct model_dpu dpu = { 0 };
		struct cut_request request;

		for (unsigned int r = 0; r < MODEL_REGIONS; r++) {
			dpu.regions[r].roles = layouts[i].roles[r];
			dpu.regions[r].size = layouts[i].roles[r] ? 100 + r : 0;
		}
		request = dpu_cut_request(&dpu);
		ASSERT_EQ(region, request.spill_region);
		if (region == MODEL_REGIONS)
			continue;
		EXPECT_EQ(dpu.regions[region].size, request.spill_offset);

		/* No instruction could reach behind the largest region. */
		dpu.regions[region].size = 512 << 20;
		EXPECT_NE(region, dpu_cut_request(&dpu).spill_region);
	}
}

/* Every line has a LOAD of its own and stays live, so each cut would repeat all of them. */
TEST_F_TIMEOUT(streams, one_that_is_made_to_be_slow_is_refused, TIMEOUT)
{
	const unsigned int lines = 16 * DPU_BANK_LINES;
	uint32_t *code = calloc((size_t)2 * lines + 1, DPU_MAX_INSN_WORDS * sizeof(*code));
	struct stream *stream = &self->stream;
	size_t words = 0;

	for (unsigned int i = 0; i < 2 * lines; i++) {
		struct dpu_insn insn = transfer(self, DPU_SAVE, i % 16, DPU_MAX_PIXELS, 1);

		if (i < lines) {
			insn = transfer(self, DPU_LOAD, i % 16, 1, 1);
			insn.reg_id = 0;
			insn.bank_addr = i / 16;
		}
		/* Part of a line, so that no SAVE can stand in for the LOADs. */
		insn.channel = 1;
		insn.dpdby = i == lines - 1 ? TOKEN(SAVE) : 0;
		insn.dpdon = i == lines ? TOKEN(LOAD) : 0;
		stream_init(stream, NETGEN_B4096);
		stream_put(stream, &insn);
		memcpy(code + words, stream->code, stream->words * sizeof(*code));
		words += stream->words;
	}
	code[words++] = DPU_END_WORD;
	sim_init(&self->sim, NETGEN_B4096, code, words);
	REFUSED(sim_cut(&self->sim, 1000, false), -EFBIG, "too many scattered pieces");
	free(code);
}

TEST_HARNESS_MAIN
