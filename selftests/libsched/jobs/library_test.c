// SPDX-License-Identifier: GPL-2.0-only
/* The library as a program uses it. Only the tests that hold a core need the mock. */
#include <inttypes.h>
#include <pthread.h>

#include "selftests/harness/rig/fixtures.h"
#include "selftests/harness/rig/trace.h"

#define THREADS 4
#define RUNS 10
#define MS 1000000LL

#define FINGERPRINT_SIZE 0xfULL
#define FINGERPRINT_THIRD_GROUP (1ULL << 24)
#define FINGERPRINT_ALU_LEAKY (1ULL << 29)
#define FINGERPRINT_ARGMAX (1ULL << 30)
#define FINGERPRINT_ISA1 (1ULL << 48)

/* The device lives on in the model. */
static int try_load(const struct rig_net *net, const struct accelq_model_options *options,
		    struct accelq_model **model)
{
	struct accelq_device_options door = { .door = rig->door };
	struct accelq_device *device;
	int status;

	if (accelq_open(&door, &device))
		rig_die("%s", accelq_error());
	status = accelq_model_load(device, net->path, options, model);
	accelq_close(device);
	return status;
}

static struct accelq_model *load(const struct rig_net *net,
				 const struct accelq_model_options *options)
{
	struct accelq_model *model;

	if (try_load(net, options, &model))
		rig_die("%s", accelq_error());
	return model;
}

static struct accelq_job *filled_job(struct accelq_model *model,
				     const struct netgen_subgraph *reference)
{
	struct accelq_job *job;

	if (accelq_job_create(model, NULL, &job))
		rig_die("%s", accelq_error());
	fill_tensors(job, reference);
	return job;
}

static bool runs_right(struct accelq_model *model, const struct netgen_subgraph *reference)
{
	struct accelq_job *job = filled_job(model, reference);
	bool right = !accelq_job_run(job) && outputs_match(job, reference);

	accelq_job_free(job);
	return right;
}

static void check_tensor(struct __test_metadata *_metadata, const struct accelq_tensor_info *info,
			 const struct netgen_tensor *made)
{
	ASSERT_NE(NULL, info);
	EXPECT_EQ(made->size, info->size);
	EXPECT_EQ(made->fix_point, info->fix_point);
	ASSERT_EQ(4, info->num_dims);
	EXPECT_EQ(made->height, info->shape[1]);
	EXPECT_EQ(made->width, info->shape[2]);
	EXPECT_EQ(made->channels, info->shape[3]);
}

static void check_layout(struct __test_metadata *_metadata, bool old_layout)
{
	struct accelq_model_options options = {};
	struct accelq_model *model;
	struct rig_net net;

	rig_generate(&net, (struct netgen_config){ .duration_us = 40,
						   .channels = 6,
						   .inputs = 2,
						   .outputs = 3,
						   .subgraphs = 2,
						   .old_layout = old_layout });
	for (; options.subgraph < 2; options.subgraph++) {
		const struct netgen_subgraph *reference = &net.model->subgraphs[options.subgraph];

		model = load(&net, &options);
		EXPECT_EQ(2, accelq_model_info(model)->num_subgraphs);
		for (unsigned int i = 0; i < 2; i++)
			check_tensor(_metadata, accelq_model_input(model, i),
				     &reference->inputs[i]);
		for (unsigned int i = 0; i < 3; i++)
			check_tensor(_metadata, accelq_model_output(model, i),
				     &reference->outputs[i]);
		EXPECT_EQ(NULL, accelq_model_input(model, 2));
		EXPECT_EQ(NULL, accelq_model_output(model, 3));
		EXPECT_TRUE(runs_right(model, reference));
		accelq_model_free(model);
	}
	EXPECT_GT(0, try_load(&net, &options, &model));
	EXPECT_NE(NULL, strstr(accelq_error(), "subgraph"));
}

TEST_F(live, several_tensors_and_subgraphs)
{
	check_layout(_metadata, false);
}

TEST_F(live, tensors_inside_the_workspace)
{
	check_layout(_metadata, true);
}

TEST_F(live, job_outlives_its_model_and_device)
{
	const struct rig_net *net = &rig->nets[NET_A];
	struct accelq_model *model = load(net, NULL);
	struct accelq_job *job = filled_job(model, net->model->subgraphs);

	accelq_model_free(model);
	ASSERT_EQ(0, accelq_job_run(job));
	EXPECT_TRUE(outputs_match(job, net->model->subgraphs));
	accelq_job_free(job);
}

TEST_F(live, calls_are_250_us_unless_asked_otherwise)
{
	static const unsigned int budgets[] = { 0, 250, 100, 1000 };
	unsigned int calls[ARRAY_SIZE(budgets)];
	struct rig_net net;

	rig_generate(&net, (struct netgen_config){ .duration_us = 600, .channels = 4 });
	for (size_t i = 0; i < ARRAY_SIZE(budgets); i++) {
		struct accelq_model *model =
			load(&net, &(struct accelq_model_options){ .max_call_us = budgets[i] });

		calls[i] = accelq_model_info(model)->num_calls;
		accelq_model_free(model);
	}
	EXPECT_EQ(calls[1], calls[0]);
	EXPECT_GE(calls[1] * 250 * rig->info.clock_mhz, net.model->subgraphs->duration_us * 300);
	EXPECT_GT(calls[2], calls[1]);
	EXPECT_LT(calls[3], calls[1]);
}

/* Returns its argument if every run was right. */
static void *run_often(void *model)
{
	for (int i = 0; i < RUNS; i++) {
		if (!runs_right(model, rig->nets[NET_A].model->subgraphs))
			return NULL;
	}
	return model;
}

TEST_F(live, threads_share_a_model)
{
	struct accelq_model *model = load(&rig->nets[NET_A], NULL);
	pthread_t threads[THREADS];
	void *result;

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, run_often, model));
	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &result));
		EXPECT_EQ(model, result);
	}
	accelq_model_free(model);
}

static void generate_for(struct rig_net *net, uint64_t fingerprint)
{
	rig_generate(net, (struct netgen_config){ .fingerprint = fingerprint, .duration_us = 20 });
}

TEST_F(live, model_runs_on_a_dpu_that_has_what_it_uses)
{
	uint64_t ours = rig->info.fingerprint;
	const uint64_t others[] = { ours ^ FINGERPRINT_ARGMAX, ours ^ FINGERPRINT_ALU_LEAKY,
				    netgen_fingerprint(ours & FINGERPRINT_SIZE, 0) &
					    ~FINGERPRINT_THIRD_GROUP };
	struct accelq_model *model;
	struct rig_net net;

	if (!(ours & FINGERPRINT_ISA1))
		SKIP(return, "the DPU has ISA0");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		generate_for(&net, others[i]);
		model = load(&net, NULL);
		EXPECT_EQ(others[i], accelq_model_info(model)->fingerprint);
		EXPECT_TRUE(runs_right(model, net.model->subgraphs));
		accelq_model_free(model);
	}
}

static void expect_mismatch(struct __test_metadata *_metadata, uint64_t fingerprint,
			    const char *difference)
{
	char ours[20], theirs[20];
	struct accelq_model *model;
	struct rig_net net;
	const char *error;

	generate_for(&net, fingerprint);
	ASSERT_EQ(-ENOEXEC, try_load(&net, NULL, &model));
	error = accelq_error();
	snprintf(ours, sizeof(ours), "0x%016" PRIx64, (uint64_t)rig->info.fingerprint);
	snprintf(theirs, sizeof(theirs), "0x%016" PRIx64, fingerprint);
	EXPECT_TRUE(strstr(error, ours) && strstr(error, theirs) && strstr(error, difference))
	TH_LOG("%s", error);
}

TEST_F(live, mismatch_shows_both_fingerprints_and_the_difference)
{
	uint64_t ours = rig->info.fingerprint;
	unsigned int size = ours & FINGERPRINT_SIZE, isa = !!(ours & FINGERPRINT_ISA1);

	expect_mismatch(_metadata, netgen_fingerprint(!size, isa), size ? "B512" : "B800");
	if (!isa)
		expect_mismatch(_metadata, netgen_fingerprint(size, 1), "ISA");
}

TEST_F(held, wait_times_out_and_leaves_the_job_in_flight)
{
	const struct rig_net *net = &rig->nets[NET_A];
	struct accelq_job *job = filled_job(load(net, NULL), net->model->subgraphs);
	uint64_t before;

	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 0));
	before = monotonic_ns();
	EXPECT_EQ(-ETIME, accelq_job_wait(job, 20 * MS));
	EXPECT_GE(monotonic_ns() - before, 20 * MS);
	EXPECT_EQ(-EBUSY, accelq_job_submit(job));
	board_hold(rig->board, 0);
	EXPECT_EQ(0, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_TRUE(outputs_match(job, net->model->subgraphs));
}

TEST_F(held, cancelled_job_does_not_run_and_can_be_submitted_again)
{
	const struct rig_net *net = &rig->nets[NET_SHORT];
	struct accelq_model *model = load(net, NULL);
	struct accelq_job *job = filled_job(model, net->model->subgraphs);

	for (unsigned int core = 0; core < rig->cores; core++)
		ASSERT_EQ(0, accelq_job_submit(filled_job(model, net->model->subgraphs)));
	ASSERT_EQ(0, accelq_job_submit(job));
	ASSERT_EQ(0, accelq_job_cancel(job));
	EXPECT_EQ(-ECANCELED, accelq_job_wait(job, RIG_WAIT_NS));
	EXPECT_EQ(0, accelq_job_stats(job)->start_ns);
	board_hold(rig->board, 0);
	EXPECT_EQ(0, accelq_job_run(job));
	EXPECT_TRUE(outputs_match(job, net->model->subgraphs));
	EXPECT_EQ(rig->cores + 1, board_starts(rig->board) - rig->first_start);
}

TEST_HARNESS_MAIN
