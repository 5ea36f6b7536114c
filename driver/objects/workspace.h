/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_WORKSPACE_H
#define ACCELQ_WORKSPACE_H

#include "driver/objects/program.h"
#include "driver/objects/queue.h"

/**
 * struct accelq_workspace - scratch memory for one program in one queue
 * @obj: This holds the handle and the reference count.
 * @queue: The workspace serves this queue.
 * @prog: The workspace serves this program.
 * @mem: This holds a set of scratch regions for each of the queue's cores.
 * @free_sets: This is the mask of the sets that no job has. accelq_device.lock guards it.
 */
struct accelq_workspace {
	struct accelq_object obj;
	struct accelq_queue *queue;
	struct accelq_program *prog;
	struct accelq_mem mem;
	unsigned long free_sets;
};

extern const struct accelq_object_type accelq_workspace_type;

int accelq_workspace_reserve(struct accelq_client *client, u32 queue, u32 program,
			     struct accelq_reason *why);
struct accelq_workspace *accelq_workspace_get(struct accelq_client *client, u32 queue,
					      const struct accelq_program *prog);
unsigned int accelq_workspace_take_set(struct accelq_workspace *ws, u64 *bases);

#endif /* ACCELQ_WORKSPACE_H */
