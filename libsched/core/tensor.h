/* SPDX-License-Identifier: MIT */
/* What the library itself does with tensors. These functions do not check that the job is idle. */
#ifndef LIBSCHED_CORE_TENSOR_H
#define LIBSCHED_CORE_TENSOR_H

#include <stdatomic.h>
#include <stdbool.h>

#include "libsched/include/accelq.h"

/*
 * Makes a tensor in ordinary memory, which the DPU never sees, or returns NULL. The public
 * functions refuse to use it while @busy is set. The caller releases it with free().
 */
struct accelq_tensor *tensor_create_host(const struct accelq_tensor_info *info, char *memory,
					 const struct accelq_device *device,
					 const _Atomic bool *busy);

/*
 * Gets a tensor's first element for the CPU to read or, with @write, to write. A writer calls
 * tensor_wrote() when it is done.
 */
int tensor_memory(struct accelq_tensor *tensor, bool write, char **memory);
int tensor_wrote(struct accelq_tensor *tensor);

/* Copies elements that have no gaps into the tensor or, without @in, out of it. */
int tensor_copy(struct accelq_tensor *tensor, void *dense, bool in);

#endif
