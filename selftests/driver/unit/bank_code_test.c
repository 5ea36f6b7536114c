// SPDX-License-Identifier: GPL-2.0-only
/* The driver's own DPU code does its work on every kind of DPU, in the compiler's shapes. */
#include <kselftest_harness.h>

#include "driver/dpu/bank_code.h"
#include "isa/verify.h"
#include "isa/shape.h"
#include "selftests/harness/lib/host.h"
#include "selftests/harness/lib/random.h"

/* Each of 8 sizes has 2 or 3 image groups: in ISA1, and in ISA0 with and without DPTWISE. */
#define KINDS (8 * 2 * 3)
#define KIND_FORMAT "fingerprint %#llx"
#define KIND ((unsigned long long)target.fingerprint)

static struct dpu_target target;
static struct mock_core *core;
static struct host_job job;
static uint32_t code[DPU_BANK_STARTS][DPU_BANK_CODE_SIZE / sizeof(uint32_t)];
static size_t words[DPU_BANK_STARTS];

static void choose(unsigned int kind)
{
	static const uint64_t isas[] = { 0x0101000054010200, 0x01000020f4012200,
					 0x01000020f4010200 };
	uint64_t fingerprint = isas[kind / 16] | (2 + kind / 8 % 2) << 24 | kind % 8;

	mock_core_free(core);
	core = host_core(fingerprint, kind);
	dpu_target_init(&target, fingerprint);
	for (int start = 0; start < DPU_BANK_STARTS; start++) {
		const char *why = dpu_bank_write(&target, start, code[start], &words[start]);

		if (why)
			ksft_exit_fail_msg(KIND_FORMAT ": %s\n", KIND, why);
		words[start] /= sizeof(uint32_t);
	}
}

static uint8_t *new_region(enum dpu_bank_start last)
{
	return (uint8_t *)host_job_region(&job, 0, dpu_bank_region_size(&target, last), true);
}

static enum mock_status run(enum dpu_bank_start start)
{
	return host_job_run(&job, core, code[start], words[start], NULL);
}

static const char *verify(struct dpu_verifier *v, enum dpu_bank_start start)
{
	dpu_verifier_init(v, &target);
	v->rule[0] = (struct dpu_region_rule){ dpu_bank_region_size(&target, start), true };
	return dpu_verify(v, code[start], words[start]);
}

TEST(passes_the_verifier_and_has_only_the_compilers_shapes)
{
	static struct dpu_verifier verifier;
	static struct dpu_walker walker;
	uint32_t index;

	for (unsigned int kind = 0; kind < KINDS; kind++) {
		choose(kind);
		for (int start = 0; start < DPU_BANK_STARTS; start++) {
			const char *why = verify(&verifier, start);

			why = why   ?:
				      dpu_shape_check(&walker, &target, code[start], words[start],
						      &index);
			ASSERT_STREQ("", why ?: "")
			TH_LOG(KIND_FORMAT ", start %d", KIND, start);
		}
	}
}

static bool is_clear(unsigned int bank, unsigned int part)
{
	static const int8_t zeroes[DPU_MAX_BANK_BYTES];
	size_t bytes = (size_t)DPU_PART_LINES * target.line_bytes;

	return !memcmp(mock_core_bank(core, bank) + part * bytes, zeroes, bytes);
}

/* Returns what is wrong with the clearing of these parts. */
static const char *try_clearing(unsigned int parts, uint64_t *cycles)
{
	static uint32_t clear[DPU_CLEAR_CODE_SIZE / sizeof(uint32_t)];
	static struct dpu_walker walker;
	struct mock_result result;
	uint32_t index;
	size_t size;
	const char *why = dpu_bank_write_clear(&target, parts, clear, &size);

	why = why ?: dpu_shape_check(&walker, &target, clear, size / sizeof(*clear), &index);
	if (why)
		return why;
	mock_core_scramble(core, parts);
	new_region(DPU_BANK_FILL);
	if (host_job_run(&job, core, clear, size / sizeof(*clear), &result))
		return "the mock refuses it";
	*cycles = result.cycles;

	for (unsigned int bank = 0; bank < target.banks; bank++) {
		bool weights = bank - target.weight_bank < target.line_bytes;

		for (unsigned int part = 0; part < DPU_WEIGHT_PARTS; part++)
			if (is_clear(bank, part) !=
			    !!(parts & (weights ? 1U << part : DPU_COMMON_PART)))
				return "it zeroes other lines than it should";
	}
	return NULL;
}

TEST(clearing_zeroes_its_parts_and_is_faster_than_a_fill)
{
	uint64_t cycles = 0;

	for (unsigned int kind = 0; kind < KINDS; kind++) {
		const unsigned int masks[] = { 1 + kind % DPU_ALL_PARTS, DPU_ALL_PARTS };

		choose(kind);
		for (size_t i = 0; i < ARRAY_SIZE(masks); i++) {
			ASSERT_STREQ("", try_clearing(masks[i], &cycles) ?: "")
			TH_LOG(KIND_FORMAT ", parts %#x", KIND, masks[i]);
		}
		ASSERT_LT(cycles, 1.02 * (target.banks - target.image_banks + target.groups) *
					  DPU_BANK_LINES);
	}
}

static uint8_t *random_region(uint64_t seed)
{
	uint8_t *region = new_region(DPU_BANK_BOTH);

	for (size_t i = 0; i < DPU_PATTERN_BYTES; i++)
		region[DPU_BANK_PATTERN + i] = random_next(&seed);
	return region;
}

/* Runs the test on a core that loses @bank after the fill, unless it has no such bank. */
static int verdict_losing(unsigned int bank)
{
	const uint8_t *region = random_region(bank);

	if (run(DPU_BANK_FILL))
		return -1;
	if (bank < target.banks)
		memset(mock_core_bank(core, bank), 0, (size_t)DPU_BANK_LINES * target.line_bytes);
	return run(DPU_BANK_DUMP) || run(DPU_BANK_BOTH) ? -1 : (int)dpu_bank_judge(&target, region);
}

TEST(test_passes_on_a_good_core)
{
	for (unsigned int kind = 0; kind < KINDS; kind++) {
		choose(kind);
		ASSERT_EQ(DPU_BANKS_SURVIVE, verdict_losing(target.banks))
		TH_LOG(KIND_FORMAT, KIND);
	}
}

TEST(test_notices_the_loss_of_any_one_bank)
{
	/* The smallest DPU of each instruction set stands for the others, to save time. */
	for (unsigned int kind = 0; kind < KINDS; kind += 16) {
		choose(kind);
		for (unsigned int bank = 0; bank < target.banks; bank++) {
			ASSERT_EQ(DPU_BANKS_LOST, verdict_losing(bank))
			TH_LOG(KIND_FORMAT ", bank %u", KIND, bank);
		}
	}
}

TEST(test_fails_if_the_dpu_writes_nothing)
{
	choose(0);
	EXPECT_EQ(DPU_BANKS_WRONG, dpu_bank_judge(&target, random_region(1)));
}

TEST_HARNESS_MAIN
