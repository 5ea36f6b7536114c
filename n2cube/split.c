// SPDX-License-Identifier: MIT
/*
 * Split I/O. N2Cube gives the DPU the physical addresses that the program binds, which accelq's
 * driver never takes from a program. So the bound memory is ordinary, and each run copies it.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "n2cube/internal.h"

void split_copy(const struct dpu_task *task, enum side side)
{
	for (unsigned int i = 0; task->bound[side] && i < task->counts[side]; i++) {
		const struct task_tensor *t = &task->sides[side][i];

		memmove(side == INPUT ? t->memory : t->address,
			side == INPUT ? t->address : t->memory, t->info->size);
	}
}

static int total_size(DPUTask *task, enum side side)
{
	size_t end = 0;

	if (require(task))
		return N2CUBE_NULL;
	for (unsigned int i = 0; i < task->counts[side]; i++)
		end = MAX(end, task->sides[side][i].offset + task->sides[side][i].info->size);
	return (int)end;
}

int dpuGetInputTotalSize(DPUTask *task)
{
	return total_size(task, INPUT);
}

int dpuGetOutputTotalSize(DPUTask *task)
{
	return total_size(task, OUTPUT);
}

static int bind_side(DPUTask *task, enum side side, int8_t *address)
{
	if (require(task) || require(address))
		return N2CUBE_NULL;
	if (!(task->kernel->about->flags & ACCELQ_KERNEL_SPLIT_IO))
		return n2cube_fail(
			N2CUBE_SPLIT_IO,
			"kernel '%s' was compiled without split I/O, so memory cannot be bound to it",
			task->kernel->about->name);

	for (unsigned int i = 0; i < task->counts[side]; i++)
		task->sides[side][i].address = address + task->sides[side][i].offset;
	task->bound[side] = true;
	return 0;
}

int dpuBindInputTensorBaseAddress(DPUTask *task, int8_t *address, int8_t *physical)
{
	return bind_side(task, INPUT, address);
}

int dpuBindOutputTensorBaseAddress(DPUTask *task, int8_t *address, int8_t *physical)
{
	return bind_side(task, OUTPUT, address);
}

void *dpuAllocMem(int size, int8_t **address, int8_t **physical)
{
	int8_t *memory = size < 0 ? NULL : malloc(size ?: 1);

	if (!memory)
		n2cube_die("cannot allocate %d bytes", size);
	*address = memory;
	*physical = memory;
	return memset(memory, 0xff, size);
}

void dpuFreeMem(void *handle)
{
	free(handle);
}

/* Only the CPU uses that memory, so there is no cache to keep coherent. */
void dpuSyncMemToDev(void *handle, uint32_t offset, uint32_t size)
{
}

void dpuSyncDevToMem(void *handle, uint32_t offset, uint32_t size)
{
}
