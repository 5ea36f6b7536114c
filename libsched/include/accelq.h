/* SPDX-License-Identifier: MIT */
/*
 * libaccelq: run compiled models on a shared accelerator.
 *
 * A function that can fail returns 0 or more on success, and otherwise a negative
 * errno with one line on the cause in accelq_error(). Nothing prints or aborts.
 *
 * Devices, models and queues may be used from any number of threads; a job and its
 * tensors from one at a time. Objects may be released in any order, and release
 * functions accept NULL.
 *
 * The child of a fork() must open the device again. Its parent's objects fail there with -ECHILD,
 * releasing them does nothing, and the memory of their tensors is not mapped.
 */
#ifndef ACCELQ_H
#define ACCELQ_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct accelq_device;
struct accelq_model;
struct accelq_queue;
struct accelq_job;
struct accelq_tensor;
struct io_uring_sqe;

/**
 * accelq_error() - why the calling thread's last failed call failed
 *
 * Return: one line without control characters, valid until this thread's next failure.
 */
const char *accelq_error(void);

/**
 * enum accelq_door - how jobs reach the driver
 * @ACCELQ_DOOR_AUTO: io_uring where the kernel offers it, otherwise ioctl
 * @ACCELQ_DOOR_URING: io_uring, or fail to open
 * @ACCELQ_DOOR_IOCTL: ioctl only
 *
 * A thread that finds the process's ring in use by another takes the ioctl rather than wait.
 */
enum accelq_door {
	ACCELQ_DOOR_AUTO,
	ACCELQ_DOOR_URING,
	ACCELQ_DOOR_IOCTL,
};

/**
 * struct accelq_device_options - for accelq_open(); zero in any field means the default
 * @path: the device node; /dev/accelq0 by default
 * @door: how jobs reach the driver
 * @reserved: zero
 */
struct accelq_device_options {
	const char *path;
	enum accelq_door door;
	uint32_t reserved[7];
};

/**
 * struct accelq_device_info - what a device is
 * @fingerprint: the DPU's, as AMD's compiler knows it
 * @num_cores: cores in the device
 * @online_cores: mask of those that take jobs
 * @clock_mhz: the DPU's clock
 * @call_limit_us: the longest call that the driver accepts
 * @door: the one in use
 * @vendor_only: 1 if the driver runs only the compiler's code, so that models are not cut
 * @reserved: zero
 */
struct accelq_device_info {
	uint64_t fingerprint;
	uint32_t num_cores;
	uint32_t online_cores;
	uint32_t clock_mhz;
	uint32_t call_limit_us;
	enum accelq_door door;
	uint32_t vendor_only;
	uint32_t reserved[8];
};

/**
 * accelq_open() - open a device
 * @options: or NULL for the defaults
 * @device: gets the device
 *
 * Return: 0, or a negative errno.
 */
int accelq_open(const struct accelq_device_options *options, struct accelq_device **device);

/**
 * accelq_close() - release a device
 * @device: it stays open until its models, queues and jobs are released too
 */
void accelq_close(struct accelq_device *device);

/**
 * accelq_device_info() - describe a device
 * @device: an open device
 * @info: gets the description
 *
 * Return: 0, or -ENODEV if the device is gone.
 */
int accelq_device_info(struct accelq_device *device, struct accelq_device_info *info);

#define ACCELQ_MAX_DIMS 8

/**
 * enum accelq_type - what a tensor's elements are; all that the DPU reads and writes is int8
 * @ACCELQ_INT8: int8_t
 * @ACCELQ_UINT8: uint8_t
 * @ACCELQ_INT16: int16_t
 * @ACCELQ_UINT16: uint16_t
 * @ACCELQ_INT32: int32_t
 * @ACCELQ_UINT32: uint32_t
 * @ACCELQ_INT64: int64_t
 * @ACCELQ_UINT64: uint64_t
 * @ACCELQ_FLOAT32: float
 */
enum accelq_type {
	ACCELQ_INT8,
	ACCELQ_UINT8,
	ACCELQ_INT16,
	ACCELQ_UINT16,
	ACCELQ_INT32,
	ACCELQ_UINT32,
	ACCELQ_INT64,
	ACCELQ_UINT64,
	ACCELQ_FLOAT32,
};

/**
 * struct accelq_tensor_info - an input or output
 * @name: as in the model file
 * @size: bytes from the start of the first element to the end of the last
 * @elements: how many there are; the compiler may leave gaps between those of a DPU tensor
 * @type: what they are
 * @element_size: bytes in one
 * @num_dims: entries in @shape and @strides
 * @shape: elements in each dimension, outermost first
 * @strides: bytes from one step of each dimension to the next
 * @fix_point: a stored 1 is worth 2 to the power of -@fix_point; 0 unless it is quantised
 * @scale: that worth
 */
struct accelq_tensor_info {
	const char *name;
	size_t size;
	size_t elements;
	enum accelq_type type;
	uint32_t element_size;
	uint32_t num_dims;
	uint32_t shape[ACCELQ_MAX_DIMS];
	uint32_t strides[ACCELQ_MAX_DIMS];
	int32_t fix_point;
	float scale;
};

/**
 * struct accelq_attr - an operator's attribute; one of the three pointers is set
 * @key: its name
 * @count: entries behind that pointer; 1 for a scalar
 * @ints: for a flag, an integer or a list of integers
 * @floats: for a real number or a list of them
 * @bytes: for text or raw bytes; a NUL follows them
 */
struct accelq_attr {
	const char *key;
	size_t count;
	const int64_t *ints;
	const double *floats;
	const char *bytes;
};

/**
 * struct accelq_op - one use of a CPU operator in a model; its tensors have no gaps
 * @name: as in the model file
 * @type: the operator
 * @num_inputs: entries in @inputs and @input_args
 * @num_attrs: entries in @attrs
 * @inputs: what it reads
 * @input_args: the argument that each input belongs to, such as "input" or "weights"
 * @output: what it writes
 * @attrs: its attributes
 */
struct accelq_op {
	const char *name;
	const char *type;
	uint32_t num_inputs;
	uint32_t num_attrs;
	const struct accelq_tensor_info *const *inputs;
	const char *const *input_args;
	const struct accelq_tensor_info *output;
	const struct accelq_attr *attrs;
};

/**
 * accelq_op_attr() - find an operator's attribute
 * @op: as given to the operator's functions
 * @key: its name
 *
 * Return: the attribute, or NULL.
 */
const struct accelq_attr *accelq_op_attr(const struct accelq_op *op, const char *key);

/**
 * struct accelq_operator - a custom CPU operator, which also replaces a built-in one of its type
 * @type: as in the model file
 * @check: optional; called at load for each use, and returns NULL or why it cannot run that
 * @run: computes the output, and returns 0 or a negative errno that fails the job. Several jobs
 *	may call it at once, on different threads.
 * @data: passed to both
 */
struct accelq_operator {
	const char *type;
	const char *(*check)(const struct accelq_op *op, void *data);
	int (*run)(const struct accelq_op *op, const void *const *inputs, void *output, void *data);
	void *data;
};

/**
 * struct accelq_reservation - time on one core that is guaranteed in every period
 * @period_us: Jobs come at least this far apart, from 500 microseconds to 10 seconds.
 * @deadline_us: Each job is due this long after its submission. If this is 0, it is the period.
 * @budget_us: The jobs of one period may use the core for this long. If this is 0, the model is
 *	run once to measure it, and a margin is added.
 */
struct accelq_reservation {
	uint32_t period_us;
	uint32_t deadline_us;
	uint32_t budget_us;
};

#define ACCELQ_DEFAULT_CALL_US 250

/* Run the whole graph, CPU operators included, instead of one DPU subgraph. */
#define ACCELQ_MODEL_GRAPH (1U << 0)
/* Take the compiler's own code for each layer as the calls, instead of cutting. */
#define ACCELQ_MODEL_LAYERS (1U << 1)
/* Take the priority of the model's own queue from the options, instead of ACCELQ_PRIORITY. */
#define ACCELQ_MODEL_PRIORITY (1U << 2)
/* Take the cores of the model's own queue from the options, instead of ACCELQ_CORES. */
#define ACCELQ_MODEL_CORES (1U << 3)

/**
 * struct accelq_model_options - for accelq_model_load(); zero in any field means the default
 * @flags: ACCELQ_MODEL_GRAPH, ACCELQ_MODEL_LAYERS, ACCELQ_MODEL_PRIORITY, ACCELQ_MODEL_CORES
 * @subgraph: without ACCELQ_MODEL_GRAPH, which DPU subgraph, counted from 0 in data-flow order
 * @max_call_us: how long this model may keep an urgent job waiting; by default as ACCELQ_CALL_US
 *	says, or else ACCELQ_DEFAULT_CALL_US. Shorter calls cost throughput, but only while a
 *	preempting queue is open.
 * @num_operators: entries in @operators
 * @operators: custom CPU operators; the array is not kept
 * @name: what the environment's patterns match, with a newline between names; it is not kept.
 *	By default the file's, the graph's and the DPU subgraphs' names. One that ends in .xmodel,
 *	.elf or .so is a file's, and counts without its folder, both with that ending and without.
 * @reservation: If this has a period, the model's own queue gets this reservation. By default it
 *	comes from ACCELQ_PERIOD_US, ACCELQ_DEADLINE_US and ACCELQ_BUDGET_US.
 * @priority: with ACCELQ_MODEL_PRIORITY, that of the jobs that are made with no queue
 * @cores: with ACCELQ_MODEL_CORES, the mask of the cores that those jobs may use, or 0 for all
 * @reserved: zero
 */
struct accelq_model_options {
	uint32_t flags;
	uint32_t subgraph;
	uint32_t max_call_us;
	uint32_t num_operators;
	const struct accelq_operator *operators;
	const char *name;
	struct accelq_reservation reservation;
	uint32_t priority;
	uint32_t cores;
	uint32_t reserved[3];
};

/**
 * struct accelq_model_info - what a loaded model is
 * @fingerprint: of the DPU that it was compiled for
 * @num_subgraphs: DPU subgraphs in its file
 * @num_inputs: tensors that it reads
 * @num_outputs: tensors that it writes
 * @num_calls: calls that it was cut into
 * @max_call_us: the length that they were cut to, unless they are layers
 * @priority: of its jobs that are made with no queue
 * @cores: the mask of the cores that those jobs may use, or 0 for all
 * @reservation: This is what those jobs reserve, or all zero. The first of them fills in the
 *	defaults.
 */
struct accelq_model_info {
	uint64_t fingerprint;
	uint32_t num_subgraphs;
	uint32_t num_inputs;
	uint32_t num_outputs;
	uint32_t num_calls;
	uint32_t max_call_us;
	uint32_t priority;
	uint32_t cores;
	struct accelq_reservation reservation;
};

/**
 * accelq_model_load() - read a model file, cut it into calls, and give it to the driver
 * @device: an open device
 * @path: an .xmodel file; or an ELF file, each of whose DNNDK kernels counts as a DPU subgraph
 * @options: or NULL for the defaults
 * @model: gets the model
 *
 * One model serves any number of jobs, queues and threads, with one copy of its weights.
 *
 * Its defaults are read here from the variables ACCELQ_PRIORITY, ACCELQ_CORES, ACCELQ_CALL_US,
 * ACCELQ_PERIOD_US, ACCELQ_DEADLINE_US and ACCELQ_BUDGET_US.
 * Each is a list such as "100, yolo*=255": a model takes the last item whose pattern matches one
 * of its names, or else the one with no pattern. If ACCELQ_LOG names a file, a line is added to
 * it with the model's names, its values and the patterns that did not match.
 *
 * Return: 0; -ENOEXEC if the file is no compiled model that this DPU can run; -ENOSYS if the
 * graph needs a CPU operator that is neither built in nor given; -EINVAL for a bad option or
 * variable; or another negative errno.
 */
int accelq_model_load(struct accelq_device *device, const char *path,
		      const struct accelq_model_options *options, struct accelq_model **model);

/**
 * accelq_model_load_memory() - as accelq_model_load(), from the bytes of a model file
 * @device: an open device
 * @data: the bytes, which are not kept
 * @size: how many
 * @options: or NULL for the defaults
 * @model: gets the model
 *
 * Return: as accelq_model_load().
 */
int accelq_model_load_memory(struct accelq_device *device, const void *data, size_t size,
			     const struct accelq_model_options *options,
			     struct accelq_model **model);

/**
 * accelq_model_free() - release a model
 * @model: it stays loaded until its jobs are released too
 */
void accelq_model_free(struct accelq_model *model);

/**
 * accelq_model_info() - describe a model
 * @model: a loaded model
 *
 * Return: a description that lives as long as the model.
 */
const struct accelq_model_info *accelq_model_info(const struct accelq_model *model);

/**
 * accelq_model_input() - describe an input
 * @model: a loaded model
 * @index: from 0, in the order of their addresses in a subgraph, or of data flow in a graph
 *
 * Return: a description that lives as long as the model, or NULL past the last.
 */
const struct accelq_tensor_info *accelq_model_input(const struct accelq_model *model,
						    unsigned int index);

/**
 * accelq_model_output() - describe an output
 * @model: a loaded model
 * @index: from 0, ordered as the inputs are
 *
 * Return: a description that lives as long as the model, or NULL past the last.
 */
const struct accelq_tensor_info *accelq_model_output(const struct accelq_model *model,
						     unsigned int index);

/**
 * struct accelq_description - what a model's file holds
 * @fingerprint: of the DPU that it was compiled for
 * @num_subgraphs: DPU subgraphs in the file
 * @num_inputs: entries in @inputs
 * @num_outputs: entries in @outputs
 * @inputs: what accelq_model_input() would give once the model is loaded
 * @outputs: what accelq_model_output() would give
 */
struct accelq_description {
	uint64_t fingerprint;
	uint32_t num_subgraphs;
	uint32_t num_inputs;
	uint32_t num_outputs;
	const struct accelq_tensor_info *const *inputs;
	const struct accelq_tensor_info *const *outputs;
};

/**
 * accelq_describe() - describe a model's file, with no device
 * @path: the file
 * @options: or NULL for the defaults; only ACCELQ_MODEL_GRAPH and the subgraph count
 * @description: gets the description
 *
 * It needs none of the graph's CPU operators, and does not check the DPU's code.
 *
 * Return: 0; -ENOEXEC if the file is no compiled model; or another negative errno.
 */
int accelq_describe(const char *path, const struct accelq_model_options *options,
		    struct accelq_description **description);

/**
 * accelq_description_free() - release a description
 * @description: from accelq_describe()
 */
void accelq_description_free(struct accelq_description *description);

#define ACCELQ_PRIORITY_DEFAULT 128
#define ACCELQ_PRIORITY_URGENT 254
#define ACCELQ_PRIORITY_CRITICAL 255

/**
 * accelq_queue_create() - open a queue
 * @device: an open device
 * @priority: 0 to 253 order waiting jobs, ACCELQ_PRIORITY_URGENT preempts those, and
 *	ACCELQ_PRIORITY_CRITICAL preempts that too, in any process
 * @cores: mask of the cores that may run its jobs, or 0 for all
 * @queue: gets the queue
 *
 * Opening a preempting queue waits for running jobs that it could not preempt, so that its
 * first job waits no longer than the others. Keep it open between jobs.
 *
 * Return: 0; -EPERM above ACCELQ_PRIORITY_DEFAULT with neither CAP_SYS_NICE nor an
 * RLIMIT_RTPRIO; or another negative errno.
 */
int accelq_queue_create(struct accelq_device *device, unsigned int priority, unsigned int cores,
			struct accelq_queue **queue);

/**
 * accelq_queue_reserve() - open a queue whose jobs are guaranteed to meet a deadline
 * @model: The queue is for this model's jobs, and has its priority and one of its cores.
 * @reservation: This says how much time to reserve.
 * @queue: This gets the queue.
 *
 * Within their budget, the queue's jobs run before all priorities. Past it, they go on at the
 * queue's priority. Jobs of other models may use the queue too, and then share its budget.
 *
 * Return: 0; -EBUSY if the reservation does not fit, with the figures in accelq_error(); -EPERM
 * with neither CAP_SYS_NICE nor an RLIMIT_RTPRIO; or another negative errno.
 */
int accelq_queue_reserve(struct accelq_model *model, const struct accelq_reservation *reservation,
			 struct accelq_queue **queue);

/**
 * accelq_queue_reservation() - describe a queue's reservation
 * @queue: This is an open queue.
 *
 * Return: the reservation with its defaults filled in, which lives as long as the queue; or NULL
 * if the queue has none.
 */
const struct accelq_reservation *accelq_queue_reservation(const struct accelq_queue *queue);

/**
 * accelq_queue_free() - release a queue
 * @queue: it stays open until its jobs are released too
 */
void accelq_queue_free(struct accelq_queue *queue);

/**
 * accelq_job_create() - make a job, with tensors of its own, to run any number of times
 * @model: a loaded model
 * @queue: a queue of the same device, or NULL for one with the model's priority and cores
 * @job: gets the job
 *
 * A run never changes its inputs, whatever the compiler's code does with their memory.
 *
 * All memory is reserved here. To have several runs in flight, make several jobs.
 *
 * A model's own queue opens with its first such job. If it preempts or has a reservation, it stays
 * open until the model is released.
 *
 * Return: 0; an error of accelq_queue_create() or accelq_queue_reserve(); or another negative
 * errno.
 */
int accelq_job_create(struct accelq_model *model, struct accelq_queue *queue,
		      struct accelq_job **job);

/**
 * accelq_job_free() - release a job and its tensors
 * @job: if in flight, it is cancelled, and this waits until the hardware has let go of it
 */
void accelq_job_free(struct accelq_job *job);

/**
 * accelq_job_input() - get an input tensor
 * @job: a job
 * @index: as in accelq_model_input()
 *
 * Return: a tensor that lives as long as the job, or NULL past the last.
 */
struct accelq_tensor *accelq_job_input(struct accelq_job *job, unsigned int index);

/**
 * accelq_job_output() - get an output tensor
 * @job: a job
 * @index: as in accelq_model_output()
 *
 * Return: a tensor that lives as long as the job, or NULL past the last.
 */
struct accelq_tensor *accelq_job_output(struct accelq_job *job, unsigned int index);

/**
 * accelq_job_set_queue() - move a job to another queue, with its tensors and their addresses
 * @job: a job with no CPU operators that is not in flight
 * @queue: as for accelq_job_create()
 *
 * Return: 0; -EOPNOTSUPP for a job with CPU operators; or an error of accelq_job_create(). After
 * an error, the job is unchanged.
 */
int accelq_job_set_queue(struct accelq_job *job, struct accelq_queue *queue);

/**
 * accelq_job_set_order() - set a job's place in its queue, from its next submission on
 * @job: a job
 * @order: a frame number or a timestamp; smaller keys start first, equal ones by arrival
 */
void accelq_job_set_order(struct accelq_job *job, uint64_t order);

/**
 * accelq_job_set_expiry() - drop a job's next run if it has not started in time
 * @job: a job
 * @deadline_ns: on CLOCK_MONOTONIC, or 0 for none; a run that misses it ends with -ESTALE
 */
void accelq_job_set_expiry(struct accelq_job *job, uint64_t deadline_ns);

/**
 * accelq_job_set_data() - keep a pointer of the caller's with a job
 * @job: a job
 * @data: anything
 */
void accelq_job_set_data(struct accelq_job *job, void *data);

/**
 * accelq_job_data() - get the pointer of accelq_job_set_data()
 * @job: a job
 *
 * Return: the pointer, or NULL.
 */
void *accelq_job_data(const struct accelq_job *job);

/**
 * accelq_job_set_callback() - have each later run's end reported by a call
 * @job: a job that is not in flight
 * @callback: gets the job and what accelq_job_wait() would give; or NULL for no more calls
 *
 * The call comes on a thread of the library's, which has all signals blocked and is scheduled as
 * the thread that first set a callback or submitted the job was. Jobs share a few such threads,
 * and more are started while callbacks block.
 *
 * The callback may read the outputs, and submit or release the job. Unless it releases the job,
 * another thread may meanwhile use accelq_job_cancel(), accelq_job_free() and accelq_job_wait().
 * That wait returns once a callback has returned without submitting again.
 *
 * Return: 0, or a negative errno.
 */
int accelq_job_set_callback(struct accelq_job *job,
			    void (*callback)(struct accelq_job *job, int status));

/**
 * accelq_job_announce() - say when a job will be submitted, so that a core is free for it by then
 * @job: This job's queue should preempt or have a reservation. Otherwise the call has no effect.
 * @submit_ns: The job will be submitted at this time, on CLOCK_MONOTONIC.
 *
 * About 1 ms of notice is enough. The core is held idle for up to 200 microseconds past @submit_ns.
 * A job that comes later than that waits as if it had not been announced. If it is its queue's only
 * job, it should not come much earlier, because others may run without a break until @submit_ns.
 *
 * Return: 0, or a negative errno.
 */
int accelq_job_announce(struct accelq_job *job, uint64_t submit_ns);

/**
 * accelq_job_run() - submit a job and wait for it
 * @job: a job that is not in flight
 *
 * Return: as accelq_job_submit(), then as accelq_job_wait(), but signals do not end the wait.
 */
int accelq_job_run(struct accelq_job *job);

/**
 * accelq_job_submit() - queue a job
 * @job: its tensors belong to the device until accelq_job_wait() reports its end
 *
 * Jobs that use the same bytes of a shared buffer, where one of them writes, run in the order of
 * their submission. That holds across processes, queues and priorities, for every way to submit.
 *
 * Return: 0; -EBUSY if it is in flight; or another negative errno.
 */
int accelq_job_submit(struct accelq_job *job);

/**
 * accelq_job_submit_many() - queue several jobs with one system call
 * @jobs: of one device, and any of its models and queues
 * @count: how many; each 256 take a system call
 *
 * Return: 0, or the first negative errno. A job that was refused is not in flight, and a wait
 * for it gives the refusal; the others are queued all the same.
 */
int accelq_job_submit_many(struct accelq_job *const *jobs, unsigned int count);

/**
 * accelq_job_submit_fenced() - queue a job between sync_file fences
 * @job: a job with no CPU operators
 * @in_fences: fds that must all signal before it starts; they stay the caller's
 * @num_in_fences: how many, up to 16
 * @out_fence: NULL, or gets a new fd that signals when the job ends, with its error if it fails
 *
 * A fence that signals an error fails the job with -EPIPE. So that an out-fence always signals,
 * its job ends with -ESTALE once neither it nor the jobs ahead of it have moved for the driver's
 * fence_timeout_ms, 10 s by default. It also becomes an implicit fence of the job's dma-bufs.
 * Every job, however it is submitted, waits for the implicit fences that other drivers have given
 * its dma-bufs by then.
 *
 * Return: as accelq_job_submit().
 */
int accelq_job_submit_fenced(struct accelq_job *job, const int *in_fences,
			     unsigned int num_in_fences, int *out_fence);

/**
 * accelq_job_prep_sqe() - submit a job through an io_uring of the caller's
 * @job: a job with no CPU operators and no callback; it counts as in flight from here on
 * @sqe: a plain 64-byte entry to fill in; set its user_data and flags afterwards
 *
 * Pass the result of its CQE to accelq_job_complete(), before any other use of the job.
 *
 * Return: 0; -EOPNOTSUPP if the kernel has no IORING_OP_URING_CMD; or as accelq_job_submit().
 */
int accelq_job_prep_sqe(struct accelq_job *job, struct io_uring_sqe *sqe);

/**
 * accelq_job_complete() - end a run that accelq_job_prep_sqe() began
 * @job: that job
 * @res: from its CQE; or -ECANCELED if the SQE will never be submitted
 *
 * Return: as accelq_job_wait().
 */
int accelq_job_complete(struct accelq_job *job, int res);

#define ACCELQ_FOREVER (-1)

/**
 * accelq_job_wait() - wait for a job
 * @job: a job that was submitted
 * @timeout_ns: how long; 0 only to look, or ACCELQ_FOREVER
 *
 * A signal does not end the wait for a job with CPU operators or a callback.
 *
 * Return: 0 if it succeeded. -ETIME after the timeout, or -EINTR after a signal handler, and
 * it is still in flight. Otherwise it failed: -ECANCELED, -ESTALE if it expired, -EPIPE if a
 * fence or the job that was to write its input failed, -ETIMEDOUT if it hung the core, -ENODEV if
 * it has no core, or an operator's error.
 */
int accelq_job_wait(struct accelq_job *job, int64_t timeout_ns);

/**
 * accelq_job_wait_all() - wait for several jobs as one
 * @jobs: jobs that were submitted
 * @count: how many
 * @timeout_ns: how long for them all; 0 only to look, or ACCELQ_FOREVER
 *
 * Even if it times out, accelq_device_reap() may leave out the jobs that had ended by then.
 *
 * Return: 0 if all succeeded; -ETIME or -EINTR while any is in flight; otherwise the error of
 * the first that failed. accelq_job_wait() then gives each one's.
 */
int accelq_job_wait_all(struct accelq_job *const *jobs, unsigned int count, int64_t timeout_ns);

/**
 * accelq_device_fd() - get one fd for an event loop
 * @device: an open device
 *
 * It polls readable when a job has ended that was submitted after the first call of this
 * function, other than by accelq_job_prep_sqe(), and that has no callback.
 *
 * Return: the fd, which belongs to the device, or a negative errno.
 */
int accelq_device_fd(struct accelq_device *device);

/**
 * accelq_device_reap() - take the jobs that made accelq_device_fd() readable
 * @device: an open device
 * @jobs: gets them, each once; call accelq_job_wait() on each, which will not block
 * @max: room in @jobs
 *
 * Jobs whose end a wait has reported already are left out, so there may be none.
 *
 * Return: how many, without blocking; or a negative errno.
 */
int accelq_device_reap(struct accelq_device *device, struct accelq_job **jobs, unsigned int max);

/**
 * accelq_job_cancel() - end a job early
 * @job: it ends at once if it is waiting or preempted, and otherwise with its current call
 *
 * accelq_job_wait() then gives -ECANCELED, or 0 if the job finished first.
 *
 * Return: 0, or a negative errno.
 */
int accelq_job_cancel(struct accelq_job *job);

/**
 * struct accelq_job_stats - a job's last run; times are CLOCK_MONOTONIC nanoseconds
 * @submit_ns: when the driver accepted it
 * @start_ns: when its first call started, or 0 if none did
 * @end_ns: when it ended
 * @run_ns: time that cores spent on it
 * @core: the core that had it last
 * @preemptions: how often it gave up a core
 * @missed: This is 1 if the run missed the deadline of its reservation, and otherwise 0.
 * @overran: This is 1 if the reservation's budget ran out before the run ended, and otherwise 0.
 * @misses: This counts the runs of the job that have missed their deadlines.
 * @overruns: This counts the runs of the job that have overrun their budgets.
 */
struct accelq_job_stats {
	uint64_t submit_ns;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t run_ns;
	uint32_t core;
	uint32_t preemptions;
	uint32_t missed;
	uint32_t overran;
	uint64_t misses;
	uint64_t overruns;
};

/**
 * accelq_job_stats() - how a job's last run went
 * @job: a job
 *
 * Return: figures that live as long as the job, and change when a wait reports a run's end.
 */
const struct accelq_job_stats *accelq_job_stats(const struct accelq_job *job);

/**
 * accelq_tensor_info() - describe a tensor
 * @tensor: a job's tensor
 *
 * Return: a description that lives as long as the job.
 */
const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor);

/**
 * accelq_tensor_data() - the memory that the device reads or writes, for the CPU
 * @tensor: a job's tensor
 *
 * From the first call on, each run keeps this tensor coherent with the CPU's caches, so the
 * pointer may be kept. That includes the runs of any job, in any process, that shares its bytes.
 * To see what another device has written since the last run, call this again. Tensors that were
 * never asked for cost no cache maintenance.
 *
 * Return: the first element, valid until the job is released or imports anew; or NULL, with
 * the cause in accelq_error(), which can happen only to an imported buffer.
 */
void *accelq_tensor_data(struct accelq_tensor *tensor);

/**
 * struct accelq_view - a mapping of a tensor that belongs to the caller
 * @data: the tensor's first element
 * @read_only: 1 if the tensor is in a dma-buf that cannot be written
 */
struct accelq_view {
	void *data;
	uint32_t read_only;
};

/**
 * accelq_tensor_view() - as accelq_tensor_data(), for a caller who cannot tell when its use ends
 * @tensor: a job's tensor
 * @view: gets the view
 *
 * This is for the bindings of other languages. When the job imports anew, the view stays mapped,
 * and goes on showing the earlier buffer. The child of a fork() shares it with its parent. A tensor
 * of a CPU operator lies in the job's ordinary memory, so its view must not outlive the job, and a
 * child gets a copy.
 *
 * Return: 0, or a negative errno.
 */
int accelq_tensor_view(struct accelq_tensor *tensor, struct accelq_view **view);

/**
 * accelq_view_free() - unmap a view
 * @view: from accelq_tensor_view(), in this process or in the one that forked it
 */
void accelq_view_free(struct accelq_view *view);

/**
 * accelq_tensor_write() - copy elements into a tensor, whatever its strides
 * @tensor: a job's tensor
 * @data: the elements, with no gaps
 * @size: bytes at @data
 *
 * Return: 0; -EINVAL if @size is not that of the elements; or another negative errno.
 */
int accelq_tensor_write(struct accelq_tensor *tensor, const void *data, size_t size);

/**
 * accelq_tensor_read() - copy elements out of a tensor, whatever its strides
 * @tensor: a job's tensor
 * @data: gets the elements, with no gaps
 * @size: bytes at @data
 *
 * Return: as accelq_tensor_write().
 */
int accelq_tensor_read(struct accelq_tensor *tensor, void *data, size_t size);

/**
 * accelq_tensor_import() - put a tensor in a dma-buf of the caller's
 * @tensor: of a job that is not in flight
 * @fd: the dma-buf, which must be contiguous for the device; it may be closed afterwards
 * @offset: of the tensor's first element in it
 *
 * The compiler fixes where a model's inputs lie relative to each other, and its outputs. So
 * they move together, and the buffer must hold them all. To cycle through a camera's buffers,
 * make a job for each. CPU access through a mapping of the caller's own needs DMA_BUF_IOCTL_SYNC.
 *
 * Return: 0; -EOPNOTSUPP for a tensor of a graph that the DPU does not read or write itself;
 * -ERANGE for a buffer that lies where the DPU cannot reach; or another negative errno. After an
 * error, the job is unchanged.
 */
int accelq_tensor_import(struct accelq_tensor *tensor, int fd, size_t offset);

/**
 * accelq_tensor_export() - get the dma-buf that holds a tensor
 * @tensor: a job's tensor
 * @offset: gets the offset of its first element
 *
 * Return: a new close-on-exec fd for the caller to close, or an error of accelq_tensor_import().
 */
int accelq_tensor_export(struct accelq_tensor *tensor, size_t *offset);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_H */
