// SPDX-License-Identifier: MIT
/* This stands in for any program that the reader starts. */
#include "context.h"

int main(void)
{
	accelq_job_run(new_job(open_device(), "detector.xmodel", NULL));
	check_no_error();
}
