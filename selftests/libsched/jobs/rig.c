// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "selftests/libsched/jobs/rig.h"

void rig_must(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
}

void rig_setting(const char *name, unsigned int value)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/misc/accelq0/%s", name);
	file = fopen(path, "w");
	if (!file || fprintf(file, "%u", value) < 0 || fclose(file))
		err(1, "%s", path);
}

uint64_t rig_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

bool rig_readable(int fd, int timeout_ms)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	int ret;

	do {
		ret = poll(&readable, 1, timeout_ms);
	} while (ret < 0 && errno == EINTR);
	return ret == 1;
}

int rig_load(struct rig *rig, struct netgen_config config,
	     const struct accelq_model_options *options)
{
	struct accelq_device_info info;

	rig_must(accelq_device_info(rig->device, &info));
	config.fingerprint = info.fingerprint;
	config.duration_us = config.duration_us ?: 60;
	config.channels = 4;
	netgen_free(rig->net);
	accelq_model_free(rig->model);
	rig->model = NULL;
	if (netgen_generate(&config, &rig->net))
		errx(1, "cannot generate a network");
	return accelq_model_load_memory(rig->device, rig->net->xmodel, rig->net->xmodel_size,
					options, &rig->model);
}

const char *rig_open(struct rig *rig, enum accelq_door door, bool needs_mock)
{
	struct accelq_device_options device = { .door = door };
	struct accelq_model_options model = { .max_call_us = 15 };
	int ret;

	*rig = (struct rig){ .board = board_open() };
	if (needs_mock && !rig->board)
		return "needs root on the emulated board";

	ret = accelq_open(&device, &rig->device);
	if (ret == -EOPNOTSUPP || (ret && !rig->board))
		return accelq_error();

	rig_must(ret);
	/* A held core is not to look hung. */
	if (rig->board)
		rig_setting("timeout_ms", 60000);
	rig_must(rig_load(rig, (struct netgen_config){}, &model));
	return NULL;
}

void rig_close(struct rig *rig)
{
	if (!rig->device)
		return;

	if (rig->board)
		board_hold(rig->board, 0);
	while (rig->num_jobs)
		accelq_job_free(rig->jobs[--rig->num_jobs]);
	accelq_model_free(rig->model);
	netgen_free(rig->net);
	accelq_close(rig->device);
	if (!rig->board)
		return;

	board_close(rig->board);
	rig_setting("timeout_ms", 500);
	rig_setting("fence_timeout_ms", 10000);
	rig_setting("call_limit_us", 2000);
}

struct accelq_job *rig_job(struct rig *rig, unsigned int priority, unsigned int cores)
{
	const struct netgen_subgraph *first = rig->net->subgraphs;
	struct accelq_queue *queue;
	struct accelq_job *job;

	if (rig->num_jobs == RIG_JOBS)
		errx(1, "too many jobs");

	rig_must(accelq_queue_create(rig->device, priority, cores, &queue));
	rig_must(accelq_job_create(rig->model, queue, &job));
	accelq_queue_free(queue);
	for (unsigned int k = 0; k < first->nr_inputs; k++)
		rig_must(accelq_tensor_write(accelq_job_input(job, k), first->inputs[k].data,
					     first->inputs[k].size));
	rig->jobs[rig->num_jobs++] = job;
	return job;
}

void rig_disown(struct rig *rig, const struct accelq_job *job)
{
	for (unsigned int i = 0; i < rig->num_jobs; i++)
		if (rig->jobs[i] == job)
			rig->jobs[i] = NULL;
}

bool rig_right(struct rig *rig, struct accelq_job *job)
{
	const struct netgen_tensor *expected =
		rig->net->subgraphs[rig->net->nr_subgraphs - 1].outputs;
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
