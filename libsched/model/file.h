/* SPDX-License-Identifier: MIT */
/*
 * These structures describe a compiled model in terms that belong to no file format. The
 * description has been checked and is read-only, so threads may share it. Everything that it points
 * to lives until model_file_free().
 */
#ifndef LIBSCHED_MODEL_FILE_H
#define LIBSCHED_MODEL_FILE_H

#include "libsched/include/accelq.h"

#define MODEL_MAX_FILE_SIZE (1u << 30)
#define MODEL_REGIONS 8

/*
 * These say what a region holds, and an unused region has none. A constant region holds nothing
 * else. The others combine, as old compilers put the inputs and outputs inside the workspace.
 */
enum model_role {
	MODEL_CONST = 1 << 0,
	MODEL_WORKSPACE = 1 << 1,
	MODEL_INPUTS = 1 << 2,
	MODEL_OUTPUTS = 1 << 3,
};

/* A constant region has @size bytes at @data. In any other, @data is NULL. */
struct model_region {
	unsigned int roles;
	uint32_t size;
	const uint8_t *data;
};

/**
 * struct model_tensor - an input or output of a DPU subgraph, whose elements are int8
 * @name: This is the name that AMD's runtime shows.
 * @op: This is the operator that makes the tensor, as seen from outside the subgraph. It is NULL if
 *	there is no graph.
 * @n_dims: This is the number of entries in @shape and in @strides.
 * @shape: This is the number of elements in each dimension.
 * @strides: For each dimension, this is the number of bytes from one step to the next.
 * @fix_point: A stored 1 is worth 2 to the power of -@fix_point.
 * @region: This region holds the tensor.
 * @offset: The tensor begins at this byte of that region.
 * @elements: The tensor has this many elements.
 * @bytes: This is the distance from the tensor's first element to the end of its last.
 */
struct model_tensor {
	const char *name;
	const struct model_op *op;
	unsigned int n_dims;
	uint32_t shape[ACCELQ_MAX_DIMS];
	uint32_t strides[ACCELQ_MAX_DIMS];
	int fix_point;
	unsigned int region;
	uint32_t offset;
	uint32_t elements;
	uint32_t bytes;
};

/* This is an instruction stream as the vendor wrote it. No reader looks inside. */
struct model_code {
	const char *name;
	const uint32_t *words;
	size_t n_words;
};

/* The code of a DNNDK kernel is ISA0 only once dpu_rewrite_dnndk() has rewritten it. */
enum model_encoding {
	MODEL_NATIVE,
	MODEL_DNNDK_1_4_0,
	MODEL_DNNDK_1_4_1,
};

struct accelq_kernel;

/**
 * struct model_dpu - a subgraph that runs on the DPU
 * @subgraph: This is the subgraph's place in the graph.
 * @fingerprint: This names the DPU that the subgraph was compiled for.
 * @kernel: This is what else a DNNDK file says about the subgraph, or NULL.
 * @encoding: This says how @code and @layers are encoded.
 * @code: This is all of the subgraph's code, as one stream.
 * @regions: Each region is here under the number of its base address.
 * @inputs: The inputs are ordered by region and offset, and each lies inside its region.
 * @outputs: The outputs are ordered and placed as @inputs are.
 * @n_inputs: This is the length of @inputs.
 * @n_outputs: This is the length of @outputs, which is at least 1.
 * @layers: Each layer has one complete stream here, in running order.
 * @n_layers: This is the length of @layers, which is 0 for compilers from 3.0 on.
 */
struct model_dpu {
	const struct model_subgraph *subgraph;
	uint64_t fingerprint;
	const struct accelq_kernel *kernel;
	enum model_encoding encoding;
	struct model_code code;
	struct model_region regions[MODEL_REGIONS];
	struct model_tensor *inputs, *outputs;
	size_t n_inputs, n_outputs;
	struct model_code *layers;
	size_t n_layers;
};

enum model_number {
	MODEL_SIGNED,
	MODEL_UNSIGNED,
	MODEL_FLOAT,
	MODEL_OTHER,
};

/* This is what an operator makes. Whoever runs the operator checks these fields. */
struct model_value {
	const char *name;
	const uint32_t *shape;
	size_t n_dims;
	enum model_number number;
	int bits;
	int fix_point;
};

/**
 * struct model_op - one use of an operator. Inside a DPU subgraph, only the name and type of an
 *	operator and of its output matter, so @input_args and @attrs are left out there.
 * @name: This is the name that the file gives to this use of the operator.
 * @type: This says which operator it is.
 * @subgraph: The operator belongs to this subgraph.
 * @output: This is the value that the operator makes.
 * @inputs: The operator reads the outputs of these operators.
 * @input_args: This names the argument that each input belongs to.
 * @n_inputs: This is the length of both @inputs and @input_args.
 * @attrs: These are the operator's attributes, whose bytes need not have a NUL after them.
 * @n_attrs: This is the length of @attrs.
 */
struct model_op {
	const char *name;
	const char *type;
	const struct model_subgraph *subgraph;
	struct model_value output;
	struct model_op **inputs;
	const char **input_args;
	size_t n_inputs;
	struct accelq_attr *attrs;
	size_t n_attrs;
};

enum model_device {
	MODEL_USER, /* The subgraph is an input of the graph. */
	MODEL_CPU,
	MODEL_DPU,
};

/* The operators are in data-flow order. @dpu is NULL for a subgraph of another device. */
struct model_subgraph {
	const char *name;
	enum model_device device;
	struct model_op **ops;
	size_t n_ops;
	const struct model_dpu *dpu;
};

/**
 * struct model_file - all that a file holds
 * @name: This is the graph's name, or "".
 * @ops: These are the operators, in the file's order.
 * @n_ops: This is the length of @ops, which is 0 for a format that has DPU subgraphs but no graph.
 * @subgraphs: These are all the subgraphs, in data-flow order.
 * @n_subgraphs: This is the length of @subgraphs.
 * @dpus: These are the subgraphs that run on the DPU, in data-flow order.
 * @n_dpus: This is the length of @dpus, which is at least 1.
 * @arena: This holds everything above.
 */
struct model_file {
	const char *name;
	struct model_op *ops;
	size_t n_ops;
	struct model_subgraph **subgraphs;
	size_t n_subgraphs;
	struct model_dpu *dpus;
	size_t n_dpus;
	struct arena *arena;
};

/*
 * These return 0, or a negative errno with the cause in error_get(): ENOEXEC for a file that is no
 * compiled model for this DPU family, EFBIG for one past a limit, or the error of reading it.
 * model_file_open() puts the path in the message. model_file_parse() keeps no pointer into @data.
 */
int model_file_open(const char *path, struct model_file **file);
int model_file_parse(const void *data, size_t size, struct model_file **out);

/* The result has one DPU subgraph and no graph, and points into @parts and @layers. */
struct accelq_subgraph;
struct accelq_subgraph_layer;
int model_file_from_parts(const struct accelq_subgraph *parts,
			  const struct accelq_subgraph_layer *layers, size_t n_layers,
			  struct model_file **out);

/* NULL is accepted. */
void model_file_free(struct model_file *file);

#endif
