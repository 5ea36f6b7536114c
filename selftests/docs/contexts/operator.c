// SPDX-License-Identifier: MIT
#include "context.h"

#include SAMPLE

int main(void)
{
	accelq_job_run(new_job(open_device(), "custom.xmodel", &options));
	check_no_error();
}
