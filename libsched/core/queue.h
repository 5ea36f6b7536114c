/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_CORE_QUEUE_H
#define LIBSCHED_CORE_QUEUE_H

#include "libsched/core/device.h"

/* Takes a reference, which accelq_queue_free() drops. */
struct accelq_queue *queue_get(struct accelq_queue *queue);

/* Like accelq_queue_create(), but all who ask for one priority and mask share a queue. */
int queue_get_shared(struct accelq_device *device, unsigned int priority, unsigned int cores,
		     struct accelq_queue **queue);

struct accelq_device *queue_device(const struct accelq_queue *queue);
unsigned int queue_priority(const struct accelq_queue *queue);

#endif
