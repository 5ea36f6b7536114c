// SPDX-License-Identifier: GPL-2.0-only
/* Generated networks are valid and have the vendor's shapes, and the mock matches the reference. */
#include <kselftest_harness.h>

#include "isa/verify.h"
#include "isa/shape.h"
#include "libsched/base/error.h"
#include "selftests/harness/lib/host.h"
#include "selftests/harness/netgen/netgen.h"

#define SEEDS 12
#define TIMEOUT_S 300

struct machine {
	struct mock_core *core;
	struct host_job job;
	struct dpu_verifier verifier;
};

/* What the networks that were checked have shown, so that a dull generator fails too. */
struct variety {
	size_t bytes, extreme_bytes, zero_bytes;
	unsigned int masked_before, masked_after, read_back, layer_programs;
	unsigned int disturbed, noticed; /* one input byte was changed; an output changed too */
};

static void start(struct __test_metadata *_metadata, struct machine *machine,
		  const struct model_code *code)
{
	const char *why = dpu_verify(&machine->verifier, code->words, code->n_words);
	struct dpu_walker walker;
	uint32_t index;

	ASSERT_EQ(NULL, why)
	TH_LOG("instruction %u: %s", machine->verifier.index, why);
	why = dpu_shape_check(&walker, &machine->verifier.target, code->words, code->n_words,
			      &index);
	ASSERT_EQ(NULL, why)
	TH_LOG("instruction %u: %s", index, why);
	mock_core_scramble(machine->core, code->n_words);
	ASSERT_EQ(MOCK_OK,
		  host_job_run(&machine->job, machine->core, code->words, code->n_words, NULL));
}

static void *locate(struct __test_metadata *_metadata, struct machine *machine,
		    const struct model_tensor *read, const struct netgen_tensor *made)
{
	ASSERT_EQ(made->size, read->bytes);
	ASSERT_EQ(made->region, read->region);
	ASSERT_EQ(made->offset, read->offset);
	ASSERT_EQ(made->fix_point, read->fix_point);
	ASSERT_NE(0, read->offset);
	return host_job_tensor(&machine->job, read);
}

/* Returns whether the outputs equal the reference. */
static bool run(struct __test_metadata *_metadata, struct machine *machine,
		const struct model_dpu *dpu, const struct netgen_subgraph *made,
		const struct model_code *codes, size_t count)
{
	bool equal = true;

	host_job_init(&machine->job, dpu);
	for (unsigned int i = 0; i < DPU_REGIONS; i++) {
		const struct model_region *region = &dpu->regions[i];

		machine->verifier.rule[i] = (struct dpu_region_rule){
			region->size, region->roles & (MODEL_WORKSPACE | MODEL_OUTPUTS)
		};
	}
	ASSERT_EQ(made->nr_inputs, dpu->n_inputs);
	ASSERT_EQ(made->nr_outputs, dpu->n_outputs);
	for (size_t i = 0; i < dpu->n_inputs; i++)
		memcpy(locate(_metadata, machine, &dpu->inputs[i], &made->inputs[i]),
		       made->inputs[i].data, made->inputs[i].size);
	for (size_t i = 0; i < count; i++)
		start(_metadata, machine, &codes[i]);
	for (size_t i = 0; i < dpu->n_outputs; i++) {
		void *output = locate(_metadata, machine, &dpu->outputs[i], &made->outputs[i]);

		equal &= !memcmp(output, made->outputs[i].data, made->outputs[i].size);
	}
	host_job_fini(&machine->job);
	return equal;
}

static void survey(struct variety *variety, const struct dpu_region_use *use,
		   const struct netgen_subgraph *made)
{
	const struct dpu_region_use *input = &use[made->inputs[0].region];
	const struct netgen_tensor *output = &made->outputs[made->nr_outputs - 1];

	variety->masked_before += input->masked_lo < (int64_t)input->lo;
	variety->masked_after += input->masked_hi > (int64_t)input->hi;
	variety->read_back += output->region != made->inputs[0].region && use[output->region].read;
	variety->bytes += output->size;
	for (size_t i = 0; i < output->size; i++) {
		variety->zero_bytes += !output->data[i];
		variety->extreme_bytes += output->data[i] == 127 || output->data[i] == -128;
	}
}

/* The caller frees the network. */
static struct netgen_model *check(struct __test_metadata *_metadata,
				  const struct netgen_config *config, struct variety *variety)
{
	struct machine *machine = calloc(1, sizeof(*machine));
	struct dpu_target target;
	struct netgen_model *made;
	struct model_file *model;

	ASSERT_EQ(0, netgen_generate(config, &made));
	ASSERT_EQ(0, model_file_parse(made->xmodel, made->xmodel_size, &model))
	TH_LOG("%s", error_get());
	ASSERT_EQ(config->subgraphs ?: 1, model->n_dpus);
	ASSERT_EQ(NULL, dpu_target_init(&target, model->dpus[0].fingerprint));
	machine->core = mock_core_new(&target, config->seed);

	for (size_t i = 0; i < model->n_dpus; i++) {
		const struct model_dpu *dpu = &model->dpus[i];
		struct netgen_subgraph *subgraph = &made->subgraphs[i];

		ASSERT_EQ(config->inputs ?: 1, dpu->n_inputs);
		ASSERT_EQ(config->outputs ?: 1, dpu->n_outputs);
		ASSERT_EQ(config->old_layout, dpu->inputs[0].region == dpu->outputs[0].region);
		ASSERT_EQ(config->layer_code, dpu->n_layers > 0);
		dpu_verifier_init(&machine->verifier, &target);
		ASSERT_TRUE(run(_metadata, machine, dpu, subgraph, &dpu->code, 1))
		TH_LOG("seed %llu", (unsigned long long)config->seed);
		survey(variety, machine->verifier.use, subgraph);
		if (dpu->n_layers)
			ASSERT_TRUE(
				run(_metadata, machine, dpu, subgraph, dpu->layers, dpu->n_layers));
		if (model->n_dpus == 1 && config->duration_us < 10000) {
			subgraph->inputs[0].data[subgraph->inputs[0].size / 2] ^= INT8_MIN;
			variety->disturbed++;
			variety->noticed += !run(_metadata, machine, dpu, subgraph, &dpu->code, 1);
		}
		variety->layer_programs += dpu->n_layers;
	}
	mock_core_free(machine->core);
	free(machine);
	model_file_free(model);
	return made;
}

static void check_all_sizes(struct __test_metadata *_metadata, unsigned int isa)
{
	static const unsigned int durations[] = { 20, 60, 200, 700 };
	struct variety variety = {};

	for (unsigned int seed = 0; seed < SEEDS * NETGEN_SIZES; seed++) {
		unsigned int round = seed / NETGEN_SIZES;
		struct netgen_config config = {
			.seed = seed * 2 + isa,
			.fingerprint = netgen_fingerprint(seed % NETGEN_SIZES, isa),
			.duration_us = durations[round % 4],
			.channels = round % 5 ? 0 : 4 + seed % 61,
			.params = round % 11 == 10 ? 300000 : 0,
			.inputs = 1 + (round % 3 == 1) * (seed % 3),
			.outputs = round % 7 ? 1 + seed % 3 : NETGEN_MAX_TENSORS,
			.subgraphs = round % 6 == 5 ? 3 : 1,
			.old_layout = round % 5 == 2,
			.layer_code = round % 3 == 0,
		};

		netgen_free(check(_metadata, &config, &variety));
	}
	EXPECT_LT(variety.extreme_bytes, variety.bytes / 20);
	EXPECT_LT(variety.zero_bytes, variety.bytes / 3);
	EXPECT_GT(variety.noticed, variety.disturbed * 9 / 10);
	EXPECT_GT(variety.masked_before, SEEDS);
	EXPECT_GT(variety.masked_after, SEEDS);
	EXPECT_GT(variety.read_back, SEEDS);
	EXPECT_GT(variety.layer_programs, SEEDS);
}

/* Only tests with a fixture can set their timeout. */
FIXTURE(netgen)
{
	struct netgen_model *model;
	struct variety variety;
};

FIXTURE_SETUP(netgen)
{
}

FIXTURE_TEARDOWN(netgen)
{
	netgen_free(self->model);
}

TEST_F_TIMEOUT(netgen, isa1_equals_the_reference, TIMEOUT_S)
{
	check_all_sizes(_metadata, 1);
}

TEST_F_TIMEOUT(netgen, isa0_equals_the_reference, TIMEOUT_S)
{
	check_all_sizes(_metadata, 0);
}

TEST_F_TIMEOUT(netgen, thirty_million_weights, TIMEOUT_S)
{
	self->model =
		check(_metadata, &(struct netgen_config){ .params = 30000000 }, &self->variety);
	EXPECT_GE(self->model->xmodel_size, 30000000);
	EXPECT_LT(self->model->xmodel_size, 34000000);
}

/* Over ten times the code of YOLOX-nano on any size. */
TEST_F_TIMEOUT(netgen, large_code, TIMEOUT_S)
{
	struct netgen_config config = { .duration_us = 15000,
					.code_bytes = 7 << 20,
					.channels = 16 };

	self->model = check(_metadata, &config, &self->variety);
	EXPECT_GE(self->model->subgraphs[0].code_bytes, config.code_bytes);
}

TEST_F_TIMEOUT(netgen, duration_is_near_the_wanted_one, TIMEOUT_S)
{
	for (unsigned int us = 50000; us >= 20; us /= 7) {
		struct netgen_config config = { .seed = us, .duration_us = us, .channels = 8 };

		netgen_free(self->model);
		self->model = check(_metadata, &config, &self->variety);
		EXPECT_GE(self->model->subgraphs[0].duration_us, us * 3 / 4);
		EXPECT_LE(self->model->subgraphs[0].duration_us, us * 4 / 3);
	}
}

static bool same_file(const struct netgen_model *a, const struct netgen_model *b)
{
	return a->xmodel_size == b->xmodel_size && !memcmp(a->xmodel, b->xmodel, a->xmodel_size);
}

TEST_F(netgen, the_seed_decides_the_file)
{
	struct netgen_model *again, *other;

	ASSERT_EQ(0, netgen_generate(&(struct netgen_config){ .seed = 1 }, &self->model));
	ASSERT_EQ(0, netgen_generate(&(struct netgen_config){ .seed = 1 }, &again));
	ASSERT_EQ(0, netgen_generate(&(struct netgen_config){ .seed = 2 }, &other));
	EXPECT_TRUE(same_file(self->model, again));
	EXPECT_FALSE(same_file(self->model, other));
	netgen_free(again);
	netgen_free(other);
}

TEST_F(netgen, bad_configurations_are_refused)
{
	static const struct netgen_config bad[] = {
		{ .fingerprint = 0x0201000016010407 },
		{ .duration_us = NETGEN_MAX_US + 1 },
		{ .params = NETGEN_MAX_PARAMS + 1 },
		{ .code_bytes = NETGEN_MAX_CODE_BYTES + 1 },
		{ .channels = 3 },
		{ .channels = 65 },
		{ .inputs = NETGEN_MAX_TENSORS + 1 },
		{ .outputs = NETGEN_MAX_TENSORS + 1 },
		{ .subgraphs = NETGEN_MAX_SUBGRAPHS + 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, netgen_generate(&bad[i], &self->model));
}

TEST_HARNESS_MAIN
