/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests that give a job someone else's memory, and must show that nothing copied it. */
#ifndef SELFTESTS_SHARED_H
#define SELFTESTS_SHARED_H

#include <stdbool.h>

#include "libsched/include/accelq.h"
#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/netgen.h"

/* A job of a generated network whose input and output each fit in a page. */
struct trial {
	struct board *board;
	struct netgen_model *network;
	struct accelq_job *job;
	struct accelq_tensor *input, *output;
	const struct netgen_tensor *in, *out; /* their places and right values */
	uint64_t input_address, output_address; /* as the DPU was given them in the last run */
};

/* @subgraph is 0, or 1 for the one that reads its output. Any failure here or below is fatal. */
void trial_open(struct trial *trial, unsigned int subgraph);
void trial_close(struct trial *trial);
void trial_run(struct trial *trial);

/* Runs the job, and tells whether its output is that of @expected. */
bool trial_gives(struct trial *trial, const void *expected);

/* Whether the RAM at @address is the very memory behind @view, which must be writable. */
bool is_memory_of(uint64_t address, void *view, size_t size);

/* A contiguous dma-buf of the driver's own, of at least a page, that no job uses. */
int spare_buffer(void);

struct buffer {
	int fd;
	char *view;
	size_t size;
};

/* Four pages from a huge page, which the kernel must have been booted with. */
struct buffer udmabuf_buffer(void);
int sealed_memfd(unsigned int flags, size_t size);

void *map_shared(int fd, size_t size, size_t offset);

#endif
