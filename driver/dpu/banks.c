// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file writes the driver's own DPU code. "Fill" loads every line of every bank from one block
 * of memory, and a fill from zeroes clears the banks between users. "Dump" writes out what the
 * banks hold. No document promises that banks survive from one start to the next, so probe checks
 * that the two give in two starts what they give in one.
 */
#include <linux/iopoll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "driver/dpu/banks.h"
#include "driver/dpu/code.h"
#include "driver/dpu/dpu.h"
#include "driver/dpu/reset.h"
#include "isa/chain.h"

#define BANKS_FILL BIT(0)
#define BANKS_DUMP BIT(1)

#define BANKS_HALVES (DPU_BANK_LINES / DPU_MAX_PIXELS)
/* The code and a spare page come first. Region 0 follows, with the block and what is saved. */
#define BANKS_DATA (2 * ACCELQ_ALIGN)
#define BANKS_BLOCK (DPU_MAX_PIXELS * DPU_MAX_LINE_BYTES)
#define BANKS_SAVED (BANKS_DATA + BANKS_BLOCK)
#define BANKS_PIXELS 64
#define BANKS_TIMEOUT_US 500000

/*
 * The longest code loads both halves of each bank, saves both halves of each image bank, and has a
 * few instructions more.
 */
static_assert(((DPU_MAX_BANKS + 3 * DPU_MAX_ROWS) * BANKS_HALVES + 6) * DPU_MAX_INSN_WORDS * 4 <=
	      ACCELQ_ALIGN);

/**
 * struct dpu_banks_code - code being written, in which nothing overlaps
 * @target: The code is written for this kind of DPU.
 * @words: The code starts here.
 * @count: This many words are written.
 * @chain: This orders each instruction after the one before it.
 */
struct dpu_banks_code {
	const struct dpu_target *target;
	u32 *words;
	size_t count;
	struct dpu_chain chain;
};

static void dpu_banks_emit(struct dpu_banks_code *code, const struct dpu_insn *insn)
{
	unsigned int words = 0;

	WARN_ON(dpu_encode(code->target, insn, code->words + code->count, &words));
	dpu_chain_add(code->target, &code->chain, code->words, code->count);
	code->count += words;
}

/* Moves @lines of the @n'th half of a bank. */
static void dpu_banks_transfer(struct dpu_banks_code *code, bool load, unsigned int n,
			       unsigned int lines)
{
	unsigned int bytes = code->target->line_bytes;
	struct dpu_insn insn = {
		.opcode = load ? DPU_LOAD : DPU_SAVE,
		.bank_id = n / BANKS_HALVES,
		.bank_addr = n % BANKS_HALVES * DPU_MAX_PIXELS,
		.ddr_addr = load ? 0 : (n + 1) * BANKS_BLOCK,
		.length = lines,
		.channel = bytes,
		.jump_read = load ? bytes : 1,
		.jump_write = load ? 1 : bytes,
	};

	dpu_banks_emit(code, &insn);
}

/* SAVE reads only image banks, so weights and biases show in products, at @line of one. */
static void dpu_banks_multiply(struct dpu_banks_code *code, u8 init, u8 opcode, unsigned int line)
{
	struct dpu_insn insn = {
		.opcode = init,
		.length = BANKS_PIXELS,
		.bank_id_out = code->target->rows,
		.bank_addr_out = line,
		.shift_cut = 9,
		.shift_bias = 8,
	};

	dpu_banks_emit(code, &insn);
	insn.opcode = opcode;
	dpu_banks_emit(code, &insn);
}

static void dpu_banks_write(struct dpu_banks_code *code, unsigned int parts)
{
	const struct dpu_target *t = code->target;
	unsigned int n;

	for (n = 0; (parts & BANKS_FILL) && n < t->banks * BANKS_HALVES; n++)
		dpu_banks_transfer(code, true, n, DPU_MAX_PIXELS);

	if (!(parts & BANKS_DUMP)) {
		/* END waits only for SAVEs. */
		dpu_banks_transfer(code, false, 0, 1);
		return;
	}

	dpu_banks_multiply(code, DPU_CONVINIT, DPU_CONV, 0);
	if (t->isa)
		dpu_banks_multiply(code, DPU_ALUINIT, DPU_ALU, BANKS_PIXELS);
	else if (t->features & DPU_FEAT_DEPTHWISE)
		dpu_banks_multiply(code, DPU_DWINIT, DPU_DPTWISE, BANKS_PIXELS);
	for (n = 0; n < t->image_banks * BANKS_HALVES; n++)
		dpu_banks_transfer(code, false, n, DPU_MAX_PIXELS);
}

/* Allocates @mem, and holds the code to the clients' rules. */
static int dpu_banks_build(struct dpu_device *dpu, unsigned int parts, struct accelq_mem *mem,
			   struct accelq_start *start)
{
	unsigned int blocks = parts & BANKS_DUMP ? dpu->target.image_banks * BANKS_HALVES : 1;
	struct accelq_region regions[DPU_REGIONS] = {
		{ .kind = ACCELQ_REGION_SCRATCH, .size = (1 + blocks) * BANKS_BLOCK },
	};
	struct dpu_banks_code code = { .target = &dpu->target };
	struct accelq_device *adev = &dpu->adev;
	struct accelq_reason why = {};
	void *verifier;
	u64 cycles = 0;
	int err;

	err = accelq_mem_alloc(adev, mem, BANKS_DATA + regions[0].size, &why);
	if (err)
		return dev_err_probe(adev->dev, err, "no memory for the banks' code: %s\n",
				     why.text);

	code.words = accelq_mem_cpu(mem);
	dpu_banks_write(&code, parts);
	code.words[code.count++] = DPU_END_WORD;
	start->code = mem->dma;
	start->size = code.count * sizeof(*code.words);
	accelq_mem_sync_for_device(mem, 0, start->size);

	verifier = dpu_code_verifier_create(adev, regions);
	if (!verifier)
		return -ENOMEM;

	err = dpu_code_verify(verifier, accelq_mem_cpu(mem), start->size, regions, &cycles, &why);
	kvfree(verifier);
	start->estimate_us = DIV_ROUND_UP_ULL(cycles, adev->clock_mhz);
	return err ? dev_err_probe(adev->dev, err, "the banks' code: %s\n", why.text) : 0;
}

/* Nothing else knows of the device yet, so this polls, and takes no lock. */
static int dpu_banks_run(struct dpu_device *dpu, unsigned int c, const struct accelq_mem *code,
			 const struct accelq_mem *data)
{
	u64 base = data->dma + BANKS_DATA;
	bool done;

	dpu->flow->start(&dpu->adev, c, code->dma, &base, BIT(0));
	return read_poll_timeout(dpu->flow->ack, done, done, 200, BANKS_TIMEOUT_US, false,
				 &dpu->adev, c);
}

/* Returns whether the core's banks survived, or a negative errno if it hung. */
static int dpu_banks_test(struct dpu_device *dpu, unsigned int c, struct accelq_mem *both,
			  struct accelq_mem *dump)
{
	size_t saved = both->size - BANKS_SAVED;
	int err;

	get_random_bytes(accelq_mem_cpu(both) + BANKS_DATA, BANKS_BLOCK);
	accelq_mem_sync_for_device(both, BANKS_DATA, BANKS_BLOCK);

	dpu->flow->ack(&dpu->adev, c);
	err = dpu_banks_run(dpu, c, &dpu->clear_mem, both);
	err = err ?: dpu_banks_run(dpu, c, dump, dump);
	err = err ?: dpu_banks_run(dpu, c, both, both);
	if (err)
		return err;

	accelq_mem_sync_for_cpu(both, BANKS_SAVED, saved);
	accelq_mem_sync_for_cpu(dump, BANKS_SAVED, saved);
	return !memcmp(accelq_mem_cpu(both) + BANKS_SAVED, accelq_mem_cpu(dump) + BANKS_SAVED,
		       saved);
}

/**
 * dpu_banks_init() - build the code that clears the banks, and test each core
 * @dpu: a device whose clear_mem the caller frees, also after an error
 * @online: the mask of the cores that are ready, from which this removes those that hang
 *
 * Return: 0, or a negative errno.
 */
int dpu_banks_init(struct dpu_device *dpu, unsigned long *online)
{
	struct accelq_device *adev = &dpu->adev;
	struct accelq_mem both = {}, dump = {};
	struct accelq_start unused;
	unsigned int c;
	int err;

	err = dpu_banks_build(dpu, BANKS_FILL, &dpu->clear_mem, &adev->clear);
	err = err ?: dpu_banks_build(dpu, BANKS_DUMP, &dump, &unused);
	err = err ?: dpu_banks_build(dpu, BANKS_FILL | BANKS_DUMP, &both, &unused);
	if (err)
		goto free;

	adev->clear_base = dpu->clear_mem.dma + BANKS_DATA;
	adev->banks_survive = true;
	for_each_set_bit(c, online, dpu->num_cores) {
		int survived = dpu_banks_test(dpu, c, &both, &dump);

		if (!survived) {
			dev_notice(adev->dev, "core %u loses its banks between starts\n", c);
			adev->banks_survive = false;
		} else if (survived < 0) {
			dev_err(adev->dev, "core %u did not finish a test: it is offline\n", c);
			*online &= ~BIT(c);
			if (dpu_core_reset(&dpu->cores[c])) {
				dpu->clear_mem.pinned = true;
				both.pinned = true;
				dump.pinned = true;
			}
		}
	}
free:
	accelq_mem_free(&both);
	accelq_mem_free(&dump);
	return err;
}
