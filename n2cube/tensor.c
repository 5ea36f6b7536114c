// SPDX-License-Identifier: MIT
/* Finding a task's tensors, and describing them. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "n2cube/internal.h"

static const char *const side_names[SIDES] = { "input", "output" };

static uint32_t list_length(const struct accelq_kernel_node *node, enum side side)
{
	return side == INPUT ? node->num_inputs : node->num_outputs;
}

static int32_t list_entry(const struct accelq_kernel_node *node, enum side side, uint32_t index)
{
	return (side == INPUT ? node->inputs : node->outputs)[index];
}

static bool is_on_boundary(const struct accelq_kernel_node *node)
{
	for (enum side side = INPUT; side < SIDES; side++)
		for (uint32_t i = 0; i < list_length(node, side); i++)
			if (list_entry(node, side, i) != ACCELQ_KERNEL_INTERNAL)
				return true;
	return false;
}

const struct accelq_kernel_node *node_find(const struct dpu_task *task, const char *name)
{
	const struct accelq_kernel *about = task->kernel->about;
	const struct accelq_kernel_node *end = about->nodes + about->num_nodes;
	char known[1024];
	size_t used = 0;

	for (const struct accelq_kernel_node *node = about->nodes; node < end; node++)
		if (!strcasecmp(node->name, name))
			return node;

	*known = '\0';
	for (const struct accelq_kernel_node *node = about->nodes; node < end; node++)
		if (is_on_boundary(node) && used < sizeof(known))
			used += snprintf(known + used, sizeof(known) - used, " '%s'", node->name);
	n2cube_die("kernel '%s' has no node '%s'; its inputs and outputs are at the nodes%s",
		   about->name, name, known);
}

int tensor_find(struct dpu_task *task, const char *node, enum side side, int index,
		struct task_tensor **tensor)
{
	const struct accelq_kernel_node *found;

	*tensor = NULL;
	if (!task || !node)
		return n2cube_fail(
			N2CUBE_NULL,
			"cannot look up an %s, because the task or the node's name is null",
			side_names[side]);

	found = node_find(task, node);
	if ((uint32_t)index >= list_length(found, side))
		return n2cube_fail(side == INPUT ? N2CUBE_INPUT_INDEX : N2CUBE_OUTPUT_INDEX,
				   "node '%s' has no %s %d", node, side_names[side], index);
	if (list_entry(found, side, index) == ACCELQ_KERNEL_INTERNAL)
		return n2cube_fail(
			N2CUBE_INTERNAL_TENSOR,
			"%s %d of node '%s' is internal, and is not an %s of kernel '%s'",
			side_names[side], index, node, side_names[side], task->kernel->about->name);

	*tensor = &task->sides[side][list_entry(found, side, index)];
	return 0;
}

DPUTensor *dpuGetBoundaryIOTensor(DPUTask *task, const char *name)
{
	if (require(task) || require(name))
		return NULL;

	for (unsigned int i = 0; i < task->counts[INPUT] + task->counts[OUTPUT]; i++)
		if (!strcmp(task->tensors[i].info->name, name))
			return &task->tensors[i];
	n2cube_fail(N2CUBE_TENSOR_NAME, "kernel '%s' has no input or output '%s'",
		    task->kernel->about->name, name);
	return NULL;
}

int8_t *dpuGetTensorAddress(DPUTensor *tensor)
{
	return require(tensor) ? NULL : tensor->address;
}

int dpuGetTensorSize(DPUTensor *tensor)
{
	return require(tensor) ?: (int)tensor->info->elements;
}

int dpuGetTensorHeight(DPUTensor *tensor)
{
	return require(tensor) ?: (int)tensor->info->shape[1];
}

int dpuGetTensorWidth(DPUTensor *tensor)
{
	return require(tensor) ?: (int)tensor->info->shape[2];
}

int dpuGetTensorChannel(DPUTensor *tensor)
{
	return require(tensor) ?: (int)tensor->info->shape[3];
}

float dpuGetTensorScale(DPUTensor *tensor)
{
	return require(tensor) ? 0 : tensor->scale;
}

static int count(DPUTask *task, const char *node, enum side side)
{
	return require(task) ?: require(node) ?: (int)list_length(node_find(task, node), side);
}

static DPUTensor *get(DPUTask *task, const char *node, enum side side, int index)
{
	struct task_tensor *tensor;

	tensor_find(task, node, side, index, &tensor);
	return tensor;
}

static int measure(DPUTask *task, const char *node, enum side side, int index,
		   int (*what)(DPUTensor *tensor))
{
	struct task_tensor *tensor;

	return tensor_find(task, node, side, index, &tensor) ?: what(tensor);
}

int dpuGetInputTensorCnt(DPUTask *task, const char *node)
{
	return count(task, node, INPUT);
}

DPUTensor *dpuGetInputTensor(DPUTask *task, const char *node, int index)
{
	return get(task, node, INPUT, index);
}

int8_t *dpuGetInputTensorAddress(DPUTask *task, const char *node, int index)
{
	return dpuGetTensorAddress(get(task, node, INPUT, index));
}

float dpuGetInputTensorScale(DPUTask *task, const char *node, int index)
{
	return dpuGetTensorScale(get(task, node, INPUT, index));
}

int dpuGetInputTensorSize(DPUTask *task, const char *node, int index)
{
	return measure(task, node, INPUT, index, dpuGetTensorSize);
}

int dpuGetInputTensorHeight(DPUTask *task, const char *node, int index)
{
	return measure(task, node, INPUT, index, dpuGetTensorHeight);
}

int dpuGetInputTensorWidth(DPUTask *task, const char *node, int index)
{
	return measure(task, node, INPUT, index, dpuGetTensorWidth);
}

int dpuGetInputTensorChannel(DPUTask *task, const char *node, int index)
{
	return measure(task, node, INPUT, index, dpuGetTensorChannel);
}

int dpuGetOutputTensorCnt(DPUTask *task, const char *node)
{
	return count(task, node, OUTPUT);
}

DPUTensor *dpuGetOutputTensor(DPUTask *task, const char *node, int index)
{
	return get(task, node, OUTPUT, index);
}

int8_t *dpuGetOutputTensorAddress(DPUTask *task, const char *node, int index)
{
	return dpuGetTensorAddress(get(task, node, OUTPUT, index));
}

float dpuGetOutputTensorScale(DPUTask *task, const char *node, int index)
{
	return dpuGetTensorScale(get(task, node, OUTPUT, index));
}

int dpuGetOutputTensorSize(DPUTask *task, const char *node, int index)
{
	return measure(task, node, OUTPUT, index, dpuGetTensorSize);
}

int dpuGetOutputTensorHeight(DPUTask *task, const char *node, int index)
{
	return measure(task, node, OUTPUT, index, dpuGetTensorHeight);
}

int dpuGetOutputTensorWidth(DPUTask *task, const char *node, int index)
{
	return measure(task, node, OUTPUT, index, dpuGetTensorWidth);
}

int dpuGetOutputTensorChannel(DPUTask *task, const char *node, int index)
{
	return measure(task, node, OUTPUT, index, dpuGetTensorChannel);
}
