/* SPDX-License-Identifier: MIT */
/*
 * libaccelq: what an .elf file of DNNDK's compiler says about a kernel, beyond its tensors.
 *
 * accelq_model_load() takes such a file like any other, and counts each kernel in it as a DPU
 * subgraph. This header is for programs that know a kernel and its tensors by DNNDK's names.
 */
#ifndef ACCELQ_KERNEL_H
#define ACCELQ_KERNEL_H

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A node's tensor that the kernel keeps to itself has this index. */
#define ACCELQ_KERNEL_INTERNAL (-1)

/**
 * struct accelq_kernel_node - a layer of a kernel
 * @name: as in the file
 * @num_inputs: entries in @inputs
 * @num_outputs: entries in @outputs
 * @inputs: for each tensor that it reads, the index for accelq_model_input(), or
 *	ACCELQ_KERNEL_INTERNAL
 * @outputs: for each tensor that it writes, the index for accelq_model_output(), or
 *	ACCELQ_KERNEL_INTERNAL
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
/* The kernel was compiled with split I/O, so its inputs and its outputs have a region each. */
#define ACCELQ_KERNEL_SPLIT_IO (1U << 1)

/**
 * struct accelq_kernel - one DPU program of an .elf file
 * @name: as in the file
 * @subgraph: what to put in struct accelq_model_options to load it
 * @flags: ACCELQ_KERNEL_DEBUG, ACCELQ_KERNEL_SPLIT_IO
 * @means: what to subtract from the first three channels of a picture, or -1 for nothing
 * @num_nodes: entries in @nodes
 * @nodes: in the order in which they run
 * @num_inputs: tensors that it reads
 * @num_outputs: tensors that it writes
 * @offsets: where the compiler put each input in its region, and then each output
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
 * accelq_kernel_find() - describe a kernel, without a device
 * @path: the compiler's object, or a shared object or executable that it was linked into
 * @name: the kernel's
 * @kernel: gets the description
 *
 * Return: 0; -ESRCH if the file has other kernels only; or an error of accelq_model_load().
 */
int accelq_kernel_find(const char *path, const char *name, const struct accelq_kernel **kernel);

/**
 * accelq_kernel_free() - release a description
 * @kernel: from accelq_kernel_find()
 */
void accelq_kernel_free(const struct accelq_kernel *kernel);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_KERNEL_H */
