// SPDX-License-Identifier: GPL-2.0-only
/* Finds accesses by two engines, one of them a write, that the tokens leave in no fixed order. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "selftests/mock/core.h"

/* A transfer is compared with at most this many of the other engine's, the latest. */
#define DDR_HISTORY 4096

struct ddr_access {
	uint32_t insn;
	uint32_t pixels, step, bytes;
	uint64_t addr, lo, hi; /* bus addresses, as regions may overlap */
};

struct mock_hazards {
	/* Stamps run on across starts, so that a start need not clear them. */
	uint32_t origin, latest;
	/* By bank and engine, and for each line: the last write, and the last access. */
	struct stamps {
		uint32_t newest;
		uint32_t line[DPU_BANK_LINES];
	} wrote[DPU_MAX_BANKS][DPU_ENGINES], touched[DPU_MAX_BANKS][DPU_ENGINES];
	/* For the LOAD and the SAVE engine. */
	struct ddr_access ddr[2][DDR_HISTORY];
	uint32_t ddr_count[2];
};

struct check {
	struct mock_hazards *h;
	const struct dpu_seen *seen;
	unsigned int engine;
	uint32_t rival, bank, line; /* rival is 0 until one is found */
};

struct mock_hazards *mock_hazards_new(void)
{
	return calloc(1, sizeof(struct mock_hazards));
}

void mock_hazards_begin(struct mock_hazards *h)
{
	if (h->latest > UINT32_MAX / 2)
		memset(h, 0, sizeof(*h));
	h->origin = h->latest;
	memset(h->ddr_count, 0, sizeof(h->ddr_count));
}

static void stamp(struct stamps *stamps, uint32_t line, uint32_t lines, uint32_t now)
{
	stamps->newest = now;
	for (size_t i = line; i < (size_t)line + lines; i++)
		stamps->line[i] = now;
}

static void check_run(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write)
{
	struct check *c = ctx;
	struct mock_hazards *h = c->h;

	for (unsigned int e = 0; e < DPU_ENGINES; e++) {
		const struct stamps *theirs = write ? &h->touched[bank][e] : &h->wrote[bank][e];
		uint32_t known = h->origin + c->seen->insn[e];

		if (theirs->newest <= known)
			continue;
		for (uint32_t i = line; i < line + lines; i++) {
			if (theirs->line[i] > known && !c->rival) {
				c->rival = theirs->line[i] - h->origin;
				c->bank = bank;
				c->line = i;
			}
		}
	}
	stamp(&h->touched[bank][c->engine], line, lines, h->latest);
	if (write)
		stamp(&h->wrote[bank][c->engine], line, lines, h->latest);
}

/* Does any pixel of @a have a byte in [lo, hi)? */
static bool reaches(const struct ddr_access *a, uint64_t lo, uint64_t hi)
{
	uint64_t p;

	lo = MAX(lo, a->lo);
	hi = MIN(hi, a->hi);
	if (lo >= hi)
		return false;
	/* The last pixel that starts below hi reaches furthest. */
	p = MIN((hi - 1 - a->addr) / a->step, a->pixels - 1u);
	return a->addr + p * a->step + a->bytes > lo;
}

static bool overlap(const struct ddr_access *a, const struct ddr_access *b)
{
	if (a->lo >= b->hi || b->lo >= a->hi)
		return false;
	for (uint64_t p = 0, at = a->addr; p < a->pixels; p++, at += a->step)
		if (reaches(b, MAX(at, a->lo), MIN(at + a->bytes, a->hi)))
			return true;
	return false;
}

static uint32_t ddr_rival(const struct check *c, const struct mock_start *start,
			  const struct dpu_op *op)
{
	unsigned int other = c->engine == DPU_ENGINE_LOAD ? DPU_ENGINE_SAVE : DPU_ENGINE_LOAD;
	const struct dpu_xfer *x = &op->xfer;
	struct mock_hazards *h = c->h;
	struct dpu_ddr_range range;
	struct ddr_access *mine;

	if (!dpu_op_ddr(op, &range))
		return 0;
	mine = &h->ddr[c->engine][h->ddr_count[c->engine]++ % DDR_HISTORY];
	*mine = (struct ddr_access){
		.insn = c->seen->insn[c->engine],
		.pixels = x->pixels,
		.step = x->step,
		.bytes = x->bytes,
		.addr = start->base[x->region] + x->addr,
		.lo = start->base[x->region] + range.lo,
		.hi = start->base[x->region] + range.hi,
	};

	for (uint32_t back = 1; back <= MIN(h->ddr_count[other], DDR_HISTORY); back++) {
		const struct ddr_access *theirs =
			&h->ddr[other][(h->ddr_count[other] - back) % DDR_HISTORY];

		if (theirs->insn <= c->seen->insn[other])
			break;
		if (overlap(mine, theirs))
			return theirs->insn;
	}
	return 0;
}

bool mock_hazards_add(struct mock_core *core, const struct mock_start *start,
		      const struct dpu_op *op, char *why, size_t size)
{
	struct check c = { .h = core->hazards,
			   .seen = &core->order.seen[op->engine],
			   .engine = op->engine };

	c.h->latest = c.h->origin + core->order.count;
	dpu_op_runs(&core->target, op, check_run, &c);
	if (c.rival) {
		snprintf(why, size,
			 "races with instruction %" PRIu32 " on bank %" PRIu32 ", line %" PRIu32,
			 c.rival - 1, c.bank, c.line);
		return true;
	}
	c.rival = ddr_rival(&c, start, op);
	if (c.rival)
		snprintf(why, size, "races with instruction %" PRIu32 " in DDR", c.rival - 1);
	return c.rival;
}
