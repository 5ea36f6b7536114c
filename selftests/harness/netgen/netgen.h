/* SPDX-License-Identifier: MIT */
/*
 * Seeded networks for tests: a compiled .xmodel file, an input for it, and the outputs that a
 * graph-level reference computes from that input. Equal configurations give equal bytes.
 */
#ifndef NETGEN_H
#define NETGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NETGEN_B4096 0x0101000056010407ULL
#define NETGEN_SIZES 8
#define NETGEN_MAX_TENSORS 8
#define NETGEN_MAX_SUBGRAPHS 4
#define NETGEN_MAX_US 200000
#define NETGEN_MAX_PARAMS 200000000
#define NETGEN_MAX_CODE_BYTES (32 << 20)

/* Zero selects a field's default. Sizes and counts apply to each DPU subgraph. */
struct netgen_config {
	uint64_t seed;
	uint64_t fingerprint; /* default NETGEN_B4096 */
	unsigned int duration_us; /* rough, by the cycle estimate at 300 MHz; default 500 */
	unsigned int params; /* at least this many weights, even if that takes longer */
	unsigned int code_bytes; /* at least this much code, even if that takes longer */
	unsigned int channels; /* typical layer width, 4 to 64; few make the reference cheap */
	unsigned int inputs; /* default 1 */
	unsigned int outputs; /* default 1 */
	unsigned int subgraphs; /* default 1; each reads the first output of the one before */
	bool old_layout; /* inputs and outputs lie inside the workspace region */
	bool reused_input; /* the first input lies among the intermediate tensors, which reuse it */
	bool layer_code; /* each layer also has its own program, as up to compiler 2.5 */
};

/* Dense int8, 1 x height x width x channels. */
struct netgen_tensor {
	unsigned int height, width, channels;
	int fix_point;
	unsigned int region, offset;
	size_t size;
	int8_t *data;
};

/* Tensors are ordered by region and offset. */
struct netgen_subgraph {
	unsigned int nr_inputs, nr_outputs;
	struct netgen_tensor inputs[NETGEN_MAX_TENSORS];
	struct netgen_tensor outputs[NETGEN_MAX_TENSORS];
	uint32_t *code;
	size_t code_bytes;
	size_t params;
	unsigned int duration_us;
};

struct netgen_model {
	uint64_t fingerprint;
	uint8_t *xmodel;
	size_t xmodel_size;
	unsigned int nr_subgraphs;
	struct netgen_subgraph subgraphs[NETGEN_MAX_SUBGRAPHS]; /* in data-flow order */
};

/* Returns 0, or -EINVAL for a fingerprint or number that it cannot serve. Exits without memory. */
int netgen_generate(const struct netgen_config *wanted, struct netgen_model **model);
void netgen_free(struct netgen_model *model);

/* A stock fingerprint for a size code (0 is B512, 7 is B4096) and an instruction set (0 or 1). */
uint64_t netgen_fingerprint(unsigned int size_code, unsigned int isa);

#endif
