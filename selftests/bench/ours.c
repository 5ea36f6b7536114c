// SPDX-License-Identifier: GPL-2.0-only
/* accelq as a contender, by its public library. */
#include <err.h>
#include <stdlib.h>

#include "bench.h"

static struct accelq_device *device;
static struct accelq_queue *queue;
static struct accelq_job **jobs;
static unsigned int num_jobs;

static void check(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
}

/* What a parent had opened is left alone. */
static void open_queue(enum accelq_door door, unsigned int priority, unsigned int cores)
{
	struct accelq_device_options options = { .door = door };

	num_jobs = 0;
	check(accelq_open(&options, &device));
	check(accelq_queue_create(device, priority, cores, &queue));
}

static void open_uring(unsigned int priority, unsigned int cores)
{
	open_queue(ACCELQ_DOOR_URING, priority, cores);
}

static void open_ioctl(unsigned int priority, unsigned int cores)
{
	open_queue(ACCELQ_DOOR_IOCTL, priority, cores);
}

static void load(const struct network *network, unsigned int call_us, unsigned int count)
{
	struct accelq_model_options options = { .subgraph = network->subgraph,
						.max_call_us = call_us };
	struct accelq_model *model;

	check(accelq_model_load(device, network->path, &options, &model));
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers */
	jobs = reallocarray(jobs, num_jobs + count + 1, sizeof(*jobs));
	if (!jobs)
		err(1, "listing jobs");
	while (count--)
		check(accelq_job_create(model, queue, &jobs[num_jobs++]));
}

static void submit(unsigned int first, unsigned int count)
{
	check(accelq_job_submit_many(jobs + first, count));
}

static void wait_all(unsigned int first, unsigned int count)
{
	check(accelq_job_wait_all(jobs + first, count, ACCELQ_FOREVER));
}

static void run(unsigned int job)
{
	check(accelq_job_run(jobs[job]));
}

void touch_tensors(unsigned int job)
{
	struct accelq_tensor *tensor;

	for (unsigned int i = 0; (tensor = accelq_job_input(jobs[job], i)); i++)
		check(accelq_tensor_data(tensor) ? 0 : -1);
	for (unsigned int i = 0; (tensor = accelq_job_output(jobs[job], i)); i++)
		check(accelq_tensor_data(tensor) ? 0 : -1);
}

const struct contender uring_contender = { "uring", open_uring, load, submit, wait_all, run };
const struct contender ioctl_contender = { "ioctl", open_ioctl, load, submit, wait_all, run };
