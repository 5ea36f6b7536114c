// SPDX-License-Identifier: GPL-2.0-only
/* accelq as a contender, by its public library. */
#include <err.h>
#include <stdlib.h>

#include "bench.h"

static struct accelq_device *device;
static struct accelq_queue *queue;
static struct accelq_model *model; /* the last that was loaded */
static struct accelq_job **jobs;
static unsigned int num_jobs, model_jobs;

int check(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
	return ret;
}

struct accelq_device *open_device(void)
{
	struct accelq_device_options options = {
		.door = contender == &uring_contender ? ACCELQ_DOOR_URING : ACCELQ_DOOR_IOCTL,
	};
	struct accelq_device *opened;

	check(accelq_open(&options, &opened));
	return opened;
}

/* What a parent had opened is left alone. */
static void open_queue(unsigned int priority, unsigned int cores)
{
	num_jobs = 0;
	device = open_device();
	check(accelq_queue_create(device, priority, cores, &queue));
}

static void load(const struct network *network, unsigned int call_us, unsigned int count)
{
	struct accelq_model_options options = { .subgraph = network->subgraph,
						.max_call_us = call_us };

	check(accelq_model_load(device, network->path, &options, &model));
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers */
	jobs = reallocarray(jobs, num_jobs + count + 1, sizeof(*jobs));
	if (!jobs)
		err(1, "listing jobs");
	model_jobs = count;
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

void reserve_jobs(const struct accelq_reservation *reservation)
{
	struct accelq_queue *reserved = NULL;

	if (reservation)
		check(accelq_queue_reserve(model, reservation, &reserved));
	for (unsigned int job = num_jobs - model_jobs; job < num_jobs; job++) {
		accelq_job_free(jobs[job]);
		check(accelq_job_create(model, reserved ?: queue, &jobs[job]));
	}
	accelq_queue_free(reserved);
}

void announce_job(unsigned int job, uint64_t submit_ns)
{
	check(accelq_job_announce(jobs[job], submit_ns));
}

void touch_tensors(unsigned int job)
{
	struct accelq_tensor *tensor;

	for (unsigned int i = 0; (tensor = accelq_job_input(jobs[job], i)); i++)
		check(accelq_tensor_data(tensor) ? 0 : -1);
	for (unsigned int i = 0; (tensor = accelq_job_output(jobs[job], i)); i++)
		check(accelq_tensor_data(tensor) ? 0 : -1);
}

const struct contender uring_contender = { "uring", open_queue, load, submit, wait_all, run };
const struct contender ioctl_contender = { "ioctl", open_queue, load, submit, wait_all, run };

bool is_accelq(const struct contender *which)
{
	return which == &uring_contender || which == &ioctl_contender;
}
