// SPDX-License-Identifier: GPL-2.0-only
/* The library's threads, and what it must not do to the program's own. */
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "selftests/libsched/jobs/fixture.h"
#include "uapi/accelq.h"

#define MANY 100
#define WAIT_NS (20000 * MS)

static const struct accelq_model_options whole_graph = { .flags = ACCELQ_MODEL_GRAPH };

static size_t count_threads(void)
{
	glob_t found = {};
	size_t count;

	glob("/proc/self/task/*", 0, NULL, &found);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

static void count_end(struct accelq_job *job, int status)
{
	*(atomic_uint *)accelq_job_data(job) += !status;
}

TEST_F(live, threads_do_not_grow_with_jobs)
{
	struct accelq_job *jobs[MANY];
	struct app *app = &self->app;
	atomic_uint ends = 0;

	for (int i = 0; i < MANY; i++) {
		if (i == MANY / 2)
			ASSERT_EQ(0, app_load(app, (struct netgen_config){ .subgraphs = 2 },
					      &whole_graph));
		jobs[i] = app_job(app, i, 0);
		app->num_jobs--;
		accelq_job_set_data(jobs[i], &ends);
		if (i < 3 * MANY / 4)
			ASSERT_EQ(0, accelq_job_set_callback(jobs[i], count_end));
	}
	ASSERT_EQ(0, accelq_job_submit_many(jobs, MANY));
	ASSERT_EQ(0, accelq_job_wait_all(jobs, MANY, WAIT_NS));
	EXPECT_EQ(3U * MANY / 4, atomic_load(&ends));
	/* A few more than one for each CPU are started if other work keeps them from running. */
	EXPECT_GT(MANY / 4UL, count_threads());

	for (int i = 0; i < MANY; i++) {
		EXPECT_TRUE(i < MANY / 2 || app_right(app, jobs[i]));
		accelq_job_free(jobs[i]);
	}
}

static void meet(struct accelq_job *job, int status)
{
	(void)status;
	pthread_barrier_wait(accelq_job_data(job));
}

TEST_F(live, callbacks_may_block_until_others_have_run)
{
	struct app *app = &self->app;
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, APP_JOBS);
	for (int i = 0; i < APP_JOBS; i++) {
		accelq_job_set_data(app_job(app, NORMAL, 0), &barrier);
		ASSERT_EQ(0, accelq_job_set_callback(app->jobs[i], meet));
	}
	ASSERT_EQ(0, accelq_job_submit_many(app->jobs, APP_JOBS));
	EXPECT_EQ(0, accelq_job_wait_all(app->jobs, APP_JOBS, WAIT_NS));
}

static void note_policy(struct accelq_job *job, int status)
{
	*(int *)accelq_job_data(job) = status ?: sched_getscheduler(0);
}

TEST_F(door, a_callback_is_scheduled_as_the_thread_that_set_it)
{
	static const int wanted[] = { SCHED_OTHER, SCHED_FIFO, SCHED_OTHER };
	struct app *app = &self->app;
	int policies[] = { -1, -1, -1 };

	for (int i = 0; i < 3; i++) {
		struct sched_param param = { wanted[i] == SCHED_FIFO };

		ASSERT_EQ(0, pthread_setschedparam(pthread_self(), wanted[i], &param));
		accelq_job_set_data(app_job(app, NORMAL, 0), &policies[i]);
		ASSERT_EQ(0, accelq_job_set_callback(app->jobs[i], note_policy));
	}
	ASSERT_EQ(0, accelq_job_submit_many(app->jobs, 3));
	ASSERT_EQ(0, accelq_job_wait_all(app->jobs, 3, WAIT_NS));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(wanted[i], policies[i]);
}

static void *release_cores(void *board)
{
	usleep(20000);
	board_hold(board, 0);
	return NULL;
}

TEST_F(door, neither_an_end_nor_a_close_interrupts_the_programs_own_waits)
{
	struct accelq_device_options options = { .door = variant->door };
	struct app *app = &self->app, other = {};
	struct accelq_job *job = app_job(app, NORMAL, 0);
	int epoll = epoll_create1(0);
	struct epoll_event event;
	pthread_t thread;

	board_hold(app->board, BOARD_ALL_CORES);
	ASSERT_EQ(0, accelq_job_submit(job));
	ASSERT_EQ(0, pthread_create(&thread, NULL, release_cores, app->board));
	do {
		ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 100));
	} while (accelq_job_wait(job, 0) == -ETIME);
	pthread_join(thread, NULL);
	EXPECT_TRUE(app_right(app, job));

	ASSERT_EQ(0, accelq_open(&options, &other.device));
	ASSERT_EQ(0, app_load(&other, (struct netgen_config){}, NULL));
	ASSERT_EQ(0, accelq_job_run(app_job(&other, NORMAL, 0)));
	app_close(&other);
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 300));
}

static sem_t in_reap, may_reap;
static bool stall_reap;

/* This stands in front of the C library's, to stop an event loop inside its system call. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *arg;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);
	if (request == ACCELQ_IOCTL_REAP && stall_reap) {
		sem_post(&in_reap);
		sem_wait(&may_reap);
	}
	return (int)syscall(__NR_ioctl, fd, request, arg);
}

static void *reap(void *device)
{
	struct accelq_job *job;

	accelq_device_reap(device, &job, 1);
	return NULL;
}

TEST_F(live, a_submitter_does_not_wait_for_the_event_loop)
{
	struct accelq_job *job = app_job(&self->app, NORMAL, 0);
	pthread_t thread;

	ASSERT_LE(0, accelq_device_fd(self->app.device));
	sem_init(&in_reap, 0, 0);
	sem_init(&may_reap, 0, 0);
	stall_reap = true;
	ASSERT_EQ(0, pthread_create(&thread, NULL, reap, self->app.device));
	sem_wait(&in_reap);

	EXPECT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(0, accelq_job_wait(job, WAIT_NS));
	stall_reap = false;
	sem_post(&may_reap);
	pthread_join(thread, NULL);
}

TEST_HARNESS_MAIN
