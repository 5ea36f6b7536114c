// SPDX-License-Identifier: MIT
#include <err.h>
#include <string.h>

#include "stream.h"

/* Accesses to one block of memory are ordered even if their bytes differ. */
#define DDR_BLOCK 256
/* A token comes from one of its engine's latest instructions, so no more are ever outstanding. */
#define TOKEN_REACH 200

/* Instructions are named by their first word's index plus 1, so that 0 is none. */
struct cell {
	uint32_t written[DPU_ENGINES], touched[DPU_ENGINES];
};

struct stream {
	struct obstack scratch;
	struct obstack *pool; /* the code is its growing object */
	struct dpu_walker walker;
	struct cell banks[DPU_MAX_BANKS][DPU_BANK_LINES];
	struct cell *ddr[REGIONS];
	uint32_t inits[DPU_INIT_SLOTS][DPU_MAX_INSN_WORDS];
	uint32_t last[DPU_ENGINES];
	uint32_t recent[DPU_ENGINES][TOKEN_REACH], count[DPU_ENGINES];
	uint32_t awaited[DPU_ENGINES][DPU_ENGINES]; /* the latest that [taker] has of [giver] */
	/* The instruction being added. */
	enum dpu_engine engine;
	uint32_t needs[DPU_ENGINES];
	struct dpu_timeline timeline;
};

struct stream *stream_open(const struct graph *graph, const struct dpu_target *target)
{
	struct stream *stream = calloc(1, sizeof(*stream));

	if (!stream)
		err(1, "netgen");
	obstack_init(&stream->scratch);
	stream->pool = graph->pool;
	dpu_walker_init(&stream->walker, target);
	for (int i = 0; i < REGIONS; i++)
		stream->ddr[i] = pool_alloc(&stream->scratch, (graph->region_size[i] / DDR_BLOCK +
							       1) * sizeof(struct cell));
	return stream;
}

static void touch(struct stream *stream, struct cell *cell, size_t count, bool write)
{
	uint32_t self = stream->last[stream->engine];

	for (; count; count--, cell++) {
		const uint32_t *before = write ? cell->touched : cell->written;

		for (int engine = 0; engine < DPU_ENGINES; engine++)
			stream->needs[engine] = MAX(stream->needs[engine], before[engine]);
		/* A write comes after all earlier accesses, so later ones wait for it alone. */
		if (write) {
			*cell = (struct cell){};
			cell->written[stream->engine] = self;
		}
		cell->touched[stream->engine] = self;
	}
}

static void touch_lines(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write)
{
	struct stream *stream = ctx;

	touch(stream, &stream->banks[bank][line], lines, write);
}

/* Both ends of a pair of engines only move forward, so its tokens are first in, first out. */
static void wait_for(struct stream *stream, enum dpu_engine taker, enum dpu_engine giver,
		     uint32_t need)
{
	uint32_t *code = obstack_base(stream->pool), *self = &code[stream->last[taker] - 1];
	uint32_t oldest = stream->recent[giver][stream->count[giver] % TOKEN_REACH];
	uint32_t gives = dpu_with_tokens(0, 0, 1 << taker);
	uint32_t takes = dpu_with_tokens(0, 1 << giver, 0);
	uint32_t *awaited = &stream->awaited[taker][giver];

	if (giver == taker || need <= *awaited)
		return;
	/* It can take only one token from an engine, so a later need replaces the first. */
	if (*self & takes)
		code[*awaited - 1] &= ~gives;
	*awaited = MAX(need, oldest);
	code[*awaited - 1] |= gives;
	*self |= takes;
}

/*
 * As in the vendor's code, a SAVE waits only for the engine that has computed last. That engine's
 * latest instruction waits for anything else that the SAVE needs.
 */
static void relay_needs(struct stream *stream)
{
	enum dpu_engine relay = stream->last[DPU_ENGINE_CONV] > stream->last[DPU_ENGINE_MISC] ?
					DPU_ENGINE_CONV :
					DPU_ENGINE_MISC;

	for (enum dpu_engine giver = 0; giver < DPU_ENGINES; giver++) {
		uint32_t *awaited = &stream->awaited[DPU_ENGINE_SAVE][giver];

		if (giver == relay || giver == DPU_ENGINE_SAVE || stream->needs[giver] <= *awaited)
			continue;
		wait_for(stream, relay, giver, stream->needs[giver]);
		*awaited = stream->needs[giver];
		stream->needs[relay] = stream->last[relay];
	}
}

static void wait_for_needs(struct stream *stream)
{
	if (stream->engine == DPU_ENGINE_SAVE)
		relay_needs(stream);
	for (enum dpu_engine giver = 0; giver < DPU_ENGINES; giver++)
		wait_for(stream, stream->engine, giver, stream->needs[giver]);
}

static void check(const char *why, enum dpu_opcode opcode)
{
	if (why)
		errx(1, "netgen made a bad instruction with opcode %d: %s", opcode, why);
}

void stream_emit(struct stream *stream, enum dpu_opcode opcode, const struct dpu_insn *fields)
{
	const struct dpu_target *target = &stream->walker.target;
	uint32_t words[DPU_MAX_INSN_WORDS] = {};
	struct dpu_insn insn = *fields;
	int slot = dpu_init_slot(opcode);
	struct dpu_ddr_range range;
	unsigned int count;
	struct dpu_op op;

	insn.opcode = opcode;
	insn.dpdon = 1 << dpu_format(target, opcode)->engine;
	insn.dpdby = insn.dpdon;
	check(dpu_encode(target, &insn, words, &count), opcode);
	check(dpu_walk(&stream->walker, words, count, &op), opcode);
	if (op.kind == DPU_OP_INIT && slot >= 0) {
		if (!memcmp(stream->inits[slot], words, sizeof(words)))
			return;
		memcpy(stream->inits[slot], words, sizeof(words));
	}

	stream->engine = op.engine;
	stream->last[op.engine] = obstack_object_size(stream->pool) / sizeof(*words) + 1;
	stream->recent[op.engine][stream->count[op.engine]++ % TOKEN_REACH] =
		stream->last[op.engine];
	obstack_grow(stream->pool, words, count * sizeof(*words));
	memset(stream->needs, 0, sizeof(stream->needs));
	dpu_op_runs(target, &op, touch_lines, stream);
	if (dpu_op_ddr(&op, &range))
		touch(stream, &stream->ddr[range.region][range.lo / DDR_BLOCK],
		      (range.hi - 1) / DDR_BLOCK - range.lo / DDR_BLOCK + 1, range.write);
	wait_for_needs(stream);
}

struct code stream_close(struct stream *stream)
{
	struct code code;
	struct dpu_op op;

	/* END waits only for the last SAVE, so that one waits for everything. */
	memcpy(stream->needs, stream->last, sizeof(stream->needs));
	wait_for_needs(stream);
	stream_emit(stream, DPU_END, &(struct dpu_insn){});
	code.bytes = obstack_object_size(stream->pool);
	code.words = obstack_finish(stream->pool);

	dpu_timeline_reset(&stream->timeline, &dpu_costs_plain);
	for (size_t at = 0; at < code.bytes / sizeof(*code.words); at += op.words) {
		dpu_walk(&stream->walker, code.words + at, code.bytes / sizeof(*code.words) - at,
			 &op);
		dpu_timeline_add(&stream->timeline, &op);
	}
	code.cycles = dpu_timeline_end(&stream->timeline);
	obstack_free(&stream->scratch, NULL);
	free(stream);
	return code;
}
