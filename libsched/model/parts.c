// SPDX-License-Identifier: MIT
/* The reader for a DPU subgraph that another library has taken apart already. */
#include "libsched/model/reader.h"

static int set_regions(struct model_dpu *dpu, const struct accelq_subgraph *parts)
{
	int err = 0;

	for (size_t i = 0; !err && i < parts->num_regions; i++) {
		const struct accelq_subgraph_region *from = &parts->regions[i];

		err = model_dpu_set_size(dpu, from->name, from->size);
		if (!err && from->type)
			err = model_dpu_set_type(dpu, from->name, from->type);
		if (!err)
			err = model_dpu_set_contents(dpu, from->name, from->data, from->data_size);
	}
	return err ?: model_dpu_check_regions(dpu);
}

/* As in a file, a layer that has no code is left out. */
static int read_layers(struct model_file *file, struct model_dpu *dpu,
		       const struct accelq_subgraph_layer *layers, size_t n_layers)
{
	int err = 0;

	dpu->layers = arena_array(file->arena, n_layers, sizeof(*dpu->layers));
	if (!dpu->layers)
		return model_no_memory(file);

	for (size_t i = 0; !err && i < n_layers; i++) {
		const char *name = layers[i].name ?: "";

		if (layers[i].code_size % sizeof(uint32_t))
			return damaged("the code of layer '%.200s' ends inside a word", name);
		if (layers[i].code_size)
			err = model_copy_code(file, &dpu->layers[dpu->n_layers++], name,
					      layers[i].code, layers[i].code_size);
	}
	return err;
}

static int read_dpu(struct model_file *file, struct model_dpu *dpu,
		    const struct accelq_subgraph *parts)
{
	int err;

	dpu->fingerprint = parts->fingerprint;
	dpu->n_inputs = parts->num_inputs;
	dpu->n_outputs = parts->num_outputs;
	dpu->inputs = arena_array(file->arena, dpu->n_inputs, sizeof(*dpu->inputs));
	dpu->outputs = arena_array(file->arena, dpu->n_outputs, sizeof(*dpu->outputs));
	if (!dpu->inputs || !dpu->outputs)
		return model_no_memory(file);

	err = model_dpu_set_code(file, dpu, parts->code, parts->code_size);
	if (!err)
		err = set_regions(dpu, parts);
	for (size_t i = 0; !err && i < dpu->n_inputs; i++)
		err = model_dpu_set_tensor(dpu, &dpu->inputs[i], &parts->inputs[i], MODEL_INPUTS);
	for (size_t i = 0; !err && i < dpu->n_outputs; i++)
		err = model_dpu_set_tensor(dpu, &dpu->outputs[i], &parts->outputs[i],
					   MODEL_OUTPUTS);
	return err ?: model_dpu_finish(dpu);
}

int parts_read(struct model_file *file, const struct accelq_subgraph *parts,
	       const struct accelq_subgraph_layer *layers, size_t n_layers)
{
	int err = model_check_family(parts->fingerprint, "unnamed") ?: model_add_dpus(file, 1);

	return err					 ?:
		       read_dpu(file, file->dpus, parts) ?:
		       read_layers(file, file->dpus, layers, n_layers);
}
