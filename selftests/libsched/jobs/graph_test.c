// SPDX-License-Identifier: GPL-2.0-only
/* Whole graphs, custom operators, and the compiler's own layers as calls. */
#include <math.h>
#include <zlib.h>

#include "selftests/libsched/jobs/fixture.h"

static const struct accelq_model_options whole = { .flags = ACCELQ_MODEL_GRAPH };
static const struct accelq_model_options layers = { .flags = ACCELQ_MODEL_LAYERS };

TEST_F(live, subgraphs_run_as_one_job)
{
	struct app *app = &self->app;
	const struct accelq_tensor_info *output;
	struct accelq_job *frames[3];

	ASSERT_EQ(0, app_load(app, (struct netgen_config){ .subgraphs = 3 }, &whole));
	EXPECT_EQ(1U, accelq_model_info(app->model)->num_inputs);
	ASSERT_EQ(1U, accelq_model_info(app->model)->num_outputs);
	output = accelq_model_output(app->model, 0);
	EXPECT_EQ(ACCELQ_FLOAT32, output->type);
	EXPECT_EQ(4 * app->net->subgraphs[2].outputs[0].size, output->size);

	for (int i = 0; i < 3; i++)
		frames[i] = app_job(app, NORMAL, 0);
	EXPECT_EQ(0, accelq_job_run(frames[0]));
	EXPECT_TRUE(app_right(app, frames[0]));

	ASSERT_EQ(0, accelq_job_submit_many(frames, 3));
	EXPECT_EQ(0, accelq_job_wait_all(frames, 3, ACCELQ_FOREVER));
	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(app_right(app, frames[i]));
}

TEST_F(door, a_graph_can_be_cancelled_or_expire_and_run_again)
{
	struct app *app = &self->app;
	struct accelq_job *job;
	uint64_t first;
	size_t offset;

	ASSERT_EQ(0, app_load(app, (struct netgen_config){ .subgraphs = 2 }, &whole));
	job = app_job(app, NORMAL, 0);
	EXPECT_EQ(-EOPNOTSUPP, accelq_tensor_export(accelq_job_output(job, 0), &offset));
	EXPECT_EQ(-EOPNOTSUPP, accelq_job_submit_fenced(job, NULL, 0, NULL));

	board_hold(app->board, BOARD_ALL_CORES);
	first = board_starts(app->board);
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(-EBUSY, accelq_job_submit(job));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, MS));
	EXPECT_EQ(0, accelq_job_cancel(job));
	board_hold(app->board, 0);
	EXPECT_EQ(-ECANCELED, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_EQ(first + 1, board_starts(app->board));

	accelq_job_set_expiry(job, 1);
	EXPECT_EQ(-ESTALE, accelq_job_run(job));
	EXPECT_EQ(0, accelq_job_run(job));
	EXPECT_TRUE(app_right(app, job));
}

/* Stays on the CPU until the DPU has made as many starts as two frames' first stages. */
static int await_next_frame(const struct accelq_op *op, const void *const *inputs, void *output,
			    void *data)
{
	struct app *app = data;

	(void)inputs;
	memset(output, 0, op->output->size);
	return board_wait_start(app->board, *(uint64_t *)accelq_job_data(app->jobs[0]), NULL);
}

TEST_F(door, the_next_frame_is_on_the_dpu_while_one_is_on_the_cpu)
{
	struct accelq_operator slow = { "fix2float", NULL, await_next_frame, &self->app };
	struct accelq_model_options options = { .flags = ACCELQ_MODEL_GRAPH,
						.num_operators = 1,
						.operators = &slow };
	struct app *app = &self->app;
	uint64_t second;

	ASSERT_EQ(0, app_load(app, (struct netgen_config){}, &options));
	app_job(app, NORMAL, 1);
	app_job(app, NORMAL, 1);
	second = board_starts(app->board) + 1;
	accelq_job_set_data(app->jobs[0], &second);

	ASSERT_EQ(0, accelq_job_submit(app->jobs[0]));
	EXPECT_EQ(-ETIME, accelq_job_wait(app->jobs[0], 20 * MS));
	ASSERT_EQ(0, accelq_job_submit(app->jobs[1]));
	EXPECT_EQ(0, accelq_job_wait_all(app->jobs, 2, ACCELQ_FOREVER));
}

static int fail(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	(void)op, (void)inputs, (void)output, (void)data;
	return -EDOM;
}

static const char *refuse(const struct accelq_op *op, void *data)
{
	(void)op;
	return data;
}

TEST_F(live, an_operators_failure_and_refusal_name_it)
{
	struct accelq_operator custom = { "fix2float", refuse, fail, NULL };
	struct accelq_model_options options = { .flags = ACCELQ_MODEL_GRAPH,
						.num_operators = 1,
						.operators = &custom };
	struct app *app = &self->app;
	struct accelq_job *job;

	ASSERT_EQ(0, app_load(app, (struct netgen_config){}, &options));
	job = app_job(app, NORMAL, 0);
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(-EDOM, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_NE(NULL, strstr(accelq_error(), "operator 'fix2float' failed"));

	custom.data = "not today";
	EXPECT_EQ(-ENOEXEC, app_load(app, (struct netgen_config){}, &options));
	EXPECT_NE(NULL, strstr(accelq_error(), ": not today"));
}

TEST_F(door, layers_are_the_calls)
{
	struct netgen_config config = { .layer_code = true, .duration_us = 200 };
	struct app *app = &self->app;
	struct accelq_job *job, *urgent;
	uint64_t first;

	EXPECT_EQ(-ENOEXEC, app_load(app, (struct netgen_config){}, &layers));
	EXPECT_NE(NULL, strstr(accelq_error(), "no code for each layer"));

	ASSERT_EQ(0, app_load(app, config, &layers));
	job = app_job(app, NORMAL, 1);
	urgent = app_job(app, ACCELQ_PRIORITY_CRITICAL, 1);
	board_hold(app->board, 1);
	first = board_starts(app->board);
	ASSERT_EQ(0, accelq_job_submit(job));
	ASSERT_EQ(0, accelq_job_submit(urgent));
	board_hold(app->board, 0);
	ASSERT_EQ(0, accelq_job_wait_all(app->jobs, 2, ACCELQ_FOREVER));
	EXPECT_EQ(1U, accelq_job_stats(job)->preemptions);
	EXPECT_EQ(first + accelq_model_info(app->model)->num_calls + 1, board_starts(app->board));
	EXPECT_TRUE(app_right(app, job));

	app_setting("call_limit_us", 10);
	EXPECT_EQ(-E2BIG, app_load(app, config, &layers));
	EXPECT_EQ(0, strncmp(accelq_error(), "layer '", strlen("layer '")));
}

/* The real models, where they are there. */
FIXTURE(real)
{
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
};

FIXTURE_SETUP(real)
{
	const char *dir = getenv("ACCELQ_MODELS");

	if (!dir || chdir(dir) || access("inputs/mnist0.fp6.bin", R_OK))
		SKIP(return, "this needs the real models, with their inputs");
	ASSERT_EQ(0, accelq_open(NULL, &self->device));
}

FIXTURE_TEARDOWN(real)
{
	accelq_job_free(self->job);
	accelq_model_free(self->model);
	accelq_close(self->device);
}

/* Returns the first output. */
static const void *run_real(FIXTURE_DATA(real) * self, const char *path, const char *input,
			    const struct accelq_model_options *options)
{
	FILE *file = fopen(input, "r");
	struct accelq_tensor *in;

	app_must(accelq_model_load(self->device, path, options, &self->model));
	app_must(accelq_job_create(self->model, NULL, &self->job));
	in = accelq_job_input(self->job, 0);
	if (!file || !fread(accelq_tensor_data(in), accelq_tensor_info(in)->size, 1, file))
		return NULL;

	fclose(file);
	app_must(accelq_job_run(self->job));
	return accelq_tensor_data(accelq_job_output(self->job, 0));
}

TEST_F(real, a_digit_comes_out_as_probabilities)
{
	const float *p = run_real(self, "models/mnist_tf2_pynq.B4096.isa1.xmodel",
				  "inputs/mnist0.fp6.bin", &whole);
	FILE *file = fopen("expected/mnist_tf2_pynq.B4096.isa1.sg0.out0.bin", "r");
	int8_t logits[10];
	double sum = 0;

	ASSERT_NE(NULL, file);
	ASSERT_EQ(1U, fread(logits, sizeof(logits), 1, file));
	fclose(file);
	for (int i = 0; i < 10; i++)
		sum += exp(logits[i] / 4.0);
	for (int i = 0; i < 10; i++)
		EXPECT_TRUE(fabs(p[i] - exp(logits[i] / 4.0) / sum) < 0.000001);
}

/* The sample's layer is a PReLU. This also notes the CRC of the DPU's output before it. */
static int my_layer(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	const float *x = inputs[0], *slope = inputs[1];
	float *y = output;

	for (size_t i = 0; i < op->output->elements; i++) {
		int8_t stored = (int8_t)(x[i] * 8);

		*(uint32_t *)data = crc32(*(uint32_t *)data, (void *)&stored, 1);
		y[i] = x[i] >= 0 ? x[i] : x[i] * slope[i];
	}
	return accelq_op_attr(op, "trainable") ? 0 : -ENOENT;
}

TEST_F(real, a_custom_operator_is_named_if_missing_and_runs_if_given)
{
	const char *path = "models/mnist_custom_op_vai30.B4096.isa1.xmodel";
	uint32_t crc = 0;
	struct accelq_operator custom = { "Mylayer", NULL, my_layer, &crc };
	struct accelq_model_options options = { .flags = ACCELQ_MODEL_GRAPH,
						.num_operators = 1,
						.operators = &custom };
	const float *score;

	EXPECT_EQ(-ENOSYS, accelq_model_load(self->device, path, &whole, &self->model));
	EXPECT_NE(NULL, strstr(accelq_error(), "operator 'Mylayer' is not built in"));

	score = run_real(self, path, "inputs/mnist0.fp-2.bin", &options);
	EXPECT_EQ(0xd5795441, crc);
	for (int i = 0; i < 10; i++)
		EXPECT_TRUE(i == 7 || score[i] < score[7]);
}

TEST_F(real, the_compilers_layers_give_the_same_result)
{
	struct accelq_queue *arming;
	const void *output;

	ASSERT_EQ(0, accelq_queue_create(self->device, ACCELQ_PRIORITY_CRITICAL, 0, &arming));
	output = run_real(self, "models/mnist_custom_op_vai25.B4096.isa1.xmodel",
			  "inputs/mnist0.fp-2.bin", &layers);
	EXPECT_LT(1U, accelq_model_info(self->model)->num_calls);
	EXPECT_EQ(0xd5795441, crc32(0, output, 256));
	accelq_queue_free(arming);
}

TEST_HARNESS_MAIN
