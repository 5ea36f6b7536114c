// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "isa/writer.h"
#include "isa/chain.h"
#include "isa/private.h"
#include "isa/shape.h"

static void order(struct dpu_writer *w, const struct dpu_insn *insn, uint32_t *added)
{
	const struct dpu_target *t = w->target;
	bool save = insn->opcode == DPU_SAVE;

	if (insn->opcode == DPU_LOAD) {
		if (w->work && !w->work_awaited)
			dpu_wait_for(t, added, w->work);
		w->work_awaited = true;
		w->load = added;
		return;
	}

	if (w->load && (!save || !t->isa || insn->dpdon & 1u << DPU_ENGINE_LOAD)) {
		dpu_wait_for(t, added, w->load);
		w->load = NULL;
		/* That LOAD has waited for the work, and a SAVE may wait for only one engine. */
		if (w->work_awaited)
			w->work = NULL;
	}
	if (w->work)
		dpu_wait_for(t, added, w->work);
	w->work = added;
	w->work_awaited = false;
}

void dpu_writer_add(struct dpu_writer *w, const struct dpu_insn *insn)
{
	uint32_t *added = w->words + w->count;
	unsigned int words = 0, own;

	if (!w->error && w->capacity - w->count < DPU_MAX_INSN_WORDS)
		w->error = "the code does not fit in its buffer";
	if (!w->error)
		w->error = dpu_encode(w->target, insn, added, &words);
	if (w->error)
		return;

	w->count += words;
	own = dpu_own_token(w->target, *added);
	*added = dpu_with_tokens(*added, own, own);
	if (!dpu_is_init(insn->opcode))
		order(w, insn, added);
}

/* Moves the lines from @insn->bank_addr up to @lines, in pixels of @pixel_lines each. */
static void move(struct dpu_writer *w, struct dpu_insn *insn, uint32_t lines, uint32_t pixel_lines)
{
	bool load = insn->opcode == DPU_LOAD;
	uint32_t most = dpu_shape_max_pixels(w->target, load, insn->bank_id);

	insn->channel = pixel_lines * w->target->line_bytes;
	insn->jump_read = load ? insn->channel : pixel_lines;
	insn->jump_write = load ? pixel_lines : insn->channel;
	while (insn->bank_addr < lines) {
		insn->length = dpu_min(most, (lines - insn->bank_addr) / pixel_lines);
		dpu_writer_add(w, insn);
		insn->bank_addr += insn->length * pixel_lines;
		insn->ddr_addr += insn->length * insn->channel;
	}
}

static void load(struct dpu_writer *w, unsigned int bank, uint32_t first, uint32_t end,
		 uint32_t pixel_lines)
{
	struct dpu_insn insn = { .opcode = DPU_LOAD,
				 .bank_id = bank,
				 .bank_addr = first,
				 .reg_id = w->region,
				 .ddr_addr = w->pattern + bank * DPU_PATTERN_STEP };

	move(w, &insn, end, pixel_lines);
}

static void save(struct dpu_writer *w, unsigned int bank, uint32_t lines, unsigned int region,
		 uint32_t offset)
{
	struct dpu_insn insn = {
		.opcode = DPU_SAVE, .bank_id = bank, .reg_id = region, .ddr_addr = offset
	};

	move(w, &insn, lines, 1);
}

void dpu_writer_begin(struct dpu_writer *w)
{
	load(w, 0, 0, 1, 1);
}

void dpu_writer_settle(struct dpu_writer *w)
{
	/* The maximum of one pixel is a copy, which needs no weights. */
	struct dpu_insn insn = { .opcode = DPU_ALUINIT,
				 .exec_mode = DPU_ALU_MAX,
				 .bank_id_out = w->target->image_banks - 1,
				 .bank_addr_out = DPU_BANK_LINES - 1 };

	if (!w->target->isa || !w->load)
		return;

	dpu_writer_add(w, &insn);
	insn.opcode = DPU_ALU;
	dpu_writer_add(w, &insn);
}

/* Like the compiler, this gives the banks that take few pixels at a time many channels instead. */
void dpu_writer_fill_lines(struct dpu_writer *w, unsigned int bank, uint32_t first, uint32_t end)
{
	const struct dpu_target *t = w->target;
	uint32_t pixel_lines = 8;

	if (bank < t->image_banks)
		pixel_lines = 1;
	else if (bank >= t->depthwise_bank)
		pixel_lines = 64;
	load(w, bank, first, end, pixel_lines);
}

void dpu_writer_fill_bank(struct dpu_writer *w, unsigned int bank)
{
	dpu_writer_fill_lines(w, bank, 0, DPU_BANK_LINES);
}

void dpu_writer_fill(struct dpu_writer *w)
{
	for (unsigned int bank = 0; bank < w->target->banks; bank++)
		dpu_writer_fill_bank(w, bank);
	dpu_writer_settle(w);
}

void dpu_writer_save_bank(struct dpu_writer *w, unsigned int bank, unsigned int region,
			  uint32_t offset)
{
	save(w, bank, DPU_BANK_LINES, region, offset);
}

void dpu_writer_drain(struct dpu_writer *w)
{
	dpu_writer_settle(w);
	save(w, 0, 1, w->region, w->sink);
}

/* END waits only for SAVEs. */
const char *dpu_writer_end(struct dpu_writer *w)
{
	if (w->load || !w->work || *w->work >> 28 != DPU_SAVE)
		dpu_writer_drain(w);
	if (!w->error && w->count == w->capacity)
		w->error = "the code leaves no room for its END";
	if (!w->error)
		w->words[w->count++] = DPU_END_WORD;
	return w->error;
}
