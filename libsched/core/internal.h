/* SPDX-License-Identifier: MIT */
/* The files of core/ share these structures. Nothing outside this folder includes this file. */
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
 * @refs: This counts the user's reference, and one for each object that was made from the device.
 * @fd: This is the file's descriptor.
 * @inherited: The parent process opened the device, and @fd is closed in this one.
 * @link: This is in the list of devices that fork.c keeps.
 * @results: This is the driver's table of results, which is indexed by a run's handle.
 * @uring_cmd: Both the kernel and this build can submit through io_uring.
 * @ring: This is the process's io_uring if the device submits through it, and otherwise NULL.
 * @extension: This is an object that a higher layer has attached to the device, or NULL.
 * @last_tag: This is the latest of the numbers that tell one execution from all others on this
 *	file.
 * @lock: This guards @shared_queues, and each queue's references and workspaces.
 * @shared_queues: This lists the queues that queue_get_shared() hands out.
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
 * @device: The program is loaded on this device.
 * @handle: This is the driver's number for the program.
 * @num_calls: The program was cut into this many calls.
 * @buffer_sizes: Each region that holds inputs or outputs has its size here, and the others have 0.
 * @working_regions: This is the mask of the input and output regions in which the code also works,
 *	between the tensors.
 * @overhang: The code may read, and discard, this many bytes on either side of an input.
 * @num_inputs: This many of @tensors are inputs.
 * @num_tensors: This is the length of @tensors.
 * @tensors: This holds the inputs, and then the outputs.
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
 * @handle: This is the driver's number for the buffer, or 0 if the region has no buffer.
 * @size: This is the size of the dma-buf.
 * @origin: The region's byte 0 falls at this offset in the dma-buf. It can be negative, when the
 *	dma-buf starts with a tensor.
 * @map: This is the buffer's mapping, or NULL.
 * @read_only: The mapping cannot be written.
 * @shared: The buffer was imported or exported, so other jobs and devices may use it.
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
 * @info: This describes the tensor.
 * @device: This is the device of the tensor's job.
 * @busy: This points at a flag that is set while the tensor's job is in flight.
 * @host: This is the tensor's memory if it lies in no dma-buf. The fields below are then unused.
 * @run: A buffer of this run holds the tensor.
 * @layout: This says where the tensor lies in that buffer.
 * @touched: If the tensor is an output, each run syncs it for the CPU.
 * @written: Each run syncs the tensor for the device.
 * @kept: The caller has the tensor's address, and may use that at any time.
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
 * @device: This is the program's device.
 * @program: This is the program that the run executes.
 * @queue: The run is submitted to this queue.
 * @desc: This describes the run to the driver, as it was last prepared.
 * @in_flight: The run was submitted, and no wait has taken its result yet.
 * @status: This is the outcome of the last execution.
 * @stats: These are the figures of the last execution.
 * @written_regions: This is the mask of the regions in which every byte in use belongs to a written
 *	tensor.
 * @partly_written: Some written tensor lies outside @written_regions.
 * @twins: These are NULL until they are needed. A twin has no buffers or tensors of its own.
 * @buffers: Each region has its buffer here.
 * @tensors: These are the run's tensors, in the program's order.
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

/* These are in device.c. */
int device_ioctl(struct accelq_device *device, unsigned long request, void *args);
int device_create(struct accelq_device *device, unsigned long request, void *args);
void device_destroy(struct accelq_device *device, uint32_t handle);

/* These are in fork.c. The last three must be called while forks are held off. */
void fork_hold_off(void);
void fork_allow(void);
void fork_add_device(struct accelq_device *device);
void fork_remove_device(struct accelq_device *device);
/* Maps a file, shared, so that no child inherits the mapping. Returns NULL with errno set. */
void *fork_map_own(int fd, size_t size, int protection);

/* These are in queue.c. */
int queue_join(struct accelq_queue *queue, const struct program *program);
void queue_leave(struct accelq_queue *queue, const struct program *program);
uint32_t queue_handle(const struct accelq_queue *queue);

/* These are in buffer.c. */
int buffers_create(struct run *run);
void buffers_free(struct run *run);
int buffers_bind(const struct run *owner, struct run *run, unsigned int cpu_writes);
int buffer_import(struct run *run, unsigned int region, int fd, int64_t origin);
int buffer_map(struct accelq_device *device, struct buffer *buffer);
int buffer_export(struct accelq_device *device, const struct buffer *buffer);

/* These are in tensor.c. */
int tensors_sync_for_device(struct run *run);
int tensors_sync_for_cpu(struct run *run, uint32_t viewed_regions);
int tensor_keep(struct accelq_tensor *tensor, void **data);

/* These are in ring.c, or in ring_none.c where liburing is too old. */
extern const bool ring_built;
int ring_open(struct ring **out);
void ring_forget(void);
void ring_prep(struct run *run, struct io_uring_sqe *sqe, unsigned int flags);
unsigned int ring_submit(struct run *const *runs, unsigned int count, bool wait);

#endif
