// SPDX-License-Identifier: GPL-2.0-only
/* Linked with --wrap=accelq_job_run, it leaves a program's latest input in the file "input". */
#include <accelq.h>
#include <err.h>
#include <stdio.h>

int __real_accelq_job_run(struct accelq_job *job);

int __wrap_accelq_job_run(struct accelq_job *job)
{
	struct accelq_tensor *input = accelq_job_input(job, 0);
	FILE *file = fopen("input", "w");

	if (!file || !fwrite(accelq_tensor_data(input), accelq_tensor_info(input)->size, 1, file) ||
	    fclose(file))
		err(1, "input");
	return __real_accelq_job_run(job);
}
