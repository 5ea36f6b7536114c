// SPDX-License-Identifier: GPL-2.0-only
/*
 * What libn2cube costs a DNNDK program: n2cube_bench KERNEL, under "accelq run", in the folder of
 * libdpumodelKERNEL.so. Both programs copy a frame in, run it, and ask for each output.
 */
#include <accelq_kernel.h>
#include <dnndk/dnndk.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "libsched/base/clock.h"

#define RUNS 100

static const struct accelq_kernel *about;
static struct accelq_job *job;
static DPUTask *task;
static int8_t *frame;
static size_t frame_size;

static void must(int ret)
{
	if (ret)
		errx(1, "%s", accelq_error());
}

static void run_native(void)
{
	must(accelq_tensor_write(accelq_job_input(job, 0), frame, frame_size));
	must(accelq_job_run(job));
	for (unsigned int i = 0; i < about->num_outputs; i++)
		must(!accelq_tensor_data(accelq_job_output(job, i)));
}

/* The names of the nodes that write the outputs, as a program has them in its source. */
static const char *output_nodes[2];

static void run_n2cube(void)
{
	dpuSetInputTensorInHWCInt8(task, about->nodes->name, frame, frame_size, 0);
	dpuRunTask(task);
	for (unsigned int i = 0; i < about->num_outputs; i++) {
		dpuGetOutputTensorAddress(task, output_nodes[i], 0);
		dpuGetOutputTensorSize(task, output_nodes[i], 0);
		dpuGetOutputTensorScale(task, output_nodes[i], 0);
	}
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static void report_median(const char *name, void (*run)(void))
{
	int64_t times[RUNS], median;

	for (int i = 0; i < RUNS; i++) {
		int64_t before = clock_ns();

		run();
		times[i] = clock_ns() - before;
	}
	qsort(times, RUNS, sizeof(*times), compare);
	median = times[RUNS / 2];
	printf("%s\t%f\n", name, median / 1e3);
}

int main(int argc, char **argv)
{
	struct accelq_device *device;
	struct accelq_model *model;
	char path[PATH_MAX];

	if (argc != 2)
		errx(2, "usage: n2cube_bench KERNEL");

	snprintf(path, sizeof(path), "libdpumodel%s.so", argv[1]);
	must(accelq_kernel_find(path, argv[1], &about));
	if (about->num_outputs > 2)
		errx(1, "%s has more than two outputs", path);
	for (const struct accelq_kernel_node *n = about->nodes; n < about->nodes + about->num_nodes;
	     n++)
		for (unsigned int i = 0; i < n->num_outputs; i++)
			if (n->outputs[i] != ACCELQ_KERNEL_INTERNAL)
				output_nodes[n->outputs[i]] = n->name;

	must(accelq_open(NULL, &device));
	must(accelq_model_load(device, path, NULL, &model));
	must(accelq_job_create(model, NULL, &job));
	frame_size = accelq_model_input(model, 0)->elements;
	frame = calloc(1, frame_size);
	if (!frame)
		err(1, "calloc");
	report_median("native_us", run_native);

	dpuOpen();
	task = dpuCreateTask(dpuLoadKernel(argv[1]), T_MODE_NORMAL);
	report_median("n2cube_us", run_n2cube);
	return 0;
}
