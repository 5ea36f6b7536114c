// SPDX-License-Identifier: MIT
/*
 * Chooses the cuts. A quick score picks the best point of every short stretch as a candidate, the
 * stubs of each candidate are worked out exactly, and the cheapest path through the candidates is
 * the plan. A call spans a bounded number of stretches, so the time is linear in the code.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/dpu/cut/plan.h"
#include "libsched/dpu/cut/stubs.h"

/* A start and the interrupt that leads to it: about 10 us at 300 MHz. */
#define START_CYCLES 3000

/* Stubs run only when a job is preempted, so their cycles count this many times less. */
#define STUB_DISCOUNT 64

/* Stretches in a budget, by the sum of all engines' time; and the shortest worth having. */
#define STRETCHES 12
#define MIN_STRETCH 512

/* Around calls that are late, a second round looks this many times closer. */
#define ZOOM 16

/* Long instructions mean more cuts. At 100 us a call, real models need half a step a cycle. */
#define MAX_EFFORT_FOR_CYCLES 4096

struct candidate {
	uint32_t point;
	uint32_t from; /* the candidate before it on the cheapest path */
	double cost; /* of that path */
	bool late; /* its last call */
	uint64_t save[CLOCKS], restore[CLOCKS];
	uint64_t serial; /* to fetch and run all that comes before it, one by one, on LIMIT */
};

/* A source is usually reloaded in the same way at many candidates. */
struct reload_time {
	uint32_t pixels;
	uint64_t cycles[CLOCKS];
};

/* A call that is being timed, on one clock. */
struct trial {
	uint64_t fetched;
	uint64_t done[DPU_ENGINES];
	uint64_t *ends; /* of each instruction */
};

struct planner {
	struct stream *stream;
	uint64_t budget; /* the request's, until that proves out of reach */
	uint64_t *score; /* of each point: roughly the cycles lost by a cut there */
	uint8_t *zoomed; /* of each instruction */
	struct reload_time *reload_times; /* the latest, of each transfer */
	struct trial *trials; /* of each clock */
	/* At most what emit.c adds: to begin a stub, to begin a call, and to end either. */
	uint64_t lead[CLOCKS], opening[CLOCKS], ending[CLOCKS];
	struct candidate *candidates;
	size_t n_candidates, capacity;
};

static uint64_t max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static uint64_t excess(uint64_t value, uint64_t allowed)
{
	return max(value, allowed) - allowed;
}

/* An added instruction delays a piece by no more than it takes to fetch and run. */
static void add_op(uint64_t sum[CLOCKS], const struct dpu_op *op)
{
	for (int c = 0; c < CLOCKS; c++)
		sum[c] += dpu_op_cycles(op, clock_costs[c]) +
			  (uint64_t)DPU_MAX_INSN_WORDS * clock_costs[c]->fetch;
}

static void add_xfer(uint64_t sum[CLOCKS], enum dpu_kind kind, const struct dpu_xfer *xfer)
{
	struct dpu_op op;

	op.kind = kind;
	op.xfer = *xfer;
	add_op(sum, &op);
}

static void add_barrier(uint64_t sum[CLOCKS])
{
	for (int i = 0; i < BARRIER_OPERANDS; i++)
		add_op(sum, &(struct dpu_op){ .kind = DPU_OP_INIT });
	add_op(sum, &(struct dpu_op){ .kind = DPU_OP_ELEW,
				      .elew.operands = BARRIER_OPERANDS,
				      .out = { .pixels = 1, .lines = 1 } });
}

static void time_overheads(struct planner *p)
{
	const struct dpu_xfer filler = stubs_filler(p->stream, (struct dpu_place){ 0 });

	add_xfer(p->lead, DPU_OP_LOAD, &filler);

	add_xfer(p->opening, DPU_OP_LOAD, &filler);
	add_barrier(p->opening);
	for (int slot = 0; slot < DPU_INIT_SLOTS; slot++)
		add_op(p->opening, &(struct dpu_op){ .kind = DPU_OP_INIT });

	add_barrier(p->ending);
	add_xfer(p->ending, DPU_OP_SAVE, &filler);
	add_op(p->ending, &(struct dpu_op){ .kind = DPU_OP_END });
}

static void add_reload(const struct planner *p, uint64_t sum[CLOCKS], const struct reload *reload)
{
	struct reload_time *known = &p->reload_times[reload->transfer];

	if (known->pixels != reload->pixels) {
		const struct dpu_xfer xfer = stubs_reload(p->stream, reload);

		*known = (struct reload_time){ .pixels = reload->pixels };
		add_xfer(known->cycles, DPU_OP_LOAD, &xfer);
	}
	for (int c = 0; c < CLOCKS; c++)
		sum[c] += known->cycles[c];
}

static void time_stubs(const struct planner *p, const struct stubs *stubs, struct candidate *to)
{
	for (uint32_t i = 0; i < stubs->n_reloads; i++)
		add_reload(p, to->restore, &stubs->reloads[i]);
	for (uint32_t i = 0; i < stubs->n_spills; i++) {
		add_xfer(to->restore, DPU_OP_LOAD, &stubs->spills[i]);
		add_xfer(to->save, DPU_OP_SAVE, &stubs->spills[i]);
	}
	for (int c = 0; c < CLOCKS && !p->stream->request->fused; c++) {
		to->restore[c] += to->restore[c] ? p->ending[c] : 0;
		to->save[c] += to->save[c] ? p->lead[c] + p->ending[c] : 0;
	}
	p->stream->effort -= stubs->n_reloads + 2 * stubs->n_spills;
}

/*
 * A cut lets the engines run dry: the stream before it and the stream after it take longer than
 * the whole. The time of every suffix is that of the stream run backwards.
 */
static void score_points(struct planner *p)
{
	struct stream *s = p->stream;
	struct dpu_timeline *tl = &s->timelines[BUDGET];
	uint64_t end = 0;

	dpu_timeline_reset(tl, clock_costs[BUDGET]);
	for (uint32_t i = 0; i < s->n_insns; i++) {
		const struct insn *insn = &s->insns[i];

		/* A line to spill also shortens the call, which makes for more starts. */
		p->score[i] = end + (s->request->fused ? 2 * insn->live : insn->live / 16);
		end = max(end, dpu_timeline_step(tl, insn->engine, insn->dpdon, insn->dpdby,
						 insn->words, insn->cycles[BUDGET]));
	}
	end = 0;
	dpu_timeline_reset(tl, clock_costs[BUDGET]);
	for (uint32_t i = s->n_insns + 1; i--;) {
		const struct insn *insn = &s->insns[i];

		end = max(end, dpu_timeline_step(tl, insn->engine, insn->dpdby, insn->dpdon,
						 insn->words, insn->cycles[BUDGET]));
		p->score[i] += end;
	}
}

static uint64_t serial_time(const struct stream *s, uint32_t begin, uint32_t end)
{
	uint64_t sum = 0;

	for (const struct insn *insn = &s->insns[begin]; insn < &s->insns[end]; insn++)
		sum += insn->cycles[LIMIT] + (uint64_t)insn->words * clock_costs[LIMIT]->fetch;
	return sum;
}

static int add_candidate(struct planner *p, struct stubs *stubs, uint32_t point)
{
	struct candidate *c =
		cut_reserve(p->candidates, &p->capacity, p->n_candidates + 1, sizeof(*c));

	if (!c)
		return cut_no_memory();
	p->candidates = c;
	stubs_seek(stubs, point);
	if (stubs->possible) {
		c += p->n_candidates++;
		*c = (struct candidate){ .point = point, .cost = point ? INFINITY : 0 };
		time_stubs(p, stubs, c);
		if (point)
			c->serial = c[-1].serial + serial_time(p->stream, c[-1].point, point);
	}
	return p->stream->effort < 0 ? cut_too_intricate() : 0;
}

/* The cuts of @before stay candidates, so that a second round cannot do worse. */
static int pick_candidates(struct planner *p, struct stubs *stubs, const struct plan *before)
{
	const struct stream *s = p->stream;
	const uint64_t stretch[CLOCKS] = { max(p->budget / STRETCHES, MIN_STRETCH),
					   max(s->request->limit / STRETCHES, MIN_STRETCH) };
	uint64_t passed[CLOCKS] = { 0 };
	int err = add_candidate(p, stubs, 0);
	uint32_t best = NONE, kept = 0;

	for (uint32_t i = 1; !err && i < s->n_insns; i++) {
		const struct insn *insn = &s->insns[i];
		bool keep = kept < before->n_calls && before->calls[kept].end == i, done = keep;

		if (keep || (insn->can_cut && (best == NONE || p->score[i] <= p->score[best])))
			best = i;
		kept += keep;
		for (int c = 0; c < CLOCKS; c++) {
			passed[c] += insn->cycles[c] * (p->zoomed[i] ? ZOOM : 1);
			done |= passed[c] >= stretch[c];
		}
		if (!done || best == NONE)
			continue;
		err = add_candidate(p, stubs, best);
		best = NONE;
		passed[BUDGET] = 0;
		passed[LIMIT] = 0;
	}
	return err ?: add_candidate(p, stubs, s->n_insns);
}

/* Being late costs more than any number of cycles, and one long wait more than several short. */
static double penalty(const struct planner *p, const uint64_t wait[CLOCKS])
{
	double late = (double)excess(wait[BUDGET], p->budget);
	double refused = (double)excess(wait[LIMIT], p->stream->request->limit);

	return (late ? 1e7 + late * late * late : 0) + (refused ? 1e20 * (1e6 + refused) : 0);
}

/* The time of a call and its saving, given that of the vendor's instructions in it. */
static uint64_t call_time(const struct planner *p, enum clock c, const struct candidate *from,
			  const struct candidate *to, uint64_t work)
{
	uint64_t restore = p->stream->request->fused ? from->restore[c] : 0;

	return restore + p->opening[c] + work + p->ending[c] + to->save[c];
}

/* Offers the call from @from to @to, whose own instructions take @work. Returns how late it is. */
static uint64_t offer_call(const struct planner *p, const struct candidate *from,
			   struct candidate *to, const uint64_t work[CLOCKS])
{
	const struct cut_request *request = p->stream->request;
	double cost = from->cost + START_CYCLES + (double)work[BUDGET], fine;
	double stubs = (double)(to->save[BUDGET] + to->restore[BUDGET]);
	uint64_t wait[CLOCKS];

	for (int c = 0; c < CLOCKS; c++)
		wait[c] = call_time(p, c, from, to, work[c]);
	fine = penalty(p, wait) + (request->fused ? 0 : penalty(p, to->restore));
	cost += fine + (request->fused ? stubs : stubs / STUB_DISCOUNT);
	if (cost < to->cost) {
		to->cost = cost;
		to->from = from - p->candidates;
		to->late = fine > 0;
	}
	return excess(max(wait[BUDGET], to->restore[BUDGET]), p->budget);
}

/*
 * Runs points @begin to @end on a clock, as part of a call from @first. Returns the call's time.
 * Each instruction is run for a dozen calls, so this follows its givers and keeps no tokens.
 */
static uint64_t run(const struct planner *p, enum clock c, uint32_t first, uint32_t begin,
		    uint32_t end)
{
	struct trial *t = &p->trials[c];
	uint64_t fetch = clock_costs[c]->fetch, *ends = t->ends, fetched, time = 0;
	const struct insn *insn = &p->stream->insns[begin];

	if (begin == first)
		*t = (struct trial){ .ends = ends };
	fetched = t->fetched;
	for (uint32_t i = begin; i < end; i++, insn++) {
		unsigned int engine = insn->engine;

		fetched += insn->words * fetch;
		time = max(t->done[engine], fetched);
		for (unsigned int from = insn->dpdon & ~(1u << engine); from; from &= from - 1) {
			uint32_t giver = insn->giver[__builtin_ctz(from)];

			if (giver >= first)
				time = max(time, ends[giver]);
		}
		time += insn->cycles[c];
		ends[i] = time;
		t->done[engine] = time;
	}
	t->fetched = fetched;
	p->stream->effort -= end - begin;
	for (int e = 0; e < DPU_ENGINES; e++)
		time = max(time, t->done[e]);
	return time;
}

static void offer_calls(const struct planner *p, const struct candidate *from)
{
	const struct candidate *last = &p->candidates[p->n_candidates - 1];
	const struct cut_request *request = p->stream->request;
	uint64_t work[CLOCKS] = { 0 }, least_late = UINT64_MAX;
	uint32_t first = from->point, timed = first;

	for (struct candidate *to = &p->candidates[from - p->candidates + 1]; to <= last; to++) {
		uint64_t late;

		work[BUDGET] = run(p, BUDGET, first, to[-1].point, to->point);
		/* The limit is usually far off: the sum of all engines' time will do until then. */
		work[LIMIT] += to->serial - to[-1].serial;
		if (call_time(p, LIMIT, from, to, work[LIMIT]) > request->limit) {
			work[LIMIT] = run(p, LIMIT, first, timed, to->point);
			timed = to->point;
		}

		late = offer_call(p, from, to, work);
		if (work[BUDGET] >= p->budget / 2 && late < least_late)
			least_late = late;
		/* Any longer call is later than one already offered that gets well ahead. */
		if (excess(work[BUDGET], p->budget) > least_late || work[LIMIT] > request->limit)
			break;
	}
}

static void time_call(const struct planner *p, const struct candidate *from,
		      const struct candidate *to, struct planned_call *call)
{
	call->end = to->point;
	call->late = to->late;
	for (int c = 0; c < CLOCKS; c++) {
		uint64_t work = run(p, c, from->point, from->point, to->point);

		call->restore[c] = from->restore[c];
		call->work[c] = call_time(p, c, from, to, work);
		call->save[c] = to->save[c];
		if (!p->stream->request->fused)
			call->work[c] -= to->save[c];
	}
}

static int trace_path(const struct planner *p, struct plan *plan)
{
	const struct candidate *last = &p->candidates[p->n_candidates - 1], *c;
	struct planned_call *calls;
	uint32_t n = 0;

	for (c = last; c->point; c = &p->candidates[c->from])
		n++;
	calls = calloc(n + 1, sizeof(*calls));
	if (!calls)
		return cut_no_memory();
	free(plan->calls);
	*plan = (struct plan){ calls, n };
	for (c = last; n--; c = &p->candidates[c->from])
		time_call(p, &p->candidates[c->from], c, &calls[n]);
	return 0;
}

/* Replaces @plan, which may be empty, on success only. */
static int plan_round(struct planner *p, struct plan *plan)
{
	struct stubs *stubs = stubs_create(p->stream);
	int err;

	if (!stubs)
		return cut_no_memory();
	p->n_candidates = 0;
	err = pick_candidates(p, stubs, plan);
	stubs_destroy(stubs);

	for (size_t i = 0; !err && i + 1 < p->n_candidates; i++) {
		offer_calls(p, &p->candidates[i]);
		if (p->stream->effort < 0)
			err = cut_too_intricate();
	}
	return err ?: trace_path(p, plan);
}

/* Marks the late calls and those next to them. Returns whether there are any. */
static bool zoom_in(const struct planner *p, const struct plan *plan)
{
	bool any = false;

	for (uint32_t k = 0; k < plan->n_calls; k++) {
		uint32_t begin = k > 1 ? plan->calls[k - 2].end : 0;
		uint32_t end = plan->calls[k + 1 < plan->n_calls ? k + 1 : k].end;

		if (!plan->calls[k].late)
			continue;
		memset(p->zoomed + begin, 1, end - begin);
		any = true;
	}
	return any;
}

/* If the closer look takes too much effort or memory, the first plan stands. */
static int plan_within(struct planner *p, uint64_t budget, struct plan *plan)
{
	int err;

	p->budget = budget;
	memset(p->zoomed, 0, p->stream->n_insns);
	err = plan_round(p, plan);
	if (!err && zoom_in(p, plan))
		plan_round(p, plan);
	return err;
}

/* Returns the plan's longest wait, but no more than the budget may grow to. */
static uint64_t longest_wait(const struct cut_request *request, const struct plan *plan)
{
	uint64_t longest = 0;

	for (const struct planned_call *c = plan->calls; c < plan->calls + plan->n_calls; c++) {
		longest = max(longest, c->work[BUDGET] + (request->fused ? 0 : c->save[BUDGET]));
		longest = max(longest, c->restore[BUDGET]);
	}
	return longest - excess(longest, request->max_budget);
}

/*
 * An urgent job may meet the plan's longest wait anyway, so keeping the other calls shorter than
 * that would only cost starts. If a round fails, the plan before it stands.
 */
static void relax_budget(struct planner *p, struct plan *plan)
{
	const struct cut_request *request = p->stream->request;
	uint64_t nearer = longest_wait(request, plan) / 4 * 3;

	/* Where nearly every call is late, the planner cannot afford to shorten the worst one. */
	if (nearer > request->budget)
		plan_within(p, nearer, plan);
	if (longest_wait(request, plan) > p->budget)
		plan_within(p, longest_wait(request, plan), plan);
}

static void allow_effort(struct stream *s)
{
	for (uint32_t i = 0; i < s->n_insns; i++) {
		uint64_t cycles = s->insns[i].cycles[BUDGET];

		s->effort += cycles < MAX_EFFORT_FOR_CYCLES ? (int)cycles : MAX_EFFORT_FOR_CYCLES;
	}
}

int plan_choose(struct stream *s, struct plan *plan)
{
	uint64_t *ends = calloc(s->n_insns, CLOCKS * sizeof(*ends));
	struct trial trials[CLOCKS];
	struct planner p = {
		.stream = s,
		.score = calloc(s->n_insns + 1, sizeof(*p.score)),
		.zoomed = calloc(s->n_insns + 1, sizeof(*p.zoomed)),
		.reload_times = calloc(s->n_transfers + 1, sizeof(*p.reload_times)),
		.trials = trials,
	};
	int err;

	if (!ends || !p.score || !p.zoomed || !p.reload_times) {
		err = cut_no_memory();
	} else {
		for (int c = 0; c < CLOCKS; c++)
			trials[c].ends = ends + (size_t)c * s->n_insns;
		allow_effort(s);
		time_overheads(&p);
		score_points(&p);
		err = plan_within(&p, s->request->budget, plan);
	}
	if (!err)
		relax_budget(&p, plan);
	free(p.candidates);
	free(p.reload_times);
	free(p.zoomed);
	free(p.score);
	free(ends);
	return err;
}
