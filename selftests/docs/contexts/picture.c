// SPDX-License-Identifier: MIT
#include <accelq_image.h>

#include "context.h"

int main(void)
{
	static uint8_t data[1920 * 1080 * 3 / 2];
	struct accelq_job *job = new_job(open_device(), "detector.xmodel", NULL);
	struct accelq_tensor *input = accelq_job_input(job, 0);
	struct accelq_norm norm = { .channels = 1, .scale = { 1.0f / 255 } };

#include SAMPLE
	check_no_error();
	return !(at.scale_x > 0);
}
