/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_RESERVE_H
#define ACCELQ_RESERVE_H

#include <linux/mutex.h>

#include "driver/base/block.h"

/**
 * struct accelq_reserve - memory that is kept for those who have the right to preempt
 * @dev: The memory was allocated through this device.
 * @block: This is the memory.
 * @lock: This guards @used and @open.
 * @used: This has a bit for each page of @block. It is NULL while there is no memory.
 * @open: The reserve gives memory out. Once it is closed, it is freed when the last comes back.
 */
struct accelq_reserve {
	struct device *dev;
	struct accelq_block block;
	struct mutex lock; /* It guards @used and @open. */
	unsigned long *used;
	bool open;
};

int accelq_reserve_open(struct accelq_reserve *reserve, struct device *hardware, struct device *dev,
			unsigned int num_cores);
bool accelq_reserve_take(struct accelq_reserve *reserve, struct accelq_block *part, size_t size);
void accelq_reserve_give_back(struct accelq_reserve *reserve, const struct accelq_block *part);

#endif /* ACCELQ_RESERVE_H */
