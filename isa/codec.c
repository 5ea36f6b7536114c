// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Between words and struct dpu_insn. */
#include "isa/isa.h"

#define OPCODE_SHIFT 28
#define DPDON_SHIFT 24
#define DPDBY_SHIFT 20
#define TOKEN_MASK 0xfu

const char *dpu_decode(const struct dpu_target *t, const uint32_t *code, size_t avail,
		       struct dpu_insn *insn, unsigned int *words)
{
	uint32_t rest[DPU_MAX_INSN_WORDS] = { 0 };
	const struct dpu_format *format;

	if (!avail)
		return "the code stops without an END";
	rest[0] = code[0];
	format = dpu_format(t, rest[0] >> OPCODE_SHIFT);
	if (!format)
		return "the opcode is unknown";
	if (format->words > avail)
		return "the code stops inside an instruction";
	for (unsigned int i = 1; i < format->words; i++)
		rest[i] = code[i];

	*insn = (struct dpu_insn){
		.opcode = rest[0] >> OPCODE_SHIFT,
		.dpdon = rest[0] >> DPDON_SHIFT & TOKEN_MASK,
		.dpdby = rest[0] >> DPDBY_SHIFT & TOKEN_MASK,
	};
	rest[0] &= (1u << DPDBY_SHIFT) - 1;

	if (format->unpack(rest, insn))
		return "a reserved bit is set";

	*words = format->words;
	return NULL;
}

const char *dpu_encode(const struct dpu_target *t, const struct dpu_insn *insn, uint32_t *code,
		       unsigned int *words)
{
	const struct dpu_format *format = dpu_format(t, insn->opcode);

	if (!format)
		return "the opcode is unknown";
	if ((insn->dpdon | insn->dpdby) & ~TOKEN_MASK)
		return "a token names an engine that does not exist";

	code[0] = dpu_with_tokens((uint32_t)insn->opcode << OPCODE_SHIFT, insn->dpdon, insn->dpdby);
	for (unsigned int i = 1; i < format->words; i++)
		code[i] = 0;
	for (unsigned int i = 0; i < format->nr_fields; i++) {
		const struct dpu_field *f = &format->fields[i];
		uint32_t value = dpu_field_get(insn, f);

		if (value)
			value -= f->minus;
		if (value >> f->width)
			return "a value is too large for its field";
		code[f->word] |= value << f->shift;
	}
	*words = format->words;
	return NULL;
}
