/* SPDX-License-Identifier: MIT */
/* Normalises and stores values into a tensor, or into a part of one. */
#ifndef LIBSCHED_QUANTIZER_H
#define LIBSCHED_QUANTIZER_H

#include <stdbool.h>

#include "libsched/include/accelq_convert.h"
#include "libsched/convert/fixed.h"
#include "libsched/convert/lookup.h"

struct quantizer {
	unsigned int channels;
	bool from_bytes;
	/* Bytes go into a tensor of bytes through @tables, and all else through @formats. */
	bool by_table;
	union {
		uint8_t tables[ACCELQ_MAX_CHANNELS][LOOKUP_SIZE];
		struct fixed_format formats[ACCELQ_MAX_CHANNELS]; /* by a run's first channel */
	};
};

/* @norm may be NULL. The values will be floats, or else come @from_bytes. */
int quantizer_init(struct quantizer *quantizer, const struct accelq_tensor_info *info,
		   const struct accelq_norm *norm, bool from_bytes);

/* Fills @part, which has the tensor's last dimension, from values that have no gaps. */
void quantizer_store(const struct quantizer *quantizer, const struct accelq_tensor_info *part,
		     char *to, const void *from);

#endif
