// SPDX-License-Identifier: MIT
/* From a subgraph of a model file to a program in the driver. The file is not kept. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "isa/isa.h"
#include "libsched/cut.h"
#include "libsched/private.h"
#include "libsched/xmodel.h"

static int describe_tensor(struct model_tensor *to, const struct xmodel_tensor *from)
{
	*to = (struct model_tensor){
		.info = {
			.name = strdup(from->name),
			.size = from->bytes,
			.elements = from->elements,
			.element_size = 1,
			.num_dims = from->n_dims,
			.fix_point = from->fix_point,
			.scale = ldexpf(1, -from->fix_point),
		},
		.region = from->region,
		.offset = from->offset,
	};
	memcpy(to->info.shape, from->shape, sizeof(to->info.shape));
	memcpy(to->info.strides, from->strides, sizeof(to->info.strides));
	return to->info.name ? 0 : error_errno(-ENOMEM, "describing the tensors");
}

static int describe_tensors(struct accelq_model *model, const struct xmodel_dpu *dpu)
{
	int err = 0;

	for (size_t i = 0; i < dpu->n_inputs && !err; i++)
		err = describe_tensor(&model->tensors[i], &dpu->inputs[i]);
	for (size_t i = 0; i < dpu->n_outputs && !err; i++)
		err = describe_tensor(&model->tensors[dpu->n_inputs + i], &dpu->outputs[i]);
	return err;
}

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
static int describe_regions(struct accelq_model *model, const struct xmodel_dpu *dpu,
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
	if (request->spill_region == ACCELQ_MAX_REGIONS)
		return error_set(-ENOEXEC, "it uses all 8 regions, which leaves none to spill to");
	return 0;
}

static struct accelq_code_desc code_desc(const uint32_t *words, size_t n_words)
{
	return (struct accelq_code_desc){ .data = (uintptr_t)words,
					  .size = n_words * sizeof(*words) };
}

static int load_cut(struct accelq_model *model, struct accelq_load_args *args,
		    const struct cut *cut)
{
	struct accelq_call_desc *calls = calloc(cut->n_calls, sizeof(*calls));
	int ret;

	if (!calls)
		return error_errno(-ENOMEM, "listing the calls");

	for (size_t i = 0; i < cut->n_calls; i++) {
		const struct cut_call *call = &cut->calls[i];

		calls[i].restore = code_desc(call->restore.words, call->restore.n_words);
		calls[i].run = code_desc(call->work.words, call->work.n_words);
		calls[i].save = code_desc(call->save.words, call->save.n_words);
	}
	args->calls = (uintptr_t)calls;
	args->num_calls = calls[0].run.data == args->whole.data ? 0 : cut->n_calls;
	ret = device_create(model->device, ACCELQ_IOCTL_LOAD, args);
	free(calls);
	if (ret < 0)
		return ret;

	model->program = ret;
	model->info.num_calls = cut->n_calls;
	return 0;
}

static int load_program(struct accelq_model *model, const struct xmodel_dpu *dpu,
			uint32_t max_call_us)
{
	struct accelq_load_args args = { .whole = code_desc(dpu->code.words, dpu->code.n_words) };
	struct cut_request request = { .fingerprint = dpu->fingerprint,
				       .words = dpu->code.words,
				       .n_words = dpu->code.n_words };
	struct accelq_info_args device;
	char why[DPU_WHY_SIZE];
	struct cut *cut;
	int err;

	err = device_ioctl(model->device, ACCELQ_IOCTL_INFO, &device);
	if (err)
		return error_errno(err, "describing the device");
	if (!dpu_can_run(dpu->fingerprint, device.fingerprint, why))
		return error_set(-ENOEXEC,
				 "compiled for fingerprint 0x%016" PRIx64
				 ", but the DPU is 0x%016" PRIx64 ": %s",
				 dpu->fingerprint, (uint64_t)device.fingerprint, why);

	request.budget = (uint64_t)max_call_us * device.clock_mhz;
	/* The driver rounds a call and its save stub up to whole microseconds, each. */
	request.limit = (uint64_t)(device.call_limit_us - 1) * device.clock_mhz;
	request.fused = !(device.flags & ACCELQ_INFO_STUBS);
	err = describe_regions(model, dpu, &args, &request);
	if (!err)
		err = cut_stream(&request, &cut);
	if (err)
		return err;

	args.regions[request.spill_region].kind = ACCELQ_REGION_SCRATCH;
	args.regions[request.spill_region].size = cut->spill_size;
	err = load_cut(model, &args, cut);
	cut_free(cut);
	return err;
}

static int load_subgraph(struct accelq_device *device, const struct xmodel *file,
			 const struct accelq_model_options *options, struct accelq_model **out)
{
	const struct xmodel_dpu *dpu;
	struct accelq_model *model;
	int err;

	if (options->subgraph >= file->n_dpus)
		return error_set(-ERANGE, "there is no DPU subgraph %u: it has %zu, counted from 0",
				 options->subgraph, file->n_dpus);

	dpu = &file->dpus[options->subgraph];
	model = calloc(1, sizeof(*model) +
				  (dpu->n_inputs + dpu->n_outputs) * sizeof(model->tensors[0]));
	if (!model)
		return error_errno(-ENOMEM, "describing the model");

	model->refs = 1;
	model->device = device;
	device->refs++;
	model->info.fingerprint = dpu->fingerprint;
	model->info.num_subgraphs = file->n_dpus;
	model->info.num_inputs = dpu->n_inputs;
	model->info.num_outputs = dpu->n_outputs;

	err = describe_tensors(model, dpu);
	if (!err)
		err = load_program(model, dpu, options->max_call_us ?: ACCELQ_DEFAULT_CALL_US);
	if (err) {
		accelq_model_free(model);
		return err;
	}
	*out = model;
	return 0;
}

int accelq_model_load(struct accelq_device *device, const char *path,
		      const struct accelq_model_options *options, struct accelq_model **model)
{
	static const struct accelq_model_options defaults;
	struct xmodel *file;
	int err;

	options = options ?: &defaults;
	err = check_reserved(options->reserved, sizeof(options->reserved));
	if (!err)
		err = xmodel_open(path, &file);
	if (err)
		return err;

	err = load_subgraph(device, file, options, model);
	xmodel_free(file);
	return err ? error_set(err, "%s: %s", path, error_get()) : 0;
}

void accelq_model_free(struct accelq_model *model)
{
	if (!model || --model->refs)
		return;

	for (unsigned int i = 0; i < model_num_tensors(model); i++)
		free((void *)model->tensors[i].info.name);
	device_destroy(model->device, model->program);
	accelq_close(model->device);
	free(model);
}

const struct accelq_model_info *accelq_model_info(const struct accelq_model *model)
{
	return &model->info;
}

const struct accelq_tensor_info *accelq_model_input(const struct accelq_model *model,
						    unsigned int index)
{
	return index < model->info.num_inputs ? &model->tensors[index].info : NULL;
}

const struct accelq_tensor_info *accelq_model_output(const struct accelq_model *model,
						     unsigned int index)
{
	if (index >= model->info.num_outputs)
		return NULL;
	return &model->tensors[model->info.num_inputs + index].info;
}
