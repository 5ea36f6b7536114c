// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "isa/shape.h"
#include "selftests/libsched/cutter/fill.h"

static struct {
	bool written[DPU_BANK_LINES];
	uint32_t lo, hi; /* covers the lines that are read before they are written */
} banks[DPU_MAX_BANKS];

static void note_run(void *ctx, uint32_t b, uint32_t line, uint32_t lines, bool write)
{
	(void)ctx;
	if (write) {
		memset(&banks[b].written[line], true, lines);
	} else if (memchr(&banks[b].written[line], false, lines)) {
		banks[b].lo = banks[b].hi ? MIN(banks[b].lo, line) : line;
		banks[b].hi = MAX(banks[b].hi, line + lines);
	}
}

/* Each pixel is several lines, so that few LOADs of the vendor's lengths fill any bank. */
static void fill_bank(struct stream *stream, uint32_t b)
{
	const uint32_t lines = 16, bytes = lines * stream->target.line_bytes;
	const uint32_t most = dpu_shape_max_pixels(&stream->target, true, b);

	for (uint32_t line = banks[b].lo; line < banks[b].hi; line += most * lines)
		stream_put(stream, INSN(LOAD, .bank_id = b, .bank_addr = line, .ddr_addr = 1 + b,
					.length = MIN(howmany(banks[b].hi - line, lines), most),
					.channel = bytes, .jump_read = bytes, .jump_write = lines));
}

/*
 * Nothing need wait for an INIT that passes no token, and it need not hold its engine's own token.
 * It would need both if it were made to take one.
 */
static bool is_awaited(const struct dpu_op *op)
{
	return op->kind != DPU_OP_INIT || (op->dpdon | op->dpdby) & ~(1u << op->engine);
}

void fill_banks(struct stream *stream, uint32_t *code, size_t n_words)
{
	uint32_t *first[DPU_ENGINES] = { 0 };
	static struct dpu_walker walker;
	bool relayed = false;
	struct dpu_op op;

	memset(banks, 0, sizeof(banks));
	dpu_walker_init(&walker, &stream->target);
	for (size_t at = 0; !dpu_walk(&walker, code + at, n_words - at, &op); at += op.words) {
		dpu_op_runs(&stream->target, &op, note_run, NULL);
		if (first[op.engine] || !is_awaited(&op))
			continue;
		first[op.engine] = &code[at];
		if (op.engine == DPU_ENGINE_SAVE)
			relayed = op.dpdon & ~TOKEN(SAVE);
	}
	for (uint32_t b = 0; b < stream->target.banks; b++)
		fill_bank(stream, b);

	/* Each other engine waits for the last LOAD, unless a SAVE does so through a third. */
	for (unsigned int e = DPU_ENGINE_LOAD + 1; stream->words && e < DPU_ENGINES; e++) {
		if (first[e] && !(*first[e] & dpu_with_tokens(0, TOKEN(LOAD), 0)) &&
		    !(e == DPU_ENGINE_SAVE && relayed)) {
			*first[e] |= dpu_with_tokens(0, TOKEN(LOAD), 0);
			stream->code[stream->last] |= dpu_with_tokens(0, 0, 1u << e);
		}
	}
}
