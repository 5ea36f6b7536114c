/* SPDX-License-Identifier: MIT */
/*
 * A graph is planned at load as a list of steps over values. A value lives in a stage's own tensor
 * wherever it can, so that operators read what the DPU wrote, and write what it will read, with no
 * copy. Nothing outside this folder includes this file.
 */
#ifndef LIBSCHED_GRAPH_INTERNAL_H
#define LIBSCHED_GRAPH_INTERNAL_H

#include "libsched/base/arena.h"
#include "libsched/base/error.h"
#include "libsched/graph/graph.h"

/* A slot names one tensor of one stage. */
struct graph_slot {
	unsigned int stage;
	unsigned int tensor;
};

enum graph_home {
	GRAPH_HOST, /* The value is at @offset in a job's own memory. */
	GRAPH_STAGE, /* The value is in @slot. */
	GRAPH_CONSTANT, /* The value is at @constant. */
};

/* A value is what an operator makes. Its elements have no gaps. */
struct graph_value {
	struct accelq_tensor_info info;
	enum graph_home home;
	size_t offset;
	struct graph_slot slot;
	const void *constant;
	bool consumed;
};

enum graph_action {
	GRAPH_RUN_OPERATOR, /* Run @op, from @inputs to @value. */
	GRAPH_RUN_STAGE, /* Run the stage of @slot. */
	GRAPH_COPY_IN, /* Copy @value to @slot. */
	GRAPH_COPY_OUT, /* Copy @slot to @value. */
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
 * @arena: This holds all of the plan except the stages.
 * @stages: These are the programs that run on the DPU, in data-flow order.
 * @num_stages: This is the length of @stages.
 * @steps: A job takes these steps in order.
 * @num_steps: This is the length of @steps.
 * @ports: This holds the graph's inputs, and then its outputs.
 * @num_ports: This is the length of @ports.
 * @max_inputs: No operator has more inputs than this.
 * @host_size: This is the size of a job's own memory.
 */
struct graph {
	struct arena *arena;
	struct program **stages;
	size_t num_stages;
	struct graph_step *steps;
	size_t num_steps;
	struct graph_value **ports;
	size_t num_ports;
	size_t max_inputs;
	size_t host_size;
};

/* These are in describe.c. */
int graph_describe_tensor(struct arena *arena, const struct model_value *tensor,
			  struct accelq_tensor_info *info);
int graph_describe_op(struct arena *arena, const struct model_op *from, struct graph_step *step);
int graph_out_of_memory(const struct arena *arena);
int graph_operator_failed(const struct graph_step *step, int err);

#endif
