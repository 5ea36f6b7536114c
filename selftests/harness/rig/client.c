// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "selftests/harness/rig/client.h"
#include "selftests/harness/rig/spy.h"

/* Short, so that small networks have several cuts. */
#define CALL_US 25

struct client {
	pid_t pid;
	int socket;
	struct client_file *file;
};

struct client_file {
	struct client *client;
	struct accelq_device *device;
	struct accelq_model *models[NETS];
};

/* A client is a fork of the test, so both pointers mean the same to it. */
struct request {
	void (*function)(void *object);
	void *object;
};

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void must(int status, const char *what)
{
	if (status < 0)
		rig_die("cannot %s: %s", what, accelq_error());
}

static void become(const struct identity *identity)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	uint32_t caps = 1U << CAP_DAC_OVERRIDE | (uint32_t)identity->sys_nice << CAP_SYS_NICE;
	struct __user_cap_data_struct data[2] = { { .effective = caps, .permitted = caps } };
	struct rlimit rtprio = { identity->rtprio, identity->rtprio };
	uid_t uid = identity->uid;

	if (setrlimit(RLIMIT_RTPRIO, &rtprio) || prctl(PR_SET_KEEPCAPS, 1) ||
	    setresuid(uid, uid, uid) || syscall(SYS_capset, &header, data))
		rig_die("cannot become user %u: %m", uid);
}

__attribute__((noreturn)) static void serve(int socket)
{
	struct request request;

	while (read(socket, &request, sizeof(request)) == sizeof(request)) {
		request.function(request.object);
		if (write(socket, "", 1) != 1)
			break;
	}
	_exit(0);
}

static void ask(struct client *client, void (*function)(void *object), void *object)
{
	struct request request = { function, object };

	if (send(client->socket, &request, sizeof(request), MSG_NOSIGNAL) != sizeof(request))
		rig_die("a client has gone");
}

static bool has_answered(struct client *client, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = client->socket, .events = POLLIN }, 1, timeout_ms) > 0;
}

static void await_answer(struct client *client)
{
	char byte;

	if (!has_answered(client, RIG_WAIT_NS / 1000000 + 5000))
		rig_die("a client is stuck");
	if (read(client->socket, &byte, 1) != 1)
		rig_die("a client has gone");
}

static void call(struct client *client, void (*function)(void *object), void *object)
{
	ask(client, function, object);
	await_answer(client);
}

static void do_open_file(void *object)
{
	struct client_file *file = object;

	must(accelq_open(&(struct accelq_device_options){ .door = rig->door }, &file->device),
	     "open the device");
}

void client_open_file(struct client *client)
{
	client->file = rig_alloc(sizeof(*client->file));
	client->file->client = client;
	call(client, do_open_file, client->file);
}

struct client *client_spawn(const struct identity *identity)
{
	struct client *client = rig_alloc(sizeof(*client));
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		rig_die("socketpair: %m");
	pid = fork();
	if (pid < 0)
		rig_die("fork: %m");
	if (!pid) {
		close(sockets[0]);
		if (identity)
			become(identity);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		serve(sockets[1]);
	}
	close(sockets[1]);
	*client = (struct client){ .pid = pid, .socket = sockets[0] };
	client_open_file(client);
	return client;
}

static void do_open_queue(void *object)
{
	struct queue *queue = object;

	if (queue->priority != PRIORITY_UNSET)
		queue->status = accelq_queue_create(queue->file->device, queue->priority,
						    queue->cores, &queue->handle);
	snprintf(queue->error, sizeof(queue->error), "%s", queue->status ? accelq_error() : "");
}

struct queue *client_queue_begin(struct client *client, int priority, unsigned int cores)
{
	struct queue *queue = rig_alloc(sizeof(*queue));

	*queue = (struct queue){ .file = client->file, .priority = priority, .cores = cores };
	ask(client, do_open_queue, queue);
	return queue;
}

int queue_opened(struct queue *queue)
{
	await_answer(queue->file->client);
	return queue->status;
}

struct queue *client_queue(struct client *client, int priority, unsigned int cores)
{
	struct queue *queue = client_queue_begin(client, priority, cores);

	if (queue_opened(queue))
		rig_die("cannot open a queue: %s", queue->error);
	return queue;
}

/* The kernel shows a system call's number and arguments only while the process sleeps in it. */
static bool sleeps_in_ioctl(pid_t pid, unsigned long command)
{
	char path[32], line[256], *at;

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	rig_read_line(path, line, sizeof(line));
	if (strtol(line, &at, 10) != SYS_ioctl)
		return false;
	at = strchr(at + 1, ' ');
	return at && strtoul(at, NULL, 16) == command;
}

bool queue_open_blocks(struct queue *queue)
{
	struct client *client = queue->file->client;

	while (!has_answered(client, 1)) {
		if (sleeps_in_ioctl(client->pid, ACCELQ_IOCTL_QUEUE))
			return true;
	}
	return false;
}

static void do_close_queue(void *object)
{
	accelq_queue_free(((struct queue *)object)->handle);
}

void queue_close(struct queue *queue)
{
	call(queue->file->client, do_close_queue, queue);
}

static void do_create_job(void *object)
{
	struct job *job = object;
	struct client_file *file = job->queue->file;
	enum net net = job->net - rig->nets;
	struct accelq_model_options options = { .max_call_us = net == NET_SHORT ? 0 : CALL_US };

	if (!file->models[net]) {
		must(accelq_model_load(file->device, job->net->path, &options, &file->models[net]),
		     "load a network");
		job->net->program = spy.program;
		if (spy.program.num_calls > RIG_MAX_CALLS)
			rig_die("the network has %u calls", spy.program.num_calls);
	}
	must(accelq_job_create(file->models[net], job->queue->handle, &job->handle),
	     "create a job");
}

struct job *queue_job(struct queue *queue, enum net net)
{
	struct job *job = rig_alloc(sizeof(*job));

	*job = (struct job){ .queue = queue, .net = &rig->nets[net] };
	call(queue->file->client, do_create_job, job);
	return job;
}

struct job *lone_job(enum net net, int priority, unsigned int cores)
{
	return queue_job(client_queue(client_spawn(NULL), priority, cores), net);
}

void fill_tensors(struct accelq_job *job, const struct netgen_subgraph *reference)
{
	for (unsigned int i = 0; i < reference->nr_inputs; i++)
		memcpy(accelq_tensor_data(accelq_job_input(job, i)), reference->inputs[i].data,
		       reference->inputs[i].size);
	/* A real board's caches could write this over the results. */
	for (unsigned int i = 0; rig->board && i < reference->nr_outputs; i++)
		memset(accelq_tensor_data(accelq_job_output(job, i)), 0x55,
		       reference->outputs[i].size);
}

bool outputs_match(struct accelq_job *job, const struct netgen_subgraph *reference)
{
	for (unsigned int i = 0; i < reference->nr_outputs; i++) {
		if (memcmp(accelq_tensor_data(accelq_job_output(job, i)),
			   reference->outputs[i].data, reference->outputs[i].size) != 0)
			return false;
	}
	return true;
}

static void do_submit(void *object)
{
	unsigned int submits = spy.submits;
	bool by_ioctl = rig->door == ACCELQ_DOOR_IOCTL;
	struct job *job = object;

	fill_tensors(job->handle, job->net->model->subgraphs);
	accelq_job_set_order(job->handle, job->order);
	must(accelq_job_submit(job->handle), "submit a job");
	if (spy.submits - submits != by_ioctl)
		rig_die("a job took the wrong door");
}

void job_submit(struct job *job)
{
	job->before_ns = monotonic_ns();
	job->held_ns = 0;
	call(job->queue->file->client, do_submit, job);
}

static void do_wait(void *object)
{
	struct job *job = object;

	job->status = accelq_job_wait(job->handle, job->timeout_ns);
	job->stats = *accelq_job_stats(job->handle);
	job->exact = !job->status && outputs_match(job->handle, job->net->model->subgraphs);
}

static int job_wait(struct job *job, int64_t timeout_ns)
{
	job->timeout_ns = timeout_ns;
	call(job->queue->file->client, do_wait, job);
	job->after_ns = monotonic_ns();
	return job->status;
}

bool job_succeeds(struct job *job)
{
	if (rig->failed)
		return false;
	if (job_wait(job, RIG_WAIT_NS))
		return rig_fail("the job's status is %s", strerrorname_np(-job->status));
	return job->exact || rig_fail("the job's outputs differ from the reference");
}

bool job_in_flight(struct job *job)
{
	return job_wait(job, 0) == -ETIME;
}
