// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file puts the driver's own DPU code into memory, for clearing the banks between users and
 * for testing whether they survive. It starts none of that code.
 */
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "driver/dpu/bank_code.h"
#include "driver/dpu/banks.h"
#include "driver/dpu/code.h"
#include "driver/dpu/dpu.h"

static_assert(DPU_BANK_STARTS == ACCELQ_TEST_STARTS);

static bool vendor_only;
module_param(vendor_only, bool, 0444);
MODULE_PARM_DESC(
	vendor_only,
	"Run only code from AMD's compiler, so that jobs are preempted only between layers and on-chip memory is not cleared between users (default: false)");

/**
 * struct dpu_banks_code - a series of the driver's own starts
 * @write: This writes the start with a given index.
 * @count: The series has this many starts.
 * @room: Each start has this many bytes of the memory.
 * @last: Region 0 is as large as this start of the test needs it.
 */
struct dpu_banks_code {
	const char *(*write)(const struct dpu_target *t, unsigned int i, u32 *words, size_t *size);
	unsigned int count;
	size_t room;
	enum dpu_bank_start last;
};

static const char *dpu_banks_test_start(const struct dpu_target *t, unsigned int i, u32 *words,
					size_t *size)
{
	return dpu_bank_write(t, i, words, size);
}

static const char *dpu_banks_clear_start(const struct dpu_target *t, unsigned int i, u32 *words,
					 size_t *size)
{
	return dpu_bank_write_clear(t, i + 1, words, size);
}

static const struct dpu_banks_code dpu_banks_test = { dpu_banks_test_start, DPU_BANK_STARTS,
						      DPU_BANK_CODE_SIZE, DPU_BANK_BOTH };
static const struct dpu_banks_code dpu_banks_clears = { dpu_banks_clear_start, DPU_ALL_PARTS,
							DPU_CLEAR_CODE_SIZE, DPU_BANK_FILL };

/* The code and a spare page come first in the memory, and region 0 follows at this offset. */
static size_t dpu_banks_data(const struct dpu_banks_code *series)
{
	return series->count * series->room + ACCELQ_ALIGN;
}

/* Allocates @mem, writes the starts to it, and holds them to the clients' rules. */
static int dpu_banks_build(struct dpu_device *dpu, const struct dpu_banks_code *series,
			   struct accelq_mem *mem, struct accelq_start *starts,
			   struct accelq_reason *why)
{
	struct accelq_region regions[DPU_REGIONS] = {
		{ .kind = ACCELQ_REGION_SCRATCH,
		  .size = dpu_bank_region_size(&dpu->target, series->last) },
	};
	struct accelq_device *adev = &dpu->adev;
	void *verifier;
	unsigned int i;
	int err;

	err = accelq_mem_alloc(adev, mem, dpu_banks_data(series) + regions[0].size, why);
	if (err)
		return err;

	verifier = dpu_code_verifier_create(adev, regions);
	if (!verifier)
		return accelq_refuse(why, -ENOMEM, "there is not enough memory to verify the code");

	for (i = 0; i < series->count && !err; i++) {
		void *code = accelq_mem_cpu(mem) + i * series->room;
		struct accelq_findings found = {};
		size_t size;
		const char *refusal = series->write(&dpu->target, i, code, &size);

		err = refusal ? accelq_refuse(why, -ENOEXEC, "%s", refusal) :
				dpu_code_verify(verifier, code, size, regions, NULL, &found, why);
		starts[i].code = mem->dma + i * series->room;
		starts[i].size = size;
		starts[i].estimate_us = DIV_ROUND_UP_ULL(found.cycles, adev->clock_mhz);
	}
	kvfree(verifier);
	accelq_mem_sync_for_device(mem, 0, dpu_banks_data(series));
	return err;
}

static int dpu_banks_write_test(struct accelq_device *adev, struct accelq_mem *mem,
				struct accelq_start *starts, u64 *region, struct accelq_reason *why)
{
	int err = dpu_banks_build(to_dpu(adev), &dpu_banks_test, mem, starts, why);

	if (err)
		return err;

	*region = dpu_banks_data(&dpu_banks_test);
	get_random_bytes(accelq_mem_cpu(mem) + *region + DPU_BANK_PATTERN, DPU_PATTERN_BYTES);
	accelq_mem_sync_for_device(mem, *region + DPU_BANK_PATTERN, DPU_PATTERN_BYTES);
	return 0;
}

static int dpu_banks_judge_test(struct accelq_device *adev, struct accelq_mem *mem)
{
	size_t data = dpu_banks_data(&dpu_banks_test);
	enum dpu_bank_verdict verdict;

	accelq_mem_sync_for_cpu(mem, data, mem->size - data);
	verdict = dpu_bank_judge(&to_dpu(adev)->target, accelq_mem_cpu(mem) + data);
	return verdict == DPU_BANKS_WRONG ? -EIO : verdict == DPU_BANKS_SURVIVE;
}

/**
 * dpu_banks_init() - build the code that clears the banks, and offer the test of them
 * @dpu: This is the device. The caller frees its clear_mem, even after an error.
 *
 * Return: 0, or a negative errno.
 */
int dpu_banks_init(struct dpu_device *dpu)
{
	struct accelq_device *adev = &dpu->adev;
	struct accelq_reason why = {};
	int err;

	adev->vendor_only = vendor_only;
	if (vendor_only) {
		dev_notice(
			adev->dev,
			"vendor_only is set, so the DPU's on-chip banks are not cleared between users\n");
		return 0;
	}

	err = dpu_banks_build(dpu, &dpu_banks_clears, &dpu->clear_mem, &adev->clears[1], &why);
	if (err)
		return dev_err_probe(
			adev->dev, err,
			"cannot build the code that clears the DPU's on-chip banks: %s\n",
			why.text);

	adev->clear_base = dpu->clear_mem.dma + dpu_banks_data(&dpu_banks_clears);
	adev->ops.write_test = dpu_banks_write_test;
	adev->ops.judge_test = dpu_banks_judge_test;
	return 0;
}
