// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver's own DPU code. "Fill" loads every line of every bank from one block of
 * memory: from zeroes it clears the banks between users. "Dump" saves the image banks,
 * the only ones that SAVE can read. One after the other, they show whether a core's
 * banks survive from one start to the next, which no document promises.
 */
#include <linux/iopoll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "driver/program.h"
#include "dpu.h"

#define BANKS_HALVES (DPU_BANK_LINES / DPU_MAX_PIXELS)
/* The memory of either: its code and a spare page, then region 0: the block, and what is saved. */
#define BANKS_DATA (2 * ACCELQ_ALIGN)
#define BANKS_BLOCK (DPU_MAX_PIXELS * DPU_MAX_LINE_BYTES)
#define BANKS_TIMEOUT_US 500000

static_assert((DPU_MAX_BANKS * BANKS_HALVES + 2) * DPU_MAX_INSN_WORDS * 4 <= ACCELQ_ALIGN);

static u32 *dpu_banks_emit(const struct dpu_target *t, u32 *code, const struct dpu_insn *insn)
{
	unsigned int words = 0;

	WARN_ON(dpu_encode(t, insn, code, &words));
	return code + words;
}

/* Moves the @n'th half of a bank. */
static struct dpu_insn dpu_banks_transfer(const struct dpu_target *t, bool load, unsigned int n)
{
	u8 own = BIT(load ? DPU_ENGINE_LOAD : DPU_ENGINE_SAVE);

	return (struct dpu_insn){
		.opcode = load ? DPU_LOAD : DPU_SAVE,
		.dpdon = own,
		.dpdby = own,
		.bank_id = n / BANKS_HALVES,
		.bank_addr = n % BANKS_HALVES * DPU_MAX_PIXELS,
		.ddr_addr = load ? 0 : (n + 1) * BANKS_BLOCK,
		.length = DPU_MAX_PIXELS,
		.channel = t->line_bytes,
		.jump_read = load ? t->line_bytes : 1,
		.jump_write = load ? 1 : t->line_bytes,
	};
}

static u32 *dpu_banks_emit_fill(const struct dpu_target *t, u32 *code)
{
	unsigned int n, last = t->banks * BANKS_HALVES - 1;
	struct dpu_insn insn;

	for (n = 0; n <= last; n++) {
		insn = dpu_banks_transfer(t, true, n);
		if (n == last)
			insn.dpdby |= BIT(DPU_ENGINE_SAVE);
		code = dpu_banks_emit(t, code, &insn);
	}

	/* END waits only for SAVEs. */
	insn = dpu_banks_transfer(t, false, 0);
	insn.dpdon |= BIT(DPU_ENGINE_LOAD);
	insn.length = 1;
	return dpu_banks_emit(t, code, &insn);
}

static u32 *dpu_banks_emit_dump(const struct dpu_target *t, u32 *code)
{
	struct dpu_insn insn;
	unsigned int n;

	for (n = 0; n < t->image_banks * BANKS_HALVES; n++) {
		insn = dpu_banks_transfer(t, false, n);
		code = dpu_banks_emit(t, code, &insn);
	}
	return code;
}

/* Allocates @mem with room for @blocks saved blocks, and holds the code to the clients' rules. */
static int dpu_banks_build(struct dpu_device *dpu, u32 *(*emit)(const struct dpu_target *, u32 *),
			   unsigned int blocks, struct accelq_mem *mem, struct accelq_start *start)
{
	struct accelq_region regions[DPU_REGIONS] = {
		{ .kind = ACCELQ_REGION_SCRATCH, .size = (1 + blocks) * BANKS_BLOCK },
	};
	struct accelq_device *adev = &dpu->adev;
	struct accelq_reason why = {};
	u32 *code, *end;
	void *verifier;
	u64 cycles = 0;
	int err;

	err = accelq_mem_alloc(adev, mem, BANKS_DATA + regions[0].size, &why);
	if (err)
		return dev_err_probe(adev->dev, err, "no memory for the banks' code: %s\n",
				     why.text);

	code = accelq_mem_cpu(mem);
	end = emit(&dpu->target, code);
	*end++ = DPU_END_WORD;
	start->code = mem->dma;
	start->size = (end - code) * sizeof(*code);
	accelq_mem_sync_for_device(mem, 0, start->size);

	verifier = dpu_code_verifier_create(adev, regions);
	if (!verifier)
		return -ENOMEM;

	err = dpu_code_verify(verifier, code, start->size, regions, &cycles, &why);
	kvfree(verifier);
	start->estimate_us = DIV_ROUND_UP_ULL(cycles, adev->clock_mhz);
	return err ? dev_err_probe(adev->dev, err, "the banks' code: %s\n", why.text) : 0;
}

/* Nothing else knows of the device yet, so this polls, and takes no lock. */
static int dpu_banks_run(struct dpu_device *dpu, unsigned int c, u64 code, u64 base)
{
	bool done;

	dpu->adev.ops.start(&dpu->adev, c, code, &base, BIT(0));
	return read_poll_timeout(dpu->adev.ops.ack, done, done, 200, BANKS_TIMEOUT_US, false,
				 &dpu->adev, c);
}

/* Returns whether the core's banks survived, or a negative errno if it hung. */
static int dpu_banks_test(struct dpu_device *dpu, unsigned int c, struct accelq_mem *mem)
{
	size_t size = DPU_MAX_PIXELS * dpu->target.line_bytes;
	u8 *block = accelq_mem_cpu(mem) + BANKS_DATA;
	u64 base = mem->dma + BANKS_DATA;
	unsigned int n;
	int err;

	get_random_bytes(block, size);
	accelq_mem_sync_for_device(mem, BANKS_DATA, size);

	dpu->adev.ops.ack(&dpu->adev, c);
	err = dpu_banks_run(dpu, c, dpu->adev.clear.code, base) ?:
		      dpu_banks_run(dpu, c, mem->dma, base);
	if (err)
		return err;

	accelq_mem_sync_for_cpu(mem, BANKS_DATA, mem->size - BANKS_DATA);
	for (n = 1; n <= dpu->target.image_banks * BANKS_HALVES; n++)
		if (memcmp(block, block + n * BANKS_BLOCK, size))
			return false;
	return true;
}

/**
 * dpu_banks_init() - build the code that clears the banks, and test each core
 * @dpu: a device whose clear_mem the caller frees, also after an error
 * @online: mask of the cores that are ready; loses those that hang
 *
 * Return: 0, or a negative errno.
 */
int dpu_banks_init(struct dpu_device *dpu, unsigned long *online)
{
	struct accelq_device *adev = &dpu->adev;
	struct accelq_mem mem = {};
	struct accelq_start dump;
	unsigned int c;
	int err;

	err = dpu_banks_build(dpu, dpu_banks_emit_fill, 1, &adev->clear_mem, &adev->clear);
	if (err)
		return err;
	adev->clear_base = adev->clear_mem.dma + BANKS_DATA;

	err = dpu_banks_build(dpu, dpu_banks_emit_dump, dpu->target.image_banks * BANKS_HALVES,
			      &mem, &dump);
	if (err)
		goto free;

	adev->banks_survive = true;
	for_each_set_bit(c, online, dpu->num_cores) {
		int survived = dpu_banks_test(dpu, c, &mem);

		if (!survived) {
			dev_notice(adev->dev, "core %u loses its banks between starts\n", c);
			adev->banks_survive = false;
		} else if (survived < 0) {
			dev_err(adev->dev, "core %u did not finish a test: it is offline\n", c);
			__clear_bit(c, online);
			if (dpu_core_reset(&dpu->cores[c])) {
				adev->clear_mem.pinned = true;
				mem.pinned = true;
			}
		}
	}
free:
	accelq_mem_free(&mem);
	return err;
}
