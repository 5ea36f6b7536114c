/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel ABI without the library, for what the library hides or would refuse. */
#ifndef KSELFTEST_RAW_H
#define KSELFTEST_RAW_H

#include "selftests/harness/rig/rig.h"

/* An open file with one uncut network loaded, and a queue that can run it. */
struct raw_file {
	int fd;
	uint32_t program, queue;
	const struct accelq_result *results; /* by binding */
	const struct netgen_subgraph *reference;
	struct accelq_region_desc regions[ACCELQ_MAX_REGIONS];
};

/* A binding whose buffers are mapped, with the reference's inputs in place. */
struct raw_job {
	struct accelq_job_desc desc;
	int8_t *region[ACCELQ_MAX_REGIONS];
};

/* Returns the ioctl's result, or a negative errno. */
int raw_ioctl(const struct raw_file *file, unsigned long request, void *args);

void raw_open(struct raw_file *file, const struct rig_net *net, unsigned int priority);
void raw_bind(const struct raw_file *file, struct raw_job *job);
bool raw_outputs_match(const struct raw_file *file, const struct raw_job *job);

#endif
