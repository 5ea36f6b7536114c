/* SPDX-License-Identifier: MIT */
/*
 * This is the interface of libaccelq, which runs compiled models on a DPU that many processes
 * share.
 *
 * A model is a loaded network. A job runs a model on one set of input and output tensors, and is
 * "in flight" from its submission until it ends. A queue holds jobs until a core takes them. The
 * library cuts a model's code into short pieces, which are named "calls", and the driver can
 * preempt a job between any two calls. A queue at priority 254 or 255 is a "preempting queue", and
 * its jobs are "urgent", which means that they interrupt running jobs of a lower priority.
 *
 * A function that can fail returns 0 or more on success. Otherwise it returns a negative errno, and
 * accelq_error() gives one line that names the cause. The library never prints or aborts.
 *
 * Any number of threads may use a device, a model or a queue at once. Only one thread at a time may
 * use a job and its tensors. Objects may be released in any order, and the functions that release
 * them accept NULL.
 *
 * The child of a fork() must open the device again. In the child, using one of the parent's objects
 * fails with -ECHILD, releasing it does nothing, and the memory of its tensors is not mapped.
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
 * accelq_error() - get the cause of the calling thread's last failure
 *
 * Return: One line of text without control characters. It is valid until this thread's next
 * failure.
 */
const char *accelq_error(void);

/**
 * enum accelq_door - the system interface through which jobs are submitted to the driver
 * @ACCELQ_DOOR_AUTO: Use io_uring if the kernel offers it, and otherwise ioctl.
 * @ACCELQ_DOOR_URING: Use io_uring. If that is not available, accelq_open() fails.
 * @ACCELQ_DOOR_IOCTL: Use only ioctl.
 *
 * If a thread finds that another thread is using the library's io_uring, it submits through ioctl
 * instead of waiting.
 */
enum accelq_door {
	ACCELQ_DOOR_AUTO,
	ACCELQ_DOOR_URING,
	ACCELQ_DOOR_IOCTL,
};

/**
 * struct accelq_device_options - the options of accelq_open()
 * @path: This is the path of the device node. The default is /dev/accelq0.
 * @door: This chooses between io_uring and ioctl for submitting jobs.
 * @reserved: This must be zero.
 *
 * Zero in any field selects the default.
 */
struct accelq_device_options {
	const char *path;
	enum accelq_door door;
	uint32_t reserved[7];
};

/**
 * struct accelq_device_info - the description of a device
 * @fingerprint: This is the DPU's fingerprint, as AMD's compiler knows it.
 * @num_cores: The device has this many cores.
 * @online_cores: This is the mask of the cores that take jobs.
 * @clock_mhz: This is the DPU's clock rate.
 * @call_limit_us: The driver refuses a model that has a call longer than this.
 * @door: This says whether jobs are submitted through io_uring or through ioctl.
 * @vendor_only: This is 1 if the driver runs only the compiler's own code, so that models are not
 *	cut.
 * @reserved: The library sets this to zero.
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
 * @options: These are the options, or NULL for the defaults.
 * @device: This gets the device.
 *
 * Return: 0, or a negative errno.
 */
int accelq_open(const struct accelq_device_options *options, struct accelq_device **device);

/**
 * accelq_close() - release a device
 * @device: This is the device to release.
 *
 * The device stays open until its models, queues and jobs have been released too.
 */
void accelq_close(struct accelq_device *device);

/**
 * accelq_device_info() - describe a device
 * @device: This is an open device.
 * @info: This gets the description.
 *
 * Return: 0, or -ENODEV if the device is gone.
 */
int accelq_device_info(struct accelq_device *device, struct accelq_device_info *info);

#define ACCELQ_MAX_DIMS 8

/**
 * enum accelq_type - the type of a tensor's elements
 * @ACCELQ_INT8: Each element is an int8_t.
 * @ACCELQ_UINT8: Each element is a uint8_t.
 * @ACCELQ_INT16: Each element is an int16_t.
 * @ACCELQ_UINT16: Each element is a uint16_t.
 * @ACCELQ_INT32: Each element is an int32_t.
 * @ACCELQ_UINT32: Each element is a uint32_t.
 * @ACCELQ_INT64: Each element is an int64_t.
 * @ACCELQ_UINT64: Each element is a uint64_t.
 * @ACCELQ_FLOAT32: Each element is a float.
 *
 * The DPU reads and writes only int8. The other types occur in the tensors of CPU operators.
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
 * struct accelq_tensor_info - the description of an input or output tensor
 * @name: This is the tensor's name in the model file.
 * @size: This is the number of bytes from the start of the first element to the end of the last.
 * @elements: The tensor has this many elements. In a tensor that the DPU reads or writes, the
 *	compiler may leave gaps between them.
 * @type: This is the type of the elements.
 * @element_size: One element takes this many bytes.
 * @num_dims: This is the number of entries in @shape and in @strides.
 * @shape: This gives the number of elements along each dimension, with the outermost first.
 * @strides: For each dimension, this gives the distance in bytes from one index to the next.
 * @fix_point: A stored 1 stands for 2 to the power of -@fix_point. If the tensor is not quantised,
 *	this is 0.
 * @scale: This is the real value that a stored 1 stands for.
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
 * struct accelq_attr - an attribute of a CPU operator
 * @key: This is the attribute's name.
 * @count: The value has this many entries. A scalar has one.
 * @ints: This holds the value if it is a flag, an integer or a list of integers.
 * @floats: This holds the value if it is a real number or a list of real numbers.
 * @bytes: This holds the value if it is text or raw bytes. A NUL follows the last byte.
 *
 * Only one of @ints, @floats and @bytes is set.
 */
struct accelq_attr {
	const char *key;
	size_t count;
	const int64_t *ints;
	const double *floats;
	const char *bytes;
};

/**
 * struct accelq_op - one use of a CPU operator in a model
 * @name: This is the name that this use has in the model file.
 * @type: This is the operator's type, such as "softmax".
 * @num_inputs: This is the number of entries in @inputs and in @input_args.
 * @num_attrs: This is the number of entries in @attrs.
 * @inputs: These describe the tensors that the operator reads.
 * @input_args: For each input, this names the argument that it belongs to, such as "input" or
 *	"weights".
 * @output: This describes the tensor that the operator writes.
 * @attrs: These are the operator's attributes.
 *
 * An operator's tensors have no gaps between their elements.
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
 * accelq_op_attr() - find an attribute of a CPU operator
 * @op: This is the description that was passed to the operator's check or run function.
 * @key: This is the attribute's name.
 *
 * Return: The attribute, or NULL if there is none of that name.
 */
const struct accelq_attr *accelq_op_attr(const struct accelq_op *op, const char *key);

/**
 * struct accelq_operator - a custom CPU operator
 * @type: This is the operator's type, as the model file spells it.
 * @check: This function is optional. It is called for each use of the operator when the model is
 *	loaded. It returns NULL to accept that use, or else a message that says why it cannot run
 *	it.
 * @run: This function computes the output. It returns 0, or a negative errno that fails the job.
 *	Several jobs may call it at once, on different threads.
 * @data: This pointer is passed to both functions.
 *
 * If the library has a built-in operator of the same type, the custom one replaces it.
 */
struct accelq_operator {
	const char *type;
	const char *(*check)(const struct accelq_op *op, void *data);
	int (*run)(const struct accelq_op *op, const void *const *inputs, void *output, void *data);
	void *data;
};

/**
 * struct accelq_reservation - time on one core that is guaranteed in every period
 * @period_us: Jobs come at least this far apart. The period may be from 500 microseconds to 10
 *	seconds.
 * @deadline_us: Each job is due this long after its submission. If this is 0, it is the period.
 * @budget_us: The jobs of one period may use the core for this long. If this is 0, the library runs
 *	the model once to measure its time, and adds a margin.
 */
struct accelq_reservation {
	uint32_t period_us;
	uint32_t deadline_us;
	uint32_t budget_us;
};

#define ACCELQ_DEFAULT_CALL_US 250

/* Run the whole graph, CPU operators included, instead of one DPU subgraph. */
#define ACCELQ_MODEL_GRAPH (1U << 0)
/* Do not cut the model, but use the compiler's own code for each layer as one call. */
#define ACCELQ_MODEL_LAYERS (1U << 1)
/* Take the priority of the model's own queue from the options, and not from the environment. */
#define ACCELQ_MODEL_PRIORITY (1U << 2)
/* Take the cores of the model's own queue from the options, and not from the environment. */
#define ACCELQ_MODEL_CORES (1U << 3)

/**
 * struct accelq_model_options - the options of accelq_model_load()
 * @flags: This is a combination of ACCELQ_MODEL_GRAPH, ACCELQ_MODEL_LAYERS, ACCELQ_MODEL_PRIORITY
 *	and ACCELQ_MODEL_CORES.
 * @subgraph: This chooses the DPU subgraph to load. Subgraphs count from 0 in data-flow order. With
 *	ACCELQ_MODEL_GRAPH, this must be 0.
 * @max_call_us: The model is cut so that it keeps an urgent job waiting for at most this long. The
 *	default comes from the environment variable ACCELQ_CALL_US, or else is
 *	ACCELQ_DEFAULT_CALL_US. Shorter calls cost throughput, but only while a preempting queue is
 *	open.
 * @num_operators: This is the number of entries in @operators.
 * @operators: These are custom CPU operators. The library does not keep the array.
 * @name: This lists the names, separated by newlines, that the patterns in the environment
 *	variables are matched against. By default they are the names of the file, the graph and the
 *	DPU subgraphs. A name that ends in .xmodel, .elf or .so is taken as a file's name, so its
 *	folder is ignored, and it matches both with and without that ending. The library does not
 *	keep the string.
 * @reservation: If this has a period, the model's own queue gets this reservation. By default it
 *	comes from the environment variables ACCELQ_PERIOD_US, ACCELQ_DEADLINE_US and
 *	ACCELQ_BUDGET_US.
 * @priority: With ACCELQ_MODEL_PRIORITY, this is the priority of the model's own queue. Without
 *	that flag, it must be 0.
 * @cores: With ACCELQ_MODEL_CORES, this is the mask of the cores that the model's own queue may
 *	use, or 0 for all cores. Without that flag, it must be 0.
 * @reserved: This must be zero.
 *
 * Zero in any field selects the default. The model's own queue is the one that its jobs use when
 * accelq_job_create() is given no queue.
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
 * struct accelq_model_info - the description of a loaded model
 * @fingerprint: This is the fingerprint of the DPU that the model was compiled for.
 * @num_subgraphs: The model's file has this many DPU subgraphs.
 * @num_inputs: The model reads this many tensors.
 * @num_outputs: The model writes this many tensors.
 * @num_calls: The model was cut into this many calls.
 * @max_call_us: The calls were cut to this length. It does not apply if the calls are the
 *	compiler's layers.
 * @priority: This is the priority of the model's own queue, which its jobs use when
 *	accelq_job_create() is given no queue.
 * @cores: This is the mask of the cores that the model's own queue may use, or 0 for all cores.
 * @reservation: This is the reservation of the model's own queue, or all zero if it has none. A
 *	default deadline or budget is filled in when the first job is created on that queue.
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
 * @device: This is an open device.
 * @path: This is the path of an .xmodel file, or of an ELF file with DNNDK kernels. Each such
 *	kernel counts as a DPU subgraph.
 * @options: These are the options, or NULL for the defaults.
 * @model: This gets the model.
 *
 * One model serves any number of jobs, queues and threads, with one copy of its weights.
 *
 * This function reads the model's defaults from the environment variables ACCELQ_PRIORITY,
 * ACCELQ_CORES, ACCELQ_CALL_US, ACCELQ_PERIOD_US, ACCELQ_DEADLINE_US and ACCELQ_BUDGET_US. Each
 * variable holds a list such as "100, yolo*=255". The model takes the last item whose pattern
 * matches one of its names. If no pattern matches, it takes the item that has no pattern.
 *
 * If ACCELQ_LOG names a file, this function adds a line to that file. The line gives the model's
 * names, the values that it took, and the patterns that did not match.
 *
 * Return: 0, or a negative errno. -ENOEXEC means that the file is not a compiled model that this
 * DPU can run. -ENOSYS means that the graph needs a CPU operator that is neither built in nor given
 * in @options. -ERANGE means that the file does not have the chosen subgraph. -EINVAL means that an
 * option or an environment variable has a bad value.
 */
int accelq_model_load(struct accelq_device *device, const char *path,
		      const struct accelq_model_options *options, struct accelq_model **model);

/**
 * accelq_model_load_memory() - load a model from the bytes of a model file
 * @device: This is an open device.
 * @data: These are the bytes of the file. The library does not keep them.
 * @size: This is the number of bytes at @data.
 * @options: These are the options, or NULL for the defaults.
 * @model: This gets the model.
 *
 * In all other respects, this function works as accelq_model_load() does.
 *
 * Return: 0, or one of the errors of accelq_model_load().
 */
int accelq_model_load_memory(struct accelq_device *device, const void *data, size_t size,
			     const struct accelq_model_options *options,
			     struct accelq_model **model);

/**
 * accelq_model_free() - release a model
 * @model: This is the model to release.
 *
 * The model stays loaded until its jobs have been released too.
 */
void accelq_model_free(struct accelq_model *model);

/**
 * accelq_model_info() - describe a model
 * @model: This is a loaded model.
 *
 * Return: A description that lives as long as the model.
 */
const struct accelq_model_info *accelq_model_info(const struct accelq_model *model);

/**
 * accelq_model_input() - describe an input of a model
 * @model: This is a loaded model.
 * @index: This chooses the input, counting from 0. The inputs of a DPU subgraph are ordered by
 *	their addresses, and those of a whole graph are in data-flow order.
 *
 * Return: A description that lives as long as the model, or NULL if @index is past the last input.
 */
const struct accelq_tensor_info *accelq_model_input(const struct accelq_model *model,
						    unsigned int index);

/**
 * accelq_model_output() - describe an output of a model
 * @model: This is a loaded model.
 * @index: This chooses the output, counting from 0. The outputs of a DPU subgraph are ordered by
 *	their addresses, and those of a whole graph are in data-flow order.
 *
 * Return: A description that lives as long as the model, or NULL if @index is past the last output.
 */
const struct accelq_tensor_info *accelq_model_output(const struct accelq_model *model,
						     unsigned int index);

/**
 * struct accelq_description - the description of a model file
 * @fingerprint: This is the fingerprint of the DPU that the model was compiled for.
 * @num_subgraphs: The file has this many DPU subgraphs.
 * @num_inputs: This is the number of entries in @inputs.
 * @num_outputs: This is the number of entries in @outputs.
 * @inputs: These describe the inputs, as accelq_model_input() would once the model is loaded.
 * @outputs: These describe the outputs, as accelq_model_output() would once the model is loaded.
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
 * accelq_describe() - describe a model file, without a device
 * @path: This is the path of the file.
 * @options: These are the options, or NULL for the defaults. Only the flag ACCELQ_MODEL_GRAPH and
 *	the choice of subgraph have an effect.
 * @description: This gets the description. Release it with accelq_description_free().
 *
 * This function needs none of the graph's CPU operators, and it does not check the DPU's code.
 *
 * Return: 0, or a negative errno. -ENOEXEC means that the file is not a compiled model.
 */
int accelq_describe(const char *path, const struct accelq_model_options *options,
		    struct accelq_description **description);

/**
 * accelq_description_free() - release the description of a model file
 * @description: This is a description from accelq_describe().
 */
void accelq_description_free(struct accelq_description *description);

#define ACCELQ_PRIORITY_DEFAULT 128
#define ACCELQ_PRIORITY_URGENT 254
#define ACCELQ_PRIORITY_CRITICAL 255

/**
 * accelq_queue_create() - open a queue
 * @device: This is an open device.
 * @priority: This is the priority of the queue's jobs, from 0 to 255.
 * @cores: This is the mask of the cores that may run the queue's jobs, or 0 for all cores.
 * @queue: This gets the queue.
 *
 * Jobs with a higher priority start first, whichever process they belong to. Priorities 0 to 253
 * only order the jobs that are waiting. A job at ACCELQ_PRIORITY_URGENT also preempts running jobs
 * at those priorities, and a job at ACCELQ_PRIORITY_CRITICAL preempts all jobs of a lower priority.
 *
 * Opening a preempting queue waits for any running jobs that the queue could not preempt, so that
 * its first job waits no longer than its later ones. Keep such a queue open between jobs.
 *
 * Return: 0, or a negative errno. -EPERM means that @priority is above ACCELQ_PRIORITY_DEFAULT, and
 * the caller has neither CAP_SYS_NICE nor a non-zero RLIMIT_RTPRIO.
 */
int accelq_queue_create(struct accelq_device *device, unsigned int priority, unsigned int cores,
			struct accelq_queue **queue);

/**
 * accelq_queue_reserve() - open a queue whose jobs are guaranteed to meet a deadline
 * @model: The queue is for this model's jobs. It has the model's priority, and uses one of the
 *	model's cores.
 * @reservation: This says how much time to reserve.
 * @queue: This gets the queue.
 *
 * While they are within the budget, the queue's jobs run ahead of jobs of any priority. Once the
 * budget is used up, they go on at the queue's priority. Jobs of other models may use the queue
 * too, and then share its budget.
 *
 * Return: 0, or a negative errno. -EBUSY means that the reservation does not fit, and
 * accelq_error() then gives the figures. -EPERM means that the caller has neither CAP_SYS_NICE nor
 * a non-zero RLIMIT_RTPRIO.
 */
int accelq_queue_reserve(struct accelq_model *model, const struct accelq_reservation *reservation,
			 struct accelq_queue **queue);

/**
 * accelq_queue_reservation() - describe a queue's reservation
 * @queue: This is an open queue.
 *
 * Return: The reservation with its defaults filled in, or NULL if the queue has none. It lives as
 * long as the queue.
 */
const struct accelq_reservation *accelq_queue_reservation(const struct accelq_queue *queue);

/**
 * accelq_queue_free() - release a queue
 * @queue: This is the queue to release.
 *
 * The queue stays open until its jobs have been released too.
 */
void accelq_queue_free(struct accelq_queue *queue);

/**
 * accelq_job_create() - create a job that has its own tensors and can run any number of times
 * @model: This is the loaded model that the job runs.
 * @queue: This is a queue of the same device. If it is NULL, the job uses the model's own queue,
 *	which has the model's priority, cores and reservation.
 * @job: This gets the job.
 *
 * Running the job never changes its inputs, even if the compiler's code would reuse their memory.
 *
 * This function allocates all the memory that the job needs. To have several runs in flight at
 * once, create several jobs.
 *
 * The model's own queue is opened when the first job is created on it. If that queue preempts or
 * has a reservation, it stays open until the model is released.
 *
 * Return: 0, or a negative errno, which may be an error of accelq_queue_create() or
 * accelq_queue_reserve().
 */
int accelq_job_create(struct accelq_model *model, struct accelq_queue *queue,
		      struct accelq_job **job);

/**
 * accelq_job_free() - release a job and its tensors
 * @job: This is the job to release.
 *
 * If the job is in flight, this function cancels it, and waits until the hardware no longer uses
 * it.
 */
void accelq_job_free(struct accelq_job *job);

/**
 * accelq_job_input() - get an input tensor of a job
 * @job: This is the job.
 * @index: This chooses the input, in the order of accelq_model_input().
 *
 * Return: A tensor that lives as long as the job, or NULL if @index is past the last input.
 */
struct accelq_tensor *accelq_job_input(struct accelq_job *job, unsigned int index);

/**
 * accelq_job_output() - get an output tensor of a job
 * @job: This is the job.
 * @index: This chooses the output, in the order of accelq_model_output().
 *
 * Return: A tensor that lives as long as the job, or NULL if @index is past the last output.
 */
struct accelq_tensor *accelq_job_output(struct accelq_job *job, unsigned int index);

/**
 * accelq_job_set_queue() - move a job to another queue
 * @job: This job must have no CPU operators, and must not be in flight.
 * @queue: This is a queue of the same device, or NULL for the model's own queue.
 *
 * The job keeps its tensors, and their addresses do not change. After an error, the job is
 * unchanged.
 *
 * Return: 0, or a negative errno. -EOPNOTSUPP means that the job has CPU operators, and -EBUSY may
 * mean that it is in flight. The other errors are those of accelq_job_create().
 */
int accelq_job_set_queue(struct accelq_job *job, struct accelq_queue *queue);

/**
 * accelq_job_set_order() - set the key that orders a job within its queue
 * @job: This is the job.
 * @order: This is the key, such as a frame number or a timestamp.
 *
 * Jobs with smaller keys start first, and jobs with equal keys start in the order of their arrival.
 * The key applies from the job's next submission on.
 */
void accelq_job_set_order(struct accelq_job *job, uint64_t order);

/**
 * accelq_job_set_expiry() - drop a job's next run if it has not started in time
 * @job: This is the job.
 * @deadline_ns: The run must start by this time, on CLOCK_MONOTONIC. If this is 0, it does not
 *	expire.
 *
 * A run that has not started by then ends with -ESTALE. The time applies only to the next
 * submission.
 */
void accelq_job_set_expiry(struct accelq_job *job, uint64_t deadline_ns);

/**
 * accelq_job_set_data() - store a pointer of the caller's in a job
 * @job: This is the job.
 * @data: This may be any pointer. The library only stores it, for accelq_job_data() to return.
 */
void accelq_job_set_data(struct accelq_job *job, void *data);

/**
 * accelq_job_data() - get the pointer that accelq_job_set_data() stored
 * @job: This is the job.
 *
 * Return: The pointer, or NULL if none was stored.
 */
void *accelq_job_data(const struct accelq_job *job);

/**
 * accelq_job_set_callback() - set a function to be called whenever a run of a job ends
 * @job: This job must not be in flight.
 * @callback: This function gets the job, and the status that accelq_job_wait() would return. Pass
 *	NULL to remove the callback.
 *
 * The callback runs on one of the library's threads, which has all signals blocked. That thread is
 * scheduled in the same way as the thread that first set a callback or submitted the job. Jobs
 * share a few such threads, and the library starts more of them while callbacks block.
 *
 * The callback may read the outputs, and it may submit the job again or release it. Unless the
 * callback releases the job, another thread may use accelq_job_cancel(), accelq_job_free() and
 * accelq_job_wait() on it in the meantime. Such a wait returns once a callback has returned without
 * submitting the job again.
 *
 * Return: 0, or a negative errno.
 */
int accelq_job_set_callback(struct accelq_job *job,
			    void (*callback)(struct accelq_job *job, int status));

/**
 * accelq_job_announce() - say when a job will be submitted, so that a core is free for it by then
 * @job: This job's queue should preempt or have a reservation. Otherwise the function has no
 *	effect.
 * @submit_ns: The job will be submitted at this time, on CLOCK_MONOTONIC.
 *
 * About 1 ms of notice is enough. The core is held idle for up to 200 microseconds past @submit_ns.
 * A job that comes later than that waits as if it had not been announced. If the job is the only
 * one of its queue, it should not come much earlier either, because other jobs may then run without
 * a break until @submit_ns.
 *
 * Return: 0, or a negative errno.
 */
int accelq_job_announce(struct accelq_job *job, uint64_t submit_ns);

/**
 * accelq_job_run() - submit a job and wait for it to end
 * @job: This job must not be in flight.
 *
 * A signal does not end the wait.
 *
 * Return: 0 if the job succeeded. Otherwise, this is the error of accelq_job_submit() if the job
 * was refused, or the error of accelq_job_wait() if it failed.
 */
int accelq_job_run(struct accelq_job *job);

/**
 * accelq_job_submit() - submit a job without waiting for it
 * @job: This is the job. Its tensors belong to the device until accelq_job_wait() reports its end.
 *
 * If two jobs use the same bytes of a shared buffer, and at least one of them writes those bytes,
 * they run in the order of their submission. That holds across processes, queues and priorities,
 * and for every way of submitting a job.
 *
 * Return: 0, or a negative errno. -EBUSY means that the job is already in flight. -EADDRINUSE means
 * that its tensors were imported so that an output overlaps one of its own inputs or outputs.
 */
int accelq_job_submit(struct accelq_job *job);

/**
 * accelq_job_submit_many() - submit several jobs with one system call
 * @jobs: These jobs must belong to one device, but their models and queues may differ.
 * @count: This is the number of jobs. Every 256 jobs take one system call.
 *
 * If a job is refused, the others are still submitted. The refused job is not in flight, and
 * accelq_job_wait() on it returns the error that it was refused with.
 *
 * Return: 0, or the negative errno of the first refusal.
 */
int accelq_job_submit_many(struct accelq_job *const *jobs, unsigned int count);

/**
 * accelq_job_submit_fenced() - submit a job that waits for sync_file fences, or signals one
 * @job: This job must have no CPU operators.
 * @in_fences: These sync_file fds must all signal before the job starts. The caller still owns
 *	them.
 * @num_in_fences: This is the number of entries in @in_fences, which may be up to 16.
 * @out_fence: Unless this is NULL, it gets a new sync_file fd that signals when the job ends. If
 *	the job fails, the fence carries its error.
 *
 * If an in-fence signals an error, the job fails with -EPIPE.
 *
 * An out-fence must always signal. So a job that has one ends with -ESTALE once neither it nor the
 * jobs ahead of it have made progress for the driver's fence_timeout_ms, which is 10 seconds by
 * default. The out-fence also becomes an implicit fence of the job's dma-bufs.
 *
 * Every job, however it is submitted, also waits for the implicit fences that other drivers have
 * added to its dma-bufs before its submission.
 *
 * Return: 0, or a negative errno as for accelq_job_submit(). -EOPNOTSUPP means that the job has CPU
 * operators, and -E2BIG that there are too many in-fences.
 */
int accelq_job_submit_fenced(struct accelq_job *job, const int *in_fences,
			     unsigned int num_in_fences, int *out_fence);

/**
 * accelq_job_prep_sqe() - prepare an SQE that submits a job through the caller's own io_uring
 * @job: This job must have no CPU operators and no callback. It counts as in flight from now on.
 * @sqe: This is an ordinary 64-byte entry to fill in. Set its user_data and flags afterwards.
 *
 * When the entry's CQE arrives, pass its result to accelq_job_complete() before you use the job in
 * any other way.
 *
 * Return: 0, or a negative errno as for accelq_job_submit(). -EOPNOTSUPP means that the kernel has
 * no IORING_OP_URING_CMD, or that the job has CPU operators.
 */
int accelq_job_prep_sqe(struct accelq_job *job, struct io_uring_sqe *sqe);

/**
 * accelq_job_complete() - finish a run that accelq_job_prep_sqe() began
 * @job: This is the job that was passed to accelq_job_prep_sqe().
 * @res: This is the res field of the CQE. Pass -ECANCELED if the SQE will never be submitted.
 *
 * Return: 0 if the job succeeded, or else its error, as accelq_job_wait() would return it.
 */
int accelq_job_complete(struct accelq_job *job, int res);

#define ACCELQ_FOREVER (-1)

/**
 * accelq_job_wait() - wait for a job to end
 * @job: This job must have been submitted.
 * @timeout_ns: Wait for at most this long. Pass 0 to check without waiting, or ACCELQ_FOREVER to
 *	wait without a limit.
 *
 * If the job has CPU operators or a callback, a signal does not end the wait.
 *
 * Return: 0 if the job succeeded, or else a negative errno. Two errors leave the job in flight.
 * -ETIME means that the timeout has passed, and -EINTR that a signal handler has run. The other
 * errors mean that the job failed. -ECANCELED means that it was cancelled, and -ESTALE that it
 * expired. -EPIPE means that a fence signalled an error, or that the job that was to write its
 * input failed. -ETIMEDOUT means that the job hung the core, and -ENODEV that no core is left to
 * run it. If a CPU operator failed, its error is returned.
 */
int accelq_job_wait(struct accelq_job *job, int64_t timeout_ns);

/**
 * accelq_job_wait_all() - wait for all of several jobs to end
 * @jobs: These jobs must have been submitted.
 * @count: This is the number of jobs.
 * @timeout_ns: Wait for at most this long in total. Pass 0 to check without waiting, or
 *	ACCELQ_FOREVER to wait without a limit.
 *
 * Even if this function times out, it may have taken the ends of the jobs that had ended by then,
 * and accelq_device_reap() then leaves those jobs out.
 *
 * Return: 0 if all the jobs succeeded. -ETIME or -EINTR means that at least one is still in flight.
 * Any other error is that of the first job in @jobs that failed, and accelq_job_wait() then returns
 * the status of each job.
 */
int accelq_job_wait_all(struct accelq_job *const *jobs, unsigned int count, int64_t timeout_ns);

/**
 * accelq_device_fd() - get an fd that tells an event loop when jobs have ended
 * @device: This is an open device.
 *
 * The fd polls as readable when a job has ended, and accelq_device_reap() then returns that job.
 * This applies only to jobs that were submitted after this function was first called. It does not
 * apply to jobs that have a callback, or that were submitted with accelq_job_prep_sqe().
 *
 * Return: The fd, or a negative errno. The fd belongs to the device, so do not close it.
 */
int accelq_device_fd(struct accelq_device *device);

/**
 * accelq_device_reap() - collect the jobs that made accelq_device_fd() readable
 * @device: This is an open device.
 * @jobs: This array gets the jobs that have ended. Each end is reported once.
 * @max: The array has room for this many jobs.
 *
 * This function does not block. Call accelq_job_wait() on each job that it returns, which will not
 * block either. A job is left out if a wait has already reported its end, so there may be no jobs.
 *
 * Return: The number of jobs stored in @jobs, or a negative errno.
 */
int accelq_device_reap(struct accelq_device *device, struct accelq_job **jobs, unsigned int max);

/**
 * accelq_job_cancel() - end a job early
 * @job: This is the job to cancel.
 *
 * A job that is waiting or preempted ends at once. A job that is running ends when its current call
 * does. accelq_job_wait() then returns -ECANCELED, or 0 if the job finished first.
 *
 * Return: 0, or a negative errno.
 */
int accelq_job_cancel(struct accelq_job *job);

/**
 * struct accelq_job_stats - the statistics of a job's last run
 * @submit_ns: The driver accepted the job at this time.
 * @start_ns: The job's first call started at this time. This is 0 if the job never started.
 * @end_ns: The job ended at this time.
 * @run_ns: Cores spent this long running the job.
 * @core: This is the core that ran the job last.
 * @preemptions: The job was preempted this many times.
 * @missed: This is 1 if the run missed the deadline of its reservation, and otherwise 0.
 * @overran: This is 1 if the reservation's budget ran out before the run ended, and otherwise 0.
 * @misses: This counts the runs of the job that have missed their deadlines.
 * @overruns: This counts the runs of the job that have overrun their budgets.
 *
 * Times are CLOCK_MONOTONIC nanoseconds.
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
 * accelq_job_stats() - get the statistics of a job's last run
 * @job: This is the job.
 *
 * Return: Statistics that live as long as the job. They change when a wait reports the end of a
 * run.
 */
const struct accelq_job_stats *accelq_job_stats(const struct accelq_job *job);

/**
 * accelq_tensor_info() - describe a tensor
 * @tensor: This is a tensor of a job.
 *
 * Return: A description that lives as long as the job.
 */
const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor);

/**
 * accelq_tensor_data() - get a pointer to the memory in which the device reads or writes a tensor
 * @tensor: This is a tensor of a job.
 *
 * You may keep the pointer. Once this function has been called for a tensor, every run keeps that
 * tensor coherent with the CPU's caches. That includes the runs of any other job, in any process,
 * that shares the tensor's bytes. To see what another device has written since the last run, call
 * this function again. A tensor that the CPU has never asked for costs no cache maintenance.
 *
 * Return: The address of the first element. It is valid until the job is released, or until
 * accelq_tensor_import() moves the tensor. On failure this is NULL, and accelq_error() gives the
 * cause. That can happen only if the tensor is in an imported buffer, or in the child of a fork().
 */
void *accelq_tensor_data(struct accelq_tensor *tensor);

/**
 * struct accelq_view - a mapping of a tensor that the caller owns
 * @data: This is the address of the tensor's first element.
 * @read_only: This is 1 if the tensor is in a dma-buf that cannot be written.
 */
struct accelq_view {
	void *data;
	uint32_t read_only;
};

/**
 * accelq_tensor_view() - map a tensor for as long as the caller needs it
 * @tensor: This is a tensor of a job.
 * @view: This gets the view. Release it with accelq_view_free().
 *
 * This function works as accelq_tensor_data() does, but it is for the bindings of other languages,
 * which cannot tell when a program stops using a pointer. If accelq_tensor_import() moves the
 * tensor, the view stays mapped and goes on showing the earlier buffer. The child of a fork()
 * shares the view with its parent.
 *
 * A tensor of a CPU operator is different, because it lies in the job's ordinary memory. Its view
 * must not outlive the job, and the child of a fork() gets a copy.
 *
 * Return: 0, or a negative errno.
 */
int accelq_tensor_view(struct accelq_tensor *tensor, struct accelq_view **view);

/**
 * accelq_view_free() - unmap a view
 * @view: This is a view from accelq_tensor_view(). The child of a fork() may also release a view
 *	that it has inherited.
 */
void accelq_view_free(struct accelq_view *view);

/**
 * accelq_tensor_write() - copy elements into a tensor, whatever its strides are
 * @tensor: This is a tensor of a job that is not in flight.
 * @data: These are the elements, with no gaps between them.
 * @size: This is the number of bytes at @data.
 *
 * Return: 0, or a negative errno. -EINVAL means that @size is not the tensor's number of elements
 * times the size of one element.
 */
int accelq_tensor_write(struct accelq_tensor *tensor, const void *data, size_t size);

/**
 * accelq_tensor_read() - copy elements out of a tensor, whatever its strides are
 * @tensor: This is a tensor of a job that is not in flight.
 * @data: This gets the elements, with no gaps between them.
 * @size: This is the number of bytes at @data.
 *
 * Return: 0, or a negative errno. -EINVAL means that @size is not the tensor's number of elements
 * times the size of one element.
 */
int accelq_tensor_read(struct accelq_tensor *tensor, void *data, size_t size);

/**
 * accelq_tensor_import() - make a tensor use the memory of the caller's dma-buf
 * @tensor: This is a tensor of a job that is not in flight.
 * @fd: This is the dma-buf. It must be contiguous as the device sees it. The fd may be closed
 *	afterwards.
 * @offset: The tensor's first element is at this byte of the dma-buf.
 *
 * The compiler fixes where a model's inputs lie relative to each other, and it does the same for
 * the outputs. Importing one input therefore moves all the inputs, importing one output moves all
 * the outputs, and the buffer must be large enough for them all. After an error, the job is
 * unchanged.
 *
 * To cycle through a camera's buffers, create one job for each buffer. If you access the buffer
 * through a mapping of your own, put DMA_BUF_IOCTL_SYNC around each access.
 *
 * Return: 0, or a negative errno. -EOPNOTSUPP means that the tensor belongs to a CPU operator, so
 * that the DPU does not read or write it itself, or that it lies inside the model's working memory,
 * as the outputs of a DNNDK kernel do. -ERANGE means that the buffer lies where the DPU cannot
 * reach it.
 */
int accelq_tensor_import(struct accelq_tensor *tensor, int fd, size_t offset);

/**
 * accelq_tensor_export() - get the dma-buf that holds a tensor
 * @tensor: This is a tensor of a job.
 * @offset: This gets the offset in bytes of the tensor's first element in the dma-buf.
 *
 * Return: A new close-on-exec fd that the caller must close, or a negative errno as for
 * accelq_tensor_import().
 */
int accelq_tensor_export(struct accelq_tensor *tensor, size_t *offset);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_H */
