/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_CORE_QUEUE_H
#define LIBSCHED_CORE_QUEUE_H

#include "libsched/core/program.h"

/* Takes a reference, which accelq_queue_free() drops. */
struct accelq_queue *queue_get(struct accelq_queue *queue);

/* Like accelq_queue_create(), but all who ask for one priority and mask share a queue. */
int queue_get_shared(struct accelq_device *device, unsigned int priority, unsigned int cores,
		     struct accelq_queue **queue);

/* Like accelq_queue_create(), with a reservation for @programs that has no defaults left in it. */
int queue_create_reserved(const struct program *const *programs, size_t num_programs,
			  unsigned int priority, unsigned int cores,
			  const struct accelq_reservation *reservation,
			  struct accelq_queue **queue);

/* Says that a run of the queue will be submitted at @submit_ns. */
int queue_announce(struct accelq_queue *queue, uint64_t submit_ns);

struct accelq_device *queue_device(const struct accelq_queue *queue);
unsigned int queue_priority(const struct accelq_queue *queue);

#endif
