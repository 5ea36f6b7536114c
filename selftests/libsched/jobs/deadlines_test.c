// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reservations, announcements, the floor and inherited urgency, through the library. Run this with
 * --timed: on the host's clock a stall is charged to some budget.
 */
#include <linux/sync_file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

#include "selftests/libsched/jobs/fixture.h"

#define CORE 1
#define US 1000LL
#define CRITICAL ACCELQ_PRIORITY_CRITICAL
/* A network that is generated for this long takes about a millisecond. */
#define JOB_US 450
#define CALL_US 150

static void load(struct app *app, unsigned int subgraphs, struct accelq_reservation reservation)
{
	const struct accelq_model_options options = { .max_call_us = CALL_US,
						      .flags = subgraphs > 1 ? ACCELQ_MODEL_GRAPH :
									       0,
						      .reservation = reservation };

	setenv("ACCELQ_CORES", "1", 1);
	app_must(app_load(app,
			  (struct netgen_config){ .duration_us = JOB_US, .subgraphs = subgraphs },
			  &options));
}

static int reserve(struct app *app, struct accelq_reservation reservation)
{
	struct accelq_queue *queue;
	int err = accelq_queue_reserve(app->model, &reservation, &queue);

	if (!err) {
		app_job_on(app, queue);
		accelq_queue_free(queue);
	}
	return err;
}

static struct accelq_job *reserved_job(struct app *app, struct accelq_reservation reservation)
{
	app_must(reserve(app, reservation));
	return app->jobs[app->num_jobs - 1];
}

static bool refused(int err, int wanted, const char *cause)
{
	if (err != wanted || !strstr(accelq_error(), cause))
		printf("# %d: %s\n", err, accelq_error());
	return err == wanted && strstr(accelq_error(), cause);
}

static void again(struct accelq_job *job, int status)
{
	if (!status)
		accelq_job_submit(job);
}

/* Keeps the core busy until the test ends. */
static void flood(struct app *app, unsigned int priority)
{
	struct accelq_queue *queue;

	app_must(accelq_queue_create(app->device, priority, CORE, &queue));
	for (int i = 0; i < 3; i++) {
		struct accelq_job *job = app_job_on(app, queue);

		app_must(accelq_job_set_callback(job, again));
		app_must(accelq_job_submit(job));
	}
	accelq_queue_free(queue);
}

static void sleep_until(uint64_t ns)
{
	struct timespec until = { ns / (1000 * MS), ns % (1000 * MS) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static long long wait_ns(struct accelq_job *job)
{
	return accelq_job_stats(job)->start_ns - accelq_job_stats(job)->submit_ns;
}

static long long response_ns(struct accelq_job *job)
{
	return accelq_job_stats(job)->end_ns - accelq_job_stats(job)->submit_ns;
}

FIXTURE(clock)
{
	struct app app;
};

FIXTURE_SETUP(clock)
{
	set_up(_metadata, app_open(&self->app, ACCELQ_DOOR_AUTO, true));
	if (!self->app.device)
		return;

	board_strict_priority(false);
	board_test_banks(self->app.board);
	load(&self->app, 1, (struct accelq_reservation){});
}

FIXTURE_TEARDOWN(clock)
{
	app_close(&self->app);
}

TEST_F(clock, a_refusal_names_its_cause_and_gives_the_figures)
{
	struct app *app = &self->app;

	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 0, 0, 100 }), -EINVAL,
			    "needs a period"));
	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 499, 0, 100 }), -EINVAL,
			    "499 us"));
	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 9000, 9001, 100 }), -EINVAL,
			    "longer than the period"));
	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 100000, 0, 90100 }), -EBUSY,
			    "90.1%"));
	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 9000, 2500, 1000 }), -EBUSY,
			    "within 2500 us"));

	ASSERT_EQ(0, setrlimit(RLIMIT_RTPRIO, &(struct rlimit){}));
	ASSERT_EQ(0, seteuid(1000));
	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 9000, 0, 1000 }), -EPERM,
			    "a reservation needs"));
	EXPECT_TRUE(refused(reserve(app, (struct accelq_reservation){ 9000, 0, 0 }), -EPERM,
			    "a reservation needs"));
	ASSERT_EQ(0, seteuid(0));
}

TEST_F(clock, reservations_fill_each_core_and_give_it_back)
{
	const struct accelq_reservation half = { 100000, 0, 50000 };
	struct accelq_device_info info;
	struct app *app = &self->app;
	unsigned int cores = 0;

	unsetenv("ACCELQ_CORES");
	ASSERT_EQ(0, app_load(app, (struct netgen_config){}, NULL));
	ASSERT_EQ(0, accelq_device_info(app->device, &info));
	for (unsigned int c = 0; c < info.num_cores; c++) {
		struct accelq_job *job = reserved_job(app, half);

		ASSERT_EQ(0, accelq_job_run(job));
		cores |= 1U << accelq_job_stats(job)->core;
	}
	EXPECT_EQ(info.online_cores, cores);
	EXPECT_EQ(-EBUSY, reserve(app, half));

	accelq_job_free(app->jobs[--app->num_jobs]);
	EXPECT_EQ(0, reserve(app, half));
}

TEST_F(clock, the_call_limit_cannot_be_raised_past_a_deadline)
{
	FILE *limit = fopen("/sys/class/misc/accelq0/call_limit_us", "w");

	reserved_job(&self->app, (struct accelq_reservation){ 10000, 5000, 1000 });
	app_setting("call_limit_us", 3000);
	fputs("4000", limit);
	EXPECT_EQ(EOF, fclose(limit));
	EXPECT_EQ(EBUSY, errno);
}

TEST_F(clock, streams_meet_their_deadlines_beside_a_runaway_and_an_overrun)
{
	struct app *app = &self->app;
	struct accelq_job *slow = reserved_job(app, (struct accelq_reservation){ 12000, 0, 0 });
	struct accelq_job *quick = reserved_job(app, (struct accelq_reservation){ 12000, 5000, 0 });
	struct accelq_job *greedy = reserved_job(app, (struct accelq_reservation){ 12000, 0, 200 });
	uint64_t next = app_now();

	flood(app, CRITICAL);
	ASSERT_EQ(0, accelq_job_submit(greedy));
	for (int frame = 0; frame < 8; frame++) {
		sleep_until(next += 12 * MS);
		ASSERT_EQ(0, accelq_job_submit(slow));
		sleep_until(next + 300 * US);
		ASSERT_EQ(0, accelq_job_run(quick));
		ASSERT_EQ(0, accelq_job_wait(slow, ACCELQ_FOREVER));
		EXPECT_LT(accelq_job_stats(quick)->end_ns, accelq_job_stats(slow)->end_ns);
		EXPECT_TRUE(app_right(app, quick) && app_right(app, slow));
	}
	EXPECT_EQ(0U, accelq_job_stats(quick)->misses + accelq_job_stats(quick)->overruns);
	EXPECT_EQ(0U, accelq_job_stats(slow)->misses + accelq_job_stats(slow)->overruns);

	ASSERT_EQ(0, accelq_job_wait(greedy, ACCELQ_FOREVER));
	EXPECT_TRUE(app_right(app, greedy));
	EXPECT_TRUE(accelq_job_stats(greedy)->overran && accelq_job_stats(greedy)->missed);
	EXPECT_EQ(1U, accelq_job_stats(greedy)->misses);
}

TEST_F(clock, a_steady_frame_finds_the_core_free)
{
	struct app *app = &self->app;
	struct accelq_job *job = reserved_job(app, (struct accelq_reservation){ 6000, 0, 0 });
	uint64_t next = app_now();

	flood(app, NORMAL);
	for (int frame = 0; frame < 12; frame++) {
		sleep_until(next += 6030 * US);
		ASSERT_EQ(0, accelq_job_run(job));
		if (frame >= 6)
			EXPECT_EQ(0, wait_ns(job));
	}
}

TEST_F(clock, an_announced_job_finds_the_core_free_and_a_false_announcement_holds_it_once)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, CRITICAL, CORE), *other;

	flood(app, NORMAL);
	for (int frame = 0; frame < 6; frame++) {
		uint64_t due = app_now() + (1000 + 377 * frame) * US;

		ASSERT_EQ(0, accelq_job_announce(job, due));
		sleep_until(due);
		ASSERT_EQ(0, accelq_job_run(job));
		EXPECT_EQ(0, wait_ns(job));
	}

	other = app_job(app, NORMAL + 1, CORE);
	ASSERT_EQ(0, accelq_job_submit(other));
	while (accelq_job_wait(other, 50 * US) == -ETIME)
		ASSERT_EQ(0, accelq_job_announce(job, app_now()));
	EXPECT_LT(response_ns(other), 5 * MS);
}

TEST_F(clock, a_graph_keeps_its_deadline_through_all_its_subgraphs)
{
	struct app *app = &self->app;
	struct accelq_job *job;

	flood(app, CRITICAL);
	load(app, 2, (struct accelq_reservation){ 10000, 6000, 0 });
	job = app_job_on(app, NULL);
	EXPECT_GT(accelq_model_info(app->model)->reservation.budget_us, (unsigned int)JOB_US);
	for (int frame = 0; frame < 4; frame++) {
		sleep_until(app_now() + 10 * MS);
		ASSERT_EQ(0, accelq_job_run(job));
		EXPECT_TRUE(app_right(app, job));
	}
	EXPECT_EQ(0U, accelq_job_stats(job)->misses + accelq_job_stats(job)->overruns);
}

TEST_F(clock, the_environment_gives_a_model_a_reservation)
{
	struct app *app = &self->app;
	const struct accelq_reservation *granted;

	setenv("ACCELQ_PERIOD_US", "20000, no such model=0", 1);
	setenv("ACCELQ_BUDGET_US", "12000", 1);
	load(app, 1, (struct accelq_reservation){});
	app_job_on(app, NULL);
	app_job_on(app, NULL);
	granted = &accelq_model_info(app->model)->reservation;
	EXPECT_TRUE(granted->period_us == 20000 && granted->deadline_us == 20000 &&
		    granted->budget_us == 12000);
	EXPECT_EQ(-EBUSY, reserve(app, *granted));
}

TEST_F(clock, the_lowest_priority_runs_beside_a_runaway)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, 0, CORE);

	flood(app, CRITICAL);
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(0, accelq_job_wait(job, 150 * MS));
	EXPECT_TRUE(app_right(app, job));
}

TEST_F(clock, strict_priority_turns_the_floor_off)
{
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, 0, CORE);

	board_strict_priority(true);
	flood(app, CRITICAL);
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 300 * MS));
	board_strict_priority(false);
	EXPECT_EQ(0, accelq_job_wait(job, 150 * MS));
}

/* The floor would run the starved jobs too, but only after 100 ms. */
TEST_F(clock, starved_jobs_inherit_the_urgency_of_one_that_waits_for_their_fences)
{
	struct app *app = &self->app;
	struct accelq_job *first = app_job(app, 0, CORE), *second = app_job(app, 0, CORE);
	struct accelq_job *beside = app_job(app, 0, CORE), *urgent = app_job(app, CRITICAL, CORE);
	struct sync_merge_data merged = {};
	int fences[2];

	flood(app, ACCELQ_PRIORITY_URGENT);
	ASSERT_EQ(0, accelq_job_submit_fenced(first, NULL, 0, &fences[0]));
	ASSERT_EQ(0, accelq_job_submit_fenced(second, &fences[0], 1, &fences[1]));
	ASSERT_EQ(0, accelq_job_submit_fenced(beside, NULL, 0, &merged.fd2));
	ASSERT_EQ(0, ioctl(fences[1], SYNC_IOC_MERGE, &merged));
	ASSERT_EQ(0, accelq_job_submit_fenced(urgent, &merged.fence, 1, NULL));
	EXPECT_EQ(0, accelq_job_wait(urgent, 10 * MS));
}

TEST_F(clock, starved_jobs_inherit_the_urgency_of_a_reserved_one_that_shares_their_buffer)
{
	struct app *app = &self->app;
	struct accelq_job *writer = reserved_job(app, (struct accelq_reservation){ 20000, 0, 0 });
	size_t offset;
	int dmabuf = accelq_tensor_export(accelq_job_output(writer, 0), &offset);

	flood(app, ACCELQ_PRIORITY_URGENT);
	for (int i = 0; i < 2; i++) {
		struct accelq_job *starved = app_job(app, 0, CORE);

		ASSERT_EQ(0, accelq_tensor_import(accelq_job_output(starved, 0), dmabuf, offset));
		ASSERT_EQ(0, accelq_job_submit(starved));
	}
	ASSERT_EQ(0, accelq_job_submit(writer));
	EXPECT_EQ(0, accelq_job_wait(writer, 10 * MS));
}

TEST_F(clock, an_urgent_queue_opens_at_once_if_one_core_is_free)
{
	struct accelq_device_info info;
	struct app *app = &self->app;
	struct accelq_job *job = app_job(app, NORMAL, CORE);

	ASSERT_EQ(0, accelq_device_info(app->device, &info));
	if (info.num_cores < 2)
		SKIP(return, "needs two cores");

	board_hold(app->board, CORE);
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(0, accelq_job_run(app_job(app, CRITICAL, 0)));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 0));
}

TEST_HARNESS_MAIN
