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

/**
 * struct events - guarded by the device's lock
 * @epoll: readable when the device or @signal is
 * @signal: an eventfd, readable while @ended is not empty
 * @ended: graphs' jobs that have ended
 * @jobs: the others, by binding
 */
struct events {
	int epoll;
	int signal;
	TAILQ_HEAD(, accelq_job) ended;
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
	free(events);
}

static int events_create(struct accelq_device *device)
{
	struct events *events = calloc(1, sizeof(*events));
	struct epoll_event readable = { .events = EPOLLIN };
	int err;

	if (!events)
		return -ENOMEM;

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

static void set_polled(struct accelq_job *job, bool polled)
{
	struct accelq_device *device = job->model->device;

	pthread_mutex_lock(&device->lock);
	job->polled = polled;
	if (job->run)
		unlist(device->events, job);
	else
		device->events->jobs[job->desc.binding] = polled ? job : NULL;
	pthread_mutex_unlock(&device->lock);
}

/* The run that is about to be submitted is to be reported. */
void events_watch(struct accelq_job *job)
{
	job->desc.flags |= ACCELQ_JOB_POLL;
	if (!job->polled || job->run)
		set_polled(job, true);
}

void events_forget(struct accelq_job *job)
{
	if (job->polled)
		set_polled(job, false);
}

/* From the thread of a graph's job. */
void events_post(struct accelq_job *job)
{
	struct accelq_device *device = job->model->device;

	pthread_mutex_lock(&device->lock);
	if (job->polled && !job->ended.tqe_prev) {
		TAILQ_INSERT_TAIL(&device->events->ended, job, ended);
		eventfd_write(device->events->signal, 1);
	}
	pthread_mutex_unlock(&device->lock);
}

/* The driver also lists every job of the ioctl door that no WAIT has taken. */
static bool reportable(const struct accelq_job *job)
{
	return job && job->in_flight && (job->desc.flags & ACCELQ_JOB_POLL) && job_result(job);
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

	pthread_mutex_lock(&device->lock);
	while (count < max && !TAILQ_EMPTY(&events->ended)) {
		jobs[count] = TAILQ_FIRST(&events->ended);
		unlist(events, jobs[count++]);
	}
	while (count < max && ret == (int)args.count) {
		args.count = max - count < MAX_BATCH ? max - count : MAX_BATCH;
		ret = device_ioctl(device, ACCELQ_IOCTL_REAP, &args);
		for (int i = 0; i < ret; i++)
			if (reportable(events->jobs[bindings[i]]))
				jobs[count++] = events->jobs[bindings[i]];
	}
	pthread_mutex_unlock(&device->lock);
	return ret < 0 && !count ? error_errno(ret, "taking ended jobs") : (int)count;
}
