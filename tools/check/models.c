// SPDX-License-Identifier: MIT
/* A model's calls against its uncut stream, and against their estimates. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/check/check.h"

#define TOLERANCE 1.25

struct trial {
	struct rig *rig;
	const struct model_dpu *dpu;
	const struct cut *cut;
	struct accelq_code_desc wipe;
	uint8_t *reference, *outputs;
	uint8_t *first; /* These are the outputs of the first core that wrote any. */
	unsigned int first_core;
	size_t output_size;
	struct accelq_code_desc *starts;
	size_t count;
};

static struct accelq_code_desc desc_of(const uint32_t *words, size_t n_words)
{
	return (struct accelq_code_desc){ (uintptr_t)words, n_words * sizeof(*words), 0 };
}

static void add_start(struct trial *t, const struct cut_piece *piece)
{
	if (piece->n_words)
		t->starts[t->count++] = desc_of(piece->words, piece->n_words);
}

/* No run may find what the one before it left. */
static void begin_run(struct trial *t)
{
	const struct model_dpu *dpu = t->dpu;
	struct region *regions = t->rig->regions;

	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		if (regions[r].size && !dpu->regions[r].data)
			memset(regions[r].data, UNTOUCHED,
			       r == OWN_REGION ? t->rig->own_offset : regions[r].size);
	for (size_t k = 0; k < dpu->n_inputs; k++)
		fill_random(regions[dpu->inputs[k].region].data + dpu->inputs[k].offset,
			    dpu->inputs[k].bytes, k);
	rig_sync(t->rig, ACCELQ_SYNC_FOR_DEVICE);
	t->count = 0;
}

/* Copies the elements from dimension @d on, and returns their end. */
static uint8_t *gather(const struct model_tensor *tensor, unsigned int d, const uint8_t *from,
		       uint8_t *to)
{
	if (d == tensor->n_dims)
		return mempcpy(to, from, 1);
	if (d + 1 == tensor->n_dims && tensor->strides[d] == 1)
		return mempcpy(to, from, tensor->shape[d]);
	for (uint32_t i = 0; i < tensor->shape[d]; i++)
		to = gather(tensor, d + 1, from + (size_t)i * tensor->strides[d], to);
	return to;
}

static void read_outputs(struct trial *t, uint8_t *to)
{
	rig_sync(t->rig, ACCELQ_SYNC_FOR_CPU);
	for (const struct model_tensor *o = t->dpu->outputs;
	     o < t->dpu->outputs + t->dpu->n_outputs; o++)
		to = gather(o, 0, t->rig->regions[o->region].data + o->offset, to);
}

static bool outputs_differ(struct trial *t)
{
	read_outputs(t, t->outputs);
	return memcmp(t->outputs, t->reference, t->output_size);
}

static uint64_t run_uncut(struct trial *t)
{
	begin_run(t);
	return rig_run(t->rig, desc_of(t->dpu->code.words, t->dpu->code.n_words));
}

/*
 * Runs the first @n calls as they are. The rest follow, by way of the stubs, in a single start
 * without any overlap: the same instructions, with no cuts and none of the cutter's tokens.
 */
static bool wrong_with_calls(struct trial *t, size_t n)
{
	const struct cut_call *calls = t->cut->calls;

	begin_run(t);
	for (size_t i = 0; i < n; i++)
		add_start(t, &calls[i].work);
	if (n) {
		add_start(t, &calls[n - 1].save);
		rig_run_calls(t->rig, t->starts, t->count);
	}
	if (n < t->cut->n_calls) {
		struct dpu_writer rest = code_new(t->rig, t->cut->n_words ?: t->dpu->code.n_words);

		code_add_piece(&rest, &calls[n].restore);
		for (size_t i = n; i < t->cut->n_calls; i++)
			code_add_piece(&rest, &calls[i].work);
		rig_run(t->rig, code_end(&rest));
		free(rest.words);
	}
	return outputs_differ(t);
}

/* Runs every call, as if preempted before each of the first @n. */
static bool wrong_with_stubs(struct trial *t, size_t n)
{
	const struct cut_call *calls = t->cut->calls;

	begin_run(t);
	for (size_t i = 0; i < t->cut->n_calls; i++) {
		if (i && i < n) {
			add_start(t, &calls[i - 1].save);
			t->starts[t->count++] = t->wipe;
			add_start(t, &calls[i].restore);
		}
		add_start(t, &calls[i].work);
	}
	rig_run_calls(t->rig, t->starts, t->count);
	return outputs_differ(t);
}

/* Runs every span once, between single calls where no span that has yet to run begins. */
static bool wrong_with_spans(struct trial *t)
{
	const struct cut *cut = t->cut;
	bool *ran = must_alloc(cut->n_spans + 1, sizeof(*ran));
	bool wrong = false;

	for (size_t left = cut->n_spans; left && !wrong;) {
		begin_run(t);
		for (size_t call = 0, i = 0; call < cut->n_calls;) {
			while (i < cut->n_spans && (ran[i] || cut->spans[i].first_call < call))
				i++;
			if (i == cut->n_spans || cut->spans[i].first_call > call) {
				add_start(t, &cut->calls[call++].work);
				continue;
			}
			t->starts[t->count++] = desc_of(cut->spans[i].words, cut->spans[i].n_words);
			call += cut->spans[i].n_calls;
			ran[i] = true;
			left--;
		}
		rig_run_calls(t->rig, t->starts, t->count);
		wrong = outputs_differ(t);
	}
	free(ran);
	return wrong;
}

/* The call that turns the outputs wrong, given that none does not and all do. */
static size_t bisect(struct trial *t, bool (*wrong)(struct trial *, size_t))
{
	size_t good = 0, bad = t->cut->n_calls;

	while (bad - good > 1) {
		size_t middle = (good + bad) / 2;

		progress("core %u: looking for the fault in calls %zu to %zu", t->rig->core, good,
			 bad - 1);
		*(wrong(t, middle) ? &bad : &good) = middle;
	}
	return good;
}

static void blame(struct trial *t, const char *test, bool (*wrong)(struct trial *, size_t))
{
	size_t call = bisect(t, wrong);

	report(t->rig, test, VERDICT_FAIL, json_pack("{s:I}", "call", (json_int_t)call),
	       text("the outputs go wrong in %scall %zu of %zu, counted from 0; " OWN_REMEDY,
		    wrong == wrong_with_stubs ? "the stubs before " : "", call, t->cut->n_calls));
}

static void check_outputs(struct trial *t)
{
	size_t n = t->cut->n_calls;

	if (wrong_with_calls(t, n)) {
		run_uncut(t);
		if (outputs_differ(t))
			report(t->rig, "cut", VERDICT_FAIL, NULL,
			       "even two runs of the uncut code give different outputs; check the design's timing closure and power supply");
		else if (wrong_with_calls(t, 0))
			report(t->rig, "cut", VERDICT_FAIL, NULL,
			       "the outputs are wrong even in a single start; " OWN_REMEDY);
		else
			blame(t, "cut", wrong_with_calls);
		return;
	}
	if (wrong_with_spans(t)) {
		report(t->rig, "cut", VERDICT_FAIL, NULL,
		       "the outputs are wrong if calls are joined into spans; " OWN_REMEDY);
		return;
	}
	report(t->rig, "cut", VERDICT_OK, json_pack("{s:I}", "calls", (json_int_t)n),
	       text("the outputs are the same in %zu call%s as with the uncut code", n,
		    n > 1 ? "s" : ""));

	if (n > 1 && wrong_with_stubs(t, n))
		blame(t, "preempted", wrong_with_stubs);
	else if (n > 1)
		report(t->rig, "preempted", VERDICT_OK, NULL,
		       "the outputs stay the same if the job is preempted at every cut");
}

static double time_piece(struct trial *t, const struct cut_piece *piece)
{
	return piece->n_words ? rig_run(t->rig, desc_of(piece->words, piece->n_words)) : 0;
}

/* The DPU's time does not depend on its data, so each piece can be timed alone. */
static void check_estimates(struct trial *t, const struct estimate *estimate, double uncut_ns)
{
	double wait_ns = 0, ratio = uncut_ns / estimate->uncut_ns;
	bool close;

	for (const struct cut_call *c = t->cut->calls; c < t->cut->calls + t->cut->n_calls; c++)
		wait_ns = fmax(wait_ns, fmax(time_piece(t, &c->restore),
					     time_piece(t, &c->work) + time_piece(t, &c->save)));
	close = ratio < TOLERANCE && ratio > 1 / TOLERANCE / TOLERANCE &&
		wait_ns < TOLERANCE * estimate->worst_wait_ns;
	report(t->rig, "estimate", close ? VERDICT_OK : VERDICT_WARN,
	       json_pack("{s:f,s:f,s:f,s:f}", "time_us", uncut_ns / 1e3, "estimated_time_us",
			 estimate->uncut_ns / 1e3, "worst_wait_us", wait_ns / 1e3,
			 "estimated_worst_wait_us", estimate->worst_wait_ns / 1e3),
	       text("run time %s (%.2f times its estimate), worst wait %s (%.2f times)",
		    time_text(uncut_ns), ratio, time_text(wait_ns),
		    wait_ns / estimate->worst_wait_ns));
}

static void check_layers(struct trial *t)
{
	const struct model_dpu *dpu = t->dpu;
	struct accelq_code_desc *layers;
	bool wrong;

	if (!dpu->n_layers) {
		report(t->rig, "layers", VERDICT_WARN, NULL,
		       "the file has no per-layer code, so this model cannot be preempted while vendor_only is set");
		return;
	}
	layers = must_alloc(dpu->n_layers, sizeof(*layers));
	for (size_t i = 0; i < dpu->n_layers; i++)
		layers[i] = desc_of(dpu->layers[i].words, dpu->layers[i].n_words);
	begin_run(t);
	rig_run_calls(t->rig, layers, dpu->n_layers);
	free(layers);
	wrong = outputs_differ(t);
	report(t->rig, "layers", wrong ? VERDICT_FAIL : VERDICT_OK,
	       json_pack("{s:I}", "calls", (json_int_t)dpu->n_layers),
	       text("the outputs of the %zu separate layers %s those of the uncut code",
		    dpu->n_layers, wrong ? "differ from" : "equal"));
}

/* Outputs get buffers of the library's size, so that they lie where a real job's would. */
static void set_regions(struct rig *rig, const struct model_dpu *dpu, const struct cut *cut)
{
	uint32_t sizes[DPU_REGIONS];
	unsigned int bare = 0;

	for (unsigned int r = 0; r < DPU_REGIONS; r++) {
		sizes[r] = dpu->regions[r].roles ? dpu->regions[r].size : 0;
		bare |= (dpu->regions[r].roles == MODEL_OUTPUTS) << r;
	}
	if (cut)
		sizes[cut->spill_region] = cut->spill_offset + cut->spill_size;
	rig_set_regions(rig, sizes, bare);
	for (unsigned int r = 0; !rig->status && r < DPU_REGIONS; r++)
		if (dpu->regions[r].data && sizes[r])
			memcpy(rig->regions[r].data, dpu->regions[r].data, dpu->regions[r].size);
}

static void check_core(struct trial *t, const struct estimate *estimate)
{
	double uncut_ns = run_uncut(t);
	struct rig *rig = t->rig;

	read_outputs(t, t->reference);
	/* A tiny output may have the value that it was filled with by chance. */
	if (rig->status || (t->output_size >= 4 && untouched(t->reference, t->output_size))) {
		report(rig, "uncut", VERDICT_FAIL, NULL,
		       "the outputs were not written; they may be in memory that the DPU cannot reach");
		return;
	}
	if (!t->first) {
		t->first = memcpy(must_alloc(t->output_size, 1), t->reference, t->output_size);
		t->first_core = rig->core;
	} else if (memcmp(t->first, t->reference, t->output_size)) {
		report(rig, "uncut", VERDICT_FAIL, NULL,
		       text("the outputs differ from those of core %u", t->first_core));
	}

	if (!estimate) {
		check_layers(t);
		return;
	}
	check_outputs(t);
	check_estimates(t, estimate, uncut_ns);
}

void check_subgraph(struct rig *rig, unsigned int cores, const struct model_dpu *dpu,
		    const struct estimate *estimate)
{
	struct trial t = { .rig = rig, .dpu = dpu, .cut = estimate ? estimate->cut : NULL };
	struct dpu_writer wipe = {};

	set_regions(rig, dpu, t.cut);
	if (rig->status) {
		report_model(rig, rig_failure(rig));
		return;
	}
	if (estimate) {
		wipe = code_new(rig, 0);
		dpu_writer_fill(&wipe);
		t.wipe = code_end(&wipe);
		t.starts = must_alloc(4 * t.cut->n_calls, sizeof(*t.starts));
	}
	for (size_t k = 0; k < dpu->n_outputs; k++)
		t.output_size += dpu->outputs[k].elements;
	t.reference = must_alloc(t.output_size, 1);
	t.outputs = must_alloc(t.output_size, 1);

	for (unsigned int c = 0; c < ACCELQ_MAX_CORES; c++) {
		if (!(cores >> c & 1))
			continue;
		progress("core %u: running the model", c);
		rig_use_core(rig, c);
		check_core(&t, estimate);
	}
	free(t.first);
	free(t.reference);
	free(t.outputs);
	free(t.starts);
	free(wipe.words);
}
