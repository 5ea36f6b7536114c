/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A client that uses the kernel ABI without the library, for what the library hides or would
 * refuse. Functions that return an int give a negative errno; the others end the test.
 */
#ifndef KSELFTEST_RAW_H
#define KSELFTEST_RAW_H

#include <liburing.h>

#include "selftests/harness/rig/rig.h"

struct raw_file {
	int fd;
	const struct accelq_result *results;
	struct io_uring ring;
	bool has_ring;
};

struct raw_buffer {
	int fd;
	uint32_t handle;
	size_t size;
	uint8_t *data;
};

struct raw_job {
	struct raw_file *file;
	struct raw_buffer *input, *output;
	uint32_t workspace; /* 0 if the queue had one */
	struct accelq_job_desc desc;
	uint16_t flags; /* of its submissions */
	bool has_cqe;
	int cqe;
};

/* For the rings of the files that are opened from now on. */
extern unsigned int raw_ring_flags;
/* What the driver said about the last request. */
extern char raw_reason[ACCELQ_REASON_SIZE];

int raw_ioctl(struct raw_file *file, unsigned long request, void *args);

#define RAW_IOCTL(file, name, type, ...) \
	raw_ioctl(file, ACCELQ_IOCTL_##name, &(struct accelq_##type##_args){ __VA_ARGS__ })
#define RAW_CREATE(file, name, type, ...) \
	RAW_IOCTL(file, name, type, .reason = (uintptr_t)raw_reason, __VA_ARGS__)

/* Returns @status unless it is an error. */
int raw_must(int status);
/* Whether @status is @error, and @text is part of @reason. */
bool refused_with(int status, int error, const char *reason, const char *text);
bool raw_refused(int status, int error, const char *text);

struct raw_file *raw_open(void);
void raw_close_ring(struct raw_file *file);
/* Closes this process's files and unmaps its buffers. */
void raw_close_all(void);

struct raw_buffer *raw_buffer(struct raw_file *file, size_t size);
bool raw_filled(const struct raw_buffer *buffer, uint8_t value);
uint32_t raw_queue(struct raw_file *file, unsigned int priority, unsigned int cores);

/* One of a program's regions, for which a job needs a buffer. */
struct raw_region {
	unsigned int index;
	size_t size;
};

/* A generated network that is loaded uncut. */
struct raw_net {
	uint32_t program;
	const struct netgen_subgraph *reference;
	struct raw_region input, output;
};

/* The job gets buffers and a workspace. Its input is filled with a byte that is its own. */
struct raw_job *raw_bind(struct raw_file *file, uint32_t program, uint32_t queue,
			 struct raw_region input, struct raw_region output);

struct raw_net raw_load_net(struct raw_file *file, const struct netgen_model *made);
/* The job has the reference's input in place. */
struct raw_job *raw_bind_net(struct raw_file *file, const struct raw_net *net, uint32_t queue);
bool raw_output_matches(const struct raw_job *job, const struct raw_net *net);

/*
 * These two are for tests of the completions themselves. raw_send() returns 1 once the request is
 * made; through io_uring a refusal comes later, as a completion. raw_next() returns the next job
 * to complete, with its @status, or NULL if none does in time.
 */
int raw_send(struct raw_job *job);
struct raw_job *raw_next(struct raw_file *file, int timeout_s, int *status);

/* Gives the job a new tag and submits it. A refusal is returned at once, also through io_uring. */
int raw_submit(struct raw_job *job);
/* The job's status, with the output synced for the CPU; -ETIME if it does not end. */
int raw_wait(struct raw_job *job);
int raw_run(struct raw_job *job);
bool raw_ended(const struct raw_job *job);

static inline const struct accelq_result *raw_result(const struct raw_job *job)
{
	return &job->file->results[job->desc.binding];
}

#endif
