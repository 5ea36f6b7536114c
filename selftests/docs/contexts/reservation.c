// SPDX-License-Identifier: MIT
#include "context.h"

int main(void)
{
	struct accelq_device *device = open_device();
	struct accelq_model *model;
	struct accelq_job *job;

#include SAMPLE
	check_no_error();
	return accelq_job_run(job) || !accelq_model_info(model)->reservation.period_us;
}
