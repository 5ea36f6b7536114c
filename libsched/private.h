/* SPDX-License-Identifier: MIT */
/* The library's objects. Each holds a reference to those that it was made from. */
#ifndef LIBSCHED_PRIVATE_H
#define LIBSCHED_PRIVATE_H

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "libsched/error.h"
#include "libsched/include/accelq.h"
#include "uapi/accelq.h"

struct events;
struct graph;
struct graph_run;
struct ring;
struct worker;
struct xmodel;
struct xmodel_dpu;

/* The most jobs in one system call. */
#define MAX_BATCH 256

/**
 * struct accelq_device - an open file of the driver
 * @refs: the user's, and one for each model, queue and job
 * @fd: the file
 * @results: the driver's table, by binding
 * @uring_cmd: both the kernel and this build have the io_uring door
 * @ring: our way through it, or NULL
 * @events: once accelq_device_fd() has been called
 * @last_tag: tags tell one run from all others on this file
 * @lock: guards @default_queues, every queue's workspaces, and the making of @events
 * @default_queues: for jobs made with none; one for each priority and mask in use
 */
struct accelq_device {
	atomic_uint refs;
	int fd;
	const struct accelq_result *results;
	bool uring_cmd;
	struct ring *ring;
	struct events *_Atomic events;
	atomic_ullong last_tag;
	pthread_mutex_t lock;
	struct accelq_queue *default_queues;
};

struct model_tensor {
	struct accelq_tensor_info info;
	unsigned int region;
	uint32_t offset;
};

/**
 * struct model_region - one that holds inputs or outputs
 * @size: bytes, or 0 for any other region
 * @shared: the model also works in it, between the tensors
 */
struct model_region {
	uint32_t size;
	bool shared;
};

/**
 * struct accelq_model - a program in the driver and where its tensors lie, or a graph of those
 * @refs: the user's, and one for each job
 * @device: its device
 * @program: its handle, or 0
 * @graph: or NULL
 * @kept_queue: its default queue, if that preempts and has had a job; guarded by the device's lock
 * @info: for the user
 * @regions: by base address number
 * @tensors: the inputs, then the outputs
 */
struct accelq_model {
	atomic_uint refs;
	struct accelq_device *device;
	uint32_t program;
	struct graph *graph;
	struct accelq_queue *kept_queue;
	struct accelq_model_info info;
	struct model_region regions[ACCELQ_MAX_REGIONS];
	struct model_tensor tensors[];
};

struct workspace;

struct accelq_queue {
	unsigned int refs; /* guarded by the device's lock */
	struct accelq_device *device;
	uint32_t handle;
	unsigned int priority, cores;
	struct accelq_queue *next_default;
	struct workspace *workspaces;
};

/**
 * struct job_buffer - the dma-buf behind a region of one job
 * @handle: the driver's, or 0 for none
 * @size: of the dma-buf
 * @origin: where the region's byte 0 falls in it; negative if it starts with a tensor
 * @map: its mapping, or NULL
 * @read_only: that mapping is
 */
struct job_buffer {
	uint32_t handle;
	size_t size;
	int64_t origin;
	char *map;
	bool read_only;
};

/* How far a run is from being reported by accelq_device_reap(). */
enum watch {
	WATCH_NONE, /* not to be, or it has been */
	WATCH_SUBMITTING, /* its submitter still has the job */
	WATCH_MISSED, /* likewise, and the driver has listed it meanwhile */
	WATCH_SUBMITTED,
};

struct accelq_tensor {
	struct accelq_job *job;
	const struct model_tensor *layout;
	char *host; /* its memory, if it is a graph's and lies in no dma-buf */
	bool touched; /* the CPU has been given its address */
	bool written; /* and may write there */
};

/**
 * struct accelq_job - a binding with its buffers, or a graph's stages; and its last run
 * @model: what it runs
 * @queue: where
 * @run: a graph's stages and memory, or NULL
 * @owner: the graph's job, if this is one of its stages
 * @data: the user's
 * @callback: the user's, or NULL
 * @worker: its thread, once it needs one
 * @desc: as last submitted
 * @order: for the next submission
 * @expiry_ns: likewise
 * @submitted: at least once
 * @in_flight: submitted, and not yet seen to have ended
 * @status: of the last run
 * @failure: a message for it, if one came from another thread; or NULL
 * @polled: the device's events may know of it
 * @watch: guarded by those events' lock, as is @ended
 * @ended: in their list
 * @unattended: its own thread or the device's fd will hear of its end, so it needs no CQE
 * @ring_thread: who submitted it through the ring, and so is the one to get its CQE; or NULL
 * @stats: of the last run
 * @written_regions: mask of those whose every byte in use belongs to a written tensor
 * @partly_written: some written tensor lies in another region than those
 * @buffers: by region
 * @tensors: as the model's
 */
struct accelq_job {
	struct accelq_model *model;
	struct accelq_queue *queue;
	struct graph_run *run;
	struct accelq_job *owner;
	void *data;
	void (*callback)(struct accelq_job *job, int status);
	struct worker *worker;
	struct accelq_job_desc desc;
	uint64_t order;
	uint64_t expiry_ns;
	bool submitted;
	atomic_bool in_flight;
	int status;
	char *failure;
	bool polled;
	enum watch watch;
	struct {
		struct accelq_job *tqe_next, **tqe_prev; /* as TAILQ_ENTRY() */
	} ended;
	bool unattended;
	const void *ring_thread;
	struct accelq_job_stats stats;
	unsigned int written_regions;
	bool partly_written;
	struct job_buffer buffers[ACCELQ_MAX_REGIONS];
	struct accelq_tensor tensors[];
};

static inline unsigned int model_num_tensors(const struct accelq_model *model)
{
	return model->info.num_inputs + model->info.num_outputs;
}

/* The driver's entry for a job, if its current run has ended. */
static inline const struct accelq_result *job_result(const struct accelq_job *job)
{
	const struct accelq_result *result = &job->model->device->results[job->desc.binding];

	return __atomic_load_n(&result->tag, __ATOMIC_ACQUIRE) == job->desc.tag ? result : NULL;
}

/* device.c */
int error_errno(int err, const char *what);
int error_no_uring_cmd(void);
int check_reserved(const uint32_t *reserved, size_t bytes);
int device_ioctl(struct accelq_device *device, unsigned long request, void *args);
int device_create(struct accelq_device *device, unsigned long request, void *args);
void device_destroy(struct accelq_device *device, uint32_t handle);

/* model.c */
struct accelq_model *model_create(struct accelq_device *device, const struct xmodel *file,
				  size_t num_inputs, size_t num_outputs);
int model_load_subgraph(struct accelq_device *device, const struct xmodel *file,
			const struct xmodel_dpu *dpu, const struct accelq_model_options *options,
			struct accelq_model **out);

/* program.c */
int program_load(struct accelq_model *model, const struct xmodel_dpu *dpu,
		 const struct accelq_model_options *options);

/* queue.c */
int queue_join(struct accelq_model *model, struct accelq_queue **queue);
void queue_leave(struct accelq_model *model, struct accelq_queue *queue);

/* buffer.c */
int buffers_create(struct accelq_job *job);
void buffers_free(struct accelq_job *job);
int buffer_import(struct accelq_job *job, unsigned int region, int fd, int64_t origin);
int buffer_map(struct accelq_device *device, struct job_buffer *buffer);
int buffer_export(struct accelq_device *device, const struct job_buffer *buffer);

/* tensor.c */
int tensor_memory(struct accelq_tensor *tensor, bool write, char **memory);
int tensor_copy(struct accelq_tensor *tensor, void *dense, bool in);
int tensors_sync_for_device(struct accelq_job *job);
int tensors_sync_for_cpu(struct accelq_job *job);

/* submit.c */
int job_submit(struct accelq_job *job, bool wait);

/* wait.c */
uint64_t now_ns(void);
int job_explain(const struct accelq_job *job, int status);
int job_wait_for_driver(struct accelq_job *job, int64_t deadline_ns);
int job_finish(struct accelq_job *job);

/* worker.c */
int worker_start(struct accelq_job *job);
void worker_hand_over(struct accelq_job *job);
int worker_wait(struct accelq_job *job, int64_t deadline_ns);
bool worker_stop(struct accelq_job *job);

/* job.c */
void job_release(struct accelq_job *job);

/* events.c */
void events_watch(struct accelq_job *job);
void events_submitted(struct accelq_job *job);
void events_post(struct accelq_job *job);
void events_forget(struct accelq_job *job);
void events_free(struct events *events);

/* ring.c, or ring_none.c */
extern const bool ring_built;
int ring_open(struct ring **out);
void ring_close(struct ring *ring);
void ring_prep(struct accelq_job *job, struct io_uring_sqe *sqe, unsigned int flags);
unsigned int ring_submit(struct accelq_job *const *jobs, unsigned int count, bool wait);
bool ring_wait(struct accelq_job *job, int *err);

#endif
