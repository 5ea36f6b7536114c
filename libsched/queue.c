// SPDX-License-Identifier: MIT
/* Queues, and the workspace that a model has in each while it has jobs there. */
#include <stdlib.h>

#include "libsched/defaults.h"
#include "libsched/private.h"

struct workspace {
	struct workspace *next;
	const struct accelq_model *model;
	unsigned int jobs;
	uint32_t handle;
};

int accelq_queue_create(struct accelq_device *device, unsigned int priority, unsigned int cores,
			struct accelq_queue **queue)
{
	struct accelq_queue_args args = { .priority = priority, .cores = cores };
	struct accelq_queue *opened = calloc(1, sizeof(*opened));
	int ret;

	if (!opened)
		return error_errno(-ENOMEM, "opening a queue");

	ret = device_create(device, ACCELQ_IOCTL_QUEUE, &args);
	if (ret < 0) {
		free(opened);
		return ret;
	}

	opened->refs = 1;
	opened->device = device;
	opened->handle = ret;
	opened->priority = priority;
	opened->cores = cores;
	device->refs++;
	*queue = opened;
	return 0;
}

/* The link that points at a device's default queue of this kind, or the list's end. */
static struct accelq_queue **find_default(struct accelq_device *device, unsigned int priority,
					  unsigned int cores)
{
	struct accelq_queue **link = &device->default_queues;

	while (*link && ((*link)->priority != priority || (*link)->cores != cores))
		link = &(*link)->next_default;
	return link;
}

void accelq_queue_free(struct accelq_queue *queue)
{
	struct accelq_device *device;
	struct accelq_queue **link;
	bool last;

	if (!queue)
		return;

	device = queue->device;
	pthread_mutex_lock(&device->lock);
	last = !--queue->refs;
	link = find_default(device, queue->priority, queue->cores);
	if (last && *link == queue)
		*link = queue->next_default;
	pthread_mutex_unlock(&device->lock);
	if (!last)
		return;

	device_destroy(device, queue->handle);
	free(queue);
	accelq_close(device);
}

/* The link that points at a model's workspace, or the list's end. */
static struct workspace **find_workspace(struct accelq_queue *queue,
					 const struct accelq_model *model)
{
	struct workspace **link = &queue->workspaces;

	while (*link && (*link)->model != model)
		link = &(*link)->next;
	return link;
}

static int get_workspace(struct accelq_queue *queue, const struct accelq_model *model)
{
	struct accelq_reserve_args args = { .queue = queue->handle, .program = model->program };
	struct workspace **link = find_workspace(queue, model);
	struct workspace *workspace = *link;
	int ret;

	if (workspace) {
		workspace->jobs++;
		return 0;
	}

	workspace = malloc(sizeof(*workspace));
	if (!workspace)
		return error_errno(-ENOMEM, "reserving a workspace");

	ret = device_create(queue->device, ACCELQ_IOCTL_RESERVE, &args);
	if (ret < 0) {
		free(workspace);
		return error_set(ret, "reserving a workspace: %s", error_get());
	}
	*workspace = (struct workspace){ .model = model, .jobs = 1, .handle = ret };
	*link = workspace;
	return 0;
}

/* The program asked for none of this, so a refusal names the variable, and a signal is no error. */
static int open_default(struct accelq_model *model, struct accelq_queue **queue)
{
	int err;

	do {
		err = accelq_queue_create(model->device, model->info.priority, model->info.cores,
					  queue);
	} while (err == -EINTR);

	if (err != -EPERM && err != -EINVAL)
		return err;
	return error_set(err, "%s: %s",
			 setting_variable(err == -EPERM ? SETTING_PRIORITY : SETTING_CORES),
			 error_get());
}

static int get_default(struct accelq_model *model, struct accelq_queue **queue)
{
	struct accelq_queue **link =
		find_default(model->device, model->info.priority, model->info.cores);
	int err = 0;

	if (*link)
		(*link)->refs++;
	else
		err = open_default(model, link);
	*queue = *link;

	/* While it is closed other jobs run uncut, and opening it again would wait for them. */
	if (*queue && !model->kept_queue && model->info.priority >= ACCELQ_PRIORITY_URGENT) {
		model->kept_queue = *queue;
		model->kept_queue->refs++;
	}
	return err;
}

/* Makes room for one more job of @model in @queue; if that is NULL, in the model's default. */
int queue_join(struct accelq_model *model, struct accelq_queue **queue)
{
	struct accelq_device *device = model->device;
	struct accelq_queue *joined = *queue;
	int err = 0;

	pthread_mutex_lock(&device->lock);
	if (joined)
		joined->refs++;
	else
		err = get_default(model, &joined);
	/* A graph's stages have their own. */
	if (joined && model->program)
		err = get_workspace(joined, model);
	pthread_mutex_unlock(&device->lock);

	if (err) {
		accelq_queue_free(joined);
		joined = NULL;
	}
	*queue = joined;
	return err;
}

void queue_leave(struct accelq_model *model, struct accelq_queue *queue)
{
	struct workspace **link, *workspace;

	pthread_mutex_lock(&queue->device->lock);
	link = find_workspace(queue, model);
	workspace = *link;
	if (workspace && !--workspace->jobs) {
		*link = workspace->next;
		device_destroy(queue->device, workspace->handle);
		free(workspace);
	}
	pthread_mutex_unlock(&queue->device->lock);
	accelq_queue_free(queue);
}
