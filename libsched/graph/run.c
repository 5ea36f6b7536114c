// SPDX-License-Identifier: MIT
/* Running a graph's steps for one job, which has a run for each stage. */
#include <stdlib.h>

#include "libsched/base/clock.h"
#include "libsched/core/queue.h"
#include "libsched/core/tensor.h"
#include "libsched/graph/internal.h"

/**
 * struct graph_run - what a graph's job owns
 * @graph: the plan
 * @cancelled: it was cancelled since it was last prepared
 * @next: the step to take next
 * @waiting: that step is a stage, and it has been submitted
 * @options: for the next stage
 * @sum: the figures so far
 * @stats: the figures of the last run that ended
 * @host: the memory of values that lie in no stage
 * @host_ports: a tensor for each of the graph's inputs and outputs that lies in no stage
 * @inputs: room for an operator's inputs
 * @stages: in the graph's order
 */
struct graph_run {
	const struct graph *graph;
	atomic_bool cancelled;
	size_t next;
	bool waiting;
	struct run_options options;
	struct accelq_job_stats sum, stats;
	char *host;
	struct accelq_tensor **host_ports;
	const void **inputs;
	struct run *stages[];
};

static int allocate_host(struct graph_run *run, const struct accelq_device *device,
			 const atomic_bool *busy)
{
	const struct graph *graph = run->graph;
	bool made;

	run->host = calloc(1, graph->host_size + 1);
	run->host_ports = calloc(graph->num_ports + 1, sizeof(void *));
	run->inputs = calloc(graph->max_inputs + 1, sizeof(*run->inputs));
	made = run->host && run->host_ports && run->inputs;

	for (size_t i = 0; i < graph->num_ports && made; i++) {
		const struct graph_value *port = graph->ports[i];

		if (port->home == GRAPH_STAGE)
			continue;
		run->host_ports[i] =
			tensor_create_host(&port->info, run->host + port->offset, device, busy);
		made = run->host_ports[i];
	}
	return made ? 0 : error_errno(-ENOMEM, "allocating the CPU's tensors");
}

int graph_run_create(const struct graph *graph, struct accelq_queue *queue, const atomic_bool *busy,
		     struct graph_run **run)
{
	struct graph_run *made = calloc(1, sizeof(*made) + graph->num_stages * sizeof(void *));
	int err;

	if (!made)
		return error_errno(-ENOMEM, "making a job");

	made->graph = graph;
	err = allocate_host(made, queue_device(queue), busy);
	for (size_t i = 0; i < graph->num_stages && !err; i++)
		err = run_create(graph->stages[i], queue, busy, &made->stages[i]);
	if (err)
		graph_run_free(made);
	else
		*run = made;
	return err;
}

void graph_run_free(struct graph_run *run)
{
	if (!run)
		return;

	for (size_t i = 0; i < run->graph->num_stages; i++)
		run_free(run->stages[i]);
	for (size_t i = 0; run->host_ports && i < run->graph->num_ports; i++)
		free(run->host_ports[i]);
	free(run->host_ports);
	free(run->inputs);
	free(run->host);
	free(run);
}

static struct accelq_tensor *tensor_at(const struct graph_run *run, struct graph_slot slot)
{
	return run_tensor(run->stages[slot.stage], slot.tensor);
}

struct accelq_tensor *graph_run_tensor(struct graph_run *run, unsigned int index)
{
	return run->host_ports[index] ?: tensor_at(run, run->graph->ports[index]->slot);
}

struct run *graph_run_first(struct graph_run *run)
{
	const struct graph_step *first = run->graph->steps;

	return first->action == GRAPH_RUN_STAGE ? run->stages[first->slot.stage] : NULL;
}

/* A job that has started on the DPU does not expire, so only the first stage gets the expiry. */
static int prepare_stage(struct graph_run *run, struct run *stage)
{
	int err = run_prepare(stage, &run->options);

	run->options.expiry_ns = 0;
	run->waiting = true;
	return err;
}

int graph_run_prepare(struct graph_run *run, const struct run_options *options)
{
	struct run *first = graph_run_first(run);

	run->cancelled = false;
	run->next = 0;
	run->waiting = false;
	run->options = *options;
	run->sum = (struct accelq_job_stats){ .submit_ns = clock_ns() };
	return first ? prepare_stage(run, first) : 0;
}

bool graph_run_is_shared(const struct graph_run *run)
{
	for (size_t i = 0; i < run->graph->num_stages; i++)
		if (run_is_shared(run->stages[i]))
			return true;
	return false;
}

/* A stage that the driver refuses here is submitted again in its turn, and fails the job then. */
void graph_run_take_places(struct graph_run *run)
{
	struct run_options options = run->options;

	options.held = true;
	for (size_t i = 1; i < run->graph->num_steps; i++) {
		const struct graph_step *step = &run->graph->steps[i];
		struct run *stage = run->stages[step->slot.stage];

		if (step->action != GRAPH_RUN_STAGE)
			continue;
		if (run_is_shared(stage) && !run_prepare(stage, &options))
			runs_submit(&stage, 1, false);
		options.expiry_ns = 0;
	}
}

/* Cancelling the stages that a failed job has not reached fails the jobs that wait for them. */
static void give_up_places(struct graph_run *run)
{
	for (size_t i = 0; i < run->graph->num_stages; i++)
		if (run_in_flight(run->stages[i]) && !run_cancel(run->stages[i]))
			while (run_wait(run->stages[i], ACCELQ_WAIT_FOREVER) == -EINTR)
				;
}

static int memory_of(const struct graph_run *run, const struct graph_value *value, bool write,
		     char **memory)
{
	if (value->home == GRAPH_STAGE)
		return tensor_memory(tensor_at(run, value->slot), write, memory);

	*memory = value->home == GRAPH_HOST ? run->host + value->offset : (char *)value->constant;
	return 0;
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
	if (err)
		return graph_operator_failed(step, err);
	return step->value->home == GRAPH_STAGE ? tensor_wrote(tensor_at(run, step->value->slot)) :
						  0;
}

static int submit_stage(struct graph_run *run, struct run *stage)
{
	int err = prepare_stage(run, stage);

	if (err)
		return err;
	if (run_in_flight(stage))
		return run_release(stage);

	runs_submit(&stage, 1, false);
	/* A cancellation that came just before the submission found nothing to cancel. */
	if (run->cancelled)
		run_cancel(stage);
	return run_explain(run_status(stage));
}

static int finish_stage(struct graph_run *run, struct run *stage)
{
	const struct accelq_job_stats *stats = run_stats(stage);
	int err = run_finish(stage);

	run->waiting = false;
	run->sum.start_ns = run->sum.start_ns ?: stats->start_ns;
	run->sum.run_ns += stats->run_ns;
	run->sum.preemptions += stats->preemptions;
	run->sum.core = stats->core;
	return err;
}

static int run_on_cpu(struct graph_run *run, const struct graph_step *step)
{
	bool in = step->action == GRAPH_COPY_IN;
	char *memory;

	if (run->cancelled)
		return run_explain(-ECANCELED);
	if (step->action == GRAPH_RUN_OPERATOR)
		return run_operator(run, step);
	return memory_of(run, step->value, !in, &memory) ?:
		       tensor_copy(tensor_at(run, step->slot), memory, in);
}

struct run *graph_run_advance(struct graph_run *run, int *status)
{
	int err = 0;

	for (; run->next < run->graph->num_steps && !err; run->next++) {
		const struct graph_step *step = &run->graph->steps[run->next];
		struct run *stage = run->stages[step->slot.stage];

		if (step->action != GRAPH_RUN_STAGE) {
			err = run_on_cpu(run, step);
		} else if (run->waiting) {
			err = finish_stage(run, stage);
		} else {
			err = submit_stage(run, stage);
			if (!err)
				return stage;
		}
	}

	if (err)
		give_up_places(run);
	run->sum.end_ns = clock_ns();
	run->stats = run->sum;
	*status = err;
	return NULL;
}

int graph_run_cancel(struct graph_run *run)
{
	int err = 0;

	run->cancelled = true;
	for (size_t i = 0; i < run->graph->num_stages && !err; i++)
		err = run_cancel(run->stages[i]);
	return err;
}

const struct accelq_job_stats *graph_run_stats(const struct graph_run *run)
{
	return &run->stats;
}
