/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs code on a mock core, in the test's own memory. Running out of memory is fatal. */
#ifndef SELFTESTS_HOST_H
#define SELFTESTS_HOST_H

#include "libsched/model/file.h"
#include "selftests/harness/lib/cases.h"
#include "selftests/mock/mock.h"

/* The memory of one job. A zeroed struct has no regions. Any access outside them is a stray. */
struct host_job {
	struct host_region {
		int8_t *data;
		size_t size;
		bool writable;
	} region[DPU_REGIONS];
	bool skip_hazards;
	bool time_only;
};

/* A core for a fingerprint that must be valid. Release it with mock_core_free(). */
struct mock_core *host_core(uint64_t fingerprint, uint64_t seed);

/* Gives the job the subgraph's regions: constants read-only, the others zeroed. */
void host_job_init(struct host_job *job, const struct model_dpu *dpu);
void host_job_fini(struct host_job *job);

/* Adds or replaces a region, such as a spill area, and returns its zeroed bytes. */
int8_t *host_job_region(struct host_job *job, unsigned int region, size_t size, bool writable);

static inline int8_t *host_job_tensor(const struct host_job *job, const struct model_tensor *t)
{
	return job->region[t->region].data + t->offset;
}

/* One start, on the mock's default clock. @result may be NULL: a complaint is then printed. */
enum mock_status host_job_run(struct host_job *job, struct mock_core *core, const uint32_t *code,
			      size_t words, struct mock_result *result);

/* For the subgraph of a real model: fill in the case's input, and compare all outputs. */
void host_job_feed(struct host_job *job, const struct model_dpu *dpu, const struct model_case *c);
bool host_job_matches(const struct host_job *job, const struct model_dpu *dpu,
		      const struct model_case *c);

#endif
