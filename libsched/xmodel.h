/* SPDX-License-Identifier: MIT */
/*
 * A compiled .xmodel file, checked and indexed. A model is read-only once it is loaded, so threads
 * may share it, and everything that it points to lives until xmodel_free().
 */
#ifndef LIBSCHED_XMODEL_H
#define LIBSCHED_XMODEL_H

#include <stddef.h>
#include <stdint.h>

#include "libsched/xir.pb-c.h"

#define XMODEL_MAX_FILE_SIZE (1u << 30)
#define XMODEL_REGIONS 8
#define XMODEL_MAX_DIMS 8

/*
 * What a region holds; none if the subgraph does not use it. A constant region holds nothing else.
 * The others combine: old compilers put the inputs and outputs inside the workspace.
 */
enum xmodel_role {
	XMODEL_CONST = 1 << 0,
	XMODEL_WORKSPACE = 1 << 1,
	XMODEL_INPUTS = 1 << 2,
	XMODEL_OUTPUTS = 1 << 3,
};

struct xmodel_region {
	unsigned int roles;
	uint32_t size;
	const uint8_t *data; /* @size bytes if the region is constant, else NULL */
};

/* The values of Xir__Tensor's type. */
enum xmodel_type {
	XMODEL_INT,
	XMODEL_UINT,
	XMODEL_FIXED,
	XMODEL_UFIXED,
	XMODEL_FLOAT,
};

/* An input or output of a DPU subgraph. Elements are int8, worth 2^-fix_point each. */
struct xmodel_tensor {
	const char *name; /* the name that VART shows */
	const struct xmodel_op *op; /* makes it, as seen from outside the subgraph */
	unsigned int n_dims;
	uint32_t shape[XMODEL_MAX_DIMS];
	uint32_t strides[XMODEL_MAX_DIMS]; /* in bytes */
	int fix_point;
	unsigned int region;
	uint32_t offset;
	uint32_t elements;
	uint32_t bytes; /* from the first element to the last; @elements if the tensor is dense */
};

/* An instruction stream, as the vendor wrote it. The reader does not look inside. */
struct xmodel_code {
	const char *name;
	const uint32_t *words;
	size_t n_words;
};

struct xmodel_dpu {
	const struct xmodel_subgraph *subgraph;
	uint64_t fingerprint;
	struct xmodel_code code;
	struct xmodel_region regions[XMODEL_REGIONS];
	/* Each ordered by region and offset, and inside its region. At least one is an output. */
	struct xmodel_tensor *inputs, *outputs;
	size_t n_inputs, n_outputs;
	/* One complete program a layer, in running order. Compilers from 3.0 on write none. */
	struct xmodel_code *layers;
	size_t n_layers;
};

struct xmodel_op {
	const Xir__Op *pb; /* its output is never NULL */
	const struct xmodel_subgraph *subgraph;
	/* The producers that pb->args name, argument after argument. */
	struct xmodel_op **inputs;
	size_t n_inputs;
};

enum xmodel_device {
	XMODEL_USER, /* an input of the graph */
	XMODEL_CPU,
	XMODEL_DPU,
};

struct xmodel_subgraph {
	const Xir__Subgraph *pb;
	enum xmodel_device device;
	struct xmodel_op **ops; /* in data-flow order */
	size_t n_ops;
	const struct xmodel_dpu *dpu; /* NULL on another device */
};

struct xmodel {
	const Xir__Graph *pb;
	struct xmodel_op *ops; /* in the file's order */
	size_t n_ops;
	struct xmodel_subgraph **subgraphs; /* in data-flow order */
	size_t n_subgraphs;
	struct xmodel_dpu *dpus; /* in data-flow order; at least one */
	size_t n_dpus;
	struct arena *arena;
};

/*
 * These return 0, or a negative errno with the cause in error_get(): ENOEXEC for a file that is no
 * compiled model for this DPU family, EFBIG for one past a limit, or the error of reading it.
 * xmodel_open() puts the path in the message. xmodel_parse() keeps no pointer into @data.
 */
int xmodel_open(const char *path, struct xmodel **model);
int xmodel_parse(const void *data, size_t size, struct xmodel **result);

/* Has one DPU subgraph and no graph, and points into @parts. */
struct accelq_subgraph;
int xmodel_from_parts(const struct accelq_subgraph *parts, struct xmodel **result);

/* Accepts NULL. */
void xmodel_free(struct xmodel *model);

/* The attribute @key of any message that has some; NULL if it is missing or of another kind. */
#define xmodel_attr(pb, key, kind) \
	xmodel_find_attr((pb)->attrs, (pb)->n_attrs, key, XIR__VALUE__KIND_##kind)

const Xir__Value *xmodel_find_attr(Xir__Attr *const *attrs, size_t n, const char *key,
				   Xir__Value__KindCase kind);

#endif
