/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BINDING_H
#define ACCELQ_BINDING_H

#include "driver/objects/job.h"
#include "driver/objects/program.h"

struct accelq_buffer;

/**
 * struct accelq_binding - a program with a buffer behind each input and output
 * @obj: This holds the handle and the reference count.
 * @prog: This is the program that its jobs run.
 * @buffers: Each input or output region has its buffer here, and other regions have NULL.
 * @bases: Each region has its bus address here. Those of scratch regions change at each job's first
 *	start.
 * @aliased: The program writes a region that overlaps another, so the binding cannot run. It is
 *	still made, because a client that swaps two buffers passes through this state.
 * @job: This is its current or latest job.
 */
struct accelq_binding {
	struct accelq_object obj;
	struct accelq_program *prog;
	struct accelq_buffer *buffers[ACCELQ_MAX_REGIONS];
	u64 bases[ACCELQ_MAX_REGIONS];
	bool aliased;
	struct accelq_job job;
};

extern const struct accelq_object_type accelq_binding_type;

int accelq_binding_create(struct accelq_client *client, const struct accelq_bind_args *args,
			  struct accelq_reason *why);
int accelq_binding_sync(struct accelq_binding *binding, unsigned long regions);
void accelq_binding_pin(struct accelq_binding *binding);

static inline struct accelq_binding *accelq_job_binding(struct accelq_job *job)
{
	return container_of(job, struct accelq_binding, job);
}

#endif /* ACCELQ_BINDING_H */
