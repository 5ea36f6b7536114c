// SPDX-License-Identifier: GPL-2.0-only
/* Each ioctl is copied in, checked, and handed to the layer that does its work. */
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "driver/interface/bank_test.h"
#include "driver/interface/ioctl.h"
#include "driver/interface/submit.h"
#include "driver/interface/usage.h"
#include "driver/interface/wait.h"
#include "driver/objects/binding.h"
#include "driver/objects/buffer.h"
#include "driver/objects/export.h"
#include "driver/objects/workspace.h"
#include "driver/sched/cancel.h"
#include "driver/sched/sched.h"

union accelq_args {
	u64 reason;
	struct accelq_info_args info;
	struct accelq_alloc_args alloc;
	struct accelq_attach_args attach;
	struct accelq_load_args load;
	struct accelq_queue_args queue;
	struct accelq_announce_args announce;
	struct accelq_reserve_args reserve;
	struct accelq_bind_args bind;
	struct accelq_handle_args handle;
	struct accelq_sync_args sync;
	struct accelq_submit_args submit;
	struct accelq_wait_args wait;
	struct accelq_reap_args reap;
	struct accelq_usage_args usage;
};

struct accelq_request {
	struct accelq_client *client;
	union accelq_args args;
	struct accelq_reason why;
};

static int accelq_ioctl_info(struct accelq_request *req)
{
	struct accelq_device *adev = req->client->adev;
	bool stubs = !adev->vendor_only && READ_ONCE(adev->retention) != ACCELQ_RETENTION_LOST;

	if (stubs)
		WRITE_ONCE(req->client->promised_stubs, true);
	req->args.info = (struct accelq_info_args){
		.fingerprint = adev->fingerprint,
		.num_cores = adev->policy.num_cores,
		.online_cores = READ_ONCE(adev->online),
		.clock_mhz = adev->clock_mhz,
		.call_limit_us = READ_ONCE(adev->call_limit_us),
		.flags = (ACCELQ_HAS_URING_CMD ? ACCELQ_INFO_URING_CMD : 0) |
			 (adev->vendor_only ? ACCELQ_INFO_VENDOR_ONLY : 0) |
			 (stubs ? ACCELQ_INFO_STUBS : 0),
	};
	return 0;
}

static int accelq_ioctl_alloc(struct accelq_request *req)
{
	return accelq_export_alloc(req->client->adev, req->args.alloc.size, &req->why);
}

static int accelq_ioctl_attach(struct accelq_request *req)
{
	if (req->args.attach.pad)
		return -EINVAL;
	return accelq_buffer_attach(req->client, req->args.attach.fd, &req->why);
}

static int accelq_ioctl_load(struct accelq_request *req)
{
	struct accelq_load_args *args = &req->args.load;

	if (args->pad || args->pad2 || args->flags & ~ACCELQ_LOAD_LAYERS)
		return -EINVAL;
	if (req->client->adev->vendor_only && !(args->flags & ACCELQ_LOAD_LAYERS)) {
		args->num_calls = 0;
		args->num_spans = 0;
	}
	return accelq_program_load(req->client, args, &req->why);
}

static int accelq_ioctl_queue(struct accelq_request *req)
{
	const struct accelq_queue_args *args = &req->args.queue;
	struct accelq_device *adev = req->client->adev;
	int err = accelq_queue_check(adev, args, &req->why);

	if (!err && (args->priority >= ACCELQ_PRIO_URGENT || args->period_us))
		err = accelq_bank_test(adev, &req->why);
	return err ?: accelq_queue_create(req->client, args, &req->why);
}

static int accelq_ioctl_announce(struct accelq_request *req)
{
	const struct accelq_announce_args *args = &req->args.announce;
	struct accelq_queue *queue;

	if (args->flags & ~ACCELQ_ANNOUNCE_QUIET)
		return -EINVAL;

	queue = accelq_object_get(req->client, args->queue, &accelq_queue_type, NULL);
	if (!queue)
		return -ENOENT;

	accelq_sched_announce(req->client->adev, queue, args->submit_ns,
			      args->flags & ACCELQ_ANNOUNCE_QUIET);
	accelq_object_put(&queue->obj);
	return 0;
}

static int accelq_ioctl_reserve(struct accelq_request *req)
{
	return accelq_workspace_reserve(req->client, req->args.reserve.queue,
					req->args.reserve.program, &req->why);
}

static int accelq_ioctl_bind(struct accelq_request *req)
{
	return accelq_binding_create(req->client, &req->args.bind, &req->why);
}

static int accelq_ioctl_destroy(struct accelq_request *req)
{
	if (req->args.handle.pad)
		return -EINVAL;
	return accelq_sched_destroy_handle(req->client, req->args.handle.handle);
}

static int accelq_ioctl_sync(struct accelq_request *req)
{
	const struct accelq_sync_args *args = &req->args.sync;
	struct accelq_buffer *buf;
	int err;

	buf = accelq_object_get(req->client, args->buffer, &accelq_buffer_type, NULL);
	if (!buf)
		return -ENOENT;

	err = accelq_buffer_sync(buf, args->direction, args->offset, args->size);
	accelq_object_put(&buf->obj);
	return err;
}

static int accelq_ioctl_export(struct accelq_request *req)
{
	struct accelq_buffer *buf;
	int fd;

	if (req->args.handle.pad)
		return -EINVAL;

	buf = accelq_object_get(req->client, req->args.handle.handle, &accelq_buffer_type, NULL);
	if (!buf)
		return -ENOENT;

	fd = accelq_buffer_export(buf);
	accelq_object_put(&buf->obj);
	return fd;
}

static int accelq_ioctl_submit(struct accelq_request *req)
{
	const struct accelq_submit_args *args = &req->args.submit;
	struct accelq_binding *binding;
	int i;

	if (args->flags & ~ACCELQ_SUBMIT_WAIT)
		return -EINVAL;

	for (i = 0; i < args->count; i++) {
		if (i)
			cond_resched();

		binding = accelq_job_submit(req->client, args, i, NULL);
		if (IS_ERR(binding))
			return i ?: PTR_ERR(binding);

		/* The jobs are in whatever happens, so a signal must not restart the call. */
		if (i == args->count - 1 && (args->flags & ACCELQ_SUBMIT_WAIT)) {
			accelq_job_spin(binding);
			accelq_job_wait(binding, KTIME_MAX);
		}
		accelq_object_put(&binding->obj);
	}
	return i;
}

static int accelq_ioctl_release(struct accelq_request *req)
{
	struct accelq_binding *binding;

	if (req->args.handle.pad)
		return -EINVAL;

	binding =
		accelq_object_get(req->client, req->args.handle.handle, &accelq_binding_type, NULL);
	if (!binding)
		return -ENOENT;

	accelq_sched_release(req->client->adev, &binding->job);
	accelq_object_put(&binding->obj);
	return 0;
}

static int accelq_ioctl_wait(struct accelq_request *req)
{
	const struct accelq_wait_args *args = &req->args.wait;
	struct accelq_binding *binding;
	int err;

	if (args->pad)
		return -EINVAL;

	binding = accelq_object_get(req->client, args->binding, &accelq_binding_type, NULL);
	if (!binding)
		return -ENOENT;

	err = accelq_job_wait(binding, args->deadline_ns);
	accelq_object_put(&binding->obj);
	return err;
}

static int accelq_ioctl_reap(struct accelq_request *req)
{
	u32 count = min_t(u32, req->args.reap.count, ACCELQ_MAX_HANDLES);
	u32 __user *to = u64_to_user_ptr(req->args.reap.bindings);
	u32 i, handle;

	if (req->args.reap.pad)
		return -EINVAL;

	for (i = 0; i < count; i++) {
		/* Find a bad pointer before a completion is taken and lost to it. */
		if (put_user(0, to + i))
			return i ?: -EFAULT;

		handle = accelq_job_reap(req->client);
		if (!handle)
			break;
		if (put_user(handle, to + i))
			return -EFAULT;
		if (i % 256 == 255)
			cond_resched();
	}
	return i;
}

static int accelq_ioctl_cancel(struct accelq_request *req)
{
	struct accelq_binding *binding;

	if (req->args.handle.pad)
		return -EINVAL;

	binding =
		accelq_object_get(req->client, req->args.handle.handle, &accelq_binding_type, NULL);
	if (!binding)
		return -ENOENT;

	accelq_sched_cancel(req->client->adev, &binding->job, NULL, NULL);
	accelq_object_put(&binding->obj);
	return 0;
}

static int accelq_ioctl_usage(struct accelq_request *req)
{
	return accelq_usage_find(req->client, &req->args.usage);
}

#define ACCELQ_HAS_REASON BIT(0)
#define ACCELQ_OUTLIVES_DEVICE BIT(1)

struct accelq_ioctl {
	unsigned int cmd;
	unsigned int flags;
	int (*fn)(struct accelq_request *req);
};

#define ACCELQ_IOCTL_INDEX(cmd) (_IOC_NR(cmd) - _IOC_NR(ACCELQ_IOCTL_INFO))
#define ACCELQ_IOCTL(name, _fn, _flags) \
	[ACCELQ_IOCTL_INDEX(ACCELQ_IOCTL_##name)] = { ACCELQ_IOCTL_##name, _flags, _fn }

static const struct accelq_ioctl accelq_ioctls[] = {
	ACCELQ_IOCTL(INFO, accelq_ioctl_info, 0),
	ACCELQ_IOCTL(ALLOC, accelq_ioctl_alloc, ACCELQ_HAS_REASON),
	ACCELQ_IOCTL(ATTACH, accelq_ioctl_attach, ACCELQ_HAS_REASON),
	ACCELQ_IOCTL(LOAD, accelq_ioctl_load, ACCELQ_HAS_REASON),
	ACCELQ_IOCTL(QUEUE, accelq_ioctl_queue, ACCELQ_HAS_REASON),
	ACCELQ_IOCTL(RESERVE, accelq_ioctl_reserve, ACCELQ_HAS_REASON),
	ACCELQ_IOCTL(BIND, accelq_ioctl_bind, ACCELQ_HAS_REASON),
	ACCELQ_IOCTL(DESTROY, accelq_ioctl_destroy, ACCELQ_OUTLIVES_DEVICE),
	ACCELQ_IOCTL(SYNC, accelq_ioctl_sync, ACCELQ_OUTLIVES_DEVICE),
	ACCELQ_IOCTL(SUBMIT, accelq_ioctl_submit, 0),
	ACCELQ_IOCTL(WAIT, accelq_ioctl_wait, ACCELQ_OUTLIVES_DEVICE),
	ACCELQ_IOCTL(REAP, accelq_ioctl_reap, ACCELQ_OUTLIVES_DEVICE),
	ACCELQ_IOCTL(CANCEL, accelq_ioctl_cancel, ACCELQ_OUTLIVES_DEVICE),
	ACCELQ_IOCTL(EXPORT, accelq_ioctl_export, 0),
	ACCELQ_IOCTL(USAGE, accelq_ioctl_usage, 0),
	ACCELQ_IOCTL(RELEASE, accelq_ioctl_release, 0),
	ACCELQ_IOCTL(ANNOUNCE, accelq_ioctl_announce, 0),
};

long accelq_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	unsigned int index = ACCELQ_IOCTL_INDEX(cmd);
	void __user *user = (void __user *)arg;
	const struct accelq_ioctl *ioctl;
	struct accelq_request req;
	size_t size;
	int ret;

	if (index >= ARRAY_SIZE(accelq_ioctls))
		return -ENOTTY;

	/* The size may differ, because the ABI lets structures grow. */
	ioctl = &accelq_ioctls[array_index_nospec(index, ARRAY_SIZE(accelq_ioctls))];
	if ((cmd ^ ioctl->cmd) & ~IOCSIZE_MASK)
		return -ENOTTY;

	size = _IOC_SIZE(ioctl->cmd);
	if (cmd & IOC_IN) {
		ret = copy_struct_from_user(&req.args, size, user, _IOC_SIZE(cmd));
		if (ret)
			return ret;
	}

	req.client = file->private_data;
	req.why.text[0] = '\0';
	if (READ_ONCE(req.client->adev->gone) && !(ioctl->flags & ACCELQ_OUTLIVES_DEVICE))
		ret = accelq_refuse(&req.why, -ENODEV, "the device is gone");
	else
		ret = ioctl->fn(&req);

	if (ret >= 0 && (cmd & IOC_OUT)) {
		size = min_t(size_t, size, _IOC_SIZE(cmd));
		if (copy_to_user(user, &req.args, size) ||
		    clear_user(user + size, _IOC_SIZE(cmd) - size))
			return -EFAULT;
	}
	if (ret < 0 && (ioctl->flags & ACCELQ_HAS_REASON) && req.args.reason &&
	    copy_to_user(u64_to_user_ptr(req.args.reason), req.why.text, strlen(req.why.text) + 1))
		return -EFAULT;
	return ret;
}
