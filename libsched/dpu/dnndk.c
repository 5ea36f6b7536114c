// SPDX-License-Identifier: MIT
/*
 * DNNDK's code differs from ISA0 in three ways. Its LOADs do not take their engine's own token.
 * Target 1.4.0 has another layout for five instructions. And in debug mode there is no stream for
 * the whole kernel, but only one for each layer.
 */
#include <string.h>

#include "isa/chain.h"
#include "libsched/base/arena.h"
#include "libsched/base/error.h"
#include "libsched/dpu/dnndk.h"

#define LOAD_TOKEN (1u << DPU_ENGINE_LOAD)
#define OLD_ELEW_WORDS 2

/* At target 1.4.0, channel_offset is these four bits of word 1. ISA0 has it in word 4. */
#define OLD_CONV_OFFSET_SHIFT 20
#define OLD_DPTWISE_OFFSET_SHIFT 12
#define OFFSET_SHIFT 24

static void move_channel_offset(uint32_t *insn, unsigned int shift)
{
	insn[4] |= (insn[1] >> shift & 0xf) << OFFSET_SHIFT;
	insn[1] &= ~(0xfu << shift);
}

/* Target 1.4.0 doubles the bias together with the sum, and ISA0 doubles only the sum. */
static const char *double_bias(const struct dpu_target *target, uint32_t *insn, unsigned int words)
{
	struct dpu_insn init;
	const char *why = dpu_decode(target, insn, words, &init, &words);

	if (why)
		return why;
	init.shift_bias++;
	return dpu_encode(target, &init, insn, &words);
}

static const char *upgrade(const struct dpu_target *target, uint32_t *insn, unsigned int words)
{
	switch (*insn >> 28) {
	case DPU_CONV:
		move_channel_offset(insn, OLD_CONV_OFFSET_SHIFT);
		return NULL;
	case DPU_DPTWISE:
		move_channel_offset(insn, OLD_DPTWISE_OFFSET_SHIFT);
		return NULL;
	case DPU_CONVINIT:
	case DPU_DWINIT:
		return double_bias(target, insn, words);
	default:
		return NULL;
	}
}

/**
 * struct rewriter - a kernel's new code, as it is written
 * @target: The code is for this DPU.
 * @old: The original code has the layout of target 1.4.0.
 * @next: The next instruction goes here, into memory that is zeroed.
 * @first_load: This is the first LOAD of the latest stream, or NULL.
 * @last_save: This is the last SAVE of the latest stream, or NULL.
 */
struct rewriter {
	struct dpu_target target;
	bool old;
	uint32_t *next, *first_load, *last_save;
};

static const char *add_insn(struct rewriter *r, const uint32_t **from, const uint32_t *end)
{
	unsigned int opcode = **from >> 28;
	const struct dpu_format *format = dpu_format(&r->target, opcode);
	uint32_t *insn = r->next;
	size_t words;

	if (!format)
		return "the opcode is unknown";
	words = r->old && opcode == DPU_ELEW ? OLD_ELEW_WORDS : format->words;
	if (words > (size_t)(end - *from))
		return "the code stops inside an instruction";

	memcpy(insn, *from, words * sizeof(*insn));
	*from += words;
	r->next += format->words;
	if (opcode == DPU_LOAD) {
		*insn |= dpu_with_tokens(0, LOAD_TOKEN, LOAD_TOKEN);
		r->first_load = r->first_load ?: insn;
	} else if (opcode == DPU_SAVE) {
		r->last_save = insn;
	}
	return r->old ? upgrade(&r->target, insn, format->words) : NULL;
}

static int rewrite_stream(struct rewriter *r, struct model_code *code)
{
	const uint32_t *from = code->words, *end = from + code->n_words;
	uint32_t *to = r->next;

	r->first_load = NULL;
	r->last_save = NULL;
	for (size_t n = 0; from < end; n++) {
		const char *why = add_insn(r, &from, end);

		if (why)
			return error_set(-ENOEXEC, "invalid code at instruction %zu: %s", n, why);
	}
	code->words = to;
	code->n_words = r->next - to;
	return 0;
}

/*
 * Writes the layers, and beside them one stream of them all, in @whole. A layer's last SAVE comes
 * after all its work, and all work of the next layer comes after that one's first LOAD. So one
 * token between the two stands in for the END.
 */
static int rewrite_layers(struct rewriter *r, struct model_dpu *dpu, uint32_t *whole)
{
	uint32_t *next = whole, *save = NULL;

	for (struct model_code *layer = dpu->layers; layer < dpu->layers + dpu->n_layers; layer++) {
		int err = rewrite_stream(r, layer);

		if (!err && (!r->first_load || !r->last_save ||
			     r->last_save + dpu_format(&r->target, DPU_SAVE)->words >= r->next ||
			     r->first_load > r->last_save || r->next[-1] != DPU_END_WORD))
			err = error_set(-ENOEXEC, "the code lacks a LOAD, a SAVE or its END");
		if (err)
			return error_set(err, "%s, in node " NAME, error_get(), layer->name);

		memcpy(next, layer->words, layer->n_words * sizeof(*next));
		if (save)
			dpu_wait_for(&r->target, next + (r->first_load - layer->words), save);
		save = next + (r->last_save - layer->words);
		next += layer->n_words - 1;
	}
	dpu->code.words = whole;
	dpu->code.n_words = next + 1 - whole;
	return 0;
}

static int rewrite_kernel(struct arena *arena, struct model_dpu *dpu)
{
	struct rewriter r = { .old = dpu->encoding == MODEL_DNNDK_1_4_0 };
	/* Only an ELEW grows, from two words to three. */
	size_t room = dpu->code.n_words + (r.old ? dpu->code.n_words / 2 : 0);
	const char *why = dpu_target_init(&r.target, dpu->fingerprint);

	if (why)
		return error_set(-ENOEXEC, "%s", why);
	r.next = arena_array(arena, dpu->n_layers ? 2 * room : room, sizeof(*r.next));
	if (!r.next)
		return error_errno(arena_error(arena), "cannot rewrite the kernel's code");

	dpu->encoding = MODEL_NATIVE;
	return dpu->n_layers ? rewrite_layers(&r, dpu, r.next + room) :
			       rewrite_stream(&r, &dpu->code);
}

int dpu_rewrite_dnndk(struct model_file *file)
{
	for (struct model_dpu *dpu = file->dpus; dpu < file->dpus + file->n_dpus; dpu++) {
		int err = dpu->encoding == MODEL_NATIVE ? 0 : rewrite_kernel(file->arena, dpu);

		if (err)
			return error_set(err, "%s, in kernel " NAME, error_get(),
					 dpu->subgraph->name);
	}
	return 0;
}
