// SPDX-License-Identifier: GPL-2.0-only
/* A device's state lives until its hardware, its open files and its memory have all gone. */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "driver/base/device.h"

struct workqueue_struct *accelq_wq;
struct workqueue_struct *accelq_signal_wq;

/**
 * accelq_device_alloc() - make a device that the hardware's probe then fills in
 * @dev: This is the hardware's device.
 * @size: This is the size of the caller's structure, which starts with a struct accelq_device.
 *
 * Return: the zeroed structure, to be released with accelq_device_put(), or NULL.
 */
struct accelq_device *accelq_device_alloc(struct device *dev, size_t size)
{
	struct accelq_device *adev = kvzalloc(size, GFP_KERNEL);

	if (!adev)
		return NULL;

	kref_init(&adev->ref);
	adev->dev = dev;
	adev->call_limit_us = 2000;
	adev->timeout_ms = 500;
	adev->outage_ms = 10000;
	adev->fence_timeout_ms = 10000;
	adev->spin_us = 200;
	mutex_init(&adev->reserve.lock);
	spin_lock_init(&adev->lock);
	init_waitqueue_head(&adev->start_ended);
	mutex_init(&adev->test_lock);
	INIT_LIST_HEAD(&adev->woken);
	INIT_LIST_HEAD(&adev->lenders);
	INIT_LIST_HEAD(&adev->spoilt);
	INIT_LIST_HEAD(&adev->failed);
	INIT_LIST_HEAD(&adev->turns);
	INIT_LIST_HEAD(&adev->held);
	mutex_init(&adev->ranges_lock);
	mutex_init(&adev->admit_lock);
	INIT_LIST_HEAD(&adev->grants);
	mutex_init(&adev->queues_lock);
	INIT_LIST_HEAD(&adev->queues);
	mutex_init(&adev->processes_lock);
	hash_init(adev->processes);
	mutex_init(&adev->users_lock);
	INIT_LIST_HEAD(&adev->users);
	xa_init_flags(&adev->clients, XA_FLAGS_ACCOUNT);
	return adev;
}

static void accelq_device_release(struct kref *ref)
{
	struct accelq_device *adev = container_of(ref, struct accelq_device, ref);

	xa_destroy(&adev->clients);
	accelq_dma_fini(&adev->dma);
	kvfree(adev);
}

void accelq_device_put(struct accelq_device *adev)
{
	kref_put(&adev->ref, accelq_device_release);
}
