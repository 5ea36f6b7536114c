// SPDX-License-Identifier: GPL-2.0-only
/* Fingerprints, the encoding, DDR ranges and the clocks. */
#include <kselftest_harness.h>

#include "selftests/harness/lib/stream.h"

#define B4096 0x0101000056010407ULL

static struct stream s;

TEST(geometry)
{
	struct dpu_target t;
	char name[16];

	for (uint64_t size = 0; size < 8; size++) {
		ASSERT_EQ(NULL, dpu_target_init(&t, 0x0101000017010200 | size));
		snprintf(name, sizeof(name), "B%d", 2 * t.rows * t.line_bytes * t.line_bytes);
		EXPECT_STREQ(name, t.name);
		EXPECT_LE(t.banks, DPU_MAX_BANKS);
	}
	ASSERT_EQ(NULL, dpu_target_init(&t, B4096));
	EXPECT_EQ(16, t.weight_bank);
	EXPECT_EQ(32, t.depthwise_bank);
	EXPECT_EQ(33, t.bias_bank);
	/* Without a depthwise engine there is no bank for it. */
	ASSERT_EQ(NULL, dpu_target_init(&t, 0x0100002022010107));
	EXPECT_EQ(32, t.bias_bank);
	EXPECT_EQ(33, t.banks);
}

TEST(compatibility)
{
	static const struct {
		uint64_t code, dpu;
		const char *why;
	} pairs[] = {
		{ B4096, B4096, "" },
		{ 0x0101000016010407, B4096, "" },
		{ 0x0101000076010407, 0x0101000016010407, "" },
		{ 0x0101000056010406, B4096, "for B3136, but the DPU has B4096" },
		{ STREAM_ISA0, B4096, "" },
		{ B4096, STREAM_ISA0, "for ISA1, but the DPU has ISA0" },
		{ 0x0101000057010207, B4096, "" },
		{ 0x0100002022010407, STREAM_ISA0, "" },
		{ 0x0101000156010407, B4096, "whose meaning accelq does not know" },
		{ 0x0603000b56011812, B4096, "DPUCVDX8G" },
		{ 0, B4096, "unknown family" },
		{ 0x0102000056010407, B4096, "neither ISA0 nor ISA1" },
		{ 0x0101000056010408, B4096, "size" },
		{ 0x0101000055010407, B4096, "fewer than two" },
		{ 0x0101000056010f07, B4096, "impossible" },
	};
	char why[DPU_WHY_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		EXPECT_EQ(!*pairs[i].why, dpu_may_run(pairs[i].code, pairs[i].dpu, why));
		EXPECT_NE(NULL, strstr(why, pairs[i].why))
		TH_LOG("\"%s\" lacks \"%s\"", why, pairs[i].why);
	}
}

TEST(known_words)
{
	const uint32_t load[] = { 0x0150c005, 0x00000801, 0x00002009, 0x18000002, 0x000004f0 };

	stream_init(&s, B4096);
	stream_put(&s, INSN(LOAD, .dpdby = TOKEN(CONV), .bank_id = 3, .bank_addr = 5,
			    .jump_write = 2, .jump_read = 3, .length = 10, .channel = 9,
			    .pad_start = 3, .reg_id = 2, .ddr_addr = 1264));
	stream_put(&s, INSN(END));
	ASSERT_EQ(6, s.words);
	EXPECT_EQ(0, memcmp(load, s.code, sizeof(load)));
	EXPECT_EQ(DPU_END_WORD, s.code[5]);
}

TEST(encode_refuses)
{
	uint32_t code[DPU_MAX_INSN_WORDS];
	unsigned int words;

	stream_init(&s, B4096);
	EXPECT_NE(NULL, dpu_encode(&s.target, INSN(POOL), code, &words));
	EXPECT_NE(NULL, dpu_encode(&s.target, INSN(END, .dpdon = 16), code, &words));
}

/* Each bit by itself either is refused or lands in exactly one field, and comes back. */
static void check_bits(struct __test_metadata *_metadata, uint32_t opcode)
{
	const struct dpu_format *format = dpu_format(&s.target, opcode);
	unsigned int accepted = 0, field_bits = 8, words;
	struct dpu_insn insn;

	for (unsigned int bit = 0; bit < 32u * format->words; bit++) {
		uint32_t code[DPU_MAX_INSN_WORDS] = { opcode << 28 }, again[DPU_MAX_INSN_WORDS];
		const char *why;

		if (bit >= 28 && bit < 32)
			continue;
		code[bit / 32] |= 1u << bit % 32;
		why = dpu_decode(&s.target, code, format->words, &insn, &words);
		if (why) {
			EXPECT_STREQ("a reserved bit is set", why);
			continue;
		}
		accepted++;
		ASSERT_EQ(NULL, dpu_encode(&s.target, &insn, again, &words));
		EXPECT_EQ(0, memcmp(code, again, format->words * sizeof(*code)));
	}
	for (const struct dpu_field *f = format->fields; f != format->fields + format->nr_fields;
	     f++) {
		uint32_t top = (1u << f->width) - 1 + f->minus, code[DPU_MAX_INSN_WORDS];

		field_bits += f->width;
		insn = (struct dpu_insn){ .opcode = opcode };
		dpu_field_set(&insn, f, top + 1);
		EXPECT_NE(NULL, dpu_encode(&s.target, &insn, code, &words));
		dpu_field_set(&insn, f, top);
		ASSERT_EQ(NULL, dpu_encode(&s.target, &insn, code, &words));
		ASSERT_EQ(NULL, dpu_decode(&s.target, code, words, &insn, &words));
		EXPECT_EQ(top, dpu_field_get(&insn, f));
	}
	EXPECT_EQ(field_bits, accepted);
}

TEST(round_trips)
{
	for (int isa = 0; isa < 2; isa++) {
		unsigned int known = 0;

		stream_init(&s, isa ? STREAM_ISA1 : STREAM_ISA0);
		for (uint32_t opcode = 0; opcode < DPU_OPCODES; opcode++) {
			if (dpu_format(&s.target, opcode)) {
				check_bits(_metadata, opcode);
				known |= 1u << opcode;
			}
		}
		EXPECT_EQ(isa ? 0x6397u : 0x7fd1u, known);
	}
}

/* Walks the stream and leaves its last instruction in @op. Returns UINT64_MAX if it is refused. */
static uint64_t cycles(const struct dpu_costs *costs, struct dpu_op *op)
{
	static struct dpu_timeline timeline;
	struct dpu_walker walker;

	dpu_walker_init(&walker, &s.target);
	dpu_timeline_reset(&timeline, costs);
	for (size_t at = 0; at < s.words; at += op->words) {
		if (dpu_walk(&walker, s.code + at, s.words - at, op))
			return UINT64_MAX;
		dpu_timeline_add(&timeline, op);
	}
	return dpu_timeline_end(&timeline);
}

static int pick(int low, int high)
{
	return low + (int)(random() % (high - low + 1));
}

TEST(ddr_range_is_that_of_the_bytes_kept)
{
	unsigned int masked = 0;

	srandom(1);
	for (int round = 0; round < 20000; round++) {
		int step = pick(1, 12), channels = pick(1, 70), pixels = pick(1, 8);
		int start = pick(0, 8), end = pick(0, 20), tail = pixels - pick(1, 10);
		int lo = INT32_MAX, hi = 0;
		struct dpu_ddr_range range;
		struct dpu_op op;

		stream_init(&s, B4096);
		stream_put(&s, INSN(LOAD, .ddr_addr = 100, .jump_read = step, .channel = channels,
				    .length = pixels, .pad_start = start, .pad_end = end,
				    .pad_idx = pixels - tail));
		if (cycles(&dpu_costs_plain, &op) == UINT64_MAX)
			continue;
		for (int i = 0; i < pixels * channels; i++) {
			int p = i / channels, k = i % channels, at = 100 + p * step + k;
			int limit = (channels + 15) / 16 * 16 - end - (p - tail) * step;

			if (step <= channels && channels <= 64 &&
			    (k < start - p * step || (p >= tail && k >= limit)))
				continue;
			lo = at < lo ? at : lo;
			hi = at >= hi ? at + 1 : hi;
		}
		ASSERT_TRUE(dpu_op_ddr(&op, &range));
		ASSERT_EQ(lo, (int)range.lo);
		ASSERT_EQ(hi, (int)range.hi);
		ASSERT_EQ(100, range.masked_lo);
		ASSERT_EQ(100 + (pixels - 1) * step + channels, (int)range.masked_hi);
		ASSERT_LT(range.masked_hi - range.hi, DPU_MAX_OVERHANG);
		masked += range.masked_hi != range.hi;
	}
	EXPECT_GT(masked, 1000);
}

TEST(engines_overlap_as_tokens_allow)
{
	struct dpu_op op;

	for (int wait = 0; wait < 2; wait++) {
		stream_init(&s, B4096);
		stream_put(&s, INSN(CONVINIT, .kernel_h = 3, .kernel_w = 3));
		stream_put(&s, INSN(LOAD, .length = 100, .channel = 17, .jump_read = 17));
		(wait ? stream_then : stream_put)(&s, INSN(CONV, .length = 10, .channel_group = 2));
		EXPECT_EQ(wait ? 200u + 180 : 200, cycles(&dpu_costs_plain, &op));
	}
}

TEST(a_transfer_is_a_contiguous_run)
{
	struct dpu_op op;

	for (uint32_t step = 15; step <= 17; step++) {
		stream_init(&s, B4096);
		stream_put(&s, INSN(SAVE, .length = 100, .channel = 16, .jump_write = step));
		EXPECT_EQ(100, cycles(&dpu_costs_plain, &op));
		EXPECT_EQ(step > 16 ? 500u : 104, cycles(&dpu_costs_mock, &op));
	}
}

TEST(the_limit_sees_what_the_plain_model_misses)
{
	struct dpu_op op;

	stream_init(&s, B4096);
	stream_put(&s, INSN(LOAD, .length = 1000, .jump_read = 65536));
	EXPECT_EQ(1000, cycles(&dpu_costs_plain, &op));
	EXPECT_GE(cycles(&dpu_costs_limit, &op), 19000);

	stream_init(&s, B4096);
	stream_put(&s, INSN(SAVE, .length = 1000, .channel = 2, .jump_write = 1));
	EXPECT_GE(cycles(&dpu_costs_limit, &op), 5000);

	stream_init(&s, B4096);
	for (int i = 0; i < 1000; i++)
		stream_put(&s, INSN(CONVINIT));
	EXPECT_EQ(0, cycles(&dpu_costs_plain, &op));
	EXPECT_GE(cycles(&dpu_costs_limit, &op), 8000);

	stream_init(&s, B4096);
	stream_put(&s, INSN(CONVINIT, .valid_pixel_parallel = 8, .stride_out = 8));
	stream_put(&s, INSN(CONV, .length = 1000));
	EXPECT_EQ(1000, cycles(&dpu_costs_plain, &op));
	EXPECT_GE(cycles(&dpu_costs_limit, &op), 8000);
}

TEST_HARNESS_MAIN
