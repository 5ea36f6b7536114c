// SPDX-License-Identifier: GPL-2.0-only
/* The check of shapes accepts all of AMD's code, and names each shape that AMD's code lacks. */
#include <kselftest_harness.h>

#include "isa/shape.h"
#include "selftests/harness/lib/host.h"
#include "selftests/harness/lib/stream.h"

static struct dpu_walker walker;
static struct stream s;

/* Ends the stream, and returns the verdict on it, which is empty if it passes. */
static const char *verdict(void)
{
	uint32_t index;

	stream_put(&s, INSN(END));
	return dpu_shape_check(&walker, &s.target, s.code, s.words, &index) ?: "";
}

#define EXPECT_NAMES(text) EXPECT_NE(NULL, strstr(verdict(), text))

static void begin(uint64_t fingerprint)
{
	stream_init(&s, fingerprint);
	stream_put(&s, INSN(LOAD));
	stream_put(&s, INSN(CONVINIT));
	stream_put(&s, INSN(CONV));
}

TEST(transfers)
{
	const struct {
		const struct dpu_insn *good, *bad;
		const char *why;
	} cases[] = {
		{ INSN(SAVE, .reg_id = 3), INSN(SAVE, .reg_id = 4), "base register" },
		{ INSN(LOAD, .reg_id = 3), INSN(LOAD, .reg_id = 7), "base register" },
		{ INSN(SAVE, .length = 512), INSN(SAVE, .length = 513), "above 512" },
		{ INSN(LOAD, .length = 728), INSN(LOAD, .length = 729), "above 728" },
		{ INSN(LOAD, .bank_id = 31, .length = 169),
		  INSN(LOAD, .bank_id = 31, .length = 170), "weights" },
		{ INSN(LOAD, .bank_id = 32, .length = 9), INSN(LOAD, .bank_id = 32, .length = 10),
		  "weights" },
		{ INSN(LOAD, .bank_id = 33), INSN(LOAD, .bank_id = 33, .length = 2), "biases" },
		{ INSN(SAVE, .length = 2, .channel = 17, .jump_read = 2),
		  INSN(SAVE, .length = 2, .channel = 16, .jump_read = 2), "skips lines" },
		{ INSN(LOAD, .length = 2), INSN(LOAD, .length = 2, .jump_write = 2),
		  "skips lines" },
		{ INSN(SAVE, .dpdon = TOKEN(CONV)), INSN(SAVE, .dpdon = TOKEN(CONV) | TOKEN(MISC)),
		  "more than one" },
		{ INSN(SAVE, .dpdon = TOKEN(MISC)), INSN(SAVE, .dpdon = TOKEN(LOAD)),
		  "from LOAD to SAVE" },
		{ INSN(SAVE), INSN(SAVE, .hp_id = 1), "hp_id" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin(STREAM_ISA1);
		stream_put(&s, cases[i].good);
		EXPECT_STREQ("", verdict());
		begin(STREAM_ISA1);
		stream_put(&s, cases[i].bad);
		EXPECT_NAMES(cases[i].why);
	}
}

TEST(isa0_has_the_shapes_of_dnndk_too)
{
	for (uint32_t more = 0; more < 2; more++) {
		begin(STREAM_ISA0);
		stream_put(&s,
			   INSN(SAVE, .length = 640 + more, .dpdon = TOKEN(LOAD) | TOKEN(CONV)));
		EXPECT_EQ(more, !!*verdict());
		begin(STREAM_ISA0);
		stream_put(&s, INSN(LOAD, .bank_id = s.target.depthwise_bank, .length = 16 + more));
		EXPECT_EQ(more, !!*verdict());
	}
}

TEST(only_the_second_save_of_a_pair_uses_the_second_port)
{
	for (int between = 0; between < 2; between++) {
		begin(STREAM_ISA1);
		stream_raw(&s, INSN(SAVE, .dpdon = TOKEN(SAVE)));
		stream_raw(&s, between ? INSN(SAVE) : INSN(CONVINIT));
		stream_raw(&s, INSN(SAVE, .dpdby = TOKEN(SAVE), .hp_id = 1));
		EXPECT_EQ(between, !!strstr(verdict(), "hp_id"));
	}
}

TEST(a_start_loads_first_and_in_isa1_computes)
{
	stream_init(&s, STREAM_ISA0);
	stream_put(&s, INSN(SAVE));
	EXPECT_NAMES("first instruction");

	stream_init(&s, STREAM_ISA1);
	stream_put(&s, INSN(LOAD));
	stream_put(&s, INSN(SAVE));
	EXPECT_NAMES("only LOADs and SAVEs");

	stream_init(&s, STREAM_ISA0);
	stream_put(&s, INSN(LOAD, .length = 2, .jump_write = 2));
	stream_then(&s, INSN(SAVE));
	EXPECT_STREQ("", verdict());
}

TEST(depthwise_weights_have_a_step)
{
	for (uint32_t step = 0; step < 2; step++) {
		begin(STREAM_ISA1);
		stream_put(&s, INSN(ALUINIT, .jump_read_weights = step));
		stream_put(&s, INSN(ALU));
		EXPECT_EQ(!step, !!strstr(verdict(), "jump_read_weights"));
	}
}

TEST(every_stream_and_layer_of_the_real_models_passes)
{
	struct model_case *cases;
	size_t n_cases = cases_load(&cases);

	if (!n_cases)
		SKIP(return, "no real models");
	for (const struct model_case *c = cases; c < cases + n_cases; c++) {
		const struct model_dpu *dpu;
		struct model_file *model;

		ASSERT_EQ(0, model_file_open(c->path, &model));
		dpu = &model->dpus[c->subgraph];
		stream_init(&s, dpu->fingerprint);
		for (size_t i = 0; i <= dpu->n_layers; i++) {
			const struct model_code *code = i ? &dpu->layers[i - 1] : &dpu->code;
			uint32_t index;
			const char *why = dpu_shape_check(&walker, &s.target, code->words,
							  code->n_words, &index);

			EXPECT_FALSE(why)
			TH_LOG("%s, stream %zu, instruction %u: %s", c->name, i, index, why);
		}
		model_file_free(model);
	}
	cases_free(cases, n_cases);
}

TEST_HARNESS_MAIN
