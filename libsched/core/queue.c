// SPDX-License-Identifier: MIT
/* Queues, and the workspace that a program has in each queue while it has runs there. */
#include <stdlib.h>

#include "libsched/core/internal.h"

struct workspace {
	struct workspace *next;
	const struct program *program;
	unsigned int runs;
	uint32_t handle;
};

/* The device's lock guards @refs, @next_shared and @workspaces. */
struct accelq_queue {
	unsigned int refs;
	struct accelq_device *device;
	uint32_t handle;
	unsigned int priority, cores;
	struct accelq_reservation reservation;
	atomic_uint runs;
	struct accelq_queue *next_shared;
	struct workspace *workspaces;
};

static int create(struct accelq_device *device, struct accelq_queue_args args,
		  struct accelq_queue **queue)
{
	int ret = device_check_owner(device);
	struct accelq_queue *opened;

	if (ret)
		return ret;

	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return error_errno(-ENOMEM, "cannot create a queue");

	ret = device_create(device, ACCELQ_IOCTL_QUEUE, &args);
	if (ret < 0) {
		free(opened);
		return ret;
	}

	opened->refs = 1;
	opened->device = device_get(device);
	opened->handle = ret;
	opened->priority = args.priority;
	opened->cores = args.cores;
	opened->reservation =
		(struct accelq_reservation){ args.period_us, args.deadline_us, args.budget_us };
	*queue = opened;
	return 0;
}

int accelq_queue_create(struct accelq_device *device, unsigned int priority, unsigned int cores,
			struct accelq_queue **queue)
{
	return create(device, (struct accelq_queue_args){ .priority = priority, .cores = cores },
		      queue);
}

int queue_create_reserved(const struct program *const *programs, size_t num_programs,
			  unsigned int priority, unsigned int cores,
			  const struct accelq_reservation *reservation, struct accelq_queue **queue)
{
	uint32_t *handles = calloc(num_programs, sizeof(*handles));
	struct accelq_queue_args args = { .priority = priority,
					  .cores = cores,
					  .period_us = reservation->period_us,
					  .deadline_us = reservation->deadline_us,
					  .budget_us = reservation->budget_us,
					  .num_programs = num_programs,
					  .programs = (uintptr_t)handles };
	int err;

	if (!handles)
		return error_errno(-ENOMEM, "cannot create a queue");

	for (size_t i = 0; i < num_programs; i++)
		handles[i] = programs[i]->handle;
	err = create(programs[0]->device, args, queue);
	free(handles);
	return err;
}

const struct accelq_reservation *accelq_queue_reservation(const struct accelq_queue *queue)
{
	return queue->reservation.period_us ? &queue->reservation : NULL;
}

/* Only if the queue has no other run can the caller speak for all of it. */
int queue_announce(struct accelq_queue *queue, uint64_t submit_ns)
{
	struct accelq_announce_args args = { .queue = queue->handle,
					     .flags = queue->runs == 1 ? ACCELQ_ANNOUNCE_QUIET : 0,
					     .submit_ns = submit_ns };
	int err = 0;

	if (queue->priority >= ACCELQ_PRIORITY_URGENT || queue->reservation.period_us)
		err = device_ioctl(queue->device, ACCELQ_IOCTL_ANNOUNCE, &args);
	return err ? error_errno(err, "cannot announce the job") : 0;
}

/* Returns the link that points at the shared queue of this kind, or else the list's end. */
static struct accelq_queue **find_shared(struct accelq_device *device, unsigned int priority,
					 unsigned int cores)
{
	struct accelq_queue **link = &device->shared_queues;

	while (*link && ((*link)->priority != priority || (*link)->cores != cores))
		link = &(*link)->next_shared;
	return link;
}

int queue_get_shared(struct accelq_device *device, unsigned int priority, unsigned int cores,
		     struct accelq_queue **queue)
{
	struct accelq_queue **link;
	int err = 0;

	pthread_mutex_lock(&device->lock);
	link = find_shared(device, priority, cores);
	if (*link)
		(*link)->refs++;
	else
		err = accelq_queue_create(device, priority, cores, link);
	*queue = *link;
	pthread_mutex_unlock(&device->lock);
	return err;
}

struct accelq_queue *queue_get(struct accelq_queue *queue)
{
	pthread_mutex_lock(&queue->device->lock);
	queue->refs++;
	pthread_mutex_unlock(&queue->device->lock);
	return queue;
}

struct accelq_device *queue_device(const struct accelq_queue *queue)
{
	return queue->device;
}

unsigned int queue_priority(const struct accelq_queue *queue)
{
	return queue->priority;
}

uint32_t queue_handle(const struct accelq_queue *queue)
{
	return queue->handle;
}

void accelq_queue_free(struct accelq_queue *queue)
{
	struct accelq_device *device;
	struct accelq_queue **link;
	bool last;

	if (!queue || queue->device->inherited)
		return;

	device = queue->device;
	pthread_mutex_lock(&device->lock);
	last = !--queue->refs;
	link = find_shared(device, queue->priority, queue->cores);
	if (last && *link == queue)
		*link = queue->next_shared;
	pthread_mutex_unlock(&device->lock);
	if (!last)
		return;

	device_destroy(device, queue->handle);
	free(queue);
	accelq_close(device);
}

/* Returns the link that points at a program's workspace, or else the list's end. */
static struct workspace **find_workspace(struct accelq_queue *queue, const struct program *program)
{
	struct workspace **link = &queue->workspaces;

	while (*link && (*link)->program != program)
		link = &(*link)->next;
	return link;
}

static int get_workspace(struct accelq_queue *queue, const struct program *program)
{
	struct accelq_reserve_args args = { .queue = queue->handle, .program = program->handle };
	struct workspace **link = find_workspace(queue, program);
	struct workspace *workspace = *link;
	int ret;

	if (workspace) {
		workspace->runs++;
		return 0;
	}

	workspace = malloc(sizeof(*workspace));
	if (!workspace)
		return error_errno(-ENOMEM, "cannot allocate the model's workspace");

	ret = device_create(queue->device, ACCELQ_IOCTL_RESERVE, &args);
	if (ret < 0) {
		free(workspace);
		return error_set(ret, "cannot allocate the model's workspace: %s", error_get());
	}
	*workspace = (struct workspace){ .program = program, .runs = 1, .handle = ret };
	*link = workspace;
	return 0;
}

/* Makes room in the queue for one more run of @program, and takes a reference to the queue. */
int queue_join(struct accelq_queue *queue, const struct program *program)
{
	int err;

	pthread_mutex_lock(&queue->device->lock);
	err = get_workspace(queue, program);
	if (!err) {
		queue->refs++;
		queue->runs++;
	}
	pthread_mutex_unlock(&queue->device->lock);
	return err;
}

void queue_leave(struct accelq_queue *queue, const struct program *program)
{
	struct workspace **link, *workspace;

	pthread_mutex_lock(&queue->device->lock);
	queue->runs--;
	link = find_workspace(queue, program);
	workspace = *link;
	if (workspace && !--workspace->runs) {
		*link = workspace->next;
		device_destroy(queue->device, workspace->handle);
		free(workspace);
	}
	pthread_mutex_unlock(&queue->device->lock);
	accelq_queue_free(queue);
}
