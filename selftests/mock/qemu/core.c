// SPDX-License-Identifier: GPL-2.0-only
/* The life of a start, whichever register map began it. */
#include "selftests/mock/qemu/dpu.h"

#include "hw/irq.h"

bool core_irq_level(const struct core *core)
{
	return (core->irq_cause && !core->irq_lost) || core->irq_spurious;
}

void core_update_irq(struct core *core)
{
	qemu_set_irq(core->irq, core_irq_level(core));
}

void core_set_irq_cause(struct core *core, bool cause)
{
	core->irq_cause = cause;
	core_update_irq(core);
}

static uint64_t bank_seed(const struct core *core)
{
	return (uint64_t)core->dpu->seed << 32 ^ core->dpu->starts << 2 ^ core->index;
}

static void add_flaws(const struct core *core, struct mock_start *start)
{
	const struct dpu *dpu = core->dpu;
	uint32_t self = BIT(core->index);

	if (dpu->lose_weights & self)
		start->flaws |= MOCK_FLAW_LOSE_WEIGHTS;
	if (dpu->no_tail_mask & self)
		start->flaws |= MOCK_FLAW_NO_TAIL_MASK;
	if (dpu->miscompute & self && core->stream->length == dpu->miscompute_bytes)
		start->flaws |= MOCK_FLAW_MISCOMPUTE;
	for (size_t i = 0; dpu->round_bases & self && i < DPU_REGIONS; i++)
		start->base[i] = ROUND_DOWN(start->base[i], DPU_MAX_LINE_BYTES);
}

static bool fails_as_foreign(const struct core *core, enum mock_foreign how)
{
	return core->dpu->foreign == how &&
	       !g_hash_table_contains(core->dpu->trusted, GUINT_TO_POINTER(core->stream->crc));
}

/* All of a start's DMA happens as it ends, so memory that is given up early gets overwritten. */
static void execute(struct core *core)
{
	struct stream *stream = core->stream;
	struct dpu *dpu = core->dpu;
	struct mock_start start = {
		.code = core->start.code,
		.memory = guest_memory,
		.transfer_cycles = dpu->transfer_cycles,
	};

	if (!stream_unchanged(stream))
		core_misuse(core, "the code changed while it ran");
	if (!dpu->compute || !core->mock || fails_as_foreign(core, MOCK_FOREIGN_IS_MUTE)) {
		core->result = stream->timing;
		return;
	}
	if (dpu->lose_banks)
		mock_core_scramble(core->mock, bank_seed(core));
	memcpy(start.base, core->start.base, sizeof(start.base));
	add_flaws(core, &start);
	start.skip_hazards =
		stream->ran_clean && !memcmp(stream->clean_base, start.base, sizeof(start.base));
	stream->ran_clean = mock_core_run(core->mock, &start, &core->result) == MOCK_OK;
	memcpy(stream->clean_base, start.base, sizeof(start.base));
}

static enum mock_outcome judge(struct core *core)
{
	switch (core->result.status) {
	case MOCK_OK:
		return MOCK_START_DONE;
	case MOCK_HAZARD:
	case MOCK_EARLY_END:
		control_fault(core, MOCK_CTL_HAZARDS, "%s", core->result.message);
		return MOCK_START_HAZARD;
	case MOCK_STRAY:
		control_fault(core, MOCK_CTL_STRAY_DMA, "%s", core->result.message);
		return MOCK_START_STRAY_DMA;
	default:
		control_log(core, core->result.message);
		return MOCK_START_HUNG;
	}
}

static void stop(struct core *core, enum mock_outcome outcome)
{
	timer_del(core->timer);
	stream_put(core->stream);
	core->stream = NULL;
	core->start.outcome = outcome;
}

static void become_idle(struct core *core)
{
	core->busy = false;
	core->start.end_ns = dpu_now();
}

static void finish(struct core *core)
{
	struct dpu *dpu = core->dpu;

	if (control_strikes(&dpu->hang, core) || fails_as_foreign(core, MOCK_FOREIGN_HANGS)) {
		stop(core, MOCK_START_HUNG);
		return;
	}
	execute(core);
	stop(core, judge(core));
	if (!mock_finished(core->result.status))
		return;
	become_idle(core);
	core->irq_lost = control_strikes(&dpu->lose_irq, core);
	if (core->irq_lost)
		core->start.flags |= MOCK_START_IRQ_LOST;
	dpu->flow->done(core);
}

void core_poll(struct core *core)
{
	if (!core->stream || dpu_now() < core->start.start_ns + core->start.duration_ns)
		return;
	if (core->dpu->hold & BIT(core->index) && !core->stepped)
		core->start.flags |= MOCK_START_WAS_HELD;
	else
		finish(core);
	control_publish(core);
}

static void time_is_up(void *core)
{
	core_poll(core);
}

void core_observe(struct core *core)
{
	core_poll(core);
	if (core->irq_spurious) {
		core->irq_spurious = false;
		core_update_irq(core);
	}
}

/* Nothing says that the silicon latches its arguments. */
void core_set_arg(struct core *core, uint32_t *reg, uint32_t value)
{
	if (core->busy && *reg != value)
		core_misuse(core, "an argument changed while the core was busy");
	*reg = value;
}

static void model_time(struct core *core)
{
	struct dpu *dpu = core->dpu;
	double jitter = (2 * g_rand_double(dpu->jitter) - 1) * dpu->jitter_percent / 100;
	double scale = (1 + jitter) * dpu->slowdown;
	double run_ns = (double)core->stream->timing.cycles * 1000 / dpu->mhz;

	core->start.start_cost_ns = (uint32_t)(scale * 1000 * dpu->start_us);
	core->start.duration_ns = core->start.start_cost_ns + (uint64_t)(scale * run_ns);
}

/* The start still runs, since nobody knows what silicon would do with it. */
static void judge_shape(struct core *core)
{
	const struct stream *stream = core->stream;

	if (stream->odd_shape && !core->dpu->any_shape &&
	    !g_hash_table_contains(core->dpu->exempt, GUINT_TO_POINTER(stream->crc)))
		control_fault(core, MOCK_CTL_ODD_SHAPES, "instruction %" PRIu32 ": %s",
			      stream->odd_index, stream->odd_shape);
}

void core_start(struct core *core, uint64_t code)
{
	const uint32_t *base = core->args.base;

	if (core->busy || core->in_reset) {
		core_misuse(core, "started while %s", core->busy ? "busy" : "in reset");
		return;
	}
	if (code % DPU_CODE_ALIGN) {
		core_misuse(core, "code at %#" PRIx64 " is not aligned to 4 KiB", code);
		return;
	}
	if (core->args.tuning != DPU_AXI_TUNING)
		core_misuse(core, "started with an AXI tuning word of %#x", core->args.tuning);

	core->busy = true;
	core->stepped = false;
	core->stream = stream_get(core->dpu, code);
	core->start = (struct start_record){
		.number = core->dpu->starts++,
		.code = code,
		.start_ns = dpu_now(),
		.crc = core->stream->crc,
		.length = core->stream->length,
		.core = core->index,
	};
	for (size_t i = 0; i < DPU_REGIONS; i++)
		core->start.base[i] = deposit64(base[2 * i], 32, 8, base[2 * i + 1]);
	judge_shape(core);
	model_time(core);
	control_publish(core);
	timer_mod_ns(core->timer, (int64_t)(core->start.start_ns + core->start.duration_ns));
}

void core_set_reset(struct core *core, bool asserted)
{
	bool entering = asserted && !core->in_reset;

	core->in_reset = asserted;
	if (!entering)
		return;
	if (core->stream)
		stop(core, MOCK_START_RESET);
	if (core->busy) {
		become_idle(core);
		control_publish(core);
	}
	if (core->mock) {
		mock_core_reset(core->mock);
		mock_core_scramble(core->mock, bank_seed(core));
	}
	core->dpu->flow->reset(core);
}

void core_init(struct dpu *dpu, unsigned int index, const struct dpu_target *target)
{
	struct core *core = &dpu->cores[index];

	core->dpu = dpu;
	core->index = index;
	core->mock = target ? mock_core_new(target, bank_seed(core)) : NULL;
	core->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, time_is_up, core);
	sysbus_init_irq(&dpu->parent, &core->irq);
}
