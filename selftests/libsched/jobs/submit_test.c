// SPDX-License-Identifier: GPL-2.0-only
/* The ways to submit a job, to hear of its end, and to end it early. */
#include <dlfcn.h>
#include <liburing.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "selftests/libsched/jobs/fixture.h"
#include "uapi/accelq.h"

static unsigned int submissions;
/* If set, runs once as a submitting system call returns, as another thread might. */
static void (*interloper)(void);

static int submitted(int ret)
{
	void (*run)(void) = interloper;

	submissions++;
	interloper = NULL;
	if (run)
		run();
	return ret;
}

/* These two stand in front of the libraries' own, to count the system calls that submit. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *arg;
	int ret;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);
	ret = (int)syscall(__NR_ioctl, fd, request, arg);
	return request == ACCELQ_IOCTL_SUBMIT ? submitted(ret) : ret;
}

int io_uring_submit_and_wait(struct io_uring *ring, unsigned int wait_nr)
{
	__auto_type real = io_uring_submit_and_wait;

	real = dlsym(RTLD_NEXT, __func__);
	return submitted(real(ring, wait_nr));
}

TEST_F(door, a_batch_of_two_models_takes_one_system_call)
{
	struct app *app = &self->app;
	struct accelq_job *batch[6];

	for (int i = 0; i < 6; i++) {
		if (i == 3)
			ASSERT_EQ(0, app_load(app, (struct netgen_config){ .seed = 7 }, NULL));
		batch[i] = app_job(app, NORMAL - i, 0);
	}

	board_hold(app->board, BOARD_ALL_CORES);
	submissions = 0;
	ASSERT_EQ(0, accelq_job_submit_many(batch, 6));
	EXPECT_EQ(1U, submissions);
	EXPECT_EQ(-ETIME, accelq_job_wait_all(batch, 6, MS));
	EXPECT_EQ(0, accelq_job_cancel(batch[2]));

	board_hold(app->board, 0);
	EXPECT_EQ(-ECANCELED, accelq_job_wait_all(batch, 6, ACCELQ_FOREVER));
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(i == 2 ? -ECANCELED : 0, accelq_job_wait(batch[i], 0));
	for (int i = 3; i < 6; i++)
		EXPECT_TRUE(app_right(app, batch[i]));
}

TEST_F(live, a_refusal_spares_the_rest_of_a_batch)
{
	struct app *app = &self->app;
	struct accelq_job *a = app_job(app, NORMAL, 0), *b = app_job(app, NORMAL, 0);
	struct accelq_job *batch[] = { a, a, b };

	EXPECT_EQ(-EINVAL, accelq_job_wait(a, 0));
	EXPECT_EQ(-EBUSY, accelq_job_submit_many(batch, 3));
	EXPECT_EQ(0, accelq_job_wait_all(batch, 3, ACCELQ_FOREVER));
	EXPECT_TRUE(app_right(app, a));
	EXPECT_TRUE(app_right(app, b));
}

struct calls {
	struct app *app;
	unsigned int right, wanted;
	int status;
	sem_t done;
};

static void run_again(struct accelq_job *job, int status)
{
	struct calls *calls = accelq_job_data(job);

	calls->right += !status && app_right(calls->app, job);
	if (!status && --calls->wanted)
		app_must(accelq_job_submit(job));
}

TEST_F(live, a_callback_may_submit_again)
{
	struct calls calls = { .app = &self->app, .wanted = 5 };
	struct accelq_job *job = app_job(&self->app, NORMAL, 0);

	accelq_job_set_data(job, &calls);
	ASSERT_EQ(0, accelq_job_set_callback(job, run_again));
	EXPECT_EQ(0, accelq_job_run(job));
	EXPECT_EQ(5U, calls.right);

	/* Releasing the job ends a chain that would not end by itself. */
	calls.wanted = UINT32_MAX;
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 5 * MS));
}

static void release(struct accelq_job *job, int status)
{
	struct calls *calls = accelq_job_data(job);

	calls->status = status;
	accelq_job_free(job);
	sem_post(&calls->done);
}

TEST_F(live, a_callback_gets_the_status_and_may_release_the_job)
{
	struct accelq_job *job = app_job(&self->app, NORMAL, 0);
	struct calls calls = {};

	app_disown(&self->app, job);
	sem_init(&calls.done, 0, 0);
	accelq_job_set_data(job, &calls);
	ASSERT_EQ(0, accelq_job_set_callback(job, release));
	accelq_job_set_expiry(job, 1);
	ASSERT_EQ(0, accelq_job_submit(job));
	while (sem_wait(&calls.done))
		;
	EXPECT_EQ(-ESTALE, calls.status);
}

TEST_F(door, one_fd_reports_each_job_once)
{
	struct accelq_model_options graph = { .flags = ACCELQ_MODEL_GRAPH };
	struct accelq_job *batch[4], *ended[4];
	struct app *app = &self->app;
	int fd = accelq_device_fd(app->device);
	int seen[4] = {}, total = 0;

	ASSERT_LE(0, fd);
	for (int i = 0; i < 4; i++) {
		if (i == 2)
			ASSERT_EQ(0,
				  app_load(app, (struct netgen_config){ .subgraphs = 2 }, &graph));
		batch[i] = app_job(app, NORMAL, 0);
		accelq_job_set_data(batch[i], &seen[i]);
	}

	board_hold(app->board, BOARD_ALL_CORES);
	ASSERT_EQ(0, accelq_job_submit_many(batch, 4));
	EXPECT_FALSE(app_readable(fd, 5));
	board_hold(app->board, 0);

	while (total < 4) {
		int count;

		ASSERT_TRUE(app_readable(fd, 20000));
		count = accelq_device_reap(app->device, ended, 3);
		ASSERT_LE(0, count);
		for (int i = 0; i < count; i++, total++) {
			EXPECT_EQ(0, accelq_job_wait(ended[i], 0));
			++*(int *)accelq_job_data(ended[i]);
		}
	}
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(1, seen[i]);
	EXPECT_EQ(0, accelq_device_reap(app->device, ended, 4));
	EXPECT_FALSE(app_readable(fd, 0));
}

static struct accelq_device *reaped_device;
static int reaped_early;

static void reap_early(void)
{
	struct accelq_job *job;

	app_readable(accelq_device_fd(reaped_device), 20000);
	reaped_early = accelq_device_reap(reaped_device, &job, 1);
}

TEST_F(live, a_job_that_ends_before_its_submitter_returns_is_reaped_afterwards)
{
	struct accelq_job *job = app_job(&self->app, NORMAL, 0), *ended[2] = {};
	int fd = accelq_device_fd(self->app.device);

	reaped_device = self->app.device;
	interloper = reap_early;
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(0, reaped_early);
	EXPECT_TRUE(app_readable(fd, 0));
	EXPECT_EQ(1, accelq_device_reap(self->app.device, ended, 2));
	EXPECT_EQ(job, ended[0]);
}

TEST_F(live, sqes_go_in_the_callers_ring)
{
	struct accelq_job *job = app_job(&self->app, NORMAL, 0);
	struct io_uring_sqe *sqe, unused;
	struct io_uring_cqe *cqe;
	struct io_uring ring;

	if (accelq_job_prep_sqe(job, &unused) == -EOPNOTSUPP)
		SKIP(return, "%s", accelq_error());
	EXPECT_EQ(-EINVAL, accelq_job_complete(job, 0));
	EXPECT_EQ(-ECANCELED, accelq_job_complete(job, -ECANCELED));

	ASSERT_EQ(0, io_uring_queue_init(4, &ring, 0));
	sqe = io_uring_get_sqe(&ring);
	ASSERT_EQ(0, accelq_job_prep_sqe(job, sqe));
	sqe->user_data = 1;
	sqe->flags |= IOSQE_IO_LINK;
	sqe = io_uring_get_sqe(&ring);
	io_uring_prep_nop(sqe);
	sqe->user_data = 2;
	ASSERT_EQ(2, io_uring_submit(&ring));

	ASSERT_EQ(0, io_uring_wait_cqe_nr(&ring, &cqe, 2));
	EXPECT_EQ(1U, cqe->user_data);
	EXPECT_EQ(0, accelq_job_complete(job, cqe->res));
	EXPECT_TRUE(app_right(&self->app, job));
	io_uring_queue_exit(&ring);
}

TEST_F(door, cancel_ends_a_running_job_at_its_next_cut)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, NORMAL, 1);
	uint64_t first;

	app_job(app, ACCELQ_PRIORITY_CRITICAL, 1);
	ASSERT_LT(2U, accelq_model_info(app->model)->num_calls);
	board_hold(app->board, 1);
	first = board_starts(app->board);
	ASSERT_EQ(0, accelq_job_submit(job));
	ASSERT_EQ(0, accelq_job_cancel(job));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, MS));

	board_hold(app->board, 0);
	EXPECT_EQ(-ECANCELED, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_EQ(first + 1, board_starts(app->board));
	EXPECT_EQ(0, accelq_job_run(job));
	EXPECT_TRUE(app_right(app, job));
}

/* Leaves @job preempted and @urgent on the held core 0. */
static void preempt(struct app *app, struct accelq_job *job, struct accelq_job *urgent)
{
	struct start_record ours, next;

	board_hold(app->board, 1);
	app_must(accelq_job_submit(job));
	app_must(accelq_job_submit(urgent));
	app_must(board_wait_busy(app->board, 0, &ours));
	do {
		app_must(board_step(app->board, 0, NULL));
		app_must(board_wait_busy(app->board, 0, &next));
	} while (!memcmp(next.base, ours.base, sizeof(ours.base)));
}

TEST_F(door, cancel_ends_a_preempted_job_at_once)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, NORMAL, 1);
	struct accelq_job *urgent = app_job(app, ACCELQ_PRIORITY_CRITICAL, 1);

	preempt(app, job, urgent);
	ASSERT_EQ(0, accelq_job_cancel(job));
	EXPECT_EQ(-ECANCELED, accelq_job_wait(job, 0));
	EXPECT_EQ(1U, accelq_job_stats(job)->preemptions);

	board_hold(app->board, 0);
	EXPECT_EQ(0, accelq_job_wait(urgent, ACCELQ_FOREVER));
	EXPECT_TRUE(app_right(app, urgent));
}

TEST_F(door, only_a_job_that_has_not_started_expires)
{
	struct app *app = &self->app;
	struct accelq_job *started = app_job(app, NORMAL, 1), *stale = app_job(app, NORMAL, 1);
	struct accelq_job *urgent = app_job(app, ACCELQ_PRIORITY_CRITICAL, 1);
	uint64_t deadline = app_now() + 500 * MS;

	accelq_job_set_expiry(started, deadline);
	accelq_job_set_expiry(stale, deadline + MS);
	preempt(app, started, urgent);
	ASSERT_EQ(0, accelq_job_submit(stale));
	EXPECT_EQ(-ESTALE, accelq_job_wait(stale, ACCELQ_FOREVER));
	EXPECT_EQ(0U, accelq_job_stats(stale)->start_ns);
	EXPECT_LE(deadline, accelq_job_stats(stale)->end_ns);

	board_hold(app->board, 0);
	EXPECT_EQ(0, accelq_job_wait(started, ACCELQ_FOREVER));
	EXPECT_TRUE(app_right(app, started));
	/* An expiry is for one run. */
	EXPECT_EQ(0, accelq_job_run(stale));
}

TEST_F(door, a_users_shares_are_limited)
{
	struct accelq_queue *queues[ACCELQ_PRIORITY_CRITICAL + 1], *queue;
	int status;

	for (int p = 0; p <= ACCELQ_PRIORITY_CRITICAL; p++)
		ASSERT_EQ(0, accelq_queue_create(self->app.device, p, 0, &queues[p]));
	for (int refused = 1; refused >= 0; refused--) {
		struct accelq_device *device;

		if (!fork())
			_exit(accelq_open(NULL, &device) ?:
				      -accelq_queue_create(device, 0, 0, &queue));
		wait(&status);
		EXPECT_EQ(refused ? EDQUOT : 0, WEXITSTATUS(status));
		accelq_queue_free(queues[refused]);
	}
	for (int p = 2; p <= ACCELQ_PRIORITY_CRITICAL; p++)
		accelq_queue_free(queues[p]);
}

TEST_HARNESS_MAIN
