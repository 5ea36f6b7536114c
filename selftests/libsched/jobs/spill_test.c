// SPDX-License-Identifier: GPL-2.0-only
/* Wherever a model has its spill area, preemption harms neither results nor neighbours. */
#include <accelq_subgraph.h>

#include "libsched/model/file.h"
#include "selftests/libsched/jobs/fixture.h"

#define REGIONS 4
#define WORKSPACE 1
#define GUARD 0x5a

static const struct accelq_model_options short_calls = { .max_call_us = 15 };

static struct accelq_subgraph_tensor tensor_part(const struct model_tensor *t)
{
	return (struct accelq_subgraph_tensor){ .name = t->name,
						.num_dims = t->n_dims,
						.shape = (const int32_t *)t->shape,
						.region = (int32_t)t->region,
						.offset = (int32_t)t->offset };
}

/*
 * Loads the app's network again, with one more input at the start of its workspace. Three regions
 * then hold tensors, which leaves only the end of the weights for the spill area.
 */
static void crowd_the_workspace(struct app *app)
{
	static const char *const names[REGIONS] = { "REG_0", "REG_1", "REG_2", "REG_3" };
	struct accelq_subgraph_region regions[REGIONS];
	struct accelq_subgraph_tensor inputs[2], output;
	struct accelq_subgraph parts = { .regions = regions,
					 .num_regions = REGIONS,
					 .inputs = inputs,
					 .num_inputs = 2,
					 .outputs = &output,
					 .num_outputs = 1 };
	const struct model_dpu *dpu;
	struct model_file *file;

	app_must(model_file_parse(app->net->xmodel, app->net->xmodel_size, &file));
	dpu = file->dpus;
	for (unsigned int r = 0; r < REGIONS; r++) {
		const struct model_region *region = &dpu->regions[r];

		regions[r] = (struct accelq_subgraph_region){ names[r], (int32_t)region->size,
							      region->data ? "CONST" : "DATA",
							      region->data,
							      region->data ? region->size : 0 };
		if (r > WORKSPACE)
			regions[r].type = "INTERFACE";
	}
	inputs[0] = tensor_part(dpu->inputs);
	inputs[1] = (struct accelq_subgraph_tensor){
		.name = "unused", .num_dims = 1, .shape = &(int32_t){ 1 }, .region = WORKSPACE
	};
	output = tensor_part(dpu->outputs);
	parts.fingerprint = dpu->fingerprint;
	parts.code = dpu->code.words;
	parts.code_size = dpu->code.n_words * sizeof(*dpu->code.words);

	accelq_model_free(app->model);
	app_must(accelq_model_load_subgraph(app->device, &parts, &short_calls, &app->model));
	model_file_free(file);
}

/* The network's own input comes last, since the model lists its inputs by region. */
static struct accelq_job *make_job(struct app *app, unsigned int priority, unsigned int cores)
{
	const struct netgen_tensor *input = app->net->subgraphs->inputs;
	unsigned int last = accelq_model_info(app->model)->num_inputs - 1;
	struct accelq_queue *queue;
	struct accelq_job *job;

	app_must(accelq_queue_create(app->device, priority, cores, &queue));
	app_must(accelq_job_create(app->model, queue, &job));
	accelq_queue_free(queue);
	app_must(accelq_tensor_write(accelq_job_input(job, last), input->data, input->size));
	app->jobs[app->num_jobs++] = job;
	return job;
}

/* Runs @job once for each cut, and has it preempted there. */
static void preempt_everywhere(struct __test_metadata *_metadata, struct app *app,
			       struct accelq_job *job)
{
	struct accelq_job *urgent = make_job(app, ACCELQ_PRIORITY_CRITICAL, 1);
	unsigned int calls = accelq_model_info(app->model)->num_calls;

	ASSERT_GT(calls, 2);
	for (unsigned int cut = 1; cut < calls; cut++) {
		board_hold(app->board, 1);
		ASSERT_EQ(0, accelq_job_submit(job));
		for (unsigned int call = 1; call < cut; call++)
			ASSERT_EQ(0, board_step(app->board, 0, NULL));
		ASSERT_EQ(0, board_wait_busy(app->board, 0, NULL));
		ASSERT_EQ(0, accelq_job_submit(urgent));
		board_hold(app->board, 0);
		ASSERT_EQ(0, accelq_job_wait(urgent, ACCELQ_FOREVER));
		ASSERT_EQ(0, accelq_job_wait(job, ACCELQ_FOREVER));
		EXPECT_EQ(1, accelq_job_stats(job)->preemptions);
		EXPECT_TRUE(app_right(app, job));
		EXPECT_TRUE(app_right(app, urgent));
	}
}

TEST_F(door, tensors_inside_the_workspace)
{
	struct app *app = &self->app;

	app_must(app_load(app, (struct netgen_config){ .old_layout = true }, &short_calls));
	preempt_everywhere(_metadata, app, make_job(app, NORMAL, 1));
}

TEST_F(door, an_output_inside_the_workspace_cannot_be_imported)
{
	struct app *app = &self->app;
	struct accelq_job *job;
	size_t offset;
	int fd;

	app_must(app_load(app, (struct netgen_config){ .old_layout = true }, NULL));
	fd = accelq_tensor_export(accelq_job_output(make_job(app, NORMAL, 1), 0), &offset);
	ASSERT_GE(fd, 0);
	job = make_job(app, NORMAL, 1);
	EXPECT_EQ(-EOPNOTSUPP, accelq_tensor_import(accelq_job_output(job, 0), fd, offset));
	EXPECT_NE(NULL, strstr(accelq_error(), "export the tensor instead"));
	close(fd);
	EXPECT_EQ(0, accelq_job_run(job));
	EXPECT_TRUE(app_right(app, job));
}

/* The input is written once, for all these runs. */
TEST_F(door, input_outlasts_code_that_reuses_its_bytes)
{
	struct app *app = &self->app;
	const struct netgen_tensor *input;
	struct accelq_job *job;

	app_must(app_load(app, (struct netgen_config){ .reused_input = true }, &short_calls));
	job = make_job(app, NORMAL, 1);
	preempt_everywhere(_metadata, app, job);
	input = app->net->subgraphs->inputs;
	EXPECT_EQ(0,
		  memcmp(accelq_tensor_data(accelq_job_input(job, 0)), input->data, input->size));
}

TEST_F(door, imported_output_keeps_its_neighbours_when_no_region_is_free)
{
	struct app *app = &self->app;
	size_t size = app->net->subgraphs->outputs->size, offset, kept = 0;
	struct accelq_tensor *frame;
	struct accelq_job *job;
	const int8_t *bytes;
	int fd;

	/* The output goes to the start of a larger tensor, which belongs to another network. */
	app_must(app_load(app, (struct netgen_config){ .seed = 1, .duration_us = 200 }, NULL));
	frame = accelq_job_input(make_job(app, NORMAL, 1), 0);
	ASSERT_GT(accelq_tensor_info(frame)->size, size);
	bytes = memset(accelq_tensor_data(frame), GUARD, accelq_tensor_info(frame)->size);
	fd = accelq_tensor_export(frame, &offset);

	app_must(app_load(app, (struct netgen_config){}, NULL));
	crowd_the_workspace(app);
	job = make_job(app, NORMAL, 1);
	ASSERT_EQ(0, accelq_tensor_import(accelq_job_output(job, 0), fd, offset));
	close(fd);
	preempt_everywhere(_metadata, app, job);
	while (size + kept < accelq_tensor_info(frame)->size && bytes[size + kept] == GUARD)
		kept++;
	EXPECT_EQ(accelq_tensor_info(frame)->size, size + kept);
}

TEST_F(door, each_core_of_a_queue_gets_the_weights_before_its_spill_area)
{
	struct app *app = &self->app;
	struct accelq_job *jobs[2];

	crowd_the_workspace(app);
	board_hold(app->board, BOARD_ALL_CORES);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		const struct netgen_tensor *input = app->net->subgraphs->inputs;

		ASSERT_EQ(0, accelq_job_create(app->model, NULL, &jobs[i]));
		app->jobs[app->num_jobs++] = jobs[i];
		ASSERT_EQ(0, accelq_tensor_write(accelq_job_input(jobs[i], 1), input->data,
						 input->size));
		ASSERT_EQ(0, accelq_job_submit(jobs[i]));
	}
	board_hold(app->board, 0);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		ASSERT_EQ(0, accelq_job_wait(jobs[i], ACCELQ_FOREVER));
		EXPECT_TRUE(app_right(app, jobs[i]));
	}
}

TEST_HARNESS_MAIN
