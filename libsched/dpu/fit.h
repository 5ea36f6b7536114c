/* SPDX-License-Identifier: MIT */
/* A fit is a DPU subgraph as one particular DPU will run it. Making one needs no device. */
#ifndef LIBSCHED_DPU_FIT_H
#define LIBSCHED_DPU_FIT_H

#include <stdbool.h>

#include "libsched/model/file.h"

/* These say how the code differs from the compiler's. */
enum dpu_change {
	DPU_FIT_CONVERTED = 1 << 0, /* ISA0 has become ISA1. */
	DPU_FIT_RENUMBERED = 1 << 1, /* The banks of weights and biases have other numbers. */
	DPU_FIT_INPUTS_MOVED = 1 << 2, /* The inputs are loaded from a region of their own. */
	DPU_FIT_INPUTS_COPIED = 1 << 3, /* The code begins by copying them from such a region. */
};

/**
 * struct dpu_fit - a subgraph that is ready to be cut and loaded
 * @dpu: This subgraph has the DPU's own fingerprint, and code that never writes an input's bytes.
 *	Its tensors are in the original's order, and what has not changed points into the original.
 * @changes: This is a mask of enum dpu_change.
 * @arena: This holds what has changed, and the structure itself.
 */
struct dpu_fit {
	struct model_dpu dpu;
	unsigned int changes;
	struct arena *arena;
};

/*
 * Fits a subgraph to the DPU with @fingerprint. With @vendor_only, no instruction is added or
 * converted. Returns 0, or a negative errno with the cause in error_get(), which is ENOEXEC if that
 * DPU cannot run the code.
 */
int dpu_fit(const struct model_dpu *dpu, uint64_t fingerprint, bool vendor_only,
	    struct dpu_fit **fit);

/* NULL is accepted. */
void dpu_fit_free(struct dpu_fit *fit);

#endif
