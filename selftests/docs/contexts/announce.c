// SPDX-License-Identifier: MIT
#include <time.h>
#include <unistd.h>

#include "context.h"

static void convert_frame(struct accelq_job *job)
{
	usleep(1000);
}

int main(void)
{
	struct accelq_model_options urgent = { .flags = ACCELQ_MODEL_PRIORITY, .priority = 255 };
	struct accelq_job *job = new_job(open_device(), "detector.xmodel", &urgent);
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	uint64_t now_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;

#include SAMPLE
	check_no_error();
}
