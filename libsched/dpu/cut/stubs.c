// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/param.h>

#include "isa/shape.h"
#include "libsched/dpu/cut/stubs.h"

/*
 * A half-made layer leaves short runs of live lines, and the vendor's transfers never skip lines.
 * Moving a gap of up to this many lines along with the runs is cheaper than another instruction.
 */
#define MAX_GAP 16

/* The spill area's lines start at a multiple of this, so that bursts are aligned. */
#define SPILL_ALIGN 64

struct stubs *stubs_create(struct stream *s)
{
	struct stubs *stubs = calloc(1, sizeof(*stubs));

	if (!stubs)
		return NULL;
	stubs->stream = s;
	stubs->sources = calloc(s->n_transfers + 1, sizeof(*stubs->sources));
	stubs->reloads = calloc(s->n_transfers + 1, sizeof(*stubs->reloads));
	/* Every spill but a bank's last is long, or has a long gap after it. */
	stubs->spills = reallocarray(NULL, (size_t)s->target.image_banks * DPU_BANK_LINES / MAX_GAP,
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

/* Moves @lines lines from @place on, each as a pixel, to or from @addr in the spill region. */
static struct dpu_xfer spill_xfer(const struct stream *s, struct dpu_place place, uint32_t lines,
				  uint32_t addr)
{
	return (struct dpu_xfer){
		.mode = DPU_XFER_COPY,
		.region = s->request->spill_region,
		.bank = place.bank,
		.pixels = lines,
		.channels = s->target.line_bytes,
		.line = place.line,
		.line_step = 1,
		.lines = 1,
		.addr = addr,
		.step = s->target.line_bytes,
		.bytes = s->target.line_bytes,
	};
}

static uint32_t first_spill_line(const struct stream *s)
{
	return roundup(s->request->spill_offset, SPILL_ALIGN);
}

struct dpu_xfer stubs_filler(const struct stream *s, struct dpu_place place)
{
	return spill_xfer(s, place, 1, first_spill_line(s));
}

static void spill_lines(struct stubs *stubs, unsigned int bank, uint32_t line, uint32_t end)
{
	const struct stream *s = stubs->stream;

	while (line < end) {
		/* The vendor's LOADs are longer than its SAVEs, so this suits both. */
		uint32_t lines = MIN(end - line, dpu_shape_max_pixels(&s->target, false, bank));

		stubs->spills[stubs->n_spills++] =
			spill_xfer(s, (struct dpu_place){ bank, line }, lines,
				   s->request->spill_offset + stubs->spill_size);
		stubs->spill_size += lines * s->target.line_bytes;
		line += lines;
	}
}

static void spill_bank(struct stubs *stubs, unsigned int bank)
{
	uint32_t start = 0, end = 0;

	for (unsigned int w = 0; w < BANK_WORDS; w++) {
		unsigned int word = bank * BANK_WORDS + w;
		uint64_t lines = stubs->live[word] & stubs->computed[word];

		while (lines) {
			uint64_t after = lines + (lines & -lines);
			uint32_t line = w * 64 + __builtin_ctzll(lines);

			if (!end || line - end > MAX_GAP) {
				spill_lines(stubs, bank, start, end);
				start = line;
			}
			end = w * 64 + (after ? __builtin_ctzll(after) : 64);
			lines &= after;
			stubs->stream->effort -= 2;
		}
	}
	spill_lines(stubs, bank, start, end);
}

static void find_spills(struct stubs *stubs)
{
	const struct stream *s = stubs->stream;
	const struct dpu_target *t = &s->target;
	uint64_t stranded = 0;

	stubs->n_spills = 0;
	stubs->spill_size = first_spill_line(s) - s->request->spill_offset + t->line_bytes;
	for (unsigned int bank = 0; bank < t->image_banks; bank++)
		spill_bank(stubs, bank);
	for (unsigned int w = t->image_banks * BANK_WORDS; w < t->banks * BANK_WORDS; w++)
		stranded |= stubs->live[w] & stubs->computed[w];
	stubs->possible = !stranded;
}

static void find_spare(struct stubs *stubs)
{
	for (unsigned int w = 0; w < stubs->stream->target.banks * BANK_WORDS; w++) {
		if (~stubs->live[w]) {
			stubs->spare.bank = w / BANK_WORDS;
			stubs->spare.line = w % BANK_WORDS * 64 + __builtin_ctzll(~stubs->live[w]);
			return;
		}
	}
	stubs->possible = false;
}

void stubs_seek(struct stubs *stubs, uint32_t point)
{
	for (; stubs->point < point; stubs->point++)
		step(stubs, &stubs->stream->insns[stubs->point]);
	find_reloads(stubs);
	find_spills(stubs);
	find_spare(stubs);
	stubs->stream->effort -= SET_WORDS / 4;
}
