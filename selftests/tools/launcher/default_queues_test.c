// SPDX-License-Identifier: GPL-2.0-only
/* The queues of jobs that are made with none. This needs two cores. */
#include "selftests/libsched/jobs/fixture.h"

static void load(struct app *app, const char *name)
{
	struct accelq_model_options options = { .name = name };

	app_must(app_load(app, (struct netgen_config){}, &options));
}

static struct accelq_job *default_job(struct app *app)
{
	app_must(accelq_job_create(app->model, NULL, &app->jobs[app->num_jobs]));
	return app->jobs[app->num_jobs++];
}

static uint64_t starts_of(struct app *app, struct accelq_job *job)
{
	uint64_t before = board_starts(app->board);

	app_must(accelq_job_run(job));
	return board_starts(app->board) - before;
}

TEST_F(door, each_model_has_its_cores_unless_a_queue_is_given)
{
	struct app *app = &self->app;
	struct accelq_job *jobs[3];

	setenv("ACCELQ_CORES", "1, right=2", true);
	load(app, "left");
	jobs[0] = default_job(app);
	load(app, "right");
	jobs[1] = default_job(app);
	jobs[2] = app_job(app, NORMAL, 1);

	for (unsigned int i = 0; i < 3; i++) {
		ASSERT_EQ(0, accelq_job_run(jobs[i]));
		EXPECT_EQ(i == 1, accelq_job_stats(jobs[i])->core);
	}
}

/* Another job runs in several starts exactly while a queue could preempt it. */
TEST_F(door, a_preempting_queue_lasts_from_the_first_job_to_the_models_end)
{
	struct app *app = &self->app;
	struct accelq_job *witness = app_job(app, NORMAL, 0), *urgent;

	setenv("ACCELQ_PRIORITY", "urgent=255", true);
	load(app, "urgent");
	EXPECT_EQ(1, starts_of(app, witness));

	ASSERT_EQ(0, accelq_job_create(app->model, NULL, &urgent));
	EXPECT_LT(1, starts_of(app, witness));
	accelq_job_free(urgent);
	EXPECT_LT(1, starts_of(app, witness));

	load(app, "other");
	default_job(app);
	EXPECT_EQ(1, starts_of(app, witness));
}

TEST_HARNESS_MAIN
