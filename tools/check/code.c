// SPDX-License-Identifier: MIT
/* The tests write their own code through isa/writer.h, into memory that is allocated here. */
#include <stdlib.h>

#include "tools/check/check.h"

/* The longest test has an instruction for each line of a bank, and a few hundred more. */
#define TEST_WORDS ((size_t)2 * DPU_BANK_LINES * DPU_MAX_INSN_WORDS)

struct dpu_writer code_new(const struct rig *rig, size_t more_words)
{
	return (struct dpu_writer){
		.target = &rig->target,
		.words = must_alloc(TEST_WORDS + more_words, sizeof(uint32_t)),
		.capacity = TEST_WORDS + more_words,
		.region = OWN_REGION,
		.pattern = rig->own_offset + OWN_PATTERN,
		.sink = rig->own_offset + OWN_SINK,
	};
}

void code_add_piece(struct dpu_writer *code, const struct cut_piece *piece)
{
	struct dpu_insn insn;
	unsigned int words;

	/* The last word is its END. */
	for (size_t at = 0; !code->error && at + 1 < piece->n_words; at += words) {
		code->error = dpu_decode(code->target, piece->words + at, piece->n_words - at,
					 &insn, &words);
		/* Only a SAVE that overlaps with another may use the second port. */
		insn.hp_id = 0;
		dpu_writer_add(code, &insn);
	}
}

void code_nothing(struct dpu_writer *code)
{
	dpu_writer_begin(code);
	dpu_writer_drain(code);
}

struct accelq_code_desc code_end(struct dpu_writer *code)
{
	if (dpu_writer_end(code))
		fail(EXIT_FAILURE, "cannot generate the test code for this DPU: %s", code->error);
	return (struct accelq_code_desc){ (uintptr_t)code->words, code->count * sizeof(uint32_t),
					  0 };
}
