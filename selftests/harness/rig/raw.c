// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libsched/model/file.h"
#include "selftests/harness/rig/client.h"
#include "selftests/harness/rig/raw.h"

#define MAX_FILES 64
#define MAX_BUFFERS 512
#define RING_ENTRIES 64
#define RESULTS_BYTES (ACCELQ_MAX_HANDLES * sizeof(struct accelq_result))

unsigned int raw_ring_flags;
char raw_reason[ACCELQ_REASON_SIZE];

static struct raw_file files[MAX_FILES];
static struct raw_buffer buffers[MAX_BUFFERS];
static struct raw_job jobs[MAX_BUFFERS / 2];
static unsigned int num_files, num_buffers, num_jobs;

int raw_ioctl(struct raw_file *file, unsigned long request, void *args)
{
	int status;

	raw_reason[0] = '\0';
	status = ioctl(file->fd, request, args);
	return status < 0 ? -errno : status;
}

int raw_must(int status)
{
	if (status < 0)
		rig_die("a request failed with %s: %s", strerrorname_np(-status), raw_reason);
	return status;
}

bool refused_with(int status, int error, const char *reason, const char *text)
{
	return (status == -error && strstr(reason, text)) ||
	       rig_fail("got %d, \"%s\"; wanted %d, \"%s\"", status, reason, -error, text);
}

bool raw_refused(int status, int error, const char *text)
{
	return refused_with(status, error, raw_reason, text);
}

static void *map(int fd, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		rig_die("cannot map fd %d: %m", fd);
	return memory;
}

struct raw_file *raw_open(void)
{
	struct raw_file *file = &files[num_files];

	if (num_files == MAX_FILES)
		rig_die("too many files");
	*file = (struct raw_file){ .fd = open(RIG_DEVICE, O_RDWR | O_CLOEXEC),
				   .has_ring = rig->door == ACCELQ_DOOR_URING };
	file->results = map(file->fd, RESULTS_BYTES, PROT_READ);
	if (file->has_ring)
		raw_must(io_uring_queue_init(RING_ENTRIES, &file->ring, raw_ring_flags));
	num_files++;
	return file;
}

void raw_close_ring(struct raw_file *file)
{
	if (file->has_ring)
		io_uring_queue_exit(&file->ring);
	file->has_ring = false;
}

void raw_close_all(void)
{
	while (num_files) {
		struct raw_file *file = &files[--num_files];

		munmap((void *)file->results, RESULTS_BYTES);
		close(file->fd);
		raw_close_ring(file);
	}
	while (num_buffers) {
		struct raw_buffer *buffer = &buffers[--num_buffers];

		munmap(buffer->data, buffer->size);
		close(buffer->fd);
	}
	num_jobs = 0;
}

struct raw_buffer *raw_buffer(struct raw_file *file, size_t size)
{
	struct raw_buffer *buffer = &buffers[num_buffers];

	if (num_buffers == MAX_BUFFERS)
		rig_die("too many buffers");
	buffer->size = size;
	buffer->fd = raw_must(RAW_CREATE(file, ALLOC, alloc, .size = size));
	buffer->handle = raw_must(RAW_CREATE(file, ATTACH, attach, .fd = buffer->fd));
	buffer->data = map(buffer->fd, size, PROT_READ | PROT_WRITE);
	num_buffers++;
	return buffer;
}

bool raw_filled(const struct raw_buffer *buffer, uint8_t value)
{
	return buffer->data[0] == value &&
	       !memcmp(buffer->data, buffer->data + 1, buffer->size - 1);
}

uint32_t raw_queue(struct raw_file *file, unsigned int priority, unsigned int cores)
{
	return raw_must(RAW_CREATE(file, QUEUE, queue, .priority = priority, .cores = cores));
}

static struct accelq_range_desc all_of(const struct raw_buffer *buffer)
{
	return (struct accelq_range_desc){ .buffer = buffer->handle, .size = buffer->size };
}

struct raw_job *raw_bind(struct raw_file *file, uint32_t program, uint32_t queue,
			 struct raw_region input, struct raw_region output)
{
	int workspace = RAW_CREATE(file, RESERVE, reserve, .queue = queue, .program = program);
	struct accelq_bind_args args = { .reason = (uintptr_t)raw_reason, .program = program };
	struct raw_job *job = &jobs[num_jobs++];

	*job = (struct raw_job){
		.file = file,
		.workspace = workspace == -EEXIST ? 0 : raw_must(workspace),
		.desc = { .queue = queue, .sync_regions = 1U << input.index },
	};
	job->input = raw_buffer(file, input.size);
	job->output = raw_buffer(file, output.size);
	memset(job->input->data, (int)(num_jobs | 0x80), input.size);
	args.ranges[input.index] = all_of(job->input);
	args.ranges[output.index] = all_of(job->output);
	job->desc.binding = raw_must(raw_ioctl(file, ACCELQ_IOCTL_BIND, &args));
	return job;
}

static uint32_t region_kind(unsigned int roles)
{
	if (roles & MODEL_OUTPUTS)
		return ACCELQ_REGION_OUTPUT;
	if (roles & MODEL_INPUTS)
		return ACCELQ_REGION_INPUT;
	if (roles & MODEL_WORKSPACE)
		return ACCELQ_REGION_SCRATCH;
	return roles ? ACCELQ_REGION_CONST : ACCELQ_REGION_NONE;
}

struct raw_net raw_load_net(struct raw_file *file, const struct netgen_model *made)
{
	struct raw_net net = { .reference = made->subgraphs };
	struct accelq_load_args args = {
		.reason = (uintptr_t)raw_reason,
		.whole = { .data = (uintptr_t)net.reference->code,
			   .size = net.reference->code_bytes },
	};
	struct model_file *model;

	if (model_file_parse(made->xmodel, made->xmodel_size, &model))
		rig_die("cannot read a generated network");
	for (int i = 0; i < ACCELQ_MAX_REGIONS; i++) {
		const struct model_region *region = &model->dpus->regions[i];

		args.regions[i].size = region->size;
		args.regions[i].kind = region_kind(region->roles);
		args.regions[i].data = (uintptr_t)region->data;
		if (args.regions[i].kind == ACCELQ_REGION_INPUT)
			net.input = (struct raw_region){ i, region->size };
		if (args.regions[i].kind == ACCELQ_REGION_OUTPUT)
			net.output = (struct raw_region){ i, region->size };
	}
	net.program = raw_must(raw_ioctl(file, ACCELQ_IOCTL_LOAD, &args));
	model_file_free(model);
	return net;
}

struct raw_job *raw_bind_net(struct raw_file *file, const struct raw_net *net, uint32_t queue)
{
	struct raw_job *job = raw_bind(file, net->program, queue, net->input, net->output);
	const struct netgen_tensor *input = net->reference->inputs;

	memcpy(job->input->data + input->offset, input->data, input->size);
	return job;
}

bool raw_output_matches(const struct raw_job *job, const struct raw_net *net)
{
	const struct netgen_tensor *output = net->reference->outputs;

	return !memcmp(job->output->data + output->offset, output->data, output->size);
}

static void take_cqes(struct raw_file *file)
{
	struct io_uring_cqe *cqe;

	while (!io_uring_peek_cqe(&file->ring, &cqe)) {
		struct raw_job *job = &jobs[cqe->user_data];

		if (job->has_cqe)
			rig_die("a job completed twice");
		job->has_cqe = true;
		job->cqe = cqe->res;
		io_uring_cqe_seen(&file->ring, cqe);
	}
}

int raw_send(struct raw_job *job)
{
	struct accelq_submit_args args = { .jobs = (uintptr_t)&job->desc,
					   .job_size = sizeof(job->desc),
					   .count = 1,
					   .flags = job->flags };
	struct raw_file *file = job->file;
	struct io_uring_sqe *sqe;
	int status;

	if (!file->has_ring)
		return raw_ioctl(file, ACCELQ_IOCTL_SUBMIT, &args);

	sqe = io_uring_get_sqe(&file->ring);
	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD,
				      .fd = file->fd,
				      .cmd_op = ACCELQ_URING_CMD_SUBMIT,
				      .user_data = job - jobs };
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &args, sizeof(args));
	status = io_uring_submit(&file->ring);
	if (status < 0)
		*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_NOP,
					      .flags = IOSQE_CQE_SKIP_SUCCESS };
	return status;
}

static struct raw_job *reap(struct raw_file *file, int timeout_s, int *status)
{
	struct pollfd readable = { .fd = file->fd, .events = POLLIN };
	uint32_t binding = 0;
	struct accelq_reap_args args = { .bindings = (uintptr_t)&binding, .count = 1 };

	if (poll(&readable, 1, timeout_s * 1000) < 1)
		return NULL;
	if (raw_ioctl(file, ACCELQ_IOCTL_REAP, &args) != 1)
		rig_die("the file is readable, but has nothing to reap");
	for (unsigned int i = 0; i < num_jobs; i++) {
		if (jobs[i].file == file && jobs[i].desc.binding == binding) {
			*status = raw_result(&jobs[i])->status;
			return &jobs[i];
		}
	}
	rig_die("the driver reaped a job that does not exist");
}

struct raw_job *raw_next(struct raw_file *file, int timeout_s, int *status)
{
	struct __kernel_timespec timeout = { .tv_sec = timeout_s };
	struct io_uring_cqe *cqe;
	struct raw_job *job;

	if (!file->has_ring)
		return reap(file, timeout_s, status);
	if (io_uring_wait_cqe_timeout(&file->ring, &cqe, &timeout))
		return NULL;
	job = &jobs[cqe->user_data];
	*status = cqe->res;
	io_uring_cqe_seen(&file->ring, cqe);
	return job;
}

int raw_submit(struct raw_job *job)
{
	struct raw_file *file = job->file;
	int status;

	job->desc.tag++;
	job->has_cqe = false;
	status = raw_send(job);
	if (status < 0 || !file->has_ring)
		return status < 0 ? status : 0;

	/* A polling thread takes the SQE in its own time. */
	while (io_uring_sq_ready(&file->ring))
		usleep(1000);
	take_cqes(file);
	return job->has_cqe && !raw_ended(job) ? job->cqe : 0;
}

bool raw_ended(const struct raw_job *job)
{
	return __atomic_load_n(&raw_result(job)->tag, __ATOMIC_ACQUIRE) == job->desc.tag;
}

int raw_wait(struct raw_job *job)
{
	struct __kernel_timespec patience = { .tv_sec = RIG_WAIT_NS / 1000000000 };
	struct raw_file *file = job->file;
	struct io_uring_cqe *cqe;
	int status = 0;

	if (!file->has_ring)
		status = RAW_IOCTL(file, WAIT, wait, .binding = job->desc.binding,
				   .deadline_ns = (int64_t)monotonic_ns() + RIG_WAIT_NS);
	while (file->has_ring && !job->has_cqe && !status) {
		status = io_uring_wait_cqe_timeout(&file->ring, &cqe, &patience);
		take_cqes(file);
	}
	if (status)
		return status;

	status = raw_result(job)->status;
	if (!raw_ended(job) || (file->has_ring && job->cqe != status))
		rig_die("a job's result does not agree with its completion");
	return status ?:
			RAW_IOCTL(file, SYNC, sync, .buffer = job->output->handle,
				  .direction = ACCELQ_SYNC_FOR_CPU, .size = job->output->size);
}

int raw_run(struct raw_job *job)
{
	return raw_submit(job) ?: raw_wait(job);
}
