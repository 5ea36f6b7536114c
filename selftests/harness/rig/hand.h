/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A client that does not use the library: hand-written programs through the kernel ABI and the
 * test's door. Functions that return an int give a negative errno; the others end the test.
 */
#ifndef KSELFTEST_HAND_H
#define KSELFTEST_HAND_H

#include <liburing.h>

#include "selftests/harness/rig/rig.h"
#include "selftests/harness/lib/stream.h"

/* The most that one transfer moves on a B4096, and the size of each region unless changed. */
#define HAND_LINE 16
#define HAND_BYTES ((size_t)DPU_MAX_PIXELS * HAND_LINE)
/* How long hand_pause() lasts at 300 MHz. */
#define HAND_PAUSE_US 874

enum hand_region {
	HAND_SCRATCH,
	HAND_INPUT,
	HAND_OUTPUT,
	HAND_CONST,
	HAND_SPILL,
	HAND_REGIONS
};

/* The uncut stream, and two calls with a cut between them. Empty streams are left out. */
enum hand_start {
	HAND_WHOLE,
	HAND_FIRST,
	HAND_SAVE,
	HAND_RESTORE,
	HAND_SECOND,
	HAND_STARTS
};

struct hand_program {
	struct stream starts[HAND_STARTS];
	unsigned int more_calls; /* further copies of the second */
	uint32_t sizes[HAND_REGIONS];
	uid_t user; /* who loads it */
	uint8_t constants[HAND_BYTES];
};

struct hand_file {
	int fd;
	const struct accelq_result *results;
	struct io_uring ring;
	bool has_ring;
};

struct hand_buffer {
	int fd;
	uint32_t handle;
	size_t size;
	uint8_t *data;
};

struct hand_job {
	struct hand_file *file;
	struct hand_buffer *input, *output;
	uint32_t workspace; /* 0 if the queue had one */
	struct accelq_job_desc desc;
	bool has_cqe;
	int cqe;
};

/* For the rings of the files that are opened from now on. */
extern unsigned int hand_ring_flags;
/* What the driver said about the last request. */
extern char hand_reason[ACCELQ_REASON_SIZE];

int hand_ioctl(struct hand_file *file, unsigned long request, void *args);

#define HAND_IOCTL(file, name, type, ...) \
	hand_ioctl(file, ACCELQ_IOCTL_##name, &(struct accelq_##type##_args){ __VA_ARGS__ })
#define HAND_CREATE(file, name, type, ...) \
	HAND_IOCTL(file, name, type, .reason = (uintptr_t)hand_reason, __VA_ARGS__)

/* Returns @status unless it is an error. */
int hand_must(int status);
/* Whether @status is @error, and @text is part of @reason. */
bool refused_with(int status, int error, const char *reason, const char *text);
bool hand_refused(int status, int error, const char *text);

struct hand_file *hand_open(void);
void hand_close_ring(struct hand_file *file);
/* Closes this process's files and unmaps its buffers. */
void hand_close_all(void);

struct hand_buffer *hand_buffer(struct hand_file *file, size_t size);
bool hand_filled(const struct hand_buffer *buffer, uint8_t value);
uint32_t hand_queue(struct hand_file *file, unsigned int priority, unsigned int cores);

/* There is one program under construction; these start it afresh. */
struct hand_program *hand_program(void);
/* Copies @from to the output through bank 0, with work for both stubs. */
struct hand_program *hand_copier(enum hand_region from);
/* Lasts @pauses times HAND_PAUSE_US, one in each call. */
struct hand_program *hand_idler(unsigned int pauses);

/* Each instruction waits for the one before. */
void hand_add(struct stream *s, const struct dpu_insn *insn);
/* A LOAD or SAVE of HAND_BYTES. Banks have two such halves, which @half counts. */
void hand_move(struct stream *s, enum dpu_opcode opcode, enum hand_region region, uint32_t offset,
	       unsigned int half);
void hand_pause(struct stream *s);

/* Valid until the next call. */
struct accelq_load_args *hand_describe(const struct hand_program *program);
int hand_load(struct hand_file *file, const struct hand_program *program);

/* With buffers of its own, and a workspace. The input is filled with a byte of its own. */
struct hand_job *hand_bind(struct hand_file *file, uint32_t program, uint32_t queue,
			   size_t output_size);
/* The same in a new file, with a new queue for core 0. */
struct hand_job *hand_job(const struct hand_program *program, unsigned int priority);

int hand_submit(struct hand_job *job);
/* The job's status, with the output synced for the CPU; -ETIME if it does not end. */
int hand_wait(struct hand_job *job);
int hand_run(struct hand_job *job);
bool hand_ended(const struct hand_job *job);
/* Whether a copier of its input ends well, with the right output. */
bool hand_copied(struct hand_job *job);

static inline const struct accelq_result *hand_result(const struct hand_job *job)
{
	return &job->file->results[job->desc.binding];
}

#endif
