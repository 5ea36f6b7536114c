// SPDX-License-Identifier: GPL-2.0-only
/* The queues of jobs that are made with none. This needs two cores. */
#include "selftests/libsched/jobs/fixture.h"

static void load(struct rig *rig, const char *name)
{
	struct accelq_model_options options = { .name = name };

	rig_must(rig_load(rig, (struct netgen_config){}, &options));
}

static struct accelq_job *default_job(struct rig *rig)
{
	rig_must(accelq_job_create(rig->model, NULL, &rig->jobs[rig->num_jobs]));
	return rig->jobs[rig->num_jobs++];
}

static uint64_t starts_of(struct rig *rig, struct accelq_job *job)
{
	uint64_t before = board_starts(rig->board);

	rig_must(accelq_job_run(job));
	return board_starts(rig->board) - before;
}

TEST_F(door, each_model_has_its_cores_unless_a_queue_is_given)
{
	struct rig *rig = &self->rig;
	struct accelq_job *jobs[3];

	setenv("ACCELQ_CORES", "1, right=2", true);
	load(rig, "left");
	jobs[0] = default_job(rig);
	load(rig, "right");
	jobs[1] = default_job(rig);
	jobs[2] = rig_job(rig, NORMAL, 1);

	for (unsigned int i = 0; i < 3; i++) {
		ASSERT_EQ(0, accelq_job_run(jobs[i]));
		EXPECT_EQ(i == 1, accelq_job_stats(jobs[i])->core);
	}
}

/* Another job runs in several starts exactly while a queue could preempt it. */
TEST_F(door, a_preempting_queue_lasts_from_the_first_job_to_the_models_end)
{
	struct rig *rig = &self->rig;
	struct accelq_job *witness = rig_job(rig, NORMAL, 0), *urgent;

	setenv("ACCELQ_PRIORITY", "urgent=255", true);
	load(rig, "urgent");
	EXPECT_EQ(1, starts_of(rig, witness));

	ASSERT_EQ(0, accelq_job_create(rig->model, NULL, &urgent));
	EXPECT_LT(1, starts_of(rig, witness));
	accelq_job_free(urgent);
	EXPECT_LT(1, starts_of(rig, witness));

	load(rig, "other");
	default_job(rig);
	EXPECT_EQ(1, starts_of(rig, witness));
}

TEST_HARNESS_MAIN
