// SPDX-License-Identifier: MIT
/*
 * One fd for an event loop. The driver reports the jobs that it ends, whichever door they came
 * by, and the threads of graphs' jobs report theirs.
 */
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "libsched/private.h"

TAILQ_HEAD(job_list, accelq_job);

/**
 * struct events - what accelq_device_fd() stands for
 * @lock: guards @ended and @jobs; held across nothing that blocks
 * @epoll: readable when the device or @signal is
 * @signal: an eventfd, readable while @ended is not empty
 * @ended: jobs that have ended and that the driver will not list
 * @jobs: those that it will, by binding
 */
struct events {
	pthread_mutex_t lock;
	int epoll;
	int signal;
	struct job_list ended;
	struct accelq_job *jobs[ACCELQ_MAX_HANDLES];
};

void events_free(struct events *events)
{
	if (!events)
		return;

	if (events->epoll >= 0)
		close(events->epoll);
	if (events->signal >= 0)
		close(events->signal);
	pthread_mutex_destroy(&events->lock);
	free(events);
}

static int events_create(struct accelq_device *device)
{
	struct events *events = calloc(1, sizeof(*events));
	struct epoll_event readable = { .events = EPOLLIN };
	int err;

	if (!events)
		return -ENOMEM;

	pthread_mutex_init(&events->lock, NULL);
	TAILQ_INIT(&events->ended);
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	events->signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (events->epoll >= 0 && events->signal >= 0 &&
	    !epoll_ctl(events->epoll, EPOLL_CTL_ADD, events->signal, &readable) &&
	    !epoll_ctl(events->epoll, EPOLL_CTL_ADD, device->fd, &readable)) {
		device->events = events;
		return 0;
	}

	err = -errno;
	events_free(events);
	return err;
}

int accelq_device_fd(struct accelq_device *device)
{
	int err;

	pthread_mutex_lock(&device->lock);
	err = device->events ? 0 : events_create(device);
	pthread_mutex_unlock(&device->lock);
	return err ? error_errno(err, "making the device's fd") : device->events->epoll;
}

static void unlist(struct events *events, struct accelq_job *job)
{
	eventfd_t count;

	if (!job->ended.tqe_prev)
		return;

	TAILQ_REMOVE(&events->ended, job, ended);
	job->ended.tqe_prev = NULL;
	if (TAILQ_EMPTY(&events->ended))
		eventfd_read(events->signal, &count);
}

static void list(struct events *events, struct accelq_job *job)
{
	TAILQ_INSERT_TAIL(&events->ended, job, ended);
	eventfd_write(events->signal, 1);
}

static void set_watch(struct accelq_job *job, enum watch watch)
{
	struct events *events = job->model->device->events;

	pthread_mutex_lock(&events->lock);
	job->polled = watch != WATCH_NONE;
	job->watch = watch;
	unlist(events, job);
	if (!job->run)
		events->jobs[job->desc.binding] = job->polled ? job : NULL;
	pthread_mutex_unlock(&events->lock);
}

/* The run that is about to be submitted is to be reported. */
void events_watch(struct accelq_job *job)
{
	job->desc.flags |= ACCELQ_JOB_POLL;
	set_watch(job, WATCH_SUBMITTING);
}

void events_forget(struct accelq_job *job)
{
	if (job->polled)
		set_watch(job, WATCH_NONE);
}

/* The submitter's last act: from here on, another thread may reap the job and release it. */
void events_submitted(struct accelq_job *job)
{
	struct events *events = job->model->device->events;

	pthread_mutex_lock(&events->lock);
	if (job->watch == WATCH_MISSED && job_result(job))
		list(events, job);
	job->watch = WATCH_SUBMITTED;
	pthread_mutex_unlock(&events->lock);
}

/* From the thread of a graph's job. */
void events_post(struct accelq_job *job)
{
	struct events *events = job->model->device->events;

	if (!(job->desc.flags & ACCELQ_JOB_POLL))
		return;

	pthread_mutex_lock(&events->lock);
	list(events, job);
	pthread_mutex_unlock(&events->lock);
}

/* The driver's list may name a binding for an earlier run, or for one that a wait has reported. */
static bool take(struct accelq_job *job)
{
	if (job->watch == WATCH_SUBMITTING)
		job->watch = WATCH_MISSED;
	if (job->watch != WATCH_SUBMITTED || (!job->run && !(job->in_flight && job_result(job))))
		return false;

	job->watch = WATCH_NONE;
	return true;
}

int accelq_device_reap(struct accelq_device *device, struct accelq_job **jobs, unsigned int max)
{
	struct events *events = device->events;
	uint32_t bindings[MAX_BATCH];
	struct accelq_reap_args args = { .bindings = (uintptr_t)bindings };
	unsigned int count = 0;
	int ret = 0;

	if (!events)
		return error_set(-EINVAL, "accelq_device_fd() has not been called");

	pthread_mutex_lock(&events->lock);
	while (count < max && !TAILQ_EMPTY(&events->ended)) {
		jobs[count] = TAILQ_FIRST(&events->ended);
		unlist(events, jobs[count]);
		count += take(jobs[count]);
	}
	while (count < max && ret == (int)args.count) {
		args.count = max - count < MAX_BATCH ? max - count : MAX_BATCH;
		ret = device_ioctl(device, ACCELQ_IOCTL_REAP, &args);
		for (int i = 0; i < ret; i++)
			if (events->jobs[bindings[i]] && take(events->jobs[bindings[i]]))
				jobs[count++] = events->jobs[bindings[i]];
	}
	pthread_mutex_unlock(&events->lock);
	return ret < 0 && !count ? error_errno(ret, "taking ended jobs") : (int)count;
}
