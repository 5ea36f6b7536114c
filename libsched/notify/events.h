/* SPDX-License-Identifier: MIT */
/* Reporting a job's end through accelq_device_fd(). */
#ifndef LIBSCHED_NOTIFY_EVENTS_H
#define LIBSCHED_NOTIFY_EVENTS_H

#include "libsched/core/run.h"

/* A watch is a job's link to the event fd. */
struct watch;

/*
 * Makes a watch that reports @job, or returns NULL. If the job is a single @run, the driver
 * announces its end. Otherwise @run is NULL, and the end is announced by watch_post().
 */
struct watch *watch_create(struct accelq_device *device, struct accelq_job *job, struct run *run);

/* NULL is accepted. */
void watch_free(struct watch *watch);

/* Asks for the next end to be reported, and returns false if the device has no event fd. */
bool watch_arm(struct watch *watch);
void watch_disarm(struct watch *watch);

/* This is a submitter's last act, as another thread may then reap the job and release it. */
void watch_submitted(struct watch *watch);
void watch_post(struct watch *watch);

#endif
