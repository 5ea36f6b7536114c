// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file puts the driver's own DPU code to use. It clears the banks between users. No document
 * promises that banks survive from one start to the next, so probe also tests that.
 */
#include <linux/iopoll.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "driver/dpu/bank_code.h"
#include "driver/dpu/banks.h"
#include "driver/dpu/code.h"
#include "driver/dpu/dpu.h"
#include "driver/dpu/reset.h"

/* The code and a spare page come first in the memory, and region 0 follows. */
#define BANKS_DATA(starts) ((starts)*DPU_BANK_CODE_SIZE + ACCELQ_ALIGN)
#define BANKS_TIMEOUT_US 500000

/* Allocates @mem, writes the first @count starts to it, and holds them to the clients' rules. */
static int dpu_banks_build(struct dpu_device *dpu, unsigned int count, struct accelq_mem *mem,
			   struct accelq_start *starts)
{
	struct accelq_region regions[DPU_REGIONS] = {
		{ .kind = ACCELQ_REGION_SCRATCH,
		  .size = dpu_bank_region_size(&dpu->target, count - 1) },
	};
	struct accelq_device *adev = &dpu->adev;
	struct accelq_reason why = {};
	void *verifier;
	unsigned int i;
	int err;

	err = accelq_mem_alloc(adev, mem, BANKS_DATA(count) + regions[0].size, &why);
	if (err)
		return dev_err_probe(adev->dev, err, "no memory for the banks' code: %s\n",
				     why.text);

	verifier = dpu_code_verifier_create(adev, regions);
	if (!verifier)
		return -ENOMEM;

	for (i = 0; i < count && !err; i++) {
		void *code = accelq_mem_cpu(mem) + i * DPU_BANK_CODE_SIZE;
		u64 cycles = 0;
		size_t size;
		const char *refusal = dpu_bank_write(&dpu->target, i, code, &size);

		err = refusal ? accelq_refuse(&why, -ENOEXEC, "%s", refusal) :
				dpu_code_verify(verifier, code, size, regions, &cycles, &why);
		starts[i].code = mem->dma + i * DPU_BANK_CODE_SIZE;
		starts[i].size = size;
		starts[i].estimate_us = DIV_ROUND_UP_ULL(cycles, adev->clock_mhz);
	}
	kvfree(verifier);
	accelq_mem_sync_for_device(mem, 0, BANKS_DATA(count));
	return err ? dev_err_probe(adev->dev, err, "the banks' code: %s\n", why.text) : 0;
}

/*
 * Returns whether the core's banks survived, or a negative errno if it hung. Nothing else knows of
 * the device yet, so this polls, and takes no lock.
 */
static int dpu_banks_test(struct dpu_device *dpu, unsigned int c, struct accelq_mem *mem,
			  const struct accelq_start *starts)
{
	size_t data = BANKS_DATA(DPU_BANK_STARTS);
	u8 *region = accelq_mem_cpu(mem) + data;
	u64 base = mem->dma + data;
	unsigned int i;
	int err = 0;
	bool done;

	get_random_bytes(region + DPU_BANK_PATTERN, DPU_PATTERN_BYTES);
	accelq_mem_sync_for_device(mem, data, DPU_PATTERN_BYTES);

	dpu->flow->ack(&dpu->adev, c);
	for (i = 0; i < DPU_BANK_STARTS && !err; i++) {
		dpu->flow->start(&dpu->adev, c, starts[i].code, &base, BIT(0));
		err = read_poll_timeout(dpu->flow->ack, done, done, 200, BANKS_TIMEOUT_US, false,
					&dpu->adev, c);
	}
	if (err)
		return err;

	accelq_mem_sync_for_cpu(mem, data, mem->size - data);
	return dpu_bank_judge(&dpu->target, region) != DPU_BANKS_LOST;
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
	struct accelq_start starts[DPU_BANK_STARTS];
	struct accelq_mem test = {};
	unsigned int c;
	int err;

	err = dpu_banks_build(dpu, 1, &dpu->clear_mem, &adev->clear);
	err = err ?: dpu_banks_build(dpu, DPU_BANK_STARTS, &test, starts);
	if (err)
		goto free;

	adev->clear_base = dpu->clear_mem.dma + BANKS_DATA(1);
	adev->banks_survive = true;
	for_each_set_bit(c, online, dpu->num_cores) {
		int survived = dpu_banks_test(dpu, c, &test, starts);

		if (!survived) {
			dev_notice(adev->dev, "core %u loses its banks between starts\n", c);
			adev->banks_survive = false;
		} else if (survived < 0) {
			dev_err(adev->dev, "core %u did not finish a test: it is offline\n", c);
			*online &= ~BIT(c);
			if (dpu_core_reset(&dpu->cores[c]))
				test.pinned = true;
		}
	}
free:
	accelq_mem_free(&test);
	return err;
}
