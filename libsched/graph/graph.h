/* SPDX-License-Identifier: MIT */
/* A whole graph: DPU subgraphs, which are here called stages, with CPU operators around them. */
#ifndef LIBSCHED_GRAPH_GRAPH_H
#define LIBSCHED_GRAPH_GRAPH_H

#include "libsched/core/run.h"
#include "libsched/model/file.h"

/* A graph is the plan, which never changes once it is loaded. A graph run is one job's memory. */
struct graph;
struct graph_run;

/*
 * Plans a file's graph and loads its stages. It fills in the counts of tensors and calls in @info.
 * If the graph is one DPU subgraph and nothing else, it needs no plan, and *@graph is NULL.
 */
int graph_load(struct accelq_device *device, const struct model_file *file,
	       const struct accelq_model_options *options, struct accelq_model_info *info,
	       struct graph **graph);

/* Plans a graph as graph_load() does, and throws the plan away. It needs no device. */
int graph_rehearse(const struct model_file *file, const struct accelq_model_options *options);

/* Tells whether @op runs on the CPU, and is neither built in nor given in @options. */
bool graph_lacks_operator(const struct accelq_model_options *options, const struct model_op *op);

/* NULL is accepted. */
void graph_free(struct graph *graph);

/* Returns the programs of the stages, and their number in @count. */
const struct program *const *graph_stages(const struct graph *graph, size_t *count);

/* Describes a tensor, where the outputs are counted after the inputs. */
const struct accelq_tensor_info *graph_tensor(const struct graph *graph, unsigned int index);

/*
 * These are graph_load() and graph_tensor() for a graph that is only described. It needs no device
 * and no operators, and cannot run.
 */
int graph_outline(const struct model_file *file, struct accelq_model_info *info,
		  struct graph **graph);
struct accelq_tensor_info graph_outline_tensor(const struct graph *graph,
					       const struct model_file *file, unsigned int index);

/* The public functions refuse to use the run's tensors while @busy is set. */
int graph_run_create(const struct graph *graph, struct accelq_queue *queue, const atomic_bool *busy,
		     struct graph_run **run);

/* NULL is accepted. */
void graph_run_free(struct graph_run *run);

struct accelq_tensor *graph_run_tensor(struct graph_run *run, unsigned int index);

/*
 * Goes back to the first step. If that is a stage, it is prepared, and the caller submits
 * graph_run_first(), so that the DPU starts without waiting for a thread. If the driver refuses
 * that, the caller calls graph_run_abandon().
 */
int graph_run_prepare(struct graph_run *run, const struct run_options *options);
struct run *graph_run_first(struct graph_run *run);
void graph_run_abandon(struct graph_run *run);

/* Tells whether preparing the graph already gives it a place among jobs that share its buffers. */
bool graph_run_takes_place(const struct graph_run *run);

/*
 * Takes steps until it has submitted a run, and returns that run. The next call waits for it.
 * At the end it returns NULL, with the outcome in *@status and a failure's message in error_get().
 */
struct run *graph_run_advance(struct graph_run *run, int *status);

/* Any thread may call this. */
int graph_run_cancel(struct graph_run *run);

const struct accelq_job_stats *graph_run_stats(const struct graph_run *run);

#endif
