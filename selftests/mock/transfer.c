// SPDX-License-Identifier: GPL-2.0-only
/* LOAD and SAVE. */
#include <string.h>
#include <sys/param.h>

#include "selftests/mock/core.h"

#define MAX_PIXEL_BYTES (16384 + LANES)

/* Between a pixel and its lines, which may wrap round the bank's end. */
static void copy_lines(struct mock_core *core, const struct dpu_xfer *x, uint32_t p, int8_t *pixel,
		       bool to_bank)
{
	uint32_t line = (x->line + p * x->line_step) % DPU_BANK_LINES;

	for (uint32_t left = x->lines; left; line = 0) {
		uint32_t lines = MIN(left, DPU_BANK_LINES - line);
		size_t size = (size_t)lines * core->target.line_bytes;
		int8_t *bank = bank_line(core, x->bank, line);

		memcpy(to_bank ? bank : pixel, to_bank ? pixel : bank, size);
		pixel += size;
		left -= lines;
	}
}

/* @host stands for the transfer's byte @origin. */
static void load_pixel(struct mock_core *core, const struct dpu_xfer *x, uint32_t p,
		       const int8_t *host, uint32_t origin)
{
	uint32_t at = p * x->step, from = MAX(at, x->keep_from), to = at + x->bytes;
	int8_t pixel[MAX_PIXEL_BYTES];

	if (p >= x->tail_pixel)
		to = MIN(to, x->keep_to);
	memset(pixel, 0, (size_t)x->lines * core->target.line_bytes);
	if (host)
		memcpy(pixel + (from - at), host + (from - origin), to - from);
	else
		memset(pixel + (from - at), x->value, to - from);
	copy_lines(core, x, p, pixel, true);
}

static void save_pixel(struct mock_core *core, const struct dpu_xfer *x, uint32_t p, int8_t *host)
{
	int8_t pixel[MAX_PIXEL_BYTES];
	uint32_t best = 0;

	if (x->mode == DPU_XFER_CONST) {
		memset(host, x->value, x->bytes);
		return;
	}
	copy_lines(core, x, p, pixel, false);
	if (x->mode == DPU_XFER_COPY) {
		memcpy(host, pixel, x->bytes);
		return;
	}
	for (uint32_t k = 1; k < x->channels; k++)
		if (pixel[k] > pixel[best])
			best = k;
	*host = (int8_t)(x->mode == DPU_XFER_ARGMAX ? (int)best : pixel[best]);
}

/* Moves @pixels pixels from @first on through one mapping of @size bytes from byte @origin. */
static bool move(struct mock_core *core, const struct mock_start *start, const struct dpu_op *op,
		 uint32_t first, uint32_t pixels, uint32_t origin, uint32_t size)
{
	const struct mock_memory *memory = &start->memory;
	const struct dpu_xfer *x = &op->xfer;
	bool save = op->kind == DPU_OP_SAVE;
	int8_t *host;

	host = memory->map(memory->ctx, start->base[x->region] + x->addr + origin, size, save);
	if (!host)
		return false;
	for (uint32_t p = first; p < first + pixels; p++) {
		if (save)
			save_pixel(core, x, p, host + (p * x->step - origin));
		else
			load_pixel(core, x, p, host, origin);
	}
	if (memory->unmap)
		memory->unmap(memory->ctx, host, size, save);
	return true;
}

bool mock_transfer(struct mock_core *core, const struct mock_start *start, const struct dpu_op *op,
		   uint64_t *stray)
{
	const struct dpu_xfer *x = &op->xfer;
	struct dpu_ddr_range range;

	if (!dpu_op_ddr(op, &range)) {
		for (uint32_t p = 0; p < x->pixels; p++)
			load_pixel(core, x, p, NULL, 0);
		return true;
	}
	if (move(core, start, op, 0, x->pixels, range.lo - x->addr, range.hi - range.lo))
		return true;
	*stray = start->base[x->region] + range.lo;
	if (dpu_op_transfers(op) == 1)
		return false;

	/* What is missing may lie in the gaps. */
	for (uint32_t p = 0; p < x->pixels; p++, *stray += x->step)
		if (!move(core, start, op, p, 1, p * x->step, x->bytes))
			return false;
	return true;
}
