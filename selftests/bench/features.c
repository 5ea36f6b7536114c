// SPDX-License-Identifier: GPL-2.0-only
/* What the library's own ways to run a job cost. No peer has them. */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"
#include "selftests/harness/netgen/netgen.h"

#define PART_ROUNDS 40
#define CHAIN 32
#define STAGE_US 1000
#define FRAMES 300
#define FRAMES_IN_FLIGHT 6

static struct accelq_device *device;

static void make_jobs(struct accelq_model *model, unsigned int cores, struct accelq_job **jobs,
		      unsigned int count)
{
	struct accelq_queue *queue;

	check(accelq_queue_create(device, ACCELQ_PRIORITY_DEFAULT, cores, &queue));
	for (unsigned int i = 0; i < count; i++)
		check(accelq_job_create(model, queue, &jobs[i]));
	accelq_queue_free(queue);
}

static void load_jobs(const char *path, uint32_t flags, struct accelq_job **jobs,
		      unsigned int count)
{
	struct accelq_model_options options = { .flags = flags };
	struct accelq_model *model;

	check(accelq_model_load(device, path, &options, &model));
	make_jobs(model, 0, jobs, count);
	accelq_model_free(model);
}

/* Each runs a job, and returns when the application learnt of its end. */

static uint64_t by_wait(struct accelq_job *job)
{
	check(accelq_job_submit(job));
	check(accelq_job_wait(job, 1000000000));
	return now_ns();
}

static void note_time(struct accelq_job *job, int status)
{
	check(status);
	*(uint64_t *)accelq_job_data(job) = now_ns();
}

static uint64_t by_callback(struct accelq_job *job)
{
	static uint64_t called;

	accelq_job_set_data(job, &called);
	check(accelq_job_set_callback(job, note_time));
	check(accelq_job_run(job));
	check(accelq_job_set_callback(job, NULL));
	return called;
}

static uint64_t by_own_ring(struct accelq_job *job)
{
	static struct io_uring ring;
	struct io_uring_cqe *cqe;

	if (!ring.sq.ring_entries && io_uring_queue_init(4, &ring, IORING_SETUP_COOP_TASKRUN))
		errx(1, "cannot make a ring");

	check(accelq_job_prep_sqe(job, io_uring_get_sqe(&ring)));
	if (io_uring_submit_and_wait(&ring, 1) != 1 || io_uring_wait_cqe(&ring, &cqe))
		errx(1, "cannot use the ring");
	check(accelq_job_complete(job, cqe->res));
	io_uring_cqe_seen(&ring, cqe);
	return now_ns();
}

static uint64_t by_fd(struct accelq_job *job)
{
	struct pollfd readable = { .fd = check(accelq_device_fd(device)), .events = POLLIN };

	check(accelq_job_submit(job));
	do {
		poll(&readable, 1, -1);
	} while (!check(accelq_device_reap(device, &job, 1)));
	check(accelq_job_wait(job, 0));
	return now_ns();
}

static void time_notice(const char *name, uint64_t (*run)(struct accelq_job *job),
			struct accelq_job *job)
{
	run(job);
	for (int part = 0; part < PARTS; part++) {
		uint64_t sum = 0;

		for (int i = 0; i < PART_ROUNDS; i++) {
			sum += run(job);
			sum -= accelq_job_stats(job)->end_ns;
		}
		report(name, (double)sum / PART_ROUNDS, NULL);
	}
}

/* The DPU's idle time between jobs that wait for one another's fences. */
static void time_chain(struct accelq_job **jobs)
{
	uint64_t first = board_starts(board), idle = 0;
	int fences[CHAIN];

	board_hold(board, BOARD_ALL_CORES);
	for (int i = 0; i < CHAIN; i++)
		check(accelq_job_submit_fenced(jobs[i], &fences[i ? i - 1 : 0], !!i, &fences[i]));
	board_hold(board, 0);
	check(accelq_job_wait_all(jobs, CHAIN, ACCELQ_FOREVER));

	for (int i = 1; i < CHAIN; i++)
		idle += read_start(first + i).start_ns - read_start(first + i - 1).end_ns;
	report("fence_gap_ns", (double)idle / (CHAIN - 1), NULL);
	for (int i = 0; i < CHAIN; i++)
		close(fences[i]);
}

/* Behind a job that is held on the core. */
static void time_waiting_jobs(struct accelq_job **jobs)
{
	uint64_t begin, deadline;

	board_hold(board, BOARD_ALL_CORES);
	check(accelq_job_submit(jobs[0]));

	begin = now_ns();
	check(accelq_job_submit_many(jobs + 1, CHAIN - 1));
	report("batch_submit_ns", (double)(now_ns() - begin) / (CHAIN - 1), NULL);

	begin = now_ns();
	for (int i = 1; i < CHAIN; i++)
		if (accelq_job_cancel(jobs[i]) || accelq_job_wait(jobs[i], 0) != -ECANCELED)
			errx(1, "a job was not cancelled");
	report("cancel_ns", (double)(now_ns() - begin) / (CHAIN - 1), NULL);

	deadline = now_ns() + 1000000;
	accelq_job_set_expiry(jobs[1], deadline);
	if (accelq_job_run(jobs[1]) != -ESTALE)
		errx(1, "a job did not expire");
	report("expiry_ns", (double)(now_ns() - deadline), NULL);

	board_hold(board, 0);
	check(accelq_job_wait(jobs[0], ACCELQ_FOREVER));
}

void bench_jobs(const struct setup *setup)
{
	struct accelq_job *jobs[CHAIN];

	device = open_device();
	load_jobs(setup->files[0], 0, jobs, CHAIN);
	time_chain(jobs);
	time_waiting_jobs(jobs);
	time_notice("wait_ns", by_wait, jobs[0]);
	time_notice("callback_ns", by_callback, jobs[1]);
	time_notice("own_ring_ns", by_own_ring, jobs[0]);
	/* Last, as the device reports every job to its fd from here on. */
	time_notice("fd_ns", by_fd, jobs[0]);
}

static struct netgen_model *generate(struct netgen_config config)
{
	struct netgen_model *network;

	config.duration_us = STAGE_US;
	config.channels = 4;
	if (netgen_generate(&config, &network))
		errx(1, "cannot generate a network");
	return network;
}

static struct accelq_model *load_generated(const struct netgen_model *network,
					   const struct accelq_model_options *options)
{
	struct accelq_model *model;

	check(accelq_model_load_memory(device, network->xmodel, network->xmodel_size, options,
				       &model));
	return model;
}

static double mean_run_ns(struct accelq_job *job)
{
	uint64_t begin;

	check(accelq_job_run(job));
	begin = now_ns();
	for (int i = 0; i < 20; i++)
		check(accelq_job_run(job));
	return (double)(now_ns() - begin) / 20;
}

static void time_load_from_memory(const char *path)
{
	int fd = open(path, O_RDONLY);
	size_t size = lseek(fd, 0, SEEK_END);
	void *data = must_alloc(size, 1);
	struct accelq_model *model;
	uint64_t begin;

	if (pread(fd, data, size, 0) != (ssize_t)size)
		err(1, "%s", path);
	begin = now_ns();
	check(accelq_model_load_memory(device, data, size, NULL, &model));
	report("load_memory_ms", (double)(now_ns() - begin) / 1e6, NULL);
	free(data);
	close(fd);
}

/* A model's whole graph, and its layers as the calls, each over its DPU subgraph uncut. */
void bench_forms(const struct setup *setup)
{
	struct accelq_job *plain, *graph, *layers;
	struct netgen_model *network;
	struct accelq_queue *urgent;
	double plain_ns;

	device = open_device();
	load_jobs(setup->files[0], 0, &plain, 1);
	load_jobs(setup->files[0], ACCELQ_MODEL_GRAPH, &graph, 1);
	plain_ns = mean_run_ns(plain);
	report("graph", mean_run_ns(graph) / plain_ns, NULL);
	time_load_from_memory(setup->files[0]);

	/* Generated, as recent compilers write no layers. */
	network = generate((struct netgen_config){ .layer_code = true });
	make_jobs(load_generated(network,
				 &(struct accelq_model_options){ .flags = ACCELQ_MODEL_LAYERS }),
		  0, &layers, 1);
	plain_ns = mean_run_ns(layers);
	check(accelq_queue_create(device, ACCELQ_PRIORITY_CRITICAL, 0, &urgent));
	report("layers", mean_run_ns(layers) / plain_ns, NULL);
}

static int work_on_cpu(const struct accelq_op *op, const void *const *inputs, void *output,
		       void *data)
{
	uint64_t until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + *(uint64_t *)data;

	(void)op, (void)inputs, (void)output;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		;
	return 0;
}

static int do_nothing(const struct accelq_op *op, const void *const *inputs, void *output,
		      void *data)
{
	(void)op, (void)inputs, (void)output, (void)data;
	return 0;
}

static double frame_ns(struct accelq_job **jobs)
{
	uint64_t begin = 0;

	check(accelq_job_submit_many(jobs, FRAMES_IN_FLIGHT));
	/* Whole turns of the jobs, after one to fill the pipeline. */
	for (int i = 0; i < FRAMES_IN_FLIGHT * (1 + FRAMES / FRAMES_IN_FLIGHT); i++) {
		check(accelq_job_wait(jobs[i % FRAMES_IN_FLIGHT], ACCELQ_FOREVER));
		check(accelq_job_submit(jobs[i % FRAMES_IN_FLIGHT]));
		if (i == FRAMES_IN_FLIGHT - 1)
			begin = now_ns();
	}
	begin = now_ns() - begin;
	check(accelq_job_wait_all(jobs, FRAMES_IN_FLIGHT, ACCELQ_FOREVER));
	return (double)begin / (FRAMES - FRAMES % FRAMES_IN_FLIGHT);
}

/* DPU, CPU, DPU, on two cores. The CPU's stage is shorter than the others, as long, or longer. */
void bench_pipeline(const struct setup *setup)
{
	struct netgen_model *network = generate((struct netgen_config){ .subgraphs = 2 });
	uint64_t cpu_ns = 0, first;
	/* All the CPU's work is in one operator, so that the stage's time is known. */
	struct accelq_operator operators[] = { { "float2fix", NULL, work_on_cpu, &cpu_ns },
					       { "fix2float", NULL, do_nothing, NULL } };
	struct accelq_model_options options = { .flags = ACCELQ_MODEL_GRAPH,
						.num_operators = ARRAY_SIZE(operators),
						.operators = operators };
	struct accelq_job *jobs[FRAMES_IN_FLIGHT];
	double stage_ns[2] = {}, dpu_ns;

	(void)setup;
	device = open_device();
	make_jobs(load_generated(network, &options), 3, jobs, FRAMES_IN_FLIGHT);

	first = board_starts(board);
	mean_run_ns(jobs[0]);
	for (int i = 0; i < 40; i++)
		stage_ns[i % 2] += (double)read_start(first + i).duration_ns / 20;
	dpu_ns = stage_ns[0] > stage_ns[1] ? stage_ns[0] : stage_ns[1];

	for (int halves = 1; halves <= 4; halves *= 2) {
		cpu_ns = (uint64_t)(dpu_ns * halves / 2);
		report("rate", (halves > 2 ? (double)cpu_ns : dpu_ns) / frame_ns(jobs), NULL);
	}
}
