/* SPDX-License-Identifier: MIT */
/*
 * A whole graph: DPU subgraphs, here called stages, with CPU operators around them. It is planned
 * at load as a list of steps over values. A value lives in a stage's own tensor wherever it can,
 * so that operators read what the DPU wrote, and write what it will read, with no copy.
 */
#ifndef LIBSCHED_GRAPH_H
#define LIBSCHED_GRAPH_H

#include "libsched/private.h"

struct arena;
struct xmodel_op;

/* A tensor of a stage's model. */
struct graph_slot {
	unsigned int stage;
	unsigned int tensor;
};

enum graph_home {
	GRAPH_HOST, /* at @offset in a job's own memory */
	GRAPH_STAGE, /* in @slot */
	GRAPH_CONSTANT, /* at @constant */
};

/* What an operator of the file makes. Its elements have no gaps. */
struct graph_value {
	struct accelq_tensor_info info;
	enum graph_home home;
	size_t offset;
	struct graph_slot slot;
	const void *constant;
	bool consumed;
};

enum graph_action {
	GRAPH_RUN_OPERATOR, /* @op, from @inputs to @value */
	GRAPH_RUN_STAGE, /* of @slot */
	GRAPH_COPY_IN, /* @value to @slot */
	GRAPH_COPY_OUT, /* @slot to @value */
};

struct graph_step {
	enum graph_action action;
	struct graph_slot slot;
	struct graph_value *value;
	struct graph_value **inputs;
	struct accelq_op op;
	struct accelq_operator impl;
};

/**
 * struct graph - the plan, which never changes once it is made
 * @arena: holds all of it but the stages
 * @stages: in data-flow order
 * @num_stages: how many
 * @steps: in order
 * @num_steps: how many
 * @ports: the graph's inputs, then its outputs
 * @max_inputs: of any operator
 * @host_size: bytes of a job's own memory
 */
struct graph {
	struct arena *arena;
	struct accelq_model **stages;
	size_t num_stages;
	struct graph_step *steps;
	size_t num_steps;
	struct graph_value **ports;
	size_t max_inputs;
	size_t host_size;
};

/* graph.c */
int graph_load(struct accelq_device *device, const struct xmodel *file,
	       const struct accelq_model_options *options, struct accelq_model **model);
void graph_free(struct graph *graph);

/* graph_describe.c: the file's words for things, in the public header's terms */
int graph_describe_tensor(struct arena *arena, const struct xmodel_op *from,
			  struct accelq_tensor_info *info);
int graph_describe_op(struct arena *arena, const struct xmodel_op *from, struct graph_step *step);
int graph_out_of_memory(const struct arena *arena);

/* graph_run.c */
int graph_operator_failed(const struct graph_step *step, int err);
int graph_run_create(struct accelq_job *job);
void graph_run_free(struct accelq_job *job);
struct accelq_tensor *graph_run_port(struct accelq_job *job, unsigned int index);
struct accelq_job *graph_run_lead(struct accelq_job *job);
void graph_run_begin(struct accelq_job *job);
int graph_run_finish(struct accelq_job *job);
int graph_run_cancel(struct accelq_job *job);

#endif
