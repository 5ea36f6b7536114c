// SPDX-License-Identifier: MIT
/* What a process has once: the device, its kernels, and the queues for tasks with an affinity. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "n2cube/internal.h"

#define PROGRAM "/proc/self/exe"

struct shared_queue {
	struct shared_queue *next;
	uint32_t priority, cores;
	struct accelq_queue *queue;
};

/* The device stays open from dpuOpen() to dpuClose(), and for as long as there is a kernel. */
static struct process {
	pthread_mutex_t lock;
	bool opened;
	struct accelq_device *device;
	struct dpu_kernel *kernels;
	struct shared_queue *queues;
} process = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* A child cannot use its parent's device, so it starts as a new process does. */
static void forget_parent(void)
{
	process = (struct process){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}

static int open_device(void)
{
	return process.device ? 0 : accelq_open(NULL, &process.device);
}

static void close_unused_device(void)
{
	if (process.opened || process.kernels)
		return;

	while (process.queues) {
		struct shared_queue *shared = process.queues;

		process.queues = shared->next;
		accelq_queue_free(shared->queue);
		free(shared);
	}
	accelq_close(process.device);
	process.device = NULL;
}

int dpuOpen(void)
{
	int err;

	pthread_mutex_lock(&process.lock);
	err = open_device();
	process.opened = !err;
	pthread_mutex_unlock(&process.lock);
	return err ? n2cube_fail(N2CUBE_NO_DPU, "%s", accelq_error()) : 0;
}

int dpuClose(void)
{
	pthread_mutex_lock(&process.lock);
	process.opened = false;
	close_unused_device();
	pthread_mutex_unlock(&process.lock);
	return 0;
}

/* The kernels net_0 and net_2 belong to the network net. */
static int network_length(const char *name)
{
	int length = strnlen(name, NAME_MAX);

	if (length > 2 && name[length - 2] == '_' && isdigit((unsigned char)name[length - 1]))
		return length - 2;
	return length;
}

static bool find_library(const char *name, char path[PATH_MAX])
{
	static const char *const folders[] = { ".", "/usr/local/lib", "/usr/lib", "/lib" };

	for (size_t i = 0; i < sizeof(folders) / sizeof(*folders); i++) {
		snprintf(path, PATH_MAX, "%s/libdpumodel%.*s.so", folders[i], network_length(name),
			 name);
		if (!access(path, F_OK))
			return true;
	}
	return false;
}

static void free_kernel(struct dpu_kernel *kernel)
{
	accelq_model_free(kernel->model);
	accelq_kernel_free(kernel->about);
	free(kernel);
}

static int load_model(struct dpu_kernel *kernel, const char *path)
{
	const char *name = kernel->about->name;
	struct accelq_model_options options = { .subgraph = kernel->about->subgraph };
	struct accelq_device_info device;
	char names[2 * NAME_MAX + 2];
	int err = open_device() ?: accelq_device_info(process.device, &device);

	if (err)
		return err;

	/* The patterns of "accelq run" match the kernel, or all kernels of its network. */
	snprintf(names, sizeof(names), "%.*s\n%.*s", NAME_MAX, name,
		 name[network_length(name)] ? network_length(name) : 0, name);
	options.name = names;
	kernel->all_cores = (1U << device.num_cores) - 1;
	return accelq_model_load(process.device, path, &options, &kernel->model);
}

/* Adds a kernel to the list. If that fails, @missing says whether no file was found for it. */
static struct dpu_kernel *add_kernel(const char *name, bool *missing)
{
	struct dpu_kernel *kernel = calloc(1, sizeof(*kernel));
	char path[PATH_MAX] = PROGRAM;
	int err;

	if (!kernel)
		n2cube_die("out of memory");

	err = accelq_kernel_find(path, name, &kernel->about);
	*missing = err && !find_library(name, path);
	if (err && !*missing)
		err = accelq_kernel_find(path, name, &kernel->about);
	if (err || load_model(kernel, path)) {
		free_kernel(kernel);
		close_unused_device();
		return NULL;
	}
	kernel->next = process.kernels;
	process.kernels = kernel;
	return kernel;
}

DPUKernel *dpuLoadKernel(const char *name)
{
	struct dpu_kernel *kernel;
	bool missing = false;

	if (require(name))
		return NULL;

	pthread_mutex_lock(&process.lock);
	for (kernel = process.kernels; kernel && strcmp(kernel->about->name, name);)
		kernel = kernel->next;
	kernel = kernel ?: add_kernel(name, &missing);
	if (kernel && !kernel->loads++)
		memcpy(kernel->means, kernel->about->means, sizeof(kernel->means));
	pthread_mutex_unlock(&process.lock);

	if (missing)
		n2cube_fail(
			N2CUBE_LOAD,
			"cannot load kernel '%s': there is no libdpumodel%.*s.so in the working folder, /usr/local/lib, /usr/lib or /lib, and the program does not provide it (%s)",
			name, network_length(name), name, accelq_error());
	else if (!kernel)
		n2cube_fail(N2CUBE_LOAD, "cannot load kernel '%s': %s", name, accelq_error());
	return kernel;
}

/* As in N2Cube, a kernel that is gone already is ignored. */
static void release(struct dpu_kernel *kernel, bool task)
{
	struct dpu_kernel **link = &process.kernels;

	pthread_mutex_lock(&process.lock);
	while (*link && *link != kernel)
		link = &(*link)->next;
	if (*link && task)
		kernel->tasks--;
	else if (*link && kernel->loads)
		kernel->loads--;

	if (*link && !kernel->loads && !kernel->tasks) {
		*link = kernel->next;
		free_kernel(kernel);
		close_unused_device();
	}
	pthread_mutex_unlock(&process.lock);
}

int dpuDestroyKernel(DPUKernel *kernel)
{
	release(kernel, false);
	return require(kernel);
}

void kernel_add_task(struct dpu_kernel *kernel)
{
	pthread_mutex_lock(&process.lock);
	kernel->tasks++;
	pthread_mutex_unlock(&process.lock);
}

void kernel_remove_task(struct dpu_kernel *kernel)
{
	release(kernel, true);
}

/* Tasks share these queues, because their priorities order them only within one. */
static int shared_queue(uint32_t priority, uint32_t cores, struct accelq_queue **queue)
{
	struct shared_queue *shared = process.queues;
	int err;

	while (shared && (shared->priority != priority || shared->cores != cores))
		shared = shared->next;
	if (shared) {
		*queue = shared->queue;
		return 0;
	}

	do {
		err = open_device() ?: accelq_queue_create(process.device, priority, cores, queue);
	} while (err == -EINTR);
	if (err)
		return err;

	shared = malloc(sizeof(*shared));
	if (!shared)
		n2cube_die("out of memory");
	*shared = (struct shared_queue){ process.queues, priority, cores, *queue };
	process.queues = shared;
	return 0;
}

/* An affinity only narrows the cores of "accelq run", and never takes a reservation away. */
int kernel_queue(const struct dpu_kernel *kernel, uint32_t cores, struct accelq_queue **queue)
{
	const struct accelq_model_info *info = accelq_model_info(kernel->model);
	uint32_t allowed = info->cores ?: kernel->all_cores;
	int err;

	*queue = NULL;
	cores &= allowed;
	if (!cores || cores == allowed || info->reservation.period_us)
		return 0;

	pthread_mutex_lock(&process.lock);
	err = shared_queue(info->priority, cores, queue);
	pthread_mutex_unlock(&process.lock);
	return err;
}

int dpuSetKernelMeanValue(DPUKernel *kernel, int first, int second, int third)
{
	if (kernel)
		memcpy(kernel->means, (int32_t[]){ first, second, third }, sizeof(kernel->means));
	return require(kernel);
}

int dpuGetKernelMean(DPUTask *task, float *means, int count)
{
	bool any = false;

	if (require(task) || require(means))
		return N2CUBE_NULL;
	if (count != 1 && count != 3)
		n2cube_die("a kernel has mean values for 1 or 3 channels, not for %d", count);

	for (int c = 0; c < count; c++) {
		means[c] = (float)task->kernel->means[c];
		any |= task->kernel->means[c] != -1;
	}
	if (!any)
		return n2cube_fail(N2CUBE_NO_MEANS, "kernel '%s' has no mean values",
				   task->kernel->about->name);
	return 0;
}
