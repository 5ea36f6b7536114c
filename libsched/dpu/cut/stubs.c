// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "libsched/dpu/cut/stubs.h"

/* The most lines between a transfer's pixels that both instruction sets can encode. */
#define MAX_LINE_STEP 256

struct stubs *stubs_create(struct stream *s)
{
	struct stubs *stubs = calloc(1, sizeof(*stubs));

	if (!stubs)
		return NULL;
	stubs->stream = s;
	stubs->sources = calloc(s->n_transfers + 1, sizeof(*stubs->sources));
	stubs->reloads = calloc(s->n_transfers + 1, sizeof(*stubs->reloads));
	/* At worst every other line is a run of its own. */
	stubs->spills = reallocarray(NULL, (size_t)s->target.image_banks * DPU_BANK_LINES / 2,
				     sizeof(*stubs->spills));
	if (stubs->sources && stubs->reloads && stubs->spills)
		return stubs;
	stubs_destroy(stubs);
	return NULL;
}

void stubs_destroy(struct stubs *stubs)
{
	free(stubs->sources);
	free(stubs->reloads);
	free(stubs->spills);
	free(stubs);
}

static void step(struct stubs *stubs, const struct insn *insn)
{
	const struct change *changes = stubs->stream->changes;
	bool copies = false;

	/* Reads come before writes, which is the reverse of how they were recorded. */
	for (uint32_t i = insn->changes_end; i-- > insn[1].changes_end;) {
		const struct change *c = &changes[i];

		if (c->kind == CHANGE_DEAD) {
			stubs->live[c->word] &= ~c->lines;
		} else if (c->kind == CHANGE_COMPUTED) {
			stubs->live[c->word] |= c->lines;
			stubs->computed[c->word] |= c->lines;
		} else {
			/* A SAVE of lines that were never written does not bring them to life. */
			if (insn->kind == DPU_OP_LOAD)
				stubs->live[c->word] |= c->lines;
			stubs->computed[c->word] &= ~c->lines;
			copies = true;
		}
	}
	if (insn->kind == DPU_OP_LOAD || insn->kind == DPU_OP_SAVE)
		stubs->n_transfers++;
	if (copies)
		stubs->sources[stubs->n_sources++] = insn->transfer;
}

/* Compares whole ranges, so transfers that only interleave count too. That costs a spill. */
static bool overwritten(const struct stubs *stubs, uint32_t source)
{
	struct stream *s = stubs->stream;
	const struct dpu_ddr_range *ddr = &s->transfers[source].ddr;
	uint32_t i = source < stubs->n_checked ? stubs->n_checked - 1 : source;

	if (!(s->written_regions >> ddr->region & 1))
		return false;
	while ((i = s->transfers[i].next_save) < stubs->n_transfers && s->effort-- > 0) {
		const struct dpu_ddr_range *save = &s->transfers[i].ddr;

		if (save->region == ddr->region && save->lo < ddr->hi && ddr->lo < save->hi)
			return true;
	}
	return false;
}

/* Narrows @reload to the pixels that hold the lines @lo to @hi, counted from its first. */
static void trim(struct reload *reload, const struct transfer *t, uint32_t lo, uint32_t hi)
{
	const struct dpu_xfer *x = &t->reload;

	/* Where pixels share a line, it takes all of them to get it right. */
	if (t->verbatim || x->line_step < x->lines ||
	    (x->pixels - 1) * x->line_step + x->lines > DPU_BANK_LINES)
		return;
	reload->first = lo / x->line_step;
	reload->pixels = hi / x->line_step - reload->first + 1;
}

/* Takes the unclaimed lines that @source has. Returns whether it is needed to bring any back. */
static bool claim(struct stubs *stubs, uint32_t source, struct reload *reload)
{
	struct stream *s = stubs->stream;
	const struct transfer *t = &s->transfers[source];
	const struct insn *insn = &s->insns[t->insn];
	uint32_t lo = NONE, hi = 0;
	bool lost = false;

	s->effort -= insn->changes_end - insn[1].changes_end;
	for (uint32_t i = insn[1].changes_end; i < insn->changes_end; i++) {
		const struct change *c = &s->changes[i];
		uint64_t lines = c->lines & stubs->unclaimed[c->word];
		uint32_t first, last;

		if (!lines || c->kind != CHANGE_COPIED)
			continue;
		if (lo == NONE)
			lost = overwritten(stubs, source);
		stubs->unclaimed[c->word] &= ~lines;
		if (lost)
			stubs->computed[c->word] |= lines;

		first = (c->word * 64 + __builtin_ctzll(lines) - t->reload.line) % DPU_BANK_LINES;
		last = (c->word * 64 + 63 - __builtin_clzll(lines) - t->reload.line) %
		       DPU_BANK_LINES;
		/* The transfer wraps round the bank, and both its ends are in this word. */
		if (first > last) {
			first = 0;
			last = (t->reload.pixels - 1) * t->reload.line_step;
		}
		lo = first < lo ? first : lo;
		hi = last > hi ? last : hi;
	}
	if (lo == NONE || lost)
		return false;
	*reload = (struct reload){ source, 0, t->reload.pixels };
	trim(reload, t, lo, hi);
	return true;
}

/* A live line belongs to the newest source that has it. One that has none left never will. */
static void find_reloads(struct stubs *stubs)
{
	struct reload *end = stubs->reloads + stubs->n_sources, *reload = end;
	unsigned int words = stubs->stream->target.banks * BANK_WORDS;

	for (unsigned int w = 0; w < words; w++)
		stubs->unclaimed[w] = stubs->live[w] & ~stubs->computed[w];
	for (uint32_t i = stubs->n_sources; i--;)
		if (claim(stubs, stubs->sources[i], reload - 1))
			reload--;

	stubs->n_reloads = end - reload;
	stubs->n_sources = stubs->n_reloads;
	stubs->n_checked = stubs->n_transfers;
	for (uint32_t i = 0; i < stubs->n_reloads; i++) {
		stubs->reloads[i] = reload[i];
		stubs->sources[i] = reload[i].transfer;
	}
}

struct dpu_xfer stubs_reload(const struct stream *s, const struct reload *reload)
{
	struct dpu_xfer x = s->transfers[reload->transfer].reload;

	x.pixels = reload->pixels;
	x.line = (x.line + reload->first * x.line_step) % DPU_BANK_LINES;
	x.addr += reload->first * x.step;
	return x;
}

/* The pieces of @span, side by side at @addr in the spill area. */
static struct dpu_xfer spill_xfer(const struct stream *s, const struct dpu_span *span,
				  uint32_t addr)
{
	uint32_t bytes = span->lines * s->target.line_bytes;

	return (struct dpu_xfer){
		.mode = DPU_XFER_COPY,
		.region = s->request->spill_region,
		.bank = span->bank,
		.pixels = span->count,
		.channels = bytes,
		.line = span->line,
		.line_step = span->step,
		.lines = span->lines,
		.addr = addr,
		.step = bytes,
		.bytes = bytes,
	};
}

struct dpu_xfer stubs_marker(const struct stream *s)
{
	return spill_xfer(s, &(struct dpu_span){ .lines = 1, .step = 1, .count = 1 }, 0);
}

static void add_spill(struct stubs *stubs, const struct dpu_span *span)
{
	struct dpu_xfer *x = &stubs->spills[stubs->n_spills++];

	*x = spill_xfer(stubs->stream, span, stubs->spill_size);
	stubs->spill_size += x->pixels * x->bytes;
}

static void spill_runs(struct stubs *stubs, const struct dpu_span *runs)
{
	struct dpu_span part = { .bank = runs->bank, .lines = 1, .step = 1 };

	if (runs->count > 1) {
		add_spill(stubs, runs);
		return;
	}
	/* A lone run may be too long for one pixel, so each of its lines is one. */
	for (uint32_t done = 0; done < runs->lines; done += part.count) {
		part.line = runs->line + done;
		part.count =
			runs->lines - done < DPU_MAX_PIXELS ? runs->lines - done : DPU_MAX_PIXELS;
		add_spill(stubs, &part);
	}
}

/* A half-made layer leaves equal runs at equal distances, which one instruction can move. */
static void add_run(struct stubs *stubs, struct dpu_span *runs, uint32_t line, uint32_t lines)
{
	if (runs->count == 1)
		runs->step = line - runs->line;
	if (lines == runs->lines && runs->step <= MAX_LINE_STEP &&
	    line == runs->line + runs->count * runs->step) {
		runs->count++;
		return;
	}
	spill_runs(stubs, runs);
	runs->line = line;
	runs->lines = lines;
	runs->count = 1;
}

static void spill_bank(struct stubs *stubs, unsigned int bank)
{
	struct dpu_span runs = { .bank = bank };
	uint64_t in_run = 0;
	uint32_t start = 0;

	for (unsigned int w = 0; w < BANK_WORDS; w++) {
		unsigned int word = bank * BANK_WORDS + w;
		uint64_t lines = stubs->live[word] & stubs->computed[word];

		for (uint64_t edges = lines ^ (lines << 1 | in_run); edges; edges &= edges - 1) {
			uint32_t line = w * 64 + __builtin_ctzll(edges);

			if (in_run)
				add_run(stubs, &runs, start, line - start);
			start = line;
			in_run ^= 1;
			stubs->stream->effort--;
		}
	}
	if (in_run)
		add_run(stubs, &runs, start, DPU_BANK_LINES - start);
	spill_runs(stubs, &runs);
}

static void find_spills(struct stubs *stubs)
{
	const struct dpu_target *t = &stubs->stream->target;
	uint64_t stranded = 0;

	stubs->n_spills = 0;
	stubs->spill_size = t->line_bytes;
	for (unsigned int bank = 0; bank < t->image_banks; bank++)
		spill_bank(stubs, bank);
	for (unsigned int w = t->image_banks * BANK_WORDS; w < t->banks * BANK_WORDS; w++)
		stranded |= stubs->live[w] & stubs->computed[w];
	stubs->possible = !stranded;
}

void stubs_seek(struct stubs *stubs, uint32_t point)
{
	for (; stubs->point < point; stubs->point++)
		step(stubs, &stubs->stream->insns[stubs->point]);
	find_reloads(stubs);
	find_spills(stubs);
	stubs->stream->effort -= SET_WORDS / 4;
}
