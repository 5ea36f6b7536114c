/* SPDX-License-Identifier: MIT */
/*
 * This part of libaccelq tells what an .elf file from DNNDK's compiler says about a kernel, apart
 * from its tensors. A kernel is DNNDK's name for one DPU program.
 *
 * accelq_model_load() accepts such a file as it does any other model file, and counts each kernel
 * in it as a DPU subgraph. You need this header only if your program refers to a kernel and its
 * tensors by their DNNDK names.
 */
#ifndef ACCELQ_KERNEL_H
#define ACCELQ_KERNEL_H

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A node's tensor has this index if it is neither an input nor an output of the kernel. */
#define ACCELQ_KERNEL_INTERNAL (-1)

/**
 * struct accelq_kernel_node - a layer of a DNNDK kernel
 * @name: This is the node's name in the file.
 * @num_inputs: This is the number of entries in @inputs.
 * @num_outputs: This is the number of entries in @outputs.
 * @inputs: For each tensor that the node reads, this gives the index for accelq_model_input(), or
 *	ACCELQ_KERNEL_INTERNAL.
 * @outputs: For each tensor that the node writes, this gives the index for accelq_model_output(),
 *	or ACCELQ_KERNEL_INTERNAL.
 */
struct accelq_kernel_node {
	const char *name;
	uint32_t num_inputs;
	uint32_t num_outputs;
	const int32_t *inputs;
	const int32_t *outputs;
};

/* The kernel was compiled in debug mode, so it has code for each layer. */
#define ACCELQ_KERNEL_DEBUG (1U << 0)
/*
 * The kernel was compiled with split I/O, so one memory region holds its inputs and another holds
 * its outputs.
 */
#define ACCELQ_KERNEL_SPLIT_IO (1U << 1)

/**
 * struct accelq_kernel - a DNNDK kernel, which is one DPU program of an .elf file
 * @name: This is the kernel's name in the file.
 * @subgraph: To load the kernel, put this number in the subgraph field of struct
 *	accelq_model_options.
 * @flags: This is a combination of ACCELQ_KERNEL_DEBUG and ACCELQ_KERNEL_SPLIT_IO.
 * @means: Subtract these values from the first three channels of a picture. They are -1 if there is
 *	nothing to subtract.
 * @num_nodes: This is the number of entries in @nodes.
 * @nodes: These are the kernel's layers, in the order in which they run.
 * @num_inputs: The kernel reads this many tensors.
 * @num_outputs: The kernel writes this many tensors.
 * @offsets: These are the offsets at which the compiler put the tensors in their memory regions.
 *	Those of the inputs come first, and those of the outputs follow.
 */
struct accelq_kernel {
	const char *name;
	uint32_t subgraph;
	uint32_t flags;
	int32_t means[3];
	uint32_t num_nodes;
	const struct accelq_kernel_node *nodes;
	uint32_t num_inputs;
	uint32_t num_outputs;
	const uint32_t *offsets;
};

/**
 * accelq_kernel_find() - describe a DNNDK kernel, without a device
 * @path: This is the path of the compiler's object file, or of a shared object or executable that
 *	it was linked into.
 * @name: This is the kernel's name.
 * @kernel: This gets the description. Release it with accelq_kernel_free().
 *
 * Return: 0, or a negative errno as for accelq_model_load(). -ESRCH means that the file has
 * kernels, but none of that name.
 */
int accelq_kernel_find(const char *path, const char *name, const struct accelq_kernel **kernel);

/**
 * accelq_kernel_free() - release the description of a DNNDK kernel
 * @kernel: This is a description from accelq_kernel_find().
 */
void accelq_kernel_free(const struct accelq_kernel *kernel);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_KERNEL_H */
