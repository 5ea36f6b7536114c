// SPDX-License-Identifier: GPL-2.0-only
/* The verifier finds every part of the weight banks in which a CONV could see another's data. */
#include <kselftest_harness.h>

#include "isa/verify.h"
#include "selftests/harness/lib/stream.h"

#define LINE 16
#define BANKS 16
#define TAPS 9

static struct stream s;
static uint64_t own[DPU_WEIGHT_WORDS];

/* Loads @banks of the weight banks like @insn. Each LOAD is ordered after what came before. */
static void load(struct dpu_insn *insn, unsigned int banks)
{
	for (unsigned int i = 0; i < banks; i++) {
		insn->bank_id = s.target.weight_bank + i;
		(s.words ? stream_then : stream_put)(&s, insn);
	}
}

static void begin(void)
{
	stream_init(&s, STREAM_ISA1);
	memset(own, 0, sizeof(own));
}

/* Ends the stream with a CONV that reads TAPS lines from @line on. Returns the parts, or -1. */
static int parts_with_conv(unsigned int line, bool waits)
{
	static struct dpu_verifier v;

	stream_put(&s, INSN(CONVINIT, .kernel_h = 3, .kernel_w = 3));
	if (waits) {
		stream_put(&s, INSN(LOAD, .channel = LINE));
		stream_then(&s, INSN(CONV, .bank_addr_weights = line, .bank_id_out = 8));
	} else {
		stream_put(&s, INSN(CONV, .bank_addr_weights = line, .bank_id_out = 8));
		stream_then(&s, INSN(LOAD, .channel = LINE));
	}
	stream_end(&s);

	dpu_verifier_init(&v, &s.target);
	v.rule[0] = (struct dpu_region_rule){ 1 << 20, true };
	v.sight.own = own;
	return dpu_verify(&v, s.code, s.words) ? -1 : (int)v.sight.parts;
}

static int parts_after(struct dpu_insn *insn, unsigned int banks, unsigned int line)
{
	begin();
	load(insn, banks);
	return parts_with_conv(line, true);
}

TEST(loaded_lines_are_the_programs_own)
{
	EXPECT_EQ(0, parts_after(INSN(LOAD, .bank_addr = 60, .channel = TAPS * LINE), BANKS, 60));
	EXPECT_EQ(0, parts_after(INSN(LOAD, .length = TAPS, .channel = LINE, .jump_read = LINE,
				      .bank_addr = 2044),
				 BANKS, 2044));
}

TEST(one_line_or_bank_that_is_not_loaded_shows_its_part)
{
	struct dpu_insn *insn = INSN(LOAD, .bank_addr = DPU_PART_LINES, .channel = TAPS * LINE);

	EXPECT_EQ(1, parts_after(insn, BANKS, DPU_PART_LINES - 1));
	EXPECT_EQ(2, parts_after(insn, BANKS, DPU_PART_LINES + 1));
	EXPECT_EQ(2, parts_after(insn, BANKS - 1, DPU_PART_LINES));
	EXPECT_EQ(9, parts_after(insn, BANKS, DPU_BANK_LINES - 1));
}

TEST(load_that_skips_bytes_or_lines_does_not_count)
{
	EXPECT_EQ(1, parts_after(INSN(LOAD, .channel = TAPS * LINE - 1), BANKS, 0));
	EXPECT_EQ(1, parts_after(INSN(LOAD, .length = TAPS, .channel = LINE, .jump_read = LINE,
				      .jump_write = 2),
				 BANKS, 0));
}

TEST(load_counts_only_once_it_has_been_waited_for)
{
	begin();
	load(INSN(LOAD, .channel = TAPS * LINE), BANKS);
	EXPECT_EQ(1, parts_with_conv(0, false));

	/* END has waited for it, so the next start may rely on it. */
	stream_init(&s, STREAM_ISA1);
	EXPECT_EQ(0, parts_with_conv(0, false));
}

TEST_HARNESS_MAIN
