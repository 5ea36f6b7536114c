// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "context.h"

int main(void)
{
	struct accelq_device *device = open_device();
	struct accelq_model_options next = { .subgraph = 1 };
	struct accelq_job *camera = new_job(device, "detector.xmodel", NULL);
	struct accelq_job *first = new_job(device, "lidar.xmodel", NULL);
	struct accelq_job *second = new_job(device, "lidar.xmodel", &next);
	int frame_ready;

	accelq_job_submit_fenced(camera, NULL, 0, &frame_ready);
#include SAMPLE
	accelq_job_wait(second, ACCELQ_FOREVER);
	check_no_error();
}
