/* SPDX-License-Identifier: GPL-2.0-only */
/* This is all the DPU code that the driver writes. It also builds on the host, for tests. */
#ifndef ACCELQ_DPU_BANK_CODE_H
#define ACCELQ_DPU_BANK_CODE_H

#include "isa/clear.h"

/* One start has at most this many bytes of code. */
#define DPU_BANK_CODE_SIZE 8192
#define DPU_CLEAR_CODE_SIZE 4096

/* The code uses only region 0, which holds the pattern, a line that nobody reads, and the dumps. */
#define DPU_BANK_PATTERN 0
#define DPU_BANK_SINK DPU_PATTERN_BYTES
#define DPU_BANK_DUMPS (DPU_BANK_SINK + DPU_PATTERN_STEP)

enum dpu_bank_start {
	/* This loads every line of every bank from the pattern. */
	DPU_BANK_FILL,
	/* This writes what the banks hold to the first dump. */
	DPU_BANK_DUMP,
	/* This does both in one start, and writes to the second dump. */
	DPU_BANK_BOTH,
	DPU_BANK_STARTS,
};

enum dpu_bank_verdict {
	DPU_BANKS_SURVIVE,
	DPU_BANKS_LOST,
	/* Even the start that fills and dumps by itself has not written back the pattern. */
	DPU_BANKS_WRONG,
};

size_t dpu_bank_region_size(const struct dpu_target *t, enum dpu_bank_start start);
const char *dpu_bank_write(const struct dpu_target *t, enum dpu_bank_start start, uint32_t *words,
			   size_t *size);
const char *dpu_bank_write_clear(const struct dpu_target *t, unsigned int parts, uint32_t *words,
				 size_t *size);
enum dpu_bank_verdict dpu_bank_judge(const struct dpu_target *t, const uint8_t *region);

#endif /* ACCELQ_DPU_BANK_CODE_H */
