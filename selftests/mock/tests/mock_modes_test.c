// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every arithmetic mode, on random shapes and data, against a reference in floating point that
 * works from the instructions' fields and shares nothing with the walker or the mock.
 */
#include <math.h>
#include <kselftest_harness.h>

#include "selftests/harness/lib/host.h"
#include "selftests/harness/lib/stream.h"

#define ROUNDS 60
#define TIMEOUT_S 300
#define BANK_BYTES (DPU_BANK_LINES * DPU_MAX_LINE_BYTES)

static struct stream s;
static int8_t before[DPU_MAX_BANKS][BANK_BYTES], expected[DPU_MAX_BANKS][BANK_BYTES];
static bool is_read[DPU_MAX_BANKS][DPU_BANK_LINES], is_written[DPU_MAX_BANKS][DPU_BANK_LINES];
static unsigned int results, telling, outside_footprint;

FIXTURE(modes)
{
	struct mock_core *core;
	struct host_job job;
};

FIXTURE_VARIANT(modes)
{
	uint64_t fingerprint;
	uint8_t init, work;
	uint8_t mode; /* the exec_mode with this arithmetic, or elew_type */
	uint8_t shift; /* the least shift_cut or shift_write that suits random data */
};

#define B800_ISA1 0x0101000076010201ULL

/* clang-format off */
FIXTURE_VARIANT_ADD(modes, conv) {
	STREAM_ISA1, DPU_CONVINIT, DPU_CONV, DPU_ALU_DEPTHWISE, 8
};

FIXTURE_VARIANT_ADD(modes, conv_b800) {
	B800_ISA1, DPU_CONVINIT, DPU_CONV, DPU_ALU_DEPTHWISE, 8
};

FIXTURE_VARIANT_ADD(modes, depthwise) {
	B800_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_DEPTHWISE, 6
};

FIXTURE_VARIANT_ADD(modes, prelu) {
	B800_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_PRELU, 0
};

FIXTURE_VARIANT_ADD(modes, average) {
	STREAM_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_AVERAGE, 0
};

FIXTURE_VARIANT_ADD(modes, max) {
	B800_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_MAX, 0
};

FIXTURE_VARIANT_ADD(modes, leaky) {
	STREAM_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_LEAKY, 0
};

FIXTURE_VARIANT_ADD(modes, max_reduce) {
	STREAM_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_MAX_REDUCE, 0
};

FIXTURE_VARIANT_ADD(modes, no_bias) {
	STREAM_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_NO_BIAS, 6
};

FIXTURE_VARIANT_ADD(modes, hsigmoid) {
	STREAM_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_HSIGMOID, 12
};

FIXTURE_VARIANT_ADD(modes, weights16) {
	B800_ISA1, DPU_ALUINIT, DPU_ALU, DPU_ALU_WEIGHTS16, 14
};

FIXTURE_VARIANT_ADD(modes, add) {
	STREAM_ISA1, DPU_ELEWINIT, DPU_ELEW, 0, 15
};

FIXTURE_VARIANT_ADD(modes, multiply) {
	B800_ISA1, DPU_ELEWINIT, DPU_ELEW, 1, 19
};

FIXTURE_VARIANT_ADD(modes, isa0_depthwise) {
	STREAM_ISA0, DPU_DWINIT, DPU_DPTWISE, DPU_ALU_DEPTHWISE, 6
};

FIXTURE_VARIANT_ADD(modes, isa0_max) {
	STREAM_ISA0, DPU_POOLINIT, DPU_POOL, DPU_ALU_MAX, 0
};

FIXTURE_VARIANT_ADD(modes, isa0_average) {
	STREAM_ISA0, DPU_POOLINIT, DPU_POOL, DPU_ALU_AVERAGE, 0
};

FIXTURE_VARIANT_ADD(modes, isa0_max_reduce) {
	STREAM_ISA0, DPU_POOLINIT, DPU_POOL, DPU_ALU_MAX_REDUCE, 0
};

FIXTURE_VARIANT_ADD(modes, isa0_add) {
	STREAM_ISA0, DPU_ELEWINIT, DPU_ELEW, 0, 7
};

/* clang-format on */

FIXTURE_SETUP(modes)
{
	srandom(1);
	self->core = host_core(variant->fingerprint, 1);
	host_job_region(&self->job, 0, 1, true);
}

FIXTURE_TEARDOWN(modes)
{
	host_job_fini(&self->job);
	mock_core_free(self->core);
}

static uint32_t pick(uint32_t low, uint32_t high)
{
	return low + random() % (high - low + 1);
}

/* A factor from a shift field that counts leftwards from 0 and rightwards from @origin. */
static double scale(uint32_t field, uint32_t origin)
{
	return field < origin ? exp2(field) : 1 / exp2(field - origin);
}

static int8_t get(uint32_t bank, uint32_t line, uint32_t byte)
{
	uint32_t width = s.target.line_bytes, at = (line * width + byte) % (DPU_BANK_LINES * width);

	outside_footprint += !is_read[bank][at / width];
	return before[bank][at];
}

static void put(uint32_t bank, uint32_t line, uint32_t byte, double value)
{
	uint32_t width = s.target.line_bytes, at = (line * width + byte) % (DPU_BANK_LINES * width);

	outside_footprint += !is_written[bank][at / width];
	value = fmax(-128, fmin(127, floor(value + 0.5)));
	expected[bank][at] = (int8_t)value;
	results++;
	telling += value != 0 && fabs(value) < 127;
}

/* Steps to the next bank of the group, and says whether that came round to its first. */
static bool next_bank(uint32_t *bank)
{
	if (++*bank % s.target.rows)
		return false;
	*bank -= s.target.rows;
	return true;
}

static double input(const struct dpu_insn *f, uint32_t y, uint32_t x, uint32_t channel)
{
	const uint32_t base[] = { f->bank_addr_in, f->bank_addr_in_1, f->bank_addr_in_2,
				  f->bank_addr_in_3 };
	uint32_t bank = f->bank_id_in, offset = f->stride_offset_in, turn = 0;

	if (f->exec_mode != DPU_ALU_MAX_REDUCE &&
	    (y < f->pad_top || y > (f->valid_pixel_parallel - 1) * f->stride_h + f->pad_bottom ||
	     x < f->pad_left || x > (f->length - 1) * f->stride_w + f->pad_right ||
	     channel + f->channel_offset >= f->channel_group * s.target.line_bytes))
		return f->exec_mode == DPU_ALU_MAX ? -128 : 0;
	for (; y; y--) {
		offset = (offset + 1) % f->stride_h;
		turn += !offset && next_bank(&bank);
	}
	return get(bank, base[turn % 4] + offset * f->jump_read_endl + x * f->jump_read, channel);
}

static double weight(const struct dpu_insn *f, uint32_t tap, uint32_t in, uint32_t out)
{
	uint32_t step = f->opcode == DPU_ALU ? f->jump_read_weights : f->channel_group;
	uint32_t line = f->bank_addr_weights + tap * step, bank = s.target.depthwise_bank;
	uint32_t shared = 2 * (in - in % s.target.line_bytes);

	if (f->exec_mode == DPU_ALU_WEIGHTS16)
		return (uint8_t)get(bank, line, shared) + 256 * get(bank, line, shared + 1);
	return get(f->opcode == DPU_CONV ? s.target.weight_bank + out : bank, line, in);
}

static double convolve(const struct dpu_insn *f, uint32_t y, uint32_t x, uint32_t out)
{
	uint32_t from = f->opcode == DPU_CONV ? 0 : out;
	uint32_t to = f->opcode == DPU_CONV ? f->channel_group * s.target.line_bytes : out + 1;
	double sum = 0;

	for (uint32_t tap = 0; tap < f->kernel_h * f->kernel_w; tap++)
		for (uint32_t in = from; in < to; in++)
			sum += input(f, y + tap / f->kernel_w, x + tap % f->kernel_w, in) *
			       weight(f, tap, in, out);
	if (f->exec_mode == DPU_ALU_DEPTHWISE)
		sum += get(s.target.bias_bank, f->bank_addr_bias, out) * exp2(f->shift_bias) / 2;
	sum /= exp2(f->shift_cut);
	if (f->act_type == 3)
		return sum < 0 ? sum * 26 / 256 : sum;
	return f->act_type ? fmin(fmax(sum, 0), f->act_type == 4 ? 96 : INFINITY) : sum;
}

static double result(const struct dpu_insn *f, uint32_t y, uint32_t x, uint32_t k)
{
	static const double pool_factor[] = { 0,	 1,	   1. / 4,     28. / 256, 1. / 16,
					      10. / 256, 7. / 256, 21. / 1024, 1. / 64 };
	double sum = 0, max = -128;

	for (uint32_t tap = 0; tap < f->kernel_h * f->kernel_w; tap++) {
		double value = input(f, y + tap / f->kernel_w, x + tap % f->kernel_w, k);

		sum += value;
		max = fmax(max, value);
	}
	switch (f->exec_mode) {
	case DPU_ALU_AVERAGE:
		sum *= f->opcode == DPU_POOL ? pool_factor[f->kernel_w] : (int8_t)f->multi_factor;
		return sum * scale(f->shift_cut, 8);
	case DPU_ALU_MAX:
	case DPU_ALU_MAX_REDUCE:
		return max * scale(f->shift_cut, 8);
	case DPU_ALU_HSIGMOID:
		return fmax(0, 2731 * (sum + 3 * exp2(f->shift_bias))) / exp2(f->shift_cut);
	case DPU_ALU_PRELU:
	case DPU_ALU_LEAKY:
		if (sum < 0)
			sum *= f->exec_mode == DPU_ALU_PRELU ? weight(f, 0, k, k) :
							       (int8_t)f->multi_factor;
		return sum * scale(sum < 0 ? f->shift_prelu_n : f->shift_prelu_p, 32);
	default:
		return convolve(f, y, x, k);
	}
}

static double elew_result(const struct dpu_insn *f, const struct dpu_insn *inits, uint32_t y,
			  uint32_t x, uint32_t k)
{
	double total = f->elew_type;

	for (const struct dpu_insn *in = inits; in < inits + f->num; in++) {
		uint32_t bank = in->bank_id_in, line = in->bank_addr_in + x * in->jump_read;
		double value;

		for (uint32_t n = in->share_pp ? 0 : y * in->jump_bank; n; n--)
			line += next_bank(&bank) ? in->jump_read_endl : 0;
		value = floor(get(bank, line, k) * 4 / exp2(in->shift_read)) / 4;
		total = f->elew_type ? total * value : total + value;
	}
	total *= scale(f->shift_write, s.target.isa ? 16 : 8);
	return f->act_type ? fmax(total, 0) : total;
}

static void reference(const struct dpu_insn *f, const struct dpu_insn *inits)
{
	uint32_t channels = (f->opcode == DPU_CONV ? 1 : f->channel_group) * s.target.line_bytes;
	uint32_t bank = f->bank_id_out, offset = f->stride_offset_out, base = f->bank_addr_out;

	for (uint32_t y = 0; y < f->valid_pixel_parallel; y++) {
		for (uint32_t i = 0; i < f->length * channels; i++) {
			uint32_t x = i / channels, k = i % channels;

			put(bank, base + offset * f->jump_write_endl + x * f->jump_write, k,
			    f->opcode == DPU_ELEW ? elew_result(f, inits, y, x, k) :
						    result(f, y * f->stride_h, x * f->stride_w, k));
		}
		offset = (offset + 1) % f->stride_out;
		if (!offset && next_bank(&bank))
			base += f->stride_out * f->jump_write_endl;
	}
}

/* Lines near both ends of a bank, so that accesses often wrap, and results land on their input. */
static uint32_t pick_line(void)
{
	return pick(DPU_BANK_LINES - 20, DPU_BANK_LINES + 20);
}

/* One struct holds the fields of the INIT and of the instruction: each encodes its own. */
static void pick_common(struct dpu_insn *f, const FIXTURE_VARIANT(modes) * variant)
{
	*f = (struct dpu_insn){ .opcode = variant->work, .stride_out = 1 };
	f->bank_id_in = pick(0, s.target.image_banks - 1);
	f->bank_id_out = pick(0, s.target.image_banks - 1);
	f->bank_addr_in = pick_line();
	f->bank_addr_out = pick_line();
	f->length = pick(1, 6);
	f->channel_group = pick(1, 3);
	f->jump_read = pick(1, 5);
	f->jump_write = pick(3, 5);
	f->jump_read_endl = pick(1, 100);
	f->jump_write_endl = pick(40, 100);
	f->shift_cut = variant->shift ? variant->shift + pick(0, 3) : pick(0, 1) * 8 + pick(0, 1);
}

static void pick_window(struct dpu_insn *f, const FIXTURE_VARIANT(modes) * variant)
{
	static const uint32_t acts[] = { 0, 1, 4, 3 };
	uint32_t mode = variant->mode;
	bool single = mode == DPU_ALU_PRELU || mode == DPU_ALU_LEAKY || mode == DPU_ALU_HSIGMOID;

	f->exec_mode = mode;
	f->valid_pixel_parallel =
		pick(1, f->opcode == DPU_CONV ? s.target.rows : s.target.pool_rows);
	f->kernel_h = single ? 1 : pick(1, 8);
	f->kernel_w = single ? 1 : pick(1, 8);
	f->stride_h = single ? 1 : pick(1, 3);
	f->stride_w = single ? 1 : pick(1, 3);
	f->act_type = acts[pick(0, s.target.isa ? 3 : 2)];
	f->channel_offset = f->opcode == DPU_POOL ? 0 : pick(0, 9);
	f->multi_factor = pick(0, 255);
	if (f->opcode == DPU_POOL && mode == DPU_ALU_AVERAGE) {
		f->pool_type = 1;
		f->kernel_h = f->kernel_w;
	} else if (f->opcode == DPU_POOL && mode == DPU_ALU_MAX_REDUCE) {
		f->pool_type = 2;
		f->downsample_kernel_h = f->kernel_h;
		f->stride_h = f->kernel_h;
		f->downsample_kernel_w = f->kernel_w;
		f->stride_w = f->kernel_w;
	} else if (mode == DPU_ALU_AVERAGE) {
		f->shift_cut = pick(0, 3) ? pick(13, 18) : 1;
		f->multi_factor = f->shift_cut == 1 ? 255 : f->multi_factor;
	}

	f->stride_offset_in = pick(0, f->stride_h - 1);
	f->stride_out = pick(1, 3);
	f->stride_offset_out = pick(0, f->stride_out - 1);
	f->pad_top = pick(0, f->kernel_h / 2);
	f->pad_left = pick(0, f->kernel_w / 2);
	f->pad_bottom = pick(f->kernel_h / 2, 7);
	f->pad_right = pick(f->kernel_w / 2, 7);
	f->bank_addr_in_1 = pick_line();
	f->bank_addr_in_2 = pick_line();
	f->bank_addr_in_3 = pick_line();
	f->bank_addr_weights = pick_line();
	f->bank_addr_bias = pick_line();
	f->jump_read_weights = pick(0, 7);
	f->shift_bias = pick(0, 7);
	f->shift_prelu_p = pick(0, 1) * 32 + pick(0, 1);
	f->shift_prelu_n = pick(0, 5) ? pick(36, 40) : 1;

	f->opcode = variant->init;
	stream_then(&s, f);
	f->opcode = variant->work;
}

static void pick_elew(struct dpu_insn *f, struct dpu_insn *inits,
		      const FIXTURE_VARIANT(modes) * variant)
{
	f->valid_pixel_parallel = pick(1, s.target.elew_rows);
	f->elew_type = variant->mode;
	f->num = f->elew_type ? 2 : pick(1, DPU_MAX_OPERANDS);
	f->act_type = pick(0, 1);
	f->shift_write = pick(0, 3) ? variant->shift + pick(1, 3) : pick(0, 1);
	for (uint32_t id = 0; id < f->num; id++) {
		pick_common(&inits[id], variant);
		inits[id].opcode = DPU_ELEWINIT;
		inits[id].id = id;
		inits[id].shift_read = pick(0, 3);
		inits[id].share_pp = !pick(0, 3);
		inits[id].jump_bank = pick(1, s.target.rows / f->valid_pixel_parallel);
		inits[id].jump_read -= s.target.isa;
		stream_then(&s, &inits[id]);
	}
}

static void mark(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write)
{
	(void)ctx;
	memset(write ? &is_written[bank][line] : &is_read[bank][line], true, lines);
}

/* Of the stream's last instruction. */
static const char *find_footprint(void)
{
	struct dpu_walker walker;
	const char *why = NULL;
	struct dpu_op op;

	memset(is_read, 0, sizeof(is_read));
	memset(is_written, 0, sizeof(is_written));
	dpu_walker_init(&walker, &s.target);
	for (size_t at = 0; at < s.words; at += op.words) {
		why = dpu_walk(&walker, s.code + at, s.words - at, &op);
		if (why)
			return why;
	}
	dpu_op_runs(&s.target, &op, mark, NULL);
	return NULL;
}

TEST_F_TIMEOUT(modes, match_the_reference, TIMEOUT_S)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct dpu_insn f, inits[DPU_MAX_OPERANDS];
		size_t size;

		stream_init(&s, variant->fingerprint);
		pick_common(&f, variant);
		if (f.opcode == DPU_ELEW)
			pick_elew(&f, inits, variant);
		else
			pick_window(&f, variant);
		stream_then(&s, &f);
		ASSERT_EQ(NULL, find_footprint());
		stream_end(&s);

		size = (size_t)DPU_BANK_LINES * s.target.line_bytes;
		mock_core_scramble(self->core, round);
		for (unsigned int bank = 0; bank < s.target.banks; bank++)
			memcpy(before[bank], mock_core_bank(self->core, bank), size);
		memcpy(expected, before, sizeof(expected));
		reference(&f, inits);

		ASSERT_EQ(MOCK_OK, host_job_run(&self->job, self->core, s.code, s.words, NULL));
		for (unsigned int bank = 0; bank < s.target.banks; bank++) {
			ASSERT_EQ(0, memcmp(expected[bank], mock_core_bank(self->core, bank), size))
			TH_LOG("round %d, bank %u", round, bank);
		}
	}
	EXPECT_EQ(0, outside_footprint);
	/* Zeroes and saturated values would hide most mistakes. */
	EXPECT_GT(telling, results / 4);
}

TEST(the_largest_sum_does_not_overflow)
{
	struct mock_core *core = host_core(STREAM_ISA1, 1);
	struct host_job job = { 0 };

	stream_init(&s, STREAM_ISA1);
	for (unsigned int bank = 0; bank < s.target.banks; bank++)
		memset(mock_core_bank(core, bank), INT8_MIN, sizeof(before[bank]));
	/* 2^20 products of 2^14 each. */
	stream_then(&s, INSN(CONVINIT, .kernel_h = 16, .kernel_w = 16, .shift_cut = 28));
	stream_then(&s, INSN(CONV, .channel_group = 256, .pad_bottom = 15, .pad_right = 15));
	stream_end(&s);
	host_job_region(&job, 0, 1, true);
	ASSERT_EQ(MOCK_OK, host_job_run(&job, core, s.code, s.words, NULL));
	EXPECT_EQ(64, job.region[0].data[0]);
	host_job_fini(&job);
	mock_core_free(core);
}

TEST_HARNESS_MAIN
