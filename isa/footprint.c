// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The bank lines and DDR bytes that an operation touches. */
#include "isa/isa.h"
#include "isa/private.h"

struct span_sink {
	void (*fn)(void *ctx, const struct dpu_span *span);
	void *ctx;
	bool write;
};

static void emit(const struct span_sink *sink, uint32_t bank, uint32_t line, uint32_t lines,
		 uint32_t step, uint32_t count)
{
	struct dpu_span span = { bank, line % DPU_BANK_LINES, lines, step, count, sink->write };

	if (!lines || !count)
		return;
	if (step <= lines) {
		span.lines = dpu_min((count - 1) * step + lines, DPU_BANK_LINES);
		span.count = 1;
	}
	/* By then the pieces repeat. */
	span.count = dpu_min(span.count, DPU_BANK_LINES);
	sink->fn(sink->ctx, &span);
}

static void emit_rows(const struct span_sink *sink, const struct dpu_place *row, uint32_t step,
		      const struct dpu_output *shape)
{
	for (uint32_t y = 0; y < shape->rows; y++)
		emit(sink, row[y].bank, row[y].line, shape->lines, step, shape->pixels);
}

static void emit_window(const struct span_sink *sink, const struct dpu_target *t,
			const struct dpu_op *op)
{
	const struct dpu_window *w = &op->win;
	bool conv = op->kind == DPU_OP_CONV;

	for (uint32_t y = w->top; y < w->bottom; y++) {
		struct dpu_place row = dpu_window_row(t, w, y);

		if (y % w->stride_h < w->kernel_h)
			emit(sink, row.bank, row.line + w->left * w->step, w->lines, w->step,
			     w->right - w->left);
	}
	for (uint32_t i = 0; i < (conv ? t->line_bytes : 1u); i++)
		emit(sink, conv ? t->weight_bank + i : t->depthwise_bank, w->weights,
		     w->weight_lines, w->weight_step, w->kernel_h * w->kernel_w);
	emit(sink, t->bias_bank, w->bias, w->bias_lines, 0, 1);
}

void dpu_op_spans(const struct dpu_target *t, const struct dpu_op *op,
		  void (*fn)(void *ctx, const struct dpu_span *span), void *ctx)
{
	struct span_sink sink = { fn, ctx, op->kind == DPU_OP_LOAD };
	const struct dpu_xfer *x = &op->xfer;

	switch (op->kind) {
	case DPU_OP_LOAD:
	case DPU_OP_SAVE:
		if (sink.write || x->mode != DPU_XFER_CONST)
			emit(&sink, x->bank, x->line, x->lines, x->line_step, x->pixels);
		return;
	case DPU_OP_CONV:
	case DPU_OP_ALU:
		emit_window(&sink, t, op);
		break;
	case DPU_OP_ELEW:
		for (uint32_t i = 0; i < op->elew.operands; i++)
			emit_rows(&sink, op->elew.in[i].row, op->elew.in[i].step, &op->out);
		break;
	default:
		return;
	}
	sink.write = true;
	emit_rows(&sink, op->out.row, op->out.step, &op->out);
}

struct run_sink {
	void (*fn)(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write);
	void *ctx;
};

static void split_span(void *ctx, const struct dpu_span *span)
{
	const struct run_sink *sink = ctx;

	for (uint32_t i = 0; i < span->count; i++) {
		uint32_t line = (span->line + i * span->step) % DPU_BANK_LINES;
		uint32_t lines = dpu_min(span->lines, DPU_BANK_LINES - line);

		sink->fn(sink->ctx, span->bank, line, lines, span->write);
		if (lines < span->lines)
			sink->fn(sink->ctx, span->bank, 0, span->lines - lines, span->write);
	}
}

void dpu_op_runs(const struct dpu_target *t, const struct dpu_op *op,
		 void (*fn)(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write),
		 void *ctx)
{
	struct run_sink sink = { fn, ctx };

	dpu_op_spans(t, op, split_span, &sink);
}

uint32_t dpu_op_transfers(const struct dpu_op *op)
{
	const struct dpu_xfer *x = &op->xfer;

	if (op->kind == DPU_OP_SAVE || (op->kind == DPU_OP_LOAD && x->mode != DPU_XFER_CONST))
		return x->step <= x->bytes ? 1 : x->pixels;
	return 0;
}

bool dpu_op_ddr(const struct dpu_op *op, struct dpu_ddr_range *range)
{
	const struct dpu_xfer *x = &op->xfer;
	uint32_t size, kept;

	if (!dpu_op_transfers(op))
		return false;
	size = (x->pixels - 1) * x->step + x->bytes;
	kept = x->tail_pixel < x->pixels ? x->keep_to : size;
	/* The last pixel before the tail is whole, and may reach further than the tail. */
	if (x->tail_pixel)
		kept = dpu_max(kept, (x->tail_pixel - 1) * x->step + x->bytes);

	*range = (struct dpu_ddr_range){
		.lo = x->addr + x->keep_from,
		.hi = x->addr + kept,
		.masked_lo = x->addr,
		.masked_hi = x->addr + size,
		.region = x->region,
		.write = op->kind == DPU_OP_SAVE,
	};
	return true;
}
