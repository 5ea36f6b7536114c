// SPDX-License-Identifier: MIT
/* A task is a job. Its priority is the job's order key, so it never preempts anything. */
#include <stdatomic.h>
#include <stdlib.h>

#include "n2cube/internal.h"

#define LOWEST_PRIORITY 15

static bool in_debug_mode(const struct dpu_task *task)
{
	return task->kernel->about->flags & ACCELQ_KERNEL_DEBUG;
}

static void explain_nodes(void)
{
	static atomic_flag said = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&said))
		n2cube_say(
			"accelq runs a kernel as a whole, so it neither times nor dumps its nodes");
}

/* A program may keep a tensor's address and never sync, so each run must do that. */
static bool add_tensors(struct dpu_task *task, enum side side, unsigned int first,
			unsigned int count)
{
	task->sides[side] = &task->tensors[first];
	task->counts[side] = count;
	for (unsigned int i = 0; i < count; i++) {
		struct accelq_tensor *tensor =
			(side == INPUT ? accelq_job_input : accelq_job_output)(task->job, i);
		struct task_tensor *t = &task->sides[side][i];

		t->info = accelq_tensor_info(tensor);
		t->memory = accelq_tensor_data(tensor);
		t->address = t->memory;
		t->offset = task->kernel->about->offsets[first + i];
		t->scale = side == INPUT ? 1 / t->info->scale : t->info->scale;
		if (!t->memory)
			return false;
	}
	return true;
}

DPUTask *dpuCreateTask(DPUKernel *kernel, int mode)
{
	const struct accelq_model_info *info;
	struct dpu_task *task;

	if (require(kernel))
		return NULL;
	if (mode && !(mode & (T_MODE_PROFILE | T_MODE_DEBUG))) {
		n2cube_fail(N2CUBE_VALUE, "%d is not a valid mode for a task", mode);
		return NULL;
	}

	info = accelq_model_info(kernel->model);
	if (info->num_inputs != kernel->about->num_inputs ||
	    info->num_outputs != kernel->about->num_outputs)
		n2cube_die("the file of kernel '%s' changed while it was read",
			   kernel->about->name);
	task = calloc(1, sizeof(*task) +
				 (info->num_inputs + info->num_outputs) * sizeof(task->tensors[0]));
	if (!task)
		n2cube_die("out of memory");

	task->kernel = kernel;
	task->cores = kernel->all_cores;
	task->profile = mode & T_MODE_PROFILE && in_debug_mode(task);
	if (accelq_job_create(kernel->model, NULL, &task->job) ||
	    !add_tensors(task, INPUT, 0, info->num_inputs) ||
	    !add_tensors(task, OUTPUT, info->num_inputs, info->num_outputs))
		n2cube_die("cannot create a task of kernel '%s': %s", kernel->about->name,
			   accelq_error());

	kernel_add_task(kernel);
	dpuSetTaskPriority(task, LOWEST_PRIORITY);
	if (mode)
		explain_nodes();
	return task;
}

int dpuDestroyTask(DPUTask *task)
{
	if (require(task))
		return N2CUBE_NULL;

	accelq_job_free(task->job);
	kernel_remove_task(task->kernel);
	free(task);
	return 0;
}

int dpuRunTask(DPUTask *task)
{
	const struct accelq_kernel *about;

	if (require(task))
		return N2CUBE_NULL;

	about = task->kernel->about;
	if (about->flags & ACCELQ_KERNEL_SPLIT_IO && !(task->bound[INPUT] && task->bound[OUTPUT]))
		return n2cube_fail(
			N2CUBE_SPLIT_IO,
			"kernel '%s' has split I/O, so bind memory to its inputs and outputs before it runs",
			about->name);

	split_copy(task, INPUT);
	/* N2Cube never returns from a run that fails, so a program would use the stale outputs. */
	if (accelq_job_run(task->job))
		n2cube_die("kernel '%s' failed: %s", about->name, accelq_error());
	split_copy(task, OUTPUT);

	if (task->profile)
		n2cube_say("kernel '%s' took %lld us", about->name, dpuGetTaskProfile(task));
	return 0;
}

static int no_task(void)
{
	return n2cube_fail(N2CUBE_NO_TASK,
			   "cannot use a priority or an affinity, because the task is null");
}

int dpuSetTaskPriority(DPUTask *task, uint8_t priority)
{
	if (!task)
		return no_task();
	/* N2Cube lets the program go on after this error, in either mode. */
	if (priority > LOWEST_PRIORITY)
		return -1;

	task->priority = priority;
	accelq_job_set_order(task->job, priority);
	return 0;
}

uint8_t dpuGetTaskPriority(DPUTask *task)
{
	return require(task) ? UINT8_MAX : task->priority;
}

int dpuSetTaskAffinity(DPUTask *task, uint32_t cores)
{
	struct accelq_queue *queue;

	if (!task)
		return no_task();
	if (!cores || cores & ~task->kernel->all_cores)
		return n2cube_fail(
			N2CUBE_VALUE,
			"core mask %#x is empty, or names a core that the DPU does not have; the mask of all its cores is %#x",
			cores, task->kernel->all_cores);

	if (kernel_queue(task->kernel, cores, &queue) || accelq_job_set_queue(task->job, queue))
		return n2cube_fail(N2CUBE_VALUE, "cannot move a task to cores %#x: %s", cores,
				   accelq_error());
	task->cores = cores;
	return 0;
}

uint32_t dpuGetTaskAffinity(DPUTask *task)
{
	return require(task) ? 0 : task->cores;
}

long long dpuGetTaskProfile(DPUTask *task)
{
	return require(task) ?: (long long)(accelq_job_stats(task->job)->run_ns / 1000);
}

long long dpuGetNodeProfile(DPUTask *task, const char *node)
{
	if (require(task) || require(node))
		return N2CUBE_NULL;

	node_find(task, node);
	explain_nodes();
	return 0;
}

int dpuEnableTaskDebug(DPUTask *task)
{
	if (require(task))
		return N2CUBE_NULL;
	if (!in_debug_mode(task))
		n2cube_die(
			"kernel '%s' was not compiled in debug mode, so it has no profile or dump",
			task->kernel->about->name);

	explain_nodes();
	return 0;
}

int dpuEnableTaskProfile(DPUTask *task)
{
	int err = dpuEnableTaskDebug(task);

	if (!err)
		task->profile = true;
	return err;
}
