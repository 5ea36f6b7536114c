// SPDX-License-Identifier: MIT
/* Opening a device, and talking to its driver. */
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libsched/base/lock.h"
#include "libsched/core/internal.h"

#define RESULTS_SIZE (ACCELQ_MAX_HANDLES * sizeof(struct accelq_result))

int device_ioctl(struct accelq_device *device, unsigned long request, void *args)
{
	int ret = ioctl(device->fd, request, args);

	return ret < 0 ? -errno : ret;
}

/* Makes a request that starts with a reason. If it fails, the reason becomes the message. */
int device_create(struct accelq_device *device, unsigned long request, void *args)
{
	char reason[ACCELQ_REASON_SIZE] = "";
	int ret;

	*(__u64 *)args = (uintptr_t)reason;
	ret = device_ioctl(device, request, args);
	if (ret >= 0)
		return ret;
	return reason[0] ? error_set(ret, "%s", reason) :
			   error_errno(ret, "the driver refused the request");
}

/* A handle of 0 is ignored. */
void device_destroy(struct accelq_device *device, uint32_t handle)
{
	struct accelq_handle_args args = { .handle = handle };

	if (handle)
		device_ioctl(device, ACCELQ_IOCTL_DESTROY, &args);
}

/* A user namespace shows this for every group that it does not map. */
#define UNMAPPED_GID 65534

static int explain_denial(const char *path)
{
	struct group entry, *group = NULL;
	char names[16384];
	struct stat st;

	if (stat(path, &st) || !S_ISCHR(st.st_mode))
		return error_errno(-EACCES, path);
	if (!st.st_gid || (~st.st_mode & 0060))
		return error_set(
			-EACCES,
			"%s: Permission denied: install the udev rule 60-accelq.rules, which opens the device to the group accelq, and join that group",
			path);

	if (st.st_gid == UNMAPPED_GID)
		return error_set(
			-EACCES,
			"%s: Permission denied: this process must be in the device's group; with rootless Podman, join that group on the host and use --group-add keep-groups",
			path);

	getgrgid_r(st.st_gid, &entry, names, sizeof(names), &group);
	if (!group)
		return error_set(
			-EACCES,
			"%s: Permission denied: this process must be in the group %u; in a container, use --group-add %u",
			path, st.st_gid, st.st_gid);
	return error_set(
		-EACCES,
		"%s: Permission denied: this process must be in the group %s; run \"sudo usermod -aG %s $USER\" and log in again",
		path, group->gr_name, group->gr_name);
}

static int explain_open(const char *path, int err)
{
	switch (err) {
	case -EACCES:
		return explain_denial(path);
	case -ENOENT:
		return error_set(
			err,
			"%s does not exist: is accelq.ko loaded, and bound to a DPU? A container must also be given the device, as with --device",
			path);
	case -EPERM:
		return error_set(
			err,
			"%s: Operation not permitted: a container or service must be allowed to use the device, as with --device or DeviceAllow=",
			path);
	default:
		return error_errno(err, path);
	}
}

static int map_results(struct accelq_device *device, const char *path,
		       struct accelq_info_args *info)
{
	if (device_ioctl(device, ACCELQ_IOCTL_INFO, info))
		return error_set(-ENODEV, "%s is not an accelq device", path);

	device->results = fork_map_own(device->fd, RESULTS_SIZE, PROT_READ);
	return device->results ?
		       0 :
		       error_errno(-errno, "cannot map the driver's table of job results");
}

int device_check_uring_cmd(const struct accelq_device *device)
{
	if (device->uring_cmd)
		return 0;
	return error_set(
		-EOPNOTSUPP,
		"cannot submit jobs through io_uring, because %s has no IORING_OP_URING_CMD",
		ring_built ? "this kernel" : "the liburing that libaccelq was built with");
}

/* A system may also forbid io_uring, by sysctl or seccomp. */
static int open_ring(struct accelq_device *device, enum accelq_door door, uint32_t flags)
{
	int err;

	device->uring_cmd = ring_built && (flags & ACCELQ_INFO_URING_CMD);
	if (door == ACCELQ_DOOR_IOCTL)
		return 0;
	if (!device->uring_cmd)
		return door == ACCELQ_DOOR_URING ? device_check_uring_cmd(device) : 0;

	err = ring_open(&device->ring);
	return err && door == ACCELQ_DOOR_URING ? error_errno(err, "io_uring") : 0;
}

int accelq_open(const struct accelq_device_options *options, struct accelq_device **device)
{
	static const struct accelq_device_options defaults;
	struct accelq_info_args info = {};
	struct accelq_device *opened;
	const char *path;
	int err;

	options = options ?: &defaults;
	err = error_if_reserved(options->reserved, sizeof(options->reserved));
	if (err)
		return err;
	if (options->door > ACCELQ_DOOR_IOCTL)
		return error_set(-EINVAL, "%u is not a value of enum accelq_door", options->door);

	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return error_errno(-ENOMEM, "cannot open the device");

	path = options->path ?: "/dev/accelq0";
	fork_hold_off();
	opened->fd = open(path, O_RDWR | O_CLOEXEC);
	if (opened->fd < 0) {
		err = -errno;
		fork_allow();
		free(opened);
		return explain_open(path, err);
	}

	opened->refs = 1;
	lock_init(&opened->lock);
	fork_add_device(opened);
	err = map_results(opened, path, &info) ?: open_ring(opened, options->door, info.flags);
	fork_allow();
	if (err) {
		accelq_close(opened);
		return err;
	}
	*device = opened;
	return 0;
}

struct accelq_device *device_get(struct accelq_device *device)
{
	device->refs++;
	return device;
}

void accelq_close(struct accelq_device *device)
{
	struct device_extension *extension;

	if (!device || device->inherited || --device->refs)
		return;

	extension = device->extension;
	if (extension)
		extension->free(extension);
	if (device->results)
		munmap((void *)device->results, RESULTS_SIZE);
	fork_hold_off();
	fork_remove_device(device);
	close(device->fd);
	fork_allow();
	pthread_mutex_destroy(&device->lock);
	free(device);
}

int device_describe(struct accelq_device *device, struct accelq_info_args *info)
{
	int err = device_ioctl(device, ACCELQ_IOCTL_INFO, info);

	return err ? error_errno(err, "cannot query the device") : 0;
}

int accelq_device_info(struct accelq_device *device, struct accelq_device_info *info)
{
	struct accelq_info_args args;
	int err = device_check_owner(device) ?: device_describe(device, &args);

	if (err)
		return err;

	*info = (struct accelq_device_info){
		.fingerprint = args.fingerprint,
		.num_cores = args.num_cores,
		.online_cores = args.online_cores,
		.clock_mhz = args.clock_mhz,
		.call_limit_us = args.call_limit_us,
		.vendor_only = !!(args.flags & ACCELQ_INFO_VENDOR_ONLY),
		.door = device->ring ? ACCELQ_DOOR_URING : ACCELQ_DOOR_IOCTL,
	};
	return 0;
}

int device_file(const struct accelq_device *device)
{
	return device->fd;
}

int device_reap(struct accelq_device *device, uint32_t *handles, unsigned int max)
{
	struct accelq_reap_args args = { .bindings = (uintptr_t)handles, .count = max };

	return device_ioctl(device, ACCELQ_IOCTL_REAP, &args);
}

struct device_extension *device_extension(struct accelq_device *device)
{
	return atomic_load_explicit(&device->extension, memory_order_acquire);
}

struct device_extension *device_extend(struct accelq_device *device,
				       struct device_extension *extension)
{
	struct device_extension *first = NULL;

	return atomic_compare_exchange_strong(&device->extension, &first, extension) ? extension :
										       first;
}
