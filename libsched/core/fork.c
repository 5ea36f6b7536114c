// SPDX-License-Identifier: MIT
/*
 * The child of a fork() must neither disturb its parent's jobs nor keep them alive. So it inherits
 * no mapping of the driver's, its copies of the devices' files are closed at once, and its copies
 * of the objects refuse to be used. Releasing those does nothing, as another thread of the parent
 * may have been changing them.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "libsched/core/internal.h"

/* A fork takes this for writing, so that it never sees a file that only one function knows of. */
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;
/* This guards @devices, and is taken only while forks are held off. */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, accelq_device) devices;

void fork_hold_off(void)
{
	pthread_rwlock_rdlock(&fork_lock);
}

void fork_allow(void)
{
	pthread_rwlock_unlock(&fork_lock);
}

static void before_fork(void)
{
	pthread_rwlock_wrlock(&fork_lock);
}

static void in_child(void)
{
	for (struct accelq_device *device = LIST_FIRST(&devices); device;
	     device = LIST_NEXT(device, link)) {
		device->inherited = true;
		close(device->fd);
	}
	LIST_INIT(&devices);
	ring_forget();
	pthread_rwlock_init(&fork_lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(before_fork, fork_allow, in_child);
}

void fork_add_device(struct accelq_device *device)
{
	pthread_mutex_lock(&devices_lock);
	LIST_INSERT_HEAD(&devices, device, link);
	pthread_mutex_unlock(&devices_lock);
}

void fork_remove_device(struct accelq_device *device)
{
	pthread_mutex_lock(&devices_lock);
	LIST_REMOVE(device, link);
	pthread_mutex_unlock(&devices_lock);
}

void *fork_map_own(int fd, size_t size, int protection)
{
	void *map = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		return NULL;

	madvise(map, size, MADV_DONTFORK);
	return map;
}

bool device_is_inherited(const struct accelq_device *device)
{
	return device->inherited;
}

int device_check_owner(const struct accelq_device *device)
{
	if (!device->inherited)
		return 0;
	return error_set(
		-ECHILD,
		"this object belongs to the parent process; after fork(), call accelq_open() again");
}
