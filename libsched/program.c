// SPDX-License-Identifier: MIT
/* From a DPU subgraph to a program in the driver: cut by us, or in the compiler's own layers. */
#include <inttypes.h>
#include <stdlib.h>

#include "isa/isa.h"
#include "libsched/cut.h"
#include "libsched/private.h"
#include "libsched/xmodel.h"

static uint32_t region_kind(unsigned int roles)
{
	switch (roles) {
	case 0:
		return ACCELQ_REGION_NONE;
	case XMODEL_CONST:
		return ACCELQ_REGION_CONST;
	case XMODEL_WORKSPACE:
		return ACCELQ_REGION_SCRATCH;
	case XMODEL_INPUTS:
		return ACCELQ_REGION_INPUT;
	default:
		return ACCELQ_REGION_OUTPUT;
	}
}

/* The spill area gets the last region that the model leaves free. */
static void describe_regions(struct accelq_model *model, const struct xmodel_dpu *dpu,
			     struct accelq_load_args *args, struct cut_request *request)
{
	request->spill_region = ACCELQ_MAX_REGIONS;
	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++) {
		const struct xmodel_region *region = &dpu->regions[r];

		if (!region->roles) {
			request->spill_region = r;
			continue;
		}

		args->regions[r].kind = region_kind(region->roles);
		args->regions[r].size = region->size;
		args->regions[r].data = (uintptr_t)region->data;
		if (region->roles & XMODEL_CONST)
			request->const_regions |= 1U << r;
		if (region->roles & (XMODEL_INPUTS | XMODEL_OUTPUTS)) {
			model->regions[r].size = region->size;
			model->regions[r].shared = region->roles & XMODEL_WORKSPACE;
		}
	}
}

static struct accelq_code_desc code_desc(const uint32_t *words, size_t n_words)
{
	return (struct accelq_code_desc){ .data = (uintptr_t)words,
					  .size = n_words * sizeof(*words) };
}

/* Frees @calls. */
static int load_calls(struct accelq_model *model, struct accelq_load_args *args,
		      struct accelq_call_desc *calls, size_t num_calls)
{
	int ret;

	args->calls = (uintptr_t)calls;
	args->num_calls = calls[0].run.data == args->whole.data ? 0 : num_calls;
	ret = device_create(model->device, ACCELQ_IOCTL_LOAD, args);
	free(calls);
	if (ret < 0)
		return ret;

	model->program = ret;
	model->info.num_calls = num_calls;
	return 0;
}

static int load_cut(struct accelq_model *model, struct accelq_load_args *args,
		    const struct cut_request *request)
{
	struct accelq_call_desc *calls;
	struct cut *cut;
	int err;

	if (request->spill_region == ACCELQ_MAX_REGIONS)
		return error_set(-ENOEXEC, "it uses all 8 regions, which leaves none to spill to");
	err = cut_stream(request, &cut);
	if (err)
		return err;

	calls = calloc(cut->n_calls, sizeof(*calls));
	for (size_t i = 0; calls && i < cut->n_calls; i++) {
		const struct cut_call *call = &cut->calls[i];

		calls[i].restore = code_desc(call->restore.words, call->restore.n_words);
		calls[i].run = code_desc(call->work.words, call->work.n_words);
		calls[i].save = code_desc(call->save.words, call->save.n_words);
	}
	args->regions[request->spill_region].kind = ACCELQ_REGION_SCRATCH;
	args->regions[request->spill_region].size = cut->spill_size;
	err = calls ? load_calls(model, args, calls, cut->n_calls) :
		      error_errno(-ENOMEM, "listing the calls");
	cut_free(cut);
	return err;
}

/* As the driver estimates it, up to any instruction that the driver will refuse anyway. */
static uint64_t limit_cycles(const struct dpu_target *target, const struct xmodel_code *code,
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
static int check_layers(const struct xmodel_dpu *dpu, const struct accelq_info_args *device)
{
	struct dpu_timeline *timeline = malloc(sizeof(*timeline));
	struct dpu_target target;
	int err = 0;

	if (!timeline)
		return error_errno(-ENOMEM, "timing the layers");

	dpu_target_init(&target, device->fingerprint);
	for (size_t i = 0; i < dpu->n_layers && !err; i++) {
		uint64_t cycles = limit_cycles(&target, &dpu->layers[i], timeline);

		if (cycles > (uint64_t)device->call_limit_us * device->clock_mhz)
			err = error_set(-E2BIG,
					"layer '%.200s' may take %" PRIu64
					" us, past the limit of %u us (call_limit_us in sysfs)",
					dpu->layers[i].name, cycles / device->clock_mhz + 1,
					device->call_limit_us);
	}
	free(timeline);
	return err;
}

/* Layers pass their data through memory, so they need no stubs. */
static int load_layers(struct accelq_model *model, struct accelq_load_args *args,
		       const struct xmodel_dpu *dpu, const struct accelq_info_args *device)
{
	struct accelq_call_desc *calls;
	int err;

	if (!dpu->n_layers)
		return error_set(-ENOEXEC,
				 "it has no code for each layer, which compilers from 3.0 on omit");
	err = check_layers(dpu, device);
	if (err)
		return err;

	calls = calloc(dpu->n_layers, sizeof(*calls));
	if (!calls)
		return error_errno(-ENOMEM, "listing the calls");
	for (size_t i = 0; i < dpu->n_layers; i++)
		calls[i].run = code_desc(dpu->layers[i].words, dpu->layers[i].n_words);
	return load_calls(model, args, calls, dpu->n_layers);
}

int program_load(struct accelq_model *model, const struct xmodel_dpu *dpu,
		 const struct accelq_model_options *options)
{
	struct accelq_load_args args = { .whole = code_desc(dpu->code.words, dpu->code.n_words) };
	struct cut_request request = { .fingerprint = dpu->fingerprint,
				       .words = dpu->code.words,
				       .n_words = dpu->code.n_words };
	struct accelq_info_args device;
	char why[DPU_WHY_SIZE];
	int err;

	err = device_ioctl(model->device, ACCELQ_IOCTL_INFO, &device);
	if (err)
		return error_errno(err, "describing the device");
	if (!dpu_can_run(dpu->fingerprint, device.fingerprint, why))
		return error_set(-ENOEXEC,
				 "compiled for fingerprint 0x%016" PRIx64
				 ", but the DPU is 0x%016" PRIx64 ": %s",
				 dpu->fingerprint, (uint64_t)device.fingerprint, why);

	describe_regions(model, dpu, &args, &request);
	if (options->flags & ACCELQ_MODEL_LAYERS)
		return load_layers(model, &args, dpu, &device);

	request.budget =
		(uint64_t)(options->max_call_us ?: ACCELQ_DEFAULT_CALL_US) * device.clock_mhz;
	/* The driver rounds a call and its save stub up to whole microseconds, each. */
	request.limit = (uint64_t)(device.call_limit_us - 1) * device.clock_mhz;
	request.fused = !(device.flags & ACCELQ_INFO_STUBS);
	return load_cut(model, &args, &request);
}
