/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The test itself as an application of the library, with an open device and a generated network.
 * Anything that goes wrong here is fatal.
 */
#ifndef SELFTESTS_APP_H
#define SELFTESTS_APP_H

#include <accelq.h>

#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/netgen.h"

#define APP_JOBS 16
#define MS 1000000LL

struct app {
	struct board *board; /* NULL on a real board */
	struct accelq_device *device;
	struct netgen_model *net;
	struct accelq_model *model;
	struct accelq_job *jobs[APP_JOBS];
	unsigned int num_jobs;
};

/* Returns NULL, or a reason to skip the test. A real board's settings are left alone. */
const char *app_open(struct app *app, enum accelq_door door, bool needs_mock);
void app_close(struct app *app);

void app_must(int ret);
void app_setting(const char *name, unsigned int value);
uint64_t app_now(void);
bool app_readable(int fd, int timeout_ms);

/* Replaces the network and its model, and returns the result of the load. */
int app_load(struct app *app, struct netgen_config config,
	     const struct accelq_model_options *options);

/* A job in a queue of its own, with its inputs filled in. app_close() frees it. */
struct accelq_job *app_job(struct app *app, unsigned int priority, unsigned int cores);
struct accelq_job *app_job_on(struct app *app, struct accelq_queue *queue);

/* Takes a job off the app's hands. */
void app_disown(struct app *app, const struct accelq_job *job);

/* Whether the outputs are those of the network's reference; wipes them for the next run. */
bool app_right(struct app *app, struct accelq_job *job);

#endif
