/* SPDX-License-Identifier: GPL-2.0-only */
/* An open device, the board, and a generated network. Anything that goes wrong here is fatal. */
#ifndef SELFTESTS_RIG_H
#define SELFTESTS_RIG_H

#include <accelq.h>

#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/netgen.h"

#define RIG_JOBS 16
#define MS 1000000LL

struct rig {
	struct board *board; /* NULL on a real board */
	struct accelq_device *device;
	struct netgen_model *net;
	struct accelq_model *model;
	struct accelq_job *jobs[RIG_JOBS];
	unsigned int num_jobs;
};

/* Returns NULL, or a reason to skip the test. A real board's settings are left alone. */
const char *rig_open(struct rig *rig, enum accelq_door door, bool needs_mock);
void rig_close(struct rig *rig);

void rig_must(int ret);
void rig_setting(const char *name, unsigned int value);
uint64_t rig_now(void);
bool rig_readable(int fd, int timeout_ms);

/* Replaces the network and its model, and returns the result of the load. */
int rig_load(struct rig *rig, struct netgen_config config,
	     const struct accelq_model_options *options);

/* A job in a queue of its own, with its inputs filled in. rig_close() frees it. */
struct accelq_job *rig_job(struct rig *rig, unsigned int priority, unsigned int cores);

/* Takes a job off the rig's hands. */
void rig_disown(struct rig *rig, const struct accelq_job *job);

/* Whether the outputs are those of the network's reference; wipes them for the next run. */
bool rig_right(struct rig *rig, struct accelq_job *job);

#endif
