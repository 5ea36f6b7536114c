/* SPDX-License-Identifier: MIT */
/* libaccelq: a model from a DPU subgraph that another library, such as XIR, has read already. */
#ifndef ACCELQ_SUBGRAPH_H
#define ACCELQ_SUBGRAPH_H

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/**
 * struct accelq_subgraph_region - an entry of a subgraph's reg_id_to_size attribute
 * @name: its key, such as "REG_0"
 * @size: its value
 * @type: from reg_id_to_context_type_v2, or else from reg_id_to_context_type; or NULL
 * @data: from reg_id_to_parameter_value, or NULL
 * @data_size: bytes at @data
 */
struct accelq_subgraph_region {
	const char *name;
	int32_t size;
	const char *type;
	const void *data;
	size_t data_size;
};

/**
 * struct accelq_subgraph_tensor - an int8 input or output, as on the DPU's side of its transfer
 * @name: what to call it
 * @num_dims: entries in @shape and @strides
 * @shape: elements in each dimension
 * @strides: its stride attribute, or NULL if it has no gaps
 * @fix_point: its attribute of that name
 * @region: its reg_id attribute
 * @offset: its ddr_addr attribute
 */
struct accelq_subgraph_tensor {
	const char *name;
	size_t num_dims;
	const int32_t *shape;
	const int32_t *strides;
	int32_t fix_point;
	int32_t region;
	int32_t offset;
};

/**
 * struct accelq_subgraph - what the compiler wrote for one DPU subgraph
 * @fingerprint: its dpu_fingerprint attribute
 * @code: its mc_code attribute
 * @code_size: in bytes
 * @regions: in any order
 * @num_regions: how many
 * @inputs: in any order; the model lists them by address
 * @num_inputs: how many
 * @outputs: in any order; the model lists them by address
 * @num_outputs: how many
 */
struct accelq_subgraph {
	uint64_t fingerprint;
	const void *code;
	size_t code_size;
	const struct accelq_subgraph_region *regions;
	size_t num_regions;
	const struct accelq_subgraph_tensor *inputs;
	size_t num_inputs;
	const struct accelq_subgraph_tensor *outputs;
	size_t num_outputs;
};

/**
 * accelq_model_load_subgraph() - as accelq_model_load(), from the parts of one DPU subgraph
 * @device: an open device
 * @subgraph: the parts, which are checked as a file's are, and not kept
 * @options: or NULL for the defaults; only max_call_us and name may be set
 * @model: gets the model
 *
 * Return: as accelq_model_load().
 */
int accelq_model_load_subgraph(struct accelq_device *device, const struct accelq_subgraph *subgraph,
			       const struct accelq_model_options *options,
			       struct accelq_model **model);

/**
 * struct accelq_subgraph_layer - a child of a DPU subgraph that has code of its own
 * @name: what to call it in a message
 * @code: its mc_code attribute
 * @code_size: in bytes
 */
struct accelq_subgraph_layer {
	const char *name;
	const void *code;
	size_t code_size;
};

/**
 * accelq_model_load_subgraph_layers() - as accelq_model_load_subgraph(), with each layer's code
 * @device: an open device
 * @subgraph: the parts, which are checked as a file's are, and not kept
 * @layers: in the order of the subgraph's children_topological_sort attribute, and not kept
 * @num_layers: how many, which is 0 for compilers from 3.0 on
 * @options: or NULL for the defaults; only max_call_us, name and ACCELQ_MODEL_LAYERS may be set
 * @model: gets the model
 *
 * The layers are used wherever accelq_model_load() would use those of a file.
 *
 * Return: as accelq_model_load().
 */
int accelq_model_load_subgraph_layers(struct accelq_device *device,
				      const struct accelq_subgraph *subgraph,
				      const struct accelq_subgraph_layer *layers, size_t num_layers,
				      const struct accelq_model_options *options,
				      struct accelq_model **model);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_SUBGRAPH_H */
