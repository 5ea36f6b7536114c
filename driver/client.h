/* SPDX-License-Identifier: GPL-2.0-only */
/* An open file and the objects that its handles name. */
#ifndef ACCELQ_CLIENT_H
#define ACCELQ_CLIENT_H

#include <linux/fs.h>
#include <linux/xarray.h>

#include "device.h"

/**
 * struct accelq_client - an open file
 * @ref: held by the file and by each object
 * @adev: its device
 * @objects: by handle. A destroyed object keeps its number reserved until it is freed, so
 *	that a late job cannot write another binding's result.
 * @result_pages: the table that mmap() shows, by page offset; filled in by BIND
 * @lock: guards @done and each job's busy flag. Taken in the interrupt.
 * @done: jobs for poll() that have completed and were not yet taken
 * @wait: woken when @done grows
 * @id: names it in fdinfo and in trace events
 * @pid: the process that opened it, for trace events
 * @counters: in fdinfo, but for the time of jobs that have a core now
 * @uring_cmds: its io_uring requests in flight, on kernels that cannot cancel them
 * @uring_sweep: runs while there are any
 */
struct accelq_client {
	struct kref ref;
	struct accelq_device *adev;
	struct xarray objects;
	struct xarray result_pages;
	spinlock_t lock; /* see above */
	struct list_head done;
	wait_queue_head_t wait;
	u32 id;
	pid_t pid;
	struct accelq_counters counters;
	atomic_t uring_cmds;
	struct delayed_work uring_sweep;
};

struct accelq_object;

/**
 * struct accelq_object_type - a kind of object
 * @name: for messages
 * @close: optional; its handle is gone, or it never got one
 * @free: its last reference is gone too. May sleep. The caller frees the structure itself.
 */
struct accelq_object_type {
	const char *name;
	void (*close)(struct accelq_object *obj);
	void (*free)(struct accelq_object *obj);
};

/**
 * struct accelq_object - the first member of everything that has a handle
 * @ref: held by the handle, by other objects and by jobs in flight
 * @handle: its number
 * @type: its kind
 * @client: its owner
 * @work: frees it after a last put in atomic context
 * @rcu: look-ups take no lock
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

extern const struct file_operations accelq_fops;

struct accelq_client *accelq_client_create(struct accelq_device *adev);
void accelq_client_close(struct accelq_client *client);

void *accelq_object_create(struct accelq_client *client, const struct accelq_object_type *type,
			   size_t size, struct accelq_reason *why);
int accelq_object_finish(struct accelq_object *obj, int err);
int accelq_object_destroy(struct accelq_client *client, u32 handle);
void *accelq_object_get(struct accelq_client *client, u32 handle,
			const struct accelq_object_type *type, struct accelq_reason *why);
struct accelq_object *accelq_object_next(struct accelq_client *client, unsigned long *handle);
void accelq_object_put(struct accelq_object *obj);
void accelq_object_put_atomic(struct accelq_object *obj);

#endif /* ACCELQ_CLIENT_H */
