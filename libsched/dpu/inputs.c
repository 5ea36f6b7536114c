// SPDX-License-Identifier: MIT
/*
 * Some compilers put the inputs into the memory in which the code works, and reuse their bytes for
 * other tensors. Users expect to run a job twice on one input, and to give it a camera's buffer. So
 * such inputs get a region of their own, and the LOADs that read them are pointed there, which
 * costs nothing. Where one LOAD reads both an input and something else, the code stays as it is,
 * and begins by copying the inputs to where it expects them.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "isa/chain.h"
#include "isa/shape.h"
#include "isa/writer.h"
#include "libsched/base/arena.h"
#include "libsched/base/error.h"
#include "libsched/dpu/inputs.h"

#define PAGE 4096
/* Effort is counted in bytes looked at. Real models need a few times their input's size. */
#define MAX_EFFORT (1LL << 32)
#define EFFORT_PER_RUN 64
/* A step of the copy takes a LOAD, an ALUINIT, an ALU and a SAVE. */
#define COPY_STEP_WORDS (4 * DPU_MAX_INSN_WORDS)

enum source {
	FROM_INPUT = 1 << 0,
	FROM_OTHER = 1 << 1,
};

/**
 * struct move - the inputs of one region, on their way to another
 * @fit: This is the subgraph whose inputs move.
 * @target: The subgraph's code is for this DPU.
 * @from: The inputs are in this region.
 * @to: This is the free region that the inputs go to, or MODEL_REGIONS if there is none.
 * @lo: The inputs begin at this offset in @from.
 * @hi: The inputs end at this offset in @from.
 * @shift: The inputs' offsets shrink by this much, which keeps their place in a page.
 * @written: Each byte of the inputs has a 1 here once the code has overwritten it.
 * @effort: This much is left of MAX_EFFORT.
 * @overwritten: The code overwrites some of the inputs' bytes.
 * @entangled: Pointing the LOADs at @to would not give the same result.
 */
struct move {
	struct dpu_fit *fit;
	const struct dpu_target *target;
	unsigned int from, to;
	uint32_t lo, hi, shift;
	uint8_t *written;
	int64_t effort;
	bool overwritten, entangled;
};

static int no_memory(const struct move *m)
{
	return error_errno(arena_error(m->fit->arena) ?: -ENOMEM,
			   "cannot give the inputs a memory region of their own");
}

/* Every load pays for this, so only SAVEs are decoded. Later steps refuse invalid code. */
static unsigned int written_regions(const struct dpu_target *target, const struct model_code *code)
{
	unsigned int regions = 0, words;
	struct dpu_insn insn;

	for (size_t at = 0; at < code->n_words; at += words) {
		const struct dpu_format *format = dpu_format(target, code->words[at] >> 28);

		if (!format)
			break;
		words = format->words;
		if (code->words[at] >> 28 == DPU_SAVE &&
		    !dpu_decode(target, code->words + at, code->n_words - at, &insn, &words))
			regions |= 1U << insn.reg_id;
	}
	return regions;
}

/* Follows an access to the bytes from @lo up to @hi, and returns what they held. */
static unsigned int visit(struct move *m, uint32_t lo, uint32_t hi, bool write)
{
	unsigned int sources = lo < m->lo || hi > m->hi ? FROM_OTHER : 0;
	uint8_t *bytes;

	m->effort -= EFFORT_PER_RUN;
	lo = MAX(lo, m->lo);
	hi = MIN(hi, m->hi);
	if (lo >= hi)
		return sources;

	m->effort -= hi - lo;
	bytes = m->written + (lo - m->lo);
	if (write) {
		m->overwritten = true;
		memset(bytes, 1, hi - lo);
		return 0;
	}
	return sources | (memchr(bytes, 0, hi - lo) ? FROM_INPUT : 0) |
	       (memchr(bytes, 1, hi - lo) ? FROM_OTHER : 0);
}

/* Follows an instruction, and tells whether it is a LOAD of nothing but input. */
static bool loads_input(struct move *m, const struct dpu_op *op)
{
	uint32_t runs = dpu_op_transfers(op);
	struct dpu_ddr_range range;
	unsigned int sources = 0;

	if (!dpu_op_ddr(op, &range) || range.region != m->from || range.hi <= m->lo ||
	    range.lo >= m->hi)
		return false;
	if (m->effort < 0) {
		m->overwritten = true;
		m->entangled = true;
		return false;
	}

	if (runs == 1)
		sources = visit(m, range.lo, range.hi, range.write);
	for (uint32_t i = 0, at = range.lo; runs > 1 && i < runs; i++, at += op->xfer.step)
		sources |= visit(m, at, at + op->xfer.bytes, range.write);
	m->entangled |= sources == (FROM_INPUT | FROM_OTHER);
	return sources == FROM_INPUT;
}

/* Replaces @code with a copy whose LOADs of the inputs use their new region. */
static int redirect_code(struct move *m, struct model_code *code)
{
	uint32_t *words = arena_copy(m->fit->arena, code->words, code->n_words * sizeof(*words));
	struct dpu_walker walker;
	unsigned int index = 0, length;
	struct dpu_op op;

	if (!words)
		return no_memory(m);

	code->words = words;
	dpu_walker_init(&walker, m->target);
	for (size_t at = 0; at < code->n_words; at += op.words, index++) {
		const char *why = dpu_walk(&walker, words + at, code->n_words - at, &op);

		if (!why && loads_input(m, &op) && m->to < MODEL_REGIONS) {
			walker.insn.reg_id = m->to;
			walker.insn.ddr_addr -= m->shift;
			why = dpu_encode(m->target, &walker.insn, words + at, &length);
		}
		if (why)
			return error_set(-ENOEXEC, "invalid code at instruction %u: %s", index,
					 why);
	}
	return 0;
}

/* These streams run one after another. An output may consist in part of an input's own bytes. */
static int redirect(struct move *m, struct model_code *codes, size_t count)
{
	const struct model_dpu *dpu = &m->fit->dpu;
	int err = 0;

	m->written = calloc(m->hi - m->lo, 1);
	if (!m->written)
		return no_memory(m);

	for (size_t i = 0; i < count && !err; i++)
		err = redirect_code(m, &codes[i]);
	for (const struct model_tensor *t = dpu->outputs; t < dpu->outputs + dpu->n_outputs; t++)
		if (count && !m->entangled && t->region == m->from)
			m->entangled =
				m->effort < 0 ||
				visit(m, t->offset, t->offset + t->bytes, false) & FROM_INPUT;
	free(m->written);
	return err;
}

static void write_copy(const struct move *m, struct dpu_writer *w)
{
	uint32_t line = m->target->line_bytes, most = dpu_shape_max_pixels(m->target, false, 0);

	for (uint32_t at = m->lo; at < m->hi;) {
		uint32_t channels = MIN(line, m->hi - at);
		struct dpu_insn insn = { .opcode = DPU_LOAD,
					 .reg_id = m->to,
					 .ddr_addr = at - m->shift,
					 .channel = channels,
					 .length = MIN(most, (m->hi - at) / channels),
					 .jump_read = channels };

		dpu_writer_add(w, &insn);
		dpu_writer_settle(w);
		insn.opcode = DPU_SAVE;
		insn.reg_id = m->from;
		insn.ddr_addr = at;
		insn.jump_read = 1;
		insn.jump_write = channels;
		dpu_writer_add(w, &insn);
		at += insn.length * channels;
	}
}

/* Replaces @code with the copy of the inputs followed by it. All work follows its first LOAD. */
static int prepend_copy(const struct move *m, struct model_code *code)
{
	uint32_t step = dpu_shape_max_pixels(m->target, false, 0) * m->target->line_bytes;
	size_t room = ((size_t)(m->hi - m->lo) / step + 3) * COPY_STEP_WORDS;
	struct dpu_writer w = { .target = m->target, .capacity = room };

	if (code->words[0] >> 28 != DPU_LOAD)
		return error_set(-ENOEXEC, "the code does not begin with a LOAD");
	w.words = arena_alloc(m->fit->arena, (room + code->n_words) * sizeof(*w.words));
	if (!w.words)
		return no_memory(m);

	write_copy(m, &w);
	if (w.error)
		return error_set(-ENOEXEC, "cannot add the code that copies the inputs: %s",
				 w.error);
	memcpy(w.words + w.count, code->words, code->n_words * sizeof(*w.words));
	dpu_wait_for(m->target, w.words + w.count, w.work);
	code->words = w.words;
	code->n_words += w.count;
	return 0;
}

static int move_tensors(const struct move *m)
{
	struct model_dpu *dpu = &m->fit->dpu;

	dpu->inputs = arena_copy(m->fit->arena, dpu->inputs, dpu->n_inputs * sizeof(*dpu->inputs));
	if (!dpu->inputs)
		return no_memory(m);

	for (struct model_tensor *t = dpu->inputs; t < dpu->inputs + dpu->n_inputs; t++) {
		if (t->region == m->from) {
			t->region = m->to;
			t->offset -= m->shift;
		}
	}
	dpu->regions[m->from].roles &= ~MODEL_INPUTS;
	dpu->regions[m->to] = (struct model_region){ MODEL_INPUTS, m->hi - m->shift, NULL };
	return 0;
}

static void measure(struct move *m)
{
	const struct model_dpu *dpu = &m->fit->dpu;

	m->lo = UINT32_MAX;
	for (const struct model_tensor *t = dpu->inputs; t < dpu->inputs + dpu->n_inputs; t++) {
		if (t->region == m->from) {
			m->lo = MIN(m->lo, t->offset);
			m->hi = MAX(m->hi, t->offset + t->bytes);
		}
	}
	m->shift = (m->lo - MIN(m->lo, DPU_MAX_OVERHANG)) / PAGE * PAGE;
	while (m->to < MODEL_REGIONS && dpu->regions[m->to].roles)
		m->to++;
}

static int move_inputs(struct move *m, bool vendor_only)
{
	struct model_dpu *dpu = &m->fit->dpu;
	struct model_code code = dpu->code, *layers = NULL;
	int err;

	measure(m);
	if (dpu->n_layers)
		layers = arena_copy(m->fit->arena, dpu->layers, dpu->n_layers * sizeof(*layers));
	if (arena_error(m->fit->arena))
		return no_memory(m);
	err = redirect(m, &code, 1) ?: redirect(m, layers, dpu->n_layers);
	if (err)
		return err;

	dpu->regions[m->from].roles |= MODEL_WORKSPACE;
	/* Inputs that stay intact are not worth code that the compiler would not write. */
	if (!m->overwritten && (vendor_only || m->to >= DPU_SHAPE_REGIONS))
		return 0;
	if (m->to == MODEL_REGIONS)
		return error_set(
			-ENOEXEC,
			"the model's code overwrites its input, and no region is free to hold a copy of the input");
	if (m->entangled && vendor_only)
		return error_set(
			-ENOEXEC,
			"the model's code overwrites its input, and accelq cannot add code to copy the input while the module parameter vendor_only is set");

	if (m->entangled) {
		m->fit->changes |= DPU_FIT_INPUTS_COPIED;
		err = prepend_copy(m, &dpu->code);
		if (!err && dpu->n_layers)
			err = prepend_copy(m, dpu->layers);
	} else {
		m->fit->changes |= DPU_FIT_INPUTS_MOVED;
		dpu->code = code;
		dpu->layers = layers;
	}
	return err ?: move_tensors(m);
}

int dpu_protect_inputs(struct dpu_fit *fit, const struct dpu_target *target, bool vendor_only)
{
	const struct model_dpu *dpu = &fit->dpu;
	unsigned int written = written_regions(target, &dpu->code), regions = 0;
	int err = 0;

	for (size_t i = 0; i < dpu->n_layers; i++)
		written |= written_regions(target, &dpu->layers[i]);
	for (size_t i = 0; i < dpu->n_inputs; i++)
		regions |= written & 1U << dpu->inputs[i].region;

	for (; regions && !err; regions &= regions - 1) {
		struct move m = { .fit = fit,
				  .target = target,
				  .from = __builtin_ctz(regions),
				  .effort = MAX_EFFORT };

		err = move_inputs(&m, vendor_only);
	}
	return err;
}
