// SPDX-License-Identifier: MIT
/* Running a graph's steps for one job, which has a job of its own for each stage. */
#include <stdlib.h>
#include <string.h>

#include "libsched/graph.h"

/**
 * struct graph_run - what a graph's job owns
 * @cancelled: since the run began
 * @submit_ns: when that was
 * @host: the memory of values that lie in no stage
 * @inputs: room for an operator's
 * @stages: as the graph's
 */
struct graph_run {
	atomic_bool cancelled;
	uint64_t submit_ns;
	char *host;
	const void **inputs;
	struct accelq_job *stages[];
};

int graph_run_create(struct accelq_job *job)
{
	const struct graph *graph = job->model->graph;
	struct graph_run *run = calloc(1, sizeof(*run) + graph->num_stages * sizeof(void *));

	if (!run)
		return error_errno(-ENOMEM, "making a job");

	job->run = run;
	run->host = calloc(1, graph->host_size + 1);
	run->inputs = calloc(graph->max_inputs + 1, sizeof(*run->inputs));
	if (!run->host || !run->inputs)
		return error_errno(-ENOMEM, "allocating the CPU's tensors");

	for (unsigned int i = 0; i < model_num_tensors(job->model); i++)
		job->tensors[i].host = run->host + graph->ports[i]->offset;

	for (size_t i = 0; i < graph->num_stages; i++) {
		int err = accelq_job_create(graph->stages[i], job->queue, &run->stages[i]);

		if (err)
			return err;
		run->stages[i]->owner = job;
	}
	return 0;
}

void graph_run_free(struct accelq_job *job)
{
	struct graph_run *run = job->run;

	if (!run)
		return;

	for (size_t i = 0; i < job->model->graph->num_stages; i++)
		accelq_job_free(run->stages[i]);
	free(run->inputs);
	free(run->host);
	free(run);
}

static struct accelq_tensor *tensor_at(const struct graph_run *run, struct graph_slot slot)
{
	return &run->stages[slot.stage]->tensors[slot.tensor];
}

struct accelq_tensor *graph_run_port(struct accelq_job *job, unsigned int index)
{
	const struct graph_value *value = job->model->graph->ports[index];

	return value->home == GRAPH_STAGE ? tensor_at(job->run, value->slot) : &job->tensors[index];
}

/* The stage that the graph begins with, if any. Whoever submits the job submits that too. */
struct accelq_job *graph_run_lead(struct accelq_job *job)
{
	const struct graph_step *first = job->model->graph->steps;

	return first->action == GRAPH_RUN_STAGE ? job->run->stages[first->slot.stage] : NULL;
}

void graph_run_begin(struct accelq_job *job)
{
	struct graph_run *run = job->run;

	run->cancelled = false;
	run->submit_ns = now_ns();
	for (size_t i = 0; i < job->model->graph->num_stages; i++)
		run->stages[i]->order = job->desc.order;
	run->stages[0]->expiry_ns = job->desc.expiry_ns;
}

static int memory_of(const struct graph_run *run, const struct graph_value *value, bool write,
		     char **memory)
{
	if (value->home == GRAPH_STAGE)
		return tensor_memory(tensor_at(run, value->slot), write, memory);

	*memory = value->home == GRAPH_HOST ? run->host + value->offset : (char *)value->constant;
	return 0;
}

/* A wait gives ETIME and EINTR for a job that is still in flight, so a failure may not. */
int graph_operator_failed(const struct graph_step *step, int err)
{
	int status = err > 0 || err == -ETIME || err == -EINTR ? -EIO : err;

	errno = abs(err);
	return error_set(status, "operator '%.200s' failed in op '%.200s': %m", step->op.type,
			 step->op.name);
}

static int run_operator(struct graph_run *run, const struct graph_step *step)
{
	char *memory;
	int err;

	for (unsigned int i = 0; i < step->op.num_inputs; i++) {
		err = memory_of(run, step->inputs[i], false, &memory);
		if (err)
			return err;
		run->inputs[i] = memory;
	}
	err = memory_of(run, step->value, true, &memory);
	if (err)
		return err;

	err = step->impl.run(&step->op, run->inputs, memory, step->impl.data);
	return err ? graph_operator_failed(step, err) : 0;
}

static int run_stage(struct graph_run *run, struct accelq_job *stage, struct accelq_job_stats *sum)
{
	int err = stage->in_flight ? 0 : job_submit(stage, false);

	if (err)
		return err;

	/* A cancellation that came just before the submission found nothing to cancel. */
	if (run->cancelled)
		accelq_job_cancel(stage);
	err = job_finish(stage);

	sum->start_ns = sum->start_ns ?: stage->stats.start_ns;
	sum->run_ns += stage->stats.run_ns;
	sum->preemptions += stage->stats.preemptions;
	sum->core = stage->stats.core;
	return err;
}

static int run_step(struct graph_run *run, const struct graph_step *step,
		    struct accelq_job_stats *sum)
{
	bool in = step->action == GRAPH_COPY_IN;
	char *memory;

	if (step->action == GRAPH_RUN_STAGE)
		return run_stage(run, run->stages[step->slot.stage], sum);
	if (run->cancelled)
		return job_explain(NULL, -ECANCELED);
	if (step->action == GRAPH_RUN_OPERATOR)
		return run_operator(run, step);
	return memory_of(run, step->value, !in, &memory) ?:
		       tensor_copy(tensor_at(run, step->slot), memory, in);
}

int graph_run_finish(struct accelq_job *job)
{
	struct accelq_job_stats sum = { .submit_ns = job->run->submit_ns };
	const struct graph *graph = job->model->graph;
	int err = 0;

	for (size_t i = 0; i < graph->num_steps && !err; i++)
		err = run_step(job->run, &graph->steps[i], &sum);

	sum.end_ns = now_ns();
	job->stats = sum;
	if (err)
		job->failure = strdup(error_get());
	return err;
}

int graph_run_cancel(struct accelq_job *job)
{
	int err = 0;

	job->run->cancelled = true;
	for (size_t i = 0; i < job->model->graph->num_stages && !err; i++)
		err = accelq_job_cancel(job->run->stages[i]);
	return err;
}
