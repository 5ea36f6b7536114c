/* SPDX-License-Identifier: MIT */
/*
 * A generated network as DNNDK's compiler would have written it. The network must have ISA0 and
 * one subgraph. With its layers' code it is in debug mode, and without the old layout it has split
 * I/O. Anything that goes wrong here is fatal.
 *
 * Its nodes are Layer0, Layer1 and so on, which all write one internal tensor, and then the virtual
 * node Concat. Layer0 lists the network's inputs, and Concat its outputs. From ABI 2.1 on these
 * are named in0:0, out0:0 and so on. The means are 104, 117 and 123.
 */
#ifndef NETGEN_DNNDK_H
#define NETGEN_DNNDK_H

#include "netgen.h"

#define NETGEN_ABI_1_7 0x10007
#define NETGEN_ABI_2_0 0x20000
#define NETGEN_ABI_2_1 0x20001

enum netgen_section_kind {
	NETGEN_STRTAB,
	NETGEN_METADATA,
	NETGEN_CONFIGURABLE,
	NETGEN_TENSOR,
	NETGEN_NODE,
	NETGEN_PARAMETER,
	NETGEN_CODE,
	NETGEN_SECTIONS,
};

/* A test may change the sections before it writes them. One of size 0 is left out. */
struct netgen_kernel {
	const char *name;
	struct netgen_section {
		uint32_t *words;
		size_t size;
	} sections[NETGEN_SECTIONS];
};

/* @target is 0x140 or 0x141. */
void netgen_kernel_make(struct netgen_kernel *kernel, const char *name,
			const struct netgen_model *net, uint32_t abi, uint32_t target);
void netgen_kernel_free(struct netgen_kernel *kernel);

/* Returns an object file for AArch64 or else for 32-bit Arm, which the caller frees. */
void *netgen_elf(const struct netgen_kernel *kernels, size_t count, bool arm32, size_t *size);

#endif
