// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftests/harness/lib/host.h"

/* Region n lies at bus address n << REGION_SHIFT, and the code after the last. */
#define REGION_SHIFT 32
#define PAGE_BYTES 4096

struct bus {
	struct host_region region[DPU_REGIONS + 1];
};

static void *must_calloc(size_t size)
{
	void *data = calloc(size ? size : 1, 1);

	if (!data)
		err(1, "calloc");
	return data;
}

struct mock_core *host_core(uint64_t fingerprint, uint64_t seed)
{
	struct dpu_target target;
	const char *why = dpu_target_init(&target, fingerprint);
	struct mock_core *core;

	if (why)
		errx(1, "%s", why);
	core = mock_core_new(&target, seed);
	if (!core)
		err(1, "mock_core_new");
	return core;
}

int8_t *host_job_region(struct host_job *job, unsigned int region, size_t size, bool writable)
{
	free(job->region[region].data);
	job->region[region] = (struct host_region){ must_calloc(size), size, writable };
	return job->region[region].data;
}

void host_job_init(struct host_job *job, const struct model_dpu *dpu)
{
	*job = (struct host_job){ 0 };
	for (unsigned int i = 0; i < DPU_REGIONS; i++) {
		const struct model_region *region = &dpu->regions[i];
		int8_t *data = host_job_region(job, i, region->size, !region->data);

		if (region->data)
			memcpy(data, region->data, region->size);
	}
}

void host_job_fini(struct host_job *job)
{
	for (unsigned int i = 0; i < DPU_REGIONS; i++)
		free(job->region[i].data);
	*job = (struct host_job){ 0 };
}

static void *bus_map(void *ctx, uint64_t addr, size_t size, bool write)
{
	const struct bus *bus = ctx;
	const struct host_region *region;
	uint32_t offset = addr;

	if (addr >> REGION_SHIFT > DPU_REGIONS)
		return NULL;
	region = &bus->region[addr >> REGION_SHIFT];
	if (offset + size > region->size || (write && !region->writable))
		return NULL;
	return region->data + offset;
}

enum mock_status host_job_run(struct host_job *job, struct mock_core *core, const uint32_t *code,
			      size_t words, struct mock_result *result)
{
	size_t size = (words * sizeof(*code) + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	struct bus bus = { .region[DPU_REGIONS] = { must_calloc(size), size, false } };
	struct mock_start start = {
		.code = (uint64_t)DPU_REGIONS << REGION_SHIFT,
		.memory = { .map = bus_map, .ctx = &bus },
		.transfer_cycles = dpu_costs_mock.transfer,
		.skip_hazards = job->skip_hazards,
	};
	struct mock_result outcome;

	memcpy(bus.region[DPU_REGIONS].data, code, words * sizeof(*code));
	for (unsigned int i = 0; i < DPU_REGIONS; i++) {
		bus.region[i] = job->region[i];
		start.base[i] = (uint64_t)i << REGION_SHIFT;
	}
	(job->time_only ? mock_core_time : mock_core_run)(core, &start, &outcome);
	free(bus.region[DPU_REGIONS].data);

	if (result)
		*result = outcome;
	else if (outcome.status != MOCK_OK)
		printf("# mock: %s\n", outcome.message);
	return outcome.status;
}

void host_job_feed(struct host_job *job, const struct model_dpu *dpu, const struct model_case *c)
{
	if (dpu->n_inputs != 1)
		errx(1, "%s: a case has one input, not %zu", c->name, dpu->n_inputs);
	case_input(c, host_job_tensor(job, dpu->inputs), dpu->inputs->bytes);
}

bool host_job_matches(const struct host_job *job, const struct model_dpu *dpu,
		      const struct model_case *c)
{
	for (unsigned int k = 0; k < dpu->n_outputs; k++) {
		const struct model_tensor *out = &dpu->outputs[k];

		if (!case_output_matches(c, k, host_job_tensor(job, out), out->bytes))
			return false;
	}
	return dpu->n_outputs == c->outputs;
}
