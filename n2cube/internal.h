/* SPDX-License-Identifier: MIT */
/* The files of libn2cube share this header. */
#ifndef N2CUBE_INTERNAL_H
#define N2CUBE_INTERNAL_H

#include <stdbool.h>

#include "libsched/include/accelq_kernel.h"
#include "n2cube/include/dnndk/n2cube.h"

/* These are N2Cube's own codes. */
enum n2cube_error {
	N2CUBE_NULL = -1,
	N2CUBE_VALUE = -2,
	N2CUBE_SPLIT_IO = -106,
	N2CUBE_NO_TASK = -119,
	N2CUBE_NO_DPU = -1000,
	N2CUBE_SIZE = -2000,
	N2CUBE_INPUT_INDEX = -2001,
	N2CUBE_OUTPUT_INDEX = -2002,
	N2CUBE_INTERNAL_TENSOR = -2003,
	N2CUBE_CHANNELS = -2004,
	N2CUBE_TENSOR_NAME = -2005,
	N2CUBE_LOAD = -3000,
	N2CUBE_NO_MEANS = -3001,
};

enum side {
	INPUT,
	OUTPUT,
	SIDES,
};

/**
 * struct dpu_kernel - a loaded kernel. The lock of kernel.c guards the first three fields.
 * @next: This is the next in the list of the process's kernels.
 * @loads: This counts the calls of dpuLoadKernel() that no dpuDestroyKernel() has matched yet.
 * @tasks: The kernel has this many tasks.
 * @about: This describes the kernel and its nodes.
 * @model: This holds the kernel's code and weights.
 * @all_cores: This is the mask of the device's cores.
 * @means: These are the mean values from the file, unless the program has set its own.
 */
struct dpu_kernel {
	struct dpu_kernel *next;
	unsigned int loads, tasks;
	const struct accelq_kernel *about;
	struct accelq_model *model;
	uint32_t all_cores;
	int32_t means[3];
};

/**
 * struct task_tensor - an input or output of a task
 * @info: This describes the tensor, in the order batch, height, width, channels.
 * @memory: The DPU reads or writes the tensor here.
 * @address: The program reads or writes the tensor here. This is @memory unless the program has
 *	bound memory of its own.
 * @offset: The tensor lies at this offset in memory that the program binds.
 * @scale: This is the scale that dpuGetTensorScale() gives.
 */
struct task_tensor {
	const struct accelq_tensor_info *info;
	int8_t *memory, *address;
	uint32_t offset;
	float scale;
};

/**
 * struct dpu_task - a job of a kernel
 * @kernel: This is the kernel that the task runs.
 * @job: This is the job that runs the kernel.
 * @priority: This is a number from 0 to 15, and serves as the job's order key.
 * @cores: This is the mask of the cores that the program asked for.
 * @profile: Each run prints its time.
 * @bound: For each side, this says whether the program has bound memory to it.
 * @counts: Each side has this many tensors.
 * @sides: Each side's part of @tensors begins here.
 * @tensors: This holds the inputs, and then the outputs.
 */
struct dpu_task {
	struct dpu_kernel *kernel;
	struct accelq_job *job;
	uint8_t priority;
	uint32_t cores;
	bool profile;
	bool bound[SIDES];
	unsigned int counts[SIDES];
	struct task_tensor *sides[SIDES];
	struct task_tensor tensors[];
};

/*
 * These are in error.c. n2cube_fail() returns @code if the program asked for errors to be returned,
 * and otherwise ends the program.
 */
int n2cube_fail(enum n2cube_error code, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
_Noreturn void n2cube_die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void n2cube_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* This is 0 for an argument that is not NULL, and otherwise fails. */
#define require(argument) ((argument) ? 0 : n2cube_null(__func__, #argument))

static inline int n2cube_null(const char *function, const char *argument)
{
	n2cube_fail(N2CUBE_NULL, "%s() was given no %s", function, argument);
	return N2CUBE_NULL;
}

/* These are in kernel.c. */
void kernel_add_task(struct dpu_kernel *kernel);
void kernel_remove_task(struct dpu_kernel *kernel);
/* Gets the process's queue for a kernel's tasks on @cores, or NULL for the model's own queue. */
int kernel_queue(const struct dpu_kernel *kernel, uint32_t cores, struct accelq_queue **queue);

/* These are in tensor.c, and fail as N2Cube does. tensor_find() then leaves NULL in @tensor. */
const struct accelq_kernel_node *node_find(const struct dpu_task *task, const char *name);
int tensor_find(struct dpu_task *task, const char *node, enum side side, int index,
		struct task_tensor **tensor);

/*
 * This is in split.c. It copies between the memory that the program has bound to a side, and the
 * DPU's memory.
 */
void split_copy(const struct dpu_task *task, enum side side);

/* This is in copy.c. Python's dputils calls it for a picture that has the input's size already. */
int pyc_dpuSetInputData(DPUTask *task, const char *node, uint8_t *pixels, int height, int width,
			int channels, float *means, float scale, int index);

#endif
