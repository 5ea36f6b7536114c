/* SPDX-License-Identifier: MIT */
/*
 * An operator and its "-fix" form share their arithmetic, which is in float as AMD's is. Both write
 * their results in order to a sink, which for int8 scales, activates and rounds them in batches.
 */
#ifndef LIBSCHED_OPS_SINK_H
#define LIBSCHED_OPS_SINK_H

#include "libsched/convert/fixed.h"
#include "libsched/graph/ops/common.h"

struct op_sink {
	char *to;
	struct fixed_format format;
	float slope,
		ceiling; /* Negative values are multiplied by the one, and all kept to the other. */
	size_t count;
	float pending[2 * FIXED_CHUNK];
};

/* The output and the inputs named in @args, which ends with NULL, must be all float or all int8. */
const char *op_check_numbers(const struct accelq_op *op, const char *const *args);

/* Also refuses an attribute "nonlinear" that a sink cannot apply. */
const char *op_check_sink(const struct accelq_op *op, const char *const *args);

/* The values that are given to an int8 sink have @fix_point. */
void op_sink_init(struct op_sink *sink, const struct accelq_op *op, void *output, int fix_point);
void op_sink_flush(struct op_sink *sink);

/* Returns where the next @count values go, which are at most FIXED_CHUNK. */
static inline float *op_sink_take(struct op_sink *sink, size_t count)
{
	float *values = (float *)sink->to;

	if (sink->format.type == ACCELQ_FLOAT32) {
		sink->to += count * sizeof(float);
		return values;
	}
	if (sink->count > FIXED_CHUNK)
		op_sink_flush(sink);
	sink->count += count;
	return sink->pending + sink->count - count;
}

/* Callers are inlined with a constant @fixed, which gives a vector loop for each type. */
static __always_inline float op_element(const void *data, size_t index, bool fixed)
{
	return fixed ? (float)((const int8_t *)data)[index] : ((const float *)data)[index];
}

#endif
