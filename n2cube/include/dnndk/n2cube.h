/* SPDX-License-Identifier: MIT */
/*
 * The interface of DNNDK's runtime N2Cube, as accelq's libn2cube and libhineon implement it. It is
 * for rebuilding existing programs; docs/dnndk.md says what differs. New ones should use accelq.h.
 *
 * A function returns 0 unless it has something else to return. By default, an error prints a line
 * and ends the process with status 255.
 */
#ifndef ACCELQ_DNNDK_N2CUBE_H
#define ACCELQ_DNNDK_N2CUBE_H

#include <stdint.h>

#ifdef __cplusplus
/* Programs rely on getting all of these from here. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <list>
#include <map>
#include <mutex>
#include <sstream>
#include <streambuf>
#include <string>
#include <thread>
#include <unordered_map>

#define DPU_INDEX int index = 0
#define DPU_ADDRESS_OUT int8_t *&
#else
#define DPU_INDEX int index
#define DPU_ADDRESS_OUT int8_t **
#endif

#define DNNDK_VERSION "3.1"
#define VITIS_AI_VERSION "1.3"
#define N2Cube_VERSION "4.3"

#define T_MODE_NORMAL 0
#define T_MODE_PROFILE 1
#define T_MODE_DEBUG 2

#define N2CUBE_EXCEPTION_MODE_PRINT_AND_EXIT 0
#define N2CUBE_EXCEPTION_MODE_RET_ERR_CODE 1

/* The names of the structures are a part of each function's mangled name. */
typedef struct dpu_kernel DPUKernel;
typedef struct dpu_task DPUTask;
typedef struct task_tensor DPUTensor;

#ifdef __cplusplus
extern "C" {
#endif

int dpuOpen(void);
int dpuClose(void);

/*
 * With N2CUBE_EXCEPTION_MODE_RET_ERR_CODE, an error returns a negative code or NULL instead. An
 * unknown node, an input that overflows and a run that fails still end the process.
 */
int dpuSetExceptionMode(int mode);
int dpuGetExceptionMode(void);
const char *dpuGetExceptionMessage(int code);

#ifdef __cplusplus
}
#endif

/*
 * A kernel comes from the program's own file, or else from libdpumodelNAME.so in the working
 * folder, /usr/local/lib, /usr/lib or /lib. NAME is the kernel's, without an ending such as _0.
 */
DPUKernel *dpuLoadKernel(const char *name);
int dpuDestroyKernel(DPUKernel *kernel);
int dpuSetKernelMeanValue(DPUKernel *kernel, int first, int second, int third);
int dpuGetKernelMean(DPUTask *task, float *means, int count);

/* A task has tensors of its own, and keeps its kernel. Threads may run different tasks at once. */
DPUTask *dpuCreateTask(DPUKernel *kernel, int mode);
int dpuDestroyTask(DPUTask *task);
int dpuRunTask(DPUTask *task);

/* Of a process's waiting tasks, those with priority 0 start first, and those with 15 last. */
int dpuSetTaskPriority(DPUTask *task, uint8_t priority);
uint8_t dpuGetTaskPriority(DPUTask *task);

/* The mask has a bit for each core that may run the task. */
int dpuSetTaskAffinity(DPUTask *task, uint32_t cores);
uint32_t dpuGetTaskAffinity(DPUTask *task);

/* This is the time that the DPU spent on the last run, in microseconds. */
long long dpuGetTaskProfile(DPUTask *task);

/* Each later run of a kernel in debug mode prints that time. */
int dpuEnableTaskProfile(DPUTask *task);

/* accelq neither times nor dumps single nodes, so these two only say so. */
long long dpuGetNodeProfile(DPUTask *task, const char *node);
int dpuEnableTaskDebug(DPUTask *task);

/* A tensor is known by a node's name, in any case, and its place in that node's list. */
int dpuGetInputTensorCnt(DPUTask *task, const char *node);
DPUTensor *dpuGetInputTensor(DPUTask *task, const char *node, DPU_INDEX);
int8_t *dpuGetInputTensorAddress(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetInputTensorSize(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetInputTensorHeight(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetInputTensorWidth(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetInputTensorChannel(DPUTask *task, const char *node, DPU_INDEX);
float dpuGetInputTensorScale(DPUTask *task, const char *node, DPU_INDEX);

int dpuGetOutputTensorCnt(DPUTask *task, const char *node);
DPUTensor *dpuGetOutputTensor(DPUTask *task, const char *node, DPU_INDEX);
int8_t *dpuGetOutputTensorAddress(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetOutputTensorSize(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetOutputTensorHeight(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetOutputTensorWidth(DPUTask *task, const char *node, DPU_INDEX);
int dpuGetOutputTensorChannel(DPUTask *task, const char *node, DPU_INDEX);
float dpuGetOutputTensorScale(DPUTask *task, const char *node, DPU_INDEX);

/* This finds an input or output by its own name. */
DPUTensor *dpuGetBoundaryIOTensor(DPUTask *task, const char *name);

/* An input's scale turns a real value into a stored one, and an output's does the opposite. */
int8_t *dpuGetTensorAddress(DPUTensor *tensor);
int dpuGetTensorSize(DPUTensor *tensor);
int dpuGetTensorHeight(DPUTensor *tensor);
int dpuGetTensorWidth(DPUTensor *tensor);
int dpuGetTensorChannel(DPUTensor *tensor);
float dpuGetTensorScale(DPUTensor *tensor);

/* @size must be the tensor's. A float is scaled, and then truncated towards zero. */
int dpuSetInputTensorInHWCInt8(DPUTask *task, const char *node, int8_t *data, int size, DPU_INDEX);
int dpuSetInputTensorInHWCFP32(DPUTask *task, const char *node, float *data, int size, DPU_INDEX);
int dpuSetInputTensorInCHWInt8(DPUTask *task, const char *node, int8_t *data, int size, DPU_INDEX);
int dpuSetInputTensorInCHWFP32(DPUTask *task, const char *node, float *data, int size, DPU_INDEX);

/* These copy the first @size elements of that layout, and scale a float. */
int dpuGetOutputTensorInHWCInt8(DPUTask *task, const char *node, int8_t *data, int size, DPU_INDEX);
int dpuGetOutputTensorInHWCFP32(DPUTask *task, const char *node, float *data, int size, DPU_INDEX);
int dpuGetOutputTensorInCHWInt8(DPUTask *task, const char *node, int8_t *data, int size, DPU_INDEX);
int dpuGetOutputTensorInCHWFP32(DPUTask *task, const char *node, float *data, int size, DPU_INDEX);

int dpuRunSoftmax(int8_t *input, float *output, int classes, int rows, float scale);

/*
 * This one is in libhineon. For pixels of three channels, it stores (pixel - mean) * scale. The
 * rows of @in are @stride bytes apart, and @out may be the same memory.
 */
void dpuProcessNormalizion(int8_t *out, uint8_t *in, int height, int width, float *means,
			   float scale, int stride);

/*
 * A kernel with split I/O has its inputs and outputs in memory that the program binds. Any memory
 * will do. The physical addresses are stand-ins, which no other device can use.
 */
int dpuGetInputTotalSize(DPUTask *task);
int dpuGetOutputTotalSize(DPUTask *task);
int dpuBindInputTensorBaseAddress(DPUTask *task, int8_t *address, int8_t *physical);
int dpuBindOutputTensorBaseAddress(DPUTask *task, int8_t *address, int8_t *physical);
void *dpuAllocMem(int size, DPU_ADDRESS_OUT address, DPU_ADDRESS_OUT physical);
void dpuFreeMem(void *handle);
void dpuSyncMemToDev(void *handle, uint32_t offset, uint32_t size);
void dpuSyncDevToMem(void *handle, uint32_t offset, uint32_t size);

#undef DPU_INDEX
#undef DPU_ADDRESS_OUT

#endif
