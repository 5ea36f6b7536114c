// SPDX-License-Identifier: GPL-2.0-only
/* All objects get their handles here, and share one set of rules for their lifetime. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "driver/objects/client.h"
#include "driver/objects/results.h"

static atomic_t accelq_last_client_id;

struct accelq_client *accelq_client_create(struct accelq_device *adev)
{
	struct accelq_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;

	kref_init(&client->ref);
	client->adev = accelq_device_get(adev);
	xa_init_flags(&client->objects, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&client->result_pages, XA_FLAGS_ACCOUNT);
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->done);
	init_waitqueue_head(&client->wait);
	client->id = atomic_inc_return(&accelq_last_client_id);
	client->pid = task_tgid_nr(current);
	return client;
}

static void accelq_client_release(struct kref *ref)
{
	struct accelq_client *client = container_of(ref, struct accelq_client, ref);

	accelq_results_fini(&client->result_pages);
	xa_destroy(&client->objects);
	accelq_device_put(client->adev);
	kfree(client);
}

void accelq_client_put(struct accelq_client *client)
{
	kref_put(&client->ref, accelq_client_release);
}

/**
 * accelq_object_create() - make an object that no look-up finds until accelq_object_finish()
 * @client: This is the open file that owns the object.
 * @type: This is the kind of object. Its operations must cope with an object of which any part is
 *	still zero.
 * @size: This is the size of the structure, which starts with a struct accelq_object.
 * @why: This gets the cause of a failure.
 *
 * Return: the zeroed structure, or an error pointer.
 */
void *accelq_object_create(struct accelq_client *client, const struct accelq_object_type *type,
			   size_t size, struct accelq_reason *why)
{
	struct accelq_object *obj = kzalloc(size, GFP_KERNEL_ACCOUNT);
	int err;

	if (!obj)
		return ERR_PTR(-ENOMEM);

	err = xa_alloc(&client->objects, &obj->handle, NULL, XA_LIMIT(1, ACCELQ_MAX_HANDLES - 1),
		       GFP_KERNEL);
	if (err == -EBUSY)
		err = accelq_refuse(
			why, -ENOSPC,
			"this process has reached the limit of %u objects per open device; a job takes one, and one more for each of its buffers",
			ACCELQ_MAX_HANDLES - 1);
	if (err) {
		kfree(obj);
		return ERR_PTR(err);
	}

	refcount_set(&obj->ref, 1);
	obj->type = type;
	obj->client = client;
	kref_get(&client->ref);
	return obj;
}

/* Drops the reference of a handle that was removed, or that was never published. */
void accelq_object_close(struct accelq_object *obj)
{
	if (obj->type->close)
		obj->type->close(obj);
	accelq_object_put(obj);
}

/**
 * accelq_object_finish() - publish a new object, or undo it
 * @obj: This comes from accelq_object_create(), and the caller may not touch it afterwards.
 * @err: This is 0 if the object was set up, and otherwise the error.
 *
 * Return: its handle, or @err.
 */
int accelq_object_finish(struct accelq_object *obj, int err)
{
	u32 handle = obj->handle;

	if (err) {
		accelq_object_close(obj);
		return err;
	}
	/* The slot is reserved, so this allocates nothing. */
	xa_store(&obj->client->objects, handle, obj, GFP_KERNEL);
	return handle;
}

/* Hides an object from look-ups, and returns it for accelq_object_close(), or returns NULL. */
struct accelq_object *accelq_object_remove(struct accelq_client *client, u32 handle)
{
	struct accelq_object *obj;

	xa_lock(&client->objects);
	obj = xa_load(&client->objects, handle);
	/* In an allocating array, storing NULL leaves the index reserved. */
	if (obj)
		__xa_store(&client->objects, handle, NULL, GFP_NOWAIT);
	xa_unlock(&client->objects);
	return obj;
}

/* Returns the object with a reference, or NULL with the cause in @why, if that is given. */
void *accelq_object_get(struct accelq_client *client, u32 handle,
			const struct accelq_object_type *type, struct accelq_reason *why)
{
	struct accelq_object *obj;

	rcu_read_lock();
	obj = xa_load(&client->objects, handle);
	if (obj && (obj->type != type || !refcount_inc_not_zero(&obj->ref)))
		obj = NULL;
	rcu_read_unlock();

	if (!obj && why)
		accelq_refuse(why, -ENOENT, "%u is not the handle of a %s", handle, type->name);
	return obj;
}

/* Returns the first object from *@handle on, with a reference. */
struct accelq_object *accelq_object_next(struct accelq_client *client, unsigned long *handle)
{
	struct accelq_object *obj;

	rcu_read_lock();
	while ((obj = xa_find(&client->objects, handle, ULONG_MAX, XA_PRESENT)) &&
	       !refcount_inc_not_zero(&obj->ref))
		++*handle;
	rcu_read_unlock();
	return obj;
}

static void accelq_object_free(struct accelq_object *obj)
{
	struct accelq_client *client = obj->client;

	obj->type->free(obj);
	xa_erase(&client->objects, obj->handle);
	kfree_rcu(obj, rcu);
	accelq_client_put(client);
}

void accelq_object_put(struct accelq_object *obj)
{
	if (refcount_dec_and_test(&obj->ref))
		accelq_object_free(obj);
}

static void accelq_object_free_work(struct work_struct *work)
{
	accelq_object_free(container_of(work, struct accelq_object, work));
}

void accelq_object_put_atomic(struct accelq_object *obj)
{
	if (refcount_dec_and_test(&obj->ref)) {
		INIT_WORK(&obj->work, accelq_object_free_work);
		queue_work(accelq_wq, &obj->work);
	}
}
