/* SPDX-License-Identifier: MIT */
/* The structures that the files of core/ share. Nothing outside this folder includes it. */
#ifndef LIBSCHED_CORE_INTERNAL_H
#define LIBSCHED_CORE_INTERNAL_H

#include <pthread.h>
#include <sys/queue.h>

#include "libsched/base/error.h"
#include "libsched/core/queue.h"
#include "libsched/core/run.h"
#include "libsched/core/tensor.h"

struct ring;

/**
 * struct accelq_device - an open file of the driver
 * @refs: the user's reference, and one for each object that was made from it
 * @fd: the file
 * @inherited: it was opened by the parent process, and @fd is closed
 * @link: in the list of fork.c
 * @results: the driver's table, indexed by a run's handle
 * @uring_cmd: both the kernel and this build can submit through io_uring
 * @ring: the process's io_uring, if this device submits through it; or NULL
 * @extension: a higher layer's object, or NULL
 * @last_tag: the latest of the numbers that tell one execution from all others on this file
 * @lock: guards @shared_queues, and each queue's references and workspaces
 * @shared_queues: the list of queue_get_shared()
 */
struct accelq_device {
	atomic_uint refs;
	int fd;
	bool inherited;

	LIST_ENTRY(accelq_device) link;
	const struct accelq_result *results;
	bool uring_cmd;
	struct ring *ring;
	struct device_extension *_Atomic extension;
	atomic_ullong last_tag;
	pthread_mutex_t lock;
	struct accelq_queue *shared_queues;
};

/**
 * struct program - a program in the driver
 * @device: its device
 * @handle: the driver's number for it
 * @num_calls: how many calls it was cut into
 * @buffer_sizes: the size of each region that holds inputs or outputs, and 0 for the others
 * @working_regions: the mask of those regions in which the code also works, between the tensors
 * @overhang: how many bytes the code may read, and discard, on either side of an input
 * @num_inputs: how many of @tensors are inputs
 * @num_tensors: the length of @tensors
 * @tensors: the inputs, and then the outputs
 */
struct program {
	struct accelq_device *device;
	uint32_t handle;
	unsigned int num_calls;
	uint32_t buffer_sizes[ACCELQ_MAX_REGIONS];
	unsigned int working_regions;
	uint32_t overhang;
	unsigned int num_inputs;
	unsigned int num_tensors;
	struct tensor_layout tensors[];
};

/**
 * struct buffer - the dma-buf behind one region of a run
 * @handle: the driver's number for it, or 0 if the region has no buffer
 * @size: the size of the dma-buf
 * @origin: where the region's byte 0 falls in it, which is negative if it starts with a tensor
 * @map: its mapping, or NULL
 * @read_only: the mapping cannot be written
 * @shared: it was imported or exported, so other jobs and devices may use it
 */
struct buffer {
	uint32_t handle;
	size_t size;
	int64_t origin;
	char *map;
	bool read_only;
	atomic_bool shared;
};

/**
 * struct accelq_tensor - a view of a run's buffer, or of ordinary memory
 * @info: its description
 * @device: the device of its job
 * @busy: set while its job is in flight
 * @host: its memory, if it lies in no dma-buf; the fields below are then unused
 * @run: the run whose buffer holds it
 * @layout: where it lies in that buffer
 * @touched: if it is an output, each run syncs it for the CPU
 * @written: each run syncs it for the device
 * @kept: the caller has its address, and may use that at any time
 */
struct accelq_tensor {
	const struct accelq_tensor_info *info;
	const struct accelq_device *device;
	const atomic_bool *busy;
	char *host;
	struct run *run;
	const struct tensor_layout *layout;
	bool touched;
	bool written;
	bool kept;
};

/**
 * struct run - a program with its buffers, and its last execution
 * @device: the program's device
 * @program: what it runs
 * @queue: where it runs
 * @desc: the driver's description, as it was last prepared
 * @in_flight: it was submitted, and no wait has taken its result yet
 * @status: the outcome of the last execution
 * @stats: the figures of the last execution
 * @written_regions: the mask of regions in which every byte in use belongs to a written tensor
 * @partly_written: some written tensor lies outside @written_regions
 * @twins: NULL until they are needed. A twin has no buffers or tensors of its own.
 * @buffers: indexed by region
 * @tensors: in the program's order
 */
struct run {
	struct accelq_device *device;
	const struct program *program;
	struct accelq_queue *queue;
	struct accelq_job_desc desc;
	atomic_bool in_flight;
	int status;
	struct accelq_job_stats stats;
	unsigned int written_regions;
	bool partly_written;
	struct run *_Atomic twins[RUN_TWINS];
	struct buffer buffers[ACCELQ_MAX_REGIONS];
	struct accelq_tensor tensors[];
};

/* Returns the driver's entry for a run, if the execution that was last submitted has ended. */
static inline const struct accelq_result *run_result(const struct run *run)
{
	const struct accelq_result *result = &run->device->results[run->desc.binding];

	return __atomic_load_n(&result->tag, __ATOMIC_ACQUIRE) == run->desc.tag ? result : NULL;
}

/* device.c */
int device_ioctl(struct accelq_device *device, unsigned long request, void *args);
int device_create(struct accelq_device *device, unsigned long request, void *args);
void device_destroy(struct accelq_device *device, uint32_t handle);

/* fork.c: the last three must be called while forks are held off. */
void fork_hold_off(void);
void fork_allow(void);
void fork_add_device(struct accelq_device *device);
void fork_remove_device(struct accelq_device *device);
/* Maps a file, shared, so that no child inherits the mapping. Returns NULL with errno set. */
void *fork_map_own(int fd, size_t size, int protection);

/* queue.c */
int queue_join(struct accelq_queue *queue, const struct program *program);
void queue_leave(struct accelq_queue *queue, const struct program *program);
uint32_t queue_handle(const struct accelq_queue *queue);

/* buffer.c */
int buffers_create(struct run *run);
void buffers_free(struct run *run);
int buffers_bind(const struct run *owner, struct run *run, unsigned int cpu_writes);
int buffer_import(struct run *run, unsigned int region, int fd, int64_t origin);
int buffer_map(struct accelq_device *device, struct buffer *buffer);
int buffer_export(struct accelq_device *device, const struct buffer *buffer);

/* tensor.c */
int tensors_sync_for_device(struct run *run);
int tensors_sync_for_cpu(struct run *run, uint32_t viewed_regions);
int tensor_keep(struct accelq_tensor *tensor, void **data);

/* ring.c, or ring_none.c where liburing is too old */
extern const bool ring_built;
int ring_open(struct ring **out);
void ring_forget(void);
void ring_prep(struct run *run, struct io_uring_sqe *sqe, unsigned int flags);
unsigned int ring_submit(struct run *const *runs, unsigned int count, bool wait);

#endif
