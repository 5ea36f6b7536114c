/* SPDX-License-Identifier: MIT */
/*
 * What a reader needs to fill in a struct model_file. A new format needs a read function, and an
 * entry in the table of file.c. All memory comes from the file's arena.
 */
#ifndef LIBSCHED_MODEL_READER_H
#define LIBSCHED_MODEL_READER_H

#include "libsched/base/arena.h"
#include "libsched/base/error.h"
#include "libsched/include/accelq_kernel.h"
#include "libsched/include/accelq_subgraph.h"
#include "libsched/model/file.h"

#define damaged(fmt, ...) error_set(-ENOEXEC, "damaged model: " fmt, ##__VA_ARGS__)

/* These are the readers. */
int xmodel_read(struct model_file *file, const void *data, size_t size);
int dnndk_read(struct model_file *file, const void *data, size_t size);
int parts_read(struct model_file *file, const struct accelq_subgraph *parts,
	       const struct accelq_subgraph_layer *layers, size_t n_layers);

/* Reports why the arena refused an allocation. */
int model_no_memory(const struct model_file *file);

/* Gives a file that has no graph @count empty DPU subgraphs. */
int model_add_dpus(struct model_file *file, size_t count);

/* Refuses a fingerprint of another DPU family, which @name names. */
int model_check_family(uint64_t fingerprint, const char *name);

/* These copy code, which may have any alignment. A subgraph's own is checked for its size. */
int model_copy_code(struct model_file *file, struct model_code *code, const char *name,
		    const void *bytes, size_t size);
int model_dpu_set_code(struct model_file *file, struct model_dpu *dpu, const void *bytes,
		       size_t size);

/*
 * These fill in a DPU subgraph's memory and check it. Call them in this order. A region is named
 * as AMD's compilers name it, such as "REG_2", and its @type is "CONST", "INTERFACE" or any other.
 */
int model_dpu_set_size(struct model_dpu *dpu, const char *name, int32_t size);
int model_dpu_set_type(struct model_dpu *dpu, const char *name, const char *type);
int model_dpu_set_contents(struct model_dpu *dpu, const char *name, const void *data, size_t size);
int model_dpu_check_regions(struct model_dpu *dpu);
int model_dpu_set_tensor(struct model_dpu *dpu, struct model_tensor *t,
			 const struct accelq_subgraph_tensor *from, enum model_role role);
int model_dpu_finish(struct model_dpu *dpu);

#endif
