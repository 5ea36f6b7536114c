// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "selftests/harness/rig/client.h"
#include "selftests/harness/rig/hand.h"

#define MAX_FILES 64
#define MAX_BUFFERS 512
#define RING_ENTRIES 64
#define RESULTS_BYTES (ACCELQ_MAX_HANDLES * sizeof(struct accelq_result))

unsigned int hand_ring_flags;
char hand_reason[ACCELQ_REASON_SIZE];

static struct hand_file files[MAX_FILES];
static struct hand_buffer buffers[MAX_BUFFERS];
static struct hand_job jobs[MAX_BUFFERS / 2];
static unsigned int num_files, num_buffers, num_jobs;

int hand_ioctl(struct hand_file *file, unsigned long request, void *args)
{
	int status;

	hand_reason[0] = '\0';
	status = ioctl(file->fd, request, args);
	return status < 0 ? -errno : status;
}

int hand_must(int status)
{
	if (status < 0)
		rig_die("a request failed with %s: %s", strerrorname_np(-status), hand_reason);
	return status;
}

bool refused_with(int status, int error, const char *reason, const char *text)
{
	return (status == -error && strstr(reason, text)) ||
	       rig_fail("got %d, \"%s\"; wanted %d, \"%s\"", status, reason, -error, text);
}

bool hand_refused(int status, int error, const char *text)
{
	return refused_with(status, error, hand_reason, text);
}

static void *map(int fd, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		rig_die("cannot map fd %d: %m", fd);
	return memory;
}

struct hand_file *hand_open(void)
{
	struct hand_file *file = &files[num_files];

	if (num_files == MAX_FILES)
		rig_die("too many files");
	*file = (struct hand_file){ .fd = open(RIG_DEVICE, O_RDWR | O_CLOEXEC),
				    .has_ring = rig->door == ACCELQ_DOOR_URING };
	file->results = map(file->fd, RESULTS_BYTES, PROT_READ);
	if (file->has_ring)
		hand_must(io_uring_queue_init(RING_ENTRIES, &file->ring, hand_ring_flags));
	num_files++;
	return file;
}

void hand_close_ring(struct hand_file *file)
{
	if (file->has_ring)
		io_uring_queue_exit(&file->ring);
	file->has_ring = false;
}

void hand_close_all(void)
{
	while (num_files) {
		struct hand_file *file = &files[--num_files];

		munmap((void *)file->results, RESULTS_BYTES);
		close(file->fd);
		hand_close_ring(file);
	}
	while (num_buffers) {
		struct hand_buffer *buffer = &buffers[--num_buffers];

		munmap(buffer->data, buffer->size);
		close(buffer->fd);
	}
	num_jobs = 0;
}

struct hand_buffer *hand_buffer(struct hand_file *file, size_t size)
{
	struct hand_buffer *buffer = &buffers[num_buffers];

	if (num_buffers == MAX_BUFFERS)
		rig_die("too many buffers");
	buffer->size = size;
	buffer->fd = hand_must(HAND_CREATE(file, ALLOC, alloc, .size = size));
	buffer->handle = hand_must(HAND_CREATE(file, ATTACH, attach, .fd = buffer->fd));
	buffer->data = map(buffer->fd, size, PROT_READ | PROT_WRITE);
	num_buffers++;
	return buffer;
}

bool hand_filled(const struct hand_buffer *buffer, uint8_t value)
{
	return buffer->data[0] == value &&
	       !memcmp(buffer->data, buffer->data + 1, buffer->size - 1);
}

uint32_t hand_queue(struct hand_file *file, unsigned int priority, unsigned int cores)
{
	return hand_must(HAND_CREATE(file, QUEUE, queue, .priority = priority, .cores = cores));
}

struct hand_program *hand_program(void)
{
	static struct hand_program program;

	for (int i = 0; i < HAND_STARTS; i++)
		stream_init(&program.starts[i], rig->info.fingerprint);
	for (int i = 0; i < HAND_REGIONS; i++)
		program.sizes[i] = HAND_BYTES;
	program.more_calls = 0;
	program.user = 0;
	return &program;
}

void hand_add(struct stream *s, const struct dpu_insn *insn)
{
	if (s->words)
		stream_then(s, insn);
	else
		stream_put(s, insn);
}

void hand_move(struct stream *s, enum dpu_opcode opcode, enum hand_region region, uint32_t offset,
	       unsigned int half)
{
	hand_add(s, &(struct dpu_insn){ .opcode = opcode,
					.reg_id = region,
					.ddr_addr = offset,
					.bank_id = half / 2,
					.bank_addr = half % 2 * DPU_MAX_PIXELS,
					.length = DPU_MAX_PIXELS,
					.channel = HAND_LINE,
					.jump_read = opcode == DPU_LOAD ? HAND_LINE : 1,
					.jump_write = opcode == DPU_LOAD ? 1 : HAND_LINE });
}

/* A LOAD of a constant, 256 lines a pixel. */
void hand_pause(struct stream *s)
{
	hand_add(s,
		 INSN(LOAD, .broadcast = 7, .length = DPU_MAX_PIXELS, .channel = 256 * HAND_LINE));
}

struct hand_program *hand_copier(enum hand_region from)
{
	struct hand_program *program = hand_program();
	struct stream *s = program->starts;

	hand_move(&s[HAND_WHOLE], DPU_LOAD, from, 0, 0);
	hand_move(&s[HAND_WHOLE], DPU_SAVE, HAND_OUTPUT, 0, 0);
	hand_move(&s[HAND_FIRST], DPU_LOAD, from, 0, 0);
	hand_move(&s[HAND_SAVE], DPU_SAVE, HAND_SPILL, 0, 0);
	hand_move(&s[HAND_RESTORE], DPU_LOAD, HAND_SPILL, 0, 0);
	hand_move(&s[HAND_SECOND], DPU_SAVE, HAND_OUTPUT, 0, 0);
	for (int i = 0; i < HAND_STARTS; i++)
		stream_end(&s[i]);
	return program;
}

struct hand_program *hand_idler(unsigned int pauses)
{
	struct hand_program *program = hand_program();
	struct stream *s = program->starts;

	for (unsigned int i = 0; i < pauses; i++)
		hand_pause(&s[HAND_WHOLE]);
	stream_end(&s[HAND_WHOLE]);
	if (pauses == 1)
		return program;

	hand_pause(&s[HAND_FIRST]);
	stream_end(&s[HAND_FIRST]);
	s[HAND_SECOND] = s[HAND_FIRST];
	program->more_calls = pauses - 2;
	return program;
}

static struct accelq_code_desc code(const struct stream *s)
{
	return (struct accelq_code_desc){ .data = (uintptr_t)s->code,
					  .size = s->words * sizeof(*s->code) };
}

struct accelq_load_args *hand_describe(const struct hand_program *program)
{
	static const uint32_t kinds[] = { ACCELQ_REGION_SCRATCH, ACCELQ_REGION_INPUT,
					  ACCELQ_REGION_OUTPUT, ACCELQ_REGION_CONST,
					  ACCELQ_REGION_SCRATCH };
	static struct accelq_call_desc calls[ACCELQ_MAX_CALLS + 1];
	static struct accelq_load_args args;
	const struct stream *s = program->starts;

	args = (struct accelq_load_args){
		.reason = (uintptr_t)hand_reason,
		.whole = code(&s[HAND_WHOLE]),
		.calls = (uintptr_t)calls,
		.num_calls = s[HAND_FIRST].words ? 2 + program->more_calls : 0,
	};
	calls[0].run = code(&s[HAND_FIRST]);
	calls[0].save = code(&s[HAND_SAVE]);
	calls[1].restore = code(&s[HAND_RESTORE]);
	for (unsigned int i = 1; i < args.num_calls; i++)
		calls[i].run = code(&s[HAND_SECOND]);
	for (int i = 0; i < HAND_REGIONS; i++) {
		args.regions[i].kind = kinds[i];
		args.regions[i].size = program->sizes[i];
	}
	args.regions[HAND_CONST].data = (uintptr_t)program->constants;
	return &args;
}

int hand_load(struct hand_file *file, const struct hand_program *program)
{
	uid_t self = geteuid();
	int status;

	if (program->user && seteuid(program->user))
		rig_die("seteuid: %m");
	status = hand_ioctl(file, ACCELQ_IOCTL_LOAD, hand_describe(program));
	if (program->user && seteuid(self))
		rig_die("seteuid: %m");
	/* A change of user disarms this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return status;
}

static struct accelq_range_desc all_of(const struct hand_buffer *buffer)
{
	return (struct accelq_range_desc){ .buffer = buffer->handle, .size = buffer->size };
}

struct hand_job *hand_bind(struct hand_file *file, uint32_t program, uint32_t queue,
			   size_t output_size)
{
	int workspace = HAND_CREATE(file, RESERVE, reserve, .queue = queue, .program = program);
	struct hand_job *job = &jobs[num_jobs++];

	*job = (struct hand_job){
		.file = file,
		.workspace = workspace == -EEXIST ? 0 : hand_must(workspace),
		.desc = { .queue = queue, .sync_regions = 1U << HAND_INPUT },
	};
	job->input = hand_buffer(file, HAND_BYTES);
	job->output = hand_buffer(file, output_size);
	memset(job->input->data, (int)(num_jobs | 0x80), HAND_BYTES);
	job->desc.binding = hand_must(HAND_CREATE(
		file, BIND, bind, .program = program,
		.ranges = {
			[HAND_INPUT] = all_of(job->input), [HAND_OUTPUT] = all_of(job->output) }));
	return job;
}

struct hand_job *hand_job(const struct hand_program *program, unsigned int priority)
{
	struct hand_file *file = hand_open();
	uint32_t queue = hand_queue(file, priority, 1);

	return hand_bind(file, hand_must(hand_load(file, program)), queue,
			 program->sizes[HAND_OUTPUT]);
}

static void take_cqes(struct hand_file *file)
{
	struct io_uring_cqe *cqe;

	while (!io_uring_peek_cqe(&file->ring, &cqe)) {
		struct hand_job *job = &jobs[cqe->user_data];

		if (job->has_cqe)
			rig_die("a job completed twice");
		job->has_cqe = true;
		job->cqe = cqe->res;
		io_uring_cqe_seen(&file->ring, cqe);
	}
}

int hand_submit(struct hand_job *job)
{
	struct accelq_submit_args args = { .jobs = (uintptr_t)&job->desc,
					   .job_size = sizeof(job->desc),
					   .count = 1 };
	struct hand_file *file = job->file;
	struct io_uring_sqe *sqe;
	int status;

	job->desc.tag++;
	if (!file->has_ring) {
		status = hand_ioctl(file, ACCELQ_IOCTL_SUBMIT, &args);
		return status < 0 ? status : 0;
	}

	job->has_cqe = false;
	sqe = io_uring_get_sqe(&file->ring);
	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD,
				      .fd = file->fd,
				      .cmd_op = ACCELQ_URING_CMD_SUBMIT,
				      .user_data = job - jobs };
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &args, sizeof(args));
	status = io_uring_submit(&file->ring);
	if (status < 0) {
		*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_NOP,
					      .flags = IOSQE_CQE_SKIP_SUCCESS };
		return status;
	}
	/* A polling thread takes the SQE in its own time. */
	while (io_uring_sq_ready(&file->ring))
		usleep(1000);
	take_cqes(file);
	return job->has_cqe && !hand_ended(job) ? job->cqe : 0;
}

bool hand_ended(const struct hand_job *job)
{
	return __atomic_load_n(&hand_result(job)->tag, __ATOMIC_ACQUIRE) == job->desc.tag;
}

int hand_wait(struct hand_job *job)
{
	struct __kernel_timespec patience = { .tv_sec = RIG_WAIT_NS / 1000000000 };
	struct hand_file *file = job->file;
	struct io_uring_cqe *cqe;
	int status = 0;

	if (!file->has_ring)
		status = HAND_IOCTL(file, WAIT, wait, .binding = job->desc.binding,
				    .deadline_ns = (int64_t)monotonic_ns() + RIG_WAIT_NS);
	while (file->has_ring && !job->has_cqe && !status) {
		status = io_uring_wait_cqe_timeout(&file->ring, &cqe, &patience);
		take_cqes(file);
	}
	if (status)
		return status;

	status = hand_result(job)->status;
	if (!hand_ended(job) || (file->has_ring && job->cqe != status))
		rig_die("a job's result does not agree with its completion");
	return status ?:
			HAND_IOCTL(file, SYNC, sync, .buffer = job->output->handle,
				   .direction = ACCELQ_SYNC_FOR_CPU, .size = job->output->size);
}

int hand_run(struct hand_job *job)
{
	return hand_submit(job) ?: hand_wait(job);
}

bool hand_copied(struct hand_job *job)
{
	int status = hand_wait(job);

	if (status)
		return rig_fail("the job's status is %s", strerrorname_np(-status));
	return hand_filled(job->output, job->input->data[0]) || rig_fail("the output is wrong");
}
