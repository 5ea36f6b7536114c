/* SPDX-License-Identifier: GPL-2.0-only */
/* A client is an open file, which owns the objects that its handles name. */
#ifndef ACCELQ_CLIENT_H
#define ACCELQ_CLIENT_H

#include <linux/fs.h>
#include <linux/xarray.h>

#include "driver/base/device.h"

/**
 * struct accelq_client - an open file
 * @ref: The file and each of its objects hold a reference.
 * @adev: This is the device that was opened.
 * @objects: This maps handles to objects. A destroyed object keeps its number reserved until it is
 *	freed, so that a late job cannot write another binding's result.
 * @result_pages: These pages, indexed by their offset, are the table that mmap() shows. BIND adds
 *	them as they are needed.
 * @lock: This guards @done and each job's busy flag. The interrupt handler takes it.
 * @done: This lists the completed jobs that poll() reports, until the client takes them.
 * @wait: This is woken when @done grows.
 * @id: This names the file in fdinfo and in trace events.
 * @pid: Trace events name this process, which opened the file.
 * @opener: This is the same process for any PID namespace. It is valid while the file is open.
 * @uid: That process had this effective user ID.
 * @promised_stubs: ACCELQ_IOCTL_INFO has told this file that its calls may have stubs.
 * @counters: These appear in fdinfo. They leave out the time of jobs that have a core now.
 * @awaited_place: This is the latest place at which another process has had to wait for a blocked
 *	job of this file. accelq_device.lock guards this and @stalled.
 * @stalled: A held job has run out of time, and the file has not taken or joined a place since.
 * @uring_cmds: This counts io_uring requests in flight, on kernels that cannot cancel them.
 * @uring_sweep: This looks for abandoned requests while @uring_cmds is not zero.
 */
struct accelq_client {
	struct kref ref;
	struct accelq_device *adev;
	struct xarray objects;
	struct xarray result_pages;
	spinlock_t lock; /* It guards what the description of @lock lists. */
	struct list_head done;
	wait_queue_head_t wait;
	u32 id;
	pid_t pid;
	bool promised_stubs;
	struct pid *opener;
	kuid_t uid;
	struct accelq_counters counters;
	u64 awaited_place;
	bool stalled;
	atomic_t uring_cmds;
	struct delayed_work uring_sweep;
};

struct accelq_object;

/**
 * struct accelq_object_type - a kind of object
 * @name: Messages call the object by this name.
 * @close: This optional operation runs when the handle is gone, or if the object never got one.
 * @free: This runs after the last reference is gone, and may sleep. The caller frees the structure
 *	itself.
 */
struct accelq_object_type {
	const char *name;
	void (*close)(struct accelq_object *obj);
	void (*free)(struct accelq_object *obj);
};

/**
 * struct accelq_object - the first member of everything that has a handle
 * @ref: The handle, other objects and jobs in flight each hold a reference.
 * @handle: The client knows the object by this number.
 * @type: This tells what kind of object it is.
 * @client: This open file owns the object.
 * @work: This frees the object after a last put in atomic context.
 * @rcu: The structure is freed after a grace period, because look-ups take no lock.
 */
struct accelq_object {
	refcount_t ref;
	u32 handle;
	const struct accelq_object_type *type;
	struct accelq_client *client;
	union {
		struct work_struct work;
		struct rcu_head rcu;
	};
};

struct accelq_client *accelq_client_create(struct accelq_device *adev);
void accelq_client_put(struct accelq_client *client);

void *accelq_object_create(struct accelq_client *client, const struct accelq_object_type *type,
			   size_t size, struct accelq_reason *why);
int accelq_object_finish(struct accelq_object *obj, int err);
struct accelq_object *accelq_object_remove(struct accelq_client *client, u32 handle);
void accelq_object_close(struct accelq_object *obj);
void *accelq_object_get(struct accelq_client *client, u32 handle,
			const struct accelq_object_type *type, struct accelq_reason *why);
struct accelq_object *accelq_object_next(struct accelq_client *client, unsigned long *handle);
void accelq_object_put(struct accelq_object *obj);
void accelq_object_put_atomic(struct accelq_object *obj);

#endif /* ACCELQ_CLIENT_H */
