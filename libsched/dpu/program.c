// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "isa/verify.h"
#include "libsched/base/error.h"
#include "libsched/dpu/program.h"
#include "libsched/dpu/request.h"

int dpu_program_cut(const struct model_dpu *dpu, const struct accelq_info_args *device,
		    uint32_t max_call_us, struct cut **cut)
{
	struct cut_request request = dpu_cut_request(dpu);

	request.budget = (uint64_t)max_call_us * device->clock_mhz;
	/* Longer calls than the default would save few starts, and lengthen the usual wait. */
	request.max_budget = (uint64_t)ACCELQ_DEFAULT_CALL_US * device->clock_mhz;
	/* The driver rounds a call and its save stub up to whole microseconds, each. */
	request.limit = (uint64_t)(device->call_limit_us - 1) * device->clock_mhz;
	request.fused = !(device->flags & ACCELQ_INFO_STUBS);
	request.spans = true;
	return cut_stream(&request, cut);
}

static uint32_t region_kind(unsigned int roles)
{
	switch (roles) {
	case 0:
		return ACCELQ_REGION_NONE;
	case MODEL_CONST:
		return ACCELQ_REGION_CONST;
	case MODEL_WORKSPACE:
		return ACCELQ_REGION_SCRATCH;
	case MODEL_INPUTS:
		return ACCELQ_REGION_INPUT;
	default:
		return ACCELQ_REGION_OUTPUT;
	}
}

static void describe_regions(const struct model_dpu *dpu, struct program_desc *desc)
{
	for (unsigned int r = 0; r < MODEL_REGIONS; r++) {
		const struct model_region *region = &dpu->regions[r];

		desc->args.regions[r].kind = region_kind(region->roles);
		desc->args.regions[r].size = region->size;
		desc->args.regions[r].data = (uintptr_t)region->data;
		if (region->roles & MODEL_WORKSPACE)
			desc->working_regions |= 1U << r;
	}
}

struct tensor_layout dpu_tensor_layout(const struct model_dpu *dpu, size_t index)
{
	const struct model_tensor *from =
		index < dpu->n_inputs ? &dpu->inputs[index] : &dpu->outputs[index - dpu->n_inputs];
	struct tensor_layout to = {
		.info = {
			.name = from->name,
			.size = from->bytes,
			.elements = from->elements,
			.type = ACCELQ_INT8,
			.element_size = 1,
			.num_dims = from->n_dims,
			.fix_point = from->fix_point,
			.scale = ldexpf(1, -from->fix_point),
		},
		.region = from->region,
		.offset = from->offset,
	};

	memcpy(to.info.shape, from->shape, sizeof(to.info.shape));
	memcpy(to.info.strides, from->strides, sizeof(to.info.strides));
	return to;
}

static struct accelq_code_desc code_desc(const uint32_t *words, size_t n_words)
{
	return (struct accelq_code_desc){ .data = (uintptr_t)words,
					  .size = n_words * sizeof(*words) };
}

/* Loads the program with @calls, which are then freed. NULL stands for a failed allocation. */
static int load_calls(struct accelq_device *device, const struct model_dpu *dpu,
		      struct program_desc *desc, struct accelq_call_desc *calls, size_t num_calls,
		      struct program **program)
{
	struct tensor_layout *tensors = calloc(dpu->n_inputs + dpu->n_outputs, sizeof(*tensors));
	int err;

	if (calls && tensors) {
		for (size_t i = 0; i < dpu->n_inputs + dpu->n_outputs; i++)
			tensors[i] = dpu_tensor_layout(dpu, i);
		desc->tensors = tensors;
		desc->args.calls = (uintptr_t)calls;
		desc->args.num_calls = calls[0].run.data == desc->args.whole.data ? 0 : num_calls;
		err = program_load(device, desc, program);
	} else {
		err = error_errno(-ENOMEM, "cannot describe the model");
	}
	free(tensors);
	free(calls);
	return err;
}

static struct accelq_call_desc *list_cut(const struct cut *cut)
{
	struct accelq_call_desc *calls = calloc(cut->n_calls, sizeof(*calls));

	for (size_t i = 0; calls && i < cut->n_calls; i++) {
		const struct cut_call *call = &cut->calls[i];

		calls[i].restore = code_desc(call->restore.words, call->restore.n_words);
		calls[i].run = code_desc(call->work.words, call->work.n_words);
		calls[i].save = code_desc(call->save.words, call->save.n_words);
	}
	return calls;
}

/* Spans only make a model faster, so one that has no room for them is loaded without. */
static int load_spans(struct accelq_device *device, const struct model_dpu *dpu,
		      struct program_desc *desc, const struct cut *cut, struct program **program)
{
	struct accelq_span_desc *spans = calloc(cut->n_spans ?: 1, sizeof(*spans));
	int err;

	for (size_t i = 0; spans && i < cut->n_spans; i++) {
		const struct cut_span *span = &cut->spans[i];

		spans[i] = (struct accelq_span_desc){ code_desc(span->words, span->n_words),
						      span->first_call, span->n_calls };
	}
	desc->args.spans = (uintptr_t)spans;
	desc->args.num_spans = spans ? cut->n_spans : 0;
	desc->args.span_size = sizeof(*spans);
	err = load_calls(device, dpu, desc, list_cut(cut), cut->n_calls, program);
	if (desc->args.num_spans && (err == -E2BIG || err == -EDQUOT || err == -ENOMEM)) {
		desc->args.num_spans = 0;
		err = load_calls(device, dpu, desc, list_cut(cut), cut->n_calls, program);
	}
	free(spans);
	return err;
}

/*
 * Makes the region that ends in the spill area a scratch region, and loads the cut. Constants in
 * that region become what the driver fills each copy of it with.
 */
static int load_cut(struct accelq_device *device, const struct model_dpu *dpu,
		    struct program_desc *desc, const struct cut *cut, struct program **program)
{
	const uint8_t *constants = dpu->regions[cut->spill_region].data;
	uint32_t size = cut->spill_offset + cut->spill_size;
	uint8_t *contents = NULL;
	int err;

	if (cut->spill_size && constants) {
		contents = calloc(1, size);
		if (!contents)
			return error_errno(-ENOMEM, "cannot describe the model");
		memcpy(contents, constants, cut->spill_offset);
	}
	if (cut->spill_size)
		desc->args.regions[cut->spill_region] = (struct accelq_region_desc){
			.data = (uintptr_t)contents, .size = size, .kind = ACCELQ_REGION_SCRATCH
		};
	err = load_spans(device, dpu, desc, cut, program);
	free(contents);
	return err;
}

/* Layers pass their data through memory, and need no stubs. A model with no layers runs whole. */
static int load_layers(struct accelq_device *device, const struct model_dpu *dpu,
		       struct program_desc *desc, struct program **program)
{
	struct accelq_call_desc *calls = calloc(dpu->n_layers ?: 1, sizeof(*calls));

	for (size_t i = 0; calls && i < dpu->n_layers; i++)
		calls[i].run = code_desc(dpu->layers[i].words, dpu->layers[i].n_words);
	desc->args.flags = ACCELQ_LOAD_LAYERS;
	return load_calls(device, dpu, desc, calls, dpu->n_layers, program);
}

/* Estimates code as the driver does, up to any instruction that the driver will refuse anyway. */
static uint64_t limit_cycles(const struct dpu_target *target, const struct model_code *code,
			     struct dpu_timeline *timeline)
{
	struct dpu_walker walker;
	struct dpu_op op;

	dpu_walker_init(&walker, target);
	dpu_timeline_reset(timeline, &dpu_costs_limit);
	for (size_t at = 0; at < code->n_words; at += op.words) {
		if (dpu_walk(&walker, code->words + at, code->n_words - at, &op))
			break;
		dpu_timeline_add(timeline, &op);
	}
	return dpu_timeline_end(timeline);
}

/* The driver would refuse a long layer too, but knows only its number. */
static int check_layers(const struct model_dpu *dpu, const struct accelq_info_args *device)
{
	struct dpu_timeline *timeline;
	struct dpu_target target;
	int err = 0;

	if (!dpu->n_layers)
		return error_set(
			-ENOEXEC,
			"the model cannot run layer by layer, because it has no code for each layer; compilers from Vitis AI 3.0 on omit that code");
	timeline = malloc(sizeof(*timeline));
	if (!timeline)
		return error_errno(-ENOMEM, "cannot estimate the layers' times");

	dpu_target_init(&target, device->fingerprint);
	for (size_t i = 0; i < dpu->n_layers && !err; i++) {
		uint64_t cycles = limit_cycles(&target, &dpu->layers[i], timeline);

		if (cycles > (uint64_t)device->call_limit_us * device->clock_mhz)
			err = error_set(-E2BIG,
					"layer '%.200s' may take %" PRIu64
					" us, but the limit is %u us (call_limit_us in sysfs)",
					dpu->layers[i].name, cycles / device->clock_mhz + 1,
					device->call_limit_us);
	}
	free(timeline);
	return err;
}

static int fit_to(const struct model_dpu *dpu, const struct accelq_info_args *device,
		  struct dpu_fit **fit)
{
	return dpu_fit(dpu, device->fingerprint ?: dpu->fingerprint,
		       device->flags & ACCELQ_INFO_VENDOR_ONLY, fit);
}

/* Gives the driver's verifier what a load would give it. The cutter's pieces then pass as well. */
static int verify(const struct model_dpu *dpu, const struct accelq_info_args *device)
{
	struct dpu_verifier *v = malloc(sizeof(*v));
	struct dpu_target target;
	const char *why;
	int err = 0;

	if (!v)
		return error_errno(-ENOMEM, "cannot verify the code");

	dpu_target_init(&target, dpu->fingerprint);
	dpu_verifier_init(v, &target);
	for (unsigned int r = 0; r < MODEL_REGIONS; r++) {
		uint32_t kind = region_kind(dpu->regions[r].roles);

		v->rule[r].size = dpu->regions[r].size;
		v->rule[r].writable = kind == ACCELQ_REGION_SCRATCH || kind == ACCELQ_REGION_OUTPUT;
	}
	why = dpu_verify(v, dpu->code.words, dpu->code.n_words);
	if (why)
		err = error_set(-ENOEXEC, "invalid code at instruction %u: %s", v->index, why);
	else if (v->limit_cycles > 1000ULL * ACCELQ_MAX_PROGRAM_MS * device->clock_mhz)
		err = error_set(-E2BIG, "the model may take %" PRIu64 " ms, but the limit is %u ms",
				v->limit_cycles / device->clock_mhz / 1000, ACCELQ_MAX_PROGRAM_MS);
	free(v);
	return err;
}

int dpu_program_rehearse(const struct model_dpu *dpu, const struct accelq_info_args *device,
			 struct dpu_fit **fit)
{
	int err = fit_to(dpu, device, fit);

	if (err)
		return err;

	err = verify(&(*fit)->dpu, device);
	if (err)
		dpu_fit_free(*fit);
	return err;
}

static int load_fitted(struct accelq_device *device, const struct accelq_info_args *info,
		       const struct model_dpu *dpu, const struct accelq_model_options *options,
		       struct program **program)
{
	struct program_desc desc = { .args.whole = code_desc(dpu->code.words, dpu->code.n_words),
				     .overhang = DPU_MAX_OVERHANG,
				     .num_inputs = dpu->n_inputs,
				     .num_outputs = dpu->n_outputs };
	struct cut *cut = NULL;
	int err;

	snprintf(desc.args.name, sizeof(desc.args.name), "%s", options->name);
	describe_regions(dpu, &desc);
	if (info->flags & ACCELQ_INFO_VENDOR_ONLY)
		return load_layers(device, dpu, &desc, program);
	if (options->flags & ACCELQ_MODEL_LAYERS)
		return check_layers(dpu, info) ?: load_layers(device, dpu, &desc, program);

	err = dpu_program_cut(dpu, info, options->max_call_us, &cut);
	if (err)
		return err;

	err = load_cut(device, dpu, &desc, cut, program);
	cut_free(cut);
	return err;
}

int dpu_program_load(struct accelq_device *device, const struct model_dpu *dpu,
		     const struct accelq_model_options *options, struct program **program)
{
	struct accelq_info_args info;
	struct dpu_fit *fit = NULL;
	int err = device_describe(device, &info) ?: fit_to(dpu, &info, &fit);

	if (err)
		return err;

	err = load_fitted(device, &info, &fit->dpu, options, program);
	dpu_fit_free(fit);
	return err;
}
