/* SPDX-License-Identifier: MIT */
/* The files that read DNNDK's .elf files share this header. docs/dnndk.md has the format. */
#ifndef LIBSCHED_MODEL_DNNDK_INTERNAL_H
#define LIBSCHED_MODEL_DNNDK_INTERNAL_H

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "libsched/model/reader.h"

enum section_kind {
	SECTION_STRTAB,
	SECTION_METADATA,
	SECTION_CONFIGURABLE,
	SECTION_TENSOR,
	SECTION_NODE,
	SECTION_PARAMETER,
	SECTION_CODE,
	SECTION_KINDS,
};

/* These bytes lie in the file, at any alignment. @data is NULL if the section is absent. */
struct section {
	const uint8_t *data;
	size_t size;
};

/* These are the words of the metadata. */
enum {
	META_MODE = 2,
	META_NODES,
	META_TENSOR_BYTES,
	META_IO_SIZE,
	META_MEANS,
	META_ABI = 9,
	META_TARGET,
	META_SPLIT_IO,
	META_WORDS,
};

#define ABI(major, minor) ((major) << 16 | (minor))

/* These are the words of a tensor's record. */
enum {
	TENSOR_ROLE,
	TENSOR_HEIGHT,
	TENSOR_WIDTH,
	TENSOR_CHANNELS,
	TENSOR_OFFSET,
	TENSOR_SIZE,
	TENSOR_BITS,
	TENSOR_FIX_POINT,
	TENSOR_PIXEL_STRIDE,
	TENSOR_NAME,
	TENSOR_WORDS = 13,
};

enum tensor_role {
	TENSOR_INPUT = 2,
	TENSOR_OUTPUT = 4,
};

/* This is what a base address points at. */
enum base_role {
	BASE_IO,
	BASE_OUTPUTS,
	BASE_PARAMETERS,
	BASE_INPUTS,
	BASE_ROLES,
};

/**
 * struct kernel - one kernel, while it is read
 * @file: The kernel belongs to this model.
 * @dpu: This is the kernel's DPU subgraph.
 * @about: This is the kernel's public description.
 * @sections: These are the kernel's parts of the file.
 * @strings: This is a copy of the string table, which ends with a NUL.
 * @num_tensors: The tensor table has this many records.
 * @bases: For each role, this is the number of the base address that has it, or -1.
 * @nodes: These are the kernel's nodes. Until the tensors are read, the nodes' lists hold places in
 *	the tensor table.
 */
struct kernel {
	struct model_file *file;
	struct model_dpu *dpu;
	struct accelq_kernel *about;
	struct section sections[SECTION_KINDS];
	const char *strings;
	size_t num_tensors;
	int bases[BASE_ROLES];
	struct accelq_kernel_node *nodes;
};

static inline size_t section_words(const struct section *section)
{
	return section->size / sizeof(uint32_t);
}

/* The caller has checked that the section has this word. */
static inline uint32_t section_word(const struct section *section, size_t index)
{
	uint32_t word;

	memcpy(&word, section->data + index * sizeof(word), sizeof(word));
	return le32toh(word);
}

static inline uint32_t kernel_meta(const struct kernel *k, unsigned int index)
{
	return section_word(&k->sections[SECTION_METADATA], index);
}

/* Returns NULL for an offset outside the string table. */
static inline const char *kernel_string(const struct kernel *k, uint32_t offset)
{
	return offset < k->sections[SECTION_STRTAB].size ? k->strings + offset : NULL;
}

/* Fills in @k's subgraph and description from its sections. */
int dnndk_read_kernel(struct kernel *k);

/* Sets the subgraph's fingerprint and encoding, or refuses a DPU that accelq does not know. */
int dnndk_read_target(struct kernel *k);

/* Sets @k's nodes and bases, and the layers of a kernel in debug mode. The code must be set. */
int dnndk_read_nodes(struct kernel *k);

#endif
