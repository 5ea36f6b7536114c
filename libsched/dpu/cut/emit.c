// SPDX-License-Identifier: MIT
/*
 * Writes the calls, stubs and spans of a plan, each a start that is complete by itself, and that
 * has only the vendor's shapes of isa/shape.h.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/dpu/cut/plan.h"
#include "libsched/dpu/cut/stubs.h"
#include "libsched/base/error.h"

#define BIT(engine) (1u << (engine))

/* Instructions are known by the place of their first word in the emitter's code. */
struct emitter {
	const struct stream *stream;
	uint32_t *words;
	size_t n_words, capacity;
	uint32_t *placed; /* of each of the vendor's instructions, valid within one put_work() */
	int err; /* the first; nothing is written after it */

	/* Of the piece being written: */
	uint32_t begin;
	uint32_t last[DPU_ENGINES];
	unsigned int locked; /* engines whose own token is taken */
	unsigned int in_force; /* INIT slots */
	uint32_t barrier; /* the latest */
	unsigned int unordered; /* engines that have yet to wait for that barrier */
};

static void begin_piece(struct emitter *e)
{
	e->begin = e->n_words;
	for (int engine = 0; engine < DPU_ENGINES; engine++)
		e->last[engine] = NONE;
	e->locked = 0;
	e->in_force = 0;
	e->unordered = 0;
}

/* Makes the instruction at @place give a token to @engine. Returns false if it already does. */
static bool give(const struct emitter *e, uint32_t place, unsigned int engine)
{
	uint32_t bit = dpu_with_tokens(0, 0, BIT(engine));

	if (e->err || e->words[place] & bit)
		return false;
	e->words[place] |= bit;
	return true;
}

static void append(struct emitter *e, const uint32_t *code, unsigned int n)
{
	uint32_t *words;

	if (e->err)
		return;
	if (e->n_words + n > CUT_MAX_CUT_WORDS) {
		e->err = error_set(-EFBIG, "the cut code would be too large; allow longer calls");
		return;
	}
	words = cut_reserve(e->words, &e->capacity, e->n_words + n, sizeof(*words));
	if (!words) {
		e->err = cut_no_memory();
		return;
	}
	memcpy(words + e->n_words, code, n * sizeof(*words));
	e->words = words;
	e->n_words += n;
}

/* Of @dpdby only the engine's own bit counts: the others are set as their takers turn up. */
static void put(struct emitter *e, const uint32_t *code, unsigned int words, unsigned int engine,
		unsigned int dpdon, unsigned int dpdby)
{
	uint32_t place = e->n_words;

	append(e, code, words);
	if (e->err)
		return;
	dpdby &= BIT(engine);
	e->words[place] = dpu_with_tokens(code[0], dpdon, dpdby);
	e->last[engine] = place;
	e->locked = (e->locked | (dpdon & BIT(engine))) & ~dpdby;
}

/* The instruction takes and returns its engine's own token, and also waits for @dpdon. */
static void put_new(struct emitter *e, const struct dpu_insn *insn, unsigned int dpdon)
{
	const struct dpu_target *target = &e->stream->target;
	unsigned int engine = dpu_format(target, insn->opcode)->engine, words;
	uint32_t code[DPU_MAX_INSN_WORDS];
	const char *why = dpu_encode(target, insn, code, &words);

	if (!why)
		put(e, code, words, engine, dpdon | BIT(engine), BIT(engine));
	else if (!e->err)
		e->err = error_set(
			-ENOEXEC,
			"the model cannot be cut, because one of its LOADs or SAVEs cannot be repeated: %s",
			why);
}

static void put_xfer(struct emitter *e, enum dpu_opcode opcode, const struct dpu_xfer *x,
		     unsigned int dpdon)
{
	bool load = opcode == DPU_LOAD;
	const struct dpu_insn insn = {
		.opcode = opcode,
		.bank_id = x->bank,
		.bank_addr = x->line,
		.reg_id = x->region,
		.ddr_addr = x->addr,
		.channel = x->channels,
		.length = x->pixels,
		.jump_read = load ? x->step : x->line_step,
		.jump_write = load ? x->line_step : x->step,
	};

	put_new(e, &insn, dpdon);
}

/* Every start of the vendor's begins with a LOAD. This is one that changes nothing live. */
static void put_lead(struct emitter *e, const struct stubs *stubs)
{
	const struct dpu_xfer filler = stubs_filler(e->stream, stubs->spare);

	put_xfer(e, DPU_LOAD, &filler, 0);
}

/*
 * The vendor's SAVEs wait for one engine at most, and never for a LOAD, but its ELEWs wait for any.
 * So this ELEW of one line waits for all that the piece holds so far, and others wait for the ELEW.
 * It halves each value of a line and adds it to itself, which gives the line exactly. That goes to
 * the spare line, or back where it came from if no image line is spare.
 */
static void put_barrier(struct emitter *e, const struct stubs *stubs)
{
	const struct dpu_target *t = &e->stream->target;
	struct dpu_place from = { 0 }, to = from;
	unsigned int dpdon = 0;

	if (stubs->spare.bank < t->image_banks) {
		to = stubs->spare;
		from.bank = (to.bank + t->rows) % t->image_banks;
	}
	for (unsigned int engine = 0; engine < DPU_ENGINES; engine++) {
		if (e->locked & BIT(engine))
			give(e, e->last[engine], engine);
		/* If it already gives one, the ELEW's engine has waited for it before. */
		if (engine != DPU_ENGINE_MISC && e->last[engine] != NONE &&
		    give(e, e->last[engine], DPU_ENGINE_MISC))
			dpdon |= BIT(engine);
	}
	e->locked = 0;

	for (uint32_t id = 0; id < BARRIER_OPERANDS; id++)
		put_new(e,
			&(struct dpu_insn){ .opcode = DPU_ELEWINIT,
					    .id = id,
					    .bank_id_in = from.bank,
					    .jump_read = 1,
					    .shift_read = 1 },
			0);
	put_new(e,
		&(struct dpu_insn){ .opcode = DPU_ELEW,
				    .num = BARRIER_OPERANDS,
				    .bank_id_out = to.bank,
				    .bank_addr_out = to.line },
		dpdon);
	e->barrier = e->last[DPU_ENGINE_MISC];
	e->unordered = ~BIT(DPU_ENGINE_MISC);
}

/* Returns the token that the engine's next instruction must take to come after the barrier. */
static unsigned int pass_barrier(struct emitter *e, unsigned int engine)
{
	if (!(e->unordered & BIT(engine)))
		return 0;
	e->unordered &= ~BIT(engine);
	give(e, e->barrier, engine);
	return BIT(DPU_ENGINE_MISC);
}

static void put_copy(struct emitter *e, const struct insn *insn, unsigned int dpdon,
		     unsigned int dpdby)
{
	put(e, e->stream->request->words + insn->word, insn->words, insn->engine, dpdon, dpdby);
}

static void put_restore(struct emitter *e, const struct stubs *stubs)
{
	const struct stream *s = e->stream;

	for (uint32_t i = 0; i < stubs->n_reloads; i++) {
		const struct transfer *t = &s->transfers[stubs->reloads[i].transfer];
		const struct dpu_xfer x = stubs_reload(s, &stubs->reloads[i]);

		if (t->verbatim)
			put_copy(e, &s->insns[t->insn], BIT(DPU_ENGINE_LOAD), BIT(DPU_ENGINE_LOAD));
		else
			put_xfer(e, DPU_LOAD, &x, 0);
	}
	for (uint32_t i = 0; i < stubs->n_spills; i++)
		put_xfer(e, DPU_LOAD, &stubs->spills[i], 0);
}

/* The tokens that @insn takes from other engines in a piece that begins at point @first. */
static unsigned int tokens_kept(const struct insn *insn, uint32_t first)
{
	unsigned int others = insn->dpdon & ~(1u << insn->engine), kept = 0;

	for (; others; others &= others - 1)
		if (insn->giver[__builtin_ctz(others)] >= first)
			kept |= others & -others;
	return kept;
}

/* Keeps the token pairs that lie inside the piece, which began at point @first. */
static unsigned int take_tokens(struct emitter *e, const struct insn *insn, uint32_t first)
{
	unsigned int own = BIT(insn->engine), dpdon = tokens_kept(insn, first);
	bool works = insn->kind != DPU_OP_INIT;

	for (unsigned int engine = 0; engine < DPU_ENGINES; engine++)
		if (dpdon & BIT(engine))
			give(e, e->placed[insn->giver[engine]], insn->engine);

	/* Whatever gives a token comes after the barrier, and so then does its taker. */
	if (dpdon)
		e->unordered &= ~own;
	else if (works || insn->dpdby & ~own)
		dpdon = pass_barrier(e, insn->engine);

	/* The cut may have split a run that shares one turn of its engine's own token. */
	if (!(e->locked & own) && (works || insn->dpdon || insn->dpdby))
		dpdon |= own;
	return dpdon;
}

/* An INIT that nothing before point @end uses, and that passes no token on. */
static bool is_idle_init(const struct insn *insn, uint32_t end)
{
	return insn->kind == DPU_OP_INIT && insn->slot >= 0 && insn->user >= end &&
	       insn->dpdon == insn->dpdby && !(insn->dpdon & ~BIT(insn->engine));
}

static bool begins_with_load(const struct stream *s, uint32_t first, uint32_t end)
{
	while (first < end && is_idle_init(&s->insns[first], end))
		first++;
	return first < end && s->insns[first].kind == DPU_OP_LOAD;
}

/* Only the second SAVE of a pair uses the second port, so one that has lost its first does not. */
static void put_lone_save(struct emitter *e, const struct insn *insn, unsigned int dpdon)
{
	const struct stream *s = e->stream;
	uint32_t code[DPU_MAX_INSN_WORDS];
	struct dpu_insn save;
	unsigned int words;

	/* The scan has decoded these words, so neither step fails. */
	dpu_decode(&s->target, s->request->words + insn->word, insn->words, &save, &words);
	save.hp_id = 0;
	dpu_encode(&s->target, &save, code, &words);
	put(e, code, words, insn->engine, dpdon, insn->dpdby);
}

static void put_work(struct emitter *e, uint32_t first, uint32_t end)
{
	for (uint32_t i = first; i < end; i++) {
		const struct insn *insn = &e->stream->insns[i];
		unsigned int dpdon;

		if (is_idle_init(insn, end))
			continue;
		if (insn->slot >= 0 && insn->kind != DPU_OP_INIT &&
		    !(e->in_force & BIT(insn->slot))) {
			const struct insn *init = &e->stream->insns[insn->init];
			unsigned int own =
				init->dpdon & init->dpdby & BIT(init->engine) & ~e->locked;

			put_copy(e, init, own, own);
		}
		if (insn->slot >= 0)
			e->in_force |= BIT(insn->slot);
		dpdon = take_tokens(e, insn, first);
		e->placed[i] = e->n_words;
		if (insn->kind == DPU_OP_SAVE && dpdon & ~insn->dpdon & BIT(DPU_ENGINE_SAVE))
			put_lone_save(e, insn, dpdon);
		else
			put_copy(e, insn, dpdon, insn->dpdby);
	}
}

/*
 * END waits only for SAVEs, so a piece ends with the spills or else with a SAVE of one line.
 * Returns how many words the piece has.
 */
static size_t end_piece(struct emitter *e, const struct stubs *stubs, bool spills)
{
	size_t begin = e->begin;
	const struct dpu_xfer filler = stubs_filler(e->stream, (struct dpu_place){ 0 });
	const struct dpu_xfer *saves = spills ? stubs->spills : &filler;

	put_barrier(e, stubs);
	for (uint32_t i = 0; i < (spills ? stubs->n_spills : 1); i++)
		put_xfer(e, DPU_SAVE, &saves[i], pass_barrier(e, DPU_ENGINE_SAVE));
	append(e, &(uint32_t){ DPU_END_WORD }, 1);
	begin_piece(e);
	return e->n_words - begin;
}

static bool is_empty(const struct emitter *e)
{
	return e->n_words == e->begin;
}

/* Writes all but the ending of a call or span from the point of @stubs to point @end. */
static void open_run(struct emitter *e, const struct stubs *stubs, uint32_t end)
{
	if (e->stream->request->fused)
		put_restore(e, stubs);
	if (is_empty(e) && !begins_with_load(e->stream, stubs->point, end))
		put_lead(e, stubs);
	if (!is_empty(e))
		put_barrier(e, stubs);
	put_work(e, stubs->point, end);
}

/* @stubs has moved on to the end of the call or span. Returns how many words that has. */
static size_t close_run(struct emitter *e, const struct stubs *stubs)
{
	return end_piece(e, stubs, e->stream->request->fused && stubs->n_spills);
}

/* @stubs is at the call's first point, and is left at its end. */
static void put_call(struct emitter *e, struct cut_call *call, struct stubs *stubs, uint32_t end)
{
	bool fused = e->stream->request->fused;

	if (!fused && (stubs->n_reloads || stubs->n_spills)) {
		put_restore(e, stubs);
		call->restore.n_words = end_piece(e, stubs, false);
	}

	open_run(e, stubs, end);
	stubs_seek(stubs, end);
	call->work.n_words = close_run(e, stubs);

	if (!fused && stubs->n_spills) {
		put_lead(e, stubs);
		call->save.n_words = end_piece(e, stubs, true);
	}
}

/* Stubs can only move forwards, and that is slow, so spans are written alongside their calls. */
struct open_span {
	struct cut_span *span; /* or NULL if this entry is free */
	struct emitter emitter;
};

static void open_span(struct open_span *open, struct cut_span *span, const struct emitter *calls,
		      const struct stubs *stubs, const struct plan *plan)
{
	while (open->span)
		open++;
	*open = (struct open_span){ span, { .stream = calls->stream, .placed = calls->placed } };
	begin_piece(&open->emitter);
	open_run(&open->emitter, stubs, plan->calls[span->first_call + span->n_calls - 1].end);
}

/* Ends the spans whose last call is @call. Returns the first error of any of them. */
static int close_spans(struct open_span *spans, uint32_t call, const struct stubs *stubs)
{
	int err = 0;

	for (struct open_span *open = spans; open < spans + SPAN_LEVELS; open++) {
		struct cut_span *span = open->span;

		if (!span || span->first_call + span->n_calls - 1 != call)
			continue;
		span->n_words = close_run(&open->emitter, stubs);
		span->words = open->emitter.words;
		err = err ?: open->emitter.err;
		*open = (struct open_span){ 0 };
	}
	return err;
}

static void put_plan(struct emitter *e, const struct plan *plan, struct stubs *stubs,
		     struct cut *cut)
{
	struct open_span open[SPAN_LEVELS] = { 0 };
	size_t next = 0;

	stubs_seek(stubs, 0);
	begin_piece(e);
	for (uint32_t k = 0; !e->err && k < plan->n_calls; k++) {
		for (; next < cut->n_spans && cut->spans[next].first_call == k; next++)
			open_span(open, &cut->spans[next], e, stubs, plan);
		put_call(e, &cut->calls[k], stubs, plan->calls[k].end);
		e->err = e->err ?: close_spans(open, k, stubs);
		if (stubs->spill_size > cut->spill_size)
			cut->spill_size = stubs->spill_size;
	}
	for (unsigned int i = 0; i < SPAN_LEVELS; i++)
		free(open[i].emitter.words);
	cut->words = e->words;
	cut->n_words = e->n_words;
}

int plan_emit(struct stream *s, const struct plan *plan, struct cut *cut)
{
	struct emitter e = { .stream = s };
	struct stubs *stubs = stubs_create(s);

	if (!stubs)
		return cut_no_memory();
	e.placed = calloc(s->n_insns, sizeof(*e.placed));
	if (!e.placed) {
		stubs_destroy(stubs);
		return cut_no_memory();
	}
	/* The planner has been to all of these points within its allowance. */
	s->effort = INT64_MAX;

	put_plan(&e, plan, stubs, cut);
	free(e.placed);
	stubs_destroy(stubs);
	return e.err;
}
