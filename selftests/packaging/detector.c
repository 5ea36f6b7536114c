// SPDX-License-Identifier: MIT
/*
 * The program that selftests/packaging/services starts. It runs one job, says so, and keeps the
 * device open until it is stopped, so that the test can read the driver's account of it.
 */
#include <accelq.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	struct accelq_device_info info;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;

	if (accelq_open(NULL, &device) || accelq_device_info(device, &info) ||
	    accelq_model_load(device, "/usr/local/share/detector.xmodel", NULL, &model) ||
	    accelq_job_create(model, NULL, &job) || accelq_job_run(job))
		errx(1, "%s", accelq_error());

	printf("ran a job through %s\n", info.door == ACCELQ_DOOR_URING ? "io_uring" : "the ioctl");
	fflush(stdout);
	return pause();
}
