/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_OPS_MATMUL_H
#define LIBSCHED_OPS_MATMUL_H

#include <stddef.h>

/* Multiplies @vector by each of @count rows that follow each other. Each sum is taken in order. */
void op_dot_rows(float *sums, const float *vector, const float *rows, size_t length, size_t count);

#endif
