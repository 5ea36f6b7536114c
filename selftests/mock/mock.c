// SPDX-License-Identifier: GPL-2.0-only
/* Runs a start in stream order, which is right as long as the tokens leave no hazard. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftests/mock/core.h"

struct run {
	struct mock_core *core;
	const struct mock_start *start;
	struct mock_result *result;
	bool execute;
	uint32_t index;
	uint64_t next_fetch;
	uint32_t *code; /* in core->code */
	size_t avail;
};

struct mock_core *mock_core_new(const struct dpu_target *target, uint64_t seed)
{
	struct mock_core *core = calloc(1, sizeof(*core));

	if (!core)
		return NULL;
	core->hazards = mock_hazards_new();
	if (!core->hazards) {
		free(core);
		return NULL;
	}
	core->target = *target;
	mock_core_reset(core);
	mock_core_scramble(core, seed);
	return core;
}

void mock_core_free(struct mock_core *core)
{
	if (core)
		free(core->hazards);
	free(core);
}

void mock_core_reset(struct mock_core *core)
{
	dpu_walker_init(&core->walker, &core->target);
}

static void scramble_from(struct mock_core *core, unsigned int first, uint64_t seed)
{
	for (unsigned int bank = first; bank < core->target.banks; bank++) {
		for (size_t at = 0; at < BANK_BYTES; at += sizeof(seed)) {
			uint64_t garbage;

			seed = seed * 6364136223846793005u + 1442695040888963407u;
			garbage = seed ^ seed >> 32;
			memcpy(&core->bank[bank][at], &garbage, sizeof(garbage));
		}
	}
}

void mock_core_scramble(struct mock_core *core, uint64_t seed)
{
	scramble_from(core, 0, seed);
}

int8_t *mock_core_bank(struct mock_core *core, unsigned int bank)
{
	return core->bank[bank];
}

/* Returns whether the start goes on. */
static bool complain(struct run *run, enum mock_status status, const char *why)
{
	struct mock_result *result = run->result;

	if (result->status == MOCK_OK || !mock_finished(status)) {
		result->status = status;
		result->index = run->index;
		snprintf(result->message, sizeof(result->message),
			 "instruction %" PRIu32 ": %.130s", run->index, why);
	}
	return mock_finished(status);
}

static bool stray(struct run *run, const char *what, uint64_t addr)
{
	char why[80];

	snprintf(why, sizeof(why), "stray %s at 0x%" PRIx64, what, addr);
	return complain(run, MOCK_STRAY, why);
}

static bool fetch_page(struct run *run)
{
	const struct mock_memory *memory = &run->start->memory;
	size_t words = PAGE_WORDS - run->next_fetch / sizeof(uint32_t) % PAGE_WORDS;
	size_t size = words * sizeof(uint32_t);
	void *host = NULL;

	if (!(run->next_fetch % sizeof(uint32_t)))
		host = memory->map(memory->ctx, run->next_fetch, size, false);
	if (!host)
		return stray(run, "fetch", run->next_fetch);
	run->code = memmove(run->core->code, run->code, run->avail * sizeof(uint32_t));
	memcpy(run->code + run->avail, host, size);
	if (memory->unmap)
		memory->unmap(memory->ctx, host, size, false);
	run->avail += words;
	run->next_fetch += size;
	return true;
}

/* Touches the next page only if the instruction reaches into it. */
static bool fetch(struct run *run)
{
	const struct dpu_format *format;

	if (!run->avail && !fetch_page(run))
		return false;
	format = dpu_format(&run->core->target, run->code[0] >> 28);
	return !format || format->words <= run->avail || fetch_page(run);
}

static void invert(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write)
{
	struct mock_core *core = ctx;
	int8_t *bytes = bank_line(core, bank, line);

	for (size_t i = 0; write && i < (size_t)lines * core->target.line_bytes; i++)
		bytes[i] = (int8_t)~bytes[i];
}

static bool execute(struct run *run, struct dpu_op *op)
{
	char why[128];
	uint64_t addr;

	if (!run->start->skip_hazards && run->result->status == MOCK_OK &&
	    mock_hazards_add(run->core, run->start, op, why, sizeof(why)))
		complain(run, MOCK_HAZARD, why);

	if (op->kind != DPU_OP_LOAD && op->kind != DPU_OP_SAVE) {
		mock_compute(run->core, op);
		if (run->start->flaws & MOCK_FLAW_MISCOMPUTE)
			dpu_op_runs(&run->core->target, op, invert, run->core);
		return true;
	}

	if (run->start->flaws & MOCK_FLAW_NO_TAIL_MASK) {
		op->xfer.tail_pixel = op->xfer.pixels;
		op->xfer.keep_to = 0;
	}
	if (!mock_transfer(run->core, run->start, op, &addr))
		return stray(run, op->kind == DPU_OP_LOAD ? "LOAD" : "SAVE", addr);
	return true;
}

/* Returns whether another instruction follows. */
static bool step(struct run *run)
{
	struct mock_core *core = run->core;
	struct dpu_op op;
	const char *err;

	if (!fetch(run))
		return false;
	err = dpu_walk(&core->walker, run->code, run->avail, &op);
	if (err)
		return complain(run, MOCK_INVALID, err);
	err = dpu_order_add(&core->order, &op);
	if (err)
		return complain(run, MOCK_HANG, err);
	if (run->execute && op.kind != DPU_OP_INIT && op.kind != DPU_OP_END && !execute(run, &op))
		return false;

	dpu_timeline_add(&core->timeline, &op);
	run->code += op.words;
	run->avail -= op.words;
	run->result->words += op.words;
	run->result->insns[op.engine]++;
	if (op.kind != DPU_OP_END)
		return true;

	err = dpu_order_finish(&core->order);
	if (err)
		complain(run, MOCK_EARLY_END, err);
	return false;
}

static enum mock_status run_start(struct mock_core *core, const struct mock_start *start,
				  struct mock_result *result, bool compute)
{
	struct dpu_costs costs = { .transfer = start->transfer_cycles };
	struct run run = {
		.core = core,
		.start = start,
		.result = result,
		.execute = compute,
		.next_fetch = start->code,
		.code = core->code,
	};

	*result = (struct mock_result){ .status = MOCK_OK };
	if (start->flaws & MOCK_FLAW_LOSE_WEIGHTS)
		scramble_from(core, core->target.weight_bank, start->code);
	dpu_order_reset(&core->order);
	dpu_timeline_reset(&core->timeline, &costs);
	mock_hazards_begin(core->hazards);
	while (step(&run))
		run.index++;
	result->cycles = dpu_timeline_end(&core->timeline);
	return result->status;
}

enum mock_status mock_core_run(struct mock_core *core, const struct mock_start *start,
			       struct mock_result *result)
{
	return run_start(core, start, result, true);
}

enum mock_status mock_core_time(struct mock_core *core, const struct mock_start *start,
				struct mock_result *result)
{
	return run_start(core, start, result, false);
}
