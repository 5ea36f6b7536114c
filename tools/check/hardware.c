// SPDX-License-Identifier: MIT
/* What no document promises about a core, tested with code of our own. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/check/check.h"

#define IN 1
#define OUT 2
#define IN_SIZE 8192
/* A classifier of 1,000 classes has an output of this size. */
#define SMALL_OUTPUT 1000
#define UNMAPPED "the device tree may name memory that the design does not map for the DPU"
#define TIMED_STARTS 200
#define SLOW_START_US (2.5 * ASSUMED_START_US)
/* The watchdog looks every 20 ms, and nothing else makes every start take nearly as long. */
#define UNNOTICED_START_US 10000

static size_t out_size(const struct rig *rig)
{
	return (size_t)rig->target.image_banks * DPU_MAX_BANK_BYTES;
}

static uint8_t *run_and_read(struct rig *rig, const struct accelq_code_desc *starts, size_t count,
			     size_t size)
{
	memset(rig->regions[OUT].data - MARGIN, UNTOUCHED, size + 2 * MARGIN);
	rig_sync(rig, ACCELQ_SYNC_FOR_DEVICE);
	rig_run_calls(rig, starts, count);
	rig_sync(rig, ACCELQ_SYNC_FOR_CPU);
	return rig->regions[OUT].data;
}

static void read_images(struct dpu_writer *code)
{
	dpu_writer_begin(code);
	dpu_writer_settle(code);
	for (unsigned int bank = 0; bank < code->target->image_banks; bank++)
		dpu_writer_save_bank(code, bank, OUT, bank * DPU_MAX_BANK_BYTES);
}

/* SAVE cannot read weights or biases, so each line of them is multiplied with a fresh input. */
static void read_through(struct dpu_writer *code, uint8_t init, uint8_t opcode, unsigned int shift)
{
	struct dpu_insn insn = { .opcode = init,
				 .bank_id_out = code->target->rows,
				 .jump_read_weights = 1,
				 .shift_cut = shift,
				 .shift_bias = shift - 1 };

	dpu_writer_fill_bank(code, 0);
	dpu_writer_add(code, &insn);
	insn.opcode = opcode;
	for (unsigned int line = 0; line < DPU_BANK_LINES; line++) {
		insn.bank_addr_in = line;
		insn.bank_addr_out = line;
		insn.bank_addr_weights = line;
		insn.bank_addr_bias = line;
		dpu_writer_add(code, &insn);
	}
	dpu_writer_save_bank(code, insn.bank_id_out, OUT, 0);
}

static void read_weights(struct dpu_writer *code)
{
	read_through(code, DPU_CONVINIT, DPU_CONV, 9);
}

static void read_depthwise(struct dpu_writer *code)
{
	if (code->target->isa)
		read_through(code, DPU_ALUINIT, DPU_ALU, 7);
	else
		read_through(code, DPU_DWINIT, DPU_DPTWISE, 7);
}

/* Does reading in the next start give what reading in the same one does? */
static bool survives(struct rig *rig, void (*read)(struct dpu_writer *))
{
	struct dpu_writer together = code_new(rig, 0), fill = code_new(rig, 0);
	uint8_t *expected = must_alloc(out_size(rig), 1);
	struct dpu_writer later = code_new(rig, 0);
	struct accelq_code_desc starts[3];
	bool same;

	dpu_writer_fill(&together);
	read(&together);
	dpu_writer_fill(&fill);
	read(&later);
	starts[0] = code_end(&together);
	starts[1] = code_end(&fill);
	starts[2] = code_end(&later);

	memcpy(expected, run_and_read(rig, starts, 1, out_size(rig)), out_size(rig));
	same = !memcmp(expected, run_and_read(rig, starts + 1, 2, out_size(rig)), out_size(rig));
	same &= !untouched(expected, out_size(rig));
	free(together.words);
	free(fill.words);
	free(later.words);
	free(expected);
	return same;
}

static void check_banks(struct rig *rig)
{
	bool images = survives(rig, read_images), weights = survives(rig, read_weights);
	bool depthwise =
		!(rig->target.features & DPU_FEAT_DEPTHWISE) || survives(rig, read_depthwise);
	bool relied_on = rig->device.flags & ACCELQ_INFO_STUBS;
	json_t *figures = json_pack("{s:b,s:b,s:b}", "images", images, "weights", weights,
				    "depthwise", depthwise);

	if (images && weights && depthwise)
		report(rig, "banks", VERDICT_OK, figures,
		       "the banks keep their contents between starts");
	else
		report(rig, "banks", relied_on ? VERDICT_FAIL : VERDICT_WARN, figures,
		       text("these banks lose their contents between starts:%s%s%s; %s",
			    images ? "" : " images", weights ? "" : " weights",
			    depthwise ? "" : " depthwise",
			    relied_on ? "the driver relies on them, so " OWN_REMEDY :
					"the driver knows, so it saves them at every cut"));
}

/* Runs @load, saves the lines that it wrote, and compares them and the margins around them. */
static bool loads(struct rig *rig, struct dpu_insn load, const uint8_t *expected)
{
	unsigned int bytes = roundup(load.channel, rig->target.line_bytes);
	size_t size = (size_t)load.length * bytes, shift = rig->regions[OUT].shift;
	struct dpu_writer code = code_new(rig, 0);
	struct accelq_code_desc start;
	const uint8_t *out;
	bool same;

	load.reg_id = IN;
	load.jump_write = bytes / rig->target.line_bytes;
	dpu_writer_add(&code, &load);
	dpu_writer_settle(&code);
	dpu_writer_add(&code, &(struct dpu_insn){ .opcode = DPU_SAVE,
						  .reg_id = OUT,
						  .length = load.length,
						  .channel = bytes,
						  .jump_read = load.jump_write,
						  .jump_write = bytes });
	start = code_end(&code);
	out = run_and_read(rig, &start, 1, size);
	free(code.words);

	same = !memcmp(out + shift, expected, size);
	for (const uint8_t *at = out - MARGIN; at < out + size + MARGIN; at++)
		same &= (at >= out + shift && at < out + shift + size) || *at == UNTOUCHED;
	return same;
}

static void check_unaligned(struct rig *rig)
{
	static const unsigned int shifts[] = { 1, 2, 3, 4, 8, 15, 16, 32, 63, 64, 128, 256, 2049 };
	struct dpu_insn load = { .opcode = DPU_LOAD,
				 .length = 100,
				 .channel = rig->target.line_bytes,
				 .jump_read = rig->target.line_bytes };

	for (size_t i = 0; i < 2 * COUNT(shifts); i++) {
		struct region *moved = &rig->regions[i % 2 ? OUT : IN];
		bool right;

		moved->shift = shifts[i / 2];
		right = loads(rig, load, rig->regions[IN].data + rig->regions[IN].shift);
		moved->shift = 0;
		if (!right) {
			report(rig, "unaligned", VERDICT_FAIL,
			       json_pack("{s:i}", "offset", shifts[i / 2]),
			       text("an %s that begins %u bytes into a page is %s wrongly",
				    i % 2 ? "output" : "input", shifts[i / 2],
				    i % 2 ? "written" : "read"));
			return;
		}
	}
	report(rig, "unaligned", VERDICT_OK, NULL, "inputs and outputs may start at any byte");
}

/* As a first layer reads rows of 3-byte pixels for kernels of 3, 5 and 7. */
static const struct mask {
	unsigned int channel, step, head, tail_pixels, tail_keeps;
} masks[] = { { 9, 3, 3, 1, 6 }, { 9, 6, 0, 1, 6 }, { 15, 3, 6, 2, 12 }, { 21, 6, 9, 2, 18 } };

static bool masks_rightly(struct rig *rig, const struct mask *m)
{
	unsigned int bytes = roundup(m->channel, rig->target.line_bytes);
	struct dpu_insn load = { .opcode = DPU_LOAD,
				 .ddr_addr = DPU_MAX_OVERHANG,
				 .length = 40,
				 .channel = m->channel,
				 .jump_read = m->step,
				 .pad_start = m->head,
				 .pad_idx = m->tail_pixels,
				 .pad_end = bytes - m->tail_keeps };
	unsigned int end = (load.length - m->tail_pixels) * m->step + m->tail_keeps;
	uint8_t expected[40 * DPU_MAX_OVERHANG] = {};

	for (unsigned int p = 0; p < load.length; p++)
		for (unsigned int k = 0, at = p * m->step; k < m->channel; k++, at++)
			if (at >= m->head && at < end)
				expected[p * bytes + k] = rig->regions[IN].data[load.ddr_addr + at];
	return loads(rig, load, expected);
}

static void check_masking(struct rig *rig)
{
	if (!(rig->target.features & DPU_FEAT_AUGMENT)) {
		report(rig, "masking", VERDICT_OK, NULL,
		       "this DPU has no masked LOAD, and the driver allows none");
		return;
	}
	for (const struct mask *m = masks; m < masks + COUNT(masks); m++) {
		if (!masks_rightly(rig, m)) {
			report(rig, "masking", VERDICT_FAIL, NULL,
			       text("a LOAD of %u bytes in steps of %u is not masked", m->channel,
				    m->step));
			return;
		}
	}
	report(rig, "masking", VERDICT_OK, NULL, "LOAD zeroes the bytes beyond a tensor");
}

/* The same work in many starts and in one. This includes the interrupt and the driver. */
static void check_start(struct rig *rig)
{
	struct accelq_code_desc starts[TIMED_STARTS], all;
	uint64_t apart = UINT64_MAX, together = UINT64_MAX;
	struct dpu_writer one = code_new(rig, 0), many = code_new(rig, 0);
	double us;

	code_nothing(&one);
	starts[0] = code_end(&one);
	for (int i = 0; i < TIMED_STARTS; i++) {
		starts[i] = starts[0];
		code_nothing(&many);
	}
	all = code_end(&many);
	for (int round = 0; round < 3; round++) {
		uint64_t a = rig_run_calls(rig, starts, TIMED_STARTS), b = rig_run(rig, all);

		apart = MIN(apart, a);
		together = MIN(together, b);
	}
	us = ((double)apart - together) / (TIMED_STARTS - 1) / 1e3;
	if (us > UNNOTICED_START_US)
		report(rig, "interrupt", VERDICT_FAIL, json_pack("{s:f}", "start_us", us),
		       "it never comes, so only the watchdog notices the end of a start; correct the interrupt in the device tree, or remove it so that the driver polls");
	else
		report(rig, "start", us > SLOW_START_US ? VERDICT_WARN : VERDICT_OK,
		       json_pack("{s:f}", "start_us", us),
		       text("a start costs %.1f us, and accelq assumes %d us%s", us,
			    ASSUMED_START_US,
			    us > SLOW_START_US ? ", so short calls cost more than estimated" : ""));
	free(one.words);
	free(many.words);
}

/* Linux takes a buffer of one page from ordinary memory, and not from where larger ones lie. */
static void check_page(struct rig *rig)
{
	const uint8_t *pattern = rig->regions[OWN_REGION].data + rig->own_offset + OWN_PATTERN;
	struct dpu_insn insn = { .opcode = DPU_SAVE, .reg_id = OUT, .channel = SMALL_OUTPUT };
	struct dpu_writer code = code_new(rig, 0);
	uint8_t *out = rig->regions[OUT].data;

	dpu_writer_fill_bank(&code, 0);
	dpu_writer_settle(&code);
	insn.jump_write = insn.channel;
	dpu_writer_add(&code, &insn);
	memset(out, UNTOUCHED, SMALL_OUTPUT);
	rig_sync(rig, ACCELQ_SYNC_FOR_DEVICE);
	rig_run(rig, code_end(&code));
	rig_sync(rig, ACCELQ_SYNC_FOR_CPU);
	free(code.words);

	/* Depending on the design, an address that leads nowhere may also hang the core. */
	if (rig->status == -ETIMEDOUT)
		strcpy(rig->refusal,
		       "the core hung while writing a one-page output buffer; " UNMAPPED);
	if (memcmp(out, pattern, SMALL_OUTPUT))
		report(rig, "reach", VERDICT_FAIL, NULL,
		       "the DPU did not write a one-page output buffer; " UNMAPPED);
	else
		report(rig, "reach", VERDICT_OK, NULL,
		       "the DPU can write a one-page output buffer");
}

static void set_regions(struct rig *rig, uint32_t output_size, unsigned int bare)
{
	uint32_t sizes[DPU_REGIONS] = { [IN] = IN_SIZE, [OUT] = output_size };

	rig_set_regions(rig, sizes, bare);
	if (rig->status)
		fail(EXIT_FAILURE, "cannot allocate memory for the tests: %s", rig_failure(rig));

	/* No byte is zero, so each one that escapes a mask shows. */
	fill_random(rig->regions[IN].data, IN_SIZE, 2);
	for (size_t i = 0; i < IN_SIZE; i++)
		rig->regions[IN].data[i] |= 1;
}

void check_hardware(struct rig *rig, unsigned int cores)
{
	if (vendor_only(rig)) {
		rig_clear_status(rig);
		rig->core = NO_CORE;
		report(rig, "hardware", VERDICT_WARN, NULL,
		       "these tests are skipped, because vendor_only forbids the DPU code that they need");
		return;
	}
	for (unsigned int c = 0; c < ACCELQ_MAX_CORES; c++) {
		if (!(cores >> c & 1))
			continue;
		progress("core %u: testing the hardware", c);
		rig_use_core(rig, c);
		set_regions(rig, SMALL_OUTPUT, 1U << OUT);
		check_page(rig);
		set_regions(rig, out_size(rig), 0);
		check_banks(rig);
		check_unaligned(rig);
		check_masking(rig);
		check_start(rig);
	}
}
