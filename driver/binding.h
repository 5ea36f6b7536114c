/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_BINDING_H
#define ACCELQ_BINDING_H

#include "job.h"
#include "program.h"

struct accelq_buffer;

/**
 * struct accelq_binding - a program with a buffer behind each input and output
 * @obj: its handle
 * @prog: the program
 * @buffers: by region, or NULL
 * @bases: by region; those of scratch regions change at each job's first start
 * @job: its run
 */
struct accelq_binding {
	struct accelq_object obj;
	struct accelq_program *prog;
	struct accelq_buffer *buffers[ACCELQ_MAX_REGIONS];
	u64 bases[ACCELQ_MAX_REGIONS];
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
