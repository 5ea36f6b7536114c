// SPDX-License-Identifier: GPL-2.0-only
/* The mock on real models, its transfers, and each way in which it is strict. */
#include <inttypes.h>
#include <kselftest_harness.h>

#include "selftests/harness/lib/host.h"
#include "selftests/harness/lib/stream.h"

#define SIZE 256
#define MODELS_TIMEOUT_S 600

static struct stream s;

FIXTURE(mock)
{
	struct mock_core *core;
	struct host_job job;
	struct mock_result result;
	int8_t *ddr;
};

FIXTURE_SETUP(mock)
{
	stream_init(&s, STREAM_ISA1);
	self->core = host_core(STREAM_ISA1, 1);
	self->ddr = host_job_region(&self->job, 0, SIZE, true);
	for (int i = 0; i < SIZE; i++)
		self->ddr[i] = (int8_t)i;
}

FIXTURE_TEARDOWN(mock)
{
	host_job_fini(&self->job);
	mock_core_free(self->core);
}

/* Also empties the stream for the next start. */
static enum mock_status run(FIXTURE_DATA(mock) * self)
{
	host_job_run(&self->job, self->core, s.code, s.words, &self->result);
	stream_init(&s, STREAM_ISA1);
	return self->result.status;
}

static enum mock_status run_one(FIXTURE_DATA(mock) * self, const struct dpu_insn *insn)
{
	stream_then(&s, insn);
	stream_end(&s);
	return run(self);
}

static void check_case(struct __test_metadata *_metadata, const struct model_case *c)
{
	struct mock_core *core = host_core(c->fingerprint, 1);
	struct mock_result executed, timed;
	const struct model_dpu *dpu;
	struct model_file *model;
	struct host_job job;

	ASSERT_EQ(0, model_file_open(c->path, &model));
	dpu = &model->dpus[c->subgraph];
	host_job_init(&job, dpu);
	host_job_feed(&job, dpu, c);
	ASSERT_FALSE(host_job_matches(&job, dpu, c));
	host_job_run(&job, core, dpu->code.words, dpu->code.n_words, &executed);
	printf("# %s, subgraph %u: %" PRIu64 " cycles\n", c->name, c->subgraph, executed.cycles);
	EXPECT_STREQ("", executed.message);
	EXPECT_TRUE(host_job_matches(&job, dpu, c));

	/* With no memory but the code. */
	host_job_fini(&job);
	job.time_only = true;
	EXPECT_EQ(MOCK_OK, host_job_run(&job, core, dpu->code.words, dpu->code.n_words, &timed));
	EXPECT_EQ(executed.cycles, timed.cycles);
	EXPECT_EQ(dpu->code.n_words, timed.words);
	model_file_free(model);
	mock_core_free(core);
}

TEST_F_TIMEOUT(mock, real_models_are_bit_exact, MODELS_TIMEOUT_S)
{
	struct model_case *cases;
	size_t count = cases_load(&cases);

	if (!count)
		SKIP(return, "no real models");
	for (size_t i = 0; i < count; i++)
		check_case(_metadata, &cases[i]);
	cases_free(cases, count);
}

TEST_F(mock, masked_bytes_are_not_fetched)
{
	static const int8_t lines[2][16] = { { 0, 0, 0, -6, -5, -4, -3, -2, -1 },
					     { -6, -5, -4, -3, -2, -1 } };
	struct dpu_insn *load = INSN(LOAD, .ddr_addr = SIZE - 9, .length = 2, .channel = 9,
				     .jump_read = 3, .pad_start = 3, .pad_end = 10);

	ASSERT_EQ(MOCK_OK, run_one(self, load));
	EXPECT_EQ(0, memcmp(lines, mock_core_bank(self->core, 0), sizeof(lines)));
	load->pad_end--;
	EXPECT_EQ(MOCK_STRAY, run_one(self, load));
}

TEST_F(mock, lines_wrap)
{
	stream_then(&s, INSN(LOAD, .bank_addr = 2047, .ddr_addr = 10, .channel = 20));
	ASSERT_EQ(MOCK_OK,
		  run_one(self, INSN(SAVE, .bank_addr = 4095, .ddr_addr = 100, .channel = 32)));
	EXPECT_EQ(26, mock_core_bank(self->core, 0)[0]);
	for (int i = 0; i < 32; i++)
		EXPECT_EQ(i < 20 ? 10 + i : 0, self->ddr[100 + i]);
}

TEST_F(mock, constants)
{
	static const int8_t line[16] = { 0, -2, -2 };

	stream_then(&s, INSN(LOAD, .reg_id = 5, .broadcast = 7, .const_value = 0xfe, .channel = 3,
			     .pad_start = 1));
	ASSERT_EQ(MOCK_OK, run_one(self, INSN(SAVE, .const_en = 1, .const_value = 9, .ddr_addr = 1,
					      .length = 2, .channel = 2, .jump_write = 3)));
	EXPECT_EQ(0, memcmp(line, mock_core_bank(self->core, 0), sizeof(line)));
	EXPECT_EQ(0, memcmp("\0\11\11\3\11\11\6", self->ddr, 7));
}

TEST_F(mock, argmax)
{
	static const int8_t pixels[4][16] = { { 1, 7, 7 }, { 5, 99 }, { -9, 3 }, { 4, 99 } };
	struct dpu_insn *save = INSN(SAVE, .argmax = 2, .length = 2, .channel = 17, .jump_read = 2,
				     .jump_write = 2);

	memcpy(mock_core_bank(self->core, 0), pixels, sizeof(pixels));
	ASSERT_EQ(MOCK_OK, run_one(self, save));
	EXPECT_EQ(0, memcmp("\1\1\20\3", self->ddr, 4));
	save->argmax = 3;
	ASSERT_EQ(MOCK_OK, run_one(self, save));
	EXPECT_EQ(0, memcmp("\7\1\4\3", self->ddr, 4));
}

TEST_F(mock, strays)
{
	EXPECT_EQ(MOCK_STRAY, run_one(self, INSN(SAVE, .length = 3, .jump_write = 200)));
	EXPECT_STREQ("instruction 0: stray SAVE at 0x190", self->result.message);
	EXPECT_EQ(MOCK_STRAY, run_one(self, INSN(LOAD, .reg_id = 1)));

	/* A whole page of code, and no END. */
	while (s.words < 1024)
		stream_put(&s, INSN(CONVINIT));
	EXPECT_EQ(MOCK_STRAY, run(self));
	EXPECT_EQ(256, self->result.index);
}

TEST_F(mock, banks_hold_garbage_and_can_be_lost)
{
	for (unsigned int bank = 0; bank < s.target.banks; bank++) {
		const int8_t *last = mock_core_bank(self->core, bank) + (ptrdiff_t)2047 * 16;
		int8_t before[16] = { 0 };

		EXPECT_NE(0, memcmp(before, last, sizeof(before)));
		memcpy(before, last, sizeof(before));
		ASSERT_EQ(MOCK_OK, run_one(self, INSN(SAVE)));
		EXPECT_EQ(0, memcmp(before, last, sizeof(before)));
		mock_core_scramble(self->core, 2 + bank);
		EXPECT_NE(0, memcmp(before, last, sizeof(before)));
	}
}

TEST_F(mock, inits_outlive_a_start_but_not_a_reset)
{
	EXPECT_EQ(MOCK_INVALID, run_one(self, INSN(CONV)));
	EXPECT_EQ(MOCK_OK, run_one(self, INSN(CONVINIT)));
	EXPECT_EQ(MOCK_OK, run_one(self, INSN(CONV)));
	mock_core_reset(self->core);
	EXPECT_EQ(MOCK_INVALID, run_one(self, INSN(CONV)));
}

TEST_F(mock, bad_tokens)
{
	for (int time_only = 0; time_only < 2; time_only++) {
		self->job.time_only = time_only;
		EXPECT_EQ(MOCK_HANG, run_one(self, INSN(SAVE, .dpdon = TOKEN(CONV))));
		for (int i = 0; i <= DPU_MAX_TOKENS; i++)
			stream_put(&s, INSN(LOAD, .dpdby = TOKEN(CONV)));
		EXPECT_EQ(MOCK_HANG, run_one(self, INSN(SAVE)));
		EXPECT_EQ(DPU_MAX_TOKENS, self->result.index);
		EXPECT_EQ(MOCK_EARLY_END, run_one(self, INSN(SAVE, .dpdby = TOKEN(CONV))));
		stream_put(&s, INSN(LOAD));
		stream_put(&s, INSN(END));
		EXPECT_EQ(MOCK_EARLY_END, run(self));
	}
}

/* Runs a LOAD and a SAVE, in either order, with or without a token between them. */
static enum mock_status race(FIXTURE_DATA(mock) * self, struct dpu_insn load,
			     const struct dpu_insn *save, bool load_first, bool ordered)
{
	stream_put(&s, load_first ? &load : save);
	(ordered ? stream_then : stream_put)(&s, load_first ? save : &load);
	stream_put(&s, INSN(LOAD, .bank_id = 9, .broadcast = 7));
	return run_one(self, INSN(SAVE, .bank_id = 10, .ddr_addr = SIZE - 1));
}

TEST_F(mock, hazards)
{
	/* Lines 0, 2 and 4 of bank 0; bytes 0-3, 8-11 and 16-19. */
	const struct dpu_insn load =
		*INSN(LOAD, .length = 3, .channel = 4, .jump_read = 8, .jump_write = 2);
	const struct {
		const struct dpu_insn *save;
		const char *where;
	} saves[] = {
		{ INSN(SAVE, .bank_addr = 4, .ddr_addr = 99), "0 on bank 0, line 4" },
		{ INSN(SAVE, .bank_addr = 3, .ddr_addr = 99), NULL },
		{ INSN(SAVE, .bank_id = 1, .ddr_addr = 19), "0 in DDR" },
		{ INSN(SAVE, .bank_id = 1, .ddr_addr = 4, .length = 2, .channel = 4,
		       .jump_write = 9),
		  "0 in DDR" },
		{ INSN(SAVE, .bank_id = 1, .ddr_addr = 4, .length = 3, .channel = 4,
		       .jump_write = 8),
		  NULL },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(saves); i++) {
		const char *where = saves[i / 2].where;

		EXPECT_EQ(MOCK_OK, race(self, load, saves[i / 2].save, i % 2, true));
		EXPECT_EQ(where ? MOCK_HAZARD : MOCK_OK,
			  race(self, load, saves[i / 2].save, i % 2, false));
		EXPECT_TRUE(!where || strstr(self->result.message, where));
	}
}

TEST_F(mock, weights_race_too)
{
	stream_put(&s, INSN(LOAD, .bank_id = 31, .dpdby = TOKEN(SAVE)));
	stream_put(&s, INSN(CONVINIT));
	stream_put(&s, INSN(CONV));
	EXPECT_EQ(MOCK_HAZARD, run_one(self, INSN(SAVE, .dpdon = TOKEN(LOAD))));
	EXPECT_STREQ("instruction 2: races with instruction 0 on bank 31, line 0",
		     self->result.message);
}

TEST_HARNESS_MAIN
