// SPDX-License-Identifier: MIT
/*
 * A camera process and a background process that floods the DPU:
 *   accelq-demo CAMERA.xmodel BACKGROUND.xmodel BACKGROUND_SUBGRAPH
 * Fails unless every output is right and the preempting camera meets its target.
 */
#include <accelq.h>
#include <err.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "selftests/harness/lib/board.h"

#define TIMED_FRAMES 1000
#define CHECKED_FRAMES 12
#define MAX_PAUSE_US 20000
#define TARGET 1.15

/* One process's model, with two jobs so that a flood always has one waiting. */
struct client {
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *jobs[2];
};

/* What a process's runs came to. The background's lies in shared memory. */
struct tally {
	uint32_t reference;
	atomic_uint jobs, checked, wrong, preemptions;
};

struct shared {
	struct tally background;
	atomic_bool checking, stop;
};

static void must(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void make_job(struct client *client, unsigned int slot, unsigned int priority)
{
	struct accelq_tensor *tensor;
	struct accelq_queue *queue;

	accelq_job_free(client->jobs[slot]);
	must(accelq_queue_create(client->device, priority, 0, &queue));
	must(accelq_job_create(client->model, queue, &client->jobs[slot]));
	accelq_queue_free(queue);

	for (unsigned int k = 0; (tensor = accelq_job_input(client->jobs[slot], k)); k++) {
		int8_t *data = accelq_tensor_data(tensor);
		size_t size = accelq_tensor_info(tensor)->size;

		for (uint32_t i = 0; i < size; i++)
			data[i] = (int8_t)((int)(i * 2654435761U >> 25) - 64);
	}
}

/* Wipes the outputs too, so that a run which wrote nothing cannot pass for a right one. */
static uint32_t take_outputs(struct accelq_job *job)
{
	struct accelq_tensor *tensor;
	uint32_t crc = 0;

	for (unsigned int k = 0; (tensor = accelq_job_output(job, k)); k++) {
		size_t size = accelq_tensor_info(tensor)->size;

		crc = crc32(crc, accelq_tensor_data(tensor), size);
		explicit_bzero(accelq_tensor_data(tensor), size);
	}
	return crc;
}

/* Loads a model and notes what it gives when nothing disturbs it. */
static void start(struct client *client, const char *path, unsigned int subgraph,
		  struct tally *tally)
{
	struct accelq_model_options options = { .subgraph = subgraph };

	must(accelq_open(NULL, &client->device));
	must(accelq_model_load(client->device, path, &options, &client->model));
	make_job(client, 0, ACCELQ_PRIORITY_DEFAULT);
	must(accelq_job_run(client->jobs[0]));
	tally->reference = take_outputs(client->jobs[0]);
}

static void check(struct accelq_job *job, struct tally *tally)
{
	tally->wrong += take_outputs(job) != tally->reference;
	tally->preemptions += accelq_job_stats(job)->preemptions;
	tally->checked++;
}

/* Floods from each byte on the pipe until told to stop, and answers with a byte. */
static void background(const char *path, unsigned int subgraph, struct shared *shared, int pipe)
{
	struct client client = {};
	char byte = 0;

	start(&client, path, subgraph, &shared->background);
	make_job(&client, 1, ACCELQ_PRIORITY_DEFAULT);
	while (write(pipe, &byte, 1) == 1 && read(pipe, &byte, 1) == 1) {
		unsigned int in_flight = 2;

		must(accelq_job_submit(client.jobs[0]));
		must(accelq_job_submit(client.jobs[1]));
		for (unsigned int i = 0; in_flight; i ^= 1) {
			must(accelq_job_wait(client.jobs[i], ACCELQ_FOREVER));
			shared->background.jobs++;
			if (shared->checking)
				check(client.jobs[i], &shared->background);
			if (shared->stop)
				in_flight--;
			else
				must(accelq_job_submit(client.jobs[i]));
		}
	}
	exit(0);
}

static void await_background(int pipe)
{
	char byte;

	if (read(pipe, &byte, 1) != 1)
		errx(1, "the background process has failed");
}

static void flood(struct shared *shared, int pipe, bool on)
{
	shared->stop = !on;
	if (!on)
		await_background(pipe);
	else if (write(pipe, "", 1) != 1)
		err(1, "write");
}

/* Frames arrive at random moments of the background's work. Returns one's latency. */
static double frame(struct accelq_job *job)
{
	double begin;

	usleep(lrand48() % MAX_PAUSE_US);
	begin = now_ms();
	must(accelq_job_run(job));
	return now_ms() - begin;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Prints a row, and returns its p99. */
static double measure(const char *name, struct accelq_job *job, struct shared *shared)
{
	static double latency[TIMED_FRAMES];
	unsigned int jobs = shared->background.jobs;
	double begin = now_ms(), p99;

	for (unsigned int i = 0; i < TIMED_FRAMES; i++)
		latency[i] = frame(job);
	jobs = shared->background.jobs - jobs;

	qsort(latency, TIMED_FRAMES, sizeof(*latency), compare);
	p99 = latency[TIMED_FRAMES * 99 / 100 - 1];
	printf("  %-28s %7.2f %7.2f %7.2f", name, latency[TIMED_FRAMES / 2 - 1], p99,
	       latency[TIMED_FRAMES - 1]);
	if (jobs)
		printf(" %11.1f jobs/s", jobs * 1e3 / (now_ms() - begin));
	putchar('\n');
	return p99;
}

static bool check_outputs(struct client *camera, struct tally *tally, struct shared *shared,
			  int pipe)
{
	const struct tally *other = &shared->background;
	bool right;

	shared->checking = true;
	flood(shared, pipe, true);
	for (unsigned int i = 0; i < CHECKED_FRAMES; i++) {
		if (i == CHECKED_FRAMES / 4)
			make_job(camera, 0, ACCELQ_PRIORITY_CRITICAL);
		frame(camera->jobs[0]);
		check(camera->jobs[0], tally);
	}
	flood(shared, pipe, false);
	shared->checking = false;

	right = !tally->wrong && !other->wrong && other->preemptions;
	printf("%s: %u camera frames, and %u background jobs that were preempted %u times.\n",
	       right ? "All outputs equal undisturbed runs" : "OUTPUTS DIFFER", tally->checked,
	       other->checked, other->preemptions);
	return right;
}

static bool time_frames(struct client *camera, struct shared *shared, int pipe)
{
	double alone, preempting;

	printf("\nCamera latency in ms, %u frames    p50     p99     max   background\n",
	       TIMED_FRAMES);
	make_job(camera, 0, ACCELQ_PRIORITY_DEFAULT);
	take_outputs(camera->jobs[0]);
	alone = measure("alone", camera->jobs[0], shared);

	flood(shared, pipe, true);
	measure("shared, priority 128", camera->jobs[0], shared);
	make_job(camera, 0, ACCELQ_PRIORITY_CRITICAL);
	take_outputs(camera->jobs[0]);
	preempting = measure("preempting, priority 255", camera->jobs[0], shared);
	flood(shared, pipe, false);

	printf("\nPreempting, the camera's p99 is %.3f times that alone (target: %.2f or less).\n",
	       preempting / alone, TARGET);
	return preempting / alone <= TARGET;
}

int main(int argc, char **argv)
{
	struct shared *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct board *board = board_open();
	struct client camera = {};
	struct tally tally = {};
	int pipes[2];
	bool good;

	if (argc != 4)
		errx(2, "usage: accelq-demo CAMERA.xmodel BACKGROUND.xmodel BACKGROUND_SUBGRAPH");
	if (!board || shared == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM, 0, pipes))
		err(1, "setting up");

	setlinebuf(stdout);
	if (!fork()) {
		close(pipes[0]);
		background(argv[2], strtoul(argv[3], NULL, 10), shared, pipes[1]);
	}
	close(pipes[1]);
	await_background(pipes[0]);

	/* Both processes have one CPU here, and a camera's would be real-time anyway. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "sched_setscheduler");
	start(&camera, argv[1], 0, &tally);
	good = check_outputs(&camera, &tally, shared, pipes[0]);

	/* The clock is the same without the arithmetic, and the host is much quicker. */
	board_set(board, MOCK_CTL_COMPUTE, 0);
	good &= time_frames(&camera, shared, pipes[0]);
	board_close(board);

	close(pipes[0]);
	wait(NULL);
	return !good;
}
