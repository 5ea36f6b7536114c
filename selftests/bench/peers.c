// SPDX-License-Identifier: GPL-2.0-only
/* The userspace halves of the stock, layers and drm_sched contenders. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "bench.h"
#include "libsched/dpu/request.h"
#include "libsched/base/error.h"
#include "libsched/model/file.h"
#include "peers/abi.h"

#define CLOCK_MHZ 300
#define CALL_LIMIT_US 2000

static int fd;
static bool urgent;
static struct peer_run runs[PEER_MAX_JOBS];
static unsigned int num_runs;
/* For each of @runs, this has the addresses of its layers' code, up to a 0. */
static uint64_t *layers[PEER_MAX_JOBS];

static void request(unsigned long command, uintptr_t arg)
{
	if (ioctl(fd, command, arg) < 0)
		err(1, "request %lu of the peer", (unsigned long)_IOC_NR(command));
}

static void open_peer(unsigned int priority, unsigned int cores)
{
	fd = open("/dev/dpu-peer", O_RDWR);
	if (fd < 0)
		err(1, "/dev/dpu-peer");
	if (cores > 1)
		errx(1, "the peers drive only the first core");

	num_runs = 0;
	urgent = priority == ACCELQ_PRIORITY_CRITICAL;
	if (urgent)
		request(PEER_URGENT, 0);
}

static uint64_t allocate(size_t size, const void *data)
{
	struct peer_alloc args = { .size = size, .data = (uintptr_t)data };

	if (size)
		request(PEER_ALLOC, (uintptr_t)&args);
	return args.address;
}

static uint64_t upload(const uint32_t *words, size_t n_words)
{
	return allocate(n_words * sizeof(*words), words);
}

/* Allocates the regions that each job has for itself, or else those that jobs share. */
static void allocate_regions(const struct model_dpu *dpu, bool own, struct peer_bases *bases)
{
	for (unsigned int r = 0; r < PEER_REGIONS; r++) {
		const struct model_region *region = &dpu->regions[r];

		/* The workspace is there already if it ends in a spill area. */
		if (!own && bases->used >> r & 1)
			continue;
		if (region->roles && own == !!(region->roles & (MODEL_INPUTS | MODEL_OUTPUTS))) {
			bases->address[r] = allocate(region->size, region->data);
			bases->used |= 1U << r;
		}
	}
}

static const struct model_dpu *read_network(const struct network *network, struct model_file **file)
{
	if (model_file_open(network->path, file))
		errx(1, "%s", error_get());
	return &(*file)->dpus[network->subgraph];
}

static void stock_load(const struct network *network, unsigned int call_us, unsigned int count)
{
	struct model_file *file;
	const struct model_dpu *dpu = read_network(network, &file);
	struct peer_run run = { .code = upload(dpu->code.words, dpu->code.n_words) };

	(void)call_us;
	if (num_runs + count > PEER_MAX_JOBS)
		errx(1, "too many jobs");

	allocate_regions(dpu, false, &run.bases);
	while (count--) {
		allocate_regions(dpu, true, &run.bases);
		runs[num_runs++] = run;
	}
	model_file_free(file);
}

static void stock_run(unsigned int job)
{
	request(PEER_RUN, (uintptr_t)&runs[job]);
}

/* Its ioctl blocks. More threads would only add a hand-over of the mutex to each job. */
static void stock_submit(unsigned int first, unsigned int count)
{
	(void)first;
	(void)count;
}

static void stock_wait(unsigned int first, unsigned int count)
{
	while (count--)
		stock_run(first++);
}

bool has_layers(const struct network *network)
{
	struct model_file *file;
	bool has = read_network(network, &file)->n_layers;

	model_file_free(file);
	return has;
}

/* An urgent model runs whole, which is its quickest way, and so does one that has no layers. */
static void layers_load(const struct network *network, unsigned int call_us, unsigned int count)
{
	struct model_file *file;
	const struct model_dpu *dpu = read_network(network, &file);
	size_t n_layers = urgent ? 0 : dpu->n_layers;
	uint64_t *code = must_alloc(n_layers + 2, sizeof(*code));

	stock_load(network, call_us, count);
	code[0] = runs[num_runs - 1].code;
	for (size_t i = 0; i < n_layers; i++)
		code[i] = upload(dpu->layers[i].words, dpu->layers[i].n_words);
	do {
		layers[num_runs - count] = code;
	} while (--count);
	model_file_free(file);
}

/* As AMD's runtime does with XLNX_ENABLE_DEBUG_MODE=1, this takes the mutex for each layer. */
static void layers_run(unsigned int job)
{
	for (const uint64_t *code = layers[job]; *code; code++) {
		runs[job].code = *code;
		stock_run(job);
	}
}

static void layers_wait(unsigned int first, unsigned int count)
{
	while (count--)
		layers_run(first++);
}

static struct cut *cut_network(const struct model_dpu *dpu, unsigned int call_us)
{
	struct cut_request request = dpu_cut_request(dpu);
	struct cut *cut;

	request.budget = (uint64_t)call_us * CLOCK_MHZ;
	request.limit = (uint64_t)CALL_LIMIT_US * CLOCK_MHZ;
	if (cut_stream(&request, &cut))
		errx(1, "%s", error_get());
	return cut;
}

/* As in accelq, a job that nothing can preempt runs uncut. */
static struct peer_call *upload_calls(const struct model_dpu *dpu, unsigned int call_us,
				      struct peer_job *job)
{
	struct cut *cut = urgent ? NULL : cut_network(dpu, call_us);
	struct peer_call *calls;

	job->num_calls = cut ? cut->n_calls : 1;
	calls = must_alloc(job->num_calls, sizeof(*calls));
	if (!cut) {
		calls->run = upload(dpu->code.words, dpu->code.n_words);
		return calls;
	}

	for (size_t i = 0; i < cut->n_calls; i++) {
		const struct cut_call *call = &cut->calls[i];

		calls[i].restore = upload(call->restore.words, call->restore.n_words);
		calls[i].run = upload(call->work.words, call->work.n_words);
		calls[i].save = upload(call->save.words, call->save.n_words);
	}
	if (dpu->regions[cut->spill_region].data)
		errx(1, "the peers cannot keep the spill area behind the weights");
	if (cut->spill_size) {
		job->bases.address[cut->spill_region] =
			allocate(cut->spill_offset + cut->spill_size, NULL);
		job->bases.used |= 1U << cut->spill_region;
	}
	cut_free(cut);
	return calls;
}

static void sched_load(const struct network *network, unsigned int call_us, unsigned int count)
{
	struct model_file *file;
	const struct model_dpu *dpu = read_network(network, &file);
	struct peer_job job = {};
	struct peer_call *calls = upload_calls(dpu, call_us, &job);

	job.calls = (uintptr_t)calls;
	allocate_regions(dpu, false, &job.bases);
	while (count--) {
		allocate_regions(dpu, true, &job.bases);
		request(PEER_JOB, (uintptr_t)&job);
	}
	free(calls);
	model_file_free(file);
}

static void sched_submit(unsigned int first, unsigned int count)
{
	struct peer_submit args = { .first = first, .count = count };

	request(PEER_SUBMIT, (uintptr_t)&args);
}

/* An entity's jobs end in order. */
static void sched_wait(unsigned int first, unsigned int count)
{
	request(PEER_WAIT, first + count - 1);
}

static void sched_run(unsigned int job)
{
	struct peer_submit args = { .first = job, .count = 1, .wait = 1 };

	request(PEER_SUBMIT, (uintptr_t)&args);
}

const struct contender stock_contender = {
	"stock", open_peer, stock_load, stock_submit, stock_wait, stock_run,
};

const struct contender layers_contender = {
	"layers", open_peer, layers_load, stock_submit, layers_wait, layers_run,
};

const struct contender drm_sched_contender = {
	"drm_sched", open_peer, sched_load, sched_submit, sched_wait, sched_run,
};
