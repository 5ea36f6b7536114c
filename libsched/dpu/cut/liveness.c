// SPDX-License-Identifier: MIT
/*
 * The backward pass: which lines each instruction makes live, and which it reads for the last
 * time. Later passes replay these changes, and so never look at a footprint.
 */
#include <stdlib.h>

#include "libsched/dpu/cut/stream.h"

/* Effort for a change that is stored, so that the one allowance bounds memory too. */
#define CHANGE_EFFORT 8

/* 1 GiB of them. Real models have up to 4 for each word of code. */
#define MAX_CHANGES (4 * (size_t)CUT_MAX_WORDS)

/* The lines that one instruction touches. */
struct touched {
	uint64_t set[SET_WORDS];
	uint16_t words[SET_WORDS]; /* those that are not zero */
	unsigned int n;
};

struct liveness {
	struct stream *stream;
	uint64_t live[SET_WORDS];
	uint32_t live_image_lines;
	struct touched reads, writes;
	size_t n_changes, capacity;
};

static inline void touch_word(struct touched *t, unsigned int word, uint64_t lines)
{
	if (!t->set[word])
		t->words[t->n++] = word;
	t->set[word] |= lines;
}

/* Bit n of @lines stands for line @line + n, and bit 0 is set. */
static inline void touch(struct touched *t, unsigned int bank, unsigned int line, uint64_t lines)
{
	unsigned int word = line / 64, shift = line % 64;
	uint64_t rest = lines >> 1 >> (63 - shift);

	touch_word(t, bank * BANK_WORDS + word % BANK_WORDS, lines << shift);
	if (rest)
		touch_word(t, bank * BANK_WORDS + (word + 1) % BANK_WORDS, rest);
}

/* The lowest @n bits, from 1 to 64. */
static inline uint64_t ones(unsigned int n)
{
	return UINT64_MAX >> (64 - n);
}

/* Short pieces close together, as many at once as fit in a word. Returns the steps taken. */
static unsigned int touch_comb(struct touched *t, const struct dpu_span *span)
{
	unsigned int teeth = (64 - span->lines) / span->step + 1;
	unsigned int line = span->line, left = span->count, steps = 1;
	uint64_t comb = ones(span->lines);

	for (unsigned int width = span->step; width < 64; width *= 2)
		comb |= comb << width;
	for (; left > teeth; left -= teeth, line += teeth * span->step, steps++)
		touch(t, span->bank, line, comb & ones((teeth - 1) * span->step + span->lines));
	touch(t, span->bank, line, comb & ones((left - 1) * span->step + span->lines));
	return steps;
}

static unsigned int touch_run(struct touched *t, unsigned int bank, unsigned int line,
			      unsigned int lines)
{
	unsigned int first = line / 64, last = (line + lines - 1) / 64;
	uint64_t mask = UINT64_MAX << line % 64;

	for (unsigned int word = first; word < last; word++, mask = UINT64_MAX)
		touch_word(t, bank * BANK_WORDS + word % BANK_WORDS, mask);
	touch_word(t, bank * BANK_WORDS + last % BANK_WORDS,
		   mask & ones((line + lines - 1) % 64 + 1));
	return last - first + 1;
}

static void touch_span(void *ctx, const struct dpu_span *span)
{
	struct liveness *l = ctx;
	struct touched *t = span->write ? &l->writes : &l->reads;

	if (span->count > 1 && span->lines < span->step && span->step < 64)
		l->stream->effort -= touch_comb(t, span);
	else
		for (unsigned int i = 0; i < span->count; i++)
			l->stream->effort -=
				touch_run(t, span->bank, span->line + i * span->step, span->lines);
}

/* Returns how many of @lines are in an image bank. */
static unsigned int record(struct liveness *l, unsigned int word, uint64_t lines,
			   enum change_kind kind)
{
	if (!lines)
		return 0;
	l->stream->changes[l->n_changes++] = (struct change){ lines, word, kind };
	return word / BANK_WORDS < l->stream->target.image_banks ? __builtin_popcountll(lines) : 0;
}

static inline uint64_t take_word(struct touched *t, unsigned int *word)
{
	uint64_t lines;

	*word = t->words[--t->n];
	lines = t->set[*word];
	t->set[*word] = 0;
	return lines;
}

/* Lines that a SAVE has put in DDR and that stay live need no spilling. */
static void record_saved(struct liveness *l, const struct dpu_xfer *reload)
{
	const struct dpu_span span = {
		reload->bank, reload->line, reload->lines, reload->line_step, reload->pixels, true,
	};
	unsigned int word;

	if (reload->pixels)
		touch_span(l, &span);
	while (l->writes.n) {
		uint64_t lines = take_word(&l->writes, &word);

		record(l, word, lines & l->live[word], CHANGE_COPIED);
	}
}

static int step_back(struct liveness *l, const struct insn *insn, const struct dpu_op *op)
{
	enum change_kind written = op->kind == DPU_OP_LOAD ? CHANGE_COPIED : CHANGE_COMPUTED;
	struct stream *s = l->stream;
	size_t first = l->n_changes;
	struct change *changes;
	unsigned int word;

	changes = cut_reserve(s->changes, &l->capacity, first + (size_t)2 * SET_WORDS,
			      sizeof(*changes));
	if (!changes)
		return cut_no_memory();
	s->changes = changes;

	if (op->kind == DPU_OP_SAVE)
		record_saved(l, &s->transfers[insn->transfer].reload);
	dpu_op_spans(&s->target, op, touch_span, l);
	while (l->writes.n) {
		uint64_t lines = take_word(&l->writes, &word);

		l->live_image_lines -= record(l, word, lines & l->live[word], written);
		l->live[word] &= ~lines;
	}
	while (l->reads.n) {
		uint64_t lines = take_word(&l->reads, &word);

		l->live_image_lines += record(l, word, lines & ~l->live[word], CHANGE_DEAD);
		l->live[word] |= lines;
	}

	s->effort -= (int64_t)(l->n_changes - first) * CHANGE_EFFORT;
	return s->effort < 0 || l->n_changes > MAX_CHANGES ? cut_too_intricate() : 0;
}

int stream_find_live_lines(struct stream *s)
{
	struct liveness *l = calloc(1, sizeof(*l));
	int err = 0;

	if (!l)
		return cut_no_memory();
	l->stream = s;
	for (uint32_t i = s->n_insns; !err && i--;) {
		struct insn *insn = &s->insns[i];

		if (insn->kind != DPU_OP_INIT)
			err = step_back(l, insn, &s->ops[--s->n_ops]);
		insn->changes_end = l->n_changes;
		insn->live = l->live_image_lines;
	}
	free(s->ops);
	s->ops = NULL;
	free(l);
	return err;
}
