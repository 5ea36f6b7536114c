// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's verifier: what it reports, each thing that it refuses, and real code. */
#include <inttypes.h>
#include <kselftest_harness.h>

#include "isa/verify.h"
#include "selftests/harness/lib/host.h"
#include "selftests/harness/lib/stream.h"

#define SIZE 4096
#define READ_ONLY 1
#define ABSENT 2
#define LEAN_ISA1 0x0101000002010407ULL
#define LEAN_ISA0 0x0100000002010107ULL

static struct dpu_verifier v;
static struct stream s;

static void begin(uint64_t fingerprint)
{
	stream_init(&s, fingerprint);
	memset(&v, 0xa5, sizeof(v));
	dpu_verifier_init(&v, &s.target);
	v.rule[0] = (struct dpu_region_rule){ SIZE, true };
	v.rule[READ_ONLY] = (struct dpu_region_rule){ SIZE, false };
}

static const char *verify(void)
{
	const char *why = dpu_verify(&v, s.code, s.words);

	return why ? why : "accepted";
}

/* Also empties the stream for the next attempt. */
static void refused(struct __test_metadata *_metadata, uint32_t index, const char *reason)
{
	const char *why = verify();

	EXPECT_TRUE(strstr(why, reason) && v.index == index)
	TH_LOG("wanted \"%s\" at %u, got \"%s\" at %u", reason, index, why, v.index);
	stream_init(&s, s.target.fingerprint);
}

/* Up to three instructions, of which the last is at fault. */
struct bad_code {
	const char *reason;
	const struct dpu_insn *insn[4];
};

static void refuse_all(struct __test_metadata *_metadata, uint64_t fingerprint,
		       const struct bad_code *bad)
{
	begin(fingerprint);
	for (; bad->reason; bad++) {
		uint32_t n;

		for (n = 0; bad->insn[n]; n++)
			stream_then(&s, bad->insn[n]);
		stream_end(&s);
		refused(_metadata, n - 1, bad->reason);
	}
}

TEST(transfers)
{
	const struct bad_code bad[] = {
		{ "does not have", { INSN(LOAD, .reg_id = ABSENT) } },
		{ "read-only", { INSN(SAVE, .reg_id = READ_ONLY) } },
		{ "read-only", { INSN(SAVE, .reg_id = READ_ONLY, .const_en = 1) } },
		{ "LOAD reads outside", { INSN(LOAD, .ddr_addr = SIZE - 1, .channel = 2) } },
		{ "LOAD reads outside", { INSN(LOAD, .length = 2, .jump_read = SIZE) } },
		{ "SAVE writes outside", { INSN(SAVE, .ddr_addr = SIZE) } },
		{ "SAVE writes outside",
		  { INSN(SAVE, .ddr_addr = 0x1fffffff, .length = 1024, .jump_write = 65536) } },
		/* The last pixel is masked short of the end, but the one before is whole. */
		{ "LOAD reads outside",
		  { INSN(LOAD, .ddr_addr = SIZE - 10, .length = 2, .channel = 16,
			 .pad_end = 12) } },
		{ "does not exist", { INSN(LOAD, .bank_id = 34) } },
		{ "not an image bank", { INSN(SAVE, .bank_id = 16) } },
		{ "hp_id", { INSN(SAVE, .hp_id = 2) } },
		{ "mode_avg", { INSN(LOAD, .mode_avg = 1) } },
		{ "broadcast", { INSN(LOAD, .broadcast = 1) } },
		{ "argmax mode", { INSN(SAVE, .argmax = 1) } },
		{ "argmax mode", { INSN(SAVE, .argmax = 2, .const_en = 1) } },
		{ "whole pixel", { INSN(LOAD, .length = 9, .channel = 9, .pad_start = 9) } },
		{ "whole pixel", { INSN(LOAD, .length = 9, .channel = 9, .pad_end = 16) } },
		{ "whole pixel", { INSN(LOAD, .channel = 9, .pad_start = 4, .pad_end = 12) } },
		{ "not an image bank",
		  { INSN(LOAD, .bank_id = 16, .channel = 9, .pad_start = 3) } },
		{ 0 },
	};

	refuse_all(_metadata, STREAM_ISA1, bad);
}

TEST(arithmetic)
{
	const struct dpu_insn *first = INSN(ELEWINIT), *second = INSN(ELEWINIT, .id = 1);
	const struct bad_code bad[] = {
		{ "no INIT", { INSN(ALUINIT), INSN(CONV) } },
		{ "no INIT", { INSN(CONVINIT), INSN(ALU) } },
		{ "input bank", { INSN(CONVINIT), INSN(CONV, .bank_id_in = 16) } },
		{ "output bank", { INSN(CONVINIT), INSN(CONV, .bank_id_out = 16) } },
		{ "act_type", { INSN(CONVINIT, .act_type = 2), INSN(CONV) } },
		{ "stride exceeds", { INSN(CONVINIT, .stride_w = 9), INSN(CONV) } },
		{ "stride_offset_in", { INSN(CONVINIT, .stride_offset_in = 1), INSN(CONV) } },
		{ "shift_bias", { INSN(CONVINIT, .shift_bias = 21), INSN(CONV) } },
		{ "channel_offset", { INSN(CONVINIT), INSN(CONV, .channel_offset = 17) } },
		{ "four bank addresses", { INSN(ALUINIT, .kernel_h = 33), INSN(ALU) } },
		{ "engine's rows", { INSN(ALUINIT), INSN(ALU, .valid_pixel_parallel = 5) } },
		{ "kernel_d", { INSN(ALUINIT), INSN(ALU, .kernel_d = 2) } },
		{ "exec_mode", { INSN(ALUINIT, .exec_mode = 9), INSN(ALU) } },
		{ "activation needs", { INSN(ALUINIT, .exec_mode = 1, .kernel_w = 2), INSN(ALU) } },
		{ "out of order", { first, first } },
		{ "num differs", { first, INSN(ELEW, .num = 2) } },
		{ "num differs", { first, second, INSN(ELEW, .num = 1) } },
		{ "has no ELEW", { first, INSN(END) } },
		{ "elew_type", { first, INSN(ELEW, .elew_type = 2) } },
		{ "only two", { first, INSN(ELEW, .elew_type = 1) } },
		{ "engine's rows", { first, INSN(ELEW, .valid_pixel_parallel = 5) } },
		{ "output bank", { first, INSN(ELEW, .bank_id_out = 33) } },
		{ "input bank", { INSN(ELEWINIT, .bank_id_in = 33), INSN(ELEW) } },
		{ "jump_bank",
		  { INSN(ELEWINIT, .jump_bank = 3), INSN(ELEW, .valid_pixel_parallel = 3) } },
		{ 0 },
	};
	const struct bad_code bad_isa0[] = {
		{ "no INIT", { INSN(POOLINIT), INSN(DPTWISE) } },
		{ "pool_type", { INSN(POOLINIT, .pool_type = 3), INSN(POOL) } },
		{ "this kernel",
		  { INSN(POOLINIT, .pool_type = 1, .kernel_h = 3, .kernel_w = 2), INSN(POOL) } },
		{ "lacks leaky", { INSN(DWINIT), INSN(DPTWISE, .act_type = 3) } },
		{ 0 },
	};

	refuse_all(_metadata, STREAM_ISA1, bad);
	refuse_all(_metadata, STREAM_ISA0, bad_isa0);
}

TEST(missing_features)
{
	const struct bad_code bad[] = {
		{ "lacks argmax", { INSN(SAVE, .argmax = 2) } },
		{ "lacks channel augmentation", { INSN(LOAD, .channel = 9, .pad_start = 3) } },
		{ "lacks leaky", { INSN(CONVINIT, .act_type = 3), INSN(CONV) } },
		{ "lacks leaky", { INSN(ALUINIT, .act_type = 3), INSN(ALU) } },
		{ 0 },
	};
	const struct bad_code bad_isa0[] = {
		{ "lacks ReLU6", { INSN(CONVINIT, .act_type = 4), INSN(CONV) } },
		{ "lacks average", { INSN(POOLINIT, .pool_type = 1), INSN(POOL) } },
		{ "lacks max-reduce", { INSN(POOLINIT, .pool_type = 2), INSN(POOL) } },
		{ "lacks depthwise", { INSN(DWINIT) } },
		{ 0 },
	};

	refuse_all(_metadata, LEAN_ISA1, bad);
	refuse_all(_metadata, LEAN_ISA0, bad_isa0);
}

TEST(framing)
{
	begin(STREAM_ISA1);
	refused(_metadata, 0, "without an END");
	stream_put(&s, INSN(SAVE));
	refused(_metadata, 1, "without an END");
	stream_put(&s, INSN(SAVE));
	s.words--;
	refused(_metadata, 0, "inside an instruction");
	stream_end(&s);
	stream_end(&s);
	refused(_metadata, 0, "follows END");
	stream_raw(&s, INSN(END));
	refused(_metadata, 0, "END carries");
	stream_end(&s);
	s.code[0] |= 1;
	refused(_metadata, 0, "reserved bit");
	s.code[s.words++] = (uint32_t)DPU_POOL << 28;
	refused(_metadata, 0, "opcode is unknown");
	s.words = 1u << 28;
	refused(_metadata, 0, "longer than");
}

TEST(no_init_carries_over)
{
	begin(STREAM_ISA1);
	stream_then(&s, INSN(CONVINIT));
	stream_end(&s);
	ASSERT_STREQ("accepted", verify());
	stream_init(&s, STREAM_ISA1);
	stream_then(&s, INSN(CONV));
	stream_end(&s);
	refused(_metadata, 0, "no INIT");
}

TEST(own_tokens)
{
	begin(STREAM_ISA1);
	stream_raw(&s, INSN(SAVE));
	refused(_metadata, 0, "without its engine's own token");
	stream_raw(&s, INSN(CONVINIT, .dpdby = TOKEN(SAVE)));
	refused(_metadata, 0, "without its engine's own token");
	stream_raw(&s, INSN(CONVINIT, .dpdby = TOKEN(CONV)));
	refused(_metadata, 0, "was not taken");
	stream_raw(&s, INSN(SAVE, .dpdon = TOKEN(SAVE)));
	stream_end(&s);
	refused(_metadata, 1, "was not returned");
	stream_raw(&s, INSN(LOAD, .dpdon = TOKEN(LOAD)));
	stream_end(&s);
	refused(_metadata, 2, "still taken");

	stream_raw(&s, INSN(SAVE, .dpdon = TOKEN(SAVE)));
	stream_raw(&s, INSN(SAVE, .dpdby = TOKEN(SAVE), .hp_id = 1));
	stream_end(&s);
	EXPECT_STREQ("accepted", verify());
}

TEST(tokens_between_engines)
{
	begin(STREAM_ISA1);
	stream_put(&s, INSN(SAVE, .dpdon = TOKEN(LOAD)));
	stream_put(&s, INSN(LOAD, .dpdby = TOKEN(SAVE)));
	refused(_metadata, 0, "not given before");
	stream_put(&s, INSN(SAVE, .dpdby = TOKEN(MISC)));
	stream_end(&s);
	refused(_metadata, 1, "left over");

	stream_put(&s, INSN(LOAD, .dpdby = TOKEN(SAVE)));
	stream_put(&s, INSN(LOAD));
	stream_put(&s, INSN(SAVE, .dpdon = TOKEN(LOAD)));
	stream_end(&s);
	refused(_metadata, 3, "does not wait");
	/* The token could arrive after the interrupt, or never. */
	stream_then(&s, INSN(SAVE));
	stream_then(&s, INSN(CONVINIT));
	stream_put(&s, INSN(END));
	refused(_metadata, 2, "does not wait");
}

static void pile_up_tokens(int count)
{
	for (int i = 0; i < count; i++)
		stream_put(&s, INSN(LOAD, .dpdby = TOKEN(SAVE)));
	for (int i = 0; i < count; i++)
		stream_put(&s, INSN(SAVE, .dpdon = TOKEN(LOAD)));
	stream_end(&s);
}

TEST(token_depth)
{
	begin(STREAM_ISA1);
	pile_up_tokens(DPU_MAX_TOKENS + 1);
	refused(_metadata, DPU_MAX_TOKENS, "outstanding");
	pile_up_tokens(DPU_MAX_TOKENS);
	EXPECT_STREQ("accepted", verify());
	EXPECT_EQ(DPU_MAX_TOKENS + 1, v.plain_cycles);
}

static bool twice(void *ctx)
{
	return ++*(int *)ctx < 2;
}

TEST(yields_across_starts)
{
	int calls = 0;

	begin(STREAM_ISA1);
	v.yield = twice;
	v.yield_ctx = &calls;
	stream_end(&s);
	for (int i = 1; i < 2 * DPU_VERIFY_YIELD_INSNS; i++)
		ASSERT_STREQ("accepted", verify());
	EXPECT_EQ(1, calls);
	refused(_metadata, 0, "interrupted");
}

TEST(use_accumulates)
{
	const struct dpu_region_use *in = &v.use[READ_ONLY], *out = &v.use[0];

	begin(STREAM_ISA1);
	/* Three pixels of a three-channel image, each with both neighbours. */
	stream_then(&s, INSN(LOAD, .reg_id = READ_ONLY, .ddr_addr = SIZE - 12, .length = 3,
			     .channel = 9, .jump_read = 3, .pad_start = 3, .pad_end = 10));
	stream_then(&s, INSN(LOAD, .reg_id = ABSENT, .broadcast = 7));
	stream_then(&s, INSN(SAVE, .ddr_addr = SIZE - 1, .channel = 20, .argmax = 2));
	stream_end(&s);
	ASSERT_STREQ("accepted", verify());
	EXPECT_EQ(4, v.index);
	EXPECT_TRUE(in->read && !in->written && out->written && !out->read);
	EXPECT_TRUE(in->lo == SIZE - 9 && in->hi == SIZE);
	EXPECT_TRUE(in->masked_lo == SIZE - 12 && in->masked_hi == SIZE + 3);
	EXPECT_FALSE(v.use[ABSENT].read);

	stream_init(&s, STREAM_ISA1);
	stream_then(&s, INSN(SAVE, .ddr_addr = 7));
	stream_end(&s);
	ASSERT_STREQ("accepted", verify());
	EXPECT_TRUE(out->lo == 7 && out->hi == SIZE);
}

/* Whatever survives random damage must run to its END inside the ranges that were reported. */
TEST(accepted_code_is_safe)
{
	struct mock_core *core = host_core(STREAM_ISA1, 1);
	struct host_job job = { 0 };
	struct mock_result result;
	int accepted = 0;

	srandom(1);
	for (int round = 0; round < 4000; round++) {
		begin(STREAM_ISA1);
		stream_then(&s,
			    INSN(LOAD, .length = 9, .channel = 9, .jump_read = 3, .pad_end = 10));
		stream_then(&s, INSN(CONVINIT, .kernel_h = 3, .kernel_w = 3));
		stream_then(&s, INSN(CONV, .length = 4, .pad_bottom = 2, .pad_right = 2));
		stream_then(&s, INSN(ALUINIT, .length = 4));
		stream_then(&s, INSN(ALU));
		stream_then(&s, INSN(ELEWINIT));
		stream_then(&s, INSN(ELEW));
		stream_then(&s, INSN(SAVE, .length = 4, .channel = 20, .jump_write = 32));
		stream_end(&s);
		for (int flips = 0; flips < 4; flips++)
			s.code[random() % s.words] ^= 1u << random() % 32;
		if (dpu_verify(&v, s.code, s.words) || v.limit_cycles > 20000)
			continue;
		accepted++;
		for (int i = 0; i < DPU_REGIONS; i++)
			host_job_region(&job, i, v.use[i].hi, v.use[i].written);
		host_job_run(&job, core, s.code, s.words, &result);
		ASSERT_LE(result.status, MOCK_HAZARD)
		TH_LOG("round %d: %s", round, result.message);
		ASSERT_LE(v.plain_cycles, result.cycles);
		ASSERT_GE(v.limit_cycles, result.cycles);
	}
	EXPECT_GT(accepted, 200);
	host_job_fini(&job);
	mock_core_free(core);
}

TEST(real_code_passes)
{
	struct model_case *cases;
	size_t count = cases_load(&cases);

	if (!count)
		SKIP(return, "no real models");
	for (const struct model_case *c = cases; c < cases + count; c++) {
		const struct model_dpu *dpu;
		struct model_file *model;

		ASSERT_EQ(0, model_file_open(c->path, &model));
		dpu = &model->dpus[c->subgraph];
		begin(dpu->fingerprint);
		for (int i = 0; i < DPU_REGIONS; i++)
			v.rule[i] = (struct dpu_region_rule){ dpu->regions[i].size,
							      !dpu->regions[i].data };
		for (size_t i = 0; i <= dpu->n_layers; i++) {
			const struct model_code *code = i ? &dpu->layers[i - 1] : &dpu->code;
			const char *why = dpu_verify(&v, code->words, code->n_words);

			if (!i)
				printf("# %s, subgraph %u: %" PRIu64 " plain, %" PRIu64 " limit\n",
				       c->name, c->subgraph, v.plain_cycles, v.limit_cycles);
			EXPECT_EQ(NULL, why)
			TH_LOG("%s, stream %zu, instruction %u: %s", c->name, i, v.index, why);
		}
		model_file_free(model);
	}
	cases_free(cases, count);
}

TEST_HARNESS_MAIN
