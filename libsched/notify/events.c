// SPDX-License-Identifier: MIT
/*
 * This file gives an event loop one fd for all of a device's jobs. The driver lists the single runs
 * that end, and the library's threads list the graphs.
 */
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

#include "libsched/base/error.h"
#include "libsched/base/lock.h"
#include "libsched/notify/events.h"

enum watch_state {
	WATCH_IDLE, /* Nothing is left to report. */
	WATCH_SUBMITTING, /* The submitter still has the job. */
	WATCH_MISSED, /* The driver listed the job while the submitter still had it. */
	WATCH_SUBMITTED,
};

/**
 * struct watch - how one job is reported
 * @device: This is the job's device.
 * @job: This is the job that accelq_device_reap() gives to the user.
 * @run: This is the job's only run, or NULL for a graph.
 * @events: This points at the device's events while the watch is armed, and is otherwise NULL.
 * @handle: This is the index of the entry of &events.watches that may point here.
 * @state: This says how far the report has got. The events' lock guards it.
 * @link: This is in &events.ended, and the events' lock guards it.
 */
struct watch {
	struct accelq_device *device;
	struct accelq_job *job;
	struct run *run;
	struct events *events;
	uint32_t handle;
	enum watch_state state;

	TAILQ_ENTRY(watch) link;
};

TAILQ_HEAD(watch_list, watch);

/**
 * struct events - what accelq_device_fd() stands for
 * @extension: This ties the structure to the device.
 * @lock: This guards @ended and @watches. Submitters take it, so it is not held across a call to
 *	the driver.
 * @epoll: This is readable when the device or @signal is.
 * @signal: This eventfd is readable while @ended is not empty.
 * @ended: These jobs have ended, and the driver will not list them.
 * @watches: These are the jobs that the driver will list, indexed by handle.
 */
struct events {
	struct device_extension extension;
	pthread_mutex_t lock;
	int epoll;
	int signal;
	struct watch_list ended;
	struct watch *watches[ACCELQ_MAX_HANDLES];
};

static struct events *events_of(struct accelq_device *device)
{
	return (struct events *)device_extension(device);
}

static void events_free(struct device_extension *extension)
{
	struct events *events = (struct events *)extension;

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
	int err = 0;

	if (!events)
		return -ENOMEM;

	events->extension.free = events_free;
	lock_init(&events->lock);
	TAILQ_INIT(&events->ended);
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	events->signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (events->epoll < 0 || events->signal < 0 ||
	    epoll_ctl(events->epoll, EPOLL_CTL_ADD, events->signal, &readable) ||
	    epoll_ctl(events->epoll, EPOLL_CTL_ADD, device_file(device), &readable))
		err = -errno;
	if (err || device_extend(device, &events->extension) != &events->extension)
		events_free(&events->extension);
	return err;
}

int accelq_device_fd(struct accelq_device *device)
{
	int err = device_check_owner(device);

	if (err)
		return err;

	err = events_of(device) ? 0 : events_create(device);
	return err ? error_errno(err, "cannot create the device's file descriptor for polling") :
		     events_of(device)->epoll;
}

struct watch *watch_create(struct accelq_device *device, struct accelq_job *job, struct run *run)
{
	struct watch *watch = malloc(sizeof(*watch));

	if (watch)
		*watch = (struct watch){ .device = device, .job = job, .run = run };
	return watch;
}

void watch_free(struct watch *watch)
{
	if (watch)
		watch_disarm(watch);
	free(watch);
}

static void list(struct events *events, struct watch *watch)
{
	TAILQ_INSERT_TAIL(&events->ended, watch, link);
	eventfd_write(events->signal, 1);
}

static void unlist(struct events *events, struct watch *watch)
{
	eventfd_t count;

	if (!watch->link.tqe_prev)
		return;

	TAILQ_REMOVE(&events->ended, watch, link);
	watch->link.tqe_prev = NULL;
	if (TAILQ_EMPTY(&events->ended))
		eventfd_read(events->signal, &count);
}

/* An import gives a run a new handle, and another run may have got the old one since. */
static void forget(struct events *events, struct watch *watch)
{
	unlist(events, watch);
	if (events->watches[watch->handle] == watch)
		events->watches[watch->handle] = NULL;
	watch->state = WATCH_IDLE;
}

bool watch_arm(struct watch *watch)
{
	struct events *events = events_of(watch->device);

	if (!events)
		return false;

	pthread_mutex_lock(&events->lock);
	forget(events, watch);
	watch->events = events;
	watch->state = WATCH_SUBMITTING;
	if (watch->run) {
		watch->handle = run_handle(watch->run);
		events->watches[watch->handle] = watch;
	}
	pthread_mutex_unlock(&events->lock);
	return true;
}

void watch_disarm(struct watch *watch)
{
	struct events *events = watch->events;

	if (!events)
		return;

	pthread_mutex_lock(&events->lock);
	forget(events, watch);
	watch->events = NULL;
	pthread_mutex_unlock(&events->lock);
}

void watch_submitted(struct watch *watch)
{
	struct events *events = watch->events;

	if (!events)
		return;

	pthread_mutex_lock(&events->lock);
	if (watch->state == WATCH_MISSED && run_is_ready(watch->run))
		list(events, watch);
	watch->state = WATCH_SUBMITTED;
	pthread_mutex_unlock(&events->lock);
}

void watch_post(struct watch *watch)
{
	struct events *events = watch->events;

	if (!events)
		return;

	pthread_mutex_lock(&events->lock);
	list(events, watch);
	pthread_mutex_unlock(&events->lock);
}

/* The driver may list a handle for an earlier run, or for one that a wait has reported. */
static bool take(struct watch *watch)
{
	if (watch->state == WATCH_SUBMITTING)
		watch->state = WATCH_MISSED;
	if (watch->state != WATCH_SUBMITTED || (watch->run && !run_is_ready(watch->run)))
		return false;

	watch->state = WATCH_IDLE;
	return true;
}

int accelq_device_reap(struct accelq_device *device, struct accelq_job **jobs, unsigned int max)
{
	struct events *events = events_of(device);
	unsigned int count = 0, asked = 0;
	uint32_t handles[MAX_BATCH];
	struct watch *watch;
	int ret = device_check_owner(device);

	if (ret)
		return ret;
	if (!events)
		return error_set(
			-EINVAL,
			"accelq_device_fd() has not been called; call it before submitting the jobs");

	pthread_mutex_lock(&events->lock);
	while (count < max && (watch = TAILQ_FIRST(&events->ended))) {
		unlist(events, watch);
		if (take(watch))
			jobs[count++] = watch->job;
	}
	pthread_mutex_unlock(&events->lock);

	while (count < max && ret == (int)asked) {
		asked = max - count < MAX_BATCH ? max - count : MAX_BATCH;
		ret = device_reap(device, handles, asked);
		pthread_mutex_lock(&events->lock);
		for (int i = 0; i < ret; i++) {
			watch = events->watches[handles[i]];
			if (watch && take(watch))
				jobs[count++] = watch->job;
		}
		pthread_mutex_unlock(&events->lock);
	}
	return ret < 0 && !count ? error_errno(ret, "cannot collect the jobs that have ended") :
				   (int)count;
}
