// SPDX-License-Identifier: GPL-2.0-only
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <string.h>
#endif

#include "driver/dpu/bank_code.h"

#define DPU_BANK_PRODUCTS 64
/* No instruction but a fill writes this bank. */
#define DPU_BANK_UNTOUCHED 1

static size_t dpu_bank_bytes(const struct dpu_target *t)
{
	return (size_t)DPU_BANK_LINES * t->line_bytes;
}

/* Returns where a bank lies in the dump that @start writes. */
static size_t dpu_bank_dumped(const struct dpu_target *t, enum dpu_bank_start start,
			      unsigned int bank)
{
	if (start == DPU_BANK_BOTH)
		bank += t->image_banks;
	return DPU_BANK_DUMPS + bank * dpu_bank_bytes(t);
}

/* Returns how many bytes of region 0 a start needs. */
size_t dpu_bank_region_size(const struct dpu_target *t, enum dpu_bank_start start)
{
	return dpu_bank_dumped(t, start, start == DPU_BANK_FILL ? 0 : t->image_banks);
}

/* SAVE reads only image banks, so weights and biases show in products, at @line of one. */
static void dpu_bank_multiply(struct dpu_writer *w, uint8_t init, uint8_t opcode, unsigned int line)
{
	struct dpu_insn insn = {
		.opcode = init,
		.length = DPU_BANK_PRODUCTS,
		.bank_id_out = w->target->rows,
		.bank_addr_out = line,
		.jump_read_weights = 1,
		.shift_cut = 9,
		.shift_bias = 8,
	};

	dpu_writer_add(w, &insn);
	insn.opcode = opcode;
	dpu_writer_add(w, &insn);
}

static void dpu_bank_dump(struct dpu_writer *w, enum dpu_bank_start start)
{
	const struct dpu_target *t = w->target;
	unsigned int bank;

	dpu_writer_begin(w);
	dpu_bank_multiply(w, DPU_CONVINIT, DPU_CONV, 0);
	if (t->isa)
		dpu_bank_multiply(w, DPU_ALUINIT, DPU_ALU, DPU_BANK_PRODUCTS);
	else if (t->features & DPU_FEAT_DEPTHWISE)
		dpu_bank_multiply(w, DPU_DWINIT, DPU_DPTWISE, DPU_BANK_PRODUCTS);
	for (bank = 0; bank < t->image_banks; bank++)
		dpu_writer_save_bank(w, bank, 0, dpu_bank_dumped(t, start, bank));
}

static struct dpu_writer dpu_bank_writer(const struct dpu_target *t, uint32_t *words, size_t size)
{
	struct dpu_writer w = { .target = t,
				.capacity = size / sizeof(*words),
				.pattern = DPU_BANK_PATTERN,
				.sink = DPU_BANK_SINK };

	w.words = words;
	return w;
}

/**
 * dpu_bank_write_clear() - write code that zeroes parts of the banks, given a pattern of zeroes
 * @t: The code is for this kind of DPU.
 * @parts: This is the mask of the parts to zero, which must not be empty.
 * @words: This has room for DPU_CLEAR_CODE_SIZE bytes.
 * @size: This gets the size of the code in bytes.
 *
 * Return: NULL, or the reason why the code cannot be written.
 */
const char *dpu_bank_write_clear(const struct dpu_target *t, unsigned int parts, uint32_t *words,
				 size_t *size)
{
	struct dpu_writer w = dpu_bank_writer(t, words, DPU_CLEAR_CODE_SIZE);

	dpu_writer_clear(&w, parts);
	dpu_writer_end(&w);
	*size = w.count * sizeof(*words);
	return w.error;
}

/**
 * dpu_bank_write() - write the code of one start
 * @t: The code is for this kind of DPU.
 * @start: This says which start to write.
 * @words: This has room for DPU_BANK_CODE_SIZE bytes.
 * @size: This gets the size of the code in bytes.
 *
 * Return: NULL, or the reason why the code cannot be written.
 */
const char *dpu_bank_write(const struct dpu_target *t, enum dpu_bank_start start, uint32_t *words,
			   size_t *size)
{
	struct dpu_writer w = dpu_bank_writer(t, words, DPU_BANK_CODE_SIZE);

	if (start != DPU_BANK_DUMP)
		dpu_writer_fill(&w);
	if (start != DPU_BANK_FILL)
		dpu_bank_dump(&w, start);
	dpu_writer_end(&w);
	*size = w.count * sizeof(*words);
	return w.error;
}

/* Judges a region with a random pattern and zeroed dumps, after the three starts have run on it. */
enum dpu_bank_verdict dpu_bank_judge(const struct dpu_target *t, const uint8_t *region)
{
	if (memcmp(region + dpu_bank_dumped(t, DPU_BANK_BOTH, DPU_BANK_UNTOUCHED),
		   region + DPU_BANK_PATTERN + (size_t)DPU_BANK_UNTOUCHED * DPU_PATTERN_STEP,
		   dpu_bank_bytes(t)))
		return DPU_BANKS_WRONG;
	if (memcmp(region + dpu_bank_dumped(t, DPU_BANK_DUMP, 0),
		   region + dpu_bank_dumped(t, DPU_BANK_BOTH, 0),
		   t->image_banks * dpu_bank_bytes(t)))
		return DPU_BANKS_LOST;
	return DPU_BANKS_SURVIVE;
}
