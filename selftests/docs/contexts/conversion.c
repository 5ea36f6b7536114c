// SPDX-License-Identifier: MIT
#include <accelq_convert.h>
#include <stdlib.h>

#include "context.h"

int main(void)
{
	struct accelq_job *job = new_job(open_device(), "detector.xmodel", NULL);
	struct accelq_tensor *input = accelq_job_input(job, 0), *output = accelq_job_output(job, 0);
	uint8_t *pixels = calloc(accelq_tensor_info(input)->elements, sizeof(*pixels));
	float *values = calloc(accelq_tensor_info(output)->elements, sizeof(*values));

#include SAMPLE
	check_no_error();
}
