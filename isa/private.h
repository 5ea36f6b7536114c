/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the kernel and the C library would provide under different names. */
#ifndef DPU_PRIVATE_H
#define DPU_PRIVATE_H

#include "isa/isa.h"

#ifdef __KERNEL__
#include <linux/kernel.h>
#define DPU_COUNT(array) ARRAY_SIZE(array)
#else
#define DPU_COUNT(array) (sizeof(array) / sizeof(*(array)))
#endif

static inline uint32_t dpu_min(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

static inline uint64_t dpu_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

#endif
