// SPDX-License-Identifier: MIT
/* Code in which nothing overlaps, and so the least depends on how the hardware takes tokens. */
#include <stdlib.h>

#include "tools/check/check.h"

/* Odd, so that no two banks get the same bytes of the pattern. */
#define PATTERN_STEP 61

static const struct dpu_format *format_of(const struct rig *rig, uint32_t word)
{
	return dpu_format(&rig->target, word >> 28);
}

static void add_words(const struct rig *rig, struct code *code, const uint32_t *words)
{
	const struct dpu_format *format = format_of(rig, *words);
	size_t at = code->n_words;

	for (unsigned int i = 0; i < format->words; i++) {
		code->words = grow(code->words, code->n_words, sizeof(*words));
		code->words[code->n_words++] = words[i];
	}
	dpu_chain_add(&rig->target, &code->chain, code->words, at);
}

void code_add(const struct rig *rig, struct code *code, struct dpu_insn insn)
{
	uint32_t words[DPU_MAX_INSN_WORDS];
	unsigned int count;
	const char *why = dpu_encode(&rig->target, &insn, words, &count);

	if (why)
		fail(EXIT_FAILURE, "cannot write a test for this DPU: %s", why);
	add_words(rig, code, words);
}

void code_add_piece(const struct rig *rig, struct code *code, const struct cut_piece *piece)
{
	/* The last word is its END. */
	for (size_t at = 0; at + 1 < piece->n_words; at += format_of(rig, piece->words[at])->words)
		add_words(rig, code, piece->words + at);
}

static void move_lines(const struct rig *rig, struct code *code, struct dpu_insn insn,
		       unsigned int lines)
{
	bool load = insn.opcode == DPU_LOAD;

	insn.channel = rig->target.line_bytes;
	insn.jump_read = load ? insn.channel : 1;
	insn.jump_write = load ? 1 : insn.channel;
	insn.length = lines < DPU_MAX_PIXELS ? lines : DPU_MAX_PIXELS;
	for (; insn.bank_addr < lines; insn.bank_addr += insn.length) {
		code_add(rig, code, insn);
		insn.ddr_addr += insn.length * insn.channel;
	}
}

void code_fill_bank(const struct rig *rig, struct code *code, unsigned int bank)
{
	move_lines(rig, code,
		   (struct dpu_insn){ .opcode = DPU_LOAD,
				      .bank_id = bank,
				      .reg_id = rig->own_region,
				      .ddr_addr =
					      rig->own_offset + OWN_PATTERN + bank * PATTERN_STEP },
		   DPU_BANK_LINES);
}

void code_fill_banks(const struct rig *rig, struct code *code)
{
	for (unsigned int bank = 0; bank < rig->target.banks; bank++)
		code_fill_bank(rig, code, bank);
}

void code_save_bank(const struct rig *rig, struct code *code, unsigned int bank,
		    unsigned int region, uint32_t offset)
{
	move_lines(
		rig, code,
		(struct dpu_insn){
			.opcode = DPU_SAVE, .bank_id = bank, .reg_id = region, .ddr_addr = offset },
		DPU_BANK_LINES);
}

void code_nothing(const struct rig *rig, struct code *code)
{
	move_lines(rig, code,
		   (struct dpu_insn){ .opcode = DPU_SAVE,
				      .reg_id = rig->own_region,
				      .ddr_addr = rig->own_offset + OWN_SINK },
		   1);
}

/* END waits only for SAVEs. */
struct accelq_code_desc code_end(const struct rig *rig, struct code *code)
{
	if (!code->chain.last_work || code->words[code->chain.last_work - 1] >> 28 != DPU_SAVE)
		code_nothing(rig, code);
	add_words(rig, code, &(const uint32_t){ DPU_END_WORD });
	return (struct accelq_code_desc){ (uintptr_t)code->words, code->n_words * sizeof(uint32_t),
					  0 };
}
