// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "selftests/libsched/jobs/app.h"

void app_must(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
}

void app_setting(const char *name, unsigned int value)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/misc/accelq0/%s", name);
	file = fopen(path, "w");
	if (!file || fprintf(file, "%u", value) < 0 || fclose(file))
		err(1, "%s", path);
}

uint64_t app_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

bool app_readable(int fd, int timeout_ms)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	int ret;

	do {
		ret = poll(&readable, 1, timeout_ms);
	} while (ret < 0 && errno == EINTR);
	return ret == 1;
}

int app_load(struct app *app, struct netgen_config config,
	     const struct accelq_model_options *options)
{
	struct accelq_device_info info;

	app_must(accelq_device_info(app->device, &info));
	config.fingerprint = info.fingerprint;
	config.duration_us = config.duration_us ?: 60;
	config.channels = 4;
	netgen_free(app->net);
	accelq_model_free(app->model);
	app->model = NULL;
	if (netgen_generate(&config, &app->net))
		errx(1, "cannot generate a network");
	return accelq_model_load_memory(app->device, app->net->xmodel, app->net->xmodel_size,
					options, &app->model);
}

const char *app_open(struct app *app, enum accelq_door door, bool needs_mock)
{
	struct accelq_device_options device = { .door = door };
	struct accelq_model_options model = { .max_call_us = 15 };
	int ret;

	*app = (struct app){ .board = board_open() };
	if (needs_mock && !app->board)
		return "needs root on the emulated board";

	ret = accelq_open(&device, &app->device);
	if (ret == -EOPNOTSUPP || (ret && !app->board))
		return accelq_error();

	app_must(ret);
	/* A held core is not to look hung. */
	if (app->board) {
		app_setting("timeout_ms", 60000);
		board_strict_priority(true);
	}
	app_must(app_load(app, (struct netgen_config){}, &model));
	return NULL;
}

void app_close(struct app *app)
{
	if (!app->device)
		return;

	if (app->board)
		board_hold(app->board, 0);
	while (app->num_jobs)
		accelq_job_free(app->jobs[--app->num_jobs]);
	accelq_model_free(app->model);
	netgen_free(app->net);
	accelq_close(app->device);
	if (!app->board)
		return;

	board_close(app->board);
	board_strict_priority(false);
	app_setting("timeout_ms", 500);
	app_setting("fence_timeout_ms", 10000);
	app_setting("call_limit_us", 2000);
}

struct accelq_job *app_job_on(struct app *app, struct accelq_queue *queue)
{
	const struct netgen_subgraph *first = app->net->subgraphs;
	struct accelq_job *job;

	if (app->num_jobs == APP_JOBS)
		errx(1, "too many jobs");

	app_must(accelq_job_create(app->model, queue, &job));
	for (unsigned int k = 0; k < first->nr_inputs; k++)
		app_must(accelq_tensor_write(accelq_job_input(job, k), first->inputs[k].data,
					     first->inputs[k].size));
	app->jobs[app->num_jobs++] = job;
	return job;
}

struct accelq_job *app_job(struct app *app, unsigned int priority, unsigned int cores)
{
	struct accelq_queue *queue;
	struct accelq_job *job;

	app_must(accelq_queue_create(app->device, priority, cores, &queue));
	job = app_job_on(app, queue);
	accelq_queue_free(queue);
	return job;
}

void app_disown(struct app *app, const struct accelq_job *job)
{
	for (unsigned int i = 0; i < app->num_jobs; i++)
		if (app->jobs[i] == job)
			app->jobs[i] = NULL;
}

bool app_right(struct app *app, struct accelq_job *job)
{
	const struct netgen_tensor *expected =
		app->net->subgraphs[app->net->nr_subgraphs - 1].outputs;
	struct accelq_tensor *output = accelq_job_output(job, 0);
	const struct accelq_tensor_info *info = accelq_tensor_info(output);
	void *data = accelq_tensor_data(output);
	float scale = ldexpf(1, -expected->fix_point);
	bool right = info->elements == expected->size;

	for (size_t i = 0; right && i < info->elements; i++)
		right = info->type == ACCELQ_FLOAT32 ?
				((float *)data)[i] == (float)expected->data[i] * scale :
				((int8_t *)data)[i] == expected->data[i];
	memset(data, 0, info->size);
	return right;
}
