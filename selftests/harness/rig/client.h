/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes that use the public library when the test tells them to. They end with the test. */
#ifndef KSELFTEST_CLIENT_H
#define KSELFTEST_CLIENT_H

#include "selftests/harness/rig/rig.h"

/* For client_queue(): the queue that the library opens when it is given none. */
#define PRIORITY_UNSET (-1)

/* Of the capabilities, it keeps the one named here, and the one to open the device. */
struct identity {
	uid_t uid;
	bool sys_nice;
	unsigned int rtprio;
};

struct client;
struct client_file;

struct queue {
	struct client_file *file;
	struct accelq_queue *handle;
	int priority;
	unsigned int cores;
	int status;
	char error[ACCELQ_REASON_SIZE];
};

struct job {
	struct queue *queue;
	struct rig_net *net;
	struct accelq_job *handle;
	uint64_t order;
	/* What the last wait found. */
	int64_t timeout_ns;
	int status;
	bool exact;
	struct accelq_job_stats stats;
	/* The test's clock before the last submission, and after the last wait. */
	uint64_t before_ns, after_ns;
	/* What the record has shown: the address of its outputs, and its time on the cores. */
	uint64_t base, held_ns;
};

/* A new process with the device open. NULL leaves it the test's own identity. */
struct client *client_spawn(const struct identity *identity);
/* Its later queues belong to another open file. */
void client_open_file(struct client *client);

struct queue *client_queue(struct client *client, int priority, unsigned int cores);
/* In two halves, for an opening that may block or fail. The second returns its status. */
struct queue *client_queue_begin(struct client *client, int priority, unsigned int cores);
int queue_opened(struct queue *queue);
/* Between the halves: waits until the opening has returned or sleeps in the driver. */
bool queue_open_blocks(struct queue *queue);
/* The queue must have no jobs. */
void queue_close(struct queue *queue);

struct job *queue_job(struct queue *queue, enum net net);
/* A job with a queue and a process of its own. */
struct job *lone_job(enum net net, int priority, unsigned int cores);

/* Spoils the outputs first, and checks that the job took the test's door. */
void job_submit(struct job *job);
/* Whether it ends with status 0 and the reference's outputs. */
bool job_succeeds(struct job *job);
bool job_in_flight(struct job *job);

/* These set and check a job's tensors for a test that calls the library itself. */
void fill_tensors(struct accelq_job *job, const struct netgen_subgraph *reference);
bool outputs_match(struct accelq_job *job, const struct netgen_subgraph *reference);

uint64_t monotonic_ns(void);

#endif
