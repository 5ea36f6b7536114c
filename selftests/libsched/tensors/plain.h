/* SPDX-License-Identifier: GPL-2.0-only */
/* Tensors in plain memory, for tests that link the library's conversions without the rest of it. */
#ifndef SELFTESTS_PLAIN_H
#define SELFTESTS_PLAIN_H

#include "selftests/libsched/tensors/shapes.h"

#define UNTOUCHED 0x5a

struct accelq_tensor {
	struct accelq_tensor_info info;
	char *data;
};

/* Memory that is full of UNTOUCHED, and ends where a page that faults begins. */
void *guarded(size_t size);
struct accelq_tensor make(const struct accelq_tensor_info *info);

#endif
