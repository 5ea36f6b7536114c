/* SPDX-License-Identifier: MIT */
/* A context declares what a sample in C assumes, and includes the sample as SAMPLE. */
#ifndef DOCS_CONTEXT_H
#define DOCS_CONTEXT_H

#include <accelq.h>
#include <err.h>

/* Most samples leave out the handling of errors, so this looks for any failure so far. */
static inline void check_no_error(void)
{
	if (*accelq_error())
		errx(1, "%s", accelq_error());
}

static inline struct accelq_device *open_device(void)
{
	struct accelq_device *device;

	accelq_open(NULL, &device);
	check_no_error();
	return device;
}

static inline struct accelq_job *new_job(struct accelq_device *device, const char *path,
					 const struct accelq_model_options *options)
{
	struct accelq_model *model;
	struct accelq_job *job;

	if (accelq_model_load(device, path, options, &model) ||
	    accelq_job_create(model, NULL, &job))
		errx(1, "%s", accelq_error());
	return job;
}

#endif
