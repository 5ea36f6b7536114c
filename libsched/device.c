// SPDX-License-Identifier: MIT
/* Opening a device, and talking to its driver. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libsched/private.h"

#define RESULTS_SIZE (ACCELQ_MAX_HANDLES * sizeof(struct accelq_result))

const char *accelq_error(void)
{
	return error_get();
}

int error_errno(int err, const char *what)
{
	errno = -err;
	return error_set(err, "%s: %m", what);
}

/* An option that a later version defines must not be ignored by this one. */
int check_reserved(const uint32_t *reserved, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(*reserved); i++)
		if (reserved[i])
			return error_set(-EINVAL, "a reserved field of the options is not zero");
	return 0;
}

int device_ioctl(struct accelq_device *device, unsigned long request, void *args)
{
	int ret = ioctl(device->fd, request, args);

	return ret < 0 ? -errno : ret;
}

/* For the requests that start with a reason, which becomes the error's message. */
int device_create(struct accelq_device *device, unsigned long request, void *args)
{
	char reason[ACCELQ_REASON_SIZE] = "";
	int ret;

	*(__u64 *)args = (uintptr_t)reason;
	ret = device_ioctl(device, request, args);
	if (ret >= 0)
		return ret;
	return reason[0] ? error_set(ret, "%s", reason) : error_errno(ret, "the driver refused");
}

/* Accepts 0. */
void device_destroy(struct accelq_device *device, uint32_t handle)
{
	struct accelq_handle_args args = { .handle = handle };

	if (handle)
		device_ioctl(device, ACCELQ_IOCTL_DESTROY, &args);
}

static int open_file(struct accelq_device *device, const char *path, struct accelq_info_args *info)
{
	void *results;
	int err;

	device->fd = open(path, O_RDWR | O_CLOEXEC);
	if (device->fd < 0 && errno == ENOENT)
		return error_set(-ENOENT,
				 "%s does not exist: is accelq.ko loaded, and bound to a DPU?",
				 path);
	if (device->fd < 0)
		return error_errno(-errno, path);

	err = device_ioctl(device, ACCELQ_IOCTL_INFO, info);
	if (err)
		return error_set(-ENODEV, "%s is not an accelq device", path);

	results = mmap(NULL, RESULTS_SIZE, PROT_READ, MAP_SHARED, device->fd, 0);
	if (results == MAP_FAILED)
		return error_errno(-errno, "mapping the results");
	device->results = results;
	return 0;
}

int error_no_uring_cmd(void)
{
	return error_set(-EOPNOTSUPP, "%s has no IORING_OP_URING_CMD",
			 ring_built ? "this kernel" : "the liburing that libaccelq was built with");
}

/* A system may also forbid io_uring, by sysctl or seccomp. */
static int open_door(struct accelq_device *device, enum accelq_door door, uint32_t flags)
{
	int err;

	device->uring_cmd = ring_built && (flags & ACCELQ_INFO_URING_CMD);
	if (door == ACCELQ_DOOR_IOCTL)
		return 0;
	if (!device->uring_cmd)
		return door == ACCELQ_DOOR_URING ? error_no_uring_cmd() : 0;

	err = ring_open(&device->ring);
	return err && door == ACCELQ_DOOR_URING ? error_errno(err, "io_uring") : 0;
}

int accelq_open(const struct accelq_device_options *options, struct accelq_device **device)
{
	static const struct accelq_device_options defaults;
	struct accelq_info_args info = {};
	struct accelq_device *opened;
	int err;

	options = options ?: &defaults;
	err = check_reserved(options->reserved, sizeof(options->reserved));
	if (err)
		return err;
	if (options->door > ACCELQ_DOOR_IOCTL)
		return error_set(-EINVAL, "there is no door %u", options->door);

	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return error_errno(-ENOMEM, "opening the device");

	opened->refs = 1;
	pthread_mutex_init(&opened->lock, NULL);
	err = open_file(opened, options->path ?: "/dev/accelq0", &info);
	if (!err)
		err = open_door(opened, options->door, info.flags);
	if (err) {
		accelq_close(opened);
		return err;
	}
	*device = opened;
	return 0;
}

void accelq_close(struct accelq_device *device)
{
	if (!device || --device->refs)
		return;

	events_free(device->events);
	ring_close(device->ring);
	if (device->results)
		munmap((void *)device->results, RESULTS_SIZE);
	if (device->fd >= 0)
		close(device->fd);
	pthread_mutex_destroy(&device->lock);
	free(device);
}

int accelq_device_info(struct accelq_device *device, struct accelq_device_info *info)
{
	struct accelq_info_args args;
	int err = device_ioctl(device, ACCELQ_IOCTL_INFO, &args);

	if (err)
		return error_errno(err, "describing the device");

	*info = (struct accelq_device_info){
		.fingerprint = args.fingerprint,
		.num_cores = args.num_cores,
		.online_cores = args.online_cores,
		.clock_mhz = args.clock_mhz,
		.call_limit_us = args.call_limit_us,
		.door = device->ring ? ACCELQ_DOOR_URING : ACCELQ_DOOR_IOCTL,
	};
	return 0;
}
