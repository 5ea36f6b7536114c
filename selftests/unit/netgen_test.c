// SPDX-License-Identifier: GPL-2.0-only
/* Generated networks pass the reader and the verifier, and the mock agrees with the reference. */
#include <kselftest_harness.h>

#include "driver/dpu/verify.h"
#include "libsched/error.h"
#include "libsched/xmodel.h"
#include "selftests/mock/mock.h"
#include "selftests/netgen/netgen.h"

#define SEEDS 24
#define TIMEOUT_S 300
/* One for each region, then the code. */
#define AREAS (DPU_REGIONS + 1)
#define AREA_SHIFT 32

/* Areas have their exact size, so that any access outside them is stray. */
struct machine {
	struct mock_core *core;
	struct dpu_verifier verifier;
	void *area[AREAS];
	size_t size[AREAS];
};

/* What the networks that were checked have shown, so that a dull generator fails too. */
struct variety {
	size_t bytes, extreme_bytes, zero_bytes;
	unsigned int masked_before, masked_after, read_back, layer_programs;
};

static void *map(void *ctx, uint64_t addr, size_t size, bool write)
{
	uint64_t area = (addr >> AREA_SHIFT) - 1, offset = (uint32_t)addr;
	struct machine *machine = ctx;

	if (area >= AREAS || offset + size > machine->size[area])
		return NULL;
	return machine->area[area] + offset;
}

static void fill(struct machine *machine, unsigned int area, const void *data, size_t size)
{
	/* The mock fetches code up to the end of a page. */
	machine->size[area] = area == DPU_REGIONS ? (size + 4095) & ~4095UL : size;
	free(machine->area[area]);
	machine->area[area] = malloc(machine->size[area] + 1);
	memset(machine->area[area], 0x5a, machine->size[area]);
	if (data)
		memcpy(machine->area[area], data, size);
}

static void start(struct __test_metadata *_metadata, struct machine *machine,
		  const struct xmodel_code *code)
{
	const char *why = dpu_verify(&machine->verifier, code->words, code->n_words);
	struct mock_start start = { .code = (uint64_t)AREAS << AREA_SHIFT,
				    .memory = { .map = map, .ctx = machine } };
	struct mock_result result;

	ASSERT_EQ(NULL, why)
	TH_LOG("instruction %u: %s", machine->verifier.index, why);
	for (uint64_t i = 0; i < DPU_REGIONS; i++)
		start.base[i] = (i + 1) << AREA_SHIFT;
	fill(machine, DPU_REGIONS, code->words, code->n_words * sizeof(*code->words));
	mock_core_scramble(machine->core, code->n_words);
	ASSERT_EQ(MOCK_OK, mock_core_run(machine->core, &start, &result))
	TH_LOG("%s", result.message);
}

static void *locate(struct __test_metadata *_metadata, struct machine *machine,
		    const struct xmodel_tensor *read, const struct netgen_tensor *made)
{
	ASSERT_EQ(made->size, read->bytes);
	ASSERT_EQ(made->region, read->region);
	ASSERT_EQ(made->offset, read->offset);
	ASSERT_EQ(made->fix_point, read->fix_point);
	ASSERT_NE(0, read->offset);
	return machine->area[read->region] + read->offset;
}

static void run(struct __test_metadata *_metadata, struct machine *machine,
		const struct xmodel_dpu *dpu, const struct netgen_subgraph *made,
		const struct xmodel_code *codes, size_t count)
{
	for (unsigned int i = 0; i < DPU_REGIONS; i++) {
		const struct xmodel_region *region = &dpu->regions[i];

		fill(machine, i, region->data, region->size);
		machine->verifier.rule[i] = (struct dpu_region_rule){
			region->size, region->roles & (XMODEL_WORKSPACE | XMODEL_OUTPUTS)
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

		ASSERT_EQ(0, memcmp(output, made->outputs[i].data, made->outputs[i].size))
		TH_LOG("output %zu differs from the reference", i);
	}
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
	struct xmodel *model;

	ASSERT_EQ(0, netgen_generate(config, &made));
	ASSERT_EQ(0, xmodel_parse(made->xmodel, made->xmodel_size, &model))
	TH_LOG("%s", error_get());
	ASSERT_EQ(config->subgraphs ?: 1, model->n_dpus);
	ASSERT_EQ(NULL, dpu_target_init(&target, model->dpus[0].fingerprint));
	machine->core = mock_core_new(&target, config->seed);

	for (size_t i = 0; i < model->n_dpus; i++) {
		const struct xmodel_dpu *dpu = &model->dpus[i];

		ASSERT_EQ(config->inputs ?: 1, dpu->n_inputs);
		ASSERT_EQ(config->outputs ?: 1, dpu->n_outputs);
		ASSERT_EQ(config->old_layout, dpu->inputs[0].region == dpu->outputs[0].region);
		ASSERT_EQ(config->layer_code, dpu->n_layers > 0);
		dpu_verifier_init(&machine->verifier, &target);
		run(_metadata, machine, dpu, &made->subgraphs[i], &dpu->code, 1);
		survey(variety, machine->verifier.use, &made->subgraphs[i]);
		if (dpu->n_layers)
			run(_metadata, machine, dpu, &made->subgraphs[i], dpu->layers,
			    dpu->n_layers);
		variety->layer_programs += dpu->n_layers;
	}
	for (unsigned int i = 0; i < AREAS; i++)
		free(machine->area[i]);
	mock_core_free(machine->core);
	free(machine);
	xmodel_free(model);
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

TEST_F_TIMEOUT(netgen, large_code, TIMEOUT_S)
{
	struct netgen_config config = { .duration_us = 30000,
					.code_bytes = 10 << 20,
					.channels = 24 };

	self->model = check(_metadata, &config, &self->variety);
	EXPECT_GE(self->model->subgraphs[0].code_bytes, config.code_bytes);
}

TEST_F_TIMEOUT(netgen, duration_is_near_the_wanted_one, TIMEOUT_S)
{
	for (unsigned int us = 50000; us >= 20; us /= 3) {
		struct netgen_config config = { .seed = us, .duration_us = us, .channels = 16 };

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
