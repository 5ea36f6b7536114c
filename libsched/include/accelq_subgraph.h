/* SPDX-License-Identifier: MIT */
/*
 * These functions of libaccelq load a model from a DPU subgraph that another library, such as XIR,
 * has already read.
 */
#ifndef ACCELQ_SUBGRAPH_H
#define ACCELQ_SUBGRAPH_H

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/**
 * struct accelq_subgraph_region - a memory region, from a subgraph's reg_id_to_size attribute
 * @name: This is the region's key in that attribute, such as "REG_0".
 * @size: This is the region's value in that attribute, which is its size in bytes.
 * @type: This is the region's value in reg_id_to_context_type_v2, or else in
 *	reg_id_to_context_type. It is NULL if neither has one.
 * @data: This is the region's value in reg_id_to_parameter_value, or NULL if it has none.
 * @data_size: This is the number of bytes at @data.
 */
struct accelq_subgraph_region {
	const char *name;
	int32_t size;
	const char *type;
	const void *data;
	size_t data_size;
};

/**
 * struct accelq_subgraph_tensor - an int8 input or output of a DPU subgraph
 * @name: The model gives the tensor this name.
 * @num_dims: This is the number of entries in @shape and in @strides.
 * @shape: This gives the number of elements along each dimension.
 * @strides: This is the tensor's stride attribute, or NULL if there are no gaps between its
 *	elements.
 * @fix_point: This is the tensor's fix_point attribute.
 * @region: This is the tensor's reg_id attribute.
 * @offset: This is the tensor's ddr_addr attribute.
 *
 * XIR has a tensor on each side of the upload or download operator that moves the data to or from
 * the DPU. Describe the one on the DPU's side.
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
 * struct accelq_subgraph - the parts that the compiler wrote for one DPU subgraph
 * @fingerprint: This is the subgraph's dpu_fingerprint attribute.
 * @code: This is the subgraph's mc_code attribute.
 * @code_size: This is the number of bytes at @code.
 * @regions: These are the memory regions, in any order.
 * @num_regions: This is the number of entries in @regions.
 * @inputs: These are the inputs, in any order. The loaded model orders them by address.
 * @num_inputs: This is the number of entries in @inputs.
 * @outputs: These are the outputs, in any order. The loaded model orders them by address.
 * @num_outputs: This is the number of entries in @outputs.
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
 * accelq_model_load_subgraph() - load a model from the parts of one DPU subgraph
 * @device: This is an open device.
 * @subgraph: These are the parts. The library checks them as it checks a file, and does not keep
 *	them.
 * @options: These are the options, or NULL for the defaults. Only max_call_us, name and reservation
 *	may be set.
 * @model: This gets the model.
 *
 * In all other respects, this function works as accelq_model_load() does.
 *
 * Return: 0, or one of the errors of accelq_model_load().
 */
int accelq_model_load_subgraph(struct accelq_device *device, const struct accelq_subgraph *subgraph,
			       const struct accelq_model_options *options,
			       struct accelq_model **model);

/**
 * struct accelq_subgraph_layer - a child of a DPU subgraph that has code of its own
 * @name: Error messages call the layer by this name.
 * @code: This is the child's mc_code attribute.
 * @code_size: This is the number of bytes at @code.
 */
struct accelq_subgraph_layer {
	const char *name;
	const void *code;
	size_t code_size;
};

/**
 * accelq_model_load_subgraph_layers() - load a model from a DPU subgraph and its layers' code
 * @device: This is an open device.
 * @subgraph: These are the parts. The library checks them as it checks a file, and does not keep
 *	them.
 * @layers: These are the layers, in the order of the subgraph's children_topological_sort
 *	attribute. The library does not keep them.
 * @num_layers: This is the number of entries in @layers. It is 0 for compilers from version 3.0 on.
 * @options: These are the options, or NULL for the defaults. Only max_call_us, name, reservation
 *	and the flag ACCELQ_MODEL_LAYERS may be set.
 * @model: This gets the model.
 *
 * This function works as accelq_model_load_subgraph() does. It also uses the layers wherever
 * accelq_model_load() would use those of a file, which is with ACCELQ_MODEL_LAYERS, or when the
 * driver runs only the compiler's own code.
 *
 * Return: 0, or one of the errors of accelq_model_load().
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
