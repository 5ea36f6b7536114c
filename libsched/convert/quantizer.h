/* SPDX-License-Identifier: MIT */
/* Normalises and stores values into a tensor, or into a part of one. */
#ifndef LIBSCHED_QUANTIZER_H
#define LIBSCHED_QUANTIZER_H

#include <stdbool.h>

#include "libsched/include/accelq_convert.h"
#include "libsched/convert/fixed.h"

struct quantizer {
	unsigned int channels;
	struct fixed_format formats[ACCELQ_MAX_CHANNELS]; /* by the channel that a run starts in */
};

/* @norm may be NULL. */
int quantizer_init(struct quantizer *quantizer, const struct accelq_tensor_info *info,
		   const struct accelq_norm *norm);

/* Fills @part, which has the tensor's last dimension, from dense floats or @bytes. */
void quantizer_store(const struct quantizer *quantizer, const struct accelq_tensor_info *part,
		     char *to, const void *from, bool bytes);

#endif
