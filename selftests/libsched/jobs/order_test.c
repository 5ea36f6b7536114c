// SPDX-License-Identifier: GPL-2.0-only
/* Jobs that share bytes, on two cores. A job on the held core cannot end until it is let go. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "selftests/libsched/jobs/fixture.h"
#include "uapi/accelq.h"

#define FREE_CORE 1
#define HELD_CORE 2

/* The shared buffer is divided into slots, each of which has room for any tensor. */
#define SLOT_BYTES (64 << 10)
#define SLOTS 8
#define PRIVATE (-1)

static int shared_buffer(void)
{
	static int dmabuf;

	if (!dmabuf)
		dmabuf = ioctl(open("/dev/accelq0", O_RDWR), ACCELQ_IOCTL_ALLOC,
			       &(struct accelq_alloc_args){ .size = SLOTS * SLOT_BYTES });
	return dmabuf;
}

static size_t slot(int number)
{
	return (size_t)number * SLOT_BYTES + SLOT_BYTES / 2;
}

static struct accelq_job *place(struct accelq_job *job, int reads, int writes)
{
	if (reads != PRIVATE)
		app_must(accelq_tensor_import(accelq_job_input(job, 0), shared_buffer(),
					      slot(reads)));
	if (writes != PRIVATE)
		app_must(accelq_tensor_import(accelq_job_output(job, 0), shared_buffer(),
					      slot(writes)));
	return job;
}

static struct accelq_job *start(struct app *app, unsigned int cores, int reads, int writes)
{
	struct accelq_job *job = place(app_job(app, NORMAL, cores), reads, writes);

	board_hold(app->board, HELD_CORE);
	app_must(accelq_job_submit(job));
	return job;
}

/* A job that was free to run on the free core has ended once one of lower priority has. */
static bool waits(struct app *app, struct accelq_job *job)
{
	struct accelq_job *last = app_job(app, 0, FREE_CORE);

	app_must(accelq_job_run(last));
	return accelq_job_wait(job, 0) == -ETIME;
}

static bool ran_in_order(struct app *app, struct accelq_job *first, struct accelq_job *second)
{
	board_hold(app->board, 0);
	return !accelq_job_wait(second, ACCELQ_FOREVER) &&
	       !accelq_job_wait(first, ACCELQ_FOREVER) &&
	       accelq_job_stats(first)->end_ns <= accelq_job_stats(second)->start_ns;
}

TEST_F(door, conflicting_jobs_run_in_order)
{
	/* Each row has what the first job reads and writes, and then what the second does. */
	static const int pairs[][4] = { { PRIVATE, 0, 0, PRIVATE },
					{ 0, PRIVATE, PRIVATE, 0 },
					{ PRIVATE, 0, PRIVATE, 0 },
					{ 0, 1, 1, 0 } };
	struct app *app = &self->app;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct accelq_job *first = start(app, HELD_CORE, pairs[i][0], pairs[i][1]);
		struct accelq_job *second = start(app, FREE_CORE, pairs[i][2], pairs[i][3]);

		EXPECT_TRUE(waits(app, second));
		EXPECT_TRUE(ran_in_order(app, first, second));
	}
}

TEST_F(door, readers_and_disjoint_writers_run_side_by_side)
{
	struct app *app = &self->app;
	struct accelq_job *first = place(app_job(app, NORMAL, HELD_CORE), 0, 1);
	struct accelq_job *second = place(app_job(app, NORMAL, FREE_CORE), 0, PRIVATE);
	size_t end = slot(1) + accelq_model_output(app->model, 0)->size;
	int fence;

	board_hold(app->board, HELD_CORE);
	ASSERT_EQ(0, accelq_job_submit_fenced(first, NULL, 0, &fence));
	ASSERT_EQ(0, accelq_tensor_import(accelq_job_output(second, 0), shared_buffer(), end));
	ASSERT_EQ(0, accelq_job_submit(second));
	EXPECT_FALSE(waits(app, second));

	ASSERT_EQ(0, accelq_tensor_import(accelq_job_output(second, 0), shared_buffer(), end - 1));
	ASSERT_EQ(0, accelq_job_submit(second));
	EXPECT_TRUE(waits(app, second));
}

TEST_F(door, a_job_may_not_write_its_own_input)
{
	struct app *app = &self->app;
	struct accelq_job *job = place(app_job(app, NORMAL, FREE_CORE), 0, 1);
	struct accelq_tensor *output = accelq_job_output(job, 0);
	size_t end = slot(0) + accelq_model_input(app->model, 0)->size;

	ASSERT_EQ(0, accelq_tensor_import(output, shared_buffer(), end - 1));
	EXPECT_EQ(-EADDRINUSE, accelq_job_run(job));
	EXPECT_NE(NULL, strstr(accelq_error(), "overlap its own inputs"));

	ASSERT_EQ(0, accelq_tensor_import(output, shared_buffer(), end));
	EXPECT_EQ(0, accelq_job_run(job));

	/* To swap the buffers, a program has to put both tensors in one of them for a moment. */
	place(job, 0, 1);
	EXPECT_EQ(0, accelq_job_run(place(job, 1, 0)));
}

/* The producer is in flight before its buffer is shared, and the consumer is far more urgent. */
TEST_F(door, a_consumer_in_another_process_gets_the_result)
{
	const struct netgen_config two = { .subgraphs = 2 };
	struct app *app = &self->app;
	int dmabuf, status;
	size_t offset;
	pid_t child;

	board_test_banks(app->board);
	ASSERT_EQ(0, app_load(app, two, NULL));
	dmabuf = accelq_tensor_export(accelq_job_output(start(app, HELD_CORE, PRIVATE, PRIVATE), 0),
				      &offset);
	child = fork();
	if (!child) {
		struct app own = { .board = app->board };
		struct accelq_queue *queue;
		struct accelq_job *job;

		app_must(accelq_open(NULL, &own.device));
		app_must(app_load(&own, two, &(struct accelq_model_options){ .subgraph = 1 }));
		app_must(accelq_queue_create(own.device, 255, FREE_CORE, &queue));
		app_must(accelq_job_create(own.model, queue, &job));
		app_must(accelq_tensor_import(accelq_job_input(job, 0), dmabuf, offset));
		app_must(accelq_job_submit(job));
		status = accelq_job_wait(job, 20 * MS);
		board_hold(own.board, 0);
		_exit(status != -ETIME || accelq_job_wait(job, ACCELQ_FOREVER) ||
		      !app_right(&own, job));
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
}

static struct accelq_job *job_on(struct app *app, struct accelq_queue *queue, int reads, int writes)
{
	struct accelq_job *job;

	app_must(accelq_job_create(app->model, queue, &job));
	return place(job, reads, writes);
}

/* A chain's keys ask for the reverse order. Its last job keeps its place before a later one. */
TEST_F(door, keys_do_not_undo_a_chain)
{
	struct app *app = &self->app;
	struct accelq_queue *queue;
	struct accelq_job *jobs[4];

	ASSERT_EQ(0, accelq_queue_create(app->device, NORMAL, HELD_CORE, &queue));
	start(app, HELD_CORE, PRIVATE, 0);
	for (int i = 0; i < 3; i++) {
		jobs[i] = job_on(app, queue, i, i + 1);
		accelq_job_set_order(jobs[i], 3 - i);
	}
	jobs[3] = job_on(app, queue, 2, PRIVATE);
	accelq_job_set_order(jobs[3], 1);
	ASSERT_EQ(0, accelq_job_submit_many(jobs, 4));
	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(ran_in_order(app, jobs[i], jobs[i + 1]));
}

TEST_F(door, a_job_that_waited_keeps_its_place_in_its_queue)
{
	struct app *app = &self->app;
	struct accelq_queue *queue;
	struct accelq_job *jobs[3];

	ASSERT_EQ(0, accelq_queue_create(app->device, NORMAL, HELD_CORE, &queue));
	jobs[0] = job_on(app, queue, PRIVATE, 0);
	jobs[1] = job_on(app, queue, 0, PRIVATE);
	jobs[2] = job_on(app, queue, PRIVATE, PRIVATE);
	board_hold(app->board, HELD_CORE);
	ASSERT_EQ(0, accelq_job_submit_many(jobs, 3));
	EXPECT_TRUE(ran_in_order(app, jobs[1], jobs[2]));
}

TEST_F(door, a_failure_reaches_readers_up_to_the_next_writer)
{
	struct app *app = &self->app;
	struct accelq_job *busy = start(app, HELD_CORE, 0, PRIVATE);
	struct accelq_job *failed = start(app, FREE_CORE, PRIVATE, 0);
	struct accelq_job *reader = start(app, FREE_CORE, 0, 1);
	struct accelq_job *third = start(app, FREE_CORE, 1, PRIVATE);
	struct accelq_job *writer = start(app, FREE_CORE, PRIVATE, 0);
	struct accelq_job *last = start(app, FREE_CORE, 0, PRIVATE);

	ASSERT_EQ(0, accelq_job_cancel(failed));
	ASSERT_EQ(-EPIPE, accelq_job_wait(reader, ACCELQ_FOREVER));
	ASSERT_EQ(-EPIPE, accelq_job_wait(third, ACCELQ_FOREVER));
	EXPECT_TRUE(waits(app, writer));
	EXPECT_TRUE(ran_in_order(app, busy, writer));
	EXPECT_TRUE(ran_in_order(app, writer, last));
}

/* The reader's input begins in one writer's output, and the next writer's follows that. */
TEST_F(door, a_reader_of_two_writers_needs_both)
{
	struct app *app = &self->app;
	struct accelq_job *reader = app_job(app, NORMAL, FREE_CORE), *writers[2];
	size_t middle = slot(0) + accelq_model_output(app->model, 0)->size;

	start(app, HELD_CORE, PRIVATE, PRIVATE);
	writers[0] = start(app, HELD_CORE, PRIVATE, 0);
	writers[1] = app_job(app, NORMAL, HELD_CORE);
	ASSERT_EQ(0,
		  accelq_tensor_import(accelq_job_output(writers[1], 0), shared_buffer(), middle));
	ASSERT_EQ(0,
		  accelq_tensor_import(accelq_job_input(reader, 0), shared_buffer(), middle - 1));
	ASSERT_EQ(0, accelq_job_submit(writers[1]));
	ASSERT_EQ(0, accelq_job_submit(reader));
	ASSERT_EQ(0, accelq_job_cancel(writers[0]));
	EXPECT_EQ(-EPIPE, accelq_job_wait(reader, ACCELQ_FOREVER));
}

/* Had each job to wait for the fence of every one before, these would be past the user's quota. */
TEST_F(door, many_jobs_on_one_buffer_take_no_quota)
{
	struct app *app = &self->app;
	struct accelq_job *jobs[120];
	int fence;

	board_set(app->board, MOCK_CTL_COMPUTE, 0);
	start(app, HELD_CORE, PRIVATE, 0);
	/* More readers come first than one interrupt wakes. */
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		jobs[i] = i < 50 ? job_on(app, NULL, 0, PRIVATE) : job_on(app, NULL, PRIVATE, 0);
		ASSERT_EQ(0, accelq_job_submit_fenced(jobs[i], NULL, 0, &fence));
		close(fence);
	}
	for (size_t i = 0; i + 1 < ARRAY_SIZE(jobs); i++)
		EXPECT_TRUE(ran_in_order(app, jobs[i], jobs[i < 50 ? 50 : i + 1]));
}

static void load_graph(struct app *app)
{
	app_must(app_load(app, (struct netgen_config){ .subgraphs = 2, .inputs = 2 },
			  &(struct accelq_model_options){ .flags = ACCELQ_MODEL_GRAPH }));
}

static struct accelq_tensor *last_input(struct app *app, struct accelq_job *job)
{
	return accelq_job_input(job, accelq_model_info(app->model)->num_inputs - 1);
}

static void fill_last_input(struct app *app, struct accelq_job *job)
{
	const struct netgen_tensor *data = &app->net->subgraphs[1].inputs[1];

	app_must(accelq_tensor_write(last_input(app, job), data->data, data->size));
}

/*
 * The graph's last input goes to its second stage, which the library reaches only much later.
 * Beside that input, in the shared buffer, the CPU puts a copy of the first stage's output.
 */
static struct accelq_job *graph_on_slot_0(struct app *app, unsigned int cores)
{
	struct accelq_job *job = app_job(app, NORMAL, cores);

	app_must(accelq_tensor_import(last_input(app, job), shared_buffer(), slot(0)));
	fill_last_input(app, job);
	return job;
}

TEST_F(door, a_graphs_later_stage_has_its_place_from_the_start)
{
	struct app *app = &self->app;
	struct accelq_job *writer = place(app_job(app, NORMAL, FREE_CORE), PRIVATE, 0), *jobs[2];

	load_graph(app);
	jobs[0] = graph_on_slot_0(app, HELD_CORE);
	jobs[1] = writer;
	for (int cancel = 0; cancel < 2; cancel++) {
		fill_last_input(app, jobs[0]);
		board_hold(app->board, HELD_CORE);
		ASSERT_EQ(0, cancel ? accelq_job_submit(jobs[0]) ?: accelq_job_submit(writer) :
				      accelq_job_submit_many(jobs, 2));
		EXPECT_EQ(-ETIME, accelq_job_wait(writer, 100 * MS));
		ASSERT_EQ(0, cancel ? accelq_job_cancel(jobs[0]) : 0);
		board_hold(app->board, 0);
		EXPECT_EQ(0, accelq_job_wait(writer, ACCELQ_FOREVER));
		EXPECT_EQ(cancel ? -ECANCELED : 0, accelq_job_wait(jobs[0], ACCELQ_FOREVER));
		EXPECT_TRUE(cancel || app_right(app, jobs[0]));
	}
}

/* The graphs' first inputs differ, and the first graph's second stage is on the held core. */
TEST_F(door, a_graphs_steps_on_the_cpu_wait_their_turn)
{
	struct app *app = &self->app;
	struct accelq_job *first, *second;
	struct accelq_tensor *other;

	load_graph(app);
	first = graph_on_slot_0(app, HELD_CORE);
	second = graph_on_slot_0(app, FREE_CORE);
	other = accelq_job_input(second, 0);
	memset(accelq_tensor_data(other), 0x55, accelq_tensor_info(other)->size);

	board_hold(app->board, HELD_CORE);
	ASSERT_EQ(0, accelq_job_submit(first));
	ASSERT_EQ(0, board_step(app->board, 1, NULL) ?: board_wait_busy(app->board, 1, NULL));
	for (int cancel = 1; cancel >= 0; cancel--) {
		ASSERT_EQ(0, accelq_job_submit(second));
		EXPECT_EQ(-ETIME, accelq_job_wait(second, 200 * MS));
		if (cancel)
			ASSERT_EQ(-ECANCELED, accelq_job_cancel(second) ?:
						      accelq_job_wait(second, ACCELQ_FOREVER));
	}
	board_hold(app->board, 0);
	ASSERT_EQ(0, accelq_job_wait(first, ACCELQ_FOREVER));
	EXPECT_TRUE(app_right(app, first));
	ASSERT_EQ(0, accelq_job_wait(second, ACCELQ_FOREVER));
	EXPECT_FALSE(app_right(app, second));
}

/* Both of the graph's stages have shared buffers here. */
TEST_F(door, a_graph_fails_with_the_writer_of_its_input)
{
	struct app *app = &self->app;
	struct accelq_job *writer, *graph;
	size_t offset;

	start(app, HELD_CORE, PRIVATE, PRIVATE);
	writer = place(app_job(app, NORMAL, HELD_CORE), PRIVATE, 0);
	load_graph(app);
	graph = graph_on_slot_0(app, FREE_CORE);
	ASSERT_LE(0, accelq_tensor_export(accelq_job_input(graph, 0), &offset));
	ASSERT_EQ(0, accelq_job_submit(writer) ?: accelq_job_submit(graph));
	ASSERT_EQ(0, accelq_job_cancel(writer));
	EXPECT_EQ(-EPIPE, accelq_job_wait(graph, ACCELQ_FOREVER));
	ASSERT_EQ(0, accelq_job_run(graph));
	EXPECT_TRUE(app_right(app, graph));
}

/* Returns a child that has stopped with its graph's first stage on the held core. */
static pid_t stop_in_a_graph(struct app *app, int expected)
{
	struct app own = { .board = app->board };
	struct accelq_job *job;
	pid_t child;

	board_hold(app->board, HELD_CORE);
	child = fork();
	if (child) {
		waitpid(child, NULL, WUNTRACED);
		return child;
	}

	app_must(accelq_open(NULL, &own.device));
	load_graph(&own);
	job = graph_on_slot_0(&own, HELD_CORE);
	app_must(accelq_job_submit(job));
	raise(SIGSTOP);
	_exit(accelq_job_wait(job, ACCELQ_FOREVER) != expected ||
	      !(expected ? !!strstr(accelq_error(), "another process waited") :
			   app_right(&own, job)));
}

static bool resumes_as_expected(pid_t child)
{
	int status;

	return !kill(child, SIGCONT) && waitpid(child, &status, 0) == child && !status;
}

TEST_F(door, a_stopped_graph_loses_its_place_only_to_one_who_waits)
{
	struct app *app = &self->app;
	struct accelq_job *writer = place(app_job(app, NORMAL, FREE_CORE), PRIVATE, 0);
	pid_t child;

	app_setting("fence_timeout_ms", 10);
	child = stop_in_a_graph(app, 0);
	board_hold(app->board, 0);
	usleep(200000);
	EXPECT_TRUE(resumes_as_expected(child));

	/* The time that its stage takes on the DPU does not count. */
	child = stop_in_a_graph(app, -ESTALE);
	ASSERT_EQ(0, accelq_job_submit(writer));
	EXPECT_EQ(-ETIME, accelq_job_wait(writer, 200 * MS));
	board_hold(app->board, 0);
	EXPECT_EQ(0, accelq_job_wait(writer, 10000 * MS));
	EXPECT_TRUE(resumes_as_expected(child));
}

TEST_HARNESS_MAIN
