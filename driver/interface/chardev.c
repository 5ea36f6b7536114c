// SPDX-License-Identifier: GPL-2.0-only
/* This file registers /dev/accelqN, gives it its file operations, and removes it again. */
#include <linux/device.h>
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "driver/interface/chardev.h"
#include "driver/interface/fdinfo.h"
#include "driver/interface/ioctl.h"
#include "driver/interface/sysfs.h"
#include "driver/interface/uring.h"
#include "driver/interface/usage.h"
#include "driver/objects/client.h"
#include "driver/objects/results.h"
#include "driver/sched/cancel.h"
#include "driver/sched/sched.h"
#include "driver/sched/watchdog.h"

static DEFINE_IDA(accelq_ida);

static __poll_t accelq_poll(struct file *file, poll_table *wait)
{
	struct accelq_client *client = file->private_data;
	bool done;

	poll_wait(file, &client->wait, wait);
	spin_lock_irq(&client->lock);
	done = !list_empty(&client->done);
	spin_unlock_irq(&client->lock);
	return done ? EPOLLIN | EPOLLRDNORM : 0;
}

/* The misc core keeps the device registered across this call. */
static int accelq_open(struct inode *inode, struct file *file)
{
	struct accelq_device *adev = container_of(file->private_data, struct accelq_device, misc);
	struct accelq_client *client = accelq_client_create(adev);
	int err;

	if (!client)
		return -ENOMEM;

	err = accelq_usage_open(client);
	if (err) {
		accelq_client_put(client);
		return err;
	}

	file->private_data = client;
	accelq_uring_open(client);
	return nonseekable_open(inode, file);
}

/* This waits for nothing, because a job on a core keeps what it needs until its start ends. */
static int accelq_release(struct inode *inode, struct file *file)
{
	struct accelq_client *client = file->private_data;
	struct accelq_object *obj;
	unsigned long handle;

	accelq_usage_close(client);
	accelq_uring_close(client);
	xa_for_each(&client->objects, handle, obj) {
		accelq_sched_destroy_handle(client, handle);
		cond_resched();
	}
	accelq_client_put(client);
	return 0;
}

static int accelq_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct accelq_client *client = file->private_data;

	return accelq_results_mmap(&client->result_pages, vma);
}

static const struct file_operations accelq_fops = {
	.owner = THIS_MODULE,
	.open = accelq_open,
	.release = accelq_release,
	.unlocked_ioctl = accelq_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
#if ACCELQ_HAS_URING_CMD
	.uring_cmd = accelq_uring_cmd,
#endif
	.poll = accelq_poll,
	.mmap = accelq_mmap,
	.show_fdinfo = accelq_show_fdinfo,
};

/**
 * accelq_device_register() - open a device to users
 * @adev: This is the device to register.
 * @num_cores: The device has this many cores.
 * @online: This is the mask of the cores that work, which must all be idle.
 *
 * Return: 0, or a negative errno.
 */
int accelq_device_register(struct accelq_device *adev, unsigned int num_cores, unsigned long online)
{
	int err;

	INIT_DELAYED_WORK(&adev->watchdog, accelq_watchdog_work);
	INIT_WORK(&adev->order_work, accelq_sched_order_work);
	hrtimer_setup(&adev->hold_timer, accelq_sched_end_holds, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	spin_lock_irq(&adev->lock);
	accelq_policy_init(&adev->policy, num_cores, adev->clears);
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
	accelq_sysfs_init(adev);
	err = adev->misc.name ? misc_register(&adev->misc) : -ENOMEM;
	if (err) {
		ida_free(&accelq_ida, adev->id);
		return err;
	}

	/* The watchdog brings an offline core back once it is idle. */
	spin_lock_irq(&adev->lock);
	accelq_sched_arm_watchdog(adev);
	spin_unlock_irq(&adev->lock);
	return 0;
}

/**
 * accelq_device_unregister() - fail every job, and wait until the hardware is quiet
 * @adev: This is the device, whose interrupts must still work.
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

	accelq_sched_fail_stranded(adev);
	/* The watchdog bounds this wait. */
	wait_event_idle(adev->start_ended, accelq_sched_quiet(adev));
	accelq_watchdog_stop(adev);
	hrtimer_cancel(&adev->hold_timer);

	/* A test of the banks may still log through adev->dev. Later ones only get -ENODEV. */
	mutex_lock(&adev->test_lock);
	mutex_unlock(&adev->test_lock);
}
