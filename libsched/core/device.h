/* SPDX-License-Identifier: MIT */
/* An open file of the driver. Every other object of core/ holds a reference to one. */
#ifndef LIBSCHED_CORE_DEVICE_H
#define LIBSCHED_CORE_DEVICE_H

#include <stdbool.h>

#include "libsched/include/accelq.h"
#include "uapi/accelq.h"

/* This is the most jobs that one system call submits or reaps. */
#define MAX_BATCH 256

/* Takes a reference, which accelq_close() drops. */
struct accelq_device *device_get(struct accelq_device *device);

/*
 * In the child of a fork(), the parent's devices and all that was made from them are inherited.
 * Each public function refuses such an object with device_check_owner(), or does not release it.
 */
bool device_is_inherited(const struct accelq_device *device);
int device_check_owner(const struct accelq_device *device);

int device_describe(struct accelq_device *device, struct accelq_info_args *info);

/* Fails with EOPNOTSUPP unless both the kernel and this build can submit through io_uring. */
int device_check_uring_cmd(const struct accelq_device *device);

/* Returns the file, which polls readable while device_reap() has something to give. */
int device_file(const struct accelq_device *device);

/* Takes the handles of runs that were submitted with @poll and have ended. Returns how many. */
int device_reap(struct accelq_device *device, uint32_t *handles, unsigned int max);

/* A higher layer may keep one object with a device. It is freed when the device is. */
struct device_extension {
	void (*free)(struct device_extension *extension);
};

struct device_extension *device_extension(struct accelq_device *device);

/* Returns the device's extension, which is @extension unless another thread was quicker. */
struct device_extension *device_extend(struct accelq_device *device,
				       struct device_extension *extension);

#endif
