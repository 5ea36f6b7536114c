// SPDX-License-Identifier: GPL-2.0-only
/* A device's life: its node, its settings in sysfs, and its removal. */
#include <linux/device.h>
#include <linux/idr.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "client.h"
#include "device.h"
#include "queue.h"
#include "sched.h"
#include "stats.h"
#include "watchdog.h"

static DEFINE_IDA(accelq_ida);

/**
 * struct accelq_setting - a number in sysfs
 * @attr: its file
 * @offset: of its u32 in struct accelq_device
 * @min: the least that it may be
 * @max: the most
 */
struct accelq_setting {
	struct device_attribute attr;
	size_t offset;
	u32 min;
	u32 max;
};

static u32 *accelq_setting_value(struct device *dev, struct device_attribute *attr)
{
	struct accelq_device *adev = container_of(dev_get_drvdata(dev), struct accelq_device, misc);

	return (void *)adev + container_of(attr, struct accelq_setting, attr)->offset;
}

static ssize_t accelq_setting_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(*accelq_setting_value(dev, attr)));
}

static ssize_t accelq_setting_store(struct device *dev, struct device_attribute *attr,
				    const char *buf, size_t count)
{
	const struct accelq_setting *setting = container_of(attr, struct accelq_setting, attr);
	u32 value;
	int err;

	err = kstrtou32(buf, 0, &value);
	if (err)
		return err;
	if (value < setting->min || value > setting->max)
		return -ERANGE;

	WRITE_ONCE(*accelq_setting_value(dev, attr), value);
	return count;
}

#define ACCELQ_SETTING(_name, _min, _max)                                                      \
	{                                                                                      \
		.attr = __ATTR(_name, 0644, accelq_setting_show, accelq_setting_store),        \
		.offset = offsetof(struct accelq_device, _name), .min = (_min), .max = (_max), \
	}

static struct accelq_setting accelq_call_limit =
	ACCELQ_SETTING(call_limit_us, 10, ACCELQ_MAX_PROGRAM_MS * 1000);
static struct accelq_setting accelq_timeout = ACCELQ_SETTING(timeout_ms, 10, 600000);
static struct accelq_setting accelq_fence_timeout = ACCELQ_SETTING(fence_timeout_ms, 10, 600000);
static struct accelq_setting accelq_user_memory = ACCELQ_SETTING(user_memory_mb, 1, U32_MAX);
static struct accelq_setting accelq_spin = ACCELQ_SETTING(spin_us, 0, 1000);

static struct attribute *accelq_attrs[] = {
	&accelq_call_limit.attr.attr,  &accelq_timeout.attr.attr, &accelq_fence_timeout.attr.attr,
	&accelq_user_memory.attr.attr, &accelq_spin.attr.attr,	  NULL,
};

static const struct attribute_group accelq_group = { .attrs = accelq_attrs };

/**
 * accelq_device_alloc() - make a device that the hardware's probe then fills in
 * @dev: the hardware
 * @size: of the caller's structure, which starts with a struct accelq_device
 *
 * Return: the zeroed structure, to be released with accelq_device_put(), or NULL.
 */
struct accelq_device *accelq_device_alloc(struct device *dev, size_t size)
{
	struct accelq_device *adev = kzalloc(size, GFP_KERNEL);

	if (!adev)
		return NULL;

	kref_init(&adev->ref);
	adev->dev = get_device(dev);
	adev->call_limit_us = 2000;
	adev->timeout_ms = 500;
	adev->fence_timeout_ms = 10000;
	/* Small blocks come from ordinary memory once CMA is full. */
	adev->user_memory_mb = (totalram_pages() >> (20 - PAGE_SHIFT)) / 3;
	adev->spin_us = 200;
	spin_lock_init(&adev->lock);
	INIT_DELAYED_WORK(&adev->watchdog, accelq_watchdog_work);
	init_waitqueue_head(&adev->start_ended);
	mutex_init(&adev->queues_lock);
	INIT_LIST_HEAD(&adev->queues);
	hash_init(adev->processes);
	mutex_init(&adev->users_lock);
	INIT_LIST_HEAD(&adev->users);
	return adev;
}

static void accelq_device_release(struct kref *ref)
{
	struct accelq_device *adev = container_of(ref, struct accelq_device, ref);

	if (adev->ops.release)
		adev->ops.release(adev);
	put_device(adev->dev);
	kfree(adev);
}

void accelq_device_put(struct accelq_device *adev)
{
	kref_put(&adev->ref, accelq_device_release);
}

/**
 * accelq_device_register() - open a device to users
 * @adev: the device
 * @num_cores: how many it has
 * @online: mask of those that work, all idle
 *
 * Return: 0, or a negative errno.
 */
int accelq_device_register(struct accelq_device *adev, unsigned int num_cores, unsigned long online)
{
	unsigned int c;
	int err;

	spin_lock_irq(&adev->lock);
	accelq_policy_init(&adev->policy, num_cores);
	adev->online = online;
	adev->idle = online;
	spin_unlock_irq(&adev->lock);

	adev->id = ida_alloc(&accelq_ida, GFP_KERNEL);
	if (adev->id < 0)
		return adev->id;

	adev->misc.name = devm_kasprintf(adev->dev, GFP_KERNEL, "accelq%d", adev->id);
	adev->misc.minor = MISC_DYNAMIC_MINOR;
	adev->misc.fops = &accelq_fops;
	adev->misc.parent = adev->dev;
	adev->misc.groups = adev->groups;
	adev->groups[0] = &accelq_group;
	for (c = 0; c < num_cores; c++)
		adev->groups[c + 1] = &accelq_stats_groups[c];
	err = adev->misc.name ? misc_register(&adev->misc) : -ENOMEM;
	if (err)
		ida_free(&accelq_ida, adev->id);
	return err;
}

/**
 * accelq_device_unregister() - fail every job, and wait until the hardware is quiet
 * @adev: the device, whose interrupts must still work
 *
 * Open files keep @adev, but nothing calls its start, ack or reset operations for them again.
 */
void accelq_device_unregister(struct accelq_device *adev)
{
	misc_deregister(&adev->misc);
	ida_free(&accelq_ida, adev->id);

	spin_lock_irq(&adev->lock);
	WRITE_ONCE(adev->gone, true);
	spin_unlock_irq(&adev->lock);

	accelq_queues_fail_stranded(adev);
	/* The watchdog bounds this wait. */
	wait_event_idle(adev->start_ended, accelq_sched_quiet(adev));
	cancel_delayed_work_sync(&adev->watchdog);
}
