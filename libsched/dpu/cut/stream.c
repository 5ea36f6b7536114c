// SPDX-License-Identifier: MIT
/* The first pass: checks the stream, times it, and pairs its tokens and its INITs. */
#include <errno.h>
#include <stdlib.h>

#include "libsched/dpu/cut/stream.h"
#include "libsched/base/error.h"

/* Real models need a sixth of this to find their live lines. */
#define EFFORT_PER_INSN 1024
#define EFFORT_BASE (1 << 25)

/*
 * The plain model has DDR deliver a line in every cycle, however the bytes are scattered. But
 * each contiguous run is a burst of its own, with an address to send and a response to wait for.
 * The charge, 20 ns at 300 MHz, errs high: too much costs a few starts, too little the budget.
 */
static const struct dpu_costs budget_costs = { .transfer = 6 };

const struct dpu_costs *const clock_costs[CLOCKS] = { &budget_costs, &dpu_costs_limit };

struct scan {
	struct dpu_walker walker;
	struct dpu_order order;
	size_t insn_capacity, transfer_capacity, op_capacity;
	uint32_t in_force[DPU_INIT_SLOTS];
	uint32_t next_giver[DPU_ENGINES][DPU_ENGINES]; /* no unpaired giver comes before it */
	uint32_t unlinked; /* the first transfer whose next_save is unknown */
};

int cut_no_memory(void)
{
	return error_set(-ENOMEM, "out of memory");
}

int cut_too_intricate(void)
{
	return error_set(
		-EFBIG,
		"the code moves too many scattered pieces of the banks to be cut into such short calls; allow longer calls");
}

/* Tokens are taken in the order in which they are given. dpu_order_add() saw that there is one. */
static void pair_tokens(const struct stream *s, struct scan *scan, struct insn *insn)
{
	for (unsigned int e = 0; e < DPU_ENGINES; e++) {
		uint32_t *next = &scan->next_giver[e][insn->engine];

		if (e == insn->engine || !(insn->dpdon >> e & 1))
			continue;
		while (s->insns[*next].engine != e || !(s->insns[*next].dpdby >> insn->engine & 1))
			++*next;
		insn->giver[e] = (*next)++;
	}
}

static void pair_init(const struct stream *s, struct scan *scan, struct insn *insn)
{
	if (insn->kind == DPU_OP_INIT) {
		scan->in_force[insn->slot] = s->n_insns;
		insn->user = NONE;
		return;
	}
	insn->init = scan->in_force[insn->slot];
	if (s->insns[insn->init].user == NONE)
		s->insns[insn->init].user = s->n_insns;
}

/*
 * Returns the LOAD that undoes a SAVE. It leaves out a partly saved line, whose rest it would zero.
 * It has no pixels if it would then skip lines between them, which the vendor's LOADs never do.
 */
static struct dpu_xfer reverse_save(const struct dpu_xfer *save, unsigned int line_bytes)
{
	struct dpu_xfer load = *save;

	load.lines = save->channels / line_bytes;
	load.line_step = load.lines;
	load.channels = load.lines * line_bytes;
	load.bytes = load.channels;
	if (save->mode != DPU_XFER_COPY || !load.lines ||
	    (save->pixels > 1 && (save->step < save->bytes || save->line_step != load.lines)))
		load.pixels = 0;
	return load;
}

/* The verifier cannot refuse this, since to it the spill area is a part of the region. */
static int in_spill_area(const struct stream *s, const struct dpu_ddr_range *ddr)
{
	if (!s->request->spill_offset)
		return error_set(-ENOEXEC, "instruction %u uses region %u, which the model lacks",
				 s->n_insns, ddr->region);
	return error_set(-ENOEXEC, "instruction %u: %s outside its region", s->n_insns,
			 ddr->write ? "SAVE writes" : "LOAD reads");
}

static int add_transfer(struct stream *s, struct scan *scan, const struct dpu_op *op)
{
	struct transfer *t =
		cut_reserve(s->transfers, &scan->transfer_capacity, s->n_transfers + 1, sizeof(*t));

	if (!t)
		return cut_no_memory();
	s->transfers = t;
	t += s->n_transfers;
	*t = (struct transfer){ .reload = op->xfer, .insn = s->n_insns, .next_save = NONE };

	if (!dpu_op_ddr(op, &t->ddr))
		t->ddr = (struct dpu_ddr_range){ 0 };
	else if (t->ddr.region == s->request->spill_region && t->ddr.hi > s->request->spill_offset)
		return in_spill_area(s, &t->ddr);

	if (op->kind == DPU_OP_LOAD) {
		t->verbatim =
			op->xfer.mode != DPU_XFER_COPY || op->xfer.keep_from || op->xfer.keep_to;
	} else {
		if (s->request->const_regions >> t->ddr.region & 1)
			return error_set(-ENOEXEC, "instruction %u writes the constant region %u",
					 s->n_insns, t->ddr.region);
		t->reload = reverse_save(&op->xfer, s->target.line_bytes);
		s->written_regions |= 1u << t->ddr.region;
		while (scan->unlinked < s->n_transfers)
			s->transfers[scan->unlinked++].next_save = s->n_transfers;
	}
	s->insns[s->n_insns].transfer = s->n_transfers++;
	return 0;
}

static int make_room(struct stream *s, struct scan *scan)
{
	void *array =
		cut_reserve(s->insns, &scan->insn_capacity, s->n_insns + 1, sizeof(*s->insns));

	if (!array)
		return cut_no_memory();
	s->insns = array;
	array = cut_reserve(s->ops, &scan->op_capacity, s->n_ops + 1, sizeof(*s->ops));
	if (!array)
		return cut_no_memory();
	s->ops = array;
	return 0;
}

static int invalid(const struct stream *s, const char *why)
{
	return error_set(-ENOEXEC, "invalid code at instruction %u: %s", s->n_insns, why);
}

static int scan_insn(struct stream *s, struct scan *scan, uint32_t word)
{
	const struct cut_request *request = s->request;
	struct insn *insn = &s->insns[s->n_insns];
	bool can_cut = !scan->walker.operands;
	struct dpu_op *op = &s->ops[s->n_ops];
	const char *why;

	if (word == request->n_words)
		return invalid(s, "the code has no END");
	why = dpu_walk(&scan->walker, request->words + word, request->n_words - word, op);
	if (!why)
		why = dpu_order_add(&scan->order, op);
	if (why)
		return invalid(s, why);

	*insn = (struct insn){
		.word = word,
		.kind = op->kind,
		.engine = op->engine,
		.dpdon = op->dpdon,
		.dpdby = op->dpdby,
		.words = op->words,
		.slot = (int8_t)dpu_init_slot(op->opcode),
		.can_cut = can_cut,
	};
	for (int c = 0; c < CLOCKS; c++) {
		insn->cycles[c] = dpu_op_cycles(op, clock_costs[c]);
		dpu_timeline_step(&s->timelines[c], op->engine, op->dpdon, op->dpdby, op->words,
				  insn->cycles[c]);
	}
	s->n_ops += op->kind != DPU_OP_INIT && op->kind != DPU_OP_END;
	pair_tokens(s, scan, insn);
	if (insn->slot >= 0)
		pair_init(s, scan, insn);
	return op->kind == DPU_OP_LOAD || op->kind == DPU_OP_SAVE ? add_transfer(s, scan, op) : 0;
}

static int scan_insns(struct stream *s, struct scan *scan)
{
	const char *why;
	uint32_t word = 0;

	for (;; s->n_insns++) {
		int err = make_room(s, scan) ?: scan_insn(s, scan, word);

		if (err)
			return err;
		word += s->insns[s->n_insns].words;
		if (s->insns[s->n_insns].kind == DPU_OP_END)
			break;
	}
	if (word != s->request->n_words)
		return invalid(s, "code follows END");
	why = dpu_order_finish(&scan->order);
	return why ? invalid(s, why) : 0;
}

int stream_scan(struct stream *s)
{
	struct scan *scan = calloc(1, sizeof(*scan));
	int err;

	if (!scan)
		return cut_no_memory();
	dpu_walker_init(&scan->walker, &s->target);
	dpu_order_reset(&scan->order);
	for (int c = 0; c < CLOCKS; c++)
		dpu_timeline_reset(&s->timelines[c], clock_costs[c]);

	err = scan_insns(s, scan);
	free(scan);

	for (int c = 0; c < CLOCKS; c++)
		s->cycles[c] = dpu_timeline_end(&s->timelines[c]);
	s->effort = EFFORT_BASE + (int64_t)EFFORT_PER_INSN * s->n_insns;
	return err;
}
