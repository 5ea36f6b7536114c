// SPDX-License-Identifier: MIT
/* This file takes a graph's steps for one job, which has a run for each stage. */
#include <stdlib.h>

#include "libsched/base/clock.h"
#include "libsched/core/queue.h"
#include "libsched/core/tensor.h"
#include "libsched/graph/places.h"

/**
 * struct graph_run - what a graph's job owns
 * @graph: This is the plan that the job follows.
 * @cancelled: The job was cancelled since it was last prepared.
 * @next: This is the step to take next.
 * @waiting: This is the run that was submitted for that step, or NULL.
 * @turn: A step on the CPU waits for its turn at the buffers of this stage. It is -1 if the step
 *	need not wait.
 * @options: The next stage is submitted with these options.
 * @reservation: This is the reservation of the job's queue, or NULL.
 * @due_ns: The last stage must end by this time, which is the reservation's deadline counted from
 *	the first stage's submission. It is 0 until the first stage has ended.
 * @sum: These are the figures of the stages that have ended so far.
 * @stats: These are the figures of the graph's last run that ended.
 * @host: This is the memory of the values that lie in no stage.
 * @host_ports: Each of the graph's inputs and outputs that lies in no stage has a tensor here.
 * @inputs: This has room for the addresses of one operator's inputs.
 * @places: This keeps the job's place among the jobs that share its buffers.
 * @stages: Each stage has its run here, in the graph's order.
 */
struct graph_run {
	const struct graph *graph;
	atomic_bool cancelled;
	size_t next;
	struct run *waiting;
	int turn;
	struct run_options options;
	const struct accelq_reservation *reservation;
	uint64_t due_ns;
	struct accelq_job_stats sum, stats;
	char *host;
	struct accelq_tensor **host_ports;
	const void **inputs;
	struct places *places;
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
	return made ? 0 : error_errno(-ENOMEM, "cannot allocate the tensors of the CPU operators");
}

int graph_run_create(const struct graph *graph, struct accelq_queue *queue, const atomic_bool *busy,
		     struct graph_run **run)
{
	struct graph_run *made = calloc(1, sizeof(*made) + graph->num_stages * sizeof(void *));
	int err;

	if (!made)
		return error_errno(-ENOMEM, "cannot create a job");

	made->graph = graph;
	made->reservation = accelq_queue_reservation(queue);
	err = allocate_host(made, queue_device(queue), busy);
	for (size_t i = 0; i < graph->num_stages && !err; i++)
		err = run_create(graph->stages[i], queue, busy, &made->stages[i]);
	if (!err) {
		made->places = places_create(graph, made->stages);
		err = made->places ? 0 : error_errno(-ENOMEM, "cannot create a job");
	}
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
	free(run->places);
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

/* Readies a stage, or else the twin that waits for the graph's turn at that stage's buffers. */
static int prepare_run(struct graph_run *run, unsigned int stage, bool turn)
{
	struct run *next = turn ? run_twin(run->stages[stage], RUN_TWIN_TURN) : run->stages[stage];
	int err;

	run->options.empty = turn;
	run->options.leader = places_leader(run->places, stage);
	err = run_prepare(next, &run->options);
	run->waiting = next;

	/* A job that has started on the DPU does not expire. */
	if (!turn)
		run->options.expiry_ns = 0;
	return err;
}

int graph_run_prepare(struct graph_run *run, const struct run_options *options)
{
	int err;

	run->cancelled = false;
	run->next = 0;
	run->waiting = NULL;
	run->options = *options;
	run->due_ns = 0;
	run->sum = (struct accelq_job_stats){ .submit_ns = clock_ns() };
	err = places_take(run->places);
	if (!err && graph_run_first(run))
		err = prepare_run(run, run->graph->steps->slot.stage, false);
	return err ? places_give_up(run->places, err) : 0;
}

void graph_run_abandon(struct graph_run *run)
{
	places_give_up(run->places, 0);
}

bool graph_run_takes_place(const struct graph_run *run)
{
	return places_needed(run->places);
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

static int submit_run(struct graph_run *run, unsigned int stage, bool turn)
{
	int err = prepare_run(run, stage, turn);

	if (err)
		return err;

	runs_submit(&run->waiting, 1, false);
	/* A cancellation that came just before the submission found nothing to cancel. */
	if (run->cancelled)
		run_cancel(run->waiting);
	return run_explain(run_status(run->waiting));
}

static int finish_run(struct graph_run *run, unsigned int stage)
{
	int err = run_finish(run->waiting);

	run->waiting = NULL;
	places_reached(run->places, stage);
	return err;
}

static int finish_stage(struct graph_run *run, unsigned int stage)
{
	const struct accelq_job_stats *stats = run_stats(run->stages[stage]);
	int err = finish_run(run, stage);

	run->sum.start_ns = run->sum.start_ns ?: stats->start_ns;
	run->sum.run_ns += stats->run_ns;
	run->sum.preemptions += stats->preemptions;
	run->sum.core = stats->core;
	if (run->reservation) {
		run->due_ns =
			run->due_ns ?: stats->submit_ns + run->reservation->deadline_us * 1000ULL;
		run->sum.missed |= stats->missed || stats->end_ns > run->due_ns;
		run->sum.overran |= stats->overran;
	}
	return err;
}

static int run_on_cpu(struct graph_run *run, const struct graph_step *step)
{
	bool in = step->action == GRAPH_COPY_IN;
	char *memory;

	if (step->action == GRAPH_RUN_OPERATOR)
		return run_operator(run, step);
	return memory_of(run, step->value, !in, &memory) ?:
		       tensor_copy(tensor_at(run, step->slot), memory, in);
}

/* Takes a step, or else leaves in @run->waiting what has to end before the step is tried again. */
static int take_step(struct graph_run *run, const struct graph_step *step)
{
	int err;

	if (step->action == GRAPH_RUN_STAGE)
		return run->waiting ? finish_stage(run, step->slot.stage) :
				      submit_run(run, step->slot.stage, false);

	err = run->waiting ? finish_run(run, run->turn) : 0;
	if (!err && run->cancelled)
		err = run_explain(-ECANCELED);
	if (!err)
		err = places_check(run->places, step, &run->turn);
	if (err)
		return err;
	return run->turn < 0 ? run_on_cpu(run, step) : submit_run(run, run->turn, true);
}

struct run *graph_run_advance(struct graph_run *run, int *status)
{
	int err = 0;

	for (; run->next < run->graph->num_steps && !err; run->next++) {
		err = take_step(run, &run->graph->steps[run->next]);
		if (!err && run->waiting)
			return run->waiting;
		if (!err)
			err = places_pass(run->places, run->next);
	}

	if (err)
		err = places_give_up(run->places, err);
	run->sum.end_ns = clock_ns();
	run->sum.misses = run->stats.misses + run->sum.missed;
	run->sum.overruns = run->stats.overruns + run->sum.overran;
	run->stats = run->sum;
	*status = err;
	return NULL;
}

int graph_run_cancel(struct graph_run *run)
{
	int err = 0;

	run->cancelled = true;
	for (size_t i = 0; i < run->graph->num_stages && !err; i++) {
		struct run *turn = run_twin(run->stages[i], RUN_TWIN_TURN);

		err = run_cancel(run->stages[i]) ?: turn ? run_cancel(turn) : 0;
	}
	return err;
}

const struct accelq_job_stats *graph_run_stats(const struct graph_run *run)
{
	return &run->stats;
}
