// SPDX-License-Identifier: GPL-2.0-only
/* The cutter on whole networks: the real ones, and generated ones. */
#include <math.h>

#include "kselftest_harness.h"
#include "libsched/base/error.h"
#include "selftests/harness/netgen/netgen.h"
#include "selftests/libsched/cutter/sim.h"

#define US SIM_CYCLES_PER_US
#define TIMEOUT 1800
#define NETWORKS 32

/* The emulated board's cost of a start, and the driver's time between two. */
#define START_US 10.0
#define GAP_US 1.5

static const unsigned int budgets_us[] = { 100, 250, 1000 };

static bool has_stub(const struct cut *cut, bool save)
{
	for (size_t k = 0; k < cut->n_calls; k++)
		if (save ? cut->calls[k].save.n_words : cut->calls[k].restore.n_words)
			return true;
	return false;
}

static void expect_sound(struct __test_metadata *_metadata, struct sim *sim, const char *name,
			 unsigned int budget_us, bool fused)
{
	const char *why =
		sim_cut(sim, (uint64_t)budget_us * US, fused) ? error_get() : sim_check(sim);

	ASSERT_FALSE(why)
	TH_LOG("%s at %u us%s: %s", name, budget_us, fused ? ", fused" : "", why);
}

/* Counts the kinds of stub that the cut has, and without which the result is wrong. */
static unsigned int stubs_needed(struct sim *sim)
{
	return (has_stub(sim->cut, true) && sim_run(sim, SIM_NO_SAVES) == sim_wrong_result) +
	       (has_stub(sim->cut, false) && sim_run(sim, SIM_NO_RESTORES) == sim_wrong_result);
}

FIXTURE(real)
{
	struct model_case *cases;
	size_t n_cases;
	struct model_file *model;
	struct sim sim;
};

FIXTURE_SETUP(real)
{
	self->n_cases = cases_load(&self->cases);
}

FIXTURE_TEARDOWN(real)
{
	sim_fini(&self->sim);
	model_file_free(self->model);
	cases_free(self->cases, self->n_cases);
}

static void open_case(struct __test_metadata *_metadata, FIXTURE_DATA(real) * self,
		      const struct model_case *c)
{
	sim_fini(&self->sim);
	model_file_free(self->model);
	ASSERT_EQ(0, model_file_open(c->path, &self->model));
	ASSERT_LT(c->subgraph, self->model->n_dpus);
	sim_init_model(&self->sim, &self->model->dpus[c->subgraph]);
}

TEST_F_TIMEOUT(real, results_are_exact_and_need_the_stubs, TIMEOUT)
{
	struct sim *sim = &self->sim;

	if (!self->n_cases)
		SKIP(return, "no real models");
	for (const struct model_case *c = self->cases; c < self->cases + self->n_cases; c++) {
		open_case(_metadata, self, c);
		host_job_feed(&sim->before, sim->dpu, c);
		ASSERT_FALSE(sim_run_uncut(sim));
		ASSERT_TRUE(host_job_matches(&sim->after, sim->dpu, c));

		for (size_t b = 0; b < ARRAY_SIZE(budgets_us); b++) {
			sim->sample_spans = true;
			expect_sound(_metadata, sim, c->name, budgets_us[b], true);
			sim->sample_spans = budgets_us[b] != 250;
			expect_sound(_metadata, sim, c->name, budgets_us[b], false);
			if (b)
				continue;
			EXPECT_EQ(0u + has_stub(sim->cut, true) + has_stub(sim->cut, false),
				  stubs_needed(sim))
			TH_LOG("%s: a stub is not missed", c->name);
		}
	}
}

static double start_us(struct sim *sim, const struct cut_piece *piece)
{
	return piece->n_words ?
		       START_US + (double)sim_time(sim, piece->words, piece->n_words) / US :
		       0;
}

/* The time of a job that is never preempted. @wait gets the longest that it can hold the core. */
static double job_us(struct sim *sim, double *wait)
{
	double total = -GAP_US;

	*wait = 0;
	for (size_t k = 0; k < sim->cut->n_calls; k++) {
		const struct cut_call *call = &sim->cut->calls[k];
		double work = start_us(sim, &call->work);

		total += work + GAP_US;
		*wait = fmax(*wait, work + start_us(sim, &call->save));
		*wait = fmax(*wait, start_us(sim, &call->restore));
	}
	return total;
}

/* The mock's clock is a model, so this does not depend on the machine. It prints the figures. */
TEST_F_TIMEOUT(real, budgets_hold_at_little_cost, TIMEOUT)
{
	static const double least_throughput[] = { 0.85, 0.94, 0.98 };
	double logs[ARRAY_SIZE(budgets_us)] = { 0 };
	struct sim *sim = &self->sim;
	unsigned int counted = 0;

	if (!self->n_cases)
		SKIP(return, "no real models");
	for (const struct model_case *c = self->cases; c < self->cases + self->n_cases; c++) {
		double uncut, wait;

		open_case(_metadata, self, c);
		ASSERT_EQ(0, sim_cut(sim, UINT64_MAX, false));
		uncut = START_US +
			(double)sim_time(sim, sim->request.words, sim->request.n_words) / US;
		counted += uncut >= 1000;
		printf("# %-40s %5.0f us", c->name, uncut);

		for (size_t b = 0; b < ARRAY_SIZE(budgets_us); b++) {
			/* In some of these, one instruction or one restore needs over 100 us. */
			bool too_tight = budgets_us[b] < 130 && !strstr(c->name, "B3136");
			double throughput;

			ASSERT_EQ(0, sim_cut(sim, (uint64_t)budgets_us[b] * US, false));
			EXPECT_LE(sim_longest(sim),
				  (uint64_t)(too_tight ? 130 : budgets_us[b]) * US);
			throughput = uncut / job_us(sim, &wait);
			logs[b] += uncut >= 1000 ? log(throughput) : 0;
			printf(" | %3zu calls %.3f %4.0f us", sim->cut->n_calls, throughput, wait);
		}
		printf("\n");
	}
	for (size_t b = 0; counted && b < ARRAY_SIZE(budgets_us); b++) {
		printf("# throughput at %u us: %.3f\n", budgets_us[b], exp(logs[b] / counted));
		EXPECT_TRUE(exp(logs[b] / counted) >= least_throughput[b]);
	}
	fflush(stdout);
}

/* Few real models of 1 ms or more can keep this budget. One that can is cut as before. */
TEST_F_TIMEOUT(real, budget_out_of_reach_buys_no_needless_calls, TIMEOUT)
{
	struct sim *sim = &self->sim;

	if (!self->n_cases)
		SKIP(return, "no real models");
	for (const struct model_case *c = self->cases; c < self->cases + self->n_cases; c++) {
		uint64_t wait;
		size_t calls;

		open_case(_metadata, self, c);
		ASSERT_EQ(0, sim_cut(sim, 30UL * US, false));
		if (sim->cut->uncut_cycles < 1000UL * US)
			continue;
		wait = sim_longest(sim);
		calls = sim->cut->n_calls;

		sim->request.max_budget = 250UL * US;
		ASSERT_EQ(0, sim_cut(sim, 30UL * US, false));
		printf("# %-40s %4zu calls, not %4zu, for a wait of %3.0f us\n", c->name,
		       sim->cut->n_calls, calls, (double)wait / US);
		EXPECT_LE(sim_longest(sim), wait);
		EXPECT_TRUE(wait > 30UL * US ? sim->cut->n_calls < calls :
					       sim->cut->n_calls == calls);
	}
	fflush(stdout);
}

FIXTURE(generated)
{
	struct netgen_model *net;
	struct model_file *model;
	struct sim sim;
};

FIXTURE_SETUP(generated)
{
	(void)_metadata;
	(void)self;
}

FIXTURE_TEARDOWN(generated)
{
	sim_fini(&self->sim);
	model_file_free(self->model);
	netgen_free(self->net);
}

/* Each size in both instruction sets, with one to three inputs and outputs, in both layouts. */
static void open_network(struct __test_metadata *_metadata, FIXTURE_DATA(generated) * self,
			 unsigned int seed)
{
	const struct netgen_config config = {
		.seed = seed,
		.fingerprint = netgen_fingerprint(seed % NETGEN_SIZES, seed / NETGEN_SIZES % 2),
		.duration_us = 200 + seed % 5 * 100,
		.inputs = 1 + seed % 3,
		.outputs = 1 + seed / 3 % 3,
		.old_layout = seed % 7 == 0,
	};
	const struct netgen_subgraph *net;
	struct sim *sim = &self->sim;

	sim_fini(sim);
	model_file_free(self->model);
	netgen_free(self->net);
	ASSERT_EQ(0, netgen_generate(&config, &self->net));
	ASSERT_EQ(0, model_file_parse(self->net->xmodel, self->net->xmodel_size, &self->model));
	sim_init_model(sim, self->model->dpus);

	net = self->net->subgraphs;
	for (unsigned int k = 0; k < net->nr_inputs; k++)
		memcpy(host_job_tensor(&sim->before, &sim->dpu->inputs[k]), net->inputs[k].data,
		       net->inputs[k].size);
	ASSERT_FALSE(sim_run_uncut(sim));
	for (unsigned int k = 0; k < net->nr_outputs; k++)
		ASSERT_EQ(0, memcmp(host_job_tensor(&sim->after, &sim->dpu->outputs[k]),
				    net->outputs[k].data, net->outputs[k].size));
}

TEST_F_TIMEOUT(generated, results_are_exact_and_need_the_stubs, TIMEOUT)
{
	struct sim *sim = &self->sim;
	unsigned int both_needed = 0;

	for (unsigned int seed = 0; seed < NETWORKS; seed++) {
		char name[32];

		open_network(_metadata, self, seed);
		snprintf(name, sizeof(name), "network %u", seed);
		for (size_t b = 0; b < ARRAY_SIZE(budgets_us); b++) {
			expect_sound(_metadata, sim, name, budgets_us[b], false);
			EXPECT_LE(sim_longest(sim), (uint64_t)budgets_us[b] * US);
		}
		/* Budgets that cannot be kept put cuts in the most awkward places. */
		expect_sound(_metadata, sim, name, 1 + 4 * seed, true);
		expect_sound(_metadata, sim, name, 1 + seed, false);
		both_needed += stubs_needed(sim) == 2;
		sim->request.max_budget = 250UL * US;
		expect_sound(_metadata, sim, name, 1 + seed, seed % 2);
	}
	EXPECT_EQ(0u + NETWORKS, both_needed);
}

TEST_HARNESS_MAIN
