// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mutates instructions instead of bytes. A flipped bit mostly hits a reserved field or unbalances
 * the tokens, and then nothing behind the first check is tested.
 */
#include <string.h>
#include <sys/param.h>

#include "selftests/harness/fuzz/code.h"
#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/random.h"
#include "selftests/harness/lib/stream.h"

#define MAX_INSNS (CODE_MAX_WORDS / 2)

struct listing {
	struct dpu_target target;
	uint64_t random;
	bool reordered; /* its tokens no longer add up */
	unsigned int n;
	struct dpu_insn insns[MAX_INSNS]; /* without END */
};

size_t code_read(struct code_input *input, const uint8_t *data, size_t size)
{
	size = MIN(size, sizeof(*input));
	memset(input, 0, CODE_HEADER);
	memcpy(input, data, size);
	return size < CODE_HEADER ? 0 : (size - CODE_HEADER) / sizeof(uint32_t);
}

static void decode(struct listing *l, const uint32_t *code, size_t n_words)
{
	unsigned int words;

	l->n = 0;
	for (size_t at = 0; at < n_words && l->n < MAX_INSNS; at += words) {
		if (dpu_decode(&l->target, code + at, n_words - at, &l->insns[l->n], &words)) {
			words = 1;
			l->reordered = true;
		} else if (l->insns[l->n].opcode != DPU_END) {
			l->n++;
		}
	}
}

static struct dpu_insn *pick(struct listing *l)
{
	return &l->insns[random_below(&l->random, l->n)];
}

static void change_field(struct listing *l, struct dpu_insn *insn)
{
	const struct dpu_format *format = dpu_format(&l->target, insn->opcode);
	const struct dpu_field *f = &format->fields[random_below(&l->random, format->nr_fields)];
	uint32_t value = dpu_field_get(pick(l), f);

	/* Another instruction's value makes the two meet in a bank or in DDR. */
	if (!value || random_one_in(&l->random, 2))
		value = random_edge(&l->random, dpu_field_get(insn, f) - f->minus, f->width);
	else
		value -= f->minus;
	dpu_field_set(insn, f, (value & ((1u << f->width) - 1)) + f->minus);
}

static struct dpu_insn *insert(struct listing *l, struct dpu_insn insn)
{
	unsigned int at = random_below(&l->random, l->n + 1);

	l->n = MIN(l->n, MAX_INSNS - 1);
	at = MIN(at, l->n);
	memmove(&l->insns[at + 1], &l->insns[at], (l->n++ - at) * sizeof(insn));
	l->insns[at] = insn;
	l->reordered = true;
	return &l->insns[at];
}

static void invent(struct listing *l)
{
	struct dpu_insn insn = { 0 }, *placed;

	do
		insn.opcode = random_below(&l->random, DPU_OPCODES);
	while (!dpu_format(&l->target, insn.opcode) || insn.opcode == DPU_END);
	placed = insert(l, insn);
	while (!random_one_in(&l->random, 5))
		change_field(l, placed);
}

static void remove_some(struct listing *l)
{
	unsigned int at = random_below(&l->random, l->n);
	unsigned int n = random_one_in(&l->random, 2) ? 1 : 1 + random_below(&l->random, l->n - at);

	l->n -= n;
	memmove(&l->insns[at], &l->insns[at + n], (l->n - at) * sizeof(*l->insns));
	l->reordered = true;
}

static unsigned int engine_bit(const struct listing *l, const struct dpu_insn *insn)
{
	return 1u << dpu_format(&l->target, insn->opcode)->engine;
}

/* Adds a token from one instruction to a later one, or takes it away if both have it. */
static void toggle_token(struct listing *l)
{
	struct dpu_insn *a = pick(l), *b = pick(l), *giver = MIN(a, b), *taker = MAX(a, b);

	giver->dpdby ^= engine_bit(l, taker);
	taker->dpdon ^= engine_bit(l, giver);
}

static void change(struct listing *l)
{
	switch (l->n ? random_below(&l->random, 10) : 0) {
	case 0:
		invent(l);
		break;
	case 1:
		change_field(l, insert(l, *pick(l)));
		break;
	case 2:
		remove_some(l);
		break;
	case 3:
		toggle_token(l);
		break;
	default:
		change_field(l, pick(l));
	}
}

static bool walks(struct dpu_walker *walker, const struct dpu_insn *insn)
{
	uint32_t code[DPU_MAX_INSN_WORDS];
	unsigned int words;
	struct dpu_op op;

	return !dpu_encode(&walker->target, insn, code, &words) &&
	       !dpu_walk(walker, code, words, &op);
}

/* Leaves out what the walker refuses, and makes each instruction wait for the one before it. */
static void encode_in_order(struct listing *l, struct stream *s)
{
	static struct dpu_walker walker;

	dpu_walker_init(&walker, &l->target);
	for (struct dpu_insn *insn = l->insns; insn < l->insns + l->n; insn++) {
		insn->dpdon = 0;
		insn->dpdby = 0;
		if (walks(&walker, insn))
			(s->words ? stream_then : stream_put)(s, insn);
	}
	if (s->words)
		stream_end(s);
}

static void encode(struct listing *l, struct stream *s)
{
	for (unsigned int i = 0; i < l->n; i++)
		stream_raw(s, &l->insns[i]);
	s->code[s->words++] = DPU_END_WORD;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	static struct code_input input;
	static struct listing l;
	static struct stream s;
	size_t n_words = code_read(&input, data, size);

	l.random = seed;
	l.reordered = false;
	if (size < CODE_HEADER || random_one_in(&l.random, 10))
		return LLVMFuzzerMutate(data, size, max_size);
	if (random_one_in(&l.random, 10)) {
		LLVMFuzzerMutate(data, CODE_HEADER, CODE_HEADER);
		return size;
	}

	stream_init(&s, code_fingerprint(input.target));
	l.target = s.target;
	decode(&l, input.words, n_words);
	do
		change(&l);
	while (random_one_in(&l.random, 2));
	(l.reordered ? encode_in_order : encode)(&l, &s);

	size = MIN(s.words * sizeof(*s.code), max_size - CODE_HEADER);
	memcpy(data + CODE_HEADER, s.code, size);
	return CODE_HEADER + size;
}
