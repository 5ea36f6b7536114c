// SPDX-License-Identifier: GPL-2.0-only
/* Explicit and implicit fences, on two cores. A job on the held core 1 stands for a producer. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "selftests/libsched/jobs/fixture.h"
#include "uapi/accelq.h"

#define FREE_CORE 1
#define HELD_CORE 2

/* 0 until it signals, then 1 or its error. */
static int fence_status(int fd)
{
	struct sync_file_info info = {};

	return ioctl(fd, SYNC_IOC_FILE_INFO, &info) ? -errno : info.status;
}

/* A fence that signals once the core is let go, or fails when @job is cancelled. */
static int producer(struct app *app, struct accelq_job **job)
{
	int fence;

	board_hold(app->board, HELD_CORE);
	app_must(accelq_job_submit(app_job(app, NORMAL, HELD_CORE)));
	*job = app_job(app, NORMAL, HELD_CORE);
	app_must(accelq_job_submit_fenced(*job, NULL, 0, &fence));
	return fence;
}

/* Gives a tensor's dma-buf an implicit fence, as another driver would. */
static int add_implicit(struct accelq_tensor *tensor, int fence, unsigned int flags)
{
	struct dma_buf_import_sync_file args = { .flags = flags, .fd = fence };
	size_t offset;
	int fd = accelq_tensor_export(tensor, &offset);
	int ret = ioctl(fd, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &args);

	close(fd);
	return ret;
}

TEST_F(door, a_job_waits_for_all_its_in_fences_and_holds_up_no_other)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, NORMAL, FREE_CORE),
			  *other = app_job(app, 0, FREE_CORE);
	struct accelq_job *source;
	int in[2], out;

	in[0] = producer(app, &source);
	ASSERT_EQ(0, accelq_job_submit_fenced(other, NULL, 0, &in[1]));
	ASSERT_EQ(0, accelq_job_wait(other, ACCELQ_FOREVER));
	EXPECT_EQ(1, fence_status(in[1]));

	ASSERT_EQ(0, accelq_job_submit_fenced(job, in, 2, &out));
	EXPECT_EQ(0, accelq_job_run(other));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 5 * MS));
	EXPECT_EQ(0, fence_status(out));

	board_hold(app->board, 0);
	EXPECT_TRUE(app_readable(out, 20000));
	EXPECT_EQ(1, fence_status(out));
	EXPECT_EQ(0, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_TRUE(app_right(app, job));
}

/* The second stage, in a process of its own, which is stopped from its submission on. */
static int second_stage(struct app *parent, enum accelq_door door, int fence, int dmabuf,
			size_t offset)
{
	struct accelq_device_options device = { .door = door };
	struct accelq_model_options second = { .subgraph = 1 };
	struct app app = { .board = parent->board };
	struct accelq_job *job;

	app_must(accelq_open(&device, &app.device));
	app_must(app_load(&app, (struct netgen_config){ .subgraphs = 2 }, &second));
	app_must(accelq_job_create(app.model, NULL, &job));
	app_must(accelq_tensor_import(accelq_job_input(job, 0), dmabuf, offset));
	app_must(accelq_job_submit_fenced(job, &fence, 1, NULL));
	raise(SIGSTOP);
	return accelq_job_wait(job, 0) || !app_right(&app, job);
}

TEST_F(door, jobs_chain_across_processes_with_no_wake_up)
{
	struct app *app = &self->app;
	struct start_record second;
	struct accelq_job *first;
	int fence, dmabuf, status;
	uint64_t number;
	size_t offset;
	pid_t child;

	ASSERT_EQ(0, app_load(app, (struct netgen_config){ .subgraphs = 2 }, NULL));
	first = app_job(app, NORMAL, HELD_CORE);
	dmabuf = accelq_tensor_export(accelq_job_output(first, 0), &offset);
	board_hold(app->board, HELD_CORE);
	number = board_starts(app->board);
	ASSERT_EQ(0, accelq_job_submit_fenced(first, NULL, 0, &fence));

	child = fork();
	if (!child)
		_exit(second_stage(app, variant->door, fence, dmabuf, offset));
	ASSERT_EQ(child, waitpid(child, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	EXPECT_EQ(number + 1, board_starts(app->board));

	board_hold(app->board, 0);
	EXPECT_EQ(0, board_wait_start(app->board, number + 1, &second));
	/* Behind the second stage on its core, so that has ended when this has. */
	EXPECT_EQ(0, accelq_job_run(app_job(app, 0, 1 << second.core)));
	kill(child, SIGCONT);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
}

TEST_F(door, a_failure_runs_down_a_chain)
{
	struct app *app = &self->app;
	struct accelq_job *source, *chain[10];
	int fence = producer(app, &source), first = fence;
	uint64_t starts = board_starts(app->board);

	for (int i = 0; i < 10; i++) {
		chain[i] = app_job(app, NORMAL, FREE_CORE);
		ASSERT_EQ(0, accelq_job_submit_fenced(chain[i], &fence, 1, &fence));
	}
	ASSERT_EQ(0, accelq_job_cancel(source));
	for (int i = 0; i < 10; i++)
		EXPECT_EQ(-EPIPE, accelq_job_wait(chain[i], ACCELQ_FOREVER));
	EXPECT_EQ(-ECANCELED, fence_status(first));
	EXPECT_EQ(-EPIPE, fence_status(fence));

	/* Also when the fence failed long before. */
	ASSERT_EQ(0, accelq_job_submit_fenced(chain[0], &first, 1, NULL));
	EXPECT_EQ(-EPIPE, accelq_job_wait(chain[0], ACCELQ_FOREVER));
	EXPECT_EQ(starts, board_starts(app->board));
}

TEST_F(door, a_job_at_its_fence_can_be_cancelled_or_expire)
{
	struct app *app = &self->app;
	struct accelq_job *source, *job = app_job(app, NORMAL, FREE_CORE);
	int fence = producer(app, &source);

	ASSERT_EQ(0, accelq_job_submit_fenced(job, &fence, 1, NULL));
	ASSERT_EQ(0, accelq_job_cancel(job));
	EXPECT_EQ(-ECANCELED, accelq_job_wait(job, 0));

	accelq_job_set_expiry(job, app_now() + 20 * MS);
	ASSERT_EQ(0, accelq_job_submit_fenced(job, &fence, 1, NULL));
	EXPECT_EQ(-ESTALE, accelq_job_wait(job, ACCELQ_FOREVER));
}

TEST_F(door, a_starved_jobs_out_fence_signals)
{
	struct accelq_job *starved;
	int fence;

	app_setting("fence_timeout_ms", 30);
	fence = producer(&self->app, &starved);
	EXPECT_TRUE(app_readable(fence, 20000));
	EXPECT_EQ(-ESTALE, fence_status(fence));
	EXPECT_EQ(-ESTALE, accelq_job_wait(starved, ACCELQ_FOREVER));
}

/* Ends with a fence for each job. The DPU is slowed so that together they outlast the timeout. */
static void submit_slow(struct app *app, struct accelq_job **jobs, int count, bool chained)
{
	int fence = -1;

	board_set(app->board, MOCK_CTL_COMPUTE, 0);
	board_set(app->board, MOCK_CTL_SLOWDOWN, 1000);
	app_setting("fence_timeout_ms", 1000);
	for (int i = 0; i < count; i++)
		app_must(accelq_job_submit_fenced(jobs[i], &fence, chained && i, &fence));
}

#define SLOW_JOBS 25

TEST_F(door, time_in_a_moving_queue_does_not_count)
{
	struct accelq_job *jobs[SLOW_JOBS];
	struct app *app = &self->app;
	struct accelq_queue *queue;

	ASSERT_EQ(0, accelq_queue_create(app->device, NORMAL, FREE_CORE, &queue));
	for (int i = 0; i < SLOW_JOBS; i++) {
		ASSERT_EQ(0, accelq_job_create(app->model, queue, &jobs[i]));
		/* Through one door the jobs run as they came, and through the other backwards. */
		accelq_job_set_order(jobs[i],
				     variant->door == ACCELQ_DOOR_IOCTL ? SLOW_JOBS - i : 0);
	}
	submit_slow(app, jobs, SLOW_JOBS, false);
	EXPECT_EQ(0, accelq_job_wait_all(jobs, SLOW_JOBS, ACCELQ_FOREVER));
	EXPECT_LT(accelq_job_stats(jobs[0])->submit_ns + 1000 * MS, app_now());
}

TEST_F(door, time_in_a_moving_chain_does_not_count)
{
	struct accelq_job *jobs[SLOW_JOBS];
	struct app *app = &self->app;

	for (int i = 0; i < SLOW_JOBS; i++) {
		struct accelq_queue *queue;

		ASSERT_EQ(0, accelq_queue_create(app->device, i, 0, &queue));
		ASSERT_EQ(0, accelq_job_create(app->model, queue, &jobs[i]));
	}
	submit_slow(app, jobs, SLOW_JOBS, true);
	EXPECT_EQ(0, accelq_job_wait_all(jobs, SLOW_JOBS, ACCELQ_FOREVER));
	EXPECT_LT(accelq_job_stats(jobs[0])->submit_ns + 1000 * MS, app_now());
}

/*
 * Two jobs with smaller keys take turns on the held core, so the queue moves for ever. The priority
 * has last been used under a far longer timeout, which must not outlast the change.
 */
TEST_F(door, a_job_that_is_always_overtaken_signals)
{
	const unsigned int otherwise_unused = NORMAL - 1;
	struct app *app = &self->app;
	struct accelq_queue *queue;
	struct accelq_job *jobs[3];
	int fence;

	board_set(app->board, MOCK_CTL_COMPUTE, 0);
	app_setting("fence_timeout_ms", 600000);
	ASSERT_EQ(0, accelq_job_run(app_job(app, otherwise_unused, HELD_CORE)));
	board_hold(app->board, HELD_CORE);
	app_setting("fence_timeout_ms", 100);
	ASSERT_EQ(0, accelq_queue_create(app->device, otherwise_unused, HELD_CORE, &queue));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, accelq_job_create(app->model, queue, &jobs[i]));
		accelq_job_set_order(jobs[i], i == 2);
		ASSERT_EQ(0, accelq_job_submit_fenced(jobs[i], NULL, 0, i == 2 ? &fence : NULL));
	}
	for (int i = 0; !fence_status(fence); i = !i) {
		ASSERT_EQ(0, board_step(app->board, 1, NULL));
		ASSERT_EQ(0, accelq_job_wait(jobs[i], ACCELQ_FOREVER));
		ASSERT_EQ(0, accelq_job_submit(jobs[i]));
	}
	EXPECT_EQ(-ESTALE, fence_status(fence));
}

/* The test spins on one CPU while the other takes the interrupt. Each way to look agrees. */
TEST_F(door, an_out_fence_signals_with_the_result)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, NORMAL, FREE_CORE);
	cpu_set_t cpus = {};
	int fence;

	CPU_SET(1, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	board_set(app->board, MOCK_CTL_COMPUTE, 0);
	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(0, accelq_job_submit_fenced(job, NULL, 0, &fence));
		while (i % 2 ? !app_readable(fence, 0) : accelq_job_wait(job, 0) == -ETIME)
			;
		ASSERT_TRUE(app_readable(fence, 0));
		ASSERT_EQ(0, accelq_job_wait(job, 0));
		close(fence);
	}
}

TEST_F(door, merged_out_fences_wait_for_both)
{
	struct app *app = &self->app;
	struct accelq_job *early, *late = app_job(app, NORMAL, FREE_CORE);
	struct sync_merge_data merge = {};
	int fence = producer(app, &early);

	board_hold(app->board, BOARD_ALL_CORES);
	ASSERT_EQ(0, accelq_job_submit_fenced(late, NULL, 0, &merge.fd2));
	ASSERT_EQ(0, ioctl(fence, SYNC_IOC_MERGE, &merge));
	board_hold(app->board, HELD_CORE);
	ASSERT_EQ(0, accelq_job_wait(late, ACCELQ_FOREVER));
	EXPECT_EQ(0, fence_status(merge.fence));
}

TEST_F(door, implicit_fences_order_writers_but_not_readers)
{
	struct app *app = &self->app;
	struct accelq_job *source, *job = app_job(app, NORMAL, FREE_CORE);
	struct accelq_job *reader = app_job(app, NORMAL, FREE_CORE);
	int fence = producer(app, &source);

	if (add_implicit(accelq_job_input(job, 0), fence, DMA_BUF_SYNC_READ))
		SKIP(return, "this kernel cannot add a fence to a dma-buf");
	EXPECT_EQ(0, accelq_job_run(job));

	ASSERT_EQ(0, add_implicit(accelq_job_output(job, 0), fence, DMA_BUF_SYNC_READ));
	ASSERT_EQ(0, add_implicit(accelq_job_input(reader, 0), fence, DMA_BUF_SYNC_WRITE));
	ASSERT_EQ(0, accelq_job_submit(job));
	ASSERT_EQ(0, accelq_job_submit(reader));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 5 * MS));
	EXPECT_EQ(-ETIME, accelq_job_wait(reader, 0));

	/* A failed reader spoils nothing; a failed writer spoils the input. */
	ASSERT_EQ(0, accelq_job_cancel(source));
	EXPECT_EQ(0, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_EQ(-EPIPE, accelq_job_wait(reader, ACCELQ_FOREVER));
}

TEST_F(door, an_out_fence_is_an_implicit_fence_too)
{
	struct accelq_job *source;
	size_t offset;
	int dmabuf;

	producer(&self->app, &source);
	dmabuf = accelq_tensor_export(accelq_job_output(source, 0), &offset);
	EXPECT_FALSE(app_readable(dmabuf, 5));
	board_hold(self->app.board, 0);
	EXPECT_TRUE(app_readable(dmabuf, 20000));
}

/* A job on the free core that writes where @source does. */
static struct accelq_job *sharer(struct app *app, struct accelq_job *source)
{
	struct accelq_job *job = app_job(app, NORMAL, FREE_CORE);
	size_t offset;
	int dmabuf = accelq_tensor_export(accelq_job_output(source, 0), &offset);

	app_must(accelq_tensor_import(accelq_job_output(job, 0), dmabuf, offset));
	close(dmabuf);
	return job;
}

/* Before Linux 5.19, a writer's fence takes the place of all that a buffer had. */
TEST_F(door, a_cancelled_writer_hides_no_earlier_fence)
{
	struct accelq_job *source, *cancelled, *last;
	struct app *app = &self->app;
	int fence;

	producer(app, &source);
	cancelled = sharer(app, source);
	last = sharer(app, source);
	ASSERT_EQ(0, accelq_job_submit_fenced(cancelled, NULL, 0, &fence));
	EXPECT_EQ(-ETIME, accelq_job_wait(cancelled, 5 * MS));
	ASSERT_EQ(0, accelq_job_cancel(cancelled));
	EXPECT_EQ(-ECANCELED, fence_status(fence));

	ASSERT_EQ(0, accelq_job_submit(last));
	EXPECT_EQ(-ETIME, accelq_job_wait(last, 300 * MS));
	board_hold(app->board, 0);
	EXPECT_EQ(0, accelq_job_wait(last, ACCELQ_FOREVER));
	EXPECT_EQ(0, accelq_job_wait(source, ACCELQ_FOREVER));
	EXPECT_LE(accelq_job_stats(source)->end_ns, accelq_job_stats(last)->start_ns);
}

TEST_F(door, a_cancelled_writer_hides_no_earlier_one_from_a_reader)
{
	struct app *app = &self->app;
	struct accelq_job *writers[] = { app_job(app, NORMAL, HELD_CORE),
					 app_job(app, NORMAL, FREE_CORE) };
	struct accelq_job *reader = app_job(app, NORMAL, FREE_CORE);
	struct accelq_alloc_args shared = { .size = 1 << 20 };
	int dmabuf = ioctl(open("/dev/accelq0", O_RDWR), ACCELQ_IOCTL_ALLOC, &shared), fence;

	ASSERT_EQ(0, accelq_tensor_import(accelq_job_input(reader, 0), dmabuf, 0));
	board_hold(app->board, HELD_CORE);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, accelq_tensor_import(accelq_job_output(writers[i], 0), dmabuf, 0));
		ASSERT_EQ(0, accelq_job_submit_fenced(writers[i], NULL, 0, &fence));
	}
	ASSERT_EQ(0, accelq_job_cancel(writers[1]));
	EXPECT_EQ(-ECANCELED, fence_status(fence));

	ASSERT_EQ(0, accelq_job_submit(reader));
	EXPECT_EQ(-ETIME, accelq_job_wait(reader, 300 * MS));
	board_hold(app->board, 0);
	EXPECT_EQ(0, accelq_job_wait(reader, ACCELQ_FOREVER));
}

TEST_F(live, a_bad_fence_is_refused_and_the_job_still_works)
{
	struct accelq_job *job = app_job(&self->app, NORMAL, FREE_CORE);
	int fds[17] = {}, out = -1;

	EXPECT_EQ(-EBADF, accelq_job_submit_fenced(job, fds, 1, &out));
	EXPECT_STREQ("one of the job's input fences is not a sync_file", accelq_error());
	EXPECT_EQ(-E2BIG, accelq_job_submit_fenced(job, fds, 17, &out));
	EXPECT_EQ(-1, out);
	EXPECT_EQ(0, accelq_job_run(job));
	EXPECT_TRUE(app_right(&self->app, job));
}

TEST_F(door, a_users_waits_are_limited)
{
	struct accelq_job *source, *jobs[ACCELQ_MAX_USER_WAITS / 16];
	int fence = producer(&self->app, &source), in[16], last = ACCELQ_MAX_USER_WAITS / 16 - 1;

	for (int i = 0; i < 16; i++)
		in[i] = fence;
	/* The producer's deadline is one wait, so the last job does not fit. */
	for (int i = 0; i <= last; i++) {
		ASSERT_EQ(0, accelq_job_create(self->app.model, NULL, &jobs[i]));
		EXPECT_EQ(i < last ? 0 : -EDQUOT, accelq_job_submit_fenced(jobs[i], in, 16, NULL));
	}
	EXPECT_NE(NULL, strstr(accelq_error(), "already has 1024 fences"));

	ASSERT_EQ(0, accelq_job_cancel(jobs[0]));
	EXPECT_EQ(0, accelq_job_submit_fenced(jobs[last], in, 16, NULL));
	for (int i = 0; i <= last; i++)
		accelq_job_free(jobs[i]);
}

TEST_F(door, lower_priorities_do_not_use_up_the_waits_of_higher_ones)
{
	static const unsigned int priorities[] = { 0, NORMAL, 200, 254, 255 };
	struct app *app = &self->app;
	struct accelq_job *source;
	int fence, in[16];

	board_test_banks(app->board);
	app_setting("fence_timeout_ms", 600000);
	fence = producer(app, &source);
	for (int i = 0; i < 16; i++)
		in[i] = fence;
	for (size_t p = 0; p < ARRAY_SIZE(priorities); p++) {
		struct accelq_queue *queue;
		struct accelq_job *job;
		int err = 0, waits = 0;

		ASSERT_EQ(0, accelq_queue_create(app->device, priorities[p], FREE_CORE, &queue));
		for (; !err; waits += 16) {
			ASSERT_EQ(0, accelq_job_create(app->model, queue, &job));
			accelq_job_set_expiry(job, UINT64_MAX);
			err = accelq_job_submit_fenced(job, in, 15, NULL);
		}
		EXPECT_EQ(-EDQUOT, err);
		EXPECT_LE(ACCELQ_MAX_USER_WAITS, waits);
	}
}

static int module_users(void)
{
	FILE *file = fopen("/sys/module/accelq/refcnt", "r");
	char text[16] = "";

	if (file && fgets(text, sizeof(text), file))
		fclose(file);
	return (int)strtol(text, NULL, 10);
}

TEST_F(live, an_out_fence_pins_the_module)
{
	struct accelq_job *job = app_job(&self->app, NORMAL, FREE_CORE);
	int before, fences[100];

	/* Earlier tests may still be letting go of a few references. */
	before = module_users();
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(0, accelq_job_submit_fenced(job, NULL, 0, &fences[i]));
		ASSERT_EQ(0, accelq_job_wait(job, ACCELQ_FOREVER));
	}
	EXPECT_LT(before + 50, module_users());
}

TEST_HARNESS_MAIN
