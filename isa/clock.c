// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How long code takes. docs/isa.md gives the grounds for the charges. */
#include "isa/isa.h"
#include "isa/private.h"
#include "isa/tokens.h"

#define DDR_ROW_BYTES 2048

const struct dpu_costs dpu_costs_plain = { 0 };
const struct dpu_costs dpu_costs_mock = { .transfer = 4 };
const struct dpu_costs dpu_costs_limit = {
	.transfer = 4,
	.ddr_row = 14,
	.ddr_latency = 40,
	.issue = 8,
	.fetch = 1,
	.conflicts = true,
};

static uint64_t xfer_cycles(const struct dpu_op *op, const struct dpu_costs *costs)
{
	const struct dpu_xfer *x = &op->xfer;
	uint64_t cycles = (uint64_t)x->pixels * x->lines;
	uint32_t transfers = dpu_op_transfers(op), rows;

	if (!transfers)
		return cycles;
	/* Only channel augmentation is known to reuse the bytes that pixels share. */
	if (costs->conflicts && x->step < x->bytes &&
	    (op->kind == DPU_OP_SAVE || x->bytes > DPU_MAX_OVERHANG))
		transfers = x->pixels;

	/* Whichever is less: the rows that the range spans, or those of each pixel by itself. */
	rows = dpu_min(((x->pixels - 1) * x->step + x->bytes) / DDR_ROW_BYTES + 1,
		       x->pixels * (x->bytes / DDR_ROW_BYTES + 1));
	return cycles + costs->ddr_latency + (uint64_t)transfers * costs->transfer +
	       (uint64_t)rows * costs->ddr_row;
}

static uint64_t window_cycles(const struct dpu_op *op, const struct dpu_costs *costs)
{
	uint32_t pixel = op->win.kernel_h * op->win.kernel_w * op->win.lines;
	const struct dpu_output *out = &op->out;
	uint32_t sharing = 1;

	/* A bank takes one line a cycle, and stride_out sends neighbouring rows to the same one. */
	for (uint32_t y = 1; costs->conflicts && y < out->rows; y++) {
		sharing = out->row[y].bank == out->row[y - 1].bank ? sharing + 1 : 1;
		pixel = dpu_max(pixel, (uint64_t)sharing * out->lines);
	}
	return (uint64_t)out->pixels * pixel;
}

uint64_t dpu_op_cycles(const struct dpu_op *op, const struct dpu_costs *costs)
{
	switch (op->kind) {
	case DPU_OP_LOAD:
	case DPU_OP_SAVE:
		return costs->issue + xfer_cycles(op, costs);
	case DPU_OP_CONV:
	case DPU_OP_ALU:
		return costs->issue + window_cycles(op, costs);
	case DPU_OP_ELEW:
		return costs->issue + (uint64_t)op->out.pixels * op->out.lines * op->elew.operands;
	default:
		return costs->issue;
	}
}

void dpu_timeline_reset(struct dpu_timeline *tl, const struct dpu_costs *costs)
{
	tl->costs = *costs;
	tl->fetched = 0;
	tl->tokens = (struct dpu_tokens){ 0 };
	for (unsigned int e = 0; e < DPU_ENGINES; e++)
		tl->done[e] = 0;
}

uint64_t dpu_timeline_step(struct dpu_timeline *tl, unsigned int engine, unsigned int dpdon,
			   unsigned int dpdby, unsigned int words, uint64_t cycles)
{
	unsigned int takes = dpdon & ~(1u << engine), gives = dpdby & ~(1u << engine);
	uint64_t time;

	tl->fetched += (uint64_t)words * tl->costs.fetch;
	time = dpu_max(tl->done[engine], tl->fetched);
	while (takes) {
		unsigned int queue = dpu_token_queue(dpu_next_engine(&takes), engine);

		if (dpu_tokens_held(&tl->tokens, queue))
			time = dpu_max(time, tl->carried[dpu_token_take(&tl->tokens, queue)]);
	}
	time += cycles;
	while (gives) {
		unsigned int queue = dpu_token_queue(engine, dpu_next_engine(&gives));

		tl->carried[dpu_token_give(&tl->tokens, queue)] = time;
	}
	tl->done[engine] = time;
	return time;
}

uint64_t dpu_timeline_add(struct dpu_timeline *tl, const struct dpu_op *op)
{
	return dpu_timeline_step(tl, op->engine, op->dpdon, op->dpdby, op->words,
				 dpu_op_cycles(op, &tl->costs));
}

uint64_t dpu_timeline_end(const struct dpu_timeline *tl)
{
	uint64_t end = 0;

	for (unsigned int e = 0; e < DPU_ENGINES; e++)
		end = dpu_max(end, tl->done[e]);
	return end;
}
